//! Lanes of `f32` and `f64`.

use fearless_simd::{Bytes, Simd, SimdBase, SimdFloat, SimdInt, SimdNarrow, SimdWiden};

use super::lane::{Lane, Number, Real, load_register, store_register};
use super::mask::{Mask, Masks};
use crate::simd::{Group, Lanes, Vector, each};
use crate::{fused, types};

types! {
    Floats = [
        f32 { REGISTERS = 1, Unsigned = u32, NUMBER = 11 },
        f64 { REGISTERS = 2, Unsigned = u64, NUMBER = 12 },
    ];
}

/// Adding this to a whole number of 32 bits leaves it in the low bits of an `f64`.
pub(super) const SHIFTER: f64 = (3_u64 << 51) as f64;

/// Whole numbers of 32 bits, widened. AVX2 and SSE2 have no instruction for 64-bit integers.
#[inline(always)]
fn small_to_f64<S: Simd>(simd: S, x: S::u64s) -> Vector<S, f64> {
    Vector(S::f64s::from_bits(x + S::u64s::splat(simd, SHIFTER.to_bits())) - SHIFTER)
}

#[fused(T in Floats)]
impl Lane for T {
    type Unit<S: Simd> = Group<Vector<S, T>, T::REGISTERS>;
    const CODE: u8 = T::NUMBER;

    #[inline(always)]
    fn splat_unit<S: Simd>(simd: S, value: T) -> Self::Unit<S> {
        Group([Vector::splat(simd, value); T::REGISTERS])
    }

    #[inline(always)]
    fn unit_from_fn<S: Simd>(simd: S, lane: impl Fn(usize) -> T) -> Self::Unit<S> {
        let len = Vector::<S, T>::LEN;
        Group(
            each!(T::REGISTERS, k => Vector::from_fn(simd, #[inline(always)] |at| lane(k * len + at))),
        )
    }

    #[inline(always)]
    #[allow(clippy::modulo_one, reason = "some types fill one register, and some two")]
    fn lane_of<S: Simd>(unit: Self::Unit<S>, lane: usize) -> T {
        let len = Vector::<S, T>::LEN;
        unit.0[lane / len % T::REGISTERS].0[lane % len]
    }

    #[inline(always)]
    fn select_unit<S: Simd>(mask: Mask<S>, yes: Self::Unit<S>, no: Self::Unit<S>) -> Self::Unit<S> {
        Lanes::select(Group(Masks::of(mask)), yes, no)
    }

    #[inline(always)]
    fn equal_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S> {
        a.equal(b).0.joined()
    }

    #[inline(always)]
    fn as_index(value: T) -> usize {
        value as usize
    }

    #[inline(always)]
    fn cast_unit<S: Simd, To: Number>(simd: S, Group(unit): Self::Unit<S>) -> To::Unit<S> {
        if T == f32 {
            To::from_f32s(simd, unit[0].0)
        } else {
            To::from_f64s(simd, [unit[0].0, unit[1].0])
        }
    }

    #[inline(always)]
    unsafe fn load_unit<S: Simd, const IS_WHOLE: bool>(
        simd: S,
        start: *const T,
        count: usize,
        fill: T,
    ) -> Self::Unit<S> {
        let (len, fill) = (Vector::<S, T>::LEN, Vector::splat(simd, fill).0.to_bytes());
        Group(each!(T::REGISTERS, k => {
            let (start, count) = (start.wrapping_add(k * len), count.saturating_sub(k * len));
            // SAFETY: passed on from the caller.
            Vector(unsafe { load_register::<S, T, IS_WHOLE>(simd, start, len, count, fill) }.bitcast())
        }))
    }

    #[inline(always)]
    unsafe fn store_unit<S: Simd, const IS_WHOLE: bool>(
        simd: S,
        unit: Self::Unit<S>,
        start: *mut T,
        count: usize,
    ) {
        let len = Vector::<S, T>::LEN;
        each!(T::REGISTERS, k => {
            let (start, count) = (start.wrapping_add(k * len), count.saturating_sub(k * len));
            // SAFETY: passed on from the caller.
            unsafe { store_register::<S, T, IS_WHOLE>(simd, unit.0[k].0, start, len, count) }
        });
    }
}

#[fused(T in Floats)]
impl Number for T {
    const ONE: T = 1.0;

    #[inline(always)]
    fn plus(a: T, b: T) -> T {
        a + b
    }

    #[inline(always)]
    fn minus(a: T, b: T) -> T {
        a - b
    }

    #[inline(always)]
    fn product_of(a: T, b: T) -> T {
        a * b
    }

    #[inline(always)]
    fn negated(a: T) -> T {
        -a
    }

    #[inline(always)]
    fn add_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        a + b
    }

    #[inline(always)]
    fn sub_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        a - b
    }

    #[inline(always)]
    fn mul_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        a * b
    }

    #[inline(always)]
    fn div_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>, _: Mask<S>) -> Self::Unit<S> {
        a / b
    }

    #[inline(always)]
    fn rem_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>, _: Mask<S>) -> Self::Unit<S> {
        a.remainder(b)
    }

    #[inline(always)]
    fn min_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        a.min_number(b)
    }

    #[inline(always)]
    fn max_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        a.max_number(b)
    }

    #[inline(always)]
    fn less_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S> {
        a.less(b).0.joined()
    }

    #[inline(always)]
    fn less_equal_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S> {
        a.less_equal(b).0.joined()
    }

    #[inline(always)]
    fn neg_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        -a
    }

    #[inline(always)]
    fn abs_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        a.abs()
    }

    #[inline(always)]
    fn signum_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        a.signum()
    }

    #[inline(always)]
    fn trunc_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        a.trunc()
    }

    #[inline(always)]
    fn sum_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        let one = if T == f32 { a.0[0] } else { a.0[0] + a.0[1] };
        one.0.reduce_sum()
    }

    #[inline(always)]
    fn product_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        let one = if T == f32 { a.0[0] } else { a.0[0] * a.0[1] };
        one.0.reduce_product()
    }

    #[inline(always)]
    fn min_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        let one = if T == f32 { a.0[0] } else { a.0[0].min_number(a.0[1]) };
        one.0.reduce_min_precise()
    }

    #[inline(always)]
    fn max_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        let one = if T == f32 { a.0[0] } else { a.0[0].max_number(a.0[1]) };
        one.0.reduce_max_precise()
    }

    #[inline(always)]
    fn from_i32s<S: Simd>(simd: S, x: S::i32s) -> Self::Unit<S> {
        if T == f32 {
            let _ = simd;
            Group([Vector(x.to_float())])
        } else {
            let (low, high) = x.widen();
            Group([small_to_f64(simd, low.bitcast()), small_to_f64(simd, high.bitcast())])
        }
    }

    #[inline(always)]
    fn from_u32s<S: Simd>(simd: S, x: S::u32s) -> Self::Unit<S> {
        if T == f32 {
            let _ = simd;
            Group([Vector(x.to_float())])
        } else {
            let (low, high) = x.widen();
            Group([small_to_f64(simd, low.bitcast()), small_to_f64(simd, high.bitcast())])
        }
    }

    #[inline(always)]
    fn from_f32s<S: Simd>(_: S, x: S::f32s) -> Self::Unit<S> {
        if T == f32 {
            Group([Vector(x)])
        } else {
            let (low, high) = x.widen();
            Group([Vector(low), Vector(high)])
        }
    }

    #[inline(always)]
    fn from_i64s<S: Simd>(simd: S, x: [S::i64s; 2]) -> Self::Unit<S> {
        T::from_f64s(simd, [x[0].to_float(), x[1].to_float()])
    }

    #[inline(always)]
    fn from_u64s<S: Simd>(simd: S, x: [S::u64s; 2]) -> Self::Unit<S> {
        T::from_f64s(simd, [x[0].to_float(), x[1].to_float()])
    }

    #[inline(always)]
    fn from_f64s<S: Simd>(_: S, x: [S::f64s; 2]) -> Self::Unit<S> {
        if T == f32 {
            Group([Vector(x[0].narrow(x[1]))])
        } else {
            Group([Vector(x[0]), Vector(x[1])])
        }
    }
}

#[fused(T in Floats)]
impl Real for T {
    type Registers<S: Simd> = Self::Unit<S>;
    type Pattern = T::Unsigned;

    #[inline(always)]
    fn registers_of<S: Simd>(unit: Self::Unit<S>) -> Self::Unit<S> {
        unit
    }

    #[inline(always)]
    fn unit_of<S: Simd>(registers: Self::Unit<S>) -> Self::Unit<S> {
        registers
    }

    #[inline(always)]
    fn token_of<S: Simd>(unit: Self::Unit<S>) -> S {
        unit.0[0].simd()
    }

    #[inline(always)]
    fn pattern_of<S: Simd>(unit: Self::Unit<S>) -> <T::Unsigned as Lane>::Unit<S> {
        each!(T::REGISTERS, k => unit.0[k].0.to_bits())
    }

    #[inline(always)]
    fn unit_of_bytes<S: Simd>(bytes: &[S::u8s]) -> Self::Unit<S> {
        Group(each!(T::REGISTERS, k => Vector(bytes[k].bitcast())))
    }
}
