//! Products and updates with one dense or sparse row.

use punchcut::prelude::*;
use punchcut::simd::{Lanes, Simd, Vector};

use crate::types::Real;

/// An integer that indexes the columns of a sparse row.
pub trait ColumnIndex: Copy {
    /// The index; a negative one becomes too large for any slice.
    fn column(self) -> usize;
}

#[fused(I in [i32, i64, u16, u32, u64, usize])]
impl ColumnIndex for I {
    #[inline(always)]
    fn column(self) -> usize {
        self as usize
    }
}

#[fused(F in Real)]
#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, w: &[F], x: &[F]) -> f64 {
    // Short runs are summed in vectors of the dtype, and the runs in f64.
    const RUN: usize = 1024;
    let lanes = Vector::<S, F>::LEN;
    let mut total = 0.0;
    for (w, x) in w.chunks(RUN).zip(x.chunks(RUN)) {
        let (w, x) = (w.chunks_exact(2 * lanes), x.chunks_exact(2 * lanes));
        let (w_tail, x_tail) = (w.remainder(), x.remainder());
        let mut even =
            Vector::load_partial(simd, w_tail, 0.0) * Vector::load_partial(simd, x_tail, 0.0);
        let mut odd = even.constant(0.0);
        if let (Some(w @ [_, ..]), Some(x)) = (w_tail.get(lanes..), x_tail.get(lanes..)) {
            odd = Vector::load_partial(simd, w, 0.0) * Vector::load_partial(simd, x, 0.0);
        }
        for (w, x) in w.zip(x) {
            even = Vector::load(simd, w).mul_add(Vector::load(simd, x), even);
            odd = Vector::load(simd, &w[lanes..]).mul_add(Vector::load(simd, &x[lanes..]), odd);
        }
        total += (even + odd).reduce_sum() as f64;
    }
    total
}

/// `w += factor · x`, rounded as the sparse form is.
#[fused(F in Real)]
#[inline(always)]
pub(super) fn add<S: Simd>(simd: S, w: &mut [F], x: &[F], factor: F) {
    let (lanes, factor) = (Vector::<S, F>::LEN, Vector::splat(simd, factor));
    let (mut w, mut x) = (w.chunks_exact_mut(lanes), x.chunks_exact(lanes));
    for (w, x) in w.by_ref().zip(x.by_ref()) {
        (Vector::load(simd, w) + factor * Vector::load(simd, x)).store(w);
    }
    if let (w @ [_, ..], x) = (w.into_remainder(), x.remainder()) {
        (Vector::load_partial(simd, w, 0.0) + factor * Vector::load_partial(simd, x, 0.0))
            .store_partial(w);
    }
}

#[fused(F in Real)]
#[inline(always)]
pub(super) fn dot_sparse<S: Simd, I: ColumnIndex>(simd: S, w: &[F], columns: &[I], x: &[F]) -> f64 {
    let lanes = Vector::<S, f64>::LEN;
    let (columns, x) = (columns.chunks_exact(lanes), x.chunks_exact(lanes));
    // punchcut: allow(bounds-check) a gather, from columns that the caller gives
    let tail = columns
        .remainder()
        .iter()
        .zip(x.remainder())
        .fold(0.0, |sum, (column, &x)| sum + w[column.column()] as f64 * x as f64);
    let mut sums = Vector::<S, f64>::splat(simd, 0.0);
    for (columns, x) in columns.zip(x) {
        // punchcut: allow(bounds-check) the same gather
        let gathered = Vector::from_fn(
            simd,
            #[inline(always)]
            |lane| w[columns[lane].column()] as f64,
        );
        sums = gathered.mul_add(
            Vector::from_fn(
                simd,
                #[inline(always)]
                |lane| x[lane] as f64,
            ),
            sums,
        );
    }
    sums.reduce_sum() + tail
}
