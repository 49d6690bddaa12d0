//! The boosting loop.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use punchcut::loss::Link;
use punchcut::prelude::*;
use rand::{RngExt, SeedableRng};

use super::derivatives::Derivatives;
use super::learner::{Learner, Lesson};
use super::params::Plan;
use super::problem::Problem;
use super::steps::{Leaf, longest_move};
use super::{Ensemble, leaves};
use crate::model::memory::{Usage, reserve};
use crate::model::{Error, Rng};
use crate::tree::params::Shared;
use crate::tree::predict::Walker;
use crate::tree::{Tree, derive_seed};

pub(super) struct Booster<'a> {
    pub(super) plan: &'a Plan,
    pub(super) shared: &'a Shared,
    pub(super) problem: &'a Problem<'a>,
    pub(super) monotonic: &'a [i8],
    /// The raw predictions of the ensemble so far, row after row.
    pub(super) raw: Vec<f64>,
}

impl Booster<'_> {
    /// Adds rounds to `ensemble` until it has them all, or stops improving.
    pub(super) fn run(
        mut self,
        learner: &mut dyn Learner,
        ensemble: &mut Ensemble,
    ) -> Result<(), Error> {
        let (plan, problem) = (self.plan, self.problem);
        let (len, columns) = (problem.y.len(), ensemble.baseline.len());
        let (monitor, usage) = (self.shared.monitor.quiet(), Usage::new("the trees"));
        let mut derivatives = Derivatives::new(len, columns);
        let leaf_of: Vec<AtomicU32> = (0..len).map(|_| AtomicU32::new(0)).collect();
        let held_out = problem.held_out.as_ref().map_or(&[][..], |part| &part.rows);
        if ensemble.trees.is_empty() {
            self.record(&*problem.loss_at(&self.raw)?, ensemble)?;
        }
        for round in ensemble.trees.len() / columns..plan.rounds {
            if self.has_stalled(ensemble) {
                break;
            }
            let (loss, seed) =
                (problem.loss_at(&self.raw)?, derive_seed(self.shared.random_state, round));
            derivatives.update(&*loss, problem, &self.raw)?;
            let (rows, skipped) = subsample(&problem.train.rows, plan.subsample, seed);
            for column in 0..columns {
                let (gradients, hessians) = derivatives.column(column);
                let seed = derive_seed(seed, column);
                let mut tree = learner.grow(&Lesson {
                    problem,
                    gradients,
                    hessians,
                    rows: &rows,
                    seed,
                    monitor: &monitor,
                })?;
                let pieces = learner.pieces();
                let info = loss.info();
                if derivatives.needs_refit {
                    leaves::replace(&mut tree, &pieces, self.monotonic, &|_, rows| {
                        monitor.poll()?;
                        Ok(loss.best_offset(self.leaf(rows).batch())?)
                    })?;
                } else if info.link == Link::Identity && !info.has_constant_hessian {
                    leaves::replace(&mut tree, &pieces, self.monotonic, &|step, rows| {
                        self.leaf(rows).safe_step(&*loss, step)
                    })?;
                }
                let longest = longest_move(info.link);
                for value in &mut tree.values {
                    *value = (*value * plan.learning_rate).clamp(-longest, longest);
                }
                if tree.values.iter().any(|value| !value.is_finite()) {
                    return Err(Error::Diverged(format!("a leaf of round {round} is not finite")));
                }
                prange(&pieces).cost(rows.len() as f64 / pieces.len() as f64).for_each(
                    |&(leaf, rows)| {
                        rows.iter().for_each(|&row| leaf_of[row as usize].store(leaf, Relaxed));
                    },
                );
                [held_out, &skipped]
                    .into_iter()
                    .for_each(|rows| route(learner, &tree, rows, &leaf_of));
                self.advance(&tree, column, &leaf_of);
                usage.add(tree.bytes())?;
                reserve("the trees", &mut ensemble.trees, 1)?;
                ensemble.trees.push(tree);
            }
            self.record(&*loss, ensemble)?;
            self.shared.monitor.report(round + 1, plan.rounds)?;
        }
        Ok(())
    }

    fn leaf(&self, rows: &[u32]) -> Leaf {
        let pick = |all: &[f64]| rows.iter().map(|&row| all[row as usize]).collect::<Vec<f64>>();
        Leaf {
            y: pick(&self.problem.y),
            raw: pick(&self.raw),
            weights: self.problem.weights.as_deref().map(pick),
        }
    }

    /// Adds each row's leaf to a column of the raw predictions. Rows of weight 0 stay at the root.
    fn advance(&mut self, tree: &Tree, column: usize, leaf_of: &[AtomicU32]) {
        const CHUNK: usize = 4096;
        let (columns, values) = (self.raw.len() / leaf_of.len(), tree.values.as_slice());
        let chunks = prange((self.raw.par_chunks_mut(CHUNK * columns), leaf_of.par_chunks(CHUNK)));
        chunks.cost(0.7 * CHUNK as f64).for_each(|(raw, leaves)| {
            for (raw, leaf) in raw[column..].iter_mut().step_by(columns).zip(leaves) {
                *raw += values[leaf.load(Relaxed) as usize];
            }
        });
    }

    fn record(&self, loss: &dyn Loss, ensemble: &mut Ensemble) -> Result<(), Error> {
        let problem = self.problem;
        if problem.stops_early || !self.plan.is_binned {
            ensemble.train_loss.push(problem.mean_loss(loss, &self.raw, &problem.train)?);
        }
        if let Some(part) = &problem.held_out {
            ensemble.validation_loss.push(problem.mean_loss(loss, &self.raw, part)?);
        }
        Ok(())
    }

    fn has_stalled(&self, ensemble: &Ensemble) -> bool {
        let is_held_out = self.problem.held_out.is_some();
        let losses = if is_held_out { &ensemble.validation_loss } else { &ensemble.train_loss };
        let Some(start) = losses.len().checked_sub(self.plan.n_iter_no_change).filter(|&at| at > 0)
        else {
            return false;
        };
        let goal = losses[start - 1] - self.plan.tol;
        self.problem.stops_early && !losses[start..].iter().any(|&loss| loss < goal)
    }
}

/// Notes the leaves of rows that the tree was not grown on.
fn route(learner: &dyn Learner, tree: &Tree, rows: &[u32], leaf_of: &[AtomicU32]) {
    const CHUNK: usize = 1024;
    let chunks = prange(rows.par_chunks(CHUNK)).cost(15.0 * CHUNK as f64).scratch(Walker::default);
    chunks.for_each(|walker, rows| {
        for (&row, &leaf) in rows.iter().zip(learner.route(tree, rows, walker)) {
            leaf_of[row as usize].store(leaf, Relaxed);
        }
    });
}

/// Draws `share` of `rows`, keeping their order, and returns them and the others.
fn subsample(rows: &[u32], share: f64, seed: u64) -> (Cow<'_, [u32]>, Vec<u32>) {
    let wanted = ((share * rows.len() as f64) as usize).max(1);
    if wanted == rows.len() {
        return (rows.into(), Vec::new());
    }
    let (mut rng, mut drawn) = (Rng::seed_from_u64(seed), 0);
    let (mut taken, mut skipped) = (vec![0; wanted + 1], vec![0; rows.len() - wanted + 1]);
    for (seen, &row) in rows.iter().enumerate() {
        (taken[drawn], skipped[seen - drawn]) = (row, row);
        drawn += usize::from(
            (rng.random_range(0..(rows.len() - seen) as u32) as usize) < wanted - drawn,
        );
    }
    taken.pop();
    skipped.pop();
    (taken.into(), skipped)
}
