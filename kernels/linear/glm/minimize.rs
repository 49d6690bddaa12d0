//! The loop and the line search that both solvers share.

use ndarray::{Array1, Array2};

use super::objective::{Objective, Order};
use crate::linear::Convergence;
use crate::linear::params::Shared;
use crate::model::Error;

/// The mean loss plus `alpha / 2` times the squared coefficients.
#[derive(Clone, Copy)]
pub(super) struct Penalized<'a> {
    pub(super) objective: &'a Objective<'a>,
    pub(super) alpha: f64,
    pub(super) fit_intercept: bool,
    /// Points are worked out from one in this many blocks of rows.
    pub(super) every: usize,
}

pub(super) struct Point {
    pub(super) at: Array1<f64>,
    value: f64,
    pub(super) gradient: Array1<f64>,
}

/// A way to choose where to step.
pub(super) trait Method {
    fn direction(&mut self, point: &Point) -> Array1<f64>;

    /// A cheap estimate of twice what is left to gain.
    fn decrement(&mut self, point: &Point) -> f64;

    /// How thin a sample of the rows serves for the first steps; `None` if none does.
    fn sampling_interval(&self) -> Option<usize> {
        None
    }

    fn learn(&mut self, _from: &Point, _to: &Point) {}

    /// Drops what it has learnt.
    fn forget(&mut self) {}
}

impl Penalized<'_> {
    pub(super) fn columns(&self) -> usize {
        self.objective.x.len() + 1
    }

    fn is_intercept(&self, index: usize) -> bool {
        (index + 1).is_multiple_of(self.columns())
    }

    fn point(&self, at: Array1<f64>) -> Point {
        let flat = at.as_slice().expect("it is contiguous");
        let sums =
            self.objective.sums_at(flat, 0..self.objective.y.len(), self.every, Order::First);
        let (mut value, mut gradient) = (sums.value / sums.weight, sums.gradient / sums.weight);
        for (mut gradient, at) in gradient.rows_mut().into_iter().zip(flat.chunks(self.columns())) {
            let coef = &at[..at.len() - 1];
            value += 0.5 * self.alpha * coef.iter().map(|coef| coef * coef).sum::<f64>();
            gradient
                .iter_mut()
                .zip(coef)
                .for_each(|(gradient, coef)| *gradient += self.alpha * coef);
            if !self.fit_intercept {
                gradient[coef.len()] = 0.0;
            }
        }
        Point { at, value, gradient: gradient.into_flat() }
    }

    /// From one in `every` blocks of rows.
    pub(super) fn hessian(&self, point: &Point, every: usize) -> Array2<f64> {
        let flat = point.at.as_slice().expect("it is contiguous");
        let sums = self.objective.sums_at(flat, 0..self.objective.y.len(), every, Order::Second);
        let mut hessian = sums.hessian.expect("it was asked for") / sums.weight;
        for index in 0..flat.len() {
            if !self.is_intercept(index) {
                hessian[[index, index]] += self.alpha;
            } else if !self.fit_intercept {
                hessian.row_mut(index).fill(0.0);
                hessian.column_mut(index).fill(0.0);
                hessian[[index, index]] = 1.0;
            }
        }
        hessian
    }

    /// A point along `direction` that meets the weak Wolfe conditions, or at least is lower.
    fn search(&self, from: &Point, direction: &Array1<f64>) -> Option<Point> {
        let (slope, noise) = (from.gradient.dot(direction), from.noise());
        if slope.is_nan() || slope >= 0.0 {
            return None;
        }
        let (mut low, mut high, mut step, mut lower) = (0.0, f64::INFINITY, 1.0, None);
        for _ in 0..60 {
            let point = self.point(&from.at + &(direction * step));
            let (rise, new_slope) = (point.value - from.value, point.gradient.dot(direction));
            // Where rounding hides the change in value, the slope still tells.
            let is_lower =
                rise <= 1e-4 * step * slope || rise <= noise && new_slope.abs() <= -0.9 * slope;
            if !(is_lower && new_slope.is_finite()) {
                high = step;
                let parabola = -0.5 * slope * step / (rise - slope * step);
                let share = if low > 0.0 {
                    0.5
                } else if parabola > 0.1 {
                    parabola.min(0.5)
                } else {
                    0.1
                };
                step = low + share * (high - low);
            } else if new_slope < 0.9 * slope {
                (low, lower) = (step, Some(point));
                step = if high.is_finite() { 0.5 * (low + high) } else { 4.0 * step };
            } else {
                return Some(point);
            }
        }
        lower
    }

    /// Takes the first, long steps on one in `every` blocks of rows. `None` if that misleads.
    fn approach(
        &self,
        method: &mut dyn Method,
        start: &Array1<f64>,
        every: usize,
    ) -> Option<Point> {
        const MOST_STEPS: usize = 8;
        let sample = Self { every, ..*self };
        let mut point = sample.point(start.clone());
        let first = point.value;
        for _ in 0..MOST_STEPS {
            let Some(next) = sample.search(&point, &method.direction(&point)) else { break };
            method.learn(&point, &next);
            let gain = std::mem::replace(&mut point, next).value - point.value;
            if gain < 0.01 * (first - point.value) {
                break;
            }
        }
        Some(self.point(point.at)).filter(|whole| whole.is_finite() && whole.value < first)
    }

    /// The least point, the steps to it, and how they ended.
    pub(super) fn minimize(
        &self,
        method: &mut dyn Method,
        start: Array1<f64>,
        shared: &Shared,
    ) -> Result<(Array1<f64>, usize, Convergence), Error> {
        let every = method.sampling_interval().filter(|_| !shared.is_warm());
        let near = every.and_then(|every| self.approach(method, &start, every));
        if every.is_some() && near.is_none() {
            method.forget();
        }
        let mut point = near.unwrap_or_else(|| self.point(start));
        if !point.is_finite() {
            let advice = "the loss is not finite at the start; scale the data, fit an intercept or use another link";
            return Err(Error::Diverged(advice.to_owned()));
        }
        let mut steps = 0;
        let ending = loop {
            let is_flat = point.gradient.iter().all(|slope| slope.abs() <= shared.tol);
            let unless_flat = |ending| if is_flat { Convergence::Reached } else { ending };
            // The gradient alone would stop too early where features are small.
            if is_flat && method.decrement(&point) <= shared.tol * shared.tol {
                break Convergence::Reached;
            }
            if steps == shared.max_iter {
                break unless_flat(Convergence::OutOfIterations);
            }
            let direction = method.direction(&point);
            let gain = -point.gradient.dot(&direction);
            if (0.0..=f64::EPSILON * point.noise()).contains(&gain) {
                break Convergence::Reached;
            }
            let Some(next) = self.search(&point, &direction) else {
                break if gain.abs() <= point.noise() {
                    Convergence::Reached
                } else {
                    unless_flat(Convergence::Stalled)
                };
            };
            method.learn(&point, &next);
            (point, steps) = (next, steps + 1);
            shared.monitor.report(steps, shared.max_iter)?;
        };
        Ok((point.at, steps, ending))
    }
}

impl Point {
    fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().all(|slope| slope.is_finite())
    }

    /// The rounding error of the value.
    fn noise(&self) -> f64 {
        64.0 * f64::EPSILON * self.value.abs()
    }
}
