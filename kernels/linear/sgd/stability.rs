//! Whether SGD's steps were so long that its coefficients have blown up, though they are finite.

use super::epoch::value_gradient;
use super::step::Sample;
use super::train::{Training, raw_prediction};
use crate::linear::design::Design;
use crate::model::link::StoredLink;

impl Training<'_> {
    /// Whether `parameters` have a higher loss than both zeros and `start`, and miss by far more
    /// than zeros do. A few rows are tried first, so a sound fit pays no pass over `x`.
    pub(super) fn has_blown_up(
        &self,
        x: &dyn Design,
        samples: &[Sample],
        [start, parameters]: [&[f64]; 2],
    ) -> bool {
        const FEW_ROWS: usize = 128;
        let loss = self.plan.loss.batch();
        // If no right answer is ever pushed back, long steps only scale a perceptron up.
        if self.is_classifier && value_gradient(loss, 1.0, 1e6).1 == 0.0 {
            return false;
        }
        let link = StoredLink::of(loss.info());
        let totals = |parameters: Option<&[f64]>, every: usize| {
            samples.iter().step_by(every).fold((0.0, 0.0), |(total, missed), sample| {
                let raw =
                    parameters.map_or(0.0, |parameters| raw_prediction(x, sample, parameters));
                let (value, gradient) = value_gradient(loss, sample.y, raw);
                let miss =
                    if self.is_classifier { gradient } else { link.prediction(raw) - sample.y };
                (total + sample.weight * value, missed + sample.weight * miss.abs())
            })
        };
        // Margins that are merely too wide still give the right classes.
        let factor = if self.is_classifier { 1000.0 } else { 2.0 };
        [samples.len().div_ceil(FEW_ROWS).max(1), 1].into_iter().all(|every| {
            let ((total, missed), zeros) = (totals(Some(parameters), every), totals(None, every));
            let is_sound = missed <= factor * zeros.1
                || total <= zeros.0
                || total <= totals(Some(start), every).0;
            !is_sound
        })
    }
}
