//! Target encoding.

use ndarray::{Ix1, Ix2};
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut_kernels::encoding::{self, Target, TargetEncoder};
use pyo3::prelude::*;

use super::Object;
use crate::fit::{Control, raise};
use crate::saved::Model;
use punchcut_kernels::model::check_room;

/// For each column of numbers, its distinct values and each row's index among them.
#[pyfunction]
fn factorize(columns: Vec<Object<'_>>, control: Control<'_>) -> PyResult<Vec<(AnyVec, AnyVec)>> {
    let columns =
        columns.iter().map(|column| Array::new("X", column)).collect::<PyResult<Vec<_>>>()?;
    let nanos =
        columns.first().map_or(0.0, |column| 5.0 * column.shape().iter().product::<usize>() as f64);
    let columns = columns.iter().map(Array::get).collect::<PyResult<Vec<AnyView<'_, Ix1>>>>()?;
    control.run(|| {
        prange(columns)
            .cost(nanos)
            .map(|column| encoding::factorize(column).map(|(values, codes)| (values, codes.into())))
            .into_iter()
            .collect()
    })
}

#[pyfunction]
fn deal_folds(
    rows: usize,
    classes: Option<&Object<'_>>,
    count: usize,
    seed: Option<u64>,
) -> PyResult<AnyVec> {
    let classes = classes.map(|classes| Array::new("y", classes)).transpose()?;
    Ok(encoding::folds(rows, classes.as_ref().map(Array::get).transpose()?, count, seed)
        .map_err(raise)?
        .into())
}

/// The encoder, and with `folds` the cross-fitted encodings of the rows.
#[pyfunction]
fn fit_target_encoder(
    codes: &Object<'_>,
    y: &Object<'_>,
    folds: Option<&Object<'_>>,
    categories: Vec<usize>,
    classes: Option<usize>,
    smooth: Option<f64>,
    control: Control<'_>,
) -> PyResult<(Model, Option<AnyArray<Ix2>>)> {
    let params = TargetEncoder::params(categories)
        .target(classes.map_or(Target::Continuous, Target::Classes));
    let params = smooth.into_iter().fold(params, encoding::TargetEncoderParams::smooth);
    let (codes, y, folds) = (
        Array::new("X", codes)?,
        Array::new("y", y)?.contiguous()?,
        folds.map(|folds| Array::new("cv", folds)).transpose()?,
    );
    let operations =
        20.0 * codes.shape().iter().product::<usize>() as f64 * classes.unwrap_or(1) as f64;
    let (codes, y, folds): (AnyView<'_, Ix2>, AnySlice<'_>, _) =
        (codes.get()?, y.get()?, folds.as_ref().map(Array::get).transpose()?);
    let (encoder, encoded) = control.run_bounded(operations, || match folds {
        Some(folds) => params
            .fit_transform(codes, y, folds)
            .map(|(encoder, encoded)| (encoder, Some(encoded.into()))),
        None => Ok((params.fit(codes, y)?, None)),
    })?;
    Ok((encoder.into(), encoded))
}

#[pyfunction]
fn describe_target_encoder(model: &Model) -> PyResult<Vec<AnyVec>> {
    let encodings = model.get::<TargetEncoder>()?.encodings();
    check_room::<f64>("a copy of the encodings", &[encodings.iter().map(Vec::len).sum()])
        .map_err(raise)?;
    Ok(encodings.iter().map(|column| column.clone().into()).collect())
}

#[pyfunction]
fn transform_target_encoder(
    model: &Model,
    codes: &Object<'_>,
    control: Control<'_>,
) -> PyResult<AnyArray<Ix2>> {
    let (model, codes) = (model.get::<TargetEncoder>()?, Array::new("X", codes)?);
    let operations = 5.0
        * codes.shape().first().map_or(0.0, |&rows| rows as f64)
        * model.encodings().len() as f64;
    let codes: AnyView<'_, Ix2> = codes.get()?;
    Ok(control.run_bounded(operations, || model.transform(codes))?.into())
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(factorize, module)?)?;
    module.add_function(wrap_pyfunction!(deal_folds, module)?)?;
    module.add_function(wrap_pyfunction!(fit_target_encoder, module)?)?;
    module.add_function(wrap_pyfunction!(describe_target_encoder, module)?)?;
    module.add_function(wrap_pyfunction!(transform_target_encoder, module)?)
}
