//! The predictions of boosted models.

use ndarray::{Array1, Array2};

use super::{Boosted, Ensemble};
use crate::model::link::classes;
use crate::model::{Error, Matrix, Missing, Monitor, Real, check_room, ensure};
use crate::tree::predict::Predictor;
use crate::tree::{Classification, Regression, Task};

impl Ensemble {
    /// The values of `x` have been checked.
    pub(super) fn raw<F: Real>(
        &self,
        x: Matrix<'_, F>,
        monitor: Monitor,
    ) -> Result<Array2<f64>, Error> {
        x.check_features(self.trees[0].n_features())?;
        let predictor = Predictor::new(x, &self.categories, monitor)?;
        let mut raw = predictor.filled(&self.baseline)?;
        predictor.add(&self.trees, &mut raw)?;
        Ok(raw)
    }

    fn check_raw(&self, raw: &Array2<f64>) -> Result<(), Error> {
        let (columns, received) = (self.baseline.len(), format_args!("of shape {:?}", raw.dim()));
        ensure(raw.ncols() == columns, "raw", received, format_args!("{columns} columns"))
    }
}

impl<T: Task, const IS_BINNED: bool> Boosted<T, IS_BINNED> {
    /// Histogram trees take infinity as the largest value.
    pub(super) fn check_values<F: Real>(x: Matrix<'_, F>) -> Result<(), Error> {
        if IS_BINNED { Ok(()) } else { x.check_finite(Missing::Allowed) }
    }

    fn predictor<'a, F: Real>(
        &self,
        x: Matrix<'a, F>,
        monitor: Monitor,
    ) -> Result<Predictor<'a, '_, F>, Error> {
        x.check_features(self.n_features())?;
        Self::check_values(x)?;
        Predictor::new(x, &self.ensemble.categories, monitor)
    }

    /// The raw predictions: the baseline plus every tree, with a column for each tree of a round.
    ///
    /// # Errors
    /// If `x` has another number of features than in the fit, or for exact trees is infinite.
    pub fn decision_function<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<f64>, Error> {
        let x = x.into();
        Self::check_values(x)?;
        self.ensemble.raw(x, Monitor::watching())
    }

    /// The raw predictions after each round.
    ///
    /// # Errors
    /// As `decision_function`.
    pub fn staged_decision_function<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<impl Iterator<Item = Array2<f64>>, Error> {
        let predictor = self.predictor(x.into(), Monitor::default())?;
        let mut raw = predictor.filled(self.baseline())?;
        check_room::<f64>("the predictions of a stage", raw.shape())?;
        Ok(self.trees().chunks(self.baseline().len()).map(move |trees| {
            predictor.add(trees, &mut raw).expect("no monitor can stop it");
            raw.clone()
        }))
    }

    /// What one round adds to the raw predictions.
    ///
    /// # Errors
    /// As `decision_function`, or if there is no such round.
    #[doc(hidden)]
    pub fn round<'a, F: Real>(
        &self,
        round: usize,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<f64>, Error> {
        let (rounds, columns) = (self.n_iter(), self.baseline().len());
        ensure(round < rounds, "round", round, format_args!("below {rounds}"))?;
        let predictor = self.predictor(x.into(), Monitor::watching())?;
        let mut raw = predictor.filled(&vec![0.0; columns])?;
        predictor.add(&self.trees()[round * columns..][..columns], &mut raw)?;
        Ok(raw)
    }

    /// The index of the leaf that each row ends in, for each of [`Boosted::trees`].
    ///
    /// # Errors
    /// As `decision_function`.
    pub fn apply<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array2<u32>, Error> {
        self.predictor(x.into(), Monitor::watching())?.apply(self.trees())
    }
}

impl<const IS_BINNED: bool> Boosted<Regression, IS_BINNED> {
    /// The prediction for each row.
    ///
    /// # Errors
    /// As `decision_function`.
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<f64>, Error> {
        self.predict_from(self.decision_function(x)?)
    }

    /// The predictions that raw ones stand for, such as those of a stage.
    ///
    /// # Errors
    /// If `raw` has more than one column.
    pub fn predict_from(&self, raw: Array2<f64>) -> Result<Array1<f64>, Error> {
        self.ensemble.check_raw(&raw)?;
        Ok(self.ensemble.link.predictions(raw))
    }
}

impl<const IS_BINNED: bool> Boosted<Classification, IS_BINNED> {
    /// The likeliest class of each row.
    ///
    /// # Errors
    /// As `decision_function`.
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<u32>, Error> {
        self.predict_from(self.decision_function(x)?)
    }

    /// The probability of each class.
    ///
    /// # Errors
    /// As `decision_function` and `predict_proba_from`.
    pub fn predict_proba<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<f64>, Error> {
        self.predict_proba_from(self.decision_function(x)?)
    }

    /// The classes that raw predictions stand for, such as those of a stage.
    ///
    /// # Errors
    /// If `raw` has another number of columns than the baseline.
    pub fn predict_from(&self, raw: Array2<f64>) -> Result<Array1<u32>, Error> {
        self.ensemble.check_raw(&raw)?;
        Ok(classes(&raw))
    }

    /// The probabilities that raw predictions stand for.
    ///
    /// # Errors
    /// As `predict_from`, or if the loss gives no probabilities, as the hinge loss does not.
    pub fn predict_proba_from(&self, raw: Array2<f64>) -> Result<Array2<f64>, Error> {
        self.ensemble.check_raw(&raw)?;
        self.ensemble.link.probabilities(raw)
    }
}
