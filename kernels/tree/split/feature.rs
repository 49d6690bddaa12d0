//! The best split of one feature, from the cuts along its column.

use super::partitioner::{Column, NodeRows, Partitioner};
use super::scorer::{Buffers, Cuts, Scorer};
use super::sort::{Entry, NEW_VALUE, POSITION, position};
use crate::tree::Split;

/// Which end of a column a run of cuts starts from.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Low,
    High,
    /// The one cut that takes the missing values alone.
    Missing,
}

pub(super) struct FeatureSearch<'a, P, S> {
    pub(super) partitioner: &'a P,
    pub(super) scorer: &'a S,
    pub(super) node: NodeRows<'a>,
    pub(super) feature: usize,
    pub(super) direction: i8,
    pub(super) min_samples_leaf: usize,
}

impl<P: Partitioner, S: Scorer> FeatureSearch<'_, P, S> {
    /// The best split that scores above `floor`, with its score for a gain. Of equal ones it takes
    /// one that sends missing values right, and then the lowest threshold.
    #[inline]
    pub(super) fn best(
        &self,
        column: &Column<'_>,
        mut floor: f64,
        (run, buffers): (&mut Vec<Entry>, &mut Buffers),
    ) -> Option<Split> {
        const RUNS: [(End, bool); 5] = [
            (End::Low, false),
            (End::High, false),
            (End::Missing, false),
            (End::Low, true),
            (End::High, true),
        ];
        let (rows, missing) = (self.node.rows.len(), column.missing.len());
        let mut best = None;
        for &(end, missing_go_to_left) in &RUNS[..if missing == 0 { 2 } else { 5 }] {
            let values = match end {
                End::Low => column.low,
                End::High => column.high,
                End::Missing if column.threshold.is_some_and(f64::is_finite) => continue,
                End::Missing => &[],
            };
            let carried = if missing_go_to_left == (end == End::Low) { missing } else { 0 };
            // Each side keeps a present value, unless the missing ones are cut off alone.
            let fewest = usize::from(end != End::Missing);
            let first = (carried + fewest).max(self.min_samples_leaf);
            let most = values.len().min((rows - missing).saturating_sub(1));
            let last = (carried + most).min(rows - self.min_samples_leaf);
            if first > last {
                continue;
            }
            let entries = if end == End::Low && carried == 0 {
                values
            } else {
                arrange(&column.missing[..carried], values, end, run)
            };
            let direction = if end == End::Low { self.direction } else { -self.direction };
            let cuts =
                Cuts { entries, first, last, prefers_last: end != End::Low, direction, floor };
            if let Some(cut) = self.scorer.best(cuts, buffers) {
                floor = cut.score;
                best = Some((end, missing_go_to_left, cut.len, cut.len - carried));
            }
        }
        let (end, missing_go_to_left, len, taken) = best?;
        let left_samples = if end == End::Low { len } else { rows - len };
        let threshold = column.threshold.unwrap_or_else(|| self.threshold(column, end, taken));
        let split = Split::complete(self.feature, threshold, [left_samples, rows], floor);
        Some(if missing > 0 { Split { missing_go_to_left, ..split } } else { split })
    }

    /// The threshold that cuts `taken` present values off one end.
    fn threshold(
        &self,
        Column { low, high, missing, .. }: &Column<'_>,
        end: End,
        taken: usize,
    ) -> f64 {
        let present = self.node.rows.len() - missing.len();
        let row_at = |place: usize| {
            let entry =
                low.get(place).or_else(|| high.get(place.checked_sub(present - high.len())?));
            entry.map(|&entry| self.node.rows[position(entry)])
        };
        let below = match end {
            End::Low => taken,
            End::High => present - taken,
            End::Missing => return f64::INFINITY,
        };
        self.partitioner.threshold(self.feature, [row_at(below - 1), row_at(below)])
    }
}

/// The missing entries, and then `values` from one end.
fn arrange<'a>(
    missing: &[Entry],
    values: &[Entry],
    end: End,
    run: &'a mut Vec<Entry>,
) -> &'a [Entry] {
    run.clear();
    run.extend(missing.iter().map(|entry| entry & POSITION));
    if end == End::Low {
        run.extend_from_slice(values);
    } else {
        run.extend(values.last().map(|entry| entry & POSITION));
        run.extend(values.windows(2).rev().map(|pair| pair[0] & POSITION | pair[1] & NEW_VALUE));
    }
    run
}
