//! Isotonic regression.

use ndarray::{Array1, Ix1};
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut::sets::Floats;
use punchcut_kernels::Error;
use punchcut_kernels::isotonic::{IsotonicRegression, IsotonicRegressionParams, OutOfBounds};
use pyo3::prelude::*;

use super::{Object, slice, weights};
use crate::fit::{Control, choose};
use crate::saved::Model;

#[fused(F in Floats)]
mod stamped {
    use super::*;

    #[fused(dispatch)]
    pub(super) fn sequence(
        params: IsotonicRegressionParams,
        y: &[F],
        weights: Option<&[f64]>,
    ) -> Result<Array1<F>, Error> {
        params.fit_sequence(y, weights)
    }

    #[fused(dispatch)]
    pub(super) fn predict(
        model: &IsotonicRegression,
        x: &[F],
        out_of_bounds: OutOfBounds,
    ) -> Result<Array1<F>, Error> {
        model.predict(x, out_of_bounds)
    }
}

/// Whether the fit rises, and its lowest and highest value.
type Limits = (bool, Option<f64>, Option<f64>);

fn params((increasing, y_min, y_max): Limits) -> IsotonicRegressionParams {
    IsotonicRegression::params()
        .increasing(increasing)
        .y_min(y_min.unwrap_or(f64::NEG_INFINITY))
        .y_max(y_max.unwrap_or(f64::INFINITY))
}

#[pyfunction]
fn fit_isotonic_sequence(
    y: &Object<'_>,
    sample_weight: Option<&Object<'_>>,
    limits: Limits,
    control: Control<'_>,
) -> PyResult<AnyArray<Ix1>> {
    let (y, weights) = (Array::new("y", y)?.contiguous()?, weights(sample_weight)?);
    let (y, weights) = (y.get()?, slice(weights.as_ref())?);
    control.run(|| stamped::sequence(params(limits), y, weights))
}

#[pyfunction]
fn fit_isotonic(
    x: &Object<'_>,
    y: &Object<'_>,
    sample_weight: Option<&Object<'_>>,
    limits: Limits,
    control: Control<'_>,
) -> PyResult<Model> {
    let wide = |name, values| Array::new(name, values)?.cast(DType::F64)?.contiguous();
    let (x, y, weights) = (wide("X", x)?, wide("y", y)?, weights(sample_weight)?);
    let (x, y, weights): (&[f64], _, _) = (x.get()?, y.get()?, slice(weights.as_ref())?);
    control.run(|| params(limits).fit(x, y, weights)).map(Model::from)
}

#[pyfunction]
fn describe_isotonic(model: &Model) -> PyResult<(AnyVec, AnyVec)> {
    let (x, y) = model.get::<IsotonicRegression>()?.thresholds();
    Ok((x.to_vec().into(), y.to_vec().into()))
}

#[pyfunction]
fn predict_isotonic(
    model: &Model,
    x: &Object<'_>,
    out_of_bounds: &str,
    control: Control<'_>,
) -> PyResult<AnyArray<Ix1>> {
    let out_of_bounds = choose(
        "out_of_bounds",
        out_of_bounds,
        &[("nan", OutOfBounds::Nan), ("clip", OutOfBounds::Clip), ("raise", OutOfBounds::Raise)],
    )?;
    let x = Array::new("X", x)?.contiguous()?;
    let (model, x) = (model.get()?, x.get()?);
    control.run(|| stamped::predict(model, x, out_of_bounds))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_isotonic_sequence, module)?)?;
    module.add_function(wrap_pyfunction!(fit_isotonic, module)?)?;
    module.add_function(wrap_pyfunction!(describe_isotonic, module)?)?;
    module.add_function(wrap_pyfunction!(predict_isotonic, module)?)
}
