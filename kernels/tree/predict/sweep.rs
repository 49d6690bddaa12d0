//! Prediction for small trees: every split is tested on a tile of rows at once, with SIMD.
//!
//! A row is labelled with the leftmost leaf below the node that it has come to. In preorder, each
//! split relabels those of its rows that go right, and at the end the label is the row's leaf.

use punchcut::simd::{Float, Lanes, Simd, Vector};

use crate::tree::Tree;

/// The rows of a tile.
pub(super) const TILE: usize = 128;
/// With more leaves, walking down is cheaper than testing every split.
const MAX_LEAVES: usize = 64;
/// How many vectors of labels stay in registers.
const REGISTERS: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Test {
    threshold: f64,
    /// The largest `f32` that is not above the threshold.
    narrow_threshold: f32,
    feature: u32,
    from: f32,
    to: f32,
    missing_go_to_left: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Sweep {
    first_leaf: f32,
    tests: Vec<Test>,
}

impl Sweep {
    pub(super) fn new(tree: &Tree) -> Option<Self> {
        if tree.n_leaves() > MAX_LEAVES || !tree.category_sets().is_empty() {
            return None;
        }
        let nodes = tree.nodes();
        let leftmost = |node: usize| {
            (node + nodes[node..].iter().take_while(|node| node.children().is_some()).count())
                as f32
        };
        let tests = nodes.iter().filter_map(|node| {
            let [from, to] = node.children()?.map(leftmost);
            let nearest = node.threshold as f32;
            let is_above = f64::from(nearest) > node.threshold;
            Some(Test {
                threshold: node.threshold,
                narrow_threshold: if is_above { nearest.next_down() } else { nearest },
                feature: node.feature as u32,
                from,
                to,
                missing_go_to_left: node.missing_go_to_left == 1,
            })
        });
        Some(Self { first_leaf: leftmost(0), tests: tests.collect() })
    }

    pub(super) fn features(&self) -> impl Iterator<Item = usize> {
        self.tests.iter().map(|test| test.feature as usize)
    }

    /// Writes the leaf of each row of `tile`, which has an array for each feature.
    #[inline(always)]
    pub(super) fn run<S: Simd, F: Float>(&self, simd: S, tile: &[[F; TILE]], leaves: &mut [u32]) {
        let (lanes, zero) = (Vector::<S, F>::LEN, Vector::splat(simd, F::from_f64(0.0)));
        let mut labels = [F::from_f64(0.0); TILE];
        for start in (0..TILE).step_by(REGISTERS * lanes) {
            let mut held = [zero.constant(self.first_leaf.into()); REGISTERS];
            for test in &self.tests {
                let x = &tile[test.feature as usize][start..start + REGISTERS * lanes];
                let is_narrow = size_of::<F>() == 4;
                let threshold = zero.constant(if is_narrow {
                    test.narrow_threshold.into()
                } else {
                    test.threshold
                });
                let (from, to) = (zero.constant(test.from.into()), zero.constant(test.to.into()));
                if test.missing_go_to_left {
                    for (index, label) in held.iter_mut().enumerate() {
                        let is_right = threshold.less(Vector::load(simd, &x[index * lanes..]));
                        *label = Vector::select(label.equal(from) & is_right, to, *label);
                    }
                } else {
                    for (index, label) in held.iter_mut().enumerate() {
                        let is_left = Vector::load(simd, &x[index * lanes..]).less_equal(threshold);
                        *label = Vector::select(label.equal(from) & !is_left, to, *label);
                    }
                }
            }
            for (index, label) in held.into_iter().enumerate() {
                label.store(&mut labels[start + index * lanes..]);
            }
        }
        for (leaf, label) in leaves.iter_mut().zip(labels) {
            *leaf = super::small_integer(label.into()).into();
        }
    }
}
