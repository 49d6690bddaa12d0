//! Fitted coefficients and their predictions.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use punchcut::loss::{Info, Link};
use punchcut::prelude::*;
use serde::{Deserialize, Serialize};

use super::design::{AnyMatrix, Real};
use crate::loss::{HalfMultinomial, ModifiedHuber};
use crate::model::{Error, Matrix, Missing};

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
    /// SGD's gradients were so large in its last epoch that they were clipped.
    Unstable,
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
            Self::Unstable => Some(
                "the fit is diverging and its coefficients are useless; scale the features or lower the learning rate",
            ),
        }
    }
}

/// What a raw prediction stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Response {
    Identity,
    Log,
    Logit,
    HalfLogit,
    Softmax,
    /// A margin that is a probability once clipped to ±1.
    Margin,
}

impl Response {
    pub(super) fn of(info: Info) -> Self {
        match info.link {
            Link::Identity if info.name == ModifiedHuber::NAME => Self::Margin,
            Link::Identity => Self::Identity,
            Link::Log => Self::Log,
            Link::Logit => Self::Logit,
            Link::HalfLogit => Self::HalfLogit,
            Link::Softmax => Self::Softmax,
        }
    }

    pub(super) fn prediction(self, raw: f64) -> f64 {
        match self {
            Self::Identity | Self::Margin => raw,
            Self::Log | Self::Softmax => raw.exp(),
            Self::Logit => Link::Logit.prediction(raw),
            Self::HalfLogit => Link::HalfLogit.prediction(raw),
        }
    }
}

/// The coefficients of a fitted linear model. Every model here dereferences to one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linear<const IS_CLASSIFIER: bool> {
    /// A row an output, with its intercept last.
    pub(super) parameters: Array2<f64>,
    pub(super) link: Response,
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
        x.check_for_prediction(self.coef().ncols(), Missing::Refused)?;
        Ok(AnyMatrix::raw_predictions(F::erase(x), self.parameters.view()))
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let (outputs, columns) = self.parameters.dim();
        let is_whole = columns > 1
            && (outputs == 1 || IS_CLASSIFIER && outputs > 1)
            && (outputs > 1 || self.link != Response::Softmax)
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
        let raw = self.decision_function(x)?.remove_axis(Axis(1));
        Ok(raw.mapv_into(|raw| self.link.prediction(raw)))
    }
}

#[vectorize]
fn log_share(raw: f64, scale: f64) -> f64 {
    -(-scale * raw).softplus()
}

impl Linear<true> {
    /// The class with the largest raw prediction, for each row.
    ///
    /// # Errors
    /// As [`Linear::decision_function`].
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<u32>, Error> {
        Ok(self.decision_function(x)?.map_axis(Axis(1), |raw| match raw.len() {
            1 => u32::from(raw[0] > 0.0),
            all => (1..all).fold(0, |best, k| if raw[k] > raw[best] { k } else { best }) as u32,
        }))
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
        self.probabilities(self.decision_function(x)?)
    }

    fn probabilities(&self, raw: Array2<f64>) -> Result<Array2<f64>, Error> {
        let is_binary = raw.ncols() == 1;
        let raw = if is_binary {
            Array2::from_shape_fn((raw.nrows(), 2), |(row, k)| raw[[row, 0]] * [-1.0, 1.0][k])
        } else {
            raw
        };
        let scale = if self.link == Response::HalfLogit { 2.0 } else { 1.0 };
        let logarithms = match self.link {
            Response::Softmax => raw,
            Response::Logit | Response::HalfLogit if is_binary => raw * (0.5 * scale),
            Response::Logit | Response::HalfLogit => {
                let mut logarithms = Array2::zeros(raw.dim());
                log_share::map(&raw, scale, &mut logarithms)?;
                logarithms
            }
            Response::Margin => {
                let mut shares = raw.mapv_into(|raw| raw.clamp(-1.0, 1.0) + 1.0);
                for mut row in shares.rows_mut() {
                    let (total, classes) = (row.sum(), row.len() as f64);
                    row.mapv_inplace(
                        |share| if total > 0.0 { share / total } else { 1.0 / classes },
                    );
                }
                return Ok(shares);
            }
            Response::Identity | Response::Log => {
                let expected = "one that gives probabilities, such as the log loss";
                return Err(Error::argument("loss", "one that gives only margins", expected));
            }
        };
        let mut shares = Array2::zeros(logarithms.dim());
        HalfMultinomial.probabilities(&logarithms, &mut shares)?;
        Ok(shares)
    }
}
