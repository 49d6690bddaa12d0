//! What the code that `#[loss]` generates calls.

#![allow(missing_docs, reason = "only generated code names it")]

pub use super::rows::evaluate_rows;
use super::{Block, NamedLoss, Outputs, ScalarLoss};
use crate::Error;
use crate::formula::{Formula, TINY, run_scalar, run_vectorized};
use crate::simd::Float;

/// Up to this cost a formula is plain arithmetic.
const CHEAP_PICOSECONDS: u32 = 450;

/// The sets of outputs that a loss has a formula for.
pub mod part {
    #[derive(Debug)]
    pub struct Value;
    #[derive(Debug)]
    pub struct Gradient;
    #[derive(Debug)]
    pub struct ValueGradient;
    #[derive(Debug)]
    pub struct GradientHessian;
}

/// A loss with its conditions on parameters decided.
pub trait Case:
    Formula<2, 1, part::Value>
    + Formula<2, 1, part::Gradient>
    + Formula<2, 2, part::ValueGradient>
    + Formula<2, 2, part::GradientHessian>
{
}

impl<C> Case for C where
    C: Formula<2, 1, part::Value>
        + Formula<2, 1, part::Gradient>
        + Formula<2, 2, part::ValueGradient>
        + Formula<2, 2, part::GradientHessian>
{
}

/// A closure that is generic over the case.
pub trait UseCase {
    type Output;

    fn with<C: Case>(self, case: C) -> Self::Output;
}

/// Evaluates a block, with vectors or without.
struct Evaluate<'a, T, const IS_VECTORIZED: bool>(Block<'a, T>);

impl<T: Float, const IS_VECTORIZED: bool> Evaluate<'_, T, IS_VECTORIZED> {
    #[inline(always)]
    fn run<P, const O: usize>(
        formula: impl Formula<2, O, P>,
        inputs: [&[T]; 2],
        weights: Option<&[T]>,
        outputs: [&mut [T]; O],
    ) {
        if const { IS_VECTORIZED } {
            run_vectorized(formula, inputs, weights, outputs)
        } else {
            run_scalar(formula, inputs, outputs)
        }
    }
}

impl<T: Float, const IS_VECTORIZED: bool> UseCase for Evaluate<'_, T, IS_VECTORIZED> {
    type Output = ();

    #[inline(always)]
    fn with<C: Case>(self, case: C) {
        let Block { y, raw, weights, outputs } = self.0;
        match outputs {
            Outputs::Value(value) => Self::run::<part::Value, 1>(case, [y, raw], weights, [value]),
            Outputs::Gradient(gradient) => {
                Self::run::<part::Gradient, 1>(case, [y, raw], weights, [gradient])
            }
            Outputs::ValueGradient(value, gradient) => {
                Self::run::<part::ValueGradient, 2>(case, [y, raw], weights, [value, gradient])
            }
            Outputs::GradientHessian(gradient, hessian) => {
                Self::run::<part::GradientHessian, 2>(case, [y, raw], weights, [gradient, hessian])
            }
        }
    }
}

#[inline(always)]
pub fn evaluate<L: ScalarLoss, T: Float>(
    loss: &L,
    block: Block<'_, T>,
    vectorized: fn(&L, Block<'_, T>),
) {
    if const { L::PICOSECONDS <= CHEAP_PICOSECONDS }
        && block.y.len() < TINY
        && block.weights.is_none()
    {
        loss.choose(Evaluate::<T, false>(block));
    } else {
        vectorized(loss, block);
    }
}

#[inline(always)]
pub fn evaluate_vectorized<L: ScalarLoss, T: Float>(loss: &L, block: Block<'_, T>) {
    loss.choose(Evaluate::<T, true>(block));
}

#[inline(always)]
pub fn find_bad_target<const Y: usize, const N: usize>(
    y: &[f64],
    rules: [&'static str; N],
    check: impl Fn([f64; Y]) -> [bool; N],
) -> Option<(usize, &'static str)> {
    let y = y.as_chunks().0;
    let row = super::first_invalid(y, |y| check(y).iter().fold(true, |all, holds| all & holds))?;
    check(y[row]).iter().position(|holds| !holds).map(|rule| (row, rules[rule]))
}

#[inline(always)]
pub fn has_nan<const N: usize>(values: [f64; N]) -> bool {
    values.iter().any(|value| value.is_nan())
}

/// Refuses `parameters` unless `rule` holds for them.
pub fn require<L: NamedLoss>(
    holds: bool,
    rule: &str,
    parameters: &[(&str, f64)],
) -> Result<(), Error> {
    if holds {
        return Ok(());
    }
    let (names, values): (Vec<&str>, Vec<String>) =
        parameters.iter().map(|(name, value)| (*name, value.to_string())).unzip();
    Err(Error::argument(
        names.join(", "),
        values.join(", "),
        format_args!("{rule} for {}", L::NAME),
    ))
}

pub fn parameter_values<L: NamedLoss, const N: usize>(values: &[f64]) -> Result<[f64; N], Error> {
    let expected = || format!("({}) for {}", L::PARAMETERS.join(", "), L::NAME);
    values
        .try_into()
        .map_err(|_| Error::argument("parameters", format_args!("{values:?}"), expected()))
}

pub fn named_parameters<L: NamedLoss>(values: &[f64]) -> Vec<(&'static str, f64)> {
    L::PARAMETERS.iter().copied().zip(values.iter().copied()).collect()
}
