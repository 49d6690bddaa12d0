//! Powers, roots and remainders.

use super::Registers;
use super::arithmetic::{
    carefully, exact_product, fused, nearest_multiple, ordered_sum, pick, power_of_two, scale,
    split_constant, times_power_of_two,
};
use super::coefficients::{FINE_LOG, FINEST_LOG, INVERSE_CBRT};
use super::exp::{self, ln_2};
use super::log::{is_ordinary, split, split_any, with_ends};
use crate::simd::Float;

/// Up to this exponent, the cubic term of the logarithm can be one float.
const MODEST_POWER: f64 = 16.0;

/// `ln(2ᵏ · mantissa)` as the sum of two floats, from `ln(1 + f) = 2 atanh(f / (2 + f))`.
#[inline(always)]
fn long_ln<V: Registers, const IS_FINEST: bool>((k, mantissa): (V, V)) -> (V, V) {
    let (one, two) = (k.constant(1.0), k.constant(2.0));
    let f = mantissa - one;
    let inverse = one / (f + two);
    let s = f * inverse;
    let (twice, (square, square_error)) = (s + s, exact_product(s, s));
    let s_error = fused(-s, f, f - twice) * inverse;
    let (ln_2_high, ln_2_low) = ln_2(k);
    let (rough, rough_error) = ordered_sum(k * ln_2_high, twice);
    if !IS_FINEST {
        let tail = (FINE_LOG.at(square) * square).mul_add(s, (s_error + s_error) * (one + square));
        return ordered_sum(rough, rough_error + k.mul_add(ln_2_low, tail));
    }
    let (cube, cube_error) = exact_product(square, s);
    let (two_thirds, third_error) = split_constant(k, 2.0 / 3.0, 3.700743415417188e-17);
    let (factor, factor_error) = ordered_sum(two_thirds, FINEST_LOG.at(square) * square);
    let (cubic, cubic_error) = exact_product(cube, factor);
    let small = (s_error + s_error) * square.mul_add(one + square, one)
        + cube.mul_add(factor_error + third_error, cubic_error)
        + square_error.mul_add(s, cube_error) * factor;
    let (high, high_error) = ordered_sum(rough, cubic);
    ordered_sum(high, k.mul_add(ln_2_low, (rough_error + high_error) + small))
}

/// `exp((high + low) · power)`
#[inline(always)]
fn raise<V: Registers>((high, low): (V, V), power: V) -> V {
    let (product, product_error) = exact_product(high, power);
    let (exponent, r) = exp::reduce(product);
    let is_in_range = product.abs().less(high.constant(exp::limit::<V>()));
    let r = V::select(is_in_range, r + low.mul_add(power, product_error), r);
    scale(exp::excess(r) + high.constant(1.0), exponent)
}

#[inline(always)]
pub(in crate::simd) fn powf<V: Registers>(x: V, power: V) -> V {
    let is_modest = power.abs().less_equal(x.constant(MODEST_POWER));
    if is_ordinary(x) && V::all(is_modest) {
        return raise(long_ln::<V, false>(split(x)), power);
    }
    carefully(
        x,
        #[inline(always)]
        move || {
            let (zero, one, magnitude) = (x.constant(0.0), x.constant(1.0), x.abs());
            let parts = split_any(magnitude);
            let (fine, finest) = (long_ln::<V, false>(parts), long_ln::<V, true>(parts));
            let is_finite_base = zero.less(magnitude) & magnitude.is_finite();
            let high = with_ends(magnitude, V::select(is_modest, fine.0, finest.0));
            let result = raise((high, V::select(is_modest, fine.1, finest.1)), power);
            let result = V::select(magnitude.equal(one) & !power.is_nan(), one, result);

            let (is_whole, half) = (power.trunc().equal(power), power * x.constant(0.5));
            let result =
                V::select(is_whole & !half.trunc().equal(half), result.copysign(x), result);
            let is_complex = is_finite_base & x.less(zero) & !is_whole;
            let result = V::select(is_complex, x.constant(f64::NAN), result);
            V::select(power.equal(zero) | x.equal(one), one, result)
        },
    )
}

#[inline(always)]
pub(in crate::simd) fn cbrt<V: Registers>(x: V) -> V {
    let (one, third, magnitude) = (x.constant(1.0), x.constant(1.0 / 3.0), x.abs());
    let is_plain = x.split_natively().is_some() || is_ordinary(magnitude);
    let (k, mantissa) = if is_plain { split(magnitude) } else { split_any(magnitude) };
    let exponent = nearest_multiple(k, 1.0 / 3.0);
    let left = exponent.mul_add(x.constant(-3.0), k);
    let a = times_power_of_two(mantissa, left);
    // This parabola is 2^(-left/3) at -1, 0 and 1.
    let curve = left.mul_add(x.constant(0.026810787939486458), x.constant(-0.23311026195538673));
    let mut inverse = INVERSE_CBRT.at(mantissa) * curve.mul_add(left, one);
    if pick::<V, _>(false, true) {
        let shortfall = (-a * inverse).mul_add(inverse * inverse, one);
        inverse = (inverse * third).mul_add(shortfall, inverse);
    }
    let slope = inverse * inverse;
    let root = a * slope;
    let root = fused(-(root * root), root, a).mul_add(slope * third, root);
    // Only 0, infinity and NaN are not below their double.
    V::select(
        magnitude.less(magnitude + magnitude),
        times_power_of_two(root, exponent).copysign(x),
        x,
    )
}

#[inline(always)]
pub(in crate::simd) fn hypot<V: Registers>(x: V, y: V) -> V {
    let square = x.mul_add(x, y * y);
    // Above this, a square that underflowed is too small to count.
    let least = V::Element::MIN_POSITIVE * (4_u64 << V::Element::MANTISSA_BITS) as f64;
    let is_plain = x.constant(least).less(square) & square.less(x.constant(f64::INFINITY));
    if V::all(is_plain) {
        return square.sqrt();
    }
    carefully(
        x,
        #[inline(always)]
        move || {
            let (infinity, shift) = (x.constant(f64::INFINITY), pick::<V, _>(96.0, 600.0));
            let k = V::select(square.less(x.constant(1.0)), x.constant(shift), x.constant(-shift));
            let k = V::select(is_plain, x.constant(0.0), k);
            let (a, b) = (x * power_of_two(k), y * power_of_two(k));
            let result = a.mul_add(a, b * b).sqrt() * power_of_two(-k);
            V::select(x.abs().equal(infinity) | y.abs().equal(infinity), infinity, result)
        },
    )
}

/// `x % y`, which is exact.
#[inline(always)]
pub(in crate::simd) fn remainder<V: Registers>(x: V, y: V) -> V {
    let (a, b) = (x.abs(), y.abs());
    let quotient = (a / b).trunc();
    let digits = if V::has_fma() { V::Element::MANTISSA_BITS } else { pick::<V, _>(11, 25) };
    let is_plain = quotient.less(x.constant((1_u64 << digits) as f64))
        & (a + b).less(x.constant(f64::INFINITY));
    if !V::all(is_plain) {
        return carefully(x, move || x.each_pair(y, |x, y| x % y));
    }
    // A quotient that was rounded up to a whole number is one too large.
    let rest = fused(-quotient, b, a);
    V::select(rest.less(x.constant(0.0)), rest + b, rest).copysign(x)
}
