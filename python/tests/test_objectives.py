"""A loss as the objective of LightGBM and XGBoost gives the model of their own objective."""

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import log_loss

from punchcut import loss

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3))
Y = X[:, 0] + RNG.normal(size=400)
LIGHTGBM = {"verbose": -1, "boost_from_average": False, "n_jobs": 1}


@pytest.mark.parametrize("weights", [None, RNG.uniform(0.1, 3, 400)])
@pytest.mark.parametrize(
    ("fit", "own"),
    [
        (
            lambda o, w: (
                lightgbm.LGBMRegressor(objective=o, n_estimators=3, **LIGHTGBM)
                .fit(X, Y, sample_weight=w)
                .predict(X)
            ),
            "l2",
        ),
        (
            lambda o, w: lightgbm.train(
                {"objective": o, **LIGHTGBM}, lightgbm.Dataset(X, Y, weight=w), 3
            ).predict(X),
            "l2",
        ),
        (
            lambda o, w: (
                xgboost.XGBRegressor(objective=o, n_estimators=3, base_score=0, n_jobs=1)
                .fit(X, Y, sample_weight=w)
                .predict(X)
            ),
            "reg:squarederror",
        ),
        (
            lambda o, w: xgboost.train(
                {"base_score": 0, "nthread": 1}, xgboost.DMatrix(X, Y, weight=w), 3, obj=o
            ).inplace_predict(X),
            None,
        ),
    ],
)
def test_squared_error(fit, own, weights):
    assert_allclose(fit(loss.HalfSquaredError(), weights), fit(own, weights), atol=1e-4)


def test_multinomial():
    classes = np.digitize(X[:, 0], [-0.5, 0.5])
    parameters = {"objective": loss.HalfMultinomial(), "num_class": 3, **LIGHTGBM}
    model = lightgbm.train(parameters, lightgbm.Dataset(X, classes), 10)
    assert np.mean(model.predict(X).argmax(axis=1) == classes) > 0.97


def test_targets_are_checked():
    with pytest.raises(ValueError, match="-1 or 1 for hinge"):
        loss.Hinge(1.0)([0, 1], [0.5, 0.5])


def problem(name, offset):
    """Features, and targets whose level `offset` sets."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    signal = X[:, 0] + np.abs(X[:, 1])
    y = {
        "numbers": offset + signal + 0.3 * rng.standard_t(3, 3000),
        "large": offset * (10 + signal + 0.3 * rng.normal(size=3000)),
        "counts": rng.poisson(abs(offset) * np.exp(signal)),
        "amounts": offset * np.exp(0.5 * signal) * rng.gamma(5, 0.2, 3000),
        "two": signal + 0.5 * rng.logistic(size=3000) > offset,
    }[name]
    return X, y.astype(float)


def scores(library, objective, X, y, **options):
    """The raw predictions for the last rows, after a default fit to the others."""
    if library == "lightgbm":
        parameters = {"objective": objective, "verbose": -1, "n_jobs": 1, **options}
        model = lightgbm.train(parameters, lightgbm.Dataset(X[:2000], y[:2000]))
        return model.predict(X[2000:], raw_score=True)
    model = xgboost.XGBRegressor(objective=objective, n_jobs=1, max_bin=64, **options)
    return model.fit(X[:2000], y[:2000]).predict(X[2000:], output_margin=True)


L1, L2 = ("l1", "reg:absoluteerror", {}), ("l2", "reg:squarederror", {})
QUANTILE = "quantile", "reg:quantileerror", {"alpha": 0.9, "quantile_alpha": 0.9}
POISSON, GAMMA = ("poisson", "count:poisson", {}), ("gamma", "reg:gamma", {})
#: Each loss with its data, and the nearest objectives of LightGBM and XGBoost.
REGRESSIONS = [
    (loss.HalfSquaredError(), "numbers", 100, L2),
    (loss.AbsoluteError(), "numbers", 10, L1),
    (loss.AbsoluteError(), "large", 1e5, L1),
    (loss.Pinball(0.9), "numbers", 10, QUANTILE),
    (loss.Pinball(0.9), "large", 1e-3, QUANTILE),
    (loss.Huber(1.0), "numbers", 10, ("huber", "reg:absoluteerror", {"alpha": 1.0})),
    (loss.Huber(1.0), "large", 1e3, L1),
    (loss.EpsilonInsensitive(0.1), "numbers", -100, L1),
    (loss.SquaredEpsilonInsensitive(0.1), "numbers", 100, L2),
    (loss.HalfTweedieIdentity(1.5), "large", 30, L2),
    (loss.HalfPoisson(), "counts", 300, POISSON),
    (loss.HalfPoisson(), "counts", 0.3, POISSON),
    (loss.HalfGamma(), "amounts", 1e6, GAMMA),
    (loss.HalfGamma(), "amounts", 1e-4, GAMMA),
    (loss.HalfTweedie(1.5), "counts", 300, ("tweedie", "reg:tweedie", {})),
    (loss.NegativeBinomial(0.1), "counts", 300, POISSON),
    (loss.StudentT(4, 1), "numbers", 10, L1),
    (loss.Focal(2), "two", 1.5, ("binary", "binary:logistic", {})),
    (loss.HalfBinomial(), "two", 1.5, ("binary", "binary:logistic", {})),
]


@pytest.mark.filterwarnings("ignore:.*are not used")
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
@pytest.mark.parametrize(("ours", "name", "offset", "own"), REGRESSIONS, ids=str)
def test_a_loss_does_as_well_as_the_librarys_own(ours, name, offset, own, library):
    X, y = problem(name, offset)
    constant = ours.sum(y[2000:], np.full(1000, ours.best_constant(y[:2000])))
    theirs = ours.sum(y[2000:], scores(library, own[library == "xgboost"], X, y, **own[2]))
    gap = ours.sum(y[2000:], scores(library, ours, X, y)) - theirs
    assert gap < 0.05 * abs(constant - theirs)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
@pytest.mark.parametrize(
    "ours", [loss.Hinge(1.0), loss.SquaredHinge(1.0), loss.ModifiedHuber(), loss.Probit()], ids=str
)
def test_a_margin_classifies_as_well_as_the_log_loss(ours, library):
    X, y = problem("two", 2)
    own = scores(library, "binary" if library == "lightgbm" else "binary:logistic", X, y)
    accuracies = [
        np.mean((of > 0) == y[2000:]) for of in (scores(library, ours, X, 2 * y - 1), own)
    ]
    assert accuracies[0] > accuracies[1] - 0.015


def test_the_exponential_loss_gives_probabilities():
    X, y = problem("two", 2)
    # With one split, each leaf's probability is the share of its rows.
    X = X[:, :1] > 1
    model = xgboost.XGBClassifier(objective=loss.Exponential(), n_jobs=1).fit(X, y)
    shares = [y[X[:, 0] == side].mean() for side in (False, True)]
    assert_allclose(model.predict_proba([[0], [1]])[:, 1], shares, atol=1e-3)
    raw = lightgbm.train(
        {"objective": loss.Exponential(), **LIGHTGBM}, lightgbm.Dataset(X * 1.0, y)
    )
    assert_allclose(expit(raw.predict([[0], [1]])), shares, atol=1e-3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_rare_classes(library):
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, 9) ** 2
    y = rng.choice(8, 2000, p=shares / shares.sum())
    X = rng.normal(size=(8, 4))[y] * 1.5 + rng.normal(size=(2000, 4))

    def held_out_loss(objective):
        if library == "lightgbm":
            model = lightgbm.LGBMClassifier(objective=objective, verbose=-1, n_jobs=1)
            raw = model.fit(X[:1000], y[:1000]).predict(X[1000:], raw_score=True)
            return loss.HalfMultinomial().sum(y[1000:], raw) / 1000
        model = xgboost.XGBClassifier(objective=objective, n_jobs=1).fit(X[:1000], y[:1000])
        return log_loss(y[1000:], model.predict_proba(X[1000:]))

    assert held_out_loss(loss.HalfMultinomial()) < 1.05 * held_out_loss(None)


def test_a_hopeless_start_is_refused():
    X, y = problem("numbers", 1e6)
    huber = loss.Huber(1.0)
    model = lightgbm.LGBMRegressor(objective=huber, verbose=-1, n_jobs=1)
    with pytest.raises(ValueError, match="init_score"):
        model.fit(X, y)
    start = huber.best_constant(y)
    model.fit(X, y, init_score=np.full(len(y), start))
    assert np.median(np.abs(start + model.predict(X) - y)) < 0.3
