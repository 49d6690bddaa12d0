//! Results as NumPy arrays that take over their memory.

use std::sync::Arc;

use ndarray::{ArrayView1, Dimension};
use numpy::{IntoPyArray, PyArray1, PyArrayDescr, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyTuple};

use super::array::descriptor;
use crate::{AnyArray, AnyScalar, AnyVec, Record, match_dtype};

impl<'py> IntoPyObject<'py> for AnyScalar {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match_dtype!(self, AnyScalar(value) => value.into_bound_py_any(py))
    }
}

impl<'py> IntoPyObject<'py> for AnyVec {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(match_dtype!(self, AnyVec(values) => values.into_pyarray(py).into_any()))
    }
}

impl<'py, D: Dimension> IntoPyObject<'py> for AnyArray<D> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(match_dtype!(self, AnyArray(values) => values.into_pyarray(py).into_any()))
    }
}

/// The structured dtype of `R`.
///
/// # Errors
/// If NumPy cannot be imported.
pub fn record_dtype<R: Record>(py: Python<'_>) -> PyResult<Bound<'_, PyArrayDescr>> {
    let (fields, layout) = (R::fields(), PyDict::new(py));
    let formats = fields
        .iter()
        .map(|field| Ok((descriptor(py, field.dtype), PyTuple::new(py, &field.shape)?)));
    layout.set_item("names", fields.iter().map(|field| field.name).collect::<Vec<_>>())?;
    layout.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
    layout.set_item("offsets", fields.iter().map(|field| field.offset).collect::<Vec<_>>())?;
    layout.set_item("itemsize", size_of::<R>())?;
    PyArrayDescr::new(py, layout)
}

/// A read-only structured array over the records that `part` finds in `owner`, which it keeps alive.
///
/// # Errors
/// If NumPy cannot be imported.
pub fn records<O: Send + Sync + 'static, R: Record>(
    py: Python<'_>,
    owner: Arc<O>,
    part: impl FnOnce(&O) -> &[R],
) -> PyResult<Bound<'_, PyAny>> {
    let base = PyCapsule::new_with_value(py, Arc::clone(&owner), c"punchcut.records")?;
    let records = part(&owner);
    // SAFETY: a `Record` has no padding. The records are borrowed from a shared owner that `base`
    // keeps alive, so they neither move nor change.
    let bytes = unsafe {
        let bytes = std::slice::from_raw_parts(records.as_ptr().cast::<u8>(), size_of_val(records));
        PyArray1::borrow_from_array(&ArrayView1::from(bytes), base.into_any())
    };
    bytes.try_readwrite()?.make_nonwriteable();
    bytes.call_method1("view", (record_dtype::<R>(py)?,))
}
