"""The Dask example, on two worker processes."""

from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import punchcut


def test_a_fit_over_partitions_matches_the_whole(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    example = import_module("dask_glm")
    X, y = map(np.concatenate, zip(*map(example.load_partition, range(4)), strict=True))
    whole = punchcut.PoissonRegressor(alpha=0.01, tol=1e-10).fit(X, y)
    parameters = example.fit_on_two_workers(partitions=4, alpha=0.01)
    assert_allclose(parameters, [*whole.coef_, whole.intercept_], atol=1e-7)
