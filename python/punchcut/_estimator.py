"""What all estimators share: input checks, threads, progress, pickling and saving."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _native, _note
from ._fitted import all_or_nothing
from ._tables import Column, as_array, as_floats, needs_columns, read_columns
from ._threads import thread_count


@dataclass(frozen=True)
class Control:
    """How one native call is to run."""

    threads: int | None
    report: Callable[[int, int], None] = lambda done, total: None


ALL_THREADS = Control(None)


class Estimator(BaseEstimator):
    """An estimator whose fitted state is one native model, `_model`, and plain attributes."""

    #: What saved bytes call the native model.
    _kind: ClassVar[str]
    #: The sparse formats that the model reads, the preferred one first.
    _sparse_formats: ClassVar[tuple[str, ...]] = ()
    #: scikit-learn's parameters that have only this one supported value here.
    _fixed_parameters: ClassVar[Mapping[str, Any]] = {}

    _model: Any

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in ("fit", "partial_fit", "fit_transform", "fit_predict"):
            method = getattr(cls, name, None)
            if method is not None and (wrapped := all_or_nothing(method)) is not method:
                setattr(cls, name, wrapped)

    def _model_type(self, stored: bytes) -> Any:
        """Loads what `_model.to_bytes()` stored."""
        return _native.Model(self._kind, stored)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = bool(self._sparse_formats)
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _check_fitted(self) -> None:
        """`check_is_fitted`, without its microseconds where all is well."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _begin(self, reset: bool) -> None:
        """Before `X` is read, for a new fit if `reset`, and otherwise for the fitted model."""
        if reset:
            self._time_unit = "s"
        else:
            self._check_fitted()

    def _check_samples(self, X: Any, *, reset: bool) -> Any:
        """`X` as floats, copied only if it must be. The native model checks that it is finite."""
        self._begin(reset)
        # The general checks take longer than a fit to a few rows does.
        is_plain = (
            (type(X) is np.ndarray or (sparse.issparse(X) and X.format in self._sparse_formats))
            and X.dtype in (np.float64, np.float32)
            and X.ndim == 2
            and min(X.shape) > 0
            and not hasattr(self, "feature_names_in_")
        )
        if is_plain and reset:
            self.n_features_in_ = X.shape[1]
        elif not is_plain and needs_columns(X):
            return self._as_floats(self._columns(X, reset=reset))
        elif not is_plain or X.shape[1] != self.n_features_in_:
            X = validate_data(
                self,
                X,
                reset=reset,
                accept_sparse=self._sparse_formats or False,
                dtype=[np.float64, np.float32],
                ensure_all_finite=False,
            )
        if sparse.issparse(X) and not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        return X

    def _columns(self, X: Any, *, reset: bool) -> list[Column]:
        """The columns of `X`, whose number and names are noted or checked."""
        columns = read_columns(X)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return columns

    def _as_floats(self, columns: list[Column]) -> NDArray[Any]:
        """Dates and durations are seconds, whatever their unit."""
        # A model of release 0.1.0 has no unit, and was fitted in that of its columns.
        return as_floats(columns, getattr(self, "_time_unit", None))

    def _control(self) -> Control:
        """For a prediction, or any other call that ends soon."""
        n_jobs = getattr(self, "n_jobs", None)
        return ALL_THREADS if n_jobs is None else Control(thread_count(n_jobs))

    @contextmanager
    def _fitting(self, unit: str = "step") -> Iterator[Control]:
        """For a fit: refuses what is not supported, and shows a progress bar if `verbose`."""
        for name, supported in self._fixed_parameters.items():
            value = getattr(self, name)
            if value is not supported and not (np.isscalar(value) and value == supported):
                raise ValueError(f"`{name}` is {value!r}, but punchcut supports only {supported!r}")
        if not getattr(self, "verbose", False):
            yield self._control()
            return
        from tqdm.auto import tqdm

        with tqdm(desc=type(self).__name__, unit=unit) as bar:

            def report(done: int, total: int) -> None:
                bar.total = total or None
                bar.update(done - bar.n)

            yield Control(self._control().threads, report)

    def _seed(self) -> int:
        return seed_of(self.random_state)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop("_sklearn_version", None)
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_model" in state:
            self._model = self._model_type(state["_model"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fitted estimator in punchcut's model format, which Rust reads too."""
        check_is_fitted(self)
        state = self.__getstate__()
        model = state.pop("_model")
        note = _note.dumps(type(self).__name__, state, self.get_params(deep=False))
        _native.save_with_note(path, model, note)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads what `save` wrote. Unlike a pickle, the file cannot run code."""
        stored = Path(path).read_bytes()
        estimator = cls.__new__(cls)
        state = _note.loads(cls.__name__, _native.read_note(stored))
        estimator.__setstate__({**state, "_model": stored})
        return estimator


def seed_of(random_state: Any) -> int:
    """An integer is the seed that Rust would take. A generator, or NumPy's own, draws one."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.bit_generator.random_raw())
    if isinstance(random_state, Integral):
        return check_count("random_state", random_state, 0, 2**64 - 1)
    return int(check_random_state(random_state).randint(2**31 - 1))


def check_count(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """`value` as an integer from `least` to `most`."""
    if (
        not isinstance(value, Integral)
        or int(value) < least
        or (most is not None and int(value) > most)
    ):
        wanted = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"`{name}` is {value!r}, but expected an integer {wanted}")
    return int(value)


def check_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    """One contiguous float64 a row, or None. The native model checks their values."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        return np.full(rows, sample_weight, dtype=np.float64)
    weights: NDArray[np.float64] = check_array(
        as_array("sample_weight", sample_weight),
        ensure_2d=False,
        dtype=np.float64,
        order="C",
        input_name="sample_weight",
    )
    if weights.shape != (rows,):
        raise ValueError(f"`sample_weight` is of shape {weights.shape}, but expected ({rows},)")
    return weights


def encode_classes(y: Any) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """The sorted classes of a checked 1-D `y`, and the index of each row's."""
    check_classification_targets(y)
    classes = np.unique(y)
    return classes, np.searchsorted(classes, y).astype(np.uint32)
