//! `sin`, `cos` and `tan` of `x = n π/2 + r`, with `n` whole and `|r| <= π/4`.

use std::f64::consts::FRAC_2_PI;

use super::Registers;
use super::arithmetic::{carefully, exact_product, fused, ordered_sum, pick, shifter, sign_of};
use super::coefficients::{COS, SIN, TAN};

/// `π/2` in three floats, negated.
#[inline(always)]
fn quarter_turn<V: Registers>(x: V) -> [V; 3] {
    let parts = pick::<V, _>(
        [1.5707963705062866, -4.371138828673793e-8, -1.7151245100058819e-15],
        [std::f64::consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33],
    );
    [x.constant(-parts[0]), x.constant(-parts[1]), x.constant(-parts[2])]
}

/// `n`, and a float whose lowest bits are those of `n`.
#[inline(always)]
fn quadrant<V: Registers>(x: V) -> (V, V) {
    let shifter = x.constant(shifter::<V>());
    let bits = x.mul_add(x.constant(FRAC_2_PI), shifter);
    (bits - shifter, bits)
}

/// Replaces the lanes that are too large for three floats of `π` by the result of `std`.
#[inline(always)]
fn with_huge<V: Registers>(magnitude: V, x: V, result: V, function: fn(f64) -> f64) -> V {
    let is_huge = x.constant(pick::<V, _>(65_536.0, 1e12)).less(magnitude);
    if !V::any(is_huge) {
        return result;
    }
    carefully(
        x,
        #[inline(always)]
        move || V::select(is_huge, x.each_lane(function), result),
    )
}

/// The sine and cosine of `r`, and the bits of `n`.
#[inline(always)]
fn reduced<V: Registers>(magnitude: V) -> (V, V, V) {
    let ((n, bits), [first, second, third]) = (quadrant(magnitude), quarter_turn(magnitude));
    let r = n.mul_add(third, fused(n, second, fused(n, first, magnitude)));
    let square = r * r;
    (
        SIN.at(square).mul_add(square * r, r),
        COS.closely_at(square).mul_add(square, r.constant(1.0)),
        bits,
    )
}

/// `sin(n π/2 + r)`
#[inline(always)]
fn turned<V: Registers>(sine: V, cosine: V, bits: V) -> V {
    let sign = sign_of(bits.shl_bits(pick::<V, _>(30, 62)));
    V::select(bits.has_bits(bits.pattern(1)), cosine, sine).xor_bits(sign)
}

#[inline(always)]
pub(in crate::simd) fn sin<V: Registers>(x: V) -> V {
    let (sine, cosine, bits) = reduced(x.abs());
    with_huge(x.abs(), x, turned(sine, cosine, bits).xor_bits(sign_of(x)), f64::sin)
}

#[inline(always)]
pub(in crate::simd) fn cos<V: Registers>(x: V) -> V {
    let (sine, cosine, bits) = reduced(x.abs());
    with_huge(x.abs(), x, turned(sine, cosine, bits.add_bits(x.pattern(1))), f64::cos)
}

#[inline(always)]
pub(in crate::simd) fn sin_cos<V: Registers>(x: V) -> (V, V) {
    let (sine, cosine, bits) = reduced(x.abs());
    (
        with_huge(x.abs(), x, turned(sine, cosine, bits).xor_bits(sign_of(x)), f64::sin),
        with_huge(x.abs(), x, turned(sine, cosine, bits.add_bits(x.pattern(1))), f64::cos),
    )
}

#[inline(always)]
pub(in crate::simd) fn tan<V: Registers>(x: V) -> V {
    let (one, magnitude) = (x.constant(1.0), x.abs());
    let ((n, bits), [first, second, third]) = (quadrant(magnitude), quarter_turn(x));
    // The tangent magnifies the rounding of `r`, so that is kept too.
    let (step, step_error) = exact_product(n, second);
    let (r, r_error) = ordered_sum(fused(n, first, magnitude), step);
    let r_error = n.mul_add(third, r_error + step_error);
    let square = r * r;
    // tan r = (r + above) / (1 + below); the denominator holds the nearest pole.
    let above = TAN.at(square).mul_add(square * r, r_error);
    let below = r.mul_add(x.constant(-0.4052734375), -r_error) * r;
    let is_odd = bits.has_bits(x.pattern(1));
    let top = (V::select(is_odd, -one, r), V::select(is_odd, -below, above));
    let bottom = (V::select(is_odd, r, one), V::select(is_odd, above, below));
    let inverse = one / (bottom.0 + bottom.1);
    let quotient = (top.0 + top.1) * inverse;
    let residual = (-quotient).mul_add(bottom.1, fused(-quotient, bottom.0, top.0)) + top.1;
    with_huge(magnitude, x, residual.mul_add(inverse, quotient).xor_bits(sign_of(x)), f64::tan)
}
