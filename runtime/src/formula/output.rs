//! An array that a formula writes: `f32` or `f64`, in any layout.

use ndarray::{ArrayBase, ArrayRef, ArrayViewMut, ArrayViewMut2, Axis, DataMut, Dimension, IxDyn};

use super::input::as_matrix;
use super::shape::{Rank, Shape};
use crate::simd::Float;
use crate::{AnySliceMut, AnyViewMut, Error};

/// A mutably borrowed `f32` or `f64` array of one or two dimensions.
///
/// It is made with `From`, from `&mut` slices, `Vec`s and arrays, and from mutable ndarray views.
#[derive(Debug)]
pub struct Output<'a> {
    values: Values<'a>,
    shape: Shape,
}

#[derive(Debug)]
enum Values<'a> {
    F32(Typed<'a, f32>),
    F64(Typed<'a, f64>),
    /// Values that are needed only while their block is worked on.
    Discarded,
}

#[derive(Debug)]
enum Typed<'a, T> {
    /// In row-major order.
    Flat(&'a mut [T]),
    Strided(ArrayViewMut2<'a, T>),
}

impl<'a> Output<'a> {
    /// Stands in for an output that is not asked for.
    pub(crate) const ABSENT: Self = Self::discarded(Shape { rows: 0, columns: 0 });

    pub(crate) const fn discarded(shape: Shape) -> Self {
        Self { values: Values::Discarded, shape }
    }

    /// Takes a view whose dtype and rank are known only at run time.
    ///
    /// # Errors
    /// If it is not of floats, or has neither one nor two dimensions; the error calls it `name`.
    pub fn from_any(name: &str, view: AnyViewMut<'a, IxDyn>) -> Result<Self, Error> {
        fn checked<'a, T: Float>(
            name: &str,
            view: ArrayViewMut<'a, T, IxDyn>,
        ) -> Result<Output<'a>, Error> {
            let shape =
                Shape::of(view.shape()).ok_or_else(|| Shape::wrong_rank(name, view.shape()))?;
            Ok(Output::from_view(view, shape))
        }
        match view {
            AnyViewMut::F32(view) => checked(name, view),
            AnyViewMut::F64(view) => checked(name, view),
            other => {
                Err(Error::argument(name, format_args!("of type {}", other.dtype()), "f32 or f64"))
            }
        }
    }

    /// Writes the rows of `shape` to `values`, one after another.
    ///
    /// # Panics
    /// If `shape` has another number of elements.
    #[inline(always)]
    pub fn from_rows<T: Float>(values: &'a mut [T], shape: Shape) -> Self {
        assert_eq!(Some(values.len()), shape.rows.checked_mul(shape.columns));
        let values = match values.into() {
            AnySliceMut::F32(values) => Values::F32(Typed::Flat(values)),
            AnySliceMut::F64(values) => Values::F64(Typed::Flat(values)),
            _ => unreachable!("a `Float` is f32 or f64"),
        };
        Self { values, shape }
    }

    #[inline(always)]
    fn from_view<T: Float, D: Dimension>(view: ArrayViewMut<'a, T, D>, shape: Shape) -> Self {
        if view.is_standard_layout() {
            return Self::from_rows(view.into_slice().unwrap_or_default(), shape);
        }
        let values = match as_matrix(view).into() {
            AnyViewMut::F32(view) => Values::F32(Typed::Strided(view)),
            AnyViewMut::F64(view) => Values::F64(Typed::Strided(view)),
            _ => unreachable!("a `Float` is f32 or f64"),
        };
        Self { values, shape }
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> Shape {
        self.shape
    }

    #[inline(always)]
    pub(super) fn fits_f32(&self) -> bool {
        !matches!(self.values, Values::F64(_))
    }

    /// The elements, if they can be written where they lie.
    #[inline(always)]
    pub(super) fn direct<T: Float>(&mut self) -> Option<&mut [T]> {
        match &mut self.values {
            Values::F32(Typed::Flat(values)) => T::slice_mut(AnySliceMut::F32(values)),
            Values::F64(Typed::Flat(values)) => T::slice_mut(AnySliceMut::F64(values)),
            _ => (self.shape.columns == 0).then_some(&mut []),
        }
    }

    pub(super) fn split_at(self, row: usize) -> (Self, Self) {
        let Shape { rows, columns } = self.shape;
        let [front, back] = match self.values {
            Values::F32(values) => values.split_at(row, columns).map(Values::F32),
            Values::F64(values) => values.split_at(row, columns).map(Values::F64),
            Values::Discarded => [Values::Discarded, Values::Discarded],
        };
        let part = |values, rows| Self { values, shape: Shape { rows, columns } };
        (part(front, row), part(back, rows.saturating_sub(row)))
    }

    /// Converts `buffer`, which holds every element, into the array.
    pub(super) fn write<T: Float>(&mut self, buffer: &[T]) {
        match &mut self.values {
            Values::F32(values) => values.write(buffer),
            Values::F64(values) => values.write(buffer),
            Values::Discarded => {}
        }
    }
}

impl<E: Float> Typed<'_, E> {
    fn split_at(self, row: usize, columns: usize) -> [Self; 2] {
        match self {
            Self::Flat(values) => {
                <[_; 2]>::from(values.split_at_mut(row * columns)).map(Self::Flat)
            }
            Self::Strided(view) => <[_; 2]>::from(view.split_at(Axis(0), row)).map(Self::Strided),
        }
    }

    fn write<T: Float>(&mut self, buffer: &[T]) {
        match self {
            Self::Flat(values) => values
                .iter_mut()
                .zip(buffer)
                .for_each(|(slot, &value)| *slot = E::from_f64(value.into())),
            Self::Strided(view) => {
                let columns = view.ncols();
                for (index, mut column) in view.columns_mut().into_iter().enumerate() {
                    (0..column.len())
                        .zip(buffer.chunks_exact(columns))
                        .for_each(|(row, values)| column[row] = E::from_f64(values[index].into()));
                }
            }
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
    fn from(view: ArrayViewMut<'a, T, D>) -> Self {
        let shape = Shape::of(view.shape()).expect("`Rank` has one or two axes");
        Self::from_view(view, shape)
    }
}
