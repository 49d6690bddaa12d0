//! An array argument that is read.

use std::ops::Range;

use ndarray::{ArrayViewD, Axis, IxDyn, RawArrayViewMut, ShapeBuilder};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyMemoryView, PyType};
use pyo3::{ffi, intern};

use super::type_error;
use crate::formula::Layout;
use crate::{AnyView, DType, Element, Error, Input, Shape, fused};

pub(super) const NUMBERS: &str = "bool, an integer type, float32 or float64";

/// An argument as an aligned NumPy array in native byte order, with the name that errors give it.
#[derive(Clone, Debug)]
pub struct Array<'py> {
    pub(super) name: &'static str,
    pub(super) array: Bound<'py, PyUntypedArray>,
    dtype: DType,
}

impl<'py> Array<'py> {
    /// Takes a NumPy array in any layout, or any object with the buffer protocol, without a copy.
    /// Lists, pandas columns, and swapped or unaligned arrays are converted as `numpy.asarray` does.
    ///
    /// # Errors
    /// A `TypeError` or `ValueError` that names the argument.
    pub fn new(name: &'static str, object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let array = Self::in_place(name, object)?;
        if array.is_native() { Ok(array) } else { array.converted(array.dtype) }
    }

    /// As [`Array::new`], but perhaps not fit for a view.
    pub(super) fn in_place(name: &'static str, object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let array = match object.cast_exact::<PyUntypedArray>() {
            Ok(array) => array.clone(),
            Err(_) => as_array(name, object)?,
        };
        let dtype = known_dtype(name, &array.dtype())?;
        Ok(Self { name, array, dtype })
    }

    pub(super) fn is_native(&self) -> bool {
        let is_whole = |stride: &isize| stride.unsigned_abs() & (self.dtype.size() - 1) == 0;
        self.array.is_aligned()
            && self.array.strides().iter().all(is_whole)
            && self.array.dtype().is_native_byteorder() != Some(false)
    }

    /// A copy of type `dtype`, in row-major order.
    fn converted(&self, dtype: DType) -> PyResult<Self> {
        let py = self.array.py();
        let array = self
            .array
            .call_method1(intern!(py, "astype"), (descriptor(py, dtype), "C"))?
            .cast_into()?;
        Ok(Self { name: self.name, array, dtype })
    }

    /// This array if it has type `dtype`, and otherwise a copy cast as `astype` does.
    ///
    /// # Errors
    /// If NumPy cannot make the copy.
    pub fn cast(self, dtype: DType) -> PyResult<Self> {
        if self.dtype == dtype { Ok(self) } else { self.converted(dtype) }
    }

    /// This array if it is in row-major order, and otherwise a copy that is.
    ///
    /// # Errors
    /// If NumPy cannot make the copy.
    pub fn contiguous(self) -> PyResult<Self> {
        if self.array.is_c_contiguous() { Ok(self) } else { self.converted(self.dtype) }
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// Its elements as a slice, a view or their dtype-erased forms.
    ///
    /// # Errors
    /// If the dtype, the number of dimensions or the layout does not suit `T`.
    pub fn get<'a, T: super::FromArray<'a>>(&'a self) -> PyResult<T> {
        T::from_array(self)
    }

    pub(super) fn view(&self) -> AnyView<'_, IxDyn> {
        view(self.dtype, self).expect("every dtype has a copy")
    }

    fn data(&self) -> *mut u8 {
        // SAFETY: `array` is a live NumPy array.
        unsafe { (*numpy::npyffi::_PyArray_GET_ITEM_DATA(self.array.as_array_ptr())).data.cast() }
    }

    /// The elements, which are `T`s.
    pub(super) fn raw_view<T: Element>(&self) -> RawArrayViewMut<T, IxDyn> {
        if self.array.is_empty() {
            // SAFETY: no element is reached.
            return unsafe {
                RawArrayViewMut::from_shape_ptr(IxDyn(self.shape()), std::ptr::dangling_mut())
            };
        }
        // ndarray takes positive strides from the lowest address, and then turns axes round.
        let mut steps = IxDyn::zeros(self.array.ndim());
        self.array
            .strides()
            .iter()
            .enumerate()
            .for_each(|(axis, stride)| steps[axis] = stride.unsigned_abs() / size_of::<T>());
        let lowest = self.data().with_addr(self.addresses().start).cast();
        // SAFETY: NumPy keeps all elements in one allocation, and `is_native` holds.
        let mut view =
            unsafe { RawArrayViewMut::from_shape_ptr(IxDyn(self.shape()).strides(steps), lowest) };
        (0..view.ndim())
            .filter(|&axis| self.array.strides()[axis] < 0)
            .for_each(|axis| view.invert_axis(Axis(axis)));
        view
    }

    /// From its lowest byte to past its highest.
    pub(super) fn addresses(&self) -> Range<usize> {
        let first = self.data().addr();
        if self.array.is_empty() {
            return first..first;
        }
        self.shape().iter().zip(self.array.strides()).fold(
            first..first + self.dtype.size(),
            |span, (&len, &stride)| {
                let reach = (len - 1) * stride.unsigned_abs();
                if stride < 0 { span.start - reach..span.end } else { span.start..span.end + reach }
            },
        )
    }

    pub(super) fn layout(&self) -> Result<Layout, Error> {
        let mut strides = [0; 2];
        strides
            .iter_mut()
            .zip(self.array.strides())
            .for_each(|(step, bytes)| *step = bytes >> self.dtype.size().ilog2());
        Layout::strided(self.data(), self.dtype, self.shape(), &strides)
            .ok_or_else(|| Shape::wrong_rank(self.name, self.shape()))
    }
}

impl<'a> super::FromArray<'a> for Input<'a> {
    fn from_array(array: &'a Array<'_>) -> PyResult<Self> {
        // SAFETY: `array` keeps its elements alive, and no `ArrayMut` overlaps them.
        Ok(unsafe { Self::from_layout(array.layout()?) })
    }
}

#[fused(T in crate::sets::Elements, dispatch)]
fn view<'a>(array: &'a Array<'_>) -> ArrayViewD<'a, T> {
    // SAFETY: `array` keeps its elements alive, and no `ArrayMut` overlaps them.
    unsafe { array.raw_view::<T>().deref_into_view() }
}

fn as_array<'py>(name: &str, object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
    static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static MASKED: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let (py, is_array) = (object.py(), object.is_instance_of::<PyUntypedArray>());
    if is_array && object.is_instance(MASKED.import(py, "numpy.ma", "MaskedArray")?)? {
        return Err(type_error(name, "a masked array", "a plain array; its mask would be ignored"));
    }
    // NumPy would read `bytes` as one string.
    // SAFETY: `object` is a live Python object.
    let source = if !is_array && unsafe { ffi::PyBytes_Check(object.as_ptr()) } != 0 {
        PyMemoryView::from(object)?.into_any()
    } else {
        object.clone()
    };
    let converted = AS_ARRAY.import(py, "numpy", "asarray")?.call1((source,));
    Ok(converted
        .map_err(|cause| PyValueError::new_err(format!("`{name}` is not an array: {cause}")))?
        .cast_into()?)
}

fn known_dtype(name: &str, descriptor: &Bound<'_, PyArrayDescr>) -> PyResult<DType> {
    use DType::{Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let family: &[DType] = match descriptor.kind() {
        b'f' => &[F64, F32],
        b'i' => &[I64, I32, I16, I8],
        b'u' => &[U64, U32, U16, U8],
        b'b' => &[Bool],
        _ => &[],
    };
    let size = descriptor.itemsize();
    family
        .iter()
        .copied()
        .find(|dtype| dtype.size() == size)
        .ok_or_else(|| type_error(name, format_args!("of dtype {descriptor}"), NUMBERS))
}

/// The dtype that the argument `name` stands for, as `numpy.dtype` reads it.
///
/// # Errors
/// A `TypeError` if it is none of ours.
pub fn dtype(name: &str, object: &Bound<'_, PyAny>) -> PyResult<DType> {
    known_dtype(
        name,
        &PyArrayDescr::new(object.py(), object).map_err(|_| type_error(name, object, NUMBERS))?,
    )
}

pub(super) fn descriptor(py: Python<'_>, dtype: DType) -> Bound<'_, PyArrayDescr> {
    #[fused(T in crate::sets::Elements, dispatch)]
    fn of(py: Python<'_>) -> Bound<'_, PyArrayDescr> {
        numpy::dtype::<T>(py)
    }
    of(dtype, py).expect("every dtype has a copy")
}
