//! `punchcut.bulkio`. Arrays cross as flat memory, and Python gives them their dtypes and shapes.

mod arrow;
mod convert;
mod error;
mod file;
mod read;
mod request;

use punchcut_bulkio as bulkio;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use error::{DamagedError, UnsupportedError};

#[pyfunction]
fn root_performance(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let (counters, dict) = (bulkio::performance(), PyDict::new(py));
    for (name, count) in [
        ("baskets", counters.baskets),
        ("bytes_read", counters.bytes_read),
        ("bytes_unpacked", counters.bytes_unpacked),
        ("copies", counters.copies),
        ("bytes_copied", counters.bytes_copied),
    ] {
        dict.set_item(name, count)?;
    }
    for (name, time) in [
        ("reading", counters.reading),
        ("decompressing", counters.decompressing),
        ("decoding", counters.decoding),
        ("copying", counters.copying),
    ] {
        dict.set_item(name, time.as_secs_f64())?;
    }
    Ok(dict)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DamagedError", module.py().get_type::<DamagedError>())?;
    module.add("UnsupportedError", module.py().get_type::<UnsupportedError>())?;
    module.add_class::<file::RootFile>()?;
    module.add_class::<read::RootTree>()?;
    module.add_class::<read::RootClusters>()?;
    module.add_function(wrap_pyfunction!(read::root_chain_arrays, module)?)?;
    module.add_function(wrap_pyfunction!(read::root_chain_recarray, module)?)?;
    module.add_function(wrap_pyfunction!(arrow::arrow_capsules, module)?)?;
    module.add_function(wrap_pyfunction!(root_performance, module)?)
}
