//! Products with a block of lines. They are worked out in `f64` for both dtypes.

use std::ops::Range;

use ndarray::{ArrayView2, s};
use punchcut::simd::{Float, Lanes, Simd, Vector, dispatch, prefetch};

use super::lines::{Dense, Layout, Line, Lines, Sparse};
use super::{PANEL_ROWS, Panel, gram_side, runs};
use crate::model::SparseIndex;
use crate::weight_vector::ColumnIndex;

/// Lines of any dtype and layout. Ranges are not empty. Vectors lie one after another, and may
/// have elements beyond the length of a line, which are left alone.
pub(in crate::linear) trait Design: Send + Sync {
    /// The number of lines.
    fn count(&self) -> usize;
    /// The length of a line.
    fn len(&self) -> usize;
    /// The number of stored values.
    fn entries(&self) -> usize;

    /// Writes each line's product with each vector, line after line.
    fn products(&self, range: Range<usize>, vectors: &[f64], products: &mut [f64]);

    /// Adds each line, times its factor for that vector, to each vector.
    fn add_multiples(&self, range: Range<usize>, factors: &[f64], vectors: &mut [f64]);

    /// Adds the weighted lines to the first half of `sums`, and their squares to the second.
    /// `weights` are those of `range`.
    fn add_moments(&self, range: Range<usize>, weights: Option<&[f64]>, sums: &mut [f64]);

    /// Adds each line's outer product, with a 1 after the line, to the lower triangle of each
    /// matrix in `grams`. `weights` holds one run for each matrix.
    fn add_grams(&self, range: Range<usize>, weights: &[f64], grams: &mut [f64], panel: &mut Panel);
}

impl<F: Float> Design for Lines<'_, F> {
    fn count(&self) -> usize {
        self.shape()[0]
    }

    fn len(&self) -> usize {
        self.shape()[1]
    }

    fn entries(&self) -> usize {
        self.shape()[2]
    }

    fn products(&self, range: Range<usize>, vectors: &[f64], products: &mut [f64]) {
        match self {
            Self::Dense(x) => dispatch!(simd => x.products(simd, range, vectors, products)),
            Self::Sparse32(x) => x.products(range, vectors, products),
            Self::Sparse64(x) => x.products(range, vectors, products),
        }
    }

    fn add_multiples(&self, range: Range<usize>, factors: &[f64], vectors: &mut [f64]) {
        match self {
            Self::Dense(x) => dispatch!(simd => x.add_multiples(simd, range, factors, vectors)),
            Self::Sparse32(x) => x.add_multiples(range, factors, vectors),
            Self::Sparse64(x) => x.add_multiples(range, factors, vectors),
        }
    }

    fn add_moments(&self, range: Range<usize>, weights: Option<&[f64]>, sums: &mut [f64]) {
        match self {
            Self::Dense(x) => dispatch!(_simd => add_moments(x, range, weights, sums)),
            Self::Sparse32(x) => add_moments(x, range, weights, sums),
            Self::Sparse64(x) => add_moments(x, range, weights, sums),
        }
    }

    fn add_grams(
        &self,
        range: Range<usize>,
        weights: &[f64],
        grams: &mut [f64],
        panel: &mut Panel,
    ) {
        let len = self.len();
        match self {
            Self::Dense(x) => add_dense_grams(x.0.slice(s![range, ..]), weights, grams, panel),
            Self::Sparse32(x) => x.add_grams(range, len, weights, grams),
            Self::Sparse64(x) => x.add_grams(range, len, weights, grams),
        }
    }
}

/// [`Design::add_grams`] for all the rows of `x`.
pub(super) fn add_dense_grams<F: Float>(
    x: ArrayView2<'_, F>,
    weights: &[f64],
    grams: &mut [f64],
    panel: &mut Panel,
) {
    let side = gram_side(x.ncols() + 1);
    for run in runs(0..x.nrows(), PANEL_ROWS) {
        panel.fill(x.slice(s![run.clone(), ..]), None, |_| [1.0]);
        for (weights, gram) in weights.chunks(x.nrows()).zip(grams.chunks_mut(side * side)) {
            panel.add_to(&weights[run.clone()], gram);
        }
    }
}

#[inline(always)]
fn add_moments<F: Float>(
    x: &impl Layout<F>,
    range: Range<usize>,
    weights: Option<&[f64]>,
    sums: &mut [f64],
) {
    let (sums, squares) = sums.split_at_mut(sums.len() / 2);
    for (index, at) in range.enumerate() {
        // punchcut: allow(bounds-check) once a line
        let weight = weights.map_or(1.0, |weights| weights[index]);
        let add = |sum: &mut f64, square: &mut f64, value: f64| {
            *sum += weight * value;
            *square += weight * value * value;
        };
        match x.line(at) {
            Line::Dense(values) => {
                for ((sum, square), &value) in sums.iter_mut().zip(squares.iter_mut()).zip(values) {
                    add(sum, square, value.into());
                }
            }
            Line::Sparse(indices, values) => {
                for (index, &value) in indices.iter().zip(values) {
                    add(&mut sums[index.column()], &mut squares[index.column()], value.into());
                }
            }
        }
    }
}

/// Dense lines are taken this many at a time, which share each load of a vector.
const GROUP: usize = 4;
/// Up to this length, adding up a vector's lanes takes longer than a line's products do.
const SHORT_LINE: usize = 6;
/// A vector stays in a register while this many lines are added to it.
const RUN: usize = 32;

#[inline(always)]
fn widen<S: Simd, F: Float>(simd: S, values: &[F]) -> Vector<S, f64> {
    // punchcut: allow(bounds-check) once a vector
    let values = &values[..Vector::<S, f64>::LEN];
    Vector::from_fn(
        simd,
        #[inline(always)]
        |lane| values[lane].into(),
    )
}

#[inline(always)]
fn widen_partial<S: Simd, F: Float>(simd: S, values: &[F]) -> Vector<S, f64> {
    let loaded = Vector::<S, F>::load_partial(simd, values, F::default());
    Vector::from_fn(
        simd,
        #[inline(always)]
        |lane| loaded.0[lane].into(),
    )
}

impl<F: Float> Dense<'_, F> {
    /// The lines of `run`; the last one stands in for any that it lacks.
    #[inline(always)]
    fn group(&self, run: &Range<usize>) -> [&[F]; GROUP] {
        let mut group = [&[][..]; GROUP];
        for (at, line) in group.iter_mut().enumerate() {
            *line = &self.values((run.start + at).min(run.end - 1))[..self.0.ncols()];
        }
        group
    }

    #[inline(always)]
    fn products<S: Simd>(
        &self,
        simd: S,
        range: Range<usize>,
        vectors: &[f64],
        products: &mut [f64],
    ) {
        let (lanes, len) = (Vector::<S, f64>::LEN, self.0.ncols());
        let count = products.len() / range.len();
        let (whole, stride) = (len - len % lanes, vectors.len() / count);
        if let (1..=SHORT_LINE, 1, Some(flat)) = (len, count, self.0.as_slice()) {
            for (product, line) in
                products.iter_mut().zip(flat[range.start * len..].chunks_exact(len))
            {
                *product = line
                    .iter()
                    .zip(vectors)
                    .fold(0.0, |sum, (&value, factor)| sum + value.into() * factor);
            }
            return;
        }
        for (run, products) in runs(range, GROUP).zip(products.chunks_mut(GROUP * count)) {
            let group = self.group(&run);
            // Lines read side by side hide from the hardware that memory is read in order.
            let ahead = group[0].as_ptr().wrapping_add((GROUP * len).max(4096 / size_of::<F>()));
            for which in 0..count {
                // punchcut: allow(bounds-check) once a group of lines
                let vector = &vectors[which * stride..][..len];
                let mut sums = [Vector::<S, f64>::splat(simd, 0.0); GROUP];
                for at in (0..whole).step_by(lanes) {
                    // punchcut: allow(bounds-check) once a vector
                    let factor = Vector::load(simd, &vector[at..]);
                    for line in 0..GROUP {
                        prefetch(ahead.wrapping_add(GROUP * at + line * lanes));
                        // punchcut: allow(bounds-check) once a vector
                        sums[line] = widen(simd, &group[line][at..]).mul_add(factor, sums[line]);
                    }
                }
                let factor = Vector::load_partial(simd, &vector[whole..], 0.0);
                for line in 0..GROUP {
                    // punchcut: allow(bounds-check) once a line, for its tail
                    let sum =
                        widen_partial(simd, &group[line][whole..]).mul_add(factor, sums[line]);
                    if let Some(product) = products.get_mut(line * count + which) {
                        *product = sum.reduce_sum();
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn add_multiples<S: Simd>(
        &self,
        simd: S,
        range: Range<usize>,
        factors: &[f64],
        vectors: &mut [f64],
    ) {
        let (lanes, len) = (Vector::<S, f64>::LEN, self.0.ncols());
        let count = factors.len() / range.len();
        let (whole, stride) = (len - len % lanes, vectors.len() / count);
        let zero = Vector::<S, f64>::splat(simd, 0.0);
        let (mut lines, mut times) = ([&[][..]; RUN], [0.0; RUN]);
        for (run, factors) in runs(range, RUN).zip(factors.chunks(RUN * count)) {
            // The last line, times 0, fills up the last group.
            let filled = run.len().next_multiple_of(GROUP);
            // punchcut: allow(bounds-check) once a run
            for (at, line) in lines[..filled].iter_mut().enumerate() {
                *line = self.values((run.start + at).min(run.end - 1));
            }
            for which in 0..count {
                if count == 1 {
                    // punchcut: allow(bounds-check) once a run
                    times[..factors.len()].copy_from_slice(factors);
                } else {
                    // punchcut: allow(bounds-check) once a line
                    times
                        .iter_mut()
                        .zip(factors.chunks(count))
                        .for_each(|(to, from)| *to = from[which]);
                }
                times[run.len()..filled].fill(0.0);
                // punchcut: allow(bounds-check) once a run
                let vector = &mut vectors[which * stride..][..len];
                let groups =
                    lines[..filled].as_chunks::<GROUP>().0.iter().zip(times.as_chunks::<GROUP>().0);
                for at in (0..whole).step_by(lanes) {
                    // punchcut: allow(bounds-check) once a vector
                    let mut sums = [Vector::load(simd, &vector[at..]), zero, zero, zero];
                    for (lines, times) in groups.clone() {
                        for line in 0..GROUP {
                            // punchcut: allow(bounds-check) once a vector
                            sums[line] = widen(simd, &lines[line][at..at + lanes])
                                .mul_add(zero.constant(times[line]), sums[line]);
                        }
                    }
                    ((sums[0] + sums[1]) + (sums[2] + sums[3])).store(&mut vector[at..]);
                }
                let mut sums = [zero; GROUP];
                for (lines, times) in groups.filter(|_| whole < len) {
                    for line in 0..GROUP {
                        // punchcut: allow(bounds-check) once a line, for its tail
                        sums[line] = widen_partial(simd, &lines[line][whole..len])
                            .mul_add(zero.constant(times[line]), sums[line]);
                    }
                }
                let sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
                (Vector::load_partial(simd, &vector[whole..], 0.0) + sum)
                    .store_partial(&mut vector[whole..]);
            }
        }
    }
}

impl<F: Float, I: SparseIndex> Sparse<'_, F, I> {
    fn products(&self, range: Range<usize>, vectors: &[f64], products: &mut [f64]) {
        let count = products.len() / range.len();
        let stride = vectors.len() / count;
        for (at, products) in range.zip(products.chunks_mut(count)) {
            let (indices, values) = self.entries(at);
            for (which, product) in products.iter_mut().enumerate() {
                let vector = &vectors[which * stride..];
                let terms = indices.iter().zip(values);
                *product = terms.map(|(index, &value)| vector[index.column()] * value.into()).sum();
            }
        }
    }

    fn add_multiples(&self, range: Range<usize>, factors: &[f64], vectors: &mut [f64]) {
        let count = factors.len() / range.len();
        let stride = vectors.len() / count;
        for (at, factors) in range.zip(factors.chunks(count)) {
            let (indices, values) = self.entries(at);
            for (which, factor) in factors.iter().enumerate() {
                let vector = &mut vectors[which * stride..];
                for (index, &value) in indices.iter().zip(values) {
                    vector[index.column()] += factor * value.into();
                }
            }
        }
    }

    fn add_grams(&self, range: Range<usize>, len: usize, weights: &[f64], grams: &mut [f64]) {
        let side = gram_side(len + 1);
        for (weights, gram) in weights.chunks(range.len()).zip(grams.chunks_mut(side * side)) {
            for (at, weight) in range.clone().zip(weights) {
                let (indices, values) = self.entries(at);
                for (seen, (index, &value)) in indices.iter().zip(values).enumerate() {
                    let (weighted, row) =
                        (weight * value.into(), &mut gram[index.column() * side..]);
                    for (index, &value) in indices[..=seen].iter().zip(values) {
                        row[index.column()] += weighted * value.into();
                    }
                    gram[len * side + index.column()] += weighted;
                }
                gram[len * side + len] += weight;
            }
        }
    }
}
