"""Neighbours, clustering, isotonic regression and target encoding, on two threads."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import cluster, datasets, isotonic, neighbors, preprocessing
from sklearn.metrics import adjusted_rand_score

import punchcut

from clustering_wide import Calls, wide_cases
from harness import OURS, Case, Settings

__all__ = ["cases", "wide_cases"]

THREADS = 2


def blobs(rows: int, features: int, centers: int, seed: int) -> Any:
    return datasets.make_blobs(rows, features, centers=centers, cluster_std=4, random_state=seed)[0]


def kmeans(features: int, k: int, dtype: Any, is_seeded: bool, rows: int, seed: int) -> Calls:
    from sklearnex import cluster as onedal

    X = np.random.default_rng(seed).normal(size=(rows, features)).astype(dtype)
    start = {"random_state": seed} if is_seeded else {"init": X[:k]}
    modules = {OURS: punchcut, "scikit-learn": cluster, "oneDAL": onedal}

    def fit(module: Any) -> Any:
        return module.KMeans(k, n_init=1, max_iter=20, tol=0, **start).fit(X).inertia_

    return {name: partial(fit, module) for name, module in modules.items()}


def nearest(features: int, dtype: Any, metric: str, rows: int, seed: int) -> Calls:
    import faiss
    from sklearnex import neighbors as onedal

    X, queries = np.split(
        np.random.default_rng(seed).normal(size=(rows + rows // 5, features)).astype(dtype), [rows]
    )

    def search(module: Any) -> Any:
        return (
            module.NearestNeighbors(n_neighbors=10, metric=metric, n_jobs=THREADS)
            .fit(X)
            .kneighbors(queries)[1]
        )

    calls: Calls = {OURS: partial(search, punchcut), "scikit-learn": partial(search, neighbors)}
    if dtype == np.float32:
        calls["faiss"] = lambda: faiss.knn(queries, X, 10)[1]
    elif metric == "euclidean":
        calls["oneDAL"] = partial(search, onedal)
    return calls


def density(features: int, eps: float, rows: int, seed: int) -> Calls:
    import dbscan

    X = datasets.make_blobs(rows, features, centers=20, random_state=seed)[0]
    calls: Calls = {
        OURS: lambda: punchcut.DBSCAN(eps, min_samples=10).fit(X).labels_,
        "scikit-learn": lambda: cluster.DBSCAN(eps, min_samples=10, n_jobs=THREADS).fit(X).labels_,
    }
    return calls | ({"dbscan": lambda: dbscan.DBSCAN(X, eps, 10)[0]} if features <= 3 else {})


def merging(linkage: str, is_constrained: bool, rows: int, seed: int) -> Calls:
    X = blobs(rows, 16, 10, seed)
    graph = (
        punchcut.NearestNeighbors(n_neighbors=10).fit(X).kneighbors_graph()
        if is_constrained
        else None
    )

    def fit(module: Any) -> Any:
        return (
            module.AgglomerativeClustering(10, linkage=linkage, connectivity=graph).fit(X).labels_
        )

    return {OURS: partial(fit, punchcut), "scikit-learn": partial(fit, cluster)}


def monotonic(is_function: bool, rows: int, seed: int) -> Calls:
    rng = np.random.default_rng(seed)
    x = rng.random(rows) if is_function else np.linspace(0, 1, rows)
    y = x + rng.normal(scale=0.3, size=rows)

    def fit(module: Any) -> Any:
        return (
            module.IsotonicRegression().fit(x, y).predict(x[:100])
            if is_function
            else module.isotonic_regression(y)
        )

    return {OURS: partial(fit, punchcut), "scikit-learn": partial(fit, isotonic)}


def encoding(rows: int, seed: int) -> Calls:
    rng = np.random.default_rng(seed)
    X = rng.integers(1000, size=(rows, 10))
    y = np.sin(X).sum(axis=1) + rng.normal(size=rows)

    def fit(module: Any) -> Any:
        encoder = module.TargetEncoder()
        encoder.fit_transform(X, y)
        return np.concatenate(encoder.encodings_)

    return {OURS: partial(fit, punchcut), "scikit-learn": partial(fit, preprocessing)}


def close(tolerance: float) -> Callable[[Any, Any], None]:
    return lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=1e-9)


def same_clusters(ours: Any, theirs: Any) -> None:
    # `dbscan` gives a border row to any cluster that reaches it.
    assert adjusted_rand_score(ours, theirs) > 0.99


def same_neighbors(ours: Any, theirs: Any) -> None:
    # The peers' float32 swaps a few neighbours that are almost equally far.
    assert np.mean(ours == theirs) > 0.999


def cases(settings: Settings) -> Iterator[Case]:
    table: list[tuple[str, int, Callable[..., Calls], Callable[[Any, Any], None]]] = [
        (
            "k-means, 32 features, k = 64",
            200_000,
            partial(kmeans, 32, 64, np.float64, False),
            close(1e-6),
        ),
        ("k-means, float32", 200_000, partial(kmeans, 32, 64, np.float32, False), close(1e-3)),
        (
            "k-means++, 32 features, k = 64",
            100_000,
            partial(kmeans, 32, 64, np.float64, True),
            close(0.01),
        ),
        (
            "k-means, 2 features, k = 8",
            500_000,
            partial(kmeans, 2, 8, np.float64, False),
            close(1e-6),
        ),
        (
            "k-means, 500 features, k = 10",
            10_000,
            partial(kmeans, 500, 10, np.float64, False),
            close(1e-6),
        ),
        (
            "10 nearest, 32 features",
            50_000,
            partial(nearest, 32, np.float64, "euclidean"),
            same_neighbors,
        ),
        (
            "10 nearest, float32",
            50_000,
            partial(nearest, 32, np.float32, "euclidean"),
            same_neighbors,
        ),
        (
            "10 nearest, 3 features",
            200_000,
            partial(nearest, 3, np.float64, "euclidean"),
            same_neighbors,
        ),
        (
            "10 nearest, 500 features",
            10_000,
            partial(nearest, 500, np.float64, "euclidean"),
            same_neighbors,
        ),
        (
            "10 nearest, Manhattan",
            10_000,
            partial(nearest, 32, np.float64, "manhattan"),
            same_neighbors,
        ),
        ("10 nearest, cosine", 10_000, partial(nearest, 32, np.float64, "cosine"), same_neighbors),
        ("DBSCAN, 3 features", 50_000, partial(density, 3, 0.5), same_clusters),
        ("DBSCAN, 3 features, dense", 50_000, partial(density, 3, 1.2), same_clusters),
        ("DBSCAN, 20 features", 20_000, partial(density, 20, 4.5), same_clusters),
        *(
            (f"{linkage} linkage", 8_000, partial(merging, linkage, False), same_clusters)
            for linkage in ("ward", "average", "complete", "single")
        ),
        ("ward linkage on a graph", 8_000, partial(merging, "ward", True), same_clusters),
        ("isotonic sequence", 2_000_000, partial(monotonic, False), close(1e-9)),
        ("isotonic function", 1_000_000, partial(monotonic, True), close(1e-9)),
        ("target encoding, 10 features", 500_000, encoding, close(1e-9)),
    ]
    for name, usual, prepare, agree in table:
        for rows in settings.sizes or [usual]:
            yield Case(
                f"{name}, {rows:,} rows", THREADS, partial(prepare, rows, settings.seed), agree
            )
