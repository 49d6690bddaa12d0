//! The hot loop: adds rows into a histogram.
//!
//! A block of rows is first copied together, and then added a few features at a time, so that the
//! bins being written stay in the first-level cache.

use punchcut::prelude::*;
use punchcut::simd::prefetch;

use super::matrix::{Line, PANEL};
use super::{BinnedMatrix, Gradients};

/// The records of a feature. The spare ones keep equal bins of neighbours in different cache sets.
pub(super) const STRIDE: usize = 260;
/// The features of one pass.
const GROUP: usize = 4;
const BLOCK: usize = 2048;

/// The words of a histogram of `features` features.
pub(super) fn histogram_len(features: usize, words: usize) -> usize {
    features.next_multiple_of(GROUP) * STRIDE * words
}

/// A block of rows, copied together.
#[derive(Default)]
pub(super) struct Block {
    lines: Vec<Line>,
    records: Vec<i64>,
}

/// Adds `rows` to `histogram`, with a thread for each panel if `may_share` and that pays.
pub(super) fn accumulate(
    (x, gradients): (&BinnedMatrix, &Gradients),
    rows: &[u32],
    histogram: &mut [i64],
    (block, may_share): (&mut Block, bool),
) {
    let words = gradients.grid.words;
    let add = |block: &mut Block, (panel, histogram): (usize, &mut [i64])| match words {
        1 => add_panel::<1>(x.panel(panel), &gradients.records, rows, histogram, block),
        _ => add_panel::<2>(x.panel(panel), &gradients.records, rows, histogram, block),
    };
    let panel_len = PANEL * STRIDE * words;
    if may_share && histogram.len() > panel_len {
        let panels = prange(histogram.par_chunks_mut(panel_len)).enumerate();
        panels.cost((PANEL * rows.len()) as f64).scratch(Block::default).for_each(add);
    } else {
        histogram.chunks_mut(panel_len).enumerate().for_each(|panel| add(block, panel));
    }
}

/// `rows` are strictly ascending.
fn add_panel<const WORDS: usize>(
    lines: &[Line],
    records: &[i64],
    rows: &[u32],
    histogram: &mut [i64],
    block: &mut Block,
) {
    let records = records.as_chunks::<WORDS>().0;
    let groups = histogram.as_chunks_mut::<WORDS>().0.as_chunks_mut().0.as_chunks_mut().0;
    if block.lines.len() < BLOCK.min(rows.len()) {
        block.lines.resize(BLOCK.min(rows.len()), Line::default());
        block.records.resize(2 * block.lines.len(), 0);
    }
    for (index, near) in rows.chunks(BLOCK).enumerate() {
        let (first, last) = (near[0] as usize, near[near.len() - 1] as usize);
        let (near_lines, near_records) = if last - first + 1 == near.len() {
            (&lines[first..=last], &records[first..=last])
        } else {
            let copies = block.lines.iter_mut().zip(block.records.as_chunks_mut().0);
            for ((line, record), &row) in copies.zip(near) {
                (*line, *record) = (lines[row as usize], records[row as usize]);
            }
            (&block.lines[..near.len()], &block.records.as_chunks().0[..near.len()])
        };
        // The next block is fetched a little in each pass, behind the arithmetic.
        let mut later = rows[index * BLOCK + near.len()..].iter().take(BLOCK);
        let pace = groups.len();
        for (index, group) in groups.iter_mut().enumerate().take(PANEL / GROUP) {
            for (near_lines, near_records) in
                near_lines.chunks(8 * pace).zip(near_records.chunks(8 * pace))
            {
                for &row in later.by_ref().take(8) {
                    prefetch(lines.as_ptr().wrapping_add(row as usize));
                    prefetch(records.as_ptr().wrapping_add(row as usize));
                }
                add_group(near_lines, near_records, index, group);
            }
        }
    }
}

/// Reads the bins of four rows before it writes any, so that no load waits behind a store.
#[inline(always)]
fn add_group<const WORDS: usize>(
    lines: &[Line],
    records: &[[i64; WORDS]],
    index: usize,
    group: &mut [[[i64; WORDS]; STRIDE]; GROUP],
) {
    let bins = |line: &Line| u32::from_le_bytes(line.0.as_chunks::<GROUP>().0[index]);
    let mut add = |bins: u32, record: [i64; WORDS]| {
        for (at, feature) in group.iter_mut().enumerate() {
            let sums = &mut feature[usize::from((bins >> (8 * at)) as u8)];
            *sums = std::array::from_fn(|word| sums[word].wrapping_add(record[word]));
        }
    };
    let ((lines, last_lines), (records, last_records)) =
        (lines.as_chunks::<4>(), records.as_chunks::<4>());
    for (lines, records) in lines.iter().zip(records) {
        let words = [bins(&lines[0]), bins(&lines[1]), bins(&lines[2]), bins(&lines[3])];
        for (word, &record) in words.into_iter().zip(records) {
            add(word, record);
        }
    }
    for (line, &record) in last_lines.iter().zip(last_records) {
        add(bins(line), record);
    }
}

/// Adds `sign` times `other` to `histogram`.
pub(super) fn combine(histogram: &mut [i64], other: &[i64], sign: i64) {
    const PIECE: usize = 8192;
    let pieces = prange((histogram.par_chunks_mut(PIECE), other.par_chunks(PIECE)));
    pieces.cost(0.3 * PIECE as f64).for_each(|(sums, other)| {
        punchcut::simd::dispatch!(_simd => {
            for (sum, &word) in sums.iter_mut().zip(other) {
                *sum = if sign < 0 { sum.wrapping_sub(word) } else { sum.wrapping_add(word) };
            }
        });
    });
}
