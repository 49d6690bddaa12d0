"""Writes tests/data/references.csv: the functions of the vector math, from mpmath.

    python runtime/tools/make_references.py [POINTS]

A row has a function, two arguments, the nearest f64 to its result, and the rest of the result in
units of the last place. Every other point is exact in f32. POINTS is the number for each range.
"""

import math
import random
import struct
import sys
from collections.abc import Callable
from pathlib import Path

import mpmath as mp
from mpmath import mpf

mp.mp.prec = 160
Draw = Callable[[], float]


def uniform(low: float, high: float) -> Draw:
    return lambda: random.uniform(low, high)


def magnitudes(low: float, high: float, sign: int = 0) -> Draw:
    """Between these powers of two, of one sign or of both."""
    return lambda: 2 ** random.uniform(low, high) * (sign or random.choice([-1, 1]))


def near(centre: Draw, sign: int = 0) -> Draw:
    return lambda: centre() + magnitudes(-52, -1, sign)()


def ln_normal_cdf(x: mpf) -> mpf:
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


def trigamma(x: mpf) -> mpf:
    return mp.psi(1, x) if x > 0 else (mp.pi / mp.sinpi(x)) ** 2 - mp.psi(1, 1 - x)


ANY, POSITIVE, SMALL = magnitudes(-1074, 1023), magnitudes(-1074, 1023, 1), magnitudes(-60, 0)
EXPONENTS = [uniform(-1.5, 1.5), uniform(-20, 20), uniform(-750, 712), SMALL]
LOGARITHMS = [uniform(0.5, 2), uniform(0, 20), near(lambda: 1), POSITIVE]
QUARTER_TURNS = near(lambda: round(2 ** random.uniform(0, 40)) * math.pi / 2)
ANGLES = [uniform(-4, 4), uniform(-1e3, 1e3), magnitudes(-30, 45), QUARTER_TURNS, ANY]
SINES = [uniform(-1, 1), uniform(0.4, 0.7), SMALL, near(lambda: 1, -1)]
GAMMAS = [uniform(0, 3), uniform(0, 20), uniform(-12, 0), magnitudes(-80, 40), POSITIVE]
POLES = near(lambda: random.randint(-5, 2))

UNARY: dict[str, tuple[Callable[[mpf], mpf], list[Draw]]] = {
    "exp": (mp.exp, EXPONENTS),
    "exp2": (lambda x: 2**x, [*EXPONENTS, uniform(-1080, 1025)]),
    "exp_m1": (mp.expm1, EXPONENTS),
    "ln": (mp.log, LOGARITHMS),
    "log2": (lambda x: mp.log(x, 2), LOGARITHMS),
    "log10": (mp.log10, LOGARITHMS),
    "ln_1p": (mp.log1p, [uniform(-1, 2), SMALL, POSITIVE]),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), [uniform(-9, 9), ANY]),
    "sin": (mp.sin, ANGLES),
    "cos": (mp.cos, ANGLES),
    "tan": (mp.tan, ANGLES),
    "asin": (mp.asin, SINES),
    "acos": (mp.acos, SINES),
    "atan": (mp.atan, [uniform(-2, 2), magnitudes(-30, 30), ANY]),
    "sinh": (mp.sinh, EXPONENTS),
    "cosh": (mp.cosh, EXPONENTS),
    "tanh": (mp.tanh, EXPONENTS),
    "asinh": (mp.asinh, [uniform(-2, 2), magnitudes(-60, 40), ANY]),
    "acosh": (mp.acosh, [uniform(1, 3), near(lambda: 1, 1), magnitudes(0, 1023, 1)]),
    "atanh": (mp.atanh, SINES),
    "softplus": (lambda x: mp.log1p(mp.exp(x)), EXPONENTS),
    "sigmoid": (mp.sigmoid, EXPONENTS),
    "erf": (mp.erf, [uniform(-1.5, 1.5), uniform(-7, 7), SMALL]),
    "erfc": (mp.erfc, [uniform(-1, 2), uniform(-7, 11), uniform(0, 28), SMALL]),
    "erf_inv": (mp.erfinv, SINES),
    "ln_normal_cdf": (ln_normal_cdf, [uniform(-2, 2), uniform(-40, 40), magnitudes(0, 60, -1)]),
    "ln_gamma": (lambda x: mp.loggamma(x).real, [*GAMMAS, POLES]),
    "digamma": (mp.digamma, [*GAMMAS, POLES]),
    "trigamma": (trigamma, [*GAMMAS, POLES]),
}


def large_power() -> tuple[float, float]:
    """A base and an exponent whose result is anywhere in the range of floats."""
    base = random.choice([uniform(0.5, 2), near(lambda: 1), magnitudes(-8, 8, 1)])()
    return base, random.uniform(-740, 709) / (math.log(base) or 1)


BINARY: dict[str, tuple[Callable[[mpf, mpf], mpf], list[Callable[[], tuple[float, float]]]]] = {
    "powf": (
        mp.power,
        [
            lambda: (uniform(0, 3)(), uniform(-20, 20)()),
            lambda: (POSITIVE(), SMALL()),
            lambda: (uniform(0.5, 2)(), uniform(-120, 120)()),
            large_power,
        ],
    ),
    "hypot": (mp.hypot, [lambda: (SMALL(), SMALL()), lambda: (ANY(), ANY())]),
    "atan2": (mp.atan2, [lambda: (uniform(-2, 2)(), uniform(-2, 2)()), lambda: (ANY(), ANY())]),
}


def in_f32(x: float) -> float:
    return float(struct.unpack("f", struct.pack("f", x))[0]) if 1e-44 < abs(x) < 3e38 else x


def row(name: str, function: Callable[..., mpf], arguments: tuple[float, ...]) -> str:
    try:
        exact = function(*map(mpf, arguments))
    except (ValueError, ZeroDivisionError):  # a pole, which the table of special values covers
        return ""
    nearest = float(exact)
    rest = float((exact - nearest) / math.ulp(nearest)) if math.isfinite(nearest) else 0
    return f"{name},{arguments[0]!r},{arguments[-1]!r},{nearest!r},{rest:.2f}\n"


def rows(points: int) -> list[str]:
    lines = []
    for point in range(points):
        narrow = in_f32 if point % 2 else float
        for name, (unary, draws) in UNARY.items():
            lines += [row(name, unary, (narrow(draw()),)) for draw in draws]
        for name, (binary, pairs) in BINARY.items():
            lines += [row(name, binary, tuple(map(narrow, draw()))) for draw in pairs]
    return sorted(lines, key=lambda line: line.partition(",")[0])


if __name__ == "__main__":
    random.seed(0)
    target = Path(__file__).parents[1] / "tests/data/references.csv"
    target.write_text("".join(rows(int(sys.argv[1]) if sys.argv[1:] else 40)), encoding="utf-8")
