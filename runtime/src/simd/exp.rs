//! `eˣ = 2ᵏ · eʳ`, with `k` whole and `|r| <= ln(2) / 2`.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::{Simd, SimdFloat, SimdMask};

use super::{ExpParts, Float, Lanes, Vector};

/// `mantissa · 2^exponent`, with the mantissa in `[√½, √2]`.
#[derive(Clone, Copy, Debug)]
pub struct VectorExp<S: Simd, T: Float> {
    mantissa: Vector<S, T>,
    exponent: Vector<S, T>,
}

impl<S: Simd, T: Float> VectorExp<S, T> {
    #[inline(always)]
    pub(super) fn new((mantissa, exponent): (Vector<S, T>, Vector<S, T>)) -> Self {
        Self { mantissa, exponent }
    }
}

impl<S: Simd, T: Float> ExpParts<Vector<S, T>> for VectorExp<S, T> {
    #[inline(always)]
    fn value(self) -> Vector<S, T> {
        scale(self.mantissa, self.exponent)
    }

    // The factor is scaled first, so that a subnormal one loses nothing, and by one power less, so
    // that it cannot overflow where the product would not.
    #[inline(always)]
    fn times(self, factor: Vector<S, T>) -> Vector<S, T> {
        scale(factor, self.exponent - factor.constant(1.0)) * (self.mantissa + self.mantissa)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        Self { mantissa: self.mantissa.constant(1.0) / self.mantissa, exponent: -self.exponent }
    }
}

/// Adding this leaves a number's whole part in the lowest bits.
#[inline(always)]
pub(super) fn shifter<T: Float>() -> f64 {
    1.5 * (1_u64 << T::MANTISSA_BITS) as f64
}

/// Past this, `c · eˣ` is out of range for every finite `c` but 0.
#[inline(always)]
pub(super) fn limit<T: Float>() -> f64 {
    f64::from(2 * T::MAX_EXPONENT + T::MANTISSA_BITS + 8) * LN_2
}

/// The polynomial with these coefficients, the constant first. Even and odd terms are summed
/// apart, which halves the chain of dependent operations.
#[inline(always)]
pub(super) fn polynomial<V: Lanes>(x: V, coefficients: &[f64]) -> V {
    let (square, last) = (x * x, coefficients.len() - 1);
    let mut halves = [x.constant(coefficients[last]), x.constant(coefficients[last - 1])];
    let mut degree = last - 1;
    while degree > 0 {
        degree -= 1;
        halves = [halves[1], halves[0].mul_add(square, x.constant(coefficients[degree]))];
    }
    halves[0].mul_add(x, halves[1])
}

/// `(k, r)`
#[inline(always)]
pub(super) fn reduce<T: Float, V: Lanes>(x: V) -> (V, V) {
    let x = x.at_least(x.constant(-limit::<T>())).at_most(x.constant(limit::<T>()));
    let shifter = x.constant(shifter::<T>());
    let k = x.mul_add(x.constant(LOG2_E), shifter) - shifter;
    (k, k.mul_add(x.constant(-T::LN_2[1]), k.mul_add(x.constant(-T::LN_2[0]), x)))
}

/// `eʳ - 1` for a reduced `r`.
#[inline(always)]
pub(super) fn small_exp_m1<T: Float, V: Lanes>(r: V) -> V {
    polynomial(r, T::EXP).mul_add(r * r, r)
}

/// `(eʳ, k)`
#[inline(always)]
pub(super) fn mantissa_exponent<T: Float, V: Lanes>(x: V) -> (V, V) {
    let (k, r) = reduce::<T, V>(x);
    (small_exp_m1::<T, V>(r) + x.constant(1.0), k)
}

/// `2ᵏ` for a whole `k` that gives a normal number.
#[inline(always)]
pub(super) fn power_of_two<S: Simd, T: Float>(k: Vector<S, T>) -> Vector<S, T> {
    let biased = k + k.constant(shifter::<T>() + f64::from(T::MAX_EXPONENT));
    Vector(SimdFloat::from_bits(biased.0.to_bits() << T::MANTISSA_BITS))
}

/// `x · 2ᵏ` for any `k` that [`reduce`] returns.
#[inline(always)]
fn scale<S: Simd, T: Float>(x: Vector<S, T>, k: Vector<S, T>) -> Vector<S, T> {
    if let Some(scaled) = T::scale::<S>(x.0, k.0) {
        return Vector(scaled);
    }
    if k.abs().less(k.constant(f64::from(T::MAX_EXPONENT))).all_true() {
        return x * power_of_two(k);
    }
    std::hint::cold_path();
    let third =
        k.mul_add(k.constant(1.0 / 3.0), k.constant(shifter::<T>())) - k.constant(shifter::<T>());
    x * power_of_two(third) * power_of_two(third) * power_of_two(k - third - third)
}

#[inline(always)]
pub(super) fn exp_m1<S: Simd, T: Float>(x: Vector<S, T>) -> Vector<S, T> {
    let (one, negligible) = (x.constant(1.0), f64::from(T::MANTISSA_BITS + 3));
    let (k, r) = reduce::<T, _>(x.max(x.constant(-negligible * LN_2)));
    // 2ᵏ eʳ - 1 = 2ᵏ ((eʳ - 1) + (1 - 2⁻ᵏ)), whose last bracket is exact.
    let offset = one - power_of_two(-k.min(x.constant(negligible)));
    scale(small_exp_m1::<T, _>(r) + offset, k).copysign(x)
}
