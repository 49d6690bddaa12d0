//! One draw from weights that are used once.

use punchcut::simd::fearless_simd::{SimdBase, f64x8};
use punchcut::simd::{Float, Simd, SimdMask, dispatch, prefix_sums};

use super::refusal;
use crate::Error;

/// The same on every instruction set, so that the sums round alike.
const LANES: usize = 8;

/// Draws one index in proportion to `weights`, with one number from `rng` and no allocation.
///
/// # Errors
/// If a weight is negative or not finite, or their sum is 0 or overflows `f64`.
pub fn draw<F: Float>(weights: &[F], rng: &mut impl rand::Rng) -> Result<usize, Error> {
    let fraction = uniform(rng);
    dispatch!(simd => locate(simd, weights, fraction)).ok_or_else(|| refusal(weights))
}

/// Reads the weights as rows of [`LANES`], and picks first a column and then a row.
#[inline(always)]
fn locate<S: Simd, F: Float>(simd: S, weights: &[F], fraction: f64) -> Option<usize> {
    let (rows, rest) = weights.as_chunks::<LANES>();
    let last = std::array::from_fn(|lane| rest.get(lane).map_or(0.0, |&weight| weight.into()));
    let mut sums = f64x8::load_array(simd, last);
    let mut least = sums;
    for row in rows {
        let row = f64x8::load_array(simd, row.map(Into::into));
        (sums, least) = (sums + row, least.min(row));
    }
    let ends = prefix_sums(sums, 0.0);
    let total = ends[LANES - 1];
    if !(total > 0.0 && total.is_finite() && least.reduce_min() >= 0.0) {
        return None;
    }
    // If rounding carries the target past the end, it falls to the last positive weight.
    let (target, positive) = (fraction * total, sums.simd_gt(0.0).to_bitmask());
    let lane =
        (ends.simd_gt(target).to_bitmask() & positive | 1 << positive.ilog2()).trailing_zeros();
    let lane = lane as usize;
    let (mut left, mut chosen) = (target - (ends[lane] - sums[lane]), None);
    for (index, &weight) in weights.iter().enumerate().skip(lane).step_by(LANES) {
        let weight: f64 = weight.into();
        if weight > 0.0 {
            (left, chosen) = (left - weight, Some(index));
            if left < 0.0 {
                break;
            }
        }
    }
    chosen
}

/// A number in `[0, 1)`.
#[inline(always)]
pub(crate) fn uniform<F: Float>(rng: &mut impl rand::Rng) -> F {
    let bits = F::MANTISSA_BITS + 1;
    F::from_f64((rng.next_u64() >> (64 - bits)) as f64) * F::from_f64(1.0 / (1_u64 << bits) as f64)
}

#[cfg(test)]
mod tests {
    use punchcut::simd::Isa;

    use super::*;

    #[test]
    fn the_extreme_fractions_find_a_positive_weight_on_every_instruction_set() {
        for scale in [5e-324, 0.1, 1e300] {
            let mut weights = [0.0; 29];
            (weights[2], weights[11], weights[19]) = (scale, scale, scale);
            for isa in Isa::available() {
                let at = |fraction| dispatch!(isa, simd => locate(simd, &weights, fraction));
                assert_eq!((at(0.0), at(1.0_f64.next_down())), (Some(2), Some(19)));
            }
        }
    }
}
