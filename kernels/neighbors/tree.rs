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
        let mut keyed: Vec<(i64, u32)> = (0..points.len() as u32).map(|point| (0, point)).collect();
        let mut boxes = vec![[0.0; 2]; (2 * points.len().div_ceil(BLOCK) - 1) * points.width];
        let mut blocks = Blocks::new(points.len(), points.width);
        split(points, &mut keyed, &mut boxes, &mut blocks.values);
        Self { blocks, order: keyed.into_iter().map(|(_, point)| point).collect(), boxes }
    }

    /// Offers `reduction` every point within its bound in the slots below `end`, the nearer child first.
    #[inline(always)]
    pub(super) fn search<S: Simd, M: Measure>(
        &self,
        simd: S,
        query: &[f64],
        scale: f64,
        end: usize,
        reduction: &mut impl Reduction,
        stack: &mut Vec<Node>,
    ) {
        stack.push(Node { blocks: self.order.len().div_ceil(BLOCK), ..Node::default() });
        while let Some(mut node) = stack.pop() {
            while node.gap <= reduction.bound()
                && node.first_block * BLOCK < end
                && !reduction.is_settled(node.index)
            {
                if node.blocks == 1 {
                    let keys = self.blocks.keys::<S, M>(simd, node.first_block, query, scale);
                    let (first, within) =
                        (node.first_block * BLOCK, at_most(simd, &keys, reduction.bound()));
                    let points = self.order.get(first..end.min(first + BLOCK)).unwrap_or_default();
                    for slot in ones(within) {
                        let Some(&point) = points.get(slot) else { break };
                        reduction.consider(point, || keys[slot % BLOCK]);
                    }
                    if within != 0 && points.len() == BLOCK {
                        reduction.settle(node.index, points);
                    }
                    break;
                }
                let half = node.blocks / 2;
                if reduction.is_settled(node.index + 1)
                    && reduction.is_settled(node.index + 2 * half)
                {
                    reduction.settle(node.index, &[]);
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

/// Fills the boxes and blocks of one node, dividing its points along the widest feature of a sample.
fn split<F: Float>(
    points: &Rows<'_, F>,
    keyed: &mut [(i64, u32)],
    boxes: &mut [[f64; 2]],
    blocks: &mut [[f64; BLOCK]],
) {
    let (own, below) = boxes.split_at_mut(points.width);
    own.fill([f64::INFINITY, f64::NEG_INFINITY]);
    for (slot, &(_, point)) in keyed.iter().step_by(keyed.len().div_ceil(BLOCK)).enumerate() {
        for (([low, high], feature), value) in
            own.iter_mut().zip(&mut *blocks).zip(points.widened(point as usize))
        {
            (*low, *high) = (low.at_most(value), high.at_least(value));
            if keyed.len() <= BLOCK {
                feature[slot % BLOCK] = value;
            }
        }
    }
    if keyed.len() <= BLOCK {
        return;
    }
    let widest = (0..own.len())
        .max_by(|&a, &b| (own[a][1] - own[a][0]).total_cmp(&(own[b][1] - own[b][0])))
        .unwrap_or(0);
    for (key, point) in &mut *keyed {
        // An integer in the order of the floats, which is quicker to compare.
        let bits = f64::to_bits(points.row(*point as usize)[widest].into()) as i64;
        *key = bits ^ (bits >> 63 & i64::MAX);
    }
    let (half, nanos) = (keyed.len().div_ceil(BLOCK) / 2, 20.0 * keyed.len() as f64);
    keyed.select_nth_unstable_by_key(half * BLOCK, |keyed| keyed.0);
    let (keyed, boxes, blocks) = (
        keyed.split_at_mut(half * BLOCK),
        below.split_at_mut((2 * half - 1) * points.width),
        blocks.split_at_mut(half * points.width),
    );
    prange([(keyed.0, &mut *boxes.0, blocks.0), (keyed.1, &mut *boxes.1, blocks.1)])
        .cost(nanos)
        .for_each(|(keyed, boxes, blocks)| split(points, keyed, boxes, blocks));
    for ((own, left), right) in own.iter_mut().zip(boxes.0).zip(boxes.1) {
        *own = [left[0].at_most(right[0]), left[1].at_least(right[1])];
    }
}
