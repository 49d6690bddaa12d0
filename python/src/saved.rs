//! Saved estimators: a model's own bytes, and a note of the rest.

use std::path::PathBuf;

use punchcut_kernels::model;
use pyo3::prelude::*;

use crate::fit::raise;

#[pyfunction]
fn save_with_note(path: PathBuf, model: &[u8], note: &str) -> PyResult<()> {
    model::save_with_note(&path, model, note).map_err(raise)
}

#[pyfunction]
fn read_note(bytes: &[u8]) -> PyResult<String> {
    model::read_note(bytes).map_err(raise)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(save_with_note, module)?)?;
    module.add_function(wrap_pyfunction!(read_note, module)?)
}
