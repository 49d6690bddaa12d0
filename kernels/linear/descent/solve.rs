//! Coordinate descent on growing sets of features, until the duality gap is small.

use ndarray::ArrayView1;
use rand::seq::SliceRandom;

use super::anderson::History;
use crate::linear::Convergence;
use crate::linear::params::Shared;
use crate::model::{Error, Rng};

/// A least-squares problem on centred data, which follows its coefficients from 0 on.
pub(super) trait LeastSquares {
    /// The features' means; 0 with no intercept.
    fn means(&self) -> &[f64];
    /// Their mean squares about those.
    fn variances(&self) -> &[f64];
    /// The mean product of a feature with the residuals.
    fn slope(&self, feature: usize) -> f64;
    /// [`Self::slope`] of each of `features`.
    fn slopes(&self, features: &[usize]) -> Vec<f64> {
        features.iter().map(|&feature| self.slope(feature)).collect()
    }
    /// Follows a change of one coefficient.
    fn step(&mut self, feature: usize, change: f64);
    /// The mean product of the targets with the residuals.
    fn fit(&self) -> f64;
}

/// The strengths of the L1 and L2 penalties.
type Penalty = (f64, f64);

pub(super) struct Descent<Q> {
    squares: Q,
    coef: Vec<f64>,
    all: Vec<usize>,
    /// Of all features, between solves.
    slopes: Vec<f64>,
    variance: f64,
    is_positive: bool,
    rng: Option<Rng>,
}

impl<Q: LeastSquares> Descent<Q> {
    pub(super) fn new(
        squares: Q,
        variance: f64,
        is_positive: bool,
        rng: Option<Rng>,
    ) -> Result<Self, Error> {
        if !squares.variances().iter().chain([&variance]).all(|value| value.is_finite()) {
            return Err(Error::Diverged(
                "the squares of the data overflow; scale x and y".to_owned(),
            ));
        }
        let all: Vec<usize> = (0..squares.means().len()).collect();
        let (coef, slopes) = (vec![0.0; all.len()], squares.slopes(&all));
        Ok(Self { squares, coef, all, slopes, variance, is_positive, rng })
    }

    /// How hard a slope pulls a coefficient away from 0.
    fn pull(&self, slope: f64) -> f64 {
        if self.is_positive { slope.max(0.0) } else { slope.abs() }
    }

    pub(super) fn largest_slope(&self) -> f64 {
        self.slopes.iter().map(|&slope| self.pull(slope)).fold(0.0, f64::max)
    }

    pub(super) fn move_to(&mut self, coef: ArrayView1<'_, f64>) {
        if coef.iter().any(|&value| value != 0.0) {
            for (feature, &value) in coef.iter().enumerate() {
                self.set(feature, if self.is_positive { value.max(0.0) } else { value });
            }
            self.slopes = self.squares.slopes(&self.all);
        }
    }

    /// The coefficients, and then the intercept.
    pub(super) fn parameters(&self, target_mean: f64) -> Vec<f64> {
        let shift: f64 =
            self.coef.iter().zip(self.squares.means()).map(|(coef, mean)| coef * mean).sum();
        self.coef.iter().copied().chain([target_mean - shift]).collect()
    }

    fn set(&mut self, feature: usize, value: f64) {
        let change = value - std::mem::replace(&mut self.coef[feature], value);
        if change != 0.0 {
            self.squares.step(feature, change);
        }
    }

    fn sweep(&mut self, features: &[usize], (l1, l2): Penalty) {
        for &feature in features {
            let variance = self.squares.variances()[feature];
            let slope = self.squares.slope(feature) + variance * self.coef[feature];
            let excess = self.pull(slope) - l1;
            let is_kept = excess > 0.0 && variance > 0.0;
            self.set(feature, if is_kept { excess.copysign(slope) / (variance + l2) } else { 0.0 });
        }
    }

    /// Moves the coefficients of `features` to `values`, unless that raises the objective.
    fn try_moving(&mut self, features: &[usize], values: ArrayView1<'_, f64>, (l1, l2): Penalty) {
        let before: Vec<f64> = features.iter().map(|&feature| self.coef[feature]).collect();
        let penalty = |value: f64| l1 * value.abs() + 0.5 * l2 * value * value;
        let mut rise = 0.0;
        for ((&feature, &new), &old) in features.iter().zip(values).zip(&before) {
            // The objective has a kink at 0, which the extrapolation knows nothing of.
            let new = if new * old > 0.0 { new } else { 0.0 };
            if new != old {
                let (slope, variance) =
                    (self.squares.slope(feature), self.squares.variances()[feature]);
                rise += (new - old) * (0.5 * variance * (new - old) - slope)
                    + (penalty(new) - penalty(old));
                self.set(feature, new);
            }
        }
        if rise.is_nan() || rise > 0.0 {
            features.iter().zip(before).for_each(|(&feature, old)| self.set(feature, old));
        }
    }

    /// The duality gap of the problem on `features`, which hold all coefficients that are not 0.
    fn gap(&self, features: &[usize], slopes: &[f64], (l1, l2): Penalty) -> f64 {
        let terms = features
            .iter()
            .zip(slopes)
            .map(|(&at, slope)| (at, self.coef[at], slope - l2 * self.coef[at]));
        if l1 == 0.0 {
            let gains = terms.map(|(at, coef, slope)| {
                let slope = if coef == 0.0 { self.pull(slope) } else { slope };
                let curvature = if l2 > 0.0 { l2 } else { self.squares.variances()[at] };
                if curvature > 0.0 { 0.5 * slope * slope / curvature } else { 0.0 }
            });
            return gains.sum();
        }
        let (mut largest, mut norm, mut explained) = (l1, 0.0, 0.0);
        for (_, coef, slope) in terms {
            largest = largest.max(self.pull(slope));
            norm += coef.abs();
            explained += coef * slope;
        }
        // The dual point is the residuals, shrunk until they are feasible.
        let (shrink, squares) = (l1 / largest, self.squares.fit() - explained);
        (0.5 * (1.0 - shrink).powi(2) * squares + l1 * norm - shrink * explained).max(0.0)
    }

    /// The features in use and as many again of those nearest to entering, in order.
    fn working_set(&self, least: usize, l1: f64) -> Vec<usize> {
        let used = self.coef.iter().filter(|&&coef| coef != 0.0).count();
        let mut features = self.all.clone();
        let size = least.max(2 * used);
        if size < features.len() {
            let distance = |&at: &usize| match self.squares.variances()[at] {
                _ if self.coef[at] != 0.0 => f64::NEG_INFINITY,
                variance if variance > 0.0 => (l1 - self.pull(self.slopes[at])) / variance.sqrt(),
                _ => f64::INFINITY,
            };
            let distances: Vec<f64> = self.all.iter().map(distance).collect();
            features.select_nth_unstable_by(size, |&a, &b| distances[a].total_cmp(&distances[b]));
            features.truncate(size);
            features.sort_unstable();
        }
        features
    }

    /// The sweeps, the gap and the ending. A sweep is as many steps as there are features.
    pub(super) fn solve(
        &mut self,
        penalty: Penalty,
        shared: &Shared,
        report: &dyn Fn(usize) -> Result<(), Error>,
    ) -> Result<(usize, f64, Convergence), Error> {
        const SWEEPS_A_SET: usize = 400;
        let (count, goal) = (self.all.len(), shared.tol * self.variance);
        let (budget, mut steps) = (shared.max_iter.saturating_mul(count), 0_usize);
        // Each new set costs a pass over all features, so the first is not much cheaper than that.
        let mut least = (count / 32).max(64);
        loop {
            let gap = self.gap(&self.all, &self.slopes, penalty);
            let sweeps = steps.div_ceil(count).clamp(1, shared.max_iter);
            if gap <= goal || steps >= budget {
                report(sweeps)?;
                return Ok((
                    sweeps,
                    gap,
                    if gap <= goal { Convergence::Reached } else { Convergence::OutOfIterations },
                ));
            }
            let features = self.working_set(least, penalty.0);
            let pulled =
                |at: &&usize| self.coef[**at] == 0.0 && self.pull(self.slopes[**at]) > penalty.0;
            // A set that leaves out features that want to enter is not worth solving well.
            let is_whole =
                features.iter().filter(pulled).count() == self.all.iter().filter(pulled).count();
            let aim = if is_whole { 0.1 * goal } else { (0.1 * goal).max(0.1 * gap) };
            least = features.len() + if is_whole { 0 } else { features.len() / 2 };
            let (mut history, mut active) = (History::default(), features.clone());
            for sweep in 1..=SWEEPS_A_SET {
                if let Some(rng) = &mut self.rng {
                    active.shuffle(rng);
                } else if let Some(mix) = history.push(features.iter().map(|&at| self.coef[at])) {
                    self.try_moving(&features, mix.view(), penalty);
                }
                self.sweep(&active, penalty);
                steps += active.len().max(1);
                report((steps / count).min(shared.max_iter))?;
                if steps >= budget {
                    break;
                }
                // Checks cost more than a sweep, so a long solve makes fewer.
                let interval = if sweep <= 16 { 4 } else { 16 };
                if sweep == 2 || sweep.is_multiple_of(interval) {
                    let slopes = self.squares.slopes(&features);
                    if self.gap(&features, &slopes, penalty) <= aim {
                        break;
                    }
                    // Until the next check, sweeps pass over the zeros that nothing pulls on.
                    let pairs = features.iter().zip(slopes);
                    let kept = pairs.filter(|&(&at, slope)| {
                        self.coef[at] != 0.0 || self.pull(slope) > penalty.0
                    });
                    active = kept.map(|(&at, _)| at).collect();
                }
            }
            self.slopes = self.squares.slopes(&self.all);
        }
    }
}
