//! What the splitter asks of a criterion.
//!
//! Scorers round each row's weight and target to a grid of 2⁵¹ steps across its node. Sums on the
//! grid are exact in any order, so equal splits tie exactly, however the data is laid out.

use super::absolute::MedianBuffers;
use super::across::{GroupCuts, Offers};
use super::additive::{AcrossBuffers, BinBuffers, ScanBuffers};
use super::sort::Entry;
use crate::tree::Responses;
use crate::tree::grow::{Bounds, Summary};

/// What one tree is fitted to.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub(crate) y: &'a Responses,
    pub(crate) weights: Option<&'a [f64]>,
}

impl Sample<'_> {
    #[inline(always)]
    pub(super) fn weight(&self, row: u32) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row as usize])
    }

    #[inline(always)]
    pub(super) fn value(&self, row: u32, output: usize) -> f64 {
        self.y.values[row as usize * self.y.layout.outputs + output]
    }

    #[inline(always)]
    pub(super) fn label(&self, row: u32, output: usize) -> usize {
        self.y.labels[row as usize * self.y.layout.outputs + output] as usize
    }

    pub(super) fn total_weight(&self, rows: &[u32]) -> f64 {
        match self.weights {
            Some(weights) => rows.iter().map(|&row| weights[row as usize]).sum(),
            None => rows.len() as f64,
        }
    }

    /// The least and the largest target of an output.
    pub(super) fn extremes(&self, rows: &[u32], output: usize) -> (f64, f64) {
        rows.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &row| {
            let y = self.value(row, output);
            (if y < least { y } else { least }, if y > most { y } else { most })
        })
    }
}

/// What a node's cuts must respect.
#[derive(Clone, Copy)]
pub(crate) struct Demands {
    pub(super) weight: f64,
    pub(super) min_leaf_weight: f64,
    pub(super) bounds: Bounds,
}

/// Cuts to score. Each puts the first `first..=last` of `entries` on one side and the node's other
/// rows on the other, and falls before a new value or after the last entry.
#[derive(Clone, Copy)]
pub(crate) struct Cuts<'a> {
    pub(super) entries: &'a [Entry],
    pub(super) first: usize,
    pub(super) last: usize,
    /// Whether the last of equal cuts wins, rather than the first.
    pub(super) prefers_last: bool,
    /// 1 if the first side's value may not be the larger, -1 if not the smaller, and otherwise 0.
    pub(super) direction: i8,
    /// The score to beat.
    pub(super) floor: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub(super) len: usize,
    pub(super) score: f64,
}

impl Cuts<'_> {
    /// Whether a cut with `score` replaces `best`, which comes before it.
    #[inline(always)]
    pub(super) fn improves(&self, score: f64, best: Option<Cut>) -> bool {
        match best {
            None => score > self.floor,
            Some(best) => score > best.score || self.prefers_last && score == best.score,
        }
    }
}

/// The cuts between the bins of one feature.
#[derive(Clone, Copy)]
pub(crate) struct BinCuts<'a> {
    /// The bin of every row of `x`.
    pub(super) column: &'a [u8],
    pub(super) rows: &'a [u32],
    pub(super) min_samples_leaf: usize,
    pub(super) direction: i8,
    pub(super) floor: f64,
}

pub(crate) struct BinCut {
    /// The nearest bins on each side that have rows.
    pub(super) neighbours: [usize; 2],
    pub(super) left_samples: usize,
    pub(super) score: f64,
}

/// One thread's room for scoring.
#[derive(Default)]
pub(crate) struct Buffers {
    pub(super) across: AcrossBuffers,
    pub(super) bins: BinBuffers,
    pub(super) scan: ScanBuffers,
    pub(super) median: MedianBuffers,
}

pub(crate) trait Scorer: Send + Sync {
    /// Whether it has `best_of_group`.
    const SCORES_GROUPS: bool = false;

    fn describe(&mut self, sample: Sample<'_>, rows: &[u32], value: &mut [f64]) -> Summary;
    /// Readies a node for calls to `best`, and returns the gain that a score of 1 stands for.
    fn open(&mut self, sample: Sample<'_>, rows: &[u32], demands: Demands) -> f64;
    fn best(&self, cuts: Cuts<'_>, buffers: &mut Buffers) -> Option<Cut>;

    /// The best cut, if one beats the floor; the outer `None` if the rows must be put in order.
    fn best_of_bins(&self, _cuts: BinCuts<'_>, _buffers: &mut Buffers) -> Option<Option<BinCut>> {
        None
    }

    fn best_of_group(&self, _cuts: GroupCuts<'_>, _buffers: &mut Buffers) -> Option<Offers> {
        None
    }
}

/// The steps of the grid in a total of 1.
pub(super) const STEPS: f64 = (1_u64 << 51) as f64;

/// A power of two above `value` and at most twice it, kept where it and its inverse are normal.
pub(crate) fn power_above(value: f64) -> f64 {
    f64::from_bits(((value.to_bits() >> 52 & 0x7ff) + 1).clamp(1, 2045) << 52)
}

/// Rounds down, but keeps a positive amount positive.
#[inline(always)]
pub(crate) fn on_grid(steps: f64) -> u64 {
    (steps as i64).max(i64::from(steps > 0.0)) as u64
}

/// The weights of a node on the grid.
#[derive(Clone, Copy, Default)]
pub(super) struct WeightGrid {
    /// The weight that all the steps stand for.
    pub(super) span: f64,
    inverse: f64,
    /// The fewest steps in a leaf.
    pub(super) min_leaf: f64,
}

impl WeightGrid {
    pub(super) fn new(demands: Demands, rows: usize) -> Self {
        let span = power_above(demands.weight);
        // Each row may have lost a step to rounding, which must not rule out a leaf at the limit.
        let min_leaf = demands.min_leaf_weight / span * STEPS - rows as f64;
        Self { span, inverse: 1.0 / span, min_leaf }
    }

    #[inline(always)]
    pub(super) fn steps(self, weight: f64) -> u64 {
        ((weight * self.inverse * STEPS) as i64).max(1) as u64
    }
}

/// Maps the targets of a node into `[0, 1]`, with an origin for each output and one scale.
#[derive(Default)]
pub(super) struct TargetScale {
    origins: Vec<f64>,
    /// Half of what 1 stands for, since the whole can overflow.
    half_span: f64,
    factor: f64,
}

impl TargetScale {
    pub(super) fn fit(&mut self, sample: Sample<'_>, rows: &[u32], shifts: bool) {
        let mut half_range = 0.0_f64;
        self.origins.clear();
        for output in 0..sample.y.layout.outputs {
            let (least, most) = sample.extremes(rows, output);
            self.origins.push(if shifts { least } else { 0.0 });
            half_range = half_range.max(0.5 * most - 0.5 * self.origins[output]);
        }
        self.half_span = power_above(half_range);
        // At the very top of the range, the span falls short by up to four times.
        self.factor = if half_range < self.half_span { 1.0 } else { 0.25 } / self.half_span;
    }

    pub(super) fn span(&self) -> f64 {
        2.0 / self.factor
    }

    #[inline(always)]
    pub(super) fn apply(&self, y: f64, output: usize) -> f64 {
        (0.5 * y - 0.5 * self.origins[output]) * self.factor
    }

    pub(super) fn bounds(&self, bounds: Bounds) -> Bounds {
        Bounds { lower: self.apply(bounds.lower, 0), upper: self.apply(bounds.upper, 0) }
    }
}
