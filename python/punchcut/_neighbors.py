"""Exact nearest neighbours."""

from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _native
from ._estimator import Estimator, check_count
from ._fitted import ReadOnly


def metric_name(metric: Any, p: Any) -> str:
    """The native name of scikit-learn's `metric` and `p`."""
    if metric != "minkowski":
        return str(metric)
    if p not in (None, 1, 2):
        raise ValueError(f"`p` is {p!r}, but punchcut supports only 1 and 2")
    return "manhattan" if p == 1 else "euclidean"


class NearestNeighbors(Estimator):
    """Finds the exact neighbours of points, as scikit-learn's class of this name does.

    The metrics are Euclidean, Manhattan and cosine. Results are always sorted by distance, and
    equal distances by index.
    """

    _kind = "NearestNeighbors"
    _sparse_formats = ("csr",)
    _fixed_parameters: ClassVar = {"leaf_size": 30, "metric_params": None}
    effective_metric_ = ReadOnly()
    n_samples_fit_ = ReadOnly()

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Copies and indexes the rows of `X`."""
        X, metric = self._check_samples(X, reset=True), metric_name(self.metric, self.p)
        with self._fitting() as control:
            self._model = _native.fit_neighbors(X, metric, self.algorithm, control)
        self.__dict__.update(n_samples_fit_=X.shape[0], effective_metric_=metric)
        return self

    def _find(self, X: Any, wanted: float) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        self._check_fitted()
        queries = None if X is None else self._check_samples(X, reset=False)
        return _native.query_neighbors(self._model, queries, wanted, self._control())

    def _count(self, n_neighbors: int | None) -> int:
        return check_count("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors)

    def _radius(self, radius: float | None) -> float:
        return float(self.radius if radius is None else radius)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and indices of each row's neighbours; without `X`, each fitted row's."""
        count = self._count(n_neighbors)
        _, indices, distances = self._find(X, count)
        indices, distances = indices.reshape(-1, count), distances.reshape(-1, count)
        return (distances, indices) if return_distance else indices

    def radius_neighbors(
        self,
        X: Any = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """As `kneighbors`, for all rows within `radius`: arrays of views into one array."""
        offsets, indices, distances = self._find(X, self._radius(radius))

        def ragged(values: NDArray[Any]) -> NDArray[Any]:
            parts = (values[start:stop] for start, stop in pairwise(offsets.tolist()))
            return np.fromiter(parts, dtype=object, count=len(offsets) - 1)

        return (ragged(distances), ragged(indices)) if return_distance else ragged(indices)

    def _graph(self, X: Any, wanted: float, mode: str) -> Any:
        if mode not in ("connectivity", "distance"):
            raise ValueError(f"`mode` is {mode!r}, but expected 'connectivity' or 'distance'")
        offsets, indices, distances = self._find(X, wanted)
        values = distances if mode == "distance" else np.ones_like(distances)
        return sparse.csr_matrix(
            (values, indices, offsets), (len(offsets) - 1, self.n_samples_fit_)
        )

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """`kneighbors` as a CSR matrix of ones or of distances."""
        return self._graph(X, self._count(n_neighbors), mode)

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: float | None = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """`radius_neighbors` as a CSR matrix of ones or of distances."""
        return self._graph(X, self._radius(radius), mode)
