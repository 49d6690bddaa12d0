"""What both kinds of boosting share, and boosting with exact trees."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from . import loss as losses
from ._probabilities import has_probabilities
from ._tree_base import Classifier, Options, Regressor, TreeEstimator

Floats = NDArray[np.float64]


@dataclass(kw_only=True, repr=False, eq=False)
class Boosting(TreeEstimator):
    """A sum of trees, each fitted to the derivatives of a loss."""

    learning_rate: float = 0.1
    subsample: float = 1.0
    validation_fraction: float | None = 0.1
    warm_start: bool = False

    _unit = "round"
    _has_many_outputs = False
    #: Makes the loss of each name from the estimator; None leaves it to the native model.
    _losses: ClassVar[Mapping[str, Callable[[Any], losses.Loss | None]]]

    def _options(self) -> Options:
        options = super()._options()
        loss = options.pop("loss")
        if loss != "huber":
            options.pop("alpha", None)
        if isinstance(loss, str):
            if loss not in self._losses:
                names = ", ".join(self._losses)
                raise ValueError(f"`loss` is {loss!r}, but expected a loss, or one of {names}")
            loss = self._losses[loss](self)
        elif loss is None:
            raise ValueError("`loss` is None, but expected a loss, or the name of one")
        return options if loss is None else {**options, "loss": loss}

    def _class_names(self) -> None:
        return None

    def _history(self) -> list[Floats]:
        """The baseline, and the training and validation losses."""
        self._check_fitted()
        history: list[Floats] = self._model.history()
        return history

    @property
    def n_trees_per_iteration_(self) -> int:
        """1, or the number of classes if there are more than two."""
        return len(self._history()[0])

    def _rounds(self) -> int:
        per_round = self.n_trees_per_iteration_
        return len(self._model) // per_round

    def _stages(self, X: Any) -> Iterator[Floats]:
        X = self._check_samples(X, reset=False)
        raw = self._history()[0]
        for index in range(self._rounds()):
            raw = raw + self._model.round(index, X, self._control())
            yield raw

    def _link(self, raw: Floats) -> Floats:
        linked: Floats = self._model.link(raw, self._control())
        return linked


@dataclass(kw_only=True, repr=False, eq=False)
class BoostingClassifier(Boosting, Classifier):
    """Boosting for classes."""

    loss: Any = "log_loss"

    _losses: ClassVar[Mapping[str, Callable[[Any], losses.Loss | None]]] = {
        "log_loss": lambda _: None,
        "exponential": lambda _: losses.Exponential(),
    }

    def _decide(self, raw: Floats) -> Any:
        return self.classes_[raw.argmax(axis=1) if raw.shape[1] > 1 else (raw[:, 0] > 0) * 1]

    def decision_function(self, X: Any) -> Floats:
        """The raw predictions: one for each row with two classes, and otherwise one a class."""
        return _squeezed(self._values(X))

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row."""
        return self._decide(self._values(X))

    @available_if(has_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class."""
        return self._link(self._values(X))

    @available_if(has_probabilities)
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        return super().predict_log_proba(X)

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """`decision_function` after each round."""
        return (_squeezed(raw).copy() for raw in self._stages(X))

    def staged_predict(self, X: Any) -> Iterator[Any]:
        """`predict` after each round."""
        return map(self._decide, self._stages(X))

    @available_if(has_probabilities)
    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """`predict_proba` after each round."""
        return map(self._link, self._stages(X))


def _squeezed(raw: Floats) -> Floats:
    return raw if raw.shape[1] > 1 else raw[:, 0]


@dataclass(kw_only=True, repr=False, eq=False)
class BoostingRegressor(Boosting, Regressor):
    """Boosting for numbers."""

    loss: Any = "squared_error"

    _losses: ClassVar[Mapping[str, Callable[[Any], losses.Loss | None]]] = {
        "squared_error": lambda _: None,
        "absolute_error": lambda _: losses.AbsoluteError(),
        "poisson": lambda _: losses.HalfPoisson(),
        "gamma": lambda _: losses.HalfGamma(),
        "quantile": lambda self: losses.Pinball(self._quantile()),
        "huber": lambda _: None,
    }

    def predict(self, X: Any) -> Floats:
        """The prediction for each row."""
        return self._link(self._values(X))[:, 0]

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """`predict` after each round."""
        return (self._link(raw)[:, 0] for raw in self._stages(X))


@dataclass(kw_only=True, repr=False, eq=False)
class _Exact(Boosting):
    n_estimators: int = 100
    max_depth: int | None = 3
    n_iter_no_change: int | None = None
    tol: float = 1e-4
    init: Any = None

    _fixed_parameters: ClassVar[Mapping[str, Any]] = {"init": None}

    def _options(self) -> Options:
        options = super()._options()
        if self.n_iter_no_change is None:
            del options["n_iter_no_change"]
        return {**options, "early_stopping": self.n_iter_no_change is not None}

    @property
    def n_estimators_(self) -> int:
        """The number of rounds that were run."""
        return self._rounds()

    @property
    def train_score_(self) -> Floats:
        """The mean training loss after each round."""
        return self._history()[1][1:]


@dataclass(kw_only=True, repr=False, eq=False)
class GradientBoostingClassifier(_Exact, BoostingClassifier):
    """Boosted exact trees that predict classes. Parameters are scikit-learn's.

    `loss` is "log_loss", "exponential", or a loss for classes from `punchcut.loss` or your own
    extension.
    """

    _kind = "GradientBoostingClassifier"


@dataclass(kw_only=True, repr=False, eq=False)
class GradientBoostingRegressor(_Exact, BoostingRegressor):
    """Boosted exact trees that predict numbers. Parameters are scikit-learn's.

    `loss` is "squared_error", "absolute_error", "poisson", "gamma", "huber" or "quantile" (the
    last two at the quantile `alpha`), or a loss from `punchcut.loss` or your own extension.
    """

    alpha: float = 0.9

    _kind = "GradientBoostingRegressor"

    def _quantile(self) -> float:
        return self.alpha
