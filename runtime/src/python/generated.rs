//! What the code that `#[fused(.., python)]` generates calls.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt};

use super::array::descriptor;
use super::{Array, FromArray, exact, type_error};
use crate::{AnyScalar, DType, fused};

/// An argument that will be borrowed as `T`, copied only if `T` cannot view it and nothing is lost.
pub fn read<'a, 'py, T: FromArray<'a>>(
    name: &'static str,
    object: &Bound<'py, PyAny>,
) -> PyResult<Array<'py>> {
    let (py, mut array) = (object.py(), Array::new(name, object)?);
    if let Some(wanted) = T::DTYPE.filter(|&wanted| wanted != array.dtype())
        && py
            .import("numpy")?
            .call_method1("can_cast", (descriptor(py, array.dtype()), descriptor(py, wanted)))?
            .extract()?
    {
        // NumPy calls the cast from 64-bit integers to `f64` safe too.
        let integers =
            matches!(array.dtype(), DType::I64 | DType::U64).then(|| array.array.clone());
        array = array.cast(wanted)?;
        integers.map_or(Ok(()), |integers| exact::check(&integers, &array))?;
    }
    if T::IS_CONTIGUOUS { array.contiguous() } else { Ok(array) }
}

/// A number as `dtype`, or else as the dtype that NumPy would give it.
pub fn scalar(
    name: &'static str,
    object: &Bound<'_, PyAny>,
    dtype: Option<DType>,
) -> PyResult<AnyScalar> {
    #[fused(T in crate::sets::Elements, dispatch)]
    fn extract(object: &Bound<'_, PyAny>) -> Option<T> {
        object.extract().ok()
    }
    let dtype = match dtype {
        Some(dtype) => dtype,
        None if object.is_instance_of::<PyFloat>() => DType::F64,
        None if object.is_instance_of::<PyBool>() => DType::Bool,
        None if object.is_instance_of::<PyInt>() => DType::I64,
        None => Array::new(name, object)?.dtype(),
    };
    extract(dtype, object)?
        .ok_or_else(|| type_error(name, object, format_args!("a number that fits {dtype}")))
}
