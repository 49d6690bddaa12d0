"""Decision trees."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Bunch

from ._tree_base import Classifier, Regressor, TreeEstimator
from ._tree_view import Tree


@dataclass(kw_only=True, repr=False, eq=False)
class _DecisionTree(TreeEstimator):
    splitter: str = "best"

    _unit = "row"

    @property
    def tree_(self) -> Tree:
        """The fitted tree: its nodes as arrays, and its exports."""
        return self.trees_[0]

    def get_depth(self) -> int:
        """The number of splits on the longest path."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self.tree_.n_leaves

    def decision_path(self, X: Any) -> Any:
        """A CSR matrix with a 1 for each node that each row passes through."""
        return self.tree_.paths_to(self.apply(X))

    def cost_complexity_pruning_path(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Any:
        """The `ccp_alphas` at which the unpruned tree loses a subtree, and its `impurities`."""
        whole = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        ccp_alphas, impurities = whole._model.pruning_path(0)
        return Bunch(ccp_alphas=ccp_alphas, impurities=impurities)


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeClassifier(Classifier, _DecisionTree):
    """A tree with exact splits that predicts classes. Parameters are scikit-learn's.

    `criterion` is "gini", "entropy" or "log_loss".

    >>> DecisionTreeClassifier().fit([[1], [2], [8]], ["a", "a", "b"]).predict([[6]]).tolist()
    ['b']
    """

    criterion: str = "gini"

    _kind = "DecisionTreeClassifier"


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeRegressor(Regressor, _DecisionTree):
    """A tree with exact splits that predicts numbers. Parameters are scikit-learn's.

    `criterion` is "squared_error", "absolute_error" or "poisson".
    """

    criterion: str = "squared_error"

    _kind = "DecisionTreeRegressor"
