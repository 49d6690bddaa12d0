//! Lower bounds of the keys between a panel of queries and many points, at the speed of a matrix
//! product. A bound is never stored: it is compared while still in its register.

use std::ops::Range;

use punchcut::prelude::*;
use punchcut::simd::{Lanes, Simd, SimdMask, Vector, dispatch};

use super::metric::{Measure, Metric};
use super::panel::{DEPTH, Panel, Tiles, WIDTH};

/// A tile is this many vectors of queries by [`DEPTH`] points: twelve registers of sums.
const VECTORS: usize = 3;

/// The screen of one metric.
pub(crate) trait Screen: Measure {
    /// Adds to `found` each of `points` whose key with some query may be at most that query's
    /// bound, with a bit for each such query. `points` starts at a multiple of [`DEPTH`].
    fn candidates(
        panel: &Panel,
        tiles: &Tiles,
        points: Range<usize>,
        bounds: &[f64; WIDTH],
        found: &mut Vec<(usize, u64)>,
    );

    /// For each query, the point that seems nearest, and a key that no other point is below.
    fn front_runners(panel: &Panel, tiles: &Tiles) -> [(usize, f64); WIDTH];
}

#[fused(M in Metric)]
impl Screen for M {
    fn candidates(
        panel: &Panel,
        tiles: &Tiles,
        points: Range<usize>,
        bounds: &[f64; WIDTH],
        found: &mut Vec<(usize, u64)>,
    ) {
        let limits: [f32; WIDTH] =
            std::array::from_fn(|lane| ((bounds[lane] - panel.biases[lane]) as f32).next_up());
        let stride = panel.features.len() + 1;
        let tiles =
            &tiles.values[points.start / DEPTH * stride..points.end.div_ceil(DEPTH) * stride];
        dispatch!(simd => candidates::<_, M>(simd, panel, tiles, points.start, &limits, found));
    }

    fn front_runners(panel: &Panel, tiles: &Tiles) -> [(usize, f64); WIDTH] {
        let (mut points, mut seconds) = ([0.0; WIDTH], [0.0; WIDTH]);
        dispatch!(simd => front_runners::<_, M>(simd, panel, &tiles.values, &mut points, &mut seconds));
        // Past 2²⁴ points an `f32` no longer tells their indices apart.
        let trust = if tiles.count <= 1 << 24 { 0.0 } else { f64::NEG_INFINITY };
        std::array::from_fn(|lane| {
            (
                (points[lane] as usize).min(tiles.count - 1),
                f64::from(seconds[lane]) + panel.biases[lane] + trust,
            )
        })
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32; WIDTH], first: usize) -> [Vector<S, f32>; VECTORS] {
    let lanes = Vector::<S, f32>::LEN;
    let values = &values[first.min(WIDTH - VECTORS * lanes)..];
    [
        Vector::load(simd, values),
        Vector::load(simd, &values[lanes..]),
        Vector::load(simd, &values[2 * lanes..]),
    ]
}

/// The bounds, less the queries' biases, of one tile of points and the queries from `first` on.
#[inline(always)]
fn bounds<S: Simd, M: Measure>(
    simd: S,
    panel: &Panel,
    first: usize,
    tile: &[[f32; DEPTH]],
) -> [[Vector<S, f32>; VECTORS]; DEPTH] {
    let mut sums = [[Vector::splat(simd, 0.0); VECTORS]; DEPTH];
    let Some((biases, features)) = tile.split_first() else { return sums };
    for (sums, &bias) in sums.iter_mut().zip(biases) {
        *sums = [Vector::splat(simd, bias); VECTORS];
    }
    for (queries, points) in panel.features.iter().zip(features) {
        let queries = load(simd, queries, first);
        for (sums, &point) in sums.iter_mut().zip(points) {
            let point = Vector::splat(simd, point);
            for (sum, &query) in sums.iter_mut().zip(&queries) {
                *sum = if M::IS_SQUARED {
                    query.mul_add(point, *sum)
                } else {
                    *sum + (query - point).abs()
                };
            }
        }
    }
    sums
}

#[inline(always)]
fn candidates<S: Simd, M: Measure>(
    simd: S,
    panel: &Panel,
    tiles: &[[f32; DEPTH]],
    start: usize,
    limits: &[f32; WIDTH],
    found: &mut Vec<(usize, u64)>,
) {
    let lanes = Vector::<S, f32>::LEN;
    for first in (0..WIDTH).step_by(VECTORS * lanes) {
        let limits = load(simd, limits, first);
        for (index, tile) in tiles.chunks_exact(panel.features.len() + 1).enumerate() {
            let mut hits = [0; DEPTH];
            for (hits, bounds) in hits.iter_mut().zip(&bounds::<S, M>(simd, panel, first, tile)) {
                for vector in 0..VECTORS {
                    // A NaN rules nothing out.
                    *hits |=
                        (!limits[vector].less(bounds[vector])).to_bitmask() << (vector * lanes);
                }
            }
            if hits[0] | hits[1] | hits[2] | hits[3] != 0 {
                found.extend(
                    (start + index * DEPTH..)
                        .zip(hits)
                        .filter(|hit| hit.1 != 0)
                        .map(|(point, hits)| (point, hits << first)),
                );
            }
        }
    }
}

#[inline(always)]
fn front_runners<S: Simd, M: Measure>(
    simd: S,
    panel: &Panel,
    tiles: &[[f32; DEPTH]],
    points: &mut [f32; WIDTH],
    seconds: &mut [f32; WIDTH],
) {
    let (lanes, zero) = (Vector::<S, f32>::LEN, Vector::<S, f32>::splat(simd, 0.0));
    for first in (0..WIDTH).step_by(VECTORS * lanes) {
        let (mut best, mut second) =
            ([zero.constant(f64::INFINITY); VECTORS], [zero.constant(f64::INFINITY); VECTORS]);
        let (mut winner, mut point) = ([zero; VECTORS], zero);
        for tile in tiles.chunks_exact(panel.features.len() + 1) {
            for bounds in &bounds::<S, M>(simd, panel, first, tile) {
                for vector in 0..VECTORS {
                    // A NaN counts as nearest, so that the exact keys decide.
                    let bound = Vector::select(
                        bounds[vector].is_nan(),
                        zero.constant(f64::NEG_INFINITY),
                        bounds[vector],
                    );
                    winner[vector] =
                        Vector::select(bound.less(best[vector]), point, winner[vector]);
                    second[vector] = second[vector].min(bound.max(best[vector]));
                    best[vector] = best[vector].min(bound);
                }
                point = point + zero.constant(1.0);
            }
        }
        for vector in 0..VECTORS {
            let at = (first + vector * lanes).min(WIDTH - lanes);
            winner[vector].store(&mut points[at..]);
            second[vector].store(&mut seconds[at..]);
        }
    }
}
