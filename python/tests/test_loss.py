import array
import copy
import inspect
import multiprocessing
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special, stats

import punchcut
from punchcut import loss

CLASSES = [getattr(loss, name) for name in loss.__all__ if name != "Loss"]
RNG = np.random.default_rng(0)
Y, RAW = RNG.uniform(0.1, 3, (2, 1000))
POISSON = loss.HalfPoisson()


@pytest.mark.parametrize("cls", CLASSES)
def test_classes_describe_copy_and_pickle_themselves(cls):
    parameters = dict.fromkeys(inspect.signature(cls).parameters, 0.5)
    instance = cls(**parameters)
    assert cls.__doc__ and instance.parameters == parameters
    assert all(getattr(instance, name) == 0.5 for name in parameters)
    assert eval(repr(instance), vars(loss)) == instance == copy.deepcopy(instance)
    stored = pickle.dumps(instance)
    assert b"punchcut.loss" in stored and pickle.loads(stored) == instance


def test_constructors_refuse_bad_parameters():
    with pytest.raises(ValueError, match="`delta` is -1"):
        loss.Huber(-1)
    with pytest.raises(TypeError, match="delta"):
        loss.Huber()
    with pytest.raises(TypeError, match="`delta`"):
        loss.Huber("wide")
    with pytest.raises(TypeError, match="base"):
        loss.Loss()


def test_methods_agree_with_numpy():
    weights = RNG.uniform(0, 2, len(Y))
    value, gradient = weights * (np.exp(RAW) - Y * RAW), weights * (np.exp(RAW) - Y)
    assert_allclose(POISSON.value_gradient(Y, RAW, weights), [value, gradient], atol=1e-13)
    assert_allclose(POISSON.gradient_hessian(Y, RAW, weights)[1], weights * np.exp(RAW))
    total = np.zeros(())
    assert POISSON.sum(Y, RAW, weights, out=total) == total == pytest.approx(value.sum())
    assert POISSON.best_constant(Y) == pytest.approx(np.log(Y.mean()))
    assert POISSON.value(Y, RAW.astype(np.float32)).dtype == np.float32
    logits = RAW.reshape(-1, 4)
    softmax = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    assert_allclose(loss.HalfMultinomial().probabilities(np.asfortranarray(logits)), softmax)


def unaligned(values):
    shifted = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype)
    shifted[:] = values
    return shifted


@pytest.mark.parametrize(
    "form",
    [
        list,
        pd.Series,
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: y.astype(np.uint8),
        lambda y: y.astype(">f8"),
        lambda y: y[::-1].copy()[::-1],
        lambda y: np.repeat(y, 3)[::3],
        lambda y: y[:, None],
        lambda y: np.frombuffer(y.tobytes()),
        lambda y: array.array("d", y),
        lambda y: bytes(y.astype(np.uint8)),
        lambda y: np.rec.fromarrays([y.astype("u1"), y])["f1"],
        unaligned,
    ],
)
def test_every_form_of_input_gives_the_same_result(form):
    counts = np.floor(Y)
    assert_array_equal(POISSON.gradient(form(counts), RAW), POISSON.gradient(counts, RAW))


def test_outputs_may_be_strided_or_buffers():
    matrix, buffer = np.zeros((len(Y), 2), np.float32), array.array("d", bytes(8 * len(Y)))
    out = (matrix[:, 0], matrix[:, 1])
    assert all(a is b for a, b in zip(POISSON.value_gradient(Y, RAW, out=out), out, strict=True))
    assert_array_equal(matrix.T, np.float32(POISSON.value_gradient(Y, RAW)))
    POISSON.value(Y, RAW, out=buffer)
    assert_array_equal(buffer, POISSON.value(Y, RAW))
    assert POISSON.value([], []).shape == (0,)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda out: {"raw": RAW[1:]}, ValueError, "`raw` is of shape"),
        (lambda out: {"raw": RAW.reshape(10, 10, 10)}, ValueError, "`raw` is 3-dimensional"),
        (lambda out: {"weights": Y[1:]}, ValueError, "`weights`"),
        (lambda out: {"y": Y.astype(complex)}, TypeError, "`y` is of dtype complex128"),
        (lambda out: {"y": Y.astype(np.float16)}, TypeError, "`y` is of dtype float16"),
        (lambda out: {"y": [[1], [1, 2]]}, ValueError, "`y` is not an array"),
        (lambda out: {"y": np.ma.masked_less(Y, 1)}, TypeError, "`y` is a masked array"),
        (lambda out: {"y": out[::-1]}, ValueError, r"`out\[0\]` is overlapping `y`"),
        (lambda out: {"out": (out, out)}, ValueError, r"`out\[1\]` is overlapping `out\[0\]`"),
        (lambda out: {"out": (out, np.zeros(3))}, ValueError, r"`out\[1\]` is of shape"),
        (lambda out: {"out": (out, np.frombuffer(Y.tobytes()))}, ValueError, "read-only"),
        (lambda out: {"out": (out, np.zeros(1000, int))}, TypeError, r"`out\[1\]` is of dtype"),
        (lambda out: {"out": (out, list(Y))}, TypeError, r"`out\[1\]` is a list"),
        (lambda out: {"out": (out, Y.astype(">f8"))}, ValueError, "byte-swapped"),
        (lambda out: {"out": out}, TypeError, "`out` is not a pair"),
        (
            lambda out: {"out": (out, np.lib.stride_tricks.as_strided(Y.copy(), strides=[0]))},
            ValueError,
            "elements overlap",
        ),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(change, error, message):
    out = np.full(len(Y), 7.0)
    with pytest.raises(error, match=message):
        POISSON.value_gradient(**{"y": Y, "raw": RAW, "out": (out, None), **change(out)})
    assert (out == 7).all()


def large_sum(_=None):
    return POISSON.sum(np.tile(Y, 500), np.tile(RAW, 500))


@pytest.mark.parametrize("count", [None, 1, 3])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_children_give_the_same_bits(count):
    expected = large_sum()
    punchcut.set_num_threads(count)
    try:
        assert count in (None, punchcut.get_num_threads())
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(large_sum, range(8))) == {expected}
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(large_sum, range(2)).get(timeout=60) == [expected] * 2
    finally:
        punchcut.set_num_threads(None)


def test_the_gil_is_released():
    y, ticks, done = np.broadcast_to(1.0, 20_000_000), [], threading.Event()

    def tick():
        while not done.is_set():
            ticks.append(None)
            time.sleep(1e-4)

    interval, ticker = sys.getswitchinterval(), threading.Thread(target=tick)
    # The other thread now runs only when this one lets go.
    sys.setswitchinterval(100)
    ticker.start()
    before = len(ticks)
    POISSON.sum(y, y)
    during = len(ticks) - before
    done.set()
    sys.setswitchinterval(interval)
    ticker.join()
    assert during > 0


def sample(ours):
    """Features, and targets from the model that `ours` is the loss of."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1500, 2))
    raw = 0.5 + X @ [1.0, -0.5]
    return X, {
        "negative_binomial": rng.negative_binomial(2, 2 / (2 + np.exp(raw))),
        "student_t": raw + 0.5 * rng.standard_t(2, len(X)),
        "focal": 1 * (rng.logistic(size=len(X)) < 2 * raw),
        "probit": np.where(rng.normal(size=len(X)) < raw, 1, -1),
    }[ours.name]


LIKELIHOODS = [loss.NegativeBinomial(0.5), loss.StudentT(2, 0.5), loss.Focal(2), loss.Probit()]


@pytest.mark.parametrize("solver", ["lbfgs", "newton-cholesky"])
@pytest.mark.parametrize("ours", LIKELIHOODS, ids=str)
def test_a_glm_finds_the_least_loss(ours, solver):
    X, y = sample(ours)
    best = optimize.minimize(lambda w: ours.sum(y, X @ w[:2] + w[2]) / len(y), np.zeros(3)).x
    model = punchcut.GLMRegressor(loss=ours, alpha=0, solver=solver, tol=1e-8).fit(X, y)
    assert_allclose([*model.coef_, model.intercept_], best, atol=1e-3)


@pytest.mark.parametrize("kind", ["HistGradientBoosting", "GradientBoosting"])
@pytest.mark.parametrize("ours", LIKELIHOODS, ids=str)
def test_boosting_nears_the_true_model(ours, kind):
    X, y = sample(ours)
    is_classifier = ours.name in ("focal", "probit")
    cls = getattr(punchcut, kind + ("Classifier" if is_classifier else "Regressor"))
    model = cls(loss=ours, max_depth=2).fit(X[:1000], y[:1000])
    raw = (model.decision_function if is_classifier else model.predict)(X[1000:])
    raw = np.log(raw) if ours.name == "negative_binomial" else raw
    fitted, true, constant = (
        ours.sum(y[1000:], of)
        for of in (raw, 0.5 + X[1000:] @ [1.0, -0.5], np.full(500, ours.best_constant(y)))
    )
    assert fitted - true < 0.2 * (constant - true)


@pytest.mark.parametrize("kind", ["LogisticRegression", "SGDClassifier"])
def test_probit_gives_normal_probabilities(kind):
    X, y = sample(loss.Probit())
    model = getattr(punchcut, kind)(loss=loss.Probit(), random_state=0).fit(X, y)
    raw = model.decision_function(X)
    expected = special.ndtr(np.c_[-raw, raw])
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(X), expected, atol=1e-14)


def test_several_numbers_a_row():
    gaussian, raw = loss.Gaussian(), np.c_[RAW, np.log(RAW)]
    value, gradient = gaussian.value_gradient(Y, raw)
    assert_allclose(value, -stats.norm.logpdf(Y, RAW, RAW) - np.log(2 * np.pi) / 2, atol=1e-12)
    assert_allclose(gradient, np.c_[(RAW - Y) / RAW**2, 1 - (Y / RAW - 1) ** 2], atol=1e-10)
    assert_allclose(gaussian.best_constant(Y), [Y.mean(), np.log(Y.std())])
    weibull, y = loss.CensoredWeibull(1.5), np.c_[Y, RAW > 1]
    assert weibull.best_constant(y) == pytest.approx(np.log(sum(Y**1.5) / sum(RAW > 1)) / 1.5)
    assert weibull.gradient(y, RAW).shape == RAW.shape
    with pytest.raises(ValueError, match=r"`y\[0\]` is \[1, 2\]"):
        weibull.check_targets([[1, 2]])


class Foreign:
    """Reaches a model only through its capsule, as the loss of another extension does."""

    def __init__(self, inner):
        self.__punchcut_loss__ = inner.__punchcut_loss__


@pytest.mark.parametrize("wrap", [lambda ours: ours, Foreign])
@pytest.mark.parametrize("ours", [loss.Gaussian(), loss.CensoredWeibull(1)], ids=str)
def test_models_refuse_several_numbers_a_row(ours, wrap):
    X, y = RAW[:, None], np.where(Y > 1, 2, 1)
    kinds = product(
        ["SGD", "GradientBoosting", "HistGradientBoosting"], ["Classifier", "Regressor"]
    )
    for name in ["GLMRegressor", "LogisticRegression", *map("".join, kinds)]:
        with pytest.raises(ValueError, match="one target and one raw prediction"):
            getattr(punchcut, name)(loss=wrap(ours)).fit(X, y)
    with pytest.raises(ValueError, match="one target and one raw prediction"):
        ours.objective(Y, RAW)


def test_a_broadcast_array_can_be_viewed():
    X = np.broadcast_to(RAW[:, None], (len(RAW), 2))
    model = punchcut.GLMRegressor().fit(X, Y)
    assert_allclose(model.coef_, punchcut.GLMRegressor().fit(X.copy(), Y).coef_)


@pytest.mark.parametrize("start", np.linspace(-22, -19, 31))
def test_halleys_method_finds_the_poisson_minimum_from_afar(start):
    poisson, y, step = loss.HalfPoisson(), np.array([10.0]), 5e-8

    def excess(raw):
        return poisson.value(y, raw) + (y * np.log(y) - y)

    found = optimize.newton(
        excess,
        np.array([start]),
        lambda raw: poisson.gradient(y, raw),
        fprime2=lambda raw: poisson.gradient_hessian(y, raw)[1],
        maxiter=100,
        tol=step,
    )
    assert abs(found - np.log(y)) <= 2 * step
    assert abs(excess(found)) <= y / 2 * (2 * step) ** 2
