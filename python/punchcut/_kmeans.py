"""k-means, flat and bisecting."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from . import _native
from ._estimator import Estimator, check_count, check_weights
from ._fitted import ReadOnly


class _Centers(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    _fixed_parameters: ClassVar = {"algorithm": "lloyd"}
    _sparse_formats = ("csr",)
    cluster_centers_ = ReadOnly()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _options(self) -> dict[str, Any]:
        return {
            "n_clusters": check_count("n_clusters", self.n_clusters),
            "init": self.init,
            "n_init": None if self.n_init == "auto" else check_count("n_init", self.n_init),
            "max_iter": check_count("max_iter", self.max_iter),
            "tol": self.tol,
            "random_state": self._seed(),
            "bisecting_strategy": str(self.bisecting_strategy) if self._kind != "KMeans" else None,
        }

    def _fit(self, X: Any, sample_weight: Any, unit: str) -> int:
        """Returns the steps."""
        X = self._check_samples(X, reset=True)
        weights = check_weights(sample_weight, X.shape[0])
        with self._fitting(unit) as control:
            self._model = _native.fit_kmeans(X, weights, self._options(), control)
        centers, self.labels_, self.inertia_, steps = _native.describe_kmeans(self._model)
        self.__dict__.update(cluster_centers_=centers.astype(X.dtype), _n_features_out=len(centers))
        if (found := np.count_nonzero(np.bincount(self.labels_))) < len(centers):
            message = f"only {found} of {len(centers)} clusters have rows; X may have duplicates"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return steps

    def predict(self, X: Any) -> NDArray[Any]:
        """The cluster of each row."""
        X = self._check_samples(X, reset=False)
        return _native.predict_kmeans(self._model, X, self._control())

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The negative of the inertia of `X`."""
        X = self._check_samples(X, reset=False)
        weights = check_weights(sample_weight, X.shape[0])
        return _native.score_kmeans(self._model, X, weights, self._control())

    def transform(self, X: Any) -> NDArray[Any]:
        """The distance from each row to each centre."""
        X = self._check_samples(X, reset=False)
        return _native.transform_kmeans(self._model, X, self._control())


class KMeans(_Centers):
    """Lloyd's k-means, with scikit-learn's parameters. `X` is never changed."""

    _kind = "KMeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Clusters the rows of `X`."""
        self.n_iter_ = self._fit(X, sample_weight, "step")
        return self


class BisectingKMeans(_Centers):
    """Splits one cluster at a time by k-means, with scikit-learn's parameters."""

    _kind = "BisectingKMeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str = "random",
        n_init: int = 1,
        random_state: Any = None,
        max_iter: int = 300,
        verbose: int = 0,
        tol: float = 1e-4,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        bisecting_strategy: str = "biggest_inertia",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.verbose = verbose
        self.tol = tol
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.bisecting_strategy = bisecting_strategy

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Clusters the rows of `X`."""
        self._fit(X, sample_weight, "split")
        return self
