//! Rows in `f32`, as the screen reads them.

use punchcut::prelude::*;
use punchcut::simd::Float;

use super::metric::Measure;
use super::rows::{Frame, Rows};

/// How many queries are screened together: three vectors of the widest instruction set.
pub(crate) const WIDTH: usize = 48;
/// How many points a tile takes.
pub(super) const DEPTH: usize = 4;

/// What a row adds to the lower bound of each of its keys, given the sum of its own terms.
///
/// A squared key is `|q|² + |p|² - 2 q·p`. Rounding `q` and `p`, and summing in `f32`, moves a key
/// by less than `slack` times the two rows' sums, so that much is taken off.
fn bias<M: Measure>(own_terms: f64, width: usize) -> f64 {
    let slack = 2.0 * (width + 8) as f64 * f64::from(f32::EPSILON);
    let underflow = 4.0 * width as f64 * f64::from(f32::MIN_POSITIVE);
    (if M::IS_SQUARED { 1.0 - slack } else { -slack }) * own_terms - underflow
}

/// Up to [`WIDTH`] queries, feature by feature.
#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub(super) features: Vec<[f32; WIDTH]>,
    pub(super) biases: [f64; WIDTH],
}

impl Panel {
    pub(crate) fn new<'a, M: Measure, F: Float>(
        queries: impl Iterator<Item = &'a [F]>,
        frame: &Frame,
    ) -> Self {
        let mut panel =
            Self { features: vec![[0.0; WIDTH]; frame.center.len()], biases: [0.0; WIDTH] };
        for (lane, query) in (0..WIDTH).zip(queries) {
            let mut own_terms = 0.0;
            for (feature, value) in panel.features.iter_mut().zip(M::placed(query, frame)) {
                feature[lane] = value as f32;
                own_terms += M::term(value);
            }
            // So far out, `f32` would overflow; no point is ruled out for such a query.
            panel.biases[lane] = if own_terms < 1e30 {
                bias::<M>(own_terms, query.len())
            } else {
                f64::NEG_INFINITY
            };
        }
        panel
    }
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
                    tile[0][slot] = if own_terms < 1e30 {
                        bias::<M>(own_terms, width) as f32
                    } else {
                        f32::NAN
                    };
                }
            });
        Self { values, count: points.len() }
    }
}
