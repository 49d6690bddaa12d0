//! The softmax of a block of rows.
//!
//! With `e = exp(raw - max)`, a row's total is `1 + rest`, where `rest` leaves out one largest
//! class. `ln_1p(rest)` and `rest / (1 + rest)` then stay accurate when that class is almost certain.

use punchcut::loss::Block;
use punchcut::prelude::*;
use punchcut::simd::{Float, Lanes, Simd, Vector, dispatch};

use super::{long_rows, short_rows};
use crate::types::Real;

/// A block, in which an output that is not asked for is empty.
pub(super) struct Rows<'a, T> {
    pub(super) classes: usize,
    pub(super) has_target: bool,
    pub(super) y: &'a [T],
    pub(super) raw: &'a [T],
    pub(super) weights: Option<&'a [T]>,
    pub(super) value: &'a mut [T],
    pub(super) gradient: &'a mut [T],
    pub(super) hessian: &'a mut [T],
}

#[fused(F in Real)]
pub(super) fn evaluate(Block { y, raw, weights, outputs }: Block<'_, F>, has_target: bool) {
    let (value, gradient, hessian) = outputs.into_parts();
    let classes = raw.len().checked_div(y.len()).unwrap_or(2);
    let fit =
        |slices: [Option<&[F]>; 2], len| slices.iter().flatten().all(|slice| slice.len() == len);
    let is_whole = classes >= 2 && raw.len() == classes * y.len();
    assert!(
        is_whole
            && fit([weights, value.as_deref()], y.len())
            && fit([gradient.as_deref(), hessian.as_deref()], raw.len()),
        "the slices of a block have matching lengths"
    );
    let [value, gradient, hessian] = [value, gradient, hessian].map(Option::unwrap_or_default);
    let rows = Rows { classes, has_target, y, raw, weights, value, gradient, hessian };
    match classes {
        2 => dispatch!(simd => short_rows::evaluate::<_, _, 2>(simd, rows)),
        3 => dispatch!(simd => short_rows::evaluate::<_, _, 3>(simd, rows)),
        4 => dispatch!(simd => short_rows::evaluate::<_, _, 4>(simd, rows)),
        ..=short_rows::MAX_CLASSES => {
            dispatch!(simd => short_rows::evaluate::<_, _, { short_rows::MAX_CLASSES }>(simd, rows))
        }
        _ => dispatch!(simd => long_rows::evaluate(simd, rows)),
    }
}

/// As many values as there are from `at` on, and then zeros.
#[inline(always)]
pub(super) fn load<S: Simd, T: Float>(simd: S, values: &[T], at: usize) -> Vector<S, T> {
    match values.get(at..).unwrap_or_default() {
        // A masked load is slow at an address that is not mapped, even of no lanes.
        [] => Vector::splat(simd, T::default()),
        values if values.len() < Vector::<S, T>::LEN => {
            Vector::load_partial(simd, values, T::default())
        }
        values => Vector::load(simd, values),
    }
}

/// Writes as many values as there are from `at` on.
#[inline(always)]
pub(super) fn store<S: Simd, T: Float>(vector: Vector<S, T>, values: &mut [T], at: usize) {
    match values.get_mut(at..).unwrap_or_default() {
        [] => {}
        values if values.len() < Vector::<S, T>::LEN => vector.store_partial(values),
        values => vector.store(values),
    }
}

/// The sum of the terms added so far, with the largest kept apart.
#[derive(Clone, Copy)]
pub(super) struct Total<V> {
    pub(super) largest: V,
    pub(super) rest: V,
}

impl<V: Lanes> Total<V> {
    #[inline(always)]
    pub(super) fn add(self, term: V) -> Self {
        Self { largest: self.largest.at_least(term), rest: self.rest + term.at_most(self.largest) }
    }
}

/// What the derivatives of a row's classes have in common.
#[derive(Clone, Copy)]
pub(super) struct Normalizer<V> {
    rest: V,
    /// `1 / (1 + rest)`
    inverse: V,
    weight: V,
}

impl<V: Lanes> Normalizer<V> {
    #[inline(always)]
    pub(super) fn new(rest: V, weight: V) -> Self {
        Self { rest, inverse: rest.constant(1.0) / (rest.constant(1.0) + rest), weight }
    }

    /// The loss of a row whose own class lies `gap` below its largest.
    #[inline(always)]
    pub(super) fn value(self, gap: V) -> V {
        (self.rest.ln_1p() + gap).weighted(self.weight)
    }

    /// `p - 1`, from the other classes rather than by cancelling.
    #[inline(always)]
    fn shortfall(self, e: V) -> V {
        (e - e.constant(1.0)) - self.rest
    }

    #[inline(always)]
    pub(super) fn gradient(self, e: V, is_target: V::Condition) -> V {
        (V::select(is_target, self.shortfall(e), e) * self.inverse).weighted(self.weight)
    }

    #[inline(always)]
    pub(super) fn hessian(self, e: V) -> V {
        (e * self.inverse * -(self.shortfall(e) * self.inverse)).weighted(self.weight)
    }
}

impl<T: Float> Rows<'_, T> {
    /// The classes and weights of the rows from `row` on. The weight is NaN where `y` is no class.
    #[inline(always)]
    pub(super) fn targets<S: Simd>(&self, simd: S, row: usize) -> [Vector<S, T>; 2] {
        let y = load(simd, self.y, row);
        let weight = match self.weights {
            Some(weights) => load(simd, weights, row),
            None => y.constant(1.0),
        };
        let is_class = y.trunc().abs().equal(y) & y.less(y.constant(self.classes as f64));
        let weight =
            Vector::select(is_class | weight.equal(y.constant(0.0)), weight, y.constant(f64::NAN));
        [if self.has_target { y } else { y.constant(-1.0) }, weight]
    }
}
