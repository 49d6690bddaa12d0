//! Numeric kernels, each written once and stamped for every dtype by [`punchcut`].

pub mod loss;
#[cfg(feature = "model")]
pub mod model;
mod types;
pub mod weight_vector;

#[cfg(feature = "model")]
pub use model::Error;
