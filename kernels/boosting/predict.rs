//! The predictions of boosted models.

use ndarray::{Array1, Array2};

use super::{Boosted, Ensemble};
use crate::model::link::classes;
use crate::model::{Error, Matrix, Real, ensure};
use crate::tree::predict::Predictor;
use crate::tree::{Classification, Regression, Task};

impl Ensemble {
    fn predictor<'a, F: Real>(&self, x: Matrix<'a, F>) -> Result<Predictor<'a, '_, F>, Error> {
        Predictor::new(x, self.trees[0].n_features(), &self.categories)
    }

    pub(super) fn raw<F: Real>(&self, x: Matrix<'_, F>) -> Result<Array2<f64>, Error> {
        let predictor = self.predictor(x)?;
        let mut raw = predictor.filled(&self.baseline);
        predictor.add(&self.trees, &mut raw);
        Ok(raw)
    }

    fn check_raw(&self, raw: &Array2<f64>) -> Result<(), Error> {
        let (columns, received) = (self.baseline.len(), format_args!("of shape {:?}", raw.dim()));
        ensure(raw.ncols() == columns, "raw", received, format_args!("{columns} columns"))
    }
}

impl<T: Task, const IS_BINNED: bool> Boosted<T, IS_BINNED> {
    /// The raw predictions: the baseline plus every tree, with a column for each tree of a round.
    ///
    /// # Errors
    /// If `x` has another number of features than in the fit, or is infinite somewhere.
    pub fn decision_function<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<f64>, Error> {
        self.ensemble.raw(x.into())
    }

    /// The raw predictions after each round.
    ///
    /// # Errors
    /// As `decision_function`.
    pub fn staged_decision_function<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<impl Iterator<Item = Array2<f64>>, Error> {
        let predictor = self.ensemble.predictor(x.into())?;
        let mut raw = predictor.filled(self.baseline());
        Ok(self.trees().chunks(self.baseline().len()).map(move |trees| {
            predictor.add(trees, &mut raw);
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
        let predictor = self.ensemble.predictor(x.into())?;
        let mut raw = predictor.filled(&vec![0.0; columns]);
        predictor.add(&self.trees()[round * columns..][..columns], &mut raw);
        Ok(raw)
    }

    /// The index of the leaf that each row ends in, for each of [`Boosted::trees`].
    ///
    /// # Errors
    /// As `decision_function`.
    pub fn apply<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array2<u32>, Error> {
        Ok(self.ensemble.predictor(x.into())?.apply(self.trees()))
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
