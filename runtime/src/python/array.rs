//! An array argument that is read.

use std::cell::OnceCell;
use std::ffi::c_int;
use std::ops::Range;

use ndarray::{
    ArrayBase, ArrayD, ArrayViewD, Axis, IxDyn, RawArrayView, RawArrayViewMut, RawData,
    ShapeBuilder, StrideShape,
};
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_C_CONTIGUOUS};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyException, PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyMemoryView, PyType};
use pyo3::{ffi, intern};

use super::axes::Axes;
use super::{exact, type_error};
use crate::formula::Layout;
use crate::{AnyView, DType, Error, Input, Shape, fused};

pub(super) const NUMBERS: &str = "bool, an integer type, float32 or float64";

/// An argument as an aligned NumPy array in native byte order, with the name that errors give it.
///
/// It has no `Clone`: a copy made from an [`ArrayMut`](super::ArrayMut) would alias it.
///
/// ```compile_fail,E0599
/// # use punchcut::python::{Array, ArrayMut};
/// fn alias<'py>(array: &ArrayMut<'py>) -> Array<'py> {
///     (**array).clone()
/// }
/// ```
#[derive(Debug)]
pub struct Array<'py> {
    pub(super) name: &'static str,
    pub(super) array: Bound<'py, PyUntypedArray>,
    // Python code can assign to the array's `dtype`, `shape` and `strides` during the call, as when
    // another argument is converted. So all that is checked is read once, and kept here.
    dtype: DType,
    data: *mut u8,
    shape: Axes<usize>,
    pub(super) strides: Axes<isize>,
    pub(super) is_empty: bool,
    pub(super) flags: c_int,
    /// Whether it is aligned, and in native byte order.
    pub(super) is_native: bool,
    /// A copy, if it is of `bool` and has bytes other than 0 and 1.
    valid_bools: OnceCell<Box<ArrayD<bool>>>,
}

impl<'py> Array<'py> {
    /// Takes a NumPy array in any layout, or any object with the buffer protocol, without a copy.
    /// Lists, columns of tables, and swapped or unaligned arrays are converted as `numpy.asarray`
    /// does, unless that would round an integer.
    ///
    /// # Errors
    /// A `TypeError` or `ValueError` that names the argument.
    #[inline]
    pub fn new(name: &'static str, object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let array = Self::in_place(name, object)?;
        if array.is_native && object.is(&array.array) { Ok(array) } else { array.checked(object) }
    }

    /// What [`Array::new`] still has to do if `source` is no plain array.
    #[cold]
    fn checked(self, source: &Bound<'py, PyAny>) -> PyResult<Self> {
        let array = if self.is_native { self } else { self.converted(self.dtype)? };
        if array.dtype == DType::F64 && !source.is_instance_of::<PyUntypedArray>() {
            exact::check(source, &array)?;
        }
        Ok(array)
    }

    /// As [`Array::new`], but perhaps not fit for a view.
    #[inline(always)]
    pub(super) fn in_place(name: &'static str, object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let array = match object.cast_exact::<PyUntypedArray>() {
            Ok(array) => array.clone(),
            Err(_) => as_array(name, object)?,
        };
        let descriptor = array.dtype();
        let dtype = known_dtype(name, &descriptor)?;
        let (shape, strides) = (array.shape(), array.strides());
        // SAFETY: `array` is a live NumPy array.
        let fields = unsafe { &*_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
        let is_empty = shape.contains(&0);
        // An empty array may lie at any address, but even an empty slice must be aligned.
        let data: *mut u8 =
            if is_empty { std::ptr::dangling_mut::<u64>().cast() } else { fields.data.cast() };
        let offsets = strides.iter().fold(data.addr(), |all, stride| all | stride.unsigned_abs());
        Ok(Self {
            name,
            dtype,
            data,
            shape: shape.into(),
            strides: strides.into(),
            is_empty,
            flags: fields.flags,
            is_native: offsets & (dtype.size() - 1) == 0
                && descriptor.is_native_byteorder() != Some(false),
            valid_bools: OnceCell::new(),
            array,
        })
    }

    /// A copy of type `dtype`, in row-major order.
    #[cold]
    fn converted(&self, dtype: DType) -> PyResult<Self> {
        let py = self.array.py();
        let copy = self.array.call_method1(intern!(py, "astype"), (descriptor(py, dtype), "C"))?;
        let copy = Self::in_place(self.name, &copy)?;
        assert!(copy.is_native, "NumPy aligns the arrays that it allocates");
        Ok(copy)
    }

    pub(super) fn is_contiguous(&self) -> bool {
        self.flags & NPY_ARRAY_C_CONTIGUOUS != 0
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
        if self.is_contiguous() { Ok(self) } else { self.converted(self.dtype) }
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its elements as a slice, a view or their dtype-erased forms.
    ///
    /// # Errors
    /// If the dtype, the number of dimensions or the layout does not suit `T`.
    pub fn get<'a, T: super::FromArray<'a>>(&'a self) -> PyResult<T> {
        T::from_array(self)
    }

    pub(super) fn view(&self) -> AnyView<'_, IxDyn> {
        if self.dtype == DType::Bool {
            // NumPy reads any byte but 0 as true, and Pillow writes 255. Rust allows only 1.
            // SAFETY: `array` keeps its elements alive, and no `ArrayMut` overlaps them.
            let bytes = unsafe { self.shared_view::<u8>().deref_into_view() };
            if bytes.fold(0, |all, byte| all | byte) > 1 {
                let copy = || Box::new(bytes.map(|&byte| byte != 0));
                return self.valid_bools.get_or_init(copy).view().into();
            }
        }
        view(self.dtype, self).expect("every dtype has a copy")
    }

    /// The elements, which have the size of a `T`, to be written. They must not overlap.
    pub(super) fn raw_view<T>(&self) -> RawArrayViewMut<T, IxDyn> {
        // SAFETY: NumPy keeps all elements in one allocation, and `is_native` holds.
        self.view_with(|shape, lowest| unsafe { RawArrayViewMut::from_shape_ptr(shape, lowest) })
    }

    /// The same to be read, so that they may overlap as those of a broadcast array do.
    fn shared_view<T>(&self) -> RawArrayView<T, IxDyn> {
        // SAFETY: as for `raw_view`.
        self.view_with(|shape, lowest| unsafe { RawArrayView::from_shape_ptr(shape, lowest) })
    }

    fn view_with<T, S: RawData<Elem = T>>(
        &self,
        make: impl FnOnce(StrideShape<IxDyn>, *mut T) -> ArrayBase<S, IxDyn>,
    ) -> ArrayBase<S, IxDyn> {
        let shape = IxDyn(&self.shape);
        if self.is_empty {
            return make(shape.into(), self.data.cast());
        }
        // ndarray takes positive strides from the lowest address, and then turns axes round.
        let mut steps = IxDyn::zeros(self.shape.len());
        for (axis, stride) in self.strides.iter().enumerate() {
            steps[axis] = stride.unsigned_abs() / size_of::<T>();
        }
        let mut view =
            make(shape.strides(steps), self.data.with_addr(self.addresses().start).cast());
        (0..view.ndim())
            .filter(|&axis| self.strides[axis] < 0)
            .for_each(|axis| view.invert_axis(Axis(axis)));
        view
    }

    /// From its lowest byte to past its highest.
    #[inline]
    pub(super) fn addresses(&self) -> Range<usize> {
        let first = self.data.addr();
        if self.is_empty {
            return first..first;
        }
        self.shape.iter().zip(&*self.strides).fold(
            first..first + self.dtype.size(),
            |span, (&len, &stride)| {
                let reach = (len - 1) * stride.unsigned_abs();
                if stride < 0 { span.start - reach..span.end } else { span.start..span.end + reach }
            },
        )
    }

    #[inline]
    pub(super) fn layout(&self) -> Result<Layout, Error> {
        let mut strides = [0; 2];
        strides
            .iter_mut()
            .zip(&*self.strides)
            .for_each(|(step, bytes)| *step = bytes >> self.dtype.size().ilog2());
        Layout::strided(self.data, self.dtype, self.shape(), &strides)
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
    // SAFETY: `array` keeps its elements alive, no `ArrayMut` overlaps them, and bools are 0 or 1.
    unsafe { array.shared_view::<T>().deref_into_view() }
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
    let explain = |cause: PyErr| {
        // Ctrl-C and a lack of memory are no fault of the argument.
        if !cause.is_instance_of::<PyException>(py) || cause.is_instance_of::<PyMemoryError>(py) {
            return cause;
        }
        PyValueError::new_err(format!("`{name}` is not an array: {cause}"))
    };
    Ok(converted.map_err(explain)?.cast_into()?)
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
