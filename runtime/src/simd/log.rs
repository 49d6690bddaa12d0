//! `ln x = k ln 2 + ln(1 + f)`, with `k` whole and `1 + f` in `[√½, √2]`; and `powf` on it.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use fearless_simd::{Simd, SimdFloat, SimdMask};

use super::exp::{self, VectorExp, polynomial, power_of_two};
use super::{ExpParts, Float, Lanes, Vector};

/// `(k, 1 + f)` for a positive normal `x`.
#[inline(always)]
pub(super) fn split<S: Simd, T: Float>(x: Vector<S, T>) -> (Vector<S, T>, Vector<S, T>) {
    let (one, root_half) = (x.constant(1.0).0.to_bits(), x.constant(FRAC_1_SQRT_2).0.to_bits());
    // The offset makes the exponent field step up at √2 rather than at 2.
    let field = (x.0.to_bits() + (one - root_half)) >> T::MANTISSA_BITS;
    let mantissa = x.0.to_bits() - (field << T::MANTISSA_BITS) + one;
    let shifted =
        Vector::<S, T>(SimdFloat::from_bits(field | x.constant(exp::shifter::<T>()).0.to_bits()));
    (
        shifted - x.constant(exp::shifter::<T>() + f64::from(T::MAX_EXPONENT)),
        Vector(SimdFloat::from_bits(mantissa)),
    )
}

/// [`split`] for a subnormal `x` too.
#[inline(always)]
fn split_any<S: Simd, T: Float>(x: Vector<S, T>) -> (Vector<S, T>, Vector<S, T>) {
    let lift = Vector::select(
        x.less(x.constant(T::MIN_POSITIVE)),
        x.constant(f64::from(T::MANTISSA_BITS)),
        x.constant(0.0),
    );
    let (k, mantissa) = split(x * power_of_two(lift));
    (k - lift, mantissa)
}

/// `k ln 2 + ln(1 + f)`. With `s = f / (2 + f)`, `ln(1 + f) = 2 atanh(s) = f - s (f - tail)`; `f`
/// is exact and the rest is small, so the rest's rounding hardly counts.
#[inline(always)]
pub(super) fn combine<T: Float, V: Lanes>(k: V, f: V) -> V {
    let s = f / (f + f.constant(2.0));
    let square = s * s;
    let correction =
        s.mul_add(polynomial(square, T::LOG).mul_add(square, -f), k * f.constant(T::LN_2[1]));
    k.mul_add(f.constant(T::LN_2[0]), f + correction)
}

#[inline(always)]
pub(super) fn is_ordinary<S: Simd, T: Float>(x: Vector<S, T>) -> bool {
    (x.constant(T::MIN_POSITIVE).less_equal(x) & x.less(x.constant(1.0 / T::MIN_POSITIVE)))
        .all_true()
}

/// `result` where `x` is positive and finite, and `ln x` elsewhere.
#[inline(always)]
fn with_ends<S: Simd, T: Float>(x: Vector<S, T>, result: Vector<S, T>) -> Vector<S, T> {
    let zero = x.constant(0.0);
    let result = Vector::select(x.less(x.constant(f64::INFINITY)), result, x);
    let result = Vector::select(x.equal(zero), x.constant(f64::NEG_INFINITY), result);
    Vector::select(x.less(zero), x.constant(f64::NAN), result)
}

/// Keeps a rare route out of the loop that might need it.
#[cold]
#[inline(never)]
fn carefully<S: Simd, R>(simd: S, route: impl FnOnce() -> R) -> R {
    simd.vectorize(route)
}

#[inline(always)]
pub(super) fn ln<S: Simd, T: Float>(x: Vector<S, T>) -> Vector<S, T> {
    if !is_ordinary(x) {
        return ln_carefully(x);
    }
    let (k, mantissa) = split(x);
    combine::<T, _>(k, mantissa - x.constant(1.0))
}

#[inline(always)]
pub(super) fn ln_carefully<S: Simd, T: Float>(x: Vector<S, T>) -> Vector<S, T> {
    carefully(
        x.simd(),
        #[inline(always)]
        move || {
            let (k, mantissa) = split_any(x);
            with_ends(x, combine::<T, _>(k, mantissa - x.constant(1.0)))
        },
    )
}

/// `f = (1 + x) 2⁻ᵏ - 1`, in an order that never rounds `1 + x`.
#[inline(always)]
fn ordinary_ln_1p<S: Simd, T: Float>(x: Vector<S, T>) -> Vector<S, T> {
    let one = x.constant(1.0);
    let k = split(x + one).0;
    let shrink = power_of_two(-k);
    combine::<T, _>(k, x.mul_add(shrink, shrink - one)).copysign(x)
}

#[inline(always)]
pub(super) fn ln_1p<S: Simd, T: Float>(x: Vector<S, T>) -> Vector<S, T> {
    let one = x.constant(1.0);
    if is_ordinary(x + one) {
        return ordinary_ln_1p(x);
    }
    carefully(
        x.simd(),
        #[inline(always)]
        move || {
            let is_inside = (-one).less(x) & x.less(x.constant(1.0 / T::MIN_POSITIVE));
            Vector::select(is_inside, ordinary_ln_1p(x), ln(x + one))
        },
    )
}

#[inline(always)]
pub(super) fn ln_1p_unit<T: Float, V: Lanes>(x: V) -> V {
    let is_high = x.constant(SQRT_2 - 1.0).less(x);
    let halved = x.mul_add(x.constant(0.5), x.constant(-0.5));
    combine::<T, _>(
        V::select(is_high, x.constant(1.0), x.constant(0.0)),
        V::select(is_high, halved, x),
    )
}

#[inline(always)]
fn exact_mul_add<S: Simd, T: Float>(
    a: Vector<S, T>,
    b: Vector<S, T>,
    c: Vector<S, T>,
) -> Vector<S, T> {
    Vector(a.0.mul_add_precise(b.0, c.0))
}

/// `(2ᵏ · mantissa)^power`, with the logarithm in two floats: the power magnifies its error.
#[inline(always)]
fn raise<S: Simd, T: Float>(
    (k, mantissa): (Vector<S, T>, Vector<S, T>),
    power: Vector<S, T>,
) -> Vector<S, T> {
    let (one, two) = (k.constant(1.0), k.constant(2.0));
    let f = mantissa - one;
    let inverse = one / (f + two);
    let s = f * inverse;
    let (twice, square) = (s + s, s * s);
    let s_error = exact_mul_add(-s, f, f - twice) * inverse;
    let tail =
        (polynomial(square, T::FINE_LOG) * square).mul_add(s, (s_error + s_error) * (one + square));
    let whole = k * k.constant(T::LN_2[0]);
    let rough = whole + twice;
    let rest = ((whole - rough) + twice) + k.mul_add(k.constant(T::LN_2[1]), tail);
    let high = rough + rest;
    let low = (rough - high) + rest;

    let product = high * power;
    let product_error = low.mul_add(power, exact_mul_add(high, power, -product));
    let (exponent, r) = exp::reduce::<T, _>(product);
    let is_in_range = product.abs().less(k.constant(exp::limit::<T>()));
    let r = Vector::select(is_in_range, r + product_error, r);
    VectorExp::new((exp::small_exp_m1::<T, _>(r) + one, exponent)).value()
}

#[inline(always)]
pub(super) fn powf<S: Simd, T: Float>(x: Vector<S, T>, power: Vector<S, T>) -> Vector<S, T> {
    let infinity = x.constant(f64::INFINITY);
    if is_ordinary(x) && power.abs().less(infinity).all_true() {
        return raise(split(x), power);
    }
    carefully(
        x.simd(),
        #[inline(always)]
        move || {
            let (zero, one, magnitude) = (x.constant(0.0), x.constant(1.0), x.abs());
            let is_finite_base = zero.less(magnitude) & magnitude.less(infinity);
            let limit = (with_ends(magnitude, one) * power).exp();
            let result = Vector::select(is_finite_base, raise(split_any(magnitude), power), limit);
            let result = Vector::select(magnitude.equal(one) & !power.is_nan(), one, result);

            let (is_whole, half) = (power.trunc().equal(power), power * x.constant(0.5));
            let result =
                Vector::select(is_whole & !half.trunc().equal(half), result.copysign(x), result);
            let result = Vector::select(
                is_finite_base & x.less(zero) & !is_whole,
                x.constant(f64::NAN),
                result,
            );
            Vector::select(power.equal(zero) | x.equal(one), one, result)
        },
    )
}
