"""Reads ROOT's TTrees and RNTuples straight into arrays, without ROOT.

`path` is a path, a glob, a binary file object, or a list of those. If it names its tree, as in
`"events.root:events"`, the argument `tree` is left out. `branches` is a name or a list of them:
paths, branches' own names, or patterns with `*` and `?`. None means every branch. `n_jobs` is the
number of threads; None means all cores.
"""

from .._native import DamagedError, UnsupportedError
from ._jagged import Jagged, Optionals, Records, Strings
from ._layout import DTypeShape
from ._open import File, open
from ._read import (
    arrays,
    arrow,
    awkward,
    branches,
    dtypeshape,
    entries,
    iterate,
    iterate_pandas,
    pandas,
    performance,
    recarray,
    trees,
)
from ._tree import Tree

__all__ = [
    "DTypeShape",
    "DamagedError",
    "File",
    "Jagged",
    "Optionals",
    "Records",
    "Strings",
    "Tree",
    "UnsupportedError",
    "arrays",
    "arrow",
    "awkward",
    "branches",
    "dtypeshape",
    "entries",
    "iterate",
    "iterate_pandas",
    "open",
    "pandas",
    "performance",
    "recarray",
    "trees",
]
