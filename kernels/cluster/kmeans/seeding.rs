//! The first centres of k-means.

use ndarray::Array2;
use punchcut::prelude::*;
use punchcut::simd::{Lanes, dispatch};
use rand::RngExt;

use super::centers::Table;
use super::lloyd::Samples;
use crate::Error;
use crate::model::{Missing, Rng, assert_all_finite, ensure};
use crate::neighbors::Euclidean;
use crate::neighbors::metric::Measure;
use crate::neighbors::panel::WIDTH;
use crate::neighbors::rows::Rows;
use crate::neighbors::screen::rough_keys;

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
    pub(super) fn centers(
        &self,
        samples: &Samples<'_>,
        count: usize,
        rng: &mut Rng,
        poll: &dyn Fn() -> Result<(), Error>,
    ) -> Result<Rows<'static, f64>, Error> {
        let (rows, width) = (samples.points.len(), samples.points.width());
        let chosen = match self {
            Self::KMeansPlusPlus => spread_out(samples, count, rng, poll)?,
            Self::Random if samples.weights.is_none() => {
                rand::seq::index::sample(rng, rows, count).into_vec()
            }
            Self::Random => {
                // The rows whose exponential clocks, running at their weights, ring first.
                let mut clocks: Vec<(f64, usize)> = (0..rows)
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
        Ok(samples.centers_at(&chosen))
    }
}

/// This many panels are summed together, and looked through for a draw.
const RUN: usize = 16;

fn spread_out(
    samples: &Samples<'_>,
    count: usize,
    rng: &mut Rng,
    poll: &dyn Fn() -> Result<(), Error>,
) -> Result<Vec<usize>, Error> {
    let (rows, trials) = (samples.points.len(), 2 + (count as f64).ln() as usize);
    let mut weights: Vec<f64> = (0..rows).map(|row| samples.weight(row)).collect();
    weights.resize(rows.next_multiple_of(WIDTH), 0.0);
    let weights = weights.as_chunks::<WIDTH>().0;
    // For each panel and trial, the rows' keys to their nearest centres, were that trial chosen.
    // They are only odds, for which `f32` will do.
    let mut keys = vec![[1.0_f32; WIDTH]; weights.len() * trials];
    let mut sums: Vec<Vec<f64>> =
        weights.chunks(RUN).map(|run| vec![run.as_flattened().iter().sum()]).collect();
    let (mut chosen, mut best) = (Vec::new(), 0);
    while chosen.len() < count {
        poll()?;
        let total = |sums: &[Vec<f64>], trial: usize| sums.iter().map(|of| of[trial]).sum::<f64>();
        let mut draw = || {
            let target = rng.random::<f64>() * total(&sums, best);
            let (run, left) = locate(sums.iter().map(|sums| sums[best]), target);
            let keys = keys[run * RUN * trials + best..].iter().step_by(trials).take(RUN).flatten();
            let masses = keys.zip(weights[run * RUN..].as_flattened());
            run * RUN * WIDTH + locate(masses.map(|(&key, weight)| f64::from(key) * weight), left).0
        };
        let drawn: Vec<usize> =
            (0..if chosen.is_empty() { 1 } else { trials }).map(|_| draw()).collect();
        let kept = (!chosen.is_empty()).then_some(best);
        sums = try_out(samples, &drawn, weights, &mut keys, kept);
        let costs = (0..drawn.len()).map(|trial| (total(&sums, trial), trial));
        best = costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |least| least.1);
        chosen.push(drawn[best]);
    }
    Ok(chosen)
}

/// Brings `keys` from those of the trial that was `kept` to those of each `drawn` row, and returns
/// their weighted sums, by run and trial.
fn try_out(
    samples: &Samples<'_>,
    drawn: &[usize],
    weights: &[[f64; WIDTH]],
    keys: &mut [[f32; WIDTH]],
    kept: Option<usize>,
) -> Vec<Vec<f64>> {
    let (rows, trials) = (samples.centers_at(drawn), keys.len() / weights.len());
    let centers = samples.against(&rows);
    // Outliers are beyond the range of the panels.
    let table =
        (samples.points.is_sparse() || samples.frame.has_outliers).then(|| Table::new(&centers));
    let dense = rows.iter().filter(|_| table.is_none());
    let placed: Vec<Vec<f32>> = dense
        .map(|row| Euclidean::placed(row, samples.frame).map(|value| value as f32).collect())
        .collect();
    let pace = if table.is_some() { 2.0 } else { 0.03 * drawn.len() as f64 };
    let nanos = pace * (RUN * (8 * WIDTH + samples.points.stored() / weights.len())) as f64;
    let runs = prange((keys.par_chunks_mut(RUN * trials), weights.par_chunks(RUN))).enumerate();
    runs.cost(nanos).map(|(run, (keys, weights))| {
        let (mut sums, mut scratch) = (vec![[0.0; WIDTH]; drawn.len()], table.as_ref().map_or_else(Vec::new, Table::scratch));
        dispatch!(simd => for (index, (keys, weights)) in (run * RUN..).zip(keys.chunks_exact_mut(trials).zip(weights)) {
            // punchcut: allow(bounds-check) once a panel
            let before = kept.map_or([f32::MAX; WIDTH], |kept| keys[kept]);
            if let Some(table) = &table {
                for (lane, row) in (0..WIDTH).zip(index * WIDTH..samples.points.len()) {
                    keys.iter_mut().zip(table.keys(simd, row, &mut scratch)).for_each(|(keys, &key)| keys[lane] = key as f32);
                }
            }
            for (keys, point) in keys.iter_mut().zip(&placed) {
                // punchcut: allow(bounds-check) once a panel and trial
                *keys = rough_keys(simd, &samples.panels()[index * (point.len() + 1)..], point);
            }
            for (keys, sums) in keys.iter_mut().zip(&mut sums) {
                let (mut nearest, mut total) = (*keys, *sums);
                for lane in 0..WIDTH {
                    nearest[lane] = nearest[lane].at_most(before[lane]);
                    total[lane] += weights[lane] * f64::from(nearest[lane]);
                }
                (*keys, *sums) = (nearest, total);
            }
        });
        sums.iter().map(|sums| sums.iter().sum()).collect()
    })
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
