//! `AgglomerativeClustering`: the two nearest clusters merge until one is left.

mod complete_graph;
mod linkages;
mod outliers;
mod pairs;
mod sparse_graph;

use std::collections::BinaryHeap;

use ndarray::{Array1, ArrayView2};
use punchcut::prelude::*;
use serde::{Deserialize, Serialize};

use super::disjoint_sets::DisjointSets;
use crate::Error;
use crate::model::{Monitor, Real, Saved, check_room, ensure};
use crate::neighbors::blocks::BLOCK;
use crate::neighbors::metric::Measure;
use crate::neighbors::points::Points;
use crate::neighbors::rows::Rows;
use crate::neighbors::{Euclidean, Metric};
use outliers::Outliers;

/// How far apart two clusters are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// By how much merging them adds to the sum of squares; for [`Euclidean`] only.
    #[default]
    Ward,
    /// The mean distance between their rows.
    Average,
    /// The largest.
    Complete,
    /// The smallest.
    Single,
}

/// The parameters of [`AgglomerativeClustering`].
#[derive(Clone, Debug)]
#[must_use]
pub struct AgglomerativeClusteringParams {
    linkage: Linkage,
    metric: Metric,
    connectivity: Option<Vec<[u32; 2]>>,
    monitor: Monitor,
}

/// The whole tree of merges. The rows are nodes `0..n`, and merge `i` makes node `n + i`.
///
/// ```
/// use ndarray::array;
/// use punchcut_kernels::cluster::{AgglomerativeClustering, Linkage};
///
/// let x = array![[0.0], [1.0], [5.0]];
/// let tree = AgglomerativeClustering::params().linkage(Linkage::Single).fit(&x)?;
/// assert_eq!((tree.children(), tree.distances()), (&[[0, 1], [2, 3]][..], &[1.0, 4.0][..]));
/// assert_eq!(tree.labels(2)?, array![0, 0, 1]);
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgglomerativeClustering {
    children: Vec<[usize; 2]>,
    distances: Vec<f64>,
    n_connected_components: usize,
}

/// A row of each of the two clusters, and their distance in the frame's scale.
type Merge = ([u32; 2], f64);

impl AgglomerativeClusteringParams {
    /// The default is [`Linkage::Ward`].
    pub fn linkage(self, linkage: Linkage) -> Self {
        Self { linkage, ..self }
    }

    /// The default is [`Euclidean`].
    pub fn metric(self, metric: impl Into<Metric>) -> Self {
        Self { metric: metric.into(), ..self }
    }

    /// Lets clusters merge only along these pairs of rows. Separate components are linked at their nearest rows.
    pub fn connectivity(self, edges: impl Into<Vec<[u32; 2]>>) -> Self {
        Self { connectivity: Some(edges.into()), ..self }
    }

    /// Is told of the merges done.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Builds the tree of the rows of `x`.
    ///
    /// # Errors
    /// If a parameter or an input is refused, or the distances of all pairs are needed and do not fit in memory.
    pub fn fit<'a, F: Real>(
        &self,
        x: impl Into<ArrayView2<'a, F>>,
    ) -> Result<AgglomerativeClustering, Error> {
        let rows = Points::for_fit(x.into().into())?;
        ensure(
            self.linkage != Linkage::Ward || self.metric == Euclidean.into(),
            "metric",
            self.metric.member(),
            "Euclidean for Ward's linkage",
        )?;
        if let Some(edge) = self
            .connectivity
            .iter()
            .flatten()
            .find(|edge| edge.iter().any(|&row| row as usize >= rows.len()))
        {
            return Err(Error::argument(
                "connectivity",
                format_args!("holding {edge:?}"),
                format_args!("rows below {}", rows.len()),
            ));
        }
        build(self.metric, self, &rows)
    }
}

#[fused(M in Metric, dispatch)]
fn build(
    _metric: M,
    params: &AgglomerativeClusteringParams,
    points: &Points<'_>,
) -> Result<AgglomerativeClustering, Error> {
    check_room::<[f64; 2]>(
        "two copies of x",
        &[points.len().next_multiple_of(BLOCK), points.width()],
    )?;
    let (frame, mut values) = (points.frame::<M>(), Vec::with_capacity(points.stored()));
    let outliers = frame.has_outliers.then(|| Outliers::new(points, frame.scale));
    for row in 0..points.len() {
        let point = points.dense(row);
        if M::IS_ANGULAR && point.iter().all(|&value| value == 0.0) {
            let name = format_args!("x[{row}]");
            return Err(Error::argument(name, "all zeros", "a direction, for the cosine"));
        }
        match outliers {
            Some(outliers) => values.extend(point.iter().map(|&value| outliers.place(value))),
            // Moved to the origin, centroids keep their digits.
            None => values.extend(M::placed(&point, &frame)),
        }
    }
    let placed = Rows { values: values.into(), width: points.width() };
    let (merges, components) = match &params.connectivity {
        Some(edges) => sparse_graph::merges::<M>(placed, edges, params.linkage, &params.monitor)?,
        None => (complete_graph::merges::<M>(&placed, params.linkage, &params.monitor)?, 1),
    };
    let restore =
        |distance| outliers.map_or(distance / frame.scale, |outliers| outliers.restore(distance));
    Ok(AgglomerativeClustering::from_merges(&merges, &restore, components))
}

impl AgglomerativeClustering {
    /// The default parameters.
    pub fn params() -> AgglomerativeClusteringParams {
        AgglomerativeClusteringParams {
            linkage: Linkage::Ward,
            metric: Euclidean.into(),
            connectivity: None,
            monitor: Monitor::default(),
        }
    }

    fn from_merges(
        merges: &[Merge],
        restore: &dyn Fn(f64) -> f64,
        n_connected_components: usize,
    ) -> Self {
        let leaves = merges.len() + 1;
        let (sets, mut nodes) = (DisjointSets::new(leaves), (0..leaves).collect::<Vec<_>>());
        let children = merges.iter().zip(leaves..).map(|(&(rows, _), parent)| {
            let [a, b] = rows.map(|row| nodes[sets.root(row) as usize]);
            nodes[sets.join(rows[0], rows[1]) as usize] = parent;
            [a.min(b), a.max(b)]
        });
        Self {
            children: children.collect(),
            distances: merges.iter().map(|merge| restore(merge.1)).collect(),
            n_connected_components,
        }
    }

    /// The two nodes of each merge.
    pub fn children(&self) -> &[[usize; 2]] {
        &self.children
    }

    /// The distance of each merge.
    pub fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// How many separate parts the connectivity graph had.
    pub fn n_connected_components(&self) -> usize {
        self.n_connected_components
    }

    /// How many clusters are left if none merge at `threshold` or beyond.
    pub fn n_clusters_at(&self, threshold: f64) -> usize {
        1 + self.distances.iter().filter(|&&distance| distance >= threshold).count()
    }

    /// The cluster of each row when `n_clusters` are left.
    ///
    /// # Errors
    /// If that is 0, or more than the rows.
    pub fn labels(&self, n_clusters: usize) -> Result<Array1<u32>, Error> {
        let leaves = self.children.len() + 1;
        ensure(
            (1..=leaves).contains(&n_clusters),
            "n_clusters",
            n_clusters,
            format_args!("1 to n_samples={leaves}"),
        )?;
        // Numbered by their places in a heap, the clusters get scikit-learn's labels.
        let mut tops = BinaryHeap::from([2 * leaves - 2]);
        for &[first, second] in self.children.iter().rev().take(n_clusters - 1) {
            tops.push(first);
            tops.peek_mut().into_iter().for_each(|mut top| *top = second);
        }
        let mut labels = vec![0; 2 * leaves - 1];
        tops.into_iter().zip(0..).for_each(|(node, label)| labels[node] = label);
        for (merge, children) in self.children[..leaves - n_clusters].iter().enumerate().rev() {
            children.iter().for_each(|&child| labels[child] = labels[leaves + merge]);
        }
        labels.truncate(leaves);
        Ok(labels.into())
    }
}

impl Saved for AgglomerativeClustering {
    const KIND: &'static str = "AgglomerativeClustering";

    fn validate(&self) -> Result<(), String> {
        let leaves = self.children.len() + 1;
        let is_tree = self
            .children
            .iter()
            .zip(leaves..)
            .all(|(children, parent)| children.iter().all(|&child| child < parent));
        if is_tree && self.distances.len() == self.children.len() {
            Ok(())
        } else {
            Err("its merges are not a tree".to_owned())
        }
    }
}
