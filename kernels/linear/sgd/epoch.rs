//! The loop of an epoch: the only code that is stamped for each loss.

use std::fmt::Debug;
use std::sync::Arc;

use punchcut::loss::{Block, Outputs};
use punchcut::prelude::*;

use super::step::Stepper;
use super::weights::Stored;
use crate::linear::design::{Layout, Lines};
use crate::loss::{AnyLoss, VisitLoss};

/// A loss with its epoch loops. It is made with `From`, from any `#[loss]` or an [`AnyLoss`].
#[derive(Clone, Debug)]
pub struct SgdLoss(pub(super) Arc<dyn Epochs>);

impl SgdLoss {
    /// For a loss that has only the batch form. Each row then costs an indirect call.
    pub fn from_batch(loss: impl Loss + 'static) -> Self {
        Self(Arc::new(Indirect(Box::new(loss))))
    }

    pub(super) fn batch(&self) -> &dyn Loss {
        self.0.batch()
    }
}

impl<L: ScalarLoss> From<L> for SgdLoss {
    fn from(loss: L) -> Self {
        Self(Arc::new(Inlined(loss)))
    }
}

impl From<AnyLoss> for SgdLoss {
    // Inline, so that only a crate that calls it compiles the loops of every loss.
    #[inline]
    fn from(loss: AnyLoss) -> Self {
        struct Find(&'static str, Vec<f64>);
        impl VisitLoss for Find {
            type Error = SgdLoss;

            fn visit<L: ScalarLoss>(&mut self) -> Result<(), SgdLoss> {
                match L::from_parameters(&self.1) {
                    Ok(loss) if L::NAME == self.0 => Err(loss.into()),
                    _ => Ok(()),
                }
            }
        }
        let values = loss.parameters().into_iter().map(|(_, value)| value).collect();
        let found = AnyLoss::visit_scalar_types(&mut Find(loss.info().name, values)).err();
        found.unwrap_or_else(|| Self::from_batch(loss))
    }
}

pub(super) trait Epochs: Debug + Send + Sync {
    fn batch(&self) -> &dyn Loss;
    fn run_f32(&self, x: &Lines<'_, f32>, stepper: &mut Stepper<f32>);
    fn run_f64(&self, x: &Lines<'_, f64>, stepper: &mut Stepper<f64>);
}

trait PerRow: Debug + Send + Sync {
    fn batch(&self) -> &dyn Loss;
    /// The loss, which may be 0 unless `needs_value`, and its gradient.
    fn at(&self, y: f64, raw: f64, needs_value: bool) -> (f64, f64);
}

#[derive(Debug)]
struct Inlined<L>(L);

impl<L: ScalarLoss> PerRow for Inlined<L> {
    fn batch(&self) -> &dyn Loss {
        &self.0
    }

    #[inline]
    fn at(&self, y: f64, raw: f64, needs_value: bool) -> (f64, f64) {
        if needs_value {
            self.0.value_gradient_at(y, raw)
        } else {
            (0.0, self.0.gradient_at(y, raw))
        }
    }
}

#[derive(Debug)]
struct Indirect(Box<dyn Loss>);

impl PerRow for Indirect {
    fn batch(&self) -> &dyn Loss {
        &*self.0
    }

    fn at(&self, y: f64, raw: f64, _: bool) -> (f64, f64) {
        value_gradient(&*self.0, y, raw)
    }
}

pub(super) fn value_gradient(loss: &dyn Loss, y: f64, raw: f64) -> (f64, f64) {
    let (mut value, mut gradient) = ([0.0], [0.0]);
    let outputs = Outputs::ValueGradient(&mut value, &mut gradient);
    loss.evaluate_f64(Block { y: &[y], raw: &[raw], weights: None, outputs });
    (value[0], gradient[0])
}

impl<P: PerRow> Epochs for P {
    fn batch(&self) -> &dyn Loss {
        PerRow::batch(self)
    }

    #[fused(F in crate::types::Real)]
    fn run(&self, x: &Lines<'_, F>, stepper: &mut Stepper<F>) {
        match x {
            Lines::Dense(x) => epoch(self, x, stepper),
            Lines::Sparse32(x) => epoch(self, x, stepper),
            Lines::Sparse64(x) => epoch(self, x, stepper),
        }
    }
}

/// The work on a row is a direct call that all losses share, which keeps each copy small.
#[inline(always)]
fn epoch<F: Stored>(loss: &impl PerRow, x: &impl Layout<F>, stepper: &mut Stepper<F>) {
    let (needs_value, mut next) = (stepper.needs_value, stepper.begin(x));
    while let Some((y, raw)) = next {
        let (value, gradient) = loss.at(y, raw, needs_value);
        next = stepper.advance(x, value, gradient);
    }
}
