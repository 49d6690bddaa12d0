"""From the reader's description of a branch to NumPy's."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._jagged import Jagged, Optionals, Records, Strings, in_rows


class DTypeShape(NamedTuple):
    """A branch's type. In `shape`, None stands for a length that differs by entry.

    The dtype is that of the innermost values. A struct's has a field for each member, of dtype
    `object` if the member varies in length.
    """

    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]
    #: "fixed", "variable", "string" or "record"; or "struct", for `Records` at any depth.
    kind: str


def _dtype(name: str, is_big_endian: bool) -> np.dtype[Any]:
    code = {"bool": "?", "text": "u1"}.get(name) or f"{name[0]}{int(name[1:]) // 8}"
    return np.dtype((">" if is_big_endian else "=") + code)


class Layout:
    type: DTypeShape

    def __init__(
        self,
        name: str,
        group: str | None,
        item: str,
        inner: tuple[Any, ...],
        is_big_endian: bool,
        is_variable: bool,
        is_optional: bool,
        dims: tuple[int, ...],
        entries: int,
    ) -> None:
        self.name, self.group, self.item, self.dims = name, group, item, dims
        self.is_nested = item in ("nested", "struct")
        self.inner = [Layout(*fields) for fields in inner] if self.is_nested else []
        self.list_type = Strings if item == "text" else Optionals if is_optional else Jagged
        shape = (entries, *([None] if is_variable else []), *dims)
        if item == "nested":
            dtype, inner_shape, kind = self.inner[0].type
            self.type = DTypeShape(dtype, shape + inner_shape[1:], kind)
        elif item == "struct":
            self.type = DTypeShape(np.dtype([m.as_field() for m in self.inner]), shape, "struct")
        elif item == "record":
            leaves = [(leaf, _dtype(kind, is_big_endian), size) for leaf, kind, size in inner]
            self.type = DTypeShape(np.dtype(leaves), shape, "record")
        else:
            kind = "string" if item == "text" else "variable" if is_variable else "fixed"
            self.type = DTypeShape(_dtype(item, is_big_endian), shape, kind)
        #: Whether the reader holds its values as plain bytes.
        self.is_raw = is_big_endian or item == "record"

    def as_field(self) -> tuple[Any, ...]:
        dtype, (_, *shape), _ = self.type
        return (self.name, object) if None in shape else (self.name, dtype, tuple(shape))

    def wrap(
        self, values: Any, offsets: NDArray[np.int64] | None, entries: int, inner: Sequence[Any]
    ) -> Any:
        if self.is_nested:
            values = self._nest(entries if offsets is None else int(offsets[-1]), inner)
        else:
            if self.is_raw:
                values = values.view(self.type.dtype)
            if self.dims:
                values = values.reshape(-1, *self.dims)
        return values if offsets is None else self.list_type(values, offsets)

    def _nest(self, rows: int, inner: Sequence[Any]) -> Any:
        members = {m.name: m.wrap(*parts) for m, parts in zip(self.inner, inner, strict=True)}
        values = Records(members, rows * prod(self.dims)) if self.item == "struct" else members[""]
        for width in reversed(self.dims):
            values = in_rows(values, width)
        return values

    def flatten(self, out: NDArray[Any]) -> NDArray[Any]:
        """The caller's array, as the reader writes to it."""
        if self.is_nested:
            raise ValueError(f"`out[{self.name!r}]` is given, but that branch has several buffers")
        dtype = self.type.dtype
        if not (isinstance(out, np.ndarray) and out.dtype == dtype and out.flags.c_contiguous):
            raise ValueError(f"`out[{self.name!r}]` is not a C-contiguous array of dtype {dtype}")
        if out.ndim > 1 and out.shape[1:] != self.dims:
            shape = ", ".join(["n", *map(str, self.dims)])
            raise ValueError(
                f"`out[{self.name!r}]` is of shape {out.shape}, but expected ({shape})"
            )
        return out.reshape(-1).view(np.uint8) if self.is_raw else out.reshape(-1)


@lru_cache(4096)
def layout_of(fields: tuple[Any, ...]) -> Layout:
    """Making a layout takes longer than reading a small basket, so they are kept."""
    return Layout(*fields)


def by_name(layouts: Sequence[Layout], items: Iterable[Any]) -> dict[str, Any]:
    """A dict of `items`, with an inner one for each group."""
    named: dict[str, Any] = {}
    for layout, item in zip(layouts, items, strict=True):
        if layout.group is None:
            named[layout.name] = item
        else:
            named.setdefault(layout.group, {})[layout.name[len(layout.group) + 1 :]] = item
    return named
