//! Losses: what `#[loss]` implements, and what models call.
//!
//! ```
//! use punchcut::prelude::*;
//!
//! #[loss(link = Log, requires(y >= 0.0))]
//! pub fn half_poisson(y: f64, raw: f64) -> f64 {
//!     raw.exp() - y * raw
//! }
//!
//! # fn main() -> Result<(), punchcut::Error> {
//! let (mut value, mut gradient) = ([0.0; 2], [0.0; 2]);
//! HalfPoisson.value_gradient(Batch::new(&[1.0, 3.0], &[0.0, 0.0]), &mut value, &mut gradient)?;
//! assert_eq!((value, gradient), ([1.0, 1.0], [0.0, -2.0]));
//! # Ok(()) }
//! ```

mod batch;
mod block;
mod constant;
mod ext;
pub(crate) mod generated;
mod info;
mod quantile;
mod rows;
mod scalar;
mod search;

pub use batch::Batch;
pub use block::{Block, BlockFloat, Outputs};
pub use ext::LossExt;
pub use info::{Constant, Info, Labels, Link, Row};
pub use quantile::weighted_quantile;
pub use scalar::{NamedLoss, ScalarLoss};

use std::fmt::Debug;
use std::ops::Deref;

/// The object-safe batch form of a loss. Call it through [`LossExt`], or a [`Block`] at a time.
pub trait Loss: Debug + Send + Sync {
    /// What a model needs to know about it.
    fn info(&self) -> Info;

    /// How many numbers a row has. With [classes](Labels::Classes), `raw` decides that.
    #[inline]
    fn row(&self) -> Row {
        Row::single(self.info().link)
    }

    /// Its parameters, by name.
    fn parameters(&self) -> Vec<(&'static str, f64)>;

    /// The first row of these finite targets that the loss does not take, and the condition it breaks.
    fn find_bad_target(&self, y: &[f64]) -> Option<(usize, &'static str)>;

    /// Fills the outputs of `block`, on this thread.
    ///
    /// # Panics
    /// If the slices of `block` do not have matching lengths.
    fn evaluate_f32(&self, block: Block<'_, f32>);

    /// As [`Loss::evaluate_f32`].
    fn evaluate_f64(&self, block: Block<'_, f64>);
}

/// References, boxes and other pointers to a loss.
impl<P: Deref<Target: Loss> + Debug + Send + Sync> Loss for P {
    #[inline]
    fn info(&self) -> Info {
        P::Target::info(self)
    }

    #[inline]
    fn row(&self) -> Row {
        P::Target::row(self)
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        P::Target::parameters(self)
    }

    fn find_bad_target(&self, y: &[f64]) -> Option<(usize, &'static str)> {
        P::Target::find_bad_target(self, y)
    }

    #[inline]
    fn evaluate_f32(&self, block: Block<'_, f32>) {
        P::Target::evaluate_f32(self, block);
    }

    #[inline]
    fn evaluate_f64(&self, block: Block<'_, f64>) {
        P::Target::evaluate_f64(self, block);
    }
}

/// The index of the first value that is not valid. Whole blocks are tested without a branch, so
/// that the test vectorises.
#[inline]
fn first_invalid<T: Copy>(values: &[T], is_valid: impl Fn(T) -> bool) -> Option<usize> {
    const BLOCK: usize = 256;
    let start = crate::simd::dispatch!(_simd => {
        let mut start = 0;
        for block in values.chunks(BLOCK) {
            if block.iter().fold(0_u64, |invalid, &value| invalid | u64::from(!is_valid(value))) != 0 {
                break;
            }
            start += block.len();
        }
        start
    });
    values[start..].iter().position(|&value| !is_valid(value)).map(|offset| start + offset)
}
