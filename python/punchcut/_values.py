"""When two cells hold the same value, whatever their types, units and libraries."""

import sys
from collections.abc import Hashable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ATTOSECONDS = {
    "W": 604_800 * 10**18,
    "D": 86_400 * 10**18,
    "h": 3_600 * 10**18,
    "m": 60 * 10**18,
    **{unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])},
}


def is_pandas(value: Any, *classes: str) -> bool:
    """Whether `value` is of one of these classes of pandas, which need not be installed."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, of) for of in classes))


def is_missing(value: Any) -> bool:
    """None, NaN, NaT and pandas' NA."""
    if isinstance(value, float | np.floating | Decimal | date | np.datetime64 | np.timedelta64):
        return bool(value != value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def as_time(value: Any) -> Any:
    """A date, a moment or a duration as NumPy's, and in UTC. None for anything else."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value
    if not isinstance(value, date | timedelta):
        return None
    if is_pandas(value, "Timestamp", "Timedelta"):
        return value.to_numpy()  # type: ignore[union-attr]
    if isinstance(value, timedelta):
        return np.timedelta64(value)
    if isinstance(value, datetime) and value.tzinfo is not None:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return np.datetime64(value)


def key(value: Any) -> Any:
    """What equal values share, in their order. It is None for all that are missing."""
    if type(value) in (str, int):
        return value
    if is_missing(value):
        return None
    if (time := as_time(value)) is not None:
        return _time_keys(np.array([time]))[0]
    if is_pandas(value, "Interval"):
        return ("interval", key(value.left), key(value.right), value.closed)
    # Python compares an integer with a float exactly, and NumPy does not.
    return value.item() if isinstance(value, np.generic) else value


def keys(values: NDArray[Any]) -> list[Any]:
    """The `key` of each of `values`."""
    match values.dtype.kind:
        case "m" | "M":
            return _time_keys(values)
        case "f":
            return [value if value == value else None for value in values.tolist()]
        case "b" | "i" | "u" | "S" | "U":
            return list(values.tolist())
    return [key(value) for value in values.tolist()]


def _time_keys(times: NDArray[Any]) -> list[Hashable]:
    """Python's integers hold any time in the finest unit, where NumPy's would overflow."""
    kind = times.dtype.kind
    if np.datetime_data(times.dtype)[0] not in _ATTOSECONDS:
        times = times.astype(f"{kind}8[{'D' if kind == 'M' else 's'}]")
    unit, multiple = np.datetime_data(times.dtype)
    pairs = zip(times.astype(np.int64).tolist(), np.isnat(times).tolist(), strict=True)
    size = multiple * _ATTOSECONDS[unit]
    return [None if is_nat else (kind, count * size) for count, is_nat in pairs]
