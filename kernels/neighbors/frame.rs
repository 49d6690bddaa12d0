//! The frame in which samples are near the origin and near 1 in size.

use std::collections::BTreeSet;

use punchcut::prelude::*;
use punchcut::simd::{Float, Lanes, dispatch};

use super::points::SparseRows;
use super::rows::Rows;

/// A centre, and a power of two that brings the rows' offsets from it to about 1.
///
/// Differences are multiplied by `scale` before they are squared, so that neither tiny nor huge
/// data leaves the range of a float. Outliers do not set it: the other rows' keys would vanish.
/// An outlier's own keys may then be infinite.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) center: Vec<f64>,
    pub(crate) scale: f64,
    /// Whether some offsets are far above 1.
    pub(crate) has_outliers: bool,
}

impl Frame {
    pub(crate) fn of<F: Float>(rows: &Rows<'_, F>) -> Self {
        let center = middle(rows, 0, if rows.len() < 27 { 9 } else { 27 }, 1);
        // Short rows are read several at a time, which fills the vectors.
        let centers = center.repeat(128_usize.div_ceil(rows.width));
        let part = 128 * centers.len();
        let reaches = prange(rows.values.par_chunks(part)).cost(0.2 * part as f64).map(|part| {
            let mut reaches = vec![0.0; centers.len()];
            dispatch!(_simd => for values in part.chunks(centers.len()) {
                for ((reach, &value), center) in reaches.iter_mut().zip(values).zip(&centers) {
                    *reach = reach.at_least((value.into() - center).abs());
                }
            });
            largest(&reaches)
        });
        // If all rows are equal there are no offsets, so their values set the scale.
        let reach = Some(largest(&reaches))
            .filter(|&reach| reach > 0.0)
            .unwrap_or_else(|| largest(&center));
        let offset = |row| {
            rows.widened(row)
                .zip(&center)
                .fold(0.0, |largest: f64, (value, center)| largest.at_least((value - center).abs()))
        };
        let values = rows.values.iter().map(|&value| value.into());
        let usual = usual_reach(reach, rows.len(), offset, values);
        Self { scale: scale_for(usual), has_outliers: usual < reach, center }
    }

    /// For sparse rows, whose centre is the origin.
    pub(super) fn of_sparse(rows: &SparseRows, len: usize, width: usize) -> Self {
        let values = || (0..len).flat_map(|row| rows.row(row)).map(|entry| entry.1);
        let reach = values().fold(0.0, |largest: f64, value| largest.at_least(value.abs()));
        let offset =
            |row| rows.row(row).iter().fold(0.0, |largest: f64, entry| largest.max(entry.1.abs()));
        let usual = usual_reach(reach, len, offset, values());
        Self { scale: scale_for(usual), has_outliers: usual < reach, center: vec![0.0; width] }
    }

    /// For rows that are divided by their lengths.
    pub(super) fn unit(width: usize) -> Self {
        Self { center: vec![0.0; width], scale: 1.0, has_outliers: false }
    }

    /// A frame in which `distance` is neither tiny nor huge, whatever the rows are.
    pub(super) fn resolving(self, distance: f64) -> Self {
        let natural = scale_for(distance);
        Self { scale: self.scale.clamp(natural / OUTLYING.powi(2), natural * OUTLYING), ..self }
    }
}

/// A row this many times as far out as most is an outlier.
const OUTLYING: f64 = (1 << 20) as f64;

/// How far out rows lie, not counting outliers. `reach` is the largest of all offsets, and `offset`
/// gives the largest of one row.
fn usual_reach(
    mut reach: f64,
    rows: usize,
    offset: impl Fn(usize) -> f64,
    values: impl Iterator<Item = f64> + Clone,
) -> f64 {
    const SAMPLE: usize = 16;
    const GULF: f64 = 1e15;
    // A sentinel may stand in most rows. It is known by being one of few values beyond a gulf.
    while reach > GULF {
        let (sizes, limit) = (values.clone().map(f64::abs), reach.min(f64::MAX) / GULF);
        let below = sizes.clone().filter(|&size| size < limit).fold(0.0, f64::max);
        let mut above = BTreeSet::new();
        let are_few = sizes.filter(|&size| size >= limit).all(|size| {
            above.insert(size.to_bits());
            above.len() <= (rows / 4).max(2)
        });
        if below == 0.0 || !are_few {
            break;
        }
        reach = below;
    }
    let count = SAMPLE.min(rows);
    let mut offsets: Vec<f64> =
        (0..count).map(|at| offset(at * rows / count)).filter(|&size| size > 0.0).collect();
    offsets.sort_unstable_by(f64::total_cmp);
    offsets.get(offsets.len() / 4).map_or(reach, |typical| reach.min(OUTLYING * typical))
}

/// The scale for offsets of up to `reach`.
pub(crate) fn scale_for(reach: f64) -> f64 {
    let exponent = if reach > 0.0 { reach.log2().ceil().clamp(-1000.0, 1000.0) } else { 0.0 };
    2.0_f64.powi(-exponent as i32)
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| largest.at_least(value.abs()))
}

/// Medians of three medians of three, and so on, of `count` evenly spread rows; this is the `index`th
/// of `parts`. An outlier would drag a mean away from all other rows.
fn middle<F: Float>(rows: &Rows<'_, F>, index: usize, count: usize, parts: usize) -> Vec<f64> {
    if parts == count {
        return rows.widened(index * rows.len() / count).collect();
    }
    let [mut a, b, c] = [0, 1, 2].map(|third| middle(rows, 3 * index + third, count, 3 * parts));
    for ((a, b), c) in a.iter_mut().zip(b).zip(c) {
        *a = a.at_most(b).at_least(a.at_least(b).at_most(c));
    }
    a
}
