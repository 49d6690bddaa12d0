"""Estimators as a release stored them. Run it on that release to write the archive."""

import io
import pickle
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import punchcut as pc

DATA = Path(__file__).parent / "data"
ROWS = np.arange(60)
X = np.column_stack([ROWS % 7, ROWS * 5 % 11, ROWS // 9]).astype(float)
NUMBERS = 1 + X @ [0.5, 0.25, 1.0]
LABELS = np.array(["low", "mid", "top"])[ROWS % 7 // 3]
THIRD = ROWS % 3
FRAME = pd.DataFrame(
    {
        "word": pd.Categorical(np.array(["b", "a", None])[THIRD]),
        "digits": pd.Categorical(np.array(["10", "20", "9"])[ROWS % 4 % 3]),
        "id": pd.Categorical(ROWS % 5 * 10),
        "size": X[:, 0],
    }
)
BY_CATEGORY = THIRD + ROWS % 4 % 3 * 3.0 + ROWS % 5 * 0.5
OBJECTS = np.array(["a", None, np.nan], object)[THIRD, None]
DAYS = pd.DataFrame({"day": pd.Categorical(np.datetime64("2020-01-01", "ns") + THIRD * 10**14)})
BANDS = pd.DataFrame({"band": pd.cut(ROWS, 3)})
TEXTS = [["ant", "bee", "ant"], ["cat", "dog"], ["dog", "cat", "bee"]]
SMALL = {"max_iter": 4, "min_samples_leaf": 2}
FEW = {"n_estimators": 2, "max_depth": 3}

#: Each estimator with its `X` and `y`.
CASES = {
    "agglomerative": (pc.AgglomerativeClustering(3), X, None),
    "bisecting": (pc.BisectingKMeans(3), X, None),
    "dbscan": (pc.DBSCAN(2.5, min_samples=3), sparse.csr_array(X), None),
    "kmeans": (pc.KMeans(3), X.astype(np.float32), None),
    "neighbors": (pc.NearestNeighbors(n_neighbors=1), X, None),
    "isotonic": (pc.IsotonicRegression(), X[:, 2], NUMBERS),
    "lda": (pc.GibbsLDA(2, n_iter=5), TEXTS, None),
    "tree_classifier": (pc.DecisionTreeClassifier(max_depth=3), X, LABELS),
    "tree_regressor": (pc.DecisionTreeRegressor(max_depth=3), X, NUMBERS),
    "forest_classifier": (pc.RandomForestClassifier(**FEW), X, LABELS),
    "forest_regressor": (pc.RandomForestRegressor(**FEW), X, NUMBERS),
    "extra_classifier": (pc.ExtraTreesClassifier(**FEW), X, LABELS),
    "extra_regressor": (pc.ExtraTreesRegressor(**FEW), X, NUMBERS),
    "boosting_classifier": (pc.GradientBoostingClassifier(**FEW), X, LABELS),
    "boosting_regressor": (pc.GradientBoostingRegressor(loss=pc.loss.Huber(2), **FEW), X, NUMBERS),
    "hist_classifier": (pc.HistGradientBoostingClassifier(**SMALL), FRAME, LABELS),
    "hist_frame": (pc.HistGradientBoostingRegressor(**SMALL), FRAME, BY_CATEGORY),
    "hist_array": (pc.HistGradientBoostingRegressor(categorical_features=[0], **SMALL), X, NUMBERS),
    "hist_days": (pc.HistGradientBoostingRegressor(**SMALL), DAYS, THIRD),
    "hist_bands": (pc.HistGradientBoostingRegressor(**SMALL), BANDS, NUMBERS),
    "encoder_frame": (pc.TargetEncoder(), FRAME, BY_CATEGORY + 0.25),
    "encoder_classes": (pc.TargetEncoder(), X.astype(int), LABELS),
    "encoder_objects": (pc.TargetEncoder(), OBJECTS, THIRD + 0.25),
    "encoder_days": (pc.TargetEncoder(), DAYS, THIRD + 0.25),
    "encoder_bands": (pc.TargetEncoder(), BANDS, NUMBERS),
    "elastic_net": (pc.ElasticNet(0.1), X, NUMBERS),
    "lasso": (pc.Lasso(0.1), X, NUMBERS),
    "gamma": (pc.GammaRegressor(), X, NUMBERS),
    "glm": (pc.GLMRegressor(pc.loss.Huber(1.0)), X, NUMBERS),
    "poisson": (pc.PoissonRegressor(), X, NUMBERS),
    "tweedie": (pc.TweedieRegressor(power=1.5), X, NUMBERS),
    "logistic": (pc.LogisticRegression(class_weight={"low": 2}), X, LABELS),
    "perceptron": (pc.Perceptron(), X, LABELS),
    "sgd_classifier": (pc.SGDClassifier("log_loss"), X, LABELS),
    "sgd_regressor": (pc.SGDRegressor(), X, NUMBERS),
}


def observe(estimator, X):
    """Its parameters, fitted attributes and outputs, as arrays of floats or of text."""
    seen = {f"parameter {name}": repr(value) for name, value in estimator.get_params().items()}
    for name in dir(estimator):
        is_fitted = name.endswith("_") and not name.startswith("_") and hasattr(estimator, name)
        if is_fitted and name not in ("tree_", "trees_", "estimators_"):
            seen[name] = getattr(estimator, name)
    for name in ("predict", "predict_proba", "decision_function", "transform", "kneighbors"):
        if hasattr(estimator, name):
            seen[name] = getattr(estimator, name)(X)
    return {name: _flat(value) for name, value in seen.items()}


def _flat(value):
    if isinstance(value, list | tuple):
        value = np.concatenate([np.ravel(part) for part in value])
    array = np.ravel(value.toarray() if sparse.issparse(value) else value)
    return array.astype(float if array.dtype.kind in "biuf" else str)


if __name__ == "__main__":
    with (
        zipfile.ZipFile(DATA / f"{pc.__version__}.zip", "x", zipfile.ZIP_DEFLATED) as archive,
        tempfile.TemporaryDirectory() as folder,
    ):
        for name, (estimator, samples, y) in CASES.items():
            estimator.fit(samples, y)
            archive.writestr(f"{name}.pickle", pickle.dumps(estimator))
            np.savez(seen := io.BytesIO(), **observe(estimator, samples))
            archive.writestr(f"{name}.npz", seen.getvalue())
            try:
                estimator.save(Path(folder, name))
            except TypeError as error:
                print(f"{name}: {error}")
            else:
                archive.write(Path(folder, name), f"{name}.punchcut")
