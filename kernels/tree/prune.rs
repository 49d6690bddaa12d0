//! Minimal cost-complexity pruning.

use std::collections::BinaryHeap;

use super::grow::Ranked;
use super::{Node, Tree};

/// What [`Tree::pruning_path`] returns.
#[derive(Clone, Debug, PartialEq)]
pub struct PruningPath {
    /// 0, and then each `ccp_alpha` at which a subtree is cut, ascending.
    pub ccp_alphas: Vec<f64>,
    /// The weighted mean impurity of the leaves that remain at each.
    pub impurities: Vec<f64>,
}

impl Tree {
    /// The steps in which a rising `ccp_alpha` cuts this tree back to its root.
    pub fn pruning_path(&self) -> PruningPath {
        let total = self.nodes[0].weighted_n_node_samples;
        let leaves = self.nodes.iter().filter(|node| node.children().is_none());
        let mut impurity =
            leaves.map(|leaf| leaf.impurity * leaf.weighted_n_node_samples / total).sum();
        let mut path = PruningPath { ccp_alphas: vec![0.0], impurities: vec![impurity] };
        for Ranked { rank: alpha, item: splits } in self.links().1.into_sorted_vec() {
            impurity += alpha * splits;
            path.ccp_alphas.push(alpha);
            path.impurities.push(impurity);
        }
        path
    }

    /// The alpha at which each node would become a leaf, and the groups of splits that fall
    /// together, each with its alpha and size.
    ///
    /// A split takes with it the groups below that would outlast it, so one pass from the leaves
    /// up finds what repeatedly cutting the weakest link does.
    fn links(&self) -> (Vec<f64>, BinaryHeap<Ranked<f64>>) {
        let total = self.nodes[0].weighted_n_node_samples;
        let mut alphas = vec![0.0; self.nodes.len()];
        let mut below: Vec<BinaryHeap<Ranked<f64>>> = Vec::new();
        below.resize_with(self.nodes.len(), BinaryHeap::new);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let Some([left, right]) = node.children() else { continue };
            let mut groups = std::mem::take(&mut below[left]);
            groups.append(&mut std::mem::take(&mut below[right]));
            let (mut gain, mut splits) = (node.gain / total, 1.0);
            while let Some(group) = groups.peek().filter(|group| group.rank >= gain / splits) {
                (gain, splits) = (gain + group.rank * group.item, splits + group.item);
                groups.pop();
            }
            alphas[index] = gain / splits;
            groups.push(Ranked { rank: alphas[index], item: splits });
            below[index] = groups;
        }
        (alphas, below.swap_remove(0))
    }

    /// The tree in preorder and pruned at `alpha`, with the node that each old one is now part of.
    /// Of the old order it needs only that parents come before their children.
    pub(super) fn pruned(self, alpha: f64) -> (Self, Vec<u32>) {
        let alphas = (alpha > 0.0).then(|| self.links().0);
        let (width, mut tree) = (self.width(), Self::empty(self.features));
        tree.nodes.reserve_exact(self.nodes.len());
        tree.values.reserve_exact(self.values.len());
        let mut moved = vec![u32::MAX; self.nodes.len()];
        let mut pending = vec![(0, None)];
        while let Some((old, right_of)) = pending.pop() {
            let (mut node, new) = (self.nodes[old], tree.nodes.len());
            moved[old] = new as u32;
            if let Some(parent) = right_of {
                let parent: &mut Node = &mut tree.nodes[parent];
                parent.right_child = new as i32;
            }
            match node.children() {
                Some([left, right]) if alphas.as_ref().is_none_or(|alphas| alphas[old] > alpha) => {
                    node.left_child = new as i32 + 1;
                    pending.extend([(right, Some(new)), (left, None)]);
                }
                _ => {
                    node = Node::leaf(
                        node.n_node_samples,
                        node.weighted_n_node_samples,
                        node.impurity,
                    );
                }
            }
            tree.nodes.push(node);
            tree.values.extend_from_slice(&self.values[old * width..][..width]);
        }
        for (old, node) in self.nodes.iter().enumerate() {
            for child in node.children().into_iter().flatten() {
                if moved[child] == u32::MAX {
                    moved[child] = moved[old];
                }
            }
        }
        (Self { category_sets: self.category_sets, ..tree }, moved)
    }
}
