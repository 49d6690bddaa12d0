//! k-means, flat and bisecting.

use ndarray::{Array1, ArrayView2, Ix2};
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut_kernels::Error;
use punchcut_kernels::cluster::{
    BisectingKMeans, BisectingKMeansParams, BisectingStrategy, Init, KMeans, KMeansParams,
};
use punchcut_kernels::model::Monitor;
use pyo3::prelude::*;

use super::{Object, size, slice, weights};
use crate::fit::{Control, choose};
use crate::matrix::{AnyMatrix, Samples, extent};
use crate::saved::Model;

#[derive(Clone, Copy, Fused)]
enum Centers<'a> {
    Flat(&'a KMeans),
    Tree(&'a BisectingKMeans),
}

impl<'a> Centers<'a> {
    fn of(model: &'a Model) -> PyResult<Self> {
        model.get().map(Self::Flat).or_else(|_| model.get().map(Self::Tree))
    }

    /// About what it takes to measure each row of `x` against each centre.
    fn operations(self, x: AnyMatrix<'_>) -> f64 {
        let (rows, stored) = extent(x);
        let clusters = match self {
            Self::Flat(of) => of.n_clusters(),
            Self::Tree(of) => of.n_clusters(),
        };
        // Several pairs are measured at once.
        (stored + 8.0 * rows) * (1.0 + clusters as f64 / 4.0)
    }
}

#[derive(Fused)]
enum Params {
    Flat(KMeansParams),
    Tree(BisectingKMeansParams),
}

#[fused(P in Params, M in AnyMatrix, dispatch)]
fn fit(params: P, monitor: Monitor, x: M, weights: Option<&[f64]>) -> Result<Model, Error> {
    params.monitor(monitor).fit(x, weights).map(Model::from)
}

#[fused(C in Centers, M in AnyMatrix, dispatch)]
fn predict(model: C, x: M) -> Result<Array1<u32>, Error> {
    model.predict(x)
}

#[fused(C in Centers, M in AnyMatrix, dispatch)]
fn score(model: C, x: M, weights: Option<&[f64]>) -> Result<f64, Error> {
    model.score(x, weights)
}

#[fused(C in Centers, M in AnyMatrix, dispatch)]
fn transform(model: C, x: M) -> Result<AnyArray<Ix2>, Error> {
    Ok(model.transform(x)?.into())
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options<'py> {
    n_clusters: usize,
    init: Object<'py>,
    n_init: Option<usize>,
    max_iter: usize,
    tol: f64,
    random_state: u64,
    /// Only bisecting k-means has one.
    bisecting_strategy: Option<String>,
}

impl Options<'_> {
    fn params(&self) -> PyResult<Params> {
        let Some(name) = &self.bisecting_strategy else {
            return self.shared(KMeans::params(self.n_clusters)).map(Params::Flat);
        };
        let strategies = [
            ("biggest_inertia", BisectingStrategy::BiggestInertia),
            ("largest_cluster", BisectingStrategy::LargestCluster),
        ];
        let strategy = choose("bisecting_strategy", name, &strategies)?;
        let params = self.shared(BisectingKMeans::params(self.n_clusters))?;
        Ok(Params::Tree(params.bisecting_strategy(strategy)))
    }

    fn shared<S>(&self, params: KMeansParams<S>) -> PyResult<KMeansParams<S>> {
        let init = match self.init.extract::<String>() {
            Ok(name) => choose(
                "init",
                &name,
                &[("k-means++", Init::KMeansPlusPlus), ("random", Init::Random)],
            )?,
            Err(_) => Init::Centers(
                Array::new("init", &self.init)?
                    .cast(DType::F64)?
                    .get::<ArrayView2<'_, f64>>()?
                    .to_owned(),
            ),
        };
        let params =
            params.init(init).max_iter(self.max_iter).tol(self.tol).random_state(self.random_state);
        Ok(self.n_init.into_iter().fold(params, KMeansParams::n_init))
    }
}

#[pyfunction]
fn fit_kmeans(
    x: Samples<'_>,
    sample_weight: Option<&Object<'_>>,
    options: Options<'_>,
    control: Control<'_>,
) -> PyResult<Model> {
    let (x, weights, params) = (x.matrix()?, weights(sample_weight)?, options.params()?);
    let (weights, (rows, pair)) = (slice(weights.as_ref())?, size(x)?);
    let steps = options.max_iter as f64 * options.n_init.unwrap_or(10) as f64;
    // The screen measures eight pairs at once or more.
    let operations = steps * rows * pair * (1.0 + options.n_clusters as f64 / 8.0);
    control.fit_bounded(operations, |monitor| fit(params, monitor, x, weights))
}

/// As scikit-learn's integers.
fn signed(labels: Vec<u32>) -> AnyVec {
    labels.into_iter().map(u32::cast_signed).collect::<Vec<_>>().into()
}

/// The centres, the labels and inertia of the fit, and its steps.
#[pyfunction]
fn describe_kmeans(model: &Model) -> PyResult<(AnyArray<Ix2>, AnyVec, f64, usize)> {
    let (centers, labels, inertia, n_iter) = match Centers::of(model)? {
        Centers::Flat(of) => (of.centers(), of.labels(), of.inertia(), of.n_iter()),
        Centers::Tree(of) => (of.centers(), of.labels(), of.inertia(), 0),
    };
    Ok((centers.into(), signed(labels.to_vec()), inertia, n_iter))
}

#[pyfunction]
fn predict_kmeans(model: &Model, x: Samples<'_>, control: Control<'_>) -> PyResult<AnyVec> {
    let (model, x) = (Centers::of(model)?, x.matrix()?);
    Ok(signed(
        control.run_bounded(model.operations(x), || predict(model, x))?.into_raw_vec_and_offset().0,
    ))
}

#[pyfunction]
fn score_kmeans(
    model: &Model,
    x: Samples<'_>,
    sample_weight: Option<&Object<'_>>,
    control: Control<'_>,
) -> PyResult<f64> {
    let (model, x, weights) = (Centers::of(model)?, x.matrix()?, weights(sample_weight)?);
    let weights = slice(weights.as_ref())?;
    control.run_bounded(model.operations(x), || score(model, x, weights))
}

#[pyfunction]
fn transform_kmeans(
    model: &Model,
    x: Samples<'_>,
    control: Control<'_>,
) -> PyResult<AnyArray<Ix2>> {
    let (model, x) = (Centers::of(model)?, x.matrix()?);
    control.run_bounded(model.operations(x), || transform(model, x))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(describe_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(predict_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(score_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(transform_kmeans, module)?)
}
