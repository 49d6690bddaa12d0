//! The coefficients of a linear model under stochastic gradient descent.
//!
//! A vector is stored as `scale · values`, so that the shrinking of an L2 penalty costs one
//! multiplication and a step on a sparse row costs its non-zeros only.
//!
//! The sum of the vector over all recorded steps is kept as `offsets + span · values`, where `span`
//! is the sum of the scales at those steps. A change to one value is made up for in its offset, so
//! averaging is sparse too. Offsets are `f64` for both dtypes.
//!
//! ```
//! use punchcut_kernels::weight_vector::WeightVector64;
//!
//! let mut w = WeightVector64::zeros(2);
//! w.add_sparse(&[0_u32], &[3.0], 1.0);
//! w.add(&[0.0, 2.0], 2.0);
//! assert_eq!((w.l2_norm(), w.dot(&[1.0, 1.0])), (5.0, 7.0));
//! ```

mod rows;

pub use rows::ColumnIndex;

use punchcut::simd::{Simd, dispatch};

/// `span · values` may outgrow the sum by this factor before it is folded into the offsets; the
/// rounding error of the average grows with it.
const MAX_CANCELLATION: f64 = 1024.0;

punchcut::include_template!("weight_vector");
