//! The scalar forms of the functions that formulas have and `std` lacks.

use crate::simd::Lanes;

/// `ln(1 + eˣ)`, with no overflow.
#[inline]
pub fn softplus(x: f64) -> f64 {
    Lanes::softplus(x)
}

/// `1 / (1 + e⁻ˣ)`, accurate in both tails.
#[inline]
pub fn sigmoid(x: f64) -> f64 {
    Lanes::sigmoid(x)
}

/// Methods that call those of `Lanes`. `#[fused]` cannot stamp a method's name.
macro_rules! methods {
    ($($name:ident),*) => {$(
        #[doc = concat!("[`Lanes::", stringify!($name), "`]")]
        #[inline]
        #[must_use]
        fn $name(self) -> Self {
            <Self as Lanes>::$name(self)
        }
    )*};
}

/// The special functions, as methods of `f32` and `f64`. A formula has it in scope already.
pub trait StableMath: Lanes<Condition = bool> {
    methods!(softplus, sigmoid, erf, erfc, erf_inv, ln_normal_cdf, ln_gamma, digamma, trigamma);
}

impl StableMath for f32 {}
impl StableMath for f64 {}
