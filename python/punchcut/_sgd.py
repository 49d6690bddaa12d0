"""Stochastic gradient descent."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from . import loss as losses
from ._linear import LinearClassifier, LinearEstimator, LinearRegressor
from ._probabilities import has_probabilities
from ._targets import check_targets

#: Each makes a loss from `epsilon`.
_REGRESSION_LOSSES: Mapping[str, Callable[[float], losses.Loss]] = {
    "squared_error": lambda _: losses.HalfSquaredError(),
    "huber": losses.Huber,
    "epsilon_insensitive": losses.EpsilonInsensitive,
    "squared_epsilon_insensitive": losses.SquaredEpsilonInsensitive,
}
_CLASSIFICATION_LOSSES: Mapping[str, Callable[[float], losses.Loss]] = {
    "hinge": lambda _: losses.Hinge(1.0),
    "log_loss": lambda _: losses.HalfBinomial(),
    "modified_huber": lambda _: losses.ModifiedHuber(),
    "squared_hinge": lambda _: losses.SquaredHinge(1.0),
    "perceptron": lambda _: losses.Hinge(0.0),
    **_REGRESSION_LOSSES,
}


class _SGD(LinearEstimator):
    _unit = "epoch"
    _losses: ClassVar[Mapping[str, Callable[[float], losses.Loss]]]

    def _options(self) -> dict[str, Any]:
        options = {**super()._options(), "random_state": self._seed()}
        if isinstance(name := options.get("loss"), str):
            if name not in self._losses:
                raise ValueError(
                    f"`loss` is {name!r}, but expected a loss or one of {list(self._losses)}"
                )
            options["loss"] = self._losses[name](self.epsilon)
        return options

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Fits the model to dense or sparse `X`, from `coef_init` and `intercept_init` if given."""
        coef: Any
        intercept: Any
        coef, intercept = self._start() or (None, None)
        coef = coef if coef_init is None else np.atleast_2d(coef_init)
        intercept = intercept if intercept_init is None else np.atleast_1d(intercept_init)
        if coef is None and intercept is None:
            return self._fit(X, y, sample_weight, None)
        coef = np.zeros((len(intercept), np.shape(X)[1])) if coef is None else coef
        intercept = np.zeros(len(coef)) if intercept is None else intercept
        return self._fit(X, y, sample_weight, (coef, intercept.tolist()))

    @property
    def t_(self) -> float:
        """The number of the next step."""
        return float(self._model.steps() + 1)


class _SGDClassifier(_SGD, LinearClassifier):
    _kind = "SgdClassifier"
    _losses = _CLASSIFICATION_LOSSES

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Runs one more epoch on a batch. The first call names all the `classes`."""
        earlier = getattr(self, "_model", None)
        X, y = self._check_samples(X, reset=earlier is None), check_targets(self, y)
        if earlier is None:
            if classes is None:
                raise ValueError("`classes` is None, but expected all classes on the first call")
            self._encode(np.asarray(classes))
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"`classes` is {classes!r}, but expected {self.classes_!r} as before")
        if not (is_known := np.isin(y, self.classes_)).all():
            raise ValueError(f"`y` has {y[~is_known][0]!r}, but expected one of {self.classes_!r}")
        indices = np.searchsorted(self.classes_, y).astype(np.uint32)
        return self._solve(X, indices, sample_weight, batch=(len(self.classes_), earlier))


class SGDClassifier(_SGDClassifier):
    """A linear classifier fitted by SGD, with scikit-learn's parameters.

    `loss` may be a loss object. `intercept_decay` multiplies the intercept's steps, on dense and
    sparse input alike; scikit-learn takes 1 on dense input and 0.01 on sparse.
    """

    def __init__(
        self,
        loss: Any = "hinge",
        *,
        penalty: str | None = "l2",
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 0.001,
        shuffle: bool = True,
        verbose: int = 0,
        epsilon: float = 0.1,
        n_jobs: int | None = None,
        random_state: Any = None,
        learning_rate: str = "optimal",
        eta0: float = 0.01,
        power_t: float = 0.5,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: Any = None,
        warm_start: bool = False,
        average: bool | int = False,
        intercept_decay: float = 1.0,
    ) -> None:
        self.loss = loss
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.epsilon = epsilon
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.eta0 = eta0
        self.power_t = power_t
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.average = average
        self.intercept_decay = intercept_decay

    @available_if(has_probabilities)
    def predict_proba(self, X: Any) -> NDArray[Any]:
        """The probability of each class."""
        return self._output("predict_proba", X)

    @available_if(has_probabilities)
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))


class Perceptron(_SGDClassifier):
    """The perceptron, with scikit-learn's parameters and `SGDClassifier`'s `intercept_decay`."""

    def __init__(
        self,
        *,
        penalty: str | None = None,
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 0.001,
        shuffle: bool = True,
        verbose: int = 0,
        eta0: float = 1.0,
        n_jobs: int | None = None,
        random_state: Any = 0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: Any = None,
        warm_start: bool = False,
        intercept_decay: float = 1.0,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.eta0 = eta0
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.intercept_decay = intercept_decay

    def _options(self) -> dict[str, Any]:
        own = {"loss": losses.Hinge(0.0), "learning_rate": "constant", "average": False}
        return {**super()._options(), **own}


class SGDRegressor(_SGD, LinearRegressor):
    """A linear regression fitted by SGD, with scikit-learn's parameters.

    `loss` may be a loss object, whose link `predict` then applies. `intercept_decay` is as in
    `SGDClassifier`.
    """

    _kind = "SgdRegressor"
    _losses = _REGRESSION_LOSSES

    def __init__(
        self,
        loss: Any = "squared_error",
        *,
        penalty: str | None = "l2",
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 0.001,
        shuffle: bool = True,
        verbose: int = 0,
        epsilon: float = 0.1,
        random_state: Any = None,
        learning_rate: str = "invscaling",
        eta0: float = 0.01,
        power_t: float = 0.25,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        warm_start: bool = False,
        average: bool | int = False,
        intercept_decay: float = 1.0,
    ) -> None:
        self.loss = loss
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.epsilon = epsilon
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.eta0 = eta0
        self.power_t = power_t
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.warm_start = warm_start
        self.average = average
        self.intercept_decay = intercept_decay

    @property
    def intercept_(self) -> Any:
        """The intercept, in an array of one."""
        return self._parameters()[1]

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Runs one more epoch on a batch."""
        earlier = getattr(self, "_model", None)
        X = self._check_samples(X, reset=earlier is None)
        return self._solve(
            X, self._encode(check_targets(self, y)), sample_weight, batch=(0, earlier)
        )
