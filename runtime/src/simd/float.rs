//! What differs between `f32` and `f64`.

use fearless_simd::SimdFloatElement;

use super::Lanes;
use crate::kernel::Real;
use crate::sets::Floats;
use crate::{Element, fused};

/// `f32` or `f64`, for code that is generic rather than fused.
pub trait Float: Element + SimdFloatElement + Lanes<Condition = bool> + Real + Into<f64> {
    /// The stored bits of the mantissa.
    const MANTISSA_BITS: u32;
    /// The exponent of the largest finite number.
    const MAX_EXPONENT: u32;
    /// The smallest positive normal number.
    const MIN_POSITIVE: f64;

    /// Rounds `value` to this type.
    fn from_f64(value: f64) -> Self;

    /// The number whose bits are the low ones of `bits`.
    #[doc(hidden)]
    fn from_pattern(bits: u64) -> Self;
}

#[fused(F in Floats)]
impl Float for F {
    const MANTISSA_BITS: u32 = F::MANTISSA_DIGITS - 1;
    const MAX_EXPONENT: u32 = F::MAX_EXP as u32 - 1;
    const MIN_POSITIVE: f64 = F::MIN_POSITIVE as f64;

    #[inline(always)]
    fn from_f64(value: f64) -> F {
        value as F
    }

    #[inline(always)]
    fn from_pattern(bits: u64) -> F {
        F::from_bits(bits as _)
    }
}
