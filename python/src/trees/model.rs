//! The ten models behind one trait, so that Python needs one class.

use std::any::Any;
use std::sync::Arc;

use ndarray::{Array2, ArrayD, ArrayView2, Axis};
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut_kernels::Error;
use punchcut_kernels::boosting::*;
use punchcut_kernels::forest::*;
use punchcut_kernels::model::{Matrix, Monitor, Real, Saved};
use punchcut_kernels::tree::*;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::options::Reader;
use crate::fit::{Control, raise};
use crate::matrix::AnyMatrix;

pub(super) trait Model: Any + Send + Sync {
    fn trees(&self) -> &[Tree];
    fn to_bytes(&self) -> Vec<u8>;
    fn feature_importances(&self) -> Vec<f64>;
    /// Probabilities or predictions; for a boosted model raw ones.
    fn values(&self, x: AnyMatrix<'_>) -> Result<Array2<f64>, Error>;
    fn apply(&self, x: AnyMatrix<'_>) -> Result<ArrayD<u32>, Error>;
    fn out_of_bag(&self) -> Option<&OutOfBag>;
    /// One tree of a forest.
    fn estimator(&self, index: usize) -> Option<Fitted>;
    fn stages(&self) -> Option<&dyn Stages>;
}

pub(super) type Fitted = Arc<dyn Model>;

/// What only a boosted model has.
pub(super) trait Stages: Sync {
    /// The baseline, and the training and validation losses.
    fn history(&self) -> [&[f64]; 3];
    fn round(&self, round: usize, x: AnyMatrix<'_>) -> Result<Array2<f64>, Error>;
    /// Probabilities or predictions, from raw ones.
    fn link(&self, raw: Array2<f64>) -> Result<Array2<f64>, Error>;
}

/// The arguments of a fit.
pub(super) struct Job<'a, 'py> {
    pub(super) options: &'a Bound<'py, PyDict>,
    pub(super) x: AnyMatrix<'a>,
    pub(super) y: &'a Array<'py>,
    pub(super) weights: Option<&'a [f64]>,
    pub(super) earlier: Option<&'a dyn Model>,
    pub(super) control: &'a Control<'py>,
}

/// A fit in a box, so that the code that runs it is compiled once.
type Fit<'a> = Box<dyn FnOnce(Monitor) -> Result<Fitted, Error> + Send + 'a>;

/// How one kind of model is made.
pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) fit: fn(Job<'_, '_>) -> PyResult<Fitted>,
    pub(super) load: fn(&[u8]) -> Result<Fitted, Error>,
}

trait HasKind {
    const ENTRY: Kind;
}

pub(super) fn kind(name: &str) -> PyResult<Kind> {
    let kinds = [
        DecisionTreeClassifier::ENTRY,
        DecisionTreeRegressor::ENTRY,
        RandomForestClassifier::ENTRY,
        RandomForestRegressor::ENTRY,
        ExtraTreesClassifier::ENTRY,
        ExtraTreesRegressor::ENTRY,
        GradientBoostingClassifier::ENTRY,
        GradientBoostingRegressor::ENTRY,
        HistGradientBoostingClassifier::ENTRY,
        HistGradientBoostingRegressor::ENTRY,
    ];
    let found = kinds.into_iter().find(|kind| kind.name == name);
    found.ok_or_else(|| raise(Error::argument("kind", name, "a model of trees")))
}

#[fused(M in [
    DecisionTreeClassifier { Y = u32, read = Reader::tree, IS_FOREST = false, IS_BOOSTED = false },
    DecisionTreeRegressor { Y = f64, read = Reader::tree, IS_FOREST = false, IS_BOOSTED = false },
    RandomForestClassifier { Y = u32, read = Reader::forest, IS_FOREST = true, IS_BOOSTED = false },
    RandomForestRegressor { Y = f64, read = Reader::forest, IS_FOREST = true, IS_BOOSTED = false },
    ExtraTreesClassifier { Y = u32, read = Reader::forest, IS_FOREST = true, IS_BOOSTED = false },
    ExtraTreesRegressor { Y = f64, read = Reader::forest, IS_FOREST = true, IS_BOOSTED = false },
    GradientBoostingClassifier { Y = u32, read = Reader::exact, IS_FOREST = false, IS_BOOSTED = true },
    GradientBoostingRegressor { Y = f64, read = Reader::exact, IS_FOREST = false, IS_BOOSTED = true },
    HistGradientBoostingClassifier { Y = u32, read = Reader::binned, IS_FOREST = false, IS_BOOSTED = true },
    HistGradientBoostingRegressor { Y = f64, read = Reader::binned, IS_FOREST = false, IS_BOOSTED = true },
])]
mod copies {
    use super::*;

    impl HasKind for M {
        const ENTRY: Kind = Kind {
            name: <M as Saved>::KIND,
            fit: run_fit,
            load: |bytes| Ok(Arc::new(<M>::from_bytes(bytes)?)),
        };
    }

    fn run_fit(job: Job<'_, '_>) -> PyResult<Fitted> {
        let reader = M::read(Reader { params: <M>::params(), given: job.options }.shared()?)?;
        let reader = if M::Y == u32 && M::IS_FOREST {
            reader.classes()?.subsamples()?
        } else if M::Y == u32 {
            reader.classes()?
        } else if M::IS_BOOSTED {
            reader.huber()?
        } else {
            reader
        };
        let (params, y) = (reader.params, job.y.get::<ArrayView2<'_, M::Y>>()?);
        let (x, weights) = (job.x, job.weights);
        let fit = move |monitor| -> Result<Fitted, Error> {
            let params = params.monitor(monitor);
            let model = if M::IS_FOREST || M::IS_BOOSTED {
                let earlier = job.earlier.and_then(|model| (model as &dyn Any).downcast_ref());
                match x {
                    AnyMatrix::F32(x) => params.resume(earlier, x, y, weights),
                    AnyMatrix::F64(x) => params.resume(earlier, x, y, weights),
                }
            } else {
                match x {
                    AnyMatrix::F32(x) => params.fit(x, y, weights),
                    AnyMatrix::F64(x) => params.fit(x, y, weights),
                }
            };
            Ok(Arc::new(model?))
        };
        job.control.fit(Box::new(fit) as Fit<'_>)
    }

    impl Model for M {
        fn trees(&self) -> &[Tree] {
            self.trees()
        }

        fn to_bytes(&self) -> Vec<u8> {
            Saved::to_bytes(self)
        }

        fn feature_importances(&self) -> Vec<f64> {
            self.feature_importances()
        }

        fn values(&self, x: AnyMatrix<'_>) -> Result<Array2<f64>, Error> {
            fn of<F: Real>(model: &M, x: Matrix<'_, F>) -> Result<Array2<f64>, Error> {
                if M::IS_BOOSTED {
                    model.decision_function(x)
                } else if M::Y == u32 {
                    model.predict_proba(x)
                } else {
                    model.predict_outputs(x)
                }
            }
            match x {
                AnyMatrix::F32(x) => of(self, x),
                AnyMatrix::F64(x) => of(self, x),
            }
        }

        fn apply(&self, x: AnyMatrix<'_>) -> Result<ArrayD<u32>, Error> {
            let leaves = match x {
                AnyMatrix::F32(x) => self.apply(x),
                AnyMatrix::F64(x) => self.apply(x),
            };
            Ok(leaves?.into_dyn())
        }

        fn out_of_bag(&self) -> Option<&OutOfBag> {
            if M::IS_FOREST { self.out_of_bag() } else { None }
        }

        fn estimator(&self, _index: usize) -> Option<Fitted> {
            if M::IS_FOREST { Some(Arc::new(self.estimator(_index)?)) } else { None }
        }

        fn stages(&self) -> Option<&dyn Stages> {
            if M::IS_BOOSTED { Some(self) } else { None }
        }
    }
}

#[fused(T in [Classification, Regression])]
impl<const IS_BINNED: bool> Stages for Boosted<T, IS_BINNED> {
    fn history(&self) -> [&[f64]; 3] {
        [self.baseline(), self.train_loss(), self.validation_loss()]
    }

    fn round(&self, round: usize, x: AnyMatrix<'_>) -> Result<Array2<f64>, Error> {
        match x {
            AnyMatrix::F32(x) => self.round(round, x),
            AnyMatrix::F64(x) => self.round(round, x),
        }
    }

    fn link(&self, raw: Array2<f64>) -> Result<Array2<f64>, Error> {
        if T == Classification {
            self.predict_proba_from(raw)
        } else {
            Ok(self.predict_from(raw)?.insert_axis(Axis(1)))
        }
    }
}
