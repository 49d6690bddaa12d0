//! Rows in `f32`, as the screen reads them.

use punchcut::prelude::*;
use punchcut::simd::Float;

use super::frame::Frame;
use super::metric::Measure;
use super::rows::Rows;

/// How many queries are screened together: three vectors of the widest instruction set.
pub(crate) const WIDTH: usize = 48;
/// How many points a tile takes.
pub(super) const DEPTH: usize = 4;
/// Beyond this sum of a row's own terms `f32` might overflow, so nothing is ruled out for the row.
const FAR: f64 = 1e30;

/// A squared key is `|q|² + |p|² - 2 q·p`. Rounding `q` and `p`, and summing in `f32`, moves a key
/// by less than this times the two rows' own sums.
pub(super) fn slack(width: usize) -> f64 {
    2.0 * (width + 8) as f64 * f64::from(f32::EPSILON)
}

/// What a key loses at most where its terms are too small for `f32`.
pub(super) fn underflow(width: usize) -> f64 {
    4.0 * width as f64 * f64::from(f32::MIN_POSITIVE)
}

/// What a row adds to the lower bound of each of its keys, given the sum of its own terms.
#[inline(always)]
pub(super) fn bias<M: Measure>(own_terms: f64, width: usize) -> f64 {
    let bias =
        (if M::IS_SQUARED { 1.0 } else { 0.0 } - slack(width)) * own_terms - underflow(width);
    if own_terms < FAR { bias } else { f64::NAN }
}

/// Up to [`WIDTH`] queries: the sums of their own terms, and then each feature.
pub(crate) type Panel = [[f32; WIDTH]];

/// Lanes without a query keep what they held.
pub(crate) fn pack<'a, M: Measure, F: Float>(
    queries: impl Iterator<Item = &'a [F]>,
    frame: &Frame,
    panel: &mut Panel,
) {
    let Some((own_terms, features)) = panel.split_first_mut() else { return };
    for (lane, query) in (0..WIDTH).zip(queries) {
        for (feature, value) in features.iter_mut().zip(M::placed(query, frame)) {
            feature[lane] = value as f32;
        }
    }
    let mut sums = [0.0; WIDTH];
    for feature in features {
        sums.iter_mut().zip(feature).for_each(|(sum, value)| *sum += M::term(*value));
    }
    *own_terms = sums.map(|sum| if sum < FAR as f32 { sum } else { f32::INFINITY });
}

/// The points, in tiles of [`DEPTH`]: their biases, and then each feature.
#[derive(Clone, Debug)]
pub(crate) struct Tiles {
    pub(super) values: Vec<[f32; DEPTH]>,
    pub(super) count: usize,
}

impl Tiles {
    pub(crate) fn new<M: Measure, F: Float>(points: &Rows<'_, F>, frame: &Frame) -> Self {
        let width = points.width;
        let mut values = vec![[0.0; DEPTH]; points.len().div_ceil(DEPTH) * (width + 1)];
        prange((values.par_chunks_mut(width + 1), points.values.par_chunks(DEPTH * width)))
            .cost(4.0 * width as f64)
            .for_each(|(tile, points)| {
                // No query comes near a missing point.
                tile[0] = [f32::INFINITY; DEPTH];
                for (slot, point) in (0..DEPTH).zip(points.chunks_exact(width)) {
                    let mut own_terms = 0.0;
                    for (feature, value) in tile[1..].iter_mut().zip(M::placed(point, frame)) {
                        feature[slot] = (if M::IS_SQUARED { -2.0 * value } else { value }) as f32;
                        own_terms += M::term(value);
                    }
                    tile[0][slot] = bias::<M>(own_terms, width) as f32;
                }
            });
        Self { values, count: points.len() }
    }

    /// The least and the most Euclidean length of a point; infinite if the screen cannot be trusted.
    pub(super) fn lengths(&self, width: usize) -> [f32; 2] {
        let biases = self.values.iter().step_by(width + 1).flatten().take(self.count);
        let lengths = biases.map(|&bias| {
            ((f64::from(bias) + 2.0 * underflow(width)) / (1.0 - slack(width))).sqrt()
        });
        // The screen counts points in the 23 low bits of an `f32`.
        if slack(width) > 0.1 || self.count > 1 << 23 || lengths.clone().any(f64::is_nan) {
            return [f32::INFINITY; 2];
        }
        [lengths.clone().fold(f64::INFINITY, f64::min) as f32, lengths.fold(0.0, f64::max) as f32]
    }
}
