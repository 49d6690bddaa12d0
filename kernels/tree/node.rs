//! One fitted tree, as every model here stores it.

use std::sync::OnceLock;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::predict::Routes;
use super::stored::StoredTree;

/// A bit for each of 256 category codes; a set bit sends its category left.
pub type CategorySet = [u64; 4];

/// A packed record. The fields that scikit-learn has too carry its names.
#[derive(Clone, Copy, Debug, PartialEq, punchcut::Record)]
#[repr(C)]
pub struct Node {
    /// The index of the left child, or -1 in a leaf.
    pub left_child: i32,
    /// The index of the right child, or -1 in a leaf.
    pub right_child: i32,
    /// The feature that is tested, or -2 in a leaf.
    pub feature: i32,
    /// How many training rows came here.
    pub n_node_samples: u32,
    /// Values up to this go left. It is infinite where only missing values go right.
    pub threshold: f64,
    /// The criterion's impurity; 0 in a histogram-boosted tree.
    pub impurity: f64,
    /// The weight of the training rows; in a histogram-boosted tree, their hessian.
    pub weighted_n_node_samples: f64,
    /// How much the split lowers weight × impurity.
    pub gain: f64,
    /// For a categorical split an index into [`Tree::category_sets`], and otherwise -1.
    pub category_set: i32,
    /// 1 if NaN goes left, and otherwise 0.
    pub missing_go_to_left: u32,
}

impl Node {
    pub(crate) fn leaf(samples: u32, weight: f64, impurity: f64) -> Self {
        Self {
            left_child: -1,
            right_child: -1,
            feature: -2,
            n_node_samples: samples,
            threshold: -2.0,
            impurity,
            weighted_n_node_samples: weight,
            gain: 0.0,
            category_set: -1,
            missing_go_to_left: 0,
        }
    }

    /// The left and right child, unless this is a leaf.
    pub fn children(&self) -> Option<[usize; 2]> {
        (self.left_child >= 0).then_some([self.left_child as usize, self.right_child as usize])
    }
}

/// A fitted tree. Its nodes are in preorder: each is followed by its left subtree, then its right.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "StoredTree", try_from = "StoredTree")]
pub struct Tree {
    pub(super) features: usize,
    pub(super) nodes: Vec<Node>,
    pub(crate) values: Vec<f64>,
    pub(super) category_sets: Vec<CategorySet>,
    pub(super) routes: OnceLock<Routes>,
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        (self.features, &self.nodes, &self.values, &self.category_sets)
            == (other.features, &other.nodes, &other.values, &other.category_sets)
    }
}

impl Tree {
    pub(super) fn empty(features: usize) -> Self {
        Self {
            features,
            nodes: Vec::new(),
            values: Vec::new(),
            category_sets: Vec::new(),
            routes: OnceLock::new(),
        }
    }

    /// The nodes; the first is the root.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// A row for each node: its prediction for each output, or the share of each class of each.
    pub fn values(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.nodes.len(), self.width()), &self.values)
            .expect("each node has as many values")
    }

    /// The sets that categorical splits refer to.
    pub fn category_sets(&self) -> &[CategorySet] {
        &self.category_sets
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.features
    }

    /// The number of leaves.
    pub fn n_leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The number of splits on the longest path.
    pub fn depth(&self) -> usize {
        self.depths().into_iter().max().unwrap_or(0)
    }

    /// Each feature's share of the gain of all splits; zeros if nothing was gained.
    pub fn feature_importances(&self) -> Vec<f64> {
        let mut gains = vec![0.0; self.features];
        self.add_gains(&mut gains);
        shares(gains)
    }

    pub(crate) fn add_gains(&self, gains: &mut [f64]) {
        for node in self.nodes.iter().filter(|node| node.children().is_some()) {
            gains[node.feature as usize] += node.gain;
        }
    }

    /// Roughly the memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.nodes[..]) + size_of_val(&self.values[..])
    }

    pub(crate) fn width(&self) -> usize {
        self.values.len() / self.nodes.len()
    }

    pub(super) fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            for child in node.children().into_iter().flatten() {
                depths[child] = depths[index] + 1;
            }
        }
        depths
    }

    pub(super) fn routes(&self) -> &Routes {
        self.routes.get_or_init(|| Routes::new(self))
    }
}

/// `amounts` divided by their sum, if that is positive.
pub(crate) fn shares(mut amounts: Vec<f64>) -> Vec<f64> {
    let total: f64 = amounts.iter().sum();
    if total > 0.0 {
        amounts.iter_mut().for_each(|amount| *amount /= total);
    }
    amounts
}
