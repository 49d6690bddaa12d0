//! Refuses integers that were rounded on their way to `f64`.
//!
//! NumPy has no missing integer, so pandas, polars and Arrow hand it a column with a null as floats.
//! A table or a list that mixes integers and floats becomes floats too.

use ndarray::{ArrayViewD, Axis};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::Array;
use crate::Error;

/// From 2⁵³ on, one `f64` stands for several integers.
const AMBIGUOUS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Checks the `f64` array that was made from `source`.
pub(super) fn check(source: &Bound<'_, PyAny>, floats: &Array<'_>) -> PyResult<()> {
    let values: ArrayViewD<'_, f64> = floats.get()?;
    let has_exact_elements = source.is_instance_of::<PyList>()
        || source.is_instance_of::<PyTuple>()
        || source.is_instance_of::<numpy::PyUntypedArray>();
    let is_rounded = if has_exact_elements {
        has_ambiguous(&values) && has_changed(source, &values)?
    } else {
        let is_integer = integer_columns(source, values.ndim()).unwrap_or_default();
        match values.ndim() {
            2 => (values.axis_iter(Axis(1)).zip(is_integer))
                .any(|(column, is_integer)| is_integer && has_ambiguous(&column)),
            _ => is_integer == [true] && has_ambiguous(&values),
        }
    };
    if is_rounded {
        let received = "integers from 2^53 on, which become floats here and would be rounded";
        let expected = "integers alone and without nulls, or an explicit cast to floats";
        return Err(Error::argument(floats.name, received, expected).into());
    }
    Ok(())
}

fn has_ambiguous(values: &ArrayViewD<'_, f64>) -> bool {
    values.iter().any(|value| value.abs() >= AMBIGUOUS)
}

/// Whether a large element of `source` differs from its float, as Python compares: exactly.
fn has_changed(source: &Bound<'_, PyAny>, values: &ArrayViewD<'_, f64>) -> PyResult<bool> {
    let objects = source.py().import("numpy")?.call_method1("asarray", (source, "O"))?;
    for (object, &value) in objects.getattr("flat")?.try_iter()?.zip(values) {
        // NumPy's own integers would be compared as floats.
        if value.abs() >= AMBIGUOUS
            && let Ok(integer) = object?.call_method0("__index__")
            && integer.ne(value)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Which columns of a table, or of a single column, are of an integer type. The libraries share no
/// interface for this, but all spell such a type with "int".
fn integer_columns(source: &Bound<'_, PyAny>, rank: usize) -> PyResult<Vec<bool>> {
    let is_integer = |dtype: Bound<'_, PyAny>| -> PyResult<bool> {
        Ok(dtype.repr()?.to_cow()?.to_lowercase().contains("int"))
    };
    if rank < 2 {
        return Ok(vec![is_integer(source.getattr("dtype").or_else(|_| source.getattr("type"))?)?]);
    }
    let dtypes =
        source.getattr("dtypes").or_else(|_| source.getattr("schema")?.getattr("types"))?;
    dtypes.try_iter()?.map(|dtype| is_integer(dtype?)).collect()
}
