//! Lanes of `bool`.

use fearless_simd::{Bytes, ExtractToken, MaskNarrow, MaskWiden, Select, Simd, SimdBase, SimdMask};

use super::lane::{Bitwise, Lane, Number, unit_len};

/// A unit's conditions, both for one register of 32-bit values and for two of 64-bit ones. The
/// optimiser drops the form that nothing reads, so a loop of one width never converts.
// It is aligned for the reason that `Group` is.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Mask<S: Simd> {
    pub(super) narrow: S::mask32s,
    pub(super) wide: [S::mask64s; 2],
}

/// The masks of a unit's registers.
pub(super) trait Masks<S: Simd> {
    fn joined(self) -> Mask<S>;
    fn of(mask: Mask<S>) -> Self;
}

impl<S: Simd> Masks<S> for [S::mask32s; 1] {
    #[inline(always)]
    fn joined(self) -> Mask<S> {
        Mask { narrow: self[0], wide: self[0].widen().into() }
    }

    #[inline(always)]
    fn of(mask: Mask<S>) -> Self {
        [mask.narrow]
    }
}

impl<S: Simd> Masks<S> for [S::mask64s; 2] {
    #[inline(always)]
    fn joined(self) -> Mask<S> {
        Mask { narrow: self[0].narrow(self[1]), wide: self }
    }

    #[inline(always)]
    fn of(mask: Mask<S>) -> Self {
        mask.wide
    }
}

impl<S: Simd> Mask<S> {
    /// A byte of 0 or 1 for each lane.
    #[inline(always)]
    fn to_bytes(self) -> [S::u32s; 1] {
        let simd = self.narrow.token();
        [self.narrow.select(S::u32s::splat(simd, 1), S::u32s::splat(simd, 0))]
    }

    #[inline(always)]
    fn from_bytes([bytes]: [S::u32s; 1]) -> Self {
        [bytes.bitcast::<S::i32s>().simd_gt(0)].joined()
    }
}

impl Lane for bool {
    type Unit<S: Simd> = Mask<S>;
    const CODE: u8 = 0;

    #[inline(always)]
    fn splat_unit<S: Simd>(simd: S, value: bool) -> Mask<S> {
        Mask { narrow: SimdMask::splat(simd, value), wide: [SimdMask::splat(simd, value); 2] }
    }

    #[inline(always)]
    fn unit_from_fn<S: Simd>(simd: S, lane: impl Fn(usize) -> bool) -> Mask<S> {
        Mask::from_bytes(u8::unit_from_fn(
            simd,
            #[inline(always)]
            |at| lane(at).into(),
        ))
    }

    #[inline(always)]
    fn lane_of<S: Simd>(unit: Mask<S>, lane: usize) -> bool {
        unit.narrow.to_bitmask() >> lane & 1 == 1
    }

    #[inline(always)]
    fn select_unit<S: Simd>(mask: Mask<S>, yes: Mask<S>, no: Mask<S>) -> Mask<S> {
        Self::or_units(Self::and_units(mask, yes), Self::and_units(Self::not_unit(mask), no))
    }

    #[inline(always)]
    fn equal_units<S: Simd>(a: Mask<S>, b: Mask<S>) -> Mask<S> {
        Self::not_unit(Self::xor_units(a, b))
    }

    #[inline(always)]
    fn as_index(value: bool) -> usize {
        value as usize
    }

    #[inline(always)]
    fn cast_unit<S: Simd, To: Number>(simd: S, unit: Mask<S>) -> To::Unit<S> {
        To::select_unit(unit, To::splat_unit(simd, To::ONE), To::splat_unit(simd, To::default()))
    }

    #[inline(always)]
    unsafe fn load_unit<S: Simd, const IS_WHOLE: bool>(
        simd: S,
        start: *const bool,
        count: usize,
        _: bool,
    ) -> Mask<S> {
        // SAFETY: passed on from the caller; a `bool` is a byte.
        Mask::from_bytes(unsafe { u8::load_unit::<S, IS_WHOLE>(simd, start.cast(), count, 0) })
    }

    #[inline(always)]
    unsafe fn store_unit<S: Simd, const IS_WHOLE: bool>(
        simd: S,
        unit: Mask<S>,
        start: *mut bool,
        count: usize,
    ) {
        // SAFETY: passed on from the caller; each byte is 0 or 1.
        unsafe { u8::store_unit::<S, IS_WHOLE>(simd, unit.to_bytes(), start.cast(), count) };
    }
}

impl Bitwise for bool {
    #[inline(always)]
    fn and_units<S: Simd>(a: Mask<S>, b: Mask<S>) -> Mask<S> {
        Mask { narrow: a.narrow & b.narrow, wide: [a.wide[0] & b.wide[0], a.wide[1] & b.wide[1]] }
    }

    #[inline(always)]
    fn or_units<S: Simd>(a: Mask<S>, b: Mask<S>) -> Mask<S> {
        Mask { narrow: a.narrow | b.narrow, wide: [a.wide[0] | b.wide[0], a.wide[1] | b.wide[1]] }
    }

    #[inline(always)]
    fn xor_units<S: Simd>(a: Mask<S>, b: Mask<S>) -> Mask<S> {
        Mask { narrow: a.narrow ^ b.narrow, wide: [a.wide[0] ^ b.wide[0], a.wide[1] ^ b.wide[1]] }
    }

    #[inline(always)]
    fn not_unit<S: Simd>(a: Mask<S>) -> Mask<S> {
        Mask { narrow: !a.narrow, wide: [!a.wide[0], !a.wide[1]] }
    }

    #[inline(always)]
    fn and_of_unit<S: Simd>(a: Mask<S>) -> bool {
        a.narrow.all_true()
    }

    #[inline(always)]
    fn or_of_unit<S: Simd>(a: Mask<S>) -> bool {
        a.narrow.any_true()
    }

    #[inline(always)]
    fn xor_of_unit<S: Simd>(a: Mask<S>) -> bool {
        (a.narrow.to_bitmask() & ((1 << unit_len::<S>()) - 1)).count_ones() % 2 == 1
    }
}
