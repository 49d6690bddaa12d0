"""What every estimator's fit shares: Ctrl-C, the progress bar, and losses from other extensions."""

import _thread
import threading
import time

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


def noise(rows, columns):
    return np.random.default_rng(0).random((rows, columns))


def ward():
    return punchcut.AgglomerativeClustering().fit, noise(100_000, 50)


def newton():
    model = punchcut.LogisticRegression(solver="newton-cholesky")
    return model.fit, noise(2000, 4000), np.arange(2000) % 2


def hessian():
    def sums(X):
        loss = punchcut.loss.HalfSquaredError()
        punchcut.objective_sums(loss, X, X[:, 0], np.zeros(4001), hessian=True)

    return sums, np.zeros((20_000, 4000), np.float32)


def one_sweep():
    return punchcut.GibbsLDA(20_000, n_iter=1).fit, np.full((500, 100), 40.0)


def topic_shares():
    return punchcut.GibbsLDA(2000, n_iter=0).fit(np.ones((2, 500))).transform, np.ones((5000, 500))


def neighbours():
    points = noise(200_000, 12)
    return punchcut.NearestNeighbors(algorithm="kd_tree").fit(points).kneighbors, points


def nearest_centres():
    # The outlier leaves every row in doubt, which makes each step slow.
    points = noise(200_000, 20)
    points[0] = 1e300
    return punchcut.KMeans(20_000, init=points[:20_000]).fit, points


def forest_predictions():
    forest = punchcut.ExtraTreesRegressor(3000).fit(X[:100], Y[:100])
    return forest.predict, noise(1_000_000, 5)


def one_round():
    return punchcut.GradientBoostingClassifier(max_depth=None).fit, X, np.arange(3000) % 1500


def one_epoch():
    return punchcut.SGDClassifier().fit, noise(100_000, 20), np.arange(100_000) % 3000


@pytest.mark.parametrize(
    "prepare",
    [
        ward,
        newton,
        hessian,
        one_sweep,
        topic_shares,
        neighbours,
        nearest_centres,
        forest_predictions,
        one_round,
        one_epoch,
    ],
)
def test_ctrl_c_stops_a_long_step(prepare):
    call, *arguments = prepare()
    pressed = []

    def press():
        pressed.append(time.process_time())
        _thread.interrupt_main()

    timer = threading.Timer(0.3, press)
    punchcut.set_num_threads(1)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            call(*arguments)
    finally:
        timer.cancel()
        punchcut.set_num_threads(None)
    # CPU time, so that a busy machine does not count.
    assert time.process_time() - pressed[0] < 1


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
