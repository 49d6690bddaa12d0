//! [`Lanes`] for one float, on `std`'s math.

use super::{ExpParts, Lanes};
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

#[fused(F in Floats)]
impl Lanes for F {
    type Condition = bool;
    type Exp = ScalarExp<F>;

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
    fn is_nan(self) -> bool {
        self.is_nan()
    }
    #[inline(always)]
    fn select(condition: bool, yes: F, no: F) -> F {
        if condition { yes } else { no }
    }
    #[inline(always)]
    fn abs(self) -> F {
        self.abs()
    }
    #[inline(always)]
    fn copysign(self, sign: F) -> F {
        self.copysign(sign)
    }
    // `std`'s is a library call unless the build assumes FMA.
    #[inline(always)]
    fn mul_add(self, a: F, b: F) -> F {
        self * a + b
    }
    #[inline(always)]
    fn sqrt(self) -> F {
        self.sqrt()
    }
    #[inline(always)]
    fn floor(self) -> F {
        self.floor()
    }
    #[inline(always)]
    fn ceil(self) -> F {
        self.ceil()
    }
    #[inline(always)]
    fn round(self) -> F {
        self.round()
    }
    #[inline(always)]
    fn trunc(self) -> F {
        self.trunc()
    }
    #[inline(always)]
    fn exp_parts(self) -> ScalarExp<F> {
        ScalarExp { x: self, value: self.exp() }
    }
    #[inline(always)]
    fn exp_m1(self) -> F {
        self.exp_m1()
    }
    #[inline(always)]
    fn ln(self) -> F {
        self.ln()
    }
    #[inline(always)]
    fn ln_1p(self) -> F {
        self.ln_1p()
    }
    #[inline(always)]
    fn ln_1p_unit(self) -> F {
        self.ln_1p()
    }
    #[inline(always)]
    fn powf(self, power: F) -> F {
        self.powf(power)
    }
    #[inline(always)]
    fn tanh(self) -> F {
        self.tanh()
    }
    #[inline(always)]
    fn each_pair(self, other: F, function: impl Fn(f64, f64) -> f64) -> F {
        function(self as f64, other as f64) as F
    }
}
