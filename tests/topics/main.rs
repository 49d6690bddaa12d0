//! Samplers and topic models.

#[path = "../common/saved.rs"]
mod common;
mod inputs;
mod posterior;
mod sampling;
mod state;

use punchcut_kernels::model::Rng;
use punchcut_kernels::topics::Corpus;
use rand::{RngExt, SeedableRng};

/// Documents of up to 60 tokens, some empty. Document `d` takes its words from theme `d % 4`, whose
/// ids are `10 * theme..10 * theme + 10`.
fn themed(documents: u32) -> Corpus {
    let mut rng = Rng::seed_from_u64(1);
    let document = |index: u32| -> Vec<u32> {
        let length = if index % 9 == 8 { 0 } else { rng.random_range(20..60) };
        (0..length).map(|_| index % 4 * 10 + rng.random_range(0..10)).collect()
    };
    Corpus::from_tokens((0..documents).map(document), 41).unwrap()
}

/// Whether Pearson's statistic is within five standard deviations of its mean.
fn fits(seen: &[u32], weights: &[f64]) -> bool {
    let scale = f64::from(seen.iter().sum::<u32>()) / weights.iter().sum::<f64>();
    let cells = || seen.iter().zip(weights).filter(|cell| *cell.1 > 0.0);
    let statistic: f64 = cells()
        .map(|(&seen, weight)| (f64::from(seen) - scale * weight).powi(2) / (scale * weight))
        .sum();
    let freedom = (cells().count() - 1) as f64;
    statistic <= freedom + 5.0 * (2.0 * freedom).sqrt() + 1e-9
}
