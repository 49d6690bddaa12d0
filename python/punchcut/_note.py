"""An estimator's parameters and plain attributes as JSON, for the note of a saved model.

Reading builds only the types that are named here, so a file cannot run code.
"""

import json
from collections.abc import Collection, Mapping, Sequence, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any
from uuid import UUID

import numpy as np
from scipy import sparse
from sklearn import model_selection
from sklearn.utils.metadata_routing import MetadataRequest

from . import loss
from ._values import is_missing, is_pandas

#: Types that are rebuilt from their `str`.
_FROM_TEXT: Mapping[str, Any] = {
    "Decimal": Decimal,
    "Fraction": Fraction,
    "UUID": UUID,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
}
#: pandas' scalars, and the arguments that rebuild each.
_PANDAS: Mapping[str, Any] = {
    "Interval": lambda value: [value.left, value.right, value.closed],
    "Period": lambda value: [value.start_time, value.freqstr],
    "Timedelta": lambda value: [value.to_numpy()],
    "Timestamp": lambda value: [(value.tz_convert("UTC") if value.tz else value).isoformat()],
}
_SPLITTERS: Mapping[str, Any] = {
    name: found
    for name, found in vars(model_selection).items()
    if isinstance(found, type) and hasattr(found, "get_n_splits")
}


def dumps(estimator: str, state: dict[str, Any], parameters: Collection[str]) -> str:
    items = []
    for name, value in state.items():
        try:
            items.append([name, _encode(value)])
        except TypeError:
            if name not in parameters:
                raise
            # Code, such as a function or another extension's loss. Only another fit would need it.
            items.append([name, repr(value)])
    return json.dumps({"estimator": estimator, "state": _tagged("dict", items)})


def loads(estimator: str, text: str) -> dict[str, Any]:
    try:
        note = json.loads(text, object_hook=_decode)
        stored, state = note["estimator"], dict(note["state"])
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"cannot load the model: its note is malformed ({error!r})") from error
    if stored != estimator:
        raise ValueError(f"cannot load the model: it is a {stored}, not a {estimator}")
    return state


def _tagged(kind: str, value: Any, **more: Any) -> dict[str, Any]:
    return {"type": kind, "value": value, **more}


def _encode(value: Any) -> Any:
    """JSON's own types as they are, and any other as an object that has its `type`."""
    name = type(value).__name__
    match value:
        case np.generic():
            return _tagged("scalar", _encode(np.asarray(value)))
        case None | bool() | int() | float() | str():
            return value
        case _ if is_missing(value):
            return np.nan
        case list():
            return [_encode(item) for item in value]
        case bytes():
            return _tagged("bytes", value.hex())
        case range():
            return _tagged("range", [value.start, value.stop, value.step])
        case Mapping():
            return _tagged("dict", [_encode(list(item)) for item in value.items()])
        case np.ndarray() if value.dtype.kind in "biufmMOSUT":
            return _encode_array(value)
        case np.dtype():
            return value.name
        case _ if sparse.issparse(value):
            rows = value.tocsr()
            parts = _encode((rows.data, rows.indices, rows.indptr))
            return _tagged(type(rows).__name__, parts, shape=rows.shape)
        case _ if is_pandas(value, *_PANDAS):
            return _tagged("pandas", _encode(_PANDAS[name](value)), name=name)
        case Decimal() | Fraction() | UUID() | date() | time() if name in _FROM_TEXT:
            return _tagged("text", str(value), name=name)
        case timedelta():
            return _tagged("timedelta", [value.days, value.seconds, value.microseconds])
        case loss.Loss() if name in loss.__all__:
            return _tagged("loss", [*value.parameters.values()], name=name)
        case _ if type(value) is _SPLITTERS.get(name):
            return _tagged("splitter", _encode(vars(value)), name=name)
        case type() if value in _SPLITTERS.values():
            return _tagged("splitter class", value.__name__)
        case MetadataRequest():
            methods = {of: it.requests for of, it in vars(value).items() if hasattr(it, "requests")}
            return _tagged("requests", _encode(methods))
        # Only another fit would need these.
        case np.random.RandomState() | np.random.Generator():
            return None
        # An index, a column or a table.
        case _ if hasattr(value, "__array__") and not isinstance(value, np.ndarray | type):
            return _encode(np.asarray(value))
        case Set():
            return _tagged("frozenset" if name == "frozenset" else "set", _encode(list(value)))
        case Sequence():
            return _tagged("tuple", _encode(list(value)))
    raise TypeError(f"cannot save an estimator that holds a {name}; pickle it")


def _encode_array(array: Any) -> Any:
    if array.dtype.kind == "T":
        array = array.astype(object)
    plain = {"m": np.int64, "M": np.int64, "f": np.float64}.get(array.dtype.kind, array.dtype)
    items = _encode(array.astype(plain).ravel().tolist())
    return _tagged("array", items, dtype=array.dtype.str, shape=array.shape)


def _decode(item: dict[str, Any]) -> Any:
    value = item.get("value", ...)
    match item.get("type"):
        case "scalar":
            return value[()]
        case "tuple":
            return tuple(value)
        case "set":
            return set(value)
        case "frozenset":
            return frozenset(value)
        case "dict":
            return dict(value)
        case "bytes":
            return bytes.fromhex(value)
        case "range":
            return range(*value)
        case "timedelta":
            return timedelta(*value)
        case "text":
            return _FROM_TEXT[item["name"]](value)
        case "array":
            dtype = np.dtype(item["dtype"])
            flat = np.fromiter(value, object) if dtype.kind == "O" else np.array(value, dtype)
            return flat.reshape(item["shape"])
        case "csr_array" | "csr_matrix" as kind:
            matrix = getattr(sparse, kind)(value, tuple(item["shape"]))
            matrix.check_format()
            return matrix
        case "pandas" if item["name"] in _PANDAS:
            return getattr(import_module("pandas"), item["name"])(*value)
        case "loss":
            return {name: getattr(loss, name) for name in loss.__all__}[item["name"]](*value)
        case "splitter":
            splitter = object.__new__(_SPLITTERS[item["name"]])
            vars(splitter).update(value)
            return splitter
        case "splitter class":
            return _SPLITTERS[value]
        case "requests":
            requests = MetadataRequest(owner="a loaded estimator")
            for method in value.keys() & vars(requests).keys():
                for parameter, alias in value[method].items():
                    getattr(requests, method).add_request(param=parameter, alias=alias)
            return requests
        case None:
            return item
    raise ValueError(f"it holds a {item['type']!r}; upgrade punchcut")
