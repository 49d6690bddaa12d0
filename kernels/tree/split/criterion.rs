//! What a split lowers.

use std::fmt::Debug;

use punchcut::simd::Lanes;

/// The totals on one side of a cut, for one column of the targets.
#[derive(Clone, Copy, Debug)]
pub struct Side<V> {
    /// The sum of weight × target.
    pub sum: V,
    /// The sum of the weights.
    pub weight: V,
}

/// A criterion whose nodes predict their weighted mean.
///
/// It sees one column at a time: an output of a regression, or a class as targets of 0 and 1. The
/// splitter adds up the columns, divides by the number of outputs, and scores a vector of cuts in
/// each call, so that a criterion of your own runs as fast as the built-in ones.
///
/// ```
/// use punchcut::simd::Lanes;
/// use punchcut_kernels::tree::{AnyCriterion, Criterion, DecisionTreeRegressor, Side};
///
/// /// Half the deviance of a gamma distribution.
/// #[derive(Clone, Copy, Debug)]
/// struct Gamma;
///
/// impl Criterion for Gamma {
///     fn loss(&self, y: f64, mean: f64) -> f64 {
///         (mean / y).ln() + y / mean - 1.0
///     }
///
///     #[inline(always)]
///     fn gain<V: Lanes>(&self, left: Side<V>, right: Side<V>) -> V {
///         let mean = (left.sum + right.sum) / (left.weight + right.weight);
///         left.weight * (mean * left.weight / left.sum).ln()
///             + right.weight * (mean * right.weight / right.sum).ln()
///     }
/// }
///
/// let x = ndarray::array![[0.0], [1.0], [2.0], [3.0]];
/// let params = DecisionTreeRegressor::params().criterion(AnyCriterion::custom(Gamma));
/// let splitter = params.prepare(&x, &[1.0, 40.0, 50.0, 200.0], None)?;
/// assert_eq!(splitter.split(&[0, 1, 2, 3])?.map(|split| split.threshold), Some(0.5));
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
pub trait Criterion: Copy + Debug + Send + Sync + 'static {
    /// Whether the gain is a multiple of the squared difference of the two means. Targets are then
    /// shifted and scaled in each node. Otherwise they must not be negative.
    const IS_QUADRATIC: bool = false;

    /// The cost of predicting `mean` for `y`. A node's impurity is its weighted mean.
    fn loss(&self, y: f64, mean: f64) -> f64;

    /// How much a cut lowers the weighted sum of the losses; NaN or -∞ forbids it. All four totals
    /// come multiplied by one power of two. Mark it `#[inline(always)]`.
    fn gain<V: Lanes>(&self, left: Side<V>, right: Side<V>) -> V;
}

/// The chance that two rows drawn from a node differ in class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gini;

/// The entropy of a node's classes, in bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entropy;

/// The variance of a node's targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SquaredError;

/// Half the Poisson deviance. No leaf predicts 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Poisson;

/// The mean distance of a node's targets from their median, which is what it predicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AbsoluteError;

// The Gini impurity is the variance of the classes' indicators.
#[punchcut::fused(C in [Gini, SquaredError])]
impl Criterion for C {
    const IS_QUADRATIC: bool = true;

    #[inline]
    fn loss(&self, y: f64, mean: f64) -> f64 {
        (y - mean) * (y - mean)
    }

    #[inline(always)]
    fn gain<V: Lanes>(&self, left: Side<V>, right: Side<V>) -> V {
        let contrast = left.sum * right.weight - right.sum * left.weight;
        // The quotient is the same for every column, so it is computed once.
        let spread = left.weight * right.weight * (left.weight + right.weight);
        contrast * contrast * (spread.constant(1.0) / spread)
    }
}

/// `sum · ln(the side's mean / the node's mean)` over both sides, or `if_zero` for a sum of 0.
#[inline(always)]
fn log_likelihood_gain<V: Lanes>(left: Side<V>, right: Side<V>, if_zero: f64) -> V {
    #[inline(always)]
    fn term<V: Lanes>(side: Side<V>, all: Side<V>, if_zero: f64) -> V {
        let is_zero = side.sum.less_equal(side.sum.constant(0.0));
        let ratio = side.sum * all.weight / (side.weight * all.sum);
        let ratio = V::select(is_zero, ratio.constant(1.0), ratio);
        V::select(is_zero, ratio.constant(if_zero), side.sum * ratio.ln())
    }
    let all = Side { sum: left.sum + right.sum, weight: left.weight + right.weight };
    term(left, all, if_zero) + term(right, all, if_zero)
}

impl Criterion for Entropy {
    #[inline]
    fn loss(&self, y: f64, mean: f64) -> f64 {
        if y > 0.0 { -y * mean.log2() } else { 0.0 }
    }

    #[inline(always)]
    fn gain<V: Lanes>(&self, left: Side<V>, right: Side<V>) -> V {
        log_likelihood_gain(left, right, 0.0) * left.sum.constant(std::f64::consts::LOG2_E)
    }
}

impl Criterion for Poisson {
    #[inline]
    fn loss(&self, y: f64, mean: f64) -> f64 {
        (if y > 0.0 { y * (y / mean).ln() } else { 0.0 }) + (mean - y)
    }

    #[inline(always)]
    fn gain<V: Lanes>(&self, left: Side<V>, right: Side<V>) -> V {
        log_likelihood_gain(left, right, f64::NEG_INFINITY)
    }
}
