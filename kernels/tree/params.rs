//! The parameters that trees, forests and boosting share.

use std::marker::PhantomData;

use super::grow::Limits;
use super::split::MAX_ROWS;
use super::{Classification, Layout};
use crate::model::ranges::{at_least, check_non_negative, check_share};
use crate::model::{ClassWeight, Error, Monitor, ensure};

/// A number of rows, or a share of them. It is made from a `usize` or an `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// This many.
    Count(usize),
    /// This share, above 0 and up to 1, rounded up.
    Fraction(f64),
}

impl From<usize> for Size {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Size {
    fn from(fraction: f64) -> Self {
        Self::Fraction(fraction)
    }
}

impl Size {
    pub(crate) fn of(self, rows: usize, name: &str, least: usize) -> Result<usize, Error> {
        self.of_weight(rows as f64, name, least)
    }

    /// A share is one of `total`, the weight of the rows.
    pub(crate) fn of_weight(self, total: f64, name: &str, least: usize) -> Result<usize, Error> {
        match self {
            Self::Count(count) => at_least(name, count, least).map(|()| count),
            Self::Fraction(share) => {
                check_share(name, share).map(|()| least.max((share * total).ceil() as usize))
            }
        }
    }
}

/// How many features each node draws. If none of them splits it, it goes on until one does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaxFeatures {
    /// All of them.
    All,
    /// The square root of their number.
    Sqrt,
    /// The binary logarithm of their number.
    Log2,
    /// This many, or all if there are fewer.
    Count(usize),
    /// This share, above 0 and up to 1, rounded down.
    Fraction(f64),
}

impl MaxFeatures {
    fn of(self, features: usize) -> Result<usize, Error> {
        let count = match self {
            Self::All => features,
            Self::Sqrt => features.isqrt(),
            Self::Log2 => features.ilog2() as usize,
            Self::Count(count) => at_least("max_features", count, 1).map(|()| count)?,
            Self::Fraction(share) => {
                check_share("max_features", share).map(|()| (share * features as f64) as usize)?
            }
        };
        Ok(count.clamp(1, features))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Shared {
    pub(crate) max_depth: Option<usize>,
    pub(crate) max_leaf_nodes: Option<usize>,
    pub(crate) min_samples_split: Size,
    pub(crate) min_samples_leaf: Size,
    pub(crate) min_weight_fraction_leaf: f64,
    pub(crate) min_impurity_decrease: f64,
    pub(crate) max_features: MaxFeatures,
    pub(crate) ccp_alpha: f64,
    pub(crate) monotonic_cst: Option<Vec<i8>>,
    pub(crate) class_weight: ClassWeight,
    pub(crate) random_state: u64,
    pub(crate) monitor: Monitor,
}

impl Shared {
    /// The limits for `rows` rows of positive weight, out of an `x` of this shape.
    pub(crate) fn limits(
        &self,
        rows: usize,
        shape: (usize, usize),
        layout: &Layout,
    ) -> Result<Limits, Error> {
        let expected = format_args!("at most {MAX_ROWS} rows and columns");
        ensure(
            shape.0.max(shape.1) <= MAX_ROWS,
            "x",
            format_args!("of shape {shape:?}"),
            expected,
        )?;
        let max_depth = self.max_depth.unwrap_or(usize::MAX);
        at_least("max_depth", max_depth, 1)?;
        at_least("max_leaf_nodes", self.max_leaf_nodes.unwrap_or(2), 2)?;
        let fraction = self.min_weight_fraction_leaf;
        let is_fraction = (0.0..=0.5).contains(&fraction);
        ensure(is_fraction, "min_weight_fraction_leaf", fraction, "from 0 to 0.5")?;
        check_non_negative("min_impurity_decrease", self.min_impurity_decrease)?;
        check_non_negative("ccp_alpha", self.ccp_alpha)?;
        let min_samples_leaf = self.min_samples_leaf.of(rows, "min_samples_leaf", 1)?.min(MAX_ROWS);
        let min_samples_split = self.min_samples_split.of(rows, "min_samples_split", 2)?;
        Ok(Limits {
            features: shape.1,
            max_features: self.max_features.of(shape.1)?,
            max_depth,
            max_leaves: self.max_leaf_nodes,
            min_samples_split: min_samples_split.max(2 * min_samples_leaf),
            min_samples_leaf,
            min_weight_fraction_leaf: fraction,
            min_impurity_decrease: self.min_impurity_decrease,
            ccp_alpha: self.ccp_alpha,
            monotonic: self.monotonic(shape.1, layout)?,
        })
    }

    fn monotonic(&self, features: usize, layout: &Layout) -> Result<Vec<i8>, Error> {
        let Some(directions) = &self.monotonic_cst else { return Ok(Vec::new()) };
        ensure(
            directions.len() == features && directions.iter().all(|sign| (-1..=1).contains(sign)),
            "monotonic_cst",
            format_args!("{directions:?}"),
            format_args!("-1, 0 or 1 for each of {features} features"),
        )?;
        if directions.iter().all(|&direction| direction == 0) {
            return Ok(Vec::new());
        }
        ensure(
            layout.outputs == 1 && layout.width() <= 2,
            "monotonic_cst",
            "given with several outputs or more than two classes",
            "one number or two classes to predict",
        )?;
        Ok(directions.clone())
    }
}

/// The parameters of a model of trees for the [`Task`](super::Task) `T`; `fit` checks them. `O`
/// holds those of one family of models. Names and defaults are scikit-learn's.
#[derive(Clone, Debug)]
#[must_use = "parameters do nothing until `fit` is called"]
pub struct Params<T, O> {
    pub(crate) shared: Shared,
    pub(crate) own: O,
    task: PhantomData<T>,
}

impl<T, O> Params<T, O> {
    pub(crate) fn new(own: O) -> Self {
        let shared = Shared {
            max_depth: None,
            max_leaf_nodes: None,
            min_samples_split: Size::Count(2),
            min_samples_leaf: Size::Count(1),
            min_weight_fraction_leaf: 0.0,
            min_impurity_decrease: 0.0,
            max_features: MaxFeatures::All,
            ccp_alpha: 0.0,
            monotonic_cst: None,
            class_weight: ClassWeight::Uniform,
            random_state: 0,
            monitor: Monitor::default(),
        };
        Self { shared, own, task: PhantomData }
    }

    /// The most splits on a path from the root, or `None` for no limit.
    pub fn max_depth(mut self, depth: impl Into<Option<usize>>) -> Self {
        self.shared.max_depth = depth.into();
        self
    }

    /// Grows each tree best split first, up to this many leaves; `None` sets no limit.
    pub fn max_leaf_nodes(mut self, leaves: impl Into<Option<usize>>) -> Self {
        self.shared.max_leaf_nodes = leaves.into();
        self
    }

    /// The fewest rows that a node needs to be split.
    pub fn min_samples_split(mut self, rows: impl Into<Size>) -> Self {
        self.shared.min_samples_split = rows.into();
        self
    }

    /// The fewest rows in a leaf.
    pub fn min_samples_leaf(mut self, rows: impl Into<Size>) -> Self {
        self.shared.min_samples_leaf = rows.into();
        self
    }

    /// The least share of the root's weight in a leaf.
    pub fn min_weight_fraction_leaf(mut self, share: f64) -> Self {
        self.shared.min_weight_fraction_leaf = share;
        self
    }

    /// The least gain of a split, divided by the root's weight.
    pub fn min_impurity_decrease(mut self, decrease: f64) -> Self {
        self.shared.min_impurity_decrease = decrease;
        self
    }

    /// How many features each node draws.
    pub fn max_features(mut self, features: MaxFeatures) -> Self {
        self.shared.max_features = features;
        self
    }

    /// Prunes each subtree whose splits lower the tree's impurity by at most this on average.
    pub fn ccp_alpha(mut self, alpha: f64) -> Self {
        self.shared.ccp_alpha = alpha;
        self
    }

    /// For each feature, 1 if the prediction may only rise with it, -1 if only fall, and otherwise
    /// 0. With two classes it is the probability of class 1 that is constrained.
    pub fn monotonic_cst(mut self, directions: impl Into<Vec<i8>>) -> Self {
        self.shared.monotonic_cst = Some(directions.into());
        self
    }

    /// The seed of every draw, and of the choice among equally good splits. The default is 0.
    pub fn random_state(mut self, seed: u64) -> Self {
        self.shared.random_state = seed;
        self
    }

    /// Reports rows that have reached their leaf for a tree, trees for a forest, and rounds for
    /// boosting.
    pub fn monitor(mut self, monitor: Monitor) -> Self {
        self.shared.monitor = monitor;
        self
    }
}

impl<O> Params<Classification, O> {
    /// What the rows of each class are multiplied by, for each output in turn.
    pub fn class_weight(mut self, weights: ClassWeight) -> Self {
        self.shared.class_weight = weights;
        self
    }
}
