//! An array argument that is written.

use std::ops::Deref;

use ndarray::{ArrayViewMutD, IxDyn};
use numpy::npyffi::{NPY_ARRAY_WRITEABLE, npy_intp};
use numpy::{PY_ARRAY_API, PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::ffi;
use pyo3::prelude::*;

use super::array::descriptor;
use super::{Array, FromArrayMut, memory_error, type_error};
use crate::{AnyViewMut, DType, Error, Output, fused};

/// A writable [`Array`] that shares no memory with the call's other arrays.
#[derive(Debug)]
pub struct ArrayMut<'py>(Array<'py>);

impl<'py> ArrayMut<'py> {
    /// Takes a writable NumPy array or buffer as it is.
    ///
    /// # Errors
    /// If it is something else, is read-only, or overlaps itself or one of `others`.
    ///
    /// # Safety
    /// `others` holds every other array whose elements are borrowed while this one's are.
    pub unsafe fn new(
        name: &'static str,
        object: &Bound<'py, PyAny>,
        others: &[&Array<'py>],
    ) -> PyResult<Self> {
        // SAFETY: `object` is a live Python object.
        if unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) } == 0 {
            return Err(type_error(
                name,
                format_args!("a {}", object.get_type().name()?),
                "an array to write to",
            ));
        }
        let array = Array::in_place(name, object)?;
        let refuse =
            |received: &str, expected: &str| Err(Error::argument(name, received, expected).into());
        if array.flags & NPY_ARRAY_WRITEABLE == 0
            || array.shape().is_empty() && !object.is(&array.array)
        {
            return refuse("read-only", "an array to write to");
        }
        if !array.is_native {
            return refuse("byte-swapped or unaligned", "an aligned array in native byte order");
        }
        if may_overlap_itself(&array) {
            return refuse(
                "a view whose elements overlap",
                "an array with memory for each element",
            );
        }
        for other in others {
            if overlap(&array, other)? {
                return refuse(&format!("overlapping `{}`", other.name), "memory of its own");
            }
        }
        Ok(Self(array))
    }

    /// A new array of zeros, `f32` if that is `dtype` and otherwise `f64`.
    ///
    /// # Errors
    /// A `MemoryError` that gives the size.
    pub fn empty(
        py: Python<'py>,
        name: &'static str,
        shape: &[usize],
        dtype: DType,
    ) -> PyResult<Self> {
        let dtype = if dtype == DType::F32 { dtype } else { DType::F64 };
        let too_large = || memory_error(name, shape, dtype);
        let mut lengths: Vec<npy_intp> = shape
            .iter()
            .map(|&len| len.try_into().map_err(|_| too_large()))
            .collect::<PyResult<_>>()?;
        let (rank, descriptor) =
            (lengths.len().try_into()?, descriptor(py, dtype).into_dtype_ptr());
        // SAFETY: `lengths` has `rank` elements. NumPy takes over `descriptor`, and returns a new
        // reference or null.
        let array = unsafe {
            let array = PY_ARRAY_API.PyArray_Zeros(py, rank, lengths.as_mut_ptr(), descriptor, 0);
            Bound::from_owned_ptr_or_err(py, array)
        };
        let array = array.map_err(|_| too_large())?;
        Array::in_place(name, &array).map(Self)
    }

    /// Its elements as a mutable slice, a view or their dtype-erased forms.
    ///
    /// # Errors
    /// If the dtype, the number of dimensions or the layout does not suit `T`.
    pub fn get_mut<'a, T: FromArrayMut<'a>>(&'a mut self) -> PyResult<T> {
        T::from_array(self)
    }

    /// The NumPy array.
    pub fn into_any(self) -> Bound<'py, PyAny> {
        self.0.array.into_any()
    }

    pub(super) fn view_mut(&mut self) -> AnyViewMut<'_, IxDyn> {
        if self.dtype() == DType::Bool {
            // NumPy reads any byte but 0 as true. Rust allows only 1.
            // SAFETY: the elements are alive, distinct, and borrowed by `self` alone.
            let mut bytes = unsafe { self.raw_view::<u8>().deref_into_view_mut() };
            bytes.map_inplace(|byte| *byte = u8::from(*byte != 0));
        }
        view_mut(self.dtype(), self).expect("every dtype has a copy")
    }
}

impl<'py> Deref for ArrayMut<'py> {
    type Target = Array<'py>;

    fn deref(&self) -> &Array<'py> {
        &self.0
    }
}

impl<'a> FromArrayMut<'a> for Output<'a> {
    fn from_array(array: &'a mut ArrayMut<'_>) -> PyResult<Self> {
        if !matches!(array.dtype(), DType::F32 | DType::F64) {
            return Err(type_error(
                array.name,
                format_args!("of dtype {}", array.array.dtype()),
                "float32 or float64",
            ));
        }
        // SAFETY: the elements are floats, alive, and borrowed by `array` alone.
        Ok(unsafe { Self::from_layout(array.layout()?) })
    }
}

#[fused(T in crate::sets::Elements, dispatch)]
fn view_mut<'a>(array: &'a mut ArrayMut<'_>) -> ArrayViewMutD<'a, T> {
    // SAFETY: the elements are alive, distinct, valid, and borrowed by `array` alone.
    unsafe { array.raw_view::<T>().deref_into_view_mut() }
}

/// False if each axis steps over all that the axes with smaller strides cover.
fn may_overlap_itself(array: &Array<'_>) -> bool {
    if array.is_contiguous() || array.is_empty {
        return false;
    }
    let axes =
        array.strides.iter().map(|stride| stride.unsigned_abs()).zip(array.shape().iter().copied());
    let mut axes: Vec<(usize, usize)> = axes.filter(|&(_, len)| len > 1).collect();
    axes.sort_unstable();
    axes.into_iter()
        .try_fold(array.dtype().size(), |covered, (stride, len)| {
            (stride >= covered).then(|| covered + stride * (len - 1))
        })
        .is_none()
}

fn overlap(a: &Array<'_>, b: &Array<'_>) -> PyResult<bool> {
    let (first, second) = (a.addresses(), b.addresses());
    if first.end <= second.start || second.end <= first.start {
        return Ok(false);
    }
    // Two columns of one matrix interleave without overlapping.
    a.array.py().import("numpy")?.call_method1("shares_memory", (&a.array, &b.array))?.extract()
}
