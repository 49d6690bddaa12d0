//! Grows a tree from histograms.
//!
//! The rows are dealt into a shard for each thread. At a split each thread divides its own rows and
//! adds the smaller child's into its own histogram, so threads meet once a split.

use std::ops::Range;

use punchcut::threads;
use rand::SeedableRng;

use super::accumulate::{Block, accumulate, combine, histogram_len};
use super::gradients::Record;
use super::matrix::PANEL;
use super::partition::Partition;
use super::split::{Search, SplitRules};
use super::{BinnedMatrix, Gradients, Hessians, Interactions};
use crate::model::{Error, Monitor, Rng, check_room};
use crate::tree::grow::{Bounds, Grower, Limits, Summary, grow};
use crate::tree::split::{draw, on_threads};
use crate::tree::{Split, Tree};

/// Rows are dealt in runs of this many, so that a node of sorted data is still spread evenly.
const DEAL: usize = 2048;
/// Fewer rows than this do not earn a shard.
const SHARD_ROWS: usize = 4 * DEAL;
/// Below this many cells, a node is quicker on one thread than merged from several.
const SHARED_CELLS: usize = 60_000;

#[derive(Default)]
struct Shard {
    rows: Vec<u32>,
    spare: Vec<u32>,
    block: Block,
    histogram: Vec<i64>,
}

/// A node that may still be split.
pub(crate) struct Open {
    /// Its rows in each shard.
    ranges: Vec<Range<usize>>,
    total: Record,
    /// Empty if it will not be searched.
    histogram: Vec<i64>,
    /// The left side of the split that was found.
    left: Record,
    /// The distinct features that its ancestors test.
    path: Vec<usize>,
}

/// Grows trees on binned data, and keeps its buffers from tree to tree.
pub(crate) struct BinnedPlanter<'a> {
    x: &'a BinnedMatrix,
    limits: &'a Limits,
    interactions: &'a Interactions,
    rules: SplitRules,
    gradients: Gradients,
    rng: Rng,
    shards: Vec<Shard>,
    unused: Vec<Vec<i64>>,
    leaves: Vec<(u32, Vec<Range<usize>>)>,
}

/// Takes a shard's rows and its range of a node, and returns the range to add to the histogram.
type Select<'a> = &'a (dyn Fn(&mut Shard, &mut Range<usize>) -> Range<usize> + Sync);

impl<'a> BinnedPlanter<'a> {
    pub(crate) fn new(
        x: &'a BinnedMatrix,
        limits: &'a Limits,
        interactions: &'a Interactions,
    ) -> Self {
        let threads = threads::count();
        let has_panels_for_all = limits.features >= 2 * threads * PANEL;
        let shards = if has_panels_for_all { 1 } else { (x.rows() / SHARD_ROWS).clamp(1, threads) };
        Self {
            x,
            limits,
            interactions,
            rules: SplitRules::default(),
            gradients: Gradients::default(),
            rng: Rng::seed_from_u64(0),
            shards: std::iter::repeat_with(Shard::default).take(shards).collect(),
            unused: Vec::new(),
            leaves: Vec::new(),
        }
    }

    /// Takes the derivatives for the next tree.
    pub(crate) fn load(
        &mut self,
        gradients: &[f64],
        hessians: Hessians<'_>,
        weights: Option<&[f64]>,
    ) -> Result<(), Error> {
        self.gradients.pack(gradients, hessians, weights)
    }

    /// Grows a tree on the ascending `rows`, with the rules that `rules` makes of their hessian.
    pub(crate) fn grow(
        &mut self,
        rows: &[u32],
        seed: u64,
        monitor: &Monitor,
        rules: impl FnOnce(f64) -> SplitRules,
    ) -> Result<Tree, Error> {
        let count = self.shards.len();
        if self.unused.is_empty() {
            // Each leaf that may still be split has a histogram, and so has each shard.
            let Limits { max_leaves, max_depth, min_samples_leaf, features, .. } = *self.limits;
            let by_depth = 2_usize.saturating_pow(max_depth.min(64) as u32);
            let open = max_leaves.map_or(max_depth.min(64), |leaves| leaves.min(by_depth));
            let open = open.min(rows.len() / (2 * min_samples_leaf));
            let len = histogram_len(features, self.gradients.grid.words);
            check_room::<i64>("the histograms", &[open + count + 1, len])?;
        }
        self.rng = Rng::seed_from_u64(seed);
        self.leaves.clear();
        let mut ranges: Vec<Range<usize>> = (0..count).map(|shard| shard..shard).collect();
        let histogram = self.gather(&mut ranges, rows.len(), true, &|shard, range| {
            shard.rows.clear();
            rows.chunks(DEAL)
                .skip(range.start)
                .step_by(count)
                .for_each(|run| shard.rows.extend(run));
            shard.spare.resize(shard.rows.len(), 0);
            *range = 0..shard.rows.len();
            range.clone()
        });
        let total = super::node::total(&histogram, self.gradients.grid.words);
        self.rules = rules(self.gradients.grid.totals(total).hessian);

        let (root, limits) =
            (Open { ranges, total, histogram, left: [0; 2], path: Vec::new() }, self.limits);
        let (tree, moved) = grow(self, root, 1, limits, monitor)?;
        if let Some(moved) = moved {
            self.leaves.iter_mut().for_each(|(leaf, _)| *leaf = moved[*leaf as usize]);
        }
        Ok(tree)
    }

    /// Pieces of the last tree's leaves, each with its rows, shard after shard.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = (u32, &[u32])> {
        self.shards.iter().enumerate().flat_map(|(index, shard)| {
            self.leaves
                .iter()
                .map(move |(leaf, ranges)| (*leaf, &shard.rows[ranges[index].clone()]))
        })
    }

    /// Runs `select` on each shard and, if `is_wanted`, returns the histogram of about `rows` rows.
    fn gather(
        &mut self,
        ranges: &mut [Range<usize>],
        rows: usize,
        is_wanted: bool,
        select: Select<'_>,
    ) -> Vec<i64> {
        let (data, features) = ((self.x, &self.gradients), self.limits.features);
        let len = if is_wanted { histogram_len(features, self.gradients.grid.words) } else { 0 };
        let cells = rows * features + ranges.iter().map(Range::len).sum::<usize>();
        let is_alone = self.shards.len() == 1;
        let work = |shard: &mut Shard, range: &mut Range<usize>, histogram: &mut Vec<i64>| {
            histogram.resize(len, 0);
            let selected = select(shard, range);
            accumulate(data, &shard.rows[selected], histogram, (&mut shard.block, is_alone));
        };
        let mut histogram = self.unused.pop().unwrap_or_default();
        histogram.clear();
        let jobs = self.shards.iter_mut().zip(ranges);
        if is_alone || cells < SHARED_CELLS {
            jobs.for_each(|(shard, range)| work(shard, range, &mut histogram));
            return histogram;
        }
        on_threads(jobs, &|(shard, range)| {
            let mut own = std::mem::take(&mut shard.histogram);
            own.clear();
            work(shard, range, &mut own);
            shard.histogram = own;
        });
        std::mem::swap(&mut histogram, &mut self.shards[0].histogram);
        self.shards[1..].iter().for_each(|shard| combine(&mut histogram, &shard.histogram, 1));
        histogram
    }

    fn recycle(&mut self, histogram: Vec<i64>) {
        if histogram.capacity() > 0 {
            self.unused.push(histogram);
        }
    }
}

impl Grower for BinnedPlanter<'_> {
    type Open = Open;

    fn describe(&mut self, open: &Open, value: &mut [f64]) -> Summary {
        let totals = self.gradients.grid.totals(open.total);
        value[0] = self.rules.leaf_value(totals);
        Summary { samples: totals.count, weight: totals.hessian, impurity: 0.0, is_pure: false }
    }

    fn search(&mut self, open: &mut Open, _: f64, bounds: Bounds) -> Option<Split> {
        let limits = self.limits;
        let mut features = self.interactions.after(&open.path, limits.features);
        let drawn = (features.len() * limits.max_features).div_ceil(limits.features);
        if drawn < features.len() {
            draw(&mut features, drawn, &mut self.rng);
        }
        let (bins, grid, rules) = (self.x.bins(), self.gradients.grid, &self.rules);
        let search =
            Search { bins, grid, rules, monotonic: &limits.monotonic, bounds, total: open.total };
        let (split, left) = search.best(&open.histogram, &features[..drawn])?;
        open.left = left;
        Some(split)
    }

    fn divide(&mut self, parent: Open, split: &Split, is_final: bool) -> [Open; 2] {
        let Open { ranges, total, mut histogram, left, mut path } = parent;
        let partition = Partition::new(self.x, split);
        let right_samples = self.gradients.grid.totals(total).count - split.left_samples;
        let is_left_smaller = split.left_samples <= right_samples;
        let (mut lefts, fewer) = (ranges.clone(), split.left_samples.min(right_samples));
        let counted = if is_final { 0 } else { fewer };
        let smaller = self.gather(&mut lefts, counted, !is_final, &|shard, range| {
            let (rows, end) = (&mut shard.rows[range.clone()], range.end);
            range.end = range.start + partition.apply(rows, &mut shard.spare);
            if is_left_smaller { range.clone() } else { range.end..end }
        });
        if !is_final {
            combine(&mut histogram, &smaller, -1);
        }
        let (first, second) =
            if is_left_smaller { (smaller, histogram) } else { (histogram, smaller) };
        let rights = lefts.iter().zip(ranges).map(|(left, whole)| left.end..whole.end).collect();
        if !path.contains(&split.feature) {
            path.push(split.feature);
        }
        [(lefts, left, first), (rights, [total[0] - left[0], total[1] - left[1]], second)].map(
            |(ranges, total, histogram)| Open {
                ranges,
                total,
                histogram,
                left: [0; 2],
                path: path.clone(),
            },
        )
    }

    fn close(&mut self, open: Open, node: usize) {
        self.recycle(open.histogram);
        self.leaves.push((node as u32, open.ranges));
    }
}
