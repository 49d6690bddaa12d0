//! An open file: one on disk, or a Python file object.

use std::io;
use std::path::PathBuf;

use punchcut_bulkio::{Error, File};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::error::{carry, raise};
use super::read::RootTree;

fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(|error| raise(py, error))
}

#[pyclass(frozen, module = "punchcut._native")]
pub(super) struct RootFile(File);

#[pymethods]
impl RootFile {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || File::open(path)).map(Self)
    }

    /// `read(at, len)` returns that many bytes.
    #[staticmethod]
    fn from_reader(py: Python<'_>, name: &str, len: u64, read: Py<PyAny>) -> PyResult<Self> {
        let fill = move |at: u64, out: &mut [u8]| {
            Python::attach(|py| {
                let bytes = read.bind(py).call1((at, out.len())).map_err(carry)?;
                let bytes = bytes.cast::<PyBytes>().map_err(|error| carry(error.into()))?;
                io::Read::read_exact(&mut bytes.as_bytes(), out)
            })
        };
        detached(py, || File::from_reader(name, len, fill)).map(Self)
    }

    fn trees(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        detached(py, || self.0.trees())
    }

    fn tree(&self, py: Python<'_>, name: &str) -> PyResult<RootTree> {
        detached(py, || self.0.tree(name)).map(RootTree)
    }
}
