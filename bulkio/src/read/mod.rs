//! The ways to read: whole branches, clusters and rows, from one file or many.

mod arrays;
mod baskets;
mod chain;
mod clusters;
mod queue;
mod rows;
mod stream;

pub use chain::Chain;
pub use clusters::{Cluster, Clusters, iterate};
