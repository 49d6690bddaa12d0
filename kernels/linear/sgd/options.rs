//! The parameters of SGD.

use punchcut::loss::NamedLoss;

use super::{Sgd, SgdLoss};
use crate::linear::params::{Params, check_l1_ratio};
use crate::linear::targets;
use crate::loss::{EpsilonInsensitive, HalfSquaredError, Hinge};
use crate::model::ranges::{at_least, check_non_negative, check_proper_share};
use crate::model::{ClassWeight, Error, ensure};

/// What `alpha` multiplies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Penalty {
    /// Nothing.
    None,
    /// Half the squared coefficients.
    L2,
    /// Their magnitudes.
    L1,
    /// This share of the L1 penalty, and the rest of the L2 penalty.
    ElasticNet(f64),
}

/// The size of step `t`, which counts from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LearningRate {
    /// `eta0`
    Constant,
    /// `1 / (alpha · (t + t₀))`, with Bottou's rule for `t₀`.
    Optimal,
    /// `eta0 / t^power`, for this power.
    InverseScaling(f64),
    /// `eta0`, and a fifth of it each time that the fit would stop, down to 1e-6.
    Adaptive,
    /// Passive-aggressive I: `min(eta0, loss / |x|²)`, for the hinge or epsilon-insensitive loss.
    PassiveAggressive1,
    /// Passive-aggressive II: `loss / (|x|² + 1 / (2 · eta0))`, for the same losses.
    PassiveAggressive2,
}

impl LearningRate {
    pub(super) fn is_passive_aggressive(self) -> bool {
        matches!(self, Self::PassiveAggressive1 | Self::PassiveAggressive2)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) loss: SgdLoss,
    pub(super) penalty: Penalty,
    pub(super) alpha: f64,
    pub(super) learning_rate: LearningRate,
    pub(super) eta0: f64,
    pub(super) shuffle: bool,
    pub(super) random_state: u64,
    pub(super) average_from: Option<u64>,
    pub(super) intercept_decay: f64,
    pub(super) may_stop: bool,
    pub(super) early_stopping: bool,
    pub(super) validation_fraction: f64,
    pub(super) n_iter_no_change: usize,
    pub(super) class_weight: ClassWeight,
}

impl Plan {
    /// The strengths of the L1 and L2 penalties.
    pub(super) fn strengths(&self) -> (f64, f64) {
        let (l1, l2) = match self.penalty {
            Penalty::None => (0.0, 0.0),
            Penalty::L2 => (0.0, 1.0),
            Penalty::L1 => (1.0, 0.0),
            Penalty::ElasticNet(ratio) => (ratio, 1.0 - ratio),
        };
        (l1 * self.alpha, l2 * self.alpha)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let info = self.loss.batch().info();
        targets::check_scalar(info)?;
        check_non_negative("alpha", self.alpha)?;
        check_non_negative("eta0", self.eta0)?;
        check_non_negative("intercept_decay", self.intercept_decay)?;
        at_least("n_iter_no_change", self.n_iter_no_change, 1)?;
        if let Penalty::ElasticNet(ratio) = self.penalty {
            check_l1_ratio(ratio)?;
        }
        if self.early_stopping {
            check_proper_share("validation_fraction", self.validation_fraction)?;
        }
        if let LearningRate::InverseScaling(power) = self.learning_rate {
            ensure(power.is_finite(), "power_t", power, "a finite number")?;
        }
        if self.learning_rate.is_passive_aggressive() {
            let is_suited = [Hinge::NAME, EpsilonInsensitive::NAME].contains(&info.name);
            ensure(
                is_suited,
                "loss",
                info.name,
                "hinge or epsilon_insensitive for passive-aggressive steps",
            )?;
        }
        match self.learning_rate {
            LearningRate::Optimal => {
                ensure(self.alpha > 0.0, "alpha", 0, "above 0 for the optimal learning rate")
            }
            _ => ensure(self.eta0 > 0.0, "eta0", 0, "above 0"),
        }
    }
}

/// The part of [`Params`] that is an [`Sgd`] model's own.
#[derive(Clone, Debug)]
pub struct SgdOptions<const IS_CLASSIFIER: bool>(pub(super) Plan);

fn hinge(threshold: f64) -> SgdLoss {
    Hinge::new(threshold).expect("the threshold is finite").into()
}

impl<const IS_CLASSIFIER: bool> Sgd<IS_CLASSIFIER> {
    /// The default parameters: an L2 penalty of 1e-4, and up to 1,000 shuffled epochs to a `tol` of
    /// 1e-3. A classifier has the hinge loss and the optimal rate; a regressor has the squared
    /// error and the rate `0.01 / t^0.25`.
    pub fn params() -> Params<SgdOptions<IS_CLASSIFIER>> {
        let (loss, learning_rate) = if IS_CLASSIFIER {
            (hinge(1.0), LearningRate::Optimal)
        } else {
            (HalfSquaredError.into(), LearningRate::InverseScaling(0.25))
        };
        let plan = Plan {
            loss,
            penalty: Penalty::L2,
            alpha: 1e-4,
            learning_rate,
            eta0: 0.01,
            shuffle: true,
            random_state: 0,
            average_from: None,
            intercept_decay: 1.0,
            may_stop: true,
            early_stopping: false,
            validation_fraction: 0.1,
            n_iter_no_change: 5,
            class_weight: ClassWeight::Uniform,
        };
        Params::new(1000, 1e-3, SgdOptions(plan))
    }
}

/// An [`SgdClassifier`](super::SgdClassifier) that adds each row that it gets wrong.
#[derive(Debug)]
pub enum Perceptron {}

impl Perceptron {
    /// The default parameters, with a hinge at 0, steps of 1 and no penalty.
    pub fn params() -> Params<SgdOptions<true>> {
        Sgd::params()
            .loss(hinge(0.0))
            .learning_rate(LearningRate::Constant)
            .eta0(1.0)
            .penalty(Penalty::None)
    }
}

impl<const IS_CLASSIFIER: bool> Params<SgdOptions<IS_CLASSIFIER>> {
    /// The loss, built in or your own.
    pub fn loss(mut self, loss: impl Into<SgdLoss>) -> Self {
        self.own.0.loss = loss.into();
        self
    }

    /// The kind of penalty.
    pub fn penalty(mut self, penalty: Penalty) -> Self {
        self.own.0.penalty = penalty;
        self
    }

    /// The strength of the penalty.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.own.0.alpha = alpha;
        self
    }

    /// How the size of a step changes.
    pub fn learning_rate(mut self, rate: LearningRate) -> Self {
        self.own.0.learning_rate = rate;
        self
    }

    /// The size of the first step.
    pub fn eta0(mut self, eta0: f64) -> Self {
        self.own.0.eta0 = eta0;
        self
    }

    /// Whether each epoch takes the rows in a new order.
    pub fn shuffle(mut self, is_shuffled: bool) -> Self {
        self.own.0.shuffle = is_shuffled;
        self
    }

    /// The seed of the shuffles and of the rows held out.
    pub fn random_state(mut self, seed: u64) -> Self {
        self.own.0.random_state = seed;
        self
    }

    /// Makes the model the mean of the coefficients after each step from this one on.
    pub fn average(mut self, first_step: u64) -> Self {
        self.own.0.average_from = Some(first_step);
        self
    }

    /// What the intercept's steps are multiplied by. The default is 1; scikit-learn takes 0.01 on
    /// sparse input.
    pub fn intercept_decay(mut self, decay: f64) -> Self {
        self.own.0.intercept_decay = decay;
        self
    }

    /// Runs exactly this many epochs, whatever `tol` is.
    pub fn epochs(mut self, count: usize) -> Self {
        self.own.0.may_stop = false;
        self.max_iter(count)
    }

    /// Whether to hold out some rows, and apply `tol` to their accuracy or R².
    pub fn early_stopping(mut self, stops: bool) -> Self {
        self.own.0.early_stopping = stops;
        self
    }

    /// The share of the rows that early stopping holds out; 0.1 by default.
    pub fn validation_fraction(mut self, share: f64) -> Self {
        self.own.0.validation_fraction = share;
        self
    }

    /// How many epochs in a row must gain less than `tol`. The default is 5.
    pub fn n_iter_no_change(mut self, epochs: usize) -> Self {
        self.own.0.n_iter_no_change = epochs;
        self
    }
}

impl Params<SgdOptions<true>> {
    /// What the rows of each class are multiplied by. With more than two classes, it applies to a
    /// class's rows only in its own problem against the rest.
    pub fn class_weight(mut self, class_weight: ClassWeight) -> Self {
        self.own.0.class_weight = class_weight;
        self
    }
}
