"""Writes likelihoods.csv, from each loss's definition in mpmath. README.md has the columns."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

# Enough for a derivative as small as any float beside a value near 1.
mp.mp.dps = 350
#: A loss is a sum of terms, which are functions of the targets, raw predictions and parameters.
Terms = Callable[..., list[Any]]


def softplus(x: Any) -> Any:
    return mp.log1p(mp.exp(x))


def negative_binomial(y: Any, raw: Any, dispersion: Any) -> list[Any]:
    odds = dispersion * mp.exp(raw)
    return [mp.log1p(odds) / dispersion, y * mp.log1p(1 / odds)]


def student_t(y: Any, raw: Any, degrees: Any, scale: Any) -> list[Any]:
    return [(degrees + 1) / 2 * mp.log1p(((raw - y) / scale) ** 2 / degrees)]


def focal(y: Any, raw: Any, gamma: Any) -> list[Any]:
    p, q = 1 / (1 + mp.exp(-raw)), 1 / (1 + mp.exp(raw))
    return [y * q**gamma * softplus(-raw), (1 - y) * p**gamma * softplus(raw)]


def probit(y: Any, raw: Any) -> list[Any]:
    z = y * raw
    return [-mp.log1p(-mp.ncdf(-z)) if z > 0 else -mp.log(mp.ncdf(z))]


def gaussian(y: Any, mean: Any, log_scale: Any) -> list[Any]:
    return [log_scale, ((y - mean) / mp.exp(log_scale)) ** 2 / 2]


def censored_weibull(time: Any, event: Any, raw: Any, shape: Any) -> list[Any]:
    hazard = (time / mp.exp(raw)) ** shape
    return [hazard, -event * mp.log(hazard)]


RAW = [0, 1e-20, 0.3, -1.7, 5, -11, 17, -17, 40, -80, 100, -100, 800, -800]
#: Each loss with its parameters, targets and raw predictions.
CASES: list[tuple[Terms, list[Any], list[Any], list[Any]]] = [
    (negative_binomial, [1e-4, 1, 30], [0, 3, 1e6], RAW),
    (student_t, [(1, 1), (4, 0.25), (1e4, 30)], [0, 2.5], [*RAW, 1, 2.5, 1e10, -1e19, 1e30]),
    (focal, [0, 0.5, 2], [0, 0.25, 1], RAW),
    (probit, [()], [-1, 1], [*RAW, 15, 1e4, 1e15]),
    (
        gaussian,
        [()],
        [0, 2.5],
        list(product([0, 2.5, -40, 1e-20, 1e20], [0, 1.3, -9, 40, -40, 100])),
    ),
    (censored_weibull, [0.5, 3], list(product([1e-10, 1, 700], [0, 1])), RAW),
]


def floats(numbers: Any) -> list[Any]:
    return [mp.mpf(float(number)) for number in np.atleast_1d(np.float32(numbers))]


def derivatives(terms: Terms, point: list[Any], axis: int) -> list[Sequence[Any]]:
    """Of order 0 to 3, for each term."""

    def along(index: int) -> list[Any]:
        def term(x: Any) -> Any:
            return terms(*point[:axis], x, *point[axis + 1 :])[index]

        return [mp.diff(term, point[axis], order) for order in range(4)]

    return list(zip(*map(along, range(len(terms(*point)))), strict=True))


def results(terms: Terms, y: Any, raw: Any, parameters: Any) -> Iterator[tuple[list[Any], ...]]:
    """The value, gradient and hessian, each with its scale."""
    point = [*y, *raw, *parameters]
    slopes = [derivatives(terms, point, len(y) + axis) for axis in range(len(raw))]
    # The size of the number that the loss exponentiates, in units of `raw`. It is rounded once.
    reach = {
        negative_binomial: lambda: abs(raw[0]) + abs(mp.log(parameters[0])),
        student_t: lambda: abs(raw[0] - y[0]),
        focal: lambda: 1 + abs(raw[0]),
        censored_weibull: lambda: 1 + abs(raw[0]) + abs(mp.log(y[0])),
    }.get(terms, lambda: 0)()
    for order in range(3):
        axes = slopes[: 1 if order == 0 else None]
        scales = [sum(map(abs, of[order])) + reach * sum(map(abs, of[order + 1])) for of in axes]
        if terms is probit and order == 2 and abs(raw[0]) <= 16:
            # The hessian is m² + m z, for the inverse Mills ratio m.
            ratio = abs(slopes[0][1][0])
            scales = [ratio * (ratio + abs(raw[0]))]
        yield [sum(of[order]) for of in axes], scales


def main() -> None:
    lines = ["loss,param,y,raw,value,gradient,hessian,value_scale,gradient_scale,hessian_scale"]
    for terms, *grid in CASES:
        for parameters, y, raw in (map(floats, case) for case in product(*grid)):
            values, scales = zip(*results(terms, y, raw, parameters), strict=True)
            cells = [[repr(float(x)) for x in cell] for cell in (parameters, y, raw, *values)]
            cells += [[f"{float(x):.3g}" for x in cell] for cell in scales]
            lines.append(",".join([terms.__name__, *map(" ".join, cells)]))
    Path(__file__).with_name("likelihoods.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
