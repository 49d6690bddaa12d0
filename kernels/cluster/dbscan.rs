//! `Dbscan`. No neighbourhood is stored, so memory is linear in the rows: one search finds the core
//! rows, and another joins them.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ndarray::ArrayView2;
use punchcut::prelude::*;
use punchcut::simd::Float;
use punchcut::threads;
use serde::{Deserialize, Serialize};

use super::disjoint_sets::DisjointSets;
use crate::Error;
use crate::model::ranges::at_least;
use crate::model::{Monitor, Saved, check_weights, ensure};
use crate::neighbors::index::Index;
use crate::neighbors::metric::Measure;
use crate::neighbors::reduction::Reduction;
use crate::neighbors::rows::Rows;
use crate::neighbors::{Algorithm, Euclidean, Metric};

/// The parameters of [`Dbscan`].
#[derive(Clone, Debug)]
#[must_use]
pub struct DbscanParams {
    eps: f64,
    min_samples: usize,
    metric: Metric,
    algorithm: Algorithm,
    monitor: Monitor,
}

/// Clusters of rows that lie densely.
///
/// ```
/// use ndarray::array;
/// use punchcut_kernels::cluster::Dbscan;
///
/// let found = Dbscan::params(1.5).min_samples(2).fit(array![[0.0], [1.0], [4.0]].view(), None)?;
/// assert_eq!(found.labels(), [0, 0, -1]);
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dbscan {
    labels: Vec<i64>,
    is_core: Vec<bool>,
}

impl DbscanParams {
    /// The weight within `eps`, its own included, that makes a row a core row; 5 by default.
    pub fn min_samples(self, min_samples: usize) -> Self {
        Self { min_samples, ..self }
    }

    /// The default is [`Euclidean`].
    pub fn metric(self, metric: impl Into<Metric>) -> Self {
        Self { metric: metric.into(), ..self }
    }

    /// The default is [`Algorithm::Auto`].
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Is told of the rows done, in each of the searches.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Clusters the rows of `x`. A row of weight 0 gets a label, but is no core row and joins no clusters.
    ///
    /// # Errors
    /// If a parameter or an input is refused.
    pub fn fit<F: Float>(
        &self,
        x: ArrayView2<'_, F>,
        sample_weight: Option<&[f64]>,
    ) -> Result<Dbscan, Error> {
        ensure(self.eps > 0.0, "eps", self.eps, "above 0")?;
        at_least("min_samples", self.min_samples, 1)?;
        check_weights(sample_weight, x.nrows())?;
        threads::install(|| cluster(self.metric, self, &Rows::for_fit(x)?, sample_weight))
    }
}

#[fused(M in Metric, dispatch)]
fn cluster<F: Float>(
    _metric: M,
    params: &DbscanParams,
    rows: &Rows<'_, F>,
    weights: Option<&[f64]>,
) -> Result<Dbscan, Error> {
    let (index, monitor) = (Index::new::<M, F>(rows, params.algorithm)?, &params.monitor);
    let bound = M::key_of(params.eps, index.frame.scale);
    let is_core = index.search::<M, F, F, _>(rows, rows, monitor, |row| {
        Density::new(row, bound, params.min_samples, weights)
    })?;
    let sets = DisjointSets::new(rows.len());
    let owners: Vec<AtomicU32> = (0..index.nodes()).map(|_| NO_OWNER.into()).collect();
    let nearby = index.search::<M, F, F, _>(rows, rows, monitor, |row| {
        Links::new(row, bound, &is_core, &sets, &owners)
    })?;
    Ok(Dbscan { labels: label(&sets, &is_core, nearby), is_core })
}

/// Clusters are numbered by their first core rows, and a border row joins the first that reaches it.
fn label(sets: &DisjointSets, is_core: &[bool], nearby: Vec<Vec<u32>>) -> Vec<i64> {
    let (mut numbers, mut count) = (vec![-1; is_core.len()], 0);
    for root in
        (0..is_core.len()).filter(|&row| is_core[row] && sets.parent(row as u32) == row as u32)
    {
        (numbers[root], count) = (count, count + 1);
    }
    let labels = nearby.into_iter().zip(0..).map(|(cores, row)| {
        cores
            .into_iter()
            .chain(is_core[row as usize].then_some(row))
            .map(|core| sets.root(core))
            .min()
    });
    labels.map(|root| root.map_or(-1, |root| numbers[root as usize])).collect()
}

/// Whether a row is a core row. The search ends as soon as it is.
struct Density<'a> {
    bound: f64,
    missing: f64,
    weights: Option<&'a [f64]>,
}

impl<'a> Density<'a> {
    fn new(row: u32, bound: f64, min_samples: usize, weights: Option<&'a [f64]>) -> Self {
        // punchcut: allow(bounds-check) once a row
        let is_absent = weights.is_some_and(|weights| weights[row as usize] == 0.0);
        Self { bound: if is_absent { -1.0 } else { bound }, missing: min_samples as f64, weights }
    }
}

impl Reduction for Density<'_> {
    type Output = bool;

    #[inline(always)]
    fn bound(&self) -> f64 {
        if self.missing > 0.0 { self.bound } else { -1.0 }
    }

    #[inline(always)]
    fn offer(&mut self, point: u32, _: f64) {
        // punchcut: allow(bounds-check) a gather
        self.missing -= self.weights.map_or(1.0, |weights| weights[point as usize]);
    }

    fn finish(self) -> bool {
        self.missing <= 0.0
    }
}

/// Joins a core row to the core rows near it. Any other row lists them, and has few.
struct Links<'a> {
    bound: f64,
    /// For a core row, the last known root of its set.
    root: Option<u32>,
    nearby: Vec<u32>,
    is_core: &'a [bool],
    sets: &'a DisjointSets,
    /// For a node of the tree whose core rows are all in one set, a member of that set. Dense
    /// regions are then passed over whole.
    owners: &'a [AtomicU32],
}

const NO_OWNER: u32 = u32::MAX;

impl<'a> Links<'a> {
    fn new(
        row: u32,
        bound: f64,
        is_core: &'a [bool],
        sets: &'a DisjointSets,
        owners: &'a [AtomicU32],
    ) -> Self {
        // punchcut: allow(bounds-check) once a row
        Self {
            bound,
            root: is_core[row as usize].then_some(row),
            nearby: Vec::new(),
            is_core,
            sets,
            owners,
        }
    }
}

impl Reduction for Links<'_> {
    type Output = Vec<u32>;

    #[inline(always)]
    fn bound(&self) -> f64 {
        self.bound
    }

    #[inline(always)]
    fn offer(&mut self, point: u32, _: f64) {
        match &mut self.root {
            Some(root) if self.sets.parent(point) == *root => {}
            // punchcut: allow(bounds-check) a gather
            _ if !self.is_core[point as usize] => {}
            Some(root) => *root = self.sets.join(*root, point),
            None => self.nearby.push(point),
        }
    }

    fn finish(self) -> Vec<u32> {
        self.nearby
    }

    #[inline(always)]
    fn is_settled(&mut self, node: usize) -> bool {
        match (&mut self.root, self.owners.get(node).map(|owner| owner.load(Relaxed))) {
            (Some(root), Some(owner)) if owner != NO_OWNER => {
                *root = self.sets.root(*root);
                self.sets.root(owner) == *root
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn settle(&mut self, node: usize) {
        if let (Some(root), Some(owner)) = (self.root, self.owners.get(node)) {
            owner.store(root, Relaxed);
        }
    }
}

impl Dbscan {
    /// The default parameters for neighbourhoods of radius `eps`.
    pub fn params(eps: f64) -> DbscanParams {
        DbscanParams {
            eps,
            min_samples: 5,
            metric: Euclidean.into(),
            algorithm: Algorithm::Auto,
            monitor: Monitor::default(),
        }
    }

    /// The cluster of each row, or -1 for noise.
    pub fn labels(&self) -> &[i64] {
        &self.labels
    }

    /// Whether each row is a core row.
    pub fn is_core(&self) -> &[bool] {
        &self.is_core
    }
}

impl Saved for Dbscan {
    const KIND: &'static str = "Dbscan";

    fn validate(&self) -> Result<(), String> {
        if self.labels.len() == self.is_core.len() {
            Ok(())
        } else {
            Err("its lists differ in length".to_owned())
        }
    }
}
