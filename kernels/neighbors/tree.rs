//! A k-d tree whose leaves are [`Blocks`].

use punchcut::prelude::*;
use punchcut::simd::{Float, Lanes, Simd};

use super::blocks::{BLOCK, Blocks, at_most, ones};
use super::metric::Measure;
use super::reduction::Reduction;
use super::rows::Rows;

/// A node is a range of blocks, and its children are the two halves. Nodes are stored depth first,
/// so a node's left child follows it, and its right child follows that child's `2 blocks - 1` nodes.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    blocks: Blocks,
    /// The point in each slot.
    pub(super) order: Vec<u32>,
    /// For each node, the lowest and highest value of each feature.
    boxes: Vec<[f64; 2]>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    index: usize,
    first_block: usize,
    blocks: usize,
    /// No point in it has a lower key.
    gap: f64,
}

impl Tree {
    pub(super) fn new<F: Float>(points: &Rows<'_, F>) -> Self {
        let mut keyed: Vec<(f64, u32)> =
            (0..points.len() as u32).map(|point| (0.0, point)).collect();
        let mut boxes = vec![
            [f64::INFINITY, f64::NEG_INFINITY];
            (2 * points.len().div_ceil(BLOCK) - 1) * points.width
        ];
        split(points, &mut keyed, &mut boxes);
        let mut blocks = Blocks::new(points.len(), points.width);
        keyed
            .iter()
            .enumerate()
            .for_each(|(slot, &(_, point))| blocks.set(slot, points.widened(point as usize)));
        Self { blocks, order: keyed.into_iter().map(|(_, point)| point).collect(), boxes }
    }

    /// Offers `reduction` every point within its bound, the nearer child first.
    #[inline(always)]
    pub(super) fn search<S: Simd, M: Measure>(
        &self,
        simd: S,
        query: &[f64],
        scale: f64,
        reduction: &mut impl Reduction,
        stack: &mut Vec<Node>,
    ) {
        stack.push(Node { blocks: self.order.len().div_ceil(BLOCK), ..Node::default() });
        while let Some(mut node) = stack.pop() {
            while node.gap <= reduction.bound() && !reduction.is_settled(node.index) {
                if node.blocks == 1 {
                    let keys = self.blocks.keys::<S, M>(simd, node.first_block, query, scale);
                    let within = at_most(simd, &keys, reduction.bound());
                    for slot in ones(within) {
                        if let Some(&point) = self
                            .order
                            .get(node.first_block * BLOCK + slot)
                            .filter(|_| keys[slot % BLOCK] <= reduction.bound())
                        {
                            reduction.offer(point, keys[slot % BLOCK]);
                        }
                    }
                    if within.count_ones() as usize == BLOCK {
                        reduction.settle(node.index);
                    }
                    break;
                }
                let half = node.blocks / 2;
                if reduction.is_settled(node.index + 1)
                    && reduction.is_settled(node.index + 2 * half)
                {
                    reduction.settle(node.index);
                    break;
                }
                let left = self.node::<M>(node.index + 1, node.first_block, half, query, scale);
                let right = self.node::<M>(
                    node.index + 2 * half,
                    node.first_block + half,
                    node.blocks - half,
                    query,
                    scale,
                );
                let far;
                (node, far) = if left.gap <= right.gap { (left, right) } else { (right, left) };
                if far.gap <= reduction.bound() {
                    stack.push(far);
                }
            }
        }
    }

    /// The gap is rounded as a key is, so it never exceeds the key of a point inside.
    #[inline(always)]
    fn node<M: Measure>(
        &self,
        index: usize,
        first_block: usize,
        blocks: usize,
        query: &[f64],
        scale: f64,
    ) -> Node {
        let mut gap = 0.0;
        // punchcut: allow(bounds-check) once a node
        for (&[low, high], &value) in self.boxes[index * query.len()..].iter().zip(query) {
            gap += M::term((value - value.at_least(low).at_most(high)) * scale);
        }
        Node { index, first_block, blocks, gap }
    }
}

/// Fills the boxes of one node and all below it, dividing its points along its widest feature.
fn split<F: Float>(points: &Rows<'_, F>, keyed: &mut [(f64, u32)], boxes: &mut [[f64; 2]]) {
    let (own, below) = boxes.split_at_mut(points.width);
    for &(_, point) in &*keyed {
        for ([low, high], value) in own.iter_mut().zip(points.widened(point as usize)) {
            (*low, *high) = (
                if value < *low { value } else { *low },
                if value > *high { value } else { *high },
            );
        }
    }
    if keyed.len() <= BLOCK {
        return;
    }
    let widest = (0..own.len())
        .max_by(|&a, &b| (own[a][1] - own[a][0]).total_cmp(&(own[b][1] - own[b][0])))
        .unwrap_or(0);
    keyed.iter_mut().for_each(|(key, point)| *key = points.row(*point as usize)[widest].into());
    let (half, nanos) = (keyed.len().div_ceil(BLOCK) / 2, 30.0 * keyed.len() as f64);
    keyed.select_nth_unstable_by(half * BLOCK, |a, b| a.0.total_cmp(&b.0));
    let (keyed, boxes) =
        (keyed.split_at_mut(half * BLOCK), below.split_at_mut((2 * half - 1) * points.width));
    prange([(keyed.0, boxes.0), (keyed.1, boxes.1)])
        .cost(nanos)
        .for_each(|(keyed, boxes)| split(points, keyed, boxes));
}
