//! Clustering, on the distance engine of [`neighbors`](crate::neighbors).

mod agglomerative;
mod dbscan;
mod disjoint_sets;
mod kmeans;

pub use agglomerative::{AgglomerativeClustering, AgglomerativeClusteringParams, Linkage};
pub use dbscan::{Dbscan, DbscanParams};
pub use kmeans::{
    BisectingKMeans, BisectingKMeansParams, BisectingStrategy, Init, KMeans, KMeansParams,
};
