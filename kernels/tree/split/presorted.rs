//! Features that are sorted once, and kept in order by dividing them stably at each split.

use punchcut::Unchecked;
use punchcut::simd::fearless_simd::{Select, SimdBase};
use punchcut::simd::{Simd, SimdMask, dispatch};

use super::partitioner::{Division, GOES_RIGHT, on_threads, threads_for};
use super::sort::{Entry, MISSING, NEW_VALUE, POSITION, SLACK, position};

/// One tree's sorted entries: a column for each feature, in which each node has its range.
#[derive(Default)]
pub(crate) struct Presorted {
    entries: Vec<Entry>,
    rows: usize,
    spares: Vec<Vec<Entry>>,
}

impl Presorted {
    /// Takes `rows` from `all`, which has a column of `len` entries for each feature.
    pub(super) fn start(&mut self, all: &[Entry], len: usize, rows: &[u32], threads: usize) {
        self.rows = rows.len();
        self.entries.resize(all.len() / len * rows.len(), 0);
        self.spares.resize(threads, Vec::new());
        let mut moves = vec![GOES_RIGHT; if rows.len() < len { len } else { 0 }];
        if !moves.is_empty() {
            (0..).zip(rows).for_each(|(position, &row)| moves[row as usize] = position);
        }
        self.each_column(threads_for(all.len(), threads), &|feature, column, spare| {
            let source = &all[feature * len..][..len];
            if moves.is_empty() {
                return column.copy_from_slice(source);
            }
            spare.resize(2 * len + SLACK, 0);
            let (copy, dropped) = spare.split_at_mut(len);
            copy.copy_from_slice(source);
            // SAFETY: a column of `all` holds each position below `len`, the length of `moves`.
            dispatch!(simd => unsafe { separate(simd, copy, &moves, dropped) });
            column.copy_from_slice(&copy[..column.len()]);
        });
    }

    #[inline]
    pub(super) fn column(&self, feature: usize) -> &[Entry] {
        &self.entries[feature * self.rows..][..self.rows]
    }

    pub(super) fn divide(&mut self, Division { range, moves, threads, .. }: Division<'_>) {
        assert_eq!(moves.len(), range.len());
        let threads = threads_for(self.entries.len() / self.rows * range.len() / 2, threads);
        self.each_column(threads, &|_, column, spare| {
            let entries = &mut column[range.clone()];
            if spare.len() < entries.len() + SLACK {
                spare.resize(entries.len() + SLACK, 0);
            }
            // SAFETY: a node's range holds the positions below its length, which is that of
            // `moves`: `start` makes it so, and moves number each child's rows from 0.
            let left = dispatch!(simd => unsafe { separate(simd, entries, moves, spare) });
            entries[left..].copy_from_slice(&spare[..range.len() - left]);
        });
    }

    #[inline]
    fn each_column(
        &mut self,
        threads: usize,
        body: &(impl Fn(usize, &mut [Entry], &mut Vec<Entry>) + Sync),
    ) {
        let (rows, share) = (self.rows, (self.entries.len() / self.rows).div_ceil(threads));
        let jobs = self.entries.chunks_mut(share * rows).zip(&mut self.spares).enumerate();
        on_threads(jobs, &|(job, (columns, spare))| {
            for (offset, column) in columns.chunks_exact_mut(rows).enumerate() {
                body(job * share + offset, column, spare);
            }
        });
    }
}

/// Moves the entries that go left to the front and the others to `right`, each with its new
/// position, and returns how many went left.
///
/// An entry has a new value if any has since the last that went its way. For a vector of flags
/// that is an addition, whose carry runs from a flag through the other side's entries.
///
/// # Safety
/// The position of every entry is an index of `moves`.
#[inline(always)]
unsafe fn separate<S: Simd>(
    simd: S,
    entries: &mut [Entry],
    moves: &[u32],
    right: &mut [Entry],
) -> usize {
    let lanes = S::u32s::LEN;
    let all = (1_u64 << lanes) - 1;
    let (top, zero) = (S::u32s::splat(simd, NEW_VALUE), S::u32s::splat(simd, 0));
    let (mut lefts, mut rights, mut left_carry, mut right_carry) = (0, 0, 0, 0);
    let whole = entries.len() / lanes * lanes;
    for start in (0..whole).step_by(lanes) {
        // punchcut: allow(bounds-check) once a vector
        let chunk = &entries[start..start + lanes];
        let old = S::u32s::from_slice(simd, chunk);
        let moved = S::u32s::from_fn(
            simd,
            // SAFETY: the caller's promise.
            #[inline(always)]
            |lane| unsafe { *moves.at(position(chunk[lane])) },
        );
        let (flags, goes_right) = (old.simd_ge(top).to_bitmask(), moved.simd_ge(top));
        let (to_right, to_left) = (goes_right.to_bitmask(), goes_right.to_bitmask() ^ all);
        let left_sum = (flags & to_right) + to_right + left_carry;
        let right_sum = (flags & to_left) + to_left + right_carry;
        (left_carry, right_carry) = (left_sum >> lanes, right_sum >> lanes);
        let flags = flags | left_sum & to_left | right_sum & to_right;
        let new = moved & POSITION
            | old & MISSING
            | S::mask32s::from_bitmask(simd, flags).select(top, zero);
        // punchcut: allow(bounds-check) a compress cursor
        new.compress(!goes_right).store_slice(&mut entries[lefts..lefts + lanes]);
        // punchcut: allow(bounds-check) a compress cursor
        new.compress(goes_right).store_slice(&mut right[rights..rights + lanes]);
        rights += to_right.count_ones() as usize;
        lefts += to_left.count_ones() as usize;
    }
    let (mut left_flag, mut right_flag) = ((left_carry as u32) << 31, (right_carry as u32) << 31);
    for index in whole..entries.len() {
        let old = entries[index];
        // punchcut: allow(bounds-check) a gather, after the last whole vector
        let moved = moves[position(old)];
        let new = moved & POSITION | old & !POSITION;
        // punchcut: allow(bounds-check) the cursors, after the last whole vector
        (entries[lefts], right[rights]) = (new | left_flag, new | right_flag);
        left_flag = (left_flag | old) & moved & NEW_VALUE;
        right_flag = (right_flag | old) & !moved & NEW_VALUE;
        rights += (moved >> 31) as usize;
        lefts += (!moved >> 31) as usize;
    }
    lefts
}
