//! The splitter: draws a node's features, finds the best split among them, and divides the rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::{RngExt, SeedableRng};

use super::Strategy;
use super::partitioner::{Division, GOES_RIGHT, NodeRows, Partitioner, Span};
use super::partitioner::{on_threads, threads_for};
use super::scorer::{Demands, Sample, Scorer};
use super::worker::{NodeSearch, Worker, floor};
use crate::model::Rng;
use crate::tree::grow::{Limits, Summary};
use crate::tree::{Split, derive_seed};

/// What every copy of the splitter is made with.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'a> {
    pub(super) limits: &'a Limits,
    pub(super) strategy: Strategy,
    pub(super) threads: usize,
}

/// Any copy of the splitter. It is called once a node.
pub(crate) trait Search: Send + Sync {
    fn start(&mut self, rows: &[u32], seed: u64) -> Span;
    fn rows(&self) -> &[u32];
    fn describe(&mut self, sample: Sample<'_>, span: &Span, value: &mut [f64]) -> Summary;
    fn search(&mut self, sample: Sample<'_>, span: &mut Span, demands: Demands) -> Option<Split>;
    fn divide(&mut self, span: Span, split: &Split, is_final: bool) -> [Span; 2];
}

/// The splitter for one layout of `x` and one criterion.
pub(crate) struct NodeSplitter<'a, P: Partitioner, S> {
    partitioner: &'a P,
    state: P::State,
    scorer: S,
    setup: Setup<'a>,
    rng: Rng,
    /// Every feature, with the last drawn ones first.
    features: Vec<u32>,
    rows: Vec<u32>,
    moves: Vec<u32>,
    spare: Vec<u32>,
    workers: Vec<Worker>,
}

impl<'a, P: Partitioner, S: Scorer> NodeSplitter<'a, P, S> {
    pub(super) fn boxed(partitioner: &'a P, scorer: S, setup: Setup<'a>) -> Box<dyn Search + 'a>
    where
        S: 'a,
    {
        Box::new(Self {
            partitioner,
            state: P::State::default(),
            scorer,
            setup,
            rng: Rng::seed_from_u64(0),
            features: Vec::new(),
            rows: Vec::new(),
            moves: Vec::new(),
            spare: Vec::new(),
            workers: std::iter::repeat_with(Worker::default).take(setup.threads).collect(),
        })
    }
}

/// Moves a uniform draw of `count` items to the front.
pub(crate) fn draw<'a>(items: &'a mut [u32], count: usize, rng: &mut Rng) -> &'a mut [u32] {
    for index in 0..count {
        items.swap(index, rng.random_range(index as u32..items.len() as u32) as usize);
    }
    &mut items[..count]
}

/// Updates a worker's best split with some features, which start at this index of the list.
type Examine<'a> = &'a (dyn Fn(&mut Worker, usize, &[u32]) + Sync);

fn best_of(
    workers: &mut [Worker],
    features: &[u32],
    seed: u64,
    examine: Examine<'_>,
) -> Option<Split> {
    if let [worker] = workers {
        examine(worker, 0, features);
        return worker.best.take();
    }
    let share = features.len().div_ceil(workers.len()).max(1);
    let jobs = workers.iter_mut().zip(features.chunks(share)).enumerate();
    on_threads(jobs, &|(job, (worker, features))| examine(worker, job * share, features));
    workers.iter_mut().filter_map(|worker| worker.best.take()).fold(None, |best, split| {
        if split.gain > floor(&best, split.feature, seed) { Some(split) } else { best }
    })
}

/// The split of the first of `features`, by rank, that has one.
fn first_of(
    worker: &mut Worker,
    features: &[u32],
    seed: u64,
    examine: Examine<'_>,
) -> Option<Split> {
    let rank =
        |(index, &feature): (usize, &u32)| Reverse((derive_seed(seed, feature as usize), index));
    let mut ranked: BinaryHeap<_> = features.iter().enumerate().map(rank).collect();
    std::iter::from_fn(|| ranked.pop()).find_map(|Reverse((_, index))| {
        examine(worker, index, &features[index..=index]);
        worker.best.take()
    })
}

/// Divides `rows` stably, and turns each side in `moves` into a move. Returns how many go left.
fn separate(rows: &mut [u32], moves: &mut [u32], right: &mut Vec<u32>) -> usize {
    right.resize(rows.len(), 0);
    let (right, mut lefts, mut rights) = (right.as_mut_slice(), 0, 0);
    for (index, moved) in moves.iter_mut().enumerate() {
        let (row, side) = (rows[index], *moved);
        (rows[lefts as usize], right[rights as usize]) = (row, row);
        *moved = std::hint::select_unpredictable(side == 0, lefts, rights | GOES_RIGHT);
        (lefts, rights) = (lefts + 1 - side, rights + side);
    }
    rows[lefts as usize..].copy_from_slice(&right[..rights as usize]);
    lefts as usize
}

impl<P: Partitioner, S: Scorer> Search for NodeSplitter<'_, P, S> {
    fn start(&mut self, rows: &[u32], seed: u64) -> Span {
        self.rng = Rng::seed_from_u64(seed);
        self.features = (0..self.setup.limits.features as u32).collect();
        rows.clone_into(&mut self.rows);
        self.partitioner.start(&mut self.state, rows, self.setup.threads)
    }

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn describe(&mut self, sample: Sample<'_>, span: &Span, value: &mut [f64]) -> Summary {
        self.scorer.describe(sample, &self.rows[span.range.clone()], value)
    }

    fn search(&mut self, sample: Sample<'_>, span: &mut Span, demands: Demands) -> Option<Split> {
        let Setup { limits, strategy, threads } = self.setup;
        let (rows, seed) = (&self.rows[span.range.clone()], self.rng.random::<u64>());
        self.partitioner.open(&mut self.state, span, rows);
        let gain_of_score = self.scorer.open(sample, rows, demands);
        let (partitioner, scorer, state) = (self.partitioner, &self.scorer, &self.state);
        let node = NodeRows { span, rows };
        let search = NodeSearch { partitioner, state, scorer, node, limits, strategy, seed };
        let examine =
            |worker: &mut Worker, start, features: &[u32]| search.examine(worker, start, features);
        let is_drawn = limits.max_features < limits.features;
        if is_drawn {
            draw(&mut self.features, limits.max_features, &mut self.rng);
        }
        let (varying, cells) = match &span.columns {
            Some(columns) => (&columns.features, columns.len() / limits.features + 1),
            None => (&self.features, rows.len()),
        };
        let features = if is_drawn { &self.features[..limits.max_features] } else { varying };
        let workers = &mut self.workers[..threads_for(cells * features.len(), threads)];
        let split = match best_of(workers, features, seed, &examine) {
            None if is_drawn => first_of(&mut workers[0], varying, seed, &examine),
            found => found,
        }?;
        Some(Split { gain: (split.gain * gain_of_score).max(0.0), ..split })
    }

    fn divide(&mut self, span: Span, split: &Split, is_final: bool) -> [Span; 2] {
        let (range, rows) = (span.range.clone(), &mut self.rows[span.range.clone()]);
        self.moves.resize(rows.len(), 0);
        self.partitioner.sides(&self.state, NodeRows { span: &span, rows }, split, &mut self.moves);
        let left_samples = separate(rows, &mut self.moves, &mut self.spare);
        let middle = range.start + left_samples;
        if !is_final {
            let (moves, threads) = (&self.moves, self.setup.threads);
            let division = Division { range: range.clone(), rows, moves, left_samples, threads };
            self.partitioner.divide(&mut self.state, division);
        }
        [
            Span { range: range.start..middle, ..span.clone() },
            Span { range: middle..range.end, ..span },
        ]
    }
}
