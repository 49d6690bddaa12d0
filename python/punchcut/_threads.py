"""What `n_jobs` means, and how threadpoolctl limits the threads."""

import ctypes
import sys
from numbers import Integral
from typing import Any

import threadpoolctl

from . import _native


class _Controller(threadpoolctl.LibController):
    # punchcut follows OMP_NUM_THREADS, and so it follows a limit that is set for OpenMP.
    user_api = "openmp"
    internal_api = "punchcut"
    filename_prefixes = ("_native",)
    check_symbols = ("punchcut_get_num_threads",)

    def get_num_threads(self) -> int:
        return int(self.dynlib.punchcut_get_num_threads())

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.punchcut_set_num_threads(ctypes.c_size_t(max(num_threads, 1)))

    def get_version(self) -> str:
        return _native.__version__


threadpoolctl.register(_Controller)


def thread_count(n_jobs: Any) -> int | None:
    """None and -1 mean all threads, -2 all but one, and so on."""
    if n_jobs is None or n_jobs == -1:
        return None
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"`n_jobs` is {n_jobs!r}, but expected None or an integer other than 0")
    count = int(n_jobs)
    return min(count, sys.maxsize) if count > 0 else max(1, _native.get_num_threads() + 1 + count)
