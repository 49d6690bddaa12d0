//! Samples as contiguous rows, and the frame in which they are near the origin and near 1 in size.

use std::borrow::Cow;

use ndarray::ArrayView2;
use punchcut::prelude::*;
use punchcut::simd::Float;

use crate::Error;
use crate::model::{Matrix, Missing, ensure};

/// A matrix in row-major order, with at least one column.
#[derive(Clone, Debug)]
pub(crate) struct Rows<'a, F: Float> {
    pub(crate) values: Cow<'a, [F]>,
    pub(crate) width: usize,
}

impl<'a, F: Float> Rows<'a, F> {
    /// Checks `x` for a fit. It is copied only if it is in another order.
    pub(crate) fn for_fit(x: ArrayView2<'a, F>) -> Result<Self, Error> {
        Matrix::from(x).check_for_fit(Missing::Refused)?;
        ensure(
            x.nrows() < u32::MAX as usize,
            "x",
            format_args!("of {} rows", x.nrows()),
            "fewer than 2³²",
        )?;
        Ok(Self::of(x))
    }

    /// Checks `x` for a model of `width` features.
    pub(crate) fn for_prediction(x: ArrayView2<'a, F>, width: usize) -> Result<Self, Error> {
        Matrix::from(x).check_for_prediction(width, Missing::Refused)?;
        Ok(Self::of(x))
    }

    pub(crate) fn of(x: ArrayView2<'a, F>) -> Self {
        let values = x.to_slice().map_or_else(
            || x.as_standard_layout().into_owned().into_raw_vec_and_offset().0.into(),
            Cow::Borrowed,
        );
        Self { values, width: x.ncols() }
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
}

/// A centre, and a power of two that brings the rows' offsets from it to about 1.
///
/// Differences are multiplied by `scale` before they are squared, so that neither tiny nor huge
/// data leaves the range of a float.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) center: Vec<f64>,
    pub(crate) scale: f64,
}

impl Frame {
    pub(crate) fn of<F: Float>(rows: &Rows<'_, F>) -> Self {
        // The median of a sample: an outlier would drag a mean away from all other rows.
        let sample: Vec<&[F]> = rows.iter().step_by(rows.len().div_ceil(63)).collect();
        let median = |column: usize| {
            let mut values: Vec<f64> = sample.iter().map(|row| row[column].into()).collect();
            *values.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1
        };
        let center: Vec<f64> = (0..rows.width).map(median).collect();
        let widen = |mut reach: Vec<f64>, row: &[F]| {
            for ((reach, &value), center) in reach.iter_mut().zip(row).zip(&center) {
                let offset = (value.into() - center).abs();
                *reach = if offset > *reach { offset } else { *reach };
            }
            reach
        };
        let reaches = prange(rows.values.par_chunks(rows.width)).cost(rows.width as f64).fold(
            || vec![0.0; rows.width],
            widen,
            |a, b| a.iter().zip(b).map(|(a, b)| a.max(b)).collect(),
        );
        let largest =
            |values: &[f64]| values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        // Equal rows have only their own size to go by.
        let reach =
            Some(largest(&reaches)).filter(|&reach| reach > 0.0).unwrap_or(largest(&center));
        let exponent = if reach > 0.0 { reach.log2().ceil().clamp(-1000.0, 1000.0) } else { 0.0 };
        Self { center, scale: 2.0_f64.powi(-exponent as i32) }
    }

    /// The origin, and no scaling.
    pub(crate) fn unit(width: usize) -> Self {
        Self { center: vec![0.0; width], scale: 1.0 }
    }
}
