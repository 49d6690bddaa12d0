//! Many classes: a vector holds part of one row.

use punchcut::simd::{Float, Lanes, Simd, SimdMask, Vector, prefetch};

use super::kernel::{Normalizer, Rows, Total, load, store};

/// Takes as many rows at a time as a vector has lanes, for one logarithm among them.
#[inline(always)]
pub(super) fn evaluate<S: Simd, T: Float>(simd: S, rows: Rows<'_, T>) {
    let (classes, lanes, zero) =
        (rows.classes, Vector::<S, T>::LEN, Vector::<S, T>::splat(simd, T::default()));
    for first in (0..rows.y.len()).step_by(lanes) {
        let ([y, weight], mut rests, mut gaps) = (rows.targets(simd, first), zero, zero);
        // punchcut: allow(bounds-check) once a row, of more than 32 classes
        for (lane, raw) in rows.raw[first * classes..].chunks_exact(classes).take(lanes).enumerate()
        {
            let (top, span) =
                (largest(simd, raw), (first + lane) * classes..(first + lane + 1) * classes);
            let gradient = rows.gradient.get_mut(span.clone()).unwrap_or_default();
            rests.0[lane] = exponentiate(raw, top, gradient);
            gaps.0[lane] = top.0[0]
                - raw.get(Into::<f64>::into(y.0[lane]) as usize).copied().unwrap_or(top.0[0]);
            let normalizer = Normalizer::new(
                Vector::splat(simd, rests.0[lane]),
                Vector::splat(simd, weight.0[lane]),
            );
            differentiate(
                normalizer,
                Vector::splat(simd, y.0[lane]),
                gradient,
                rows.hessian.get_mut(span).unwrap_or_default(),
            );
        }
        store(Normalizer::new(rests, weight).value(gaps), rows.value, first);
    }
}

/// The largest of `row`, in each lane.
#[inline(always)]
fn largest<S: Simd, T: Float>(simd: S, row: &[T]) -> Vector<S, T> {
    let mut top = Vector::load(simd, &row[row.len() - Vector::<S, T>::LEN..]);
    for chunk in row.chunks_exact(Vector::<S, T>::LEN) {
        top = top.max(Vector::load(simd, chunk));
    }
    Vector::splat(simd, top.reduce_max())
}

/// Returns the row's `rest`, and leaves `e` in `kept` unless that is empty.
#[inline(always)]
fn exponentiate<S: Simd, T: Float>(row: &[T], top: Vector<S, T>, kept: &mut [T]) -> T {
    /// A lane adds up no more terms than this before they pass into `f64`.
    const RUN: usize = 64;
    let (simd, lanes, zero) = (top.simd(), Vector::<S, T>::LEN, top.constant(0.0));
    let (mut total, mut rest) = (Total { largest: zero, rest: zero }, 0.0);
    for (index, chunk) in row.chunks(lanes).enumerate() {
        // The other passes do little but move memory, so the next rows are fetched during this one.
        prefetch(chunk.as_ptr().wrapping_add(2 * row.len()));
        prefetch(
            kept.as_ptr()
                .wrapping_add(2 * kept.len() + index * lanes * usize::from(!kept.is_empty())),
        );
        let raw = if chunk.len() == lanes {
            Vector::load(simd, chunk)
        } else {
            Vector::load_partial(simd, chunk, T::from_f64(f64::NEG_INFINITY))
        };
        let e = (raw - top).exp();
        store(e, kept, index * lanes);
        total = total.add(e);
        if index % RUN == RUN - 1 {
            rest += std::mem::replace(&mut total.rest, zero).reduce_sum().into();
        }
    }
    let is_one = total.largest.equal(top.constant(1.0));
    let others = (total.rest + Vector::select(is_one, zero, total.largest)).reduce_sum().into();
    T::from_f64(rest + others + (f64::from(is_one.to_bitmask().count_ones()) - 1.0))
}

/// Turns `e` into the gradient in place, and fills `hessian` unless that is empty.
#[inline(always)]
fn differentiate<S: Simd, T: Float>(
    normalizer: Normalizer<Vector<S, T>>,
    y: Vector<S, T>,
    e: &mut [T],
    hessian: &mut [T],
) {
    let (simd, lanes) = (y.simd(), Vector::<S, T>::LEN);
    let mut class = Vector::from_fn(
        simd,
        #[inline(always)]
        |lane| T::from_f64(lane as f64),
    );
    for (index, chunk) in e.chunks_mut(lanes).enumerate() {
        let e = load(simd, chunk, 0);
        if !hessian.is_empty() {
            store(normalizer.hessian(e), hessian, index * lanes);
        }
        store(normalizer.gradient(e, y.equal(class)), chunk, 0);
        class = class + y.constant(lanes as f64);
    }
}
