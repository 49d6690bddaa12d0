//! A Python class for each loss: a subclass of `Loss` that knows how to build it.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use super::loss_class::PyLoss;
use super::{Export, type_error};
use crate::Error;
use crate::loss::{Loss, NamedLoss};

/// Makes a loss from the values of its parameters.
type Build = fn(&[f64]) -> Result<Arc<dyn Loss>, Error>;

/// The Python class of a loss. A `#[loss]` needs none written; it is an [`Export`].
#[pyclass(frozen, module = "punchcut")]
#[derive(Clone, Copy, Debug)]
pub struct LossClass {
    /// The name of the class.
    pub name: &'static str,
    /// Its docstring.
    pub doc: &'static str,
    /// The arguments of its constructor.
    pub parameters: &'static [&'static str],
    /// Makes the loss.
    pub build: Build,
}

impl LossClass {
    /// Adds the class to `module`.
    ///
    /// # Errors
    /// If Python refuses the attribute.
    pub fn add_to(self, module: &Bound<'_, PyModule>) -> PyResult<()> {
        let (py, attributes) = (module.py(), PyDict::new(module.py()));
        super::panic::make_ordinary(py)?;
        let inspect = py.import("inspect")?;
        let parameter = inspect.getattr("Parameter")?;
        let parameters = self
            .parameters
            .iter()
            .map(|name| parameter.call1((name, parameter.getattr("POSITIONAL_OR_KEYWORD")?)));
        let signature =
            inspect.call_method1("Signature", (parameters.collect::<PyResult<Vec<_>>>()?,))?;
        attributes.set_item("__module__", module.name()?)?;
        attributes.set_item("__doc__", self.doc)?;
        attributes.set_item("__slots__", ())?;
        attributes.set_item("__signature__", Signatures { class: signature.unbind() })?;
        attributes.set_item("_definition", self)?;
        module.add(
            self.name,
            py.get_type::<PyType>().call1((self.name, (py.get_type::<PyLoss>(),), attributes))?,
        )
    }

    pub(super) fn construct(
        class: &Bound<'_, PyType>,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Arc<dyn Loss>> {
        let Some(definition) = class.getattr_opt("_definition")? else {
            return Err(PyTypeError::new_err(
                "`Loss` is the base of all losses; a new one is written in Rust with `#[loss]`",
            ));
        };
        let definition = *definition.cast::<Self>()?.get();
        let given = class
            .getattr("__signature__")?
            .call_method("bind", args, kwargs)?
            .getattr("arguments")?;
        let values = definition.parameters.iter().map(|name| {
            let value = given.get_item(name)?;
            value.extract().map_err(|_| type_error(name, format_args!("{value:?}"), "a number"))
        });
        Ok((definition.build)(&values.collect::<PyResult<Vec<f64>>>()?)?)
    }
}

impl<L: NamedLoss> Export for L {
    fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
        LossClass {
            name: L::TYPE_NAME,
            doc: L::DOC,
            parameters: L::PARAMETERS,
            build: |values| Ok(Arc::new(L::from_parameters(values)?)),
        }
        .add_to(module)
    }
}

/// `__signature__`: the constructor's on the class, and `__call__`'s on an instance. LightGBM and
/// XGBoost pass sample weights only to an objective whose signature shows that it takes them.
#[pyclass(frozen, module = "punchcut")]
struct Signatures {
    class: Py<PyAny>,
}

#[pymethods]
impl Signatures {
    fn __get__<'py>(
        &self,
        py: Python<'py>,
        instance: Option<&Bound<'py, PyAny>>,
        _owner: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match instance {
            Some(loss) => {
                py.import("inspect")?.call_method1("signature", (loss.getattr("objective")?,))
            }
            None => Ok(self.class.bind(py).clone()),
        }
    }
}
