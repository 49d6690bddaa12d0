//! The built-in losses.

use std::sync::Arc;

use punchcut::prelude::*;
use punchcut::python::{Array, ArrayMut, Export, LossClass};
use punchcut::{Input, Output};
use punchcut_kernels::loss::{AnyLoss, CensoredWeibull, Gaussian, HalfMultinomial, VisitLoss};
use pyo3::prelude::*;

struct Exporter<'a, 'py>(&'a Bound<'py, PyModule>);

impl VisitLoss for Exporter<'_, '_> {
    type Error = PyErr;

    fn visit<L: ScalarLoss>(&mut self) -> PyResult<()> {
        L::add_to(self.0)
    }
}

/// The softmax of each row of `raw`.
#[pyfunction]
fn softmax<'py>(raw: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (py, raw) = (raw.py(), Array::new("raw", raw)?);
    let mut probabilities = ArrayMut::empty(py, "probabilities", raw.shape(), raw.dtype())?;
    let (input, output): (Input<'_>, Output<'_>) = (raw.get()?, probabilities.get_mut()?);
    py.detach(|| HalfMultinomial.probabilities(input, output))?;
    Ok(probabilities.into_any())
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    AnyLoss::visit_scalar_types(&mut Exporter(module))?;
    Gaussian::add_to(module)?;
    CensoredWeibull::add_to(module)?;
    LossClass {
        name: "HalfMultinomial",
        doc: "",
        parameters: &[],
        build: |_| Ok(Arc::new(HalfMultinomial)),
    }
    .add_to(module)?;
    module.add("Loss", module.getattr("HalfMultinomial")?.getattr("__base__")?)?;
    module.add_function(wrap_pyfunction!(softmax, module)?)
}
