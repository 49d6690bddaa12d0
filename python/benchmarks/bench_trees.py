"""One exact tree at full depth on one thread, beside scikit-learn's."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import tree

import punchcut

from harness import OURS, Case, Settings
from shapes import shapes
from supervised import Model, on_shapes
from tree_cases import HELD_OUT, Data, classes, fitting


def numbers(rows: int, seed: int) -> Data:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows + HELD_OUT, 28)).astype(np.float32)
    mean = np.exp(0.4 * X[:, 0] + 0.3 * np.tanh(X[:, 1] * X[:, 2]) + 0.2 * X[:, 3:8].sum(axis=1))
    return Data.split(X, rng.gamma(20, mean / 20))


def coarse(rows: int, seed: int) -> Data:
    data = classes(rows, seed)
    return replace(data, X=data.X.round().clip(-4, 4), X_test=data.X_test.round().clip(-4, 4))


def weighted(rows: int, seed: int) -> Data:
    return replace(classes(rows, seed), weights=np.random.default_rng(seed).uniform(0.5, 2, rows))


def words(rows: int, seed: int) -> Data:
    """About 40 of 5,000 words a row, with Zipf's frequencies."""
    rng, total, shares = np.random.default_rng(seed), rows + HELD_OUT, 1 / np.arange(10, 5010)
    cells = (np.arange(total).repeat(40), rng.choice(5000, total * 40, p=shares / shares.sum()))
    values = rng.uniform(0.1, 1, total * 40).astype(np.float32)
    X = sparse.csr_matrix((values, cells), shape=(total, 5000))
    score = X @ rng.normal(size=5000)
    data = Data.split(X, score > np.median(score))
    return replace(data, X=data.X.tocsc())


def error(model: Any, data: Data) -> float:
    return float(1 - model.score(data.X_test, data.y_test))


def cases(settings: Settings) -> Iterator[Case]:
    def case(name: str, make: Callable[[], Data], criterion: str, group: str) -> Case:
        kind = "Classifier" if criterion in ("gini", "entropy") else "Regressor"

        def models() -> dict[str, Any]:
            return {
                peer: getattr(module, f"DecisionTree{kind}")(criterion=criterion, random_state=0)
                for peer, module in ((OURS, punchcut), ("scikit-learn", tree))
            }

        # Which of equal splits is taken moves a full tree's error by a few percent.
        return fitting(name, 1, make, models, error, 0.08, group)

    seed = settings.seed
    for rows in settings.sizes or [100_000]:
        yield case(f"gini, {rows:,} x 28", partial(classes, rows, seed), "gini", "gini")
    others = {
        "1,000 x 28": partial(classes, 1000, seed),
        "3,000 x 1,000": partial(classes, 3000, seed, features=1000),
        "nine distinct values, 100,000 x 28": partial(coarse, 100_000, seed),
        "sparse, 20,000 x 5,000": partial(words, 20_000, seed),
        "ten classes, 30,000 x 28": partial(classes, 30_000, seed, count=10),
        "weighted, 30,000 x 28": partial(weighted, 30_000, seed),
    }
    for name, make in others.items():
        yield case(name, make, "gini", "other shapes")
    for criterion in ("entropy", "squared_error", "poisson", "absolute_error"):
        make = partial(classes if criterion == "entropy" else numbers, 30_000, seed)
        yield case(f"{criterion}, 30,000 x 28", make, criterion, "other criteria")


def wide_cases(settings: Settings) -> Iterator[Case]:
    names = ("DecisionTreeClassifier", "DecisionTreeRegressor")
    models = [Model(name, tree, {"random_state": 0}) for name in names]
    return on_shapes(models, shapes(4000, 12, settings.seed))
