//! The growth of a tree, depth first or best first, for any way of finding splits.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::{CategorySet, Node, Tree};
use crate::model::{Error, Monitor};

/// How a node's rows are divided.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Split {
    /// The feature that is tested.
    pub feature: usize,
    /// Values up to this go left. It is infinite if only missing values go right.
    pub threshold: f64,
    /// For a categorical feature, the codes that go left; the threshold then means nothing.
    pub categories: Option<CategorySet>,
    /// Where NaN goes. If the node has none, to the side with more rows.
    pub missing_go_to_left: bool,
    /// How many rows go left.
    pub left_samples: usize,
    /// How much it lowers weight × impurity.
    pub gain: f64,
}

/// The checked limits of one tree.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub(crate) features: usize,
    pub(crate) max_features: usize,
    pub(crate) max_depth: usize,
    pub(crate) max_leaves: Option<usize>,
    pub(crate) min_samples_split: usize,
    pub(crate) min_samples_leaf: usize,
    pub(crate) min_weight_fraction_leaf: f64,
    pub(crate) min_impurity_decrease: f64,
    pub(crate) ccp_alpha: f64,
    /// Empty if no feature is constrained.
    pub(crate) monotonic: Vec<i8>,
}

impl Limits {
    #[inline]
    pub(crate) fn direction(&self, feature: usize) -> i8 {
        self.monotonic.get(feature).copied().unwrap_or(0)
    }
}

/// The range that monotonic constraints leave to a node's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) lower: f64,
    pub(crate) upper: f64,
}

impl Bounds {
    pub(crate) const NONE: Self = Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY };

    pub(crate) fn clip(self, value: f64) -> f64 {
        value.max(self.lower).min(self.upper)
    }

    /// The bounds of children with these values, split on a feature constrained to `direction`.
    pub(crate) fn of_children(self, direction: i8, [left, right]: [f64; 2]) -> [Self; 2] {
        let middle = self.clip(left).midpoint(self.clip(right));
        let (below, above) = (Self { upper: middle, ..self }, Self { lower: middle, ..self });
        match direction {
            0 => [self; 2],
            1.. => [below, above],
            _ => [above, below],
        }
    }
}

pub(crate) struct Summary {
    pub(crate) samples: usize,
    pub(crate) weight: f64,
    pub(crate) impurity: f64,
    pub(crate) is_pure: bool,
}

/// What growth asks of a splitter.
pub(crate) trait Grower {
    /// A node that may still be split.
    type Open;

    fn describe(&mut self, open: &Self::Open, value: &mut [f64]) -> Summary;
    fn search(&mut self, open: &mut Self::Open, weight: f64, bounds: Bounds) -> Option<Split>;
    /// If `is_final`, neither child will be searched.
    fn divide(&mut self, open: Self::Open, split: &Split, is_final: bool) -> [Self::Open; 2];
    /// `open` stays a leaf.
    fn close(&mut self, open: Self::Open, node: usize);
}

/// An item that is ordered by its rank alone.
pub(super) struct Ranked<T> {
    pub(super) rank: f64,
    pub(super) item: T,
}

impl<T> Ord for Ranked<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.total_cmp(&other.rank)
    }
}

impl<T> PartialOrd for Ranked<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Ranked<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Ranked<T> {}

/// A leaf that has a split.
struct Bud<O> {
    open: O,
    node: usize,
    depth: usize,
    bounds: Bounds,
    split: Split,
}

struct Growth<'a, G: Grower> {
    grower: &'a mut G,
    limits: &'a Limits,
    width: usize,
    tree: Tree,
    buds: BinaryHeap<Ranked<Bud<G::Open>>>,
    /// How many rows have reached their leaf.
    settled: usize,
}

/// Grows a tree with `width` values a node. The second result maps the numbers that
/// [`Grower::close`] was given to the tree's leaves.
pub(crate) fn grow<G: Grower>(
    grower: &mut G,
    root: G::Open,
    width: usize,
    limits: &Limits,
    monitor: &Monitor,
) -> Result<(Tree, Vec<u32>), Error> {
    const ROWS_BETWEEN_REPORTS: usize = 1 << 16;
    let tree = Tree::empty(limits.features);
    let mut growth = Growth { grower, limits, width, tree, buds: BinaryHeap::new(), settled: 0 };
    let is_pure = growth.add(&root);
    let (rows, mut unreported) = (growth.tree.nodes[0].n_node_samples as usize, 0);
    growth.examine(root, 0, 0, Bounds::NONE, is_pure);
    while let Some(Ranked { item: bud, .. }) = growth.buds.pop() {
        unreported += growth.tree.nodes[bud.node].n_node_samples as usize;
        if limits.max_leaves.is_some_and(|most| growth.tree.n_leaves() >= most) {
            growth.close(bud.open, bud.node);
        } else {
            growth.split(bud);
        }
        if unreported >= ROWS_BETWEEN_REPORTS {
            unreported = 0;
            monitor.report(growth.settled, rows)?;
        }
    }
    monitor.report(rows, rows)?;
    Ok(growth.tree.pruned(limits.ccp_alpha))
}

impl<G: Grower> Growth<'_, G> {
    /// Appends a leaf, and says whether it is pure.
    fn add(&mut self, open: &G::Open) -> bool {
        let start = self.tree.values.len();
        self.tree.values.resize(start + self.width, 0.0);
        let summary = self.grower.describe(open, &mut self.tree.values[start..]);
        self.tree.nodes.push(Node::leaf(summary.samples as u32, summary.weight, summary.impurity));
        summary.is_pure
    }

    fn close(&mut self, open: G::Open, node: usize) {
        self.settled += self.tree.nodes[node].n_node_samples as usize;
        self.grower.close(open, node);
    }

    fn examine(
        &mut self,
        mut open: G::Open,
        node: usize,
        depth: usize,
        bounds: Bounds,
        ends: bool,
    ) {
        let (limits, nodes) = (self.limits, &self.tree.nodes);
        let least_gain = limits.min_impurity_decrease * nodes[0].weighted_n_node_samples;
        let may_split = !ends && nodes[node].n_node_samples as usize >= limits.min_samples_split;
        let weight = nodes[node].weighted_n_node_samples;
        let found = may_split.then(|| self.grower.search(&mut open, weight, bounds)).flatten();
        match found.filter(|split| split.gain >= least_gain) {
            Some(split) => {
                let rank = if limits.max_leaves.is_some() { split.gain } else { node as f64 };
                self.buds.push(Ranked { rank, item: Bud { open, node, depth, bounds, split } });
            }
            None => self.close(open, node),
        }
    }

    fn split(&mut self, Bud { open, node, depth, bounds, split }: Bud<G::Open>) {
        let (limits, left) = (self.limits, self.tree.nodes.len());
        let right_samples = self.tree.nodes[node].n_node_samples as usize - split.left_samples;
        let is_final = depth + 1 >= limits.max_depth
            || limits.max_leaves.is_some_and(|most| self.tree.n_leaves() + 1 >= most)
            || split.left_samples.max(right_samples) < limits.min_samples_split;
        self.tree.nodes[node] = Node {
            left_child: left as i32,
            right_child: left as i32 + 1,
            feature: split.feature as i32,
            threshold: split.threshold,
            gain: split.gain,
            category_set: split.categories.map_or(-1, |_| self.tree.category_sets.len() as i32),
            missing_go_to_left: split.missing_go_to_left.into(),
            ..self.tree.nodes[node]
        };
        self.tree.category_sets.extend(split.categories);
        let children = self.grower.divide(open, &split, is_final);
        let are_pure = children.each_ref().map(|child| self.add(child));
        let bounds = self.constrain(left, bounds, limits.direction(split.feature));
        for (side, child) in children.into_iter().enumerate() {
            self.examine(child, left + side, depth + 1, bounds[side], is_final || are_pure[side]);
        }
    }

    /// Clips the values of the last two nodes to their bounds, and returns those. A constrained
    /// tree has one value a node, or the shares of two classes.
    fn constrain(&mut self, left: usize, bounds: Bounds, direction: i8) -> [Bounds; 2] {
        if self.limits.monotonic.is_empty() {
            return [bounds; 2];
        }
        let (width, values) = (self.width, &mut self.tree.values[left * self.width..]);
        let bounds = bounds.of_children(direction, [values[width - 1], values[2 * width - 1]]);
        for (value, bounds) in values.chunks_exact_mut(width).zip(bounds) {
            value[width - 1] = bounds.clip(value[width - 1]);
            if let [negative, positive] = value {
                *negative = 1.0 - *positive;
            }
        }
        bounds
    }
}
