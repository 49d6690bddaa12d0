//! Nearest neighbours.

use ndarray::{ArrayView2, Ix2};
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut::sets::Floats;
use punchcut::simd::Float;
use punchcut_kernels::Error;
use punchcut_kernels::neighbors::{NearestNeighbors, Neighborhoods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::fitted::{FittedNeighbors32, FittedNeighbors64};
use super::{Object, integers};
use crate::fit::Control;

#[pyfunction]
fn fit_neighbors<'py>(
    x: &Object<'py>,
    metric: &str,
    algorithm: &str,
    control: Control<'py>,
) -> PyResult<Object<'py>> {
    let params = NearestNeighbors::params()
        .metric(super::metric(metric)?)
        .algorithm(super::algorithm(algorithm)?);
    let (py, x) = (x.py(), Array::new("X", x)?);
    if let Ok(x) = x.get::<ArrayView2<'_, f32>>() {
        return FittedNeighbors32(control.run(|| params.fit(x))?).into_bound_py_any(py);
    }
    let x: ArrayView2<'_, f64> = x.get()?;
    FittedNeighbors64(control.run(|| params.fit(x))?).into_bound_py_any(py)
}

/// A count, or a radius.
#[derive(Clone, Copy, FromPyObject)]
enum Wanted {
    Count(usize),
    Radius(f64),
}

fn search<F: Float, Q: Float>(
    model: &NearestNeighbors<F>,
    queries: Option<ArrayView2<'_, Q>>,
    wanted: Wanted,
) -> Result<Neighborhoods, Error> {
    match wanted {
        Wanted::Count(k) => model.kneighbors(queries, k),
        Wanted::Radius(radius) => model.radius_neighbors(queries, radius),
    }
}

#[fused(Q in Floats, dispatch)]
fn search_for<F: Float>(
    model: &NearestNeighbors<F>,
    queries: ArrayView2<'_, Q>,
    wanted: Wanted,
) -> Result<Neighborhoods, Error> {
    search(model, Some(queries), wanted)
}

/// The offsets, indices and distances of the neighbours.
#[pyfunction]
fn find_neighbors(
    model: &Object<'_>,
    x: Option<&Object<'_>>,
    wanted: Wanted,
    control: Control<'_>,
) -> PyResult<(AnyVec, AnyVec, AnyVec)> {
    fn run<F: Float>(
        model: &NearestNeighbors<F>,
        queries: Option<AnyView<'_, Ix2>>,
        wanted: Wanted,
        control: &Control<'_>,
    ) -> PyResult<Neighborhoods> {
        control.run(|| {
            queries.map_or_else(
                || search::<F, F>(model, None, wanted),
                |queries| search_for(model, queries, wanted),
            )
        })
    }
    let x = x.map(|x| Array::new("X", x)).transpose()?;
    let queries = x.as_ref().map(Array::get).transpose()?;
    let found = match model.cast::<FittedNeighbors32>() {
        Ok(model) => run(&model.get().0, queries, wanted, &control),
        Err(_) => run(&model.cast::<FittedNeighbors64>()?.get().0, queries, wanted, &control),
    }?;
    Ok((integers(found.offsets), integers(found.indices), found.distances.into()))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<FittedNeighbors32>()?;
    module.add_class::<FittedNeighbors64>()?;
    module.add_function(wrap_pyfunction!(fit_neighbors, module)?)?;
    module.add_function(wrap_pyfunction!(find_neighbors, module)?)
}
