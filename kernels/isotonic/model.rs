//! `IsotonicRegression`.

use std::hint::select_unpredictable;

use ndarray::{Array1, ArrayView1};
use punchcut::prelude::*;
use punchcut::simd::Float;
use serde::{Deserialize, Serialize};

use super::pooling::{Pool, fit_sequence, pool, weight_unit};
use crate::Error;
use crate::model::{Missing, Saved, assert_all_finite, check_length, check_weights, ensure};

/// How many values are looked up together.
const BATCH: usize = 8;

/// What is predicted outside the range of the fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutOfBounds {
    /// NaN.
    #[default]
    Nan,
    /// The value at the nearer end.
    Clip,
    /// An error.
    Raise,
}

/// The parameters of an isotonic fit.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct IsotonicRegressionParams {
    increasing: bool,
    y_min: f64,
    y_max: f64,
}

/// A monotonic function that is linear between its thresholds.
///
/// ```
/// use ndarray::array;
/// use punchcut_kernels::isotonic::{IsotonicRegression, OutOfBounds};
///
/// let params = IsotonicRegression::params();
/// assert_eq!(params.fit_sequence(&[1.0, 4.0, 2.0], None)?, array![1.0, 3.0, 3.0]);
/// let model = params.fit(&[0.0, 1.0, 2.0], &[1.0, 4.0, 2.0], None)?;
/// assert_eq!(model.predict(&[0.5, 9.0], OutOfBounds::Clip)?, array![2.0, 3.0]);
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IsotonicRegression {
    x: Vec<f64>,
    y: Vec<f64>,
}

impl IsotonicRegressionParams {
    /// Whether the fit rises, as by default, or falls.
    pub fn increasing(self, increasing: bool) -> Self {
        Self { increasing, ..self }
    }

    /// The lowest fitted value.
    pub fn y_min(self, y_min: f64) -> Self {
        Self { y_min, ..self }
    }

    /// The highest fitted value.
    pub fn y_max(self, y_max: f64) -> Self {
        Self { y_max, ..self }
    }

    /// Checks the targets, and returns the sign that makes the fit a rising one.
    fn check<F: Float>(&self, y: &[F], weights: Option<&[f64]>) -> Result<f64, Error> {
        ensure(
            self.y_min <= self.y_max,
            "y_min",
            self.y_min,
            format_args!("at most y_max, {}", self.y_max),
        )?;
        ensure(!y.is_empty(), "y", "empty", "at least one value")?;
        assert_all_finite("y", ArrayView1::from(y), Missing::Refused)?;
        check_weights(weights, y.len())?;
        Ok(if self.increasing { 1.0 } else { -1.0 })
    }

    /// The monotonic sequence nearest to `y`.
    ///
    /// # Errors
    /// If `y` is empty or not finite, or the weights or bounds are refused.
    pub fn fit_sequence<F: Float>(
        &self,
        y: &[F],
        sample_weight: Option<&[f64]>,
    ) -> Result<Array1<F>, Error> {
        let sign = self.check(y, sample_weight)?;
        let bounded = |mean: f64| (sign * mean).clamp(self.y_min, self.y_max);
        Ok(fit_sequence(y, sample_weight, sign, bounded).into())
    }

    /// The monotonic function of `x` nearest to `y`. Only equal values of `x` count as tied.
    ///
    /// # Errors
    /// As [`Self::fit_sequence`], or if `x` is not finite or of another length.
    pub fn fit<F: Float>(
        &self,
        x: &[F],
        y: &[F],
        sample_weight: Option<&[f64]>,
    ) -> Result<IsotonicRegression, Error> {
        check_length("y", y.len(), x.len())?;
        assert_all_finite("x", ArrayView1::from(x), Missing::Refused)?;
        let (sign, unit) = (self.check(y, sample_weight)?, weight_unit(sample_weight));
        let rows = (0..x.len()).map(|row| {
            [
                x[row].into(),
                sign * y[row].into(),
                unit * sample_weight.map_or(1.0, |weights| weights[row]),
            ]
        });
        let mut rows: Vec<[f64; 3]> = rows.filter(|row| row[2] > 0.0).collect();
        rows.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        let mut end = 0;
        let ties = rows.chunk_by(|a, b| a[0] == b[0]).map(|tied| {
            end += tied.len();
            Pool {
                sum: tied.iter().map(|row| row[1] * row[2]).sum(),
                weight: tied.iter().map(|row| row[2]).sum(),
                end,
            }
        });
        let (mut model, mut start) = (IsotonicRegression { x: Vec::new(), y: Vec::new() }, 0);
        for Pool { sum, weight, end } in pool(ties) {
            let value = (sign * sum / weight).clamp(self.y_min, self.y_max);
            model.extend(rows[start][0], value);
            model.extend(rows[end - 1][0], value);
            start = end;
        }
        Ok(model)
    }
}

impl IsotonicRegression {
    /// The default parameters: rising, and unbounded.
    pub fn params() -> IsotonicRegressionParams {
        IsotonicRegressionParams {
            increasing: true,
            y_min: f64::NEG_INFINITY,
            y_max: f64::INFINITY,
        }
    }

    /// Adds a threshold, keeping only the two ends of a flat stretch.
    fn extend(&mut self, x: f64, y: f64) {
        if self.y.ends_with(&[y, y]) || self.x.last() == Some(&x) {
            self.x.pop();
            self.y.pop();
        }
        self.x.push(x);
        self.y.push(y);
    }

    /// The thresholds, ascending, and the value at each.
    pub fn thresholds(&self) -> (&[f64], &[f64]) {
        (&self.x, &self.y)
    }

    /// The function at each `x`.
    ///
    /// # Errors
    /// If `x` is not finite, or is outside the fit's range and that is to raise an error.
    pub fn predict<F: Float>(
        &self,
        x: &[F],
        out_of_bounds: OutOfBounds,
    ) -> Result<Array1<F>, Error> {
        assert_all_finite("x", ArrayView1::from(x), Missing::Refused)?;
        let (low, high) = (self.x[0], self.x[self.x.len() - 1]);
        let is_outside = |x: F| !(low..=high).contains(&x.into());
        if out_of_bounds == OutOfBounds::Raise
            && let Some(row) = x.iter().position(|&x| is_outside(x))
        {
            return Err(Error::argument(
                format_args!("x[{row}]"),
                x[row],
                format_args!("{low} to {high}, the range of the fit"),
            ));
        }
        let mut predictions = x.to_vec();
        prange(predictions.par_chunks_mut(BATCH)).cost(6.0 * BATCH as f64).for_each(|batch| {
            let mut inside = [low; BATCH];
            inside.iter_mut().zip(&*batch).for_each(|(at, &x)| *at = x.into().clamp(low, high));
            for ((x, left), at) in batch.iter_mut().zip(self.segments(&inside)).zip(inside) {
                let is_missing = out_of_bounds == OutOfBounds::Nan && is_outside(*x);
                *x = F::from_f64(if is_missing { f64::NAN } else { self.at(left, at) });
            }
        });
        Ok(predictions.into())
    }

    /// The last threshold up to each value. The searches go in step, so that none waits for its own loads.
    fn segments(&self, values: &[f64; BATCH]) -> [usize; BATCH] {
        let (mut lefts, mut span) = ([0; BATCH], self.x.len());
        while span > 1 {
            let half = span / 2;
            for (left, &value) in lefts.iter_mut().zip(values) {
                *left = select_unpredictable(self.x[*left + half] <= value, *left + half, *left);
            }
            span -= half;
        }
        lefts
    }

    fn at(&self, left: usize, x: f64) -> f64 {
        let Some(right) = self.x.get(left + 1) else { return self.y[left] };
        self.y[left]
            + (self.y[left + 1] - self.y[left]) * ((x - self.x[left]) / (right - self.x[left]))
    }
}

impl Saved for IsotonicRegression {
    const KIND: &'static str = "IsotonicRegression";

    fn validate(&self) -> Result<(), String> {
        let is_function =
            !self.x.is_empty() && self.x.len() == self.y.len() && self.x.is_sorted_by(|a, b| a < b);
        if is_function && self.x.iter().all(|x| x.is_finite()) {
            Ok(())
        } else {
            Err("its thresholds are not ascending".to_owned())
        }
    }
}
