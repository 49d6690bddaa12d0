//! Seeded data, and small helpers.

use ndarray::{Array2, ArrayView2};
use punchcut_kernels::Error;
use punchcut_kernels::model::Rng;
use punchcut_kernels::tree::Tree;
use rand::{RngExt, SeedableRng};
use sprs::{CsMat, TriMat};

pub(crate) struct Data {
    pub(crate) x: Array2<f64>,
    /// Positive.
    pub(crate) y: Vec<f64>,
    pub(crate) weights: Vec<f64>,
}

impl Data {
    /// Continuous features, and a target that depends on the first three.
    pub(crate) fn smooth(rows: usize, seed: u64) -> Self {
        let mut rng = Rng::seed_from_u64(seed);
        let x: Array2<f64> =
            Array2::from_shape_simple_fn((rows, 5), || rng.random_range(-1.0..1.0));
        let target = |x: ndarray::ArrayView1<'_, f64>| {
            4.0 + 2.0 * x[0] + x[1] * x[2] + rng.random_range(-0.3..0.3)
        };
        let y = x.rows().into_iter().map(target).collect();
        Self { x, y, weights: (0..rows).map(|_| rng.random_range(0.1..3.0)).collect() }
    }

    /// With ties, zeros, missing values, a constant feature and rows of weight 0.
    pub(crate) fn rough(rows: usize, seed: u64) -> Self {
        let (mut data, mut rng) = (Self::smooth(rows, seed), Rng::seed_from_u64(!seed));
        for ((_, feature), x) in data.x.indexed_iter_mut() {
            *x = match (feature, rng.random_range(0..10)) {
                (4, _) => 7.0,
                (0 | 2, 0) => f64::NAN,
                (1..=3, 1..=4) => 0.0,
                (1 | 2, _) => (*x * 3.0).round(),
                _ => *x,
            };
        }
        data.weights.iter_mut().skip(3).step_by(7).for_each(|weight| *weight = 0.0);
        data
    }

    pub(crate) fn classes(&self, count: u32) -> Vec<u32> {
        let class = |y: &f64| (((y - 2.0) / 4.0 * f64::from(count)) as u32).min(count - 1);
        self.y.iter().map(class).collect()
    }
}

pub(crate) fn column(values: &[f64]) -> Array2<f64> {
    Array2::from_shape_vec((values.len(), 1), values.to_vec()).unwrap()
}

pub(crate) fn sparse(x: ArrayView2<'_, f64>) -> CsMat<f64> {
    let mut cells = TriMat::new(x.dim());
    for ((row, feature), &value) in x.indexed_iter().filter(|(_, value)| **value != 0.0) {
        cells.add_triplet(row, feature, value);
    }
    cells.to_csc()
}

pub(crate) fn mean_squared_error<'a>(a: impl IntoIterator<Item = &'a f64>, b: &[f64]) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / b.len() as f64
}

/// The nodes that a row passes, found plainly.
pub(crate) fn path(tree: &Tree, row: &[f64]) -> Vec<usize> {
    let next = |&index: &usize| {
        let node = tree.nodes()[index];
        let ([left, right], x) = (node.children()?, row[node.feature as usize]);
        let goes_left = if x.is_nan() { node.missing_go_to_left == 1 } else { x <= node.threshold };
        Some(if goes_left { left } else { right })
    };
    std::iter::successors(Some(0), next).collect()
}

/// Whether `predict` never falls as feature 0 rises, for each of some rows of `x`.
pub(crate) fn rises(x: &Array2<f64>, predict: impl Fn(&Array2<f64>) -> Vec<f64>) -> bool {
    (0..30).all(|row| {
        let at = |(step, feature)| {
            if feature == 0 { step as f64 / 50.0 - 1.0 } else { x[(row, feature)] }
        };
        predict(&Array2::from_shape_fn((100, x.ncols()), at)).is_sorted()
    })
}

#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
