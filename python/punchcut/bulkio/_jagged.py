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

    def __getitem__(self, index: int | slice) -> Any:
        """One entry, or a run of them."""
        picked = range(len(self))[index]
        if isinstance(picked, int):
            return next(iter(self[picked : picked + 1]))
        if picked.step != 1:
            raise ValueError(f"`step` is {picked.step}, but expected 1")
        offsets = self.offsets[picked.start : picked.start + len(picked) + 1]
        return type(self)(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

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
