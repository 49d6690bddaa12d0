//! The parameters that all linear models share.

use ndarray::{Array2, ArrayView1, ArrayView2, s};

use crate::model::ranges::{at_least, check_non_negative};
use crate::model::{Error, Missing, Monitor, assert_all_finite, check_room, ensure};

/// The parameters of a linear model. `Own` holds those of its solver. `fit` checks them.
#[derive(Clone, Debug)]
#[must_use = "parameters do nothing until `fit` is called"]
pub struct Params<Own> {
    pub(super) shared: Shared,
    pub(super) own: Own,
}

#[derive(Clone, Debug)]
pub(super) struct Shared {
    pub(super) fit_intercept: bool,
    pub(super) max_iter: usize,
    pub(super) tol: f64,
    pub(super) monitor: Monitor,
    start: Option<(Array2<f64>, Vec<f64>)>,
}

impl<Own> Params<Own> {
    pub(super) fn new(max_iter: usize, tol: f64, own: Own) -> Self {
        let monitor = Monitor::default();
        Self { shared: Shared { fit_intercept: true, max_iter, tol, monitor, start: None }, own }
    }

    /// Whether to fit an intercept, which is never penalised. The default is true.
    pub fn fit_intercept(mut self, is_fitted: bool) -> Self {
        self.shared.fit_intercept = is_fitted;
        self
    }

    /// The most epochs, solver steps or sweeps.
    pub fn max_iter(mut self, most: usize) -> Self {
        self.shared.max_iter = most;
        self
    }

    /// When to stop: the least gain of an epoch (SGD), the largest element of the gradient
    /// (GLMs), or the duality gap as a share of the targets' variance (elastic net).
    pub fn tol(mut self, tol: f64) -> Self {
        self.shared.tol = tol;
        self
    }

    /// Starts from these coefficients and intercepts, such as an earlier model's.
    pub fn warm_start(mut self, coef: ArrayView2<'_, f64>, intercept: ArrayView1<'_, f64>) -> Self {
        self.shared.start = Some((coef.to_owned(), intercept.to_vec()));
        self
    }

    /// Reports each epoch, step or sweep, and can stop the fit.
    pub fn monitor(mut self, monitor: Monitor) -> Self {
        self.shared.monitor = monitor;
        self
    }
}

impl Shared {
    pub(super) fn check(&self) -> Result<(), Error> {
        at_least("max_iter", self.max_iter, 1)?;
        check_non_negative("tol", self.tol)
    }

    pub(super) fn is_warm(&self) -> bool {
        self.start.is_some()
    }

    /// The first parameters: a row an output, with its intercept last.
    pub(super) fn start(&self, outputs: usize, features: usize) -> Result<Array2<f64>, Error> {
        check_room::<f64>("the coefficients", &[outputs, features + 1])?;
        let mut parameters = Array2::zeros((outputs, features + 1));
        if let Some((coef, intercept)) = &self.start {
            ensure(
                coef.dim() == (outputs, features) && intercept.len() == outputs,
                "warm_start",
                format_args!("of shapes {:?} and ({},)", coef.dim(), intercept.len()),
                format_args!("({outputs}, {features}) and ({outputs},)"),
            )?;
            parameters.slice_mut(s![.., ..features]).assign(coef);
            if self.fit_intercept {
                parameters.column_mut(features).assign(&ArrayView1::from(intercept));
            }
            assert_all_finite("warm_start", parameters.view(), Missing::Refused)?;
        }
        Ok(parameters)
    }
}

pub(super) fn check_l1_ratio(ratio: f64) -> Result<(), Error> {
    ensure((0.0..=1.0).contains(&ratio), "l1_ratio", ratio, "from 0 to 1")
}
