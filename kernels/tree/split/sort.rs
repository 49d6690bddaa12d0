//! Entries, and the sort that puts a feature's values in order.
//!
//! Values are mapped linearly to short keys, which a radix sort orders in two or three passes. The
//! few values that share a key are then compared in full, so nothing is lost to rounding.

use punchcut::simd::{Lanes, Simd, Vector, dispatch};

/// A row's position in its node, with the two flags below. A run of entries in the order of a
/// feature's values is all that scoring needs to know about the feature.
pub(crate) type Entry = u32;
/// Its value differs from that of the entry before, so a cut may fall just before it.
pub(crate) const NEW_VALUE: Entry = 1 << 31;
/// Its value is NaN. These come last.
pub(crate) const MISSING: Entry = 1 << 30;
pub(crate) const POSITION: Entry = MISSING - 1;
pub(crate) const MAX_ROWS: usize = POSITION as usize;

/// Room for a whole vector past the last entry.
pub(super) const SLACK: usize = 16;
/// Up to this many values are ranked by counting, with no branches.
pub(super) const FEW: usize = 64;

#[inline(always)]
pub(crate) fn position(entry: Entry) -> usize {
    (entry & POSITION) as usize
}

/// The smallest and largest value that is not NaN; infinities the wrong way round if none is.
#[inline(always)]
pub(super) fn extremes<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let infinity = Vector::splat(simd, f64::INFINITY);
    let chunks = values.chunks_exact(Vector::<S, f64>::LEN);
    let rest = Vector::load_partial(simd, chunks.remainder(), f64::NAN);
    // `min` and `max` would do on x86, but NEON's pass a NaN on.
    let mut least = Vector::select(rest.less(infinity), rest, infinity);
    let mut most = Vector::select((-infinity).less(rest), rest, -infinity);
    for chunk in chunks {
        let chunk = Vector::load(simd, chunk);
        least = Vector::select(chunk.less(least), chunk, least);
        most = Vector::select(most.less(chunk), chunk, most);
    }
    (-(-least).reduce_max(), most.reduce_max())
}

#[derive(Default)]
pub(crate) struct Sorter {
    /// A key in the high half, and a position in the low.
    items: Vec<u64>,
    spare: Vec<u64>,
    counts: Vec<u32>,
}

impl Sorter {
    /// Writes an entry for each of `values`, in their order.
    pub(crate) fn sort(&mut self, values: &[f64], entries: &mut [Entry]) {
        let wanted = values.len().max(1).ilog2() + 6;
        let (passes, digit) = match wanted {
            _ if values.len() <= FEW => (0, 0),
            ..=22 => (2, wanted.div_ceil(2)),
            _ => (3, wanted.div_ceil(3).min(10)),
        };
        let missing_key = (1_u32 << if passes == 0 { 24 } else { passes * digit }) - 1;
        self.items.resize(values.len(), 0);
        dispatch!(simd => {
            write_keys(simd, values, missing_key, &mut self.items);
            if passes == 0 {
                rank_few(&mut self.items);
            }
        });
        for pass in 0..passes {
            self.distribute(32 + pass * digit, digit);
        }
        let mut entries = entries.iter_mut();
        for run in self.items.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
            let flag = if (run[0] >> 32) as u32 == missing_key { MISSING } else { 0 };
            if let [item] = run {
                *entries.next().expect("an entry a value") = *item as u32 | NEW_VALUE | flag;
                continue;
            }
            let value = |item: &u64| values[*item as u32 as usize];
            if flag == 0 && !run.is_sorted_by(|a, b| value(a) <= value(b)) {
                run.sort_unstable_by(|a, b| value(a).total_cmp(&value(b)));
            }
            let mut before = f64::NAN;
            for (item, entry) in run.iter().zip(&mut entries) {
                *entry = *item as u32 | flag | if value(item) == before { 0 } else { NEW_VALUE };
                before = value(item);
            }
        }
    }

    /// One stable pass of the radix sort.
    fn distribute(&mut self, shift: u32, bits: u32) {
        let mask = (1_usize << bits) - 1;
        self.spare.resize(self.items.len(), 0);
        self.counts.clear();
        self.counts.resize(mask + 1, 0);
        let (counts, spare) = (&mut self.counts[..=mask], self.spare.as_mut_slice());
        self.items.iter().for_each(|item| counts[(item >> shift) as usize & mask] += 1);
        starts_from_counts(counts);
        for &item in &self.items {
            let next = &mut counts[(item >> shift) as usize & mask];
            spare[*next as usize] = item;
            *next += 1;
        }
        std::mem::swap(&mut self.items, &mut self.spare);
    }
}

/// Replaces each count by the sum of those before it.
#[inline]
pub(super) fn starts_from_counts(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
}

#[inline(always)]
fn write_keys<S: Simd>(simd: S, values: &[f64], missing_key: u32, items: &mut [u64]) {
    let (least, most) = extremes(simd, values);
    // Halves keep the widest range finite.
    let scale = (f64::from(missing_key - 1) / (0.5 * most - 0.5 * least)).min(f64::MAX);
    for (position, (item, &value)) in items.iter_mut().zip(values).enumerate() {
        let rounded = ((0.5 * value - 0.5 * least) * scale + (1_u64 << 52) as f64).to_bits();
        let key = if Lanes::is_nan(value) { missing_key.into() } else { rounded };
        *item = key << 32 | position as u64;
    }
}

#[inline(always)]
fn rank_few(items: &mut [u64]) {
    const LANES: usize = 16;
    let mut keys = [0_i32; FEW];
    for (key, item) in keys.iter_mut().zip(&*items) {
        *key = ((item >> 32) * FEW as u64) as i32 | *item as i32;
    }
    let len = items.len();
    for (index, chunk) in keys.as_chunks::<LANES>().0[..len.div_ceil(LANES)].iter().enumerate() {
        let mut ranks = [0_u32; LANES];
        for &other in &keys[..len] {
            for (rank, &key) in ranks.iter_mut().zip(chunk) {
                *rank += u32::from(other < key);
            }
        }
        for (&rank, &key) in ranks.iter().zip(chunk).take(len - index * LANES) {
            // punchcut: allow(bounds-check) a scatter, by rank
            items[rank as usize] = (key as u64 / FEW as u64) << 32 | (key as u64 % FEW as u64);
        }
    }
}
