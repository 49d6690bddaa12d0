//! What the functions are built from: polynomials, exact sums and products, and powers of two.

use super::Registers;
use crate::simd::Float;

/// The coefficients for `f32` and for `f64`, the constant first.
#[derive(Clone, Copy)]
pub(super) struct Polynomial {
    pub(super) single: &'static [f64],
    pub(super) double: &'static [f64],
}

impl Polynomial {
    /// Even and odd terms are summed apart, which halves the chain of dependent operations.
    #[inline(always)]
    pub(super) fn at<V: Registers>(self, x: V) -> V {
        in_two_chains(x, pick::<V, _>(self.single, self.double))
    }

    /// Slower but more accurate where terms alternate: the largest three go by Horner's rule.
    #[inline(always)]
    pub(super) fn closely_at<V: Registers>(self, x: V) -> V {
        let terms = pick::<V, _>(self.single, self.double);
        let sum = in_two_chains(x, &terms[3..]).mul_add(x, x.constant(terms[2]));
        sum.mul_add(x, x.constant(terms[1])).mul_add(x, x.constant(terms[0]))
    }
}

#[inline(always)]
fn in_two_chains<V: Registers>(x: V, terms: &[f64]) -> V {
    if let [constant] = *terms {
        return x.constant(constant);
    }
    let (square, last) = (x * x, terms.len() - 1);
    let mut halves = [x.constant(terms[last]), x.constant(terms[last - 1])];
    let mut degree = last - 1;
    while degree > 0 {
        degree -= 1;
        halves = [halves[1], halves[0].mul_add(square, x.constant(terms[degree]))];
    }
    halves[0].mul_add(x, halves[1])
}

/// `single` for lanes of `f32`, and `double` for lanes of `f64`.
#[inline(always)]
pub(super) fn pick<V: Registers, T: Copy>(single: T, double: T) -> T {
    if const { size_of::<V::Element>() == 4 } { single } else { double }
}

/// A constant that one float cannot hold: the nearest float, and the rest.
#[inline(always)]
pub(super) fn split_constant<V: Registers>(x: V, nearest: f64, rest: f64) -> (V, V) {
    let high = pick::<V, _>(f64::from(nearest as f32), nearest);
    (x.constant(high), x.constant(nearest - high + rest))
}

/// `a + b`, and its rounding error, for `|a| >= |b|`.
#[inline(always)]
pub(super) fn ordered_sum<V: Registers>(a: V, b: V) -> (V, V) {
    let sum = a + b;
    (sum, (a - sum) + b)
}

/// `a + b`, and its rounding error.
#[inline(always)]
pub(super) fn exact_sum<V: Registers>(a: V, b: V) -> (V, V) {
    let sum = a + b;
    let of_b = sum - a;
    (sum, (a - (sum - of_b)) + (b - of_b))
}

/// The upper and the lower half of the digits. Products of such halves are not rounded.
#[inline(always)]
fn halves<V: Registers>(x: V) -> (V, V) {
    let high = x.and_bits(x.pattern(u64::MAX << pick::<V, _>(12, 27)));
    (high, x - high)
}

/// `a · b`, and its rounding error.
#[inline(always)]
pub(super) fn exact_product<V: Registers>(a: V, b: V) -> (V, V) {
    let product = a * b;
    if V::has_fma() {
        return (product, a.mul_add(b, -product));
    }
    let ((a, a_low), (b, b_low)) = (halves(a), halves(b));
    (product, (((a * b - product) + a * b_low) + a_low * b) + a_low * b_low)
}

/// `a · b + c` with the product not rounded, on instruction sets that cannot fuse too.
#[inline(always)]
pub(super) fn fused<V: Registers>(a: V, b: V, c: V) -> V {
    if V::has_fma() {
        return a.mul_add(b, c);
    }
    a.outlined(
        #[inline(always)]
        || {
            let (product, product_error) = exact_product(a, b);
            let (sum, sum_error) = exact_sum(product, c);
            sum + (sum_error + product_error)
        },
    )
}

/// `1 / x` within an eighth, and exact at powers of two.
#[inline(always)]
pub(super) fn rough_recip<V: Registers>(x: V) -> V {
    let one = x.constant(1.0);
    one.add_bits(one).sub_bits(x)
}

/// Adding this leaves a number's whole part in the lowest bits.
#[inline(always)]
pub(super) fn shifter<V: Registers>() -> f64 {
    1.5 * (1_u64 << V::Element::MANTISSA_BITS) as f64
}

/// The whole number nearest to `x · factor`, for products far below the shifter.
#[inline(always)]
pub(super) fn nearest_multiple<V: Registers>(x: V, factor: f64) -> V {
    let shifter = x.constant(shifter::<V>());
    x.mul_add(x.constant(factor), shifter) - shifter
}

/// `2ᵏ` for a whole `k` that gives a normal number.
#[inline(always)]
pub(super) fn power_of_two<V: Registers>(k: V) -> V {
    let biased = k + k.constant(shifter::<V>() + f64::from(V::Element::MAX_EXPONENT));
    biased.shl_bits(V::Element::MANTISSA_BITS)
}

/// `x · 2ᵏ`, for a `k` that [`power_of_two`] takes.
#[inline(always)]
pub(super) fn times_power_of_two<V: Registers>(x: V, k: V) -> V {
    match x.scale_natively(k) {
        Some(scaled) => scaled,
        None => x * power_of_two(k),
    }
}

/// `x · 2ᵏ` for a whole `k` of up to three times the largest exponent.
#[inline(always)]
pub(in crate::simd) fn scale<V: Registers>(x: V, k: V) -> V {
    if let Some(scaled) = x.scale_natively(k) {
        return scaled;
    }
    let is_extreme = k.constant(f64::from(V::Element::MAX_EXPONENT)).less_equal(k.abs());
    if !V::any(is_extreme) {
        return x * power_of_two(k);
    }
    std::hint::cold_path();
    let third = nearest_multiple(k, 1.0 / 3.0);
    x * power_of_two(third) * power_of_two(third) * power_of_two(k - third - third)
}

/// The sign bit alone.
#[inline(always)]
pub(super) fn sign_of<V: Registers>(x: V) -> V {
    x.and_bits(x.constant(-0.0))
}

/// Keeps a rare route out of the loop that might need it. `like` supplies the instruction set.
#[cold]
#[inline(never)]
pub(super) fn carefully<V: Registers, R>(like: V, route: impl FnOnce() -> R) -> R {
    like.outlined(route)
}
