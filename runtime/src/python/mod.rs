//! NumPy arrays as views, results as NumPy arrays, and exports to Python, all without copies.
//!
//! Mark a kernel `#[fused(F in Floats, python)]`, and add it or a `#[loss]` to a `#[pymodule]` with
//! [`ModuleExt::export`]. The manual's `extension.md` has a whole extension.

mod array;
mod array_mut;
mod axes;
mod capsule;
mod exact;
#[doc(hidden)]
pub mod generated;
mod loss_class;
mod loss_export;
mod owned;
mod panic;
mod thread_limit;
mod views;

pub use array::{Array, dtype};
pub use array_mut::ArrayMut;
pub use capsule::SharedLoss;
pub use loss_export::LossClass;
pub use owned::{record_dtype, records};
pub use panic::catch_panic;
pub use pyo3;
pub use views::{FromArray, FromArrayMut};

use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::{DType, Error};

/// A `#[fused(.., python)]` function or a `#[loss]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be exported",
    label = "export a `#[loss]`, or a function with `#[fused(.., python)]`"
)]
pub trait Export {
    /// Adds its function or class to `module`.
    ///
    /// # Errors
    /// If Python refuses the attribute.
    fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()>;
}

/// `module.export::<Item>()`
pub trait ModuleExt {
    /// Adds a function or a loss class to this module.
    ///
    /// # Errors
    /// If Python refuses the attribute.
    fn export<E: Export>(&self) -> PyResult<&Self>;
}

impl ModuleExt for Bound<'_, PyModule> {
    fn export<E: Export>(&self) -> PyResult<&Self> {
        panic::make_ordinary(self.py())?;
        E::add_to(self).map(|()| self)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::NoCopy { .. } => PyTypeError::new_err(error.to_string()),
            Error::Argument { .. } => PyValueError::new_err(error.to_string()),
        }
    }
}

/// A `TypeError` worded like [`Error::argument`].
#[cold]
fn type_error(
    name: &str,
    received: impl std::fmt::Display,
    expected: impl std::fmt::Display,
) -> PyErr {
    PyTypeError::new_err(Error::argument(name, received, expected).to_string())
}

/// The `MemoryError` for an array that could not be allocated.
#[cold]
fn memory_error(name: &str, shape: &[usize], dtype: DType) -> PyErr {
    let bytes = shape.iter().fold(dtype.size() as f64, |bytes, &len| bytes * len as f64);
    PyMemoryError::new_err(format!(
        "cannot allocate {:.2} GiB for `{name}`, an array of {dtype} of shape {shape:?}",
        bytes / f64::from(1 << 30)
    ))
}
