//! Encoding categories by the mean of their targets.

mod categories;
mod model;
mod totals;

pub use categories::{factorize, folds};
pub use model::{Target, TargetEncoder, TargetEncoderParams};
