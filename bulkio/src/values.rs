//! Buffers whose dtype is known only at run time.

use std::ops::Range;

use punchcut::prelude::*;
use punchcut::sets::Elements;
use punchcut::{Element, match_dtype};

use crate::{Error, Result};

/// Fails where `vec!` would abort.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| too_large::<T>(len))
}

pub(crate) fn too_large<T>(len: usize) -> Error {
    let bytes = len.saturating_mul(size_of::<T>());
    Error::TooLarge(format!("{bytes} bytes do not fit in memory; read fewer entries, or iterate"))
}

#[fused(T in Elements, dispatch)]
pub(crate) fn zeros(len: usize) -> std::result::Result<Vec<T>, Error> {
    zeroed(len)
}

pub(crate) fn none(dtype: DType) -> AnyVec {
    zeros(dtype, 0).expect("it takes no memory")
}

pub(crate) fn len(values: AnySlice<'_>) -> usize {
    match_dtype!(values, AnySlice(typed) => typed.len())
}

pub(crate) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    values.try_reserve(more).map_err(|_| too_large::<T>(values.len().saturating_add(more)))
}

pub(crate) fn resize(values: &mut AnyVec, len: usize) {
    match_dtype!(values, AnyVec(typed) => typed.resize(len, Default::default()));
}

pub(crate) fn extend(values: &mut AnyVec, more: AnySlice<'_>) {
    match_dtype!(values, AnyVec(typed) => typed.extend_from_slice(Element::slice(more).expect("a column has one dtype")));
}

pub(crate) fn borrow(values: &AnyVec) -> AnySlice<'_> {
    match_dtype!(values, AnyVec(typed) => typed.into())
}

pub(crate) fn borrow_mut(values: &mut AnyVec) -> AnySliceMut<'_> {
    match_dtype!(values, AnyVec(typed) => typed.into())
}

pub(crate) fn part(values: AnySlice<'_>, range: Range<usize>) -> AnySlice<'_> {
    match_dtype!(values, AnySlice(typed) => typed[range].into())
}

/// Removes the first `len` elements, and returns them.
pub(crate) fn split_off<'a>(values: &mut AnySliceMut<'a>, len: usize) -> AnySliceMut<'a> {
    match_dtype!(values, AnySliceMut(typed) => typed.split_off_mut(..len).expect("its length was checked").into())
}

pub(crate) fn bytes(values: AnySlice<'_>) -> &[u8] {
    match_dtype!(values, AnySlice(typed) => bytemuck::cast_slice(typed))
}

/// Copies the first `width` bytes of each row of `from` to the start of each row of `to`.
pub(crate) fn copy_strided(
    from: &[u8],
    from_stride: usize,
    to: &mut [u8],
    to_stride: usize,
    width: usize,
) {
    // With a constant width, each copy is one move and no call.
    #[inline(always)]
    fn copy(
        (from, from_stride): (&[u8], usize),
        (to, to_stride): (&mut [u8], usize),
        width: usize,
    ) {
        for (from, to) in from.chunks(from_stride).zip(to.chunks_mut(to_stride)) {
            to[..width].copy_from_slice(&from[..width]);
        }
    }
    let (from, to) = ((from, from_stride), (to, to_stride));
    match width {
        1 => copy(from, to, 1),
        2 => copy(from, to, 2),
        4 => copy(from, to, 4),
        8 => copy(from, to, 8),
        _ => copy(from, to, width),
    }
}
