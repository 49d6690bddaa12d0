"""The data and the checks that the benchmarks of trees, forests and boosting share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import make_classification

from harness import Case

HELD_OUT = 20_000
Models = Callable[[], Mapping[str, Any]]


@dataclass(frozen=True)
class Data:
    X: Any
    y: Any
    X_test: Any
    y_test: Any
    weights: Any = None

    @classmethod
    def split(cls, X: Any, y: Any) -> "Data":
        return cls(X[HELD_OUT:], y[HELD_OUT:], X[:HELD_OUT], y[:HELD_OUT])


def classes(rows: int, seed: int, features: int = 28, count: int = 2) -> Data:
    X, y = make_classification(
        rows + HELD_OUT, features, n_informative=14, n_classes=count, random_state=seed
    )
    return Data.split(X.astype(np.float32), y)


def fitting(
    name: str,
    threads: int,
    make: Callable[[], Data],
    models: Models,
    error: Callable[[Any, Data], float],
    slack: float,
    group: str = "",
) -> Case:
    """Times each model's fit. Our held-out `error` may exceed a peer's by the share `slack`."""

    def fit(model: Any, data: Data) -> tuple[Any, Data]:
        weights = {} if data.weights is None else {"sample_weight": data.weights}
        return model.fit(data.X, data.y, **weights), data

    def prepare() -> dict[str, Callable[[], Any]]:
        data = make()
        return {peer: partial(fit, model, data) for peer, model in models().items()}

    def agree(ours: tuple[Any, Data], theirs: tuple[Any, Data]) -> None:
        errors = error(*ours), error(*theirs)
        assert errors[0] <= (1 + slack) * errors[1], f"{name}: held-out errors of {errors}"

    return Case(name, threads, prepare, agree, group)


def predicting(
    name: str, threads: int, make: Callable[[], Data], models: Models, rows: int, group: str = ""
) -> Case:
    """Times `predict_proba` on the first `rows` rows of the fit."""

    def prepare() -> dict[str, Callable[[], Any]]:
        data = make()
        fitted = {peer: model.fit(data.X, data.y) for peer, model in models().items()}
        return {peer: partial(of.predict_proba, data.X[:rows]) for peer, of in fitted.items()}

    def agree(ours: Any, theirs: Any) -> None:
        assert np.abs(ours - theirs).mean() < 0.2

    return Case(name, threads, prepare, agree, group)
