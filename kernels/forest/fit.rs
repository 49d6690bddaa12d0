//! The parameters of a forest, and its fit.

use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use punchcut::prelude::*;
use punchcut::threads;

use super::bootstrap::Bootstrap;
use super::{Forest, OutOfBag};
use crate::model::memory::Usage;
use crate::model::ranges::at_least;
use crate::model::{ClassWeight, Error, Matrix, Real, check_room, ensure};
use crate::tree::params::Shared;
use crate::tree::split::Sample;
use crate::tree::{Classification, MaxFeatures, Params, Size, Splitter, Strategy};
use crate::tree::{Targets, Task, Tree, TreeOptions, derive_seed, present_rows};

/// The part of [`Params`] that is a [`Forest`]'s own.
#[derive(Clone, Debug)]
pub struct ForestOptions<const IS_EXTRA: bool> {
    tree: TreeOptions,
    bagging: Bagging,
}

#[derive(Clone, Copy, Debug)]
struct Bagging {
    n_estimators: usize,
    bootstrap: bool,
    max_samples: Option<Size>,
    oob_score: bool,
    balanced_subsample: bool,
}

impl<const IS_EXTRA: bool> AsMut<TreeOptions> for ForestOptions<IS_EXTRA> {
    fn as_mut(&mut self) -> &mut TreeOptions {
        &mut self.tree
    }
}

impl<T: Task, const IS_EXTRA: bool> Forest<T, IS_EXTRA> {
    /// The default parameters.
    pub fn params() -> Params<T, ForestOptions<IS_EXTRA>> {
        let bagging = Bagging {
            n_estimators: 100,
            bootstrap: !IS_EXTRA,
            max_samples: None,
            oob_score: false,
            balanced_subsample: false,
        };
        Params::new(ForestOptions { tree: TreeOptions::default(), bagging })
            .splitter(if IS_EXTRA { Strategy::Random } else { Strategy::Best })
            .max_features(if T::IS_CLASSIFICATION { MaxFeatures::Sqrt } else { MaxFeatures::All })
    }
}

impl<const IS_EXTRA: bool> Params<Classification, ForestOptions<IS_EXTRA>> {
    /// Whether every class gets the same total weight within each tree's rows.
    pub fn balanced_subsample(mut self, balances: bool) -> Self {
        self.own.bagging.balanced_subsample = balances;
        self
    }
}

impl<T: Task, const IS_EXTRA: bool> Params<T, ForestOptions<IS_EXTRA>> {
    /// The number of trees.
    pub fn n_estimators(mut self, trees: usize) -> Self {
        self.own.bagging.n_estimators = trees;
        self
    }

    /// Whether each tree draws its rows with replacement, in proportion to their weights.
    pub fn bootstrap(mut self, draws: bool) -> Self {
        self.own.bagging.bootstrap = draws;
        self
    }

    /// How many rows a bootstrap draws: a count, or a share of the total weight. By default it
    /// draws as many as have weight.
    pub fn max_samples(mut self, rows: impl Into<Size>) -> Self {
        self.own.bagging.max_samples = Some(rows.into());
        self
    }

    /// Whether to compute [`Forest::out_of_bag`].
    pub fn oob_score(mut self, scores: bool) -> Self {
        self.own.bagging.oob_score = scores;
        self
    }

    /// Grows the trees. NaN in `x` is a missing value, and a row of weight 0 is left out.
    ///
    /// # Errors
    /// If a parameter is out of range, shapes differ, `x` is infinite somewhere, a target or a
    /// weight is not valid, or the monitor stops the fit.
    pub fn fit<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Targets<'a, T::Target>>,
        sample_weight: Option<&'a [f64]>,
    ) -> Result<Forest<T, IS_EXTRA>, Error> {
        self.resume(None, x, y, sample_weight)
    }

    /// A warm start: keeps the trees of `earlier`, and grows the rest of `n_estimators`. On the
    /// same data and seed the result is that of one fit.
    ///
    /// # Errors
    /// As `fit`, or if `earlier` has more trees, or other features or classes.
    pub fn resume<'a, F: Real>(
        &self,
        earlier: Option<&Forest<T, IS_EXTRA>>,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Targets<'a, T::Target>>,
        sample_weight: Option<&'a [f64]>,
    ) -> Result<Forest<T, IS_EXTRA>, Error> {
        let (x, y, bagging) = (x.into(), y.into(), self.own.bagging);
        let kept = earlier.map_or(&[][..], |forest| &forest.trees);
        at_least("n_estimators", bagging.n_estimators, kept.len().max(1))?;
        let needs_draws = bagging.oob_score || bagging.max_samples.is_some();
        let expected = "true, since `oob_score` or `max_samples` is set";
        ensure(bagging.bootstrap || !needs_draws, "bootstrap", false, expected)?;
        threads::install(|| {
            let options = (&self.own.tree, threads::count().min(bagging.n_estimators - kept.len()));
            let splitter = Splitter::new::<T, F>(x, y, sample_weight, &self.shared, options)?;
            let layout = splitter.layout().clone();
            let matches = |forest: &Forest<T, IS_EXTRA>| {
                forest.layout == layout && kept[0].n_features() == x.columns()
            };
            let received = "of other features, outputs or classes";
            ensure(earlier.is_none_or(matches), "the data", received, "those of the earlier fit")?;
            let (trees, out_of_bag) = bagging.grow(&splitter, &self.shared, kept)?;
            Ok(Forest { trees, layout, out_of_bag, task: PhantomData })
        })
    }
}

impl Bagging {
    fn grow(
        self,
        splitter: &Splitter<'_>,
        shared: &Shared,
        kept: &[Tree],
    ) -> Result<(Vec<Tree>, Option<OutOfBag>), Error> {
        let rows = splitter.rows.len();
        let (monitor, usage) = (shared.monitor.quiet(), Usage::new("the trees"));
        check_room::<u8>("a copy of the earlier trees", &[kept.iter().map(Tree::bytes).sum()])?;
        let bootstrap =
            self.bootstrap.then(|| Bootstrap::new(splitter, self.max_samples)).transpose()?;
        let seed = |tree| derive_seed(shared.random_state, tree);
        let bag = |tree| bootstrap.as_ref().map(|of| of.counts(!seed(tree), &monitor)).transpose();
        let threads_each = (threads::count() / (self.n_estimators - kept.len()).max(1)).max(1);
        let grown = Mutex::new(Vec::new());
        prange(kept.len()..self.n_estimators)
            .cost(200.0 * rows as f64)
            .schedule(Schedule::Dynamic(1))
            .scratch(|| splitter.ground.planter(threads_each))
            .try_for_each(|planter, index| {
                let drawn = bag(index)?;
                let mut weights = drawn.as_deref().or(splitter.weights.as_deref()).map(Into::into);
                if self.balanced_subsample {
                    let given = drawn.as_deref().or(splitter.weights.as_deref());
                    weights = splitter.y.weigh(given, &ClassWeight::Balanced)?;
                }
                let sample = Sample { y: &splitter.y, weights: weights.as_deref() };
                let rows = present_rows(splitter.y.rows(), sample.weights);
                let tree = planter.grow(sample, &rows, seed(index), &monitor)?;
                usage.add(tree.bytes())?;
                let mut grown = grown.lock().unwrap_or_else(PoisonError::into_inner);
                grown.push((index, tree));
                shared.monitor.report(kept.len() + grown.len(), self.n_estimators)
            })?;
        let mut grown = grown.into_inner().unwrap_or_else(PoisonError::into_inner);
        grown.sort_unstable_by_key(|(index, _)| *index);
        let trees: Vec<Tree> =
            kept.iter().cloned().chain(grown.into_iter().map(|(_, tree)| tree)).collect();
        let bag = |tree| bag(tree).map(Option::unwrap_or_default);
        let out_of_bag =
            self.oob_score.then(|| OutOfBag::new(splitter, &trees, &bag)).transpose()?;
        Ok((trees, out_of_bag))
    }
}
