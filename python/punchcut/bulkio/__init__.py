"""Reads the branches of ROOT TTrees straight into NumPy arrays, without ROOT.

`branches` is a name or a list of them: paths, branches' own names, or patterns with `*` and `?`.
None means every branch. `n_jobs` is the number of threads; None means all cores.
"""

from .._native import DamagedError, UnsupportedError
from ._frames import iterate_pandas, pandas
from ._jagged import Jagged, Strings
from ._layout import DTypeShape
from ._read import arrays, branches, dtypeshape, entries, iterate, performance, recarray, trees

__all__ = [
    "DTypeShape",
    "DamagedError",
    "Jagged",
    "Strings",
    "UnsupportedError",
    "arrays",
    "branches",
    "dtypeshape",
    "entries",
    "iterate",
    "iterate_pandas",
    "pandas",
    "performance",
    "recarray",
    "trees",
]
