"""Generalised linear models, and the sums of their objective."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import d2_tweedie_score
from sklearn.utils.metaestimators import available_if

from . import _native
from . import loss as losses
from ._linear import LinearClassifier, LinearRegressor
from ._probabilities import has_probabilities


class LogisticRegression(LinearClassifier):
    """Binary or multinomial logistic regression with an L2 penalty, with scikit-learn's parameters.

    `solver` is "lbfgs" or "newton-cholesky"; neither draws from `random_state`. `loss` may be a
    loss object to use in place of the log loss.
    """

    _kind = "LogisticRegression"
    _fixed_parameters: ClassVar[Mapping[str, Any]] = {
        "l1_ratio": 0.0,
        "dual": False,
        "intercept_scaling": 1,
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        l1_ratio: float = 0.0,
        dual: bool = False,
        tol: float = 0.0001,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: Any = None,
        random_state: Any = None,
        solver: str = "lbfgs",
        max_iter: int = 100,
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
        loss: Any = None,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.dual = dual
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.random_state = random_state
        self.solver = solver
        self.max_iter = max_iter
        self.verbose = verbose
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.loss = loss

    @property
    def n_iter_(self) -> Any:
        """The solver's steps, in an array of one."""
        return np.array([super().n_iter_])

    @available_if(has_probabilities)
    def predict_proba(self, X: Any) -> NDArray[Any]:
        """The probability of each class."""
        return self._output("predict_proba", X)

    @available_if(has_probabilities)
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))


class GLMRegressor(LinearRegressor):
    """Minimises the mean of any `loss` object plus `alpha / 2` times the squared coefficients.

    `predict` applies the loss's link. The default loss is half the squared error.
    """

    _kind = "GlmRegressor"

    def __init__(
        self,
        loss: Any = None,
        *,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "lbfgs",
        max_iter: int = 100,
        tol: float = 0.0001,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.loss = loss
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.verbose = verbose


class _Tweedie(LinearRegressor):
    _kind = "GlmRegressor"
    power: float

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "lbfgs",
        max_iter: int = 100,
        tol: float = 0.0001,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.power > 0
        return tags

    def _options(self) -> dict[str, Any]:
        link = getattr(self, "link", "log")
        if link not in ("auto", "identity", "log"):
            raise ValueError(f"`link` is {link!r}, but expected 'auto', 'identity' or 'log'")
        is_log = link == "log" or (link == "auto" and self.power > 0)
        loss = losses.HalfTweedie if is_log else losses.HalfTweedieIdentity
        return {**super()._options(), "loss": loss(self.power)}

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """D², the share of the deviance that the model explains."""
        return float(
            d2_tweedie_score(y, self.predict(X), sample_weight=sample_weight, power=self.power)
        )


class PoissonRegressor(_Tweedie):
    """A GLM for counts, with a log link and scikit-learn's parameters."""

    power = 1.0


class GammaRegressor(_Tweedie):
    """A GLM for positive targets, with a log link and scikit-learn's parameters."""

    power = 2.0


class TweedieRegressor(_Tweedie):
    """A GLM whose variance is a `power` of its mean, with scikit-learn's parameters."""

    def __init__(
        self,
        *,
        power: float = 0.0,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        link: str = "auto",
        solver: str = "lbfgs",
        max_iter: int = 100,
        tol: float = 0.0001,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.power = power
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.link = link
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.verbose = verbose


@dataclass(frozen=True)
class ObjectiveSums:
    """Weighted sums over some rows, with no penalty. Those of other rows are added with `+`."""

    weight: float
    value: float
    #: In the shape of the parameters.
    gradient: NDArray[Any]
    #: For the flattened parameters; None unless it was asked for.
    hessian: NDArray[Any] | None

    def __add__(self, other: "ObjectiveSums") -> "ObjectiveSums":
        if (own := self.gradient.shape) != other.gradient.shape:
            raise ValueError(f"`other` is of shape {other.gradient.shape}, but expected {own}")
        hessian = (
            None if self.hessian is None or other.hessian is None else self.hessian + other.hessian
        )
        return ObjectiveSums(
            self.weight + other.weight,
            self.value + other.value,
            self.gradient + other.gradient,
            hessian,
        )


def objective_sums(
    loss: Any,
    X: Any,
    y: ArrayLike,
    parameters: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    hessian: bool = False,
) -> ObjectiveSums:
    """A linear model's total `loss` on these rows, and its derivatives.

    `parameters` has the coefficients and then the intercept; for `HalfMultinomial`, a row a class.
    """
    weight, value, gradient, second = _native.objective_sums(
        loss, (X, y, sample_weight), np.atleast_2d(parameters), hessian
    )
    return ObjectiveSums(weight, value, gradient.reshape(np.shape(parameters)), second)
