"""Seeded draws from unnormalised weights, and search in sorted values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._estimator import ALL_THREADS, check_count, seed_of


def _floats(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype == np.float32:
        return values
    return values.astype(np.float64, casting="same_kind", copy=False)


def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left") -> NDArray[np.int64]:
    """Where each of `v` goes in the sorted `a`, as `numpy.searchsorted`."""
    if side not in ("left", "right"):
        raise ValueError(f"`side` is {side!r}, but expected 'left' or 'right'")
    a, v = np.asarray(a), np.asarray(v)
    common = np.result_type(a, v)
    # As in NumPy, both are compared in their common dtype. Widening that changes no order.
    wide = {"b": "i8", "i": "i8", "u": "u8"}.get(common.kind, "f4" if common == "f4" else "f8")
    a, v = (of.astype(wide, casting="safe", copy=False) for of in (a, v))
    return _native.searchsorted(a, v.ravel(), side == "right", ALL_THREADS).reshape(v.shape)


def draw(weights: ArrayLike, size: int | None = None, *, random_state: Any = None) -> Any:
    """One index drawn in proportion to `weights`, or an array of `size` of them."""
    weights, seed = _floats(np.asarray(weights)), seed_of(random_state)
    if size is None:
        return _native.draw_one(weights, seed)
    return _native.draw_many(weights, check_count("size", size, 0, 2**31 - 1), seed)
