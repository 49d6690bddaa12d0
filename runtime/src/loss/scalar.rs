//! The per-sample form of a loss.

use super::Loss;
use super::generated::{Case, UseCase, part};
use crate::Error;
use crate::formula::Formula;
use crate::simd::Lanes;

/// A loss made by `#[loss]`.
pub trait NamedLoss: Loss + Copy + 'static {
    /// The name of its formula.
    const NAME: &'static str;
    /// The name of its struct.
    const TYPE_NAME: &'static str;
    /// Its doc comment.
    const DOC: &'static str;
    /// The names of its parameters.
    const PARAMETERS: &'static [&'static str];
    #[doc(hidden)]
    const PICOSECONDS: u32;

    /// As `new`, with the values of [`Self::PARAMETERS`] in a slice.
    ///
    /// # Errors
    /// If there are too few or too many, or one is out of range.
    fn from_parameters(values: &[f64]) -> Result<Self, Error>;
}

/// A `#[loss]` of one target and one raw prediction. Its methods inline, and take one `f32` or
/// `f64`, a whole [`Vector`](crate::simd::Vector), or the values of a `lanes` loop.
pub trait ScalarLoss: NamedLoss {
    /// Decides the conditions on parameters, and hands `user` the formula that is left.
    #[doc(hidden)]
    fn choose<U: UseCase>(&self, user: U) -> U::Output;

    /// The loss of one sample.
    #[inline(always)]
    fn value_at<V: Lanes>(&self, y: V, raw: V) -> V {
        self.choose(At([y, raw], part::Value))[0]
    }

    /// Its derivative in `raw`.
    #[inline(always)]
    fn gradient_at<V: Lanes>(&self, y: V, raw: V) -> V {
        self.choose(At([y, raw], part::Gradient))[0]
    }

    /// The loss and its derivative.
    #[inline(always)]
    fn value_gradient_at<V: Lanes>(&self, y: V, raw: V) -> (V, V) {
        self.choose(At([y, raw], part::ValueGradient)).into()
    }

    /// The first and second derivatives.
    #[inline(always)]
    fn gradient_hessian_at<V: Lanes>(&self, y: V, raw: V) -> (V, V) {
        self.choose(At([y, raw], part::GradientHessian)).into()
    }
}

struct At<V, Part>([V; 2], Part);

#[crate::fused(P in [part::Value { N = 1 }, part::Gradient { N = 1 }, part::ValueGradient { N = 2 }, part::GradientHessian { N = 2 }])]
impl<V: Lanes> UseCase for At<V, P> {
    type Output = [V; P::N];

    #[inline(always)]
    fn with<C: Case>(self, case: C) -> Self::Output {
        Formula::<2, P::N, P>::lanes(case, self.0)
    }
}
