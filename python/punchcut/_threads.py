"""What `n_jobs` means."""

from numbers import Integral
from typing import Any

from . import _native


def thread_count(n_jobs: Any) -> int | None:
    """None and -1 mean all threads, -2 all but one, and so on."""
    if n_jobs is None or n_jobs == -1:
        return None
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"`n_jobs` is {n_jobs!r}, but expected None or an integer other than 0")
    count = int(n_jobs)
    return count if count > 0 else max(1, _native.get_num_threads() + 1 + count)
