"""Sums a histogram of one branch over many ROOT files, on Dask workers.

Each worker streams a file in bounded memory, and sends back only its counts.
Run it with `pip install distributed` and `python examples/dask_histogram.py TREE BRANCH FILE..`.
"""

import sys
from collections.abc import Sequence
from os import PathLike

import numpy as np
from distributed import Client, LocalCluster, as_completed
from numpy.typing import NDArray

from punchcut import bulkio

Path = str | PathLike[str]
Edges = NDArray[np.float64]
Counts = NDArray[np.int64]


def file_histogram(path: Path, tree: str, branch: str, edges: Edges) -> Counts:
    counts = np.zeros(len(edges) - 1, np.int64)
    # Dask already runs a task on every core.
    for _, _, arrays in bulkio.iterate(path, tree, branch, n_jobs=1):
        values = arrays[branch]
        while isinstance(values, bulkio.Jagged):
            values = values.values
        counts += np.histogram(values, edges)[0]
    return counts


def histogram(
    client: Client, paths: Sequence[Path], tree: str, branch: str, edges: Edges
) -> Counts:
    parts = client.map(file_histogram, paths, tree=tree, branch=branch, edges=edges)
    return sum((part.result() for part in as_completed(parts)), np.zeros(len(edges) - 1, np.int64))


def histogram_on_two_workers(paths: Sequence[Path], tree: str, branch: str, edges: Edges) -> Counts:
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        return histogram(client, paths, tree, branch, edges)


if __name__ == "__main__":
    tree, branch, *paths = sys.argv[1:]
    print(histogram_on_two_workers(paths, tree, branch, np.linspace(0, 100, 21)))
