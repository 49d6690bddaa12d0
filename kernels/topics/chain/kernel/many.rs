//! The kernel for any number of topics.
//!
//! The weights are read as rows of one vector each. One pass sums the columns; a prefix sum picks a
//! column, and its running sums pick the row.

use std::hint::select_unpredictable;

use punchcut::Unchecked;
use punchcut::prelude::*;
use punchcut::simd::fearless_simd::{Select, SimdFloat};
use punchcut::simd::{Float, Lanes, Simd, SimdMask, Vector, prefetch, prefix_sums};

use super::*;
use crate::sampling::uniform;

/// How many tokens ahead a word's row is asked for.
const AHEAD: usize = 3;

#[fused(C in Count, F in Real)]
#[inline(always)]
pub(super) fn in_memory<S: Simd>(simd: S, block: &mut Block<'_, C>, priors: &Priors) {
    let (settings, lanes) = (&priors.settings, Vector::<S, F>::LEN);
    let (stride, parts) = (settings.stride(), settings.topics.div_ceil(lanes));
    let (alpha, all_words) = (settings.alpha as F, priors.all_words as F);
    let zero = Vector::<S, F>::splat(simd, 0.0);
    let beta = zero.constant(settings.beta);
    let (ids, topics) = (block.ids, &mut *block.topics);
    let (words, totals, mut rng) = (&mut *block.words, &mut block.totals[..], block.rng.clone());
    let alphas: Vec<_> =
        (0..parts).map(|part| stamp!(alphas::<F>)(simd, settings, part * lanes)).collect();
    // (document count + α) / (topic total + Wβ), and the running sums of the weights.
    let (mut factors, mut sums) = (vec![zero; parts], vec![zero; parts]);
    let mut start = 0;
    // SAFETY: `Block` promises every row, token and topic that is indexed, and `parts` vectors hold
    // the topics and fit in a row.
    unsafe {
        for run in block.runs {
            let document = block.documents.at_mut(run.document as usize * stride..);
            for (part, (factor, &alpha)) in factors.iter_mut().zip(&alphas).enumerate() {
                let below = stamp!(load::<u32, F>)(simd, totals, part * lanes)
                    + zero.constant(priors.all_words);
                *factor = (stamp!(load::<C, F>)(simd, document, part * lanes) + alpha) / below;
            }
            let end = start + run.length as usize;
            let row_of = |token: usize| *ids.at(token) as usize * stride;
            let mut counts = Counts {
                words: &mut *words,
                document,
                totals: &mut *totals,
                factors: &mut factors,
                alpha,
                all_words,
            };
            stamp!(shift::<C, F>)(&mut counts, row_of(start), usize::from(*topics.at(start)), -1);
            // The last topic drawn, and whether it has yet to be counted.
            let (mut last, mut is_pending) = (0, false);
            for token in start..end {
                let ahead = *ids.get(token + AHEAD).unwrap_or(&0) as usize * stride;
                let (ahead, row) = (counts.words.as_ptr().wrapping_add(ahead), row_of(token));
                let mut columns = zero;
                for (part, (sum, &factor)) in sums.iter_mut().zip(&*counts.factors).enumerate() {
                    prefetch(ahead.wrapping_add(part * lanes));
                    let word = stamp!(load::<C, F>)(simd, counts.words, row + part * lanes);
                    columns = (word + beta).mul_add(factor, columns);
                    *sum = columns;
                }

                // These stores come before the search, so that the next pass need not wait for it.
                let mut gain = 0.0;
                if is_pending {
                    let word = |counts: &Counts<'_, S, C, F>| {
                        *counts.words.at(row + last) as F + settings.beta as F
                    };
                    let before = word(&counts) * counts.factors.at(last / lanes).0[last % lanes];
                    let factor = stamp!(shift::<C, F>)(&mut counts, row_of(token - 1), last, 1);
                    gain = word(&counts) * factor - before;
                }
                if token + 1 < end {
                    let old = usize::from(*topics.at(token + 1));
                    stamp!(shift::<C, F>)(&mut counts, row_of(token + 1), old, -1);
                }

                let (ends, total) =
                    (Vector::<S, F>(prefix_sums(columns.0, F::default())), columns.reduce_sum());
                let target = (total + gain) * uniform::<F>(&mut rng);
                let passed = Vector::splat(simd, target).less(ends).to_bitmask();
                let column = (passed | 1 << (lanes - 1)).trailing_zeros() as usize % lanes;
                let (within, mut rows) =
                    (Vector::splat(simd, target) - (ends - columns), zero.0.to_bits());
                for &sum in &sums {
                    rows = sum.less_equal(within).select(rows + 1, rows);
                }
                // The last topic takes what rounding leaves over, so the padding is never drawn.
                let found = (rows[column] as usize * lanes + column).min(settings.topics - 1);
                last = select_unpredictable(target < total, found, last);
                *topics.at_mut(token) = last as u16;
                is_pending = priors.draws_only_raise() && token + 1 < end;
                if !is_pending {
                    stamp!(shift::<C, F>)(&mut counts, row, last, 1);
                }
            }
            start = end;
        }
    }
    block.rng = rng;
}

/// All that a token of one document is counted in.
struct Counts<'a, S: Simd, C, F: Float> {
    words: &'a mut [C],
    document: &'a mut [C],
    totals: &'a mut [u32],
    factors: &'a mut [Vector<S, F>],
    alpha: F,
    all_words: F,
}

/// Adds or takes away a token of the word whose counts start at `row`, and returns the new factor.
///
/// # Safety
/// `row` and `topic` are in range.
#[fused(C in Count, F in Real)]
#[inline(always)]
unsafe fn shift<S: Simd>(
    counts: &mut Counts<'_, S, C, F>,
    row: usize,
    topic: usize,
    change: i32,
) -> F {
    let lanes = Vector::<S, F>::LEN;
    // SAFETY: the caller promises both indices.
    unsafe {
        let (word, document) = (counts.words.at_mut(row + topic), counts.document.at_mut(topic));
        let total = counts.totals.at_mut(topic);
        let (in_document, in_all) = (*document as i32 + change, *total as i32 + change);
        (*word, *document, *total) =
            ((*word as i32 + change) as C, in_document as C, in_all as u32);
        let factor = (in_document as F + counts.alpha) / (in_all as F + counts.all_words);
        counts.factors.at_mut(topic / lanes).0[topic % lanes] = factor;
        factor
    }
}
