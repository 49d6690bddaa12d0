//! The reader's types and arrays, as tuples for `punchcut.bulkio._layout`.

use punchcut::AnyVec;
use punchcut_bulkio::{Array, Arrays, ByteOrder, DTypeShape, Item};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// The arguments of `Layout`. They hold no list, so that they can be the key of a cache.
pub(super) fn describe<'py>(py: Python<'py>, layout: &DTypeShape) -> PyResult<Bound<'py, PyAny>> {
    let DTypeShape { name, group, item, order, is_variable, is_optional, dims, entries, .. } =
        layout;
    let (kind, inner) = match item {
        Item::Number(dtype) => (dtype.name(), Vec::new()),
        Item::Text => ("text", Vec::new()),
        Item::Record(leaves) => {
            let leaves = leaves.iter().map(|leaf| {
                (&leaf.name, leaf.dtype.name(), PyTuple::new(py, &leaf.dims)?).into_bound_py_any(py)
            });
            ("record", leaves.collect::<PyResult<_>>()?)
        }
        Item::Nested(element) => ("nested", vec![describe(py, element)?]),
        Item::Struct(members) => {
            ("struct", members.iter().map(|member| describe(py, member)).collect::<PyResult<_>>()?)
        }
        _ => unreachable!("the reader is built with this module"),
    };
    let (inner, dims) = (PyTuple::new(py, inner)?, PyTuple::new(py, dims)?);
    let is_big_endian = *order == ByteOrder::Big;
    (name, group, kind, inner, is_big_endian, is_variable, is_optional, dims, entries)
        .into_bound_py_any(py)
}

/// The layouts, and why each branch was skipped.
pub(super) type Outline<'py> = (Vec<Bound<'py, PyAny>>, Vec<String>);

pub(super) fn outline<'py>(py: Python<'py>, arrays: &Arrays<'_>) -> PyResult<Outline<'py>> {
    let layouts =
        arrays.iter().map(|array| describe(py, array.dtypeshape())).collect::<PyResult<_>>()?;
    Ok((layouts, arrays.skipped().iter().map(|(_, reason)| reason.to_string()).collect()))
}

pub(super) fn signed(offsets: Vec<usize>) -> AnyVec {
    offsets.into_iter().map(|offset| offset as i64).collect::<Vec<_>>().into()
}

/// The arguments of `Layout.wrap`. NumPy takes over the memory.
pub(super) fn parts<'py>(py: Python<'py>, array: Array<'_>) -> PyResult<Bound<'py, PyAny>> {
    let entries = array.entries();
    let (values, offsets, inner) = array.into_nested_parts();
    (values, offsets.map(signed), entries, all_parts(py, inner)?).into_bound_py_any(py)
}

pub(super) fn all_parts<'py, 'a>(
    py: Python<'py>,
    arrays: impl IntoIterator<Item = Array<'a>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    arrays.into_iter().map(|array| parts(py, array)).collect()
}
