//! Gradient boosting over any [`Loss`](punchcut::loss::Loss), with exact or histogram trees.
//!
//! ```
//! use ndarray::Array2;
//! use punchcut::prelude::*;
//! use punchcut_kernels::boosting::HistGradientBoostingRegressor;
//!
//! #[loss]
//! fn log_cosh(y: f64, raw: f64) -> f64 {
//!     (2.0 * (raw - y)).softplus() - (raw - y)
//! }
//!
//! # fn main() -> Result<(), punchcut_kernels::Error> {
//! let x = Array2::from_shape_fn((200, 1), |(row, _)| row as f64 / 200.0);
//! let model = HistGradientBoostingRegressor::params().loss(LogCosh).fit(&x, x.column(0), None)?;
//! assert!((model.predict(&x)?[100] - 0.5).abs() < 0.1);
//! # Ok(()) }
//! ```

mod derivatives;
mod fit;
mod learner;
mod leaves;
mod params;
mod predict;
mod problem;
mod rounds;
mod steps;

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

pub use crate::histogram::interactions::Interactions;
pub use params::BoostingOptions;

use crate::model::Saved;
use crate::model::link::StoredLink;
use crate::tree::predict::Categories;
use crate::tree::{Classification, Regression, Task, Tree, check_shapes, shares};

/// Fitted trees whose values are added up. `IS_BINNED` selects trees grown from histograms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Boosted<T, const IS_BINNED: bool> {
    ensemble: Ensemble,
    #[serde(skip)]
    task: PhantomData<T>,
}

/// Boosted exact trees that predict classes.
pub type GradientBoostingClassifier = Boosted<Classification, false>;
/// Boosted exact trees that predict numbers.
pub type GradientBoostingRegressor = Boosted<Regression, false>;
/// Boosted histogram trees that predict classes.
pub type HistGradientBoostingClassifier = Boosted<Classification, true>;
/// Boosted histogram trees that predict numbers.
pub type HistGradientBoostingRegressor = Boosted<Regression, true>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Ensemble {
    /// The raw prediction before any tree: one number, or one a class.
    baseline: Vec<f64>,
    link: StoredLink,
    trees: Vec<Tree>,
    categories: Vec<Categories>,
    train_loss: Vec<f64>,
    validation_loss: Vec<f64>,
}

impl<T: Task, const IS_BINNED: bool> Boosted<T, IS_BINNED> {
    /// The trees, round after round, with one for each element of [`Boosted::baseline`]. Their
    /// values include the learning rate.
    pub fn trees(&self) -> &[Tree] {
        &self.ensemble.trees
    }

    /// The raw prediction before any tree: one number, or one for each class.
    pub fn baseline(&self) -> &[f64] {
        &self.ensemble.baseline
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.trees()[0].n_features()
    }

    /// The number of rounds that were run.
    pub fn n_iter(&self) -> usize {
        self.trees().len() / self.baseline().len()
    }

    /// The mean loss on the training rows, before the first round and after each. Histogram
    /// boosting records it only when it may stop early.
    pub fn train_loss(&self) -> &[f64] {
        &self.ensemble.train_loss
    }

    /// The same on the rows held out for early stopping; empty if there were none.
    pub fn validation_loss(&self) -> &[f64] {
        &self.ensemble.validation_loss
    }

    /// Each feature's share of the gain of all splits.
    pub fn feature_importances(&self) -> Vec<f64> {
        let mut gains = vec![0.0; self.n_features()];
        self.trees().iter().for_each(|tree| tree.add_gains(&mut gains));
        shares(gains)
    }
}

impl<T: Task, const IS_BINNED: bool> Saved for Boosted<T, IS_BINNED> {
    const KIND: &'static str = match (IS_BINNED, T::IS_CLASSIFICATION) {
        (false, true) => "GradientBoostingClassifier",
        (false, false) => "GradientBoostingRegressor",
        (true, true) => "HistGradientBoostingClassifier",
        (true, false) => "HistGradientBoostingRegressor",
    };

    fn validate(&self) -> Result<(), String> {
        let Ensemble { baseline, link, trees, categories, .. } = &self.ensemble;
        let features = trees.first().map_or(0, Tree::n_features);
        check_shapes(trees, features, 1)?;
        let has_classes = T::IS_CLASSIFICATION && *link == StoredLink::Softmax;
        let is_whole = trees.len().is_multiple_of(baseline.len())
            && (baseline.len() > 1) == has_classes
            && categories.iter().all(|known| known.feature < features && known.values.len() < 256);
        if is_whole { Ok(()) } else { Err("its baseline, trees and categories differ".to_owned()) }
    }
}
