"""Trees and forests, beside scikit-learn's."""

import gc
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, ensemble, tree
from sklearn.model_selection import train_test_split

import punchcut

from checks import assert_passes_checks, stored_copies


def data(rows=600, missing=False):
    """Values that float32 holds exactly, and weights that leave no two splits tied."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5)).astype(np.float32)
    y = np.exp(0.5 * X[:, 0] + 0.3 * X[:, 1] * X[:, 2] + rng.normal(scale=0.4, size=rows))
    if missing:
        X[rng.random(X.shape) < 0.1] = np.nan
    return X, y, rng.uniform(0.5, 2, rows)


ESTIMATORS = [
    punchcut.DecisionTreeClassifier(),
    punchcut.DecisionTreeRegressor(),
    punchcut.RandomForestClassifier(8),
    punchcut.RandomForestRegressor(8),
    punchcut.ExtraTreesClassifier(8),
    punchcut.ExtraTreesRegressor(8),
    punchcut.GradientBoostingClassifier(n_estimators=20),
    punchcut.GradientBoostingRegressor(n_estimators=20),
    punchcut.HistGradientBoostingClassifier(max_iter=20, min_samples_leaf=1),
    punchcut.HistGradientBoostingRegressor(max_iter=20, min_samples_leaf=1),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda of: type(of).__name__)
def test_scikit_learns_checks_pass(estimator):
    is_drawn = getattr(estimator, "bootstrap", False)
    assert_passes_checks(estimator, is_drawn and "a bootstrap draws rows, not weight")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda of: type(of).__name__)
def test_defaults_are_scikit_learns(estimator):
    name = type(estimator).__name__
    theirs = getattr(tree if name.startswith("Decision") else ensemble, name)().get_params()
    theirs = {key: value for key, value in theirs.items() if value != "deprecated"}
    assert theirs.items() <= type(estimator)().get_params().items()


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda of: type(of).__name__)
def test_saving_and_pickling_keep_predictions(estimator, tmp_path):
    X, y, _ = data(missing=True)
    model = type(estimator)(**estimator.get_params()).fit(X, np.minimum(y, 2).astype(int))
    for copy in stored_copies(model, tmp_path):
        assert_array_equal(copy.predict(X), model.predict(X))


@pytest.mark.parametrize(
    "criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"]
)
@pytest.mark.parametrize(
    "variant", ["plain", "outputs", "missing", "monotonic", "pruned", "weight", "gain"]
)
def test_the_tree_is_scikit_learns(criterion, variant):
    X, y, weights = data(missing=variant == "missing")
    name = "DecisionTreeRegressor"
    if variant == "outputs":
        y = np.column_stack([y, np.roll(y, 1)])
    if criterion in ("gini", "entropy"):
        name, y = (
            "DecisionTreeClassifier",
            np.digitize(y, [1.0] if variant == "monotonic" else [0.8, 1.3]),
        )
    options = {
        "monotonic": {"monotonic_cst": [1, 0, -1, 0, 0]},
        "pruned": {"ccp_alpha": 0.005},
        "weight": {"min_weight_fraction_leaf": 0.1},
        "gain": {"min_impurity_decrease": 0.005},
    }.get(variant, {})
    options |= {"criterion": criterion, "min_samples_leaf": 25, "max_depth": 3}
    ours = getattr(punchcut, name)(**options).fit(X, y, weights)
    theirs = getattr(tree, name)(**options, random_state=0).fit(X, y, weights)
    for field in ("children_left", "children_right", "feature", "n_node_samples"):
        assert_array_equal(getattr(ours.tree_, field), getattr(theirs.tree_, field))
    for field in ("threshold", "impurity", "weighted_n_node_samples"):
        assert_allclose(getattr(ours.tree_, field), getattr(theirs.tree_, field), atol=1e-9)
    method = "predict_proba" if hasattr(ours, "predict_proba") else "predict"
    assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-12)
    assert_array_equal(ours.apply(X), theirs.apply(X))
    assert_array_equal(ours.decision_path(X).toarray(), theirs.decision_path(X).toarray())
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


def test_best_first_growth_and_the_pruning_path_are_scikit_learns():
    X, y, weights = data()
    ours, theirs = (of.DecisionTreeRegressor(max_leaf_nodes=25) for of in (punchcut, tree))
    assert_allclose(ours.fit(X, y, weights).predict(X), theirs.fit(X, y, weights).predict(X))
    paths = [of.cost_complexity_pruning_path(X, y, weights) for of in (ours, theirs)]
    assert_allclose(paths[0].ccp_alphas, paths[1].ccp_alphas, atol=1e-12)
    assert_allclose(paths[0].impurities, paths[1].impurities)


def test_nodes_are_a_read_only_view_that_outlives_the_model():
    X, y, _ = data()
    model = punchcut.DecisionTreeRegressor().fit(X, y)
    nodes, copy = model.tree_.nodes, model.tree_.nodes.copy()
    assert np.shares_memory(nodes, model.tree_.nodes) and not nodes.flags.writeable
    del model
    gc.collect()
    assert_array_equal(nodes, copy)


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_matrix, np.asfortranarray])
def test_any_layout_gives_the_same_forest(layout):
    X, y, _ = data()
    X[np.abs(X) < 1] = 0
    fits = [punchcut.RandomForestRegressor(3, random_state=0).fit(of, y) for of in (X, layout(X))]
    assert_array_equal(fits[0].predict(X), fits[1].predict(layout(X)))


@pytest.mark.parametrize("name", ["RandomForestClassifier", "ExtraTreesClassifier"])
def test_forests_are_as_accurate_as_scikit_learns(name):
    X, X_test, y, y_test = train_test_split(*datasets.load_digits(return_X_y=True), random_state=0)
    options = {"bootstrap": True, "oob_score": True, "random_state": 0}
    ours, theirs = (getattr(of, name)(**options).fit(X, y) for of in (punchcut, ensemble))
    assert ours.score(X_test, y_test) > theirs.score(X_test, y_test) - 0.015
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.015)
    assert ours.oob_decision_function_.shape == theirs.oob_decision_function_.shape
    assert np.corrcoef(ours.feature_importances_, theirs.feature_importances_)[0, 1] > 0.95


def test_a_forest_is_the_mean_of_its_estimators():
    X, y, _ = data()
    forest = punchcut.ExtraTreesClassifier(3, max_depth=4).fit(X, np.where(y > 1, "a", "b"))
    trees = pickle.loads(pickle.dumps(list(forest.estimators_)))
    assert_allclose(np.mean([of.predict_proba(X) for of in trees], axis=0), forest.predict_proba(X))
    assert set(trees[0].predict(X)) == {"a", "b"} and forest.estimators_[1:][-1].max_depth == 4
    paths, starts = forest.decision_path(X)
    assert_array_equal(paths[:, starts[2] :].toarray(), trees[2].decision_path(X).toarray())


@pytest.mark.parametrize("classes", [[False, True], [2, 7, 9], [-1, 1], [0, 10**9], [1.0, 3.0]])
def test_classes_keep_their_values_and_dtype(classes):
    X, y = np.arange(60.0)[:, None], np.repeat(classes, 60 // len(classes))
    predicted = punchcut.DecisionTreeClassifier().fit(X, y).predict(X)
    assert_array_equal(predicted, y, strict=True)


def test_a_warm_start_adds_trees():
    X, y, _ = data()
    model = punchcut.RandomForestRegressor(2, warm_start=True, random_state=1).fit(X, y)
    whole = punchcut.RandomForestRegressor(5, random_state=1).fit(X, y)
    assert_array_equal(model.set_params(n_estimators=5).fit(X, y).predict(X), whole.predict(X))


def test_exports_use_the_names_of_the_fit():
    X, y = datasets.load_iris(return_X_y=True, as_frame=True)
    model = punchcut.DecisionTreeClassifier(max_depth=1).fit(X.iloc[:, :3], np.where(y, "b", "a"))
    assert model.tree_.export_text().startswith("|--- petal length (cm) <= 2.45\n|   |--- class: a")
    assert 'label="z <= 2.45' in model.tree_.export_graphviz(feature_names="xyz")


@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": -1},
        {"max_depth": 2.5},
        {"criterion": "mse"},
        {"max_features": "auto"},
        {"min_samples_leaf": 0},
        {"n_estimators": 0},
        {"max_bins": 1000},
        {"class_weight": "even"},
        {"monotonic_cst": [1]},
        {"monotonic_cst": 1},
    ],
)
def test_a_bad_parameter_is_named_and_leaves_the_model_as_it_was(options):
    X, y, _ = data()
    model = punchcut.RandomForestClassifier(2).fit(X, y > 1)
    before = model.predict(X)
    with pytest.raises(ValueError, match=next(iter(options))):
        model.set_params(**options).fit(X[:, :2], np.where(y > 1, "a", "b"))
    assert_array_equal(model.predict(X), before)
