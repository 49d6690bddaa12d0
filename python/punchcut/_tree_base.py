"""What trees, forests and boosting share: parameters, targets and the native call.

The estimators are dataclasses, which gives each the explicit `__init__` that scikit-learn reads.
"""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight

from ._estimator import Estimator, check_weights
from ._native import TreeModel
from ._targets import check_targets, index_classes
from ._tree_view import Tree

Options = dict[str, Any]
Weights = NDArray[np.float64] | None


@dataclass(kw_only=True, repr=False, eq=False)
class TreeEstimator(Estimator):
    """A model of trees. NaN in `X` is a missing value."""

    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    monotonic_cst: Any = None
    random_state: Any = None
    n_jobs: int | None = None
    verbose: int = 0

    #: What the native model is called, and what its progress bar counts.
    _kind: ClassVar[str]
    _unit: ClassVar[str]
    _has_many_outputs: ClassVar[bool] = True
    _sparse_formats: ClassVar[tuple[str, ...]] = ("csr", "csc")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = self._has_many_outputs
        return tags

    def _model_type(self, stored: bytes) -> TreeModel:
        return TreeModel(self._kind, stored)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the model. A row of weight 0 is left out."""
        earlier = getattr(self, "_model", None) if getattr(self, "warm_start", False) else None
        X = self._check_samples(X, reset=earlier is None)
        y = check_targets(self, y, has_many_outputs=self._has_many_outputs)
        y = y.reshape(len(y), -1)
        if len(y) != X.shape[0]:
            raise ValueError(f"`y` has {len(y)} rows, but expected {X.shape[0]}, as in X")
        y, weights = self._encode(y, check_weights(sample_weight, len(y)), earlier is None)
        if earlier is None:
            self._fit_seed = self._seed()
        self.n_outputs_ = y.shape[1]
        with self._fitting(self._unit) as control:
            data = (X, y, weights)
            self._model = TreeModel.fit(self._kind, self._options(), data, earlier, control)
        return self

    def _encode(self, y: NDArray[Any], weights: Weights, reset: bool) -> tuple[Any, Weights]:
        """The targets and weights that the native model reads."""
        return y.astype(np.float64, copy=False), weights

    def _options(self) -> Options:
        """The parameters that the native model reads."""
        options = {field.name: getattr(self, field.name) for field in fields(self)}
        options["random_state"] = self._fit_seed
        directions = options.pop("monotonic_cst")
        if isinstance(directions, dict):
            by_index = dict(zip(self._indices(directions), directions.values(), strict=True))
            directions = [by_index.get(index, 0) for index in range(self.n_features_in_)]
        if np.iterable(directions):
            directions = [int(sign) if sign in (-1, 0, 1) else sign for sign in directions]
        if directions is not None:
            options["monotonic_cst"] = directions
        if not isinstance(options.get("class_weight"), str):
            options.pop("class_weight", None)
        return options

    def _indices(self, names: Any, known: Any = None) -> list[int]:
        """The index of each named feature."""
        known = list(getattr(self, "feature_names_in_", []) if known is None else known)
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"X has no feature named {unknown[0]!r}")
        return [known.index(name) for name in names]

    def _values(self, X: Any) -> NDArray[np.float64]:
        X = self._check_samples(X, reset=False)
        values: NDArray[np.float64] = self._model.values(X, self._control())
        return values

    def _class_names(self) -> Any:
        return None

    def apply(self, X: Any) -> NDArray[np.uint32]:
        """The index of the leaf that each row ends in; for an ensemble, in each tree."""
        X = self._check_samples(X, reset=False)
        leaves: NDArray[np.uint32] = self._model.apply(X, self._control())
        return leaves

    @property
    def trees_(self) -> list[Tree]:
        """The fitted trees."""
        self._check_fitted()
        names = (getattr(self, "feature_names_in_", None), self._class_names())
        return [Tree(self._model, index, *names) for index in range(len(self._model))]

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the gain of all splits."""
        self._check_fitted()
        shares: NDArray[np.float64] = self._model.feature_importances()
        return shares


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, TreeEstimator):
    """A model of trees that predicts classes."""

    class_weight: Any = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self._has_many_outputs
        return tags

    def _encode(self, y: NDArray[Any], weights: Weights, reset: bool) -> tuple[Any, Weights]:
        classes, labels = zip(*(index_classes(column) for column in y.T), strict=True)
        if reset:
            self._classes: list[NDArray[Any]] = list(classes)
        elif [list(of) for of in classes] != [list(of) for of in self._classes]:
            raise ValueError("`y` has other classes than in the fit that `warm_start` continues")
        if self.class_weight is not None and not isinstance(self.class_weight, str):
            factors = compute_sample_weight(self.class_weight, y)
            weights = factors if weights is None else weights * factors
        return np.column_stack(labels), weights

    @property
    def classes_(self) -> Any:
        """The sorted classes; with several outputs, a list of those of each."""
        self._check_fitted()
        return self._classes if self.n_outputs_ > 1 else self._classes[0]

    @property
    def n_classes_(self) -> Any:
        """The number of classes; with several outputs, a list of that of each."""
        classes = self.classes_
        return [len(of) for of in classes] if self.n_outputs_ > 1 else len(classes)

    def _class_names(self) -> Any:
        return self.classes_ if self.n_outputs_ == 1 else None

    def _by_output(self, shares: NDArray[np.float64]) -> Any:
        if self.n_outputs_ == 1:
            return shares
        return np.split(shares, np.cumsum(self.n_classes_)[:-1], axis=1)

    def predict_proba(self, X: Any) -> Any:
        """The probability of each class; with several outputs, a list of those of each."""
        return self._by_output(self._values(X))

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        shares = self.predict_proba(X)
        return [np.log(of) for of in shares] if self.n_outputs_ > 1 else np.log(shares)

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row."""
        shares = self.predict_proba(X)
        if self.n_outputs_ == 1:
            return self._classes[0].take(_likeliest(shares))
        outputs = zip(self._classes, shares, strict=True)
        return np.column_stack([classes.take(_likeliest(of)) for classes, of in outputs])


def _likeliest(shares: NDArray[np.float64]) -> Any:
    # NumPy is slow along a short axis.
    return shares[:, 1] > shares[:, 0] if shares.shape[1] == 2 else shares.argmax(axis=1)


@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(RegressorMixin, TreeEstimator):
    """A model of trees that predicts numbers."""

    def _by_output(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values if self.n_outputs_ > 1 else values[:, 0]

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The prediction for each row."""
        return self._by_output(self._values(X))
