//! Decision trees as models.

use std::marker::PhantomData;

use ndarray::{Array1, Array2, Axis};
use punchcut::threads;
use serde::{Deserialize, Serialize};

use super::split::{Splitter, Strategy};
use super::{AnyCriterion, Classification, Layout, Params, Regression, Targets, Task, Tree};
use super::{check_shapes, predict, single_output};
use crate::model::{Error, Matrix, Real, Saved};

/// One fitted tree, for the [`Task`] `T`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct DecisionTree<T> {
    tree: Tree,
    layout: Layout,
    #[serde(skip)]
    task: PhantomData<T>,
}

/// A tree that predicts classes.
pub type DecisionTreeClassifier = DecisionTree<Classification>;
/// A tree that predicts numbers.
pub type DecisionTreeRegressor = DecisionTree<Regression>;

/// The part of [`Params`] that is a [`DecisionTree`]'s own.
#[derive(Clone, Debug, Default)]
pub struct TreeOptions {
    pub(crate) criterion: Option<AnyCriterion>,
    pub(crate) strategy: Strategy,
    pub(crate) max_bins: Option<usize>,
}

impl AsMut<Self> for TreeOptions {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl<T, O: AsMut<TreeOptions>> Params<T, O> {
    /// What splits lower. The default is [`Gini`](super::Gini) for classes, and
    /// [`SquaredError`](super::SquaredError) for numbers.
    pub fn criterion(mut self, criterion: impl Into<AnyCriterion>) -> Self {
        self.own.as_mut().criterion = Some(criterion.into());
        self
    }

    /// Whether each feature offers its best threshold or a random one.
    pub fn splitter(mut self, strategy: Strategy) -> Self {
        self.own.as_mut().strategy = strategy;
        self
    }

    /// Cuts each feature of a dense `x` into at most this many [bins](crate::histogram::Bins), from
    /// 2 to 255, and splits only between them. By default splits are exact.
    pub fn max_bins(mut self, bins: impl Into<Option<usize>>) -> Self {
        self.own.as_mut().max_bins = bins.into();
        self
    }
}

impl<T: Task> Params<T, TreeOptions> {
    /// Grows the tree. NaN in `x` is a missing value, and a row of weight 0 is left out.
    ///
    /// # Errors
    /// If a parameter is out of range, shapes differ, `x` is infinite somewhere, a target or a
    /// weight is not valid, or the monitor stops the fit.
    pub fn fit<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Targets<'a, T::Target>>,
        sample_weight: Option<&'a [f64]>,
    ) -> Result<DecisionTree<T>, Error> {
        let (x, y) = (x.into(), y.into());
        threads::install(|| {
            let splitter = self.prepare(x, y, sample_weight)?;
            let tree = splitter.grow_alone(&self.shared.monitor)?;
            Ok(DecisionTree::new(tree, splitter.layout().clone()))
        })
    }

    /// Checks and sorts the data as `fit` does, and returns the splitter that it would use.
    ///
    /// # Errors
    /// As `fit`.
    pub fn prepare<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        y: impl Into<Targets<'a, T::Target>>,
        sample_weight: Option<&'a [f64]>,
    ) -> Result<Splitter<'a>, Error> {
        Splitter::new::<T, F>(x.into(), y.into(), sample_weight, &self.shared, (&self.own, 1))
    }
}

impl<T: Task> DecisionTree<T> {
    /// The default parameters.
    pub fn params() -> Params<T, TreeOptions> {
        Params::new(TreeOptions::default())
    }

    pub(crate) fn new(tree: Tree, layout: Layout) -> Self {
        Self { tree, layout, task: PhantomData }
    }

    /// The nodes and their values.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The tree, in the form in which ensembles give theirs.
    #[doc(hidden)]
    pub fn trees(&self) -> &[Tree] {
        std::slice::from_ref(&self.tree)
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.tree.n_features()
    }

    /// Each feature's share of the gain of all splits.
    pub fn feature_importances(&self) -> Vec<f64> {
        self.tree.feature_importances()
    }

    /// The index of the leaf that each row ends in.
    ///
    /// # Errors
    /// If `x` has another number of features than in the fit, or is infinite somewhere.
    pub fn apply<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<u32>, Error> {
        Ok(predict::apply(self.trees(), x.into())?.remove_axis(Axis(1)))
    }
}

/// The predictions of models that average the values of their trees.
#[punchcut::fused(M in [
    DecisionTree<Classification> { name = "tree" },
    crate::forest::RandomForestClassifier { name = "forest" },
    crate::forest::ExtraTreesClassifier { name = "extra" },
])]
impl M {
    /// The likeliest class of each row.
    ///
    /// # Errors
    /// As `predict_proba`, or if the model has several outputs.
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<u32>, Error> {
        single_output(self.predict_outputs(x)?)
    }

    /// The likeliest class of each row, for each output.
    ///
    /// # Errors
    /// As `predict_proba`.
    pub fn predict_outputs<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<u32>, Error> {
        Ok(self.layout.decide(&self.predict_proba(x)?))
    }

    /// The probability of each class, with the classes of several outputs side by side.
    ///
    /// # Errors
    /// If `x` has another number of features than in the fit, or is infinite somewhere.
    pub fn predict_proba<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<f64>, Error> {
        predict::mean(self.trees(), x.into())
    }

    /// The number of classes of each output.
    pub fn n_classes(&self) -> &[u32] {
        &self.layout.classes
    }
}

#[punchcut::fused(M in [
    DecisionTree<Regression> { name = "tree" },
    crate::forest::RandomForestRegressor { name = "forest" },
    crate::forest::ExtraTreesRegressor { name = "extra" },
])]
impl M {
    /// The prediction for each row.
    ///
    /// # Errors
    /// As `predict_outputs`, or if the model has several outputs.
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<f64>, Error> {
        single_output(self.predict_outputs(x)?)
    }

    /// The prediction for each row and output.
    ///
    /// # Errors
    /// If `x` has another number of features than in the fit, or is infinite somewhere.
    pub fn predict_outputs<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
    ) -> Result<Array2<f64>, Error> {
        predict::mean(self.trees(), x.into())
    }
}

impl<T: Task> Saved for DecisionTree<T> {
    const KIND: &'static str =
        if T::IS_CLASSIFICATION { "DecisionTreeClassifier" } else { "DecisionTreeRegressor" };

    fn validate(&self) -> Result<(), String> {
        self.layout.validate::<T>()?;
        check_shapes(self.trees(), self.tree.n_features(), self.layout.width())
    }
}
