"""Clustering by density and by merging."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import ClusterMixin

from . import _native
from ._estimator import Estimator, check_count, check_weights
from ._neighbors import metric_name


class DBSCAN(ClusterMixin, Estimator):
    """Density-based clustering in memory linear in the rows, with scikit-learn's parameters."""

    _kind = "Dbscan"
    _sparse_formats = ("csr",)
    _fixed_parameters: ClassVar = {"leaf_size": 30, "metric_params": None}

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: str = "euclidean",
        metric_params: None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Clusters the rows of `X`; noise gets the label -1."""
        X, metric = self._check_samples(X, reset=True), metric_name(self.metric, self.p)
        weights, least = (
            check_weights(sample_weight, X.shape[0]),
            check_count("min_samples", self.min_samples),
        )
        with self._fitting() as control:
            self._model = _native.fit_dbscan(
                X, weights, self.eps, least, metric, self.algorithm, control
            )
        self.labels_, is_core = _native.describe_dbscan(self._model)
        self.core_sample_indices_ = np.flatnonzero(is_core)
        self.components_ = X[is_core] if sparse.issparse(X) else X.compress(is_core, axis=0)
        return self


class AgglomerativeClustering(ClusterMixin, Estimator):
    """Hierarchical clustering with scikit-learn's parameters.

    It always builds the whole tree, and always has `distances_`.
    """

    _kind = "AgglomerativeClustering"
    _fixed_parameters: ClassVar = {"memory": None}

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str = "euclidean",
        memory: None = None,
        connectivity: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances

    def _edges(self, X: NDArray[Any]) -> NDArray[Any] | None:
        if self.connectivity is None:
            return None
        graph = sparse.coo_matrix(
            self.connectivity(X) if callable(self.connectivity) else self.connectivity
        )
        if graph.shape != (len(X), len(X)):
            raise ValueError(f"`connectivity` is of shape {graph.shape}, but X has {len(X)} rows")
        return np.column_stack(graph.nonzero()).astype(np.uint32).ravel()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Builds the tree, and cuts it at `n_clusters` or at `distance_threshold`."""
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError("exactly one of `n_clusters` and `distance_threshold` must be None")
        if self.compute_full_tree not in ("auto", True):
            raise ValueError(
                f"`compute_full_tree` is {self.compute_full_tree!r}, but punchcut always does"
            )
        X = self._check_samples(X, reset=True)
        count = None if self.n_clusters is None else check_count("n_clusters", self.n_clusters)
        with self._fitting() as control:
            model = _native.fit_agglomerative(
                X, self._edges(X), self.linkage, str(self.metric), control
            )
        tree = _native.describe_agglomerative(model, count, self.distance_threshold)
        self.n_clusters_, self.labels_, children, self.distances_, self.n_connected_components_ = (
            tree
        )
        self._model, self.children_, self.n_leaves_ = model, children.reshape(-1, 2), len(X)
        if self.n_connected_components_ > 1:
            message = (
                f"`connectivity` has {self.n_connected_components_} components; they were linked"
            )
            warnings.warn(message, stacklevel=3)
        return self
