//! An estimator's parameters, read into the kernels' builders.

use punchcut::python::SharedLoss;
use punchcut_kernels::boosting::{BoostingOptions, Interactions};
use punchcut_kernels::forest::ForestOptions;
use punchcut_kernels::model::ClassWeight;
use punchcut_kernels::tree::{AnyCriterion, Classification, MaxFeatures, Params, Regression};
use punchcut_kernels::tree::{Size, Strategy, Task, TreeOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::fit::raise;

const COUNT: &str = "an integer of at least 0";
const NUMBER: &str = "a number";
const FLAG: &str = "True or False";

/// A builder that takes its values from a dict. A missing key leaves the default.
pub(super) struct Reader<'a, 'py, P> {
    pub(super) params: P,
    pub(super) given: &'a Bound<'py, PyDict>,
}

#[derive(FromPyObject)]
enum Amount {
    Count(usize),
    Share(f64),
}

impl From<Amount> for Size {
    fn from(amount: Amount) -> Self {
        match amount {
            Amount::Count(count) => count.into(),
            Amount::Share(share) => share.into(),
        }
    }
}

#[derive(FromPyObject)]
enum NamedOr<T> {
    Name(String),
    Other(T),
}

#[inline(never)]
fn read<'py, V: FromPyObjectOwned<'py>>(
    given: &Bound<'py, PyDict>,
    name: &str,
    expected: &str,
) -> PyResult<Option<V>> {
    let value = given.get_item(name)?.map(|object| object.extract().ok());
    value.map(|value| value.ok_or_else(|| refusal(given, name, expected))).transpose()
}

#[cold]
fn refusal(given: &Bound<'_, PyDict>, name: &str, expected: &str) -> PyErr {
    match given.as_any().get_item(name).and_then(|object| object.repr()) {
        Ok(shown) => punchcut::Error::argument(name, shown, expected).into(),
        Err(error) => error,
    }
}

impl<'py, P> Reader<'_, 'py, P> {
    /// `apply` returns `None` for a value that it does not know.
    fn choose<V: FromPyObjectOwned<'py>>(
        self,
        name: &str,
        expected: &str,
        apply: impl FnOnce(P, V) -> Option<P>,
    ) -> PyResult<Self> {
        let Some(value) = read(self.given, name, expected)? else { return Ok(self) };
        match apply(self.params, value) {
            Some(params) => Ok(Self { params, given: self.given }),
            None => Err(refusal(self.given, name, expected)),
        }
    }

    fn set<V: FromPyObjectOwned<'py>>(
        self,
        name: &str,
        expected: &str,
        apply: impl FnOnce(P, V) -> P,
    ) -> PyResult<Self> {
        self.choose(name, expected, |params, value| Some(apply(params, value)))
    }
}

impl<T, O> Reader<'_, '_, Params<T, O>> {
    pub(super) fn shared(self) -> PyResult<Self> {
        let (limit, size) = ("a positive integer or None", "a number of rows, or a share of them");
        let features = "None, 'sqrt', 'log2', a count or a share";
        self.set::<Option<usize>>("max_depth", limit, Params::max_depth)?
            .set::<Option<usize>>("max_leaf_nodes", limit, Params::max_leaf_nodes)?
            .set::<Amount>("min_samples_split", size, Params::min_samples_split)?
            .set::<Amount>("min_samples_leaf", size, Params::min_samples_leaf)?
            .set("min_weight_fraction_leaf", NUMBER, Params::min_weight_fraction_leaf)?
            .set("min_impurity_decrease", NUMBER, Params::min_impurity_decrease)?
            .set("ccp_alpha", NUMBER, Params::ccp_alpha)?
            .set::<Vec<i8>>("monotonic_cst", "-1, 0 or 1 for each feature", Params::monotonic_cst)?
            .set("random_state", COUNT, Params::random_state)?
            .choose("max_features", features, |params, value| {
                Some(params.max_features(match value {
                    None => MaxFeatures::All,
                    Some(NamedOr::Name(name)) if name == "sqrt" => MaxFeatures::Sqrt,
                    Some(NamedOr::Name(name)) if name == "log2" => MaxFeatures::Log2,
                    Some(NamedOr::Name(_)) => return None,
                    Some(NamedOr::Other(Amount::Count(count))) => MaxFeatures::Count(count),
                    Some(NamedOr::Other(Amount::Share(share))) => MaxFeatures::Fraction(share),
                }))
            })
    }
}

impl<T, O: AsMut<TreeOptions>> Reader<'_, '_, Params<T, O>> {
    pub(super) fn tree(mut self) -> PyResult<Self> {
        if let Some(name) = self.given.get_item("criterion")? {
            let criterion = AnyCriterion::from_name(&name.to_string()).map_err(raise)?;
            self.params = self.params.criterion(criterion);
        }
        self.set::<Option<usize>>("max_bins", "from 2 to 255, or None", |params, bins| {
            params.max_bins(bins)
        })?
        .choose("splitter", "'best' or 'random'", |params, name: String| {
            match name.as_str() {
                "best" => Some(params.splitter(Strategy::Best)),
                "random" => Some(params.splitter(Strategy::Random)),
                _ => None,
            }
        })
    }
}

impl<O> Reader<'_, '_, Params<Classification, O>> {
    pub(super) fn classes(self) -> PyResult<Self> {
        self.choose("class_weight", "None, 'balanced' or a dict", |params, name: String| {
            (name == "balanced").then(|| params.class_weight(ClassWeight::Balanced))
        })
    }
}

impl<T: Task, const IS_EXTRA: bool> Reader<'_, '_, Params<T, ForestOptions<IS_EXTRA>>> {
    pub(super) fn forest(self) -> PyResult<Self> {
        self.tree()?
            .set("n_estimators", COUNT, |params, trees| params.n_estimators(trees))?
            .set("bootstrap", FLAG, Params::bootstrap)?
            .set("oob_score", FLAG, Params::oob_score)?
            .set::<Amount>("max_samples", "None, a count or a share", Params::max_samples)
    }
}

impl<const IS_EXTRA: bool> Reader<'_, '_, Params<Classification, ForestOptions<IS_EXTRA>>> {
    pub(super) fn subsamples(self) -> PyResult<Self> {
        self.set("balanced_subsample", FLAG, Params::balanced_subsample)
    }
}

impl<T, const IS_BINNED: bool> Reader<'_, '_, Params<T, BoostingOptions<IS_BINNED>>> {
    fn boosting(mut self) -> PyResult<Self> {
        if let Some(loss) = self.given.get_item("loss")? {
            self.params = self.params.loss(loss.extract::<SharedLoss>()?);
        }
        self.set("learning_rate", NUMBER, Params::learning_rate)?
            .set("subsample", NUMBER, Params::subsample)?
            .set::<Option<bool>>("early_stopping", "'auto', True or False", Params::early_stopping)?
            .set::<Option<f64>>(
                "validation_fraction",
                "a share or None",
                Params::validation_fraction,
            )?
            .set("n_iter_no_change", COUNT, Params::n_iter_no_change)?
            .set("tol", NUMBER, Params::tol)
    }
}

impl<const IS_BINNED: bool> Reader<'_, '_, Params<Regression, BoostingOptions<IS_BINNED>>> {
    pub(super) fn huber(self) -> PyResult<Self> {
        self.set("alpha", NUMBER, Params::adaptive_huber)
    }
}

impl<T> Reader<'_, '_, Params<T, BoostingOptions<false>>> {
    pub(super) fn exact(self) -> PyResult<Self> {
        self.boosting()?.set("n_estimators", COUNT, |params, rounds| params.n_estimators(rounds))
    }
}

impl<T> Reader<'_, '_, Params<T, BoostingOptions<true>>> {
    pub(super) fn binned(self) -> PyResult<Self> {
        let groups = "None, 'pairwise', 'no_interactions' or groups of feature indices";
        self.boosting()?
            .set("max_iter", COUNT, Params::max_iter)?
            .set("l2_regularization", NUMBER, Params::l2_regularization)?
            .set("max_bins", "from 2 to 255", |params, bins| params.max_bins(bins))?
            .set::<Vec<usize>>("categorical_features", "indices", Params::categorical_features)?
            .choose("interaction_cst", groups, |params, value| {
                Some(params.interaction_cst(match value {
                    None => Interactions::Any,
                    Some(NamedOr::Name(name)) if name == "pairwise" => Interactions::Pairwise,
                    Some(NamedOr::Name(name)) if name == "no_interactions" => Interactions::None,
                    Some(NamedOr::Name(_)) => return None,
                    Some(NamedOr::Other(groups)) => Interactions::Groups(groups),
                }))
            })
    }
}
