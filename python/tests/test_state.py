"""A failed fit changes nothing, fitted attributes cannot go stale, and `save` loses nothing."""

import _thread
import os
import pickle
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, PredefinedSplit, RepeatedKFold

import punchcut
from punchcut import loss

from released import CASES, LABELS, NUMBERS, X, observe


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
def test_a_fit_that_raises_leaves_the_earlier_one(name):
    estimator, samples, y = CASES[name]
    estimator = clone(estimator).fit(samples, y)
    if "warm_start" in estimator.get_params():
        estimator.set_params(warm_start=name.endswith("classifier"))
    before, seen = dict(vars(estimator)), observe(estimator, samples)
    # The names, the width and the classes are all new, and the last check is the one that fails.
    wrong = pd.DataFrame({"p": [1.0, 2.0, np.inf, 3.0], "q": 5.0}), [7, 8, 9]
    for method in ("fit", "partial_fit", "fit_transform", "fit_predict"):
        if hasattr(estimator, method):
            with pytest.raises(ValueError):
                getattr(estimator, method)(*wrong)
            assert vars(estimator).keys() == before.keys()
            assert all(value is before[key] for key, value in vars(estimator).items())
    assert_equal(observe(estimator, samples), seen)


@pytest.mark.parametrize(
    ("estimator", "endless"),
    [
        (punchcut.GibbsLDA(2, n_iter=2), {"n_iter": 10**8}),
        (punchcut.KMeans(2), {"n_init": 10**9}),
        (punchcut.SGDRegressor(tol=None, max_iter=5), {"max_iter": 10**8}),
    ],
)
def test_an_interrupted_fit_leaves_the_earlier_one(estimator, endless):
    before = pickle.dumps(estimator.fit(X, NUMBERS).set_params(**endless))
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(np.tile(X[:, :2], (50, 1)), np.tile(NUMBERS, 50))
    assert pickle.dumps(estimator) == before


def test_a_first_fit_that_fails_leaves_no_trace():
    model = punchcut.SGDClassifier()
    with pytest.raises(ValueError, match="`y` has"):
        model.partial_fit(X, LABELS, classes=["low", "mid"])
    assert vars(model) == vars(punchcut.SGDClassifier())


def test_a_warning_points_at_the_caller_and_undoes_the_fit_if_it_is_an_error():
    model = punchcut.LogisticRegression(max_iter=1)
    with pytest.warns(ConvergenceWarning) as caught:
        clone(model).fit(X, LABELS)
        punchcut.KMeans(2).fit(np.ones((4, 1)))
    assert [warning.filename for warning in caught] == [__file__] * 2
    with warnings.catch_warnings(action="error"), pytest.raises(ConvergenceWarning):
        model.fit(X, LABELS)
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize(
    ("name", "attribute"),
    [
        ("kmeans", "cluster_centers_"),
        ("bisecting", "cluster_centers_"),
        ("encoder_classes", "encodings_"),
        ("encoder_classes", "target_mean_"),
        ("isotonic", "X_thresholds_"),
        ("isotonic", "y_thresholds_"),
        ("lasso", "coef_"),
        ("lda", "components_"),
    ],
)
def test_a_change_that_the_model_would_ignore_is_refused(name, attribute):
    estimator, samples, y = CASES[name]
    assert not hasattr(clone(estimator), attribute)
    estimator = pickle.loads(pickle.dumps(clone(estimator).fit(samples, y)))
    with pytest.raises(AttributeError):
        setattr(estimator, attribute, getattr(estimator, attribute))
    with pytest.raises((TypeError, ValueError), match=r"read-only|item assignment"):
        getattr(estimator, attribute)[0] = 0


def test_a_trees_arrays_refuse_changes():
    tree = punchcut.DecisionTreeRegressor().fit(X, NUMBERS).tree_
    with pytest.raises(ValueError, match="read-only"):
        tree.value[0] = 0
    with pytest.raises(AttributeError, match="read-only"):
        tree.threshold = 0


@pytest.mark.parametrize("model", [punchcut.SGDClassifier, punchcut.GradientBoostingClassifier])
def test_only_a_loss_with_probabilities_gives_predict_proba(model):
    for method in ("predict_proba", "predict_log_proba"):
        assert not hasattr(model(loss=loss.Hinge(1.0)), method)
        assert not hasattr(model(loss=loss.Huber(1.0)), method)
        assert hasattr(model(loss=loss.HalfMultinomial()), method)
        for given in (loss.ModifiedHuber(), loss.Exponential(), loss.HalfBinomial()):
            with np.errstate(divide="ignore"):
                assert getattr(model(loss=given).fit(X, LABELS == "low"), method)(X).shape == (
                    60,
                    2,
                )


def reloaded(estimator, folder):
    estimator.save(folder / "model")
    return type(estimator).load(folder / "model")


FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
HISTOGRAM = punchcut.HistGradientBoostingRegressor(max_iter=2, random_state=0)


@pytest.mark.parametrize(
    ("estimator", "parameters"),
    [
        (punchcut.TargetEncoder(), {"cv": KFold(3, shuffle=True, random_state=1)}),
        (punchcut.TargetEncoder(), {"cv": RepeatedKFold(n_splits=3, n_repeats=1, random_state=1)}),
        (punchcut.TargetEncoder(), {"cv": PredefinedSplit(np.arange(60) % 2)}),
        (
            punchcut.TargetEncoder(shuffle=False),
            {"categories": [range(7), FRAME["b"][:5], {1: 0}.keys()]},
        ),
        (HISTOGRAM, {"categorical_features": FRAME.columns[:2]}),
        (HISTOGRAM, {"categorical_features": range(2), "interaction_cst": [frozenset([0, 1])]}),
        (HISTOGRAM, {"categorical_features": FRAME.dtypes != "f8"}),
        (punchcut.KMeans(2, random_state=0), {"init": FRAME[:2]}),
        (punchcut.AgglomerativeClustering(), {"connectivity": sparse.eye(60, k=1)}),
    ],
)
def test_a_loaded_estimator_fits_as_the_saved_one_does(estimator, parameters, tmp_path):
    estimator = clone(estimator).set_params(**parameters)
    fit = "fit_transform" if hasattr(estimator, "fit_transform") else "fit"
    first = getattr(estimator, fit)(FRAME, NUMBERS)
    copy = reloaded(estimator, tmp_path)
    second = getattr(copy, fit)(FRAME, NUMBERS)
    assert copy._model.to_bytes() == estimator._model.to_bytes()
    assert fit == "fit" or np.array_equal(first, second)


def test_code_is_saved_as_its_name(tmp_path):
    model = punchcut.AgglomerativeClustering(connectivity=lambda X: np.ones((60, 60))).fit(X)
    copy = reloaded(model, tmp_path)
    assert_array_equal(copy.labels_, model.labels_)
    assert "lambda" in copy.connectivity


def test_requests_and_the_output_format_are_saved(tmp_path):
    with sklearn.config_context(enable_metadata_routing=True):
        model = punchcut.KMeans(2).set_fit_request(sample_weight="w").set_output(transform="pandas")
        copy = reloaded(model.fit(X), tmp_path)
        assert clone(copy).get_metadata_routing().fit.requests == {"sample_weight": "w"}
    assert isinstance(copy.transform(X), pd.DataFrame)


@pytest.mark.skipif(os.name != "posix", reason="modes and links")
def test_save_keeps_the_mode_and_the_links(tmp_path):
    model, file = punchcut.KMeans(2).fit(X), tmp_path / "folder" / "file"
    file.parent.mkdir()
    (tmp_path / "near").symlink_to("folder/file")
    (link := tmp_path / "far").symlink_to(tmp_path / "near")
    model.save(link)
    file.chmod(0o600)
    model.set_params(n_clusters=3).fit(X).save(link)
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o600
    assert len(punchcut.KMeans.load(file).cluster_centers_) == 3
    assert list(file.parent.iterdir()) == [file]
    (loop := tmp_path / "loop").symlink_to("loop")
    for path in (loop, file.parent, tmp_path / "absent" / "file"):
        with pytest.raises(OSError):
            model.save(path)
