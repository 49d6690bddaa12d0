"""Arrays as Arrow's, through its C data interface.

Buffers are shared, except where Arrow's layout differs: booleans, the leaves of a leaf list,
big-endian numbers, optional values, and text that is not UTF-8.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from ._jagged import Jagged, Optionals, Records, Strings, as_records, in_rows, native

_FORMATS = {"i1": "c", "i2": "s", "i4": "i", "i8": "l", "f2": "e", "f4": "f", "f8": "g"}
_FORMATS |= {"u1": "C", "u2": "S", "u4": "I", "u8": "L"}


@dataclass(frozen=True)
class Node:
    """One level of an Arrow array. Its first buffer says which entries are not null."""

    format: str
    length: int
    buffers: Sequence[NDArray[np.uint8] | None]
    children: Sequence["Node"] = ()
    name: str = "item"
    null_count: int = 0


@dataclass(frozen=True)
class Exported:
    """Any of the reader's arrays, as an Arrow library takes it."""

    array: Any

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _native.arrow_capsules(_node(self.array))


def to_table(named: dict[str, Any]) -> Any:
    import pyarrow as pa

    return pa.table({name: pa.array(Exported(array)) for name, array in named.items()})


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.require(native(array), requirements=["C", "A"]).view(np.uint8)


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


def _node(array: Any) -> Node:
    array = as_records(array)
    length = len(array)
    if isinstance(array, Records):
        if any(len(member) != length for member in array.members.values()):
            raise ValueError(f"the members of {length} records differ in length")
        members = [replace(_node(member), name=name) for name, member in array.members.items()]
        return Node("+s", length, [None], members)
    if isinstance(array, Jagged):
        return _list_node(array)
    if array.ndim > 1:
        rows = array.reshape(length * array.shape[1], *array.shape[2:])
        return Node(f"+w:{array.shape[1]}", length, [None], [_node(rows)])
    if array.dtype == bool:
        return Node("b", length, [None, _bits(array)])
    if array.dtype.str[1:] not in _FORMATS:
        raise TypeError(f"the values are of dtype {array.dtype}, but expected numbers")
    return Node(_FORMATS[array.dtype.str[1:]], length, [None, _bytes(array)])


def _list_node(array: Jagged) -> Node:
    length, offsets = len(array), np.asarray(array.offsets, np.int64)
    # Anyone can make a `Jagged`, and an Arrow library trusts its offsets.
    if offsets[0] < 0 or offsets[-1] > len(array.values) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"the offsets do not rise within the {len(array.values)} values")
    if isinstance(array, Strings):
        if not _is_utf8(array):
            encoded = [entry.encode() for entry in array]
            offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
            array = Strings(np.frombuffer(b"".join(encoded), np.uint8), offsets)
        return Node("U", length, [None, _bytes(offsets), _bytes(array.values)])
    if isinstance(array, Optionals):
        is_present = array.counts > 0
        node = _node(_spread(array.values, is_present))
        if node.null_count:
            # The values are optional themselves, and so are null wherever they were spread.
            return node
        buffers = [_bits(is_present), *node.buffers[1:]]
        return replace(node, buffers=buffers, null_count=length - int(is_present.sum()))
    if array.width is not None and length * array.width == len(array.values):
        return Node(f"+w:{array.width}", length, [None], [_node(array.values)])
    return Node("+L", length, [None, _bytes(offsets)], [_node(array.values)])


def _is_utf8(text: Strings) -> bool:
    if text.values.max(initial=0) < 0x80:
        return True
    try:
        str(_bytes(text.values).data, "utf-8")
    except UnicodeDecodeError:
        return False
    # No entry may start in the middle of a character.
    return not (text.values[text.offsets[text.offsets < len(text.values)]] & 0xC0 == 0x80).any()


def _spread(values: Any, is_present: NDArray[np.bool_]) -> Any:
    """`values` at the places that are present, with zeros or empty lists between them."""
    if isinstance(values, Records):
        members = {name: _spread(member, is_present) for name, member in values.members.items()}
        return Records(members, len(is_present))
    if not isinstance(values, Jagged):
        spread = np.zeros((len(is_present), *values.shape[1:]), values.dtype)
        spread[is_present] = values
        return spread
    if values.width is None:
        return replace(values, offsets=values.offsets[np.append(0, is_present.cumsum())])
    return in_rows(_spread(values.values, is_present.repeat(values.width)), values.width)
