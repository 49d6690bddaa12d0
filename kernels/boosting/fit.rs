//! From parameters and data to a boosted model.

use std::marker::PhantomData;

use punchcut::threads;

use super::learner::{Binned, Exact};
use super::params::Plan;
use super::problem::Problem;
use super::rounds::Booster;
use super::{Boosted, BoostingOptions, Ensemble};
use crate::histogram::Bins;
use crate::model::link::StoredLink;
use crate::model::{Error, Matrix, Real, check_room, ensure};
use crate::tree::params::Shared;
use crate::tree::split::Ground;
use crate::tree::{Params, Responses, SquaredError, Strategy, Targets, Task, Tree};

impl<T: Task, const IS_BINNED: bool> Params<T, BoostingOptions<IS_BINNED>> {
    /// Runs the rounds. NaN in `x` is a missing value, and a row of weight 0 is left out.
    ///
    /// # Errors
    /// If a parameter is out of range, shapes differ, `x` is sparse for histogram trees or infinite
    /// for exact ones, a feature has too many categories, a weight is not valid, a target is
    /// outside the loss's domain, the fit diverges, or the monitor stops it.
    pub fn fit<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Targets<'a, T::Target>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<Boosted<T, IS_BINNED>, Error> {
        self.resume(None, x, y, sample_weight)
    }

    /// A warm start: keeps the rounds of `earlier`, and runs the rest. On the same data and seed
    /// the result is that of one fit.
    ///
    /// # Errors
    /// As `fit`, or if `earlier` has more rounds, or other features, categories, classes or link.
    pub fn resume<'a, F: Real>(
        &self,
        earlier: Option<&Boosted<T, IS_BINNED>>,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Targets<'a, T::Target>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<Boosted<T, IS_BINNED>, Error> {
        let (x, y, plan) = (x.into(), y.into(), &self.own.0);
        plan.check(earlier.map_or(0, Boosted::n_iter))?;
        let ensemble = threads::install(|| {
            x.check_not_empty()?;
            Boosted::<T, IS_BINNED>::check_values(x)?;
            let responses = Responses::new::<T>(y, x.rows())?;
            let problem = Problem::new(responses, sample_weight, plan, &self.shared)?;
            boost(x, &problem, (plan, &self.shared), earlier.map(|model| &model.ensemble))
        })?;
        Ok(Boosted { ensemble, task: PhantomData })
    }
}

fn boost<F: Real>(
    x: Matrix<'_, F>,
    problem: &Problem<'_>,
    (plan, shared): (&Plan, &Shared),
    earlier: Option<&Ensemble>,
) -> Result<Ensemble, Error> {
    let (rows, weights) = (&problem.train.rows, problem.weights.as_deref());
    let limits = shared.limits(rows.len(), (x.rows(), x.columns()), &problem.layout)?;
    let (baseline, monotonic) = (problem.baseline()?, limits.monotonic.as_slice());
    let is_constrained = |&feature: &usize| limits.direction(feature) != 0;
    ensure(
        monotonic.is_empty()
            || baseline.len() == 1 && !plan.categorical_features.iter().any(is_constrained),
        "monotonic_cst",
        "given for a categorical feature, or with a tree for each class",
        "numeric features and one tree a round",
    )?;
    plan.interactions.check(x.columns())?;
    let binning = Bins::params()
        .max_bins(plan.max_bins)
        .categorical_features(plan.categorical_features.clone())
        .random_state(shared.random_state);
    let binned = plan
        .is_binned
        .then(|| binning.fit_transform(x, rows, weights, &shared.monitor))
        .transpose()?;
    let mut ensemble = Ensemble {
        baseline,
        link: StoredLink::of(problem.loss.info()),
        trees: Vec::new(),
        categories: binned
            .as_ref()
            .map_or_else(Vec::new, |binned| binned.bins().categories.clone()),
        train_loss: Vec::new(),
        validation_loss: Vec::new(),
    };
    check_room::<[f64; 3]>(
        "the raw predictions and their derivatives",
        &[x.rows(), ensemble.baseline.len()],
    )?;
    let mut raw = ensemble.baseline.repeat(x.rows());
    if let Some(earlier) = earlier {
        let shape = |of: &Ensemble| (of.baseline.len(), of.link, of.categories.clone());
        let received = "of other classes, categories or link";
        ensure(
            shape(earlier) == shape(&ensemble),
            "the fit",
            received,
            "those of the earlier one",
        )?;
        check_room::<u8>(
            "a copy of the earlier trees",
            &[earlier.trees.iter().map(Tree::bytes).sum()],
        )?;
        raw = earlier.raw(x, shared.monitor.quiet())?.into_raw_vec_and_offset().0;
        ensemble = earlier.clone();
    }
    let booster = Booster { plan, shared, problem, monotonic, raw };
    if let Some(binned) = &binned {
        booster.run(
            &mut Binned::new(binned, &limits, &plan.interactions, plan.l2_regularization),
            &mut ensemble,
        )?;
    } else {
        let ground = Ground::new(
            x,
            SquaredError.into(),
            Strategy::Best,
            limits.clone(),
            1,
            &shared.monitor,
        )?;
        booster.run(&mut Exact::new(&ground, monotonic), &mut ensemble)?;
    }
    Ok(ensemble)
}
