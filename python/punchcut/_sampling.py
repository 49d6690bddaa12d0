"""Seeded draws from unnormalised weights, and search in sorted values."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from . import _native
from ._estimator import Control


def check_integer(name: str, value: Any, least: int, most: int = 2**31 - 1) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"`{name}` is {value!r}, but expected an integer from {least} to {most}")
    return int(value)


def _floats(*arrays: ArrayLike) -> list[NDArray[Any]]:
    """All as float32 if they all are, and otherwise as float64."""
    given = [np.asarray(array) for array in arrays]
    dtype = np.float32 if all(array.dtype == np.float32 for array in given) else np.float64
    return [array.astype(dtype, casting="same_kind", copy=False) for array in given]


def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left") -> NDArray[np.int64]:
    """Where each of `v` goes in the sorted `a`, as `numpy.searchsorted`. Both become floats."""
    if side not in ("left", "right"):
        raise ValueError(f"`side` is {side!r}, but expected 'left' or 'right'")
    a, v = _floats(a, v)
    return _native.searchsorted(a, v.ravel(), side == "right", Control(None)).reshape(v.shape)


def draw(weights: ArrayLike, size: int | None = None, *, random_state: Any = None) -> Any:
    """One index drawn in proportion to `weights`, or an array of `size` of them."""
    (weights,) = _floats(weights)
    seed = int(check_random_state(random_state).randint(2**63, dtype=np.uint64))
    if size is None:
        return _native.draw_one(weights, seed)
    return _native.draw_many(weights, check_integer("size", size, 0), seed)
