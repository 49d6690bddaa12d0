//! The samples of one call: checked, then evaluated.

use super::{Block, BlockFloat, Info, Labels, Loss, Outputs, Row};
use crate::formula::Arrays;
use crate::{Error, Input, Output, Shape, simd};

/// Targets, raw predictions and optional weights: slices, `Vec`s or ndarray views of any dtype.
///
/// A call is computed in `f32` if `f32` holds all its arrays, outputs included, and otherwise in `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub(super) y: Input<'a>,
    pub(super) raw: Input<'a>,
    pub(super) weights: Option<Input<'a>>,
}

/// What a call computes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Value,
    Gradient,
    ValueGradient,
    GradientHessian,
    Sum,
}

impl<'a> Batch<'a> {
    /// `raw` has a row for each target, and a column for each class or each raw prediction.
    /// `y` has several columns if the loss takes several numbers of data a row.
    #[inline(always)]
    pub fn new(y: impl Into<Input<'a>>, raw: impl Into<Input<'a>>) -> Self {
        Self { y: y.into(), raw: raw.into(), weights: None }
    }

    /// Multiplies each row's results by its weight. A row of weight 0 gives 0.
    #[inline(always)]
    #[must_use]
    pub fn weighted(self, weights: impl Into<Input<'a>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// The batch with its shapes checked, and the shape of `raw`.
    #[inline(always)]
    pub(super) fn checked(self, info: &Info, row: Row) -> Result<(Self, Shape), Error> {
        let rows = self.y.shape().or(self.raw.shape()).map_or(1, |shape| shape.rows);
        let (column, given) =
            (Shape::column(rows), self.raw.shape().map_or(1, |shape| shape.columns));
        if info.labels == Labels::Classes && given < 2 {
            return Err(Error::argument(
                "raw",
                format_args!("of shape {}", self.raw.shape().unwrap_or(column)),
                "a column for each of at least 2 classes",
            ));
        }
        let shape = Shape {
            rows,
            columns: if info.labels == Labels::Classes { given } else { row.links.len() },
        };
        let weights = match self.weights {
            Some(weights) => Some(weights.expect("weights", column, "y")?),
            None => None,
        };
        Ok((
            Self {
                y: self.y.expect("y", Shape { rows, columns: row.targets }, "raw")?,
                raw: self.raw.expect("raw", shape, "y")?,
                weights,
            },
            shape,
        ))
    }

    /// Checks every shape, then fills `outputs`. Returns the sum, if that is the quantity.
    #[inline(always)]
    pub(super) fn evaluate<L: Loss + ?Sized>(
        self,
        loss: &L,
        quantity: Quantity,
        mut outputs: [Output<'a>; 2],
    ) -> Result<f64, Error> {
        let info = loss.info();
        let (batch, shape) = self.checked(&info, loss.row())?;
        let column = Shape::column(shape.rows);
        match quantity {
            Quantity::Sum => outputs[0] = Output::discarded(column),
            Quantity::Value | Quantity::ValueGradient => {
                outputs[0].shape().expect("value", column, "y")?
            }
            Quantity::Gradient | Quantity::GradientHessian => {
                outputs[0].shape().expect("gradient", shape, "raw")?
            }
        }
        match quantity {
            Quantity::ValueGradient => outputs[1].shape().expect("gradient", shape, "raw")?,
            Quantity::GradientHessian => outputs[1].shape().expect("hessian", shape, "raw")?,
            _ => {}
        }
        let mut arrays = Arrays {
            rows: shape.rows,
            inputs: [batch.y, batch.raw, batch.weights.unwrap_or(Input::ABSENT)],
            outputs,
        };
        // Inlined with known types, these two tests leave only a comparison and a direct call.
        if arrays.plan(info.picoseconds).is_small() {
            if let Some((inputs, outputs)) = arrays.direct::<f64>() {
                return Ok(evaluate_block(loss, quantity, inputs, outputs));
            }
            if let Some((inputs, outputs)) = arrays.direct::<f32>() {
                return Ok(evaluate_block(loss, quantity, inputs, outputs));
            }
        }
        let Arrays { rows, inputs: [y, raw, weights], outputs: [first, second] } = arrays;
        Ok(stream(
            &loss,
            quantity,
            Arrays { rows, inputs: [y, raw, weights], outputs: [first, second] },
        ))
    }
}

#[inline(never)]
fn stream(loss: &dyn Loss, quantity: Quantity, arrays: Arrays<'_, 3, 2>) -> f64 {
    let cost = loss.info().picoseconds;
    if arrays.fits_f32() {
        arrays.run::<f32>(cost, &|inputs, outputs| evaluate_block(loss, quantity, inputs, outputs))
    } else {
        arrays.run::<f64>(cost, &|inputs, outputs| evaluate_block(loss, quantity, inputs, outputs))
    }
}

#[inline(always)]
fn evaluate_block<L: Loss + ?Sized, T: BlockFloat>(
    loss: &L,
    quantity: Quantity,
    [y, raw, weights]: [&[T]; 3],
    [first, second]: [&mut [T]; 2],
) -> f64 {
    let outputs = match quantity {
        Quantity::Value | Quantity::Sum => Outputs::Value(first),
        Quantity::Gradient => Outputs::Gradient(first),
        Quantity::ValueGradient => Outputs::ValueGradient(first, second),
        Quantity::GradientHessian => Outputs::GradientHessian(first, second),
    };
    T::evaluate(loss, Block { y, raw, weights: (!weights.is_empty()).then_some(weights), outputs });
    if quantity == Quantity::Sum { simd::sum(first) } else { 0.0 }
}
