//! From raw predictions to numbers, classes and probabilities.

use ndarray::{Array1, Array2, Axis};
use punchcut::loss::{Info, Link};
use punchcut::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Error, check_room};
use crate::loss::{HalfMultinomial, ModifiedHuber, Probit};

/// What a fitted model keeps of its loss: what a raw prediction stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum StoredLink {
    Identity,
    Log,
    Logit,
    HalfLogit,
    Softmax,
    /// A margin that is a probability once clipped to ±1.
    Margin,
    /// A margin whose normal distribution function is a probability.
    Probit,
}

#[vectorize]
fn logistic(raw: f64, scale: f64) -> f64 {
    (raw * scale).sigmoid()
}

#[vectorize]
fn log_logistic(raw: f64, scale: f64) -> f64 {
    -(-scale * raw).softplus()
}

#[vectorize]
fn log_normal_cdf(raw: f64) -> f64 {
    raw.ln_normal_cdf()
}

impl StoredLink {
    pub(crate) fn of(info: Info) -> Self {
        match info.link {
            Link::Identity if info.name == ModifiedHuber::NAME => Self::Margin,
            Link::Identity if info.name == Probit::NAME => Self::Probit,
            Link::Identity => Self::Identity,
            Link::Log => Self::Log,
            Link::Logit => Self::Logit,
            Link::HalfLogit => Self::HalfLogit,
            Link::Softmax => Self::Softmax,
        }
    }

    pub(crate) fn prediction(self, raw: f64) -> f64 {
        let link = match self {
            Self::Identity | Self::Margin | Self::Probit => Link::Identity,
            Self::Log => Link::Log,
            Self::Logit => Link::Logit,
            Self::HalfLogit => Link::HalfLogit,
            Self::Softmax => Link::Softmax,
        };
        link.prediction(raw)
    }

    /// The prediction for each row of one raw prediction.
    pub(crate) fn predictions(self, raw: Array2<f64>) -> Array1<f64> {
        let raw = raw.remove_axis(Axis(1));
        if self == Self::Identity { raw } else { raw.mapv_into(|raw| self.prediction(raw)) }
    }

    /// The probability of each class. One column stands for two classes. Several that are each
    /// against the rest are scaled to add up to 1.
    pub(crate) fn probabilities(self, raw: Array2<f64>) -> Result<Array2<f64>, Error> {
        let scale = if self == Self::HalfLogit { 2.0 } else { 1.0 };
        check_room::<f64>("the probabilities", &[raw.nrows(), raw.ncols().max(2)])?;
        let mut shares = Array2::zeros((raw.nrows(), raw.ncols().max(2)));
        match (self, raw.ncols()) {
            (Self::Softmax, _) => HalfMultinomial.probabilities(&raw, &mut shares)?,
            (Self::Logit | Self::HalfLogit, 1) => {
                logistic::map(raw.column(0), -scale, shares.column_mut(0))?;
                logistic::map(raw.column(0), scale, shares.column_mut(1))?;
            }
            (Self::Logit | Self::HalfLogit, _) => {
                check_room::<f64>("the probabilities", raw.shape())?;
                let mut logarithms = Array2::<f64>::zeros(raw.dim());
                log_logistic::map(&raw, scale, &mut logarithms)?;
                HalfMultinomial.probabilities(&logarithms, &mut shares)?;
            }
            (Self::Probit, columns) => {
                check_room::<f64>("the probabilities", shares.shape())?;
                let margins = if columns == 1 { raw * ndarray::array![-1.0, 1.0] } else { raw };
                log_normal_cdf::map(&margins, &mut shares)?;
                let mut probabilities = margins;
                HalfMultinomial.probabilities(&shares, &mut probabilities)?;
                return Ok(probabilities);
            }
            (Self::Margin, columns) => {
                shares.assign(&raw.mapv_into(|raw| raw.clamp(-1.0, 1.0) + 1.0));
                for mut row in shares.rows_mut() {
                    if columns == 1 {
                        row[0] = 2.0 - row[1];
                    }
                    let (total, even) = (row.sum(), 1.0 / row.len() as f64);
                    row.mapv_inplace(|share| if total > 0.0 { share / total } else { even });
                }
            }
            (Self::Identity | Self::Log, _) => {
                let expected = "one that gives probabilities, such as the log loss";
                return Err(Error::argument("loss", "one that gives only margins", expected));
            }
        }
        Ok(shares)
    }
}

/// The class that each row of raw predictions stands for.
pub(crate) fn classes(raw: &Array2<f64>) -> Array1<u32> {
    match raw.ncols() {
        1 => raw.column(0).mapv(|raw| u32::from(raw > 0.0)),
        _ => raw.rows().into_iter().map(likeliest).collect(),
    }
}

/// The index of the first largest score.
pub(crate) fn likeliest<'a>(scores: impl IntoIterator<Item = &'a f64>) -> u32 {
    let first_largest = |best: (u32, f64), (class, &score)| {
        if score > best.1 { (class, score) } else { best }
    };
    (0..).zip(scores).fold((0, f64::NEG_INFINITY), first_largest).0
}
