"""Every public estimator, as `punchcut.<name>`."""

from ._boosting import GradientBoostingClassifier, GradientBoostingRegressor
from ._descent import ElasticNet, Lasso, enet_path, lasso_path
from ._forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ._glm import (
    GammaRegressor,
    GLMRegressor,
    LogisticRegression,
    ObjectiveSums,
    PoissonRegressor,
    TweedieRegressor,
    objective_sums,
)
from ._histogram import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from ._sgd import Perceptron, SGDClassifier, SGDRegressor
from ._tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ElasticNet",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GLMRegressor",
    "GammaRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    "Lasso",
    "LogisticRegression",
    "ObjectiveSums",
    "Perceptron",
    "PoissonRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "SGDClassifier",
    "SGDRegressor",
    "TweedieRegressor",
    "enet_path",
    "lasso_path",
    "objective_sums",
]
