//! Nearest neighbours.

use punchcut::prelude::*;
use punchcut_kernels::Error;
use punchcut_kernels::neighbors::{NearestNeighbors, NearestNeighborsParams};
use pyo3::prelude::*;

use super::{algorithm, integers, metric, size};
use crate::fit::Control;
use crate::matrix::{AnyMatrix, Samples, extent};
use crate::saved::Model;

#[fused(M in AnyMatrix, dispatch)]
fn fit(params: NearestNeighborsParams, x: M) -> Result<Model, Error> {
    params.fit(x).map(Model::from)
}

#[pyfunction]
fn fit_neighbors(
    x: Samples<'_>,
    metric_name: &str,
    algorithm_name: &str,
    control: Control<'_>,
) -> PyResult<Model> {
    let params = NearestNeighbors::params().metric(metric(metric_name)?);
    let (params, x) = (params.algorithm(algorithm(algorithm_name)?), x.matrix()?);
    let (rows, stored) = extent(x);
    control.run_bounded(200.0 * rows + 10.0 * stored, || fit(params, x))
}

/// A count, or a radius.
#[derive(Clone, Copy, FromPyObject)]
enum Wanted {
    Count(usize),
    Radius(f64),
}

/// The offsets, indices and distances of the neighbours.
#[pyfunction]
fn query_neighbors(
    model: &Model,
    x: Option<Samples<'_>>,
    wanted: Wanted,
    control: Control<'_>,
) -> PyResult<(AnyVec, AnyVec, AnyVec)> {
    let (model, x) =
        (model.get::<NearestNeighbors>()?, x.as_ref().map(Samples::matrix).transpose()?);
    let operations = match x.map(size).transpose()? {
        Some((rows, pair)) => rows * pair * model.n_samples() as f64,
        None => f64::INFINITY,
    };
    let found = control.fit_bounded(operations, |monitor| {
        let query = match x {
            Some(AnyMatrix::F32(x)) => model.query(x)?,
            Some(AnyMatrix::F64(x)) => model.query(x)?,
            None => model.query_fitted(),
        };
        match wanted {
            Wanted::Count(count) => query.monitor(monitor).kneighbors(count),
            Wanted::Radius(radius) => query.monitor(monitor).radius_neighbors(radius),
        }
    })?;
    Ok((integers(found.offsets), integers(found.indices), found.distances.into()))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_neighbors, module)?)?;
    module.add_function(wrap_pyfunction!(query_neighbors, module)?)
}
