//! scikit-learn's parameters as the linear models' own.

use ndarray::{ArrayView1, ArrayView2};
use punchcut::prelude::*;
use punchcut::python::{Array, SharedLoss};
use punchcut_kernels::linear::{
    Alphas, DescentOptions, ElasticNet, Glm, GlmOptions, LearningRate, Params, Penalty, Selection,
    Sgd, SgdLoss, SgdOptions, Solver,
};
use punchcut_kernels::loss::AnyLoss;
use punchcut_kernels::model::ClassWeight;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// An estimator's parameters, by name. One that is absent counts as None.
#[derive(FromPyObject)]
pub(super) struct Options<'py>(Bound<'py, PyDict>);

impl<'py> Options<'py> {
    fn item(&self, name: &str) -> PyResult<Bound<'py, PyAny>> {
        Ok(self.0.get_item(name)?.unwrap_or_else(|| self.0.py().None().into_bound(self.0.py())))
    }

    fn refuse(&self, name: &str, expected: &str) -> PyErr {
        let received = self.item(name).map(|item| format!("{item:?}")).unwrap_or_default();
        PyValueError::new_err(punchcut::Error::argument(name, received, expected).to_string())
    }

    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str, expected: &str) -> PyResult<T> {
        self.item(name)?.extract().map_err(|_| self.refuse(name, expected))
    }

    pub(super) fn number(&self, name: &str) -> PyResult<f64> {
        self.get(name, "a number")
    }

    fn count(&self, name: &str) -> PyResult<usize> {
        self.get(name, "a positive integer")
    }

    fn flag(&self, name: &str) -> PyResult<bool> {
        self.get(name, "True or False")
    }

    /// The index of the parameter's text in `choices`.
    fn choice(&self, name: &str, choices: &[&str]) -> PyResult<usize> {
        let expected = format!("one of {choices:?}");
        let text: String = self.get(name, &expected)?;
        choices
            .iter()
            .position(|&choice| choice == text)
            .ok_or_else(|| self.refuse(name, &expected))
    }

    pub(super) fn class_weight(&self) -> PyResult<ClassWeight> {
        let item = self.item("class_weight")?;
        if item.is_none() {
            return Ok(ClassWeight::Uniform);
        }
        if item.eq("balanced")? {
            return Ok(ClassWeight::Balanced);
        }
        self.get("class_weight", "None, \"balanced\" or a dict of numbers").map(ClassWeight::Given)
    }

    fn shared<Own>(&self, params: Params<Own>) -> PyResult<Params<Own>> {
        let params =
            params.fit_intercept(self.flag("fit_intercept")?).max_iter(self.count("max_iter")?);
        let Some((coef, intercept)) =
            self.item("start")?.extract::<Option<(Bound<'py, PyAny>, Vec<f64>)>>()?
        else {
            return Ok(params);
        };
        let coef = Array::new("coef_init", &coef)?.cast(DType::F64)?;
        Ok(params.warm_start(coef.get::<ArrayView2<'_, f64>>()?, ArrayView1::from(&intercept)))
    }

    fn sgd_loss(&self) -> PyResult<SgdLoss> {
        let loss: SharedLoss = self.item("loss")?.extract()?;
        if loss.is_foreign() {
            return Ok(SgdLoss::from_batch(loss));
        }
        let values: Vec<f64> = loss.parameters().into_iter().map(|(_, value)| value).collect();
        Ok(AnyLoss::from_name(loss.info().name, &values)?.into())
    }

    pub(super) fn sgd<const C: bool>(&self) -> PyResult<Params<SgdOptions<C>>> {
        let penalty = if self.item("penalty")?.is_none() {
            Penalty::None
        } else {
            match self.choice("penalty", &["l2", "l1", "elasticnet"])? {
                0 => Penalty::L2,
                1 => Penalty::L1,
                _ => Penalty::ElasticNet(self.number("l1_ratio")?),
            }
        };
        let rate = match self.choice(
            "learning_rate",
            &["constant", "optimal", "invscaling", "adaptive", "pa1", "pa2"],
        )? {
            0 => LearningRate::Constant,
            1 => LearningRate::Optimal,
            2 => LearningRate::InverseScaling(self.number("power_t")?),
            3 => LearningRate::Adaptive,
            4 => LearningRate::PassiveAggressive1,
            _ => LearningRate::PassiveAggressive2,
        };
        let mut params = self
            .shared(Sgd::params())?
            .loss(self.sgd_loss()?)
            .penalty(penalty)
            .alpha(self.number("alpha")?)
            .learning_rate(rate)
            .eta0(self.number("eta0")?)
            .shuffle(self.flag("shuffle")?)
            .random_state(self.count("random_state")? as u64)
            .intercept_decay(self.number("intercept_decay")?)
            .n_iter_no_change(self.count("n_iter_no_change")?);
        params = match self.get("tol", "a number or None")? {
            Some(tol) => params.tol(tol),
            None => params.epochs(self.count("max_iter")?),
        };
        if self.flag("early_stopping")? {
            params = params
                .early_stopping(true)
                .validation_fraction(self.number("validation_fraction")?);
        }
        let first = self
            .flag("average")
            .map(u64::from)
            .or_else(|_| self.get("average", "True, False or the first step"))?;
        Ok(if first > 0 { params.average(first) } else { params })
    }

    pub(super) fn glm<const C: bool>(&self) -> PyResult<Params<GlmOptions<C>>> {
        let solver = [Solver::Lbfgs, Solver::NewtonCholesky]
            [self.choice("solver", &["lbfgs", "newton-cholesky"])?];
        let params = self.shared(Glm::params())?.tol(self.number("tol")?).solver(solver);
        Ok(match self.item("loss")?.extract::<Option<SharedLoss>>()? {
            Some(loss) => params.loss(loss),
            None => params,
        })
    }

    /// Those of a path, or else the one `alpha`.
    pub(super) fn alphas(&self) -> PyResult<Alphas> {
        if !self.0.contains("alphas")? {
            return Ok(Alphas::Given(vec![self.number("alpha")?]));
        }
        match self.item("alphas")?.extract() {
            Ok(alphas) => Ok(Alphas::Given(alphas)),
            Err(_) => Ok(Alphas::Grid { count: self.count("alphas")?, eps: self.number("eps")? }),
        }
    }

    pub(super) fn descent(&self) -> PyResult<Params<DescentOptions>> {
        let mut params = self
            .shared(ElasticNet::params())?
            .tol(self.number("tol")?)
            .l1_ratio(self.number("l1_ratio")?)
            .positive(self.flag("positive")?);
        if self.flag("precompute")? {
            params = params.precompute(true);
        }
        if self.choice("selection", &["cyclic", "random"])? == 1 {
            params = params
                .selection(Selection::Random)
                .random_state(self.count("random_state")? as u64);
        }
        Ok(params)
    }
}
