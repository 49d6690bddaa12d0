"""Which losses give a classifier its `predict_proba`."""

from functools import lru_cache
from typing import Any

import numpy as np

#: The names of the losses whose raw predictions are only margins.
_MARGINS = {
    "epsilon_insensitive",
    "hinge",
    "huber",
    "perceptron",
    "squared_epsilon_insensitive",
    "squared_error",
    "squared_hinge",
}


def has_probabilities(estimator: Any) -> bool:
    """For `available_if`: scikit-learn's tools choose a method by whether it is there."""
    loss = estimator.loss
    if hasattr(loss, "__punchcut_loss__"):
        return _gives_probabilities(loss)
    return not (isinstance(loss, str) and loss in _MARGINS)


@lru_cache
def _gives_probabilities(loss: Any) -> bool:
    """Asks a native model of two rows, so that the rule is not written a second time here."""
    from ._sgd import SGDClassifier

    X, model = np.zeros((2, 1)), SGDClassifier(loss, random_state=0)
    try:
        model.partial_fit(X, [0, 1], classes=[0, 1])
    except (TypeError, ValueError):
        # It is the multinomial loss, or one that `fit` will refuse.
        return True
    try:
        model._output("predict_proba", X)
    except ValueError:
        return False
    return True
