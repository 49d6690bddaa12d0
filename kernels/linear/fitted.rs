//! Fitted coefficients and their predictions.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::model::link::{StoredLink, classes};
use crate::model::{Error, Matrix, Missing, Real, assert_all_finite};

/// How a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Convergence {
    /// It met `tol`.
    Reached,
    /// It ran the epochs asked for, with no test.
    Unchecked,
    /// It reached `max_iter` first.
    OutOfIterations,
    /// No step lowered the objective, though `tol` was not met.
    Stalled,
}

impl Convergence {
    /// What went wrong and what to change; `None` if nothing did.
    pub fn warning(self) -> Option<&'static str> {
        match self {
            Self::Reached | Self::Unchecked => None,
            Self::OutOfIterations => {
                Some("the fit did not converge; raise `max_iter` or `tol`, or scale the features")
            }
            Self::Stalled => Some(
                "the fit did not converge, since no step lowered the objective; raise `tol` or use a smooth loss",
            ),
        }
    }
}

/// The coefficients of a fitted linear model. Every model here dereferences to one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linear<const IS_CLASSIFIER: bool> {
    /// A row an output, with its intercept last.
    pub(super) parameters: Array2<f64>,
    pub(super) link: StoredLink,
    pub(super) n_iter: usize,
    pub(super) convergence: Convergence,
}

impl<const IS_CLASSIFIER: bool> Linear<IS_CLASSIFIER> {
    /// A column a feature, and one row; from three classes on, a row a class.
    pub fn coef(&self) -> ArrayView2<'_, f64> {
        self.parameters.slice(s![.., ..-1])
    }

    /// One for each row of [`Linear::coef`].
    pub fn intercept(&self) -> ArrayView1<'_, f64> {
        self.parameters.slice(s![.., -1])
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.coef().ncols()
    }

    /// The epochs, solver steps or sweeps of the last fit.
    pub fn n_iter(&self) -> usize {
        self.n_iter
    }

    /// How the last fit ended.
    pub fn convergence(&self) -> Convergence {
        self.convergence
    }

    /// The raw predictions, with a column for each row of [`Linear::coef`].
    ///
    /// # Errors
    /// If `x` has another number of features than in the fit, or is not finite.
    pub fn decision_function<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<f64>, Error> {
        let x = x.into();
        x.check_features(self.n_features())?;
        let raw = F::erase(x).raw_predictions(self.parameters.view())?;
        // A value that is not finite spoils its row's products, so `x` is read only once.
        if assert_all_finite("raw", raw.view(), Missing::Refused).is_err() {
            x.check_finite(Missing::Refused)?;
        }
        Ok(raw)
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let (outputs, columns) = self.parameters.dim();
        let is_whole = columns > 1
            && (outputs == 1 || IS_CLASSIFIER && outputs > 1)
            && (outputs > 1 || self.link != StoredLink::Softmax)
            && self.parameters.iter().all(|value| value.is_finite());
        if is_whole { Ok(()) } else { Err("its coefficients are malformed".to_owned()) }
    }
}

impl Linear<false> {
    /// The prediction for each row.
    ///
    /// # Errors
    /// As [`Linear::decision_function`].
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<f64>, Error> {
        Ok(self.link.predictions(self.decision_function(x)?))
    }
}

impl Linear<true> {
    /// The class with the largest raw prediction, for each row.
    ///
    /// # Errors
    /// As [`Linear::decision_function`].
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<u32>, Error> {
        Ok(classes(&self.decision_function(x)?))
    }

    /// The probability of each class. Those of one-versus-rest models are scaled to add up to 1.
    ///
    /// # Errors
    /// As [`Linear::decision_function`], or if the loss gives no probabilities, as the hinge
    /// loss does not.
    pub fn predict_proba<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<f64>, Error> {
        self.link.probabilities(self.decision_function(x)?)
    }
}
