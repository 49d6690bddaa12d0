//! Keeps every key finite where the rows span more orders of magnitude than squares can.

use crate::neighbors::frame::scale_for;
use crate::neighbors::points::Points;

/// A scaled value above this is far.
const FAR: f64 = 1e100;
/// No value is placed beyond this, so that sums of squares stay finite.
const EDGE: f64 = 1e140;

/// One scale for the usual values, and a smaller one for those that are far.
#[derive(Clone, Copy)]
pub(super) struct Outliers {
    scale: f64,
    far_scale: f64,
}

impl Outliers {
    pub(super) fn new(points: &Points<'_>, scale: f64) -> Self {
        let largest =
            |row| points.dense(row).iter().fold(0.0, |largest, value| value.abs().max(largest));
        let reach = (0..points.len()).map(largest).fold(0.0, f64::max);
        Self { scale, far_scale: scale.min(scale_for(reach / EDGE)) }
    }

    pub(super) fn place(self, value: f64) -> f64 {
        match value * self.scale {
            usual if usual.abs() <= FAR => usual,
            _ => (value.abs() * self.far_scale).max(FAR).copysign(value),
        }
    }

    /// The distance in the units of the data. A far value's last digit is worth more than the bound.
    pub(super) fn restore(self, distance: f64) -> f64 {
        distance / if distance < FAR * 1e-20 { self.scale } else { self.far_scale }
    }
}
