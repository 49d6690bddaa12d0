//! A run of samples that a loss evaluates in one call.

use super::Loss;
use crate::simd::Float;

/// Contiguous samples of one dtype, the rows one after another. A row has as many values as the
/// loss's [`Row`](super::Row) says, or in `raw` one for each of its [classes](super::Labels::Classes).
#[derive(Debug)]
pub struct Block<'a, T> {
    /// The targets.
    pub y: &'a [T],
    /// The raw predictions.
    pub raw: &'a [T],
    /// What each row's outputs are multiplied by. A row of weight 0 gives 0.
    pub weights: Option<&'a [T]>,
    /// What to compute, and where it goes.
    pub outputs: Outputs<'a, T>,
}

/// The outputs of a [`Block`], in the order of the variant's name.
#[derive(Debug)]
pub enum Outputs<'a, T> {
    /// The loss of each row.
    Value(&'a mut [T]),
    /// The derivative in `raw`.
    Gradient(&'a mut [T]),
    /// Both.
    ValueGradient(&'a mut [T], &'a mut [T]),
    /// The first and second derivatives in `raw`.
    GradientHessian(&'a mut [T], &'a mut [T]),
}

/// An output, if it is asked for.
type Part<'a, T> = Option<&'a mut [T]>;

impl<'a, T> Outputs<'a, T> {
    /// The value, the gradient and the hessian.
    #[inline]
    pub fn into_parts(self) -> (Part<'a, T>, Part<'a, T>, Part<'a, T>) {
        match self {
            Self::Value(value) => (Some(value), None, None),
            Self::Gradient(gradient) => (None, Some(gradient), None),
            Self::ValueGradient(value, gradient) => (Some(value), Some(gradient), None),
            Self::GradientHessian(gradient, hessian) => (None, Some(gradient), Some(hessian)),
        }
    }
}

/// `f32` or `f64`, for code that calls a loss and is generic over the dtype.
pub trait BlockFloat: Float {
    /// [`Loss::evaluate_f32`] or [`Loss::evaluate_f64`].
    fn evaluate<L: Loss + ?Sized>(loss: &L, block: Block<'_, Self>);
}

#[crate::fused(F in crate::sets::Floats)]
impl BlockFloat for F {
    #[inline(always)]
    fn evaluate<L: Loss + ?Sized>(loss: &L, block: Block<'_, F>) {
        crate::stamp!(L::evaluate::<F>)(loss, block);
    }
}
