"""SGD, GLMs and the lasso, beside scikit-learn's and oneDAL's."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import datasets, linear_model
from sklearn.metrics import log_loss, mean_tweedie_deviance
from sklearnex import linear_model as onedal

import punchcut

from harness import OURS, Case, Settings
from shapes import shapes
from supervised import Model, on_shapes

Data = tuple[Any, Any]
Cost = Callable[[Any, Any, Any], float]


def classes(rows: int, seed: int, count: int = 2, dtype: Any = np.float64) -> Data:
    X, y = datasets.make_classification(
        rows, 100, n_informative=2 if count == 2 else 20, n_classes=count, random_state=seed
    )
    return np.ascontiguousarray(X, dtype=dtype), y


def words(rows: int, seed: int) -> Data:
    """50 of 50,000 columns a row."""
    rng = np.random.default_rng(seed)
    X = sparse.csr_matrix(sparse.random_array((rows, 50_000), density=0.001, rng=rng))
    return X, (X @ rng.normal(size=50_000) > 0).astype(int)


def correlated(rows: int, seed: int, columns: int = 100) -> Data:
    """Each feature is correlated with the next, and the target follows 20 of them."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(rows, columns + 1))
    X = 0.8 * noise[:, 1:] + 0.6 * noise[:, :-1]
    return X, X[:, :20] @ rng.normal(size=20) + rng.normal(size=rows)


def amounts(rows: int, seed: int, power: float) -> Data:
    (X, raw), rng = correlated(rows, seed), np.random.default_rng(seed + 1)
    mean = np.exp(0.15 * raw)
    return X, rng.poisson(mean).astype(float) if power < 2 else rng.gamma(2, mean / 2)


def word_scores(rows: int, seed: int) -> Data:
    X, rng = words(rows, seed)[0].tocsc(), np.random.default_rng(seed + 1)
    return X, X[:, :1000] @ rng.normal(size=1000) + rng.normal(scale=0.1, size=rows)


def error(model: Any, X: Any, y: Any) -> float:
    return float(1 - model.score(X, y))


def logistic_objective(model: Any, X: Any, y: Any) -> float:
    shares = model.predict_proba(X.astype(np.float64))
    return float(log_loss(y, shares, normalize=False) + 0.5 * (model.coef_**2).sum())


def deviance_objective(model: Any, X: Any, y: Any, power: float) -> float:
    deviance = mean_tweedie_deviance(y, model.predict(X), power=power)
    return float(deviance + model.alpha * (model.coef_**2).sum())


def lasso_objective(model: Any, X: Any, y: Any) -> float:
    return float(0.5 * np.mean((y - model.predict(X)) ** 2) + model.alpha * abs(model.coef_).sum())


def case(
    group: str,
    label: str,
    make: Callable[[], Data],
    name: str,
    params: dict[str, Any],
    cost: Cost,
    slack: float,
) -> Case:
    """Our `cost` may be above a peer's by the share `slack`."""

    def prepare() -> dict[str, Callable[[], Any]]:
        X, y = make()
        models = {
            OURS: getattr(punchcut, name)(**params),
            "scikit-learn": getattr(linear_model, name)(**params),
        }
        if name == "LogisticRegression" and "solver" not in params:
            models["oneDAL"] = onedal.LogisticRegression(**params)
        if name == "Lasso" and not sparse.issparse(X) and len(X) > X.shape[1]:
            models["scikit-learn, Gram"] = linear_model.Lasso(precompute=True, **params)

        def fit(model: Any) -> Callable[[], float]:
            return partial(cost, model.fit(X, y), X, y)

        return {peer: partial(fit, model) for peer, model in models.items()}

    def agree(ours: Callable[[], float], theirs: Callable[[], float]) -> None:
        assert ours() <= theirs() * (1 + slack), f"{group}, {label}: {ours()} against {theirs()}"

    return Case(f"{group}, {label}", 1 if name.startswith("SGD") else 2, prepare, agree, group)


def cases(settings: Settings) -> Iterator[Case]:
    seed = settings.seed
    for rows in settings.sizes or [100_000]:
        size, two = f"{rows:,} x 100", partial(classes, rows, seed)
        single, text = partial(two, dtype=np.float32), partial(words, rows, seed)
        # Five epochs leave SGD's error noisy, and each library has its own shuffle.
        epochs = {"max_iter": 5, "tol": None, "random_state": seed}
        logistic = {**epochs, "loss": "log_loss"}
        yield case("SGD f64", f"log loss, {size}", two, "SGDClassifier", logistic, error, 0.25)
        yield case("SGD f32", f"log loss, {size}", single, "SGDClassifier", logistic, error, 0.25)
        yield case(
            "SGD sparse", f"hinge, {rows:,} x 50,000", text, "SGDClassifier", epochs, error, 0.25
        )

        for label, make, params in (
            (f"f64, {size}", two, {}),
            (f"f32, {size}", single, {}),
            (f"5 classes, {size}", partial(two, count=5), {}),
            (f"Newton, {size}", two, {"solver": "newton-cholesky"}),
        ):
            yield case(
                "logistic", label, make, "LogisticRegression", params, logistic_objective, 1e-7
            )

        for name, power in (("PoissonRegressor", 1), ("GammaRegressor", 2)):
            make, cost = (
                partial(amounts, rows, seed, power),
                partial(deviance_objective, power=power),
            )
            yield case("GLM", f"{name}, {size}", make, name, {"alpha": 1e-4}, cost, 1e-7)

        for label, make, alpha in (
            (size, partial(correlated, rows, seed), 0.01),
            (f"{rows // 100:,} x 10,000", partial(correlated, rows // 100, seed, 10_000), 0.05),
            (f"sparse, {rows:,} x 50,000", partial(word_scores, rows, seed), 1e-5),
        ):
            yield case("lasso", label, make, "Lasso", {"alpha": alpha}, lasso_objective, 1e-5)


def wide_cases(settings: Settings) -> Iterator[Case]:
    def model(name: str, **options: Any) -> Model:
        return Model(name, linear_model, options, predicts=False)

    def on_real_data(model: Model) -> Model:
        """For a model that shares its solver with another."""
        return replace(model, takes=lambda shape: shape.startswith(("diamonds", "digits")))

    epochs = {"max_iter": 5, "tol": None, "random_state": settings.seed}
    models = [
        replace(model("SGDClassifier", **epochs), threads=(1,)),
        replace(model("SGDRegressor", eta0=1e-4, **epochs), threads=(1,)),
        replace(model("LogisticRegression"), predicts=True),
        model("PoissonRegressor", alpha=1e-3),
        replace(model("Lasso", alpha=1e-3), predicts=True),
        on_real_data(replace(model("Perceptron", max_iter=5, tol=None), threads=(1,))),
        on_real_data(model("GammaRegressor", alpha=1e-3)),
        on_real_data(model("TweedieRegressor", power=1.5, alpha=1e-3)),
        on_real_data(model("ElasticNet", alpha=1e-3)),
    ]
    return on_shapes(models, shapes(10_000, 20, settings.seed))
