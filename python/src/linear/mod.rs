//! Linear models.

mod objective;
mod options;

use ndarray::Ix2;
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut_kernels::Error;
use punchcut_kernels::linear::{
    ElasticNet, GlmRegressor, Linear, LogisticRegression, SgdClassifier, SgdRegressor,
};
use punchcut_kernels::model::{Saved, check_room};
use pyo3::prelude::*;

use crate::fit::{Control, raise};
use crate::matrix::{AnyMatrix, Samples, extent};
use options::Options;

/// A fitted linear model.
#[pyclass(frozen, module = "punchcut._native")]
struct LinearModel(Model);

#[derive(Fused)]
enum Model {
    SgdClassifier(punchcut_kernels::linear::SgdClassifier),
    SgdRegressor(punchcut_kernels::linear::SgdRegressor),
    LogisticRegression(punchcut_kernels::linear::LogisticRegression),
    GlmRegressor(punchcut_kernels::linear::GlmRegressor),
    ElasticNet(punchcut_kernels::linear::ElasticNet),
}

/// The part that all models have.
enum Task<'a> {
    Classes(&'a Linear<true>),
    Numbers(&'a Linear<false>),
}

impl Model {
    fn task(&self) -> Task<'_> {
        match self {
            Self::SgdClassifier(model) => Task::Classes(model),
            Self::LogisticRegression(model) => Task::Classes(model),
            Self::SgdRegressor(model) => Task::Numbers(model),
            Self::GlmRegressor(model) => Task::Numbers(model),
            Self::ElasticNet(model) => Task::Numbers(model),
        }
    }
}

#[fused(M in AnyMatrix, dispatch)]
fn output(x: M, model: &Model, method: &str) -> Result<AnyArray<ndarray::IxDyn>, Error> {
    Ok(match (model.task(), method) {
        (Task::Classes(model), "predict") => model.predict(x)?.into_dyn().into(),
        (Task::Classes(model), "predict_proba") => model.predict_proba(x)?.into_dyn().into(),
        (Task::Classes(model), _) => model.decision_function(x)?.into_dyn().into(),
        (Task::Numbers(model), _) => model.predict(x)?.into_dyn().into(),
    })
}

/// `X`, `y` and the sample weights.
type Data<'py> = (Samples<'py>, Bound<'py, PyAny>, Option<Bound<'py, PyAny>>);

struct Job<'a, 'py> {
    kind: &'a str,
    options: &'a Options<'py>,
    y: &'a Array<'py>,
    weights: Option<&'a [f64]>,
    /// For `partial_fit`: the number of classes, and the model to go on from.
    batch: Option<(usize, Option<&'a Model>)>,
    control: &'a Control<'py>,
}

#[fused(M in AnyMatrix, dispatch)]
fn fit_models(x: M, job: &Job<'_, '_>) -> Result<Vec<Model>, PyErr> {
    let &Job { kind, options, y, weights, batch, control } = job;
    let earlier = batch.and_then(|(_, earlier)| earlier);
    let epoch = (x.stored() + 30 * x.rows() + x.columns()) as f64;
    let model = match kind {
        SgdClassifier::KIND => {
            let (params, y) =
                (options.sgd::<true>()?.class_weight(options.class_weight()?), y.get::<&[u32]>()?);
            let earlier =
                if let Some(Model::SgdClassifier(model)) = earlier { Some(model) } else { None };
            Model::SgdClassifier(match batch {
                Some((classes, _)) => control.fit_bounded(epoch * classes as f64, |monitor| {
                    params.monitor(monitor).partial_fit(earlier, x, y, classes, weights)
                }),
                None => control.fit(|monitor| params.monitor(monitor).fit(x, y, weights)),
            }?)
        }
        SgdRegressor::KIND => {
            let (params, y) = (options.sgd::<false>()?, y.get::<&[f64]>()?);
            let earlier =
                if let Some(Model::SgdRegressor(model)) = earlier { Some(model) } else { None };
            Model::SgdRegressor(match batch {
                Some(_) => control.fit_bounded(epoch, |monitor| {
                    params.monitor(monitor).partial_fit(earlier, x, y, weights)
                }),
                None => control.fit(|monitor| params.monitor(monitor).fit(x, y, weights)),
            }?)
        }
        LogisticRegression::KIND => {
            let params = options
                .glm::<true>()?
                .c(options.number("C")?)
                .class_weight(options.class_weight()?);
            let y = y.get::<&[u32]>()?;
            Model::LogisticRegression(
                control.fit(|monitor| params.monitor(monitor).fit(x, y, weights))?,
            )
        }
        GlmRegressor::KIND => {
            let (params, y) =
                (options.glm::<false>()?.alpha(options.number("alpha")?), y.get::<&[f64]>()?);
            Model::GlmRegressor(control.fit(|monitor| params.monitor(monitor).fit(x, y, weights))?)
        }
        _ => {
            let (params, alphas, y) = (options.descent()?, options.alphas()?, y.get::<&[f64]>()?);
            let path =
                control.fit(|monitor| params.monitor(monitor).path(x, y, weights, &alphas))?;
            return Ok(path.into_iter().map(Model::ElasticNet).collect());
        }
    };
    Ok(vec![model])
}

#[fused(M in Model, dispatch)]
fn bytes_of(model: &M) -> Vec<u8> {
    model.to_bytes()
}

#[fused(M in Model, dispatch)]
fn parameters_of(model: &M) -> Result<(AnyArray<Ix2>, AnyVec), Error> {
    check_room::<f64>("a copy of the coefficients", model.coef().shape())?;
    Ok((model.coef().to_owned().into(), model.intercept().to_vec().into()))
}

#[fused(M in Model, dispatch)]
fn ending_of(model: &M) -> (usize, Option<&'static str>) {
    (model.n_iter(), model.convergence().warning())
}

#[pymethods]
impl LinearModel {
    #[new]
    fn new(kind: &str, bytes: &[u8]) -> PyResult<Self> {
        let model = match kind {
            SgdClassifier::KIND => Saved::from_bytes(bytes).map(Model::SgdClassifier),
            SgdRegressor::KIND => Saved::from_bytes(bytes).map(Model::SgdRegressor),
            LogisticRegression::KIND => Saved::from_bytes(bytes).map(Model::LogisticRegression),
            GlmRegressor::KIND => Saved::from_bytes(bytes).map(Model::GlmRegressor),
            _ => ElasticNet::from_bytes(bytes).map(Model::ElasticNet),
        };
        model.map(Self).map_err(raise)
    }

    /// One model, or one for each alpha of a path.
    #[staticmethod]
    fn fit<'py>(
        kind: &str,
        options: Options<'py>,
        data: Data<'py>,
        batch: Option<(usize, Option<Bound<'py, Self>>)>,
        control: Control<'py>,
    ) -> PyResult<Vec<Self>> {
        let (x, y, weights) = data;
        let weights = weights.map(|weights| Array::new("sample_weight", &weights)).transpose()?;
        let job = Job {
            kind,
            options: &options,
            y: &Array::new("y", &y)?,
            weights: weights.as_ref().map(Array::get).transpose()?,
            batch: batch
                .as_ref()
                .map(|(classes, earlier)| (*classes, earlier.as_ref().map(|model| &model.get().0))),
            control: &control,
        };
        Ok(fit_models(x.matrix()?, &job)?.into_iter().map(Self).collect())
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        Ok(bytes_of(&self.0)?)
    }

    /// The coefficients and the intercepts.
    fn parameters(&self) -> PyResult<(AnyArray<Ix2>, AnyVec)> {
        parameters_of(&self.0).map_err(raise)
    }

    /// The iterations, and a warning if they did not converge.
    fn ending(&self) -> PyResult<(usize, Option<&'static str>)> {
        Ok(ending_of(&self.0)?)
    }

    /// SGD's steps.
    fn steps(&self) -> Option<u64> {
        match &self.0 {
            Model::SgdClassifier(model) => Some(model.steps()),
            Model::SgdRegressor(model) => Some(model.steps()),
            _ => None,
        }
    }

    /// An elastic net's alpha and duality gap.
    fn alpha_and_gap(&self) -> Option<(f64, f64)> {
        if let Model::ElasticNet(model) = &self.0 {
            Some((model.alpha(), model.dual_gap()))
        } else {
            None
        }
    }

    fn output(
        &self,
        method: &str,
        x: Samples<'_>,
        control: Control<'_>,
    ) -> PyResult<AnyArray<ndarray::IxDyn>> {
        let x = x.matrix()?;
        let outputs = match self.0.task() {
            Task::Classes(model) => model.intercept().len(),
            Task::Numbers(_) => 1,
        };
        let (rows, stored) = extent(x);
        control.run_bounded((stored + 8.0 * rows) * outputs as f64, || output(x, &self.0, method))
    }
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<LinearModel>()?;
    module.add_function(wrap_pyfunction!(objective::objective_sums, module)?)
}
