"""A loss as the objective of LightGBM and XGBoost gives the model of their own objective."""

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose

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
