//! The scorer of the absolute error.
//!
//! A side's rows are a linked list in the order of their targets. Taking one out moves the median
//! by a step or so, so a feature is scored in linear time, once from each end.

use punchcut::loss::weighted_quantile;

use super::scorer::{Buffers, Cut, Cuts, Demands, STEPS, Sample, Scorer};
use super::scorer::{TargetScale, WeightGrid, on_grid};
use super::sort::{Entry, NEW_VALUE, Sorter, position};
use crate::tree::grow::{Bounds, Summary};

/// A row on the grid.
#[derive(Clone, Copy, Default)]
struct Point {
    y: f64,
    weight: i64,
    amount: i64,
}

/// The rows of a node in the order of one output. Ranks run from 1; the two ends are empty.
#[derive(Default)]
struct Ranking {
    points: Vec<Point>,
    of_position: Vec<u32>,
    /// The state of the whole node.
    whole: Median,
}

/// The lowest row that has at least half of a list's weight up to and including it.
#[derive(Clone, Copy, Default)]
struct Median {
    rank: usize,
    weight: i64,
    /// The weight, and the amount, up to and including it less that above it.
    weight_excess: i64,
    amount_excess: i64,
}

/// The rank before and the rank after each rank.
type Links = [[u32; 2]];

impl Median {
    /// Links the ascending `ranks`.
    fn link(points: &[Point], links: &mut Links, ranks: impl Iterator<Item = u32>) -> Self {
        let (mut median, mut before) = (Self::default(), 0);
        for rank in ranks.chain([points.len() as u32 - 1]) {
            (links[before as usize][1], links[rank as usize][0]) = (rank, before);
            median.weight += points[rank as usize].weight;
            median.amount_excess -= points[rank as usize].amount;
            before = rank;
        }
        median.weight_excess = -median.weight;
        median.settle(points, links);
        median
    }

    #[inline(always)]
    fn settle(&mut self, points: &[Point], links: &Links) {
        while self.weight_excess < 0 {
            self.step(1, points, links);
        }
        while self.rank > 0 && self.weight_excess >= 2 * points[self.rank].weight {
            self.step(-1, points, links);
        }
    }

    /// Moves up for 1, down for -1 and nowhere for 0, without a branch.
    #[inline(always)]
    fn step(&mut self, direction: i64, points: &[Point], links: &Links) {
        let [before, after] = links[self.rank];
        let next = [before as usize, self.rank, after as usize][(direction + 1) as usize];
        let crossed = points[next.max(self.rank)];
        self.weight_excess += 2 * direction * crossed.weight;
        self.amount_excess += 2 * direction * crossed.amount;
        self.rank = next;
    }

    #[inline(always)]
    fn remove(&mut self, rank: usize, points: &[Point], links: &mut Links) {
        let ([before, after], point) = (links[rank], points[rank]);
        (links[before as usize][1], links[after as usize][0]) = (after, before);
        let sign = 2 * i64::from(rank <= self.rank) - 1;
        self.weight -= point.weight;
        self.weight_excess -= sign * point.weight;
        self.amount_excess -= sign * point.amount;
        if rank == self.rank {
            self.rank = before as usize;
        }
        let is_high = (self.rank > 0) & (self.weight_excess >= 2 * points[self.rank].weight);
        self.step(i64::from(self.weight_excess < 0) - i64::from(is_high), points, links);
        self.settle(points, links);
    }

    /// The weighted sum of the distances from the median.
    #[inline(always)]
    fn cost(&self, points: &[Point]) -> f64 {
        points[self.rank].y * self.weight_excess as f64 - self.amount_excess as f64
    }

    fn value(&self, points: &[Point], links: &Links) -> f64 {
        let other = if self.weight_excess == 0 { links[self.rank][1] as usize } else { self.rank };
        points[self.rank].y.midpoint(points[other].y)
    }
}

#[derive(Default)]
pub(crate) struct MedianBuffers {
    /// The links of the whole node for each output, restored after each use, and their node.
    whole: Vec<Vec<[u32; 2]>>,
    node: u64,
    links: Vec<[u32; 2]>,
    ranks: Vec<u32>,
    /// For each length of the first side: the cost of both sides, and the other side's value.
    costs: Vec<f64>,
    values: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct Absolute {
    rankings: Vec<Ranking>,
    /// Counts the nodes opened.
    node: u64,
    scale: TargetScale,
    min_leaf: f64,
    bounds: [f64; 2],
    pairs: Vec<(f64, f64)>,
    sorter: Sorter,
    values: Vec<f64>,
    order: Vec<Entry>,
    links: Vec<[u32; 2]>,
}

impl Scorer for Absolute {
    fn describe(&mut self, sample: Sample<'_>, rows: &[u32], value: &mut [f64]) -> Summary {
        let (weight, mut cost, mut is_pure) = (sample.total_weight(rows), 0.0, true);
        for (output, median) in value.iter_mut().enumerate() {
            let cells = || rows.iter().map(|&row| (sample.value(row, output), sample.weight(row)));
            self.pairs.clear();
            self.pairs.extend(cells());
            *median = weighted_quantile(&mut self.pairs, 0.5).expect("a node has weight");
            cost += cells().map(|(y, weight)| weight * (y - *median).abs()).sum::<f64>();
            is_pure &= cells().all(|(y, _)| y == *median);
        }
        Summary {
            samples: rows.len(),
            weight,
            impurity: cost / weight / value.len() as f64,
            is_pure,
        }
    }

    fn open(&mut self, sample: Sample<'_>, rows: &[u32], demands: Demands) -> f64 {
        let (grid, outputs) = (WeightGrid::new(demands, rows.len()), sample.y.layout.outputs);
        self.scale.fit(sample, rows, true);
        let Bounds { lower, upper } = self.scale.bounds(demands.bounds);
        (self.node, self.min_leaf, self.bounds) = (self.node + 1, grid.min_leaf, [lower, upper]);
        self.rankings.resize_with(outputs, Ranking::default);
        self.order.resize(rows.len(), 0);
        self.links.resize(rows.len() + 2, [0; 2]);
        for (output, ranking) in self.rankings.iter_mut().enumerate() {
            self.values.clear();
            self.values.extend(rows.iter().map(|&row| sample.value(row, output)));
            self.sorter.sort(&self.values, &mut self.order);
            ranking.points.clear();
            ranking.points.resize(rows.len() + 2, Point::default());
            ranking.of_position.resize(rows.len(), 0);
            for (rank, at) in (1..).zip(self.order.iter().map(|&entry| position(entry))) {
                let y = self.scale.apply(self.values[at], output);
                let weight = grid.steps(sample.weight(rows[at])) as i64;
                ranking.points[rank] =
                    Point { y, weight, amount: on_grid(weight as f64 * y) as i64 };
                ranking.of_position[at] = rank as u32;
            }
            ranking.whole = Median::link(&ranking.points, &mut self.links, 1..=rows.len() as u32);
        }
        self.scale.span() * grid.span / STEPS / outputs as f64
    }

    fn best(&self, cuts: Cuts<'_>, buffers: &mut Buffers) -> Option<Cut> {
        let buffers = &mut buffers.median;
        let ranks = self.rankings[0].points.len() as u32;
        if std::mem::replace(&mut buffers.node, self.node) != self.node {
            buffers.links.resize(ranks as usize, [0; 2]);
            buffers.whole.resize(self.rankings.len(), Vec::new());
            for links in &mut buffers.whole {
                links.clear();
                links.extend((0..ranks).map(|rank| [rank.saturating_sub(1), rank + 1]));
            }
        }
        buffers.costs.clear();
        buffers.costs.resize(cuts.last + 1, 0.0);
        buffers.values.resize(cuts.last + 1, 0.0);
        let mut whole_cost = 0.0;
        for (output, ranking) in self.rankings.iter().enumerate() {
            whole_cost += ranking.whole.cost(&ranking.points);
            self.add_costs(output, cuts, buffers);
        }
        let mut best = None;
        for len in cuts.first..=cuts.last {
            let score = whole_cost - buffers.costs[len];
            let is_cut = cuts.entries.get(len).is_none_or(|entry| entry & NEW_VALUE != 0);
            if is_cut & cuts.improves(score, best) {
                best = Some(Cut { len, score });
            }
        }
        best
    }
}

impl Absolute {
    /// Adds one output's cost of each cut, or infinity where the cut is not allowed.
    fn add_costs(&self, output: usize, cuts: Cuts<'_>, buffers: &mut MedianBuffers) {
        let Ranking { points, of_position, whole } = &self.rankings[output];
        let MedianBuffers { links, ranks, costs, values, .. } = buffers;
        let all_links = buffers.whole[output].as_mut_slice();
        ranks.clear();
        ranks.extend(cuts.entries[..cuts.last].iter().map(|&entry| of_position[position(entry)]));
        // The other side's cost waits here, so that the sum is the same from either end.
        let other_costs = ranks.len() + 1;
        costs.resize(2 * other_costs, 0.0);
        let (costs, other_costs) = costs.split_at_mut(other_costs);
        let mut rest = *whole;
        for (len, &rank) in (1..).zip(ranks.iter()) {
            rest.remove(rank as usize, points, all_links);
            other_costs[len] = rest.cost(points);
            if cuts.direction != 0 {
                values[len] = rest.value(points, all_links);
            }
        }
        let mut first = if ranks.len() * 8 < points.len() {
            let mut sorted = ranks.clone();
            sorted.sort_unstable();
            Median::link(points, links, sorted.into_iter())
        } else {
            // A rank that was taken out is no longer linked to by the one that was before it.
            let mut next_kept = all_links[0][1];
            let taken = (1..points.len() as u32 - 1).filter(|&rank| {
                let is_kept = rank == next_kept;
                next_kept = if is_kept { all_links[rank as usize][1] } else { next_kept };
                !is_kept
            });
            Median::link(points, links, taken)
        };
        for (len, &rank) in (1..ranks.len() + 1).zip(ranks.iter()).rev() {
            let mut is_allowed =
                first.weight.min(whole.weight - first.weight) as f64 >= self.min_leaf;
            if cuts.direction != 0 {
                let pair = (first.value(points, links), values[len]);
                let (low, high) = if cuts.direction > 0 { pair } else { (pair.1, pair.0) };
                is_allowed &= self.bounds[0] <= low && low <= high && high <= self.bounds[1];
            }
            costs[len] +=
                if is_allowed { first.cost(points) + other_costs[len] } else { f64::INFINITY };
            first.remove(rank as usize, points, links);
            let [before, after] = all_links[rank as usize];
            (all_links[before as usize][1], all_links[after as usize][0]) = (rank, rank);
        }
    }
}
