//! The kernels of histogram boosting: binning, histograms and their splitter.
//!
//! Gradients are rounded to a fine grid and added up as integers. A histogram is then the same in
//! any order and on any number of threads, and subtracting a sibling is exact.
//!
//! ```
//! use punchcut_kernels::histogram::{Bins, Gradients, Hessians, Histogram, SplitRules};
//!
//! let x = ndarray::array![[1.0], [2.0], [8.0], [9.0]];
//! let binned = Bins::params().fit(x.view(), None)?.transform(x.view())?;
//! let gradients = Gradients::new(&[1.0, 1.0, -1.0, -1.0], Hessians::Constant(1.0), None)?;
//! let histogram = Histogram::build(&binned, &gradients, &[0, 1, 2, 3])?;
//! let split = histogram.best_split(&SplitRules::default());
//! assert_eq!(split.map(|split| (split.threshold, split.gain)), Some((5.0, 4.0)));
//! # Ok::<(), punchcut_kernels::Error>(())
//! ```

mod accumulate;
mod bins;
mod gradients;
mod grower;
pub(crate) mod interactions;
mod matrix;
mod node;
mod partition;
mod split;

pub use bins::{Bins, BinsParams, MISSING_BIN};
pub use gradients::{Gradients, Hessians, Totals};
pub(crate) use grower::BinnedPlanter;
pub(crate) use interactions::Interactions;
pub(crate) use matrix::BinnedColumns;
pub use matrix::BinnedMatrix;
pub use node::Histogram;
pub use split::SplitRules;
