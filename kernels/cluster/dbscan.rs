//! `Dbscan`. One search meets each pair of near rows once. Two rows that are known to be core rows
//! are joined on the spot. Any other pair is put off, but brings one of its rows nearer to being a
//! core row, so memory is linear in the rows.

use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};

use punchcut::prelude::*;
use serde::{Deserialize, Serialize};

use super::disjoint_sets::DisjointSets;
use crate::Error;
use crate::model::ranges::at_least;
use crate::model::{Matrix, Monitor, Real, Saved, check_weights, ensure};
use crate::neighbors::index::Index;
use crate::neighbors::metric::Measure;
use crate::neighbors::points::Points;
use crate::neighbors::reduction::Reduction;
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
/// let found = Dbscan::params(1.5).min_samples(2).fit(&array![[0.0], [1.0], [4.0]], None)?;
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

    /// Is told of the rows done.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Clusters the rows of `x`. A row of weight 0 gets a label, but is no core row and joins no clusters.
    ///
    /// # Errors
    /// If a parameter or an input is refused.
    pub fn fit<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<Dbscan, Error> {
        ensure(self.eps > 0.0, "eps", self.eps, "above 0")?;
        at_least("min_samples", self.min_samples, 1)?;
        let points = Points::for_fit(x.into())?;
        check_weights(sample_weight, points.len())?;
        cluster(self.metric, self, &points, sample_weight)
    }
}

#[fused(M in Metric, dispatch)]
fn cluster(
    _metric: M,
    params: &DbscanParams,
    points: &Points<'_>,
    weights: Option<&[f64]>,
) -> Result<Dbscan, Error> {
    let index = Index::new::<M>(points, params.algorithm, Some(params.eps), &params.monitor)?;
    let graph = Graph::new(points.len(), weights, params.min_samples, index.nodes());
    let bound = M::key_of(params.eps, index.scale);
    let start = |row| Links { graph: &graph, bound, row, root: row, put_off: Vec::new() };
    Ok(graph.finish(index.search::<M, _>(points, None, &params.monitor, start)?))
}

const NOBODY: u32 = u32::MAX;

/// What all threads know of the rows so far.
struct Graph {
    /// In whole units, so that no sum depends on the order in which threads add to it.
    weights: Vec<i64>,
    /// The weight that each row lacks to be a core row.
    missing: Vec<AtomicI64>,
    sets: DisjointSets,
    /// For a node of the tree whose rows are all in one set, a member of that set. Dense regions
    /// are then passed over whole.
    owners: Vec<AtomicU32>,
}

impl Graph {
    fn new(rows: usize, weights: Option<&[f64]>, min_samples: usize, nodes: usize) -> Self {
        let (unit, least) = (2.0_f64.powi(49 - min_samples.ilog2() as i32), min_samples as f64);
        let units = |weight: f64| (weight.min(least) * unit).ceil() as i64;
        let weights: Vec<i64> = weights
            .map_or_else(|| vec![units(1.0); rows], |all| all.iter().copied().map(units).collect());
        let needed = units(least);
        Self {
            missing: weights.iter().map(|weight| (needed - weight).into()).collect(),
            weights,
            sets: DisjointSets::new(rows),
            owners: (0..nodes).map(|_| NOBODY.into()).collect(),
        }
    }

    #[inline(always)]
    fn is_core(&self, row: u32) -> bool {
        // punchcut: allow(bounds-check) a gather
        self.missing[row as usize].load(Relaxed) <= 0
    }

    #[inline(always)]
    fn weight(&self, row: u32) -> i64 {
        // punchcut: allow(bounds-check) a gather
        self.weights[row as usize]
    }

    /// Adds the weight of `neighbor` to what `row` has, and says whether that is a core row now.
    #[inline(always)]
    fn credit(&self, row: u32, neighbor: u32) -> bool {
        self.is_core(row)
            || self.weight(row) > 0 && {
                let weight = self.weight(neighbor);
                // punchcut: allow(bounds-check) a gather
                self.missing[row as usize].fetch_sub(weight, Relaxed) <= weight
            }
    }

    /// If `row` is a core row, takes the other core rows out of `others` and joins them to it.
    fn join_cores(&self, row: u32, others: &mut Vec<u32>) {
        if others.is_empty() || !self.is_core(row) {
            return;
        }
        let mut root = self.sets.root(row);
        others.retain(|&other| {
            self.sets.parent(other) != root && {
                let is_core = self.is_core(other);
                if is_core {
                    root = self.sets.join(root, other);
                }
                !is_core
            }
        });
        if others.is_empty() {
            *others = Vec::new();
        }
    }

    /// Clusters are numbered by their first core rows, and a border row joins the first that reaches it.
    #[inline(never)]
    fn finish(&self, mut put_off: Vec<Vec<u32>>) -> Dbscan {
        let is_core: Vec<bool> = (0..put_off.len() as u32).map(|row| self.is_core(row)).collect();
        prange(&mut put_off).enumerate().cost(10.0).for_each(|(row, others)| {
            self.join_cores(row as u32, others);
        });
        let mut roots: Vec<u32> = (0..)
            .zip(&is_core)
            .map(|(row, &is_core)| if is_core { self.sets.root(row) } else { NOBODY })
            .collect();
        for (row, others) in put_off.into_iter().enumerate() {
            for other in others.into_iter().map(|other| other as usize) {
                let (border, core) = if is_core[row] { (other, row) } else { (row, other) };
                if is_core[core] {
                    roots[border] = roots[border].min(roots[core]);
                }
            }
        }
        let mut numbers = vec![-1; roots.len()];
        let firsts = (0..roots.len()).filter(|&row| roots[row] as usize == row);
        firsts.zip(0..).for_each(|(root, number)| numbers[root] = number);
        let labels = roots.iter().map(|&root| numbers.get(root as usize).copied().unwrap_or(-1));
        Dbscan { labels: labels.collect(), is_core }
    }
}

/// One row's side of its pairs.
struct Links<'a> {
    graph: &'a Graph,
    bound: f64,
    row: u32,
    /// The last known root of its set. Only core rows are in a set with others.
    root: u32,
    put_off: Vec<u32>,
}

impl Reduction for Links<'_> {
    type Output = Vec<u32>;

    const IS_SYMMETRIC: bool = true;

    #[inline(always)]
    fn bound(&self) -> f64 {
        self.bound
    }

    #[inline(always)]
    fn ignores(&self, point: u32) -> bool {
        self.graph.sets.parent(point) == self.root
    }

    #[inline]
    fn offer(&mut self, point: u32, _: f64) {
        let graph = self.graph;
        if graph.credit(self.row, point) & graph.credit(point, self.row) {
            self.root = graph.sets.join(self.root, point);
        } else if graph.weight(self.row) > 0 || graph.weight(point) > 0 {
            if self.put_off.is_empty() {
                self.put_off.reserve(16);
            }
            self.put_off.push(point);
        }
    }

    fn bytes(&self) -> usize {
        self.put_off.capacity() * size_of::<u32>()
    }

    fn finish(mut self) -> Vec<u32> {
        self.graph.join_cores(self.row, &mut self.put_off);
        self.put_off
    }

    #[inline(always)]
    fn is_settled(&mut self, node: usize) -> bool {
        let owner = self.graph.owners.get(node).map_or(NOBODY, |owner| owner.load(Relaxed));
        owner != NOBODY && {
            self.root = self.graph.sets.root(self.root);
            self.graph.sets.root(owner) == self.root
        }
    }

    #[inline(always)]
    fn settle(&mut self, node: usize, points: &[u32]) {
        if points.iter().all(|&point| self.graph.sets.root(point) == self.root)
            && let Some(owner) = self.graph.owners.get(node)
        {
            owner.store(self.root, Relaxed);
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
