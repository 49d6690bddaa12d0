"""Boosting with histogram trees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._boosting import Boosting, BoostingClassifier, BoostingRegressor, Floats
from ._tree_base import Options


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
        """Columns of a pandas frame that name their categories in words become codes."""
        is_frame = hasattr(X, "iloc") and X.ndim == 2
        if reset:
            self._categorical = self._find_categorical(X if is_frame else None)
            listed = [at for at in self._categorical if is_frame and 0 <= at < X.shape[1]]
            levels = {at: X.iloc[:, at].astype("category").cat.categories for at in listed}
            self._words = {at: of.tolist() for at, of in levels.items() if of.dtype.kind == "O"}
        words = getattr(self, "_words", {})
        if is_frame and words and X.shape[1] > max(words):
            X = X.copy(deep=False)
            for at, known in words.items():
                codes = X.iloc[:, at].astype("category").cat.set_categories(known).cat.codes
                X.isetitem(at, codes.where(codes >= 0))
        X = super()._check_samples(X, reset=reset)
        if reset and np.asarray(self.categorical_features).dtype == bool:
            size, features = np.size(self.categorical_features), X.shape[1]
            if size != features:
                raise ValueError(
                    f"`categorical_features` has {size} flags, but expected {features}"
                )
        return X

    def _find_categorical(self, frame: Any) -> list[int]:
        given = self.categorical_features
        if given is None or (isinstance(given, str) and given == "from_dtype"):
            dtypes = [] if given is None or frame is None else frame.dtypes
            return [at for at, dtype in enumerate(dtypes) if dtype.name == "category"]
        given = np.asarray(given)
        match given.dtype.kind if given.ndim == 1 else None:
            case "b":
                return [int(at) for at in np.flatnonzero(given)]
            case "U" | "O":
                return self._indices(given.tolist(), [] if frame is None else frame.columns)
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
