//! The sums of a GLM's objective.

use ndarray::{ArrayView2, Ix2};
use punchcut::prelude::*;
use punchcut::python::{Array, SharedLoss};
use punchcut_kernels::Error;
use punchcut_kernels::linear::{Objective, Order};
use pyo3::prelude::*;

use super::Data;
use crate::fit::Control;
use crate::matrix::{AnyMatrix, extent};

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
    let (x, parameters, order): (_, ArrayView2<'_, f64>, _) =
        (x.matrix()?, parameters.get()?, if hessian { Order::Second } else { Order::First });
    let ((count, stored), outputs) = (extent(x), parameters.nrows() as f64);
    let pass = (stored + 16.0 * count) * outputs;
    let operations = if hessian {
        pass * (1.0 + stored / count.max(1.0)) * outputs + (parameters.len() as f64).powi(2) * 8.0
    } else {
        pass
    };
    let sums = Control::plain(py)
        .run_bounded(operations, || sums_of(x, &loss, rows, parameters, order))?;
    Ok((sums.weight, sums.value, sums.gradient.into(), sums.hessian.map(Into::into)))
}
