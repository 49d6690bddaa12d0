//! Isotonic regression: the monotonic sequence or function nearest to the targets.

mod model;
mod pooling;

pub use model::{IsotonicRegression, IsotonicRegressionParams, OutOfBounds};
