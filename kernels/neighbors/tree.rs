//! A k-d tree whose leaves are [`Blocks`].

use std::borrow::Cow;

use punchcut::prelude::*;
use punchcut::simd::{Float, Lanes, Simd};

use super::blocks::{BLOCK, Blocks, at_most, ones};
use super::metric::Measure;
use super::reduction::Reduction;
use super::rows::Rows;
use crate::model::{Error, Monitor};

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
    pub(super) fn new<F: Float>(points: &Rows<'_, F>, monitor: &Monitor) -> Result<Self, Error> {
        let mut keyed: Vec<(i64, u32)> = (0..points.len() as u32).map(|point| (0, point)).collect();
        let mut boxes = vec![[0.0; 2]; (2 * points.len().div_ceil(BLOCK) - 1) * points.width];
        let mut blocks = Blocks::new(points.len(), points.width);
        split(points, &mut keyed, &mut boxes, &mut blocks.values, monitor)?;
        Ok(Self { blocks, order: keyed.into_iter().map(|(_, point)| point).collect(), boxes })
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
            while node.gap <= reduction.bound() {
                if node.blocks == 1 {
                    self.offer_leaf::<S, M>(simd, node.first_block, BLOCK, query, scale, reduction);
                    break;
                }
                let half = node.blocks / 2;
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

    /// Offers the reduction of each point in `leaf` the points in earlier slots that are within
    /// its bound. They walk the tree together, and share one bound.
    #[inline(always)]
    pub(super) fn search_earlier<S: Simd, M: Measure>(
        &self,
        simd: S,
        leaf: usize,
        queries: &[Cow<'_, [f64]>],
        scale: f64,
        reductions: &mut [impl Reduction],
    ) {
        let Some((bound, width)) =
            reductions.first().zip(queries.first()).map(|(a, b)| (a.bound(), b.len()))
        else {
            return;
        };
        // punchcut: allow(bounds-check) once a node
        let box_of = |index: usize| &self.boxes[index * width..][..width];
        // The later child comes first, so the first leaf to be reached is `leaf` itself.
        let (mut stack, mut own) = (vec![(0, 0, self.order.len().div_ceil(BLOCK))], None);
        while let Some((index, first_block, blocks)) = stack.pop() {
            let is_far = |own| box_gap::<M>(box_of(own), box_of(index), scale) > bound;
            if first_block > leaf || own.is_some_and(is_far) {
                continue;
            }
            // Where the whole leaf is settled, its first point speaks for all.
            let (half, [first, ..]) = (blocks / 2, &mut *reductions) else { return };
            if let Some(own) = own {
                if !first.is_settled(own) {
                    first.settle(own, self.points(leaf));
                }
                if blocks > 1 && first.is_settled(index + 1) && first.is_settled(index + 2 * half) {
                    first.settle(index, &[]);
                }
                if first.is_settled(own) && first.is_settled(index) {
                    continue;
                }
            }
            if blocks > 1 {
                stack.push((index + 1, first_block, half));
                stack.push((index + 2 * half, first_block + half, blocks - half));
                continue;
            }
            own.get_or_insert(index);
            let gaps = self.blocks.gaps::<M>(leaf, box_of(index), scale);
            for slot in ones(at_most(simd, &gaps, bound)) {
                let Some((query, reduction)) = queries.get(slot).zip(reductions.get_mut(slot))
                else {
                    break;
                };
                if !reduction.is_settled(index) {
                    let slots = if first_block == leaf { slot } else { BLOCK };
                    self.offer_leaf::<S, M>(simd, first_block, slots, query, scale, reduction);
                }
            }
        }
    }

    #[inline(always)]
    fn points(&self, leaf: usize) -> &[u32] {
        self.order.chunks(BLOCK).nth(leaf).unwrap_or_default()
    }

    /// Offers `reduction` the points within its bound in the first `slots` of `leaf`.
    #[inline(always)]
    fn offer_leaf<S: Simd, M: Measure>(
        &self,
        simd: S,
        leaf: usize,
        slots: usize,
        query: &[f64],
        scale: f64,
        reduction: &mut impl Reduction,
    ) {
        let (keys, points) =
            (self.blocks.keys::<S, M>(simd, leaf, query, scale), self.points(leaf));
        for slot in ones(at_most(simd, &keys, reduction.bound()) & ((1 << slots) - 1)) {
            let Some(&point) = points.get(slot) else { break };
            reduction.consider(point, || keys[slot % BLOCK]);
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

/// No pair of points from these boxes has a lower key.
#[inline(always)]
fn box_gap<M: Measure>(a: &[[f64; 2]], b: &[[f64; 2]], scale: f64) -> f64 {
    let sides = a.iter().zip(b).map(|(a, b)| (a[0] - b[1]).at_least(b[0] - a[1]).at_least(0.0));
    sides.fold(0.0, |gap, side| gap + M::term(side * scale))
}

/// Fills the boxes and blocks of one node, dividing its points along the widest feature of a sample.
fn split<F: Float>(
    points: &Rows<'_, F>,
    keyed: &mut [(i64, u32)],
    boxes: &mut [[f64; 2]],
    blocks: &mut [[f64; BLOCK]],
    monitor: &Monitor,
) -> Result<(), Error> {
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
        return Ok(());
    }
    if keyed.len() > 1 << 14 {
        monitor.poll()?;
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
        .try_for_each(|(keyed, boxes, blocks)| split(points, keyed, boxes, blocks, monitor))?;
    for ((own, left), right) in own.iter_mut().zip(boxes.0).zip(boxes.1) {
        *own = [left[0].at_most(right[0]), left[1].at_least(right[1])];
    }
    Ok(())
}
