//! Binary search for many values.

use punchcut::prelude::*;
use punchcut::simd::Float;

/// Where a value goes among its equals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before them.
    Left,
    /// After them.
    Right,
}

/// For each of `values`, the index at which inserting it keeps `sorted` in order.
///
/// As in NumPy, NaN sorts last, and the order of `sorted` is not checked.
pub fn searchsorted<F: Float>(sorted: &[F], values: &[F], side: Side) -> Vec<usize> {
    let numbers = &sorted[..sorted.partition_point(|item| !item.is_nan())];
    prange(values).map(|value| match (side, value.is_nan()) {
        (Side::Left, false) => numbers.partition_point(|item| item < value),
        (Side::Right, false) => numbers.partition_point(|item| item <= value),
        (Side::Left, true) => numbers.len(),
        (Side::Right, true) => sorted.len(),
    })
}
