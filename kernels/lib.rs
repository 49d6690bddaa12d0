//! Numeric kernels, each written once and stamped for every dtype by [`punchcut`].

#[cfg(feature = "trees")]
pub mod boosting;
#[cfg(feature = "cluster")]
pub mod cluster;
#[cfg(feature = "encoding")]
pub mod encoding;
#[cfg(feature = "trees")]
pub mod forest;
#[cfg(feature = "trees")]
pub mod histogram;
#[cfg(feature = "isotonic")]
pub mod isotonic;
#[cfg(feature = "linear")]
pub mod linear;
pub mod loss;
#[cfg(feature = "model")]
pub mod model;
#[cfg(feature = "cluster")]
pub mod neighbors;
#[cfg(any(feature = "topics", feature = "trees"))]
pub mod sampling;
#[cfg(feature = "topics")]
pub mod topics;
#[cfg(feature = "trees")]
pub mod tree;
mod types;
pub mod weight_vector;

#[cfg(feature = "model")]
pub use model::Error;

/// The examples of the manual, as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[cfg(feature = "trees")]
    #[doc = include_str!("../docs/boosting.md")]
    struct Boosting;
    #[doc = include_str!("../docs/cli.md")]
    struct Cli;
    #[doc = include_str!("../docs/cython.md")]
    struct Cython;
    #[cfg(feature = "trees")]
    #[doc = include_str!("../docs/trees.md")]
    struct Trees;
    #[doc = include_str!("../docs/fused.md")]
    struct Fused;
    #[doc = include_str!("../docs/formulas.md")]
    struct Formulas;
    #[doc = include_str!("../docs/kernels.md")]
    struct Kernels;
    #[cfg(feature = "linear")]
    #[doc = include_str!("../docs/linear-models.md")]
    struct LinearModels;
    #[doc = include_str!("../docs/losses.md")]
    struct Losses;
    #[cfg(feature = "cluster")]
    #[doc = include_str!("../docs/clustering.md")]
    struct Clustering;
    #[doc = include_str!("../docs/prange.md")]
    struct Prange;
    #[cfg(feature = "topics")]
    #[doc = include_str!("../docs/topics.md")]
    struct Topics;
}
