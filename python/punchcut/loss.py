"""Losses with their gradients and hessians, on NumPy arrays.

>>> from punchcut.loss import Huber
>>> Huber(delta=1.0).value_gradient(y=[0.0, 0.0], raw=[0.5, 3.0])
(array([0.125, 2.5  ]), array([0.5, 1. ]))
"""

from typing import Any

from numpy import floating
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import (
    AbsoluteError,
    CensoredWeibull,
    EpsilonInsensitive,
    Exponential,
    Focal,
    Gaussian,
    HalfBinomial,
    HalfGamma,
    HalfPoisson,
    HalfSquaredError,
    HalfTweedie,
    HalfTweedieIdentity,
    Hinge,
    Huber,
    Loss,
    ModifiedHuber,
    NegativeBinomial,
    Pinball,
    Probit,
    SquaredEpsilonInsensitive,
    SquaredHinge,
    StudentT,
)

__all__ = [
    "AbsoluteError",
    "CensoredWeibull",
    "EpsilonInsensitive",
    "Exponential",
    "Focal",
    "Gaussian",
    "HalfBinomial",
    "HalfGamma",
    "HalfMultinomial",
    "HalfPoisson",
    "HalfSquaredError",
    "HalfTweedie",
    "HalfTweedieIdentity",
    "Hinge",
    "Huber",
    "Loss",
    "ModifiedHuber",
    "NegativeBinomial",
    "Pinball",
    "Probit",
    "SquaredEpsilonInsensitive",
    "SquaredHinge",
    "StudentT",
]


class HalfMultinomial(_native.HalfMultinomial):
    """The cross-entropy of the softmax of `raw`, which has a column for each class.

    `y` holds the index of each row's class. The hessian is the diagonal one.
    """

    __slots__ = ()

    def probabilities(self, raw: ArrayLike) -> NDArray[floating[Any]]:
        """The probability of each class: the softmax of each row."""
        return _native.softmax(raw)


# Pickles then name this module, which is public, rather than the native one.
for _name in __all__:
    globals()[_name].__module__ = __name__
