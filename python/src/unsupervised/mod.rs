//! Neighbours, clustering, isotonic regression and target encoding.

mod cluster;
mod encoding;
mod isotonic;
mod kmeans;
mod neighbors;

use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut_kernels::neighbors::{Algorithm, Cosine, Euclidean, Manhattan, Metric};
use pyo3::prelude::*;

use crate::fit::choose;
use crate::matrix::AnyMatrix;

type Object<'py> = Bound<'py, PyAny>;

fn metric(name: &str) -> PyResult<Metric> {
    let (euclidean, manhattan) = (Euclidean.into(), Manhattan.into());
    choose(
        "metric",
        name,
        &[
            ("euclidean", euclidean),
            ("l2", euclidean),
            ("manhattan", manhattan),
            ("cityblock", manhattan),
            ("l1", manhattan),
            ("cosine", Cosine.into()),
        ],
    )
}

fn algorithm(name: &str) -> PyResult<Algorithm> {
    choose(
        "algorithm",
        name,
        &[("auto", Algorithm::Auto), ("kd_tree", Algorithm::KdTree), ("brute", Algorithm::Brute)],
    )
}

fn weights<'py>(sample_weight: Option<&Object<'py>>) -> PyResult<Option<Array<'py>>> {
    sample_weight.map(|weights| Array::new("sample_weight", weights)).transpose()
}

fn slice<'a>(weights: Option<&'a Array<'_>>) -> PyResult<Option<&'a [f64]>> {
    weights.map(Array::get).transpose()
}

/// The rows of `x`, and about how many operations it takes to measure one against another.
#[fused(M in AnyMatrix, dispatch)]
fn size(x: M) -> Result<(f64, f64), punchcut::Error> {
    Ok((x.rows() as f64, x.columns() as f64 + 16.0))
}

/// Indices as NumPy's usual integers.
fn integers<I: TryInto<i64>>(indices: impl IntoIterator<Item = I>) -> AnyVec {
    indices
        .into_iter()
        .map(|index| index.try_into().unwrap_or(i64::MAX))
        .collect::<Vec<i64>>()
        .into()
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    [
        cluster::register,
        encoding::register,
        isotonic::register,
        kmeans::register,
        neighbors::register,
    ]
    .iter()
    .try_for_each(|register| register(module))
}
