//! Dense matrices in the order that a loop reads them.

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, s};
use punchcut::prelude::*;
use punchcut::simd::Float;

use super::{Error, check_room};

pub(crate) fn has_contiguous_rows<F>(x: ArrayView2<'_, F>) -> bool {
    x.ncols() <= 1 || x.strides()[1] == 1
}

/// `x` with contiguous rows. It is copied only if it must be.
pub(crate) fn by_rows<F: Float>(x: ArrayView2<'_, F>) -> Result<CowArray<'_, F, Ix2>, Error> {
    const BAND: usize = 256;
    /// This many contiguous columns are read side by side, which the hardware can follow.
    const STREAMS: usize = 8;
    if has_contiguous_rows(x) {
        return Ok(x.into());
    }
    check_room::<F>("a copy of x", x.shape())?;
    let (len, mut copy) = (x.ncols(), Array2::from_elem(x.dim(), F::default()));
    let whole = if has_contiguous_rows(x.t()) { len - len % STREAMS } else { 0 };
    let bands: Vec<_> =
        copy.axis_chunks_iter_mut(Axis(0), BAND).zip(x.axis_chunks_iter(Axis(0), BAND)).collect();
    prange(bands).cost((BAND.min(x.nrows()) * len) as f64).for_each(|(mut to, from)| {
        let flat = to.as_slice_mut().expect("the copy is in row order");
        for start in (0..whole).step_by(STREAMS) {
            let columns: [&[F]; STREAMS] = std::array::from_fn(|at| {
                from.column(start + at).to_slice().expect("columns are contiguous")
            });
            for row in 0..from.nrows() {
                flat[row * len + start..][..STREAMS].copy_from_slice(&columns.map(|of| of[row]));
            }
        }
        to.slice_mut(s![.., whole..]).assign(&from.slice(s![.., whole..]));
    });
    Ok(copy.into())
}
