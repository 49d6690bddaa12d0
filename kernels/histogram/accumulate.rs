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
/// How many rows ahead a gather asks for its data.
const AHEAD: usize = 24;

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
    for rows in rows.chunks(BLOCK) {
        let (first, last) = (rows[0] as usize, rows[rows.len() - 1] as usize);
        if last - first + 1 == rows.len() {
            add_block(&lines[first..=last], &records[first..=last], groups);
            continue;
        }
        let (near_lines, near_records) = (&mut block.lines[..], block.records.as_chunks_mut().0);
        for (index, (line, record)) in
            near_lines.iter_mut().zip(&mut *near_records).take(rows.len()).enumerate()
        {
            if let Some(&later) = rows.get(index + AHEAD) {
                prefetch(lines.as_ptr().wrapping_add(later as usize));
                prefetch(records.as_ptr().wrapping_add(later as usize));
            }
            (*line, *record) = (lines[rows[index] as usize], records[rows[index] as usize]);
        }
        add_block(&near_lines[..rows.len()], &near_records[..rows.len()], groups);
    }
}

fn add_block<const WORDS: usize>(
    lines: &[Line],
    records: &[[i64; WORDS]],
    groups: &mut [[[[i64; WORDS]; STRIDE]; GROUP]],
) {
    for (index, group) in groups.iter_mut().enumerate().take(PANEL / GROUP) {
        for (line, &record) in lines.iter().zip(records) {
            for (feature, &bin) in group.iter_mut().zip(&line.0.as_chunks::<GROUP>().0[index]) {
                let sums = &mut feature[usize::from(bin)];
                *sums = std::array::from_fn(|word| sums[word].wrapping_add(record[word]));
            }
        }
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
