//! The weight vector of each dtype, for generic code.

use punchcut::prelude::*;
use punchcut::simd::{Float, Simd};

use super::SgdLoss;
use super::step::Stepper;
use crate::linear::design::{Line, Lines};
use crate::weight_vector::{ColumnIndex, Parts, WeightVector32, WeightVector64};

/// A dtype that SGD stores its coefficients in.
pub(super) trait Stored: Float {
    type Weights: From<Vec<Self>>;

    fn dot<S: Simd, I: ColumnIndex>(simd: S, w: &Self::Weights, x: Line<'_, Self, I>) -> f64;
    fn add_row<S: Simd, I: ColumnIndex>(
        simd: S,
        w: &mut Self::Weights,
        x: Line<'_, Self, I>,
        factor: f64,
    );
    fn shrink(w: &mut Self::Weights, factor: f64);
    fn would_rescale(w: &Self::Weights, factor: f64) -> bool;
    fn record(w: &mut Self::Weights);
    fn parts(w: &mut Self::Weights) -> Parts<'_, Self>;
    /// The coefficients, and their mean if any were recorded.
    fn read(w: &Self::Weights) -> (Vec<Self>, Option<Vec<Self>>);
    fn run_epoch(loss: &SgdLoss, x: &Lines<'_, Self>, stepper: &mut Stepper<Self>);
}

#[fused(F in [f32 { Vector = WeightVector32 }, f64 { Vector = WeightVector64 }])]
impl Stored for F {
    type Weights = F::Vector;

    #[inline(always)]
    fn dot<S: Simd, I: ColumnIndex>(simd: S, w: &Self::Weights, x: Line<'_, F, I>) -> f64 {
        match x {
            Line::Dense(x) => w.dot_on(simd, x),
            Line::Sparse(columns, x) => w.dot_sparse_on(simd, columns, x),
        }
    }

    #[inline(always)]
    fn add_row<S: Simd, I: ColumnIndex>(
        simd: S,
        w: &mut Self::Weights,
        x: Line<'_, F, I>,
        factor: f64,
    ) {
        match x {
            Line::Dense(x) => w.add_on(simd, x, factor),
            Line::Sparse(columns, x) => w.add_sparse(columns, x, factor),
        }
    }

    #[inline(always)]
    fn shrink(w: &mut Self::Weights, factor: f64) {
        w.scale(factor);
    }

    #[inline(always)]
    fn would_rescale(w: &Self::Weights, factor: f64) -> bool {
        w.would_rescale(factor)
    }

    #[inline(always)]
    fn record(w: &mut Self::Weights) {
        w.record();
    }

    #[inline(always)]
    fn parts(w: &mut Self::Weights) -> Parts<'_, F> {
        w.parts()
    }

    fn read(w: &Self::Weights) -> (Vec<F>, Option<Vec<F>>) {
        (w.to_vec(), w.average())
    }

    fn run_epoch(loss: &SgdLoss, x: &Lines<'_, F>, stepper: &mut Stepper<F>) {
        // punchcut: allow(indirect-call) once an epoch
        stamp!(super::epoch::Epochs::run::<F>)(&*loss.0, x, stepper);
    }
}
