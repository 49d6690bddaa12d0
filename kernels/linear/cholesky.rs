//! Solves with a hessian, or another positive definite matrix.

use ndarray::{Array1, Array2, s};

use crate::model::{Error, Monitor, check_room};

/// The lower factor of a positive definite matrix.
pub(super) struct Cholesky(Array2<f64>);

impl Cholesky {
    /// Collinear features, a softmax and a loss that is not convex all need some damping; this
    /// takes the least that works. `None` if `hessian` is not finite.
    pub(super) fn damped(hessian: &Array2<f64>, monitor: &Monitor) -> Result<Option<Self>, Error> {
        check_room::<f64>("the factor of the hessian", hessian.shape())?;
        let mut attempts =
            (0..10).map(|power| cholesky(hessian, 1e-12 * 100_f64.powi(power), monitor));
        Ok(attempts.find_map(Result::transpose).transpose()?.map(Self))
    }

    /// The matrix's inverse times `vector`.
    pub(super) fn solve(&self, mut vector: Array1<f64>) -> Array1<f64> {
        let factor = &self.0;
        for (at, row) in factor.rows().into_iter().enumerate() {
            vector[at] = (vector[at] - row.slice(s![..at]).dot(&vector.slice(s![..at]))) / row[at];
        }
        for at in (0..vector.len()).rev() {
            let value = vector[at] / factor[[at, at]];
            vector[at] = value;
            vector.slice_mut(s![..at]).scaled_add(-value, &factor.slice(s![at, ..at]));
        }
        vector
    }
}

/// The lower factor of `matrix` with its diagonal raised by the share `damping`.
fn cholesky(
    matrix: &Array2<f64>,
    damping: f64,
    monitor: &Monitor,
) -> Result<Option<Array2<f64>>, Error> {
    let side = matrix.nrows();
    let mut factor = Vec::with_capacity(matrix.len());
    let dot = |a: &[f64], b: &[f64]| ndarray::aview1(a).dot(&ndarray::aview1(b));
    for at in 0..side {
        monitor.poll_at(at, (side * side) as f64)?;
        factor.extend(matrix.row(at));
        let (done, row) = factor.split_at_mut(at * side);
        for (column, earlier) in done.chunks(side).enumerate() {
            row[column] = (row[column] - dot(&row[..column], &earlier[..column])) / earlier[column];
        }
        let raised = if row[at] == 0.0 { 1.0 } else { row[at] + damping * row[at].abs() };
        let pivot = raised - dot(&row[..at], &row[..at]);
        if !(pivot > 0.0 && pivot.is_finite()) {
            return Ok(None);
        }
        row[at] = pivot.sqrt();
    }
    Ok(Array2::from_shape_vec((side, side), factor).ok())
}
