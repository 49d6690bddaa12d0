//! Sparse points by column, so that a query meets only the values that share a column with its own.

use punchcut::simd::dispatch;

use super::blocks::{BLOCK, at_most, ones};
use super::metric::{Measure, inverse_length};
use super::points::{Entry, Points, SparseRows};
use super::reduction::Reduction;

#[derive(Clone, Debug)]
pub(super) struct Postings {
    placed: SparseRows,
    /// Each entry's column, point and value, in that order.
    by_column: Vec<(u32, u32, f64)>,
    /// Each point's key to the origin, and then infinities.
    own_terms: Vec<f64>,
    /// Rounding moves a sum by less than this share of the two rows' own terms.
    slack: f64,
}

impl Postings {
    pub(super) fn new<M: Measure>(points: &Points<'_>, scale: f64) -> Self {
        let rows = (0..points.len()).map(|row| place::<M>(&points.entries(row), scale));
        let placed = SparseRows::new(rows, points.width());
        let slack = 4.0 * (points.width() as f64 + 8.0) * f64::EPSILON;
        let mut by_column = Vec::with_capacity(points.stored());
        let mut sums = vec![f64::INFINITY; points.len().next_multiple_of(BLOCK)];
        for (point, sum) in (0..points.len() as u32).zip(&mut sums) {
            let row = placed.row(point as usize);
            by_column.extend(row.iter().map(|&(column, value)| (column, point, value)));
            *sum = own_terms::<M>(row);
        }
        by_column.sort_by_key(|entry| entry.0);
        Self { placed, by_column, own_terms: sums, slack }
    }

    /// Offers `reduction` each point below `end` that is within its bound.
    pub(super) fn search<M: Measure>(
        &self,
        query: &[Entry],
        scale: f64,
        end: usize,
        reduction: &mut impl Reduction,
    ) {
        let query = place::<M>(query, scale);
        let own = own_terms::<M>(&query);
        // So far out, the sums would overflow; every point is measured for such a query.
        let (is_near, mut sums) =
            (own < 1e300, self.own_terms[..end.next_multiple_of(BLOCK)].to_vec());
        for &(column, value) in query.iter().filter(|_| is_near) {
            let first = self.by_column.partition_point(|entry| entry.0 < column);
            let entries = self.by_column[first..].iter();
            for &(_, point, other) in entries.take_while(|at| at.0 == column && at.1 < end as u32) {
                // punchcut: allow(bounds-check) a scatter
                sums[point as usize] += M::term(value - other) - M::term(value) - M::term(other);
            }
        }
        // A point's own terms are at most twice the query's and the key together.
        let limit = |bound: f64| {
            let error = self.slack * (3.0 * own + 2.0 * bound) + f64::MIN_POSITIVE;
            if is_near { bound + error - own } else { f64::INFINITY }
        };
        let key = |point: usize, sum: f64| {
            // Right angles are common here, and rounding must not break their ties.
            if M::IS_ANGULAR && self.own_terms.get(point) == Some(&sum) {
                2.0
            } else if is_near && own + sum >= 0.25 * own {
                // No more than a few bits have cancelled.
                own + sum
            } else {
                merged_key::<M>(&query, self.placed.row(point))
            }
        };
        dispatch!(simd => for (block, sums) in sums.as_chunks::<BLOCK>().0.iter().enumerate() {
            for slot in ones(at_most(simd, sums, limit(reduction.bound()))) {
                let point = block * BLOCK + slot;
                if point < end {
                    reduction.consider(point as u32, || key(point, sums[slot % BLOCK]));
                }
            }
        });
    }
}

/// The entries whose differences make up a key, without zeros.
fn place<M: Measure>(row: &[Entry], scale: f64) -> Vec<Entry> {
    let values = || row.iter().map(|entry| entry.1).collect::<Vec<_>>();
    let factor = if M::IS_ANGULAR { inverse_length(&values()) } else { scale };
    let mut placed: Vec<Entry> =
        row.iter().map(|entry| (entry.0, (entry.1 * factor).clamp(f64::MIN, f64::MAX))).collect();
    placed.retain(|entry| entry.1 != 0.0);
    placed
}

fn own_terms<M: Measure>(row: &[Entry]) -> f64 {
    row.iter().fold(0.0, |sum, entry| sum + M::term(entry.1))
}

/// The key of two placed rows, difference by difference.
fn merged_key<M: Measure>(a: &[Entry], b: &[Entry]) -> f64 {
    differences(a, b).fold(0.0, |sum, difference| sum + M::term(difference))
}

/// The difference of two rows in each column that either has.
pub(super) fn differences<'a>(mut a: &'a [Entry], mut b: &'a [Entry]) -> impl Iterator<Item = f64> {
    const END: Entry = (u32::MAX, 0.0);
    std::iter::from_fn(move || {
        a.first().or(b.first())?;
        let (left, right) = (a.first().unwrap_or(&END), b.first().unwrap_or(&END));
        let (takes_left, takes_right) = (left.0 <= right.0, right.0 <= left.0);
        // punchcut: allow(bounds-check) a merge's cursors, which the columns advance
        (a, b) = (&a[takes_left.into()..], &b[takes_right.into()..]);
        Some(if takes_left { left.1 } else { 0.0 } - if takes_right { right.1 } else { 0.0 })
    })
}
