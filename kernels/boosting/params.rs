//! The parameters of boosting.

use std::sync::Arc;

use punchcut::loss::Loss;

use super::Boosted;
use crate::histogram::Interactions;
use crate::model::Error;
use crate::model::ranges::{at_least, check_non_negative, check_proper_share, check_share};
use crate::tree::{Params, Regression, Task};

#[derive(Clone, Debug)]
pub(super) enum Objective {
    /// The squared error, or the log loss.
    Default,
    Fixed(Arc<dyn Loss>),
    /// The Huber loss, with this quantile of each round's absolute residuals for its delta.
    AdaptiveHuber(f64),
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) is_binned: bool,
    pub(super) objective: Objective,
    pub(super) learning_rate: f64,
    pub(super) rounds: usize,
    pub(super) subsample: f64,
    pub(super) early_stopping: Option<bool>,
    pub(super) validation_fraction: Option<f64>,
    pub(super) n_iter_no_change: usize,
    pub(super) tol: f64,
    pub(super) l2_regularization: f64,
    pub(super) max_bins: usize,
    pub(super) categorical_features: Vec<usize>,
    pub(super) interactions: Interactions,
}

impl Plan {
    pub(super) fn check(&self, earlier_rounds: usize) -> Result<(), Error> {
        let name = if self.is_binned { "max_iter" } else { "n_estimators" };
        at_least(name, self.rounds, earlier_rounds.max(1))?;
        at_least("n_iter_no_change", self.n_iter_no_change, 1)?;
        check_non_negative("learning_rate", self.learning_rate)?;
        check_non_negative("l2_regularization", self.l2_regularization)?;
        check_non_negative("tol", self.tol)?;
        check_share("subsample", self.subsample)?;
        if let Objective::AdaptiveHuber(quantile) = self.objective {
            check_proper_share(if self.is_binned { "quantile" } else { "alpha" }, quantile)?;
        }
        self.validation_fraction
            .map_or(Ok(()), |share| check_proper_share("validation_fraction", share))
    }
}

/// The part of [`Params`] that is a [`Boosted`] model's own.
#[derive(Clone, Debug)]
pub struct BoostingOptions<const IS_BINNED: bool>(pub(super) Plan);

impl<T: Task, const IS_BINNED: bool> Boosted<T, IS_BINNED> {
    /// The default parameters: 100 rounds at a rate of 0.1, with exact trees of depth 3 or
    /// histogram trees of 31 leaves and at least 20 rows a leaf.
    pub fn params() -> Params<T, BoostingOptions<IS_BINNED>> {
        let params = Params::new(BoostingOptions(Plan {
            is_binned: IS_BINNED,
            objective: Objective::Default,
            learning_rate: 0.1,
            rounds: 100,
            subsample: 1.0,
            early_stopping: (!IS_BINNED).then_some(false),
            validation_fraction: Some(0.1),
            n_iter_no_change: 10,
            tol: if IS_BINNED { 1e-7 } else { 1e-4 },
            l2_regularization: 0.0,
            max_bins: 255,
            categorical_features: Vec::new(),
            interactions: Interactions::Any,
        }));
        if IS_BINNED { params.max_leaf_nodes(31).min_samples_leaf(20) } else { params.max_depth(3) }
    }
}

impl<T, const IS_BINNED: bool> Params<T, BoostingOptions<IS_BINNED>> {
    /// The loss, built in or your own. The default is the squared error for numbers, and the log
    /// loss for classes.
    pub fn loss(mut self, loss: impl Loss + 'static) -> Self {
        self.own.0.objective = Objective::Fixed(Arc::new(loss));
        self
    }

    /// What each tree's values are multiplied by.
    pub fn learning_rate(mut self, rate: f64) -> Self {
        self.own.0.learning_rate = rate;
        self
    }

    /// The share of the rows that each round draws, without replacement.
    pub fn subsample(mut self, share: f64) -> Self {
        self.own.0.subsample = share;
        self
    }

    /// Whether to stop once the loss no longer falls. `None`, the default of histogram boosting,
    /// means only with more than 10,000 rows.
    pub fn early_stopping(mut self, stops: impl Into<Option<bool>>) -> Self {
        self.own.0.early_stopping = stops.into();
        self
    }

    /// The share of the rows, or of each class, that early stopping holds out. With `None` it
    /// watches the training loss.
    pub fn validation_fraction(mut self, share: impl Into<Option<f64>>) -> Self {
        self.own.0.validation_fraction = share.into();
        self
    }

    /// Early stopping ends the fit when none of this many rounds has beaten the one before them.
    pub fn n_iter_no_change(mut self, rounds: usize) -> Self {
        self.own.0.n_iter_no_change = rounds;
        self
    }

    /// By how much the mean loss must fall to count.
    pub fn tol(mut self, tolerance: f64) -> Self {
        self.own.0.tol = tolerance;
        self
    }
}

impl<const IS_BINNED: bool> Params<Regression, BoostingOptions<IS_BINNED>> {
    /// The Huber loss, whose delta in each round is the `alpha` quantile of the absolute residuals.
    pub fn adaptive_huber(mut self, alpha: f64) -> Self {
        self.own.0.objective = Objective::AdaptiveHuber(alpha);
        self
    }
}

impl<T> Params<T, BoostingOptions<false>> {
    /// The most rounds.
    pub fn n_estimators(mut self, rounds: usize) -> Self {
        self.own.0.rounds = rounds;
        self
    }
}

impl<T> Params<T, BoostingOptions<true>> {
    /// The most rounds.
    pub fn max_iter(mut self, rounds: usize) -> Self {
        self.own.0.rounds = rounds;
        self
    }

    /// What is added to each leaf's hessian, which shrinks its value.
    pub fn l2_regularization(mut self, strength: f64) -> Self {
        self.own.0.l2_regularization = strength;
        self
    }

    /// The most bins of a feature, from 2 to 255, not counting that of missing values.
    pub fn max_bins(mut self, bins: usize) -> Self {
        self.own.0.max_bins = bins;
        self
    }

    /// The features whose values name categories, at most `max_bins` each. One that the fit did
    /// not see counts as missing.
    pub fn categorical_features(mut self, features: impl Into<Vec<usize>>) -> Self {
        self.own.0.categorical_features = features.into();
        self
    }

    /// Which features may share a path.
    pub fn interaction_cst(mut self, interactions: Interactions) -> Self {
        self.own.0.interactions = interactions;
        self
    }
}
