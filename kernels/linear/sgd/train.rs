//! The epochs of one output, and when they stop.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::options::{LearningRate, Plan};
use super::step::{Sample, Stepper};
use super::weights::Stored;
use crate::linear::Convergence;
use crate::linear::design::{Design, Lines};
use crate::linear::params::Shared;
use crate::model::link::StoredLink;
use crate::model::targets::held_out_count;
use crate::model::{Error, Rng, ensure};

/// What the outputs of one fit share.
pub(super) struct Training<'a> {
    pub(super) plan: &'a Plan,
    pub(super) shared: &'a Shared,
    pub(super) is_classifier: bool,
    /// The steps taken before.
    pub(super) steps: u64,
    pub(super) outputs: usize,
    pub(super) epochs_done: AtomicUsize,
}

/// Parameters have the intercept last.
pub(super) struct Trained {
    pub(super) latest: Vec<f64>,
    /// The mean over this many steps.
    pub(super) average: Option<(Vec<f64>, u64)>,
    pub(super) epochs: usize,
    pub(super) rows: usize,
    pub(super) convergence: Convergence,
}

fn widened<F: Stored>(coef: Vec<F>, intercept: f64) -> Vec<f64> {
    coef.into_iter().map(Into::into).chain([intercept]).collect()
}

pub(super) fn raw_prediction(x: &dyn Design, sample: &Sample, parameters: &[f64]) -> f64 {
    let mut product = [0.0];
    x.products(sample.row..sample.row + 1, parameters, &mut product);
    product[0] + parameters[x.len()]
}

impl Training<'_> {
    pub(super) fn run<F: Stored>(
        &self,
        x: &Lines<'_, F>,
        mut samples: Vec<Sample>,
        start: &[f64],
        output: usize,
    ) -> Result<Trained, Error> {
        let (plan, shared) = (self.plan, self.shared);
        let mut rng = Rng::seed_from_u64(
            plan.random_state ^ self.steps.rotate_left(32) ^ (output as u64).rotate_left(48),
        );
        let held_out = plan
            .early_stopping
            .then_some(plan.validation_fraction)
            .map(|share| self.hold_out(&mut samples, share, &mut rng))
            .transpose()?;
        let total_weight: f64 = samples.iter().map(|sample| sample.weight).sum();
        let mut stepper = Stepper::<F>::new(plan, samples, start, self.steps, shared.fit_intercept);
        stepper.needs_value |= plan.may_stop && held_out.is_none();
        let (mut best, mut idle, mut epochs) = (f64::INFINITY, 0, 0);
        loop {
            if plan.shuffle {
                stepper.samples.shuffle(&mut rng);
            }
            self.run_epoch(x, &mut stepper)?;
            stepper.settle();
            epochs += 1;
            let (coef, average) = F::read(&stepper.weights);
            let latest = widened(coef, stepper.intercept);
            let average = average.map(|coef| {
                (widened(coef, stepper.averaged.0 / stepper.averaged.1 as f64), stepper.averaged.1)
            });
            if !latest
                .iter()
                .chain(average.iter().flat_map(|(mean, _)| mean))
                .all(|value| value.is_finite())
            {
                return Err(self.diverged("overflowed", epochs));
            }
            let done = self.epochs_done.fetch_add(1, Relaxed) + 1;
            shared.monitor.report(done, shared.max_iter.saturating_mul(self.outputs))?;
            if plan.may_stop {
                let cost = match &held_out {
                    Some(held_out) => self.validation_error(x, held_out, &latest),
                    None => {
                        stepper.total_loss / total_weight
                            + self.penalty(&latest[..latest.len() - 1])
                    }
                };
                idle = if cost > best - shared.tol { idle + 1 } else { 0 };
                best = best.min(cost);
            }
            if idle >= plan.n_iter_no_change
                && plan.learning_rate == LearningRate::Adaptive
                && stepper.eta0 > 1e-6
            {
                (stepper.eta0, idle) = (stepper.eta0 / 5.0, 0);
            }
            if idle >= plan.n_iter_no_change || epochs == shared.max_iter {
                // One step on a small batch may overshoot in a fit that is sound on the whole.
                let is_telling = epochs > 1 || stepper.samples.len() >= 100 || stepper.is_clipped;
                let parameters = average.as_ref().map_or(&latest, |(mean, _)| mean);
                if is_telling && self.has_blown_up(x, &stepper.samples, [start, parameters]) {
                    return Err(self.diverged("predicted far worse than zeros", epochs));
                }
                let convergence = match () {
                    () if !plan.may_stop => Convergence::Unchecked,
                    () if idle >= plan.n_iter_no_change => Convergence::Reached,
                    () => Convergence::OutOfIterations,
                };
                return Ok(Trained {
                    latest,
                    average,
                    epochs,
                    rows: stepper.samples.len(),
                    convergence,
                });
            }
        }
    }

    /// A long epoch runs in parts, between which the fit can be stopped.
    fn run_epoch<F: Stored>(
        &self,
        x: &Lines<'_, F>,
        stepper: &mut Stepper<F>,
    ) -> Result<(), Error> {
        const PART_VALUES: usize = 1 << 27;
        let [rows, _, values] = x.shape();
        let part = (PART_VALUES / (values / rows + 32)).max(1);
        if stepper.samples.len() <= 2 * part {
            F::run_epoch(&self.plan.loss, x, stepper);
            return Ok(());
        }
        let (all, mut total_loss, mut is_clipped) =
            (std::mem::take(&mut stepper.samples), 0.0, false);
        for samples in all.chunks(part) {
            self.shared.monitor.poll()?;
            samples.clone_into(&mut stepper.samples);
            F::run_epoch(&self.plan.loss, x, stepper);
            (total_loss, is_clipped) =
                (total_loss + stepper.total_loss, is_clipped | stepper.is_clipped);
        }
        (stepper.samples, stepper.total_loss, stepper.is_clipped) = (all, total_loss, is_clipped);
        Ok(())
    }

    fn diverged(&self, fault: &str, epochs: usize) -> Error {
        let shorter = match self.plan.learning_rate {
            LearningRate::Optimal => "raise `alpha`, or choose another `learning_rate`",
            _ => "or lower `eta0`",
        };
        Error::Diverged(format!(
            "the coefficients {fault} after epoch {epochs}, as steps were too long; scale the features, {shorter}"
        ))
    }

    fn penalty(&self, coef: &[f64]) -> f64 {
        if self.plan.learning_rate.is_passive_aggressive() {
            return 0.0;
        }
        let (l1, l2) = self.plan.strengths();
        coef.iter().map(|value| l1 * value.abs() + 0.5 * l2 * value * value).sum()
    }

    /// Takes `share` of the samples out, and of each side's if they are classes.
    fn hold_out(
        &self,
        samples: &mut Vec<Sample>,
        share: f64,
        rng: &mut Rng,
    ) -> Result<Vec<Sample>, Error> {
        let count = samples.len();
        samples.shuffle(rng);
        let (inside, outside): (Vec<_>, Vec<_>) =
            samples.drain(..).partition(|sample| self.is_classifier && sample.y > 0.0);
        let mut held_out = Vec::new();
        for side in [inside, outside] {
            let held = held_out_count(side.len(), share);
            held_out.extend_from_slice(&side[..held]);
            samples.extend_from_slice(&side[held..]);
        }
        ensure(
            !held_out.is_empty(),
            "x",
            format_args!("of {count} rows with a weight"),
            "enough to hold some out for early stopping",
        )?;
        samples.sort_unstable_by_key(|sample| sample.row);
        held_out.sort_unstable_by_key(|sample| sample.row);
        Ok(held_out)
    }

    /// One less the accuracy, or one less R².
    fn validation_error(&self, x: &dyn Design, held_out: &[Sample], parameters: &[f64]) -> f64 {
        let link = StoredLink::of(self.plan.loss.batch().info());
        let total = |term: &dyn Fn(&Sample) -> f64| {
            held_out.iter().map(|sample| sample.weight * term(sample)).sum::<f64>()
        };
        let raw = |sample: &Sample| raw_prediction(x, sample, parameters);
        if self.is_classifier {
            return total(&|sample| f64::from((raw(sample) > 0.0) != (sample.y > 0.0)))
                / total(&|_| 1.0);
        }
        let mean = total(&|sample| sample.y) / total(&|_| 1.0);
        let spread = total(&|sample| (sample.y - mean).powi(2));
        let error = total(&|sample| (sample.y - link.prediction(raw(sample))).powi(2));
        if spread > 0.0 { error / spread } else { f64::from(error > 0.0) }
    }
}
