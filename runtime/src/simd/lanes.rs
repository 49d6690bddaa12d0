//! The operations that a formula is lowered to, on one float or on a vector of them.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// One float, or a [`Vector`](super::Vector) of them. Methods without a note act like `f64`'s.
///
/// On vectors, `exp`, `ln` and `ln_1p` are good to about 1 ulp, and the other transcendental
/// functions to about 3; all are right for NaN, infinities and subnormals.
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

    /// `value` in each lane. `self` only supplies the type.
    fn constant(self, value: f64) -> Self;
    /// `self < other`
    fn less(self, other: Self) -> Self::Condition;
    /// `self <= other`
    fn less_equal(self, other: Self) -> Self::Condition;
    /// `self == other`
    fn equal(self, other: Self) -> Self::Condition;
    /// Which lanes are NaN.
    fn is_nan(self) -> Self::Condition;
    /// `if condition { yes } else { no }`
    fn select(condition: Self::Condition, yes: Self, no: Self) -> Self;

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
    /// Rounds towards zero.
    fn trunc(self) -> Self;

    /// `eˣ` in a form that has not yet overflowed or underflowed.
    fn exp_parts(self) -> Self::Exp;
    /// `eˣ - 1`
    fn exp_m1(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// `ln(1 + x)`
    fn ln_1p(self) -> Self;
    /// `ln(1 + x)` for `0 <= x <= 1` or NaN, which needs no guards.
    fn ln_1p_unit(self) -> Self;
    /// `xᵖ`
    fn powf(self, power: Self) -> Self;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self;

    /// Calls a scalar function for each lane.
    fn each_pair(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self;

    /// Calls a scalar function for each lane.
    #[inline(always)]
    fn each_lane(self, function: impl Fn(f64) -> f64) -> Self {
        self.each_pair(self, |x, _| function(x))
    }

    /// The larger of the two: NaN where `self` is, and either where only `floor` is.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        Self::select(self.less(floor), floor, self)
    }

    /// The smaller of the two: NaN where `self` is, and either where only `ceiling` is.
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        Self::select(ceiling.less(self), ceiling, self)
    }

    /// `self * weight`, but 0 for a weight of 0 whatever `self` is: such a row is missing.
    #[inline(always)]
    fn weighted(self, weight: Self) -> Self {
        let zero = self.constant(0.0);
        Self::select(weight.equal(zero), zero, self * weight)
    }

    /// `eˣ`
    #[inline(always)]
    fn exp(self) -> Self {
        self.exp_parts().value()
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
