//! The arrays of a `#[vectorize]` call: of any dtype, rank and layout.

use std::marker::PhantomData;

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension, IxDyn};

use crate::sets::Elements;
use crate::{AnySlice, DType, Element, fused, match_dtype};

/// Where the elements of an array lie. Its owner holds a borrow of all that it reaches.
#[derive(Clone, Debug)]
pub(super) struct Strided {
    pub(super) source: Source,
    pub(super) dtype: DType,
    pub(super) shape: IxDyn,
    /// In elements, as the bits of an `isize`.
    pub(super) strides: IxDyn,
    /// The stride of the axis that a sum has set aside.
    pub(super) across: isize,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Memory(*mut u8),
    /// The bytes of one number.
    Number(u64),
    /// The output of this number, until the call has looked it up.
    Output(usize),
    /// An output's memory, which is copied before the formula writes over it.
    Overwritten(*mut u8),
}

// SAFETY: it stands for a borrow of plain numbers, and its owner carries that borrow's lifetime.
unsafe impl Send for Strided {}
// SAFETY: as above; threads write only elements that no other thread has.
unsafe impl Sync for Strided {}

impl Strided {
    #[inline]
    fn new(source: Source, dtype: DType, shape: &[usize], strides: &[isize]) -> Self {
        let (shape, mut bits) = (IxDyn(shape), IxDyn(shape));
        bits.slice_mut()
            .iter_mut()
            .zip(strides)
            .for_each(|(bits, &stride)| *bits = stride as usize);
        Self { source, dtype, shape, strides: bits, across: 0 }
    }

    #[inline]
    fn of<T: Element>(start: *const T, shape: &[usize], strides: &[isize]) -> Self {
        Self::new(Source::Memory(start.cast_mut().cast()), T::DTYPE, shape, strides)
    }
}

/// An argument of a formula's array forms: a borrowed array, one number, or [`InPlace`].
///
/// It is made with `From`, from references to slices, `Vec`s and arrays, and from ndarray views.
#[derive(Clone, Debug)]
pub struct Operand<'a>(pub(super) Strided, pub(super) PhantomData<&'a [u8]>);

/// A mutably borrowed array that a formula writes.
///
/// It is made with `From`, from `&mut` slices, `Vec`s and arrays, and from mutable ndarray views.
#[derive(Debug)]
pub struct Target<'a>(pub(super) Strided, pub(super) PhantomData<&'a mut [u8]>);

/// An argument that is the call's output, as it was before: `f::map(InPlace, 2.0, &mut x)`.
#[derive(Clone, Copy, Debug)]
pub struct InPlace;

/// As [`InPlace`], for the output of this number among several.
#[derive(Clone, Copy, Debug)]
pub struct InPlaceOf(pub usize);

impl From<InPlaceOf> for Operand<'_> {
    #[inline]
    fn from(InPlaceOf(output): InPlaceOf) -> Self {
        Self(Strided::new(Source::Output(output), DType::F32, &[], &[]), PhantomData)
    }
}

impl From<InPlace> for Operand<'_> {
    #[inline]
    fn from(InPlace: InPlace) -> Self {
        InPlaceOf(0).into()
    }
}

#[fused(E in Elements)]
impl From<E> for Operand<'_> {
    #[inline]
    fn from(value: E) -> Self {
        let mut bytes = [0; 8];
        let own = if E == bool { [u8::from(value)] } else { value.to_ne_bytes() };
        bytes[..own.len()].copy_from_slice(&own);
        Self(
            Strided::new(Source::Number(u64::from_ne_bytes(bytes)), E::DTYPE, &[], &[]),
            PhantomData,
        )
    }
}

#[fused(E in [usize { Wide = u64 }, isize { Wide = i64 }])]
impl From<E> for Operand<'_> {
    #[inline]
    fn from(value: E) -> Self {
        (value as E::Wide).into()
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Operand<'a> {
    #[inline]
    fn from(view: ArrayView<'a, T, D>) -> Self {
        Self(Strided::of(view.as_ptr(), view.shape(), view.strides()), PhantomData)
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayViewMut<'a, T, D>> for Target<'a> {
    #[inline]
    fn from(mut view: ArrayViewMut<'a, T, D>) -> Self {
        Self(Strided::of(view.as_mut_ptr(), view.shape(), view.strides()), PhantomData)
    }
}

impl<'a> From<AnySlice<'a>> for Operand<'a> {
    #[inline]
    fn from(values: AnySlice<'a>) -> Self {
        match_dtype!(values, AnySlice(values) => values.into())
    }
}

/// An array that can be borrowed as an [`Operand`].
pub trait AsOperand {
    /// Borrows it.
    fn as_operand(&self) -> Operand<'_>;
}

/// An array that can be borrowed as a [`Target`].
pub trait AsTarget {
    /// Borrows it.
    fn as_target(&mut self) -> Target<'_>;
}

/// Both traits, for a type that has these two views. `#[fused]` cannot stamp generic parameters.
macro_rules! borrowed_as {
    ($([$($shared:tt)*] [$($exclusive:tt)*] $ty:ty => $array:ident: $view:expr, $view_mut:expr;)*) => {$(
        impl<$($shared)*> AsOperand for $ty {
            #[inline]
            fn as_operand(&self) -> Operand<'_> {
                let $array = self;
                $view.into()
            }
        }

        impl<$($exclusive)*> AsTarget for $ty {
            #[inline]
            fn as_target(&mut self) -> Target<'_> {
                let $array = self;
                $view_mut.into()
            }
        }
    )*};
}

borrowed_as! {
    [T: Element] [T: Element] [T] => x: ndarray::aview1(x), ndarray::aview_mut1(x);
    [T: Element] [T: Element] Vec<T> => x: &x[..], &mut x[..];
    [T: Element, const N: usize] [T: Element, const N: usize] [T; N] => x: &x[..], &mut x[..];
    [T: Element, D: Dimension] [T: Element, D: Dimension] ArrayRef<T, D> => x: x.view(), x.view_mut();
    [S: Data<Elem: Element>, D: Dimension] [S: DataMut<Elem: Element>, D: Dimension] ArrayBase<S, D> => x: x.view(), x.view_mut();
    [A: AsOperand + ?Sized] [A: AsTarget + ?Sized] &mut A => x: A::as_operand(x), A::as_target(x);
}

impl<A: AsOperand + ?Sized> AsOperand for &A {
    #[inline]
    fn as_operand(&self) -> Operand<'_> {
        A::as_operand(self)
    }
}

impl<'a, A: AsOperand + ?Sized> From<&'a A> for Operand<'a> {
    #[inline]
    fn from(array: &'a A) -> Self {
        array.as_operand()
    }
}

impl<'a, A: AsTarget + ?Sized> From<&'a mut A> for Target<'a> {
    #[inline]
    fn from(array: &'a mut A) -> Self {
        array.as_target()
    }
}
