//! Divides a node's rows by the bins of one feature.

use punchcut::simd::fearless_simd::SimdBase;
use punchcut::simd::{Simd, SimdMask, dispatch, prefetch};

use super::BinnedMatrix;
use crate::tree::Split;

/// A split, as the side of each bin.
pub(super) struct Partition<'a> {
    column: &'a [u8],
    /// 0 for left and 1 for right.
    sides: [u32; 256],
}

impl<'a> Partition<'a> {
    pub(super) fn new(x: &'a BinnedMatrix, split: &Split) -> Self {
        let values = x.columns.values(split.feature);
        let sides = std::array::from_fn(|bin| match split.categories {
            _ if values[bin].is_nan() => u32::from(!split.missing_go_to_left),
            Some(set) => (!set[bin / 64] >> (bin % 64) & 1) as u32,
            None => u32::from(values[bin] > split.threshold),
        });
        Self { column: x.columns.column(split.feature), sides }
    }

    /// Divides `rows` stably, and returns how many go left. `spare` is at least as long.
    pub(super) fn apply(&self, rows: &mut [u32], spare: &mut [u32]) -> usize {
        let lefts = dispatch!(simd => self.separate(simd, rows, spare));
        let rights = rows.len() - lefts;
        rows[lefts..].copy_from_slice(&spare[..rights]);
        lefts
    }

    /// Looks up a batch of sides before it moves any row, so that the loads overlap.
    #[inline(always)]
    fn separate<S: Simd>(&self, simd: S, rows: &mut [u32], right: &mut [u32]) -> usize {
        const BATCH: usize = 256;
        let (lanes, mut sides, mut lefts, mut rights) = (S::u32s::LEN, [0; BATCH], 0, 0);
        // About one row for each cache line of the column.
        let stride = (32 * rows.len() / self.column.len()).max(1);
        for start in (0..rows.len()).step_by(BATCH) {
            for &row in rows.iter().skip(start + 2 * BATCH).take(BATCH).step_by(stride) {
                prefetch(self.column.as_ptr().wrapping_add(row as usize));
            }
            let len = BATCH.min(rows.len() - start);
            // punchcut: allow(bounds-check) once a batch, and a gather of each row's bin
            for (side, &row) in sides.iter_mut().zip(&rows[start..]) {
                *side = self.sides[usize::from(self.column[row as usize])];
            }
            for (at, sides) in (start..).step_by(lanes).zip(sides[..len].chunks_exact(lanes)) {
                // punchcut: allow(bounds-check) once a vector
                let moved = S::u32s::from_slice(simd, &rows[at..at + lanes]);
                let goes_left = S::u32s::from_slice(simd, sides).simd_eq(0);
                // punchcut: allow(bounds-check) a compress cursor
                moved.compress(goes_left).store_slice(&mut rows[lefts..lefts + lanes]);
                // punchcut: allow(bounds-check) a compress cursor
                moved.compress(!goes_left).store_slice(&mut right[rights..rights + lanes]);
                let count = goes_left.to_bitmask().count_ones() as usize;
                (lefts, rights) = (lefts + count, rights + lanes - count);
            }
            for at in len / lanes * lanes..len {
                // punchcut: allow(bounds-check) the cursors, after the last whole vector
                (rows[lefts], right[rights]) = (rows[start + at], rows[start + at]);
                (lefts, rights) = (lefts + 1 - sides[at] as usize, rights + sides[at] as usize);
            }
        }
        lefts
    }
}
