"""Boosting beside LightGBM, XGBoost and scikit-learn: 31 leaves, 255 bins, binning included."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble, metrics

import punchcut

from harness import OURS, Case, Settings
from shapes import shapes
from supervised import Model, on_shapes
from tree_cases import Data, Models, classes, fitting, predicting

THREADS = 2
CATEGORICAL = list(range(8))


class Lightgbm:
    """Its scikit-learn wrapper takes the categorical features in `fit`."""

    def __init__(self, rounds: int, categorical: list[int]) -> None:
        from lightgbm import LGBMClassifier

        model = LGBMClassifier(n_estimators=rounds, n_jobs=THREADS, verbose=-1)
        self.fit = partial(model.fit, categorical_feature=categorical or "auto")


def binned(rounds: int = 100, has_categories: bool = False) -> dict[str, Any]:
    from xgboost import XGBClassifier

    categorical = CATEGORICAL if has_categories else []
    options = {"max_iter": rounds, "early_stopping": False, "random_state": 0}
    shared: dict[str, Any] = {**options, "categorical_features": categorical or None}
    types = ["c" if at in categorical else "q" for at in range(28)] if categorical else None
    return {
        OURS: punchcut.HistGradientBoostingClassifier(**shared),
        "LightGBM": Lightgbm(rounds, categorical),
        "XGBoost": XGBClassifier(
            n_estimators=rounds,
            learning_rate=0.1,
            max_leaves=31,
            max_depth=0,
            grow_policy="lossguide",
            max_bin=255,
            reg_lambda=0,
            feature_types=types,
            enable_categorical=has_categories,
            n_jobs=THREADS,
        ),
        "scikit-learn": ensemble.HistGradientBoostingClassifier(**shared),
    }


def exact() -> dict[str, Any]:
    modules = {OURS: punchcut, "scikit-learn": ensemble}
    return {peer: of.GradientBoostingClassifier(n_estimators=20) for peer, of in modules.items()}


def with_categories(rows: int, seed: int) -> Data:
    """Eight features are cut into 40 ranges each, whose numbers are then shuffled."""
    data, rng = classes(rows, seed), np.random.default_rng(seed)
    X, X_test = data.X.copy(), data.X_test.copy()
    for at in CATEGORICAL:
        edges, codes = np.quantile(X[:, at], np.arange(1, 40) / 40), rng.permutation(40)
        for part in (X, X_test):
            part[:, at] = codes[np.digitize(part[:, at], edges)]
    return replace(data, X=X, X_test=X_test)


def error(model: Any, data: Data) -> float:
    return float(metrics.log_loss(data.y_test, model.predict_proba(data.X_test)))


def cases(settings: Settings) -> Iterator[Case]:
    seed, fit = settings.seed, partial(fitting, threads=THREADS, error=error, slack=0.05)
    for rows in settings.sizes or [500_000]:
        make = partial(classes, rows, seed)
        yield fit(f"fit {rows:,} x 28, 100 rounds", make=make, models=binned)
        yield predicting(f"predict {rows:,} x 28, 100 rounds", THREADS, make, binned, rows)
    others: dict[str, tuple[Callable[[], Data], Models]] = {
        "5,000 x 28, 100 rounds": (partial(classes, 5000, seed), binned),
        "20,000 x 500, 30 rounds": (partial(classes, 20_000, seed, 500), partial(binned, 30)),
        "ten classes, 50,000 x 28, 20 rounds": (
            partial(classes, 50_000, seed, count=10),
            partial(binned, 20),
        ),
        "categories, 100,000 x 28, 100 rounds": (
            partial(with_categories, 100_000, seed),
            partial(binned, has_categories=True),
        ),
        "exact trees, 30,000 x 28, 20 rounds": (partial(classes, 30_000, seed), exact),
    }
    for name, (data, models) in others.items():
        yield fit(f"fit {name}", make=data, models=models)


def wide_cases(settings: Settings) -> Iterator[Case]:
    import lightgbm

    def histogram(task: str, predicts: bool) -> Model:
        peer = partial(getattr(lightgbm, f"LGBM{task}"), n_estimators=10, verbose=-1)
        return Model(
            f"HistGradientBoosting{task}",
            ensemble,
            {"max_iter": 10, "early_stopping": False},
            lambda threads: {"LightGBM": peer(n_jobs=threads)},
            predicts=predicts,
            takes=lambda shape: not shape.startswith("sparse"),
        )

    options = {"n_estimators": 4, "random_state": 0}
    models = [
        histogram("Classifier", predicts=True),
        histogram("Regressor", predicts=False),
        Model("GradientBoostingClassifier", ensemble, options, threads=(2,), predicts=False),
        Model("GradientBoostingRegressor", ensemble, options, threads=(1,)),
    ]
    return on_shapes(models, shapes(5000, 10, settings.seed))
