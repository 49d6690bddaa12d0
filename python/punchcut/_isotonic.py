"""Isotonic regression."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin, TransformerMixin
from sklearn.isotonic import check_increasing
from sklearn.utils.validation import check_array

from . import _native
from ._estimator import ALL_THREADS, Estimator, check_weights
from ._fitted import ReadOnly
from ._tables import as_array


def _column(name: str, values: Any) -> NDArray[Any]:
    # The general checks take longer than a fit to a thousand values does.
    if (
        type(values) is np.ndarray
        and values.dtype in (np.float64, np.float32)
        and values.ndim == 1
        and len(values)
    ):
        return values
    array: NDArray[Any] = check_array(
        as_array(name, values),
        ensure_2d=False,
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
        input_name=name,
    )
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"`{name}` is of shape {array.shape}, but expected a 1d array or one column"
        )
    return array.reshape(-1)


def isotonic_regression(
    y: Any,
    *,
    sample_weight: Any = None,
    y_min: float | None = None,
    y_max: float | None = None,
    increasing: bool = True,
) -> NDArray[Any]:
    """The monotonic sequence nearest to `y`, in linear time."""
    y = _column("y", y)
    weights, limits = check_weights(sample_weight, len(y)), (bool(increasing), y_min, y_max)
    return _native.fit_isotonic_sequence(y, weights, limits, ALL_THREADS)


class IsotonicRegression(RegressorMixin, TransformerMixin, Estimator):
    """A monotonic, piecewise linear function of one feature, with scikit-learn's parameters."""

    _kind = "IsotonicRegression"
    X_max_ = ReadOnly()
    X_min_ = ReadOnly()
    X_thresholds_ = ReadOnly()
    increasing_ = ReadOnly()
    y_thresholds_ = ReadOnly()

    def __init__(
        self,
        *,
        y_min: float | None = None,
        y_max: float | None = None,
        increasing: bool | str = True,
        out_of_bounds: str = "nan",
    ) -> None:
        self.y_min = y_min
        self.y_max = y_max
        self.increasing = increasing
        self.out_of_bounds = out_of_bounds

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits `y` as a function of `X`."""
        if self.increasing not in (True, False, "auto"):
            raise ValueError(f"`increasing` is {self.increasing!r}, but expected a bool or 'auto'")
        X, y = _column("X", X), _column("y", y)
        increasing = bool(check_increasing(X, y) if self.increasing == "auto" else self.increasing)
        weights, limits = check_weights(sample_weight, len(y)), (increasing, self.y_min, self.y_max)
        self._model = _native.fit_isotonic(X, y, weights, limits, self._control())
        knots, levels = _native.describe_isotonic(self._model)
        self.__dict__.update(
            increasing_=increasing,
            X_thresholds_=knots,
            y_thresholds_=levels,
            X_min_=knots[0],
            X_max_=knots[-1],
        )
        return self

    def predict(self, T: Any) -> NDArray[Any]:
        """The function at each of `T`."""
        self._check_fitted()
        return _native.predict_isotonic(
            self._model, _column("T", T), self.out_of_bounds, self._control()
        )

    def transform(self, T: Any) -> NDArray[Any]:
        """As `predict`."""
        return self.predict(T)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The name of the one output."""
        self._check_fitted()
        return np.asarray(["isotonicregression0"], dtype=object)
