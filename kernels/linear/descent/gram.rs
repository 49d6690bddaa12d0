//! Least squares on the Gram matrix: one pass over `x` in any layout, and then none.

use std::ops::Range;

use ndarray::{ArrayView2, aview_mut1, s};
use punchcut::simd::{Float, dispatch};

use super::solve::LeastSquares;
use super::{Centered, heaviest};
use crate::linear::design::{PANEL_ROWS, Panel, add_up, gram_side, runs};
use crate::model::sums::sum_pairs;
use crate::model::{Error, Monitor, check_room};

pub(super) struct Gram {
    /// Of the features and then the targets.
    covariances: Vec<f64>,
    means: Vec<f64>,
    variances: Vec<f64>,
    /// The mean products of the features, and then of the targets, with the residuals.
    slopes: Vec<f64>,
}

/// Up to this many, a panel would be mostly padding.
const FEW_FEATURES: usize = 10;

/// Adds to `gram` what a [`Panel`] would, as the products of pairs of columns.
fn add_by_columns<F: Float>(
    x: ArrayView2<'_, F>,
    shift: &[f64],
    targets: &Centered,
    rows: Range<usize>,
    gram: &mut [f64],
) {
    const ROWS: usize = 256;
    let (features, side) = (x.ncols(), gram_side(x.ncols() + 2));
    let (mut columns, mut weighted) = (vec![[1.0; ROWS]; features + 2], [0.0; ROWS]);
    for run in runs(rows, ROWS) {
        let (len, weights) = (run.len(), &targets.weights[run.clone()]);
        for (feature, (column, shift)) in columns.iter_mut().zip(shift).enumerate() {
            let values = x.slice(s![run.clone(), feature]);
            aview_mut1(&mut column[..len])
                .zip_mut_with(&values, |to, &from| *to = from.into() - shift);
        }
        columns[features][..len].copy_from_slice(&targets.y[run]);
        dispatch!(simd => for (high, column) in columns.iter().enumerate() {
            for ((to, value), weight) in weighted.iter_mut().zip(column).zip(weights) {
                *to = weight * value;
            }
            // punchcut: allow(bounds-check) once a pair of columns
            for (sum, other) in gram[high * side..].iter_mut().zip(&columns[..=high]) {
                *sum += sum_pairs(simd, &weighted[..len], &other[..len], |a, b| a * b);
            }
        });
    }
}

impl Gram {
    pub(super) fn new<F: Float>(
        x: ArrayView2<'_, F>,
        targets: &Centered,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let (rows, features) = x.dim();
        let side = gram_side(features + 2);
        // Shifted by one of their own rows, the features' squares do not cancel when centred.
        let pivot = x.row(heaviest(&targets.weights));
        let shift: Vec<f64> = pivot
            .iter()
            .map(|&value| if targets.fit_intercept { value.into() } else { 0.0 })
            .collect();
        let sums = add_up(rows, rows * side * side / 8, side * side, monitor, &|piece, gram| {
            if features <= FEW_FEATURES {
                return add_by_columns(x, &shift, targets, piece, gram);
            }
            let mut panel = Panel::default();
            for run in runs(piece, PANEL_ROWS) {
                panel.fill(x.slice(s![run.clone(), ..]), Some(&shift), |row| {
                    // punchcut: allow(bounds-check) once a row
                    [targets.y[run.start + row], 1.0]
                });
                panel.add_to(&targets.weights[run], gram);
            }
        })?;
        check_room::<f64>("the Gram matrix", &[side, side])?;
        let offset =
            |at: usize| if targets.fit_intercept { sums[(features + 1) * side + at] } else { 0.0 };
        let covariance =
            |a: usize, b: usize| sums[a.max(b) * side + a.min(b)] - offset(a) * offset(b);
        Ok(Self {
            covariances: (0..features)
                .flat_map(|a| (0..=features).map(move |b| covariance(a, b)))
                .collect(),
            means: (0..features).map(|at| shift[at] + offset(at)).collect(),
            variances: (0..features).map(|at| covariance(at, at)).collect(),
            slopes: (0..=features).map(|at| covariance(features, at)).collect(),
        })
    }
}

impl LeastSquares for Gram {
    fn means(&self) -> &[f64] {
        &self.means
    }

    fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn slope(&self, feature: usize) -> f64 {
        self.slopes[feature]
    }

    fn step(&mut self, feature: usize, change: f64) {
        let covariances = &self.covariances[feature * self.slopes.len()..];
        dispatch!(_simd => for (slope, covariance) in self.slopes.iter_mut().zip(covariances) {
            *slope -= change * covariance;
        });
    }

    fn fit(&self) -> f64 {
        self.slopes[self.means.len()]
    }
}
