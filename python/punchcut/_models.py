"""Every public estimator, as `punchcut.<name>`."""

from ._boosting import GradientBoostingClassifier, GradientBoostingRegressor
from ._cluster import DBSCAN, AgglomerativeClustering
from ._descent import ElasticNet, Lasso, enet_path, lasso_path
from ._encoding import TargetEncoder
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
from ._isotonic import IsotonicRegression, isotonic_regression
from ._kmeans import BisectingKMeans, KMeans
from ._neighbors import NearestNeighbors
from ._sampling import draw, searchsorted
from ._sgd import Perceptron, SGDClassifier, SGDRegressor
from ._topics import GibbsLDA, TokenLists
from ._tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "DBSCAN",
    "AgglomerativeClustering",
    "BisectingKMeans",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ElasticNet",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GLMRegressor",
    "GammaRegressor",
    "GibbsLDA",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    "IsotonicRegression",
    "KMeans",
    "Lasso",
    "LogisticRegression",
    "NearestNeighbors",
    "ObjectiveSums",
    "Perceptron",
    "PoissonRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "SGDClassifier",
    "SGDRegressor",
    "TargetEncoder",
    "TokenLists",
    "TweedieRegressor",
    "draw",
    "enet_path",
    "isotonic_regression",
    "lasso_path",
    "objective_sums",
    "searchsorted",
]
