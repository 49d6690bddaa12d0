//! Products and updates with one dense or sparse row.

use punchcut::prelude::*;
use punchcut::simd::{Lanes, Simd, Vector};

use crate::types::Real;

/// Dense coefficients fill whole vectors, since a load must wait long for a partial store.
pub(super) const PADDING: usize = 16;
/// Up to this many values, adding up a vector's lanes takes longer than the products do.
const FEW: usize = 4;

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
    if x.len() <= FEW {
        return w.iter().zip(x).fold(0.0, |sum, (&w, &x)| sum + w as f64 * x as f64);
    }
    let mut total = 0.0;
    for (w, x) in w.chunks(RUN).zip(x.chunks(RUN)) {
        let x = x.chunks_exact(2 * lanes);
        // punchcut: allow(bounds-check) once a run
        let (w, w_tail) = w.split_at(x.len() * 2 * lanes);
        let (w, mut tails) = (w.chunks_exact(2 * lanes), [Vector::splat(simd, 0.0); 2]);
        let pairs = w_tail.chunks_exact(lanes).zip(x.remainder().chunks(lanes));
        for (tail, (w, x)) in tails.iter_mut().zip(pairs) {
            *tail = Vector::load(simd, w) * Vector::load_partial(simd, x, 0.0);
        }
        let [mut even, mut odd] = tails;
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
    if x.len() <= FEW {
        return w.iter_mut().zip(x).for_each(|(w, x)| *w += factor * x);
    }
    let (lanes, factor) = (Vector::<S, F>::LEN, Vector::splat(simd, factor));
    let (mut w, mut x) = (w.chunks_exact_mut(lanes), x.chunks_exact(lanes));
    for (x, w) in x.by_ref().zip(w.by_ref()) {
        (Vector::load(simd, w) + factor * Vector::load(simd, x)).store(w);
    }
    if let (Some(w), x @ [_, ..]) = (w.next(), x.remainder()) {
        (Vector::load(simd, w) + factor * Vector::load_partial(simd, x, 0.0)).store(w);
    }
}

#[fused(F in Real)]
#[inline(always)]
pub(super) fn dot_sparse<S: Simd, I: ColumnIndex>(simd: S, w: &[F], columns: &[I], x: &[F]) -> f64 {
    let lanes = Vector::<S, f64>::LEN;
    // A short row takes one loop only, since the end of each is a branch that cannot be guessed.
    let whole = if x.len() < 32 { 0 } else { x.len() / lanes * lanes };
    let rest = columns.iter().zip(x).skip(whole);
    // punchcut: allow(bounds-check) a gather, from columns that the caller gives
    let tail = rest.fold(0.0, |sum, (column, &x)| sum + w[column.column()] as f64 * x as f64);
    if whole == 0 {
        return tail;
    }
    let (columns, x) = (columns.chunks_exact(lanes), x.chunks_exact(lanes));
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
