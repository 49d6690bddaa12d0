"""Forests of 20 full trees, beside scikit-learn, YDF and oneDAL."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Self

from sklearn import ensemble

import punchcut

from harness import OURS, Case, Settings
from shapes import shapes
from supervised import Model, on_shapes
from tree_cases import Data, Models, classes, fitting, predicting

TREES = 20
THREADS = 2


class Ydf:
    """YDF's forest at scikit-learn's settings."""

    def fit(self, X: Any, y: Any) -> Self:
        import ydf

        learner = ydf.RandomForestLearner(
            label="y",
            num_trees=TREES,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=int(X.shape[1] ** 0.5),
            compute_oob_performances=False,
            num_threads=THREADS,
        )
        self.model = learner.train({"x": X, "y": y}, verbose=0)
        return self

    def predict(self, X: Any) -> Any:
        return self.model.predict({"x": X}) > 0.5


def pair(name: str, threads: int = THREADS) -> dict[str, Any]:
    options = {"n_estimators": TREES, "n_jobs": threads, "random_state": 0}
    modules = {OURS: punchcut, "scikit-learn": ensemble}
    return {peer: getattr(module, name)(**options) for peer, module in modules.items()}


def exact() -> dict[str, Any]:
    return {**pair("RandomForestClassifier"), "YDF": Ydf()}


def binned() -> dict[str, Any]:
    from sklearnex.ensemble import RandomForestClassifier

    options: dict[str, Any] = {"n_estimators": TREES, "random_state": 0, "max_bins": 255}
    return {
        OURS: punchcut.RandomForestClassifier(**options),
        "oneDAL": RandomForestClassifier(**options, n_jobs=THREADS),
    }


def error(model: Any, data: Data) -> float:
    return float((model.predict(data.X_test) != data.y_test).mean())


def cases(settings: Settings) -> Iterator[Case]:
    for rows in settings.sizes or [100_000]:
        make, shape = partial(classes, rows, settings.seed), f"{rows:,} x 28"
        extra, forest = (partial(pair, f"{of}Classifier") for of in ("ExtraTrees", "RandomForest"))
        kinds: dict[str, Models] = {"random": exact, "binned": binned, "extra": extra}
        for name, models in kinds.items():
            yield fitting(f"fit {name} trees, {shape}", THREADS, make, models, error, 0.08)
        yield predicting(f"predict {shape}", THREADS, make, forest, rows)
    make = partial(classes, 10_000, settings.seed)
    yield predicting("predict one row", 1, make, partial(pair, "RandomForestClassifier", 1), 1)


def wide_cases(settings: Settings) -> Iterator[Case]:
    options = {"n_estimators": 8, "max_features": "sqrt", "random_state": 0}
    models = [
        Model("RandomForestClassifier", ensemble, options),
        Model("RandomForestRegressor", ensemble, options, threads=(2,), predicts=False),
        Model("ExtraTreesClassifier", ensemble, options, predicts=False),
        Model("ExtraTreesRegressor", ensemble, options, threads=(2,)),
    ]
    return on_shapes(models, shapes(3000, 16, settings.seed))
