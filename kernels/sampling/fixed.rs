//! Many draws from the same weights.

use punchcut::simd::Float;
use rand::distr::Distribution;

use super::{refusal, uniform};
use crate::Error;
use crate::model::ensure;

/// Draws indices in proportion to fixed weights, each in constant time on average, as a [`Distribution`].
#[derive(Clone, Debug)]
pub struct Categorical {
    /// Where each index's share of `0..1` ends.
    ends: Vec<f64>,
    /// For each of a power of two of equal steps from 0, and for 1, how many ends lie below it.
    guide: Vec<u32>,
}

impl Categorical {
    /// Builds the tables in linear time.
    ///
    /// # Errors
    /// If a weight is negative or not finite, or their sum is 0 or overflows `f64`.
    pub fn new<F: Float>(weights: &[F]) -> Result<Self, Error> {
        let count = weights.len();
        ensure(count <= u32::MAX as usize, "weights", format_args!("{count} long"), "below 2³²")?;
        let (mut total, mut is_negative) = (0.0, false);
        let sums = weights.iter().map(|&weight| {
            is_negative |= weight < F::default();
            total += weight.into();
            total
        });
        let mut ends: Vec<f64> = sums.collect();
        if is_negative || !(total > 0.0 && total.is_finite()) {
            return Err(refusal(weights));
        }
        // With many steps for each weight, a draw seldom has to search.
        let steps = (8 * count).min((count / 4).max(1024)).next_power_of_two();
        let mut guide = vec![0; steps + 2];
        for (end, passed) in ends.iter_mut().zip(1..=u32::MAX) {
            *end /= total;
            guide[(*end * steps as f64) as u32 as usize + 1] = passed;
        }
        guide.pop();
        guide.iter_mut().fold(0, |below, passed| {
            *passed = below.max(*passed);
            *passed
        });
        Ok(Self { ends, guide })
    }
}

impl Distribution<usize> for Categorical {
    #[inline]
    fn sample<R: rand::Rng + ?Sized>(&self, mut rng: &mut R) -> usize {
        let target: f64 = uniform(&mut rng);
        let step = (target * (self.guide.len() - 1) as f64) as u32 as usize;
        let (first, last) = (self.guide[step] as usize, self.guide[step + 1] as usize);
        first + self.ends[first..last].partition_point(|&end| end <= target)
    }
}
