"""From a column's values to categories, and from categories to codes."""

from collections.abc import Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._estimator import Control
from ._tables import Column
from ._values import keys


class Factors(NamedTuple):
    """A column's values with few repeats, and each row's index among them."""

    values: NDArray[Any]
    rows: NDArray[Any]

    def categories(self) -> NDArray[Any]:
        """The distinct values in order. All that are missing are one category, the last."""
        if self.values.dtype != object:
            return np.unique(self.values)
        by_key = dict(zip(keys(self.values), self.values, strict=True))
        try:
            present = sorted(by_key.keys() - {None}, key=_rank)
        except TypeError:
            # Values without an order, such as an enum's members.
            present = sorted(by_key.keys() - {None}, key=repr)
        missing = [np.nan] if None in by_key else []
        return np.fromiter([*map(by_key.__getitem__, present), *missing], object)

    def codes(self, categories: NDArray[Any], out: Any = None) -> NDArray[np.int32]:
        """Each row's index among `categories`, or -1."""
        indices = {key: index for index, key in enumerate(keys(categories))}
        table = np.array([indices.get(key, -1) for key in keys(self.values)], np.int32)
        if categories.dtype == object and self.values.dtype == object:
            # A list that has both None and NaN tells them apart.
            for index in np.flatnonzero([category is None for category in categories]):
                table[[value is None for value in self.values]] = index
        codes: NDArray[np.int32] = table.take(self.rows, out=out, mode="clip")
        return codes


def _rank(key: Any) -> tuple[str, Any]:
    """Numbers come first, and then the values of each other type."""
    return "" if isinstance(key, Number) else type(key).__name__, key


def factorize(columns: Sequence[Column], control: Control) -> list[Factors]:
    """Columns of numbers and of times are hashed in Rust, in parallel."""
    numbers = [_as_numbers(column.values) for column in columns]
    hashed = iter(_native.factorize([of for of in numbers if of is not None], control))
    factors = []
    for column, of in zip(columns, numbers, strict=True):
        values, rows = _of_objects(column.values) if of is None else next(hashed)
        values = values.astype(column.values.dtype, copy=False)
        if column.rows is not None:
            rows = np.append(rows, np.uint32(len(values)))[column.rows]
            values = _with_missing(values) if column.rows.min() < 0 else values
        factors.append(Factors(values, rows))
    return factors


def _as_numbers(values: NDArray[Any]) -> NDArray[Any] | None:
    match values.dtype.kind:
        case "i" | "u":
            return values
        case "f" if values.dtype.itemsize in (4, 8):
            return values
        case "b":
            return values.astype(np.uint8)
        case "m" | "M":
            return values.astype(np.int64)
    return None


def _of_objects(column: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    values = column.tolist()
    try:
        indices = {value: index for index, value in enumerate(dict.fromkeys(values))}
    except TypeError as error:
        raise TypeError("each argument must be uniformly strings or numbers") from error
    rows = np.fromiter(map(indices.__getitem__, values), np.uint32, len(values))
    return np.fromiter(indices, object, len(indices)), rows


def _with_missing(values: NDArray[Any]) -> NDArray[Any]:
    """Integers become objects, since floats would round them."""
    if values.dtype.kind in "fmM":
        return np.append(values, np.array(None, values.dtype))
    return np.append(values.astype(object), np.nan)
