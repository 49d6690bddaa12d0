//! The loop and the line search that both solvers share.
//!
//! A small step shows convergence only if the curvature that it was worked out from holds up to the
//! minimum. A row with an extreme feature breaks that: it supplies nearly all of the curvature, and
//! loses it as its prediction grows sure. So where features have heavy tails, or the fit is slow or
//! stuck, the loop measures the curvature at every step, and ends only once that has settled.

use ndarray::{Array1, Array2, s};

use super::moments::Moments;
use super::objective::{Objective, Order};
use crate::linear::Convergence;
use crate::linear::params::Shared;
use crate::model::{Error, Monitor};

/// A fit that takes this many steps is treated as a hard one from then on.
const SLOW_STEPS: usize = 50;
/// The curvature has settled if a step changes it by less than this factor.
const SETTLED: f64 = 1.2;
/// After this many steps in a row that promise only rounding error, none is left to take.
const IDLE_STEPS: usize = 5;

/// The mean loss plus `alpha / 2` times the squared coefficients.
#[derive(Clone, Copy)]
pub(super) struct Penalized<'a> {
    pub(super) objective: &'a Objective<'a>,
    pub(super) alpha: f64,
    pub(super) fit_intercept: bool,
    /// Points are worked out from one in this many blocks of rows.
    pub(super) every: usize,
    pub(super) monitor: &'a Monitor,
}

pub(super) struct Point {
    pub(super) at: Array1<f64>,
    /// That of the rows.
    pub(super) weight: f64,
    value: f64,
    pub(super) gradient: Array1<f64>,
}

/// A way to choose where to step.
pub(super) trait Method {
    fn direction(&mut self, point: &Point) -> Result<Array1<f64>, Error>;

    /// A cheap estimate of twice what is left to gain.
    fn decrement(&mut self, point: &Point) -> Result<f64, Error>;

    /// Takes the curvature at `point`, which differs from the last by the factor `change`.
    fn adapt(&mut self, _point: &Point, _hessians: &Moments, _change: f64) -> Result<(), Error> {
        Ok(())
    }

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

    fn point(&self, at: Array1<f64>) -> Result<Point, Error> {
        let flat = at.as_slice().expect("it is contiguous");
        let sums = self.objective.sums_at(
            flat,
            0..self.objective.y.len(),
            self.every,
            Order::First,
            self.monitor,
        )?;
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
        Ok(Point { at, weight: sums.weight, value, gradient: gradient.into_flat() })
    }

    /// From one in `every` blocks of rows.
    pub(super) fn hessian(&self, point: &Point, every: usize) -> Result<Array2<f64>, Error> {
        let flat = point.at.as_slice().expect("it is contiguous");
        let sums = self.objective.sums_at(
            flat,
            0..self.objective.y.len(),
            every,
            Order::Second,
            self.monitor,
        )?;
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
        Ok(hessian)
    }

    /// A point along `direction` that meets the weak Wolfe conditions, or at least is lower.
    /// If `is_hard`, a step that falls well short of its promise to level out is lengthened for as
    /// long as the objective falls.
    fn search(
        &self,
        from: &Point,
        direction: &Array1<f64>,
        is_hard: bool,
    ) -> Result<Option<Point>, Error> {
        let (slope, noise) = (from.gradient.dot(direction), from.noise());
        if slope.is_nan() || slope >= 0.0 {
            return Ok(None);
        }
        let (mut low, mut high, mut step, mut lower) = (0.0, f64::INFINITY, 1.0, None::<Point>);
        for _ in 0..60 {
            let point = self.point(&from.at + &(direction * step))?;
            let (rise, new_slope) = (point.value - from.value, point.gradient.dot(direction));
            // Where rounding hides the change in value, the slope still tells.
            let is_lower =
                rise <= 1e-4 * step * slope || rise <= noise && new_slope <= -0.9 * slope;
            let is_best = lower.as_ref().is_none_or(|lower| point.value <= lower.value + noise);
            let is_short = is_hard
                && high.is_infinite()
                && new_slope < if low > 0.0 { 0.0 } else { 0.2 * slope };
            if !(is_lower && is_best && new_slope.is_finite()) {
                if lower.as_ref().is_some_and(|lower| lower.gradient.dot(direction) >= 0.9 * slope)
                {
                    break;
                }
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
            } else if new_slope < 0.9 * slope || is_short {
                (low, lower) = (step, Some(point));
                step = if high.is_finite() { 0.5 * (low + high) } else { 4.0 * step };
            } else {
                return Ok(Some(point));
            }
        }
        Ok(lower)
    }

    /// Takes the first, long steps on one in `every` blocks of rows. `None` if that misleads.
    fn approach(
        &self,
        method: &mut dyn Method,
        start: &Array1<f64>,
        every: usize,
    ) -> Result<Option<Point>, Error> {
        const MOST_STEPS: usize = 8;
        let sample = Self { every, ..*self };
        let mut point = sample.point(start.clone())?;
        let first = point.value;
        for _ in 0..MOST_STEPS {
            let Some(next) = sample.search(&point, &method.direction(&point)?, false)? else {
                break;
            };
            method.learn(&point, &next);
            let gain = std::mem::replace(&mut point, next).value - point.value;
            if gain < 0.01 * (first - point.value) {
                break;
            }
        }
        Ok(Some(self.point(point.at)?).filter(|whole| whole.is_finite() && whole.value < first))
    }

    /// Whether the rows' terms in each element of the gradient cancel, as far as rounding lets them.
    /// Unlike `tol`, that does not depend on the units of the data.
    fn is_stationary(&self, point: &Point) -> Result<bool, Error> {
        let flat = point.at.as_slice().expect("it is contiguous");
        // The second term is for a perfect fit, whose gradients are nothing but rounding error.
        let squares = self.objective.moments(flat, self.monitor, |gradient, hessian, raw| {
            gradient * gradient + if hessian == 0.0 { 0.0 } else { (1e-6 * hessian * raw).powi(2) }
        })?;
        let sizes = squares.slice(s![.., self.columns() - 1..]);
        Ok(point
            .gradient
            .iter()
            .zip(sizes)
            .all(|(slope, size)| slope.abs() * point.weight <= 1e-2 * size.sqrt()))
    }

    /// The least point, the steps to it, and how they ended.
    pub(super) fn minimize(
        &self,
        method: &mut dyn Method,
        start: Array1<f64>,
        shared: &Shared,
        mut is_hard: bool,
    ) -> Result<(Array1<f64>, usize, Convergence), Error> {
        let every = method.sampling_interval().filter(|_| !shared.is_warm() && !is_hard);
        let near = every.map(|every| self.approach(method, &start, every)).transpose()?.flatten();
        if every.is_some() && near.is_none() {
            method.forget();
        }
        let mut point = near.map_or_else(|| self.point(start), Ok)?;
        if !point.is_finite() {
            let advice = "the loss is not finite at the start; scale the data, fit an intercept or use another link";
            return Err(Error::Diverged(advice.to_owned()));
        }
        let (mut steps, mut idle, mut least_gain, mut hessians) = (0, 0, f64::INFINITY, None);
        let ending = loop {
            is_hard |= steps >= SLOW_STEPS;
            let is_settled = !is_hard || self.remeasure(method, &point, &mut hessians)? < SETTLED;
            let is_flat = point.gradient.iter().all(|slope| slope.abs() <= shared.tol);
            // The gradient alone would stop too early where features are small.
            if is_flat && is_settled && method.decrement(&point)? <= shared.tol * shared.tol {
                break Convergence::Reached;
            }
            let mut direction = method.direction(&point)?;
            let gain = -point.gradient.dot(&direction);
            let is_noise = gain.abs() <= point.noise();
            idle = if is_noise && is_settled && gain >= 0.9 * least_gain { idle + 1 } else { 0 };
            least_gain = least_gain.min(gain);
            let is_spent =
                is_settled && (idle >= IDLE_STEPS || gain.abs() <= f64::EPSILON * point.noise());
            if is_noise && !is_settled {
                // An extreme row hides the gain. The step must grow by orders of magnitude to get
                // past it, which the rounding error in its other elements would not bear.
                let mut steep = direction.clone();
                steep.zip_mut_with(&point.gradient, |step, slope| {
                    *step *= f64::from(slope.abs() > shared.tol)
                });
                if steep.dot(&point.gradient) < 0.0 {
                    direction = steep;
                }
            }
            let is_last = steps == shared.max_iter;
            let next =
                if is_spent || is_last { None } else { self.search(&point, &direction, is_hard)? };
            if let Some(next) = next {
                method.learn(&point, &next);
                (point, steps) = (next, steps + 1);
                shared.monitor.report(steps, shared.max_iter)?;
            } else if is_flat && gain <= shared.tol && (is_settled || !is_last)
                || is_noise && self.is_stationary(&point)?
            {
                break Convergence::Reached;
            } else if is_last {
                break Convergence::OutOfIterations;
            } else if is_hard {
                break Convergence::Stalled;
            } else {
                (is_hard, least_gain) = (true, f64::INFINITY);
            }
        };
        Ok((point.at, steps, ending))
    }

    /// Gives `method` the curvature at `point`, and returns the factor by which it has changed.
    fn remeasure(
        &self,
        method: &mut dyn Method,
        point: &Point,
        last: &mut Option<Moments>,
    ) -> Result<f64, Error> {
        let flat = point.at.as_slice().expect("it is contiguous");
        let hessians = Moments::of_hessians(self.objective, flat, self.monitor)?;
        let change = last
            .take()
            .map_or(f64::INFINITY, |last| hessians.distance(&last, self.alpha * point.weight));
        method.adapt(point, last.insert(hessians), change)?;
        Ok(change)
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
