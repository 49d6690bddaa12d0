//! The multinomial loss, or categorical cross-entropy.

mod kernel;
mod long_rows;
mod short_rows;
mod transpose;

use punchcut::loss::{Block, Constant, Info, Labels, Link};
use punchcut::prelude::*;
use punchcut::{Error, Input, Output};

use crate::types::Real;

/// The cross-entropy of the softmax of `raw`, which has a column for each class. `y` holds the
/// index of each row's class; any other value gives NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HalfMultinomial;

impl HalfMultinomial {
    /// Writes the probability of each class: the softmax of each row.
    ///
    /// # Errors
    /// If `raw` has fewer than two columns, or `probabilities` has another shape.
    pub fn probabilities<'a>(
        &self,
        raw: impl Into<Input<'a>>,
        probabilities: impl Into<Output<'a>>,
    ) -> Result<(), Error> {
        Softmax.gradient(Batch::new(0.0, raw), probabilities).map_err(|error| match error {
            Error::Argument { name, received, expected } if name == "gradient" => {
                Error::argument("probabilities", received, expected)
            }
            other => other,
        })
    }
}

/// The log-sum-exp of a row, whose gradient is the softmax.
#[derive(Debug)]
struct Softmax;

#[fused(L in [HalfMultinomial { HAS_TARGET = true }, Softmax { HAS_TARGET = false }])]
impl Loss for L {
    fn info(&self) -> Info {
        Info {
            name: "half_multinomial",
            link: Link::Softmax,
            labels: Labels::Classes,
            constant: Constant::Mean,
            has_constant_hessian: false,
            picoseconds: 1200,
        }
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    fn find_bad_target(&self, _: &[f64]) -> Option<(usize, &'static str)> {
        None
    }

    #[fused(F in Real)]
    fn evaluate(&self, block: Block<'_, F>) {
        stamp!(kernel::evaluate::<F>)(block, L::HAS_TARGET);
    }
}
