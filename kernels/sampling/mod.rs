//! Seeded draws from unnormalised weights, and search in sorted values.
//!
//! One seed gives the same draws on every instruction set, and an index of weight 0 is never drawn.

mod fixed;
mod fresh;
mod search;

pub use fixed::Categorical;
pub use fresh::draw;
pub(crate) use fresh::uniform;
pub use search::{Side, searchsorted};

use punchcut::simd::Float;

use crate::Error;

/// Says why nothing can be drawn from `weights`.
#[cold]
fn refusal<F: Float>(weights: &[F]) -> Error {
    let values = weights.iter().map(|&weight| weight.into());
    match values.clone().enumerate().find(|(_, weight)| !(0.0..f64::INFINITY).contains(weight)) {
        Some((index, weight)) => {
            Error::argument(format_args!("weights[{index}]"), weight, "a finite number, at least 0")
        }
        None => Error::argument(
            "weights",
            format_args!("of sum {}", values.fold(0.0, |sum, weight: f64| sum + weight)),
            "a finite sum above 0",
        ),
    }
}
