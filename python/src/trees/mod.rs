//! Trees, forests and boosting.

mod model;
mod options;

use std::sync::Arc;

use ndarray::{ArrayView2, Ix2, IxDyn};
use punchcut::prelude::*;
use punchcut::python::{Array, records};
use punchcut_kernels::Error;
use punchcut_kernels::tree::{Export, Tree};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::fit::{Control, raise};
use crate::matrix::{AnyMatrix, Samples, extent};
use model::{Job, Model, Stages, kind};
use punchcut_kernels::model::check_room;

/// A fitted tree, forest or boosted model.
#[pyclass(frozen, module = "punchcut._native")]
struct TreeModel(Arc<dyn Model>);

impl TreeModel {
    fn stages(&self) -> PyResult<&dyn Stages> {
        self.0.stages().ok_or_else(|| raise(Error::argument("model", "averaged", "a boosted one")))
    }

    /// About what it takes to send each row of `x` down `trees` of the trees.
    fn operations(&self, x: AnyMatrix<'_>, trees: usize) -> f64 {
        let ((rows, stored), first) = (extent(x), &self.0.trees()[0]);

        stored + rows * trees as f64 * (40 + first.values().ncols()) as f64
    }

    fn tree(&self, index: usize) -> PyResult<&Tree> {
        let trees = self.0.trees();
        let expected = || format!("below {}", trees.len());
        trees.get(index).ok_or_else(|| raise(Error::argument("index", index, expected())))
    }
}

#[pymethods]
impl TreeModel {
    #[new]
    fn new(name: &str, bytes: &[u8]) -> PyResult<Self> {
        (kind(name)?.load)(bytes).map(Self).map_err(raise)
    }

    #[staticmethod]
    fn fit<'py>(
        name: &str,
        options: &Bound<'py, PyDict>,
        data: (Samples<'py>, Bound<'py, PyAny>, Option<Bound<'py, PyAny>>),
        earlier: Option<&Bound<'py, Self>>,
        control: Control<'py>,
    ) -> PyResult<Self> {
        let (x, y, weights) = data;
        let weights = weights.map(|weights| Array::new("sample_weight", &weights)).transpose()?;
        let job = Job {
            options,
            x: x.matrix()?,
            y: &Array::new("y", &y)?,
            weights: weights.as_ref().map(Array::get).transpose()?,
            earlier: earlier.map(|model| &*model.get().0),
            control: &control,
        };
        (kind(name)?.fit)(job).map(Self)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn __len__(&self) -> usize {
        self.0.trees().len()
    }

    fn feature_importances(&self) -> AnyVec {
        self.0.feature_importances().into()
    }

    fn values(&self, x: Samples<'_>, control: Control<'_>) -> PyResult<AnyArray<Ix2>> {
        let x = x.matrix()?;
        control.run_bounded(self.operations(x, self.__len__()), || self.0.values(x)).map(Into::into)
    }

    fn apply(&self, x: Samples<'_>, control: Control<'_>) -> PyResult<AnyArray<IxDyn>> {
        let x = x.matrix()?;
        control.run_bounded(self.operations(x, self.__len__()), || self.0.apply(x)).map(Into::into)
    }

    fn out_of_bag(&self) -> PyResult<Option<(f64, AnyArray<Ix2>)>> {
        let Some(estimate) = self.0.out_of_bag() else { return Ok(None) };
        check_room::<f64>("the out-of-bag predictions", estimate.predictions.shape())
            .map_err(raise)?;
        Ok(Some((estimate.score, estimate.predictions.clone().into())))
    }

    fn estimator(&self, index: usize) -> Option<Self> {
        self.0.estimator(index).map(Self)
    }

    fn history(&self) -> PyResult<[AnyVec; 3]> {
        Ok(self.stages()?.history().map(|values| values.to_vec().into()))
    }

    fn round(&self, round: usize, x: Samples<'_>, control: Control<'_>) -> PyResult<AnyArray<Ix2>> {
        let (stages, x) = (self.stages()?, x.matrix()?);
        control
            .run_bounded(self.operations(x, stages.history()[0].len()), || stages.round(round, x))
            .map(Into::into)
    }

    fn link(&self, raw: &Bound<'_, PyAny>, control: Control<'_>) -> PyResult<AnyArray<Ix2>> {
        let (stages, raw) = (self.stages()?, Array::new("raw", raw)?);
        let raw: ArrayView2<'_, f64> = raw.get()?;
        check_room::<f64>("the predictions", raw.shape()).map_err(raise)?;
        control.run(|| stages.link(raw.to_owned())).map(Into::into)
    }

    fn nodes<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyAny>> {
        self.tree(index)?;
        records(py, Arc::new(Arc::clone(&self.0)), |model| model.trees()[index].nodes())
    }

    fn node_values(&self, index: usize) -> PyResult<AnyArray<Ix2>> {
        let values = self.tree(index)?.values();
        check_room::<f64>("a copy of the nodes' values", values.shape()).map_err(raise)?;
        Ok(values.to_owned().into())
    }

    fn depth(&self, index: usize) -> PyResult<usize> {
        Ok(self.tree(index)?.depth())
    }

    fn pruning_path(&self, index: usize) -> PyResult<(AnyVec, AnyVec)> {
        let path = self.tree(index)?.pruning_path();
        Ok((path.ccp_alphas.into(), path.impurities.into()))
    }

    fn export(
        &self,
        index: usize,
        as_graph: bool,
        names: [Option<Vec<String>>; 2],
        max_depth: usize,
        digits: usize,
    ) -> PyResult<String> {
        let [feature_names, class_names] = names.each_ref().map(Option::as_deref);
        let (export, tree) =
            (Export { feature_names, class_names, max_depth, digits }, self.tree(index)?);
        if as_graph { export.graphviz(tree) } else { export.text(tree) }.map_err(raise)
    }
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<TreeModel>()
}
