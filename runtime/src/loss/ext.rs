//! The calls that users make on any loss.

use super::batch::Quantity;
use super::{Batch, Labels, Loss, constant, first_invalid};
use crate::{Error, Input, Output, Shape};

/// Whole-array calls for every [`Loss`], `dyn Loss` included.
///
/// Each checks all shapes before it writes anything, allocates nothing, and uses threads once
/// they pay, with the same bits on any number of them.
///
/// # Errors
/// Each call returns an error that names the argument if shapes differ.
#[allow(clippy::missing_errors_doc)]
pub trait LossExt: Loss {
    /// The loss of each row.
    #[inline(always)]
    fn value<'a>(&self, batch: Batch<'a>, value: impl Into<Output<'a>>) -> Result<(), Error> {
        batch.evaluate(self, Quantity::Value, [value.into(), Output::ABSENT]).map(drop)
    }

    /// The derivative in `raw`.
    #[inline(always)]
    fn gradient<'a>(&self, batch: Batch<'a>, gradient: impl Into<Output<'a>>) -> Result<(), Error> {
        batch.evaluate(self, Quantity::Gradient, [gradient.into(), Output::ABSENT]).map(drop)
    }

    /// The loss and its derivative, in one pass.
    #[inline(always)]
    fn value_gradient<'a>(
        &self,
        batch: Batch<'a>,
        value: impl Into<Output<'a>>,
        gradient: impl Into<Output<'a>>,
    ) -> Result<(), Error> {
        batch.evaluate(self, Quantity::ValueGradient, [value.into(), gradient.into()]).map(drop)
    }

    /// The first and second derivatives, in one pass. With several raw predictions a row, the
    /// hessian's diagonal.
    #[inline(always)]
    fn gradient_hessian<'a>(
        &self,
        batch: Batch<'a>,
        gradient: impl Into<Output<'a>>,
        hessian: impl Into<Output<'a>>,
    ) -> Result<(), Error> {
        batch.evaluate(self, Quantity::GradientHessian, [gradient.into(), hessian.into()]).map(drop)
    }

    /// The total loss, added up in `f64`.
    #[inline(always)]
    fn sum(&self, batch: Batch<'_>) -> Result<f64, Error> {
        batch.evaluate(self, Quantity::Sum, [Output::ABSENT, Output::ABSENT])
    }

    /// Checks that every target is finite and one that the loss takes. Models call it once a fit.
    fn check_targets<'a>(&self, y: impl Into<Input<'a>>) -> Result<(), Error> {
        check_targets(&self, y.into())
    }

    /// The constant raw prediction with the least loss: one number for each raw prediction of a
    /// row, or for each class up to the largest in `y`.
    /// It is finite even where the least loss is only approached.
    fn best_constant<'a>(
        &self,
        y: impl Into<Input<'a>>,
        weights: Option<Input<'a>>,
    ) -> Result<Vec<f64>, Error> {
        constant::best_constant(&self, y.into(), weights)
    }

    /// The number that, added to every raw prediction, gives the least loss: a boosted leaf's
    /// value. For a loss with several minima, the first one downhill. A loss with several raw
    /// predictions a row is refused.
    fn best_offset(&self, batch: Batch<'_>) -> Result<f64, Error> {
        constant::best_offset(&self, batch)
    }
}

impl<L: Loss + ?Sized> LossExt for L {}

fn check_targets(loss: &dyn Loss, mut y: Input<'_>) -> Result<(), Error> {
    let columns = loss.row().targets;
    if columns > 1 {
        let rows = y.shape().map_or(1, |shape| shape.rows);
        y = y.expect("y", Shape { rows, columns }, "loss")?;
    }
    check_rows(loss, &y.as_f64())
}

/// Checks whole rows of targets, which lie one after another.
pub(super) fn check_rows(loss: &dyn Loss, y: &[f64]) -> Result<(), Error> {
    let (info, columns) = (loss.info(), loss.row().targets);
    let bad = match info.labels {
        Labels::Real if columns > 1 => first_invalid(y, f64::is_finite).zip(Some("finite numbers")),
        Labels::Real => first_invalid(y, f64::is_finite).zip(Some("a finite number")),
        Labels::Signs => first_invalid(y, |y| y.abs() == 1.0).zip(Some("-1 or 1")),
        Labels::Classes => first_invalid(y, |y| y == f64::from(y as u32))
            .zip(Some("the index of a class (0, 1, 2, ...)")),
    };
    let bad = bad.map(|(index, rule)| (index / columns, rule));
    let Some((row, rule)) = bad.or_else(|| loss.find_bad_target(y)) else { return Ok(()) };
    let numbers: Vec<String> = y[row * columns..][..columns].iter().map(f64::to_string).collect();
    let numbers = numbers.join(", ");
    Err(Error::argument(
        format_args!("y[{row}]"),
        if columns > 1 { format!("[{numbers}]") } else { numbers },
        format_args!("{rule} for {}", info.name),
    ))
}
