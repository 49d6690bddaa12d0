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
    /// A little less than each point's key to the origin, and then infinities.
    biases: Vec<f64>,
    /// What is left of a sum once all that rounding may add is taken off.
    share: f64,
}

impl Postings {
    pub(super) fn new<M: Measure>(points: &Points<'_>, scale: f64) -> Self {
        let rows = (0..points.len()).map(|row| place::<M>(&points.entries(row), scale));
        let placed = SparseRows::new(rows, points.width());
        let share = 1.0 - 4.0 * (points.width() as f64 + 8.0) * f64::EPSILON;
        let mut by_column = Vec::with_capacity(points.stored());
        let mut biases = vec![f64::INFINITY; points.len().next_multiple_of(BLOCK)];
        for (point, bias) in (0..points.len() as u32).zip(&mut biases) {
            let row = placed.row(point as usize);
            by_column.extend(row.iter().map(|&(column, value)| (column, point, value)));
            *bias = share * own_terms::<M>(row) - f64::MIN_POSITIVE;
        }
        by_column.sort_by_key(|entry| entry.0);
        Self { placed, by_column, biases, share }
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
        let bias = self.share * own_terms::<M>(&query);
        // So far out, the sums would overflow; no point is ruled out for such a query.
        let (bias, shared) = if bias < 1e300 { (bias, &query[..]) } else { (f64::MIN, &[][..]) };
        let mut sums = self.biases[..end.next_multiple_of(BLOCK)].to_vec();
        for &(column, value) in shared {
            let first = self.by_column.partition_point(|entry| entry.0 < column);
            let entries = self.by_column[first..].iter();
            for &(_, point, other) in entries.take_while(|at| at.0 == column && at.1 < end as u32) {
                // punchcut: allow(bounds-check) a scatter
                sums[point as usize] += M::term(value - other) - M::term(value) - M::term(other);
            }
        }
        dispatch!(simd => for (block, sums) in sums.as_chunks::<BLOCK>().0.iter().enumerate() {
            for slot in ones(at_most(simd, sums, reduction.bound() - bias)) {
                let point = block * BLOCK + slot;
                if point < end && sums[slot % BLOCK] <= reduction.bound() - bias {
                    reduction.consider(point as u32, || key::<M>(&query, self.placed.row(point)));
                }
            }
        });
    }
}

/// The entries whose differences make up a key, without zeros.
fn place<M: Measure>(row: &[Entry], scale: f64) -> Vec<Entry> {
    let values = || row.iter().map(|entry| entry.1).collect::<Vec<_>>();
    let factor = if M::IS_ANGULAR { inverse_length(&values()) } else { scale };
    let mut placed: Vec<Entry> = row.iter().map(|entry| (entry.0, entry.1 * factor)).collect();
    placed.retain(|entry| entry.1 != 0.0);
    placed
}

fn own_terms<M: Measure>(row: &[Entry]) -> f64 {
    row.iter().fold(0.0, |sum, entry| sum + M::term(entry.1))
}

/// The exact key of two placed rows.
fn key<M: Measure>(mut a: &[Entry], mut b: &[Entry]) -> f64 {
    let (mut sum, mut is_disjoint) = (0.0, true);
    while let (Some(left), Some(right)) = (a.first(), b.first()) {
        let (takes_left, takes_right) = (left.0 <= right.0, right.0 <= left.0);
        let taken = |value: f64, takes| f64::from_bits(value.to_bits() & u64::wrapping_neg(takes));
        sum += M::term(taken(left.1, takes_left.into()) - taken(right.1, takes_right.into()));
        is_disjoint &= takes_left != takes_right;
        (a, b) = (&a[takes_left.into()..], &b[takes_right.into()..]);
    }
    // Right angles are common here, and rounding must not break their ties.
    if M::IS_ANGULAR && is_disjoint { 2.0 } else { sum + own_terms::<M>(a) + own_terms::<M>(b) }
}
