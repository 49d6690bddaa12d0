//! `ln Γ` and its derivatives: a recurrence for small arguments, Stirling's series for large ones,
//! and the reflection formula for negative ones.

use super::Registers;
use super::arithmetic::{nearest_multiple, pick};
use super::coefficients::{
    COT_PI, CSC_PI_SQUARED, DIGAMMA, DIGAMMA_TAIL, LN_GAMMA, SIN_PI, STIRLING,
};

/// Stirling's series serves from here on.
const LARGE: f64 = 7.5;

/// A small positive `x`, moved by whole steps to `2 + t` with `|t| <= 1/2`.
struct Shifted<V: Registers> {
    t: V,
    /// The product of the steps' factors: `Γ(x) / Γ(2 + t)`, or its reciprocal if `is_below`.
    product: V,
    /// The derivative of `product`.
    slope: V,
    is_below: V::Condition,
}

impl<V: Registers> Shifted<V> {
    #[inline(always)]
    fn new(x: V) -> Self {
        let (zero, one, x) = (x.constant(0.0), x.constant(1.0), x.at_most(x.constant(LARGE)));
        let whole = nearest_multiple(x, 1.0);
        let (t, is_below, is_first) = (x - whole, whole.less(x.constant(2.0)), whole.less(one));
        let mut product = V::select(is_below, V::select(is_first, x.mul_add(x, x), x), one);
        let mut slope = V::select(is_below, V::select(is_first, x + x + one, one), zero);
        let mut step = 2.0;
        while step < LARGE - 1.0 {
            let (is_taken, factor) = (x.constant(step).less(whole), t + x.constant(step));
            slope = V::select(is_taken, slope.mul_add(factor, product), slope);
            product = V::select(is_taken, product * factor, product);
            step += 1.0;
        }
        Self { t, product, slope, is_below }
    }
}

/// `x` less the nearest whole number.
#[inline(always)]
fn offset<V: Registers>(x: V) -> V {
    x - x.round_ties_even()
}

/// `1 / x`, but never so small that its square would be subnormal, which is slow.
#[inline(always)]
fn series_variable<V: Registers>(x: V) -> V {
    x.constant(1.0) / x.at_most(x.constant(pick::<V, _>(1e9, 1e30)))
}

#[inline(always)]
pub(in crate::simd) fn ln_gamma<V: Registers>(x: V) -> V {
    let (zero, one, a) = (x.constant(0.0), x.constant(1.0), x.abs());
    let (is_small, shifted) = (a.less(x.constant(LARGE)), Shifted::new(a));
    let log = V::select(is_small, shifted.product, a).ln();
    let near =
        LN_GAMMA.closely_at(shifted.t).mul_add(shifted.t, V::select(shifted.is_below, -log, log));
    let inverse = series_variable(a);
    // ln √(2π) - 1/2
    let tail = STIRLING.at(inverse * inverse).mul_add(inverse, x.constant(0.4189385332046727));
    let result = V::select(is_small, near, (a - x.constant(0.5)).mul_add(log - one, tail));
    let is_negative = x.less(zero);
    if !V::any(is_negative) {
        return result;
    }
    // Γ(x) Γ(-x) = -π / (x sin πx). Near 0 the product would underflow, and `ln a` is `-result`.
    let t = offset(a).abs();
    let sine = SIN_PI.at(t * t).mul_add(t * t * t, t);
    let is_tiny = a.less(x.constant(1e-18));
    let reflected = -V::select(is_tiny, one, a * sine).ln() - result;
    let is_pole = !zero.less(t);
    let reflected = V::select(is_pole, x.constant(f64::INFINITY), reflected);
    V::select(is_negative & !is_tiny, reflected, result)
}

/// `π cot πx`
#[inline(always)]
fn cotangent<V: Registers>(x: V) -> V {
    let t = offset(x);
    (-t).mul_add(COT_PI.at(t * t), x.constant(1.0) / t)
}

#[inline(always)]
pub(in crate::simd) fn digamma<V: Registers>(x: V) -> V {
    let (zero, one) = (x.constant(0.0), x.constant(1.0));
    let is_negative = x.less(zero);
    let a = V::select(is_negative, one - x, x);
    let (is_small, shifted) = (a.less(x.constant(LARGE)), Shifted::new(a));
    let slope = V::select(shifted.is_below, -shifted.slope, shifted.slope);
    let large = a.at_most(x.constant(pick::<V, _>(1e9, 1e30)));
    let ratio =
        V::select(is_small, slope, one) / V::select(is_small, shifted.product.copysign(a), large);
    let tail = DIGAMMA_TAIL.at(ratio * ratio).mul_add(ratio, x.constant(0.5));
    let far = (-ratio).mul_add(tail, a.at_least(one).ln());
    let result = V::select(is_small, DIGAMMA.closely_at(shifted.t) + ratio, far);
    if !V::any(is_negative) {
        return result;
    }
    let reflected = V::select(offset(x).equal(zero), x.constant(f64::NAN), result - cotangent(x));
    V::select(is_negative, reflected, result)
}

/// The Bernoulli numbers B₂, B₄ and so on.
const BERNOULLI: [f64; 9] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43_867.0 / 798.0,
];

/// The coefficients in `1/x²` of the Euler-Maclaurin series of `Σ (x + j)^-(order + 1)`.
const fn hurwitz_series(order: u32) -> [f64; 9] {
    let (mut terms, mut factor, mut k) = (BERNOULLI, 1.0 / order as f64, 0);
    while k < terms.len() {
        let (rising, even) = ((order as usize + 2 * k) as f64, (2 * k + 2) as f64);
        factor *= rising * (rising + 1.0) / (even * (even - 1.0));
        terms[k] *= factor;
        k += 1;
    }
    terms
}

/// The derivative of [`digamma`] of this order, which is 1, 2 or 3.
#[inline(always)]
pub(in crate::simd) fn polygamma<V: Registers, const ORDER: u32>(x: V) -> V {
    let (one, is_negative) = (x.constant(1.0), x.less(x.constant(0.0)));
    let a = V::select(is_negative, one - x, x);
    let (mut steps, mut terms) = pick::<V, _>((4.0, 4), (9.0, 9));
    let inverse = one / (a + x.constant(steps));
    let (series, mut sum) = (const { hurwitz_series(ORDER) }, x.constant(0.0));
    while terms > 0 {
        terms -= 1;
        sum = sum.mul_add(inverse * inverse, x.constant(series[terms]));
    }
    sum = sum.mul_add(inverse, x.constant(0.5));
    sum = sum.mul_add(inverse, x.constant(1.0 / f64::from(ORDER))) * inverse.powi(ORDER as i32);
    let mut skipped = x.constant(0.0);
    while steps > 1.0 {
        steps -= 1.0;
        skipped = skipped + (a + x.constant(steps)).powi(-1 - ORDER as i32);
    }
    let result = (sum + (skipped + a.powi(-(ORDER as i32)) / a))
        * x.constant([1.0, -2.0, 6.0][ORDER as usize - 1]);
    if !V::any(is_negative) {
        return result;
    }
    // ψ(x) = ψ(1 - x) - π cot πx, differentiated.
    let (t, cot) = (offset(x), cotangent(x));
    let csc_squared = one / t / t + CSC_PI_SQUARED.at(t * t);
    let reflected = match ORDER {
        1 => csc_squared - result,
        2 => (csc_squared * cot).mul_add(x.constant(-2.0), result),
        _ => (csc_squared + csc_squared) * (cot + cot).mul_add(cot, csc_squared) - result,
    };
    V::select(is_negative, reflected, result)
}
