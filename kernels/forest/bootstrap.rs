//! The rows that each tree of a forest draws.

use rand::distr::Distribution;
use rand::{RngExt, SeedableRng};

use crate::model::{Error, Monitor, Rng, ensure};
use crate::sampling::Categorical;
use crate::tree::split::MAX_ROWS;
use crate::tree::{Size, Splitter};

/// Draws with replacement, in proportion to the rows' weights.
pub(super) struct Bootstrap<'a> {
    /// The rows of positive weight, out of `len`.
    rows: &'a [u32],
    len: usize,
    draws: usize,
    /// `None` if those all weigh the same.
    odds: Option<Categorical>,
}

impl<'a> Bootstrap<'a> {
    pub(super) fn new(
        splitter: &'a Splitter<'_>,
        max_samples: Option<Size>,
    ) -> Result<Self, Error> {
        let weights: Vec<f64> = splitter
            .rows
            .iter()
            .map(|&row| splitter.weights.as_ref().map_or(1.0, |all| all[row as usize]))
            .collect();
        let draws = match max_samples {
            None => weights.len(),
            Some(size) => size.of_weight(weights.iter().sum(), "max_samples", 1)?,
        };
        ensure(
            draws <= MAX_ROWS,
            "max_samples",
            format_args!("{draws} rows"),
            format_args!("at most {MAX_ROWS}"),
        )?;
        let is_even = weights.iter().all(|&weight| weight == weights[0]);
        Ok(Self {
            rows: &splitter.rows,
            len: splitter.y.rows(),
            draws,
            odds: (!is_even).then(|| Categorical::new(&weights)).transpose()?,
        })
    }

    /// How often each row is drawn, which is its weight in the tree.
    pub(super) fn counts(&self, seed: u64, monitor: &Monitor) -> Result<Vec<f64>, Error> {
        const BATCH: usize = 1 << 20;
        let (rows, mut rng) = (self.rows, Rng::seed_from_u64(seed));
        let mut counts = vec![0.0; self.len];
        for start in (0..self.draws).step_by(BATCH) {
            monitor.poll()?;
            for _ in start..self.draws.min(start + BATCH) {
                let at = match &self.odds {
                    Some(odds) => odds.sample(&mut rng),
                    None => rng.random_range(0..rows.len() as u32) as usize,
                };
                counts[rows[at] as usize] += 1.0;
            }
        }
        Ok(counts)
    }
}
