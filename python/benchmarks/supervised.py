"""The wide cases of a supervised model: its fit and its predictions, on each shape."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from types import ModuleType
from typing import Any

from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning

import punchcut

from harness import OURS, Case
from shapes import Data, Shape

Calls = dict[str, Callable[[], Any]]


@dataclass(frozen=True)
class Model:
    """An estimator that has one name and the same `options` here and in scikit-learn's `module`."""

    name: str
    module: ModuleType
    options: Mapping[str, Any]
    #: Makes the other peers, for a number of threads.
    others: Callable[[int], Mapping[str, Any]] = lambda threads: {}
    threads: tuple[int, ...] = (1, 2)
    #: False where another model's rows time the same predictor.
    predicts: bool = True
    takes: Callable[[str], bool] = lambda shape: True

    def estimators(self, threads: int) -> dict[str, Any]:
        ours, theirs = (getattr(of, self.name)(**self.options) for of in (punchcut, self.module))
        if "n_estimators" in self.options and "n_jobs" in theirs.get_params():
            theirs.set_params(n_jobs=threads)
        return {OURS: ours, "scikit-learn": theirs, **self.others(threads)}


def _cases(model: Model, shape: str, make: Callable[[], Data], threads: int) -> Iterator[Case]:
    estimators, fitted = model.estimators(threads), set()

    @cache
    def target() -> Any:
        return make().labels if is_classifier(estimators[OURS]) else make().y

    def fit(peer: str) -> Any:
        fitted.add(peer)
        return estimators[peer].fit(make().x, target())

    def fits() -> Calls:
        target()
        return {peer: partial(fit, peer) for peer in estimators}

    def predictions(rows: int | None) -> Calls:
        x = make().x if rows is None else make().x[:rows]

        def predict(estimator: Any) -> Any:
            estimator.predict(x)
            return estimator

        return {
            peer: partial(predict, estimator if peer in fitted else fit(peer))
            for peer, estimator in estimators.items()
        }

    def agree(ours: Any, theirs: Any) -> None:
        scores = [of.score(make().x, target()) for of in (ours, theirs)]
        # Each library has its own draws, which move a score most where rows are few.
        slack = 0.03 + 2 / len(target()) ** 0.5
        assert scores[0] >= scores[1] - slack, f"{model.name}, {shape}: scores of {scores}"

    def case(action: str, prepare: Callable[[], Calls]) -> Case:
        group = f"{action} {model.name}"
        return Case(f"{group}, {shape}", threads, prepare, agree, group)

    yield case("fit", fits)
    if model.predicts:
        yield case("predict", partial(predictions, None))
        if threads == 1 and shape.startswith(("diamonds", "sparse", "wide")):
            yield case("predict one row", partial(predictions, 1))


def on_shapes(models: Iterable[Model], shapes: Iterable[Shape]) -> Iterator[Case]:
    warnings.simplefilter("ignore", ConvergenceWarning)
    for shape in shapes:
        make = cache(shape.make)
        for model in models:
            for threads in model.threads if model.takes(shape.name) else ():
                yield from _cases(model, shape.name, make, threads)
