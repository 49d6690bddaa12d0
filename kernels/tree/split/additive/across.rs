//! The totals and the criterion for the cuts of several features at once.

use punchcut::simd::{Lanes, Simd, Vector, dispatch};

use super::Cells;
use crate::tree::split::across::{Group, GroupCuts, Offers, parts};
use crate::tree::split::scorer::STEPS;
use crate::tree::{Criterion, Side};

#[derive(Default)]
pub(crate) struct AcrossBuffers {
    pairs: Vec<[f64; 2]>,
    /// For each limit the left side's count, its weight, and its sum in each column.
    totals: Vec<Group>,
}

#[inline]
pub(super) fn best<C: Criterion>(
    criterion: C,
    cells: &Cells,
    cuts: GroupCuts<'_>,
    buffers: &mut AcrossBuffers,
) -> Offers {
    let totals = buffers.add_up(cells, cuts);
    dispatch!(simd => score(simd, criterion, cells, cuts, totals))
}

impl AcrossBuffers {
    fn add_up(&mut self, cells: &Cells, cuts: GroupCuts<'_>) -> &[Group] {
        let len = cuts.limits.len() * (2 + cells.totals.len());
        if self.totals.len() < len {
            self.totals.resize(len, Group::default());
        }
        dispatch!(simd => self.add_up_on(simd, cells, cuts));
        &self.totals[..len]
    }

    #[inline(always)]
    fn add_up_on<S: Simd>(&mut self, simd: S, cells: &Cells, cuts: GroupCuts<'_>) {
        self.pairs.clear();
        self.pairs
            .extend(cells.pairs.iter().map(|pair| [pair[0] as i64 as f64, pair[1] as i64 as f64]));
        let zero = Vector::splat(simd, 0.0);
        for at in parts::<S>(cuts.features) {
            let totals = self.totals.chunks_exact_mut(2 + cells.totals.len());
            for (limit, totals) in cuts.limits.iter().zip(totals) {
                let (limit, mut sums) = (Vector::load(simd, &limit.0[at..]), [zero; 3]);
                for (row, &[weight, amount]) in cuts.values.iter().zip(&self.pairs) {
                    let is_left = Vector::load(simd, &row.0[at..]).less_equal(limit);
                    for (sum, term) in sums.iter_mut().zip([1.0, weight, amount]) {
                        *sum = *sum + Vector::select(is_left, zero.constant(term), zero);
                    }
                }
                for (total, sum) in totals.iter_mut().zip(sums) {
                    sum.store(&mut total.0[at..]);
                }
                if cells.amounts.is_empty() {
                    continue;
                }
                let columns = &mut totals[2..];
                columns.iter_mut().for_each(|column| zero.store(&mut column.0[at..]));
                for (row, amounts) in cuts.values.iter().zip(cells.amounts.chunks(cells.outputs)) {
                    let is_left = Vector::load(simd, &row.0[at..]).less_equal(limit);
                    for &(column, amount) in amounts {
                        // punchcut: allow(bounds-check) a scatter, to the row's columns
                        let sum = &mut columns[column as usize].0[at..];
                        let term = Vector::select(is_left, zero.constant(amount), zero);
                        (Vector::load(simd, sum) + term).store(sum);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn score<S: Simd, C: Criterion>(
    simd: S,
    criterion: C,
    cells: &Cells,
    cuts: GroupCuts<'_>,
    totals: &[Group],
) -> Offers {
    let (zero, mut offers) = (Vector::splat(simd, 0.0), Offers::default());
    let (unit, sum_unit) = (zero.constant(1.0 / STEPS), zero.constant(cells.sum_unit));
    let (rows, total) =
        (zero.constant(cuts.values.len() as f64), zero.constant(cells.total_weight));
    for at in parts::<S>(cuts.features) {
        let (mut top, mut chosen, mut taken) = (zero.constant(f64::NEG_INFINITY), zero, zero);
        for (limit, totals) in cuts.limits.iter().zip(totals.chunks(2 + cells.totals.len())) {
            let [count, weight, sums @ ..] = totals else { unreachable!("a limit has its totals") };
            let (count, weight) =
                (Vector::load(simd, &count.0[at..]), Vector::load(simd, &weight.0[at..]));
            let is_allowed =
                zero.constant(cuts.min_samples_leaf as f64).less_equal(count.min(rows - count))
                    & zero.constant(cells.min_leaf).less_equal(weight.min(total - weight));
            // An empty side would take a logarithm off its fast path.
            let weight = Vector::select(is_allowed, weight, total * zero.constant(0.5));
            let mut gain = zero;
            for (sum, &all) in sums.iter().zip(&cells.totals) {
                let sum = Vector::load(simd, &sum.0[at..]);
                let left = Side { sum: sum * sum_unit, weight: weight * unit };
                let right = Side {
                    sum: (zero.constant(all) - sum) * sum_unit,
                    weight: (total - weight) * unit,
                };
                gain = gain + criterion.gain(left, right);
            }
            let limit = Vector::load(simd, &limit.0[at..]);
            let wins = is_allowed & (top.less(gain) | top.equal(gain) & limit.less(chosen));
            top = Vector::select(wins, gain, top);
            chosen = Vector::select(wins, limit, chosen);
            taken = Vector::select(wins, count, taken);
        }
        top.store(&mut offers.scores.0[at..]);
        chosen.store(&mut offers.limits.0[at..]);
        taken.store(&mut offers.left_samples.0[at..]);
    }
    offers
}
