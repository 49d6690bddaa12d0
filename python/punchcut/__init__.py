"""Losses and scikit-learn estimators from punchcut's stamped Rust kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import _threads as _threads
from . import bulkio as bulkio
from . import loss as loss
from ._native import __version__ as __version__
from ._native import assert_all_finite as assert_all_finite
from ._native import get_num_threads as get_num_threads
from ._native import instruction_set as instruction_set
from ._native import set_num_threads as set_num_threads

# Estimators load on first use: importing scikit-learn takes a second, and losses do not need it.
if TYPE_CHECKING:
    from ._models import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"module 'punchcut' has no attribute {name!r}")
        models = import_module("._models", __name__)
        if name not in models.__all__:
            raise AttributeError(f"module 'punchcut' has no attribute {name!r}")
        return getattr(models, name)

    def __dir__() -> list[str]:
        return sorted([*globals(), *import_module("._models", __name__).__all__])
