//! Limited-memory BFGS, started from an estimate of the hessian: that of a sample of the rows
//! where they are many, and otherwise the one that uncorrelated features would have. Either way
//! the features' units and offsets do not slow it.

use std::collections::VecDeque;

use ndarray::{Array1, Array2};
use punchcut::loss::{Block, Outputs};
use punchcut::simd;

use super::minimize::{Method, Penalized, Point};
use super::moments::Moments;
use crate::linear::cholesky::Cholesky;
use crate::model::Error;

/// The pairs of steps that are kept.
pub(super) const MEMORY: usize = 10;
/// Up to this many parameters, a hard problem gets its whole hessian at each step.
const MAX_EXACT_SIDE: usize = 512;
/// After this many steps on the diagonal alone, a larger hessian is worth its cost too.
const PATIENCE: usize = 20;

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
    /// How often it has been given the curvature.
    adapted: usize,
    pairs: VecDeque<Pair>,
    /// This and the next hold one output after another, or one for all.
    means: Vec<f64>,
    /// One over the hessian's diagonal for centred features, and then for the intercept.
    inverse_diagonal: Vec<f64>,
    scale: f64,
}

impl<'a> Lbfgs<'a> {
    /// `intercepts` are those at the start.
    pub(super) fn new(problem: &'a Penalized<'a>, intercepts: &[f64], moments: &Moments) -> Self {
        let x = &problem.objective.x;
        let (total, spreads) =
            moments.outputs(problem.fit_intercept).next().expect("one serves all");
        let (means, mut variances): (Vec<f64>, Vec<f64>) = spreads.unzip();
        let curvature = typical_curvature(problem, intercepts, total);
        // With fewer rows than features, equal scales keep each step among the rows' combinations,
        // where the solution is. That is worth more than evening out moderate differences.
        let largest = variances.iter().copied().fold(0.0, f64::max);
        if x.count() < x.len() && variances.iter().all(|variance| 100.0 * variance >= largest) {
            variances.fill(largest);
        }
        let diagonal = variances.iter().map(|variance| curvature * variance + problem.alpha);

        let inverse_diagonal = diagonal.chain([curvature]).map(inverse).collect();
        let every = sampling_interval(problem, intercepts.len());
        let (pairs, sampled) = Default::default();
        Self {
            problem,
            every,
            sampled,
            is_stale: true,
            largest_gain: 0.0,
            adapted: 0,
            pairs,
            means,
            inverse_diagonal,
            scale: 1.0,
        }
    }

    fn sample_hessian(&mut self, point: &Point, every: usize) -> Result<(), Error> {
        let (mut hessian, columns) = (self.problem.hessian(point, every)?, self.problem.columns());
        // A floor of the size of the sampling error, for rare features that the sample lacks.
        let floor = (columns * every) as f64 / self.problem.objective.y.len() as f64;
        for (value, inverse) in
            hessian.diag_mut().iter_mut().zip(self.inverse_diagonal.iter().cycle())
        {
            *value = value.max(floor / inverse);
        }
        self.start_from(&hessian)
    }

    fn start_from(&mut self, hessian: &Array2<f64>) -> Result<(), Error> {
        if let Some(factor) = Cholesky::damped(hessian, self.problem.monitor)? {
            (self.sampled, self.scale) = (Some(factor), 1.0);
            self.pairs.clear();
        }
        Ok(())
    }

    fn precondition(&self, mut vector: Array1<f64>) -> Array1<f64> {
        if let Some(factor) = &self.sampled {
            return factor.solve(vector);
        }
        let features = self.problem.columns() - 1;
        let outputs = vector.as_slice_mut().expect("it is contiguous").chunks_mut(features + 1);
        let diagonals = self.means.chunks(features).zip(self.inverse_diagonal.chunks(features + 1));
        for (output, (means, inverses)) in outputs.zip(diagonals.cycle()) {
            let (slope, mut shift) = (output[features], 0.0);
            for ((value, mean), inverse) in output.iter_mut().zip(means).zip(inverses) {
                *value = (*value - mean * slope) * inverse;
                shift += mean * *value;
            }
            output[features] = slope * inverses[features] - shift;
        }
        vector
    }
}

fn inverse(value: f64) -> f64 {
    if value.is_normal() { 1.0 / value } else { 1.0 }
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
    fn direction(&mut self, point: &Point) -> Result<Array1<f64>, Error> {
        if let Some(every) = self.every.filter(|_| self.is_stale) {
            self.is_stale = false;
            self.sample_hessian(point, every)?;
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
        Ok(direction)
    }

    fn decrement(&mut self, point: &Point) -> Result<f64, Error> {
        Ok(-self.direction(point)?.dot(&point.gradient))
    }

    fn adapt(&mut self, point: &Point, hessians: &Moments, change: f64) -> Result<(), Error> {
        let problem = self.problem;
        (self.every, self.sampled) = (None, None);
        self.means.clear();
        self.inverse_diagonal.clear();
        for (total, spreads) in hessians.outputs(problem.fit_intercept) {
            let curvature = total / point.weight;
            for (mean, variance) in spreads {
                self.means.push(mean);
                self.inverse_diagonal.push(inverse(curvature * variance + problem.alpha));
            }
            self.inverse_diagonal.push(inverse(curvature));
        }
        if change > 4.0 {
            self.scale = 1.0;
            self.pairs.clear();
        }
        self.adapted += 1;
        let (side, pass) =
            (point.at.len(), problem.objective.x.entries() * hessians.outputs(false).count());
        let is_affordable = side <= 4 * MAX_EXACT_SIDE && side.pow(3) <= 3000 * pass;
        if side <= MAX_EXACT_SIDE || is_affordable && self.adapted > PATIENCE {
            self.start_from(&problem.hessian(point, 1)?)
        } else {
            Ok(())
        }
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
