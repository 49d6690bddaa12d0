"""What the linear estimators share."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning

from . import _native
from ._estimator import Estimator, check_weights
from ._targets import check_targets, index_classes


class LinearEstimator(Estimator):
    """Fitted attributes are read-only copies of the native model's."""

    #: The kind of native model, and what its progress is counted in.
    _kind: ClassVar[str]
    _unit: ClassVar[str] = "step"
    _sparse_formats: ClassVar[tuple[str, ...]] = ("csr", "csc")

    @classmethod
    def _model_type(cls, stored: bytes) -> _native.LinearModel:
        return _native.LinearModel(cls._kind, stored)

    def _options(self) -> dict[str, Any]:
        """What the binding reads: the parameters, and what is made of them."""
        return dict(vars(self))

    def _encode(self, y: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(y, dtype=np.float64)

    def _start(self) -> Any:
        is_warm = self.warm_start and hasattr(self, "_model")
        return self._model.parameters() if is_warm else None

    def _fit(self, X: Any, y: Any, sample_weight: Any, start: Any) -> Self:
        X = self._check_samples(X, reset=True)
        return self._solve(X, self._encode(check_targets(self, y)), sample_weight, start=start)

    def _solve(
        self, X: Any, y: NDArray[Any], sample_weight: Any, start: Any = None, batch: Any = None
    ) -> Self:
        data = (X, y, check_weights(sample_weight, X.shape[0]))
        with self._fitting(self._unit) as control:
            options = {**self._options(), "start": start}
            (self._model,) = _native.LinearModel.fit(self._kind, options, data, batch, control)
        warn_unless_converged(self._model)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits the model to dense or sparse `X`."""
        return self._fit(X, y, sample_weight, self._start())

    def _output(self, method: str, X: Any) -> NDArray[Any]:
        X = self._check_samples(X, reset=False)
        output: NDArray[Any] = self._model.output(method, X, self._control())
        return output

    def _parameters(self) -> list[NDArray[np.float64]]:
        self._check_fitted()
        parameters = list(self._model.parameters())
        for part in parameters:
            part.flags.writeable = False
        return parameters

    @property
    def n_iter_(self) -> Any:
        """The epochs, solver steps or sweeps of the last fit."""
        return self._model.ending()[0]


class LinearRegressor(RegressorMixin, LinearEstimator):
    @property
    def coef_(self) -> Any:
        """One coefficient a feature."""
        return self._parameters()[0][0]

    @property
    def intercept_(self) -> Any:
        """The intercept."""
        return self._parameters()[1][0]

    def predict(self, X: Any) -> NDArray[Any]:
        """The prediction for each row."""
        return self._output("predict", X)


class LinearClassifier(ClassifierMixin, LinearEstimator):
    def _encode(self, y: NDArray[Any]) -> NDArray[Any]:
        self.classes_, indices = index_classes(y)
        return indices

    def _options(self) -> dict[str, Any]:
        options, given = super()._options(), self.class_weight
        if isinstance(given, dict):
            classes = self.classes_.tolist()
            # A fold may lack a class, but a key that leaves a class unnamed is a slip.
            if set(given) - set(classes) and set(classes) - set(given):
                raise ValueError(f"`class_weight` is for {list(given)}, but expected {classes}")
            options["class_weight"] = [given.get(label, 1.0) for label in classes]
        return options

    @property
    def coef_(self) -> NDArray[np.float64]:
        """A column a feature, and one row; from three classes on, a row a class."""
        return self._parameters()[0]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """One for each row of `coef_`."""
        return self._parameters()[1]

    def decision_function(self, X: Any) -> NDArray[Any]:
        """The raw predictions: one a row, or from three classes on, one a class."""
        raw = self._output("decision_function", X)
        return raw[:, 0] if raw.shape[1] == 1 else raw

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        indices = self._output("predict", X)
        labels: NDArray[Any] = self.classes_.take(indices)
        return labels


def warn_unless_converged(model: _native.LinearModel) -> None:
    if warning := model.ending()[1]:
        warnings.warn(warning, ConvergenceWarning, stacklevel=6)
