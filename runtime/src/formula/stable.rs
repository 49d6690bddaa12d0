//! The scalar forms of the stable primitives that formulas may call.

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

/// [`softplus`] and [`sigmoid`] as methods. A formula has it in scope already.
pub trait StableMath: Into<f64> {
    /// [`softplus`]
    #[inline]
    fn softplus(self) -> f64 {
        softplus(self.into())
    }

    /// [`sigmoid`]
    #[inline]
    fn sigmoid(self) -> f64 {
        sigmoid(self.into())
    }
}

impl StableMath for f64 {}
