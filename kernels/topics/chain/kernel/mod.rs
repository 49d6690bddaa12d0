//! Draws a new topic for each token of a cell, in proportion to
//! `(word count + β) / (topic total + Wβ) × (document count + α)` without that token.
//!
//! Each draw changes the next one's weights, so a plain loop is one long chain of latencies. But it
//! changes only one of them, and raises it if `α <= Wβ`. The kernels therefore sum a token's weights
//! while the token before it is still being drawn, and then add that one's gain as a last interval.
//! The distribution is exactly the same.

mod few;
mod many;

use punchcut::prelude::*;
use punchcut::simd::{Isa, Simd, Vector, dispatch};

use super::Count;
use super::grid::Run;
use crate::model::Rng;
use crate::topics::params::{Precision, Settings};
use crate::types::Real;

/// Some runs of a cell, and the counts that the cell owns for one phase.
///
/// The kernels rely on this: `words` and `documents` have a row for each id and run; a row and
/// `totals` are [`Settings::stride`] long; the runs' lengths add up to the tokens; and each
/// token's topic is in range and is counted in all three.
pub(super) struct Block<'a, C> {
    /// The word and the topic of each token.
    pub(super) ids: &'a [u32],
    pub(super) topics: &'a mut [u16],
    pub(super) runs: &'a [Run],
    pub(super) words: &'a mut [C],
    pub(super) documents: &'a mut [C],
    pub(super) totals: Vec<u32>,
    pub(super) rng: Rng,
}

pub(super) struct Priors {
    pub(super) settings: Settings,
    /// `Wβ`
    pub(super) all_words: f64,
    /// The tokens of the corpus, which no count passes.
    pub(super) tokens: u32,
}

impl Priors {
    /// Whether one more token of a document in a topic never lowers that topic's weight there.
    fn draws_only_raise(&self) -> bool {
        self.settings.alpha <= self.all_words
    }
}

/// AVX2's sums across lanes are shorter than AVX-512's, so it is faster if one vector is enough.
fn instruction_set(settings: &Settings) -> Isa {
    let current = Isa::current();
    let lanes = if settings.precision == Precision::Single { 8 } else { 4 };
    if current.name() != "avx512" || settings.topics > lanes {
        return current;
    }
    Isa::available().into_iter().find(|isa| isa.name() == "avx2").unwrap_or(current)
}

#[fused(C in Count)]
pub(super) fn resample(block: &mut Block<'_, C>, priors: &Priors) {
    let isa = instruction_set(&priors.settings);
    match priors.settings.precision {
        Precision::Single => dispatch!(isa, simd => stamp!(choose::<C, f32>)(simd, block, priors)),
        Precision::Double => dispatch!(isa, simd => stamp!(choose::<C, f64>)(simd, block, priors)),
    }
}

#[fused(C in Count, F in Real)]
#[inline(always)]
fn choose<S: Simd>(simd: S, block: &mut Block<'_, C>, priors: &Priors) {
    use few::*;
    use many::*;

    let counts_are_exact = u64::from(priors.tokens) < 1 << F::MANTISSA_DIGITS;
    let may_use_registers = counts_are_exact && priors.draws_only_raise();
    match priors.settings.topics.div_ceil(Vector::<S, F>::LEN) {
        1 if may_use_registers => stamp!(in_registers::<C, F>)(simd, block, priors, [(); 1]),
        2 if may_use_registers => stamp!(in_registers::<C, F>)(simd, block, priors, [(); 2]),
        3 if may_use_registers => stamp!(in_registers::<C, F>)(simd, block, priors, [(); 3]),
        _ => stamp!(in_memory::<C, F>)(simd, block, priors),
    }
}

/// The counts from `start` on, as floats.
///
/// # Safety
/// A whole vector of them is there.
#[fused(C in Count, F in Real)]
#[inline(always)]
unsafe fn load<S: Simd>(simd: S, counts: &[C], start: usize) -> Vector<S, F> {
    use punchcut::Unchecked;

    Vector::from_fn(
        simd,
        #[inline(always)]
        // SAFETY: the caller promises these lanes.
        |lane| unsafe { *counts.at(start + lane) } as i32 as F,
    )
}

/// `α` for the topics from `start` on. It is 0 in the padding, which so has weight 0.
#[fused(F in Real)]
#[inline(always)]
fn alphas<S: Simd>(simd: S, settings: &Settings, start: usize) -> Vector<S, F> {
    Vector::from_fn(
        simd,
        |lane| if start + lane < settings.topics { settings.alpha as F } else { 0.0 },
    )
}
