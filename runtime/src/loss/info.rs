//! What a model needs to know about a loss.

use super::NamedLoss;
use crate::sigmoid;

/// The facts about a loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Info {
    /// Its name, in snake case.
    pub name: &'static str,
    /// How a raw prediction becomes a prediction; of several, the first.
    pub link: Link,
    /// How targets are coded.
    pub labels: Labels,
    /// How its best constant prediction is found.
    pub constant: Constant,
    /// Whether the hessian is the same for every sample of weight 1.
    pub has_constant_hessian: bool,
    /// Roughly how long an `f64` element takes; this decides when threads pay.
    pub picoseconds: u32,
}

impl Info {
    #[doc(hidden)]
    #[inline]
    pub fn of<L: NamedLoss>(
        link: Link,
        labels: Labels,
        constant: Constant,
        has_constant_hessian: bool,
    ) -> Self {
        Self {
            name: L::NAME,
            link,
            labels,
            constant,
            has_constant_hessian,
            picoseconds: L::PICOSECONDS,
        }
    }
}

/// The numbers that a loss takes for one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    /// The number of columns of `y`.
    pub targets: usize,
    /// The link of each column of `raw`.
    pub links: &'static [Link],
}

impl Row {
    /// One target and one raw prediction.
    #[inline]
    pub fn single(link: Link) -> Self {
        static LINKS: [Link; 5] =
            [Link::Identity, Link::Log, Link::Logit, Link::HalfLogit, Link::Softmax];
        Self { targets: 1, links: std::slice::from_ref(&LINKS[link as usize]) }
    }

    /// Whether there is one of each.
    #[inline]
    pub fn is_single(self) -> bool {
        self.targets == 1 && self.links.len() == 1
    }
}

/// How targets are coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Labels {
    /// On the scale of the prediction; two classes are 0 and 1.
    Real,
    /// Two classes, as -1 and 1.
    Signs,
    /// The index of a class; `raw` has a column for each.
    Classes,
}

/// The constant prediction with the least loss.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, u8)]
pub enum Constant {
    /// The weighted mean of the targets.
    Mean,
    /// This weighted quantile of the targets.
    Quantile(f64),
    /// Found numerically.
    Search,
}

/// The map from a prediction to a raw prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Link {
    /// `raw = p`
    Identity,
    /// `raw = ln p`
    Log,
    /// `raw = ln(p / (1 - p))`
    Logit,
    /// `raw = ln(p / (1 - p)) / 2`
    HalfLogit,
    /// `raw = ln p`, up to a constant that the classes of a row share.
    Softmax,
}

impl Link {
    /// The raw prediction for `prediction`.
    #[inline]
    pub fn raw(self, prediction: f64) -> f64 {
        match self {
            Self::Identity => prediction,
            Self::Log | Self::Softmax => prediction.ln(),
            Self::Logit => (prediction / (1.0 - prediction)).ln(),
            Self::HalfLogit => 0.5 * Self::Logit.raw(prediction),
        }
    }

    /// The prediction for `raw`. For [`Link::Softmax`] it is still to be divided by its row's sum.
    #[inline]
    pub fn prediction(self, raw: f64) -> f64 {
        match self {
            Self::Identity => raw,
            Self::Log | Self::Softmax => raw.exp(),
            Self::Logit => sigmoid(raw),
            Self::HalfLogit => sigmoid(2.0 * raw),
        }
    }

    /// The raw prediction for the nearest prediction that has a finite one.
    pub(super) fn finite_raw(self, prediction: f64) -> f64 {
        self.raw(match self {
            Self::Identity => prediction,
            Self::Log | Self::Softmax => prediction.max(f64::MIN_POSITIVE),
            Self::Logit | Self::HalfLogit => {
                prediction.clamp(f64::MIN_POSITIVE, 1.0_f64.next_down())
            }
        })
    }
}
