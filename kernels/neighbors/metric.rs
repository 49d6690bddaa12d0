//! The metrics. Pairs are compared by a key, which orders them as their distances do.

use punchcut::prelude::*;
use punchcut::simd::{Float, Lanes, Simd, dispatch};
use serde::{Deserialize, Serialize};

use super::frame::Frame;
use crate::model::sums::{FEW_TERMS, sum_pairs};

/// The length of the straight line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Euclidean;

/// The sum of absolute differences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manhattan;

/// 1 less the cosine of the angle. A row of zeros is at distance 1 from every row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cosine;

/// How distance is measured. Parameters take a member as it is: `.metric(Cosine)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Fused, Serialize, Deserialize)]
pub enum Metric {
    /// [`Euclidean`]
    Euclidean(crate::neighbors::Euclidean),
    /// [`Manhattan`]
    Manhattan(crate::neighbors::Manhattan),
    /// [`Cosine`]
    Cosine(crate::neighbors::Cosine),
}

/// Below this many features a key is summed in order, as [`Blocks`](super::blocks::Blocks) sums it.
pub(crate) const FEW_FEATURES: usize = FEW_TERMS;

pub(crate) trait Measure: 'static {
    /// Whether a key adds up squares, rather than magnitudes.
    const IS_SQUARED: bool;
    /// Whether rows are divided by their lengths first.
    const IS_ANGULAR: bool;

    fn key_of(distance: f64, scale: f64) -> f64;
    fn distance_of(key: f64, scale: f64) -> f64;

    /// What one scaled difference adds to a key.
    #[inline(always)]
    fn term<V: Lanes>(difference: V) -> V {
        if Self::IS_SQUARED { difference * difference } else { difference.abs() }
    }

    /// The distance of a pair whose key is infinite, from its differences. It is slow.
    fn far_distance(differences: impl Iterator<Item = f64>) -> f64 {
        differences.fold(
            0.0,
            |sum, next| if Self::IS_SQUARED { sum.hypot(next) } else { sum + next.abs() },
        )
    }

    /// The exact key of a pair.
    fn key<A: Float, B: Float>(a: &[A], b: &[B], scale: f64) -> f64 {
        dispatch!(simd => Self::key_on(simd, a, b, scale))
    }

    /// [`Self::key`], for a loop that is inside [`dispatch!`] already.
    #[inline(always)]
    fn key_on<S: Simd, A: Float, B: Float>(simd: S, a: &[A], b: &[B], scale: f64) -> f64 {
        if !Self::IS_ANGULAR {
            return sum_pairs(
                simd,
                a,
                b,
                #[inline(always)]
                |a, b| Self::term((a - b) * scale),
            );
        }
        // The chord between unit vectors, unlike 1 - cos, does not cancel at small angles.
        match (inverse_length(a), inverse_length(b)) {
            (0.0, _) | (_, 0.0) => 2.0,
            (shrink_a, shrink_b) => sum_pairs(
                simd,
                a,
                b,
                #[inline(always)]
                |a, b| Self::term(a * shrink_a - b * shrink_b),
            ),
        }
    }

    /// The coordinates whose differences make up a key.
    #[inline(always)]
    fn placed<F: Float>(row: &[F], frame: &Frame) -> impl Iterator<Item = f64> {
        let factor = if Self::IS_ANGULAR { inverse_length(row) } else { frame.scale };
        row.iter().zip(&frame.center).map(move |(&value, center)| (value.into() - center) * factor)
    }
}

#[fused(M in Metric)]
impl Measure for M {
    const IS_SQUARED: bool = if M == Manhattan { false } else { true };
    const IS_ANGULAR: bool = if M == Cosine { true } else { false };

    fn key_of(distance: f64, scale: f64) -> f64 {
        match M {
            Euclidean => (distance * scale).powi(2),
            Manhattan => distance * scale,
            Cosine => 2.0 * distance,
        }
    }

    fn distance_of(key: f64, scale: f64) -> f64 {
        match M {
            Euclidean => key.sqrt() / scale,
            Manhattan => key / scale,
            Cosine => 0.5 * key,
        }
    }
}

/// `1 / |row|`, or 0 for a row of zeros.
pub(super) fn inverse_length<F: Float>(row: &[F]) -> f64 {
    // Where the squares leave the range of a float, they are summed at another scale.
    let attempts = [1.0, 2.0_f64.powi(-600), 2.0_f64.powi(600)].into_iter();
    let mut squares =
        attempts.map(|scale| (scale, dispatch!(simd => sum_pairs(simd, row, row, #[inline(always)] |a, _| (a * scale) * (a * scale)))));
    squares
        .find(|(_, sum)| (1e-280..f64::INFINITY).contains(sum))
        .map_or(0.0, |(scale, sum)| (scale / sum.sqrt()).min(f64::MAX))
}
