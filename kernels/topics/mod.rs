//! Latent Dirichlet allocation by collapsed Gibbs sampling.
//!
//! A [`Corpus`] and [`GibbsLdaParams`] give a [`GibbsLda`], whose chain can be stepped and steered.

mod chain;
mod corpus;
mod estimates;
mod model;
mod params;

pub use corpus::Corpus;
pub use model::GibbsLda;
pub use params::{GibbsLdaParams, Precision};
