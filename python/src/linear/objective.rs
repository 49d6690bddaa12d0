//! The sums of a GLM's objective.

use ndarray::{ArrayView2, Ix2};
use punchcut::prelude::*;
use punchcut::python::{Array, SharedLoss};
use punchcut_kernels::Error;
use punchcut_kernels::linear::{Objective, Order};
use pyo3::prelude::*;

use super::Data;
use crate::fit::raise;
use crate::matrix::AnyMatrix;

#[fused(M in AnyMatrix, dispatch)]
fn sums_of(
    x: M,
    loss: &SharedLoss,
    rows: (&[f64], Option<&[f64]>),
    parameters: ArrayView2<'_, f64>,
    order: Order,
) -> Result<punchcut_kernels::linear::Sums, Error> {
    Objective::new(loss, x, rows.0, rows.1)?.sums(parameters, 0..x.rows(), order)
}

type Sums = (f64, f64, AnyArray<Ix2>, Option<AnyArray<Ix2>>);

/// The weight, value, gradient and hessian.
#[pyfunction]
pub(super) fn objective_sums<'py>(
    loss: SharedLoss,
    data: Data<'py>,
    parameters: &Bound<'py, PyAny>,
    hessian: bool,
) -> PyResult<Sums> {
    let (py, (x, y, weights)) = (parameters.py(), data);
    let floats = |name, object| Array::new(name, object)?.cast(DType::F64)?.contiguous();
    let (y, parameters) = (floats("y", &y)?, floats("parameters", parameters)?);
    let weights = weights.as_ref().map(|weights| floats("sample_weight", weights)).transpose()?;
    let rows = (y.get()?, weights.as_ref().map(Array::get).transpose()?);
    let (x, parameters, order) =
        (x.matrix()?, parameters.get()?, if hessian { Order::Second } else { Order::First });
    let sums = py.detach(|| sums_of(x, &loss, rows, parameters, order)).map_err(raise)?;
    Ok((sums.weight, sums.value, sums.gradient.into(), sums.hessian.map(Into::into)))
}
