//! The multinomial loss, or categorical cross-entropy.
//!
//! With `e = exp(raw - max)`, a row's total is `1 + rest`, where `rest` leaves out one largest
//! class. `ln_1p(rest)` and `rest / (1 + rest)` then stay accurate when that class is almost certain.

use punchcut::loss::{Block, Constant, Info, Labels, Link, Outputs};
use punchcut::prelude::*;
use punchcut::simd::{Lanes, Simd, SimdMask, Vector, dispatch};
use punchcut::{Error, Input, Output};

use crate::types::Real;

/// The cross-entropy of the softmax of `raw`, which has a column for each class. `y` holds the
/// index of each row's class; any other value gives NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HalfMultinomial;

impl HalfMultinomial {
    /// Writes the probability of each class: the softmax of each row.
    ///
    /// # Errors
    /// If `raw` has fewer than two columns, or `probabilities` has another shape.
    pub fn probabilities<'a>(
        &self,
        raw: impl Into<Input<'a>>,
        probabilities: impl Into<Output<'a>>,
    ) -> Result<(), Error> {
        Softmax.gradient(Batch::new(0.0, raw), probabilities).map_err(|error| match error {
            Error::Argument { name, received, expected } if name == "gradient" => {
                Error::argument("probabilities", received, expected)
            }
            other => other,
        })
    }
}

/// The log-sum-exp of a row, whose gradient is the softmax.
#[derive(Debug)]
struct Softmax;

#[fused(L in [HalfMultinomial { HAS_TARGET = true }, Softmax { HAS_TARGET = false }])]
impl Loss for L {
    fn info(&self) -> Info {
        Info {
            name: "half_multinomial",
            link: Link::Softmax,
            labels: Labels::Classes,
            constant: Constant::Mean,
            has_constant_hessian: false,
            picoseconds: 1200,
        }
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn find_bad_target(&self, _: &[f64]) -> Option<(usize, &'static str)> {
        None
    }

    #[fused(F in Real)]
    fn evaluate(&self, block: Block<'_, F>) {
        stamp!(kernel::evaluate::<F>)(block, L::HAS_TARGET);
    }
}

#[fused(F in Real)]
mod kernel {
    use super::{Block, Lanes, Outputs, Simd, SimdMask, Vector, dispatch};

    /// Up to this many classes, a vector holds one class of several rows rather than part of a row.
    const FEW: usize = 4;
    /// A tile has at most this many rows, and about this many elements.
    const TILE_ROWS: usize = 64;
    const TILE_ELEMENTS: usize = 1024;

    /// Some rows of a block. An output that is not asked for is empty, and so are absent weights.
    struct Rows<'a> {
        classes: usize,
        has_target: bool,
        y: &'a [F],
        raw: &'a [F],
        weights: &'a [F],
        value: &'a mut [F],
        gradient: &'a mut [F],
        hessian: &'a mut [F],
    }

    impl Rows<'_> {
        #[inline(always)]
        fn take(&mut self, count: usize) -> Option<Self> {
            let (rows, classes) = (count.min(self.y.len()), self.classes);
            Some(Self {
                y: self.y.split_off(..rows).filter(|y| !y.is_empty())?,
                raw: self.raw.split_off(..rows * classes)?,
                weights: self.weights.split_off(..rows).unwrap_or_default(),
                value: self.value.split_off_mut(..rows).unwrap_or_default(),
                gradient: self.gradient.split_off_mut(..rows * classes).unwrap_or_default(),
                hessian: self.hessian.split_off_mut(..rows * classes).unwrap_or_default(),
                ..*self
            })
        }
    }

    pub(super) fn evaluate(Block { y, raw, weights, outputs }: Block<'_, F>, has_target: bool) {
        let (value, gradient, hessian) = match outputs {
            Outputs::Value(value) => (Some(value), None, None),
            Outputs::Gradient(gradient) => (None, Some(gradient), None),
            Outputs::ValueGradient(value, gradient) => (Some(value), Some(gradient), None),
            Outputs::GradientHessian(gradient, hessian) => (None, Some(gradient), Some(hessian)),
        };
        let classes = raw.len().checked_div(y.len()).unwrap_or(2);
        let fit = |slices: [Option<&[F]>; 2], len| {
            slices.iter().flatten().all(|slice| slice.len() == len)
        };
        let is_whole = classes >= 2 && raw.len() == classes * y.len();
        assert!(
            is_whole
                && fit([weights, value.as_deref()], y.len())
                && fit([gradient.as_deref(), hessian.as_deref()], raw.len()),
            "the slices of a block have matching lengths"
        );
        let [value, gradient, hessian] = [value, gradient, hessian].map(Option::unwrap_or_default);
        let rows = Rows {
            classes,
            has_target,
            y,
            raw,
            weights: weights.unwrap_or_default(),
            value,
            gradient,
            hessian,
        };
        match classes {
            2 => dispatch!(simd => few_classes::<_, 2>(simd, rows)),
            3 => dispatch!(simd => few_classes::<_, 3>(simd, rows)),
            FEW => dispatch!(simd => few_classes::<_, FEW>(simd, rows)),
            _ => dispatch!(simd => many_classes(simd, rows)),
        }
    }

    /// The gradient and hessian of one class, from `e`, the row's `rest` and `1 / (1 + rest)`.
    #[inline(always)]
    fn derivatives<S: Simd>(
        e: Vector<S, F>,
        rest: Vector<S, F>,
        inverse: Vector<S, F>,
        is_target: <Vector<S, F> as Lanes>::Condition,
    ) -> [Vector<S, F>; 2] {
        let (probability, complement) = (e * inverse, (rest + (e.constant(1.0) - e)) * inverse);
        [Vector::select(is_target, -complement, probability), probability * complement]
    }

    /// `weights` for a vector of rows, with NaN where `y` is no class.
    #[inline(always)]
    fn row_weights<S: Simd>(y: Vector<S, F>, weights: &[F], classes: usize) -> Vector<S, F> {
        let (zero, weights) = (
            y.constant(0.0),
            if weights.is_empty() {
                y.constant(1.0)
            } else {
                Vector::load_partial(y.simd(), weights, 1.0)
            },
        );
        let is_class = y.trunc().abs().equal(y) & y.less(y.constant(classes as f64));
        Vector::select(is_class | weights.equal(zero), weights, y.constant(f64::NAN))
    }

    #[inline(always)]
    fn few_classes<S: Simd, const K: usize>(simd: S, mut all: Rows<'_>) {
        let (lanes, zero) = (Vector::<S, F>::LEN, Vector::<S, F>::splat(simd, 0.0));
        while let Some(rows) = all.take(lanes) {
            let mut raw = [zero; K];
            for (index, vector) in raw.iter_mut().enumerate() {
                *vector = load(simd, rows.raw.get(index * lanes..).unwrap_or_default());
            }
            let (raw, y) = (columns(raw), load(simd, rows.y));
            let (mut top, mut chosen) = (raw[0], raw[0]);
            for (class, &raw) in raw.iter().enumerate().skip(1) {
                top = top.max(raw);
                chosen = Vector::select(y.equal(y.constant(class as f64)), raw, chosen);
            }
            // Each step keeps the larger of two terms aside and adds the smaller.
            let (mut e, mut rest) = ([zero; K], zero);
            for class in 0..K {
                e[class] = (raw[class] - top).exp();
            }
            let mut largest = e[0];
            for &e in &e[1..] {
                let is_larger = largest.less(e) | largest.is_nan();
                rest = rest + Vector::select(is_larger, largest, e);
                largest = Vector::select(is_larger, e, largest);
            }
            let weights = row_weights(y, rows.weights, K);
            if !rows.value.is_empty() {
                store((rest.ln_1p() + (top - chosen)).weighted(weights), rows.value);
            }
            let inverse = y.constant(1.0) / (y.constant(1.0) + rest);
            let (mut gradient, mut hessian) = ([zero; K], [zero; K]);
            for class in 0..K {
                let is_target =
                    y.equal(y.constant(if rows.has_target { class as f64 } else { -1.0 }));
                let [slope, curvature] = derivatives(e[class], rest, inverse, is_target);
                (gradient[class], hessian[class]) =
                    (slope.weighted(weights), curvature.weighted(weights));
            }
            store_rows(gradient, rows.gradient);
            store_rows(hessian, rows.hessian);
        }
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, values: &[F]) -> Vector<S, F> {
        if values.len() >= Vector::<S, F>::LEN {
            Vector::load(simd, values)
        } else {
            Vector::load_partial(simd, values, 0.0)
        }
    }

    #[inline(always)]
    fn store<S: Simd>(vector: Vector<S, F>, values: &mut [F]) {
        if values.len() >= Vector::<S, F>::LEN {
            vector.store(values)
        } else {
            vector.store_partial(values)
        }
    }

    /// From rows of `K` that follow one another to one vector a class; the compiler makes shuffles of it.
    #[inline(always)]
    fn columns<S: Simd, const K: usize>(flat: [Vector<S, F>; K]) -> [Vector<S, F>; K] {
        let (lanes, mut columns) = (Vector::<S, F>::LEN, flat);
        for (class, column) in columns.iter_mut().enumerate() {
            *column = Vector::from_fn(
                column.simd(),
                #[inline(always)]
                |row| flat[(row * K + class) / lanes].0[(row * K + class) % lanes],
            );
        }
        columns
    }

    /// The reverse of [`columns`], into `output` unless that is empty.
    #[inline(always)]
    fn store_rows<S: Simd, const K: usize>(columns: [Vector<S, F>; K], output: &mut [F]) {
        let lanes = Vector::<S, F>::LEN;
        for index in 0..K {
            let Some(output) = output.get_mut(index * lanes..).filter(|output| !output.is_empty())
            else {
                return;
            };
            store(
                Vector::from_fn(
                    columns[0].simd(),
                    #[inline(always)]
                    |lane| columns[(index * lanes + lane) % K].0[(index * lanes + lane) / K],
                ),
                output,
            );
        }
    }

    /// Works a tile at a time, in passes, so that `exp` and `ln` always have full vectors.
    #[inline(always)]
    fn many_classes<S: Simd>(simd: S, mut all: Rows<'_>) {
        let (classes, lanes) = (all.classes, Vector::<S, F>::LEN);
        let (zero, one) = (Vector::<S, F>::splat(simd, 0.0), Vector::<S, F>::splat(simd, 1.0));
        let [mut gaps, mut rests, mut inverses, mut weights] = [[0.0; TILE_ROWS]; 4];
        let mut spare = if all.gradient.is_empty() { Some([0.0; TILE_ELEMENTS]) } else { None };
        let ramp = Vector::from_fn(
            simd,
            #[inline(always)]
            |lane| lane as F,
        );
        while let Some(rows) = all.take((TILE_ELEMENTS / classes).clamp(1, TILE_ROWS)) {
            // With no gradient to hold it, a row longer than the spare buffer goes through in pieces.
            let exps = spare.as_mut().map_or(&mut *rows.gradient, |spare| {
                &mut spare[..rows.raw.len().min(TILE_ELEMENTS)]
            });
            let mut top = 0.0;
            for (((raw, shifted), &y), gap) in rows
                .raw
                .chunks_exact(classes)
                .zip(exps.chunks_mut(classes))
                .zip(rows.y)
                .zip(&mut gaps)
            {
                top = largest(simd, raw);
                *gap = top - raw.get(y as u32 as usize).copied().unwrap_or(top);
                shift(simd, raw, top, shifted);
            }
            exponentiate(simd, exps);
            for (e, rest) in exps.chunks(classes).zip(&mut rests) {
                let (sum, ones) = sum_below_one(simd, e);
                *rest = sum + (ones as F - 1.0);
            }
            if exps.len() < rows.raw.len() {
                let (mut sum, mut ones) = (0.0, 0);
                for raw in rows.raw.chunks(TILE_ELEMENTS) {
                    shift(simd, raw, top, exps);
                    exponentiate(simd, &mut exps[..raw.len()]);
                    let piece = sum_below_one(simd, &exps[..raw.len()]);
                    (sum, ones) = (sum + piece.0, ones + piece.1);
                }
                rests[0] = sum + (ones as F - 1.0);
            }
            for at in (0..rows.y.len()).step_by(lanes) {
                let (rest, weight) = (
                    Vector::load(simd, &rests[at..]),
                    row_weights(
                        load(simd, &rows.y[at..]),
                        rows.weights.get(at..).unwrap_or_default(),
                        classes,
                    ),
                );
                weight.store(&mut weights[at..]);
                (one / (one + rest)).store(&mut inverses[at..]);
                if let Some(value) = rows.value.get_mut(at..).filter(|value| !value.is_empty()) {
                    store((rest.ln_1p() + Vector::load(simd, &gaps[at..])).weighted(weight), value);
                }
            }
            let mut hessians = rows.hessian.chunks_exact_mut(classes);
            for (row, gradient) in rows.gradient.chunks_exact_mut(classes).enumerate() {
                let (rest, inverse, weight) = (
                    Vector::splat(simd, rests[row]),
                    Vector::splat(simd, inverses[row]),
                    Vector::splat(simd, weights[row]),
                );
                let mut target =
                    if rows.has_target { Vector::splat(simd, rows.y[row]) } else { -one };
                let mut hessian = hessians.next().unwrap_or_default().chunks_mut(lanes);
                for gradient in gradient.chunks_mut(lanes) {
                    let [slope, curvature] =
                        derivatives(load(simd, gradient), rest, inverse, target.equal(ramp));
                    store(slope.weighted(weight), gradient);
                    if let Some(hessian) = hessian.next() {
                        store(curvature.weighted(weight), hessian);
                    }
                    target = target - zero.constant(lanes as f64);
                }
            }
        }
    }

    #[inline(always)]
    fn largest<S: Simd>(simd: S, row: &[F]) -> F {
        let chunks = row.chunks_exact(Vector::<S, F>::LEN);
        let mut top = Vector::load_partial(simd, chunks.remainder(), F::NEG_INFINITY);
        for chunk in chunks {
            top = top.max(Vector::load(simd, chunk));
        }
        top.reduce_max()
    }

    #[inline(always)]
    fn shift<S: Simd>(simd: S, row: &[F], top: F, shifted: &mut [F]) {
        for (raw, shifted) in
            row.chunks(Vector::<S, F>::LEN).zip(shifted.chunks_mut(Vector::<S, F>::LEN))
        {
            store(load(simd, raw) - Vector::splat(simd, top), shifted);
        }
    }

    #[inline(always)]
    fn exponentiate<S: Simd>(simd: S, values: &mut [F]) {
        for chunk in values.chunks_mut(Vector::<S, F>::LEN) {
            store(load(simd, chunk).exp(), chunk);
        }
    }

    /// The sum of the terms that are not 1, and how many are.
    #[inline(always)]
    fn sum_below_one<S: Simd>(simd: S, terms: &[F]) -> (F, u32) {
        let zero = Vector::<S, F>::splat(simd, 0.0);
        let (mut sum, mut ones) = (zero, 0);
        for chunk in terms.chunks(Vector::<S, F>::LEN) {
            let e = load(simd, chunk);
            let is_one = e.equal(e.constant(1.0));
            sum = sum + Vector::select(is_one, zero, e);
            ones += is_one.to_bitmask().count_ones();
        }
        (sum.reduce_sum(), ones)
    }
}
