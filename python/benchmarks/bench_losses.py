"""Losses beside scikit-learn's Cython, JAX and numba."""

import math
import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from sklearn._loss import loss as peer

from punchcut import get_num_threads, loss

from harness import OURS, Case, Settings

# JAX has no switch for its threads once it has started, so every case here runs on one.
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["NPROC"] = "1"

Pair = tuple[Any, Any]
CLASSES = 10


# Value and gradient for JAX (`xp` is jax.numpy) and numba (`xp` is math), in `dtype`'s precision.
def formulas(xp: Any, dtype: Any) -> dict[str, Callable[[Any, Any], Pair]]:
    exp, log, log1p = xp.exp, xp.log, xp.log1p
    half, one, two, four = (dtype(number) for number in (0.5, 1, 2, 4))

    def poisson(y: Any, raw: Any) -> Pair:
        mean = exp(raw)
        return mean - y * raw, mean - y

    def gamma(y: Any, raw: Any) -> Pair:
        ratio = y * exp(-raw)
        return raw + ratio, one - ratio

    def tweedie(y: Any, raw: Any) -> Pair:
        rising, falling = exp(half * raw), y * exp(-half * raw)
        return two * (rising + falling), rising - falling

    def tweedie_identity(y: Any, raw: Any) -> Pair:
        power = exp(-half * log(raw))
        return two * (raw + y) * power - four * exp(half * log(y)), (one - y / raw) * power

    def binomial(y: Any, raw: Any) -> Pair:
        value = half * (raw + abs(raw)) + log1p(exp(-abs(raw))) - y * raw
        return value, one / (one + exp(-raw)) - y

    def exponential(y: Any, raw: Any) -> Pair:
        rising = exp(raw)
        return (one - y) * rising + y / rising, (one - y) * rising - y / rising

    return {
        "Poisson": poisson,
        "Gamma": gamma,
        "Tweedie": tweedie,
        "Tweedie identity": tweedie_identity,
        "binomial": binomial,
        "exponential": exponential,
    }


LOSSES: dict[str, Callable[[], tuple[loss.Loss, Any]]] = {
    "squared": lambda: (loss.HalfSquaredError(), peer.HalfSquaredError()),
    "absolute": lambda: (loss.AbsoluteError(), peer.AbsoluteError()),
    "pinball": lambda: (loss.Pinball(0.75), peer.PinballLoss(quantile=0.75)),
    "Huber": lambda: (loss.Huber(1.5), peer.HuberLoss(delta=1.5)),
    "Poisson": lambda: (loss.HalfPoisson(), peer.HalfPoissonLoss()),
    "Gamma": lambda: (loss.HalfGamma(), peer.HalfGammaLoss()),
    "Tweedie": lambda: (loss.HalfTweedie(1.5), peer.HalfTweedieLoss(power=1.5)),
    "Tweedie identity": lambda: (
        loss.HalfTweedieIdentity(1.5),
        peer.HalfTweedieLossIdentity(power=1.5),
    ),
    "binomial": lambda: (loss.HalfBinomial(), peer.HalfBinomialLoss()),
    "exponential": lambda: (loss.Exponential(), peer.ExponentialLoss()),
    "multinomial": lambda: (loss.HalfMultinomial(), peer.HalfMultinomialLoss(n_classes=CLASSES)),
}
CHEAP = ("squared", "absolute", "pinball", "Huber")
#: Our method, and scikit-learn's.
METHODS = {
    "value_gradient": "loss_gradient",
    "value": "loss",
    "gradient": "gradient",
    "gradient_hessian": "gradient_hessian",
}


def samples(name: str, rows: int, dtype: Any, seed: int) -> Pair:
    rng = np.random.default_rng(seed)
    y: Any
    if name == "multinomial":
        y, raw = rng.integers(CLASSES, size=rows), rng.uniform(-4, 4, (rows, CLASSES))
    elif name in ("binomial", "exponential"):
        y, raw = rng.integers(2, size=rows), rng.uniform(-4, 4, rows)
    else:
        y = rng.uniform(0.1, 5, rows)
        raw = rng.uniform(0.1 if name == "Tweedie identity" else -4, 4, rows)
    return y.astype(dtype), raw.astype(dtype)


@cache
def compiled(name: str, dtype: Any) -> Pair:
    import jax
    import numba

    jax.config.update("jax_enable_x64", True)
    sample = numba.njit(formulas(math, dtype)[name], fastmath=True, error_model="numpy")

    @numba.njit(fastmath=True, error_model="numpy")
    def loop(y: Any, raw: Any, value: Any, gradient: Any) -> Pair:
        for row in range(len(y)):
            value[row], gradient[row] = sample(y[row], raw[row])
        return value, gradient

    # Donated buffers let JAX write in place, as the others do.
    formula = formulas(jax.numpy, dtype)[name]
    return jax.jit(lambda y, raw, out: formula(y, raw), donate_argnums=2, keep_unused=True), loop


def prepare(name: str, method: str, rows: int, dtype: Any, seed: int) -> dict[str, Any]:
    (ours, theirs), (y, raw) = LOSSES[name](), samples(name, rows, dtype, seed)

    def outputs() -> tuple[Any, ...]:
        return tuple(np.ones_like(y if part == "value" else raw) for part in method.split("_"))

    out, cython_out, cython = outputs(), outputs(), getattr(theirs.closs, METHODS[method])

    def run_cython() -> Any:
        cython(y, raw, None, *cython_out, 1)
        return cython_out

    calls: dict[str, Callable[[], Any]] = {
        OURS: partial(getattr(ours, method), y, raw, None, out if len(out) == 2 else out[0]),
        "scikit-learn": run_cython,
    }
    if method == "value_gradient" and name in formulas(math, dtype):
        import jax

        jitted, loop = compiled(name, dtype)
        arrays = [jax.device_put(y), jax.device_put(raw), jax.device_put(outputs())]

        def run_jax() -> Any:
            arrays[2] = jitted(*arrays)
            arrays[2][1].block_until_ready()
            return arrays[2]

        calls |= {"JAX": run_jax, "numba": partial(loop, y, raw, *outputs())}
        for call in calls.values():
            call()
    return calls


def agree(ours: Any, theirs: Any) -> None:
    for mine, other in zip(ours if isinstance(ours, tuple) else [ours], theirs, strict=True):
        tolerance = 500 * np.finfo(mine.dtype).eps
        np.testing.assert_allclose(mine[:100_000], other[:100_000], rtol=tolerance, atol=tolerance)


def strided(array: Any) -> Any:
    return np.repeat(array, 2, axis=0)[::2]


#: What becomes of the targets, the raw predictions and the weights.
FORMS: dict[str, Callable[[Any, Any, Any], tuple[Any, Any, Any]]] = {
    "weighted": lambda y, raw, weights: (y, raw, weights),
    "strided": lambda y, raw, weights: (strided(y), strided(raw), None),
    "float32 raw": lambda y, raw, weights: (y, raw.astype(np.float32), None),
    "Fortran": lambda y, raw, weights: (y, np.asfortranarray(raw), None),
}


def prepare_wide(name: str, method: str, form: str, rows: int, seed: int) -> dict[str, Any]:
    """Both sides make their own outputs, and scikit-learn the copies that its loops need."""
    (ours, theirs), weights = LOSSES[name](), np.random.default_rng(seed).uniform(0.5, 2, rows)
    y, raw, weights = FORMS[form](*samples(name, rows, np.float64, seed), weights)

    def run_peer() -> Any:
        given = (
            np.ascontiguousarray(y),
            np.asarray(raw, y.dtype, None if raw.ndim == 2 else "C"),
            weights,
        )
        threads = get_num_threads()
        if method == "sum":
            return theirs(*given, n_threads=threads) * (rows if weights is None else weights.sum())
        if method == "best_constant":
            return theirs.fit_intercept_only(given[0], weights)
        return getattr(theirs, METHODS[method])(*given, n_threads=threads)

    given = (y, weights) if method == "best_constant" else (y, raw, weights)
    return {OURS: partial(getattr(ours, method), *given), "scikit-learn": run_peer}


def agree_wide(ours: Any, theirs: Any) -> None:
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    for pair in pairs:
        mine, other = (np.atleast_1d(side)[:1000] for side in pair)
        np.testing.assert_allclose(mine, other, rtol=1e-4, atol=1e-4)


def wide_cases(settings: Settings) -> Iterator[Case]:
    names, methods = ("squared", "pinball", "Poisson", "multinomial"), [*METHODS, "sum"]
    sizes = [(rows, threads) for rows in settings.sizes for threads in (1, 2)]
    sizes = sizes or [(10, 2), (20_000, 1), (20_000, 2), (4_000_000, 1), (4_000_000, 2)]
    for name, method, form, (rows, threads) in product(
        names, [*methods, "best_constant"], FORMS, sizes
    ):
        # Elsewhere the other methods and forms only repeat what these show.
        if (
            (form == "Fortran" and name != "multinomial")
            or (method == "best_constant" and (form != "weighted" or rows != 20_000))
            or (rows != 20_000 and form != "weighted" and method != "value_gradient")
            or (rows > 100_000 and (name == "pinball" or method not in ("value_gradient", "sum")))
        ):
            continue
        rows = rows // CLASSES if name == "multinomial" and rows > 100_000 else rows
        calls = partial(prepare_wide, name, method, form, rows, settings.seed)
        yield Case(
            f"{name}, {method}, {form}, {rows:,}", threads, calls, agree_wide, f"{name}, {form}"
        )


def cases(settings: Settings) -> Iterator[Case]:
    sizes = settings.sizes or [10, 10_000, 4_000_000]
    for method, rows, dtype, name in product(METHODS, sizes, (np.float64, np.float32), LOSSES):
        # On large arrays the other methods only repeat what the first shows.
        if (
            not settings.sizes
            and rows > 100_000
            and (method != "value_gradient" or name == "multinomial")
        ):
            continue
        kind = "cheap" if name in CHEAP else name if name == "multinomial" else "exp or log"
        size = f"{dtype.__name__}, {rows:,}"
        yield Case(
            f"{name}, {method}, {size}",
            threads=1,
            prepare=partial(prepare, name, method, rows, dtype, settings.seed),
            agree=agree,
            group=f"{kind}, {size}" if method == "value_gradient" else f"other methods, {size}",
        )
