//! `BisectingKMeans`: one cluster is split in two by k-means until there are enough.

use ndarray::{Array1, Array2, Axis};
use punchcut::prelude::*;
use punchcut::simd::dispatch;
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use super::centers::Centers;
use super::lloyd::{Outcome, Samples};
use super::{Init, KMeansParams, inertia, measure, measure_points, validate_centers};
use crate::Error;
use crate::model::{Matrix, Monitor, Real, Rng, Saved, check_room, ensure};
use crate::neighbors::Euclidean;
use crate::neighbors::points::Points;
use crate::neighbors::rows::Rows;

/// Which cluster is split next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BisectingStrategy {
    /// The one with the largest sum of squared distances.
    #[default]
    BiggestInertia,
    /// The one with the most weight.
    LargestCluster,
}

/// The parameters of [`BisectingKMeans`]. Those of k-means say how each split is made.
pub type BisectingKMeansParams = KMeansParams<BisectingStrategy>;

/// A tree of centres. A row goes down to the nearer child of each node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BisectingKMeans {
    /// The centre of each node; the root is first.
    nodes: Array2<f64>,
    /// The first of each node's two children, which follow one another; 0 for a leaf.
    children: Vec<usize>,
    labels: Vec<u32>,
    inertia: f64,
}

struct Leaf {
    node: usize,
    rows: Vec<u32>,
    cost: f64,
    /// Whether it has two rows with weight, and then its score.
    rank: (bool, f64),
}

impl BisectingKMeansParams {
    /// The default is [`BisectingStrategy::BiggestInertia`].
    pub fn bisecting_strategy(self, strategy: BisectingStrategy) -> Self {
        Self { strategy, ..self }
    }

    /// Clusters the rows of `x`.
    ///
    /// # Errors
    /// If a parameter or an input is refused, as given first centres are.
    pub fn fit<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<BisectingKMeans, Error> {
        let is_drawn = !matches!(self.init, Init::Centers(_));
        ensure(is_drawn, "init", "a set of centres", "k-means++ or random rows")?;
        self.on_present_rows(
            &Points::for_fit(x.into())?,
            sample_weight,
            |points, weights| self.grow(points, weights),
            |model, points| {
                measure_points(points, None, model.nodes.view(), |_, nodes| {
                    Ok(model.clusters_of(model.descend(points, nodes, &self.monitor)?))
                })
            },
            |model| &mut model.labels,
        )
    }

    fn grow(&self, points: &Points<'_>, weights: Option<&[f64]>) -> Result<BisectingKMeans, Error> {
        let (frame, count) = (points.frame::<Euclidean>(), self.n_clusters);
        check_room::<[f64; 4]>("the centres", &[count, points.width()])?;
        check_room::<u8>("a copy of x", &[2, points.bytes()])?;
        let mut rng = Rng::seed_from_u64(self.random_state);
        let mut split = |rows: &[u32], parts: usize, done: usize| {
            let selected = (rows.len() < points.len()).then(|| points.select(rows));
            let weights: Option<Vec<f64>> =
                weights.map(|weights| rows.iter().map(|&row| weights[row as usize]).collect());
            let samples =
                Samples::new(selected.as_ref().unwrap_or(points), weights.as_deref(), &frame);
            let report = |_, _| self.monitor.report(done, count);
            self.best_run(&samples.packed(), parts, &mut rng, &report)
        };
        let mut root = Leaf {
            node: 0,
            rows: (0..points.len() as u32).collect(),
            cost: 0.0,
            rank: (true, 0.0),
        };
        let (mut nodes, mut children) =
            (Rows { values: frame.center.clone().into(), width: points.width() }, vec![0]);
        if count == 1 {
            let whole = split(&root.rows, 1, 1)?;
            (nodes, root.cost) = (whole.centers, whole.totals.cost());
        }
        let mut leaves = vec![root];
        for done in 1..count {
            let next = (0..leaves.len()).reduce(|best, leaf| {
                if leaves[leaf].rank > leaves[best].rank { leaf } else { best }
            });
            let parent = leaves.swap_remove(next.unwrap_or(0));
            let halves = split(&parent.rows, 2, done)?;
            let first = children.len();
            leaves.extend([0, 1].map(|side| self.half(&parent, &halves, side, first, weights)));
            children[parent.node] = first;
            children.extend([0, 0]);
            nodes.values.to_mut().extend_from_slice(&halves.centers.values);
        }
        let inertia = leaves.iter().map(|leaf| leaf.cost).sum::<f64>() / frame.scale / frame.scale;
        let mut labels = vec![0; points.len()];
        for leaf in leaves {
            leaf.rows.iter().for_each(|&row| labels[row as usize] = leaf.node as u32);
        }
        let model =
            BisectingKMeans { nodes: nodes.into_array(), children, labels: Vec::new(), inertia };
        Ok(BisectingKMeans { labels: model.clusters_of(labels), ..model })
    }

    /// One side of a split, whose sides are the nodes from `first` on.
    fn half(
        &self,
        parent: &Leaf,
        halves: &Outcome,
        side: usize,
        first: usize,
        weights: Option<&[f64]>,
    ) -> Leaf {
        // Which side a row is on cannot be foreseen, so no branch depends on it.
        let (mut rows, mut count) = (vec![0; parent.rows.len()], 0);
        for (&row, &label) in parent.rows.iter().zip(&halves.labels) {
            rows[count] = row;
            count += usize::from(label as usize == side);
        }
        rows.truncate(count);
        rows.shrink_to_fit();
        let sums = halves.totals.clusters[side];
        let score = match self.strategy {
            BisectingStrategy::BiggestInertia => sums.cost,
            BisectingStrategy::LargestCluster => sums.weight,
        };
        let has_weight = |row: &&u32| weights.is_none_or(|weights| weights[**row as usize] > 0.0);
        let rank = (rows.iter().filter(has_weight).nth(1).is_some(), score);
        Leaf { node: first + side, rows, cost: sums.cost, rank }
    }
}

impl BisectingKMeans {
    /// The default parameters for `n_clusters` clusters.
    pub fn params(n_clusters: usize) -> BisectingKMeansParams {
        KMeansParams::new(n_clusters, BisectingStrategy::default())
    }

    /// The leaves from left to right, which is the order of the clusters.
    fn leaves(&self) -> Vec<usize> {
        let (mut leaves, mut stack) = (Vec::new(), vec![0]);
        while let Some(node) = stack.pop() {
            match self.children[node] {
                0 => leaves.push(node),
                first => stack.extend([first + 1, first]),
            }
        }
        leaves
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.nodes.ncols()
    }

    /// The number of centres.
    pub fn n_clusters(&self) -> usize {
        self.nodes.nrows().div_ceil(2)
    }

    /// One centre a row.
    pub fn centers(&self) -> Array2<f64> {
        self.nodes.select(Axis(0), &self.leaves())
    }

    /// The cluster of each row of the fit.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The weighted sum of the squared distances from the rows of the fit to their centres.
    pub fn inertia(&self) -> f64 {
        self.inertia
    }

    /// The leaf that each row reaches.
    ///
    /// # Errors
    /// If `x` is not finite or of another width.
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<u32>, Error> {
        measure(x.into(), None, self.nodes.view(), |samples, nodes| {
            Ok(self.clusters_of(self.descend(samples.points, nodes, &Monitor::watching())?).into())
        })
    }

    /// The negative of the inertia of `x`.
    ///
    /// # Errors
    /// As [`Self::predict`], or if the weights are refused.
    pub fn score<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<f64, Error> {
        measure(x.into(), sample_weight, self.nodes.view(), |samples, nodes| {
            Ok(-inertia(
                samples,
                nodes,
                &self.descend(samples.points, nodes, &Monitor::watching())?,
            ))
        })
    }

    /// The distance from each row to each centre.
    ///
    /// # Errors
    /// As [`Self::predict`].
    pub fn transform<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array2<F>, Error> {
        measure(x.into(), None, self.centers().view(), |_, centers| {
            centers.distances(&Monitor::watching())
        })
    }

    /// The node at which each row ends.
    fn descend(
        &self,
        points: &Points<'_>,
        nodes: &Centers<'_>,
        monitor: &Monitor,
    ) -> Result<Vec<u32>, Error> {
        const ROWS: usize = 256;
        let nanos = ROWS as f64 * (30.0 + (points.stored() / points.len().max(1)) as f64);
        let mut leaves = vec![0; points.len()];
        prange(leaves.par_chunks_mut(ROWS)).enumerate().cost(nanos).try_for_each(|(part, leaves)| {
            dispatch!(simd => for (row, leaf) in (part * ROWS..).zip(leaves) {
                // punchcut: allow(bounds-check) once a node, whose index comes from the tree
                while let first @ 1.. = self.children[*leaf as usize] {
                    let mut keys = [nodes.key(simd, row, first), nodes.key(simd, row, first + 1)];
                    if keys == [f64::INFINITY; 2] {
                        keys = [first, first + 1].map(|node| nodes.far_distance(row, node));
                    }
                    *leaf = first as u32 + u32::from(keys[1] < keys[0]);
                }
            });
            monitor.poll_at(part, nanos)
        })?;
        Ok(leaves)
    }

    fn clusters_of(&self, leaves: Vec<u32>) -> Vec<u32> {
        let mut clusters = vec![0; self.children.len()];
        self.leaves().into_iter().zip(0..).for_each(|(node, cluster)| clusters[node] = cluster);
        leaves.into_iter().map(|leaf| clusters[leaf as usize]).collect()
    }
}

impl Saved for BisectingKMeans {
    const KIND: &'static str = "BisectingKMeans";

    fn validate(&self) -> Result<(), String> {
        validate_centers(self.nodes.view())?;
        let (count, mut has_parent) = (self.nodes.nrows(), vec![false; self.nodes.nrows()]);
        let mut inner = self.children.iter().enumerate().filter(|(_, first)| **first != 0);
        let is_tree = inner.all(|(node, &first)| {
            node < first
                && first < count - 1
                && (first..first + 2).all(|child| !std::mem::replace(&mut has_parent[child], true))
        });
        if self.children.len() == count && is_tree {
            Ok(())
        } else {
            Err("its nodes are not a tree".to_owned())
        }
    }
}
