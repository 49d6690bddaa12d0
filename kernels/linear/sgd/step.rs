//! One step on one row: all of SGD's inner work that does not depend on the loss.

use punchcut::simd::{Isa, Simd, dispatch};

use super::epoch::value_gradient;
use super::options::{LearningRate, Plan};
use super::truncate::Truncation;
use super::weights::Stored;
use crate::linear::design::{Layout, Line};
use crate::weight_vector::ColumnIndex;

/// How many steps ahead a row is asked for.
const AHEAD: usize = 4;
/// The pages of this many rows are looked up together, so that those waits overlap.
const BATCH: usize = 16;

/// A row with its target and weight, so that a shuffled epoch reads those in order.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) row: usize,
    pub(super) y: f64,
    pub(super) weight: f64,
}

pub(super) struct Stepper<F: Stored> {
    pub(super) samples: Vec<Sample>,
    pub(super) weights: F::Weights,
    pub(super) intercept: f64,
    /// The sum of the intercepts of the averaged steps, and their number.
    pub(super) averaged: (f64, u64),
    pub(super) eta0: f64,
    pub(super) needs_value: bool,
    /// The weighted loss of this epoch so far.
    pub(super) total_loss: f64,
    /// Whether a gradient of this epoch was clipped.
    pub(super) is_clipped: bool,
    position: usize,
    /// The number of the next step.
    t: f64,
    /// Its learning rate.
    eta: f64,
    rate: LearningRate,
    alpha: f64,
    optimal_start: f64,
    l1: f64,
    l2: f64,
    truncation: Option<Truncation>,
    intercept_decay: f64,
    average_from: f64,
    largest_gradient: f64,
    isa: Isa,
}

impl<F: Stored> Stepper<F> {
    /// `start` has the intercept last, and `steps` have been taken before.
    pub(super) fn new(
        plan: &Plan,
        samples: Vec<Sample>,
        start: &[f64],
        steps: u64,
        fit_intercept: bool,
    ) -> Self {
        let (&intercept, coef) = start.split_last().expect("there is an intercept");
        let (l1, l2) = plan.strengths();
        // Bottou's rule: the first step suits coefficients of the size that `alpha` leads to.
        let typical = (1.0 / plan.alpha.sqrt()).sqrt();
        let first_rate = typical / value_gradient(plan.loss.batch(), 1.0, -typical).1.max(1.0);
        Self {
            largest_gradient: 1e12
                * samples.iter().map(|sample| sample.y.abs()).fold(1.0, f64::max),
            samples,
            weights: coef.iter().map(|&value| F::from_f64(value)).collect::<Vec<_>>().into(),
            intercept,
            averaged: (0.0, 0),
            eta0: plan.eta0,
            needs_value: plan.learning_rate.is_passive_aggressive(),
            total_loss: 0.0,
            is_clipped: false,
            position: 0,
            t: steps as f64 + 1.0,
            eta: plan.eta0,
            rate: plan.learning_rate,
            alpha: plan.alpha,
            optimal_start: 1.0 / (first_rate * plan.alpha),
            l1,
            l2,
            truncation: (l1 > 0.0).then(|| Truncation::new(coef.len())),
            intercept_decay: if fit_intercept { plan.intercept_decay } else { 0.0 },
            average_from: plan.average_from.map_or(f64::INFINITY, |step| step as f64),
            isa: Isa::current(),
        }
    }

    /// Starts an epoch, and returns the first target and raw prediction.
    #[inline(never)]
    pub(super) fn begin(&mut self, x: &impl Layout<F>) -> Option<(f64, f64)> {
        (self.position, self.total_loss, self.is_clipped) = (0, 0.0, false);
        self.eta = self.rate_at(self.t);
        dispatch!(self.isa, simd => self.predict(simd, x))
    }

    /// Takes the step for this loss and gradient, and returns the next target and raw prediction.
    #[inline(never)]
    pub(super) fn advance(
        &mut self,
        x: &impl Layout<F>,
        value: f64,
        gradient: f64,
    ) -> Option<(f64, f64)> {
        dispatch!(self.isa, simd => {
            self.step(simd, x, value, gradient);
            self.position += 1;
            self.predict(simd, x)
        })
    }

    /// Ends an epoch: the weights are then up to date.
    pub(super) fn settle(&mut self) {
        if let Some(truncation) = &mut self.truncation {
            truncation.flush(F::parts(&mut self.weights));
        }
    }

    #[inline(always)]
    fn rate_at(&self, t: f64) -> f64 {
        match self.rate {
            LearningRate::Optimal => 1.0 / (self.alpha * (self.optimal_start + t - 1.0)),
            LearningRate::InverseScaling(0.25) => self.eta0 / t.sqrt().sqrt(),
            LearningRate::InverseScaling(power) => self.eta0 / t.powf(power),
            _ => self.eta0,
        }
    }

    #[inline(always)]
    fn predict<S: Simd>(&mut self, simd: S, x: &impl Layout<F>) -> Option<(f64, f64)> {
        if self.position.is_multiple_of(BATCH)
            && let Some(far) = self.samples.get(self.position + BATCH..self.position + 3 * BATCH)
        {
            for (near, far) in far.iter().zip(&far[BATCH..]) {
                x.prefetch_pages(near.row);
                x.prefetch_bounds(far.row);
            }
        }
        if let Some(near) = self.samples.get(self.position + AHEAD) {
            x.prefetch(near.row);
        }
        let sample = self.samples.get(self.position)?;
        let line = x.line(sample.row);
        if let (Line::Sparse(columns, _), Some(truncation)) = (line, &mut self.truncation) {
            truncation.catch_up(
                F::parts(&mut self.weights),
                columns.iter().map(|column| column.column()),
            );
        }
        Some((sample.y, F::dot(simd, &self.weights, line) + self.intercept))
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, x: &impl Layout<F>, value: f64, mut gradient: f64) {
        let Sample { row, weight, .. } = self.samples[self.position];
        let line = x.line(row);
        // A busy CPU drops some requests, so each row is asked for twice.
        if let Some(far) = self.samples.get(self.position + 2 * AHEAD) {
            x.prefetch(far.row);
        }
        self.total_loss += weight * value;
        if gradient.abs() > self.largest_gradient {
            std::hint::cold_path();
            (gradient, self.is_clipped) = (self.largest_gradient.copysign(gradient), true);
        }
        let eta = self.eta;
        // Roots and quotients are slow, so the next rate is worked out a step early.
        self.eta = self.rate_at(self.t + 1.0);
        let size = if self.rate.is_passive_aggressive() {
            self.passive_aggressive_size(line.values(), value)
        } else {
            eta
        };
        let update = -(size * weight) * gradient;
        if self.l2 > 0.0 {
            let shrink = (1.0 - eta * self.l2).max(0.0);
            if self.truncation.is_some() && F::would_rescale(&self.weights, shrink) {
                self.settle();
            }
            F::shrink(&mut self.weights, shrink);
        }
        if update != 0.0 {
            F::add_row(simd, &mut self.weights, line, update);
            self.intercept += update * self.intercept_decay;
        }
        let is_averaged = self.t >= self.average_from;
        if let Some(truncation) = &mut self.truncation {
            let (parts, penalty) = (F::parts(&mut self.weights), eta * self.l1);
            match line {
                Line::Dense(_) => truncation.dense_step(parts, penalty),
                Line::Sparse(columns, _) => {
                    truncation.sparse_step(parts, columns, penalty, is_averaged)
                }
            }
        }
        if is_averaged {
            F::record(&mut self.weights);
            self.averaged = (self.averaged.0 + self.intercept, self.averaged.1 + 1);
        }
        self.t += 1.0;
    }

    #[inline(always)]
    fn passive_aggressive_size(&self, x: &[F], loss: f64) -> f64 {
        if loss == 0.0 {
            return 0.0;
        }
        let (mut sums, (runs, rest)) = ([0.0; 8], x.as_chunks::<8>());
        let square = |&value: &F| value.into() * value.into();
        for run in runs {
            sums.iter_mut().zip(run).for_each(|(sum, value)| *sum += square(value));
        }
        let norm = sums.iter().sum::<f64>() + rest.iter().map(square).sum::<f64>();
        match self.rate {
            LearningRate::PassiveAggressive1 if norm == 0.0 => 0.0,
            LearningRate::PassiveAggressive1 => self.eta0.min(loss / norm),
            _ => loss / (norm + 0.5 / self.eta0),
        }
    }
}
