//! Dense samples as contiguous rows.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView1, ArrayView2};
use punchcut::simd::Float;
use serde::{Deserialize, Serialize};

use crate::model::{Missing, assert_all_finite};

/// A matrix in row-major order, with at least one column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rows<'a, F: Float> {
    pub(crate) values: Cow<'a, [F]>,
    pub(crate) width: usize,
}

impl<'a, F: Float> Rows<'a, F> {
    pub(crate) fn of(x: ArrayView2<'a, F>) -> Self {
        let values = x.to_slice().map_or_else(
            || x.as_standard_layout().into_owned().into_raw_vec_and_offset().0.into(),
            Cow::Borrowed,
        );
        Self { values, width: x.ncols() }
    }

    /// Whether it is finite, and has whole rows and at least one.
    pub(crate) fn is_valid(&self) -> bool {
        !self.values.is_empty()
            && self.values.len().is_multiple_of(self.width)
            && assert_all_finite("x", ArrayView1::from(&*self.values), Missing::Refused).is_ok()
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub(crate) fn row(&self, index: usize) -> &[F] {
        // punchcut: allow(bounds-check) once a row
        &self.values[index * self.width..][..self.width]
    }

    pub(crate) fn iter(&self) -> std::slice::ChunksExact<'_, F> {
        self.values.chunks_exact(self.width)
    }

    pub(crate) fn widened(&self, index: usize) -> impl Iterator<Item = f64> {
        self.row(index).iter().map(|&value| value.into())
    }

    pub(super) fn select(&self, chosen: &[u32]) -> Rows<'static, F> {
        let mut values = Vec::with_capacity(chosen.len() * self.width);
        chosen.iter().for_each(|&row| values.extend_from_slice(self.row(row as usize)));
        Rows { values: values.into(), width: self.width }
    }

    pub(super) fn into_owned(self) -> Rows<'static, F> {
        Rows { values: self.values.into_owned().into(), width: self.width }
    }

    pub(crate) fn into_array(self) -> Array2<F> {
        Array2::from_shape_vec((self.len(), self.width), self.values.into_owned())
            .expect("the rows are whole")
    }
}
