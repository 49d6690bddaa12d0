"""From what a caller names to files: paths, globs, `"file.root:tree"` and file objects."""

import errno
import glob
import os
import threading
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

from .. import _native


class FileObject(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, whence: int = ..., /) -> Any: ...
    def tell(self) -> int: ...


Path: TypeAlias = str | os.PathLike[str] | FileObject
Paths: TypeAlias = Path | Iterable[Path]

# A file object has one position, which threads must take turns at. It may not take an attribute or
# a weak reference, so it is given one of these by its address.
_LOCKS = [threading.RLock() for _ in range(61)]


class Source(NamedTuple):
    file: str | FileObject
    #: The tree that was named after a colon.
    tree: str | None

    def open(self) -> _native.RootFile:
        file = self.file
        if isinstance(file, str):
            return _native.RootFile(file)
        with _LOCKS[id(file) % len(_LOCKS)]:
            file.seek(0, os.SEEK_END)
            size = file.tell()
        name = getattr(file, "name", None) or getattr(file, "path", None) or "<file object>"
        return _native.RootFile.from_reader(str(name), size, partial(_read, file))


def _read(file: FileObject, start: int, size: int) -> bytes:
    parts = []
    with _LOCKS[id(file) % len(_LOCKS)]:
        file.seek(start)
        # A raw file or a socket may return less than it was asked for.
        while size > 0 and (part := file.read(size)):
            if isinstance(part, str):
                raise TypeError(f"{file!r} reads text, but expected a binary file")
            parts.append(part)
            size -= len(part)
    return b"".join(parts)


def _is_glob(path: str) -> bool:
    return any(mark in path for mark in "*?[")


def _named(path: str) -> list[Source]:
    # A file that exists is taken as it is, whatever marks its name has.
    if os.path.exists(path):
        return [Source(path, None)]
    file, _, tree = path.rpartition(":")
    is_split = ".root" in file or os.path.isfile(file) or _is_glob(file)
    file, name = (file, tree) if is_split else (path, None)
    if os.path.exists(file) or not _is_glob(file):
        return [Source(file, name)]
    if not (found := sorted(glob.glob(file, recursive=True))):
        raise FileNotFoundError(errno.ENOENT, "no file matches", file)
    return [Source(match, name) for match in found]


def find(paths: Paths) -> list[Source]:
    """Each file that `paths` stands for. None is opened yet."""
    if isinstance(paths, str | os.PathLike):
        return _named(os.fsdecode(paths))
    file: Any = paths
    if hasattr(file, "read") and hasattr(file, "seek"):
        return [Source(file, None)]
    if isinstance(file, bytes) or not isinstance(file, Iterable):
        raise TypeError(
            f"`path` is a {type(file).__name__}, but expected a path, an open binary file, "
            "or a list of those"
        )
    return [source for path in file for source in find(path)]
