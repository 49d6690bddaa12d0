//! The coefficients of a linear model under stochastic gradient descent.
//!
//! A vector is stored as `scale · values`, so that the shrinking of an L2 penalty costs one
//! multiplication and a step on a sparse row costs its non-zeros only.
//!
//! The sum of the vector over all recorded steps is kept as `offsets + span · values`, where `span`
//! is the sum of the scales at those steps. A change to one value is made up for in its offset, so
//! averaging is sparse too. Offsets are `f64` for both dtypes.
//!
//! ```
//! use punchcut_kernels::weight_vector::WeightVector64;
//!
//! let mut w = WeightVector64::zeros(2);
//! w.add_sparse(&[0_u32], &[3.0], 1.0);
//! w.add(&[0.0, 2.0], 2.0);
//! assert_eq!((w.l2_norm(), w.dot(&[1.0, 1.0])), (5.0, 7.0));
//! ```

mod rows;

pub use rows::ColumnIndex;

use punchcut::simd::{Simd, dispatch};

/// `span · values` may outgrow the sum by this factor before it is folded into the offsets; the
/// rounding error of the average grows with it.
const MAX_CANCELLATION: f64 = 1024.0;

/// The stored form of a weight vector, for a penalty that works on single coefficients.
#[cfg(feature = "linear")]
pub(crate) struct Parts<'a, F> {
    pub(crate) values: &'a mut [F],
    pub(crate) scale: f64,
    /// Empty until the first step is recorded.
    pub(crate) offsets: &'a mut [f64],
    pub(crate) span: f64,
}

#[cfg(feature = "linear")]
impl<F: punchcut::simd::Float> Parts<'_, F> {
    /// Stores a value from now on, and adds `correction` to its sum over the steps so far.
    #[inline(always)]
    pub(crate) fn set(&mut self, column: usize, value: F, correction: f64) {
        let before = std::mem::replace(&mut self.values[column], value);
        if let Some(offset) = self.offsets.get_mut(column) {
            *offset += correction - self.span * (value.into() - before.into());
        }
    }
}

punchcut::include_template!("weight_vector");
