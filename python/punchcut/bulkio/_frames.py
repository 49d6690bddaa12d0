"""Arrays as pandas data frames."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from ._arrow import Exported
from ._jagged import Jagged, Records, Strings


@cache
def _has_pyarrow() -> bool:
    return find_spec("pyarrow") is not None


def _variable(array: Jagged) -> Any:
    """A column on the array's own buffers; without pyarrow, one of Python objects."""
    if not _has_pyarrow():
        if isinstance(array, Strings):
            return array.tolist() or np.empty(0, str)
        return np.fromiter(array, object, len(array))
    import pandas as pd
    import pyarrow as pa

    column, text = pa.array(Exported(array)), pd.api.types.pandas_dtype("str")
    # Since pandas 3, its own type for text is made of Arrow's.
    if isinstance(array, Strings) and isinstance(text, pd.StringDtype):
        return text.__from_arrow__(column)
    return pd.arrays.ArrowExtensionArray(column)


def _columns(name: str, array: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(array, Mapping):
        for inner, member in array.items():
            yield from _columns(f"{name}/{inner}", member)
    elif isinstance(array, Jagged):
        yield name, _variable(array)
    elif isinstance(array, Records):
        for leaf, member in array.members.items():
            yield from _columns(f"{name}.{leaf}", member)
    elif array.dtype.names:
        for leaf in array.dtype.names:
            yield from _columns(f"{name}.{leaf}", array[leaf])
    elif array.ndim > 1:
        # A member's name ends in its dimensions, which the index replaces.
        stem = name.removesuffix("".join(f"[{size}]" for size in array.shape[1:]))
        for index in np.ndindex(array.shape[1:]):
            yield stem + "".join(f"[{i}]" for i in index), array[(slice(None), *index)]
    else:
        yield name, array


def to_frame(named: Mapping[str, Any], start: int) -> Any:
    import pandas as pd

    columns = dict(column for item in named.items() for column in _columns(*item))
    frame = pd.DataFrame(columns, copy=False)
    frame.index = pd.RangeIndex(start, start + len(frame))
    return frame
