//! `eˣ = 2ᵏ · eʳ`, with `k` whole and `|r| <= ln(2) / 2`.

use std::f64::consts::{LN_2, LOG2_E};

use super::Registers;
use super::arithmetic::{nearest_multiple, pick, power_of_two, scale};
use super::coefficients::{EXP, EXP_M1, EXP2};
use crate::simd::Float;

/// `ln 2` as a part that any exponent multiplies exactly, and the rest. Both are positive, so
/// that an infinite multiple is no NaN.
#[inline(always)]
pub(super) fn ln_2<V: Registers>(x: V) -> (V, V) {
    let (high, low) = pick::<V, _>(
        (0.693145751953125, 1.4286068203094173e-06),
        (0.693147180559663, 2.8235290563031577e-13),
    );
    (x.constant(high), x.constant(low))
}

/// Past this, `c · eˣ` is out of range for every finite `c` but 0.
#[inline(always)]
pub(super) fn limit<V: Registers>() -> f64 {
    f64::from(2 * V::Element::MAX_EXPONENT + V::Element::MANTISSA_BITS + 8) * LN_2
}

/// `k`, and `x - k ln 2` with the first part of `ln 2` alone, which is exact.
#[inline(always)]
pub(super) fn reduce_exactly<V: Registers>(x: V) -> (V, V) {
    let k = nearest_multiple(x, LOG2_E);
    (k, k.mul_add(-ln_2(x).0, x))
}

/// `(k, r)`
#[inline(always)]
pub(super) fn reduce<V: Registers>(x: V) -> (V, V) {
    let x = x.at_least(x.constant(-limit::<V>())).at_most(x.constant(limit::<V>()));
    let (k, r) = reduce_exactly(x);
    (k, k.mul_add(-ln_2(x).1, r))
}

/// `eʳ - 1` for a reduced `r`, as accurate as `eʳ` needs it.
#[inline(always)]
pub(super) fn excess<V: Registers>(r: V) -> V {
    EXP.at(r).mul_add(r * r, r)
}

/// `(eʳ, k)`
#[inline(always)]
pub(in crate::simd) fn mantissa_exponent<V: Registers>(x: V) -> (V, V) {
    let (k, r) = reduce(x);
    (excess(r) + x.constant(1.0), k)
}

#[inline(always)]
pub(in crate::simd) fn exp2<V: Registers>(x: V) -> V {
    let x = x.at_least(x.constant(-limit::<V>())).at_most(x.constant(limit::<V>()));
    let k = nearest_multiple(x, 1.0);
    let r = x - k;
    scale(EXP2.closely_at(r).mul_add(r, x.constant(1.0)), k)
}

#[inline(always)]
pub(in crate::simd) fn exp_m1<V: Registers>(x: V) -> V {
    let negligible = f64::from(V::Element::MANTISSA_BITS + 3);
    let clamped = x.at_least(x.constant(-negligible * LN_2)).at_most(x.constant(limit::<V>()));
    let (k, high) = reduce_exactly(clamped);
    let low = k * -ln_2(x).1;
    let r = high + low;
    // 2ᵏ eʳ - 1 = 2ᵏ ((eʳ - 1) + (1 - 2⁻ᵏ)), with the two large terms added first.
    let offset = x.constant(1.0) - power_of_two(-k.at_most(x.constant(negligible)));
    scale((high + offset) + EXP_M1.at(r).mul_add(r * r, low), k).copysign(x)
}
