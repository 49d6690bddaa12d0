"""Boosting with histogram trees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._boosting import Boosting, BoostingClassifier, BoostingRegressor, Floats
from ._categories import factorize
from ._tables import Column, categorical_columns, column_names
from ._tree_base import Options
from ._values import is_missing, keys


def _are_floats(values: NDArray[Any]) -> bool:
    """Whether there are categories, and a finite float stands for each and for no other."""
    present = [key for key in keys(values) if key is not None]
    return bool(present) and all(isinstance(of, int | float) and abs(of) < 2**53 for of in present)


def _check_comparable(feature: int, values: NDArray[Any], known: NDArray[Any]) -> None:
    """Numbers for a feature of text would all be unseen, which nobody means."""
    is_text = len(known) > 0 and all(isinstance(category, str) for category in known)
    if is_text and values.dtype.kind in "iuf" and not np.isnan(values).all():
        raise ValueError(f"column {feature} of `X` is of numbers, but its categories are text")


@dataclass(kw_only=True, repr=False, eq=False)
class _Binned(Boosting):
    max_iter: int = 100
    max_leaf_nodes: int | None = 31
    min_samples_leaf: float = 20
    l2_regularization: float = 0.0
    max_features: float | str | None = 1.0
    max_bins: int = 255
    categorical_features: Any = "from_dtype"
    interaction_cst: Any = None
    early_stopping: bool | str = "auto"
    scoring: str = "loss"
    n_iter_no_change: int = 10
    tol: float = 1e-7

    _sparse_formats = ()
    _fixed_parameters: ClassVar[Mapping[str, Any]] = {"scoring": "loss"}

    def _options(self) -> Options:
        options = {**super()._options(), "categorical_features": self._categorical}
        if self.early_stopping == "auto":
            options["early_stopping"] = None
        groups = self.interaction_cst
        if np.iterable(groups) and not isinstance(groups, str):
            options["interaction_cst"] = [list(of) if np.iterable(of) else of for of in groups]
        return options

    def _check_samples(self, X: Any, *, reset: bool) -> Any:
        """The native model names categories by floats. Any others are replaced by codes."""
        self._begin(reset)
        if reset:
            self._categorical = self._find_categorical(X)
            #: The categories of each feature that is replaced by codes, in the order of those.
            self._words: dict[int, list[Any]] = {}
        is_floats = type(X) is np.ndarray and X.dtype in (np.float64, np.float32)
        if self._words or (reset and self._categorical and not is_floats):
            X = self._as_floats(self._coded(self._columns(X, reset=reset), reset))
        else:
            X = super()._check_samples(X, reset=reset)
        if reset and np.asarray(self.categorical_features).dtype == bool:
            size, features = np.size(self.categorical_features), X.shape[1]
            if size != features:
                raise ValueError(
                    f"`categorical_features` has {size} flags, but expected {features}"
                )
        return X

    def _coded(self, columns: list[Column], reset: bool) -> list[Column]:
        listed = list(self._words)
        if reset:
            # The native fit refuses an index that is out of range.
            listed = [at for at in range(len(columns)) if at in self._categorical]
        found = factorize([columns[at] for at in listed], self._control())
        for at, factors in zip(listed, found, strict=True):
            if reset and not _are_floats(factors.values):
                self._words[at] = [of for of in factors.categories() if not is_missing(of)]
            if at in self._words:
                known = np.fromiter(self._words[at], object)
                _check_comparable(at, factors.values, known)
                # Each row's code is its index here, and an unseen category's -1 makes it missing.
                codes = np.arange(len(known), dtype=np.min_scalar_type(len(known)))
                columns[at] = Column(codes, factors.codes(known))
        return columns

    def _find_categorical(self, X: Any) -> list[int]:
        given = self.categorical_features
        if given is None or (isinstance(given, str) and given == "from_dtype"):
            return [] if given is None else categorical_columns(X)
        given = np.asarray(given)
        match given.dtype.kind if given.ndim == 1 else None:
            case "b":
                return [int(at) for at in np.flatnonzero(given)]
            case "U" | "O":
                return self._indices(given.tolist(), column_names(X))
            case kind if kind in ("i", "u") or given.size == 0:
                return [int(at) for at in given]
        raise ValueError(
            f"`categorical_features` is {self.categorical_features!r}, "
            "but expected 'from_dtype', None, or a list of indices, names or flags"
        )

    @property
    def n_iter_(self) -> int:
        """The number of rounds that were run."""
        return self._rounds()

    @property
    def do_early_stopping_(self) -> bool:
        """Whether the fit could stop early."""
        return len(self.train_score_) > 0

    @property
    def train_score_(self) -> Floats:
        """The negative training loss before the first round and after each, if stopping early."""
        return -self._history()[1]

    @property
    def validation_score_(self) -> Floats:
        """The same on the rows held out; empty if there were none."""
        return -self._history()[2]

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Which features are categorical; None if none is."""
        flags = np.isin(np.arange(self.n_features_in_), self._categorical)
        return flags if flags.any() else None


@dataclass(kw_only=True, repr=False, eq=False)
class HistGradientBoostingClassifier(_Binned, BoostingClassifier):
    """Boosted histogram trees that predict classes. Parameters are scikit-learn's.

    `loss` is "log_loss", "exponential", or a loss for classes from `punchcut.loss` or your own
    extension.
    """

    loss: Any = field(default="log_loss", kw_only=False)

    _kind = "HistGradientBoostingClassifier"


@dataclass(kw_only=True, repr=False, eq=False)
class HistGradientBoostingRegressor(_Binned, BoostingRegressor):
    """Boosted histogram trees that predict numbers. Parameters are scikit-learn's.

    `loss` is "squared_error", "absolute_error", "poisson", "gamma", "huber" or "quantile" (the
    last two at `quantile`), or a loss from `punchcut.loss` or your own extension.
    """

    loss: Any = field(default="squared_error", kw_only=False)
    quantile: float | None = None

    _kind = "HistGradientBoostingRegressor"

    def _quantile(self) -> float:
        if self.quantile is None:
            raise ValueError(f"`quantile` is None, but expected a number for {self.loss!r}")
        return self.quantile

    def _options(self) -> Options:
        options = super()._options()
        return {**options, "alpha": self._quantile()} if self.loss == "huber" else options
