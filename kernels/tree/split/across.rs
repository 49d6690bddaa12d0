//! The search of several features at once, a lane each, with no order among the rows.
//!
//! It suits drawn thresholds, which need no order, and nodes so small that trying every row as the
//! threshold costs less than sorting. Its sums are exact, so it finds what a scan would.

use punchcut::simd::{Lanes, Simd, SimdMask, Vector, dispatch};

use super::Strategy;
use super::partitioner::drawn_threshold;
use crate::tree::derive_seed;

/// The features of one pass.
pub(super) const GROUP: usize = 8;
/// The most rows for which every row is tried as the threshold.
pub(super) const SMALL_NODE: usize = 16;

/// A number for each feature of a group.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Group(pub(super) [f64; GROUP]);

/// Whether a node's `features`, one group's worth, are quicker to search together than in turn.
#[inline]
pub(super) fn pays(strategy: Strategy, rows: usize, features: usize) -> bool {
    match (strategy, features) {
        (Strategy::Best, ..3) => rows <= SMALL_NODE / 2,
        (Strategy::Best, _) => rows <= SMALL_NODE,
        (Strategy::Random, ..3) => rows <= 64,
        // The values then stay in the second-level cache.
        (Strategy::Random, _) => rows <= 8192,
    }
}

/// Cuts to score. Each sends left the rows whose value is up to its limit.
#[derive(Clone, Copy)]
pub(crate) struct GroupCuts<'a> {
    /// By position.
    pub(super) values: &'a [Group],
    pub(super) limits: &'a [Group],
    pub(super) features: usize,
    pub(super) min_samples_leaf: usize,
}

/// Each feature's best cut, and the lowest of equal ones.
#[derive(Default)]
pub(crate) struct Offers {
    /// -∞ if it has none.
    pub(super) scores: Group,
    pub(super) limits: Group,
    pub(super) left_samples: Group,
}

impl Offers {
    /// The lane with the top score. Of equal ones, that of the feature that `seed` ranks lowest.
    #[inline(never)]
    pub(super) fn winner(&self, features: &[u32], seed: u64) -> usize {
        let (mut winner, mut top, mut lowest) = (0, f64::NEG_INFINITY, u64::MAX);
        for (lane, (&feature, &score)) in features.iter().zip(&self.scores.0).enumerate() {
            let rank = derive_seed(seed, feature as usize);
            let wins = (score > top) | (score == top) & (rank < lowest);
            winner = std::hint::select_unpredictable(wins, lane, winner);
            lowest = std::hint::select_unpredictable(wins, rank, lowest);
            top = if score > top { score } else { top };
        }
        winner
    }
}

/// The first lane of each vector that holds some of `features`.
#[inline(always)]
pub(super) fn parts<S: Simd>(features: usize) -> impl Iterator<Item = usize> {
    let lanes = Vector::<S, f64>::LEN;
    (0..features.div_ceil(lanes).min(GROUP / lanes)).map(move |part| part * lanes)
}

/// The least and the largest value of each of the first `features`; `None` if one is NaN.
#[inline(never)]
pub(super) fn ranges(values: &[Group], features: usize) -> Option<[Group; 2]> {
    #[inline(always)]
    fn on<S: Simd>(simd: S, values: &[Group], features: usize) -> Option<[Group; 2]> {
        let (mut ranges, mut missing) = ([Group::default(); 2], 0);
        for at in parts::<S>(features) {
            let mut least = Vector::load(simd, &values[0].0[at..]);
            let (mut most, mut is_missing) = (least, least.is_nan());
            for row in values {
                let row = Vector::load(simd, &row.0[at..]);
                (least, most, is_missing) =
                    (least.min(row), most.max(row), is_missing | row.is_nan());
            }
            least.store(&mut ranges[0].0[at..]);
            most.store(&mut ranges[1].0[at..]);
            missing |= is_missing.to_bitmask() << at;
        }
        (missing & ((1 << features) - 1) == 0).then_some(ranges)
    }
    dispatch!(simd => on(simd, values, features))
}

/// How far along its range the threshold of `feature` is drawn, from 0 to below 1.
#[inline]
pub(super) fn unit_draw(seed: u64, feature: usize) -> f64 {
    (derive_seed(!seed, feature) >> 11) as i64 as f64 / (1_u64 << 53) as f64
}

/// A threshold drawn in each feature's range.
#[inline(never)]
pub(super) fn drawn_limits([least, most]: &[Group; 2], features: &[u32], seed: u64) -> Group {
    let mut limits = Group::default();
    for (lane, &feature) in (0..GROUP).zip(features) {
        let draw = unit_draw(seed, feature as usize);
        limits.0[lane] = drawn_threshold(least.0[lane], most.0[lane], draw);
    }
    limits
}

/// The positions of a row at `limit`, and of one with the next larger value.
#[inline(never)]
pub(super) fn neighbours(values: &[Group], lane: usize, limit: f64) -> [usize; 2] {
    let (mut lower, mut upper, mut next) = (0, 0, f64::INFINITY);
    for (position, row) in values.iter().enumerate() {
        let value = row.0[lane];
        lower = std::hint::select_unpredictable(value == limit, position, lower);
        let is_nearer = (value > limit) & (value < next);
        (upper, next) =
            std::hint::select_unpredictable(is_nearer, (position, value), (upper, next));
    }
    [lower, upper]
}
