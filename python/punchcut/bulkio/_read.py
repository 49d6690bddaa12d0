"""The methods of `Tree` as functions, which open the file for one call."""

from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from .. import _native
from ._open import File
from ._request import Branches
from ._sources import Paths, Source, find
from ._tree import Tree


def _open(path: Paths, tree: Any, branches: Branches = None) -> tuple[Tree, Branches]:
    sources = find(path)
    # Where the path names the tree, the branches come one place earlier.
    if branches is None and sources and all(source.tree is not None for source in sources):
        return Tree(sources), tree
    return Tree([Source(file, own or tree) for file, own in sources]), branches


def trees(path: Paths) -> list[str]:
    """The paths of a file's trees and RNTuples."""
    return File(find(path)).trees()


def branches(path: Paths, tree: str | None = None) -> list[str]:
    """The paths of a tree's branches, readable or not."""
    return _open(path, tree)[0].branches()


def entries(path: Paths, tree: str | None = None) -> int:
    """How many entries a tree has."""
    return _open(path, tree)[0].entries()


def dtypeshape(
    path: Paths, tree: Branches = None, branches: Branches = None, *, swap_bytes: bool = True
) -> dict[str, Any]:
    """The `DTypeShape` of each branch that `arrays` would return. It reads no basket."""
    opened, branches = _open(path, tree, branches)
    return opened.dtypeshape(branches, swap_bytes=swap_bytes)


def arrays(
    path: Paths,
    tree: Branches = None,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    out: Mapping[str, NDArray[Any]] | None = None,
    swap_bytes: bool = True,
    n_jobs: int | None = None,
) -> dict[str, Any]:
    """Each branch as an array, a `Jagged`, `Strings` or a dict. See `Tree.arrays`."""
    opened, branches = _open(path, tree, branches)
    return opened.arrays(
        branches,
        entry_start=entry_start,
        entry_stop=entry_stop,
        out=out,
        swap_bytes=swap_bytes,
        n_jobs=n_jobs,
    )


def iterate(
    paths: Paths,
    tree: Branches = None,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    step: int | None = None,
    swap_bytes: bool = True,
    n_jobs: int | None = None,
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Yields (entry start, entry stop, arrays) for each cluster. See `Tree.iterate`."""
    opened, branches = _open(paths, tree, branches)
    return opened.iterate(
        branches,
        entry_start=entry_start,
        entry_stop=entry_stop,
        step=step,
        swap_bytes=swap_bytes,
        n_jobs=n_jobs,
    )


def recarray(
    path: Paths,
    tree: Branches = None,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    n_jobs: int | None = None,
) -> NDArray[Any]:
    """One structured array, with a field for each branch. None of them may vary in length."""
    opened, branches = _open(path, tree, branches)
    return opened.recarray(branches, entry_start=entry_start, entry_stop=entry_stop, n_jobs=n_jobs)


def awkward(
    path: Paths,
    tree: Branches = None,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    n_jobs: int | None = None,
) -> Any:
    """An `awkward.Array` of records, with a field for each branch. Nothing is copied."""
    opened, branches = _open(path, tree, branches)
    return opened.awkward(branches, entry_start=entry_start, entry_stop=entry_stop, n_jobs=n_jobs)


def arrow(
    path: Paths,
    tree: Branches = None,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    n_jobs: int | None = None,
) -> Any:
    """A `pyarrow.Table`, with a column for each branch, on the reader's own buffers."""
    opened, branches = _open(path, tree, branches)
    return opened.arrow(branches, entry_start=entry_start, entry_stop=entry_stop, n_jobs=n_jobs)


def pandas(
    path: Paths,
    tree: Branches = None,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    n_jobs: int | None = None,
) -> Any:
    """A data frame, indexed by entry, with a column for each number, string or list."""
    opened, branches = _open(path, tree, branches)
    return opened.pandas(branches, entry_start=entry_start, entry_stop=entry_stop, n_jobs=n_jobs)


def iterate_pandas(
    paths: Paths,
    tree: Branches = None,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    step: int | None = None,
    n_jobs: int | None = None,
) -> Iterator[Any]:
    """Yields each cluster of `iterate` as a data frame, indexed by entry."""
    opened, branches = _open(paths, tree, branches)
    return opened.iterate_pandas(
        branches, entry_start=entry_start, entry_stop=entry_stop, step=step, n_jobs=n_jobs
    )


def performance() -> dict[str, float]:
    """What this process's reads have done so far: baskets, bytes, copies, and seconds by stage."""
    return _native.root_performance()
