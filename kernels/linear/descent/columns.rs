//! Least squares on the columns of `x` and the residuals. Centring changes no column.

use punchcut::prelude::*;
use punchcut::simd::{Float, dispatch};

use super::solve::LeastSquares;
use super::{Centered, heaviest};
use crate::linear::design::{Layout, Line, Lines, transposed};
use crate::model::sums::sum_pairs;
use crate::model::{Error, Matrix};
use crate::weight_vector::ColumnIndex;

pub(super) struct Columns<'a, 't, F: Clone> {
    columns: Lines<'a, F>,
    targets: &'t Centered,
    means: Vec<f64>,
    variances: Vec<f64>,
    /// Each times its weight, and less `offset`.
    residuals: Vec<f64>,
    /// What sparse steps have yet to add to every residual.
    offset: f64,
}

/// The sum of `term(value, others[row])` over a column's stored values.
#[inline(always)]
fn sum_line<F: Float, I: ColumnIndex>(
    line: Line<'_, F, I>,
    others: &[f64],
    term: impl Fn(f64, f64) -> f64 + Copy,
) -> f64 {
    match line {
        Line::Dense(values) => dispatch!(simd => sum_pairs(simd, values, others, term)),
        Line::Sparse(rows, values) => rows
            .iter()
            .zip(values)
            .map(|(row, &value)| term(value.into(), others[row.column()]))
            .sum(),
    }
}

fn mean_and_variance<F: Float, I: ColumnIndex>(
    line: Line<'_, F, I>,
    targets: &Centered,
    pivot: usize,
) -> (f64, f64) {
    let (weights, is_dense) = (&targets.weights, line.values().len() == targets.y.len());
    let pivot = if is_dense { line.values()[pivot].into() } else { 0.0 };
    let mean = if targets.fit_intercept {
        pivot + sum_line(line, weights, |value, weight| weight * (value - pivot))
    } else {
        0.0
    };
    let stored = sum_line(line, weights, |value, weight| weight * (value - mean) * (value - mean));
    let zeros =
        if is_dense { 0.0 } else { (1.0 - sum_line(line, weights, |_, weight| weight)).max(0.0) };
    (mean, stored + zeros * mean * mean)
}

impl<'a, 't, F: Float> Columns<'a, 't, F> {
    /// Copies `x` unless its columns are contiguous.
    pub(super) fn new(x: Matrix<'a, F>, targets: &'t Centered) -> Result<Self, Error> {
        let (columns, pivot) = (Lines::new(transposed(x))?, heaviest(&targets.weights));
        let moments = prange(0..x.columns()).map(|at| match &columns {
            Lines::Dense(x) => mean_and_variance(x.line(at), targets, pivot),
            Lines::Sparse32(x) => mean_and_variance(x.line(at), targets, pivot),
            Lines::Sparse64(x) => mean_and_variance(x.line(at), targets, pivot),
        });
        let (means, variances) = moments.into_iter().unzip();
        let residuals =
            targets.y.iter().zip(&targets.weights).map(|(y, weight)| y * weight).collect();
        Ok(Self { columns, targets, means, variances, residuals, offset: 0.0 })
    }

    fn slope_of<I: ColumnIndex>(&self, line: Line<'_, F, I>, mean: f64) -> f64 {
        // The true residuals add up to 0, so the stored ones add up to `-offset`.
        match line.values() {
            values if values.len() == self.residuals.len() => {
                sum_line(Line::<F, I>::Dense(values), &self.residuals, |value, residual| {
                    (value - mean) * residual
                })
            }
            _ => {
                sum_line(line, &self.residuals, |value, residual| value * residual)
                    + self.offset * mean
            }
        }
    }
}

/// Takes `change` times a centred column from the residuals, and returns what is left for the offset.
fn subtract<F: Float, I: ColumnIndex>(
    line: Line<'_, F, I>,
    mean: f64,
    change: f64,
    Centered { weights, is_weighted, .. }: &Centered,
    residuals: &mut [f64],
) -> f64 {
    match line {
        Line::Sparse(rows, values) if values.len() < residuals.len() => {
            for (row, &value) in rows.iter().zip(values) {
                residuals[row.column()] -= change * weights[row.column()] * value.into();
            }
            change * mean
        }
        _ if !is_weighted => {
            let change = change * weights[0];
            dispatch!(_simd => for (residual, &value) in residuals.iter_mut().zip(line.values()) {
                *residual -= change * (value.into() - mean);
            });
            0.0
        }
        _ => {
            dispatch!(_simd => for ((residual, weight), &value) in residuals.iter_mut().zip(weights).zip(line.values()) {
                *residual -= change * weight * (value.into() - mean);
            });
            0.0
        }
    }
}

impl<F: Float> LeastSquares for Columns<'_, '_, F> {
    fn means(&self) -> &[f64] {
        &self.means
    }

    fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn slope(&self, feature: usize) -> f64 {
        let mean = self.means[feature];
        match &self.columns {
            Lines::Dense(x) => self.slope_of(x.line(feature), mean),
            Lines::Sparse32(x) => self.slope_of(x.line(feature), mean),
            Lines::Sparse64(x) => self.slope_of(x.line(feature), mean),
        }
    }

    fn slopes(&self, features: &[usize]) -> Vec<f64> {
        let [count, _, entries] = self.columns.shape();
        prange(features)
            .cost(10.0 + 0.3 * (entries / count) as f64)
            .map(|&feature| self.slope(feature))
    }

    fn step(&mut self, feature: usize, change: f64) {
        let (mean, targets, residuals) = (self.means[feature], self.targets, &mut self.residuals);
        self.offset += match &self.columns {
            Lines::Dense(x) => subtract(x.line(feature), mean, change, targets, residuals),
            Lines::Sparse32(x) => subtract(x.line(feature), mean, change, targets, residuals),
            Lines::Sparse64(x) => subtract(x.line(feature), mean, change, targets, residuals),
        };
    }

    fn fit(&self) -> f64 {
        // The offset drops out, since the targets are centred whenever it is not 0.
        dispatch!(simd => sum_pairs(simd, &self.targets.y, &self.residuals, |y, residual| y * residual))
    }
}
