"""Each method of the clustering subject's models, on each of the shared shapes."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors

import punchcut

from harness import OURS, Case, Settings
from shapes import Data, Shape, shapes

Calls = dict[str, Callable[[], Any]]
CLUSTERS = 16
QUERIES = 500
#: The peers take seconds beyond these many rows, so the real data is cut short there.
MOST_ROWS = {"DBSCAN": 15_000, "linkage": 3000}


def models(path: str, *, with_onedal: bool = False, **options: Any) -> dict[str, Any]:
    module, name = path.split(".")
    homes = {OURS: punchcut, "scikit-learn": import_module(f"sklearn.{module}")}
    if with_onedal:
        homes["oneDAL"] = import_module(f"sklearnex.{module}")
    return {peer: getattr(home, name)(**options) for peer, home in homes.items()}


def each(run: Callable[[Any], Any], estimators: dict[str, Any]) -> Calls:
    return {peer: partial(run, model) for peer, model in estimators.items()}


def reach(x: Any) -> float:
    """A radius within which a usual row has ten others, and on which no tie lies."""
    queries = x[:: max(x.shape[0] // 50, 1)]
    return 1.001 * float(np.median(NearestNeighbors().fit(x).kneighbors(queries, 11)[0][:, -1]))


def applied(estimators: dict[str, Any], method: str, fit: tuple[Any, ...], x: Any) -> Calls:
    """The calls of a fitted model's method."""
    if method == "one row":
        method, x = "predict" if hasattr(estimators[OURS], "predict") else "transform", x[:1]
    return {
        peer: partial(getattr(model.fit(*fit), method), x) for peer, model in estimators.items()
    }


def kmeans(method: str, data: Data) -> Calls:
    x, is_dense = data.x, not sparse.issparse(data.x)
    options = {"n_clusters": CLUSTERS, "max_iter": 10, "tol": 0, "random_state": 0}
    estimators = models("cluster.KMeans", with_onedal=is_dense, **options)
    if method == "fit":
        return each(lambda model: model.fit(x).inertia_, estimators)
    centers = estimators["scikit-learn"].fit(x).cluster_centers_
    fixed = {
        peer: clone(model).set_params(init=centers, max_iter=1)
        for peer, model in estimators.items()
    }
    return applied(fixed, method, (x,), x)


def bisecting(method: str, data: Data) -> Calls:
    x = data.x
    estimators = models("cluster.BisectingKMeans", n_clusters=8, max_iter=10, random_state=0)

    def run(model: Any) -> Any:
        return model.fit(x).inertia_ if method == "fit" else len(model.predict(x))

    return {peer: partial(run, model.fit(x)) for peer, model in estimators.items()}


def nearest(method: str, data: Data) -> Calls:
    x = data.x
    queries = 1.01 * x[: 1 if method == "one row" else QUERIES]
    # On the diamonds, oneDAL's tree misses a neighbour for a tenth of the queries.
    with_onedal = method != "radius" and not sparse.issparse(x) and x.shape[1] != 9

    def run(model: Any) -> Any:
        model.n_jobs = punchcut.get_num_threads()
        if method == "radius":
            return sum(map(len, model.radius_neighbors(queries)[1]))
        return (model if method == "one row" else model.fit(x)).kneighbors(queries)[0][:, -1]

    estimators = models("neighbors.NearestNeighbors", with_onedal=with_onedal, radius=reach(x))
    return {peer: partial(run, model.fit(x)) for peer, model in estimators.items()}


def density(method: str, data: Data) -> Calls:
    import dbscan

    x = data.x[: MOST_ROWS["DBSCAN"]]
    eps = reach(x)

    def run(model: Any) -> Any:
        model.n_jobs = punchcut.get_num_threads()
        return len(model.fit(x).core_sample_indices_)

    estimators = models("cluster.DBSCAN", eps=eps, min_samples=10)
    calls = each(run, estimators)
    if 2 <= x.shape[1] <= 4:
        calls["dbscan"] = lambda: dbscan.DBSCAN(x, eps, 10)[1].sum()
    return calls


def merging(linkage: str, data: Data) -> Calls:
    import fastcluster

    x = data.x[: MOST_ROWS["linkage"]]

    def run(model: Any) -> Any:
        return model.fit(x).distances_.sum()

    estimators = models("cluster.AgglomerativeClustering", linkage=linkage, compute_distances=True)
    # Without the matrix of distances it is faster only on few features.
    is_vector = linkage != "average" and x.shape[1] < 8
    peer = fastcluster.linkage_vector if is_vector else fastcluster.linkage
    calls = each(run, estimators)
    return calls | {"fastcluster": lambda: peer(x, linkage)[:, 2].sum()}


def monotonic(method: str, data: Data) -> Calls:
    x, y = data.x[:, -1], data.y.astype(data.x.dtype)
    if method == "sequence":
        homes = {OURS: punchcut, "scikit-learn": import_module("sklearn.isotonic")}
        return {peer: partial(home.isotonic_regression, x) for peer, home in homes.items()}
    estimators = models("isotonic.IsotonicRegression", out_of_bounds="clip")
    if method == "fit":
        return each(lambda model: model.fit(x, y).X_max_, estimators)
    return applied(estimators, method, (x, y), x)


def encoding(method: str, data: Data) -> Calls:
    x, estimators = data.x, models("preprocessing.TargetEncoder", target_type="continuous")
    # In place, so that the layout stays.
    x = x.copy() if x.flags.c_contiguous else x
    x[...] = np.round(8 * x)

    def run(model: Any) -> Any:
        model.fit_transform(x, data.y)
        return np.concatenate(model.encodings_)

    if method == "fit_transform":
        return each(run, estimators)
    return applied(estimators, method, (x, data.y), x)


def agree(tolerance: float, ours: Any, theirs: Any) -> None:
    """Almost all values are close; near ties may fall either way."""
    assert np.mean(np.isclose(ours, theirs, rtol=tolerance, atol=1e-4)) > 0.99, (ours, theirs)


#: The name, usual rows and features, calls, methods and tolerance. Seeds differ between the peers.
MODELS: list[tuple[str, int, int, Callable[[str, Data], Calls], list[str], float]] = [
    ("k-means", 5000, 16, kmeans, ["fit"], 0.25),
    ("k-means", 5000, 16, kmeans, ["predict", "transform", "one row"], 1e-3),
    ("bisecting", 3000, 16, bisecting, ["fit", "predict"], 0.5),
    ("neighbours", 4000, 16, nearest, ["fit and query", "radius", "one row"], 1e-3),
    ("DBSCAN", 1500, 16, density, ["fit"], 1e-3),
    ("linkage", 300, 16, merging, ["ward", "average", "single"], 0.02),
    ("isotonic", 10_000, 2, monotonic, ["sequence", "fit", "predict", "one row"], 1e-3),
    ("encoding", 3000, 4, encoding, ["fit_transform", "transform", "one row"], 1e-3),
]


def is_wanted(name: str, method: str, shape: Shape) -> bool:
    kind = shape.name.split()[0]
    if kind == "sparse" and name in ("linkage", "isotonic", "encoding"):
        return False
    if name == "isotonic" and kind in ("wide", "tall", "digits"):
        return False
    return method != "one row" or kind in ("tiny", "large", "wide", "sparse")


def prepare(calls: Callable[[str, Data], Calls], method: str, shape: Shape) -> Calls:
    return calls(method, shape.make())


def wide_cases(settings: Settings) -> Iterator[Case]:
    for name, rows, features, calls, methods, tolerance in MODELS:
        for method, shape, threads in product(
            methods, shapes(rows, features, settings.seed), (1, 2)
        ):
            if is_wanted(name, method, shape):
                is_cut = name in MOST_ROWS and shape.name.startswith("diamonds")
                yield Case(
                    f"{name}, {method}, {shape.name}"
                    + (f", first {MOST_ROWS[name]}" if is_cut else ""),
                    threads,
                    partial(prepare, calls, method, shape),
                    partial(agree, tolerance),
                    group=f"{name}, {method}",
                )
