"""What `run` does with each installed Python package, in an environment that holds nothing else."""

import pickle
import sys

import numpy as np

import punchcut

assert punchcut.__file__.startswith(sys.prefix)
X = np.arange(40.0).reshape(20, 2)
model = punchcut.GLMRegressor(loss=punchcut.loss.HalfPoisson(), alpha=0).fit(
    X, np.exp(X[:, 0] / 20)
)
assert pickle.loads(pickle.dumps(model)).score(X, np.exp(X[:, 0] / 20)) > 0.99
assert punchcut.bulkio.arrays(sys.argv[1], "events", "i32")["i32"].sum() == -100
