"""Arrays as awkward's, on the same buffers."""

from typing import Any

import numpy as np

from ._jagged import Jagged, Optionals, Records, Strings, as_records, is_tuple, native, table


def to_array(array: Any) -> Any:
    """An `awkward.Array` of one array, or of the branches in a dict."""
    import awkward as ak

    if not isinstance(array, dict):
        return ak.Array(_content(ak, array))
    return ak.Array(_records(ak, table(array), list(array)))


def _records(ak: Any, records: Records, names: list[str] | None) -> Any:
    contents = [_content(ak, member) for member in records.members.values()]
    return ak.contents.RecordArray(contents, names, len(records))


def _content(ak: Any, array: Any) -> Any:
    contents, array = ak.contents, as_records(array)
    if isinstance(array, Records):
        return _records(ak, array, None if is_tuple(array.members) else list(array.members))
    if not isinstance(array, Jagged):
        return contents.NumpyArray(native(array))
    offsets = ak.index.Index64(array.offsets)
    if isinstance(array, Strings):
        letters = contents.NumpyArray(array.values, parameters={"__array__": "char"})
        return contents.ListOffsetArray(offsets, letters, parameters={"__array__": "string"})
    values = _content(ak, array.values)
    if isinstance(array, Optionals):
        index = ak.index.Index64(np.where(array.counts > 0, array.offsets[:-1], -1))
        return contents.IndexedOptionArray.simplified(index, values)
    if array.width is not None:
        return contents.RegularArray(values, array.width)
    return contents.ListOffsetArray(offsets, values)
