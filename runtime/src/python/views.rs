//! The Rust types that an array argument can be borrowed as.

use ndarray::{ArrayView, ArrayViewMut, Dimension, Ix1};
use pyo3::PyResult;

use super::{Array, ArrayMut, memory_error, type_error};
use crate::{
    AnyArray, AnySlice, AnySliceMut, AnyVec, AnyView, AnyViewMut, DType, Element, Error,
    match_dtype,
};

/// A slice, a view, an [`Input`](crate::Input) or a dtype-erased form, made from an [`Array`].
pub trait FromArray<'a>: Sized {
    /// Whether it needs the elements to follow one another.
    const IS_CONTIGUOUS: bool = false;
    /// The dtype that it needs, if it needs one.
    const DTYPE: Option<DType> = None;

    /// As [`Array::get`].
    #[allow(clippy::missing_errors_doc)]
    fn from_array(array: &'a Array<'_>) -> PyResult<Self>;
}

/// A mutable slice, a view, an [`Output`](crate::Output) or a dtype-erased form, made from an [`ArrayMut`].
pub trait FromArrayMut<'a>: Sized {
    /// As [`ArrayMut::get_mut`].
    #[allow(clippy::missing_errors_doc)]
    fn from_array(array: &'a mut ArrayMut<'_>) -> PyResult<Self>;
}

impl Array<'_> {
    fn check_rank<D: Dimension>(&self) -> Result<(), Error> {
        match D::NDIM {
            Some(rank) if rank != self.shape().len() => Err(Error::argument(
                self.name,
                format_args!("{}-dimensional", self.shape().len()),
                format_args!("{rank}-dimensional"),
            )),
            _ => Ok(()),
        }
    }

    fn check_contiguous(&self) -> Result<(), Error> {
        if self.is_contiguous() {
            Ok(())
        } else {
            Err(Error::argument(self.name, "strided", "a contiguous array"))
        }
    }

    fn check_dtype<T: Element>(&self) -> PyResult<()> {
        if self.dtype() == T::DTYPE {
            Ok(())
        } else {
            Err(type_error(self.name, format_args!("of type {}", self.dtype()), T::DTYPE))
        }
    }
}

const CHECKED: &str = "the array has been checked";

impl<'a, D: Dimension> FromArray<'a> for AnyView<'a, D> {
    fn from_array(array: &'a Array<'_>) -> PyResult<Self> {
        array.check_rank::<D>()?;
        Ok(
            match_dtype!(array.view(), AnyView(view) => view.into_dimensionality().expect(CHECKED).into()),
        )
    }
}

impl<'a, D: Dimension> FromArrayMut<'a> for AnyViewMut<'a, D> {
    fn from_array(array: &'a mut ArrayMut<'_>) -> PyResult<Self> {
        array.check_rank::<D>()?;
        Ok(
            match_dtype!(array.view_mut(), AnyViewMut(view) => view.into_dimensionality().expect(CHECKED).into()),
        )
    }
}

impl<'a> FromArray<'a> for AnySlice<'a> {
    const IS_CONTIGUOUS: bool = true;

    fn from_array(array: &'a Array<'_>) -> PyResult<Self> {
        array.check_contiguous()?;
        Ok(
            match_dtype!(array.get::<AnyView<'_, Ix1>>()?, AnyView(view) => view.to_slice().expect(CHECKED).into()),
        )
    }
}

impl<'a> FromArrayMut<'a> for AnySliceMut<'a> {
    fn from_array(array: &'a mut ArrayMut<'_>) -> PyResult<Self> {
        array.check_contiguous()?;
        Ok(
            match_dtype!(array.get_mut::<AnyViewMut<'_, Ix1>>()?, AnyViewMut(view) => view.into_slice().expect(CHECKED).into()),
        )
    }
}

/// A copy.
impl FromArray<'_> for AnyVec {
    fn from_array(array: &Array<'_>) -> PyResult<Self> {
        Ok(
            match_dtype!(array.get::<AnyView<'_, Ix1>>()?, AnyView(view) => copy(array, &view)?.into()),
        )
    }
}

/// A copy.
impl<D: Dimension> FromArray<'_> for AnyArray<D> {
    fn from_array(array: &Array<'_>) -> PyResult<Self> {
        Ok(match_dtype!(array.get::<AnyView<'_, D>>()?, AnyView(view) => {
            ndarray::Array::from_shape_vec(view.raw_dim(), copy(array, &view)?).expect(CHECKED).into()
        }))
    }
}

/// The elements in row-major order. A broadcast view can be far larger than any memory.
fn copy<T: Element, D: Dimension>(
    array: &Array<'_>,
    view: &ArrayView<'_, T, D>,
) -> PyResult<Vec<T>> {
    let mut values = Vec::new();
    values
        .try_reserve_exact(view.len())
        .map_err(|_| memory_error(array.name, view.shape(), T::DTYPE))?;
    match view.as_slice() {
        Some(slice) => values.extend_from_slice(slice),
        None => values.extend(view.iter().copied()),
    }
    Ok(values)
}

impl<'a, T: Element> FromArray<'a> for &'a [T] {
    const IS_CONTIGUOUS: bool = true;
    const DTYPE: Option<DType> = Some(T::DTYPE);

    fn from_array(array: &'a Array<'_>) -> PyResult<Self> {
        array.check_dtype::<T>()?;
        Ok(T::slice(array.get()?).expect(CHECKED))
    }
}

impl<'a, T: Element> FromArrayMut<'a> for &'a mut [T] {
    fn from_array(array: &'a mut ArrayMut<'_>) -> PyResult<Self> {
        array.check_dtype::<T>()?;
        Ok(T::slice_mut(array.get_mut()?).expect(CHECKED))
    }
}

impl<'a, T: Element, D: Dimension> FromArray<'a> for ArrayView<'a, T, D>
where
    Self: TryFrom<AnyView<'a, D>>,
{
    const DTYPE: Option<DType> = Some(T::DTYPE);

    fn from_array(array: &'a Array<'_>) -> PyResult<Self> {
        array.check_dtype::<T>()?;
        Ok(Self::try_from(array.get()?).ok().expect(CHECKED))
    }
}

impl<'a, T: Element, D: Dimension> FromArrayMut<'a> for ArrayViewMut<'a, T, D>
where
    Self: TryFrom<AnyViewMut<'a, D>>,
{
    fn from_array(array: &'a mut ArrayMut<'_>) -> PyResult<Self> {
        array.check_dtype::<T>()?;
        Ok(Self::try_from(array.get_mut()?).ok().expect(CHECKED))
    }
}
