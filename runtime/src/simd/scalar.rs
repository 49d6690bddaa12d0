//! [`Lanes`] for one float: `std`'s math, and the vectors' own for what `std` lacks.

use super::{ExpParts, Float, Lanes, Registers};
use crate::fused;
use crate::sets::Floats;

#[derive(Clone, Copy, Debug)]
pub struct ScalarExp<T> {
    x: T,
    value: T,
}

#[fused(F in Floats)]
impl ExpParts<F> for ScalarExp<F> {
    #[inline(always)]
    fn value(self) -> F {
        self.value
    }

    #[inline(always)]
    fn times(self, factor: F) -> F {
        if self.value.is_normal() {
            factor * self.value
        } else {
            extreme_product(factor as f64, self.x as f64) as F
        }
    }

    #[inline(always)]
    fn recip(self) -> Self {
        if self.value.is_normal() {
            Self { x: -self.x, value: 1.0 / self.value }
        } else {
            (-self.x).exp_parts()
        }
    }
}

/// `factor · eˣ` where `eˣ` is out of range.
#[cold]
fn extreme_product(factor: f64, x: f64) -> f64 {
    // Beyond this, the product is out of range for every factor but 0.
    let x = x.clamp(-1500.0, 1500.0);
    let steps = if x.abs() < 1400.0 { 2 } else { 4 };
    let step = (x / f64::from(steps)).exp();
    (0..steps).fold(factor, |product, _| product * step)
}

/// Methods that `std` has under the same name. `#[fused]` cannot stamp a method's name.
macro_rules! from_std {
    ($($name:ident($($argument:ident)?)),*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: Self)?) -> Self {
            Self::$name(self $(, $argument)?)
        }
    )*};
}

#[fused(F in Floats)]
impl Lanes for F {
    type Condition = bool;
    type Exp = ScalarExp<F>;
    type Raw = F;

    from_std! {
        abs(), copysign(sign), sqrt(), floor(), ceil(), round(), round_ties_even(), trunc(),
        exp2(), exp_m1(), ln(), ln_1p(), log2(), log10(), powf(power), cbrt(), hypot(other),
        sin(), cos(), tan(), asin(), acos(), atan(), atan2(other), sinh(), cosh(), tanh()
    }

    #[inline(always)]
    fn into_raw(self) -> F {
        self
    }
    #[inline(always)]
    fn from_raw(raw: F) -> F {
        raw
    }
    #[inline(always)]
    fn constant(self, value: f64) -> F {
        value as F
    }
    #[inline(always)]
    fn less(self, other: F) -> bool {
        self < other
    }
    #[inline(always)]
    fn less_equal(self, other: F) -> bool {
        self <= other
    }
    #[inline(always)]
    fn equal(self, other: F) -> bool {
        self == other
    }
    #[inline(always)]
    fn select(condition: bool, yes: F, no: F) -> F {
        if condition { yes } else { no }
    }
    #[inline(always)]
    fn any(condition: bool) -> bool {
        condition
    }
    #[inline(always)]
    fn all(condition: bool) -> bool {
        condition
    }
    #[inline(always)]
    fn mul_add(self, a: F, b: F) -> F {
        // `std`'s is a library call unless the build assumes FMA.
        self * a + b
    }
    #[inline(always)]
    fn at_least(self, floor: F) -> F {
        if self < floor { floor } else { self }
    }
    #[inline(always)]
    fn at_most(self, ceiling: F) -> F {
        if ceiling < self { ceiling } else { self }
    }
    #[inline(always)]
    fn max_number(self, other: F) -> F {
        self.max(other)
    }
    #[inline(always)]
    fn min_number(self, other: F) -> F {
        self.min(other)
    }
    #[inline(always)]
    fn exp_parts(self) -> ScalarExp<F> {
        ScalarExp { x: self, value: self.exp() }
    }
    #[inline(always)]
    fn ln_1p_unit(self) -> F {
        self.ln_1p()
    }
    #[inline(always)]
    fn remainder(self, divisor: F) -> F {
        self % divisor
    }
    #[inline(always)]
    fn sin_cos(self) -> (F, F) {
        self.sin_cos()
    }
    #[inline(always)]
    fn each_pair(self, other: F, function: impl Fn(f64, f64) -> f64) -> F {
        function(self as f64, other as f64) as F
    }
}

#[fused(F in Floats)]
impl Registers for F {
    type Element = F;

    #[inline(always)]
    fn has_fma() -> bool {
        false
    }
    #[inline(always)]
    fn pattern(self, bits: u64) -> F {
        F::from_pattern(bits)
    }
    #[inline(always)]
    fn and_bits(self, other: F) -> F {
        F::from_bits(self.to_bits() & other.to_bits())
    }
    #[inline(always)]
    fn or_bits(self, other: F) -> F {
        F::from_bits(self.to_bits() | other.to_bits())
    }
    #[inline(always)]
    fn xor_bits(self, other: F) -> F {
        F::from_bits(self.to_bits() ^ other.to_bits())
    }
    #[inline(always)]
    fn add_bits(self, other: F) -> F {
        F::from_bits(self.to_bits().wrapping_add(other.to_bits()))
    }
    #[inline(always)]
    fn sub_bits(self, other: F) -> F {
        F::from_bits(self.to_bits().wrapping_sub(other.to_bits()))
    }
    #[inline(always)]
    fn shl_bits(self, count: u32) -> F {
        F::from_bits(self.to_bits() << count)
    }
    #[inline(always)]
    fn shr_bits(self, count: u32) -> F {
        F::from_bits(self.to_bits() >> count)
    }
    #[inline(always)]
    fn has_bits(self, bits: F) -> bool {
        self.to_bits() & bits.to_bits() == bits.to_bits()
    }
    #[inline(always)]
    fn scale_natively(self, _: F) -> Option<F> {
        None
    }
    #[inline(always)]
    fn split_natively(self) -> Option<(F, F)> {
        None
    }
    #[inline(always)]
    fn outlined<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }
}
