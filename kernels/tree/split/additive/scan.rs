//! The hot loop: running totals along a feature, and the criterion on a vector of cuts at a time.
//!
//! Totals are written at every entry and kept only where a cut may fall, so ties cost no branch.

use punchcut::simd::{Lanes, Simd, Vector, dispatch, prefetch, prefix_sums};

use super::Cells;
use crate::tree::split::scorer::{Cut, Cuts, STEPS};
use crate::tree::split::sort::position;
use crate::tree::{Criterion, Side};

/// Entries are read this many at a time, and cuts are scored once there are as many.
const BATCH: usize = 120;
/// The rows of a larger node outgrow the second-level cache.
const CACHED_ROWS: usize = 1 << 16;
const SLOTS: usize = 256;
/// Integers below 2⁵², added to the bits of this number, add to its value.
const BIAS: f64 = (1_u64 << 52) as f64;

#[repr(align(64))]
#[derive(Clone, Copy)]
struct Slots([f64; SLOTS]);

pub(crate) struct ScanBuffers {
    /// For each cut its first side's weight and sum, both with [`BIAS`], its score and its length.
    weights: Slots,
    sums: Slots,
    scores: Slots,
    lens: [u32; SLOTS],
    /// With several columns, what each gains from one cut to the next. Zero between scans.
    increments: Vec<Slots>,
    carried: Vec<f64>,
}

impl Default for ScanBuffers {
    fn default() -> Self {
        let zeros = Slots([0.0; SLOTS]);
        let (increments, carried) = (Vec::new(), Vec::new());
        Self { weights: zeros, sums: zeros, scores: zeros, lens: [0; SLOTS], increments, carried }
    }
}

#[inline]
pub(super) fn best<C: Criterion>(
    criterion: C,
    cells: &Cells,
    cuts: Cuts<'_>,
    buffers: &mut ScanBuffers,
) -> Option<Cut> {
    if cells.amounts.is_empty() {
        return dispatch!(simd => scan::<_, C, false>(simd, criterion, cells, cuts, buffers));
    }
    if buffers.increments.len() < cells.totals.len() {
        buffers.increments.resize(cells.totals.len(), Slots([0.0; SLOTS]));
    }
    buffers.carried.clear();
    buffers.carried.resize(cells.totals.len(), 0.0);
    dispatch!(simd => scan::<_, C, true>(simd, criterion, cells, cuts, buffers))
}

#[inline(always)]
fn scan<S: Simd, C: Criterion, const IS_WIDE: bool>(
    simd: S,
    criterion: C,
    cells: &Cells,
    cuts: Cuts<'_>,
    buffers: &mut ScanBuffers,
) -> Option<Cut> {
    let mut running = Running::<IS_WIDE> { weight: BIAS.to_bits(), sum: BIAS.to_bits(), slot: 0 };
    let pairs = cells.pairs.as_slice();
    for &entry in &cuts.entries[..cuts.first] {
        running.add(entry, pairs, cells, buffers);
    }
    let (mut best, mut start) = (None, cuts.first);
    let end = cuts.entries.len().min(cuts.last + 1);
    loop {
        let stop = end.min(start + BATCH);
        // punchcut: allow(bounds-check) once a batch, and the gathers of `add`
        for (len, &entry) in (start..).zip(&cuts.entries[start..stop]) {
            running.note(len, buffers);
            running.slot += (entry >> 31) as usize;
            running.add(entry, pairs, cells, buffers);
        }
        start = stop;
        if start == end && cuts.last == end {
            running.note(end, buffers);
            running.slot += 1;
        }
        if pairs.len() > CACHED_ROWS {
            // The next batch's rows arrive while this one is scored.
            // punchcut: allow(bounds-check) once a batch
            for &entry in &cuts.entries[start..end.min(start + BATCH)] {
                prefetch(pairs.as_ptr().wrapping_add(position(entry)));
            }
        }
        if start == end || running.slot >= BATCH {
            let count = std::mem::take(&mut running.slot);
            // punchcut: allow(bounds-check) once a vector of cuts and column
            let top =
                score::<S, C, IS_WIDE>(simd, criterion, cells, cuts.direction, count, buffers);
            if cuts.improves(top, best) {
                // punchcut: allow(bounds-check) once a batch
                let mut scores = buffers.scores.0[..count].iter();
                let is_top = |&score: &f64| score == top;
                let slot = if cuts.prefers_last {
                    scores.rposition(is_top)
                } else {
                    scores.position(is_top)
                };
                // punchcut: allow(bounds-check) once a batch
                best = slot.map(|slot| Cut { len: buffers.lens[slot] as usize, score: top });
            }
        }
        if start == end {
            return best;
        }
    }
}

struct Running<const IS_WIDE: bool> {
    weight: u64,
    sum: u64,
    /// Where the next cut goes.
    slot: usize,
}

impl<const IS_WIDE: bool> Running<IS_WIDE> {
    #[inline(always)]
    fn add(&mut self, entry: u32, pairs: &[[u64; 2]], cells: &Cells, buffers: &mut ScanBuffers) {
        // punchcut: allow(bounds-check) a gather, from the entry's position
        let [weight, amount] = pairs[position(entry)];
        self.weight += weight;
        self.sum += amount;
        if IS_WIDE {
            // punchcut: allow(bounds-check) a gather of the row, and a scatter to its columns
            for &(column, amount) in
                &cells.amounts[position(entry) * cells.outputs..][..cells.outputs]
            {
                buffers.increments[column as usize].0[self.slot % SLOTS] += amount;
            }
        }
    }

    #[inline(always)]
    fn note(&self, len: usize, buffers: &mut ScanBuffers) {
        buffers.weights.0[self.slot % SLOTS] = f64::from_bits(self.weight);
        buffers.lens[self.slot % SLOTS] = len as u32;
        if !IS_WIDE {
            buffers.sums.0[self.slot % SLOTS] = f64::from_bits(self.sum);
        }
    }
}

/// Scores the first `count` cuts, and returns the top score.
#[inline(always)]
fn score<S: Simd, C: Criterion, const IS_WIDE: bool>(
    simd: S,
    criterion: C,
    cells: &Cells,
    direction: i8,
    count: usize,
    buffers: &mut ScanBuffers,
) -> f64 {
    let (lanes, zero) = (Vector::<S, f64>::LEN, Vector::splat(simd, 0.0));
    let (bias, never) = (zero.constant(BIAS), zero.constant(f64::NEG_INFINITY));
    let (unit, sum_unit) = (zero.constant(1.0 / STEPS), zero.constant(cells.sum_unit));
    let mut unscored = zero.constant(count as f64)
        - Vector::from_fn(
            simd,
            #[inline(always)]
            |lane| lane as f64,
        );
    let hidden_zero = if IS_WIDE { std::hint::black_box(0.0) } else { 0.0 };
    let (mut top, mut at) = (never, 0);
    // The slot after the last cut holds increments too, which must be carried on.
    while at < count + usize::from(IS_WIDE) {
        let is_cut = zero.less(unscored);
        // Stale lanes get harmless totals, which keep a logarithm on its fast path.
        let total = zero.constant(cells.total_weight);
        // punchcut: allow(bounds-check) once a vector of cuts
        let weight = Vector::load(simd, &buffers.weights.0[at..]) - bias;
        let weight = Vector::select(is_cut, weight, total * zero.constant(0.5));
        let is_heavy = zero.constant(cells.min_leaf).less_equal(weight.min(total - weight));
        let mut left = Side { sum: zero, weight: weight * unit };
        let mut right = Side { sum: zero, weight: (total - weight) * unit };
        let mut gain = zero;
        for column in 0..if IS_WIDE { cells.totals.len() } else { 1 } {
            // punchcut: allow(bounds-check) once a vector of cuts and column
            let sum = if IS_WIDE {
                let increments = &mut buffers.increments[column].0[at..];
                let sum = Vector::<S, f64>(prefix_sums(
                    Vector::<S, f64>::load(simd, increments).0,
                    hidden_zero,
                )) + zero.constant(buffers.carried[column]);
                zero.store(increments);
                buffers.carried[column] = sum.0[lanes - 1];
                sum
            } else {
                Vector::select(is_cut, Vector::load(simd, &buffers.sums.0[at..]) - bias, zero)
            };
            left.sum = sum * sum_unit;
            right.sum = (zero.constant(cells.totals[column]) - sum) * sum_unit;
            gain = gain + criterion.gain(left, right);
        }
        let mut is_allowed = is_cut & is_heavy;
        if direction != 0 {
            let (first, second) = (left.sum / left.weight, right.sum / right.weight);
            let (low, high) = if direction > 0 { (first, second) } else { (second, first) };
            is_allowed = is_allowed
                & zero.constant(cells.bounds[0]).less_equal(low)
                & low.less_equal(high)
                & high.less_equal(zero.constant(cells.bounds[1]));
        }
        let gain = Vector::select(is_allowed, gain, never);
        gain.store(&mut buffers.scores.0[at..]);
        top = top.max(gain);
        (at, unscored) = (at + lanes, unscored - zero.constant(lanes as f64));
    }
    top.reduce_max()
}
