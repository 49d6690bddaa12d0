//! An array that a formula reads: of any dtype, in any layout.

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayView2, Axis, Data, Dimension, Ix2, IxDyn};

use super::shape::{Rank, Shape};
use crate::simd::Float;
use crate::{AnySlice, AnyView, DType, Element, Error, fused, match_dtype};

/// A borrowed array of one or two dimensions, or one number that stands for every element.
///
/// It is made with `From`, from references to slices, `Vec`s and arrays, and from ndarray views.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    values: Values<'a>,
    shape: Shape,
}

#[derive(Clone, Copy, Debug)]
enum Values<'a> {
    /// In row-major order.
    Flat(AnySlice<'a>),
    Strided(AnyView<'a, Ix2>),
    Repeated(f64),
}

impl<'a> Input<'a> {
    /// Stands in for an optional array that was not given.
    pub(crate) const ABSENT: Self =
        Self { values: Values::Repeated(0.0), shape: Shape { rows: 0, columns: 0 } };

    /// Takes a view whose dtype and rank are known only at run time.
    ///
    /// # Errors
    /// If it has neither one nor two dimensions; the error calls it `name`.
    pub fn from_any(name: &str, view: AnyView<'a, IxDyn>) -> Result<Self, Error> {
        match_dtype!(view, AnyView(view) => match Shape::of(view.shape()) {
            Some(shape) => Ok(Self::from_view(view, shape)),
            None => Err(Shape::wrong_rank(name, view.shape())),
        })
    }

    /// Reads `values` as the rows of `shape`, one after another.
    ///
    /// # Panics
    /// If `shape` has another number of elements.
    #[inline(always)]
    pub fn from_rows(values: impl Into<AnySlice<'a>>, shape: Shape) -> Self {
        let values = values.into();
        assert_eq!(
            Some(match_dtype!(values, AnySlice(values) => values.len())),
            shape.rows.checked_mul(shape.columns)
        );
        Self { values: Values::Flat(values), shape }
    }

    #[inline(always)]
    fn from_view<T: Element, D: Dimension>(view: ArrayView<'a, T, D>, shape: Shape) -> Self {
        let values = view.to_slice().map_or_else(
            || Values::Strided(as_matrix(view).into()),
            |flat| Values::Flat(flat.into()),
        );
        Self { values, shape }
    }

    /// Its shape, or `None` for a single number.
    #[inline(always)]
    pub fn shape(&self) -> Option<Shape> {
        (!matches!(self.values, Values::Repeated(_))).then_some(self.shape)
    }

    /// Whether `f32` holds it exactly. A single number adapts to the arrays.
    #[inline(always)]
    pub fn fits_f32(&self) -> bool {
        let dtype = match &self.values {
            Values::Flat(values) => values.dtype(),
            Values::Strided(view) => view.dtype(),
            Values::Repeated(_) => return true,
        };
        dtype == DType::F32 || dtype.size() <= 2
    }

    /// Checks that the argument `name` has `shape`, as `source` requires; a single number takes it on.
    #[inline(always)]
    pub(crate) fn expect(self, name: &str, shape: Shape, source: &str) -> Result<Self, Error> {
        self.shape().unwrap_or(shape).expect(name, shape, source)?;
        Ok(Self { shape, ..self })
    }

    #[inline(always)]
    pub(super) fn columns(&self) -> usize {
        self.shape.columns
    }

    /// The elements, if they can be used where they lie.
    #[inline(always)]
    pub(crate) fn direct<T: Element>(&self) -> Option<&'a [T]> {
        match self.values {
            Values::Flat(values) => T::slice(values),
            _ => (self.shape.columns == 0).then_some(&[]),
        }
    }

    /// `count` rows from `start` on.
    pub(super) fn rows(self, start: usize, count: usize) -> Self {
        let columns = self.shape.columns;
        let values = match self.values {
            Values::Flat(values) => Values::Flat(
                match_dtype!(values, AnySlice(values) => values[start * columns..][..count * columns].into()),
            ),
            Values::Strided(view) => Values::Strided(
                match_dtype!(view, AnyView(view) => view.split_at(Axis(0), start).1.split_at(Axis(0), count).0.into()),
            ),
            repeated @ Values::Repeated(_) => repeated,
        };
        Self { values, shape: Shape { rows: count, columns } }
    }

    /// Converts every element into `buffer`, which has room for exactly that many.
    pub(crate) fn read<T: Float>(self, buffer: &mut [T]) {
        match self.values {
            Values::Flat(values) => {
                match_dtype!(values, AnySlice(values) => convert(values, buffer))
            }
            Values::Strided(view) => match_dtype!(view, AnyView(view) => gather(view, buffer)),
            Values::Repeated(value) => buffer.fill(T::from_f64(value)),
        }
    }

    /// All elements as `f64`, in row-major order.
    pub fn to_vec(self) -> Vec<f64> {
        let mut values = vec![0.0; self.shape.len()];
        self.read(&mut values);
        values
    }
}

/// A view of one or two dimensions as one of two.
pub(super) fn as_matrix<S: ndarray::RawData, D: Dimension>(
    view: ArrayBase<S, D>,
) -> ArrayBase<S, Ix2> {
    let matrix = if view.ndim() == 1 {
        view.into_dimensionality::<ndarray::Ix1>().map(|column| column.insert_axis(Axis(1)))
    } else {
        view.into_dimensionality()
    };
    matrix.expect("the rank has been checked")
}

trait Widen: Copy {
    fn widen(self) -> f64;
}

#[fused(E in [bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64])]
impl Widen for E {
    #[inline(always)]
    fn widen(self) -> f64 {
        if E == bool { f64::from(self) } else { self as f64 }
    }
}

fn convert<E: Widen, T: Float>(values: &[E], buffer: &mut [T]) {
    buffer.iter_mut().zip(values).for_each(|(slot, value)| *slot = T::from_f64(value.widen()));
}

fn gather<E: Widen, T: Float>(view: ArrayView2<'_, E>, buffer: &mut [T]) {
    let columns = view.ncols();
    for (index, column) in view.columns().into_iter().enumerate() {
        (0..column.len())
            .zip(buffer.chunks_exact_mut(columns))
            .for_each(|(row, slots)| slots[index] = T::from_f64(column[row].widen()));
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
        Input { values: Values::Flat(self.into()), shape: Shape::column(self.len()) }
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
        let shape = Shape::of(view.shape()).expect("`Rank` has one or two axes");
        Self::from_view(view, shape)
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
        Self { values: Values::Repeated(value), shape: Shape::column(1) }
    }
}
