//! Nearest neighbours, and the distance engine that clustering shares.
//!
//! Every answer is the one that exact distances in `f64` give, with ties going to the lower index.
//! In few dimensions a k-d `tree` finds it. In many, a fast `screen` in `f32` gives a lower bound of
//! each distance, and only the pairs that it cannot rule out are measured; for sparse points,
//! `postings` give that bound. None ever holds the matrix of all distances. What is kept of the
//! pairs is up to a `reduction`.

pub(crate) mod blocks;
pub(crate) mod frame;
pub(crate) mod index;
pub(crate) mod metric;
mod model;
pub(crate) mod panel;
pub(crate) mod points;
mod postings;
pub(crate) mod reduction;
pub(crate) mod rows;
pub(crate) mod screen;
mod tree;

pub use index::Algorithm;
pub use metric::{Cosine, Euclidean, Manhattan, Metric};
pub use model::{NearestNeighbors, NearestNeighborsParams, Neighborhoods, Query};
