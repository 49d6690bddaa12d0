//! `BisectingKMeans`: one cluster is split in two by k-means until there are enough.

use ndarray::{Array2, ArrayView2, Axis};
use punchcut::prelude::*;
use punchcut::simd::Float;
use punchcut::threads;
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use super::kmeans::{Clustering, KMeansParams, distances};
use super::lloyd::Samples;
use super::seeding::Init;
use crate::Error;
use crate::model::{Rng, Saved, check_weights, ensure};
use crate::neighbors::Euclidean;
use crate::neighbors::metric::Measure;
use crate::neighbors::rows::{Frame, Rows};

/// Which cluster is split next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BisectingStrategy {
    /// The one with the largest sum of squared distances.
    #[default]
    BiggestInertia,
    /// The one with the most weight.
    LargestCluster,
}

/// The parameters of [`BisectingKMeans`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BisectingKMeansParams {
    kmeans: KMeansParams,
    strategy: BisectingStrategy,
}

/// A tree of centres. A row goes down to the nearer child of each node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BisectingKMeans {
    /// The centre of each node; the root is first.
    nodes: Array2<f64>,
    /// The first of each node's two children, which follow one another; 0 for a leaf.
    children: Vec<usize>,
    training: Clustering,
}

struct Leaf {
    node: usize,
    /// Its rows of positive weight.
    rows: Vec<usize>,
    score: f64,
}

impl BisectingKMeansParams {
    /// The default is [`BisectingStrategy::BiggestInertia`].
    pub fn strategy(self, strategy: BisectingStrategy) -> Self {
        Self { strategy, ..self }
    }

    /// Clusters the rows of `x`.
    ///
    /// # Errors
    /// As [`KMeansParams::fit`], or if the first centres are given.
    pub fn fit<F: Float>(
        &self,
        x: ArrayView2<'_, F>,
        sample_weight: Option<&[f64]>,
    ) -> Result<BisectingKMeans, Error> {
        ensure(
            !matches!(self.kmeans.init, Init::Centers(_)),
            "init",
            "a set of centres",
            "k-means++ or random rows",
        )?;
        threads::install(|| {
            let rows = self.kmeans.check(x, sample_weight)?;
            let (frame, weight) =
                (Frame::of(&rows), |row: usize| sample_weight.map_or(1.0, |weights| weights[row]));
            let (mut centers, mut children, mut rng) =
                (frame.center.clone(), vec![0], Rng::seed_from_u64(self.kmeans.seed));
            let mut leaves = vec![Leaf {
                node: 0,
                rows: (0..rows.len()).filter(|&row| weight(row) > 0.0).collect(),
                score: 0.0,
            }];
            if self.kmeans.n_clusters == 1 {
                centers = self
                    .kmeans
                    .best_run(
                        &Samples::new(&rows, sample_weight, frame.clone()),
                        1,
                        &mut rng,
                        |_, _| Ok(()),
                    )?
                    .centers
                    .values
                    .into_owned();
            }
            for done in 1..self.kmeans.n_clusters {
                let rank = |leaf: &Leaf| (leaf.rows.len() > 1, leaf.score);
                let next = (0..leaves.len()).reduce(|best, leaf| {
                    if rank(&leaves[leaf]) > rank(&leaves[best]) { leaf } else { best }
                });
                let parent = leaves.swap_remove(next.unwrap_or(0));
                let mut values = Vec::with_capacity(parent.rows.len() * rows.width);
                parent.rows.iter().for_each(|&row| values.extend_from_slice(rows.row(row)));
                let (part, weights) = (
                    Rows { values: values.into(), width: rows.width },
                    parent.rows.iter().map(|&row| weight(row)).collect::<Vec<_>>(),
                );
                let report = |_, _| self.kmeans.monitor.report(done, self.kmeans.n_clusters);
                let halves = self.kmeans.best_run(
                    &Samples::new(&part, Some(&weights), frame.clone()),
                    2,
                    &mut rng,
                    report,
                )?;

                let mut pair = [0, 1].map(|side| Leaf {
                    node: children.len() + side,
                    rows: Vec::new(),
                    score: 0.0,
                });
                for ((&row, weight), &(side, key)) in
                    parent.rows.iter().zip(weights).zip(&halves.assignment)
                {
                    pair[side as usize].rows.push(row);
                    pair[side as usize].score +=
                        if self.strategy == BisectingStrategy::BiggestInertia {
                            weight * key
                        } else {
                            weight
                        };
                }
                children[parent.node] = children.len();
                children.extend([0, 0]);
                centers.extend_from_slice(&halves.centers.values);
                leaves.extend(pair);
            }
            let nodes = Array2::from_shape_fn((children.len(), rows.width), |(node, feature)| {
                centers[node * rows.width + feature]
            });
            let model = BisectingKMeans {
                nodes,
                children,
                training: Clustering { labels: Vec::new(), inertia: 0.0 },
            };
            Ok(BisectingKMeans { training: model.descend(&rows, sample_weight), ..model })
        })
    }
}

impl BisectingKMeans {
    /// `kmeans` gives the number of clusters, and how each split is made.
    pub fn params(kmeans: KMeansParams) -> BisectingKMeansParams {
        BisectingKMeansParams { kmeans, strategy: BisectingStrategy::default() }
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

    /// One centre a row.
    pub fn centers(&self) -> Array2<f64> {
        self.nodes.select(Axis(0), &self.leaves())
    }

    /// The clusters of the rows of the fit.
    pub fn training(&self) -> &Clustering {
        &self.training
    }

    /// The leaf that each row reaches.
    ///
    /// # Errors
    /// If `x` is not finite or of another width, or the weights are refused.
    pub fn predict<F: Float>(
        &self,
        x: ArrayView2<'_, F>,
        sample_weight: Option<&[f64]>,
    ) -> Result<Clustering, Error> {
        check_weights(sample_weight, x.nrows())?;
        Ok(self.descend(&Rows::for_prediction(x, self.nodes.ncols())?, sample_weight))
    }

    fn descend<F: Float>(&self, rows: &Rows<'_, F>, weights: Option<&[f64]>) -> Clustering {
        let (nodes, mut labels) = (Rows::of(self.nodes.view()), vec![0; self.children.len()]);
        self.leaves().into_iter().zip(0..).for_each(|(node, label)| labels[node] = label);
        let scale = Frame::of(&nodes).scale;
        let assignment =
            prange(rows.values.par_chunks(rows.width)).cost(3.0 * rows.width as f64).map(|row| {
                let at = |node: usize| (node, Euclidean::key(row, nodes.row(node), scale));
                let mut reached = at(0);
                while let first @ 1.. = self.children[reached.0] {
                    let (left, right) = (at(first), at(first + 1));
                    reached = if right.1 < left.1 { right } else { left };
                }
                (labels[reached.0], reached.1)
            });
        let costs = assignment
            .iter()
            .enumerate()
            .map(|(row, assigned)| weights.map_or(1.0, |weights| weights[row]) * assigned.1);
        Clustering::new(&assignment, costs.sum(), scale)
    }

    /// The distance from each row to each centre.
    ///
    /// # Errors
    /// If `x` is not finite or of another width.
    pub fn transform<F: Float>(&self, x: ArrayView2<'_, F>) -> Result<Array2<F>, Error> {
        distances(x, self.centers().view())
    }
}

impl Saved for BisectingKMeans {
    const KIND: &'static str = "BisectingKMeans";

    fn validate(&self) -> Result<(), String> {
        Rows::for_fit(self.nodes.view())
            .map_err(|error| format!("its centres are invalid ({error})"))?;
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
