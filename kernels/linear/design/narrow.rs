//! Rows too short to fill a vector, read by columns.

use std::ops::Range;

use ndarray::s;
use punchcut::simd::{Float, dispatch};

use super::blocks::add_dense_grams;
use super::lines::Dense;
use super::{Design, Panel, runs};
use crate::model::sums::sum_pairs;

/// The most features that are read this way.
pub(super) const MAX_FEATURES: usize = 12;

/// The transpose of the rows.
pub(super) struct Narrow<'a, F>(pub(super) Dense<'a, F>);

impl<F: Float> Narrow<'_, F> {
    #[inline(always)]
    fn column(&self, feature: usize, rows: &Range<usize>) -> &[F] {
        // punchcut: allow(bounds-check) once a column of a run of rows
        &self.0.values(feature)[rows.clone()]
    }
}

/// It serves one vector at a time.
impl<F: Float> Design for Narrow<'_, F> {
    fn count(&self) -> usize {
        self.0.0.ncols()
    }

    fn len(&self) -> usize {
        self.0.0.nrows()
    }

    fn entries(&self) -> usize {
        self.0.0.len()
    }

    fn products(&self, rows: Range<usize>, vector: &[f64], products: &mut [f64]) {
        assert_eq!(products.len(), rows.len());
        products.fill(0.0);
        dispatch!(_simd => for (feature, &factor) in vector[..self.len()].iter().enumerate() {
            for (product, &value) in products.iter_mut().zip(self.column(feature, &rows)) {
                *product += factor * value.into();
            }
        });
    }

    fn add_multiples(&self, rows: Range<usize>, factors: &[f64], vector: &mut [f64]) {
        assert_eq!(factors.len(), rows.len());
        dispatch!(simd => for (feature, sum) in vector[..self.len()].iter_mut().enumerate() {
            *sum += sum_pairs(simd, self.column(feature, &rows), factors, |value, factor| value * factor);
        });
    }

    fn add_moments(&self, range: Range<usize>, weights: Option<&[f64]>, sums: &mut [f64]) {
        const ONES: [f64; 512] = [1.0; 512];
        let (sums, squares) = sums.split_at_mut(self.len());
        for rows in runs(range.clone(), ONES.len()) {
            let weights = weights.map_or(&ONES[..rows.len()], |weights| {
                &weights[rows.start - range.start..][..rows.len()]
            });
            self.add_multiples(rows.clone(), weights, sums);
            dispatch!(simd => for (feature, square) in squares.iter_mut().enumerate() {
                *square += sum_pairs(simd, self.column(feature, &rows), weights, |value, weight| weight * value * value);
            });
        }
    }

    fn add_grams(&self, rows: Range<usize>, weights: &[f64], grams: &mut [f64], panel: &mut Panel) {
        add_dense_grams(self.0.0.slice(s![.., rows]).t(), weights, grams, panel);
    }
}
