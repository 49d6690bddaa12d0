"""Writes tests/data/derivatives.txt: formulas, with their derivatives just above chosen points.

Each function of the table comes once by itself; the other formulas are random. A formula is Rust
text, which this script translates to mpmath, and differentiates by finite differences.
"""

import operator
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

mp.mp.dps = 110
np.seterr(over="ignore")
RANDOM_FORMULAS = 600
#: Pairs (y, raw). Small dyadic numbers make exact ties and zeros; the last ones are tails.
TIES = [(0, 0), (1, 0), (1, 1), (0, 1), (0.5, -1), (0, 0.5), (2, 2)]
ORDINARY = [(0.375, 0.6875), (-1.25, 2.3125), (0.75, -0.4375)]
TAILS = [(1, 17), (0, -40), (1, 800), (0.5, -800)]


class NoReference(ArithmeticError):
    """The formula is undefined here, or too large to be worth following."""


def within(low: float, high: float, function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(x: Any, *others: Any) -> Any:
        if not low <= x <= high:
            raise NoReference
        return function(x, *others)

    return checked


def exp(x: Any) -> Any:
    return mp.mpf(0) if x < -1e4 else within(-1e4, 1e4, mp.exp)(x)


def trunc(x: Any) -> Any:
    return mp.floor(x) if x > 0 else mp.ceil(x)


def copysign(x: Any, sign: Any) -> Any:
    return abs(x) if sign >= 0 else -abs(x)


def ln_normal_cdf(x: Any) -> Any:
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


def atan2(a: Any, b: Any) -> Any:
    if a == 0 and b <= 0:
        raise NoReference  # The sign of the zero decides.
    return mp.atan2(a, b)


#: Each is Rust with a `{}` for each operand, and its meaning.
SMOOTH: dict[str, Callable[..., Any]] = {
    "{}.to_radians()": mp.radians,
    "{}.to_degrees()": mp.degrees,
    "{}.mul_add({}, {})": lambda a, b, c: a * b + c,
    "{}.recip()": lambda x: 1 / x,
    "{}.sqrt()": mp.sqrt,
    "{}.cbrt()": lambda x: copysign(mp.cbrt(abs(x)), x),
    "{}.hypot({})": mp.hypot,
    "{}.powi(2)": lambda x: x**2,
    "{}.powi(3)": lambda x: x**3,
    "{}.powi(-2)": lambda x: x**-2,
    "{}.powf(1.5)": lambda x: x**1.5,
    "{}.powf(2.5)": lambda x: x**2.5,
    "{}.powf(3.0)": lambda x: x**3,
    "{}.powf({})": within(0, 1e6, lambda x, power: within(-99, 99, lambda p: x**p)(power)),
    "{}.exp()": exp,
    "{}.exp2()": within(-1e4, 1e4, lambda x: 2**x),
    "{}.exp_m1()": within(-1e4, 1e4, mp.expm1),
    "{}.ln()": mp.log,
    "{}.ln_1p()": mp.log1p,
    "{}.log2()": lambda x: mp.log(x, 2),
    "{}.log10()": mp.log10,
    "{}.log({})": lambda x, base: mp.log(x) / within(1e-300, mp.inf, mp.log)(base),
    "{}.sin()": within(-1e4, 1e4, mp.sin),
    "{}.cos()": within(-1e4, 1e4, mp.cos),
    "{}.tan()": within(-1e4, 1e4, mp.tan),
    "{}.asin()": within(-1, 1, mp.asin),
    "{}.acos()": within(-1, 1, mp.acos),
    "{}.atan()": mp.atan,
    "{}.atan2({})": atan2,
    "{}.sinh()": within(-1e4, 1e4, mp.sinh),
    "{}.cosh()": within(-1e4, 1e4, mp.cosh),
    "{}.tanh()": lambda x: mp.tanh(max(-1e4, min(x, 1e4))),
    "{}.asinh()": mp.asinh,
    "{}.acosh()": within(1, mp.inf, mp.acosh),
    "{}.atanh()": within(-1, 1, mp.atanh),
    "{}.softplus()": lambda x: max(x, 0) + mp.log1p(exp(-abs(x))),
    "{}.sigmoid()": lambda x: exp(min(x, 0)) / (1 + exp(-abs(x))),
    "{}.erf()": within(-1e4, 1e4, mp.erf),
    "{}.erfc()": within(-1e4, 1e4, mp.erfc),
    "{}.erf_inv()": within(-0.999, 0.999, mp.erfinv),
    "{}.ln_normal_cdf()": within(-1e4, 1e4, ln_normal_cdf),
    "{}.ln_gamma()": within(-50, 1e30, lambda x: mp.loggamma(x).real),
    "{}.digamma()": within(-50, 1e30, mp.digamma),
    "{}.trigamma()": within(-50, 1e30, lambda x: mp.psi(1, x)),
}
KINKED: dict[str, Callable[..., Any]] = {
    "{}.abs()": abs,
    "{}.signum()": lambda x: copysign(1, x),
    "{}.copysign({})": copysign,
    "{}.min({})": min,
    "{}.max({})": max,
    "{}.max(0.0)": lambda x: max(x, 0),
    "{}.clamp(-1.0, 1.0)": lambda x: max(-1, min(x, 1)),
    "{}.floor()": mp.floor,
    "{}.ceil()": mp.ceil,
    "{}.round()": lambda x: copysign(mp.floor(abs(x) + 0.5), x),
    "{}.round_ties_even()": mp.nint,
    "{}.trunc()": trunc,
    "{}.fract()": lambda x: x - trunc(x),
    "({} % {})": lambda a, b: a - trunc(a / b) * b,
    "{}.rem_euclid({})": lambda a, b: a - mp.floor(a / abs(b)) * abs(b),
    "{}.div_euclid({})": lambda a, b: mp.floor(a / abs(b)) * mp.sign(b),
    "(if {} < {} {{ {} }} else {{ {} }})": lambda a, b, yes, no: yes if a < b else no,
    "(if {} >= 0.0 {{ {} }} else {{ {} }})": lambda a, yes, no: yes if a >= 0 else no,
    "(if {} == 0.0 {{ {} }} else {{ {} }})": lambda a, yes, no: yes if a == 0 else no,
    "ramp({})": lambda x: max(x, 0),
    "huber({})": lambda x: x * x / 2 if abs(x) <= 1 else abs(x) - 0.5,
}
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "({} / {})": operator.truediv,
    "(-{})": operator.neg,
}
MEANINGS = SMOOTH | KINKED | ARITHMETIC


@dataclass(frozen=True)
class Term:
    form: str
    operands: tuple["Term", ...] = ()

    def __str__(self) -> str:
        return self.form.format(*self.operands)

    def terms(self) -> Iterator["Term"]:
        yield self
        for operand in self.operands:
            yield from operand.terms()

    def at(self, y: Any, raw: Any, errors: dict["Term", Any]) -> Any:
        """Its value, with the terms in `errors` off by those factors."""
        if not self.operands:
            names = {"y": y, "raw": raw, "d": raw - y}
            return names[self.form] if self.form in names else mp.mpf(self.form[:-3])
        value = MEANINGS[self.form](*(operand.at(y, raw, errors) for operand in self.operands))
        if isinstance(value, mp.mpc) or not mp.isfinite(value):
            raise NoReference
        return mp.mpf(value) * errors.get(self, 1)


def random_term(rng: random.Random, depth: int) -> Term:
    if depth == 0 or rng.random() < 0.1:
        leaves = ["raw", "d", "y", "1.0f64", "0.5f64", "2.0f64"]
        return Term(rng.choices(leaves, [5, 5, 1.5, 1, 0.5, 0.5])[0])
    form = rng.choice(list(rng.choices([SMOOTH, KINKED, ARITHMETIC], [4, 3, 3])[0]))
    depths = [depth - 1] + [rng.randrange(depth) for _ in range(form.count("{}") - 1)]
    rng.shuffle(depths)
    return Term(form, tuple(random_term(rng, depth) for depth in depths))


def just_above(term: Term, y: Any, raw: Any, step: Any, errors: dict[Term, Any]) -> list[Any]:
    a, b, c = (term.at(y, raw + k * step, errors) for k in (1, 2, 3))
    return [a, (b - a) / step, (a - 2 * b + c) / step**2]


def reference(term: Term, y: Any, raw: Any, dtype: type[np.floating[Any]]) -> list[float]:
    """The value, and as many derivatives as are finite and do not hang on rounding errors."""
    step, error = mp.mpf(2) ** -90, 4 * float(np.finfo(dtype).eps)
    tolerance = 1e-9 if dtype is np.float64 else 1e-4
    values = {part: part.at(y, raw, {}) for part in term.terms()}
    inexact = [part for part, value in values.items() if value != float(dtype(float(value)))]
    exact = just_above(term, y, raw, step, {})
    others = [[values[term], *just_above(term, y, raw, step * 2**20, {})[1:]]]
    for seed in range(2 if inexact else 0):
        rng = random.Random(seed)
        errors = {part: 1 + mp.mpf(rng.uniform(-error, error)) for part in inexact}
        others.append(just_above(term, y, raw, step, errors))
    known = []
    for order, result in enumerate(exact):
        gap = max(abs(other[order] - result) for other in others)
        if abs(result) > 1e30 or gap > tolerance * (1 + abs(result)):
            break
        known.append(float(result) if abs(result) > 1e-12 else 0.0)
    return known


def lines(term: Term, points: list[tuple[float, float]]) -> Iterator[str]:
    yield str(term)
    for y, raw in points:
        try:
            known = reference(term, mp.mpf(y), mp.mpf(raw), np.float64)
            in_f32 = min(len(known), len(reference(term, mp.mpf(y), mp.mpf(raw), np.float32)))
        except (ArithmeticError, ValueError):
            continue
        if len(known) > 1:
            yield " " + " ".join(f"{number:.9g}" for number in (y, raw, in_f32, *known))


def limits(x: Term) -> list[Term]:
    """Formulas whose derivatives at x = 0 are limits."""
    one, guard = Term("1.0f64"), "(if {} == 0.0 {{ {} }} else {{ {} }})"
    rising = [Term(f"{{}}.{name}()", (x,)) for name in ("sin", "exp_m1", "ln_1p", "tanh")]
    quotients = [Term("({} / {})", pair) for term in rising for pair in ((term, x), (x, term))]
    roots = [Term("{}.sqrt()", (Term("({} * {})", (term, x)),)) for term in rising]
    cosine, cosh = (Term(form, (rising[1],)) for form in ("{}.cos()", "{}.cosh()"))
    arcs = [
        Term(form, (term,))
        for form in ("{}.asin()", "{}.acos()")
        for term in (cosine, Term("(-{})", (cosine,)))
    ] + [Term("{}.acosh()", (cosh,))]
    return [Term(guard, (x, one, quotient)) for quotient in quotients] + roots + arcs


def main() -> None:
    rng, raw, d = random.Random(0), Term("raw"), Term("d")
    operands = (Term("({} * {})", (raw, d)), d, raw, Term("{}.sin()", (raw,)))
    terms = [Term(form, operands[: form.count("{}")]) for form in MEANINGS]
    terms += limits(d)
    terms += [random_term(rng, rng.randint(2, 4)) for _ in range(RANDOM_FORMULAS)]
    tables = [list(lines(term, TIES + ORDINARY + TAILS)) for term in terms]
    text = "".join(f"{line}\n" for table in tables if len(table) > 1 for line in table)
    (Path(__file__).parents[1] / "tests/data/derivatives.txt").write_text(text)


if __name__ == "__main__":
    main()
