//! A value that differs from lane to lane, and its operators.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use fearless_simd::{Simd, SimdMask};

use super::lane::{Bitwise, Demote, Lane, Number, unit_len};
use crate::simd::{Float, Group, Lanes, VectorExp, each};

/// `U` units of `T`.
pub struct Varying<S: Simd, T: Lane, const U: usize> {
    pub(super) simd: S,
    pub(super) units: [T::Unit<S>; U],
}

#[diagnostic::on_unimplemented(message = "mismatched types: expected `{T}`, found `{Self}`")]
pub trait Is<T> {}

impl<T> Is<T> for T {}

impl<S: Simd, T: Lane, const U: usize> Copy for Varying<S, T, U> {}

impl<S: Simd, T: Lane, const U: usize> Clone for Varying<S, T, U> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

/// Methods that apply a function of units to each unit. `#[fused]` cannot stamp a method's name.
macro_rules! unitwise {
    ($($vis:vis $method:ident($($other:ident)?) -> $result:ty = $function:path;)*) => {$(
        #[inline(always)]
        $vis fn $method(self $(, $other: Self)?) -> $result {
            Varying { simd: self.simd, units: each!(U, u => $function(self.units[u] $(, $other.units[u])?)) }
        }
    )*};
}
pub(super) use unitwise;

macro_rules! operators {
    ($($operator:ident::$method:ident($($other:ident)?) for $bound:ident = $function:path;)*) => {$(
        impl<S: Simd, T: $bound, const U: usize> $operator for Varying<S, T, U> {
            type Output = Self;

            unitwise! { $method($($other)?) -> Self = $function; }
        }
    )*};
}

operators! {
    Add::add(other) for Number = T::add_units::<S>;
    Sub::sub(other) for Number = T::sub_units::<S>;
    Mul::mul(other) for Number = T::mul_units::<S>;
    Neg::neg() for Number = T::neg_unit::<S>;
    BitAnd::bitand(other) for Bitwise = T::and_units::<S>;
    BitOr::bitor(other) for Bitwise = T::or_units::<S>;
    BitXor::bitxor(other) for Bitwise = T::xor_units::<S>;
    Not::not() for Bitwise = T::not_unit::<S>;
}

impl<S: Simd, T: Lane, const U: usize> Varying<S, T, U> {
    pub(super) const LEN: usize = U * unit_len::<S>();

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self { simd, units: [T::splat_unit(simd, value); U] }
    }

    #[inline(always)]
    pub(super) fn from_fn(simd: S, lane: impl Fn(usize) -> T) -> Self {
        let len = unit_len::<S>();
        let units = each!(U, u => T::unit_from_fn(simd, #[inline(always)] |at| lane(u * len + at)));
        Self { simd, units }
    }

    #[inline(always)]
    pub fn lane(self, lane: usize) -> T {
        T::lane_of::<S>(self.units[lane / unit_len::<S>() % U], lane % unit_len::<S>())
    }

    #[inline(always)]
    pub fn select(mask: Varying<S, bool, U>, yes: Self, no: Self) -> Self {
        let units = each!(U, u => T::select_unit(mask.units[u], yes.units[u], no.units[u]));
        Self { units, ..yes }
    }

    #[inline(always)]
    pub fn cast<To: Number>(self) -> Varying<S, To, U> {
        let units = each!(U, u => T::cast_unit::<S, To>(self.simd, self.units[u]));
        Varying { simd: self.simd, units }
    }

    /// Does nothing but tell rustc the type.
    #[inline(always)]
    pub fn of_type<Stated>(self) -> Self
    where
        T: Is<Stated>,
    {
        self
    }

    /// Elements of a formula's constant array, in the float type `F` that the formula runs in.
    #[inline(always)]
    pub fn demoted<F>(self) -> Varying<S, T::Demoted, U>
    where
        T: Demote<F, Demoted: Number>,
    {
        self.cast()
    }

    /// The one unit that `combine` makes of all, in a fixed order.
    #[inline(always)]
    pub(super) fn folded(
        self,
        combine: impl Fn(T::Unit<S>, T::Unit<S>) -> T::Unit<S>,
    ) -> T::Unit<S> {
        let units = self.units;
        match U {
            1 => units[0],
            2 => combine(units[0], units[U - 1]),
            _ => combine(combine(units[0], units[U / 4]), combine(units[U / 2], units[U - 1])),
        }
    }

    unitwise! { pub equal(other) -> Varying<S, bool, U> = T::equal_units::<S>; }
}

impl<S: Simd, const U: usize> Varying<S, bool, U> {
    #[inline(always)]
    pub fn any(self) -> bool {
        self.folded(bool::or_units).narrow.any_true()
    }

    #[inline(always)]
    pub fn all(self) -> bool {
        self.folded(bool::and_units).narrow.all_true()
    }

    /// A bit for each lane.
    #[inline(always)]
    pub(super) fn bitmask(self) -> u64 {
        let mut bits = 0;
        each!(U, u => bits |= self.units[u].narrow.to_bitmask() << (u * unit_len::<S>()));
        bits
    }
}

impl<S: Simd, T: Float, const U: usize> Div for Varying<S, T, U> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self::from_raw(self.into_raw() / other.into_raw())
    }
}

/// Forwards methods to the registers.
macro_rules! on_registers {
    ($($method:ident($($argument:ident),*)),*) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: Self)*) -> Self {
            Self::from_raw(self.into_raw().$method($($argument.into_raw()),*))
        }
    )*};
}

impl<S: Simd, T: Float, const U: usize> Lanes for Varying<S, T, U> {
    type Condition = Varying<S, bool, U>;
    type Exp = VectorExp<Self>;
    type Raw = Group<T::Registers<S>, U>;

    on_registers! {
        abs(), copysign(sign), mul_add(a, b), sqrt(), floor(), ceil(), round(), round_ties_even(),
        trunc(), at_least(floor), at_most(ceiling), max_number(other), min_number(other)
    }
    unitwise! {
        less(other) -> Self::Condition = T::less_units::<S>;
        less_equal(other) -> Self::Condition = T::less_equal_units::<S>;
        equal(other) -> Self::Condition = T::equal_units::<S>;
    }

    #[inline(always)]
    fn into_raw(self) -> Self::Raw {
        Group(each!(U, u => T::registers_of::<S>(self.units[u])))
    }

    #[inline(always)]
    fn from_raw(raw: Self::Raw) -> Self {
        let units = each!(U, u => T::unit_of::<S>(raw.0[u]));
        Self { simd: T::token_of(units[0]), units }
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, T::from_f64(value))
    }

    #[inline(always)]
    fn select(condition: Self::Condition, yes: Self, no: Self) -> Self {
        Self::select(condition, yes, no)
    }

    #[inline(always)]
    fn any(condition: Self::Condition) -> bool {
        condition.any()
    }

    #[inline(always)]
    fn all(condition: Self::Condition) -> bool {
        condition.all()
    }

    #[inline(always)]
    fn exp_parts(self) -> Self::Exp {
        VectorExp::of(self)
    }

    fn each_pair(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        Self::from_raw(self.into_raw().each_pair(other.into_raw(), function))
    }
}
