//! The few instructions that fearless_simd has no portable form of.

#[cfg(target_arch = "x86_64")]
use fearless_simd::SimdBase;
use fearless_simd::{Simd, SimdFloatElement};

use crate::fused;

/// Each method returns `None` or `false` where the instruction set lacks the instruction.
pub trait Native: SimdFloatElement {
    /// `x · 2ᵏ`, rounded once, for any whole `k`.
    fn scale<S: Simd>(x: Self::Native<S>, k: Self::Native<S>) -> Option<Self::Native<S>>;
    /// The first lanes from `values`, and the rest from `fill`.
    fn load_masked<S: Simd>(values: &[Self], fill: Self::Native<S>) -> Option<Self::Native<S>>;
    /// Writes as many lanes as `values` holds.
    fn store_masked<S: Simd>(x: Self::Native<S>, values: &mut [Self]) -> bool;
}

#[cfg(target_arch = "x86_64")]
#[fused(F in [
    f32 {
        Zmm = fearless_simd::f32x16<fearless_simd::Avx512>, Ymm = fearless_simd::f32x8<fearless_simd::Avx2>,
        Signs = fearless_simd::i32x8<fearless_simd::Avx2>, Sign = i32,
        scalef = _mm512_scalef_ps, load512 = _mm512_mask_loadu_ps, store512 = _mm512_mask_storeu_ps,
        load256 = _mm256_maskload_ps, store256 = _mm256_maskstore_ps, blend = _mm256_blendv_ps, cast = _mm256_castsi256_ps,
    },
    f64 {
        Zmm = fearless_simd::f64x8<fearless_simd::Avx512>, Ymm = fearless_simd::f64x4<fearless_simd::Avx2>,
        Signs = fearless_simd::i64x4<fearless_simd::Avx2>, Sign = i64,
        scalef = _mm512_scalef_pd, load512 = _mm512_mask_loadu_pd, store512 = _mm512_mask_storeu_pd,
        load256 = _mm256_maskload_pd, store256 = _mm256_maskstore_pd, blend = _mm256_blendv_pd, cast = _mm256_castsi256_pd,
    },
])]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, ExtractToken, Level, SimdFrom};

    use super::{Native, Simd, SimdBase, retype};

    /// A bit for each of the first `len` lanes.
    #[inline(always)]
    fn first_bits(len: usize) -> u32 {
        (1 << len.min(16)) - 1
    }

    /// A sign bit in each of the first `len` lanes.
    #[inline(always)]
    fn first_signs(avx2: Avx2, len: usize) -> __m256i {
        (F::Signs::from_fn(avx2, |lane| lane as F::Sign) - len.min(8) as F::Sign).into()
    }

    impl Native for F {
        #[inline(always)]
        fn scale<S: Simd>(x: Self::Native<S>, k: Self::Native<S>) -> Option<Self::Native<S>> {
            let Level::Avx512(avx512) = x.token().level() else { return None };
            let (wide, k): (F::Zmm, F::Zmm) = (retype(avx512, x), retype(avx512, k));
            // SAFETY: the token proves AVX-512.
            let scaled = unsafe { F::scalef(wide.into(), k.into()) };
            Some(retype(x.token(), F::Zmm::simd_from(avx512, scaled)))
        }

        #[inline(always)]
        fn load_masked<S: Simd>(values: &[F], fill: Self::Native<S>) -> Option<Self::Native<S>> {
            match fill.token().level() {
                Level::Avx512(avx512) => {
                    let wide: F::Zmm = retype(avx512, fill);
                    // SAFETY: the token proves AVX-512, and the mask covers only lanes inside `values`.
                    let loaded = unsafe {
                        F::load512(wide.into(), first_bits(values.len()) as _, values.as_ptr())
                    };
                    Some(retype(fill.token(), F::Zmm::simd_from(avx512, loaded)))
                }
                Level::Avx2(avx2) => {
                    let (wide, mask): (F::Ymm, _) =
                        (retype(avx2, fill), first_signs(avx2, values.len()));
                    // SAFETY: the token proves AVX2, and the mask covers only lanes inside `values`.
                    let loaded = unsafe {
                        F::blend(wide.into(), F::load256(values.as_ptr(), mask), F::cast(mask))
                    };
                    Some(retype(fill.token(), F::Ymm::simd_from(avx2, loaded)))
                }
                _ => None,
            }
        }

        #[inline(always)]
        fn store_masked<S: Simd>(x: Self::Native<S>, values: &mut [F]) -> bool {
            match x.token().level() {
                Level::Avx512(avx512) => {
                    let wide: F::Zmm = retype(avx512, x);
                    // SAFETY: the token proves AVX-512, and the mask covers only lanes inside `values`.
                    unsafe {
                        F::store512(values.as_mut_ptr(), first_bits(values.len()) as _, wide.into())
                    };
                }
                Level::Avx2(avx2) => {
                    let wide: F::Ymm = retype(avx2, x);
                    // SAFETY: the token proves AVX2, and the mask covers only lanes inside `values`.
                    unsafe {
                        F::store256(
                            values.as_mut_ptr(),
                            first_signs(avx2, values.len()),
                            wide.into(),
                        )
                    };
                }
                _ => return false,
            }
            true
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[fused(F in [f32, f64])]
impl Native for F {
    fn scale<S: Simd>(_: Self::Native<S>, _: Self::Native<S>) -> Option<Self::Native<S>> {
        None
    }

    fn load_masked<S: Simd>(_: &[F], _: Self::Native<S>) -> Option<Self::Native<S>> {
        None
    }

    fn store_masked<S: Simd>(_: Self::Native<S>, _: &mut [F]) -> bool {
        false
    }
}

/// The same vector under another type's name; it compiles to nothing.
#[inline(always)]
#[cfg(target_arch = "x86_64")]
pub(super) fn retype<A: Simd, B: Simd, V: SimdBase<A>, W: SimdBase<B, Element = V::Element>>(
    simd: B,
    vector: V,
) -> W {
    W::from_slice(simd, vector.as_slice())
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch never faults and changes no memory; x86-64 always has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}
