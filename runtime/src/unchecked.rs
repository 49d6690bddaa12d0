//! Cython's `boundscheck(False)`, in a sound form.

use std::slice::SliceIndex;

const IS_CHECKED: bool = cfg!(any(debug_assertions, feature = "boundscheck"));

/// Indexing that is unchecked in release builds, and panics like `[]` in debug builds or with
/// the `boundscheck` feature.
///
/// ```
/// use punchcut::Unchecked;
///
/// let (weights, columns) = ([0.5, 1.5, 2.5], [2_usize, 0]);
/// assert!(columns.iter().all(|&column| column < weights.len()));
/// // SAFETY: every column was checked above.
/// let sum: f64 = columns.iter().map(|&column| unsafe { *weights.at(column) }).sum();
/// assert_eq!(sum, 3.0);
/// ```
pub trait Unchecked<I> {
    /// An element, or a part of a slice.
    type Output: ?Sized;

    /// `&self[index]`
    ///
    /// # Safety
    /// `index` is in bounds.
    unsafe fn at(&self, index: I) -> &Self::Output;

    /// `&mut self[index]`
    ///
    /// # Safety
    /// `index` is in bounds.
    unsafe fn at_mut(&mut self, index: I) -> &mut Self::Output;
}

impl<T, I: SliceIndex<[T]>> Unchecked<I> for [T] {
    type Output = I::Output;

    #[inline(always)]
    #[track_caller]
    unsafe fn at(&self, index: I) -> &I::Output {
        // SAFETY: the caller promises that `index` is in bounds.
        if IS_CHECKED { &self[index] } else { unsafe { self.get_unchecked(index) } }
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn at_mut(&mut self, index: I) -> &mut I::Output {
        // SAFETY: the caller promises that `index` is in bounds.
        if IS_CHECKED { &mut self[index] } else { unsafe { self.get_unchecked_mut(index) } }
    }
}

#[cfg(feature = "ndarray")]
impl<T, D: ndarray::Dimension, I: ndarray::NdIndex<D>> Unchecked<I> for ndarray::ArrayRef<T, D> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    unsafe fn at(&self, index: I) -> &T {
        // SAFETY: the caller promises that `index` is in bounds.
        if IS_CHECKED { &self[index] } else { unsafe { self.uget(index) } }
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn at_mut(&mut self, index: I) -> &mut T {
        // SAFETY: the caller promises that `index` is in bounds.
        if IS_CHECKED { &mut self[index] } else { unsafe { self.uget_mut(index) } }
    }
}
