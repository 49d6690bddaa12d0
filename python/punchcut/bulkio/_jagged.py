"""Arrays whose entries differ in length, or have members, to any depth."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_tuple(names: Iterable[str]) -> bool:
    """Whether these are the members of a pair or a tuple."""
    return all(name == f"_{index}" for index, name in enumerate(names))


def _is_entry(index: Any) -> bool:
    return not isinstance(index, slice) and np.ndim(index) == 0


class _Shared:
    """What every array has, on top of its own buffers."""

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        from ._arrow import Exported

        return Exported(self).__arrow_c_array__()

    def to_awkward(self) -> Any:
        """An `awkward.Array` on the same buffers."""
        from ._awkward import to_array

        return to_array(self)

    def __eq__(self, other: Any) -> Any:
        raise TypeError("entries of several values have no `==`; compare `values` or `tolist()`")


@dataclass(frozen=True, eq=False)
class Jagged(_Shared):
    """Entry `i` is `values[offsets[i]:offsets[i + 1]]`."""

    #: An array, or else a `Jagged`, `Strings` or `Records`.
    values: Any
    offsets: NDArray[np.int64]
    #: The length of every entry, if the type fixes it.
    width: int | None = None

    @property
    def counts(self) -> NDArray[np.int64]:
        """The length of each entry."""
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        """One entry; or those of a slice, a mask or a list of indices; or a member, by name."""
        if isinstance(index, str):
            return replace(self, values=self.values[index])
        if isinstance(index, slice) and index.step in (None, 1):
            run = range(len(self))[index]
            offsets = self.offsets[run.start : run.start + len(run) + 1]
            values = self.values[offsets[0] : offsets[-1]]
            return type(self)(values, offsets - offsets[0], self.width)
        if _is_entry(index):
            at = range(len(self))[index]
            return next(iter(self[at : at + 1]))
        starts, counts = self.offsets[:-1][index], self.counts[index]
        offsets = np.append(0, counts.cumsum())
        places = np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
        return type(self)(self.values[places], offsets, self.width)

    def __iter__(self) -> Iterator[Any]:
        return (self.values[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    def tolist(self) -> list[Any]:
        """The entries as Python lists."""
        values = self.values.tolist()
        return [values[start:stop] for start, stop in pairwise(self.offsets.tolist())]


class Optionals(Jagged):
    """A `std::optional`: lists of one value or of none, whose entries are that value or None."""

    def __iter__(self) -> Iterator[Any]:
        return (entry[0] if len(entry) else None for entry in super().__iter__())

    def tolist(self) -> list[Any]:
        """The entries as Python values."""
        return [entry[0] if entry else None for entry in super().tolist()]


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


@dataclass(frozen=True, eq=False)
class Records(_Shared):
    """Structs, as an array for each member. An entry is a dict, or a tuple for a C++ pair."""

    members: dict[str, Any]
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        """A member's array; one entry; or those of a slice, a mask or a list of indices."""
        if isinstance(index, str):
            return self.members[index]
        if _is_entry(index):
            at = range(self.length)[index]
            return self._entry(member[at] for member in self.members.values())
        # An array of no bytes is indexed, since there may be no member to count by.
        length = len(np.empty((self.length, 0))[index])
        return Records({name: member[index] for name, member in self.members.items()}, length)

    def _entry(self, values: Iterable[Any]) -> Any:
        if is_tuple(self.members):
            return tuple(values)
        return dict(zip(self.members, values, strict=True))

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(self.length))

    def tolist(self) -> list[Any]:
        """The entries as Python dicts or tuples."""
        columns = [member.tolist() for member in self.members.values()]
        return [self._entry(column[at] for column in columns) for at in range(self.length)]


def in_rows(values: Any, width: int) -> Jagged:
    """Fixed arrays of lists, strings or records."""
    return Jagged(values, np.arange(0, len(values) + 1, width, dtype=np.int64), width)


def as_records(array: Any) -> Any:
    """A group or a structured array as `Records`; anything else as it is."""
    if isinstance(array, np.ndarray) and array.dtype.names:
        return Records({name: array[name] for name in array.dtype.names}, len(array))
    if not isinstance(array, dict):
        return array
    groups: dict[str, Any] = {}
    for path, member in array.items():
        group, _, inner = path.partition("/")
        if inner and group not in array:
            groups.setdefault(group, {})[inner] = member
        else:
            groups[path] = member
    return table(groups)


def table(named: dict[str, Any]) -> Records:
    """Arrays of one length as `Records`."""
    members = {name: as_records(array) for name, array in named.items()}
    return Records(members, len(next(iter(members.values()), ())))


def native(array: NDArray[Any]) -> NDArray[Any]:
    """The array in this machine's byte order, copied only if it is not."""
    return array.astype(array.dtype.newbyteorder("="), copy=False)
