//! `Loss`, the Python base class that has the methods of every loss.

mod objective;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyTuple, PyType};

use super::{Array, ArrayMut, LossClass, capsule, type_error};
use crate::loss::{Batch, Labels, Link, Loss, LossExt};
use crate::{AnyVec, Error, Input, Output, Shape};

/// On fewer elements than this, a kernel ends sooner than the GIL could change hands.
const BRIEF: usize = 256;

type Object<'py> = Bound<'py, PyAny>;

/// The base class of all losses.
///
/// `y` has one target a row and `raw` one raw prediction, or each a column for every number that
/// the loss takes. `weights` multiplies each row's results.
/// Results are float32 if `raw` is and float64 otherwise, unless
/// `out` gives the arrays to write.
#[pyclass(frozen, subclass, name = "Loss", module = "punchcut.loss")]
pub(super) struct PyLoss(pub(super) Arc<dyn Loss>);

struct Samples<'py> {
    y: Array<'py>,
    raw: Array<'py>,
    weights: Option<Array<'py>>,
}

impl<'py> Samples<'py> {
    fn new(y: &Object<'py>, raw: &Object<'py>, weights: Option<&Object<'py>>) -> PyResult<Self> {
        Ok(Self {
            y: Array::new("y", y)?,
            raw: Array::new("raw", raw)?,
            weights: weights.map(|weights| Array::new("weights", weights)).transpose()?,
        })
    }

    fn batch(&self) -> PyResult<Batch<'_>> {
        let batch = Batch::new(self.y.get::<Input<'_>>()?, self.raw.get::<Input<'_>>()?);
        self.weights
            .as_ref()
            .map_or(Ok(batch), |weights| Ok(batch.weighted(weights.get::<Input<'_>>()?)))
    }

    /// Runs `kernel`, without the GIL unless it is brief.
    fn run<R: Send>(&self, kernel: impl FnOnce() -> Result<R, Error> + Send) -> PyResult<R> {
        Ok(if self.raw.shape().iter().product::<usize>() < BRIEF {
            kernel()
        } else {
            self.raw.array.py().detach(kernel)
        }?)
    }

    /// The caller's array for the result `name`, or a new one.
    fn output(
        &self,
        name: &'static str,
        label: &'static str,
        given: Option<&Object<'py>>,
        other: Option<&Array<'py>>,
    ) -> PyResult<ArrayMut<'py>> {
        let shape = self.raw.shape();
        let Some(given) = given else {
            return ArrayMut::empty(
                self.raw.array.py(),
                name,
                if name == "value" { &shape[..shape.len().min(1)] } else { shape },
                self.raw.dtype(),
            );
        };
        // SAFETY: these are all the other arrays of the call.
        unsafe {
            ArrayMut::new(
                label,
                given,
                &[
                    &self.y,
                    &self.raw,
                    self.weights.as_ref().unwrap_or(&self.y),
                    other.unwrap_or(&self.y),
                ],
            )
        }
    }

    fn single(
        &self,
        name: &'static str,
        out: Option<&Object<'py>>,
        kernel: impl FnOnce(Batch<'_>, Output<'_>) -> Result<(), Error> + Send,
    ) -> PyResult<Object<'py>> {
        let batch = self.batch()?;
        let mut result = self.output(name, "out", out, None)?;
        let output = result.get_mut()?;
        self.run(|| kernel(batch, output).map_err(|error| relabel(error, &[(name, "out")])))?;
        Ok(result.into_any())
    }

    fn pair(
        &self,
        names: [&'static str; 2],
        out: Option<&Object<'py>>,
        kernel: impl FnOnce(Batch<'_>, Output<'_>, Output<'_>) -> Result<(), Error> + Send,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        let not_a_pair = |_| {
            type_error("out", "not a pair", format_args!("arrays for ({}, {})", names[0], names[1]))
        };
        let given: [Option<Object<'py>>; 2] = match out {
            None => [None, None],
            // A tuple is read without the sequence protocol, which is a tenth of a small call.
            Some(out) => out
                .extract::<(_, _)>()
                .map(Into::into)
                .or_else(|_| out.extract())
                .map_err(not_a_pair)?,
        };
        let batch = self.batch()?;
        let mut first = self.output(names[0], "out[0]", given[0].as_ref(), None)?;
        let mut second = self.output(names[1], "out[1]", given[1].as_ref(), Some(&first))?;
        let outputs = (first.get_mut()?, second.get_mut()?);
        self.run(|| {
            kernel(batch, outputs.0, outputs.1)
                .map_err(|error| relabel(error, &[(names[0], "out[0]"), (names[1], "out[1]")]))
        })?;
        Ok((first.into_any(), second.into_any()))
    }
}

/// `error`, with an output called what Python calls it.
fn relabel(mut error: Error, labels: &[(&str, &str)]) -> Error {
    if let Error::Argument { name, .. } = &mut error
        && let Some((_, label)) = labels.iter().find(|(output, _)| output == name)
    {
        *name = (*label).to_owned();
    }
    error
}

#[pymethods]
impl PyLoss {
    #[new]
    #[classmethod]
    #[pyo3(signature = (*args, **kwargs))]
    fn new(
        class: &Bound<'_, PyType>,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        LossClass::construct(class, args, kwargs).map(Self)
    }

    /// The loss of each row.
    #[pyo3(signature = (y, raw, weights=None, out=None))]
    fn value<'py>(
        &self,
        y: &Object<'py>,
        raw: &Object<'py>,
        weights: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        Samples::new(y, raw, weights)?
            .single("value", out, |batch, value| self.0.value(batch, value))
    }

    /// The derivative in `raw`.
    #[pyo3(signature = (y, raw, weights=None, out=None))]
    fn gradient<'py>(
        &self,
        y: &Object<'py>,
        raw: &Object<'py>,
        weights: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        Samples::new(y, raw, weights)?
            .single("gradient", out, |batch, gradient| self.0.gradient(batch, gradient))
    }

    /// The loss and its derivative, in one pass. `out` is a pair.
    #[pyo3(signature = (y, raw, weights=None, out=None))]
    fn value_gradient<'py>(
        &self,
        y: &Object<'py>,
        raw: &Object<'py>,
        weights: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        Samples::new(y, raw, weights)?.pair(["value", "gradient"], out, |batch, value, gradient| {
            self.0.value_gradient(batch, value, gradient)
        })
    }

    /// The first and second derivatives, in one pass. `out` is a pair.
    #[pyo3(signature = (y, raw, weights=None, out=None))]
    fn gradient_hessian<'py>(
        &self,
        y: &Object<'py>,
        raw: &Object<'py>,
        weights: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        Samples::new(y, raw, weights)?.pair(
            ["gradient", "hessian"],
            out,
            |batch, gradient, hessian| self.0.gradient_hessian(batch, gradient, hessian),
        )
    }

    /// The total loss, added up in float64. `out`, a float array of one element, receives it too.
    #[pyo3(signature = (y, raw, weights=None, out=None))]
    fn sum<'py>(
        &self,
        y: &Object<'py>,
        raw: &Object<'py>,
        weights: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
    ) -> PyResult<f64> {
        let samples = Samples::new(y, raw, weights)?;
        let out = out.map(|out| samples.output("sum", "out", Some(out), None)).transpose()?;
        if let Some(out) = out.as_ref().filter(|out| {
            out.shape().iter().any(|&len| len != 1) || !out.dtype().name().starts_with('f')
        }) {
            return Err(Error::argument(
                "out",
                format_args!("{:?} of {}", out.shape(), out.dtype()),
                "one float",
            )
            .into());
        }
        let batch = samples.batch()?;
        let total = samples.run(|| self.0.sum(batch))?;
        out.map_or(Ok(total), |out| out.into_any().call_method1("fill", (total,)).map(|_| total))
    }

    /// Raises a ValueError at the first target that this loss does not take.
    fn check_targets(&self, y: &Object<'_>) -> PyResult<()> {
        Ok(self.0.check_targets(Array::new("y", y)?.get::<Input<'_>>()?)?)
    }

    /// The constant raw prediction with the least loss: one number, or one a column of `raw`.
    #[pyo3(signature = (y, weights=None))]
    fn best_constant<'py>(
        &self,
        y: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let samples = Samples::new(y, y, weights)?;
        let (targets, weights): (Input<'_>, _) =
            (samples.y.get()?, samples.weights.as_ref().map(Array::get).transpose()?);
        match samples.run(|| self.0.best_constant(targets, weights))? {
            single if single.len() == 1 => crate::AnyScalar::F64(single[0]).into_pyobject(y.py()),
            classes => crate::AnyVec::F64(classes).into_pyobject(y.py()),
        }
    }

    /// The gradient and hessian as LightGBM and XGBoost ask for them; calling the loss does the same.
    ///
    /// It takes `(y_true, y_pred, sample_weight)` as their estimators pass them, or
    /// `(predictions, dataset)` as their `train` does. Unlike `gradient_hessian`, it adjusts both so
    /// that Newton steps work from any start, also for a loss whose hessian is 0.
    #[pyo3(signature = (y_true, y_pred, sample_weight=None))]
    fn objective<'py>(
        &self,
        y_true: &Object<'py>,
        y_pred: &Object<'py>,
        sample_weight: Option<&Object<'py>>,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        if !self.0.row().is_single() {
            let expected = "one with one target and one raw prediction a row; build an objective on `gradient_hessian`";
            return Err(Error::argument("loss", self.name(), expected).into());
        }
        if y_pred.hasattr("get_label")? {
            // Without weights, LightGBM returns None and XGBoost an empty array.
            let weights = Some(y_pred.call_method0("get_weight")?)
                .filter(|weights| weights.len().is_ok_and(|len| len > 0));
            return self.objective(&y_pred.call_method0("get_label")?, y_true, weights.as_ref());
        }
        self.check_targets(y_true)?;
        let (info, samples) = (self.0.info(), Samples::new(y_true, y_pred, sample_weight)?);
        if info.labels == Labels::Classes {
            // Every class steps at once, though only their differences count.
            let (gradient, hessian) = self.gradient_hessian(y_true, y_pred, sample_weight, None)?;
            return Ok((gradient, hessian.mul(2.0)?));
        }
        if info.link == Link::Logit {
            // A negative hessian, as the focal loss has for a bad miss, would step uphill.
            let (gradient, hessian) = self.gradient_hessian(y_true, y_pred, sample_weight, None)?;
            return Ok((gradient, hessian.abs()?));
        }
        let column = Shape::column(samples.raw.shape().first().copied().unwrap_or(1));
        let read = |name, array: &Array<'py>| -> PyResult<Vec<f64>> {
            Ok(array.get::<Input<'_>>()?.expect(name, column, "y_pred")?.to_vec())
        };
        let (y, raw) = (read("y_true", &samples.y)?, read("y_pred", &samples.raw)?);
        let weights =
            samples.weights.as_ref().map(|weights| read("sample_weight", weights)).transpose()?;
        let rows =
            objective::Rows { loss: &*self.0, y: &y, raw: &raw, weights: weights.as_deref() };
        let (gradient, hessian) = samples.run(|| rows.derivatives())?;
        let array = |values| AnyVec::F64(values).into_pyobject(y_pred.py());
        Ok((array(gradient)?, array(hessian)?))
    }

    #[pyo3(signature = (y_true, y_pred, sample_weight=None))]
    fn __call__<'py>(
        &self,
        y_true: &Object<'py>,
        y_pred: &Object<'py>,
        sample_weight: Option<&Object<'py>>,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        self.objective(y_true, y_pred, sample_weight)
    }

    /// Its name, in snake case.
    #[getter]
    fn name(&self) -> &'static str {
        self.0.info().name
    }

    /// Its parameters by name. Each is an attribute too.
    #[getter]
    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        pyo3::types::IntoPyDict::into_py_dict(self.0.parameters(), py)
    }

    fn __getattr__(&self, name: &str) -> PyResult<f64> {
        let found = self.0.parameters().into_iter().find(|parameter| parameter.0 == name);
        found.map(|parameter| parameter.1).ok_or_else(|| {
            PyAttributeError::new_err(format!("the loss {} has no attribute {name:?}", self.name()))
        })
    }

    fn __punchcut_loss__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        capsule::export(py, Arc::clone(&self.0))
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((
            this.get_type(),
            PyTuple::new(this.py(), this.get().0.parameters().iter().map(|parameter| parameter.1))?,
        ))
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let parameters: Vec<String> = this
            .get()
            .0
            .parameters()
            .iter()
            .map(|(name, value)| format!("{name}={value:?}"))
            .collect();
        Ok(format!("{}({})", this.get_type().name()?, parameters.join(", ")))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.name() == other.name() && self.0.parameters() == other.0.parameters()
    }

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.name().hash(&mut hasher);
        hasher.finish()
    }
}
