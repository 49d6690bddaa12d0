//! Keeps a leaf's Newton step from overshooting.
//!
//! The step trusts the hessian at its start. Where that is tiny, as for a rare class or a count far
//! above its prediction, the step is long by orders of magnitude, and later rounds cannot undo it.

use punchcut::loss::Link;
use punchcut::prelude::*;

use crate::model::Error;

/// The most that one tree may add to a raw prediction.
///
/// On a logarithmic scale, the hessian grows by at most a factor of e over a move of 1. Any part of
/// a Newton step that is no longer than this therefore lowers the loss.
pub(super) fn longest_move(link: Link) -> f64 {
    match link {
        Link::Identity => f64::INFINITY,
        _ => 1.0,
    }
}

/// A copy of the rows of one leaf.
pub(super) struct Leaf {
    pub(super) y: Vec<f64>,
    pub(super) raw: Vec<f64>,
    pub(super) weights: Option<Vec<f64>>,
}

impl Leaf {
    pub(super) fn batch(&self) -> Batch<'_> {
        self.batch_at(&self.raw)
    }

    fn batch_at<'a>(&'a self, raw: &'a [f64]) -> Batch<'a> {
        let batch = Batch::new(&self.y, raw);
        self.weights.as_ref().map_or(batch, |weights| batch.weighted(weights))
    }

    /// For a loss whose scale is not known: `step` unless it raises the loss, and then the best one.
    pub(super) fn safe_step(&self, loss: &dyn Loss, step: f64) -> Result<f64, Error> {
        let moved: Vec<f64> = self.raw.iter().map(|raw| raw + step).collect();
        let (before, after) = (loss.sum(self.batch())?, loss.sum(self.batch_at(&moved))?);
        let is_safe = after <= before + 1e-12 * before.abs();
        Ok(if is_safe { step } else { loss.best_offset(self.batch())? })
    }
}
