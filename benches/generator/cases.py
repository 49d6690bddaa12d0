"""The inputs of each benchmark, and the same work in NumPy, JAX, numba and numexpr."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import jax
import numba
import numexpr
import numpy as np
import scipy.special

jax.config.update("jax_enable_x64", True)

LEN, ROW, SIDE = 16_384, 256, 128
Array = np.ndarray[Any, Any]
rng = np.random.default_rng(0)
compiled = numba.njit(fastmath=True, error_model="numpy")


@dataclass
class Case:
    name: str
    dtype: str
    inputs: list[Array]
    outputs: list[Array]
    # Each takes the inputs and the outputs. One that cannot write the outputs returns them.
    peers: dict[str, Callable[..., Any]] = field(default_factory=dict)
    len: int = LEN
    # The largest difference between two sides, as a share of the largest result.
    tolerance: float = 1e-4


def uniform(dtype: str, *ranges: tuple[float, float], len: int = LEN) -> list[Array]:
    return [rng.uniform(low, high, len).astype(numpy_type(dtype)) for low, high in ranges]


def numpy_type(dtype: str) -> str:
    return {"f": "float", "u": "uint"}[dtype[0]] + dtype[1:]


def empty(dtype: str, count: int = 1, len: int = LEN) -> list[Array]:
    return [np.zeros(len, numpy_type(dtype)) for _ in range(count)]


def in_jax(function: Callable[..., Any], inputs: list[Array]) -> Callable[..., Any]:
    jitted, arrays = jax.jit(function), [jax.numpy.asarray(array) for array in inputs]
    return lambda *_: jax.block_until_ready(jitted(*arrays))


def elementwise(scalar: Callable[..., Any], count: int) -> Callable[..., Any]:
    """A numba ufunc of `count` inputs."""
    ufunc = numba.vectorize(fastmath=True)(scalar)
    return lambda *arrays: ufunc(*arrays[:count], out=arrays[-1])


WIDE, UNIT, POSITIVE = (-10, 10), (-0.99, 0.99), (0.01, 100)
# The name in NumPy or SciPy, and the range of each argument.
FUNCTIONS: dict[str, tuple[str, list[tuple[float, float]]]] = {
    "exp": ("exp", [WIDE]),
    "exp2": ("exp2", [WIDE]),
    "exp_m1": ("expm1", [WIDE]),
    "ln": ("log", [POSITIVE]),
    "log2": ("log2", [POSITIVE]),
    "log10": ("log10", [POSITIVE]),
    "ln_1p": ("log1p", [POSITIVE]),
    "powf": ("power", [POSITIVE, (-3, 3)]),
    "cbrt": ("cbrt", [WIDE]),
    "hypot": ("hypot", [WIDE, WIDE]),
    "sin": ("sin", [WIDE]),
    "cos": ("cos", [WIDE]),
    "tan": ("tan", [WIDE]),
    "asin": ("arcsin", [UNIT]),
    "acos": ("arccos", [UNIT]),
    "atan": ("arctan", [WIDE]),
    "atan2": ("arctan2", [WIDE, WIDE]),
    "sinh": ("sinh", [WIDE]),
    "cosh": ("cosh", [WIDE]),
    "tanh": ("tanh", [(-4, 4)]),
    "asinh": ("arcsinh", [WIDE]),
    "acosh": ("arccosh", [(1, 100)]),
    "atanh": ("arctanh", [UNIT]),
    "erf": ("erf", [(-4, 4)]),
    "erfc": ("erfc", [(-4, 4)]),
    "erf_inv": ("erfinv", [UNIT]),
    "ln_normal_cdf": ("log_ndtr", [WIDE]),
    "ln_gamma": ("gammaln", [(0.01, 20)]),
    "digamma": ("digamma", [(0.01, 20)]),
    "trigamma": ("", [(0.01, 20)]),
}


def function(name: str, dtype: str) -> Case:
    theirs, ranges = FUNCTIONS[name]
    inputs, count = uniform(dtype, ranges[0], ranges[-1]), len(ranges)
    if name == "trigamma":
        zeta = {"NumPy": lambda x, _, out: scipy.special.zeta(2, x, out=out)}
        return Case(name, dtype, inputs, empty(dtype), zeta)
    ufunc = getattr(np, theirs, None) or getattr(scipy.special, theirs)
    traced = getattr(jax.numpy, theirs, None) or getattr(jax.scipy.special, theirs)
    peers = {"NumPy": lambda *arrays: ufunc(*arrays[:count], out=arrays[-1])}
    return Case(name, dtype, inputs, empty(dtype), peers | {"JAX": in_jax(traced, inputs[:count])})


def functions() -> Iterator[Case]:
    return (function(name, dtype) for name in FUNCTIONS for dtype in ["f64", "f32"])


def written_out(expression: str, names: str, inputs: list[Array]) -> dict[str, Callable[..., Any]]:
    """One expression in NumPy, JAX and numba."""
    scopes = {
        "NumPy": vars(scipy.special) | vars(np) | {"lgamma": scipy.special.gammaln},
        "JAX": vars(jax.scipy.special) | vars(jax.numpy) | {"lgamma": jax.scipy.special.gammaln},
        "numba": dict(vars(math)),
    }
    sides = {side: eval(f"lambda {names}: {expression}", scope) for side, scope in scopes.items()}
    return {
        "NumPy": lambda *arrays: sides["NumPy"](*arrays[:-1]),
        "JAX": in_jax(sides["JAX"], inputs),
        "numba": elementwise(sides["numba"], len(inputs)),
    }


def black_scholes(library: Any, cdf: Callable[..., Any]) -> Callable[..., Any]:
    """The price, with its derivatives as a textbook gives them."""
    sqrt, log, exp = library.sqrt, library.log, library.exp

    def greeks(spot: Any, strike: Any, years: Any, vol: Any) -> Any:
        root = sqrt(years)
        spread = vol * root
        d = log(spot / strike) / spread + 0.5 * spread
        high = cdf(d)
        vega = spot * root * 0.3989422804014327 * exp(-0.5 * d * d)
        return spot * high - strike * cdf(d - spread), high, vega

    return greeks


def formulas() -> Iterator[Case]:
    greeks = compiled(black_scholes(math, compiled(lambda x: 0.5 * math.erfc(-x * 0.5**0.5))))

    @compiled
    def all_greeks(a: Array, b: Array, c: Array, d: Array, e: Array, f: Array, g: Array) -> None:
        for i in range(len(a)):
            e[i], f[i], g[i] = greeks(a[i], b[i], c[i], d[i])

    for dtype in ["f64", "f32"]:
        inputs = uniform(dtype, (-1.2, 1.2), (-1.5, 1.5), (-1.2, 1.2), (-1.5, 1.5))
        text = "12742 * asin(sqrt(sin((c - a) / 2)**2 + cos(a) * cos(c) * sin((d - b) / 2)**2))"
        peers = written_out(text, "a, b, c, d", inputs)
        text = text.replace("asin", "arcsin")
        peers["numexpr"] = lambda a, b, c, d, out, text=text: numexpr.evaluate(text, out=out)
        yield Case("haversine", dtype, inputs, empty(dtype), peers)

        inputs = uniform(dtype, (80, 120), (80, 120), (0.2, 2), (0.1, 0.5))
        peers = {
            "NumPy": lambda *arrays: black_scholes(np, scipy.special.ndtr)(*arrays[:4]),
            "JAX": in_jax(black_scholes(jax.numpy, jax.scipy.special.ndtr), inputs),
            "numba": all_greeks,
        }
        yield Case("black_scholes", dtype, inputs, empty(dtype, 3), peers)

        inputs = uniform(dtype, (-4, 4))
        peers = written_out("0.5 * x * (1 + erf(x * 0.7071067811865476))", "x", inputs)
        yield Case("gelu", dtype, inputs, empty(dtype), peers)

        inputs = uniform(dtype, (-4, 4), (1, 30))
        text = "lgamma((n + 1) / 2) - lgamma(n / 2) - log(n * pi) / 2"
        peers = written_out(f"{text} - (n + 1) / 2 * log1p(x * x / n)", "x, n", inputs)
        yield Case("student_t", dtype, inputs, empty(dtype), peers)


@compiled
def mandelbrot(res: Array, ims: Array, out: Array) -> None:
    for i in range(len(res)):
        x = y = res[i] - res[i]
        steps = 0
        while steps < 256 and x * x + y * y <= 4:
            x, y = x * x - y * y + res[i], (x + x) * y + ims[i]
            steps += 1
        out[i] = steps


@compiled
def normal(x: float) -> tuple[float, float]:
    t, density = 1 / (1 + 0.2316419 * abs(x)), 0.39894228 * math.exp(-0.5 * x * x)
    rest = -0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))
    tail = density * t * (0.31938153 + t * rest)
    return tail if x < 0 else 1 - tail, density


@compiled
def implied_vol(price: Array, spot: Array, strike: Array, years: Array, out: Array) -> None:
    for i in range(len(out)):
        root, moneyness = math.sqrt(years[i]), math.log(spot[i] / strike[i])
        vol = math.sqrt(2 * abs(moneyness) + 0.01) / root
        for _ in range(30):
            d = moneyness / (vol * root) + 0.5 * vol * root
            high, density = normal(d)
            excess = spot[i] * high - strike[i] * normal(d - vol * root)[0] - price[i]
            if abs(excess) < 1e-3:
                break
            vol -= excess / (spot[i] * density * root)
        out[i] = vol


@compiled
def softmax(x: Array, out: Array) -> None:
    for start in range(0, len(x), ROW):
        row, shares = x[start : start + ROW], out[start : start + ROW]
        top, total = row.max(), row[0] - row[0]
        for i in range(ROW):
            shares[i] = math.exp(row[i] - top)
            total += shares[i]
        shares /= total


@compiled
def layer_norm(x: Array, gain: Array, bias: Array, out: Array) -> None:
    for start in range(0, len(x), ROW):
        row, normed = x[start : start + ROW], out[start : start + ROW]
        mean = squares = row[0] - row[0]
        for i in range(ROW):
            mean += row[i]
        mean = x.dtype.type(mean / ROW)
        for i in range(ROW):
            squares += (row[i] - mean) * (row[i] - mean)
        scale = x.dtype.type(1 / math.sqrt(squares / ROW + 1e-5))
        for i in range(ROW):
            normed[i] = (row[i] - mean) * scale * gain[i] + bias[i]


@numba.njit(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
def nan_moments(x: Array, out: Array) -> None:
    zero, one = x.dtype.type(0), x.dtype.type(1)
    total = count = squares = zero
    for i in range(len(x)):
        total += x[i] if x[i] == x[i] else zero
        count += one if x[i] == x[i] else zero
    mean = total / count
    for i in range(len(x)):
        squares += (x[i] - mean) * (x[i] - mean) if x[i] == x[i] else zero
    out[0], out[1] = mean, squares / count


@compiled
def sparse_dot(x: Array, columns: Array, w: Array, out: Array) -> None:
    total = x.dtype.type(0)
    for i in range(len(x)):
        total += x[i] * w[columns[i]]
    out[0] = total


def stencil(dtype: str) -> Case:
    top = {"u8": 255.0, "u16": 65535.0, "f32": math.inf}[dtype]
    inputs = uniform(dtype, (0, min(top, 1e5)), len=(SIDE + 2) ** 2) + uniform(
        "f32", (0, 0.25), len=9
    )

    @compiled
    def looped(flat: Array, taps: Array, flat_out: Array) -> None:
        x, out = flat.reshape(SIDE + 2, SIDE + 2), flat_out.reshape(SIDE, SIDE)
        for i in range(SIDE):
            for j in range(SIDE):
                total = np.float32(0)
                for a in range(3):
                    for b in range(3):
                        total += taps[3 * a + b] * np.float32(x[i + a, j + b])
                out[i, j] = total if top == math.inf else min(max(total, 0), np.float32(top))

    def shifted(flat: Any, taps: Any) -> Any:
        x = flat.reshape(SIDE + 2, SIDE + 2).astype("float32")
        parts = [taps[k] * x[k // 3 : k // 3 + SIDE, k % 3 : k % 3 + SIDE] for k in range(9)]
        return sum(parts[1:], parts[0]).clip(0, top).astype(flat.dtype).ravel()

    peers = {"numba": looped, "JAX": in_jax(shifted, inputs)}
    return Case("stencil", dtype, inputs, empty(dtype), peers, tolerance=5e-3)


def divergent() -> Iterator[Case]:
    for dtype in ["f64", "f32"]:
        grid = np.meshgrid(np.linspace(-2, 0.6, SIDE), np.linspace(-1.2, 1.2, SIDE))
        inputs = [axis.ravel().astype(numpy_type(dtype)) for axis in grid]
        yield Case("mandelbrot", dtype, inputs, empty("u32"), {"numba": mandelbrot}, tolerance=0.02)

        terms = uniform(dtype, (85, 115), (85, 115), (0.5, 2), (0.15, 0.8))
        price = black_scholes(np, scipy.special.ndtr)(*terms)[0]
        peers = {"numba": implied_vol}
        yield Case("implied_vol", dtype, [price, *terms[:3]], empty(dtype), peers, tolerance=1e-3)


def loops() -> Iterator[Case]:
    def normed(x: Any, gain: Any, bias: Any) -> Any:
        return (jax.nn.standardize(x.reshape(-1, ROW), algorithm="stable") * gain + bias).ravel()

    def moments(x: Any) -> Any:
        return jax.numpy.stack([jax.numpy.nanmean(x), jax.numpy.nanvar(x)])

    for dtype in ["f64", "f32"]:
        inputs = uniform(dtype, WIDE)
        rows = in_jax(lambda x: jax.nn.softmax(x.reshape(-1, ROW)).ravel(), inputs)
        yield Case("softmax", dtype, inputs, empty(dtype), {"numba": softmax, "JAX": rows})

        inputs = uniform(dtype, WIDE) + uniform(dtype, UNIT, UNIT, len=ROW)
        peers = {"numba": layer_norm, "JAX": in_jax(normed, inputs)}
        yield Case("layer_norm", dtype, inputs, empty(dtype), peers)

        inputs = [np.where(rng.random(LEN) < 0.1, np.nan, *uniform(dtype, WIDE))]
        peers = {"numba": nan_moments, "JAX": in_jax(moments, inputs)}
        yield Case("nan_moments", dtype, inputs, empty(dtype, len=2), peers)

        inputs = uniform(dtype, (0, 1)) + uniform("u32", (0, LEN)) + uniform(dtype, (0, 1))
        peers = {"numba": sparse_dot, "JAX": in_jax(lambda x, at, w: (x * w[at]).sum(), inputs)}
        yield Case("sparse_dot", dtype, inputs, empty(dtype, len=1), peers)
    yield from map(stencil, ["u8", "u16", "f32"])


def short_calls() -> Iterator[Case]:
    for name, results in [("dot", 1), ("axpy", 8)]:
        for dtype in ["f64", "f32"]:
            yield Case(
                name, dtype, uniform(dtype, UNIT, UNIT, len=8), empty(dtype, len=results), len=8
            )
