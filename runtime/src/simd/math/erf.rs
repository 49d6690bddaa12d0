//! The error function, its complement and inverse, and the normal distribution's tails.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};

use super::Registers;
use super::arithmetic::{
    carefully, exact_product, fused, ordered_sum, pick, rough_recip, scale, times_power_of_two,
};
use super::coefficients::{ERF, ERF_INV, ERF_INV_TAIL, ERF_TAIL, ERFC};
use super::exp::{self, ln_2};
use super::log::ln_of_sum;

#[inline(always)]
pub(in crate::simd) fn erf<V: Registers>(x: V) -> V {
    let (one, magnitude) = (x.constant(1.0), x.abs().at_most(x.constant(pick::<V, _>(4.0, 6.0))));
    let near = ERF.at(magnitude * magnitude).mul_add(magnitude, magnitude);
    let (k, r) = exp::reduce_exactly(ERF_TAIL.at(magnitude - x.constant(2.0)));
    let far = one - times_power_of_two(exp::excess(k.mul_add(-ln_2(x).1, r)) + one, k);
    V::select(magnitude.less(one), near, far).copysign(x)
}

/// `p` and `d` with `exp(z²) erfc(z) = (1 + p) / d`, for `z = a · factor >= 0`.
#[inline(always)]
fn scaled_erfc<V: Registers>(a: V, factor: f64) -> (V, V) {
    let one = a.constant(1.0);
    let u = (a / (a + a.constant(4.0 / factor))).mul_add(a.constant(2.0), -one);
    (ERFC.closely_at(u), a.mul_add(a.constant(2.0 * factor), one))
}

/// `(eʳ - 1, k)` for `exp(-share · a²) = 2ᵏ eʳ`, with the square not rounded.
#[inline(always)]
fn bell<V: Registers>(a: V, share: f64) -> (V, V) {
    let a = a.at_most(a.constant(pick::<V, _>(15.0, 39.0)));
    let (square, square_error) = exact_product(a * a.constant(-share), a);
    let (k, r) = exp::reduce_exactly(square);
    (exp::excess(r + k.mul_add(-ln_2(a).1, square_error)), k)
}

/// `(1 + m) (1 + p) / d`, and most of its rounding error.
#[inline(always)]
fn product_over<V: Registers>(m: V, (p, d): (V, V)) -> (V, V) {
    let (product, product_error) = ordered_sum(m.constant(1.0), m.mul_add(p, m) + p);
    let ratio = product / d;
    (ratio, (fused(-ratio, d, product) + product_error) * rough_recip(d))
}

#[inline(always)]
pub(in crate::simd) fn erfc_gaussian<V: Registers>(x: V) -> (V, V) {
    let magnitude = x.abs().at_most(x.constant(30.0));
    let (excess, k) = bell(magnitude, 1.0);
    let (ratio, error) = product_over(excess, scaled_erfc(magnitude, 1.0));
    let tail = scale(ratio + error, k);
    (
        V::select(x.less(x.constant(0.0)), x.constant(2.0) - tail, tail),
        scale(excess + x.constant(1.0), k),
    )
}

#[inline(always)]
pub(in crate::simd) fn erfc<V: Registers>(x: V) -> V {
    erfc_gaussian(x).0
}

#[inline(always)]
pub(in crate::simd) fn gaussian<V: Registers>(x: V) -> V {
    let (excess, k) = bell(x.abs(), 1.0);
    scale(excess + x.constant(1.0), k)
}

/// `|x|`, kept where sums with it stay finite and its reciprocal is normal.
#[inline(always)]
fn bounded_magnitude<V: Registers>(x: V) -> V {
    x.abs().at_most(x.constant(pick::<V, _>(1e36, 1e300)))
}

#[inline(always)]
pub(in crate::simd) fn ln_normal_cdf<V: Registers>(x: V) -> V {
    let (zero, one, magnitude) = (x.constant(0.0), x.constant(1.0), bounded_magnitude(x));
    let (is_left, (excess, k)) = (x.less(zero), bell(magnitude, 0.5));
    // On the left the exponential stays outside the logarithm, where it cannot underflow.
    let (ratio, error) =
        product_over(V::select(is_left, zero, excess), scaled_erfc(magnitude, FRAC_1_SQRT_2));
    let (rest, rest_error) = ordered_sum(one, -scale(ratio, k - one));
    let log = ln_of_sum(
        V::select(is_left, ratio, rest),
        V::select(is_left, error, rest_error - scale(error, k - one)),
        V::select(is_left, -one, zero),
    );
    let left = x.at_most(zero);
    (left * x.constant(-0.5)).mul_add(left, log)
}

/// The slope of [`ln_normal_cdf`]: the density over the distribution function.
#[inline(always)]
pub(in crate::simd) fn inverse_mills_ratio<V: Registers>(x: V) -> V {
    let (zero, one, magnitude) = (x.constant(0.0), x.constant(1.0), bounded_magnitude(x));
    let ((p, d), (excess, k)) = (scaled_erfc(magnitude, FRAC_1_SQRT_2), bell(magnitude, 0.5));
    let (is_left, bell) = (x.less(zero), scale(excess + one, k));
    let above = V::select(is_left, (-x).mul_add(x.constant(SQRT_2), one), d * bell);
    let below = V::select(is_left, p + one, (d + d) - p.mul_add(bell, bell));
    above * x.constant(FRAC_2_SQRT_PI * FRAC_1_SQRT_2) / below
}

#[inline(always)]
pub(in crate::simd) fn erf_inv<V: Registers>(x: V) -> V {
    let (zero, one) = (x.constant(0.0), x.constant(1.0));
    let gap = fused(-x, x, one);
    let w = -ln_of_sum(gap, zero, zero);
    let result = ERF_INV.closely_at(w - x.constant(3.0)) * x;
    // w passes 6.25 here.
    let is_central = x.constant(0.00193046).less(gap);
    if V::all(is_central) {
        return result;
    }
    carefully(
        x,
        #[inline(always)]
        move || {
            let tail = ERF_INV_TAIL.closely_at(w.sqrt() - x.constant(3.5));
            let end = V::select(gap.equal(zero), x.constant(f64::INFINITY), x.constant(f64::NAN));
            V::select(is_central, result, V::select(zero.less(gap), tail, end) * x)
        },
    )
}
