//! Many draws from the same weights.

use punchcut::simd::Float;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;

use super::refusal;
use crate::Error;

/// Draws indices in proportion to fixed weights, each in constant time, as a [`Distribution`].
#[derive(Clone, Debug)]
pub struct Categorical {
    /// Only positive weights enter the table, so that no rounding can give the others a chance.
    indices: Vec<usize>,
    table: WeightedAliasIndex<f64>,
}

impl Categorical {
    /// Builds the alias table, in linear time.
    ///
    /// # Errors
    /// If a weight is negative or not finite, or their sum is 0 or overflows `f64`.
    pub fn new<F: Float>(weights: &[F]) -> Result<Self, Error> {
        let values = weights.iter().map(|&weight| -> f64 { weight.into() });
        let total: f64 = values.clone().sum();
        if !(total > 0.0 && total.is_finite() && values.clone().all(|weight| weight >= 0.0)) {
            return Err(refusal(weights));
        }
        let positive = values.enumerate().filter(|&(_, weight)| weight > 0.0);
        let (indices, shares) = positive.map(|(index, weight)| (index, weight / total)).unzip();
        let table = WeightedAliasIndex::new(shares).map_err(|_| {
            Error::argument("weights", format_args!("{} long", weights.len()), "fewer than 2^32")
        })?;
        Ok(Self { indices, table })
    }
}

impl Distribution<usize> for Categorical {
    #[inline]
    fn sample<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> usize {
        self.indices[self.table.sample(rng)]
    }
}
