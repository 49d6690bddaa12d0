//! The saved form of a tree: a named array for each field of its nodes.

use serde::{Deserialize, Serialize};

use super::{CategorySet, Node, Tree};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTree {
    features: u32,
    right_child: Vec<i32>,
    feature: Vec<i32>,
    samples: Vec<u32>,
    threshold: Vec<f64>,
    impurity: Vec<f64>,
    weight: Vec<f64>,
    gain: Vec<f64>,
    category_set: Vec<i32>,
    missing_go_to_left: Vec<bool>,
    values: Vec<f64>,
    category_sets: Vec<CategorySet>,
}

impl From<Tree> for StoredTree {
    fn from(Tree { features, nodes, values, category_sets, .. }: Tree) -> Self {
        fn field<T>(nodes: &[Node], read: fn(&Node) -> T) -> Vec<T> {
            nodes.iter().map(read).collect()
        }
        Self {
            features: features as u32,
            right_child: field(&nodes, |node| node.right_child),
            feature: field(&nodes, |node| node.feature),
            samples: field(&nodes, |node| node.n_node_samples),
            threshold: field(&nodes, |node| node.threshold),
            impurity: field(&nodes, |node| node.impurity),
            weight: field(&nodes, |node| node.weighted_n_node_samples),
            gain: field(&nodes, |node| node.gain),
            category_set: field(&nodes, |node| node.category_set),
            missing_go_to_left: field(&nodes, |node| node.missing_go_to_left == 1),
            values,
            category_sets,
        }
    }
}

impl StoredTree {
    fn node(&self, index: usize) -> Option<Node> {
        let leaf = Node::leaf(
            *self.samples.get(index)?,
            *self.weight.get(index)?,
            *self.impurity.get(index)?,
        );
        if self.right_child[index] == -1 {
            return Some(leaf);
        }
        let is_feature = |&&feature: &&i32| (0..self.features.into()).contains(&i64::from(feature));
        let is_set = |&&set: &&i32| set == -1 || (set as usize) < self.category_sets.len();
        Some(Node {
            left_child: i32::try_from(index + 1).ok()?,
            right_child: self.right_child[index],
            feature: *self.feature.get(index).filter(is_feature)?,
            threshold: *self.threshold.get(index).filter(|threshold| !threshold.is_nan())?,
            gain: *self.gain.get(index)?,
            category_set: *self.category_set.get(index).filter(is_set)?,
            missing_go_to_left: u32::from(*self.missing_go_to_left.get(index)?),
            ..leaf
        })
    }
}

impl TryFrom<StoredTree> for Tree {
    type Error = String;

    fn try_from(stored: StoredTree) -> Result<Self, String> {
        let mut tree = Self::empty(stored.features as usize);
        let mut expected = vec![0];
        for index in 0..stored.right_child.len() {
            let node = stored
                .node(index)
                .filter(|_| expected.pop() == Some(index))
                .ok_or_else(|| format!("node {index} of a tree is out of place or incomplete"))?;
            expected.extend(node.children().into_iter().flatten().rev());
            tree.nodes.push(node);
        }
        if !expected.is_empty() {
            return Err("a tree lacks nodes".to_owned());
        }
        if stored.values.is_empty() || !stored.values.len().is_multiple_of(tree.nodes.len()) {
            return Err("the values of a tree do not match its nodes".to_owned());
        }
        Ok(Self { values: stored.values, category_sets: stored.category_sets, ..tree })
    }
}

/// Checks that each of `trees` reads `features` features and has `width` values a node.
pub(crate) fn check_shapes(trees: &[Tree], features: usize, width: usize) -> Result<(), String> {
    if trees.is_empty() || features == 0 {
        return Err("it has no trees or no features".to_owned());
    }
    match trees.iter().position(|tree| (tree.features, tree.width()) != (features, width)) {
        Some(index) => Err(format!("tree {index} has another shape than the model")),
        None => Ok(()),
    }
}
