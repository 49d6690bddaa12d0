"""Tables of pandas, polars and Arrow, and arrays of objects, as columns of exact values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array

from ._values import as_time, is_missing


@dataclass(frozen=True)
class Column:
    """A column in which no value was changed to make room for a missing one."""

    values: NDArray[Any]
    #: Each row's index in `values`, or -1 if it is missing. None if `values` has one for each row.
    rows: NDArray[Any] | None = None

    def numbers(self, time_unit: str | None) -> NDArray[Any]:
        """A number for each row, and NaN where one is missing. Times are counted in `time_unit`."""
        values = _as_times(self.values) if self.values.dtype == object else self.values
        if values.dtype.kind in "mM":
            unit = time_unit or np.datetime_data(values.dtype)[0]
            origin = np.zeros((), f"{values.dtype.kind}8[{unit}]")
            values = (values - origin) / np.ones((), f"m8[{unit}]")
        elif values.dtype.kind not in "biuf":
            values = _parsed(values)
        if self.rows is None:
            return values
        floats: NDArray[Any] = np.append(values.astype(_float_type([values])), np.float32("nan"))
        return floats.take(self.rows)


def _as_times(objects: NDArray[Any]) -> NDArray[Any]:
    """`objects` as NumPy's dates or durations, if they are such."""
    first = as_time(next((value for value in objects if not is_missing(value)), None))
    if first is None:
        return objects
    times = [None if is_missing(value) else as_time(value) for value in objects]
    if any(time is None and not is_missing(of) for time, of in zip(times, objects, strict=True)):
        raise ValueError("it mixes times with other values")
    return np.array(times, f"{first.dtype.kind}8")


def _parsed(values: NDArray[Any]) -> NDArray[np.float64]:
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    try:
        return values.astype(np.float64)
    except TypeError:
        return np.array([None if is_missing(value) else value for value in values], np.float64)


def _float_type(arrays: Sequence[NDArray[Any]]) -> type:
    is_single = np.result_type(np.float32, *{array.dtype for array in arrays}) == np.float32
    return np.float32 if is_single else np.float64


def is_table(X: Any) -> bool:
    """Whether `X` is a data frame or an Arrow table."""
    return type(X) is not np.ndarray and nw.dependencies.is_into_dataframe(X)


def needs_columns(X: Any) -> bool:
    """Whether NumPy could fail to turn `X` into floats, or would depend on its library or units."""
    if nw.dependencies.is_pandas_dataframe(X):
        # Plain numbers are viewed without a copy, and sparse ones stay sparse.
        is_plain = all(isinstance(of, np.dtype) and of.kind in "biuf" for of in X.dtypes)
        return not is_plain and not hasattr(X, "sparse")
    return is_table(X) or (isinstance(X, np.ndarray) and X.dtype.kind in "OmM")


def column_names(X: Any) -> list[Any]:
    """A table's, and none for an array."""
    if nw.dependencies.is_pandas_dataframe(X):
        return list(X.columns)
    return nw.from_native(X, eager_only=True).columns if is_table(X) else []


def categorical_columns(X: Any) -> list[int]:
    """The indices of a table's columns whose dtype is one of categories."""
    if not is_table(X):
        return []
    if nw.dependencies.is_pandas_dataframe(X):
        # narwhals needs names that are distinct.
        X = X.iloc[:0].set_axis(range(X.shape[1]), axis=1)
    dtypes = nw.from_native(X, eager_only=True).schema.dtypes()
    return [at for at, dtype in enumerate(dtypes) if dtype in (nw.Categorical, nw.Enum)]


def read_columns(X: Any) -> list[Column]:
    """The columns of a table, or of anything that makes a dense matrix."""
    if is_table(X):
        if 0 in X.shape:
            raise ValueError(f"`X` is of shape {X.shape}, but expected a row and a column at least")
        if nw.dependencies.is_pandas_dataframe(X):
            return [_column(series) for _, series in X.items()]
        frame = nw.from_native(X, eager_only=True)
        return [_column(series.to_native()) for series in frame.iter_columns()]
    array = check_array(X, dtype=None, ensure_all_finite=False)
    # Where a list mixes types, NumPy turns its numbers into strings and its integers into floats.
    if not hasattr(X, "dtype") and (
        array.dtype.kind in "US" or (array.dtype.kind == "f" and (abs(array) >= 2**53).any())
    ):
        array = np.asarray(X, dtype=object)
    return [Column(values) for values in array.T]


def _column(native: Any) -> Column:
    if nw.dependencies.is_pandas_series(native):
        if isinstance(native.dtype, np.dtype):
            return Column(native.to_numpy())
        if native.dtype.kind not in "biuf":
            # This makes one Python object for each distinct value, not for each row.
            rows, distinct = native.factorize()
            return Column(np.asarray(distinct), rows)
        if hasattr(native, "sparse"):
            return Column(native.to_numpy())
    # An Arrow dictionary can hide a null among its values.
    if str(getattr(native, "type", "")).startswith(
        ("dictionary<values=int", "dictionary<values=uint")
    ):
        native = native.cast(native.type.value_type)
    series, rows = nw.from_native(native, series_only=True), None
    # Text becomes objects, among which None has room.
    if series.null_count() and series.dtype not in (nw.String, nw.Binary):
        is_present = ~series.is_null().to_numpy()
        series, rows = series.drop_nulls(), np.where(is_present, is_present.cumsum() - 1, -1)
    # NumPy has no type for these.
    if series.dtype.is_nested() or series.dtype in (nw.Int128, nw.UInt128, nw.Decimal):
        return Column(np.fromiter(series.to_list(), object), rows)
    return Column(series.to_numpy(), rows)


def as_floats(columns: Sequence[Column], time_unit: str | None) -> NDArray[Any]:
    """A matrix of float32 if a column is and that holds all the others, and else of float64."""
    parts = []
    for at, column in enumerate(columns):
        try:
            parts.append(column.numbers(time_unit))
        except ValueError as error:
            raise ValueError(f"column {at} of `X` is not of numbers: {error}") from error
    has_single = any(column.values.dtype == np.float32 for column in columns)
    return np.array(parts, _float_type(parts) if has_single else np.float64).T


def as_array(name: str, values: Any) -> Any:
    """A column or a table of targets or weights as an array. Anything else stays as it is."""
    if type(values) is np.ndarray:
        return values
    pandas = nw.dependencies.get_pandas()
    if pandas and isinstance(values, pandas.Index | pandas.api.extensions.ExtensionArray):
        values = pandas.Series(values)
    if is_table(values):
        return np.column_stack([_whole(name, column) for column in read_columns(values)])
    if nw.dependencies.is_into_series(values):
        return _whole(name, _column(values))
    return values


def _whole(name: str, column: Column) -> NDArray[Any]:
    values, rows = column.values, column.rows
    if rows is not None:
        missing = np.flatnonzero(rows < 0).tolist()
    elif values.dtype == object:
        missing = [at for at, value in enumerate(values.tolist()) if value is None]
    else:
        missing = []
    if missing:
        raise ValueError(f"`{name}[{missing[0]}]` is missing or NaN, but expected a value")
    return values if rows is None else values.take(rows)


def read_values(values: Any) -> NDArray[Any]:
    """A column or any iterable as an array of objects, in which a missing value is NaN."""
    if not nw.dependencies.is_into_series(values):
        return np.fromiter(values, object)
    column = _column(values)
    objects = np.fromiter([*column.values, np.nan], object)
    return objects[:-1] if column.rows is None else objects[column.rows]
