//! The scorer of every [`Criterion`]: the totals of a node, and its rows on the grid.

mod across;
mod bins;
mod scan;

pub(super) use across::AcrossBuffers;
pub(super) use bins::BinBuffers;
pub(super) use scan::ScanBuffers;

use super::across::{GroupCuts, Offers};
use super::criterion::Criterion;
use super::scorer::{BinCut, BinCuts, Buffers, Cut, Cuts, Demands, STEPS, Sample, Scorer};
use super::scorer::{TargetScale, WeightGrid, on_grid};
use crate::tree::grow::{Bounds, Summary};

/// A node's rows on the grid, by position.
#[derive(Default)]
struct Cells {
    /// The weight, and the amount if there is only one column.
    pairs: Vec<[u64; 2]>,
    /// With several columns, for each row and output a column and what it adds there.
    amounts: Vec<(u32, f64)>,
    outputs: usize,
    total_weight: f64,
    /// The sum of each column.
    totals: Vec<f64>,
    /// What a step of a sum is to the criterion, when a step of weight is `1 / STEPS`.
    sum_unit: f64,
    min_leaf: f64,
    /// On the mean of the last column, as the criterion sees it.
    bounds: [f64; 2],
}

pub(crate) struct Additive<C> {
    criterion: C,
    cells: Cells,
    scale: TargetScale,
    /// The column of each class; only those in the node have one.
    columns: Vec<u32>,
}

impl<C: Criterion> Additive<C> {
    pub(super) fn new(criterion: C) -> Self {
        Self {
            criterion,
            cells: Cells::default(),
            scale: TargetScale::default(),
            columns: Vec::new(),
        }
    }
}

impl Cells {
    /// Fills the cells for classes, and returns how many columns each one stands for.
    fn of_classes(
        &mut self,
        sample: Sample<'_>,
        rows: &[u32],
        is_quadratic: bool,
        columns: &mut Vec<u32>,
    ) -> f64 {
        let layout = &sample.y.layout;
        columns.clear();
        columns.resize(layout.width(), 0);
        if is_quadratic && layout.classes == [2] {
            let mut total = 0;
            for (pair, &row) in self.pairs.iter_mut().zip(rows) {
                pair[1] = pair[0] * u64::from(sample.y.labels[row as usize]);
                total += pair[1];
            }
            self.totals.push(total as f64);
            return 2.0;
        }
        for (output, range) in layout.ranges().enumerate() {
            rows.iter().for_each(|&row| columns[range.start + sample.label(row, output)] = 1);
        }
        self.totals.resize(columns.iter().sum::<u32>() as usize, 0.0);
        super::sort::starts_from_counts(columns);
        self.amounts.resize(rows.len() * self.outputs, (0, 0.0));
        for (output, range) in layout.ranges().enumerate() {
            for (position, &row) in rows.iter().enumerate() {
                let column = columns[range.start + sample.label(row, output)];
                let weight = self.pairs[position][0] as i64 as f64;
                self.amounts[position * self.outputs + output] = (column, weight);
                self.totals[column as usize] += weight;
            }
        }
        1.0
    }

    fn of_values(&mut self, sample: Sample<'_>, rows: &[u32], scale: &TargetScale) {
        let amount = |weight: u64, row, output| {
            on_grid(weight as i64 as f64 * scale.apply(sample.value(row, output), output))
        };
        if self.outputs == 1 {
            let mut total = 0;
            for (pair, &row) in self.pairs.iter_mut().zip(rows) {
                pair[1] = amount(pair[0], row, 0);
                total += pair[1];
            }
            return self.totals.push(total as f64);
        }
        self.totals.resize(self.outputs, 0.0);
        for (pair, &row) in self.pairs.iter().zip(rows) {
            for (output, total) in self.totals.iter_mut().enumerate() {
                let amount = amount(pair[0], row, output) as i64 as f64;
                self.amounts.push((output as u32, amount));
                *total += amount;
            }
        }
    }
}

/// Adds the weight of each row to its class's total.
fn add_class_weights(sample: Sample<'_>, rows: &[u32], output: usize, totals: &mut [f64]) {
    match (&mut *totals, sample.weights) {
        // Two classes stay in registers, where a sum need not wait for the store before it.
        ([zeros, ones], None) => {
            *ones = rows.iter().map(|&row| sample.label(row, output)).sum::<usize>() as f64;
            *zeros = rows.len() as f64 - *ones;
        }
        ([zeros, ones], Some(weights)) => {
            (*zeros, *ones) = rows.iter().fold((0.0, 0.0), |(zeros, ones), &row| {
                let weight = weights[row as usize];
                let one = weight * f64::from(sample.label(row, output) as u32);
                (zeros + (weight - one), ones + one)
            });
        }
        _ => rows.iter().for_each(|&row| totals[sample.label(row, output)] += sample.weight(row)),
    }
}

impl<C: Criterion> Scorer for Additive<C> {
    const SCORES_GROUPS: bool = true;

    fn describe(&mut self, sample: Sample<'_>, rows: &[u32], value: &mut [f64]) -> Summary {
        let layout = &sample.y.layout;
        let mut weight = if layout.classes.is_empty() { sample.total_weight(rows) } else { 0.0 };
        let (mut impurity, mut is_pure) = (0.0, true);
        for (output, range) in layout.ranges().enumerate() {
            let shares = &mut value[range];
            add_class_weights(sample, rows, output, shares);
            weight = shares.iter().sum();
            is_pure &= shares.iter().filter(|&&share| share > 0.0).count() == 1;
            for share in shares.iter_mut().filter(|share| **share > 0.0) {
                *share /= weight;
                impurity += *share * self.criterion.loss(1.0, *share);
                if *share < 1.0 {
                    impurity += (1.0 - *share) * self.criterion.loss(0.0, *share);
                }
            }
        }
        for (output, mean) in value.iter_mut().enumerate().filter(|_| layout.classes.is_empty()) {
            let (first, inverse) = (sample.value(rows[0], output), 1.0 / weight);
            let cells = || {
                rows.iter().map(|&row| (sample.value(row, output), sample.weight(row) * inverse))
            };
            // Summing distances from a target keeps the mean of a pure node exact.
            let half_shift = cells().fold(0.0, |sum, (y, share)| {
                is_pure &= y == first;
                sum + share * (0.5 * y - 0.5 * first)
            });
            *mean = first + half_shift + half_shift;
            impurity +=
                cells().map(|(y, share)| share * self.criterion.loss(y, *mean)).sum::<f64>();
        }
        Summary { samples: rows.len(), weight, impurity: impurity / layout.outputs as f64, is_pure }
    }

    fn open(&mut self, sample: Sample<'_>, rows: &[u32], demands: Demands) -> f64 {
        let (cells, grid) = (&mut self.cells, WeightGrid::new(demands, rows.len()));
        cells.pairs.clear();
        cells.pairs.extend(rows.iter().map(|&row| [grid.steps(sample.weight(row)), 0]));
        cells.total_weight = cells.pairs.iter().map(|pair| pair[0]).sum::<u64>() as f64;
        (cells.outputs, cells.min_leaf) = (sample.y.layout.outputs, grid.min_leaf);
        cells.sum_unit = 1.0 / STEPS;
        cells.amounts.clear();
        cells.totals.clear();
        let mut bounds = demands.bounds;
        let factor = if sample.y.layout.classes.is_empty() {
            self.scale.fit(sample, rows, C::IS_QUADRATIC);
            cells.of_values(sample, rows, &self.scale);
            if C::IS_QUADRATIC {
                bounds = self.scale.bounds(bounds);
                self.scale.span() * self.scale.span()
            } else {
                cells.sum_unit *= self.scale.span();
                1.0
            }
        } else {
            cells.of_classes(sample, rows, C::IS_QUADRATIC, &mut self.columns)
        };
        let Bounds { lower, upper } = bounds;
        cells.bounds = [lower, upper];
        factor * grid.span / cells.outputs as f64
    }

    #[inline]
    fn best(&self, cuts: Cuts<'_>, buffers: &mut Buffers) -> Option<Cut> {
        scan::best(self.criterion, &self.cells, cuts, &mut buffers.scan)
    }

    fn best_of_bins(&self, cuts: BinCuts<'_>, buffers: &mut Buffers) -> Option<Option<BinCut>> {
        bins::best(self.criterion, &self.cells, cuts, (&mut buffers.bins, &mut buffers.scan))
    }

    #[inline]
    fn best_of_group(&self, cuts: GroupCuts<'_>, buffers: &mut Buffers) -> Option<Offers> {
        Some(across::best(self.criterion, &self.cells, cuts, &mut buffers.across))
    }
}
