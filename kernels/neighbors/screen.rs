//! Lower bounds of the keys between a panel of queries and many points, at the speed of a matrix
//! product. A bound is never stored: it is compared while still in its register.

use std::ops::Range;

use punchcut::prelude::*;
use punchcut::simd::{Lanes, Simd, SimdMask, Vector, dispatch};

use super::metric::{Euclidean, Measure, Metric};
use super::panel::{DEPTH, Panel, Tiles, WIDTH, bias, slack, underflow};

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
        bounds: &[f64],
        found: &mut Vec<(usize, u64)>,
    );
}

#[fused(M in Metric)]
impl Screen for M {
    fn candidates(
        panel: &Panel,
        tiles: &Tiles,
        points: Range<usize>,
        bounds: &[f64],
        found: &mut Vec<(usize, u64)>,
    ) {
        let stride = panel.len();
        let mut limits = [f32::NEG_INFINITY; WIDTH];
        for ((limit, bound), &own_terms) in limits.iter_mut().zip(bounds).zip(&panel[0]) {
            *limit = ((bound - bias::<M>(own_terms.into(), stride - 1)) as f32).next_up();
        }
        let tiles =
            &tiles.values[points.start / DEPTH * stride..points.end.div_ceil(DEPTH) * stride];
        let limits = (&limits, bounds.len());
        dispatch!(simd => if bounds.len() <= 8 {
            candidates::<_, M, 1>(simd, panel, tiles, points.start, limits, found);
        } else {
            candidates::<_, M, VECTORS>(simd, panel, tiles, points.start, limits, found);
        });
    }
}

#[inline(always)]
fn load<S: Simd, const N: usize>(
    simd: S,
    values: &[f32; WIDTH],
    first: usize,
) -> [Vector<S, f32>; N] {
    let lanes = Vector::<S, f32>::LEN;
    let (values, mut vectors) =
        (&values[first.min(WIDTH - N * lanes)..], [Vector::splat(simd, 0.0); N]);
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = Vector::load(simd, &values[index * lanes..]);
    }
    vectors
}

/// The bounds, less the queries' biases, of one tile of points and the queries from `first` on.
#[inline(always)]
fn bounds<S: Simd, M: Measure, const N: usize>(
    simd: S,
    panel: &Panel,
    first: usize,
    tile: &[[f32; DEPTH]],
) -> [[Vector<S, f32>; N]; DEPTH] {
    let mut sums = [[Vector::splat(simd, 0.0); N]; DEPTH];
    let Some((biases, features)) = tile.split_first() else { return sums };
    for (sums, &bias) in sums.iter_mut().zip(biases) {
        *sums = [Vector::splat(simd, bias); N];
    }
    for (queries, points) in panel.get(1..).unwrap_or_default().iter().zip(features) {
        let queries = load::<S, N>(simd, queries, first);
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
fn candidates<S: Simd, M: Measure, const N: usize>(
    simd: S,
    panel: &Panel,
    tiles: &[[f32; DEPTH]],
    start: usize,
    (limits, count): (&[f32; WIDTH], usize),
    found: &mut Vec<(usize, u64)>,
) {
    let lanes = Vector::<S, f32>::LEN;
    for first in (0..count).step_by(N * lanes) {
        let limits = load::<S, N>(simd, limits, first);
        for (index, tile) in tiles.chunks_exact(panel.len()).enumerate() {
            let mut hits = [0; DEPTH];
            for (hits, bounds) in hits.iter_mut().zip(&bounds::<S, M, N>(simd, panel, first, tile))
            {
                for vector in 0..N {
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

/// Finds the nearest of a few points by the screen alone, wherever rounding leaves no doubt.
pub(crate) struct Race {
    tiles: Tiles,
    lengths: [f32; 2],
}

impl Race {
    pub(crate) fn new(tiles: Tiles, width: usize) -> Self {
        Self { lengths: tiles.lengths(width), tiles }
    }

    /// The point that seems nearest to each query, and a bit for each query where it may not be.
    pub(crate) fn winners(&self, panel: &Panel) -> ([u32; WIDTH], u64) {
        dispatch!(simd => self.run(simd, panel))
    }

    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, panel: &Panel) -> ([u32; WIDTH], u64) {
        let (lanes, zero) = (Vector::<S, f32>::LEN, Vector::<S, f32>::splat(simd, 0.0));
        let (mut winners, mut doubts) = ([0.0; WIDTH], 0);
        for first in (0..WIDTH).step_by(VECTORS * lanes) {
            let [mut best, mut second] = [[zero.constant(f64::INFINITY); VECTORS]; 2];
            // From 2²³ on, the low bits of an `f32` count as an integer's do.
            let mut point = zero.constant(f64::from(1 << 23));
            let mut winner = [point; VECTORS];
            for tile in self.tiles.values.chunks_exact(panel.len()) {
                for bounds in &bounds::<S, Euclidean, VECTORS>(simd, panel, first, tile) {
                    for (vector, &bound) in bounds.iter().enumerate() {
                        winner[vector] =
                            Vector::select(bound.less(best[vector]), point, winner[vector]);
                        second[vector] = second[vector].min(bound.max(best[vector]));
                        best[vector] = best[vector].min(bound);
                    }
                    point = point + zero.constant(1.0);
                }
            }
            for (vector, own_terms) in
                load::<S, VECTORS>(simd, &panel[0], first).into_iter().enumerate()
            {
                let at = (first + vector * lanes).min(WIDTH - lanes);
                let margin = self.margin(own_terms.sqrt(), panel.len() - 1);
                doubts |= (!margin.less(second[vector] - best[vector])).to_bitmask() << at;
                winner[vector].store(&mut winners[at..]);
            }
        }
        let mut points = [0; WIDTH];
        for (point, winner) in points.iter_mut().zip(winners) {
            *point = winner.to_bits() & ((1 << 23) - 1);
        }
        (points, doubts)
    }

    /// How far rounding can move two contenders' bounds towards each other. The query's own sum is
    /// in both, so it does not count, and no point much longer than the query and the shortest point
    /// together is a contender. The least term is for the rounding of the exact keys.
    #[inline(always)]
    fn margin<V: Lanes>(&self, query: V, width: usize) -> V {
        let [shortest, longest] = self.lengths;
        let point = (query * query.constant(3.0) + query.constant(2.0 * f64::from(shortest)))
            .at_most(query.constant(longest.into()))
            + query * query.constant(1e-8);
        point * (point + query) * query.constant(2.0 * slack(width))
            + query.constant(4.0 * underflow(width))
    }
}

/// The squared distances from the queries to `point`, to the precision that `f32` has for the rows.
#[inline(always)]
pub(crate) fn rough_keys<S: Simd>(simd: S, panel: &Panel, point: &[f32]) -> [f32; WIDTH] {
    let (lanes, mut keys) = (Vector::<S, f32>::LEN, [0.0; WIDTH]);
    for first in (0..WIDTH).step_by(VECTORS * lanes) {
        let mut sums = [Vector::splat(simd, 0.0); VECTORS];
        for (queries, &point) in panel[1..].iter().zip(point) {
            for (sum, query) in sums.iter_mut().zip(load::<S, VECTORS>(simd, queries, first)) {
                let difference = query - Vector::splat(simd, point);
                *sum = difference.mul_add(difference, *sum);
            }
        }
        for (vector, sum) in sums.iter().enumerate() {
            sum.store(&mut keys[(first + vector * lanes).min(WIDTH - lanes)..]);
        }
    }
    keys
}
