//! A vector of the CPU's own width.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{ExtractToken, Select, Simd, SimdBase, SimdFloat, SimdFloatElement};

use super::exp::VectorExp;
use super::{Float, Lanes};

type Register<S, T> = <T as SimdFloatElement>::Native<S>;

/// As many `T`s as a register of the instruction set `S` holds. Its math is in [`Lanes`].
#[derive(Clone, Copy, Debug)]
pub struct Vector<S: Simd, T: Float>(
    /// The fearless_simd vector inside.
    pub Register<S, T>,
);

impl<S: Simd, T: Float> Vector<S, T> {
    /// The number of lanes.
    pub const LEN: usize = Register::<S, T>::LEN;

    /// `value` in each lane.
    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self(SimdBase::splat(simd, value))
    }

    /// What `lane` returns for each index.
    #[inline(always)]
    pub fn from_fn(simd: S, lane: impl FnMut(usize) -> T) -> Self {
        Self(SimdBase::from_fn(simd, lane))
    }

    /// The first [`Self::LEN`] values.
    ///
    /// # Panics
    /// If there are fewer.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        Self(SimdBase::from_slice(simd, &values[..Self::LEN]))
    }

    /// As many values as there are, up to [`Self::LEN`], and then `fill`.
    #[inline(always)]
    pub fn load_partial(simd: S, values: &[T], fill: T) -> Self {
        match T::load_masked::<S>(values, Self::splat(simd, fill).0) {
            Some(loaded) => Self(loaded),
            None => Self::from_fn(
                simd,
                #[inline(always)]
                |lane| values.get(lane).copied().unwrap_or(fill),
            ),
        }
    }

    /// Writes the first [`Self::LEN`] values.
    ///
    /// # Panics
    /// If there are fewer.
    #[inline(always)]
    pub fn store(self, values: &mut [T]) {
        self.0.store_slice(&mut values[..Self::LEN]);
    }

    /// Writes as many values as there are, up to [`Self::LEN`].
    #[inline(always)]
    pub fn store_partial(self, values: &mut [T]) {
        if !T::store_masked::<S>(self.0, values) {
            for (lane, &x) in self.0.as_slice().iter().enumerate() {
                if let Some(value) = values.get_mut(lane) {
                    *value = x;
                }
            }
        }
    }

    /// The token of the instruction set.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.token()
    }

    /// The larger of each pair, as [`Lanes::at_least`].
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.at_least(other)
    }

    /// The smaller of each pair, as [`Lanes::at_most`].
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.at_most(other)
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn reduce_sum(self) -> T {
        self.0.reduce_sum()
    }

    /// The largest lane; any lane if one is NaN.
    #[inline(always)]
    pub fn reduce_max(self) -> T {
        self.0.reduce_max()
    }

    /// Compiles `body` as a function of its own with this instruction set. It is then optimised
    /// once before it is inlined, not once for each use, which shortens builds.
    #[inline(always)]
    pub(super) fn outlined<R>(self, body: impl FnOnce() -> R) -> R {
        self.simd().vectorize(body)
    }
}

impl<S: Simd, T: Float> Add for Vector<S, T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl<S: Simd, T: Float> Sub for Vector<S, T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl<S: Simd, T: Float> Mul for Vector<S, T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }
}

impl<S: Simd, T: Float> Div for Vector<S, T> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self(self.0 / other.0)
    }
}

impl<S: Simd, T: Float> Neg for Vector<S, T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd, T: Float> Lanes for Vector<S, T> {
    type Condition = <Register<S, T> as SimdBase<S>>::Mask;
    type Exp = VectorExp<S, T>;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd(), T::from_f64(value))
    }
    #[inline(always)]
    fn less(self, other: Self) -> Self::Condition {
        self.0.simd_lt(other.0)
    }
    #[inline(always)]
    fn less_equal(self, other: Self) -> Self::Condition {
        self.0.simd_le(other.0)
    }
    #[inline(always)]
    fn equal(self, other: Self) -> Self::Condition {
        self.0.simd_eq(other.0)
    }
    #[inline(always)]
    fn is_nan(self) -> Self::Condition {
        self.0.is_nan()
    }
    #[inline(always)]
    fn select(condition: Self::Condition, yes: Self, no: Self) -> Self {
        Self(condition.select(yes.0, no.0))
    }
    // x86 returns its second operand if either is NaN, and NEON returns NaN.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        Self(floor.0.max(self.0))
    }
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        Self(ceiling.0.min(self.0))
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }
    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }
    #[inline(always)]
    fn mul_add(self, a: Self, b: Self) -> Self {
        Self(self.0.mul_add(a.0, b.0))
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }
    #[inline(always)]
    fn floor(self) -> Self {
        Self(self.0.floor())
    }
    #[inline(always)]
    fn ceil(self) -> Self {
        Self(self.0.ceil())
    }
    #[inline(always)]
    fn round(self) -> Self {
        Self(self.0.round())
    }
    #[inline(always)]
    fn trunc(self) -> Self {
        Self(self.0.trunc())
    }
    #[inline(always)]
    fn exp_parts(self) -> Self::Exp {
        self.outlined(
            #[inline(always)]
            || VectorExp::new(super::exp::mantissa_exponent::<T, _>(self)),
        )
    }
    #[inline(always)]
    fn exp_m1(self) -> Self {
        self.outlined(
            #[inline(always)]
            || super::exp::exp_m1(self),
        )
    }
    #[inline(always)]
    fn ln(self) -> Self {
        self.outlined(
            #[inline(always)]
            || super::log::ln(self),
        )
    }
    #[inline(always)]
    fn ln_1p(self) -> Self {
        self.outlined(
            #[inline(always)]
            || super::log::ln_1p(self),
        )
    }
    #[inline(always)]
    fn ln_1p_unit(self) -> Self {
        self.outlined(
            #[inline(always)]
            || super::log::ln_1p_unit::<T, _>(self),
        )
    }
    #[inline(always)]
    fn powf(self, power: Self) -> Self {
        self.outlined(
            #[inline(always)]
            || super::log::powf(self, power),
        )
    }
    #[inline(always)]
    fn tanh(self) -> Self {
        let decay = (self.abs() * self.constant(-2.0)).exp_m1();
        (decay / (decay + self.constant(2.0))).copysign(self)
    }
    #[inline(always)]
    fn each_pair(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        Self::from_fn(self.simd(), |lane| self.0[lane].each_pair(other.0[lane], &function))
    }
}
