"""Neighbours, clustering, isotonic regression and target encoding, beside scikit-learn's."""

import _thread
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster, datasets, isotonic, neighbors, preprocessing
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import KFold, StratifiedKFold

import punchcut

from checks import assert_passes_checks, stored_copies

RNG = np.random.default_rng(0)
METRICS = ["euclidean", "manhattan", "cosine"]


def blobs(rows=500, features=3):
    return datasets.make_blobs(rows, features, centers=5, random_state=features)[0]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("features", [2, 40])
def test_neighbors(metric, features):
    X = blobs(features=features)
    ours, theirs = (m.NearestNeighbors(metric=metric).fit(X) for m in (punchcut, neighbors))
    for queries in (None, X[:7] + 0.5, np.asfortranarray(X[:60] * 1.1, np.float32)):
        (distances, indices), expected = ours.kneighbors(queries), theirs.kneighbors(queries)
        assert_array_equal(indices, expected[1])
        assert_allclose(distances, expected[0], atol=1e-6)
        radius = 1.001 * np.median(distances)
        found = ours.radius_neighbors(queries, radius)[1]
        expected = theirs.radius_neighbors(queries, radius, sort_results=True)[1]
        assert [list(row) for row in found] == [list(row) for row in expected]
        assert found[0].base is found[-1].base is not None
    assert (ours.kneighbors_graph() != theirs.kneighbors_graph()).nnz == 0


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("max_iter", [2, 300])
def test_kmeans_from_the_same_centres(weighted, max_iter):
    X, weights = blobs(2000, 20), RNG.uniform(0.5, 2, 2000) if weighted else None
    init = np.vstack([X[:8], np.full(20, 1e3)])  # the last cluster starts empty
    ours, theirs = (
        m.KMeans(9, init=init, max_iter=max_iter, tol=0).fit(X, None, weights)
        for m in (punchcut, cluster)
    )
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_array_equal(ours.predict(X), ours.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-5)
    assert ours.n_iter_ == theirs.n_iter_
    assert (ours.inertia_, ours.score(X)) == pytest.approx((theirs.inertia_, theirs.score(X)))


@pytest.mark.parametrize("name", ["KMeans", "BisectingKMeans"])
def test_seeded_kmeans_is_as_good(name):
    X = datasets.load_digits().data
    ours, theirs = (
        np.mean([getattr(m, name)(10, random_state=seed).fit(X).inertia_ for seed in range(10)])
        for m in (punchcut, cluster)
    )
    assert ours < 1.02 * theirs


@pytest.mark.parametrize(
    ("metric", "features", "eps"),
    [("euclidean", 2, 0.35), ("manhattan", 3, 1.0), ("euclidean", 20, 4.6), ("cosine", 5, 0.003)],
)
def test_dbscan(metric, features, eps):
    X, weights = blobs(1500, features), RNG.integers(1, 3, 1500)
    ours, theirs = (
        m.DBSCAN(eps, min_samples=8, metric=metric).fit(X, None, weights)
        for m in (punchcut, cluster)
    )
    assert len(set(theirs.labels_)) > 3
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_array_equal(ours.components_, theirs.components_)


@pytest.mark.filterwarnings("ignore:.*connect")
@pytest.mark.parametrize("is_constrained", [False, True])
@pytest.mark.parametrize(
    ("linkage", "metric"),
    [
        ("ward", "euclidean"),
        *((linkage, metric) for linkage in ("average", "complete", "single") for metric in METRICS),
    ],
)
def test_agglomerative(linkage, metric, is_constrained):
    X = blobs(300, 4)
    graph = neighbors.kneighbors_graph(X, 6) if is_constrained else None
    options = {
        "linkage": linkage,
        "metric": metric,
        "connectivity": graph,
        "compute_full_tree": True,
    }
    ours, theirs = (
        m.AgglomerativeClustering(7, compute_distances=True, **options).fit(X)
        for m in (punchcut, cluster)
    )
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    if not is_constrained or linkage == "ward":
        assert_allclose(ours.distances_, theirs.distances_, atol=1e-12)
        assert_array_equal(ours.children_, np.sort(theirs.children_))
    if not is_constrained and linkage != "single":
        assert_array_equal(ours.labels_, theirs.labels_)
    threshold = np.sort(ours.distances_)[-3]
    assert ours.set_params(n_clusters=None, distance_threshold=threshold).fit(X).n_clusters_ == 4


@pytest.mark.parametrize("options", [{}, {"increasing": False}, {"y_min": 0.2, "y_max": 1.5}])
def test_isotonic(options):
    x = RNG.integers(0, 5000, 80_000) / 2500
    y, weights = (
        x * (1 if options.get("increasing", True) else -1) + RNG.normal(size=len(x)),
        RNG.uniform(0.1, 2, len(x)),
    )
    sequences = (
        m.isotonic_regression(y[np.argsort(x)], sample_weight=weights, **options)
        for m in (punchcut, isotonic)
    )
    assert_allclose(*sequences, atol=1e-12)
    ours, theirs = (
        m.IsotonicRegression(**options).fit(x, y, weights) for m in (punchcut, isotonic)
    )
    assert_allclose(ours.X_thresholds_, theirs.X_thresholds_)
    assert_allclose(ours.predict(x * 1.1 - 0.1), theirs.predict(x * 1.1 - 0.1), atol=1e-12)


@pytest.mark.parametrize("smooth", ["auto", 0.0, 5.0])
@pytest.mark.parametrize(
    "y", [RNG.normal(size=400), RNG.choice(["no", "yes"], 400), RNG.integers(0, 3, 400)]
)
def test_target_encoder(smooth, y):
    X = pd.DataFrame(
        {
            "count": RNG.integers(-3, 150, 400),
            "size": RNG.choice([0.5, 2, np.nan], 400),
            "word": RNG.choice(np.array(["a", "b", None]), 400),
        }
    )
    cv = (KFold if y.dtype == float else StratifiedKFold)(4)
    ours, theirs = (
        punchcut.TargetEncoder(smooth=smooth, cv=cv),
        preprocessing.TargetEncoder(smooth=smooth, cv=cv),
    )
    expected = theirs.fit_transform(X, y)
    assert_allclose(ours.fit_transform(X, y), expected, atol=1e-12)
    if y.dtype == float:
        dealt = ours.set_params(cv=4, shuffle=False).fit_transform(X, y)
        assert_allclose(dealt, expected, atol=1e-12)
    unseen = X.assign(count=X["count"] + 100, word="new")
    assert_allclose(ours.transform(unseen), theirs.transform(unseen), atol=1e-12)
    assert_allclose(ours.target_mean_, theirs.target_mean_)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: punchcut.KMeans(501).fit(X), "`n_clusters` is 501"),
        (lambda X: punchcut.KMeans(-1).fit(X), "`n_clusters` is -1"),
        (lambda X: punchcut.KMeans(algorithm="elkan").fit(X), "supports only 'lloyd'"),
        (lambda X: punchcut.AgglomerativeClustering(501).fit(X), "`n_clusters` is 501"),
        (lambda X: punchcut.AgglomerativeClustering(metric="l1").fit(X), "Euclidean for Ward"),
        (lambda X: punchcut.NearestNeighbors().fit(X).kneighbors(n_neighbors=500), "1 to 499"),
        (lambda X: punchcut.NearestNeighbors(p=3).fit(X), "`p` is 3"),
        (lambda X: punchcut.DBSCAN(metric="precomputed").fit(X), "`metric`"),
        (lambda X: punchcut.DBSCAN().fit(X * [1, np.nan, 1]), r"`x\[0, 1\]` is NaN"),
        (lambda X: punchcut.DBSCAN().fit(X[:0]), "0 sample"),
    ],
)
def test_refusals_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(blobs())


ESTIMATORS = [
    punchcut.NearestNeighbors(),
    punchcut.KMeans(2, n_init=2),
    punchcut.BisectingKMeans(2, n_init=2),
    punchcut.DBSCAN(),
    punchcut.AgglomerativeClustering(),
    punchcut.IsotonicRegression(),
    punchcut.TargetEncoder(cv=3),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks_pass(estimator):
    assert_passes_checks(estimator, hasattr(estimator, "n_init") and "the seeds are drawn by row")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_saving_keeps_the_whole_estimator(estimator, tmp_path):
    X = blobs(50, 1).round()
    stored_copies(estimator.fit(X, X[:, 0] + 0.5), tmp_path)


@pytest.mark.parametrize("metric", METRICS)
def test_sparse_rows(metric, tmp_path):
    X = sparse.random_array((400, 60), density=0.2, format="csr", rng=np.random.default_rng(0))
    ours, theirs = (m.NearestNeighbors(metric=metric).fit(X) for m in (punchcut, neighbors))
    assert_allclose(ours.kneighbors(X[:50] * 2), theirs.kneighbors(X[:50] * 2), atol=1e-7)
    eps = 0.99 * np.median(ours.kneighbors()[0])
    ours, theirs = (m.DBSCAN(eps, metric=metric).fit(X) for m in (punchcut, cluster))
    assert_array_equal(ours.labels_, theirs.labels_)
    ours.save(tmp_path / "model")
    assert (punchcut.DBSCAN.load(tmp_path / "model").components_ != theirs.components_).nnz == 0


def test_sparse_kmeans():
    X = sparse.csr_array(datasets.load_digits().data)
    ours, theirs = (m.KMeans(9, init=X[:9].toarray() + 0.01).fit(X) for m in (punchcut, cluster))
    assert_allclose(ours.transform(X), theirs.transform(X))
    assert punchcut.KMeans(9, random_state=0).fit(X).inertia_ < 1.05 * theirs.inertia_


def test_ctrl_c_stops_a_query():
    model = punchcut.NearestNeighbors().fit(RNG.random((1_000_000, 16), np.float32))
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.kneighbors()
