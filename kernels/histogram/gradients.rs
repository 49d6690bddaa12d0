//! Gradients and hessians as packed integer records.
//!
//! A record is two words: the gradient, and the hessian above the count of rows. If the hessian
//! is constant it is one word, the gradient above the count. Either adds in one instruction.

use punchcut::prelude::*;
use punchcut::simd::fearless_simd::{Bytes, SimdBase};
use punchcut::simd::{Lanes, Simd, Vector, dispatch};

use crate::model::{Error, ensure};
use crate::tree::split::{MAX_ROWS, power_above};

/// An integer below 2⁵¹ in size, added to the bits of this number, adds to its value.
const BIAS: f64 = (3_u64 << 51) as f64;
/// With more rows, one word would leave the gradient too few bits.
const MAX_NARROW_ROWS: usize = 1 << 22;
const CHUNK: usize = 4096;

/// The second derivatives of the loss.
#[derive(Clone, Copy, Debug)]
pub enum Hessians<'a> {
    /// The same positive number for every row, which halves the size of a histogram.
    Constant(f64),
    /// One a row. A negative one counts as 0.
    Each(&'a [f64]),
}

/// The sums over some rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Totals {
    /// Of weight × gradient.
    pub gradient: f64,
    /// Of weight × hessian.
    pub hessian: f64,
    /// The number of rows.
    pub count: usize,
}

/// What the words of a record stand for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Grid {
    pub(super) words: usize,
    count_bits: u32,
    pub(super) gradient_step: f64,
    pub(super) hessian_step: f64,
}

/// A record of either size; a narrow one leaves the second word 0.
pub(super) type Record = [i64; 2];

#[inline(always)]
pub(super) fn widen(words: &[i64]) -> Record {
    [words[0], words.get(1).copied().unwrap_or(0)]
}

impl Grid {
    /// The gradient and the hessian in steps, and the count.
    #[inline(always)]
    pub(super) fn unpack<const WORDS: usize>(self, record: [i64; WORDS]) -> [f64; 3] {
        let float = |steps: i64| f64::from_bits(BIAS.to_bits().wrapping_add_signed(steps)) - BIAS;
        let count = record[WORDS - 1] & ((1 << self.count_bits) - 1);
        let upper = record[WORDS - 1] >> self.count_bits;
        let (gradient, hessian) = if WORDS == 1 { (upper, count) } else { (record[0], upper) };
        [float(gradient), float(hessian), float(count)]
    }

    /// [`Grid::unpack`] for a vector of records.
    #[inline(always)]
    pub(super) fn unpack_vector<S: Simd, const WORDS: usize>(
        self,
        simd: S,
        records: &[[i64; WORDS]],
    ) -> [Vector<S, f64>; 3] {
        #[inline(always)]
        fn float<S: Simd>(simd: S, steps: S::i64s) -> Vector<S, f64> {
            let bytes = (steps + BIAS.to_bits() as i64).to_bytes();
            let biased: S::f64s = Bytes::from_bytes(bytes);
            Vector::<S, f64>(biased) - Vector::splat(simd, BIAS)
        }
        let (words, lanes) = (records.as_flattened(), S::i64s::LEN);
        let front = S::i64s::from_slice(simd, &words[..lanes]);
        let (first, last) = match WORDS {
            1 => (front, front),
            _ => front.deinterleave(S::i64s::from_slice(simd, &words[lanes..2 * lanes])),
        };
        let (count, upper) = (last & ((1 << self.count_bits) - 1), last >> self.count_bits);
        let (gradient, hessian) = if WORDS == 1 { (upper, count) } else { (first, upper) };
        [float(simd, gradient), float(simd, hessian), float(simd, count)]
    }

    pub(super) fn totals(self, record: Record) -> Totals {
        let [gradient, hessian, count] =
            if self.words == 1 { self.unpack([record[0]]) } else { self.unpack(record) };
        Totals {
            gradient: gradient * self.gradient_step,
            hessian: hessian * self.hessian_step,
            count: count as usize,
        }
    }
}

/// The weighted derivatives of each row, ready to be added into histograms.
#[derive(Clone, Debug, Default)]
pub struct Gradients {
    pub(super) grid: Grid,
    pub(super) records: Vec<i64>,
}

/// The derivatives of a chunk of rows.
#[derive(Clone, Copy)]
struct Chunk<'a> {
    gradients: &'a [f64],
    hessians: &'a [f64],
    weights: &'a [f64],
}

impl Gradients {
    /// Packs the derivatives of each row, times its weight.
    ///
    /// # Errors
    /// If lengths differ, a weight is not valid, or a derivative is not finite.
    pub fn new(
        gradients: &[f64],
        hessians: Hessians<'_>,
        sample_weight: Option<&[f64]>,
    ) -> Result<Self, Error> {
        let rows = gradients.len();
        let received = format_args!("of length {rows}");
        ensure(
            (1..=MAX_ROWS).contains(&rows),
            "gradients",
            received,
            format_args!("1 to {MAX_ROWS}"),
        )?;
        crate::model::check_weights(sample_weight, rows)?;
        match hessians {
            Hessians::Constant(value) => {
                ensure(value > 0.0, "hessians", value, "a positive number")
            }
            Hessians::Each(each) => ensure(
                each.len() == rows,
                "hessians",
                format_args!("of length {}", each.len()),
                rows,
            ),
        }?;
        let mut packed = Self::default();
        packed.pack(gradients, hessians, sample_weight)?;
        Ok(packed)
    }

    pub(super) fn rows(&self) -> usize {
        self.records.len() / self.grid.words
    }

    pub(super) fn pack(
        &mut self,
        gradients: &[f64],
        hessians: Hessians<'_>,
        weights: Option<&[f64]>,
    ) -> Result<(), Error> {
        let rows = gradients.len();
        let (constant, each) = match hessians {
            Hessians::Constant(value) => (value, None),
            Hessians::Each(each) => (1.0, Some(each)),
        };
        let (ones, constants) = (vec![1.0; CHUNK.min(rows)], vec![constant; CHUNK.min(rows)]);
        let chunk = |index: usize| {
            let range = index * CHUNK..rows.min((index + 1) * CHUNK);
            Chunk {
                hessians: each.map_or(&constants[..range.len()], |each| &each[range.clone()]),
                weights: weights.map_or(&ones[..range.len()], |weights| &weights[range.clone()]),
                gradients: &gradients[range],
            }
        };
        let sizes =
            prange(0..rows.div_ceil(CHUNK)).cost(0.4 * CHUNK as f64).map(|at| chunk(at).sizes());
        let [gradient_size, hessian_size] =
            [0, 1].map(|at| sizes.iter().map(|pair| pair[at]).sum::<f64>());
        if !(gradient_size + hessian_size).is_finite() {
            return Err(Error::Diverged("the derivatives of the loss are not finite".to_owned()));
        }
        let count_bits = rows.ilog2() + 1;
        let is_narrow = each.is_none() && weights.is_none() && rows <= MAX_NARROW_ROWS;
        let step = |size: f64, bits: u32| {
            (power_above(size) / (1_u64 << bits).min(1 << 50) as f64).max(f64::MIN_POSITIVE)
        };
        let grid = Grid {
            words: if is_narrow { 1 } else { 2 },
            count_bits,
            gradient_step: step(gradient_size, if is_narrow { 61 - count_bits } else { 50 }),
            hessian_step: if is_narrow { constant } else { step(hessian_size, 61 - count_bits) },
        };
        self.grid = grid;
        self.records.resize(rows * grid.words, 0);
        let chunks = prange(self.records.par_chunks_mut(CHUNK * grid.words)).enumerate();
        chunks.cost(0.7 * CHUNK as f64).for_each(|(index, records)| {
            let chunk = chunk(index);
            dispatch!(_simd => match grid.words {
                1 => chunk.pack::<1>(grid, records.as_chunks_mut().0),
                _ => chunk.pack::<2>(grid, records.as_chunks_mut().0),
            });
        });
        Ok(())
    }
}

impl Chunk<'_> {
    /// The weighted sums of the sizes of the gradients, and of the hessians.
    fn sizes(self) -> [f64; 2] {
        #[inline(always)]
        fn size<S: Simd>(simd: S, values: &[f64], weights: &[f64]) -> f64 {
            let lanes = Vector::<S, f64>::LEN;
            let (values, weights) = (values.chunks_exact(lanes), weights.chunks_exact(lanes));
            let mut sum = Vector::load_partial(simd, values.remainder(), 0.0).abs()
                * Vector::load_partial(simd, weights.remainder(), 0.0);
            for (values, weights) in values.zip(weights) {
                sum = sum + Vector::load(simd, values).abs() * Vector::load(simd, weights);
            }
            sum.reduce_sum()
        }
        dispatch!(simd => [size(simd, self.gradients, self.weights), size(simd, self.hessians, self.weights)])
    }

    #[inline(always)]
    fn pack<const WORDS: usize>(self, grid: Grid, records: &mut [[i64; WORDS]]) {
        let round = |steps: f64| (steps + BIAS).to_bits().wrapping_sub(BIAS.to_bits()) as i64;
        let (per_gradient, per_hessian) = (1.0 / grid.gradient_step, 1.0 / grid.hessian_step);
        let rows = self.gradients.iter().zip(self.hessians).zip(self.weights);
        for (record, ((gradient, hessian), weight)) in records.iter_mut().zip(rows) {
            record[0] = round(gradient * weight * per_gradient);
            let upper =
                if WORDS == 1 { record[0] } else { round(hessian * weight * per_hessian).max(0) };
            record[WORDS - 1] = (upper << grid.count_bits) + 1;
        }
    }
}
