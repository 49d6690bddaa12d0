//! Exact decision trees, and what forests and boosting build on: storage, growth and prediction.
//!
//! ```
//! use ndarray::array;
//! use punchcut_kernels::tree::{DecisionTreeClassifier, Entropy};
//!
//! let x = array![[1.0], [2.0], [8.0], [9.0]];
//! let model =
//!     DecisionTreeClassifier::params().criterion(Entropy).fit(&x, &[0, 0, 1, 1], None)?;
//! assert_eq!(model.tree().nodes()[0].threshold, 5.0);
//! assert_eq!(model.predict(&array![[3.0], [7.0]])?, array![0, 1]);
//! # Ok::<(), punchcut_kernels::Error>(())
//! ```

mod export;
pub(crate) mod grow;
mod model;
mod node;
pub(crate) mod params;
pub(crate) mod predict;
mod prune;
pub(crate) mod split;
mod stored;
mod targets;

pub use export::Export;
pub use grow::Split;
pub use model::{DecisionTree, DecisionTreeClassifier, DecisionTreeRegressor, TreeOptions};
pub(crate) use node::shares;
pub use node::{CategorySet, Node, Tree};
pub use params::{MaxFeatures, Params, Size};
pub use predict::sum_trees;
pub use prune::PruningPath;
pub use split::{
    AbsoluteError, AnyCriterion, Criterion, CustomCriterion, Entropy, Gini, Poisson, Side,
    Splitter, SquaredError, Strategy,
};
pub(crate) use stored::check_shapes;
pub use targets::{Classification, Regression, Targets, Task};
pub(crate) use targets::{Layout, Responses, present_rows, single_output};

/// A seed for the `index`th user of `seed`, by SplitMix64's mixing.
#[inline]
pub(crate) fn derive_seed(seed: u64, index: usize) -> u64 {
    let z = seed.wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
