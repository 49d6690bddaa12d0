//! Minima found from slopes alone, in one variable or in several.

use std::ops::RangeInclusive;

/// The most rounds of a search in several variables. A smooth loss needs about five.
const MAX_ROUNDS: usize = 100;

/// The first point downhill of `start` where `slope` is 0 or changes sign.
pub(super) fn root_downhill(slope: impl Fn(f64) -> f64, start: f64, first_step: f64) -> f64 {
    let mut near = (start, slope(start));
    if near.1 == 0.0 || near.1.is_nan() {
        return if near.1 == 0.0 { start } else { f64::NAN };
    }
    let sign = near.1.signum();
    // A NaN counts as past the root, so that the search stays inside the loss's domain.
    let is_downhill = |slope: f64| slope * sign > 0.0;
    let (mut step, mut far) = (first_step, near);
    for _ in 0..60 {
        far = (near.0 - sign * step, slope(near.0 - sign * step));
        if !is_downhill(far.1) {
            break;
        }
        (near, step) = (far, 2.0 * step);
    }
    // Regula falsi with the Illinois correction; every third step bisects, for kinks.
    let mut last_moved_near = None;
    for round in 0.. {
        let (width, middle) = (far.0 - near.0, near.0.midpoint(far.0));
        if !width.is_finite()
            || width.abs() <= f64::EPSILON * first_step
            || middle == near.0
            || middle == far.0
        {
            break;
        }
        let fraction = near.1 / (near.1 - far.1);
        let point = if round % 3 < 2 && fraction > 0.0 && fraction < 1.0 {
            near.0 + fraction * width
        } else {
            middle
        };
        let found = (point, slope(point));
        let moves_near = is_downhill(found.1);
        let (moved, kept) = if moves_near { (&mut near, &mut far) } else { (&mut far, &mut near) };
        *moved = found;
        if last_moved_near.replace(moves_near) == Some(moves_near) {
            kept.1 *= 0.5;
        }
    }
    if far.1.is_nan() { near.0 } else { far.0 }
}

/// One variable of a search.
pub(super) struct Coordinate {
    pub(super) start: f64,
    /// A move that is small but noticeable.
    pub(super) step: f64,
    pub(super) range: RangeInclusive<f64>,
}

impl Coordinate {
    fn confine(&self, value: f64) -> f64 {
        value.clamp(*self.range.start(), *self.range.end())
    }
}

/// A minimum downhill of the start, found one coordinate at a time so that their scales do not
/// matter. It has a NaN if the gradient has one on the way.
pub(super) fn descend(
    gradient: impl Fn(&[f64]) -> Vec<f64>,
    coordinates: &[Coordinate],
) -> Vec<f64> {
    let sweep = |mut point: Vec<f64>| {
        for (axis, coordinate) in coordinates.iter().enumerate() {
            let slope = |value: f64| {
                let mut moved = point.clone();
                moved[axis] = coordinate.confine(value);
                if moved[axis] == value { gradient(&moved)[axis] } else { 0.0 }
            };
            point[axis] = coordinate.confine(root_downhill(slope, point[axis], coordinate.step));
        }
        point
    };
    let mut point: Vec<f64> = coordinates.iter().map(|coordinate| coordinate.start).collect();
    for _ in 0..MAX_ROUNDS {
        let before = sweep(point);
        point = sweep(before.clone());
        let moves: Vec<f64> = point.iter().zip(&before).map(|(new, old)| new - old).collect();
        let is_moving = |axis: usize| {
            moves[axis].abs() > 1e-11 * coordinates[axis].step + 1e-15 * point[axis].abs()
        };
        if !(0..point.len()).any(is_moving) {
            break;
        }
        // Sweeps zigzag down a narrow valley. The line through the ends of two runs along it.
        let along = |length: f64| -> Vec<f64> {
            let moved = |axis: usize| coordinates[axis].confine(point[axis] + length * moves[axis]);
            (0..point.len()).map(moved).collect()
        };
        let slope = |length| gradient(&along(length)).iter().zip(&moves).map(|(a, b)| a * b).sum();
        let length = root_downhill(slope, 0.0, 1.0);
        if length.is_finite() {
            point = along(length);
        }
    }
    point
}
