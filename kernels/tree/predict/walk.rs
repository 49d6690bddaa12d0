//! Takes many rows down a tree together, a level at a time and without branches, so that their
//! loads overlap.

use punchcut::Unchecked;
use punchcut::simd::fearless_simd::SimdBase;
use punchcut::simd::{Float, Simd, SimdMask, dispatch};

use super::sweep::Sweep;
use crate::tree::{CategorySet, Tree};

/// Marks a target as a leaf, whose node index is in the other bits.
const LEAF: u32 = 1 << 31;
/// Marks a feature as categorical; the threshold's bits are then the index of the set.
const CATEGORICAL: u32 = 1 << 31;
/// How many rows are under way at a time.
const WINDOW: usize = 128;

#[derive(Clone, Copy, Debug)]
struct Fork {
    threshold: f64,
    feature: u32,
    /// Where to go for left, for right and for NaN.
    targets: [u32; 3],
}

impl Fork {
    /// The index of the target for a numeric feature's value.
    #[inline(always)]
    fn direction(&self, value: f64) -> usize {
        usize::from(value > self.threshold) | usize::from(value.is_nan()) << 1
    }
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
    window: Travellers,
    arrived: Travellers,
    leaves: Vec<u32>,
}

/// Rows, and the target that each has come to.
#[derive(Default)]
struct Travellers {
    rows: Vec<u32>,
    targets: Vec<u32>,
    len: usize,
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

    /// The leaf of one row in a tree with no categories. It runs down left children, which follow
    /// their parents, on a guessed branch: that is the way of most zeros of a sparse row.
    #[inline]
    pub(super) fn leaf<F: Float>(&self, row: &[F]) -> u32 {
        let value = |fork: &Fork| -> f64 { row[fork.feature as usize].into() };
        let goes_on = |fork: &Fork| value(fork) <= fork.threshold && fork.targets[0] & LEAF == 0;
        let mut target = 0;
        while let Some(fork) = self.forks[target as usize..].iter().find(|fork| !goes_on(fork)) {
            target = fork.targets[fork.direction(value(fork))];
            if target & LEAF != 0 {
                break;
            }
        }
        target & !LEAF
    }
}

impl Walker {
    /// The leaf of each of `rows` rows. `value(row, feature)` reads them, and is asked only for
    /// rows below `rows` and features of `tree`.
    pub(crate) fn leaves(
        &mut self,
        tree: &Tree,
        rows: usize,
        value: impl Fn(usize, usize) -> f64,
    ) -> &[u32] {
        let routes = tree.routes();
        if routes.category_sets.is_empty() {
            return self.walk(routes, rows, move |row, fork| {
                fork.direction(value(row, fork.feature as usize))
            });
        }
        self.walk(routes, rows, move |row, fork| {
            let x = value(row, (fork.feature & !CATEGORICAL) as usize);
            let is_categorical = fork.feature & CATEGORICAL != 0;
            let set = fork.threshold.to_bits() as usize * usize::from(is_categorical);
            let code = usize::from(super::small_integer(x));
            let is_outside = routes.category_sets[set][code / 64] >> (code % 64) & 1 == 0;
            let is_right = is_categorical & is_outside | !is_categorical & (x > fork.threshold);
            (usize::from(is_right) | usize::from(x.is_nan()) << 1).min(2)
        })
    }

    /// As [`Walker::leaves`], but quicker, for values none of which is NaN.
    pub(super) fn leaves_of_complete(
        &mut self,
        tree: &Tree,
        rows: usize,
        value: impl Fn(usize, usize) -> f64,
    ) -> &[u32] {
        if !tree.category_sets().is_empty() {
            return self.leaves(tree, rows, value);
        }
        self.walk(tree.routes(), rows, move |row, fork| {
            usize::from(value(row, fork.feature as usize) > fork.threshold)
        })
    }

    /// Keeps a window of rows under way, and tops it up as they arrive, so that their values stay
    /// in the first-level cache.
    #[inline(never)]
    fn walk(
        &mut self,
        routes: &Routes,
        rows: usize,
        direction: impl Fn(usize, &Fork) -> usize,
    ) -> &[u32] {
        let forks = routes.forks.as_slice();
        let mut waiting = 0..if forks.is_empty() { 0 } else { rows as u32 };
        self.window.reset(WINDOW);
        self.arrived.reset(rows);
        while self.window.len > 0 || !waiting.is_empty() {
            let Travellers { rows, targets, len } = &mut self.window;
            for ((row, target), next) in
                rows[*len..WINDOW].iter_mut().zip(&mut targets[*len..]).zip(&mut waiting)
            {
                (*row, *target, *len) = (next, 0, *len + 1);
            }
            for (&row, target) in rows[..*len].iter().zip(targets) {
                // SAFETY: the window holds no leaves, and other targets index `forks`.
                let fork = unsafe { forks.at(*target as usize) };
                *target = fork.targets[direction(row as usize, fork)];
            }
            self.window.dismiss(&mut self.arrived);
        }
        self.leaves.clear();
        self.leaves.resize(rows, 0);
        for (&row, target) in
            self.arrived.rows[..self.arrived.len].iter().zip(&self.arrived.targets)
        {
            self.leaves[row as usize] = target & !LEAF;
        }
        &self.leaves
    }
}

impl Travellers {
    /// Empties it, with room for `capacity` and a vector more.
    fn reset(&mut self, capacity: usize) {
        self.rows.resize(capacity + 16, 0);
        self.targets.resize(capacity + 16, 0);
        self.len = 0;
    }

    /// Moves those that have come to a leaf to `arrived`.
    fn dismiss(&mut self, arrived: &mut Self) {
        dispatch!(simd => self.dismiss_on(simd, arrived));
    }

    #[inline(always)]
    fn dismiss_on<S: Simd>(&mut self, simd: S, arrived: &mut Self) {
        let (lanes, len) = (S::u32s::LEN, std::mem::take(&mut self.len));
        for start in (0..len).step_by(lanes) {
            // punchcut: allow(bounds-check) once a vector
            let rows = S::u32s::from_slice(simd, &self.rows[start..start + lanes]);
            // punchcut: allow(bounds-check) once a vector
            let targets = S::u32s::from_slice(simd, &self.targets[start..start + lanes]);
            let (all, at_leaf) =
                ((1 << lanes.min(len - start)) - 1, targets.simd_ge(LEAF).to_bitmask());
            for (list, chosen) in [(&mut *self, all & !at_leaf), (&mut *arrived, all & at_leaf)] {
                let (mask, end) = (S::mask32s::from_bitmask(simd, chosen), list.len);
                // punchcut: allow(bounds-check) a compress cursor
                rows.compress(mask).store_slice(&mut list.rows[end..end + lanes]);
                // punchcut: allow(bounds-check) a compress cursor
                targets.compress(mask).store_slice(&mut list.targets[end..end + lanes]);
                list.len += chosen.count_ones() as usize;
            }
        }
    }
}
