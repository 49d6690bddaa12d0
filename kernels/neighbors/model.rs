//! `NearestNeighbors`.

use std::sync::OnceLock;

use punchcut::prelude::*;
use serde::{Deserialize, Serialize};

use super::index::{Algorithm, Index};
use super::metric::{Euclidean, Measure, Metric};
use super::points::{Entry, Points};
use super::postings::differences;
use super::reduction::{Nearest, Within};
use crate::Error;
use crate::model::{Matrix, Monitor, Real, Saved, check_room, ensure};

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
/// let model = NearestNeighbors::params().metric(Manhattan).fit(&array![[0.0, 0.0], [3.0, 4.0]])?;
/// let found = model.query(&array![[3.0, 3.0]])?.kneighbors(2)?;
/// assert_eq!((found.indices, found.distances), (vec![1, 0], vec![1.0, 6.0]));
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NearestNeighbors {
    params: NearestNeighborsParams,
    points: Points<'static>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

/// Rows whose neighbours are wanted.
#[derive(Clone, Debug)]
#[must_use]
pub struct Query<'a> {
    model: &'a NearestNeighbors,
    rows: Option<Points<'a>>,
    monitor: Monitor,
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
    pub fn fit<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<NearestNeighbors, Error> {
        let points = Points::for_fit(x.into())?;
        check_room::<u8>("a copy of x", &[points.bytes()])?;
        let points = points.into_owned();
        let model = NearestNeighbors { params: *self, points, index: OnceLock::new() };
        model.index()?;
        Ok(model)
    }
}

impl NearestNeighbors {
    /// The default parameters.
    pub fn params() -> NearestNeighborsParams {
        NearestNeighborsParams { metric: Euclidean.into(), algorithm: Algorithm::Auto }
    }

    /// How many rows were fitted.
    pub fn n_samples(&self) -> usize {
        self.points.len()
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.points.width()
    }

    /// Starts a search for the neighbours of each row of `x`.
    ///
    /// # Errors
    /// If `x` is not finite or of another width.
    pub fn query<'a, F: Real>(&'a self, x: impl Into<Matrix<'a, F>>) -> Result<Query<'a>, Error> {
        let rows = Points::for_prediction(x.into(), self.points.width())?;
        Ok(Query { rows: Some(rows), ..self.query_fitted() })
    }

    /// Starts a search for the neighbours of each fitted row, itself left out.
    pub fn query_fitted(&self) -> Query<'_> {
        Query { model: self, rows: None, monitor: Monitor::default() }
    }

    fn index(&self) -> Result<&Index, Error> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = build(self.params.metric, &self.points, self.params.algorithm)?;
        Ok(self.index.get_or_init(|| index))
    }
}

impl Query<'_> {
    /// Is told of the rows done.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The `n_neighbors` nearest points to each row.
    ///
    /// # Errors
    /// If there are not that many points.
    pub fn kneighbors(&self, n_neighbors: usize) -> Result<Neighborhoods, Error> {
        let most = self.model.points.len() - usize::from(self.rows.is_none());
        ensure(
            (1..=most).contains(&n_neighbors),
            "n_neighbors",
            n_neighbors,
            format_args!("1 to {most}, the number of points to choose from"),
        )?;
        search(self.model.params.metric, self, Wanted::Count(n_neighbors))
    }

    /// The points at most `radius` from each row.
    ///
    /// # Errors
    /// If `radius` is negative.
    pub fn radius_neighbors(&self, radius: f64) -> Result<Neighborhoods, Error> {
        ensure(radius >= 0.0, "radius", radius, "at least 0")?;
        search(self.model.params.metric, self, Wanted::Radius(radius))
    }
}

#[fused(M in Metric, dispatch)]
fn build(_metric: M, points: &Points<'_>, algorithm: Algorithm) -> Result<Index, Error> {
    Index::new::<M>(points, algorithm, None, &Monitor::watching())
}

#[fused(M in Metric, dispatch)]
fn search(_metric: M, query: &Query<'_>, wanted: Wanted) -> Result<Neighborhoods, Error> {
    let (index, points, monitor) = (query.model.index()?, &query.model.points, &query.monitor);
    let (scale, queries) = (index.scale, query.rows.as_ref());
    let excluded = |row| query.rows.is_none().then_some(row);
    let rows = queries.unwrap_or(points);
    let found = match wanted {
        Wanted::Count(count) => {
            // They are held once as they are found, and once as they are returned.
            check_room::<[(u64, u32); 2]>("the neighbours", &[rows.len(), count])?;
            index.search::<M, _>(points, queries, monitor, |row| Nearest::new(count, excluded(row)))
        }
        Wanted::Radius(radius) => index.search::<M, _>(points, queries, monitor, |row| Within {
            bound: M::key_of(radius, scale),
            kept: Vec::new(),
            excluded: excluded(row),
        }),
    }?;
    let total = found.iter().map(Vec::len).sum();
    check_room::<(usize, f64)>("the neighbours", &[total])?;
    let mut all = Neighborhoods {
        offsets: vec![0],
        indices: Vec::with_capacity(total),
        distances: Vec::with_capacity(total),
    };
    let has_no_bound =
        matches!(wanted, Wanted::Radius(radius) if M::key_of(radius, scale).is_infinite());
    for (row, neighbors) in found.into_iter().enumerate() {
        monitor.poll_at(row, 5.0 * (1 + neighbors.len()) as f64)?;
        let near =
            &neighbors[..neighbors.partition_point(|&(key, _)| key < f64::INFINITY.to_bits())];
        all.indices.extend(near.iter().map(|&(_, point)| point as usize));
        all.distances
            .extend(near.iter().map(|&(key, _)| M::distance_of(f64::from_bits(key), scale)));
        if near.len() < neighbors.len() || has_no_bound {
            monitor.poll()?;
            let known = near.iter().map(|&(_, point)| point).chain(excluded(row as u32));
            let far = far_points::<M>(points, &rows.entries(row), known);
            let count = match wanted {
                Wanted::Count(count) => count - near.len(),
                Wanted::Radius(radius) => far.partition_point(|&(distance, _)| distance <= radius),
            };
            all.indices.extend(far.iter().take(count).map(|&(_, point)| point));
            all.distances.extend(far.iter().take(count).map(|&(distance, _)| distance));
        }
        all.offsets.push(all.indices.len());
    }
    Ok(all)
}

/// The points that are not `known`, nearest first with their distances. They lie so far from
/// `query` that their keys are infinite, and so do not order them.
#[cold]
fn far_points<M: Measure>(
    points: &Points<'_>,
    query: &[Entry],
    known: impl Iterator<Item = u32>,
) -> Vec<(f64, usize)> {
    let mut is_known = vec![false; points.len()];
    known.for_each(|point| is_known[point as usize] = true);
    let measure = |point| (M::far_distance(differences(query, &points.entries(point))), point);
    let mut far: Vec<_> =
        (0..points.len()).filter(|&point| !is_known[point]).map(measure).collect();
    far.sort_by(|a, b| a.0.total_cmp(&b.0));
    far
}

impl Saved for NearestNeighbors {
    const KIND: &'static str = "NearestNeighbors";

    fn validate(&self) -> Result<(), String> {
        if !self.points.is_valid() {
            return Err("its points are not a finite matrix".to_owned());
        }
        self.index().map(drop).map_err(|error| error.to_string())
    }
}
