"""Keeps an estimator's attributes in step with its native model."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np


def all_or_nothing(method: Callable[..., Any]) -> Callable[..., Any]:
    """If `method` raises or is interrupted, the estimator gets back the attributes it had.

    The copy is shallow: a fit replaces attributes and models, and changes none in place.
    """
    if getattr(method, "_is_all_or_nothing", False):
        return method

    @wraps(method)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(self.__dict__)
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    wrapper._is_all_or_nothing = True  # type: ignore[attr-defined]
    return wrapper


class ReadOnly:
    """A fitted attribute that shows a part of the native model, which a change would not reach.

    A fit writes it to the estimator's `__dict__`.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, estimator: Any, owner: type) -> Any:
        if estimator is None:
            return self
        if self._name not in vars(estimator):
            raise AttributeError(f"this {owner.__name__} has no `{self._name}` before `fit`")
        return read_only(vars(estimator)[self._name])

    def __set__(self, estimator: Any, value: Any) -> None:
        raise AttributeError(f"`{self._name}` is read-only; only a fit changes the model")


def read_only(value: Any) -> Any:
    """A view of an array, or of each in a list, that refuses writes."""
    if isinstance(value, list):
        return tuple(map(read_only, value))
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value
