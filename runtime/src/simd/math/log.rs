//! `ln x = k ln 2 + ln(1 + f)`, with `k` whole and `1 + f` in `[¾, 1½)`.

use std::f64::consts::{LOG2_E, LOG10_E};

use super::Registers;
use super::arithmetic::{
    carefully, exact_product, pick, power_of_two, shifter, split_constant, times_power_of_two,
};
use super::coefficients::LOG;
use super::exp::ln_2;
use crate::simd::Float;

/// `(k, 1 + f)` for a positive normal `x`.
#[inline(always)]
pub(super) fn split<V: Registers>(x: V) -> (V, V) {
    if let Some(parts) = x.split_natively() {
        return parts;
    }
    let (one, bits) = (x.constant(1.0), V::Element::MANTISSA_BITS);
    // The offset makes the exponent field step up at 1½ rather than at 2.
    let field = x.add_bits(one.sub_bits(x.constant(0.75))).shr_bits(bits);
    let shifted = field.or_bits(x.constant(shifter::<V>()));
    (
        shifted - x.constant(shifter::<V>() + f64::from(V::Element::MAX_EXPONENT)),
        x.sub_bits(field.shl_bits(bits)).add_bits(one),
    )
}

/// [`split`] for a subnormal `x` too.
#[inline(always)]
pub(super) fn split_any<V: Registers>(x: V) -> (V, V) {
    let lift = V::select(
        x.less(x.constant(V::Element::MIN_POSITIVE)),
        x.constant(f64::from(V::Element::MANTISSA_BITS)),
        x.constant(0.0),
    );
    let (k, mantissa) = split(x * power_of_two(lift));
    (k - lift, mantissa)
}

/// `(s, t)` with `ln(1 + f) = f + s t`, where `s = f / (2 + f)`. The term `f` is exact and the
/// product is small, so its rounding hardly counts.
#[inline(always)]
fn correction<V: Registers>(f: V) -> (V, V) {
    let s = f / (f + f.constant(2.0));
    let square = s * s;
    (s, LOG.at(square).mul_add(square, -f))
}

/// `k ln 2 + ln(1 + f)`
#[inline(always)]
fn combine<V: Registers>(k: V, f: V) -> V {
    let ((s, t), (high, low)) = (correction(f), ln_2(f));
    k.mul_add(high, f + s.mul_add(t, k * low))
}

/// `ln((high + low) · 2^doublings)` for an ordinary `high`, and a `low` of the size of its rounding.
#[inline(always)]
pub(super) fn ln_of_sum<V: Registers>(high: V, low: V, doublings: V) -> V {
    let (one, (k, mantissa)) = (high.constant(1.0), split(high));
    let f = mantissa - one;
    let ((s, t), (ln_2_high, ln_2_low)) = (correction(f), ln_2(f));
    // (1 - s)² is 1 / (1 + f) closely enough for so small a term.
    let ratio = times_power_of_two(low, -k) * ((one - s) * (one - s));
    let k = k + doublings;
    k.mul_add(ln_2_high, f + s.mul_add(t, k.mul_add(ln_2_low, ratio)))
}

/// Whether every lane is positive, and normal with a normal reciprocal.
#[inline(always)]
pub(super) fn is_ordinary<V: Registers>(x: V) -> bool {
    let least = V::Element::MIN_POSITIVE;
    V::all(x.constant(least).less_equal(x) & x.less(x.constant(1.0 / least)))
}

/// `result` where `x` is positive and finite, and `ln x` elsewhere.
#[inline(always)]
pub(super) fn with_ends<V: Registers>(x: V, result: V) -> V {
    let zero = x.constant(0.0);
    let result = V::select(x.less(x.constant(f64::INFINITY)), result, x);
    let result = V::select(x.equal(zero), x.constant(f64::NEG_INFINITY), result);
    V::select(x.less(zero), x.constant(f64::NAN), result)
}

/// `(k, f)` for any `x`. Outside the positive numbers `k` is the logarithm, and `f` is 0.
#[inline(always)]
fn reduce<V: Registers>(x: V) -> (V, V) {
    let one = x.constant(1.0);
    if x.split_natively().is_some() || is_ordinary(x) {
        let (k, mantissa) = split(x);
        return (k, mantissa - one);
    }
    carefully(
        x,
        #[inline(always)]
        move || {
            let (k, mantissa) = split_any(x);
            let k = with_ends(x, k);
            (k, V::select(k.is_finite(), mantissa - one, x.constant(0.0)))
        },
    )
}

#[inline(always)]
pub(in crate::simd) fn ln<V: Registers>(x: V) -> V {
    let (k, f) = reduce(x);
    combine(k, f)
}

/// `(high + low) · ln(1 + f) - high · f`
#[inline(always)]
fn rescaled_rest<V: Registers>(f: V, (high, low): (V, V)) -> V {
    let (s, t) = correction(f);
    (s * t).mul_add(high, f * low)
}

#[inline(always)]
pub(in crate::simd) fn log2<V: Registers>(x: V) -> V {
    let (k, f) = reduce(x);
    let (high, low) = split_constant(x, LOG2_E, 2.0355273740931033e-17);
    let rest = rescaled_rest(f, (high, low));
    if V::has_fma() {
        return k + f.mul_add(high, rest);
    }
    // Just below ¾ the sum cancels, which would magnify the rounding of the product.
    let (product, error) = exact_product(f, high);
    (k + product) + (error + rest)
}

#[inline(always)]
pub(in crate::simd) fn log10<V: Registers>(x: V) -> V {
    let (k, f) = reduce(x);
    // Both parts of log10(2) are positive, so that an infinite `k` stays infinite.
    let (high, low) = pick::<V, _>(
        (0.301025390625, 4.605038981195214e-6),
        (0.30102999566361177, 3.694239077158931e-13),
    );
    let factor = split_constant(x, LOG10_E, 1.098319650216765e-17);
    let rest = f.mul_add(factor.0, rescaled_rest(f, factor));
    k.mul_add(x.constant(high), k.mul_add(x.constant(low), rest))
}

/// `f = (1 + x) 2⁻ᵏ - 1`, in an order that never rounds `1 + x`.
#[inline(always)]
fn ordinary_ln_1p<V: Registers>(x: V) -> V {
    let one = x.constant(1.0);
    let k = split(x + one).0;
    let shrink = times_power_of_two(one, -k);
    combine(k, x.mul_add(shrink, shrink - one)).copysign(x)
}

#[inline(always)]
pub(in crate::simd) fn ln_1p<V: Registers>(x: V) -> V {
    let one = x.constant(1.0);
    if is_ordinary(x + one) {
        return ordinary_ln_1p(x);
    }
    carefully(
        x,
        #[inline(always)]
        move || {
            let is_inside = (-one).less(x) & x.less(x.constant(1.0 / V::Element::MIN_POSITIVE));
            V::select(is_inside, ordinary_ln_1p(x), (x + one).ln())
        },
    )
}

#[inline(always)]
pub(in crate::simd) fn ln_1p_unit<V: Registers>(x: V) -> V {
    let is_high = x.constant(0.5).less(x);
    let halved = x.mul_add(x.constant(0.5), x.constant(-0.5));
    combine(V::select(is_high, x.constant(1.0), x.constant(0.0)), V::select(is_high, halved, x))
}
