//! The frame in which samples are near the origin and near 1 in size.

use punchcut::prelude::*;
use punchcut::simd::{Float, Lanes, dispatch};

use super::rows::Rows;

/// A centre, and a power of two that brings the rows' offsets from it to about 1.
///
/// Differences are multiplied by `scale` before they are squared, so that neither tiny nor huge
/// data leaves the range of a float.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) center: Vec<f64>,
    pub(crate) scale: f64,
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
        // Equal rows have only their own size to go by.
        let reach = Some(largest(&reaches)).filter(|&reach| reach > 0.0);
        Self { scale: scale_for(reach.unwrap_or_else(|| largest(&center))), center }
    }

    pub(super) fn at_origin(width: usize, scale: f64) -> Self {
        Self { center: vec![0.0; width], scale }
    }
}

/// The scale for offsets of up to `reach`.
pub(super) fn scale_for(reach: f64) -> f64 {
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
