"""Open files."""

from collections.abc import Iterator
from typing import Any, Self

from .. import _native
from ._sources import Paths, Source, find
from ._tree import Tree


class File:
    """One file or several. `file[name]` is a `Tree`, which is parsed once."""

    def __init__(self, sources: list[Source]) -> None:
        if not sources:
            raise ValueError("`path` is empty, but expected at least one file")
        self._sources = sources
        self._first: _native.RootFile | None = sources[0].open()
        self._trees: dict[str, Tree] = {}

    def _opened(self) -> _native.RootFile:
        if self._first is None:
            raise ValueError("the file is closed")
        return self._first

    def trees(self) -> list[str]:
        """The paths of the trees and RNTuples, in the first file."""
        return self._opened().trees()

    def __getitem__(self, name: str) -> Tree:
        if name not in self._trees:
            sources = [Source(source.file, name) for source in self._sources]
            self._trees[name] = Tree(sources, self._opened().tree(name))
        return self._trees[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.trees())

    def close(self) -> None:
        """Lets go of the file. A tree still in use keeps it open. A file object is not closed."""
        self._first, self._trees = None, {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return File, (self._sources,)


def open(path: Paths) -> Any:
    """A `File`; or a `Tree`, if `path` names one after a colon."""
    sources = find(path)
    if any(source.tree is not None for source in sources):
        tree = Tree(sources)
        tree.branches()  # A fault in the file or the name is found now.
        return tree
    return File(sources)
