"""What every estimator's fit shares: Ctrl-C, the progress bar, and losses from other extensions."""

import _thread
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose

import punchcut

RNG = np.random.default_rng(0)
X = RNG.normal(size=(3000, 5))
Y = X @ np.arange(5) + RNG.normal(size=3000)
ENDLESS = 10**9


@pytest.mark.parametrize(
    "estimator",
    [
        punchcut.SGDRegressor(max_iter=ENDLESS // 100, tol=None),
        punchcut.KMeans(n_init=ENDLESS),
        punchcut.GradientBoostingRegressor(n_estimators=ENDLESS // 1000),
    ],
    ids=repr,
)
def test_ctrl_c_stops_a_fit(estimator):
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(X, Y)
    assert not estimator.__sklearn_is_fitted__()


def test_verbose_shows_a_bar(capsys):
    punchcut.KMeans(verbose=1, max_iter=3, tol=0).fit(X)
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize("model", [punchcut.SGDRegressor, punchcut.GLMRegressor])
def test_linear_models_take_another_extensions_loss(model):
    # With so wide a delta, this loss is half the squared error.
    foreign = pytest.importorskip("my_kernels").PseudoHuber(1e8)
    seeded = {"random_state": 0} if model is punchcut.SGDRegressor else {}
    fits = (
        model(loss=loss, **seeded).fit(X, Y) for loss in (foreign, punchcut.loss.HalfSquaredError())
    )
    assert_allclose(*(fit.coef_ for fit in fits), atol=1e-6)
