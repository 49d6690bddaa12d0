"""Random forests and extremely randomised trees."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import is_classifier

from ._tree import DecisionTreeClassifier, DecisionTreeRegressor
from ._tree_base import Classifier, Options, Regressor, TreeEstimator


class _Estimators(Sequence[Any]):
    """A forest's trees as estimators. Each is copied when it is asked for."""

    def __init__(self, forest: "_Forest") -> None:
        self._kind = DecisionTreeClassifier if is_classifier(forest) else DecisionTreeRegressor
        self._state = dict(vars(forest))
        self._splitter = "random" if forest._kind.startswith("Extra") else "best"

    def __len__(self) -> int:
        return len(self._state["_model"])

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[at] for at in chosen]
        tree = self._kind(splitter=self._splitter)
        fitted = ("n_features_in_", "feature_names_in_", "n_outputs_", "_classes", "_time_unit")
        shared = self._state.keys() & {*vars(tree), *fitted}
        for name in shared:
            setattr(tree, name, self._state[name])
        tree._model = self._state["_model"].estimator(chosen)
        return tree


@dataclass(kw_only=True, repr=False, eq=False)
class _Forest(TreeEstimator):
    n_estimators: int = field(default=100, kw_only=False)
    bootstrap: bool = True
    oob_score: bool = False
    max_samples: float | None = None
    max_bins: int | None = None
    warm_start: bool = False

    _unit = "tree"

    def _options(self) -> Options:
        options = super()._options()
        if self.max_samples is None:
            del options["max_samples"]
        if options.get("class_weight") == "balanced_subsample":
            options["balanced_subsample"] = bool(options.pop("class_weight"))
        return options

    @property
    def estimators_(self) -> Sequence[Any]:
        """The trees, as fitted decision trees that predict the forest's own classes."""
        self._check_fitted()
        return _Estimators(self)

    def decision_path(self, X: Any) -> tuple[Any, NDArray[np.intp]]:
        """The trees' `decision_path`s side by side, and the column at which each starts."""
        leaves = self.apply(X)
        paths = [tree.paths_to(of) for tree, of in zip(self.trees_, leaves.T, strict=True)]
        return sparse.hstack(paths, format="csr"), np.cumsum([0, *(of.shape[1] for of in paths)])

    def _out_of_bag(self) -> tuple[float, NDArray[np.float64]]:
        self._check_fitted()
        estimate: tuple[float, NDArray[np.float64]] | None = self._model.out_of_bag()
        if estimate is None:
            raise AttributeError("there is no out-of-bag estimate; fit with `oob_score=True`")
        return estimate

    @property
    def oob_score_(self) -> float:
        """The accuracy or R² of each training row, by the trees that did not draw it."""
        return self._out_of_bag()[0]


@dataclass(kw_only=True, repr=False, eq=False)
class _ForestClassifier(Classifier, _Forest):
    criterion: str = "gini"
    max_features: float | str | None = "sqrt"

    @property
    def oob_decision_function_(self) -> Any:
        """The out-of-bag probabilities of each training row; NaN if every tree drew it."""
        return self._by_output(self._out_of_bag()[1])


@dataclass(kw_only=True, repr=False, eq=False)
class _ForestRegressor(Regressor, _Forest):
    criterion: str = "squared_error"
    max_features: float | str | None = 1.0

    @property
    def oob_prediction_(self) -> NDArray[np.float64]:
        """The out-of-bag prediction for each training row; NaN if every tree drew it."""
        return self._by_output(self._out_of_bag()[1])


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestClassifier(_ForestClassifier):
    """A random forest that predicts classes. Parameters are scikit-learn's.

    With `max_bins`, from 2 to 255, splits fall only between that many quantile bins.
    """

    _kind = "RandomForestClassifier"


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestRegressor(_ForestRegressor):
    """A random forest that predicts numbers. Parameters are scikit-learn's.

    With `max_bins`, from 2 to 255, splits fall only between that many quantile bins.
    """

    _kind = "RandomForestRegressor"


@dataclass(kw_only=True, repr=False, eq=False)
class ExtraTreesClassifier(_ForestClassifier):
    """Trees with random thresholds that predict classes. Parameters are scikit-learn's."""

    bootstrap: bool = False

    _kind = "ExtraTreesClassifier"


@dataclass(kw_only=True, repr=False, eq=False)
class ExtraTreesRegressor(_ForestRegressor):
    """Trees with random thresholds that predict numbers. Parameters are scikit-learn's."""

    bootstrap: bool = False

    _kind = "ExtraTreesRegressor"
