//! Two vectors as one.
//!
//! A long formula is one chain of dependent instructions, and a CPU cannot look far enough ahead
//! to start the next vector's. Evaluated on a pair, two chains alternate.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::exp::{self, VectorExp};
use super::{ExpParts, Float, Lanes, Simd, Vector, log};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair<V>(pub(crate) V, pub(crate) V);

/// Forwards methods to both halves. `#[fused]` cannot stamp a method's name.
macro_rules! both {
    ($($method:ident($($argument:ident),*) -> $result:ty;)*) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: Self)*) -> $result {
            Pair(self.0.$method($($argument.0),*), self.1.$method($($argument.1),*))
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident::$method:ident($($argument:ident)?)),*) => {$(
        impl<V: $operator<Output = V>> $operator for Pair<V> {
            type Output = Self;

            both! { $method($($argument)?) -> Self; }
        }
    )*};
}

operators! {
    Add::add(other), Sub::sub(other), Mul::mul(other), Div::div(other), Neg::neg(),
    BitAnd::bitand(other), BitOr::bitor(other), Not::not()
}

impl<S: Simd, T: Float> Lanes for Pair<Vector<S, T>> {
    type Condition = Pair<<Vector<S, T> as Lanes>::Condition>;
    type Exp = Pair<VectorExp<S, T>>;

    both! {
        less(other) -> Self::Condition;
        less_equal(other) -> Self::Condition;
        equal(other) -> Self::Condition;
        is_nan() -> Self::Condition;
        copysign(sign) -> Self;
        mul_add(a, b) -> Self;
        powf(power) -> Self;
        at_least(floor) -> Self;
        at_most(ceiling) -> Self;
        abs() -> Self;
        sqrt() -> Self;
        floor() -> Self;
        ceil() -> Self;
        round() -> Self;
        trunc() -> Self;
        exp_m1() -> Self;
        ln_1p() -> Self;
        tanh() -> Self;
    }

    // The longest chains alternate instruction by instruction.

    #[inline(always)]
    fn exp_parts(self) -> Self::Exp {
        let (mantissa, exponent) = self.0.outlined(
            #[inline(always)]
            || exp::mantissa_exponent::<T, _>(self),
        );
        Pair(VectorExp::new((mantissa.0, exponent.0)), VectorExp::new((mantissa.1, exponent.1)))
    }

    #[inline(always)]
    fn ln(self) -> Self {
        if !(log::is_ordinary(self.0) && log::is_ordinary(self.1)) {
            return Self(log::ln_carefully(self.0), log::ln_carefully(self.1));
        }
        self.0.outlined(
            #[inline(always)]
            || {
                let (first, second) = (log::split(self.0), log::split(self.1));
                log::combine::<T, _>(
                    Self(first.0, second.0),
                    Self(first.1, second.1) - self.constant(1.0),
                )
            },
        )
    }

    #[inline(always)]
    fn ln_1p_unit(self) -> Self {
        self.0.outlined(
            #[inline(always)]
            || log::ln_1p_unit::<T, _>(self),
        )
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self(self.0.constant(value), self.0.constant(value))
    }

    #[inline(always)]
    fn select(condition: Self::Condition, yes: Self, no: Self) -> Self {
        Self(Vector::select(condition.0, yes.0, no.0), Vector::select(condition.1, yes.1, no.1))
    }

    #[inline(always)]
    fn each_pair(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        Self(self.0.each_pair(other.0, &function), self.1.each_pair(other.1, &function))
    }
}

impl<V, E: ExpParts<V>> ExpParts<Pair<V>> for Pair<E> {
    both! {
        value() -> Pair<V>;
        recip() -> Self;
    }

    #[inline(always)]
    fn times(self, factor: Pair<V>) -> Pair<V> {
        Pair(self.0.times(factor.0), self.1.times(factor.1))
    }
}
