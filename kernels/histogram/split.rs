//! The histogram splitter.

use punchcut::prelude::*;
use punchcut::simd::{Lanes, Simd, Vector, dispatch};

use super::accumulate::STRIDE;
use super::gradients::{Grid, Record, widen};
use super::{Bins, MISSING_BIN, Totals};
use crate::tree::Split;
use crate::tree::grow::Bounds;

/// A category with less hessian than this many of the node's average rows stays on the right.
const MIN_CATEGORY_ROWS: f64 = 10.0;

/// What a split must respect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SplitRules {
    /// The fewest rows on each side. The default is 1.
    pub min_samples_leaf: usize,
    /// The least sum of hessians on each side. The default is 0.
    pub min_hessian: f64,
    /// What is added to a leaf's hessian, which shrinks its value. The default is 0.
    pub l2_regularization: f64,
    /// What is added to a category's hessian when categories are ranked. The default is 10.
    pub category_smoothing: f64,
}

impl Default for SplitRules {
    fn default() -> Self {
        Self {
            min_samples_leaf: 1,
            min_hessian: 0.0,
            l2_regularization: 0.0,
            category_smoothing: 10.0,
        }
    }
}

impl SplitRules {
    /// The Newton step of a leaf with these totals. A root may have less than the least hessian, and
    /// then counts as having that much.
    pub fn leaf_value(&self, totals: Totals) -> f64 {
        let curvature = totals.hessian.max(self.min_hessian) + self.l2_regularization;
        if curvature > 0.0 { -totals.gradient / curvature } else { 0.0 }
    }
}

/// The search of one node.
pub(super) struct Search<'a> {
    pub(super) bins: &'a Bins,
    pub(super) grid: Grid,
    pub(super) rules: &'a SplitRules,
    pub(super) monotonic: &'a [i8],
    pub(super) bounds: Bounds,
    pub(super) total: Record,
}

/// A split, with its score for a gain, and the record of its left side.
type Found = (Split, Record);

/// The node and the rules, in steps of the grid.
#[derive(Clone, Copy)]
struct Terms {
    grid: Grid,
    total: [f64; 3],
    l2: f64,
    min_hessian: f64,
    min_count: f64,
    bounds: Bounds,
    direction: f64,
    is_bounded: bool,
}

impl Terms {
    /// How much each cut lowers twice the loss's quadratic model, or 0 if it is not allowed.
    #[inline(always)]
    fn score<S: Simd>(self, [gradient, hessian, count]: [Vector<S, f64>; 3]) -> Vector<S, f64> {
        let ([all_gradient, all_hessian, all_count], zero) = (self.total, count.constant(0.0));
        let (other_gradient, other_hessian) =
            (zero.constant(all_gradient) - gradient, zero.constant(all_hessian) - hessian);
        let fewer = count.min(zero.constant(all_count) - count);
        let mut is_allowed = zero.constant(self.min_count).less_equal(fewer)
            & zero.constant(self.min_hessian).less_equal(hessian.min(other_hessian));
        let (left, right) =
            (hessian + zero.constant(self.l2), other_hessian + zero.constant(self.l2));
        let (whole, both) = (all_hessian + self.l2, all_hessian + 2.0 * self.l2);
        let score = if self.is_bounded {
            let (left_step, left_drop) = self.bounded(gradient, left);
            let (right_step, right_drop) = self.bounded(other_gradient, right);
            let rise = zero.constant(self.direction) * (right_step - left_step);
            is_allowed &= zero.less_equal(rise);
            left_drop + right_drop
                - self.bounded(zero.constant(all_gradient), zero.constant(whole)).1
        } else {
            // The usual sum of three quotients, rearranged so that nothing cancels.
            let contrast = gradient * right - other_gradient * left;
            let penalty = all_gradient * all_gradient * self.l2 / (whole * both);
            contrast * contrast / (left * right * zero.constant(both)) - zero.constant(penalty)
        };
        Vector::select(is_allowed, score, zero)
    }

    /// A leaf's step within the bounds, and what it gains.
    #[inline(always)]
    fn bounded<S: Simd>(
        self,
        gradient: Vector<S, f64>,
        hessian: Vector<S, f64>,
    ) -> (Vector<S, f64>, Vector<S, f64>) {
        let (lower, upper) =
            (hessian.constant(self.bounds.lower), hessian.constant(self.bounds.upper));
        let step = (-gradient / hessian).max(lower).min(upper);
        (step, -step * (gradient + gradient + hessian * step))
    }
}

/// The running totals along one order of a feature's bins, and the score of each cut.
#[repr(align(64))]
struct Scan<const WORDS: usize> {
    lefts: [[i64; WORDS]; 256],
    scores: [f64; 256],
}

impl<const WORDS: usize> Scan<WORDS> {
    /// The first best cut above `floor` that sends `start` and a prefix of `records` left: the
    /// index of its last record, and its score.
    fn best(
        &mut self,
        terms: Terms,
        start: [i64; WORDS],
        records: &[[i64; WORDS]],
        floor: f64,
    ) -> Option<(usize, f64)> {
        let top = dispatch!(simd => self.score(simd, terms, start, records));
        let index = (top > floor).then(|| self.scores.iter().position(|&score| score == top))??;
        Some((index, top))
    }

    #[inline(always)]
    fn score<S: Simd>(
        &mut self,
        simd: S,
        terms: Terms,
        mut sum: [i64; WORDS],
        records: &[[i64; WORDS]],
    ) -> f64 {
        for (left, record) in self.lefts.iter_mut().zip(records) {
            sum = std::array::from_fn(|word| sum[word].wrapping_add(record[word]));
            *left = sum;
        }
        // The last cut is repeated to fill a vector; a repeat never wins.
        let lanes = Vector::<S, f64>::LEN;
        let len = records.len().next_multiple_of(lanes);
        self.lefts[records.len()..len].fill(sum);
        let mut top = Vector::splat(simd, 0.0);
        for (lefts, scores) in
            self.lefts[..len].chunks_exact(lanes).zip(self.scores.chunks_exact_mut(lanes))
        {
            let score = terms.score(terms.grid.unpack_vector(simd, lefts));
            score.store(scores);
            top = top.max(score);
        }
        top.reduce_max()
    }
}

impl Search<'_> {
    /// The best split of `features`, and the record of its left side. The first of equals wins.
    pub(super) fn best(&self, histogram: &[i64], features: &[u32]) -> Option<Found> {
        const SHARE: usize = 32;
        let found =
            prange(features.par_chunks(SHARE)).cost(250.0 * SHARE as f64).map(
                |features| match self.grid.words {
                    1 => self.best_of::<1>(histogram, features),
                    _ => self.best_of::<2>(histogram, features),
                },
            );
        let later_if_better = |a: Found, b: Found| if b.0.gain > a.0.gain { b } else { a };
        let (mut split, left) = found.into_iter().flatten().reduce(later_if_better)?;
        split.gain *= self.grid.gradient_step / self.grid.hessian_step * self.grid.gradient_step;
        Some((split, left))
    }

    fn best_of<const WORDS: usize>(&self, histogram: &[i64], features: &[u32]) -> Option<Found> {
        let (grid, rules) = (self.grid, self.rules);
        let per_value = grid.hessian_step / grid.gradient_step;
        let in_steps = |bound: f64| if bound.is_finite() { bound * per_value } else { bound };
        let mut terms = Terms {
            grid,
            total: grid.unpack::<WORDS>(std::array::from_fn(|word| self.total[word])),
            l2: rules.l2_regularization / grid.hessian_step,
            min_hessian: (rules.min_hessian / grid.hessian_step).max(1.0),
            min_count: rules.min_samples_leaf.max(1) as f64,
            bounds: Bounds {
                lower: in_steps(self.bounds.lower),
                upper: in_steps(self.bounds.upper),
            },
            direction: 0.0,
            is_bounded: false,
        };
        let mut scan = Scan { lefts: [[0; WORDS]; 256], scores: [0.0; 256] };
        let mut best: Option<Found> = None;
        for feature in features.iter().map(|&feature| feature as usize) {
            let records = &histogram.as_chunks::<WORDS>().0[feature * STRIDE..][..256];
            terms.direction = self.monotonic.get(feature).map_or(0.0, |&sign| sign.into());
            terms.is_bounded = terms.direction != 0.0 || self.bounds != Bounds::NONE;
            let floor = best.map_or(0.0, |(split, _)| split.gain);
            let found = match self.bins.categories(feature) {
                Some(known) => self.categorical(&mut scan, terms, records, known.len(), floor),
                None => numeric(&mut scan, terms, records, self.bins.edges(feature), floor),
            };
            let Some((mut split, left)) = found else { continue };
            if records[usize::from(MISSING_BIN)] == [0; WORDS] {
                split.missing_go_to_left = 2.0 * split.left_samples as f64 > terms.total[2];
            }
            best = Some((Split { feature, ..split }, left));
        }
        best
    }

    /// Ranks the categories by their step, and takes up to half of them from either end.
    fn categorical<const WORDS: usize>(
        &self,
        scan: &mut Scan<WORDS>,
        terms: Terms,
        records: &[[i64; WORDS]],
        categories: usize,
        mut floor: f64,
    ) -> Option<Found> {
        let smoothing = self.rules.category_smoothing / self.grid.hessian_step;
        let min_hessian = MIN_CATEGORY_ROWS * terms.total[1] / terms.total[2];
        let ranked = (0..categories).chain([MISSING_BIN.into()]).filter_map(|bin| {
            let [gradient, hessian, _] = terms.grid.unpack(records[bin]);
            (hessian >= min_hessian).then_some((gradient / (hessian + smoothing), bin))
        });
        let mut ranked: Vec<(f64, usize)> = ranked.collect();
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut best = None;
        for _ in 0..2 {
            let half = &ranked[..ranked.len().div_ceil(2)];
            let ordered: Vec<[i64; WORDS]> = half.iter().map(|&(_, bin)| records[bin]).collect();
            if let Some((last, score)) = scan.best(terms, [0; WORDS], &ordered, floor) {
                let mut set = [0; 4];
                half[..=last].iter().for_each(|&(_, bin)| set[bin / 64] |= 1 << (bin % 64));
                let missing_go_to_left = set[3] >> 63 == 1;
                set[3] &= u64::MAX >> 1;
                let (split, left) = found(terms, scan.lefts[last], score, missing_go_to_left);
                (best, floor) = (Some((Split { categories: Some(set), ..split }, left)), score);
            }
            ranked.reverse();
        }
        best
    }
}

fn numeric<const WORDS: usize>(
    scan: &mut Scan<WORDS>,
    terms: Terms,
    records: &[[i64; WORDS]],
    edges: &[f64],
    mut floor: f64,
) -> Option<Found> {
    let missing = records[usize::from(MISSING_BIN)];
    let starts = [[0; WORDS], missing];
    let mut best = None;
    for (side, &start) in starts[..1 + usize::from(missing != starts[0])].iter().enumerate() {
        if let Some((bin, score)) = scan.best(terms, start, &records[..=edges.len()], floor) {
            let (split, left) = found(terms, scan.lefts[bin], score, side == 1);
            let threshold = edges.get(bin).copied().unwrap_or(f64::INFINITY);
            (best, floor) = (Some((Split { threshold, ..split }, left)), score);
        }
    }
    best
}

/// A split that still lacks its feature and its test.
fn found<const WORDS: usize>(
    terms: Terms,
    left: [i64; WORDS],
    score: f64,
    missing_go_to_left: bool,
) -> Found {
    let left_samples = terms.grid.unpack(left)[2] as usize;
    let split = Split {
        feature: 0,
        threshold: 0.0,
        categories: None,
        missing_go_to_left,
        left_samples,
        gain: score,
    };
    (split, widen(&left))
}
