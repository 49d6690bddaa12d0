"""The threads follow the limits that the rest of the scientific stack follows."""

import os
import subprocess
import sys

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import punchcut

X = np.random.default_rng(0).random((2000, 3))
FORK = """
import os, signal, numpy, punchcut
assert punchcut.get_num_threads() == 3
work = lambda: punchcut.loss.HalfPoisson().sum(numpy.ones(10**6), numpy.zeros(10**6))
work()
if os.fork() == 0:
    signal.alarm(20)
    os.environ["RAYON_NUM_THREADS"] = "1"
    work()
    os._exit(punchcut.get_num_threads())
assert os.waitstatus_to_exitcode(os.wait()[1]) == 1
"""


@pytest.mark.parametrize("api", [None, "openmp"])
def test_threadpoolctl_limits_the_threads_and_restores_them(api):
    before = punchcut.get_num_threads()
    for limit in (1, 3):
        with threadpool_limits(limit, user_api=api):
            assert punchcut.get_num_threads() == limit
            ours = [pool for pool in threadpool_info() if pool["internal_api"] == "punchcut"]
            assert [pool["num_threads"] for pool in ours] == [limit]
        assert punchcut.get_num_threads() == before


def test_a_joblib_worker_has_its_share():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        count = joblib.delayed(lambda: punchcut.get_num_threads())
        assert joblib.Parallel(2)(count() for _ in range(2)) == [1, 1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_forked_child_reads_its_own_environment():
    variables = {**os.environ, "OMP_NUM_THREADS": "3", "RAYON_NUM_THREADS": ""}
    subprocess.run([sys.executable, "-c", FORK], env=variables, check=True)


@pytest.mark.parametrize("n_jobs", [10_000, 10**30])
def test_a_huge_n_jobs_means_all_cores(n_jobs):
    fits = (punchcut.RandomForestRegressor(4, n_jobs=of, random_state=0) for of in (n_jobs, None))
    assert np.array_equal(*(forest.fit(X, X[:, 0]).predict(X) for forest in fits))
