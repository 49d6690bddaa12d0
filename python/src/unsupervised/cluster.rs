//! Clustering by density and by merging.

use ndarray::ArrayView2;
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut::sets::Floats;
use punchcut_kernels::Error;
use punchcut_kernels::cluster::{
    AgglomerativeClustering, AgglomerativeClusteringParams, Dbscan, DbscanParams, Linkage,
};
use pyo3::prelude::*;

use super::{Object, integers, size, slice, weights};
use crate::fit::{Control, choose, raise};
use crate::matrix::{AnyMatrix, Samples};
use crate::saved::Model;

#[fused(M in AnyMatrix, dispatch)]
fn dbscan(params: &DbscanParams, x: M, weights: Option<&[f64]>) -> Result<Model, Error> {
    params.fit(x, weights).map(Model::from)
}

#[fused(F in Floats, dispatch)]
fn agglomerative(
    params: &AgglomerativeClusteringParams,
    x: ArrayView2<'_, F>,
) -> Result<Model, Error> {
    params.fit(x).map(Model::from)
}

#[pyfunction]
fn fit_dbscan(
    x: Samples<'_>,
    sample_weight: Option<&Object<'_>>,
    eps: f64,
    min_samples: usize,
    metric: &str,
    algorithm: &str,
    control: Control<'_>,
) -> PyResult<Model> {
    let params = Dbscan::params(eps)
        .min_samples(min_samples)
        .metric(super::metric(metric)?)
        .algorithm(super::algorithm(algorithm)?);
    let (x, weights) = (x.matrix()?, weights(sample_weight)?);
    let (weights, (rows, pair)) = (slice(weights.as_ref())?, size(x)?);
    control.fit_bounded(rows * rows * pair, |monitor| dbscan(&params.monitor(monitor), x, weights))
}

/// The labels, and which rows are core rows.
#[pyfunction]
fn describe_dbscan(model: &Model) -> PyResult<(AnyVec, AnyVec)> {
    let model: &Dbscan = model.get()?;
    Ok((model.labels().to_vec().into(), model.is_core().to_vec().into()))
}

#[pyfunction]
fn fit_agglomerative(
    x: &Object<'_>,
    edges: Option<&Object<'_>>,
    linkage: &str,
    metric: &str,
    control: Control<'_>,
) -> PyResult<Model> {
    let linkage = choose(
        "linkage",
        linkage,
        &[
            ("ward", Linkage::Ward),
            ("average", Linkage::Average),
            ("complete", Linkage::Complete),
            ("single", Linkage::Single),
        ],
    )?;
    let mut params =
        AgglomerativeClustering::params().linkage(linkage).metric(super::metric(metric)?);
    if let Some(edges) = edges {
        params = params.connectivity(
            Array::new("connectivity", edges)?.get::<&[u32]>()?.as_chunks().0.to_vec(),
        );
    }
    let x = Array::new("X", x)?;
    let operations =
        x.shape().iter().chain(x.shape().first()).map(|&len| len as f64 + 16.0).product();
    let x = x.get()?;
    control.fit_bounded(operations, |monitor| agglomerative(&params.monitor(monitor), x))
}

/// The number of clusters, given or by the threshold, and the labels; then the children, distances
/// and components of the tree.
#[pyfunction]
fn describe_agglomerative(
    model: &Model,
    n_clusters: Option<usize>,
    threshold: Option<f64>,
) -> PyResult<(usize, AnyVec, AnyVec, AnyVec, usize)> {
    let model: &AgglomerativeClustering = model.get()?;
    let count =
        threshold.map_or(n_clusters.unwrap_or(0), |threshold| model.n_clusters_at(threshold));
    Ok((
        count,
        integers(model.labels(count).map_err(raise)?),
        integers(model.children().as_flattened().iter().copied()),
        model.distances().to_vec().into(),
        model.n_connected_components(),
    ))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_dbscan, module)?)?;
    module.add_function(wrap_pyfunction!(describe_dbscan, module)?)?;
    module.add_function(wrap_pyfunction!(fit_agglomerative, module)?)?;
    module.add_function(wrap_pyfunction!(describe_agglomerative, module)?)
}
