//! The scan of a binned feature: rows are added up by bin, and each bin is then scanned as one row.

use std::mem::take;

use super::{Cells, ScanBuffers, scan};
use crate::histogram::MISSING_BIN;
use crate::tree::Criterion;
use crate::tree::split::scorer::{BinCut, BinCuts, Cuts};
use crate::tree::split::sort::{Entry, NEW_VALUE, position};

#[derive(Default)]
pub(crate) struct BinBuffers {
    cells: Cells,
    /// The bins that have rows, and how many rows there are up to each.
    entries: Vec<Entry>,
    ends: Vec<usize>,
}

impl BinBuffers {
    /// False if a value is missing.
    fn add_up(&mut self, cells: &Cells, cuts: BinCuts<'_>) -> bool {
        let (mut pairs, mut counts) = ([[0; 2]; 256], [0_u32; 256]);
        for (&row, [weight, amount]) in cuts.rows.iter().zip(&cells.pairs) {
            let bin = usize::from(cuts.column[row as usize]);
            pairs[bin] = [pairs[bin][0] + weight, pairs[bin][1] + amount];
            counts[bin] += 1;
        }
        let (mut own, mut totals) = (take(&mut self.cells.pairs), take(&mut self.cells.totals));
        pairs[..].clone_into(&mut own);
        totals.clone_from(&cells.totals);
        self.cells = Cells { pairs: own, amounts: Vec::new(), totals, ..*cells };
        self.entries.resize(256, 0);
        self.ends.resize(256, 0);
        let (entries, ends, mut used, mut end) = (&mut self.entries[..], &mut self.ends[..], 0, 0);
        for (bin, count) in (0..).zip(counts) {
            end += count as usize;
            (entries[used], ends[used]) = (bin | NEW_VALUE, end);
            used += usize::from(count > 0);
        }
        self.entries.truncate(used);
        self.ends.truncate(used);
        counts[usize::from(MISSING_BIN)] == 0
    }
}

/// As [`Scorer::best_of_bins`](crate::tree::split::scorer::Scorer::best_of_bins).
pub(super) fn best<C: Criterion>(
    criterion: C,
    cells: &Cells,
    cuts: BinCuts<'_>,
    (bins, buffers): (&mut BinBuffers, &mut ScanBuffers),
) -> Option<Option<BinCut>> {
    if !cells.amounts.is_empty() || !bins.add_up(cells, cuts) {
        return None;
    }
    let (BinCuts { rows, min_samples_leaf, direction, floor, .. }, ends) = (cuts, &bins.ends);
    let first = 1 + ends.partition_point(|&end| end < min_samples_leaf);
    let last = ends.partition_point(|&end| end + min_samples_leaf <= rows.len());
    let cuts = Cuts { entries: &bins.entries, first, last, prefers_last: false, direction, floor };
    let cut = (first <= last).then(|| scan::best(criterion, &bins.cells, cuts, buffers)).flatten();
    Some(cut.map(|cut| BinCut {
        neighbours: [cut.len - 1, cut.len].map(|at| position(bins.entries[at])),
        left_samples: ends[cut.len - 1],
        score: cut.score,
    }))
}
