//! Sums over pairs of values, in `f64` and with the same bits on every instruction set.

use punchcut::simd::fearless_simd::{SimdBase, f64x8};
use punchcut::simd::{Float, Simd};

/// Fewer terms than this are added one after another.
pub(crate) const FEW_TERMS: usize = 16;

/// The sum of `term` over two runs of one length.
#[inline(always)]
pub(crate) fn sum_pairs<S: Simd, A: Float, B: Float>(
    simd: S,
    a: &[A],
    b: &[B],
    term: impl Fn(f64, f64) -> f64,
) -> f64 {
    let whole = if a.len() < FEW_TERMS { 0 } else { a.len() / 8 * 8 };
    // punchcut: allow(bounds-check) once a pair
    let ((a, a_tail), (b, b_tail)) = (a.split_at(whole), b.split_at(whole));
    let mut sum = 0.0;
    if whole > 0 {
        // Two sums, so that neither waits for its own last addition.
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
            let terms = f64x8::from_fn(
                simd,
                #[inline(always)]
                |lane| term(a[lane].into(), b[lane].into()),
            );
            sums = [sums[1], sums[0] + terms];
        }
        sum = (sums[0] + sums[1]).reduce_sum();
    }
    for (&a, &b) in a_tail.iter().zip(b_tail) {
        sum += term(a.into(), b.into());
    }
    sum
}
