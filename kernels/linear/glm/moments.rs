//! The means and variances of the features, which say how the objective curves.

use ndarray::{Array2, ArrayView1};
use punchcut::simd;

use super::objective::Objective;
use crate::linear::design::add_up;
use crate::model::{Error, Monitor};

/// Weighted sums of the features, in a row for each output or in one for all, as
/// [`Objective::moments`] lays them out.
pub(super) struct Moments(Array2<f64>);

/// The mean and the variance of each feature. Unless `is_centered`, the mean counts as 0.
fn spreads(sums: ArrayView1<'_, f64>, is_centered: bool) -> impl Iterator<Item = (f64, f64)> {
    let (features, total) = (sums.len() / 2, sums[sums.len() - 1].max(f64::MIN_POSITIVE));
    (0..features).map(move |at| {
        let mean = if is_centered { sums[at] / total } else { 0.0 };
        let square = sums[features + at] / total;
        // Below this floor a variance is rounding error.
        (mean, (square - mean * mean).max(ROUNDING * square))
    })
}

const ROUNDING: f64 = 1e-13;

impl Moments {
    /// With the rows' own weights.
    pub(super) fn of_rows(objective: &Objective<'_>, monitor: &Monitor) -> Result<Self, Error> {
        let (x, weights) = (&objective.x, objective.weights);
        let mut sums = add_up(x.count(), x.entries(), 2 * x.len(), monitor, &|rows, sums| {
            x.add_moments(rows.clone(), weights.map(|weights| &weights[rows]), sums);
        })?;
        if let Some(at) = sums.iter().position(|sum| !sum.is_finite()) {
            let feature = at % x.len();
            return Err(Error::Diverged(format!(
                "the squares of x[:, {feature}] overflow; scale it, or replace its largest values"
            )));
        }
        sums.push(weights.map_or(x.count() as f64, simd::sum));
        Ok(Self(Array2::from_shape_vec((1, sums.len()), sums).expect("the length fits")))
    }

    /// With each row's hessian at `parameters` for its weight.
    pub(super) fn of_hessians(
        objective: &Objective<'_>,
        parameters: &[f64],
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        objective.moments(parameters, monitor, |_, hessian, _| hessian.abs()).map(Self)
    }

    /// For each output, its total weight, and the mean and variance of each feature.
    pub(super) fn outputs(
        &self,
        is_centered: bool,
    ) -> impl Iterator<Item = (f64, impl Iterator<Item = (f64, f64)>)> {
        self.0
            .rows()
            .into_iter()
            .map(move |sums| (sums[sums.len() - 1], spreads(sums, is_centered)))
    }

    /// The largest factor between one of its sums of squares and that of `other`, once `floor` is
    /// added to both.
    pub(super) fn distance(&self, other: &Self, floor: f64) -> f64 {
        let (features, floor) = (self.0.ncols() / 2, floor.max(f64::MIN_POSITIVE));
        let cells = self.0.indexed_iter().zip(&other.0).filter(|(((_, at), _), _)| *at >= features);
        cells.fold(1.0, |largest, ((_, &a), &b)| {
            largest.max((a.max(b) + floor) / (a.min(b) + floor))
        })
    }

    /// Whether a few rows give some feature nearly all of its variance. The objective then curves
    /// a million times more sharply where those rows are in doubt than where they are not.
    pub(super) fn has_heavy_tails(&self, objective: &Objective<'_>) -> bool {
        const ROWS: usize = 12;
        let x = &objective.x;
        // Of three small samples, the middle one is likely to lack such rows.
        let sampled = (3 * ROWS).min(x.count());
        let mut samples = Array2::zeros((3, self.0.ncols()));
        for index in 0..sampled {
            let (row, mut sums) = (index * x.count() / sampled, samples.row_mut(index % 3));
            let (count, sums) =
                sums.as_slice_mut().and_then(<[f64]>::split_last_mut).expect("a row is contiguous");
            x.add_moments(row..row + 1, None, sums);
            *count += 1.0;
        }
        let [a, b, c] = [0, 1, 2].map(|sample| {
            spreads(samples.row(sample), true).map(|(mean, variance)| {
                if variance > 2.0 * ROUNDING * mean * mean { variance } else { 0.0 }
            })
        });
        let typical = a.zip(b).zip(c).map(|((a, b), c)| a.min(b).max(a.max(b).min(c)));
        spreads(self.0.row(0), true)
            .zip(typical)
            .any(|((_, whole), typical)| typical > 0.0 && whole > 1e3 * typical)
    }
}
