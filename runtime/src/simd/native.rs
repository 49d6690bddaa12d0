//! The few instructions that fearless_simd has no portable form of. Each function returns `None`
//! or `false` where the instruction set lacks its instruction.

#![cfg_attr(not(target_arch = "x86_64"), allow(unused))]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, f32x16, f64x8, i32x8, u8x32, u8x64};
use fearless_simd::{Bytes, ExtractToken, Level, Simd, SimdBase, SimdFloatElement, SimdFrom};

/// `x · 2ᵏ`, rounded once, for any whole `k`.
#[inline(always)]
pub(super) fn scale<S: Simd, T: SimdFloatElement>(
    x: T::Native<S>,
    k: T::Native<S>,
) -> Option<T::Native<S>> {
    #[cfg(target_arch = "x86_64")]
    if const { size_of::<S::u8s>() == 64 }
        && let Level::Avx512(avx512) = x.token().level()
    {
        let wide: u8x64<_> = retype(avx512, x.to_bytes());
        let k: u8x64<_> = retype(avx512, k.to_bytes());
        let scaled: u8x64<_> = if const { size_of::<T>() == 4 } {
            let (wide, k): (f32x16<_>, f32x16<_>) = (wide.bitcast(), k.bitcast());
            // SAFETY: the token proves AVX-512.
            f32x16::simd_from(avx512, unsafe { _mm512_scalef_ps(wide.into(), k.into()) }).bitcast()
        } else {
            let (wide, k): (f64x8<_>, f64x8<_>) = (wide.bitcast(), k.bitcast());
            // SAFETY: as above.
            f64x8::simd_from(avx512, unsafe { _mm512_scalef_pd(wide.into(), k.into()) }).bitcast()
        };
        return Some(Bytes::from_bytes(retype(x.token(), scaled)));
    }
    None
}

/// `(k, m)`, as `Registers::split_natively` has them.
#[inline(always)]
pub(super) fn split<S: Simd, T: SimdFloatElement>(
    x: T::Native<S>,
) -> Option<(T::Native<S>, T::Native<S>)> {
    #[cfg(target_arch = "x86_64")]
    if const { size_of::<S::u8s>() == 64 }
        && let Level::Avx512(avx512) = x.token().level()
    {
        const SIGN: i32 = _MM_MANT_SIGN_ZERO | _MM_MANT_SIGN_NAN;
        let wide: u8x64<_> = retype(avx512, x.to_bytes());
        let (k, mantissa): (u8x64<_>, u8x64<_>) = if const { size_of::<T>() == 4 } {
            let x = wide.bitcast::<f32x16<_>>().into();
            // SAFETY: the token proves AVX-512.
            let (k, mantissa) = unsafe {
                let mantissa = _mm512_getmant_ps::<_MM_MANT_NORM_P75_1P5, SIGN>(x);
                (_mm512_sub_ps(_mm512_getexp_ps(x), _mm512_getexp_ps(mantissa)), mantissa)
            };
            (f32x16::simd_from(avx512, k).bitcast(), f32x16::simd_from(avx512, mantissa).bitcast())
        } else {
            let x = wide.bitcast::<f64x8<_>>().into();
            // SAFETY: as above.
            let (k, mantissa) = unsafe {
                let mantissa = _mm512_getmant_pd::<_MM_MANT_NORM_P75_1P5, SIGN>(x);
                (_mm512_sub_pd(_mm512_getexp_pd(x), _mm512_getexp_pd(mantissa)), mantissa)
            };
            (f64x8::simd_from(avx512, k).bitcast(), f64x8::simd_from(avx512, mantissa).bitcast())
        };
        return Some((
            Bytes::from_bytes(retype(x.token(), k)),
            Bytes::from_bytes(retype(x.token(), mantissa)),
        ));
    }
    None
}

/// A register of the `count` values at `start`, or of as many as fit, and the rest from `fill`.
///
/// # Safety
/// Those values can be read.
#[inline(always)]
pub(crate) unsafe fn load_masked<S: Simd, T, B: SimdBase<S, Element = u8>>(
    simd: S,
    start: *const T,
    count: usize,
    fill: B,
) -> Option<B> {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(avx512) if const { size_of::<S::u8s>() == 64 } => {
            let fill: u8x64<_> = retype(avx512, fill);
            // SAFETY: the token proves AVX-512, and the mask covers only the caller's values.
            let loaded =
                unsafe { _mm512_mask_loadu_epi8(fill.into(), byte_mask::<T>(count), start.cast()) };
            Some(retype(simd, u8x64::simd_from(avx512, loaded)))
        }
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(avx2) if const { size_of::<S::u8s>() == 32 && size_of::<T>() >= 4 } => {
            let (fill, mask): (u8x32<_>, _) = (retype(avx2, fill), word_mask::<T>(avx2, count));
            // SAFETY: the token proves AVX2, and the mask covers only the caller's values.
            let loaded = unsafe {
                _mm256_blendv_epi8(fill.into(), _mm256_maskload_epi32(start.cast(), mask), mask)
            };
            Some(retype(simd, u8x32::simd_from(avx2, loaded)))
        }
        _ => None,
    }
}

/// Writes the first `count` values of `register`, or all that it has.
///
/// # Safety
/// That many values can be written at `start`.
#[inline(always)]
pub(crate) unsafe fn store_masked<S: Simd, T>(
    simd: S,
    register: impl SimdBase<S, Element = u8>,
    start: *mut T,
    count: usize,
) -> bool {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(avx512) if const { size_of::<S::u8s>() == 64 } => {
            let wide: u8x64<_> = retype(avx512, register);
            // SAFETY: the token proves AVX-512, and the mask covers only the caller's values.
            unsafe { _mm512_mask_storeu_epi8(start.cast(), byte_mask::<T>(count), wide.into()) };
            true
        }
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(avx2) if const { size_of::<S::u8s>() == 32 && size_of::<T>() >= 4 } => {
            let wide: u8x32<_> = retype(avx2, register);
            // SAFETY: the token proves AVX2, and the mask covers only the caller's values.
            unsafe {
                _mm256_maskstore_epi32(start.cast(), word_mask::<T>(avx2, count), wide.into())
            };
            true
        }
        _ => false,
    }
}

/// A bit for each byte of the first `count` values.
///
/// # Safety
/// The CPU has BMI2.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn byte_mask<T>(count: usize) -> u64 {
    // SAFETY: passed on from the caller.
    unsafe { _bzhi_u64(u64::MAX, (count.min(64 / size_of::<T>()) * size_of::<T>()) as u32) }
}

/// All bits set in each four bytes of the first `count` values.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn word_mask<T>(avx2: Avx2, count: usize) -> __m256i {
    use fearless_simd::SimdMask;
    let values = i32x8::from_fn(avx2, |word| (4 * word / size_of::<T>()) as i32);
    values.simd_lt(count.min(8) as i32).to_vector().into()
}

/// The same vector under another type's name; it compiles to nothing.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn retype<A: Simd, B: Simd, V: SimdBase<A>, W: SimdBase<B, Element = V::Element>>(
    simd: B,
    vector: V,
) -> W {
    W::from_slice(simd, vector.as_slice())
}

/// `value`, hidden from the optimiser at no cost in a loop.
#[inline(always)]
pub(super) fn opaque(mut value: u64) -> u64 {
    // SAFETY: there is no instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch never faults and changes no memory; x86-64 always has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        _mm_prefetch(address.cast(), _MM_HINT_T0);
    }
}
