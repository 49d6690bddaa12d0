//! The operations that a formula is lowered to, on one float or on a vector of them.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::Registers;
use super::math::{arithmetic, erf, exp, gamma, hyperbolic, inverse_trig, log, power, trig};

/// Methods that run a function of `math` on the registers. `#[fused]` cannot stamp a method's name.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($argument:ident)?) = $function:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        fn $name(self $(, $argument: Self)?) -> Self {
            let x = self.into_raw();
            $(let $argument = $argument.into_raw();)?
            Self::from_raw(x.outlined(#[inline(always)] move || $function(x $(, $argument)?)))
        }
    )*};
}

/// One float, or a [`Vector`](super::Vector) of them. Methods without a note act like `f64`'s.
///
/// On vectors the elementary functions are within 2 ulp, and the special ones, from
/// [`softplus`](Lanes::softplus) on, within 4. All are right for NaN, infinities and subnormals.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// One `bool` a lane.
    type Condition: Copy
        + BitAnd<Output = Self::Condition>
        + BitOr<Output = Self::Condition>
        + Not<Output = Self::Condition>;
    /// What [`Lanes::exp_parts`] returns.
    type Exp: ExpParts<Self>;
    #[doc(hidden)]
    type Raw: Registers;

    #[doc(hidden)]
    fn into_raw(self) -> Self::Raw;
    #[doc(hidden)]
    fn from_raw(raw: Self::Raw) -> Self;

    /// `value` in each lane. `self` only supplies the type.
    fn constant(self, value: f64) -> Self;
    /// `self < other`
    fn less(self, other: Self) -> Self::Condition;
    /// `self <= other`
    fn less_equal(self, other: Self) -> Self::Condition;
    /// `self == other`
    fn equal(self, other: Self) -> Self::Condition;
    /// `if condition { yes } else { no }`
    fn select(condition: Self::Condition, yes: Self, no: Self) -> Self;
    /// Whether `condition` holds in any lane.
    fn any(condition: Self::Condition) -> bool;
    /// Whether `condition` holds in every lane.
    fn all(condition: Self::Condition) -> bool;

    /// `|self|`
    fn abs(self) -> Self;
    /// `|self|` with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;
    /// `self * a + b`, rounded once where the instruction set can and twice elsewhere.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// Rounds down.
    fn floor(self) -> Self;
    /// Rounds up.
    fn ceil(self) -> Self;
    /// Rounds to the nearest integer, halves away from zero.
    fn round(self) -> Self;
    /// Rounds to the nearest integer, halves to the even one.
    fn round_ties_even(self) -> Self;
    /// Rounds towards zero.
    fn trunc(self) -> Self;
    /// The larger of the two: NaN where `self` is, and either where only `floor` is.
    fn at_least(self, floor: Self) -> Self;
    /// The smaller of the two: NaN where `self` is, and either where only `ceiling` is.
    fn at_most(self, ceiling: Self) -> Self;
    /// `f64::max`, which passes over a NaN.
    fn max_number(self, other: Self) -> Self;
    /// `f64::min`, which passes over a NaN.
    fn min_number(self, other: Self) -> Self;

    /// `eˣ` in a form that has not yet overflowed or underflowed.
    fn exp_parts(self) -> Self::Exp;

    /// Calls a scalar function for each lane.
    fn each_pair(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self;

    /// Calls a scalar function for each lane.
    #[inline(always)]
    fn each_lane(self, function: impl Fn(f64) -> f64) -> Self {
        self.each_pair(self, |x, _| function(x))
    }

    /// `truth` in each lane. `self` only supplies the type.
    #[inline(always)]
    fn truth(self, truth: bool) -> Self::Condition {
        self.constant(0.0).less(self.constant(truth.into()))
    }

    /// Which lanes are NaN.
    #[inline(always)]
    fn is_nan(self) -> Self::Condition {
        !self.equal(self)
    }

    /// Which lanes are neither NaN nor infinite.
    #[inline(always)]
    fn is_finite(self) -> Self::Condition {
        self.abs().less(self.constant(f64::INFINITY))
    }

    /// Which lanes have their sign bit set, as -0 has.
    #[inline(always)]
    fn is_sign_negative(self) -> Self::Condition {
        self.constant(1.0).copysign(self).less(self.constant(0.0))
    }

    /// A product in a derivative. It is 0 if a factor is, and also if one is infinite and the
    /// other is lost beside 1: that is the slope of a term that was rounded to the end of its range.
    #[doc(hidden)]
    #[inline(always)]
    fn absorbing_mul(self, other: Self) -> Self {
        let (a, b) = (self.into_raw(), other.into_raw());
        Self::from_raw(a.outlined(
            #[inline(always)]
            move || {
                let (zero, one) = (a.constant(0.0), a.constant(1.0));
                let least = a.abs().min_number(b.abs());
                let is_lost =
                    least.mul_add(a.constant(0.125), one).equal(one) & !(a * b).is_finite();
                Lanes::select(is_lost, zero, a * b)
            },
        ))
    }

    /// A quotient in a derivative, likewise.
    #[doc(hidden)]
    #[inline(always)]
    fn absorbing_div(self, divisor: Self) -> Self {
        let quotient = self / divisor;
        let is_regular =
            quotient.is_finite() | divisor.constant(0.0).less(divisor.abs()) & divisor.is_finite();
        Self::select(is_regular, quotient, self.absorbing_mul(self.constant(1.0) / divisor))
    }

    /// 1 with the sign of `self`, or NaN.
    #[inline(always)]
    fn signum(self) -> Self {
        Self::select(self.is_nan(), self, self.constant(1.0).copysign(self))
    }

    /// `self * weight`, but 0 for a weight of 0 whatever `self` is: such a row is missing.
    #[inline(always)]
    fn weighted(self, weight: Self) -> Self {
        let zero = self.constant(0.0);
        Self::select(weight.equal(zero), zero, self * weight)
    }

    /// `xⁿ`, by repeated squaring.
    #[inline(always)]
    fn powi(self, n: i32) -> Self {
        let (mut power, mut base, mut left) = (self.constant(1.0), self, n.unsigned_abs());
        while left > 0 {
            if left % 2 == 1 {
                power = power * base;
            }
            (base, left) = (base * base, left / 2);
        }
        if n < 0 { self.constant(1.0) / power } else { power }
    }

    /// `eˣ`
    #[inline(always)]
    fn exp(self) -> Self {
        self.exp_parts().value()
    }

    /// The sine and the cosine, for little more than the cost of one.
    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        let x = self.into_raw();
        let (sine, cosine) = x.outlined(
            #[inline(always)]
            move || trig::sin_cos(x),
        );
        (Self::from_raw(sine), Self::from_raw(cosine))
    }

    /// `erfc` and `gaussian`, likewise.
    #[doc(hidden)]
    #[inline(always)]
    fn erfc_gaussian(self) -> (Self, Self) {
        let x = self.into_raw();
        let (tail, height) = x.outlined(
            #[inline(always)]
            move || erf::erfc_gaussian(x),
        );
        (Self::from_raw(tail), Self::from_raw(height))
    }

    functions! {
        /// `2ˣ`
        exp2() = exp::exp2;
        /// `eˣ - 1`
        exp_m1() = exp::exp_m1;
        /// The natural logarithm.
        ln() = log::ln;
        /// `ln(1 + x)`
        ln_1p() = log::ln_1p;
        /// `ln(1 + x)` for `0 <= x <= 1` or NaN, which needs no guards.
        ln_1p_unit() = log::ln_1p_unit;
        /// The logarithm to base 2.
        log2() = log::log2;
        /// The logarithm to base 10.
        log10() = log::log10;
        /// `xᵖ`
        powf(power) = power::powf;
        /// The cube root.
        cbrt() = power::cbrt;
        /// `√(x² + y²)`, with no overflow on the way.
        hypot(other) = power::hypot;
        /// `self % divisor`
        remainder(divisor) = power::remainder;
        /// The sine.
        sin() = trig::sin;
        /// The cosine.
        cos() = trig::cos;
        /// The tangent.
        tan() = trig::tan;
        /// The inverse sine.
        asin() = inverse_trig::asin;
        /// The inverse cosine.
        acos() = inverse_trig::acos;
        /// The inverse tangent.
        atan() = inverse_trig::atan;
        /// The angle of the point `(other, self)`.
        atan2(other) = inverse_trig::atan2;
        /// The hyperbolic sine.
        sinh() = hyperbolic::sinh;
        /// The hyperbolic cosine.
        cosh() = hyperbolic::cosh;
        /// The hyperbolic tangent.
        tanh() = hyperbolic::tanh;
        /// The inverse hyperbolic sine.
        asinh() = hyperbolic::asinh;
        /// The inverse hyperbolic cosine.
        acosh() = hyperbolic::acosh;
        /// The inverse hyperbolic tangent.
        atanh() = hyperbolic::atanh;
    }

    /// `ln(1 + eˣ)`, with no overflow.
    #[inline(always)]
    fn softplus(self) -> Self {
        self.at_least(self.constant(0.0)) + (-self.abs()).exp().ln_1p_unit()
    }

    /// `1 / (1 + e⁻ˣ)`, accurate in both tails.
    #[inline(always)]
    fn sigmoid(self) -> Self {
        let (one, decay) = (self.constant(1.0), (-self.abs()).exp());
        Self::select(self.less(self.constant(0.0)), decay, one) / (one + decay)
    }

    functions! {
        /// The error function.
        erf() = erf::erf;
        /// `1 - erf(x)`, accurate in the tail.
        erfc() = erf::erfc;
        /// `exp(-x²)`
        #[doc(hidden)]
        gaussian() = erf::gaussian;
        /// The inverse of `erf`.
        erf_inv() = erf::erf_inv;
        /// The logarithm of the standard normal distribution function, accurate in both tails.
        ln_normal_cdf() = erf::ln_normal_cdf;
        /// The derivative of `ln_normal_cdf`.
        #[doc(hidden)]
        inverse_mills_ratio() = erf::inverse_mills_ratio;
        /// `ln |Γ(x)|`
        ln_gamma() = gamma::ln_gamma;
        /// The derivative of `ln_gamma`.
        digamma() = gamma::digamma;
        /// The derivative of `digamma`.
        trigamma() = gamma::polygamma::<_, 1>;
        /// The derivative of `trigamma`.
        #[doc(hidden)]
        tetragamma() = gamma::polygamma::<_, 2>;
        /// The derivative of `tetragamma`.
        #[doc(hidden)]
        pentagamma() = gamma::polygamma::<_, 3>;
    }
}

/// `eˣ` before it is rounded to the float range.
pub trait ExpParts<V>: Copy {
    /// `eˣ`
    fn value(self) -> V;
    /// `factor · eˣ`: 0 for a factor of 0, and finite wherever the product is.
    fn times(self, factor: V) -> V;
    /// `e⁻ˣ`
    fn recip(self) -> Self;
}

/// `mantissa · 2^exponent`, with the mantissa in `[√½, √2]`.
#[derive(Clone, Copy)]
pub struct VectorExp<V: Lanes> {
    mantissa: V::Raw,
    exponent: V::Raw,
}

impl<V: Lanes> VectorExp<V> {
    #[inline(always)]
    pub(crate) fn of(x: V) -> Self {
        let x = x.into_raw();
        let (mantissa, exponent) = x.outlined(
            #[inline(always)]
            move || exp::mantissa_exponent(x),
        );
        Self { mantissa, exponent }
    }
}

impl<V: Lanes> ExpParts<V> for VectorExp<V> {
    #[inline(always)]
    fn value(self) -> V {
        V::from_raw(arithmetic::scale(self.mantissa, self.exponent))
    }

    // The factor is scaled first, so that a subnormal one loses nothing, and by one power less, so
    // that it cannot overflow where the product would not.
    #[inline(always)]
    fn times(self, factor: V) -> V {
        let exponent = self.exponent - self.exponent.constant(1.0);
        V::from_raw(
            arithmetic::scale(factor.into_raw(), exponent) * (self.mantissa + self.mantissa),
        )
    }

    #[inline(always)]
    fn recip(self) -> Self {
        Self { mantissa: self.mantissa.constant(1.0) / self.mantissa, exponent: -self.exponent }
    }
}
