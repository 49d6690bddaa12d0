"""Linear models, beside scikit-learn's."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

import punchcut

from checks import failed_checks, stored_copies

SGD = ["SGDClassifier", "SGDRegressor", "Perceptron"]
GLMS = ["LogisticRegression", "PoissonRegressor", "GammaRegressor", "TweedieRegressor"]
NAMES = [*SGD, *GLMS, "GLMRegressor", "Lasso", "ElasticNet"]
LAYOUTS = [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array]
UNSHUFFLED = {"shuffle": False, "tol": None, "max_iter": 3}


def data(classes=0, rows=300, columns=21):
    """Positive targets or classes, and weights."""
    rng = np.random.default_rng(0)
    X = rng.normal(0.3, size=(rows, columns)) * (rng.random((rows, columns)) < 0.5)
    y = np.exp(0.3 * X[:, :5].sum(axis=1) + rng.normal(scale=0.3, size=rows))
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
    return X, y, rng.uniform(0.5, 2, rows)


def both(name, **params):
    return getattr(punchcut, name)(**params), getattr(linear_model, name)(**params)


def assert_same(ours, theirs, atol):
    assert np.shape(ours.intercept_) == np.shape(theirs.intercept_)
    assert_allclose(ours.coef_, theirs.coef_, atol=atol)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=atol)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_scikit_learns_checks_pass(name):
    kind, unlike_repeats = getattr(punchcut, name), name in SGD and "a step of weight 2 is not two"
    failed = failed_checks(kind(), unlike_repeats)
    if name == "SGDRegressor":
        # Three checks fit to features near 100, where the default steps blow up.
        assert ["diverged" in str(error) for error in failed.values()] == [True] * 3
        failed = failed.keys() & failed_checks(kind(eta0=1e-5), unlike_repeats)
    assert not failed


@pytest.mark.parametrize("name", [name for name in NAMES if name != "GLMRegressor"])
def test_defaults_are_scikit_learns(name):
    ours, theirs = (model.get_params() for model in both(name))
    assert {key: ours[key] for key in theirs if theirs[key] != "deprecated"} == {
        key: value for key, value in theirs.items() if value != "deprecated"
    }


STEPS = [
    {},
    {"penalty": "l1"},
    {"penalty": "elasticnet", "fit_intercept": False},
    {"penalty": None, "learning_rate": "invscaling", "power_t": 0.4},
    {"average": True},
    {"average": 400, "learning_rate": "adaptive"},
]
REGRESSION = ["squared_error", "huber", "epsilon_insensitive", "squared_epsilon_insensitive"]


@pytest.mark.parametrize("params", STEPS)
@pytest.mark.parametrize(
    "loss", ["hinge", "log_loss", "modified_huber", "squared_hinge", "perceptron", *REGRESSION]
)
def test_unshuffled_sgd_matches(loss, params):
    params = {
        "loss": loss,
        "alpha": 0.01,
        "learning_rate": "constant",
        "eta0": 0.005,
        **UNSHUFFLED,
        **params,
    }
    for classes in [2, 3, 0] if loss in REGRESSION else [2, 3]:
        X, y, weights = data(classes)
        models = (
            both("SGDClassifier", class_weight={1: 2.0}, **params)
            if classes
            else both("SGDRegressor", **params)
        )
        ours, theirs = (model.fit(X, y, sample_weight=weights) for model in models)
        assert_same(ours, theirs, 1e-9)
        assert (ours.t_, ours.n_iter_) == (theirs.t_, theirs.n_iter_)
        if hasattr(theirs, "predict_proba"):
            assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("Perceptron", {}),
        ("SGDClassifier", {}),
        ("SGDClassifier", {"loss": "log_loss", "alpha": 0.01, "class_weight": "balanced"}),
        ("SGDRegressor", {}),
        *(("SGDClassifier", {"learning_rate": rate, "penalty": None}) for rate in ("pa1", "pa2")),
        *(
            ("SGDRegressor", {"learning_rate": rate, "loss": "epsilon_insensitive"})
            for rate in ("pa1", "pa2")
        ),
    ],
)
def test_learning_rates_match(name, params):
    X, y, _ = data(0 if name == "SGDRegressor" else 3)
    assert_same(*(model.fit(X, y) for model in both(name, **UNSHUFFLED, **params)), 1e-8)


def test_a_damped_intercept_matches_on_sparse_input():
    X, y, _ = data(2)
    theirs = linear_model.SGDClassifier(**UNSHUFFLED).fit(sparse.csr_array(X), y)
    assert_same(punchcut.SGDClassifier(intercept_decay=0.01, **UNSHUFFLED).fit(X, y), theirs, 1e-8)


@pytest.mark.parametrize("average", [False, True])
def test_batches_and_a_pickle_between_them_make_one_epoch(average):
    X, y, _ = data(3)
    y, params = np.array(["a", "b", "c"])[y], {**UNSHUFFLED, "max_iter": 1, "average": average}
    model = punchcut.SGDClassifier(**params).partial_fit(X[:1], y[:1], classes=["c", "a", "b"])
    model = pickle.loads(pickle.dumps(model)).partial_fit(X[1:], y[1:])
    assert_same(model, punchcut.SGDClassifier(**params).fit(X, y), 1e-8)


@pytest.mark.parametrize("params", [{}, {"early_stopping": True}, {"learning_rate": "adaptive"}])
@pytest.mark.parametrize("name", SGD[:2])
def test_sgd_stops_by_itself_at_a_like_score(name, params):
    X, y, _ = data(0 if name == "SGDRegressor" else 2, rows=3000)
    ours, theirs = (model.fit(X, y) for model in both(name, alpha=0.01, random_state=0, **params))
    assert 5 < ours.n_iter_ < 2 * theirs.n_iter_
    assert ours.score(X, y) > theirs.score(X, y) - 0.02


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("solver", ["lbfgs", "newton-cholesky"])
@pytest.mark.parametrize(
    ("name", "classes", "params"),
    [
        ("LogisticRegression", 2, {"class_weight": "balanced"}),
        ("LogisticRegression", 4, {"C": 0.1}),
        ("LogisticRegression", 3, {"fit_intercept": False}),
        ("PoissonRegressor", 0, {"alpha": 0.01}),
        ("GammaRegressor", 0, {"alpha": 0.0}),
        ("TweedieRegressor", 0, {"power": 1.5, "alpha": 0.1}),
        ("TweedieRegressor", 0, {"fit_intercept": False}),
    ],
)
def test_glms_find_the_same_minimum(name, classes, params, solver, layout):
    X, y, weights = data(classes)
    ours, theirs = both(name, tol=1e-10, solver="newton-cholesky", **params)
    ours.set_params(solver=solver).fit(layout(X), y, weights)
    assert_same(ours, theirs.fit(X, y, weights), 1e-7)
    method = "predict_proba" if classes else "predict"
    assert_allclose(getattr(ours, method)(layout(X)), getattr(theirs, method)(X), atol=1e-6)
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "load", [datasets.load_breast_cancer, datasets.load_iris, datasets.load_wine]
)
def test_default_logistic_regression_is_no_worse_on_unscaled_data(load):
    X, y = load(return_X_y=True)
    ours, theirs = (
        log_loss(y, model.fit(X, y).predict_proba(X), normalize=False)
        + 0.5 * (model.coef_**2).sum()
        for model in both("LogisticRegression")
    )
    assert ours <= theirs


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("columns", [21, 400])
@pytest.mark.parametrize(
    "params",
    [
        {"l1_ratio": 1.0},
        {"positive": True, "selection": "random"},
        {"fit_intercept": False},
        {"l1_ratio": 0.0},
    ],
)
def test_elastic_nets_find_the_same_minimum(params, columns, layout):
    X, y, weights = data(columns=columns)
    ours, theirs = both("ElasticNet", alpha=0.03, tol=1e-13, max_iter=10_000, **params)
    assert_same(ours.fit(layout(X), y, weights), theirs.fit(X, y, weights), 2e-6)
    assert ours.dual_gap_ < 1e-12


def test_a_path_matches():
    X, y, _ = data()
    ours, theirs = (of.lasso_path(X, y, alphas=20, tol=1e-12) for of in (punchcut, linear_model))
    for found, expected in zip(ours, theirs, strict=True):
        assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("name", ["Lasso", "PoissonRegressor"])
def test_a_warm_start_saves_steps(name):
    X, y, _ = data()
    model = getattr(punchcut, name)(alpha=0.001, tol=1e-8, warm_start=True)
    assert model.fit(X, y).n_iter_ > 3 * model.fit(X, y).n_iter_


@pytest.mark.parametrize("name", NAMES)
def test_models_save_and_say_when_they_fall_short(name, tmp_path):
    X, y, _ = data(3 if name in ("SGDClassifier", "Perceptron", "LogisticRegression") else 0)
    model = getattr(punchcut, name)(max_iter=1, tol=1e-12)
    with pytest.warns(ConvergenceWarning, match="raise `max_iter`"):
        model.set_params(**{"alpha": 0.01} if hasattr(model, "alpha") else {}).fit(X, y)
    for copy in stored_copies(model, tmp_path):
        assert_array_equal(copy.predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (punchcut.LogisticRegression(solver="saga"), "`solver` is 'saga'"),
        (punchcut.LogisticRegression(l1_ratio=1), "`l1_ratio` is 1"),
        (punchcut.LogisticRegression(class_weight={7: 1}), "`class_weight` is for"),
        (punchcut.SGDClassifier(max_iter=-1), "`max_iter` is -1"),
        (punchcut.SGDClassifier(loss="hing"), "`loss` is 'hing'"),
        (punchcut.SGDRegressor(learning_rate="pa1"), "passive-aggressive"),
        (punchcut.Lasso(alpha=-1), "`alpha` is -1"),
        (punchcut.GammaRegressor(), r"`y\[\d+\]` is 0"),
    ],
)
def test_mistakes_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*data(2)[:2])


def test_loss_objects_bring_their_link():
    X, y, _ = data(rows=3000)
    loss, expected = punchcut.loss.HalfPoisson(), punchcut.PoissonRegressor(alpha=1e-4).fit(X, y)
    assert_same(punchcut.GLMRegressor(loss, alpha=1e-4).fit(X, y), expected, 1e-6)
    descended = punchcut.SGDRegressor(loss, random_state=0).fit(X, y)
    assert np.abs(descended.predict(X) / expected.predict(X) - 1).mean() < 0.05
