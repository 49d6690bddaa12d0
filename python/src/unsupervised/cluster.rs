//! Clustering.

use ndarray::{ArrayView2, Ix1, Ix2};
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut::sets::Floats;
use punchcut_kernels::Error;
use punchcut_kernels::cluster::*;
use pyo3::prelude::*;

use super::fitted::{
    FittedAgglomerativeClustering, FittedBisectingKMeans, FittedDbscan, FittedKMeans,
};
use super::{Object, choose, integers, slice, weights};
use crate::fit::{Control, raise};

#[fused(F in Floats)]
mod stamped {
    use super::*;

    #[fused(dispatch)]
    pub(super) fn kmeans(
        params: &KMeansParams,
        x: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<KMeans, Error> {
        params.fit(x, weights)
    }

    #[fused(dispatch)]
    pub(super) fn bisecting(
        params: &BisectingKMeansParams,
        x: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<BisectingKMeans, Error> {
        params.fit(x, weights)
    }

    #[fused(dispatch)]
    pub(super) fn dbscan(
        params: &DbscanParams,
        x: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<Dbscan, Error> {
        params.fit(x, weights)
    }

    #[fused(dispatch)]
    pub(super) fn agglomerative(
        params: &AgglomerativeClusteringParams,
        x: ArrayView2<'_, F>,
    ) -> Result<AgglomerativeClustering, Error> {
        params.fit(x)
    }

    #[fused(dispatch)]
    pub(super) fn assign(
        model: &Centers<'_>,
        x: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<Clustering, Error> {
        match model {
            Centers::Flat(model) => model.predict(x, weights),
            Centers::Tree(model) => model.predict(x, weights),
        }
    }

    #[fused(dispatch)]
    pub(super) fn distances(
        model: &Centers<'_>,
        x: ArrayView2<'_, F>,
    ) -> Result<ndarray::Array2<F>, Error> {
        match model {
            Centers::Flat(model) => model.transform(x),
            Centers::Tree(model) => model.transform(x),
        }
    }
}

/// Either kind of k-means.
enum Centers<'a> {
    Flat(&'a KMeans),
    Tree(&'a BisectingKMeans),
}

impl<'a> Centers<'a> {
    fn of(model: &'a Object<'_>) -> PyResult<Self> {
        match model.cast::<FittedKMeans>() {
            Ok(model) => Ok(Self::Flat(&model.get().0)),
            Err(_) => Ok(Self::Tree(&model.cast::<FittedBisectingKMeans>()?.get().0)),
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct KMeansOptions<'py> {
    n_clusters: usize,
    init: Object<'py>,
    n_init: Option<usize>,
    max_iter: usize,
    tol: f64,
    seed: u64,
}

impl KMeansOptions<'_> {
    fn params(&self) -> PyResult<KMeansParams> {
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
        let params = KMeans::params(self.n_clusters)
            .init(init)
            .max_iter(self.max_iter)
            .tol(self.tol)
            .seed(self.seed);
        Ok(self.n_init.into_iter().fold(params, KMeansParams::n_init))
    }
}

#[pyfunction]
fn fit_kmeans(
    x: &Object<'_>,
    sample_weight: Option<&Object<'_>>,
    options: KMeansOptions<'_>,
    control: Control<'_>,
) -> PyResult<FittedKMeans> {
    let (x, weights, params) = (Array::new("X", x)?, weights(sample_weight)?, options.params()?);
    let (x, weights) = (x.get()?, slice(weights.as_ref())?);
    control.fit(|monitor| stamped::kmeans(&params.monitor(monitor), x, weights)).map(FittedKMeans)
}

#[pyfunction]
fn fit_bisecting_kmeans(
    x: &Object<'_>,
    sample_weight: Option<&Object<'_>>,
    options: KMeansOptions<'_>,
    strategy: &str,
    control: Control<'_>,
) -> PyResult<FittedBisectingKMeans> {
    let strategy = choose(
        "bisecting_strategy",
        strategy,
        &[
            ("biggest_inertia", BisectingStrategy::BiggestInertia),
            ("largest_cluster", BisectingStrategy::LargestCluster),
        ],
    )?;
    let (x, weights, params) = (Array::new("X", x)?, weights(sample_weight)?, options.params()?);
    let (x, weights) = (x.get()?, slice(weights.as_ref())?);
    control
        .fit(|monitor| {
            stamped::bisecting(
                &BisectingKMeans::params(params.monitor(monitor)).strategy(strategy),
                x,
                weights,
            )
        })
        .map(FittedBisectingKMeans)
}

fn labelled(clustering: &Clustering) -> (AnyVec, f64) {
    (
        clustering.labels.iter().map(|&label| label as i32).collect::<Vec<i32>>().into(),
        clustering.inertia,
    )
}

/// The centres, the labels and inertia of the fit, and its steps.
#[pyfunction]
fn describe_kmeans(model: &Object<'_>) -> PyResult<(AnyArray<Ix2>, (AnyVec, f64), usize)> {
    Ok(match Centers::of(model)? {
        Centers::Flat(model) => {
            (model.centers().to_owned().into(), labelled(model.training()), model.n_iter())
        }
        Centers::Tree(model) => (model.centers().into(), labelled(model.training()), 0),
    })
}

/// The labels and inertia of `x`.
#[pyfunction]
fn assign_clusters(
    model: &Object<'_>,
    x: &Object<'_>,
    sample_weight: Option<&Object<'_>>,
    control: Control<'_>,
) -> PyResult<(AnyVec, f64)> {
    let (model, x, weights) = (Centers::of(model)?, Array::new("X", x)?, weights(sample_weight)?);
    let (x, weights) = (x.get()?, slice(weights.as_ref())?);
    Ok(labelled(&control.run(|| stamped::assign(&model, x, weights))?))
}

#[pyfunction]
fn center_distances(
    model: &Object<'_>,
    x: &Object<'_>,
    control: Control<'_>,
) -> PyResult<AnyArray<Ix2>> {
    let (model, x) = (Centers::of(model)?, Array::new("X", x)?);
    let x = x.get()?;
    control.run(|| stamped::distances(&model, x))
}

#[pyfunction]
fn fit_dbscan(
    x: &Object<'_>,
    sample_weight: Option<&Object<'_>>,
    eps: f64,
    min_samples: usize,
    metric: &str,
    algorithm: &str,
    control: Control<'_>,
) -> PyResult<FittedDbscan> {
    let params = Dbscan::params(eps)
        .min_samples(min_samples)
        .metric(super::metric(metric)?)
        .algorithm(super::algorithm(algorithm)?);
    let (x, weights) = (Array::new("X", x)?, weights(sample_weight)?);
    let (x, weights) = (x.get()?, slice(weights.as_ref())?);
    control.fit(|monitor| stamped::dbscan(&params.monitor(monitor), x, weights)).map(FittedDbscan)
}

/// The labels, and which rows are core rows.
#[pyfunction]
fn describe_dbscan(model: &FittedDbscan) -> (AnyVec, AnyVec) {
    (model.0.labels().to_vec().into(), model.0.is_core().to_vec().into())
}

#[pyfunction]
fn fit_agglomerative(
    x: &Object<'_>,
    edges: Option<&Object<'_>>,
    linkage: &str,
    metric: &str,
    control: Control<'_>,
) -> PyResult<FittedAgglomerativeClustering> {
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
    let x = x.get()?;
    control
        .fit(|monitor| stamped::agglomerative(&params.monitor(monitor), x))
        .map(FittedAgglomerativeClustering)
}

/// The children, distances and components of the tree.
#[pyfunction]
fn describe_merges(model: &FittedAgglomerativeClustering) -> (AnyVec, AnyArray<Ix1>, usize) {
    (
        integers(model.0.children().as_flattened().iter().copied()),
        ndarray::arr1(model.0.distances()).into(),
        model.0.n_connected_components(),
    )
}

/// The number of clusters, given or by the threshold, and the labels.
#[pyfunction]
fn cut_merges(
    model: &FittedAgglomerativeClustering,
    n_clusters: Option<usize>,
    threshold: Option<f64>,
) -> PyResult<(usize, AnyVec)> {
    let count = threshold.map_or(n_clusters.unwrap_or(0), |threshold| model.0.count_at(threshold));
    Ok((count, integers(model.0.labels(count).map_err(raise)?)))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<FittedKMeans>()?;
    module.add_class::<FittedBisectingKMeans>()?;
    module.add_class::<FittedDbscan>()?;
    module.add_class::<FittedAgglomerativeClustering>()?;
    module.add_function(wrap_pyfunction!(fit_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(fit_bisecting_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(describe_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(assign_clusters, module)?)?;
    module.add_function(wrap_pyfunction!(center_distances, module)?)?;
    module.add_function(wrap_pyfunction!(fit_dbscan, module)?)?;
    module.add_function(wrap_pyfunction!(describe_dbscan, module)?)?;
    module.add_function(wrap_pyfunction!(fit_agglomerative, module)?)?;
    module.add_function(wrap_pyfunction!(describe_merges, module)?)?;
    module.add_function(wrap_pyfunction!(cut_merges, module)?)
}
