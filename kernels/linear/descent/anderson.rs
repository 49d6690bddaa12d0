//! Anderson's extrapolation of the last sweeps (Bertrand and Massias, 2021). Where features are
//! nearly collinear, sweeps creep along one valley, and this jumps ahead in it.

use ndarray::{Array1, Array2, ArrayView2, aview1, s};

use crate::linear::cholesky::Cholesky;
use crate::model::Monitor;

/// The changes that one extrapolation is made from.
const DEPTH: usize = 8;

/// The coefficients after each sweep since the last extrapolation.
#[derive(Default)]
pub(super) struct History(Vec<f64>);

impl History {
    /// Notes a sweep's result. Once there are enough, returns the mix whose change is least.
    pub(super) fn push(&mut self, coef: impl ExactSizeIterator<Item = f64>) -> Option<Array1<f64>> {
        let shape = (DEPTH + 1, coef.len());
        self.0.extend(coef);
        if self.0.len() < shape.0 * shape.1 {
            return None;
        }
        let flat = std::mem::take(&mut self.0);
        let points =
            ArrayView2::from_shape(shape, &flat).expect("each sweep has the same features");
        let changes = &points.slice(s![1.., ..]) - &points.slice(s![..-1, ..]);
        let products =
            Array2::from_shape_fn((DEPTH, DEPTH), |(a, b)| changes.row(a).dot(&changes.row(b)));
        let shares =
            Cholesky::damped(&products, &Monitor::default()).ok()??.solve(Array1::ones(DEPTH));
        let (mut mix, total) = (aview1(&flat[DEPTH * shape.1..]).to_owned(), shares.sum());
        // As the last point less some of each change, a coefficient that did not move stays exact.
        let mut earlier = 0.0;
        for (change, share) in changes.rows().into_iter().zip(shares) {
            mix.scaled_add(-earlier, &change);
            earlier += share / total;
        }
        Some(mix).filter(|mix| mix.iter().all(|value| value.is_finite()))
    }
}
