//! The one check for NaN and infinity.

use ndarray::{ArrayView, ArrayView1, Axis, Dimension, IntoDimension};
use punchcut::prelude::*;
use punchcut::simd::{Float, dispatch};

use super::Error;

/// Whether a model reads NaN as a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// NaN is an error.
    Refused,
    /// NaN passes; infinity is still an error.
    Allowed,
}

impl Missing {
    #[inline(always)]
    fn refuses<F: Float>(self, value: F) -> bool {
        let (magnitude, infinity) = (value.abs(), F::from_f64(f64::INFINITY));
        if self == Self::Allowed { magnitude == infinity } else { !magnitude.less(infinity) }
    }

    /// Whether any of `values` is refused, in one pass at memory speed.
    pub(super) fn refuses_any<F: Float>(self, values: &[F]) -> bool {
        const CHUNK: usize = 16 * 1024;
        let scan = |chunk: &[F]| {
            dispatch!(_simd => {
                let mut is_refused = false;
                for &value in chunk {
                    is_refused |= self.refuses(value);
                }
                is_refused
            })
        };
        prange(values.par_chunks(CHUNK))
            .cost(0.025 * size_of::<[F; CHUNK]>() as f64)
            .find_map(|chunk| scan(chunk).then_some(()))
            .is_some()
    }

    /// Refuses `value`, which stands at `index` of `name`, if it must be.
    pub(super) fn check<F: Float>(
        self,
        name: &str,
        index: &[usize],
        value: F,
    ) -> Result<(), Error> {
        if !self.refuses(value) {
            return Ok(());
        }
        let expected = if self == Self::Allowed {
            "a finite number, or NaN for a missing one"
        } else {
            "a finite number"
        };
        Err(Error::argument(format_args!("{name}{index:?}"), value, expected))
    }
}

/// Refuses the first infinite or, unless `missing` allows it, NaN element of the argument `name`.
///
/// # Errors
/// The error says which it is and where, as in "`x[3, 1]` is NaN".
pub fn assert_all_finite<F: Float, D: Dimension>(
    name: &str,
    values: ArrayView<'_, F, D>,
    missing: Missing,
) -> Result<(), Error> {
    let is_refused = |lane: ArrayView1<'_, F>| match lane.as_slice_memory_order() {
        Some(flat) => missing.refuses_any(flat),
        None => lane.fold(false, |found, &value| found | missing.refuses(value)),
    };
    let densest = (0..values.ndim())
        .filter(|&axis| values.len_of(Axis(axis)) > 1)
        .min_by_key(|&axis| values.strides()[axis].unsigned_abs());
    let is_clean = match (values.as_slice_memory_order(), densest) {
        (Some(flat), _) => !missing.refuses_any(flat),
        (None, Some(axis)) => !values.lanes(Axis(axis)).into_iter().any(is_refused),
        (None, None) => false,
    };
    if is_clean {
        return Ok(());
    }
    values
        .indexed_iter()
        .try_for_each(|(index, &value)| missing.check(name, index.into_dimension().slice(), value))
}
