//! Reads of one tree, and of the trees that a Python iterator opens in turn.

use std::path::PathBuf;

use punchcut::python::{Array, ArrayMut};
use punchcut::{AnySlice, match_dtype};
use punchcut_bulkio::{Chain, Clusters, Error, Tree};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use super::convert::{Outline, all_parts, describe, outline, parts, signed};
use super::error::{carry, raise};
use super::request::Request;

#[pyclass(frozen, module = "punchcut._native")]
pub(super) struct RootTree(pub(super) Tree);

#[pymethods]
impl RootTree {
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
        let layouts = self.0.dtypeshape(request.selection).map_err(|error| raise(py, error))?;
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
        let arrays = request.run(py, || self.0.arrays_into(request.selection.clone(), named))?;
        let outline = outline(py, &arrays)?;
        let arrays = arrays.into_iter().map(|array| {
            if !out.iter().any(|(name, _)| *name == array.dtypeshape().name) {
                return parts(py, array);
            }
            let len = match_dtype!(array.storage(), AnySlice(typed) => typed.len());
            let offsets = array.offsets().map(|offsets| signed(offsets.to_vec()));
            (len, offsets, array.entries(), ()).into_bound_py_any(py)
        });
        Ok((outline, arrays.collect::<PyResult<_>>()?))
    }
}

fn chain(trees: Py<PyIterator>) -> Chain {
    Chain::new(std::iter::from_fn(move || {
        Python::attach(|py| {
            let tree = trees.bind(py).clone().next()?;
            let tree = tree.and_then(|tree| Ok(tree.cast::<RootTree>()?.get().0.clone()));
            Some(
                tree.map_err(|error| Error::Io {
                    path: PathBuf::new(),
                    source: carry(error).into(),
                }),
            )
        })
    }))
}

#[pyfunction]
pub(super) fn root_chain_arrays(
    py: Python<'_>,
    trees: Py<PyIterator>,
    request: Request,
) -> PyResult<(Outline<'_>, Vec<Bound<'_, PyAny>>)> {
    let arrays = request.run(py, || chain(trees).arrays(request.selection.clone()))?;
    Ok((outline(py, &arrays)?, all_parts(py, arrays)?))
}

#[pyfunction]
pub(super) fn root_chain_recarray(
    py: Python<'_>,
    trees: Py<PyIterator>,
    request: Request,
) -> PyResult<(Bound<'_, PyAny>, Bound<'_, PyAny>)> {
    let array = request.run(py, || chain(trees).any_recarray(request.selection.clone()))?;
    Ok((describe(py, array.dtypeshape())?, parts(py, array)?))
}

#[pyclass(module = "punchcut._native")]
pub(super) struct RootClusters {
    clusters: Clusters,
    request: Request,
    is_started: bool,
}

#[pymethods]
impl RootClusters {
    #[new]
    fn new(trees: Py<PyIterator>, request: Request) -> Self {
        Self {
            clusters: chain(trees).iterate(request.selection.clone()),
            request,
            is_started: false,
        }
    }

    /// Only the first cluster comes with the outline, which is the same for all.
    fn next<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some((start, stop, arrays)) =
            self.request.run(py, || self.clusters.next().transpose())?
        else {
            return Ok(None);
        };
        let is_first = !std::mem::replace(&mut self.is_started, true);
        let outline = is_first.then(|| outline(py, &arrays)).transpose()?;
        (start, stop, outline, all_parts(py, arrays)?).into_bound_py_any(py).map(Some)
    }
}
