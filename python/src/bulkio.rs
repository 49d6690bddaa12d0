//! `punchcut.bulkio`. Arrays cross as flat memory, and Python gives them their dtypes and shapes.

use std::path::PathBuf;

use punchcut::python::{Array, ArrayMut};
use punchcut::{AnySlice, AnyVec, match_dtype, threads};
use punchcut_bulkio::{self as bulkio, Arrays, ByteOrder, DTypeShape, Error, File, Item};
use pyo3::exceptions::{PyKeyError, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{IntoPyObjectExt, create_exception};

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
    "This part of the file is not flat data."
);

fn raise(error: Error) -> PyErr {
    match error {
        Error::Io { ref source, .. } => {
            PyOSError::new_err((source.raw_os_error(), error.to_string()))
        }
        Error::Damaged(message) => DamagedError::new_err(message),
        Error::Unsupported(message) => UnsupportedError::new_err(message),
        Error::NotFound(message) => PyKeyError::new_err(message),
        Error::TooLarge(message) => PyMemoryError::new_err(message),
        other => PyValueError::new_err(other.to_string()),
    }
}

/// `punchcut.bulkio._request.Request`.
#[derive(FromPyObject)]
struct Request {
    branches: Vec<String>,
    start: u64,
    stop: Option<u64>,
    swap_bytes: bool,
    step: Option<u64>,
    threads: Option<usize>,
}

impl Request {
    fn selection(&self) -> bulkio::Selection {
        let selection = bulkio::Selection::new(&self.branches).swap_bytes(self.swap_bytes);
        let selection = self.step.into_iter().fold(selection, bulkio::Selection::step);
        match self.stop {
            Some(stop) => selection.entries(self.start..stop),
            None => selection.entries(self.start..),
        }
    }
}

fn run<T: Send>(
    py: Python<'_>,
    count: Option<usize>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    py.detach(|| threads::with_count(count, work)).map_err(raise)
}

/// The arguments of `punchcut.bulkio._layout.Layout`.
fn describe<'py>(py: Python<'py>, layout: &DTypeShape) -> PyResult<Bound<'py, PyAny>> {
    let DTypeShape { name, group, item, order, is_variable, dims, entries, .. } = layout;
    let item = match item {
        Item::Number(dtype) => dtype.name().into_bound_py_any(py),
        Item::Text => "text".into_bound_py_any(py),
        Item::Record(leaves) => {
            let leaves = leaves.iter().map(|leaf| (&leaf.name, leaf.dtype.name(), &leaf.dims));
            leaves.collect::<Vec<_>>().into_bound_py_any(py)
        }
    }?;
    (name, group, item, *order == ByteOrder::Big, is_variable, dims, entries).into_bound_py_any(py)
}

/// The layouts, and why each branch was skipped.
type Outline<'py> = (Vec<Bound<'py, PyAny>>, Vec<String>);

fn outline<'py>(py: Python<'py>, arrays: &Arrays<'_>) -> PyResult<Outline<'py>> {
    let layouts =
        arrays.iter().map(|array| describe(py, array.dtypeshape())).collect::<PyResult<_>>()?;
    Ok((layouts, arrays.skipped().iter().map(|(_, reason)| reason.to_string()).collect()))
}

fn signed(offsets: Vec<usize>) -> AnyVec {
    offsets.into_iter().map(|offset| offset as i64).collect::<Vec<_>>().into()
}

fn parts(array: bulkio::Array<'_>) -> (AnyVec, Option<AnyVec>) {
    let (values, offsets) = array.into_parts();
    (values, offsets.map(signed))
}

#[pyclass(frozen, module = "punchcut._native")]
struct RootTree(bulkio::Tree);

#[pymethods]
impl RootTree {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, name: &str) -> PyResult<Self> {
        run(py, None, || bulkio::Tree::open(path, name)).map(Self)
    }

    fn entries(&self) -> u64 {
        self.0.entries()
    }

    fn branches(&self) -> Vec<&str> {
        self.0.branches().collect()
    }

    fn dtypeshape<'py>(
        &self,
        py: Python<'py>,
        request: Request,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let layouts = self.0.dtypeshape(request.selection()).map_err(raise)?;
        layouts.iter().map(|layout| describe(py, layout)).collect()
    }

    /// For a branch in `out`, the number of elements written takes the place of its values.
    fn arrays<'py>(
        &self,
        py: Python<'py>,
        request: Request,
        out: Vec<(String, Bound<'py, PyAny>)>,
    ) -> PyResult<(Outline<'py>, Vec<Bound<'py, PyAny>>)> {
        let mut buffers = Vec::<ArrayMut<'py>>::new();
        for (_, object) in &out {
            let others: Vec<&Array<'py>> = buffers.iter().map(|buffer| &**buffer).collect();
            // SAFETY: the earlier buffers are the only other arrays of this call.
            buffers.push(unsafe { ArrayMut::new("out", object, &others) }?);
        }
        let named = out
            .iter()
            .zip(&mut buffers)
            .map(|((name, _), buffer)| Ok((&**name, buffer.get_mut()?)));
        let named = named.collect::<PyResult<Vec<_>>>()?;
        let arrays = run(py, request.threads, || self.0.arrays_into(request.selection(), named))?;
        let outline = outline(py, &arrays)?;
        let arrays = arrays.into_iter().map(|array| {
            if !out.iter().any(|(name, _)| *name == array.dtypeshape().name) {
                return parts(array).into_bound_py_any(py);
            }
            let len = match_dtype!(array.storage(), AnySlice(typed) => typed.len());
            (len, array.offsets().map(|offsets| signed(offsets.to_vec()))).into_bound_py_any(py)
        });
        Ok((outline, arrays.collect::<PyResult<_>>()?))
    }

    fn recarray<'py>(
        &self,
        py: Python<'py>,
        request: Request,
    ) -> PyResult<(Bound<'py, PyAny>, AnyVec)> {
        let array = run(py, request.threads, || self.0.any_recarray(request.selection()))?;
        Ok((describe(py, array.dtypeshape())?, array.into_parts().0))
    }
}

#[pyclass(module = "punchcut._native")]
struct RootClusters {
    clusters: bulkio::Clusters,
    threads: Option<usize>,
    is_started: bool,
}

#[pymethods]
impl RootClusters {
    #[new]
    fn new(paths: Vec<PathBuf>, tree: &str, request: Request) -> Self {
        Self {
            clusters: bulkio::iterate(paths, tree, request.selection()),
            threads: request.threads,
            is_started: false,
        }
    }

    /// Only the first cluster comes with the outline, which is the same for all.
    fn next<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some((start, stop, arrays)) =
            run(py, self.threads, || self.clusters.next().transpose())?
        else {
            return Ok(None);
        };
        let is_first = !std::mem::replace(&mut self.is_started, true);
        let outline = is_first.then(|| outline(py, &arrays)).transpose()?;
        (start, stop, outline, arrays.into_iter().map(parts).collect::<Vec<_>>())
            .into_bound_py_any(py)
            .map(Some)
    }
}

#[pyfunction]
fn root_trees(py: Python<'_>, path: PathBuf) -> PyResult<Vec<String>> {
    run(py, None, || File::open(path)?.trees())
}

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
    module.add_class::<RootTree>()?;
    module.add_class::<RootClusters>()?;
    module.add_function(wrap_pyfunction!(root_trees, module)?)?;
    module.add_function(wrap_pyfunction!(root_performance, module)?)
}
