"""The checks of a supervised model's `y`. Plain numbers skip the slow, general ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, column_or_1d

from ._estimator import encode_classes
from ._tables import as_array


def check_targets(estimator: object, y: Any, *, has_many_outputs: bool = False) -> NDArray[Any]:
    """`y` as an array of one axis, or perhaps two if `has_many_outputs`."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    y = as_array("y", y)
    is_plain = type(y) is np.ndarray and y.ndim == 1 and len(y) > 0 and y.dtype.kind in "biuf"
    if not (is_plain and np.isfinite(y).all()):
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        y = y if has_many_outputs else column_or_1d(y, warn=True)
    targets: NDArray[Any] = y
    return targets


def index_classes(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """`encode_classes`, by counting if the classes are small integers."""
    if y.dtype.kind not in "bi" or not 0 <= y.min() <= y.max() < len(y) // 2:
        return encode_classes(y)
    codes = y.astype(np.intp, copy=False)
    is_present = np.bincount(codes) > 0
    indices = (is_present.cumsum() - 1).astype(np.uint32)
    return np.flatnonzero(is_present).astype(y.dtype), indices.take(codes)
