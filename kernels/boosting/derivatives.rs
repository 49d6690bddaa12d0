//! The derivatives of the loss at the start of a round.

use ndarray::{Array2, ArrayViewMut2, Axis};
use punchcut::loss::{Block, Constant, Labels, Outputs};
use punchcut::prelude::*;
use punchcut::simd::dispatch;

use super::problem::Problem;
use crate::histogram::Hessians;
use crate::model::Error;

/// The values that the loss is given at a time.
const BLOCK: usize = 2048;

/// Unweighted derivatives, with a row for each column of the raw predictions. They are 0 for
/// samples of weight 0.
pub(super) struct Derivatives {
    gradients: Array2<f64>,
    hessians: Array2<f64>,
    /// The hessian, if it is the same for all.
    constant: Option<f64>,
    /// Whether the hessian is of no use, so that trees follow the gradient and leaves are refitted.
    pub(super) needs_refit: bool,
}

/// What a block of derivatives is like.
#[derive(Clone, Copy, Default)]
struct Flaws {
    is_infinite: bool,
    /// Some hessian is negative, or 0 where the gradient is not.
    is_flat: bool,
}

impl Derivatives {
    pub(super) fn new(rows: usize, columns: usize) -> Self {
        let zeros = || Array2::zeros((columns, rows));
        Self { gradients: zeros(), hessians: zeros(), constant: None, needs_refit: false }
    }

    pub(super) fn column(&self, column: usize) -> (&[f64], Hessians<'_>) {
        let [gradients, hessians] = [&self.gradients, &self.hessians]
            .map(|all| all.row(column).to_slice().expect("derivatives are made in row order"));
        (gradients, self.constant.map_or(Hessians::Each(hessians), Hessians::Constant))
    }

    pub(super) fn update(
        &mut self,
        loss: &dyn Loss,
        problem: &Problem<'_>,
        raw: &[f64],
    ) -> Result<(), Error> {
        let (info, columns) = (loss.info(), self.gradients.nrows());
        let rows = (BLOCK / columns).max(8);
        let blocks = self.gradients.axis_chunks_iter_mut(Axis(1), rows);
        let blocks: Vec<_> =
            blocks.zip(self.hessians.axis_chunks_iter_mut(Axis(1), rows)).collect();
        let cost = (rows * columns) as f64 * (0.5 + f64::from(info.picoseconds) / 1000.0);
        let blocks = prange(blocks).enumerate().cost(cost).scratch(Vec::new);
        let flaws = blocks.map(|buffer, (index, (gradients, hessians))| {
            let range = index * rows..index * rows + gradients.ncols();
            let weights = problem.weights.as_deref().map(|weights| &weights[range.clone()]);
            let raw = &raw[range.start * columns..range.end * columns];
            derive(loss, (&problem.y[range], raw, weights), [gradients, hessians], buffer)
        });
        if flaws.iter().any(|flaws| flaws.is_infinite) {
            return Err(Error::Diverged(format!(
                "the derivatives of {} are not finite",
                info.name
            )));
        }
        let is_flat = info.labels != Labels::Classes && flaws.iter().any(|flaws| flaws.is_flat);
        self.needs_refit = is_flat || matches!(info.constant, Constant::Quantile(_));
        let first = self.hessians[(0, problem.train.rows[0] as usize)];
        self.constant =
            if self.needs_refit { Some(1.0) } else { info.has_constant_hessian.then_some(first) };
        Ok(())
    }
}

fn derive(
    loss: &dyn Loss,
    (y, raw, weights): (&[f64], &[f64], Option<&[f64]>),
    [mut gradients, mut hessians]: [ArrayViewMut2<'_, f64>; 2],
    buffer: &mut Vec<f64>,
) -> Flaws {
    let columns = gradients.nrows();
    let evaluate = |gradient: &mut [f64], hessian: &mut [f64]| {
        let outputs = Outputs::GradientHessian(gradient, hessian);
        loss.evaluate_f64(Block { y, raw, weights: None, outputs });
        for (row, _) in
            weights.into_iter().flatten().enumerate().filter(|(_, weight)| **weight == 0.0)
        {
            gradient[row * columns..][..columns].fill(0.0);
            hessian[row * columns..][..columns].fill(0.0);
        }
        dispatch!(_simd => {
            let mut flaws = Flaws::default();
            for (&gradient, &hessian) in gradient.iter().zip(&*hessian) {
                flaws.is_infinite |= !(gradient + hessian).is_finite();
                flaws.is_flat |= (hessian < 0.0) | (hessian == 0.0) & (gradient != 0.0);
            }
            flaws
        })
    };
    if let (1, Some(gradient), Some(hessian)) =
        (columns, gradients.as_slice_mut(), hessians.as_slice_mut())
    {
        return evaluate(gradient, hessian);
    }
    buffer.resize(2 * raw.len(), 0.0);
    let (gradient, hessian) = buffer.split_at_mut(raw.len());
    let flaws = evaluate(gradient, hessian);
    for (mut by_column, by_row) in [(gradients, gradient), (hessians, hessian)] {
        for (column, mut values) in by_column.rows_mut().into_iter().enumerate() {
            let sources = by_row.chunks_exact(columns);
            values.iter_mut().zip(sources).for_each(|(value, row)| *value = row[column]);
        }
    }
    flaws
}
