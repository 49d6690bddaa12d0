//! The class that holds a fitted model, and saved estimators: its bytes, and a note of the rest.

use std::any::Any;
use std::path::PathBuf;

use punchcut_kernels::model::{self, Saved};
use punchcut_kernels::{Error, cluster, encoding, isotonic, neighbors, topics};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::fit::{choose, raise};

/// A fitted model of any kind. It only loads and stores itself; functions do the rest.
#[pyclass(module = "punchcut._native")]
pub(crate) struct Model {
    inner: Box<dyn Any + Send + Sync>,
    store: fn(&Self) -> PyResult<Vec<u8>>,
}

type Load = fn(&[u8]) -> Result<Model, Error>;

const KINDS: &[(&str, Load)] = &[
    kind::<cluster::AgglomerativeClustering>(),
    kind::<cluster::BisectingKMeans>(),
    kind::<cluster::Dbscan>(),
    kind::<cluster::KMeans>(),
    kind::<encoding::TargetEncoder>(),
    kind::<isotonic::IsotonicRegression>(),
    kind::<neighbors::NearestNeighbors>(),
    kind::<topics::GibbsLda>(),
];

const fn kind<M: Saved + Send + Sync + 'static>() -> (&'static str, Load) {
    (M::KIND, |bytes| M::from_bytes(bytes).map(Model::from))
}

impl<M: Saved + Send + Sync + 'static> From<M> for Model {
    fn from(model: M) -> Self {
        Self { inner: Box::new(model), store: |model| Ok(model.get::<M>()?.to_bytes()) }
    }
}

impl Model {
    pub(crate) fn get<M: Saved + 'static>(&self) -> PyResult<&M> {
        self.inner.downcast_ref().ok_or_else(|| is_not(M::KIND))
    }

    pub(crate) fn get_mut<M: Saved + 'static>(&mut self) -> PyResult<&mut M> {
        self.inner.downcast_mut().ok_or_else(|| is_not(M::KIND))
    }
}

fn is_not(kind: &str) -> PyErr {
    PyTypeError::new_err(format!("the model is not a {kind}"))
}

#[pymethods]
impl Model {
    #[new]
    fn new(kind: &str, bytes: &[u8]) -> PyResult<Self> {
        choose("kind", kind, KINDS)?(bytes).map_err(raise)
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        (self.store)(self)
    }
}

#[pyfunction]
fn save_with_note(path: PathBuf, model: &[u8], note: &str) -> PyResult<()> {
    model::save_with_note(&path, model, note).map_err(raise)
}

#[pyfunction]
fn read_note(bytes: &[u8]) -> PyResult<String> {
    model::read_note(bytes).map_err(raise)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Model>()?;
    module.add_function(wrap_pyfunction!(save_with_note, module)?)?;
    module.add_function(wrap_pyfunction!(read_note, module)?)
}
