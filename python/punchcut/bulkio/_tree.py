"""An open tree, and all the ways to read it."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from .. import _native
from ._arrow import to_table
from ._awkward import to_array
from ._frames import to_frame
from ._layout import Layout, by_name, layout_of
from ._request import Branches, Request
from ._sources import Source


def _layouts(outline: tuple[list[Any], list[str]]) -> list[Layout]:
    described, skipped = outline
    if skipped:
        more = f"\nand {len(skipped) - 5} more" if len(skipped) > 5 else ""
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn("branches were left out:\n" + "\n".join(skipped[:5]) + more, stacklevel=level)
    return [layout_of(fields) for fields in described]


def _wrap(layouts: list[Layout], parts: list[Any]) -> dict[str, Any]:
    wrapped = [layout.wrap(*part) for layout, part in zip(layouts, parts, strict=True)]
    return by_name(layouts, wrapped)


class Tree:
    """A TTree or an RNTuple, in one file or through several. Threads can share it.

    It keeps its first file open and parsed. Later ones are opened in turn by each read, so there
    may be more than a process can hold open. It pickles as the names of its files.
    """

    def __init__(self, sources: list[Source], first: _native.RootTree | None = None) -> None:
        for source in sources:
            if source.tree is None:
                raise TypeError(f'{source.file!r} comes with no `tree`, and is no "file.root:tree"')
        self._sources, self._first = sources, first

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self._sources,)

    def __repr__(self) -> str:
        return f"<Tree {', '.join(f'{file}:{tree}' for file, tree in self._sources[:3])}>"

    def _head(self) -> _native.RootTree:
        if self._first is None:
            if not self._sources:
                raise ValueError("`path` is empty, but expected at least one file")
            self._first = _parse(self._sources[0])
        return self._first

    def _each(self) -> Iterator[_native.RootTree]:
        if self._sources:
            yield self._head()
            yield from map(_parse, self._sources[1:])

    def branches(self) -> list[str]:
        """The paths of the branches, readable or not."""
        return self._head().branches()

    def entries(self) -> int:
        """How many entries there are."""
        return sum(tree.entries() for tree in self._each())

    def dtypeshape(self, branches: Branches = None, *, swap_bytes: bool = True) -> dict[str, Any]:
        """The `DTypeShape` of each branch that `arrays` would return. It reads no basket."""
        described = self._head().dtypeshape(Request(branches, swap_bytes=swap_bytes))
        layouts = [layout_of(fields) for fields in described]
        types = [layout.type for layout in layouts]
        if len(self._sources) > 1:
            entries = self.entries()
            types = [each._replace(shape=(entries, *each.shape[1:])) for each in types]
        return by_name(layouts, types)

    def arrays(
        self,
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
        request = Request(branches, entry_start, entry_stop, swap_bytes, n_jobs)
        if out:
            return self._arrays_into(request, dict(out))
        if len(self._sources) > 1:
            outline, parts = _native.root_chain_arrays(self._each(), request)
        else:
            outline, parts = self._head().arrays(request, [])
        return _wrap(_layouts(outline), parts)

    def _arrays_into(self, request: Request, buffers: dict[str, NDArray[Any]]) -> dict[str, Any]:
        if len(self._sources) > 1:
            raise ValueError(f"`out` is given for {len(self._sources)} files, but expected one")
        for fields in self._head().dtypeshape(request):
            if (layout := layout_of(fields)).name in buffers:
                buffers[layout.name] = layout.flatten(buffers[layout.name])
        outline, parts = self._head().arrays(request, list(buffers.items()))
        layouts = _layouts(outline)
        filled = [
            (buffers[layout.name][:values] if layout.name in buffers else values, *rest)
            for layout, (values, *rest) in zip(layouts, parts, strict=True)
        ]
        return _wrap(layouts, filled)

    def iterate(
        self,
        branches: Branches = None,
        *,
        entry_start: int = 0,
        entry_stop: int | None = None,
        step: int | None = None,
        swap_bytes: bool = True,
        n_jobs: int | None = None,
    ) -> Iterator[tuple[int, int, dict[str, Any]]]:
        """Yields (entry start, entry stop, arrays) for each cluster.

        A cluster is `step` entries, or else ends where most of the branches end a basket. Its
        arrays are the caller's to keep.
        """
        request = Request(branches, entry_start, entry_stop, swap_bytes, n_jobs, step)
        clusters, layouts = _native.RootClusters(self._each(), request), []
        while cluster := clusters.next():
            start, stop, outline, parts = cluster
            if outline:
                layouts = _layouts(outline)
            yield start, stop, _wrap(layouts, parts)

    def recarray(
        self,
        branches: Branches = None,
        *,
        entry_start: int = 0,
        entry_stop: int | None = None,
        n_jobs: int | None = None,
    ) -> NDArray[Any]:
        """One structured array, with a field for each branch. None of them may vary in length."""
        request = Request(branches, entry_start, entry_stop, n_jobs=n_jobs)
        fields, parts = _native.root_chain_recarray(self._each(), request)
        rows: NDArray[Any] = layout_of(fields).wrap(*parts)
        return rows

    def _aligned(
        self, branches: Branches, start: int, stop: int | None, n_jobs: int | None
    ) -> dict[str, Any]:
        # With a stop, a branch that was filled less often than its tree counts as unreadable.
        stop = sys.maxsize if stop is None else stop
        return self.arrays(branches, entry_start=start, entry_stop=stop, n_jobs=n_jobs)

    def awkward(
        self,
        branches: Branches = None,
        *,
        entry_start: int = 0,
        entry_stop: int | None = None,
        n_jobs: int | None = None,
    ) -> Any:
        """An `awkward.Array` of records, with a field for each branch. Nothing is copied."""
        return to_array(self._aligned(branches, entry_start, entry_stop, n_jobs))

    def arrow(
        self,
        branches: Branches = None,
        *,
        entry_start: int = 0,
        entry_stop: int | None = None,
        n_jobs: int | None = None,
    ) -> Any:
        """A `pyarrow.Table`, with a column for each branch, on the reader's own buffers."""
        return to_table(self._aligned(branches, entry_start, entry_stop, n_jobs))

    def pandas(
        self,
        branches: Branches = None,
        *,
        entry_start: int = 0,
        entry_stop: int | None = None,
        n_jobs: int | None = None,
    ) -> Any:
        """A data frame, indexed by entry, with a column for each number, string or list."""
        return to_frame(self._aligned(branches, entry_start, entry_stop, n_jobs), entry_start)

    def iterate_pandas(
        self,
        branches: Branches = None,
        *,
        entry_start: int = 0,
        entry_stop: int | None = None,
        step: int | None = None,
        n_jobs: int | None = None,
    ) -> Iterator[Any]:
        """Yields each cluster of `iterate` as a data frame, indexed by entry."""
        for start, _, named in self.iterate(
            branches, entry_start=entry_start, entry_stop=entry_stop, step=step, n_jobs=n_jobs
        ):
            yield to_frame(named, start)


def _parse(source: Source) -> _native.RootTree:
    return source.open().tree(str(source.tree))
