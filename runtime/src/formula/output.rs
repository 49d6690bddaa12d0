//! An array that a formula writes: `f32` or `f64`, in any layout.

use std::marker::PhantomData;

use ndarray::{ArrayBase, ArrayRef, ArrayViewMut, DataMut, Dimension};

use super::Layout;
use super::shape::{Rank, Shape};
use crate::DType;
use crate::simd::Float;

/// A mutably borrowed `f32` or `f64` array of one or two dimensions.
///
/// It is made with `From`, from `&mut` slices, `Vec`s and arrays, and from mutable ndarray views.
#[derive(Debug)]
pub struct Output<'a> {
    values: Values,
    borrow: PhantomData<&'a mut [u8]>,
}

#[derive(Debug)]
enum Values {
    Array(Layout),
    /// Values that are needed only while their block is worked on.
    Discarded(Shape),
}

impl<'a> Output<'a> {
    /// Stands in for an output that is not asked for.
    pub(crate) const ABSENT: Self = Self::discarded(Shape::EMPTY);

    #[inline(always)]
    const fn new(values: Values) -> Self {
        Self { values, borrow: PhantomData }
    }

    #[inline(always)]
    pub(crate) const fn discarded(shape: Shape) -> Self {
        Self::new(Values::Discarded(shape))
    }

    /// # Safety
    /// The elements are distinct floats, which nothing else reads or writes for `'a`.
    #[cfg(feature = "python")]
    pub(crate) unsafe fn from_layout(layout: Layout) -> Self {
        Self::new(Values::Array(layout))
    }

    /// Writes the rows of `shape` to `values`, one after another.
    ///
    /// # Panics
    /// If `shape` has another number of elements.
    #[inline(always)]
    pub fn from_rows<T: Float>(values: &'a mut [T], shape: Shape) -> Self {
        Self::new(Values::Array(Layout::flat(std::ptr::from_mut(values), shape)))
    }

    /// The caller gives `view` up if this succeeds.
    #[inline(always)]
    fn from_view<T: Float, D: Dimension>(view: &mut ArrayViewMut<'a, T, D>) -> Option<Self> {
        Layout::strided(view.as_mut_ptr().cast(), T::DTYPE, view.shape(), view.strides())
            .map(|layout| Self::new(Values::Array(layout)))
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> Shape {
        match self.values {
            Values::Array(Layout { shape, .. }) | Values::Discarded(shape) => shape,
        }
    }

    #[inline(always)]
    pub(super) fn fits_f32(&self) -> bool {
        !matches!(self.values, Values::Array(Layout { dtype: DType::F64, .. }))
    }

    /// The elements, if they can be written where they lie.
    #[inline(always)]
    pub(super) fn direct<T: Float>(&mut self) -> Option<&mut [T]> {
        match self.values {
            // SAFETY: these elements are borrowed by `self` alone.
            Values::Array(layout) => layout.as_slice().map(|values| unsafe { &mut *values }),
            Values::Discarded(shape) => (shape.columns == 0).then_some(&mut []),
        }
    }

    pub(super) fn split_at(self, row: usize) -> [Self; 2] {
        match self.values {
            Values::Array(layout) => layout.split_at(row).map(Values::Array),
            Values::Discarded(shape) => shape.split_at(row).map(Values::Discarded),
        }
        .map(Self::new)
    }

    /// Converts `buffer`, which holds every element, into the array.
    pub(super) fn write<T: Float>(&mut self, buffer: &[T]) {
        if let Values::Array(layout) = self.values {
            // SAFETY: these elements are borrowed by `self` alone.
            unsafe { layout.write(buffer) };
        }
    }
}

/// An array that can be borrowed as an [`Output`].
pub trait AsOutput {
    /// Borrows it.
    fn as_output(&mut self) -> Output<'_>;
}

impl<T: Float> AsOutput for [T] {
    #[inline(always)]
    fn as_output(&mut self) -> Output<'_> {
        let shape = Shape::column(self.len());
        Output::from_rows(self, shape)
    }
}

impl<T: Float, const N: usize> AsOutput for [T; N] {
    #[inline(always)]
    fn as_output(&mut self) -> Output<'_> {
        self.as_mut_slice().into()
    }
}

impl<T: Float> AsOutput for Vec<T> {
    #[inline(always)]
    fn as_output(&mut self) -> Output<'_> {
        self.as_mut_slice().into()
    }
}

impl<T: Float, D: Rank> AsOutput for ArrayRef<T, D> {
    #[inline(always)]
    fn as_output(&mut self) -> Output<'_> {
        self.view_mut().into()
    }
}

impl<S: DataMut<Elem: Float>, D: Rank> AsOutput for ArrayBase<S, D> {
    #[inline(always)]
    fn as_output(&mut self) -> Output<'_> {
        self.view_mut().into()
    }
}

impl<A: AsOutput + ?Sized> AsOutput for &mut A {
    #[inline(always)]
    fn as_output(&mut self) -> Output<'_> {
        A::as_output(self)
    }
}

impl<'a, A: AsOutput + ?Sized> From<&'a mut A> for Output<'a> {
    #[inline(always)]
    fn from(array: &'a mut A) -> Self {
        array.as_output()
    }
}

impl<'a, T: Float, D: Rank> From<ArrayViewMut<'a, T, D>> for Output<'a> {
    #[inline(always)]
    fn from(mut view: ArrayViewMut<'a, T, D>) -> Self {
        Self::from_view(&mut view).expect("`Rank` has one or two axes")
    }
}
