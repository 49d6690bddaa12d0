//! The first centres of k-means.

use ndarray::Array2;
use punchcut::prelude::*;
use punchcut::simd::{Float, dispatch};
use rand::RngExt;

use super::lloyd::Samples;
use crate::Error;
use crate::model::{Missing, Rng, assert_all_finite, ensure};
use crate::neighbors::Euclidean;
use crate::neighbors::metric::Measure;
use crate::neighbors::rows::Rows;

/// How the first centres are chosen.
#[derive(Clone, Debug, PartialEq)]
pub enum Init {
    /// Greedy k-means++: each is the best of a few rows, drawn by their squared distance to the others.
    KMeansPlusPlus,
    /// Distinct rows, drawn by their weights.
    Random,
    /// These, one a row.
    Centers(Array2<f64>),
}

impl Init {
    pub(super) fn centers<F: Float>(
        &self,
        samples: &Samples<'_, F>,
        count: usize,
        rng: &mut Rng,
        poll: impl Fn() -> Result<(), Error>,
    ) -> Result<Rows<'static, f64>, Error> {
        let width = samples.rows.width;
        let chosen = match self {
            Self::KMeansPlusPlus => spread_out(samples, count, rng, poll)?,
            Self::Random => {
                // The rows whose exponential clocks, running at their weights, ring first.
                let mut clocks: Vec<(f64, usize)> = (0..samples.rows.len())
                    .map(|row| {
                        (-rng.random_range(f64::MIN_POSITIVE..1.0).ln() / samples.weight(row), row)
                    })
                    .collect();
                clocks.select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0));
                clocks[..count].iter().map(|clock| clock.1).collect()
            }
            Self::Centers(centers) => {
                ensure(
                    centers.dim() == (count, width),
                    "init",
                    format_args!("of shape {:?}", centers.dim()),
                    format_args!("shape {:?}", (count, width)),
                )?;
                assert_all_finite("init", centers.view(), Missing::Refused)?;
                return Ok(Rows { values: centers.iter().copied().collect(), width });
            }
        };
        Ok(Rows {
            values: chosen.into_iter().flat_map(|row| samples.rows.widened(row)).collect(),
            width,
        })
    }
}

/// Rows of about this many are summed together, and looked through for a draw.
const RUN: usize = 1024;

fn spread_out<F: Float>(
    samples: &Samples<'_, F>,
    count: usize,
    rng: &mut Rng,
    poll: impl Fn() -> Result<(), Error>,
) -> Result<Vec<usize>, Error> {
    let (rows, trials) = (samples.rows, 2 + (count as f64).ln() as usize);
    // For each row and trial, its weight times its key to the nearest centre, were that trial chosen.
    let mut costs: Vec<f64> =
        (0..rows.len()).flat_map(|row| std::iter::repeat_n(samples.weight(row), trials)).collect();
    let mut sums: Vec<Vec<f64>> =
        costs.chunks(RUN * trials).map(|run| vec![run.iter().step_by(trials).sum()]).collect();
    let (mut chosen, mut best) = (Vec::new(), 0);
    while chosen.len() < count {
        poll()?;
        let mut draw = || {
            let (run, left) = locate(
                sums.iter().map(|sums| sums[best]),
                rng.random::<f64>() * sums.iter().map(|sums| sums[best]).sum::<f64>(),
            );
            run * RUN
                + locate(
                    costs[run * RUN * trials + best..].iter().copied().step_by(trials).take(RUN),
                    left,
                )
                .0
        };
        let drawn: Vec<usize> =
            (0..if chosen.is_empty() { 1 } else { trials }).map(|_| draw()).collect();
        let runs = prange(costs.par_chunks_mut(RUN * trials))
            .enumerate()
            .cost((RUN * drawn.len()) as f64 * (2.0 + 0.1 * rows.width as f64));
        sums = runs.map(|(run, costs)| dispatch!(simd => {
            let mut sums = vec![0.0; drawn.len()];
            for (row, costs) in (run * RUN..).zip(costs.chunks_exact_mut(trials)) {
                let before = if chosen.is_empty() { f64::INFINITY } else { costs[best] };
                for ((cost, sum), &trial) in costs.iter_mut().zip(&mut sums).zip(&drawn) {
                    *cost = before.min(samples.weight(row) * Euclidean::key_on(simd, rows.row(row), rows.row(trial), samples.frame.scale));
                    *sum += *cost;
                }
            }
            sums
        }));
        let total = |trial: usize| sums.iter().map(|sums| sums[trial]).sum::<f64>();
        best = (0..drawn.len()).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0);
        chosen.push(drawn[best]);
    }
    Ok(chosen)
}

/// The positive mass in which `target` falls (or the last one), and how far into it.
fn locate(masses: impl Iterator<Item = f64>, mut target: f64) -> (usize, f64) {
    let mut found = (0, 0.0);
    for (index, mass) in masses.enumerate().filter(|(_, mass)| *mass > 0.0) {
        found = (index, target);
        if target < mass {
            break;
        }
        target -= mass;
    }
    found
}
