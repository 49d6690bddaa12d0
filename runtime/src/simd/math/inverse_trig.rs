//! `asin`, `acos`, `atan` and `atan2`.

use std::f64::consts::FRAC_PI_2;

use super::Registers;
use super::arithmetic::{ordered_sum, sign_of, split_constant};
use super::coefficients::{ASIN, ATAN};

/// `turns · π/2 + large + small`, where `turns` is 0, 1 or 2.
#[inline(always)]
fn turned<V: Registers>(turns: V, large: V, small: V) -> V {
    let (high, low) = split_constant(turns, FRAC_PI_2, 6.123233995736766e-17);
    turns.mul_add(high, large) + turns.mul_add(low, small)
}

/// Whether `|x| > 1/2`, and the two terms of `asin |x|` if not, or of `acos |x|` if so.
#[inline(always)]
fn arc<V: Registers>(x: V) -> (V::Condition, V, V) {
    let (half, magnitude) = (x.constant(0.5), x.abs());
    let is_steep = half.less(magnitude);
    // acos a = 2 asin √((1 - a) / 2)
    let square = V::select(is_steep, magnitude.mul_add(-half, half), x * x);
    let root = square.sqrt();
    let large = V::select(is_steep, root + root, magnitude);
    (is_steep, large, ASIN.at(square) * (square * large))
}

#[inline(always)]
pub(in crate::simd) fn asin<V: Registers>(x: V) -> V {
    let (is_steep, large, small) = arc(x);
    // Just below 1, the sum of the large terms alone would be rounded to twice the last place.
    let (high, low) = split_constant(x, FRAC_PI_2, 6.123233995736766e-17);
    let (rest, rest_error) = ordered_sum(high, -large);
    V::select(is_steep, rest + ((low - small) + rest_error), large + small).copysign(x)
}

#[inline(always)]
pub(in crate::simd) fn acos<V: Registers>(x: V) -> V {
    let (one, (is_steep, large, small)) = (x.constant(1.0), arc(x));
    let turns = V::select(is_steep, one - one.copysign(x), one);
    let sign = sign_of(V::select(is_steep, x, -x));
    turned(turns, large.xor_bits(sign), small.xor_bits(sign))
}

/// `turns · π/2 + atan t` for `|t| <= 1`.
#[inline(always)]
fn turned_atan<V: Registers>(turns: V, t: V) -> V {
    let (square, (high, low)) = (t * t, split_constant(t, FRAC_PI_2, 6.123233995736766e-17));
    turns.mul_add(high, ATAN.closely_at(square).mul_add(square * t, turns.mul_add(low, t)))
}

#[inline(always)]
pub(in crate::simd) fn atan<V: Registers>(x: V) -> V {
    let (one, magnitude) = (x.constant(1.0), x.abs());
    let is_steep = one.less(magnitude);
    let t = V::select(is_steep, -one / magnitude, magnitude);
    turned_atan(V::select(is_steep, one, x.constant(0.0)), t).copysign(x)
}

#[inline(always)]
pub(in crate::simd) fn atan2<V: Registers>(y: V, x: V) -> V {
    let (zero, one, (rise, run)) = (x.constant(0.0), x.constant(1.0), (y.abs(), x.abs()));
    let is_steep = run.less(rise);
    let t = V::select(is_steep, -run, rise) / V::select(is_steep, rise, run);
    // Two zeros lie on the axis, and two infinities on the diagonal.
    let t = V::select(rise.equal(run), V::select(rise.equal(zero), zero, one), t);
    let turns = V::select(is_steep, one, one - one.copysign(x));
    turned_atan(turns, t.xor_bits(sign_of(x))).copysign(y)
}
