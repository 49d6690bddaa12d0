//! Seeded data and shared assertions.

use std::fmt::Debug;

use ndarray::{Array2, ArrayView2};
use punchcut_kernels::Error;
use punchcut_kernels::model::Rng;
use rand::{RngExt, SeedableRng};
use sprs::{CsMatI, SpIndex};

pub(crate) struct Data {
    /// Two thirds are 0, and `f32` holds the rest exactly.
    pub(crate) x: Array2<f64>,
    pub(crate) y: Vec<f64>,
    pub(crate) classes: Vec<u32>,
    /// 0, 1 or 2.
    pub(crate) weights: Vec<f64>,
}

pub(crate) fn data(rows: usize, columns: usize, seed: u64) -> Data {
    let mut rng = Rng::seed_from_u64(seed);
    let x = Array2::from_shape_simple_fn((rows, columns), || {
        f64::from(rng.random_range(-64..96) * i32::from(rng.random_ratio(1, 3))) / 64.0
    });
    let y: Vec<f64> = x
        .rows()
        .into_iter()
        .map(|row| 2.0 * row[0] - row[columns - 1] + rng.random_range(0.0..1.0))
        .collect();
    let classes = y.iter().map(|&y| u32::from(y > 0.3) + u32::from(y > 0.9)).collect();
    let weights = (0..rows).map(|_| f64::from(rng.random_range(0..3))).collect();
    Data { x, y, classes, weights }
}

pub(crate) fn csr<I: SpIndex>(x: &Array2<f64>) -> CsMatI<f64, I> {
    CsMatI::csr_from_dense(x.view(), 0.0)
}

#[track_caller]
pub(crate) fn assert_close(
    found: ArrayView2<'_, f64>,
    expected: ArrayView2<'_, f64>,
    tolerance: f64,
) {
    assert_eq!(found.dim(), expected.dim());
    let is_close = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_close, "{found:?} is not within {tolerance} of {expected:?}");
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: Result<T, Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
