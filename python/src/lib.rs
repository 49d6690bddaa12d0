//! `punchcut._native`. Each subject adds its own functions and classes.

#[cfg(target_os = "linux")]
mod allocator;
mod bulkio;
mod fit;
mod linear;
mod loss;
mod matrix;
mod saved;
mod topics;
mod trees;
mod unsupervised;

use pyo3::prelude::*;

/// Sets how many threads the kernels use; None means all cores.
#[pyfunction]
fn set_num_threads(count: Option<i64>) -> PyResult<()> {
    let checked = |count: i64| {
        usize::try_from(count)
            .ok()
            .filter(|&count| count > 0)
            .ok_or_else(|| punchcut::Error::argument("count", count, "at least 1, or None"))
    };
    punchcut::threads::set_count(count.map(checked).transpose()?);
    Ok(())
}

/// How many threads the kernels use.
#[pyfunction]
fn get_num_threads() -> usize {
    punchcut::threads::count()
}

/// The instruction set in use: "avx512", "avx2", "sse2" or "neon".
#[pyfunction]
fn instruction_set() -> &'static str {
    punchcut::simd::Isa::current().name()
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(set_num_threads, module)?)?;
    module.add_function(wrap_pyfunction!(get_num_threads, module)?)?;
    module.add_function(wrap_pyfunction!(instruction_set, module)?)?;
    bulkio::register(module)?;
    linear::register(module)?;
    loss::register(module)?;
    matrix::register(module)?;
    saved::register(module)?;
    topics::register(module)?;
    trees::register(module)?;
    unsupervised::register(module)?;
    Ok(())
}
