//! Limited-memory BFGS, started from an estimate of the hessian: that of a sample of the rows
//! where they are many, and otherwise the one that uncorrelated features would have. Either way
//! the features' units and offsets do not slow it.

use std::collections::VecDeque;

use ndarray::Array1;
use punchcut::loss::{Block, Outputs};
use punchcut::simd;

use super::minimize::{Method, Penalized, Point};
use crate::linear::cholesky::Cholesky;
use crate::linear::design::add_up;

const MEMORY: usize = 10;

struct Pair {
    step: Array1<f64>,
    change: Array1<f64>,
    curvature: f64,
}

pub(super) struct Lbfgs<'a> {
    problem: &'a Penalized<'a>,
    /// One in this many blocks of rows is sampled; `None` if that would not pay.
    every: Option<usize>,
    sampled: Option<Cholesky>,
    is_stale: bool,
    /// The largest gain of a step so far.
    largest_gain: f64,
    pairs: VecDeque<Pair>,
    means: Vec<f64>,
    /// One over the hessian's diagonal for centred features, and then for the intercept.
    inverse_diagonal: Vec<f64>,
    scale: f64,
}

impl<'a> Lbfgs<'a> {
    /// `intercepts` are those at the start.
    pub(super) fn new(problem: &'a Penalized<'a>, intercepts: &[f64]) -> Self {
        let (x, weights) = (&problem.objective.x, problem.objective.weights);
        let total = weights.map_or(x.count() as f64, simd::sum);
        let sums = add_up(x.count(), x.entries(), 2 * x.len(), &|rows, sums| {
            x.add_moments(rows, weights, sums)
        });
        let (sums, squares) = sums.split_at(x.len());
        let means: Vec<f64> =
            sums.iter().map(|sum| if problem.fit_intercept { sum / total } else { 0.0 }).collect();
        let curvature = typical_curvature(problem, intercepts, total);
        let variances = means.iter().zip(squares).map(|(mean, square)| {
            // Below this floor a variance is rounding error.
            (square / total - mean * mean).max(1e-13 * square / total)
        });
        let mut variances: Vec<f64> = variances.collect();
        // With fewer rows than features, equal scales keep each step among the rows' combinations,
        // where the solution is. That is worth more than evening out moderate differences.
        let largest = variances.iter().copied().fold(0.0, f64::max);
        if x.count() < x.len() && variances.iter().all(|variance| 100.0 * variance >= largest) {
            variances.fill(largest);
        }
        let diagonal = variances.iter().map(|variance| curvature * variance + problem.alpha);
        let inverse = |value: f64| if value.is_normal() { 1.0 / value } else { 1.0 };
        let inverse_diagonal = diagonal.chain([curvature]).map(inverse).collect();
        let every = sampling_interval(problem, intercepts.len());
        let (pairs, sampled) = Default::default();
        Self {
            problem,
            every,
            sampled,
            is_stale: true,
            largest_gain: 0.0,
            pairs,
            means,
            inverse_diagonal,
            scale: 1.0,
        }
    }

    fn sample_hessian(&mut self, point: &Point, every: usize) {
        let (mut hessian, columns) = (self.problem.hessian(point, every), self.problem.columns());
        // A floor of the size of the sampling error, for rare features that the sample lacks.
        let floor = (columns * every) as f64 / self.problem.objective.y.len() as f64;
        for (value, inverse) in
            hessian.diag_mut().iter_mut().zip(self.inverse_diagonal.iter().cycle())
        {
            *value = value.max(floor / inverse);
        }
        if let Some(factor) = Cholesky::damped(&hessian) {
            (self.sampled, self.scale) = (Some(factor), 1.0);
            self.pairs.clear();
        }
    }

    fn precondition(&self, mut vector: Array1<f64>) -> Array1<f64> {
        if let Some(factor) = &self.sampled {
            return factor.solve(vector);
        }
        let features = self.means.len();
        for output in vector.as_slice_mut().expect("it is contiguous").chunks_mut(features + 1) {
            let (slope, mut shift) = (output[features], 0.0);
            for ((value, mean), inverse) in
                output.iter_mut().zip(&self.means).zip(&self.inverse_diagonal)
            {
                *value = (*value - mean * slope) * inverse;
                shift += mean * *value;
            }
            output[features] = slope * self.inverse_diagonal[features] - shift;
        }
        vector
    }
}

/// How thinly to sample for a hessian that costs less than a step and is still worth having.
fn sampling_interval(problem: &Penalized<'_>, outputs: usize) -> Option<usize> {
    let (x, columns) = (&problem.objective.x, problem.columns());
    let (side, every) =
        (outputs * columns, ((outputs + 1) * (x.entries() / x.count()) / 20).max(8));
    let is_ample = x.count() / every >= (25 * columns).max(1000);
    (is_ample && side <= 1024 && side.pow(3) <= 8 * outputs * x.entries()).then_some(every)
}

/// The mean second derivative of the loss when only the intercepts predict; 1 if it has none.
fn typical_curvature(problem: &Penalized<'_>, intercepts: &[f64], total_weight: f64) -> f64 {
    const BLOCK: usize = 256;
    let (objective, raw) = (problem.objective, intercepts.repeat(BLOCK));
    let (mut gradient, mut hessian, mut sum) = (raw.clone(), raw.clone(), 0.0);
    for (block, y) in objective.y.chunks(BLOCK).enumerate() {
        let len = y.len() * intercepts.len();
        let weights = objective.weights.map(|weights| &weights[block * BLOCK..][..y.len()]);
        let outputs = Outputs::GradientHessian(&mut gradient[..len], &mut hessian[..len]);
        objective.loss.evaluate_f64(Block { y, raw: &raw[..len], weights, outputs });
        sum += simd::sum(&hessian[..len]);
    }
    let mean = sum / (total_weight * intercepts.len() as f64);
    if mean.is_normal() && mean > 0.0 { mean } else { 1.0 }
}

impl Method for Lbfgs<'_> {
    fn direction(&mut self, point: &Point) -> Array1<f64> {
        if let Some(every) = self.every.filter(|_| self.is_stale) {
            self.is_stale = false;
            self.sample_hessian(point, every);
        }
        let (mut direction, mut shares) = (-&point.gradient, [0.0; MEMORY]);
        for (pair, share) in self.pairs.iter().zip(&mut shares).rev() {
            *share = pair.step.dot(&direction) / pair.curvature;
            direction.scaled_add(-*share, &pair.change);
        }
        direction = self.precondition(direction) * self.scale;
        for (pair, share) in self.pairs.iter().zip(shares) {
            let correction = share - pair.change.dot(&direction) / pair.curvature;
            direction.scaled_add(correction, &pair.step);
        }
        direction
    }

    fn decrement(&mut self, point: &Point) -> f64 {
        -self.direction(point).dot(&point.gradient)
    }

    fn sampling_interval(&self) -> Option<usize> {
        self.every
    }

    fn forget(&mut self) {
        (self.is_stale, self.largest_gain) = (true, 0.0);
    }

    fn learn(&mut self, from: &Point, to: &Point) {
        let (step, change) = (&to.at - &from.at, &to.gradient - &from.gradient);
        let (curvature, gain) = (step.dot(&change), -step.dot(&from.gradient));
        // Long steps change the hessian; short ones teach what the sample has missed.
        self.largest_gain = self.largest_gain.max(gain);
        self.is_stale = gain > 0.01 * self.largest_gain;
        let scale = curvature / change.dot(&self.precondition(change.clone()));
        if scale > 0.0 && scale.is_finite() {
            if self.pairs.len() == MEMORY {
                self.pairs.pop_front();
            }
            self.pairs.push_back(Pair { step, change, curvature });
            self.scale = scale;
        }
    }
}
