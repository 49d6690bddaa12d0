//! Lanes of integers. One of 8 or 16 bits lies in 32, extended by its sign or by zeros.

use fearless_simd::{
    Bytes, ExtractToken, Select, Simd, SimdBase, SimdFloat, SimdInt, SimdIntElement, SimdMask,
    SimdNarrow, SimdWiden,
};

use super::floats::SHIFTER;
use super::lane::{Bitwise, Integer, Lane, Number, Real, load_register, store_register, unit_len};
use super::mask::{Mask, Masks};
use crate::simd::each;
use crate::{fused, types};

// `Held` is the type of a lane in a register.
types! {
    Integers = [
        i8 { Held = i32, Bits = u8, REGISTERS = 1, IS_WIDE = false, NUMBER = 1 },
        i16 { Held = i32, Bits = u16, REGISTERS = 1, IS_WIDE = false, NUMBER = 2 },
        i32 { Held = i32, Bits = u32, REGISTERS = 1, IS_WIDE = false, NUMBER = 3 },
        i64 { Held = i64, Bits = u64, REGISTERS = 2, IS_WIDE = true, NUMBER = 4 },
        isize { Held = i64, Bits = usize, REGISTERS = 2, IS_WIDE = true, NUMBER = 5 },
        u8 { Held = u32, Bits = u8, REGISTERS = 1, IS_WIDE = false, NUMBER = 6 },
        u16 { Held = u32, Bits = u16, REGISTERS = 1, IS_WIDE = false, NUMBER = 7 },
        u32 { Held = u32, Bits = u32, REGISTERS = 1, IS_WIDE = false, NUMBER = 8 },
        u64 { Held = u64, Bits = u64, REGISTERS = 2, IS_WIDE = true, NUMBER = 9 },
        usize { Held = u64, Bits = usize, REGISTERS = 2, IS_WIDE = true, NUMBER = 10 },
    ];
}

type Register<S, T> = <T as SimdIntElement>::Native<S>;

/// Drops the bits of each lane that a `T` does not have.
#[inline(always)]
fn wrapped<S: Simd, T, R: SimdInt<S>>(register: R) -> R {
    match 8 * (size_of::<R::Element>() - size_of::<T>()) as u32 {
        0 => register,
        spare => (register << spare) >> spare,
    }
}

#[cold]
#[inline(never)]
fn lane_division_fail(is_by_zero: bool) -> ! {
    panic!("attempt to divide {}", if is_by_zero { "by zero" } else { "with overflow" })
}

#[fused(T in Integers)]
impl Lane for T {
    type Unit<S: Simd> = [Register<S, T::Held>; T::REGISTERS];
    const CODE: u8 = T::NUMBER;

    #[inline(always)]
    fn splat_unit<S: Simd>(simd: S, value: T) -> Self::Unit<S> {
        [SimdBase::splat(simd, value as T::Held); T::REGISTERS]
    }

    #[inline(always)]
    fn unit_from_fn<S: Simd>(simd: S, lane: impl Fn(usize) -> T) -> Self::Unit<S> {
        let len = unit_len::<S>() / T::REGISTERS;
        each!(T::REGISTERS, k => SimdBase::from_fn(simd, #[inline(always)] |at| lane(k * len + at) as T::Held))
    }

    #[inline(always)]
    #[allow(clippy::modulo_one, reason = "some types fill one register, and some two")]
    fn lane_of<S: Simd>(unit: Self::Unit<S>, lane: usize) -> T {
        let len = unit_len::<S>() / T::REGISTERS;
        unit[lane / len % T::REGISTERS][lane % len] as T
    }

    #[inline(always)]
    fn select_unit<S: Simd>(mask: Mask<S>, yes: Self::Unit<S>, no: Self::Unit<S>) -> Self::Unit<S> {
        let masks: [<Register<S, T::Held> as SimdBase<S>>::Mask; T::REGISTERS] = Masks::of(mask);
        each!(T::REGISTERS, k => masks[k].select(yes[k], no[k]))
    }

    #[inline(always)]
    fn equal_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S> {
        each!(T::REGISTERS, k => a[k].simd_eq(b[k])).joined()
    }

    #[inline(always)]
    fn as_index(value: T) -> usize {
        value as usize
    }

    #[inline(always)]
    fn cast_unit<S: Simd, To: Number>(simd: S, unit: Self::Unit<S>) -> To::Unit<S> {
        match T {
            i64 | isize => To::from_i64s(simd, unit),
            u64 | usize => To::from_u64s(simd, unit),
            u32 => To::from_u32s(simd, unit[0]),
            _ => To::from_i32s(simd, unit[0].bitcast()),
        }
    }

    #[inline(always)]
    unsafe fn load_unit<S: Simd, const IS_WHOLE: bool>(
        simd: S,
        start: *const T,
        count: usize,
        _: T,
    ) -> Self::Unit<S> {
        let (len, zeros) = (unit_len::<S>() / T::REGISTERS, S::u8s::splat(simd, 0));
        each!(T::REGISTERS, k => {
            let (start, count) = (start.wrapping_add(k * len), count.saturating_sub(k * len));
            // SAFETY: passed on from the caller.
            let bytes = unsafe { load_register::<S, T, IS_WHOLE>(simd, start, len, count, zeros) };
            match T {
                i8 => bytes.bitcast::<S::i8s>().widen().0.widen().0,
                u8 => bytes.widen().0.widen().0,
                i16 => bytes.bitcast::<S::i16s>().widen().0,
                u16 => bytes.bitcast::<S::u16s>().widen().0,
                isize => if usize::BITS == 32 { bytes.bitcast::<S::i32s>().widen().0 } else { bytes.bitcast() },
                usize => if usize::BITS == 32 { bytes.bitcast::<S::u32s>().widen().0 } else { bytes.bitcast() },
                _ => bytes.bitcast(),
            }
        })
    }

    #[inline(always)]
    unsafe fn store_unit<S: Simd, const IS_WHOLE: bool>(
        simd: S,
        unit: Self::Unit<S>,
        start: *mut T,
        count: usize,
    ) {
        let len = unit_len::<S>() / T::REGISTERS;
        each!(T::REGISTERS, k => {
            let (start, count) = (start.wrapping_add(k * len), count.saturating_sub(k * len));
            let bytes = match size_of::<T::Held>() / size_of::<T>() {
                1 => unit[k].to_bytes(),
                2 => unit[k].narrow(unit[k]).to_bytes(),
                _ => {
                    let halves = unit[k].narrow(unit[k]);
                    halves.narrow(halves).to_bytes()
                }
            };
            // SAFETY: passed on from the caller.
            unsafe { store_register::<S, T, IS_WHOLE>(simd, bytes, start, len, count) }
        });
    }
}

#[fused(T in Integers)]
impl Number for T {
    const ONE: T = 1;

    #[inline(always)]
    fn plus(a: T, b: T) -> T {
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn minus(a: T, b: T) -> T {
        a.wrapping_sub(b)
    }

    #[inline(always)]
    fn product_of(a: T, b: T) -> T {
        a.wrapping_mul(b)
    }

    #[inline(always)]
    fn negated(a: T) -> T {
        a.wrapping_neg()
    }

    #[inline(always)]
    fn add_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => wrapped::<S, T, _>(a[k] + b[k]))
    }

    #[inline(always)]
    fn sub_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => wrapped::<S, T, _>(a[k] - b[k]))
    }

    #[inline(always)]
    fn mul_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => wrapped::<S, T, _>(a[k] * b[k]))
    }

    #[inline(always)]
    fn div_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>, mask: Mask<S>) -> Self::Unit<S> {
        let simd = a[0].token();
        let b = T::select_unit(mask, b, T::splat_unit(simd, 1));
        let is_by_zero = T::equal_units::<S>(b, T::splat_unit(simd, 0)).narrow.any_true();
        let overflows = T::equal_units::<S>(a, T::splat_unit(simd, T::MIN)).narrow
            & T::equal_units::<S>(b, T::splat_unit(simd, !0)).narrow;
        #[allow(clippy::eq_op, reason = "only an unsigned type starts at 0")]
        if is_by_zero || T::MIN != 0 && overflows.any_true() {
            lane_division_fail(is_by_zero);
        }
        if T::IS_WIDE {
            // No instruction set divides 64-bit lanes, and no float holds them.
            T::unit_from_fn(
                simd,
                #[inline(always)]
                |at| T::lane_of::<S>(a, at).checked_div(T::lane_of::<S>(b, at)).unwrap_or(0),
            )
        } else {
            let quotient = T::cast_unit::<S, f64>(simd, a) / T::cast_unit::<S, f64>(simd, b);
            f64::cast_unit::<S, T>(simd, quotient)
        }
    }

    #[inline(always)]
    fn rem_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>, mask: Mask<S>) -> Self::Unit<S> {
        T::sub_units::<S>(a, T::mul_units::<S>(T::div_units(a, b, mask), b))
    }

    #[inline(always)]
    fn min_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k].min(b[k]))
    }

    #[inline(always)]
    fn max_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k].max(b[k]))
    }

    #[inline(always)]
    fn less_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S> {
        each!(T::REGISTERS, k => a[k].simd_lt(b[k])).joined()
    }

    #[inline(always)]
    fn less_equal_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Mask<S> {
        each!(T::REGISTERS, k => a[k].simd_le(b[k])).joined()
    }

    #[inline(always)]
    fn neg_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        T::sub_units::<S>(T::splat_unit(a[0].token(), 0), a)
    }

    #[inline(always)]
    fn abs_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => wrapped::<S, T, _>(a[k].abs()))
    }

    #[inline(always)]
    fn signum_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k].min(1).max((0 as T::Held).saturating_sub(1)))
    }

    #[inline(always)]
    fn trunc_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        a
    }

    #[inline(always)]
    fn sum_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        let one = if T::IS_WIDE { a[0] + a[1] } else { a[0] };
        one.reduce_sum() as T
    }

    #[inline(always)]
    fn product_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        let one = if T::IS_WIDE { a[0] * a[1] } else { a[0] };
        one.reduce_product() as T
    }

    #[inline(always)]
    fn min_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        let one = if T::IS_WIDE { a[0].min(a[1]) } else { a[0] };
        one.reduce_min() as T
    }

    #[inline(always)]
    fn max_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        let one = if T::IS_WIDE { a[0].max(a[1]) } else { a[0] };
        one.reduce_max() as T
    }

    #[inline(always)]
    fn from_i32s<S: Simd>(_: S, x: S::i32s) -> Self::Unit<S> {
        let x = if T::IS_WIDE { <[_; 2]>::from(x.widen()) } else { [x] };
        each!(T::REGISTERS, k => wrapped::<S, T, _>(x[k].bitcast()))
    }

    #[inline(always)]
    fn from_u32s<S: Simd>(_: S, x: S::u32s) -> Self::Unit<S> {
        let x = if T::IS_WIDE { <[_; 2]>::from(x.widen()) } else { [x] };
        each!(T::REGISTERS, k => wrapped::<S, T, _>(x[k].bitcast()))
    }

    #[inline(always)]
    fn from_f32s<S: Simd>(simd: S, x: S::f32s) -> Self::Unit<S> {
        match T {
            i32 | u32 => {
                let _ = simd;
                [x.to_int_precise()]
            }
            i64 | u64 | isize | usize => T::from_f64s(simd, x.widen().into()),
            _ => [saturated(simd, x, T::MIN.into(), T::MAX.into()).to_int::<S::i32s>().bitcast()],
        }
    }

    #[inline(always)]
    fn from_i64s<S: Simd>(_: S, x: [S::i64s; 2]) -> Self::Unit<S> {
        let x = if T::IS_WIDE { x } else { [x[0].narrow(x[1])] };
        each!(T::REGISTERS, k => wrapped::<S, T, _>(x[k].bitcast()))
    }

    #[inline(always)]
    fn from_u64s<S: Simd>(_: S, x: [S::u64s; 2]) -> Self::Unit<S> {
        let x = if T::IS_WIDE { x } else { [x[0].narrow(x[1])] };
        each!(T::REGISTERS, k => wrapped::<S, T, _>(x[k].bitcast()))
    }

    #[inline(always)]
    fn from_f64s<S: Simd>(simd: S, x: [S::f64s; 2]) -> Self::Unit<S> {
        if T::IS_WIDE {
            let _ = simd;
            each!(2, k => x[k].to_int_precise::<Register<S, T::Held>>().max(T::MIN as T::Held).min(T::MAX as T::Held))
        } else {
            let [low, high]: [S::u64s; 2] = each!(2, k => (saturated(simd, x[k], T::MIN.into(), T::MAX.into()).trunc() + SHIFTER).to_bits());
            [low.narrow(high).bitcast()]
        }
    }
}

/// `x` between the ends of an integer type, with 0 for NaN, as `as` has it.
#[inline(always)]
fn saturated<S: Simd, V: SimdFloat<S>>(simd: S, x: V, least: V::Element, most: V::Element) -> V {
    let zero = V::splat(simd, V::Element::default());
    let raised = if least == V::Element::default() {
        x.simd_gt(zero).select(x, zero)
    } else {
        x.is_nan().select(zero, x).max(least)
    };
    raised.min(most)
}

#[fused(T in Integers)]
impl Bitwise for T {
    #[inline(always)]
    fn and_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k] & b[k])
    }

    #[inline(always)]
    fn or_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k] | b[k])
    }

    #[inline(always)]
    fn xor_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k] ^ b[k])
    }

    #[inline(always)]
    fn not_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => wrapped::<S, T, _>(!a[k]))
    }

    #[inline(always)]
    fn and_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        (0..unit_len::<S>()).fold(!0, |all, lane| all & T::lane_of::<S>(a, lane))
    }

    #[inline(always)]
    fn or_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        (0..unit_len::<S>()).fold(0, |all, lane| all | T::lane_of::<S>(a, lane))
    }

    #[inline(always)]
    fn xor_of_unit<S: Simd>(a: Self::Unit<S>) -> T {
        (0..unit_len::<S>()).fold(0, |all, lane| all ^ T::lane_of::<S>(a, lane))
    }
}

#[fused(T in Integers)]
impl Integer for T {
    type Unsigned = T::Bits;
    const WIDTH: u32 = T::BITS;
    const LEAST: T = T::MIN;
    const MOST: T = T::MAX;

    #[inline(always)]
    fn shifted_left<C: Integer>(a: T, count: C) -> T {
        a.wrapping_shl(C::low_bits(count))
    }

    #[inline(always)]
    fn shifted_right<C: Integer>(a: T, count: C) -> T {
        a.wrapping_shr(C::low_bits(count))
    }

    #[inline(always)]
    fn low_bits(a: T) -> u32 {
        a as u32
    }

    #[inline(always)]
    fn shl_units<S: Simd>(a: Self::Unit<S>, counts: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => wrapped::<S, T, _>(a[k] << (counts[k] & (T::BITS - 1) as T::Held)))
    }

    #[inline(always)]
    fn shr_units<S: Simd>(a: Self::Unit<S>, counts: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k] >> (counts[k] & (T::BITS - 1) as T::Held))
    }

    #[inline(always)]
    fn saturating_add_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k].saturating_add(b[k]).max(T::MIN as T::Held).min(T::MAX as T::Held))
    }

    #[inline(always)]
    fn saturating_sub_units<S: Simd>(a: Self::Unit<S>, b: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => a[k].saturating_sub(b[k]).max(T::MIN as T::Held).min(T::MAX as T::Held))
    }

    #[inline(always)]
    fn count_ones_unit<S: Simd>(a: Self::Unit<S>) -> Self::Unit<S> {
        each!(T::REGISTERS, k => (a[k] & T::Bits::MAX as T::Held).count_ones())
    }

    #[inline(always)]
    fn reinterpret_unit<S: Simd, To: Real>(a: Self::Unit<S>) -> To::Unit<S> {
        To::unit_of_bytes::<S>(&each!(T::REGISTERS, k => a[k].to_bytes()))
    }
}
