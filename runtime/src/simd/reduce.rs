//! Sums in `f64`.

use super::{Float, dispatch};

/// The sum of `values`, accumulated in `f64`, with the same bits on every instruction set.
#[inline]
pub fn sum<T: Float>(values: &[T]) -> f64 {
    const LANES: usize = 32;
    let (chunks, tail) = values.as_chunks::<LANES>();
    let tail = tail.iter().fold(0.0, |total, &value| total + value.into());
    if chunks.is_empty() {
        return tail;
    }
    tail + dispatch!(_simd => {
        let mut totals = [0.0; LANES];
        for chunk in chunks {
            for lane in 0..LANES {
                totals[lane] += chunk[lane].into();
            }
        }
        let mut width = LANES;
        while width > 1 {
            width /= 2;
            for lane in 0..width {
                totals[lane] += totals[lane + width];
            }
        }
        totals[0]
    })
}
