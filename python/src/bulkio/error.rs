//! The reader's errors as exceptions, and Python's own on their way through the reader.

use std::io;

use punchcut_bulkio::Error;
use pyo3::create_exception;
use pyo3::exceptions::{PyKeyError, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

create_exception!(
    punchcut.bulkio,
    DamagedError,
    PyValueError,
    "The file is truncated or damaged, or is no ROOT file."
);
create_exception!(
    punchcut.bulkio,
    UnsupportedError,
    PyValueError,
    "This part of the file is of a kind that is not read."
);

/// An exception that [`raise`] raises again as it was.
pub(super) fn carry(exception: PyErr) -> io::Error {
    io::Error::other(exception)
}

pub(super) fn raise(py: Python<'_>, error: Error) -> PyErr {
    match error {
        Error::Io { ref source, .. } => {
            match source.get_ref().and_then(|inner| inner.downcast_ref::<PyErr>()) {
                Some(exception) => exception.clone_ref(py),
                None => PyOSError::new_err((source.raw_os_error(), error.to_string())),
            }
        }
        Error::Damaged(message) => DamagedError::new_err(message),
        Error::Unsupported(message) => UnsupportedError::new_err(message),
        Error::NotFound(message) => PyKeyError::new_err(message),
        Error::TooLarge(message) => PyMemoryError::new_err(message),
        other => PyValueError::new_err(other.to_string()),
    }
}
