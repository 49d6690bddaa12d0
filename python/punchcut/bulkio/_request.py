"""The arguments that all reads share, checked."""

import operator
import sys
from collections.abc import Iterable
from typing import TypeAlias

from .._threads import thread_count

Branches: TypeAlias = str | Iterable[str] | None


def _at_least(name: str, value: int | None, least: int) -> int | None:
    if value is not None and operator.index(value) < least:
        raise ValueError(f"`{name}` is {value}, but expected at least {least}")
    return None if value is None else min(value, sys.maxsize)


class Request:
    def __init__(
        self,
        branches: Branches,
        entry_start: int = 0,
        entry_stop: int | None = None,
        swap_bytes: bool = True,
        n_jobs: int | None = None,
        step: int | None = None,
    ) -> None:
        names = "*" if branches is None else branches
        self.branches = [names] if isinstance(names, str) else list(names)
        if not all(isinstance(name, str) for name in self.branches):
            raise TypeError(f"`branches` is {branches!r}, but expected a name or a list of names")
        self.start = _at_least("entry_start", entry_start, 0) or 0
        self.stop = _at_least("entry_stop", entry_stop, self.start)
        self.step = _at_least("step", step, 1)
        self.swap_bytes = swap_bytes
        self.threads = thread_count(n_jobs)
