//! Stochastic gradient descent with any loss, on the stamped weight vectors.

mod epoch;
mod options;
mod stability;
mod step;
mod train;
mod truncate;
mod weights;

use std::ops::Deref;

use ndarray::{Array2, ArrayView1, aview1};
use punchcut::prelude::*;
use punchcut::{Input, threads};
use serde::{Deserialize, Serialize};

pub use epoch::SgdLoss;
pub use options::{LearningRate, Penalty, Perceptron, SgdOptions};

use super::design::Lines;
use super::fitted::{Convergence, Linear};
use super::params::Params;
use super::targets;
use crate::model::link::StoredLink;
use crate::model::targets::{check_single, negative_target};
use crate::model::{
    AnyMatrix, ClassWeight, Error, Matrix, Missing, Real, Saved, check_length, check_room,
    check_weights, ensure,
};
use step::Sample;
use train::{Trained, Training};
use weights::Stored;

/// A linear model fitted by stochastic gradient descent, which `partial_fit` can go on from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sgd<const IS_CLASSIFIER: bool> {
    linear: Linear<IS_CLASSIFIER>,
    steps: u64,
    averaging: Option<Averaging>,
}

/// SGD for classes. With more than two, each is fitted against the rest, in parallel.
pub type SgdClassifier = Sgd<true>;
/// SGD for numbers.
pub type SgdRegressor = Sgd<false>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Averaging {
    /// The parameters after the last step.
    latest: Array2<f64>,
    /// The steps in each output's mean.
    counts: Vec<u64>,
}

impl<const IS_CLASSIFIER: bool> Sgd<IS_CLASSIFIER> {
    /// The steps taken so far, by the output that took the most.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Takes in what more epochs have found.
    fn absorb(&mut self, outputs: &[Trained]) {
        if outputs.iter().any(|trained| trained.average.is_some()) {
            let latest = self.linear.parameters.clone();
            self.averaging.get_or_insert(Averaging { latest, counts: vec![0; outputs.len()] });
        } else {
            self.averaging = None;
        }
        for (output, trained) in outputs.iter().enumerate() {
            let mut parameters = self.linear.parameters.row_mut(output);
            if let Some(Averaging { latest, .. }) = &mut self.averaging {
                latest.row_mut(output).assign(&aview1(&trained.latest));
            }
            if let (Some(Averaging { counts, .. }), Some((mean, count))) =
                (&mut self.averaging, &trained.average)
            {
                counts[output] = counts[output].saturating_add(*count);
                let share = *count as f64 / counts[output] as f64;
                parameters.zip_mut_with(&aview1(mean), |old, new| {
                    *old = (1.0 - share) * *old + share * new
                });
            } else {
                parameters.assign(&aview1(&trained.latest));
            }
        }
        let most = |of: fn(&Trained) -> usize| outputs.iter().map(of).max().unwrap_or(0);
        self.steps =
            self.steps.saturating_add(most(|trained| trained.epochs * trained.rows) as u64);
        self.linear.n_iter = most(|trained| trained.epochs);
        self.linear.convergence =
            outputs.iter().map(|trained| trained.convergence).fold(Convergence::Reached, Ord::max);
    }
}

/// The target and weight of a row, for an output.
type Targets<'a> = dyn Fn(usize, usize) -> (f64, f64) + Sync + 'a;

impl Training<'_> {
    fn run_all(
        &self,
        x: AnyMatrix<'_>,
        start: &Array2<f64>,
        targets: &Targets<'_>,
    ) -> Result<Vec<Trained>, Error> {
        match x {
            AnyMatrix::F32(x) => self.run_outputs(x, start, targets),
            AnyMatrix::F64(x) => self.run_outputs(x, start, targets),
        }
    }

    fn run_outputs<F: Stored>(
        &self,
        x: Matrix<'_, F>,
        start: &Array2<f64>,
        targets: &Targets<'_>,
    ) -> Result<Vec<Trained>, Error> {
        let lines = Lines::new(x)?;
        let run = |output: usize| {
            self.shared.monitor.poll()?;
            let mut samples = Vec::with_capacity(x.rows());
            for row in 0..x.rows() {
                let (y, weight) = targets(output, row);
                samples.extend((weight > 0.0).then_some(Sample { row, y, weight }));
            }
            self.run(&lines, samples, &start.row(output).to_vec(), output)
        };
        if self.outputs == 1 {
            return Ok(vec![run(0)?]);
        }
        let cost = (lines.shape()[2] + 30 * x.rows()) as f64 * self.shared.max_iter.min(5) as f64;
        threads::install(|| prange(0..self.outputs).cost(cost).map(run)).into_iter().collect()
    }
}

impl<const IS_CLASSIFIER: bool> Params<SgdOptions<IS_CLASSIFIER>> {
    fn train<F: Real>(
        &self,
        earlier: Option<&Sgd<IS_CLASSIFIER>>,
        x: Matrix<'_, F>,
        outputs: usize,
        targets: &Targets<'_>,
    ) -> Result<Sgd<IS_CLASSIFIER>, Error> {
        let (plan, shared) = (&self.own.0, &self.shared);
        let link = StoredLink::of(plan.loss.batch().info());
        // The model, and what each output returns; with averaging, both twice. Each output that is
        // being trained has a few more rows.
        let rows = 2 * outputs * (1 + usize::from(plan.average_from.is_some()))
            + 4 * outputs.min(threads::count());
        check_room::<f64>("the coefficients", &[rows, x.columns() + 1])?;
        let mut model = if let Some(earlier) = earlier {
            let (shape, expected) = (earlier.coef().dim(), (outputs, x.columns()));
            ensure(
                shape == expected,
                "earlier",
                format_args!("of shape {shape:?}"),
                format_args!("{expected:?} for this data"),
            )?;
            earlier.clone()
        } else {
            let parameters = shared.start(outputs, x.columns())?;
            let linear =
                Linear { parameters, link, n_iter: 0, convergence: Convergence::Unchecked };
            Sgd { linear, steps: 0, averaging: None }
        };
        let start = model
            .averaging
            .as_ref()
            .map_or(&model.linear.parameters, |averaging| &averaging.latest);
        let training = Training {
            plan,
            shared,
            is_classifier: IS_CLASSIFIER,
            steps: model.steps,
            outputs,
            epochs_done: 0.into(),
        };
        let trained = training.run_all(F::erase(x), start, targets)?;
        model.absorb(&trained);
        model.linear.link = link;
        Ok(model)
    }

    fn check<F: Real>(&self, x: Matrix<'_, F>, sample_weight: Option<&[f64]>) -> Result<(), Error> {
        self.shared.check()?;
        self.own.0.check()?;
        x.check_for_fit(Missing::Refused)?;
        check_weights(sample_weight, x.rows())
    }

    fn for_one_epoch(&self) -> Result<Self, Error> {
        let plan = &self.own.0;
        ensure(!plan.early_stopping, "early_stopping", "on", "off for partial_fit")?;
        let expected = "given weights for partial_fit, since a batch's classes are not the whole's";
        ensure(plan.class_weight != ClassWeight::Balanced, "class_weight", "balanced", expected)?;
        Ok(self.clone().epochs(1))
    }
}

impl Params<SgdOptions<false>> {
    /// Fits the model. [`Linear::convergence`] says how that ended.
    ///
    /// # Errors
    /// If a parameter or an argument is refused, the fit diverges, or the monitor stops it.
    pub fn fit<'a, 'y, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Input<'y>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<SgdRegressor, Error> {
        self.regress(None, x.into(), y.into(), sample_weight)
    }

    /// Runs one epoch on a batch, going on from `earlier` if there is one.
    ///
    /// # Errors
    /// As `fit`, or if `earlier` has other features.
    pub fn partial_fit<'a, 'y, F: Real>(
        &self,
        earlier: Option<&SgdRegressor>,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Input<'y>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<SgdRegressor, Error> {
        self.for_one_epoch()?.regress(earlier, x.into(), y.into(), sample_weight)
    }

    fn regress<F: Real>(
        &self,
        earlier: Option<&SgdRegressor>,
        x: Matrix<'_, F>,
        y: Input<'_>,
        weights: Option<&[f64]>,
    ) -> Result<SgdRegressor, Error> {
        self.check(x, weights)?;
        let y = targets::numbers(y, x.rows(), self.own.0.loss.batch())?;
        self.train(earlier, x, 1, &|_, row| (y[row], weights.map_or(1.0, |weights| weights[row])))
    }
}

impl Params<SgdOptions<true>> {
    /// Fits the model to the classes `0..=max(y)`. [`Linear::convergence`] says how that ended.
    ///
    /// # Errors
    /// If a parameter or an argument is refused, there is one class only, the fit diverges, or
    /// the monitor stops it.
    pub fn fit<'a, 'y, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<ArrayView1<'y, u32>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<SgdClassifier, Error> {
        let (x, y) = (x.into(), &y.into().to_vec());
        self.check(x, sample_weight)?;
        let classes = targets::count_classes(y, x.rows())?;
        targets::check_two_classes(y, sample_weight)?;
        self.classify(None, x, y, classes, sample_weight)
    }

    /// Runs one epoch on a batch, going on from `earlier` if there is one. The batch need not have
    /// all the `classes`.
    ///
    /// # Errors
    /// As `fit`, or if `earlier` has other features or classes.
    pub fn partial_fit<'a, 'y, F: Real>(
        &self,
        earlier: Option<&SgdClassifier>,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<ArrayView1<'y, u32>>,
        classes: usize,
        sample_weight: Option<&[f64]>,
    ) -> Result<SgdClassifier, Error> {
        let (x, y) = (x.into(), &y.into().to_vec());
        self.check(x, sample_weight)?;
        check_length("y", y.len(), x.rows())?;
        ensure(classes > 1, "classes", classes, "at least two classes")?;
        self.for_one_epoch()?.classify(earlier, x, y, classes, sample_weight)
    }

    fn classify<F: Real>(
        &self,
        earlier: Option<&SgdClassifier>,
        x: Matrix<'_, F>,
        y: &[u32],
        classes: usize,
        sample_weight: Option<&[f64]>,
    ) -> Result<SgdClassifier, Error> {
        let (loss, is_binary) = (self.own.0.loss.batch(), classes == 2);
        check_single(loss)?;
        let weighted = self.own.0.class_weight.apply(y, classes, sample_weight)?;
        let negative = negative_target(loss.info());
        let takes_both = loss.check_targets(&[negative, 1.0]).is_ok();
        ensure(
            takes_both,
            "loss",
            loss.info().name,
            format_args!("one that takes the targets {negative} and 1"),
        )?;
        self.train(earlier, x, if is_binary { 1 } else { classes }, &|output, row| {
            let is_inside = y[row] as usize == output + usize::from(is_binary);
            let weights = if is_inside || is_binary { weighted.as_deref() } else { sample_weight };
            ([negative, 1.0][usize::from(is_inside)], weights.map_or(1.0, |weights| weights[row]))
        })
    }
}

impl<const IS_CLASSIFIER: bool> Deref for Sgd<IS_CLASSIFIER> {
    type Target = Linear<IS_CLASSIFIER>;

    fn deref(&self) -> &Self::Target {
        &self.linear
    }
}

impl<const IS_CLASSIFIER: bool> Saved for Sgd<IS_CLASSIFIER> {
    const KIND: &'static str = if IS_CLASSIFIER { "SgdClassifier" } else { "SgdRegressor" };

    fn validate(&self) -> Result<(), String> {
        self.linear.validate()?;
        let fits = |Averaging { latest, counts }: &Averaging| {
            latest.dim() == self.linear.parameters.dim() && counts.len() == latest.nrows()
        };
        if self.averaging.as_ref().is_none_or(fits) {
            Ok(())
        } else {
            Err("its average has another shape".to_owned())
        }
    }
}
