//! `NearestNeighbors`.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView2};
use punchcut::prelude::*;
use punchcut::simd::Float;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::index::{Algorithm, Index};
use super::metric::{Euclidean, Measure, Metric};
use super::reduction::{Nearest, Within};
use super::rows::Rows;
use crate::Error;
use crate::model::{Monitor, Saved, ensure};

/// The parameters of [`NearestNeighbors`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[must_use]
pub struct NearestNeighborsParams {
    metric: Metric,
    algorithm: Algorithm,
}

/// Points among which exact neighbours are found. Equally near points come in the order of their indices.
///
/// ```
/// use ndarray::array;
/// use punchcut_kernels::neighbors::{Manhattan, NearestNeighbors};
///
/// let model = NearestNeighbors::params().metric(Manhattan).fit(array![[0.0, 0.0], [3.0, 4.0]].view())?;
/// let found = model.kneighbors(Some(array![[3.0, 3.0]].view()), 2)?;
/// assert_eq!((found.indices, found.distances), (vec![1, 0], vec![1.0, 6.0]));
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NearestNeighbors<F = f64> {
    params: NearestNeighborsParams,
    points: Array2<F>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

/// The neighbours of each query, nearest first: those of query `i` lie at `offsets[i]..offsets[i + 1]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighborhoods {
    /// Where each query's neighbours start, and where the last one's end.
    pub offsets: Vec<usize>,
    /// The rows of the fit.
    pub indices: Vec<usize>,
    /// How far each is.
    pub distances: Vec<f64>,
}

#[derive(Clone, Copy)]
enum Wanted {
    Count(usize),
    Radius(f64),
}

impl NearestNeighborsParams {
    /// The default is [`Euclidean`].
    pub fn metric(self, metric: impl Into<Metric>) -> Self {
        Self { metric: metric.into(), ..self }
    }

    /// The default is [`Algorithm::Auto`].
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Copies and indexes the rows of `x`.
    ///
    /// # Errors
    /// If `x` is empty or not finite, or the algorithm does not suit it.
    pub fn fit<F: Float>(self, x: ArrayView2<'_, F>) -> Result<NearestNeighbors<F>, Error> {
        let model = NearestNeighbors {
            params: self,
            points: x.as_standard_layout().into_owned(),
            index: OnceLock::new(),
        };
        model.index()?;
        Ok(model)
    }
}

impl NearestNeighbors {
    /// The default parameters.
    pub fn params() -> NearestNeighborsParams {
        NearestNeighborsParams { metric: Euclidean.into(), algorithm: Algorithm::Auto }
    }
}

impl<F: Float> NearestNeighbors<F> {
    /// The `k` nearest points to each query. Without queries, those to each point, itself left out.
    ///
    /// # Errors
    /// If there are not that many points, or the queries are not finite or of another width.
    pub fn kneighbors<Q: Float>(
        &self,
        queries: Option<ArrayView2<'_, Q>>,
        k: usize,
    ) -> Result<Neighborhoods, Error> {
        let most = self.points.nrows() - usize::from(queries.is_none());
        ensure(
            (1..=most).contains(&k),
            "n_neighbors",
            k,
            format_args!("1 to {most}, the number of points to choose from"),
        )?;
        self.search(queries, Wanted::Count(k))
    }

    /// The points at most `radius` from each query. Without queries, as [`Self::kneighbors`].
    ///
    /// # Errors
    /// If `radius` is negative, or the queries are not finite or of another width.
    pub fn radius_neighbors<Q: Float>(
        &self,
        queries: Option<ArrayView2<'_, Q>>,
        radius: f64,
    ) -> Result<Neighborhoods, Error> {
        ensure(radius >= 0.0, "radius", radius, "at least 0")?;
        self.search(queries, Wanted::Radius(radius))
    }

    fn search<Q: Float>(
        &self,
        queries: Option<ArrayView2<'_, Q>>,
        wanted: Wanted,
    ) -> Result<Neighborhoods, Error> {
        let (index, points) = (self.index()?, Rows::of(self.points.view()));
        match queries {
            Some(queries) => search(
                self.params.metric,
                index,
                &points,
                &Rows::for_prediction(queries, points.width)?,
                wanted,
                false,
            ),
            None => search(self.params.metric, index, &points, &points, wanted, true),
        }
    }

    fn index(&self) -> Result<&Index, Error> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index =
            build(self.params.metric, &Rows::for_fit(self.points.view())?, self.params.algorithm)?;
        Ok(self.index.get_or_init(|| index))
    }
}

#[fused(M in Metric, dispatch)]
fn build<F: Float>(_metric: M, points: &Rows<'_, F>, algorithm: Algorithm) -> Result<Index, Error> {
    Index::new::<M, F>(points, algorithm)
}

#[fused(M in Metric, dispatch)]
fn search<F: Float, Q: Float>(
    _metric: M,
    index: &Index,
    points: &Rows<'_, F>,
    queries: &Rows<'_, Q>,
    wanted: Wanted,
    is_own: bool,
) -> Result<Neighborhoods, Error> {
    let (scale, monitor) = (index.frame.scale, &Monitor::default());
    let found = match wanted {
        Wanted::Count(k) => index.search::<M, F, Q, _>(points, queries, monitor, |query| {
            Nearest::new(k, is_own.then_some(query))
        }),
        Wanted::Radius(radius) => {
            let bound = M::key_of(radius, scale);
            index.search::<M, F, Q, _>(points, queries, monitor, |query| Within {
                bound,
                kept: Vec::new(),
                excluded: is_own.then_some(query),
            })
        }
    }?;
    let total = found.iter().map(Vec::len).sum();
    let mut all = Neighborhoods {
        offsets: vec![0],
        indices: Vec::with_capacity(total),
        distances: Vec::with_capacity(total),
    };
    for neighbors in found {
        all.indices.extend(neighbors.iter().map(|&(_, point)| point as usize));
        all.distances
            .extend(neighbors.iter().map(|&(key, _)| M::distance_of(f64::from_bits(key), scale)));
        all.offsets.push(all.indices.len());
    }
    Ok(all)
}

impl<F: Float + Serialize + DeserializeOwned> Saved for NearestNeighbors<F> {
    const KIND: &'static str =
        if size_of::<F>() == 4 { "NearestNeighbors32" } else { "NearestNeighbors64" };

    fn validate(&self) -> Result<(), String> {
        self.index().map(drop).map_err(|error| error.to_string())
    }
}
