//! Panics as ordinary exceptions. PyO3's own derives from `BaseException`, so it passes through
//! `except Exception` and ends a server, a worker or a whole grid search.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyIndexError, PyMemoryError, PyRuntimeError};
use pyo3::panic::PanicException;
use pyo3::prelude::*;

/// How the standard library and ndarray word an index or a range that is too large.
const OUT_OF_RANGE: [&str; 7] = [
    "out of bounds",
    "out of range",
    "slice index starts at",
    "assertion failed: index <",
    "must be less than axis length",
    "is past end of axis",
    "mid > len",
];

/// Runs `work`, and turns a panic in it into an exception.
///
/// # Errors
/// An `IndexError` for an index out of range, a `MemoryError` for a length that no `Vec` can have,
/// and otherwise a `RuntimeError`.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = (payload.downcast_ref::<String>().map(String::as_str))
            .or_else(|| payload.downcast_ref::<&str>().copied())
            .unwrap_or("a panic in Rust code")
            .to_owned();
        if OUT_OF_RANGE.iter().any(|words| message.contains(words)) {
            PyIndexError::new_err(message)
        } else if message == "capacity overflow" {
            PyMemoryError::new_err(message)
        } else {
            PyRuntimeError::new_err(message)
        }
    })
}

/// Makes a `RuntimeError` of each panic that PyO3 catches, in any binding of this extension. Every
/// extension has its own copy of the class, so no other is affected.
pub(super) fn make_ordinary(py: Python<'_>) -> PyResult<()> {
    let class = py.get_type::<PanicException>();
    class.setattr("__bases__", (py.get_type::<PyRuntimeError>(),))?;
    class.setattr("__name__", "PanicError")?;
    class.setattr("__qualname__", "PanicError")?;
    // A worker process sends its exception back as a pickle, and this class has no module to be
    // found in.
    let reduce = c"lambda self: (RuntimeError, self.args)";
    class.setattr("__reduce__", py.eval(reduce, Some(&pyo3::types::PyDict::new(py)), None)?)
}
