"""From the reader's description of a branch to NumPy's."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._jagged import Jagged, Strings


class DTypeShape(NamedTuple):
    """A branch's type. In `shape`, None stands for a length that differs by entry."""

    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]
    #: "fixed", "variable", "string" or "record".
    kind: str


def _dtype(name: str, is_big_endian: bool) -> np.dtype[Any]:
    code = {"bool": "?", "text": "u1"}.get(name) or f"{name[0]}{int(name[1:]) // 8}"
    return np.dtype((">" if is_big_endian else "=") + code)


class Layout:
    def __init__(
        self,
        name: str,
        group: str | None,
        item: str | list[tuple[str, str, list[int]]],
        is_big_endian: bool,
        is_variable: bool,
        dims: list[int],
        entries: int,
    ) -> None:
        self.name, self.group, self.dims = name, group, dims
        if isinstance(item, str):
            dtype = _dtype(item, is_big_endian)
            kind = "string" if item == "text" else "variable" if is_variable else "fixed"
        else:
            leaves = [
                (leaf, _dtype(kind, is_big_endian), tuple(shape)) for leaf, kind, shape in item
            ]
            dtype, kind = np.dtype(leaves), "record"
        self.type = DTypeShape(dtype, (entries, *([None] if is_variable else []), *dims), kind)
        #: Whether the reader holds its values as plain bytes.
        self.is_raw = is_big_endian or kind == "record"

    def wrap(self, values: NDArray[Any], offsets: NDArray[np.int64] | None) -> Any:
        if self.is_raw:
            values = values.view(self.type.dtype)
        if self.dims:
            values = values.reshape(-1, *self.dims)
        if offsets is None:
            return values
        return (Strings if self.type.kind == "string" else Jagged)(values, offsets)

    def flatten(self, out: NDArray[Any]) -> NDArray[Any]:
        """The caller's array, as the reader writes to it."""
        dtype = self.type.dtype
        if not (isinstance(out, np.ndarray) and out.dtype == dtype and out.flags.c_contiguous):
            raise ValueError(f"`out[{self.name!r}]` is not a C-contiguous array of dtype {dtype}")
        if out.ndim > 1 and list(out.shape[1:]) != self.dims:
            shape = ", ".join(["n", *map(str, self.dims)])
            raise ValueError(
                f"`out[{self.name!r}]` is of shape {out.shape}, but expected ({shape})"
            )
        return out.reshape(-1).view(np.uint8) if self.is_raw else out.reshape(-1)


def by_name(layouts: Sequence[Layout], items: Iterable[Any]) -> dict[str, Any]:
    """A dict of `items`, with an inner one for each group."""
    named: dict[str, Any] = {}
    for layout, item in zip(layouts, items, strict=True):
        if layout.group is None:
            named[layout.name] = item
        else:
            named.setdefault(layout.group, {})[layout.name[len(layout.group) + 1 :]] = item
    return named
