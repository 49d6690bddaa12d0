//! Clustering, on the distance engine of [`neighbors`](crate::neighbors).

mod agglomerative;
mod bisecting;
mod dbscan;
mod disjoint_sets;
mod kmeans;
mod lloyd;
mod seeding;

pub use agglomerative::{AgglomerativeClustering, AgglomerativeClusteringParams, Linkage};
pub use bisecting::{BisectingKMeans, BisectingKMeansParams, BisectingStrategy};
pub use dbscan::{Dbscan, DbscanParams};
pub use kmeans::{Clustering, KMeans, KMeansParams};
pub use seeding::Init;
