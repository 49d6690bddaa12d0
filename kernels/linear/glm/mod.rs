//! Generalised linear models: any loss with an L2 penalty, by L-BFGS or Newton's method.

mod lbfgs;
mod minimize;
mod moments;
mod newton;
mod objective;

use std::ops::Deref;
use std::sync::Arc;

use ndarray::{
    ArrayView1, {Axis, aview1},
};
use punchcut::loss::{Labels, Loss, LossExt};
use punchcut::{Input, simd, threads};
use serde::{Deserialize, Serialize};

pub use objective::{Objective, Order, Sums};

use super::fitted::Linear;
use super::params::Params;
use super::targets;
use crate::loss::{HalfBinomial, HalfGamma, HalfMultinomial, HalfPoisson, HalfSquaredError};
use crate::loss::{HalfTweedie, HalfTweedieIdentity};
use crate::model::link::StoredLink;
use crate::model::ranges::check_non_negative;
use crate::model::targets::{check_single, negative_target};
use crate::model::{ClassWeight, Error, Matrix, Missing, Real, Saved, check_room, ensure};
use lbfgs::Lbfgs;
use minimize::{Method, Penalized};
use moments::Moments;
use newton::Newton;

/// How a [`Glm`] is fitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Solver {
    /// L-BFGS: a step costs one pass over `x`.
    #[default]
    Lbfgs,
    /// Newton's method: few steps, each with a hessian. For up to 8,192 parameters.
    NewtonCholesky,
}

/// A fitted generalised linear model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Glm<const IS_CLASSIFIER: bool> {
    linear: Linear<IS_CLASSIFIER>,
}

/// Binary or multinomial logistic regression.
pub type LogisticRegression = Glm<true>;
/// A regression with any loss; by default, ridge regression.
pub type GlmRegressor = Glm<false>;

/// The part of [`Params`] that is a [`Glm`]'s own.
#[derive(Clone, Debug)]
pub struct GlmOptions<const IS_CLASSIFIER: bool> {
    loss: Option<Arc<dyn Loss>>,
    /// A classifier's `c`, or a regressor's `alpha`.
    strength: f64,
    solver: Solver,
    class_weight: ClassWeight,
}

impl<const IS_CLASSIFIER: bool> Glm<IS_CLASSIFIER> {
    /// The default parameters: `c` or `alpha` of 1, and up to 100 steps of L-BFGS to a `tol` of 1e-4.
    pub fn params() -> Params<GlmOptions<IS_CLASSIFIER>> {
        let (solver, class_weight) = Default::default();
        Params::new(100, 1e-4, GlmOptions { loss: None, strength: 1.0, solver, class_weight })
    }
}

/// A [`GlmRegressor`] for counts.
#[derive(Debug)]
pub enum PoissonRegressor {}

impl PoissonRegressor {
    /// The default parameters, with the Poisson deviance and a log link.
    pub fn params() -> Params<GlmOptions<false>> {
        Glm::params().loss(HalfPoisson)
    }
}

/// A [`GlmRegressor`] for positive targets.
#[derive(Debug)]
pub enum GammaRegressor {}

impl GammaRegressor {
    /// The default parameters, with the Gamma deviance and a log link.
    pub fn params() -> Params<GlmOptions<false>> {
        Glm::params().loss(HalfGamma)
    }
}

/// A [`GlmRegressor`] for targets whose variance is a power of their mean.
#[derive(Debug)]
pub enum TweedieRegressor {}

impl TweedieRegressor {
    /// The default parameters, with a log link if `power` is positive and the identity otherwise.
    ///
    /// # Errors
    /// If `power` is not finite.
    pub fn params(power: f64) -> Result<Params<GlmOptions<false>>, Error> {
        Ok(if power > 0.0 {
            Glm::params().loss(HalfTweedie::new(power)?)
        } else {
            Glm::params().loss(HalfTweedieIdentity::new(power)?)
        })
    }
}

impl<const IS_CLASSIFIER: bool> Params<GlmOptions<IS_CLASSIFIER>> {
    /// The loss, built in or your own. The default is the log loss, or the squared error.
    pub fn loss(mut self, loss: impl Loss + 'static) -> Self {
        self.own.loss = Some(Arc::new(loss));
        self
    }

    /// The solver.
    pub fn solver(mut self, solver: Solver) -> Self {
        self.own.solver = solver;
        self
    }

    fn solve(
        &self,
        objective: &Objective<'_>,
        outputs: usize,
        alpha: f64,
    ) -> Result<Glm<IS_CLASSIFIER>, Error> {
        let (shared, features) = (&self.shared, objective.x.len());
        shared.check()?;
        if self.own.solver == Solver::NewtonCholesky {
            objective::check_hessian_side(outputs * (features + 1))?;
        }
        // Beside the pairs of L-BFGS: three points with their gradients, a direction, and sums.
        let vectors = 12
            + if self.own.solver == Solver::Lbfgs {
                2 * lbfgs::MEMORY.min(shared.max_iter)
            } else {
                0
            };
        check_room::<f64>(
            "the solver's copies of the coefficients",
            &[vectors, outputs, features + 1],
        )?;
        let mut start = shared.start(outputs, features)?;
        if shared.fit_intercept && !shared.is_warm() {
            let best =
                objective.loss.best_constant(&objective.y, objective.weights.map(Input::from))?;
            start.column_mut(features).assign(&aview1(&best));
        }
        let problem = Penalized {
            objective,
            alpha,
            fit_intercept: shared.fit_intercept,
            every: 1,
            monitor: &shared.monitor,
        };
        let (least, n_iter, convergence) = threads::install(|| {
            let moments = Moments::of_rows(objective, &shared.monitor)?;
            let method: &mut dyn Method = match self.own.solver {
                Solver::Lbfgs => {
                    &mut Lbfgs::new(&problem, &start.column(features).to_vec(), &moments)
                }
                Solver::NewtonCholesky => &mut Newton::new(&problem),
            };
            problem.minimize(method, start.into_flat(), shared, moments.has_heavy_tails(objective))
        })?;
        let mut parameters =
            least.into_shape_with_order((outputs, features + 1)).expect("the length fits");
        if outputs > 1 {
            // A softmax ignores what all classes share, and the penalty is least without it.
            parameters -= &parameters.mean_axis(Axis(0)).expect("there are classes");
        }
        let link = StoredLink::of(objective.loss.info());
        Ok(Glm { linear: Linear { parameters, link, n_iter, convergence } })
    }
}

impl Params<GlmOptions<false>> {
    /// The fit minimises the mean loss plus `alpha / 2` times the squared coefficients.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.own.strength = alpha;
        self
    }

    /// Fits the model. [`Linear::convergence`] says whether `tol` was met.
    ///
    /// # Errors
    /// If a parameter or an argument is refused, the loss is not finite, or the monitor stops it.
    pub fn fit<'a, 'y, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Input<'y>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<GlmRegressor, Error> {
        check_non_negative("alpha", self.own.strength)?;
        let loss = self.own.loss.clone().unwrap_or_else(|| Arc::new(HalfSquaredError));
        targets::check_scalar(loss.info())?;
        self.solve(&Objective::new(loss, x, y, sample_weight)?, 1, self.own.strength)
    }
}

impl Params<GlmOptions<true>> {
    /// The fit minimises `c` times the total loss plus half the squared coefficients. Infinity
    /// means no penalty.
    pub fn c(mut self, c: f64) -> Self {
        self.own.strength = c;
        self
    }

    /// What the rows of each class are multiplied by.
    pub fn class_weight(mut self, class_weight: ClassWeight) -> Self {
        self.own.class_weight = class_weight;
        self
    }

    /// Fits the model to the classes `0..=max(y)`. [`Linear::convergence`] says whether `tol` was met.
    ///
    /// # Errors
    /// If a parameter or an argument is refused, there is one class only, or the monitor stops it.
    pub fn fit<'a, 'y, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<ArrayView1<'y, u32>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<LogisticRegression, Error> {
        let (x, y, c) = (x.into(), &y.into().to_vec(), self.own.strength);
        ensure(c > 0.0, "C", c, "a positive number")?;
        x.check_for_fit(Missing::Refused)?;
        let classes = targets::count_classes(y, x.rows())?;
        let weights = self.own.class_weight.apply(y, classes, sample_weight)?;
        let weights = weights.as_deref();
        targets::check_two_classes(y, weights)?;
        let loss: Arc<dyn Loss> = match &self.own.loss {
            Some(loss) => Arc::clone(loss),
            None if classes == 2 => Arc::new(HalfBinomial),
            None => Arc::new(HalfMultinomial),
        };
        check_single(&*loss)?;
        let info = loss.info();
        let (outputs, first) = match info.labels {
            Labels::Classes => (classes, 0.0),
            _ => (1, negative_target(info)),
        };
        ensure(
            outputs > 1 || classes == 2,
            "loss",
            info.name,
            format_args!("one for {classes} classes"),
        )?;
        let y: Vec<f64> =
            y.iter().map(|&class| if class == 0 { first } else { class.into() }).collect();
        loss.check_targets(&y)?;
        let alpha = 1.0 / (c * weights.map_or(y.len() as f64, simd::sum));
        self.solve(
            &Objective {
                loss: Box::new(loss),
                x: F::erase(x).for_passes(outputs == 1)?,
                y,
                weights,
            },
            outputs,
            alpha,
        )
    }
}

impl<const IS_CLASSIFIER: bool> Deref for Glm<IS_CLASSIFIER> {
    type Target = Linear<IS_CLASSIFIER>;

    fn deref(&self) -> &Self::Target {
        &self.linear
    }
}

impl<const IS_CLASSIFIER: bool> Saved for Glm<IS_CLASSIFIER> {
    const KIND: &'static str = if IS_CLASSIFIER { "LogisticRegression" } else { "GlmRegressor" };

    fn validate(&self) -> Result<(), String> {
        self.linear.validate()
    }
}
