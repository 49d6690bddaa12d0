//! What the splitter asks of a layout of `x`.

use std::ops::Range;
use std::sync::Arc;

use punchcut::prelude::*;

use super::across::Group;
use super::sort::{Entry, MISSING, Sorter};
use super::sparse::SparseColumns;
use crate::histogram::BinnedColumns;
use crate::tree::Split;

/// Marks a move to the right child; the other bits are the row's position there.
pub(super) const GOES_RIGHT: u32 = 1 << 31;

/// A node: a range of the splitter's rows.
#[derive(Clone)]
pub(crate) struct Span {
    pub(crate) range: Range<usize>,
    /// For sparse data, the non-zeros of this node or of an ancestor.
    pub(super) columns: Option<Arc<SparseColumns>>,
}

#[derive(Clone, Copy)]
pub(crate) struct NodeRows<'a> {
    pub(super) span: &'a Span,
    /// The row of `x` at each position, ascending.
    pub(super) rows: &'a [u32],
}

/// One feature in one node. Rows in none of the three lists lie between `low` and `high`, and are
/// not cut apart.
#[derive(Default)]
pub(crate) struct Column<'a> {
    pub(super) low: &'a [Entry],
    pub(super) high: &'a [Entry],
    pub(super) missing: &'a [Entry],
    /// A drawn threshold, which the end of `low` or the start of `high` stands for.
    pub(super) threshold: Option<f64>,
}

impl<'a> Column<'a> {
    /// From a sorted entry for every row.
    #[inline]
    pub(super) fn whole(entries: &'a [Entry]) -> Self {
        let present = match entries.last() {
            Some(last) if last & MISSING == 0 => entries.len(),
            _ => entries.partition_point(|entry| entry & MISSING == 0),
        };
        let (low, missing) = entries.split_at(present);
        Self { low, missing, ..Self::default() }
    }
}

/// A request for a [`Column`].
#[derive(Clone, Copy)]
pub(crate) struct Pick {
    pub(super) feature: usize,
    /// Where the feature may stand among the span's sparse columns.
    pub(super) hint: usize,
    /// Asks for one threshold, this far from the node's least value to its largest.
    pub(super) draw: Option<f64>,
}

/// One thread's room to build a [`Column`] in.
#[derive(Default)]
pub(crate) struct Gather {
    pub(super) values: Vec<f64>,
    pub(super) bins: Vec<u8>,
    pub(super) entries: Vec<Entry>,
    pub(super) sorter: Sorter,
}

/// A node's rows as they move to its children.
pub(crate) struct Division<'a> {
    pub(super) range: Range<usize>,
    /// The rows, already in their new order.
    pub(super) rows: &'a [u32],
    /// For each old position the new one, with [`GOES_RIGHT`].
    pub(super) moves: &'a [u32],
    pub(super) left_samples: usize,
    pub(super) threads: usize,
}

/// A layout of `x`, which the trees of a model share.
pub(crate) trait Partitioner: Sync {
    /// What each growing tree keeps.
    type State: Default + Send + Sync;

    /// Whether it has `spread`.
    const SPREADS: bool = false;

    /// Writes the values of a group of `features` for each of `rows`.
    fn spread(&self, _rows: &[u32], _features: &[u32], _values: &mut [Group]) {}

    fn binned(&self) -> Option<&BinnedColumns> {
        None
    }

    /// Begins a tree on these ascending rows.
    fn start(&self, state: &mut Self::State, rows: &[u32], threads: usize) -> Span {
        let _ = (state, threads);
        Span { range: 0..rows.len(), columns: None }
    }

    /// Readies a node for calls to `column`.
    fn open(&self, _state: &mut Self::State, _span: &mut Span, _rows: &[u32]) {}

    fn column<'a>(
        &self,
        state: &'a Self::State,
        node: NodeRows<'_>,
        pick: Pick,
        gather: &'a mut Gather,
    ) -> Column<'a>;

    /// A threshold between the values of two rows, where `None` is a row that no list holds.
    fn threshold(&self, feature: usize, neighbours: [Option<u32>; 2]) -> f64;

    /// Sets the element for each position to 1 if its row goes right, and to 0 if not.
    fn sides(&self, state: &Self::State, node: NodeRows<'_>, split: &Split, sides: &mut [u32]);

    /// Follows the rows to the children.
    fn divide(&self, _state: &mut Self::State, _division: Division<'_>) {}
}

/// Halfway between two values, or the lower if they have no number between them.
pub(crate) fn between(lower: f64, upper: f64) -> f64 {
    Some(lower.midpoint(upper)).filter(|&middle| middle < upper).unwrap_or(lower)
}

/// The threshold at `draw` from `least` to just below `most`; infinite if they do not differ.
pub(super) fn drawn_threshold(least: f64, most: f64, draw: f64) -> f64 {
    let threshold = (least * (1.0 - draw) + most * draw).max(least);
    match least < most {
        true if threshold < most => threshold,
        true => least,
        false => f64::INFINITY,
    }
}

#[inline(always)]
pub(super) fn side(value: f64, split: &Split) -> u32 {
    u32::from((value > split.threshold) | (value.is_nan() & !split.missing_go_to_left))
}

/// How many of `threads` are worth waking for `cells` entries.
pub(super) fn threads_for(cells: usize, threads: usize) -> usize {
    (cells / 50_000).clamp(1, threads)
}

/// Runs `body` on each of `jobs`, a thread each.
pub(crate) fn on_threads<J: Send>(
    jobs: impl ExactSizeIterator<Item = J>,
    body: &(dyn Fn(J) + Sync),
) {
    if jobs.len() == 1 {
        jobs.for_each(body);
    } else {
        prange(jobs.collect::<Vec<J>>()).cost(1e6).for_each(body);
    }
}
