//! Sums over slices and lanes.

use fearless_simd::{Simd, SimdFloat};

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

/// In each lane, the sum of the lanes up to and including it. `zero` is shifted in.
///
/// A literal 0 has the least latency. In a loop of independent sums pass `black_box(0.0)`: a visible
/// zero becomes `vexpand`, which on Zen 4 waits for its register's old value, and so for the last turn.
#[inline(always)]
pub fn prefix_sums<S: Simd, V: SimdFloat<S>>(mut sums: V, zero: V::Element) -> V {
    sums += sums.shift_elements_right::<1>(zero);
    if V::LEN > 2 {
        sums += sums.shift_elements_right::<2>(zero);
    }
    if V::LEN > 4 {
        sums += sums.shift_elements_right::<4>(zero);
    }
    if V::LEN > 8 {
        sums += sums.shift_elements_right::<8>(zero);
    }
    sums
}
