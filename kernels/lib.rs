//! Numeric kernels, each written once and stamped for every dtype by [`punchcut`].

#[cfg(feature = "trees")]
pub mod boosting;
#[cfg(feature = "trees")]
pub mod forest;
#[cfg(feature = "trees")]
pub mod histogram;
pub mod loss;
#[cfg(feature = "model")]
pub mod model;
#[cfg(feature = "trees")]
pub mod tree;
mod types;
pub mod weight_vector;

#[cfg(feature = "model")]
pub use model::Error;
