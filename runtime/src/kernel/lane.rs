//! What each primitive type provides, for one unit of lanes.

use fearless_simd::{Bytes, Simd, SimdBase};

use super::mask::Mask;
use crate::simd::{Float, Registers, native};

/// The number of lanes in a unit.
#[inline(always)]
pub(super) const fn unit_len<S: Simd>() -> usize {
    S::f32s::LEN
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot differ from lane to lane",
    label = "only primitive numbers and `bool` can; use this value's fields"
)]
pub trait Lane: Copy + Default + 'static {
    type Unit<S: Simd>: Copy;
    /// A number that no other of these types has.
    const CODE: u8;

    fn splat_unit<S: Simd>(simd: S, value: Self) -> Self::Unit<S>;
    fn unit_from_fn<S: Simd>(simd: S, lane: impl Fn(usize) -> Self) -> Self::Unit<S>;
    fn lane_of<S: Simd>(unit: Self::Unit<S>, lane: usize) -> Self;
    fn select_unit<S: Simd>(mask: Mask<S>, yes: Self::Unit<S>, no: Self::Unit<S>) -> Self::Unit<S>;
    fn equal_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S>;
    /// `value as usize`
    fn as_index(value: Self) -> usize;
    /// Each lane `as To`.
    fn cast_unit<S: Simd, To: Number>(simd: S, unit: Self::Unit<S>) -> To::Unit<S>;

    /// A unit of the values at `start`, of which there are `count` unless it `IS_WHOLE`. Spare
    /// lanes of floats get `fill`.
    ///
    /// # Safety
    /// Those values can be read.
    unsafe fn load_unit<S: Simd, const IS_WHOLE: bool>(
        simd: S,
        start: *const Self,
        count: usize,
        fill: Self,
    ) -> Self::Unit<S>;

    /// # Safety
    /// A unit of values at `start` can be written, or `count` of them unless it `IS_WHOLE`.
    unsafe fn store_unit<S: Simd, const IS_WHOLE: bool>(
        simd: S,
        unit: Self::Unit<S>,
        start: *mut Self,
        count: usize,
    );
}

/// Integers wrap, as they do in a release build.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a primitive number")]
pub trait Number: Lane + PartialOrd {
    const ONE: Self;

    fn plus(a: Self, b: Self) -> Self;
    fn minus(a: Self, b: Self) -> Self;
    fn product_of(a: Self, b: Self) -> Self;
    fn negated(a: Self) -> Self;

    fn add_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn sub_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn mul_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    /// Panics as `/` does, for the lanes of `mask`.
    fn div_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>, mask: Mask<S>) -> Self::Unit<S>;
    fn rem_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>, mask: Mask<S>) -> Self::Unit<S>;
    fn min_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn max_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn less_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S>;
    fn less_equal_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S>;
    fn neg_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S>;
    fn abs_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S>;
    fn signum_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S>;
    fn trunc_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S>;

    fn sum_of_unit<S: Simd>(a: Self::Unit<S>) -> Self;
    fn product_of_unit<S: Simd>(a: Self::Unit<S>) -> Self;
    fn min_of_unit<S: Simd>(a: Self::Unit<S>) -> Self;
    fn max_of_unit<S: Simd>(a: Self::Unit<S>) -> Self;

    // Every cast starts from one of six kinds of register.
    fn from_i32s<S: Simd>(simd: S, x: S::i32s) -> Self::Unit<S>;
    fn from_u32s<S: Simd>(simd: S, x: S::u32s) -> Self::Unit<S>;
    fn from_f32s<S: Simd>(simd: S, x: S::f32s) -> Self::Unit<S>;
    fn from_i64s<S: Simd>(simd: S, x: [S::i64s; 2]) -> Self::Unit<S>;
    fn from_u64s<S: Simd>(simd: S, x: [S::u64s; 2]) -> Self::Unit<S>;
    fn from_f64s<S: Simd>(simd: S, x: [S::f64s; 2]) -> Self::Unit<S>;
}

#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer or `bool`")]
pub trait Bitwise: Lane {
    fn and_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn or_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn xor_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn not_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S>;

    fn and_of_unit<S: Simd>(a: Self::Unit<S>) -> Self;
    fn or_of_unit<S: Simd>(a: Self::Unit<S>) -> Self;
    fn xor_of_unit<S: Simd>(a: Self::Unit<S>) -> Self;
}

#[diagnostic::on_unimplemented(message = "`{Self}` is not a primitive integer")]
pub trait Integer: Number + Bitwise {
    type Unsigned: Integer;
    const WIDTH: u32;
    const LEAST: Self;
    const MOST: Self;

    // Counts are taken modulo the width.
    fn shifted_left<C: Integer>(a: Self, count: C) -> Self;
    fn shifted_right<C: Integer>(a: Self, count: C) -> Self;
    fn low_bits(a: Self) -> u32;
    fn shl_units<S: Simd>(a: Self::Unit<S>, counts: Self::Unit<S>) -> Self::Unit<S>;
    fn shr_units<S: Simd>(a: Self::Unit<S>, counts: Self::Unit<S>) -> Self::Unit<S>;
    fn saturating_add_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn saturating_sub_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S>;
    fn count_ones_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S>;
    /// The same bits as floats of the registers' width.
    fn reinterpret_unit<S: Simd, To: Real>(a: Self::Unit<S>) -> To::Unit<S>;
}

/// A float, whose unit is what the math works on.
pub trait Real: Number {
    type Registers<S: Simd>: Registers;
    type Pattern: Integer;

    fn registers_of<S: Simd>(unit: Self::Unit<S>) -> Self::Registers<S>;
    fn unit_of<S: Simd>(registers: Self::Registers<S>) -> Self::Unit<S>;
    fn token_of<S: Simd>(unit: Self::Unit<S>) -> S;
    fn pattern_of<S: Simd>(unit: Self::Unit<S>) -> <Self::Pattern as Lane>::Unit<S>;
    fn unit_of_bytes<S: Simd>(bytes: &[S::u8s]) -> Self::Unit<S>;
}

/// A formula's constant, in the float type `F` that the formula runs in.
pub trait Demote<F> {
    type Demoted: Lane;

    fn demote(self) -> Self::Demoted;
}

impl<F: Float> Demote<F> for f64 {
    type Demoted = F;

    #[inline(always)]
    fn demote(self) -> F {
        F::from_f64(self)
    }
}

#[crate::fused(T in [bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize])]
impl<F> Demote<F> for T {
    type Demoted = T;

    #[inline(always)]
    fn demote(self) -> T {
        self
    }
}

/// A register that starts with the `len` values at `start`, or with `count` of them unless it
/// `IS_WHOLE`, and ends as `fill` does.
///
/// # Safety
/// Those values can be read, and `len` of them fit in a register.
#[inline(always)]
pub(super) unsafe fn load_register<S: Simd, T, const IS_WHOLE: bool>(
    simd: S,
    start: *const T,
    len: usize,
    count: usize,
    mut fill: S::u8s,
) -> S::u8s {
    let count = if IS_WHOLE { len } else { count.min(len) };
    // SAFETY: passed on from the caller.
    if !IS_WHOLE && let Some(loaded) = unsafe { native::load_masked(simd, start, count, fill) } {
        return loaded;
    }
    let bytes = fill.as_mut_slice().as_mut_ptr();
    // SAFETY: passed on from the caller.
    unsafe { bytes.copy_from_nonoverlapping(start.cast(), count * size_of::<T>()) };
    fill
}

/// # Safety
/// As [`load_register`], for writing.
#[inline(always)]
pub(super) unsafe fn store_register<S: Simd, T, const IS_WHOLE: bool>(
    simd: S,
    register: impl Bytes<Bytes = S::u8s>,
    start: *mut T,
    len: usize,
    count: usize,
) {
    let (register, count) = (register.to_bytes(), if IS_WHOLE { len } else { count.min(len) });
    // SAFETY: passed on from the caller.
    if IS_WHOLE || !unsafe { native::store_masked(simd, register, start, count) } {
        let bytes = register.as_slice().as_ptr();
        // SAFETY: passed on from the caller.
        unsafe { bytes.copy_to_nonoverlapping(start.cast(), count * size_of::<T>()) };
    }
}
