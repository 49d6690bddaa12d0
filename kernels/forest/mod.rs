//! Random forests and extremely randomised trees.
//!
//! ```
//! use ndarray::Array2;
//! use punchcut_kernels::forest::RandomForestClassifier;
//!
//! let x = Array2::from_shape_fn((100, 2), |(row, column)| (row * (column + 1)) as f32);
//! let y: Vec<u32> = (0..100).map(|row| u32::from(row >= 50)).collect();
//! let forest = RandomForestClassifier::params().oob_score(true).fit(&x, &y, None)?;
//! assert!(forest.out_of_bag().is_some_and(|estimate| estimate.score > 0.95));
//! # Ok::<(), punchcut_kernels::Error>(())
//! ```

mod bootstrap;
mod fit;
mod out_of_bag;

use std::marker::PhantomData;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

pub use fit::ForestOptions;
pub use out_of_bag::OutOfBag;

use crate::model::{Error, Matrix, Real, Saved};
use crate::tree::{Classification, DecisionTree, Layout, Regression, Task, Tree};
use crate::tree::{check_shapes, predict, shares};

/// Fitted trees whose values are averaged. `IS_EXTRA` selects the defaults of extra trees: random
/// thresholds, and no bootstrap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Forest<T, const IS_EXTRA: bool> {
    trees: Vec<Tree>,
    pub(crate) layout: Layout,
    out_of_bag: Option<OutOfBag>,
    #[serde(skip)]
    task: PhantomData<T>,
}

/// A random forest that predicts classes.
pub type RandomForestClassifier = Forest<Classification, false>;
/// A random forest that predicts numbers.
pub type RandomForestRegressor = Forest<Regression, false>;
/// Extremely randomised trees that predict classes.
pub type ExtraTreesClassifier = Forest<Classification, true>;
/// Extremely randomised trees that predict numbers.
pub type ExtraTreesRegressor = Forest<Regression, true>;

impl<T: Task, const IS_EXTRA: bool> Forest<T, IS_EXTRA> {
    /// The trees.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.trees[0].n_features()
    }

    /// A copy of one tree as a model of its own; `None` if there is no such tree.
    pub fn estimator(&self, index: usize) -> Option<DecisionTree<T>> {
        self.trees.get(index).map(|tree| DecisionTree::new(tree.clone(), self.layout.clone()))
    }

    /// How well the training rows are predicted by the trees that did not see them, if asked for.
    pub fn out_of_bag(&self) -> Option<&OutOfBag> {
        self.out_of_bag.as_ref()
    }

    /// The mean, over the trees that have a gain, of each feature's share of it.
    pub fn feature_importances(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.trees[0].n_features()];
        for tree in &self.trees {
            sums.iter_mut().zip(tree.feature_importances()).for_each(|(sum, share)| *sum += share);
        }
        shares(sums)
    }

    /// The index of the leaf that each row ends in, for each tree.
    ///
    /// # Errors
    /// If `x` has another number of features than in the fit, or is infinite somewhere.
    pub fn apply<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array2<u32>, Error> {
        predict::apply(&self.trees, x.into())
    }
}

impl<T: Task, const IS_EXTRA: bool> Saved for Forest<T, IS_EXTRA> {
    const KIND: &'static str = match (IS_EXTRA, T::IS_CLASSIFICATION) {
        (false, true) => "RandomForestClassifier",
        (false, false) => "RandomForestRegressor",
        (true, true) => "ExtraTreesClassifier",
        (true, false) => "ExtraTreesRegressor",
    };

    fn validate(&self) -> Result<(), String> {
        self.layout.validate::<T>()?;
        let features = self.trees.first().map_or(0, Tree::n_features);
        check_shapes(&self.trees, features, self.layout.width())
    }
}
