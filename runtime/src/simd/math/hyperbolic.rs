//! The hyperbolic functions and their inverses.

use super::Registers;
use super::arithmetic::{
    exact_product, exact_sum, fused, ordered_sum, pick, power_of_two, rough_recip, scale,
};
use super::coefficients::{COSH, SINH, TANH};
use super::exp::{self, ln_2};
use super::log::ln_of_sum;
use crate::simd::Float;

/// `(e^|x| + sign · e^-|x|) / 2`, by the addition theorem on `|x| = k ln 2 + r`: no division, and
/// nothing overflows before the result does.
#[inline(always)]
fn half_sum<V: Registers>(x: V, sign: f64) -> V {
    let (one, magnitude) = (x.constant(1.0), x.abs().at_most(x.constant(exp::limit::<V>())));
    let (k, high) = exp::reduce_exactly(magnitude);
    let low = k * -ln_2(x).1;
    let r = high + low;
    let square = r * r;
    let mirror =
        power_of_two((k * x.constant(-2.0)).at_least(x.constant(-64.0))) * x.constant(sign);
    let (of_even, of_odd) = (one + mirror, one - mirror);
    let odd = SINH.at(square).mul_add(square * r, low);
    let small = (COSH.at(square) * square).mul_add(of_even, odd * of_odd);
    scale(high.mul_add(of_odd, small) + of_even, k - one)
}

#[inline(always)]
pub(in crate::simd) fn sinh<V: Registers>(x: V) -> V {
    // Below this the result is `x`, and doubling it on the way could round a subnormal.
    V::select(x.abs().less(x.constant(1e-10)), x, half_sum(x, -1.0).copysign(x))
}

#[inline(always)]
pub(in crate::simd) fn cosh<V: Registers>(x: V) -> V {
    half_sum(x, 1.0)
}

#[inline(always)]
pub(in crate::simd) fn tanh<V: Registers>(x: V) -> V {
    let (one, magnitude) = (x.constant(1.0), x.abs().at_most(x.constant(20.0)));
    let square = magnitude * magnitude;
    let near = TANH.at(square).mul_add(square * magnitude, magnitude);
    let (k, r) = exp::reduce_exactly(magnitude + magnitude);
    let (excess, power) = (exp::excess(k.mul_add(-ln_2(x).1, r)), power_of_two(k));
    let far = one - x.constant(2.0) / excess.mul_add(power, power + one);
    V::select(magnitude.less(x.constant(0.625)), near, far).copysign(x)
}

/// `ln(a + √(square + square_error))`, where `square` is `a² ± 1`.
#[inline(always)]
fn ln_with_root<V: Registers>(a: V, square: V, square_error: V) -> V {
    let (zero, root) = (a.constant(0.0), square.sqrt());
    let root_error = (fused(-root, root, square) + square_error) * rough_recip(root + root);
    let (sum, sum_error) = exact_sum(a, root);
    // Beyond this the root is `a`. An eighth of `a` is then an ordinary number.
    let is_large = a.constant(pick::<V, _>(1e4, 1e9)).less(a);
    let result = ln_of_sum(
        V::select(is_large, a * a.constant(0.125), sum),
        V::select(is_large, zero, sum_error + root_error),
        V::select(is_large, a.constant(4.0), zero),
    );
    V::select(a.less(a.constant(f64::INFINITY)), result, a)
}

#[inline(always)]
pub(in crate::simd) fn asinh<V: Registers>(x: V) -> V {
    let (square, square_error) = exact_product(x, x);
    let (sum, sum_error) = exact_sum(square, x.constant(1.0));
    ln_with_root(x.abs(), sum, sum_error + square_error).copysign(x)
}

#[inline(always)]
pub(in crate::simd) fn acosh<V: Registers>(x: V) -> V {
    let one = x.constant(1.0);
    let result = ln_with_root(x, fused(x, x, -one), x.constant(0.0));
    V::select(x.less(one), x.constant(f64::NAN), result)
}

#[inline(always)]
pub(in crate::simd) fn atanh<V: Registers>(x: V) -> V {
    let (one, half, a) = (x.constant(1.0), x.constant(0.5), x.abs());
    let ((above, above_error), (below, below_error)) = (ordered_sum(one, a), ordered_sum(one, -a));
    let ratio = above / below;
    let residual = (-ratio).mul_add(below_error, fused(-ratio, below, above) + above_error);
    // (ratio + 1) / 2 is 1 / below.
    let result = ln_of_sum(ratio, residual * ratio.mul_add(half, half), x.constant(0.0)) * half;
    let result = V::select(
        a.less(x.constant(0.5_f64.powi(V::Element::MANTISSA_BITS as i32 / 2))),
        a,
        result,
    );
    let outside = V::select(a.equal(one), x.constant(f64::INFINITY), x.constant(f64::NAN));
    V::select(a.less(one), result, outside).copysign(x)
}
