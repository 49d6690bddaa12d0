"""Every estimator on rare classes, heavy tails and sentinels, beside a plain reference."""

import warnings

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn import ensemble, linear_model, tree
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, mean_poisson_deviance, recall_score

import punchcut

LOWEST = np.finfo(float).min
SENTINELS = [1e9, 1e37, 1e300, LOWEST]
LAYOUTS = [np.asarray, sparse.csr_matrix]


def long_tailed(rows=4000, classes=20, seed=0):
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, classes + 1) ** 2
    y = rng.choice(classes, rows, p=shares / shares.sum())
    X = rng.normal(size=(classes, 6))[y] * 1.5 + rng.normal(size=(rows, 6))
    cut = 3 * rows // 4
    return (X[:cut], y[:cut]), (X[cut:], y[cut:])


def groups(width=2, rows=700):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % 7
    angles = np.outer(labels, np.arange(width) // 2 + 1) * 2 * np.pi / 7
    centers = 30 * np.cos(angles + np.arange(width) % 2 * np.pi / 2)
    return centers + rng.normal(scale=0.5, size=(rows, width)), labels


@pytest.mark.parametrize(
    "model",
    [punchcut.HistGradientBoostingClassifier(), punchcut.GradientBoostingClassifier()],
    ids=repr,
)
def test_boosting_learns_long_tailed_classes(model):
    train, test = long_tailed()
    model.fit(*train)
    # LightGBM's accuracies here are 1.00 and 0.85.
    assert model.score(*train) > 0.95
    assert model.score(*test) > 0.84
    assert np.abs(model.decision_function(test[0])).max() < 50


@pytest.mark.parametrize("name", ["HistGradientBoostingClassifier", "GradientBoostingClassifier"])
@pytest.mark.parametrize("loss", ["log_loss", "exponential"])
def test_boosting_survives_many_long_steps_on_a_rare_class(name, loss):
    X = np.random.default_rng(0).normal(size=(1000, 2))
    y = X[:, 0] > 2.4
    rounds = {"max_iter" if name.startswith("Hist") else "n_estimators": 1000}
    model = getattr(punchcut, name)(loss=loss, learning_rate=1.0, **rounds).fit(X, y)
    assert model.score(X, y) == 1
    assert np.abs(model.decision_function(X)).max() < 100


def test_boosting_fits_heavy_tailed_counts():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    y = rng.poisson(np.exp(np.where(X[:, 0] > 2.4, 9, X[:, 1] - 1)))
    ours = punchcut.HistGradientBoostingRegressor("poisson").fit(X, y)
    theirs = lightgbm.LGBMRegressor(objective="poisson", verbose=-1, n_jobs=1).fit(X, y)
    assert mean_poisson_deviance(y, ours.predict(X)) < mean_poisson_deviance(y, theirs.predict(X))


@pytest.mark.parametrize(
    "name",
    [
        "DecisionTreeClassifier",
        "DecisionTreeRegressor",
        "RandomForestClassifier",
        "RandomForestRegressor",
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
        "GradientBoostingRegressor",
        "HistGradientBoostingRegressor",
    ],
)
def test_trees_take_lognormal_features_and_a_sentinel(name):
    (X, y), (new, truth) = long_tailed(1600)
    X, new = np.exp(X), np.exp(new)
    if name.endswith("Regressor"):
        y, truth = np.log(X[:, 1]) + (y > 0), np.log(new[:, 1]) + (truth > 0)
    options = {"n_estimators": 20} if "Forest" in name or "Extra" in name else {}
    theirs = getattr(tree if "Decision" in name else ensemble, name)(random_state=0, **options)
    expected = theirs.fit(X, y).score(new, truth)
    X[0, 1] = LOWEST
    ours = getattr(punchcut, name)(random_state=0, **options)
    assert ours.fit(X, y).score(new, truth) > expected - 0.04


def test_a_forest_draws_by_weight():
    X = np.random.default_rng(0).normal(size=(1500, 5))
    y = X[:, 0] + np.random.default_rng(1).normal(size=1500) > 2.2
    recalls = [
        recall_score(
            y[750:],
            of.RandomForestClassifier(30, class_weight="balanced", random_state=0)
            .fit(X[:750], y[:750])
            .predict(X[750:]),
        )
        for of in (punchcut, ensemble)
    ]
    assert recalls[0] > max(0.2, recalls[1] - 0.1)
    forest = punchcut.RandomForestClassifier(1, max_samples=0.5)
    root = forest.fit(X, y, sample_weight=np.full(1500, 3)).trees_[0].nodes[0]
    assert root["weighted_n_node_samples"] == 2250


def reference_minimum(X, y, family, alpha):
    """The least penalised mean loss by exact searches along one coordinate after another."""
    X, at = np.column_stack([X, np.ones(len(X))]), np.zeros(X.shape[1] + 1)
    mean = special.expit if family == "logistic" else lambda raw: np.exp(np.minimum(raw, 300))
    penalties = np.append(np.full(len(at) - 1, alpha), 0)
    for _ in range(6):
        for column, penalty, index in zip(X.T, penalties, range(len(at)), strict=True):
            at[index] = 0
            rest, low, high = X @ at, -100.0, 100.0
            # Bisection on a scale that resolves tiny coefficients.
            for _ in range(50):
                value = 1e-40 * np.sinh((low + high) / 2)
                slope = np.mean((mean(rest + value * column) - y) * column) + penalty * value
                low, high = (low, (low + high) / 2) if slope > 0 else ((low + high) / 2, high)
            at[index] = 1e-40 * np.sinh(high if value < 0 else low)
    return objective(X @ at, at[:-1], y, family, alpha)


def objective(raw, coef, y, family, alpha):
    if family == "logistic":
        losses = np.logaddexp(0, np.where(y, -raw, raw))
    else:
        losses = np.exp(raw) - y * raw
    return losses.mean() + 0.5 * alpha * np.sum(coef**2)


def spoiled(kind, family, rows=3000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    if family == "logistic":
        y = 3 * X[:, 0] + X[:, 1] + rng.logistic(size=rows) > 0
    else:
        y = rng.poisson(np.exp(0.5 * X[:, 1] - X[:, 0]))
    match kind:
        case "lognormal":
            X[:, 0] = np.exp(4 * X[:, 0])
        case "small":
            X *= 1e-4
            y[0], X[0, 0] = family == "logistic", 1e4
        case "sentinels":
            X[::10, 0] = -999_999
        case _:
            y[0], X[0, 0] = family == "logistic", kind
    return X, y


@pytest.mark.parametrize("solver", ["lbfgs", "newton-cholesky"])
@pytest.mark.parametrize("family", ["logistic", "poisson"])
@pytest.mark.parametrize("kind", [1e7, 1e15, -1e15, 1e100, "lognormal", "small", "sentinels"])
def test_a_glm_converges_on_heavy_tails(kind, family, solver):
    X, y = spoiled(kind, family)
    alpha = 0.0 if kind == "small" else 1 / len(y)
    if family == "logistic":
        model = punchcut.LogisticRegression(C=1.0 if alpha else np.inf, solver=solver)
    else:
        model = punchcut.PoissonRegressor(alpha=alpha, solver=solver)
    best = reference_minimum(X, y, family, alpha)
    for layout in LAYOUTS:
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            coef = model.fit(layout(X), y).coef_.ravel()
        assert objective(X @ coef + model.intercept_, coef, y, family, alpha) < best + 1e-6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [6, 30])
def test_a_multinomial_glm_takes_rare_classes_and_an_extreme_cell(width):
    (X, y), (new, truth) = long_tailed(1600)
    X, new = (np.tile(of, 7)[:, :width] for of in (X, new))
    expected = linear_model.LogisticRegression(max_iter=1000).fit(X, y)
    # The row belongs to the class that this cell speaks for, so it costs nothing.
    X[0, 0], y[0] = 1e12, expected.classes_[expected.coef_[:, 0].argmax()]
    model = punchcut.LogisticRegression().fit(X, y)
    assert model.score(new, truth) > expected.score(new, truth) - 0.01


def test_a_glm_says_when_squares_overflow():
    with pytest.raises(ValueError, match=r"x\[:, 0\] overflow"):
        punchcut.LogisticRegression().fit(*spoiled(1e300, "logistic"))


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet"])
def test_descent_takes_lognormal_features(name):
    X, y = spoiled("lognormal", "poisson")
    ours, theirs = (getattr(of, name)(0.01, tol=1e-10).fit(X, y) for of in (punchcut, linear_model))
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        punchcut.LogisticRegression(),
        punchcut.PoissonRegressor(),
        punchcut.GammaRegressor(),
        punchcut.TweedieRegressor(power=1.5),
        punchcut.Lasso(0.01),
        punchcut.ElasticNet(0.01),
        punchcut.SGDClassifier(random_state=0),
        punchcut.SGDRegressor(random_state=0),
        punchcut.Perceptron(),
        punchcut.DecisionTreeRegressor(random_state=0),
        punchcut.RandomForestClassifier(5, random_state=0),
        punchcut.ExtraTreesRegressor(5, random_state=0),
        punchcut.GradientBoostingClassifier(n_estimators=5, random_state=0),
        punchcut.HistGradientBoostingRegressor(max_iter=5, random_state=0),
        punchcut.KMeans(7, random_state=0),
        punchcut.BisectingKMeans(7, random_state=0),
    ],
    ids=lambda of: type(of).__name__,
)
@pytest.mark.parametrize("sentinel", [1e9, 1e300])
def test_rows_of_weight_0_change_nothing(model, sentinel):
    (X, y), (new, _) = long_tailed(400, classes=3)
    y, weights = y + 1, np.random.default_rng(0).uniform(1, 2, len(y))
    expected = model.fit(X[200:], y[200:], sample_weight=weights[200:]).predict(new)
    X[:200] *= sentinel
    weights[:200] = 0
    assert_allclose(model.fit(X, y, sample_weight=weights).predict(new), expected, atol=1e-3)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("spoilt", [slice(1), slice(None, None, 2), slice(3, None)])
@pytest.mark.parametrize(("sentinel", "width"), [(1e37, 2), (LOWEST, 2), (1e300, 20)])
def test_neighbours_are_exact_beside_a_sentinel(sentinel, width, spoilt, metric, layout):
    X = np.random.default_rng(0).normal(size=(200, width))
    X[spoilt, 0] = sentinel
    differences = np.abs(X[:, None] - X)
    with np.errstate(over="ignore"):
        every = (np.hypot if metric == "euclidean" else np.add).reduce(differences, axis=2)
    model = punchcut.NearestNeighbors(n_neighbors=5, metric=metric).fit(layout(X))
    distances, indices = model.kneighbors(layout(X))
    assert_allclose(distances, np.sort(every)[:, :5], rtol=1e-9)
    assert_allclose(np.take_along_axis(every, indices, axis=1), distances, rtol=1e-9)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("width", [2, 20])
@pytest.mark.parametrize("sentinel", SENTINELS)
@pytest.mark.parametrize("name", ["KMeans", "BisectingKMeans", "DBSCAN"])
def test_an_outlier_is_clustered_alone(name, sentinel, width, layout):
    X, labels = groups(width)
    X[0, 0], labels[0] = sentinel, 7
    options = {"eps": 4} if name == "DBSCAN" else {"n_clusters": 8, "random_state": 0}
    model = getattr(punchcut, name)(**options).fit(layout(X))
    assert adjusted_rand_score(labels, model.labels_) > (0.8 if "Bisecting" in name else 0.999)
    assert np.sum(model.labels_ == model.labels_[0]) == 1
    if name != "DBSCAN":
        assert_array_equal(model.predict(layout(X)), model.labels_)
        offsets = X[1] - model.cluster_centers_
        assert_allclose(model.transform(layout(X[1:2]))[0], np.hypot.reduce(offsets, axis=1))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rows", [350, 630])
@pytest.mark.parametrize("sentinel", SENTINELS[1:])
def test_k_means_finds_groups_among_many_sentinels(sentinel, rows, layout):
    X, labels = groups(3)
    X[:rows, 2], labels[:rows] = sentinel, labels[:rows] + 7
    model = punchcut.KMeans(14, n_init=3, random_state=0).fit(layout(X))
    assert adjusted_rand_score(labels, model.labels_) == 1


@pytest.mark.parametrize("sentinel", SENTINELS)
def test_an_outlier_does_not_cut_k_means_short(sentinel):
    X = np.random.default_rng(0).normal(size=(500, 2))
    expected = punchcut.KMeans(5, init=X[1:6], tol=0).fit(X[1:]).inertia_
    X[0, 0] = sentinel
    assert punchcut.KMeans(6, init=X[:6]).fit(X).inertia_ == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("linkage", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize("sentinel", SENTINELS)
def test_an_outlier_merges_last(sentinel, linkage):
    X, _ = groups(rows=140)
    model = punchcut.AgglomerativeClustering(linkage=linkage, compute_distances=True)
    expected = model.fit(X[1:]).distances_
    X[0, 0] = sentinel
    assert_allclose(model.fit(X).distances_[:-1], expected)
    assert model.distances_[-1] > 0.9 * abs(sentinel)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("sentinel", [1e9, 1e300])
def test_dbscan_ignores_rows_of_weight_0(sentinel, layout):
    X, labels = groups()
    X[:600] *= sentinel
    found = punchcut.DBSCAN(2).fit(layout(X), sample_weight=np.arange(700) >= 600).labels_
    assert adjusted_rand_score(labels[600:], found[600:]) == 1


@pytest.mark.parametrize("value", [1.2, 0.1, 1e9 + 0.1])
@pytest.mark.filterwarnings("ignore")
def test_k_means_stops_at_once_on_equal_sparse_rows(value):
    assert punchcut.KMeans(2).fit(sparse.csr_matrix([[value]] * 6)).n_iter_ == 1
    assert punchcut.KMeans(4).fit(sparse.csr_matrix([[value], [0.7]] * 60)).n_iter_ <= 2


@pytest.mark.parametrize("smooth", ["auto", 0.0])
@pytest.mark.parametrize("sentinel", [1e20, 1e300, LOWEST])
def test_one_target_leaves_the_other_encodings_alone(sentinel, smooth):
    codes = np.arange(301) % 3
    y = codes + np.random.default_rng(0).random(301)
    codes[0], y[0] = 3, sentinel
    encoder = punchcut.TargetEncoder(smooth=smooth, target_type="continuous")
    encoder.fit(codes[:, None], y)
    assert_allclose(encoder.encodings_[0], [y[codes == code].mean() for code in range(4)])


def test_one_target_leaves_the_other_isotonic_values_alone():
    y = np.random.default_rng(0).normal(size=100).cumsum()
    expected = punchcut.isotonic_regression(y)
    assert_allclose(punchcut.isotonic_regression(np.r_[-1e300, y, 1e300])[1:-1], expected)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_is_exact_on_large_integers(dtype, side):
    a = 2**60 + 10 * np.arange(9, dtype=dtype)
    v = np.r_[a, a + 1]
    assert_array_equal(punchcut.searchsorted(a, v, side), np.searchsorted(a, v, side))


def test_sparse_indices_may_be_unsorted_and_repeated():
    X = sparse.csr_matrix(([1.0, 2.0, 3.0, 4.0], [1, 0, 1, 1], [0, 2, 4]), shape=(2, 2))
    punchcut.assert_all_finite(X)
    loss = punchcut.loss.HalfSquaredError()
    ours, dense = (punchcut.objective_sums(loss, of, [1, 2], [1, 2, 3]) for of in (X, X.toarray()))
    assert_array_equal(ours.gradient, dense.gradient)
    assert X.indices.tolist() == [1, 0, 1, 1]
