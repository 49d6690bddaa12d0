"""Fits the polynomials of the vector math, and writes src/simd/math/coefficients.rs.

    python runtime/tools/fit_polynomials.py && cargo fmt

Each fit takes the fewest terms that meet its tolerance. It is weighted least squares, reweighted
towards the minimax fit (Lawson's method). Coefficients are rounded one at a time, the constant
first, so that the later ones make up for the rounding of the earlier.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp
from mpmath import mpf

mp.mp.dps = 120
NODES = 240
REWEIGHTINGS = 8

Function = Callable[[mpf], mpf]


@dataclass
class Fit:
    name: str
    doc: str
    function: Function
    low: float
    high: float
    # What an error of the polynomial is multiplied by, to give the relative error of the result.
    weight: Function
    # In units of the last place of 1/2, for f32 and f64.
    tolerance: tuple[float, float] = (0.2, 0.2)
    # The end of the interval in f32, where that is nearer.
    high_f32: float | None = None


def odd_tail(function: Function) -> Function:
    """P, where function(x) = x + x³ P(x²)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def odd_fit(name: str, function: Function, end: float, tolerance: float = 0.2) -> Fit:
    tail = odd_tail(function)
    doc = f"`{name.lower()}(x) = x + x³ P(x²)` for `|x| <= {end:.4g}`."
    return Fit(name, doc, tail, 0, end**2, lambda z: z / (1 + z * tail(z)), (tolerance,) * 2)


def erfcx(x: mpf) -> mpf:
    return mp.erfc(x) * mp.exp(x * x)


def scaled_erfcx(u: mpf) -> mpf:
    x = 4 * (1 + u) / (1 - u)
    return (1 + 2 * x) * erfcx(x)


def erf_inv_ratio(w: mpf) -> mpf:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def stirling(z: mpf) -> mpf:
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_tail(z: mpf) -> mpf:
    x = 1 / mp.sqrt(z)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / z


def log_tail(z: mpf) -> mpf:
    return 2 * odd_tail(mp.atanh)(z)


def relative(name: str, doc: str, function: Function, low: float, high: float, ulps: float) -> Fit:
    return Fit(name, doc, function, low, high, lambda x: 1 / function(x), (ulps, ulps))


HALF_LN_2 = 0.3467
QUARTER_PI = 0.792  # with room for a multiple of π/2 that was rounded the other way
LOG_END = 0.2**2
POLE = 0.4052734375  # 4/π², in few bits

FITS = [
    Fit(
        "EXP",
        "`eʳ = 1 + r + r² P(r)` for `|r| <= ln(2) / 2`.",
        lambda r: (mp.expm1(r) - r) / r**2,
        -HALF_LN_2,
        HALF_LN_2,
        lambda r: r**2 / mp.exp(r),
    ),
    Fit(
        "EXP_M1",
        "As [`EXP`], but accurate relative to `eʳ - 1`.",
        lambda r: (mp.expm1(r) - r) / r**2,
        -HALF_LN_2,
        HALF_LN_2,
        lambda r: r**2 / mp.expm1(r),
        (0.3, 0.3),
    ),
    Fit(
        "EXP2",
        "`2ʳ = 1 + r P(r)` for `|r| <= 1/2`.",
        lambda r: (2**r - 1) / r,
        -0.5,
        0.5,
        lambda r: r / 2**r,
        (0.3, 0.3),
    ),
    odd_fit("SINH", mp.sinh, HALF_LN_2),
    Fit(
        "COSH",
        "`cosh(x) = 1 + x² P(x²)` for `|x| <= ln(2) / 2`.",
        lambda z: (mp.cosh(mp.sqrt(z)) - 1) / z,
        0,
        HALF_LN_2**2,
        lambda z: 2 * z,
    ),
    odd_fit("TANH", mp.tanh, 0.625),
    Fit(
        "LOG",
        "`2 atanh(s) = 2s + s³ P(s²)` for `|s| <= 1/5`.",
        log_tail,
        0,
        LOG_END,
        lambda z: z / 2,
    ),
    Fit(
        "FINE_LOG",
        "As [`LOG`], for `powf`, whose exponent magnifies the error.",
        log_tail,
        0,
        LOG_END,
        lambda z: z / 2,
        (0.06, 0.02),
    ),
    Fit(
        "FINEST_LOG",
        "`2 atanh(s) = 2s + 2s³/3 + s⁵ P(s²)`, for the largest exponents.",
        lambda z: (log_tail(z) - mpf(2) / 3) / z,
        0,
        LOG_END,
        lambda z: z * z / 2,
        (1e-3, 1e-4),
    ),
    Fit(
        "INVERSE_CBRT",
        "A first guess at `1 / cbrt(m)` for `¾ <= m <= 1½`.",
        lambda m: 1 / mp.cbrt(m),
        0.75,
        1.5,
        mp.cbrt,
        (2.0**10, 2.0**37),
    ),
    odd_fit("SIN", mp.sin, QUARTER_PI),
    Fit(
        "COS",
        "`cos(x) = 1 + x² P(x²)` for `|x| <= π/4`.",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        0,
        QUARTER_PI**2,
        lambda z: z / mp.cos(mp.sqrt(z)),
    ),
    Fit(
        "TAN",
        f"`tan(x) (1 - {POLE} x²) = x + x³ P(x²)` for `|x| <= π/4`.",
        odd_tail(lambda x: mp.tan(x) * (1 - POLE * x * x)),
        0,
        QUARTER_PI**2,
        lambda z: z,
    ),
    odd_fit("ASIN", mp.asin, 0.5),
    odd_fit("ATAN", mp.atan, 1.0, 0.15),
    Fit(
        "ERF",
        "`erf(x) = x + x P(x²)` for `|x| <= 1`.",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        0,
        1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        (0.8, 0.8),
    ),
    Fit(
        "ERF_TAIL",
        "`erfc(x) = exp(P(x - 2))` from 1 to where `erf` rounds to 1.",
        lambda t: mp.log(mp.erfc(t + 2)),
        -1,
        4,
        lambda t: mp.erfc(t + 2),
        (0.8, 0.8),
        high_f32=2,
    ),
    Fit(
        "ERFC",
        "`(1 + 2x) exp(x²) erfc(x) = 1 + P(u)` for `x >= 0` and `u = (x - 4) / (x + 4)`.",
        lambda u: scaled_erfcx(u) - 1,
        -1,
        1,
        lambda u: 1 / scaled_erfcx(u),
        (0.4, 0.4),
    ),
    relative(
        "ERF_INV",
        "`erf_inv(x) = x P(w - 3)` for `w = -ln(1 - x²) <= 6.25`.",
        lambda t: erf_inv_ratio(t + 3),
        -3,
        3.25,
        0.8,
    ),
    Fit(
        "ERF_INV_TAIL",
        "`erf_inv(x) = x P(√w - 3.5)` for any larger `w`.",
        lambda t: erf_inv_ratio((t + 3.5) ** 2),
        -1,
        2.51,
        lambda t: 1 / (t + 3.5),
        (0.8, 0.8),
        high_f32=0.5,
    ),
    relative(
        "LN_GAMMA",
        "`ln Γ(2 + t) = t P(t)` for `|t| <= 1/2`.",
        lambda t: mp.loggamma(2 + t) / t,
        -0.5,
        0.5,
        0.6,
    ),
    Fit(
        "STIRLING",
        "`ln Γ(x) = (x - ½) ln x - x + ln √(2π) + P(1/x²) / x` for `x >= 7.5`.",
        stirling,
        0,
        7.5**-2,
        lambda z: z / 2,
    ),
    Fit(
        "DIGAMMA",
        "`ψ(2 + t) = P(t)` for `|t| <= 1/2`.",
        lambda t: mp.digamma(2 + t),
        -0.5,
        0.5,
        lambda t: mpf(2),
        (0.8, 0.8),
    ),
    Fit(
        "DIGAMMA_TAIL",
        "`ψ(x) = ln x - 1/2x - P(1/x²) / x²` for `x >= 7.5`.",
        digamma_tail,
        0,
        7.5**-2,
        lambda z: z / 2,
    ),
    Fit(
        "SIN_PI",
        "`sin(πt) / π = t + t³ P(t²)` for `|t| <= 1/2`.",
        odd_tail(lambda t: mp.sinpi(t) / mp.pi),
        0,
        0.25,
        lambda z: 1.5 * z,
        (0.4, 0.4),
    ),
    Fit(
        "COT_PI",
        "`π cot(πt) = 1/t - t P(t²)` for `|t| <= 1/2`.",
        lambda z: 1 / z - mp.pi * mp.cot(mp.pi * mp.sqrt(z)) / mp.sqrt(z),
        0,
        0.25,
        lambda z: z,
        (0.4, 0.4),
    ),
    Fit(
        "CSC_PI_SQUARED",
        "`π² / sin²(πt) = 1/t² + P(t²)` for `|t| <= 1/2`.",
        lambda z: (mp.pi / mp.sinpi(mp.sqrt(z))) ** 2 - 1 / z,
        0,
        0.25,
        lambda z: z / (1 + 4 * z),
        (0.4, 0.4),
    ),
]


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def least_squares(
    powers: list[list[mpf]], y: list[mpf], weights: list[mpf], terms: int, bits: int
) -> list[mpf]:
    """Solves the normal equations, eliminating the highest power first."""
    moments = [mp.fdot(weights, powers[k]) for k in range(2 * terms - 1)]
    weighted = [weight * value for weight, value in zip(weights, y, strict=True)]
    rows = [[*moments[k : k + terms], mp.fdot(weighted, powers[k])] for k in range(terms)]
    for last in reversed(range(terms)):
        for k in range(last):
            factor = rows[k][last] / rows[last][last]
            rows[k] = [a - factor * b for a, b in zip(rows[k], rows[last], strict=True)]
    solution: list[mpf] = []
    for k, row in enumerate(rows):
        solution.append(rounded((row[-1] - mp.fdot(row[:k], solution)) / row[k], bits))
    return solution


def coefficients(fit: Fit, bits: int) -> list[mpf]:
    is_single = bits == 24
    high = fit.high_f32 if is_single and fit.high_f32 else fit.high
    angles = [mp.pi * (k + 0.5) / NODES for k in range(NODES)]
    x = [fit.low + (high - fit.low) * (1 - mp.cos(angle)) / 2 for angle in angles]
    y, scales = [fit.function(at) for at in x], [abs(fit.weight(at)) * 2**bits for at in x]
    powers = [[at**k for at in x] for k in range(64)]
    tolerance = fit.tolerance[0 if is_single else 1]
    for terms in range(2, 33):
        weights = [scale**2 for scale in scales]
        for _ in range(REWEIGHTINGS):
            found = least_squares(powers, y, weights, terms, bits)
            errors = [
                scale * abs(mp.polyval(found[::-1], at) - value)
                for at, value, scale in zip(x, y, scales, strict=True)
            ]
            if max(errors) <= tolerance:
                print(f"{fit.name}, {bits} bits: {terms} terms, {float(max(errors)):.2g} ulp")
                return found
            if max(errors) > 8 * tolerance:
                break
            weights = [weight * error for weight, error in zip(weights, errors, strict=True)]
    raise ValueError(f"{fit.name} misses its tolerance in {bits} bits")


def declaration(fit: Fit) -> str:
    single, double = (", ".join(repr(float(c)) for c in coefficients(fit, b)) for b in (24, 53))
    value = f"Polynomial {{ single: &[{single}], double: &[{double}] }}"
    return f"/// {fit.doc}\npub(super) const {fit.name}: Polynomial = {value};\n"


if __name__ == "__main__":
    header = (
        "//! @generated by `runtime/tools/fit_polynomials.py`.\n\n"
        "#![allow(clippy::approx_constant, clippy::excessive_precision)]\n\n"
        "use super::arithmetic::Polynomial;\n"
    )
    target = Path(__file__).parents[1] / "src/simd/math/coefficients.rs"
    target.write_text("\n".join([header, *map(declaration, FITS)]), encoding="utf-8")
