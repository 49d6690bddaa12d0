//! The kernel for topics that fit in `N` vectors. The counts stay in registers, as floats.

use std::hint::select_unpredictable;

use punchcut::Unchecked;
use punchcut::prelude::*;
use punchcut::simd::{Float, Lanes, Simd, SimdMask, Vector, prefetch, prefix_sums};

use super::*;
use crate::sampling::uniform;

/// How many tokens ahead a word's row is asked for.
const AHEAD: usize = 8;

/// `N` vectors hold the topics and fit in a row, every count is exact as an `{F}`, and
/// [`Priors::draws_only_raise`].
#[fused(C in Count, F in Real)]
#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub(super) fn in_registers<S: Simd, const N: usize>(
    simd: S,
    block: &mut Block<'_, C>,
    priors: &Priors,
    _vectors: [(); N],
) {
    let (settings, lanes) = (&priors.settings, Vector::<S, F>::LEN);
    let (stride, all_topics) = (settings.stride(), (1_u64 << settings.topics) - 1);
    let zero = Vector::<S, F>::splat(simd, 0.0);
    let (one, beta, all_words) =
        (zero.constant(1.0), zero.constant(settings.beta), zero.constant(priors.all_words));
    let (ids, topics) = (block.ids, &mut *block.topics);
    let (words, documents, mut rng) = (&mut *block.words, &mut *block.documents, block.rng.clone());
    let (mut alpha, mut totals) = ([zero; N], [zero; N]);
    // SAFETY: `Block` promises every row, token and topic that is indexed. The stored floats are
    // exact counts, so they fit.
    unsafe {
        for part in 0..N {
            alpha[part] = stamp!(alphas::<F>)(simd, settings, part * lanes);
            totals[part] = stamp!(load::<u32, F>)(simd, &block.totals, part * lanes);
        }
        let mut start = 0;
        for run in block.runs {
            let (document_start, end) =
                (run.document as usize * stride, start + run.length as usize);
            let mut document = [zero; N];
            for part in 0..N {
                document[part] =
                    stamp!(load::<C, F>)(simd, documents, document_start + part * lanes);
            }
            // The last topic drawn, and the same as one bit. It is not yet in `document` or `totals`.
            let (mut last, mut drawn) = (0, 0_u64);
            let half = (end - start).div_ceil(2);
            for step in 0..end - start {
                // The two halves take turns: a word's tokens are often adjacent, and wait for its row.
                let token = start + step / 2 + step % 2 * half;
                let ahead = *ids.get(start + step + half + AHEAD).unwrap_or(&0) as usize;
                prefetch(words.as_ptr().wrapping_add(ahead * stride));
                let (word_start, old) =
                    (*ids.at(token) as usize * stride, 1_u64 << *topics.at(token));
                let (mut word, mut weights, mut gains) = ([zero; N], [zero; N], [zero; N]);
                for part in 0..N {
                    let leaving = stamp!(ones::<F>)(simd, old, part);
                    word[part] =
                        stamp!(load::<C, F>)(simd, words, word_start + part * lanes) - leaving;
                    (document[part], totals[part]) =
                        (document[part] - leaving, totals[part] - leaving);
                    let (above, below) = (document[part] + alpha[part], totals[part] + all_words);
                    // One division serves above / below and (above + 1) / (below + 1).
                    let common = (word[part] + beta) / (below * (below + one));
                    weights[part] = common * (above * (below + one));
                    gains[part] = common * (below - above);
                    let is_drawn = SimdMask::from_bitmask(simd, drawn >> (part * lanes));
                    document[part] = Vector::select(is_drawn, document[part] + one, document[part]);
                    totals[part] = Vector::select(is_drawn, totals[part] + one, totals[part]);
                }
                let gain = if step == 0 { 0.0 } else { gains.at(last / lanes).0[last % lanes] };
                let passed = locate(weights, gain, uniform::<F>(&mut rng), all_topics);
                last = select_unpredictable(passed == 0, last, passed.trailing_zeros() as usize);
                drawn = 1 << last;
                *topics.at_mut(token) = last as u16;
                for part in 0..N {
                    let counts = word[part] + stamp!(ones::<F>)(simd, drawn, part);
                    stamp!(store::<C, F>)(counts, words, word_start + part * lanes);
                }
            }
            for part in 0..N {
                let arriving = stamp!(ones::<F>)(simd, drawn, part);
                totals[part] = totals[part] + arriving;
                stamp!(store::<C, F>)(
                    document[part] + arriving,
                    documents,
                    document_start + part * lanes,
                );
            }
            start = end;
        }
        for part in 0..N {
            stamp!(store::<u32, F>)(totals[part], &mut block.totals, part * lanes);
        }
    }
    block.rng = rng;
}

/// Bits whose lowest is the topic at `fraction` of the way through `weights` and then `gain`; none
/// if that is in `gain`. The vectors are rows, and are gone through a column at a time.
#[inline(always)]
fn locate<S: Simd, F: Float, const N: usize>(
    weights: [Vector<S, F>; N],
    gain: F,
    fraction: F,
    all_topics: u64,
) -> u64 {
    let mut columns = weights[0];
    for &row in &weights[1..] {
        columns = columns + row;
    }
    let target = Vector::splat(columns.simd(), (columns.reduce_sum() + gain) * fraction);
    let mut ends = Vector::<S, F>(prefix_sums(columns.0, F::default()));
    let passed = target.less(ends).to_bitmask() & all_topics;
    if N == 1 {
        return passed;
    }
    // Padding has weight 0 and so ends where the row before it does, which is chosen first.
    let column = passed & passed.wrapping_neg();
    let mut rows = column;
    for &row in weights[1..].iter().rev() {
        ends = ends - row;
        rows = rows << Vector::<S, F>::LEN | target.less(ends).to_bitmask() & column;
    }
    rows
}

/// 1 in the lanes of vector `part` whose topics are in `bits`, and 0 in the others.
#[fused(F in Real)]
#[inline(always)]
fn ones<S: Simd>(simd: S, bits: u64, part: usize) -> Vector<S, F> {
    let is_set = SimdMask::from_bitmask(simd, bits >> (part * Vector::<S, F>::LEN));
    Vector::select(is_set, Vector::splat(simd, 1.0), Vector::splat(simd, 0.0))
}

/// Writes floats as the counts from `start` on.
///
/// # Safety
/// A whole vector of counts is there, and each float is in the range of an `i32`.
#[fused(C in Count, F in Real)]
#[inline(always)]
unsafe fn store<S: Simd>(floats: Vector<S, F>, counts: &mut [C], start: usize) {
    for lane in 0..Vector::<S, F>::LEN {
        // SAFETY: the caller promises both.
        unsafe { *counts.at_mut(start + lane) = floats.0[lane].to_int_unchecked::<i32>() as C };
    }
}
