"""Target encoding."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_consistent_length, column_or_1d

from . import _native
from ._categories import Factors, factorize
from ._estimator import Estimator
from ._fitted import ReadOnly
from ._tables import Column, as_array, read_values


def _codes(factors: list[Factors], categories: list[NDArray[Any]]) -> NDArray[np.int32]:
    """Each row's index among its column's categories, or -1."""
    codes = np.empty((len(factors[0].rows), len(factors)), np.int32, order="F")
    for of, known, column in zip(factors, categories, codes.T, strict=True):
        of.codes(known, out=column)
    return codes


class TargetEncoder(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """Encodes each category by its targets' mean, shrunk towards the mean of all.

    The parameters are scikit-learn's. `shuffle` and `random_state`, which it deprecates, apply to
    an integer `cv`. `fit_transform` encodes each row by the other folds, so it differs from `fit`
    and then `transform`.
    """

    _kind = "TargetEncoder"
    classes_: Any
    encodings_ = ReadOnly()
    target_mean_ = ReadOnly()

    def __init__(
        self,
        categories: Any = "auto",
        target_type: str = "auto",
        smooth: float | str = "auto",
        cv: Any = 5,
        shuffle: bool = True,
        random_state: Any = None,
    ) -> None:
        self.categories = categories
        self.target_type = target_type
        self.smooth = smooth
        self.cv = cv
        self.shuffle = shuffle
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _factors(self, X: Any, *, reset: bool) -> list[Factors]:
        return factorize(self._columns(X, reset=reset), self._control())

    def _targets(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError("TargetEncoder requires y to be passed, but the target y is None")
        y = as_array("y", y)
        kind = type_of_target(y, input_name="y") if self.target_type == "auto" else self.target_type
        if kind not in ("continuous", "binary", "multiclass"):
            raise ValueError(
                f"Unknown label type: {kind!r}; expected continuous, binary or multiclass"
            )
        self.target_type_, self.classes_, y = kind, None, column_or_1d(y, warn=True)
        if kind == "continuous":
            return np.asarray(y, dtype=np.float32 if y.dtype == np.float32 else np.float64)
        (factors,) = factorize([Column(y)], self._control())
        self.classes_ = factors.categories()
        return factors.codes(self.classes_).view(np.uint32)

    def _folds(self, X: Any, y: NDArray[Any], groups: Any) -> NDArray[Any]:
        classes = None if self.classes_ is None else y
        if isinstance(self.cv, Integral) and groups is None:
            seed = self._seed() if self.shuffle else None
            return _native.deal_folds(len(y), classes, max(int(self.cv), 0), seed)
        folds, seen = np.zeros(len(y), np.uint32), np.zeros(len(y), int)
        splitter = check_cv(self.cv, y, classifier=classes is not None)
        for fold, (training, held_out) in enumerate(splitter.split(X, y, groups)):
            folds[held_out] = fold
            seen[held_out] += 1 if len(training) + len(held_out) == len(y) else 2
        if (seen != 1).any():
            raise ValueError("`cv` must hold out each row once, and train on all the others")
        return folds

    def _fit(self, X: Any, y: Any, groups: Any, *, is_cross_fitted: bool) -> Any:
        factors, targets = self._factors(X, reset=True), self._targets(y)
        check_consistent_length(factors[0].rows, targets)
        if isinstance(self.categories, str) and self.categories == "auto":
            self.categories_ = [of.categories() for of in factors]
        elif len(self.categories) == len(factors) and not isinstance(self.categories, str):
            self.categories_ = [read_values(known) for known in self.categories]
        else:
            raise ValueError(f"`categories` must be 'auto' or {len(factors)} lists, one a feature")
        classes = len(self.classes_) if self.target_type_ == "multiclass" else None
        self._model, encoded = _native.fit_target_encoder(
            _codes(factors, self.categories_),
            targets,
            self._folds(X, targets, groups) if is_cross_fitted else None,
            [len(known) for known in self.categories_],
            classes,
            None if self.smooth == "auto" else float(self.smooth),
            self._control(),
        )
        columns = _native.describe_target_encoder(self._model)
        means = np.array([column[-1] for column in columns[: classes or 1]])
        self.__dict__.update(
            encodings_=[column[:-1] for column in columns],
            target_mean_=means if classes else means[0],
        )
        return encoded

    def fit(self, X: Any, y: Any) -> Self:
        """Learns the encodings from all rows."""
        self._fit(X, y, None, is_cross_fitted=False)
        return self

    def fit_transform(self, X: Any, y: Any, *, groups: Any = None) -> Any:
        """Fits, and encodes each row by the rows of the other folds. `groups` goes to `cv`."""
        return self._fit(X, y, groups, is_cross_fitted=True)

    def transform(self, X: Any) -> NDArray[Any]:
        """The encoding of each category; an unseen one gets `target_mean_`."""
        self._check_fitted()
        codes = _codes(self._factors(X, reset=False), self.categories_)
        return _native.transform_target_encoder(self._model, codes, self._control())

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The features' names, each with every class's if there are more than two."""
        names: NDArray[Any] = super().get_feature_names_out(input_features)
        if self.target_type_ != "multiclass":
            return names
        return np.array([f"{name}_{label}" for name in names for label in self.classes_], object)
