"""What is asked of every estimator."""

import pickle

from numpy.testing import assert_equal
from sklearn.utils.estimator_checks import check_estimator


def failed_checks(estimator, unlike_repeats=None):
    """Those of scikit-learn. `unlike_repeats` says why a weight of 2 is not the row twice."""
    names = (f"check_sample_weight_equivalence_on_{of}_data" for of in ("dense", "sparse"))
    expected = dict.fromkeys(names, unlike_repeats) if unlike_repeats else {}
    results = check_estimator(estimator, expected_failed_checks=expected, on_fail=None)
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


def assert_passes_checks(estimator, unlike_repeats=None):
    failed = failed_checks(estimator, unlike_repeats)
    assert failed == {}, failed


def stored_copies(estimator, folder):
    """The estimator after `save` and after a pickle, each checked to have its whole state."""
    estimator.save(folder / "model")
    copies = type(estimator).load(folder / "model"), pickle.loads(pickle.dumps(estimator))
    for copy in copies:
        assert_equal(copy.__getstate__(), estimator.__getstate__())
    return copies
