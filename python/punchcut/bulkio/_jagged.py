"""Arrays whose entries differ in length."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Jagged:
    """Entry `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: NDArray[Any]
    offsets: NDArray[np.int64]

    @property
    def counts(self) -> NDArray[np.int64]:
        """The length of each entry."""
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        """One entry; or those of a slice, a mask or a list of indices."""
        if isinstance(index, slice) and index.step in (None, 1):
            run = range(len(self))[index]
            offsets = self.offsets[run.start : run.start + len(run) + 1]
            return type(self)(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        if not isinstance(index, slice) and np.ndim(index) == 0:
            at = range(len(self))[index]
            return next(iter(self[at : at + 1]))
        starts, counts = self.offsets[:-1][index], self.counts[index]
        offsets = np.append(0, counts.cumsum())
        places = np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
        return type(self)(self.values[places], offsets)

    def __eq__(self, other: Any) -> Any:
        raise TypeError("entries of several values have no `==`; compare `values` or `tolist()`")

    def __iter__(self) -> Iterator[Any]:
        return (self.values[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    def tolist(self) -> list[Any]:
        """The entries as Python lists."""
        return [entry.tolist() for entry in self]


class Strings(Jagged):
    """Text, as its bytes. An entry is a `str`, in which bytes that are not UTF-8 are escaped."""

    def __iter__(self) -> Iterator[str]:
        data, bounds = self.values.tobytes(), pairwise(self.offsets.tolist())
        return (data[start:stop].decode("utf-8", "backslashreplace") for start, stop in bounds)

    def tolist(self) -> list[str]:
        """The entries as a list of `str`."""
        return list(self)

    def __eq__(self, other: Any) -> Any:
        """Whether each entry is the text `other`, or the same entry of `other`."""
        # A backslash may be how an entry shows a byte that is not UTF-8.
        if not isinstance(other, str | bytes) or (isinstance(other, str) and "\\" in other):
            return np.array(self.tolist(), object) == np.asarray(other, object)
        text = other.encode() if isinstance(other, str) else other
        entries = np.flatnonzero(self.counts == len(text))
        for place, byte in enumerate(text):
            entries = entries[self.values[self.offsets[entries] + place] == byte]
        is_equal = np.zeros(len(self), bool)
        is_equal[entries] = True
        return is_equal

    def __ne__(self, other: Any) -> Any:
        return np.logical_not(self == other)
