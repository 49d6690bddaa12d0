"""Arrays as pandas data frames."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ._jagged import Jagged, Strings
from ._read import arrays, iterate
from ._request import Branches, Path


def _columns(name: str, array: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(array, Mapping):
        for inner, member in array.items():
            yield from _columns(f"{name}/{inner}", member)
    elif isinstance(array, Strings):
        yield name, array.tolist() or np.empty(0, str)
    elif isinstance(array, Jagged):
        yield name, np.fromiter(array, object, len(array))
    elif array.dtype.names:
        for leaf in array.dtype.names:
            yield from _columns(f"{name}.{leaf}", array[leaf])
    elif array.ndim > 1:
        # A member's name ends in its dimensions, which the index replaces.
        stem = name.removesuffix("".join(f"[{size}]" for size in array.shape[1:]))
        for index in np.ndindex(array.shape[1:]):
            yield stem + "".join(f"[{i}]" for i in index), array[(slice(None), *index)]
    else:
        yield name, array


def _frame(named: Mapping[str, Any], start: int) -> Any:
    import pandas as pd

    columns = dict(column for item in named.items() for column in _columns(*item))
    frame = pd.DataFrame(columns, copy=False)
    frame.index = pd.RangeIndex(start, start + len(frame))
    return frame


def pandas(
    path: Path,
    tree: str,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    n_jobs: int | None = None,
) -> Any:
    """A data frame, indexed by entry, with a column for each number, string or list."""
    # With a stop, a branch that was filled less often than its tree counts as unreadable.
    stop = sys.maxsize if entry_stop is None else entry_stop
    named = arrays(path, tree, branches, entry_start=entry_start, entry_stop=stop, n_jobs=n_jobs)
    return _frame(named, entry_start)


def iterate_pandas(
    paths: Path | Iterable[Path],
    tree: str,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    step: int | None = None,
    n_jobs: int | None = None,
) -> Iterator[Any]:
    """Yields each cluster of `iterate` as a data frame, indexed by entry."""
    for start, _, named in iterate(
        paths,
        tree,
        branches,
        entry_start=entry_start,
        entry_stop=entry_stop,
        step=step,
        n_jobs=n_jobs,
    ):
        yield _frame(named, start)
