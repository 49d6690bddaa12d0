//! Binary search for many values.

use punchcut::prelude::*;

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
pub fn searchsorted<T: PartialOrd + Sync>(sorted: &[T], values: &[T], side: Side) -> Vec<usize> {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    let numbers = &sorted[..sorted.partition_point(|item| !is_nan(item))];
    prange(values).map(|value| match (side, is_nan(value)) {
        (Side::Left, false) => numbers.partition_point(|item| item < value),
        (Side::Right, false) => numbers.partition_point(|item| item <= value),
        (Side::Left, true) => numbers.len(),
        (Side::Right, true) => sorted.len(),
    })
}
