"""Both kinds of boosting, beside scikit-learn and LightGBM."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, ensemble, metrics

import punchcut
from punchcut import loss


def data(rows=800):
    """So few distinct values that each gets a bin."""
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(rows, 4)) * 16).round() / 16
    return X, np.exp(0.5 * X[:, 0] + 0.3 * X[:, 1] * X[:, 2] + rng.normal(scale=0.4, size=rows))


@pytest.mark.parametrize(
    ("name", "options", "classes"),
    [
        ("GradientBoostingRegressor", {}, None),
        ("GradientBoostingClassifier", {}, [1]),
        ("GradientBoostingClassifier", {"loss": "exponential"}, [1]),
        ("GradientBoostingClassifier", {}, [0.8, 1.3]),
        ("HistGradientBoostingRegressor", {"l2_regularization": 3.0}, None),
        ("HistGradientBoostingRegressor", {"loss": "poisson"}, None),
        ("HistGradientBoostingRegressor", {"loss": "gamma"}, None),
        ("HistGradientBoostingRegressor", {"interaction_cst": [{0, 1}]}, None),
        ("HistGradientBoostingClassifier", {}, [1]),
        ("HistGradientBoostingClassifier", {}, [0.8, 1.3]),
    ],
)
def test_the_model_is_scikit_learns(name, options, classes):
    X, y = data()
    y, weights = y if classes is None else np.digitize(y, classes), np.linspace(0.5, 2, len(y))
    options = {"max_iter" if "Hist" in name else "n_estimators": 5, **options}
    options |= {"min_samples_leaf": 30, "max_depth": 2}
    ours, theirs = (getattr(of, name)(**options).fit(X, y, weights) for of in (punchcut, ensemble))
    method = "predict" if classes is None else "predict_proba"
    stages = (list(getattr(of, f"staged_{method}")(X)) for of in (ours, theirs))
    assert_allclose(*stages, rtol=1e-5)
    assert_array_equal(getattr(ours, method)(X), list(getattr(ours, f"staged_{method}")(X))[-1])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GradientBoostingRegressor", {"loss": "absolute_error"}),
        ("GradientBoostingRegressor", {"loss": "huber"}),
        ("GradientBoostingRegressor", {"loss": "quantile", "alpha": 0.5}),
        ("HistGradientBoostingRegressor", {"loss": "absolute_error"}),
        ("HistGradientBoostingRegressor", {"loss": "quantile", "quantile": 0.5}),
    ],
)
def test_refitted_leaves_do_as_well_as_scikit_learns(name, options):
    X, y = data(8000)
    fits = (getattr(of, name)(**options).fit(X[:2000], y[:2000]) for of in (punchcut, ensemble))
    ours, theirs = (metrics.mean_absolute_error(y[2000:], of.predict(X[2000:])) for of in fits)
    assert ours < 1.02 * theirs


def test_the_held_out_loss_on_real_data_is_level_with_the_peers():
    X, y = datasets.load_diabetes(return_X_y=True)
    models = [
        punchcut.HistGradientBoostingRegressor(max_iter=30),
        ensemble.HistGradientBoostingRegressor(max_iter=30),
        lightgbm.LGBMRegressor(n_estimators=30, verbose=-1, n_jobs=1),
    ]
    folds = [np.arange(len(y)) % 5 == fold for fold in range(5)]
    ours, *peers = (
        sum(((of.fit(X[~out], y[~out]).predict(X[out]) - y[out]) ** 2).sum() for out in folds)
        for of in models
    )
    assert ours < 1.01 * min(peers)


def test_a_loss_object_does_what_its_name_does():
    X, y = data()
    models = (punchcut.HistGradientBoostingRegressor(of) for of in ("poisson", loss.HalfPoisson()))
    assert_array_equal(*(model.fit(X, y).predict(X) for model in models))
    with pytest.raises(ValueError, match=r"y\[0\].*half_poisson"):
        punchcut.GradientBoostingRegressor(loss=loss.HalfPoisson()).fit(X, -y)
    with pytest.raises(ValueError, match="`loss` is 'l2'"):
        punchcut.GradientBoostingRegressor(loss="l2").fit(X, y)


@pytest.mark.parametrize("given", ["from_dtype", ["city"], [1], [False, True]])
def test_categories_come_from_a_frame_and_unseen_ones_are_missing(given, tmp_path):
    cities = ["Oslo", "Rome", "Bern", None] * 50
    X = pd.DataFrame({"size": 1.0, "city": pd.Categorical(cities)})
    model = punchcut.HistGradientBoostingRegressor(categorical_features=given, learning_rate=1.0)
    model.fit(X, [1.0, 2.0, 3.0, 4.0] * 50).save(tmp_path / "model")
    fresh = pd.DataFrame({"size": 1.0, "city": ["Rome", "Lima", None, "Bern"]})
    assert_allclose(type(model).load(tmp_path / "model").predict(fresh), [2, 4, 4, 3])
    assert model.is_categorical_.tolist() == [False, True]
    assert X["city"].tolist()[:3] == cities[:3]


def test_constraints_take_feature_names():
    X, y = data()
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = punchcut.HistGradientBoostingRegressor(monotonic_cst={"a": 1}).fit(frame, y)
    sweep = frame.iloc[[0] * 50].assign(a=np.linspace(-3, 3, 50))
    assert (np.diff(model.predict(sweep)) >= 0).all()
    with pytest.raises(ValueError, match="no feature named 'e'"):
        model.set_params(monotonic_cst={"e": 1}).fit(frame, y)


def test_early_stopping_and_warm_starts():
    X, y = data(12_000)
    model = punchcut.HistGradientBoostingRegressor(max_iter=5, warm_start=True, random_state=0)
    model.fit(X, y).set_params(max_iter=1000).fit(X, y)
    whole = punchcut.HistGradientBoostingRegressor(max_iter=1000, random_state=0).fit(X, y)
    assert whole.do_early_stopping_ and len(whole.validation_score_) == whole.n_iter_ + 1 < 500
    assert_array_equal(model.predict(X), whole.predict(X))
    exact = punchcut.GradientBoostingRegressor(n_estimators=1000, n_iter_no_change=3).fit(X, y)
    assert len(exact.train_score_) == exact.n_estimators_ < 1000


@pytest.mark.parametrize("name", ["GradientBoostingRegressor", "HistGradientBoostingRegressor"])
def test_a_loss_from_another_extension_is_boosted(name):
    own = pytest.importorskip("my_kernels").PseudoHuber(delta=1e4)
    X, y = data()
    # With so large a delta it is the squared error, up to a factor.
    fits = (getattr(punchcut, name)(loss=of, random_state=0) for of in (own, "squared_error"))
    assert_allclose(*(model.fit(X, y).score(X, y) for model in fits), atol=0.01)
