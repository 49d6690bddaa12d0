"""The lasso and the elastic net."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._estimator import check_weights
from ._linear import LinearRegressor, warn_unless_converged
from ._targets import check_targets

_Path = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]


class ElasticNet(LinearRegressor):
    """Least squares with L1 and L2 penalties, for one target, with scikit-learn's parameters.

    `precompute=True` insists on a Gram matrix; otherwise one is used where it pays. `X` is never
    written to, whatever `copy_X` is.
    """

    _kind = "ElasticNet"
    _unit = "sweep"
    _sparse_formats = ("csc", "csr")

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: bool = False,
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 0.0001,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection
        self.verbose = verbose

    def _options(self) -> dict[str, Any]:
        seed = self._seed() if self.selection == "random" else None
        return {**super()._options(), "l1_ratio": self.l1_ratio, "random_state": seed}

    @property
    def dual_gap_(self) -> float:
        """A bound on how far the objective is above its least."""
        return float(self._model.alpha_and_gap()[1])


class Lasso(ElasticNet):
    """`ElasticNet` with only the L1 penalty."""

    l1_ratio = 1.0

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: bool = False,
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 0.0001,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection
        self.verbose = verbose


def enet_path(
    X: Any,
    y: Any,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    alphas: Any = 100,
    sample_weight: Any = None,
    coef_init: Any = None,
    **params: Any,
) -> _Path:
    """The alphas from the largest down, the coefficients (a column an alpha) and the duality gaps.

    `alphas` is a list, or the size of a grid that spans the factor `eps`. As in scikit-learn there
    is no intercept. `params` are `ElasticNet`'s, such as `tol` and `positive`.
    """
    if unused := {"alpha", "fit_intercept", "warm_start"} & set(params):
        raise TypeError(f"a path has no parameter {unused.pop()!r}")
    net = ElasticNet(l1_ratio=l1_ratio, fit_intercept=False, **params)
    X = net._check_samples(X, reset=True)
    data = (X, net._encode(check_targets(net, y)), check_weights(sample_weight, X.shape[0]))
    start = None if coef_init is None else (np.atleast_2d(coef_init), [0.0])
    options = {**net._options(), "alphas": alphas, "eps": eps, "start": start}
    with net._fitting("alpha") as control:
        models = _native.LinearModel.fit(net._kind, options, data, None, control)
    for model in models:
        warn_unless_converged(model)
    used, gaps = np.array([model.alpha_and_gap() for model in models]).T
    return used, np.column_stack([model.parameters()[0][0] for model in models]), gaps


def lasso_path(X: Any, y: Any, **params: Any) -> _Path:
    """`enet_path` with only the L1 penalty."""
    return enet_path(X, y, l1_ratio=1.0, **params)
