//! One thread's search of some of a node's features, each in the way that suits the node's size.

use super::Strategy;
use super::across::{self, GROUP, Group, GroupCuts, unit_draw};
use super::feature::FeatureSearch;
use super::partitioner::{Gather, NodeRows, Partitioner, Pick};
use super::scorer::{BinCuts, Buffers, Scorer};
use super::sort::{Entry, FEW};
use crate::tree::grow::Limits;
use crate::tree::{Split, derive_seed};

/// One thread's scratch, and the best that it has found.
#[derive(Default)]
pub(super) struct Worker {
    gather: Gather,
    groups: Vec<Group>,
    run: Vec<Entry>,
    buffers: Buffers,
    pub(super) best: Option<Split>,
}

/// A node that is ready to be searched.
pub(super) struct NodeSearch<'a, P: Partitioner, S> {
    pub(super) partitioner: &'a P,
    pub(super) state: &'a P::State,
    pub(super) scorer: &'a S,
    pub(super) node: NodeRows<'a>,
    pub(super) limits: &'a Limits,
    pub(super) strategy: Strategy,
    pub(super) seed: u64,
}

/// The score that `feature` must beat to replace `best`. A node's seed ranks its features, and the
/// lowest rank wins a tie.
#[inline]
pub(super) fn floor(best: &Option<Split>, feature: usize, seed: u64) -> f64 {
    match best {
        None => f64::NEG_INFINITY,
        Some(best) if derive_seed(seed, feature) < derive_seed(seed, best.feature) => {
            best.gain.next_down()
        }
        Some(best) => best.gain,
    }
}

impl<P: Partitioner, S: Scorer> NodeSearch<'_, P, S> {
    /// Updates the worker's best split with `features`, which stand at `start` in the node's list.
    #[inline]
    pub(super) fn examine(&self, worker: &mut Worker, start: usize, features: &[u32]) {
        for (start, group) in (start..).step_by(GROUP).zip(features.chunks(GROUP)) {
            let pays = across::pays(self.strategy, self.node.rows.len(), group.len());
            if P::SPREADS && S::SCORES_GROUPS && pays && self.together(worker, group).is_some() {
                continue;
            }
            for (hint, &feature) in (start..).zip(group) {
                if self.by_bins(worker, feature as usize).is_none() {
                    self.in_order(worker, feature as usize, hint);
                }
            }
        }
    }

    #[inline]
    fn in_order(&self, worker: &mut Worker, feature: usize, hint: usize) {
        let Self { partitioner, state, scorer, node, limits, strategy, seed } = *self;
        let draw = (strategy == Strategy::Random).then(|| unit_draw(seed, feature));
        let column =
            partitioner.column(state, node, Pick { feature, hint, draw }, &mut worker.gather);
        let (direction, min_samples_leaf) = (limits.direction(feature), limits.min_samples_leaf);
        let search =
            FeatureSearch { partitioner, scorer, node, feature, direction, min_samples_leaf };
        let floor = floor(&worker.best, feature, seed);
        if let Some(split) = search.best(&column, floor, (&mut worker.run, &mut worker.buffers)) {
            worker.best = Some(split);
        }
    }

    /// Searches the totals of a feature's bins. `None` if its rows must be put in order.
    #[inline]
    fn by_bins(&self, worker: &mut Worker, feature: usize) -> Option<()> {
        let rows = self.node.rows;
        let binned = self.partitioner.binned().filter(|_| rows.len() > FEW)?;
        let cuts = BinCuts {
            column: binned.column(feature),
            rows,
            min_samples_leaf: self.limits.min_samples_leaf,
            direction: self.limits.direction(feature),
            floor: floor(&worker.best, feature, self.seed),
        };
        if let Some(cut) = self.scorer.best_of_bins(cuts, &mut worker.buffers)? {
            let threshold = binned.edge_between(feature, cut.neighbours);
            worker.best = Some(Split::complete(
                feature,
                threshold,
                [cut.left_samples, rows.len()],
                cut.score,
            ));
        }
        Some(())
    }

    /// Searches a group of `features` at once. `None` if they must be searched in turn, since one
    /// is constrained or has a missing value.
    fn together(&self, worker: &mut Worker, features: &[u32]) -> Option<()> {
        let Self {
            partitioner, scorer, node: NodeRows { rows, .. }, limits, strategy, seed, ..
        } = *self;
        let is_constrained = |&feature: &u32| limits.direction(feature as usize) != 0;
        if !limits.monotonic.is_empty() && features.iter().any(is_constrained) {
            return None;
        }
        if worker.groups.len() < rows.len() {
            worker.groups.resize(rows.len(), Group::default());
        }
        partitioner.spread(rows, features, &mut worker.groups);
        let values = &worker.groups[..rows.len()];
        let ranges = across::ranges(values, features.len())?;
        let drawn =
            (strategy == Strategy::Random).then(|| [across::drawn_limits(&ranges, features, seed)]);
        let cuts = GroupCuts {
            values,
            limits: drawn.as_ref().map_or(values, |drawn| drawn),
            features: features.len(),
            min_samples_leaf: limits.min_samples_leaf,
        };
        let offers = scorer.best_of_group(cuts, &mut worker.buffers)?;
        let lane = offers.winner(features, seed);
        let (feature, gain, limit) =
            (features[lane] as usize, offers.scores.0[lane], offers.limits.0[lane]);
        if gain > floor(&worker.best, feature, seed) {
            let left_samples = offers.left_samples.0[lane] as usize;
            let threshold = if drawn.is_some() {
                limit
            } else {
                let positions = across::neighbours(values, lane, limit);
                partitioner.threshold(feature, positions.map(|position| Some(rows[position])))
            };
            worker.best =
                Some(Split::complete(feature, threshold, [left_samples, rows.len()], gain));
        }
        Some(())
    }
}
