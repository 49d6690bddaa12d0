//! An array that a formula reads: of any dtype, in any layout.

use std::marker::PhantomData;

use ndarray::{ArrayBase, ArrayRef, ArrayView, Data, Dimension};

use super::Layout;
use super::shape::{Rank, Shape};
use crate::simd::Float;
use crate::{AnySlice, DType, Element, Error, match_dtype};

/// A borrowed array of one or two dimensions, or one number that stands for every element.
///
/// It is made with `From`, from references to slices, `Vec`s and arrays, and from ndarray views.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    values: Values,
    borrow: PhantomData<&'a [u8]>,
}

#[derive(Clone, Copy, Debug)]
enum Values {
    Array(Layout),
    Repeated(f64, Shape),
}

impl<'a> Input<'a> {
    /// Stands in for an optional array that was not given.
    pub(crate) const ABSENT: Self = Self::new(Values::Repeated(0.0, Shape::EMPTY));

    #[inline(always)]
    const fn new(values: Values) -> Self {
        Self { values, borrow: PhantomData }
    }

    /// # Safety
    /// The elements stay alive and unchanged for `'a`.
    #[cfg(feature = "python")]
    pub(crate) unsafe fn from_layout(layout: Layout) -> Self {
        Self::new(Values::Array(layout))
    }

    /// Reads `values` as the rows of `shape`, one after another.
    ///
    /// # Panics
    /// If `shape` has another number of elements.
    #[inline(always)]
    pub fn from_rows<T: Element>(values: &'a [T], shape: Shape) -> Self {
        Self::new(Values::Array(Layout::flat(values, shape)))
    }

    #[inline(always)]
    fn from_view<T: Element, D: Dimension>(view: &ArrayView<'a, T, D>) -> Option<Self> {
        Layout::strided(view.as_ptr().cast(), T::DTYPE, view.shape(), view.strides())
            .map(|layout| Self::new(Values::Array(layout)))
    }

    /// Its shape, or `None` for a single number.
    #[inline(always)]
    pub fn shape(&self) -> Option<Shape> {
        matches!(self.values, Values::Array(_)).then_some(self.extent())
    }

    /// Its shape, or the one that a single number has taken on.
    #[inline(always)]
    pub(super) fn extent(&self) -> Shape {
        match self.values {
            Values::Array(Layout { shape, .. }) | Values::Repeated(_, shape) => shape,
        }
    }

    /// Whether `f32` holds it exactly. A single number adapts to the arrays.
    #[inline(always)]
    pub fn fits_f32(&self) -> bool {
        match self.values {
            Values::Array(Layout { dtype, .. }) => dtype == DType::F32 || dtype.size() <= 2,
            Values::Repeated(..) => true,
        }
    }

    /// Checks that the argument `name` has `shape`, as `source` requires; a single number takes it on.
    #[inline(always)]
    pub(crate) fn expect(self, name: &str, shape: Shape, source: &str) -> Result<Self, Error> {
        match self.values {
            Values::Array(layout) => layout.shape.expect(name, shape, source).map(|()| self),
            Values::Repeated(value, _) => Ok(Self::new(Values::Repeated(value, shape))),
        }
    }

    /// The elements, if they can be used where they lie.
    #[inline(always)]
    pub(crate) fn direct<T: Float>(&self) -> Option<&'a [T]> {
        match self.values {
            // SAFETY: these elements are borrowed for `'a`.
            Values::Array(layout) => layout.as_slice().map(|values| unsafe { &*values }),
            Values::Repeated(_, shape) => (shape.columns == 0).then_some(&[]),
        }
    }

    pub(super) fn split_at(self, row: usize) -> [Self; 2] {
        match self.values {
            Values::Array(layout) => layout.split_at(row).map(Values::Array),
            Values::Repeated(value, shape) => {
                shape.split_at(row).map(|shape| Values::Repeated(value, shape))
            }
        }
        .map(Self::new)
    }

    /// Converts every element into `buffer`, which has room for exactly that many.
    pub(crate) fn read<T: Float>(self, buffer: &mut [T]) {
        match self.values {
            Values::Array(layout) => layout.read(buffer),
            Values::Repeated(value, _) => buffer.fill(T::from_f64(value)),
        }
    }

    /// As [`Input::to_vec`], but borrowed if they already lie so.
    pub(crate) fn as_f64(self) -> std::borrow::Cow<'a, [f64]> {
        self.direct().map_or_else(|| self.to_vec().into(), Into::into)
    }

    /// All elements as `f64`, in row-major order.
    pub fn to_vec(self) -> Vec<f64> {
        let mut values = vec![0.0; self.extent().len()];
        self.read(&mut values);
        values
    }
}

/// An array that can be borrowed as an [`Input`].
pub trait AsInput {
    /// Borrows it.
    fn as_input(&self) -> Input<'_>;
}

impl<T: Element> AsInput for [T] {
    #[inline(always)]
    fn as_input(&self) -> Input<'_> {
        Input::from_rows(self, Shape::column(self.len()))
    }
}

impl<T: Element, const N: usize> AsInput for [T; N] {
    #[inline(always)]
    fn as_input(&self) -> Input<'_> {
        self.as_slice().into()
    }
}

impl<T: Element> AsInput for Vec<T> {
    #[inline(always)]
    fn as_input(&self) -> Input<'_> {
        self.as_slice().into()
    }
}

impl<T: Element, D: Rank> AsInput for ArrayRef<T, D> {
    #[inline(always)]
    fn as_input(&self) -> Input<'_> {
        self.view().into()
    }
}

impl<S: Data<Elem: Element>, D: Rank> AsInput for ArrayBase<S, D> {
    #[inline(always)]
    fn as_input(&self) -> Input<'_> {
        self.view().into()
    }
}

impl<A: AsInput + ?Sized> AsInput for &A {
    #[inline(always)]
    fn as_input(&self) -> Input<'_> {
        A::as_input(self)
    }
}

impl<A: AsInput + ?Sized> AsInput for &mut A {
    #[inline(always)]
    fn as_input(&self) -> Input<'_> {
        A::as_input(self)
    }
}

impl<'a, A: AsInput + ?Sized> From<&'a A> for Input<'a> {
    #[inline(always)]
    fn from(array: &'a A) -> Self {
        array.as_input()
    }
}

impl<'a, T: Element, D: Rank> From<ArrayView<'a, T, D>> for Input<'a> {
    #[inline(always)]
    fn from(view: ArrayView<'a, T, D>) -> Self {
        Self::from_view(&view).expect("`Rank` has one or two axes")
    }
}

impl<'a> From<AnySlice<'a>> for Input<'a> {
    #[inline(always)]
    fn from(values: AnySlice<'a>) -> Self {
        match_dtype!(values, AnySlice(values) => values.into())
    }
}

impl From<f64> for Input<'_> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::new(Values::Repeated(value, Shape::column(1)))
    }
}
