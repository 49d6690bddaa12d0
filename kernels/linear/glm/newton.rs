//! Newton's method, with a Cholesky factor of the hessian.

use ndarray::{Array1, Array2, s};

use super::minimize::{Method, Penalized, Point};

pub(super) struct Newton<'a> {
    problem: &'a Penalized<'a>,
    /// Of the latest hessian; `None` if that had none.
    factor: Option<Array2<f64>>,
}

impl<'a> Newton<'a> {
    pub(super) fn new(problem: &'a Penalized<'a>) -> Self {
        Self { problem, factor: None }
    }

    /// The factored hessian's inverse times `vector`.
    fn solve(&self, mut vector: Array1<f64>) -> Array1<f64> {
        let Some(factor) = &self.factor else { return vector };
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

impl Method for Newton<'_> {
    fn direction(&mut self, point: &Point) -> Array1<f64> {
        let hessian = self.problem.hessian(point);
        // Collinear features, a softmax and a loss that is not convex all need some damping.
        self.factor = (0..10).find_map(|power| cholesky(&hessian, 1e-12 * 100_f64.powi(power)));
        self.solve(-&point.gradient)
    }

    fn decrement(&mut self, point: &Point) -> f64 {
        if self.factor.is_none() {
            self.direction(point);
        }
        self.solve(point.gradient.clone()).dot(&point.gradient)
    }
}

/// The lower factor of `matrix` with its diagonal raised by the share `damping`.
fn cholesky(matrix: &Array2<f64>, damping: f64) -> Option<Array2<f64>> {
    let side = matrix.nrows();
    let mut factor: Vec<f64> = matrix.iter().copied().collect();
    let dot = |a: &[f64], b: &[f64]| ndarray::aview1(a).dot(&ndarray::aview1(b));
    for at in 0..side {
        let (done, row) = factor.split_at_mut(at * side);
        for (column, earlier) in done.chunks(side).enumerate() {
            row[column] = (row[column] - dot(&row[..column], &earlier[..column])) / earlier[column];
        }
        let raised = if row[at] == 0.0 { 1.0 } else { row[at] + damping * row[at].abs() };
        let pivot = raised - dot(&row[..at], &row[..at]);
        if !(pivot > 0.0 && pivot.is_finite()) {
            return None;
        }
        row[at] = pivot.sqrt();
    }
    Array2::from_shape_vec((side, side), factor).ok()
}
