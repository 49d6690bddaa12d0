"""A call that cannot get its memory raises a MemoryError that names the size."""

import os
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")

SETUP = """
import resource, sys, warnings
import numpy as np
from scipy import sparse
import punchcut

globals().update((name, getattr(punchcut, name)) for name in dir(punchcut) if name[0] != "_")

warnings.simplefilter("ignore")
set_num_threads(2)
X = np.random.default_rng(0).normal(size=(100_000, 2))
y = np.arange(100_000) % 50_000
wide = sparse.eye(2000, 2**20, format="csr")
few = X[:2000]
KMeans(2).fit(X)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, resource.RLIM_INFINITY))
for call in sys.argv[1:]:
    try:
        eval(call)
        print("no error", flush=True)
    except MemoryError as error:
        print(error, flush=True)
"""

CALLS = [
    "TargetEncoder(target_type='multiclass').fit_transform(y[:, None] % 7, y % 20_000)",
    "TargetEncoder(target_type='multiclass').fit(y[:, None], y)",
    "KMeans(2000, init='random', n_init=1).fit(few).transform(X)",
    "KMeans(1000).fit(wide)",
    "BisectingKMeans(1000).fit(wide)",
    "AgglomerativeClustering(linkage='average').fit(X)",
    "AgglomerativeClustering(connectivity=sparse.eye(100_000)).fit(X)",
    "NearestNeighbors(n_neighbors=10_000).fit(X).kneighbors(X)",
    "NearestNeighbors(radius=100).fit(np.zeros((20_000, 1))).radius_neighbors()",
    "LogisticRegression().fit(wide, y[:2000] % 1000)",
    "LogisticRegression().fit(wide, y[:2000] % 10)",
    "LogisticRegression(solver='newton-cholesky').fit(wide[:, :8000], y[:2000] % 2)",
    "LogisticRegression(max_iter=1).fit(few, y[:2000] % 1000).predict_proba(X)",
    "SGDClassifier().fit(wide, y[:2000] % 1000)",
    "lasso_path(wide, few[:, 0], alphas=1000)",
    "DecisionTreeClassifier(splitter='random').fit(X[:20_000], y[:20_000] % 10_000)",
    "DecisionTreeClassifier(max_depth=1).fit(few, y[:2000] % 1000).predict_proba(X)",
    "DecisionTreeRegressor().fit(np.zeros((100_000, 800), 'f4'), y)",
    "ExtraTreesClassifier(10_000).fit(few[:600], y[:600] % 300)",
    "RandomForestRegressor(3000).fit(few[:4], y[:4]).apply(X)",
    "GradientBoostingClassifier().fit(X, y % 5000)",
    "HistGradientBoostingClassifier().fit(X, y % 5000)",
    "HistGradientBoostingRegressor(min_samples_leaf=1).fit(np.ones((80, 20_000)), y[:80])",
    "GibbsLDA(1000).fit(wide)",
    "GibbsLDA().fit(np.full((2, 2), 4e8))",
    "GibbsLDA(5000, n_iter=1).fit(np.ones((2, 2))).transform(np.ones((100_000, 2)))",
    "draw([1.0], 2**30)",
]


@pytest.fixture(scope="module")
def messages():
    # With an arena for each thread, glibc would reserve much of the limit.
    environment = {**os.environ, "MALLOC_ARENA_MAX": "1"}
    child = subprocess.run(
        [sys.executable, "-c", SETUP, *CALLS], capture_output=True, text=True, env=environment
    )
    lines = child.stdout.splitlines()
    return lines + [child.stderr] * (len(CALLS) - len(lines))


@pytest.mark.parametrize("call", CALLS)
def test_the_error_names_the_size(call, messages):
    assert re.match(r"out of memory: [\d.]+ GB \(\d+ bytes\)", messages[CALLS.index(call)])
