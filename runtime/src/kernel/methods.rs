//! The methods that integers have, alone or as floats do. Those of floats alone are `Lanes`'.

use fearless_simd::Simd;

use super::lane::{Integer, Number};
use super::varying::{Varying, unitwise};
use crate::simd::{Float, each};

impl<S: Simd, T: Number, const U: usize> Varying<S, T, U> {
    unitwise! {
        pub less(other) -> Varying<S, bool, U> = T::less_units::<S>;
        pub less_equal(other) -> Varying<S, bool, U> = T::less_equal_units::<S>;
        pub min_number(other) -> Self = T::min_units::<S>;
        pub max_number(other) -> Self = T::max_units::<S>;
        pub abs() -> Self = T::abs_unit::<S>;
        pub signum() -> Self = T::signum_unit::<S>;
        pub trunc() -> Self = T::trunc_unit::<S>;
    }

    /// `self / divisor`, which can panic only for the lanes of `mask`.
    #[inline(always)]
    pub fn divide(self, divisor: Self, mask: Varying<S, bool, U>) -> Self {
        let units = each!(U, u => T::div_units(self.units[u], divisor.units[u], mask.units[u]));
        Self { units, ..self }
    }

    /// `self % divisor`, likewise.
    #[inline(always)]
    pub fn modulo(self, divisor: Self, mask: Varying<S, bool, U>) -> Self {
        let units = each!(U, u => T::rem_units(self.units[u], divisor.units[u], mask.units[u]));
        Self { units, ..self }
    }
}

impl<S: Simd, T: Integer, const U: usize> Varying<S, T, U> {
    unitwise! {
        pub saturating_add(other) -> Self = T::saturating_add_units::<S>;
        pub saturating_sub(other) -> Self = T::saturating_sub_units::<S>;
        shifted_left(counts) -> Self = T::shl_units::<S>;
        shifted_right(counts) -> Self = T::shr_units::<S>;
        ones() -> Self = T::count_ones_unit::<S>;
    }

    #[inline(always)]
    fn filled<N: Number>(self, value: N) -> Varying<S, N, U> {
        Varying::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn wrapping_shl<C: Integer>(self, counts: Varying<S, C, U>) -> Self {
        self.shifted_left(counts.cast())
    }

    #[inline(always)]
    pub fn wrapping_shr<C: Integer>(self, counts: Varying<S, C, U>) -> Self {
        self.shifted_right(counts.cast())
    }

    #[inline(always)]
    pub fn rotate_left(self, counts: Varying<S, u32, U>) -> Self {
        let bits = self.cast::<T::Unsigned>();
        (bits.wrapping_shl(counts) | bits.wrapping_shr(-counts)).cast()
    }

    #[inline(always)]
    pub fn rotate_right(self, counts: Varying<S, u32, U>) -> Self {
        self.rotate_left(-counts)
    }

    #[inline(always)]
    pub fn saturating_mul(self, other: Self) -> Self {
        // A product that wrapped is a whole range away from its estimate.
        let (wrapped, estimate) = (self * other, self.cast::<f64>() * other.cast());
        let quarter = self.filled((1_u64 << (T::WIDTH - 2)) as f64);
        let is_negative = estimate.less(self.filled(0.0));
        let end = Self::select(is_negative, self.filled(T::LEAST), self.filled(T::MOST));
        Self::select(quarter.less((estimate - wrapped.cast()).abs()), end, wrapped)
    }

    #[inline(always)]
    pub fn pow(self, mut exponent: u32) -> Self {
        let (mut power, mut base) = (self.filled(T::ONE), self);
        while exponent > 0 {
            if exponent % 2 == 1 {
                power = power * base;
            }
            (base, exponent) = (base * base, exponent / 2);
        }
        power
    }

    #[inline(always)]
    pub fn unsigned_abs(self) -> Varying<S, T::Unsigned, U> {
        self.abs().cast()
    }

    #[inline(always)]
    pub fn abs_diff(self, other: Self) -> Varying<S, T::Unsigned, U> {
        (self.max_number(other) - self.min_number(other)).cast()
    }

    #[inline(always)]
    pub fn count_ones(self) -> Varying<S, u32, U> {
        self.ones().cast()
    }

    #[inline(always)]
    pub fn count_zeros(self) -> Varying<S, u32, U> {
        (!self).count_ones()
    }

    #[inline(always)]
    pub fn trailing_zeros(self) -> Varying<S, u32, U> {
        (!self & (self - self.filled(T::ONE))).count_ones()
    }

    #[inline(always)]
    pub fn leading_zeros(self) -> Varying<S, u32, U> {
        let (mut smeared, mut shift) = (self, 1);
        while shift < T::WIDTH {
            smeared = smeared | smeared.wrapping_shr(self.filled(shift));
            shift *= 2;
        }
        smeared.count_zeros()
    }

    /// `F::from_bits(self)`
    #[inline(always)]
    pub fn into_float<F: Float<Pattern = T>>(self) -> Varying<S, F, U> {
        let units = each!(U, u => T::reinterpret_unit::<S, F>(self.units[u]));
        Varying { simd: self.simd, units }
    }
}

impl<S: Simd, T: Float, const U: usize> Varying<S, T, U> {
    unitwise! { pub to_bits() -> Varying<S, T::Pattern, U> = T::pattern_of::<S>; }
}
