//! Takes many rows down a tree together, a level at a time and without branches, so that their
//! loads overlap.

use super::sweep::Sweep;
use crate::tree::{CategorySet, Tree};

/// Marks a target as a leaf, whose node index is in the other bits.
const LEAF: u32 = 1 << 31;
/// Marks a feature as categorical; the threshold's bits are then the index of the set.
const CATEGORICAL: u32 = 1 << 31;

#[derive(Clone, Copy, Debug)]
struct Fork {
    threshold: f64,
    feature: u32,
    /// Where to go for left, for right and for NaN.
    targets: [u32; 3],
}

/// A tree's splits, laid out for prediction.
#[derive(Clone, Debug)]
pub(crate) struct Routes {
    forks: Vec<Fork>,
    category_sets: Vec<CategorySet>,
    pub(super) sweep: Option<Sweep>,
}

/// The scratch of a walk.
#[derive(Default)]
pub(crate) struct Walker {
    /// A row, and the fork that it has come to.
    travelling: Vec<[u32; 2]>,
    leaves: Vec<u32>,
}

impl Routes {
    pub(crate) fn new(tree: &Tree) -> Self {
        let mut forks = 0;
        let target = |(index, node): (u32, &crate::tree::Node)| {
            forks += u32::from(node.children().is_some());
            if node.children().is_some() { forks - 1 } else { LEAF | index }
        };
        let targets: Vec<u32> = (0..).zip(tree.nodes()).map(target).collect();
        let forks = tree.nodes().iter().filter_map(|node| {
            let [left, right] = node.children()?.map(|child| targets[child]);
            let targets = [left, right, if node.missing_go_to_left == 1 { left } else { right }];
            let feature = node.feature as u32;
            Some(match u64::try_from(node.category_set) {
                Ok(set) => {
                    Fork { threshold: f64::from_bits(set), feature: feature | CATEGORICAL, targets }
                }
                Err(_) => Fork { threshold: node.threshold, feature, targets },
            })
        });
        let category_sets = tree.category_sets().to_vec();
        Self { forks: forks.collect(), category_sets, sweep: Sweep::new(tree) }
    }
}

impl Walker {
    /// The leaf of each of `rows` rows, whose features `value(row, feature)` reads.
    pub(crate) fn leaves(
        &mut self,
        tree: &Tree,
        rows: usize,
        value: impl Fn(usize, usize) -> f64,
    ) -> &[u32] {
        let routes = tree.routes();
        self.leaves.clear();
        self.leaves.resize(rows, 0);
        if routes.category_sets.is_empty() {
            self.walk(&routes.forks, |row, fork| {
                let x = value(row, fork.feature as usize);
                usize::from(x > fork.threshold) | usize::from(x.is_nan()) << 1
            });
        } else {
            self.walk(&routes.forks, |row, fork| {
                let x = value(row, (fork.feature & !CATEGORICAL) as usize);
                let is_categorical = fork.feature & CATEGORICAL != 0;
                let set = fork.threshold.to_bits() as usize * usize::from(is_categorical);
                let code = usize::from(super::small_integer(x));
                let is_outside = routes.category_sets[set][code / 64] >> (code % 64) & 1 == 0;
                let is_right = is_categorical & is_outside | !is_categorical & (x > fork.threshold);
                (usize::from(is_right) | usize::from(x.is_nan()) << 1).min(2)
            });
        }
        &self.leaves
    }

    #[inline(always)]
    fn walk(&mut self, forks: &[Fork], direction: impl Fn(usize, &Fork) -> usize) {
        let leaves = self.leaves.as_mut_slice();
        self.travelling.clear();
        self.travelling.extend((0..leaves.len() as u32).map(|row| [row, 0]));
        let mut travelling = if forks.is_empty() { &mut [] } else { &mut self.travelling[..] };
        while !travelling.is_empty() {
            let mut kept = 0;
            for index in 0..travelling.len() {
                let [row, at] = travelling[index];
                let fork = &forks[at as usize];
                let target = fork.targets[direction(row as usize, fork)];
                leaves[row as usize] = target & !LEAF;
                travelling[kept] = [row, target];
                kept += usize::from(target & LEAF == 0);
            }
            travelling = &mut travelling[..kept];
        }
    }
}
