//! The growth of a tree, depth first or best first, for any way of finding splits.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::{CategorySet, Node, Tree};
use crate::model::memory::reserve;
use crate::model::{Error, Monitor, check_room};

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

impl Split {
    /// A split of a node of `rows` rows, none of which lacks the numeric `feature`.
    #[inline]
    pub(crate) fn complete(
        feature: usize,
        threshold: f64,
        [left_samples, rows]: [usize; 2],
        gain: f64,
    ) -> Self {
        let missing_go_to_left = 2 * left_samples > rows;
        Self { feature, threshold, categories: None, missing_go_to_left, left_samples, gain }
    }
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

/// A leaf that may still be split.
struct Bud<O> {
    open: O,
    node: usize,
    depth: usize,
    bounds: Bounds,
    /// Whether it is pure, or a limit keeps it a leaf.
    is_final: bool,
}

struct Growth<'a, G: Grower> {
    grower: &'a mut G,
    limits: &'a Limits,
    monitor: &'a Monitor,
    width: usize,
    tree: Tree,
    /// How many rows have reached their leaf.
    settled: usize,
    /// How many have been divided since the last report.
    unreported: usize,
}

/// Grows a tree with `width` values a node. If its nodes had to be put in order or pruned, the
/// second result maps the numbers that [`Grower::close`] was given to its leaves.
pub(crate) fn grow<G: Grower>(
    grower: &mut G,
    root: G::Open,
    width: usize,
    limits: &Limits,
    monitor: &Monitor,
) -> Result<(Tree, Option<Vec<u32>>), Error> {
    let tree = Tree::empty(limits.features);
    let mut growth = Growth { grower, limits, monitor, width, tree, settled: 0, unreported: 0 };
    let is_final = growth.add(&root);
    let root = Bud { open: root, node: 0, depth: 0, bounds: Bounds::NONE, is_final };
    match limits.max_leaves {
        Some(most) => growth.best_first(root, most)?,
        None => growth.depth_first(root)?,
    }
    monitor.report(growth.settled, growth.settled)?;
    let mut tree = growth.tree;
    if limits.max_leaves.is_some() || limits.ccp_alpha > 0.0 {
        check_room::<u8>("a copy of a tree", &[tree.bytes()])?;
        let (tree, moved) = tree.pruned(limits.ccp_alpha);
        return Ok((tree, Some(moved)));
    }
    tree.nodes.shrink_to_fit();
    tree.values.shrink_to_fit();
    Ok((tree, None))
}

impl<G: Grower> Growth<'_, G> {
    /// Leaves the nodes in preorder: a right child is set aside until its sibling's subtree is done.
    fn depth_first(&mut self, mut bud: Bud<G::Open>) -> Result<(), Error> {
        let (mut waiting, mut values) = (Vec::new(), Vec::new());
        loop {
            if let Some(split) = self.search(&mut bud) {
                let parent = bud.node;
                let [left, right] = self.split(bud, &split)?;
                reserve("the values of a tree's nodes", &mut values, self.width)?;
                values.extend(self.tree.values.drain(right.node * self.width..));
                waiting.push((parent, self.tree.nodes.remove(right.node), right));
                bud = left;
                continue;
            }
            self.close(bud);
            let Some((parent, node, right)) = waiting.pop() else { return Ok(()) };
            bud = Bud { node: self.tree.nodes.len(), ..right };
            self.tree.nodes[parent].right_child = bud.node as i32;
            reserve("the values of a tree's nodes", &mut self.tree.values, self.width)?;
            self.tree.nodes.push(node);
            self.tree.values.extend(values.drain(values.len() - self.width..));
        }
    }

    fn best_first(&mut self, root: Bud<G::Open>, most_leaves: usize) -> Result<(), Error> {
        let mut ranked = BinaryHeap::new();
        let offer = |growth: &mut Self, ranked: &mut BinaryHeap<_>, mut bud| match growth
            .search(&mut bud)
        {
            Some(split) => ranked.push(Ranked { rank: split.gain, item: (bud, split) }),
            None => growth.close(bud),
        };
        offer(self, &mut ranked, root);
        while let Some(Ranked { item: (bud, split), .. }) = ranked.pop() {
            if self.tree.n_leaves() >= most_leaves {
                self.close(bud);
            } else {
                self.split(bud, &split)?.into_iter().for_each(|bud| offer(self, &mut ranked, bud));
            }
        }
        Ok(())
    }

    /// Appends a leaf, and says whether it is pure.
    fn add(&mut self, open: &G::Open) -> bool {
        let start = self.tree.values.len();
        self.tree.values.resize(start + self.width, 0.0);
        let summary = self.grower.describe(open, &mut self.tree.values[start..]);
        self.tree.nodes.push(Node::leaf(summary.samples as u32, summary.weight, summary.impurity));
        summary.is_pure
    }

    fn close(&mut self, Bud { open, node, .. }: Bud<G::Open>) {
        self.settled += self.tree.nodes[node].n_node_samples as usize;
        self.grower.close(open, node);
    }

    #[inline(always)]
    fn search(&mut self, bud: &mut Bud<G::Open>) -> Option<Split> {
        let (limits, nodes) = (self.limits, &self.tree.nodes);
        if bud.is_final || (nodes[bud.node].n_node_samples as usize) < limits.min_samples_split {
            return None;
        }
        let least_gain = limits.min_impurity_decrease * nodes[0].weighted_n_node_samples;
        let weight = nodes[bud.node].weighted_n_node_samples;
        self.grower
            .search(&mut bud.open, weight, bud.bounds)
            .filter(|split| split.gain >= least_gain)
    }

    /// Appends the two children.
    #[inline(always)]
    fn split(&mut self, bud: Bud<G::Open>, split: &Split) -> Result<[Bud<G::Open>; 2], Error> {
        const ROWS_BETWEEN_REPORTS: usize = 1 << 16;
        let Bud { open, node, depth, bounds, .. } = bud;
        let (limits, left) = (self.limits, self.tree.nodes.len());
        // A search reads each row's features, and a node holds a value for each class.
        let searched =
            self.tree.nodes[node].n_node_samples as usize * limits.max_features.div_ceil(16);
        self.unreported += searched + self.width;
        if self.unreported >= ROWS_BETWEEN_REPORTS {
            self.unreported = 0;
            self.monitor.report(self.settled, self.tree.nodes[0].n_node_samples as usize)?;
        }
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

        reserve("the values of a tree's nodes", &mut self.tree.values, 2 * self.width)?;
        reserve("the nodes of a tree", &mut self.tree.nodes, 2)?;
        let [first, second] = self.grower.divide(open, split, is_final);
        let are_pure = [self.add(&first), self.add(&second)];
        let bounds = self.constrain(left, bounds, limits.direction(split.feature));
        let bud = |open, side: usize| Bud {
            open,
            node: left + side,
            depth: depth + 1,
            bounds: bounds[side],
            is_final: is_final || are_pure[side],
        };
        Ok([bud(first, 0), bud(second, 1)])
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
