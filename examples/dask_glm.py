"""Fits a Poisson regression to partitions that stay on their Dask workers.

Each Newton step sends the parameters out, and adds up the small sums that come back.
Run it with `pip install distributed` and `python examples/dask_glm.py`.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from distributed import Client, Future, LocalCluster
from numpy.typing import NDArray

import punchcut

Floats = NDArray[np.float64]
Partition = tuple[Floats, Floats]
FEATURES = 10


def load_partition(index: int) -> Partition:
    """Stands in for reading one file of many."""
    rng = np.random.default_rng(index)
    X = rng.normal(size=(20_000, FEATURES))
    return X, rng.poisson(np.exp(X @ np.linspace(-0.3, 0.3, FEATURES) + 1)).astype(np.float64)


def partition_sums(partition: Partition, loss: Any, parameters: Floats) -> punchcut.ObjectiveSums:
    return punchcut.objective_sums(loss, *partition, parameters, hessian=True)


def fit(
    client: Client, partitions: Sequence["Future[Partition]"], loss: Any, alpha: float
) -> Floats:
    """The coefficients and then the intercept, for the mean loss plus `alpha / 2 * |coef|²`."""
    penalty = np.append(np.full(FEATURES, alpha), 0.0)
    best, step, least = np.zeros(FEATURES + 1), np.zeros(FEATURES + 1), np.inf
    for _ in range(100):
        trial = best + step
        parts = client.map(partition_sums, partitions, loss=loss, parameters=trial, pure=False)
        sums = reduce(add, client.gather(parts))
        value = sums.value / sums.weight + 0.5 * penalty @ trial**2
        gradient = sums.gradient / sums.weight + penalty * trial
        if np.abs(gradient).max() < 1e-7:
            return trial
        if value < least:
            best, least = trial, value
            step = -np.linalg.solve(sums.hessian / sums.weight + np.diag(penalty), gradient)
        else:
            step = step / 2
    raise RuntimeError("the fit did not converge")


def fit_on_two_workers(partitions: int, alpha: float) -> Floats:
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        loaded = client.map(load_partition, range(partitions))
        return fit(client, loaded, punchcut.loss.HalfPoisson(), alpha)


if __name__ == "__main__":
    print(fit_on_two_workers(partitions=8, alpha=1e-3).round(3))
