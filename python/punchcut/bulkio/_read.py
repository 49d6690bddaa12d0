"""Whole branches, clusters and rows."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from .. import _native
from ._layout import Layout, by_name
from ._request import Branches, Path, Request


def trees(path: Path) -> list[str]:
    """The paths of a file's trees."""
    return _native.root_trees(path)


def branches(path: Path, tree: str) -> list[str]:
    """The paths of a tree's branches, readable or not."""
    return _native.RootTree(path, tree).branches()


def entries(path: Path, tree: str) -> int:
    """How many entries a tree has."""
    return _native.RootTree(path, tree).entries()


def dtypeshape(
    path: Path, tree: str, branches: Branches = None, *, swap_bytes: bool = True
) -> dict[str, Any]:
    """The `DTypeShape` of each branch that `arrays` would return. It reads no basket."""
    described = _native.RootTree(path, tree).dtypeshape(Request(branches, swap_bytes=swap_bytes))
    layouts = [Layout(*fields) for fields in described]
    return by_name(layouts, (layout.type for layout in layouts))


def _layouts(outline: tuple[list[Any], list[str]]) -> list[Layout]:
    described, skipped = outline
    if skipped:
        more = f"\nand {len(skipped) - 5} more" if len(skipped) > 5 else ""
        warnings.warn("branches were left out:\n" + "\n".join(skipped[:5]) + more, stacklevel=3)
    return [Layout(*fields) for fields in described]


def arrays(
    path: Path,
    tree: str,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    out: Mapping[str, NDArray[Any]] | None = None,
    swap_bytes: bool = True,
    n_jobs: int | None = None,
) -> dict[str, Any]:
    """Each branch as an array, a `Jagged` or `Strings`; or as a dict, if it has sub-branches.

    A branch in `out` is read into the start of that array, and comes back as a view of it.
    """
    opened = _native.RootTree(path, tree)
    request = Request(branches, entry_start, entry_stop, swap_bytes, n_jobs)
    buffers = dict(out or {})
    for fields in opened.dtypeshape(request) if buffers else ():
        if (layout := Layout(*fields)).name in buffers:
            buffers[layout.name] = layout.flatten(buffers[layout.name])
    outline, parts = opened.arrays(request, list(buffers.items()))
    layouts = _layouts(outline)
    wrapped = (
        layout.wrap(buffers[layout.name][:values] if layout.name in buffers else values, offsets)
        for layout, (values, offsets) in zip(layouts, parts, strict=True)
    )
    return by_name(layouts, wrapped)


def iterate(
    paths: Path | Iterable[Path],
    tree: str,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    step: int | None = None,
    swap_bytes: bool = True,
    n_jobs: int | None = None,
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Yields (entry start, entry stop, arrays) for each cluster of one file or many.

    A cluster is `step` entries, or else ends where most of the branches end a basket. Its arrays
    are the caller's to keep.
    """
    files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    request = Request(branches, entry_start, entry_stop, swap_bytes, n_jobs, step)
    clusters, layouts = _native.RootClusters(files, tree, request), []
    while cluster := clusters.next():
        start, stop, outline, parts = cluster
        if outline:
            layouts = _layouts(outline)
        wrapped = [layout.wrap(*part) for layout, part in zip(layouts, parts, strict=True)]
        yield start, stop, by_name(layouts, wrapped)


def recarray(
    path: Path,
    tree: str,
    branches: Branches = None,
    *,
    entry_start: int = 0,
    entry_stop: int | None = None,
    n_jobs: int | None = None,
) -> NDArray[Any]:
    """One structured array, with a field for each branch. None of them may vary in length."""
    request = Request(branches, entry_start, entry_stop, n_jobs=n_jobs)
    fields, values = _native.RootTree(path, tree).recarray(request)
    rows: NDArray[Any] = Layout(*fields).wrap(values, None)
    return rows


def performance() -> dict[str, float]:
    """What this process's reads have done so far: baskets, bytes, copies, and seconds by stage."""
    return _native.root_performance()
