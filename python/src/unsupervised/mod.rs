//! Neighbours, clustering, isotonic regression and target encoding.
//!
//! Each fitted model is a class that only loads and stores itself; functions do the rest.

mod cluster;
mod encoding;
mod isotonic;
mod neighbors;

use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut_kernels::model::Saved;
use punchcut_kernels::neighbors::{Algorithm, Cosine, Euclidean, Manhattan, Metric};
use pyo3::prelude::*;

use crate::fit::raise;

type Object<'py> = Bound<'py, PyAny>;

#[fused(M in [
    punchcut_kernels::cluster::KMeans,
    punchcut_kernels::cluster::BisectingKMeans,
    punchcut_kernels::cluster::Dbscan,
    punchcut_kernels::cluster::AgglomerativeClustering,
    punchcut_kernels::isotonic::IsotonicRegression,
    punchcut_kernels::encoding::TargetEncoder,
    Neighbors32: punchcut_kernels::neighbors::NearestNeighbors<f32>,
    Neighbors64: punchcut_kernels::neighbors::NearestNeighbors<f64>,
])]
mod fitted {
    use super::*;

    #[pyclass(frozen, module = "punchcut._native")]
    pub(super) struct Fitted(pub(super) M);

    #[pymethods]
    impl Fitted {
        #[new]
        fn new(bytes: &[u8]) -> PyResult<Self> {
            M::from_bytes(bytes).map(Self).map_err(raise)
        }

        fn to_bytes(&self) -> Vec<u8> {
            self.0.to_bytes()
        }
    }
}

/// The value that the parameter `name` stands for.
fn choose<T: Clone>(name: &str, given: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let names =
        || choices.iter().map(|choice| format!("{:?}", choice.0)).collect::<Vec<_>>().join(", ");
    let found = choices.iter().find(|choice| choice.0 == given).map(|choice| choice.1.clone());
    Ok(found.ok_or_else(|| {
        punchcut::Error::argument(
            name,
            format_args!("{given:?}"),
            format_args!("one of {}", names()),
        )
    })?)
}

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

/// Indices as NumPy's usual integers.
fn integers<I: TryInto<i64>>(indices: impl IntoIterator<Item = I>) -> AnyVec {
    indices
        .into_iter()
        .map(|index| index.try_into().unwrap_or(i64::MAX))
        .collect::<Vec<i64>>()
        .into()
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    [cluster::register, encoding::register, isotonic::register, neighbors::register]
        .iter()
        .try_for_each(|register| register(module))
}
