//! A vector of the CPU's own width.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{
    Bytes, ExtractToken, Select, Simd, SimdBase, SimdFloat, SimdFloatElement, SimdMask,
};

use super::{Float, Lanes, Registers, VectorExp, native};

/// x86 returns its second operand if either is NaN, and NEON returns NaN.
const HAS_ORDERED_MAX: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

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
        let padding = Self::splat(simd, fill).0.to_bytes();
        // SAFETY: it reads no more than `values`.
        match unsafe { native::load_masked(simd, values.as_ptr(), values.len(), padding) } {
            Some(loaded) => Self(Bytes::from_bytes(loaded)),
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
        let (start, len) = (values.as_mut_ptr(), values.len());
        // SAFETY: it writes no more than `values`.
        if !unsafe { native::store_masked(self.simd(), self.0.to_bytes(), start, len) } {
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
    type Exp = VectorExp<Self>;
    type Raw = Self;

    #[inline(always)]
    fn into_raw(self) -> Self {
        self
    }
    #[inline(always)]
    fn from_raw(raw: Self) -> Self {
        raw
    }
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
    #[inline(always)]
    fn any(condition: Self::Condition) -> bool {
        condition.any_true()
    }
    #[inline(always)]
    fn all(condition: Self::Condition) -> bool {
        condition.all_true()
    }
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        if HAS_ORDERED_MAX {
            Self(floor.0.max(self.0))
        } else {
            Self::select(self.less(floor), floor, self)
        }
    }
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        if HAS_ORDERED_MAX {
            Self(ceiling.0.min(self.0))
        } else {
            Self::select(ceiling.less(self), ceiling, self)
        }
    }
    #[inline(always)]
    fn max_number(self, other: Self) -> Self {
        Self(self.0.max_precise(other.0))
    }
    #[inline(always)]
    fn min_number(self, other: Self) -> Self {
        Self(self.0.min_precise(other.0))
    }
    #[inline(always)]
    fn round_ties_even(self) -> Self {
        Self(self.0.round_ties_even())
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }
    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        if const { size_of::<Self>() < 64 } {
            return Self(self.0.copysign(sign.0));
        }
        // LLVM 22 miscompiles a select between `sign` and a blend of its bits under a constant
        // mask (llvm-project issue 157929), so the mask is hidden from it.
        let sign_bit = self.pattern(native::opaque(1 << (8 * size_of::<T>() - 1)));
        self.xor_bits(self.xor_bits(sign).and_bits(sign_bit))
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
        VectorExp::of(self)
    }
    #[inline(always)]
    fn each_pair(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        Self::from_fn(self.simd(), |lane| self.0[lane].each_pair(other.0[lane], &function))
    }
}

impl<S: Simd, T: Float> Registers for Vector<S, T> {
    type Element = T;

    #[inline(always)]
    fn has_fma() -> bool {
        // Of x86's levels, those with wider vectors are those with FMA.
        cfg!(target_arch = "aarch64") || size_of::<Register<S, T>>() > 16
    }
    #[inline(always)]
    fn pattern(self, bits: u64) -> Self {
        Self::splat(self.simd(), T::from_pattern(bits))
    }
    #[inline(always)]
    fn and_bits(self, other: Self) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() & other.0.to_bits()))
    }
    #[inline(always)]
    fn or_bits(self, other: Self) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() | other.0.to_bits()))
    }
    #[inline(always)]
    fn xor_bits(self, other: Self) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() ^ other.0.to_bits()))
    }
    #[inline(always)]
    fn add_bits(self, other: Self) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() + other.0.to_bits()))
    }
    #[inline(always)]
    fn sub_bits(self, other: Self) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() - other.0.to_bits()))
    }
    #[inline(always)]
    fn shl_bits(self, count: u32) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() << count))
    }
    #[inline(always)]
    fn shr_bits(self, count: u32) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() >> count))
    }
    #[inline(always)]
    fn has_bits(self, bits: Self) -> Self::Condition {
        (self.0.to_bits() & bits.0.to_bits()).simd_eq(bits.0.to_bits())
    }
    #[inline(always)]
    fn scale_natively(self, k: Self) -> Option<Self> {
        Some(Self(native::scale::<S, T>(self.0, k.0)?))
    }
    #[inline(always)]
    fn split_natively(self) -> Option<(Self, Self)> {
        let (k, mantissa) = native::split::<S, T>(self.0)?;
        Some((Self(k), Self(mantissa)))
    }
    #[inline(always)]
    fn outlined<R>(self, body: impl FnOnce() -> R) -> R {
        self.simd().vectorize(body)
    }
}
