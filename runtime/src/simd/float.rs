//! What differs between `f32` and `f64`.

use fearless_simd::SimdFloatElement;

use super::Lanes;
use super::native::Native;
use crate::{Element, fused};

/// `f32` or `f64`, for code that is generic rather than fused.
pub trait Float: Element + SimdFloatElement + Lanes<Condition = bool> + Native + Into<f64> {
    /// The stored bits of the mantissa.
    const MANTISSA_BITS: u32;
    /// The exponent of the largest finite number.
    const MAX_EXPONENT: u32;
    /// The smallest positive normal number.
    const MIN_POSITIVE: f64;

    /// Rounds `value` to this type.
    fn from_f64(value: f64) -> Self;

    /// `ln 2` as a part that any exponent multiplies exactly, and the rest.
    #[doc(hidden)]
    const LN_2: [f64; 2];
    /// Minimax coefficients of `(eʳ - 1 - r) / r²` for `|r| <= ln(2) / 2`.
    #[doc(hidden)]
    const EXP: &[f64];
    /// Minimax coefficients in `s²` of `(2 atanh(s) - 2s) / s³` for `|s| <= 3 - 2√2`.
    #[doc(hidden)]
    const LOG: &[f64];
    /// The same with one more term, for `powf`.
    #[doc(hidden)]
    const FINE_LOG: &[f64];
}

#[fused(F in [
    f32 {
        LN_2 = [0.69317626953125, -2.9088971e-5],
        EXP = [0.49999994, 0.16666527, 0.041668266, 0.00836812, 0.0013817988],
        LOG = [0.66666776, 0.39977518, 0.29872566],
        FINE_LOG = [0.6666666, 0.40000334, 0.28537276, 0.2358296],
    },
    f64 {
        LN_2 = [0.6931471805601177, -1.7239444525614835e-13],
        EXP = [
            0.5000000000000006, 0.16666666666666458, 0.04166666666657184, 0.008333333333481208,
            0.0013888888933749697, 0.0001984126951062807, 2.4801502456311707e-5,
            2.7557598746051863e-6, 2.762716668063257e-7, 2.499234387599707e-8,
        ],
        LOG = [
            0.6666666666666734, 0.399999999994156, 0.2857142874241027, 0.22222198553322253,
            0.18183566099378007, 0.1531398901650413, 0.14796707875900647,
        ],
        FINE_LOG = [
            0.6666666666666666, 0.40000000000006225, 0.28571428569089136, 0.22222222646749645,
            0.1818177564458515, 0.15387092472223232, 0.13250065514278644, 0.1325190913302836,
        ],
    },
])]
#[allow(clippy::approx_constant)]
impl Float for F {
    const MANTISSA_BITS: u32 = F::MANTISSA_DIGITS - 1;
    const MAX_EXPONENT: u32 = F::MAX_EXP as u32 - 1;
    const MIN_POSITIVE: f64 = F::MIN_POSITIVE as f64;
    const LN_2: [f64; 2] = F::LN_2;
    const EXP: &[f64] = &F::EXP;
    const LOG: &[f64] = &F::LOG;
    const FINE_LOG: &[f64] = &F::FINE_LOG;

    #[inline(always)]
    fn from_f64(value: f64) -> F {
        value as F
    }
}
