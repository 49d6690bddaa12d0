//! The lasso and the elastic net, by coordinate descent on working sets.

mod anderson;
mod columns;
mod gram;
mod solve;

use std::ops::Deref;

use ndarray::{Array2, s};
use punchcut::simd::{Float, dispatch};
use punchcut::{Input, simd, threads};
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use super::fitted::Linear;
use super::params::{Params, check_l1_ratio};
use super::targets;
use crate::loss::HalfSquaredError;
use crate::model::link::StoredLink;
use crate::model::ranges::{check_non_negative, check_share};
use crate::model::sums::sum_pairs;
use crate::model::{
    AnyMatrix, Error, Matrix, Missing, Real, Rng, Saved, check_room, check_weights, ensure,
};
use columns::Columns;
use gram::Gram;
use solve::{Descent, LeastSquares};

/// The most features of a Gram matrix, which then takes 512 MiB.
const MAX_GRAM_SIDE: usize = 8192;

/// A fitted least-squares model with L1 and L2 penalties.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ElasticNet {
    linear: Linear<false>,
    alpha: f64,
    dual_gap: f64,
}

/// An [`ElasticNet`] with only the L1 penalty.
#[derive(Debug)]
pub enum Lasso {}

impl Lasso {
    /// The default parameters, with an `l1_ratio` of 1.
    pub fn params() -> Params<DescentOptions> {
        ElasticNet::params().l1_ratio(1.0)
    }
}

/// The part of [`Params`] that is an [`ElasticNet`]'s own.
#[derive(Clone, Debug)]
pub struct DescentOptions {
    alpha: f64,
    l1_ratio: f64,
    positive: bool,
    precompute: Option<bool>,
    selection: Selection,
    random_state: u64,
}

impl DescentOptions {
    fn rng(&self) -> Option<Rng> {
        (self.selection == Selection::Random).then(|| Rng::seed_from_u64(self.random_state))
    }
}

/// The order in which a sweep visits the coefficients.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// In turn.
    #[default]
    Cyclic,
    /// At random.
    Random,
}

/// The penalties of a regularisation path.
#[derive(Clone, Debug, PartialEq)]
pub enum Alphas {
    /// These, which are taken from the largest down.
    Given(Vec<f64>),
    /// Evenly spaced in logarithm, down from the least that makes every coefficient 0.
    Grid {
        /// How many, up to 100,000.
        count: usize,
        /// The last as a share of the first.
        eps: f64,
    },
}

impl ElasticNet {
    /// The default parameters: `alpha` 1, `l1_ratio` 0.5, and up to 1,000 sweeps to a `tol` of 1e-4.
    pub fn params() -> Params<DescentOptions> {
        let own = DescentOptions {
            alpha: 1.0,
            l1_ratio: 0.5,
            positive: false,
            precompute: None,
            selection: Selection::Cyclic,
            random_state: 0,
        };
        Params::new(1000, 1e-4, own)
    }

    /// The penalty that it was fitted with.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// A bound on how far its objective is above the least. With no penalty it is an estimate.
    pub fn dual_gap(&self) -> f64 {
        self.dual_gap
    }
}

/// The targets less their mean, and weights that add up to 1.
struct Centered {
    y: Vec<f64>,
    mean: f64,
    weights: Vec<f64>,
    is_weighted: bool,
    fit_intercept: bool,
}

impl Params<DescentOptions> {
    /// The fit minimises half the mean squared error plus
    /// `alpha · (l1_ratio · |coef|₁ + (1 - l1_ratio) · |coef|² / 2)`.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.own.alpha = alpha;
        self
    }

    /// The L1 penalty's share.
    pub fn l1_ratio(mut self, ratio: f64) -> Self {
        self.own.l1_ratio = ratio;
        self
    }

    /// Whether to keep every coefficient at 0 or above.
    pub fn positive(mut self, is_positive: bool) -> Self {
        self.own.positive = is_positive;
        self
    }

    /// Whether to work on the Gram matrix of a dense `x`. By default it does where that pays.
    pub fn precompute(mut self, is_precomputed: bool) -> Self {
        self.own.precompute = Some(is_precomputed);
        self
    }

    /// The default is [`Selection::Cyclic`].
    pub fn selection(mut self, selection: Selection) -> Self {
        self.own.selection = selection;
        self
    }

    /// The seed of [`Selection::Random`]; 0 by default.
    pub fn random_state(mut self, seed: u64) -> Self {
        self.own.random_state = seed;
        self
    }

    /// Fits the model. [`Linear::convergence`] says whether `tol` was met.
    ///
    /// # Errors
    /// If a parameter or an argument is refused, the squares overflow, or the monitor stops it.
    pub fn fit<'a, 'y, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Input<'y>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<ElasticNet, Error> {
        Ok(self.path(x, y, sample_weight, &Alphas::Given(vec![self.own.alpha]))?.remove(0))
    }

    /// A model for each of `alphas`, each started from the one before.
    ///
    /// # Errors
    /// As `fit`.
    pub fn path<'a, 'y, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Input<'y>>,
        sample_weight: Option<&[f64]>,
        alphas: &Alphas,
    ) -> Result<Vec<ElasticNet>, Error> {
        let x = x.into();
        x.check_for_fit(Missing::Refused)?;
        check_weights(sample_weight, x.rows())?;
        let y = targets::numbers(y.into(), x.rows(), &HalfSquaredError)?;
        self.checked_path(F::erase(x), y, sample_weight, alphas)
    }

    fn checked_path(
        &self,
        x: AnyMatrix<'_>,
        mut y: Vec<f64>,
        sample_weight: Option<&[f64]>,
        alphas: &Alphas,
    ) -> Result<Vec<ElasticNet>, Error> {
        self.shared.check()?;
        let ratio = self.own.l1_ratio;
        check_l1_ratio(ratio)?;
        let count = match *alphas {
            Alphas::Given(ref alphas) => {
                alphas.iter().try_for_each(|&alpha| check_non_negative("alpha", alpha))?;
                alphas.len()
            }
            Alphas::Grid { count, eps } => {
                check_share("eps", eps)?;
                ensure(ratio > 0.0, "l1_ratio", ratio, "above 0, unless the alphas are given")?;
                count
            }
        };
        ensure(
            (1..=100_000).contains(&count),
            "alphas",
            format_args!("{count} in number"),
            "1 to 100,000",
        )?;
        let total = sample_weight.map_or(y.len() as f64, simd::sum);
        let weights = match sample_weight {
            Some(weights) => weights.iter().map(|weight| weight / total).collect(),
            None => vec![1.0 / total; y.len()],
        };
        let fit_intercept = self.shared.fit_intercept;
        let mean = if fit_intercept { weighted_mean(&y, &weights) } else { 0.0 };
        y.iter_mut().for_each(|y| *y -= mean);
        let targets =
            Centered { y, mean, weights, is_weighted: sample_weight.is_some(), fit_intercept };
        threads::install(|| match x {
            AnyMatrix::F32(x) => self.choose(x, &targets, alphas, count),
            AnyMatrix::F64(x) => self.choose(x, &targets, alphas, count),
        })
    }

    fn choose<F: Float>(
        &self,
        x: Matrix<'_, F>,
        targets: &Centered,
        alphas: &Alphas,
        count: usize,
    ) -> Result<Vec<ElasticNet>, Error> {
        // The solver holds some ten numbers for each feature.
        check_room::<f64>("the coefficients", &[count + 10, x.columns()])?;
        // A Gram matrix costs as much as a sweep for each 50 features or so.
        let pays = x.rows() >= x.columns() && x.columns() <= if count > 1 { 2000 } else { 1000 };
        match (x, self.own.precompute) {
            (Matrix::Dense(x), wanted) if wanted.unwrap_or(pays) && x.ncols() <= MAX_GRAM_SIDE => {
                self.follow(Gram::new(x, targets, &self.shared.monitor)?, targets, alphas)
            }
            (_, Some(true)) => {
                let expected =
                    format_args!("false unless x is dense, with up to {MAX_GRAM_SIDE} columns");
                Err(Error::argument("precompute", true, expected))
            }
            _ => self.follow(Columns::new(x, targets)?, targets, alphas),
        }
    }

    fn follow(
        &self,
        squares: impl LeastSquares,
        targets: &Centered,
        alphas: &Alphas,
    ) -> Result<Vec<ElasticNet>, Error> {
        let (shared, own, features) = (&self.shared, &self.own, squares.means().len());
        let variance = dispatch!(simd => sum_pairs(simd, &targets.y, &targets.weights, |y, weight| weight * y * y));
        let mut descent = Descent::new(squares, variance, own.positive, own.rng())?;
        let mut alphas = match *alphas {
            Alphas::Given(ref alphas) => alphas.clone(),
            Alphas::Grid { count, eps } => {
                let (first, steps) =
                    (descent.largest_slope() / own.l1_ratio, (count - 1).max(1) as f64);
                (0..count).map(|step| first * eps.powf(step as f64 / steps)).collect()
            }
        };
        alphas.sort_by(|a, b| b.total_cmp(a));
        descent.move_to(shared.start(1, features)?.slice(s![0, ..features]));
        let fit = |(done, &alpha): (usize, &f64)| {
            let report = |sweeps| match alphas.len() {
                1 => shared.monitor.report(sweeps, shared.max_iter),
                all => shared.monitor.report(done, all),
            };
            let penalty = (alpha * own.l1_ratio, alpha * (1.0 - own.l1_ratio));
            let (n_iter, dual_gap, convergence) = descent.solve(penalty, shared, &report)?;
            let parameters = descent.parameters(targets.mean);
            let parameters =
                Array2::from_shape_vec((1, features + 1), parameters).expect("the length fits");
            let linear = Linear { parameters, link: StoredLink::Identity, n_iter, convergence };
            Ok(ElasticNet { linear, alpha, dual_gap })
        };
        alphas.iter().enumerate().map(fit).collect()
    }
}

/// It is exact if all values are equal.
fn weighted_mean(values: &[f64], weights: &[f64]) -> f64 {
    let pivot = values[heaviest(weights)];
    pivot
        + dispatch!(simd => sum_pairs(simd, values, weights, |value, weight| weight * (value - pivot)))
}

/// A row that is at most √rows standard deviations from the mean, in every column.
fn heaviest(weights: &[f64]) -> usize {
    let most = weights.iter().fold(0.0, |most, &weight| if weight > most { weight } else { most });
    weights.iter().position(|&weight| weight == most).unwrap_or(0)
}

impl Deref for ElasticNet {
    type Target = Linear<false>;

    fn deref(&self) -> &Self::Target {
        &self.linear
    }
}

impl Saved for ElasticNet {
    const KIND: &'static str = "ElasticNet";

    fn validate(&self) -> Result<(), String> {
        self.linear.validate()
    }
}
