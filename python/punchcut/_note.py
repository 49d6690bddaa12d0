"""An estimator's parameters and plain attributes as JSON, for the note of a saved model."""

import json
from typing import Any

import numpy as np
from scipy import sparse

from . import loss


def dumps(estimator: str, state: dict[str, Any]) -> str:
    return json.dumps({"estimator": estimator, "state": _encode(state)})


def loads(estimator: str, text: str) -> dict[str, Any]:
    try:
        note = json.loads(text, object_hook=_decode)
        stored, state = note["estimator"], dict(note["state"])
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot load the model: its note is malformed ({error!r})") from error
    if stored != estimator:
        raise ValueError(f"cannot load the model: it is a {stored}, not a {estimator}")
    return state


def _encode(value: Any) -> Any:
    """JSON's own types as they are, and any other as an object that has its `type`."""
    match value:
        case np.generic():
            return {"type": "scalar", "value": _encode(np.asarray(value))}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [_encode(item) for item in value]
        case tuple():
            return {"type": "tuple", "value": _encode(list(value))}
        case set():
            return {"type": "set", "value": _encode(list(value))}
        case dict():
            return {"type": "dict", "value": [_encode(list(item)) for item in value.items()]}
        case np.ndarray() if value.dtype.kind in "biufUO":
            items = _encode(value.ravel().tolist())
            return {"type": "array", "dtype": value.dtype.str, "shape": value.shape, "value": items}
        case sparse.csr_array() | sparse.csr_matrix():
            parts = _encode((value.data, value.indices, value.indptr))
            return {"type": type(value).__name__, "shape": value.shape, "value": parts}
        case loss.Loss() if type(value).__name__ in loss.__all__:
            return {
                "type": "loss",
                "name": type(value).__name__,
                "value": [*value.parameters.values()],
            }
        # Only another fit would need these. A model keeps its link, so it predicts without them.
        case np.random.RandomState() | np.random.Generator():
            return None
        case _ if hasattr(value, "__punchcut_loss__"):
            return repr(value)
    raise TypeError(f"cannot save an estimator that holds a {type(value).__name__}; pickle it")


def _decode(item: dict[str, Any]) -> Any:
    match item.get("type"):
        case "scalar":
            return item["value"][()]
        case "tuple":
            return tuple(item["value"])
        case "set":
            return set(item["value"])
        case "dict":
            return dict(item["value"])
        case "array":
            return np.array(item["value"], dtype=item["dtype"]).reshape(item["shape"])
        case "csr_array" | "csr_matrix" as kind:
            matrix = getattr(sparse, kind)(item["value"], tuple(item["shape"]))
            matrix.check_format()
            return matrix
        case "loss":
            return {name: getattr(loss, name) for name in loss.__all__}[item["name"]](
                *item["value"]
            )
    return item
