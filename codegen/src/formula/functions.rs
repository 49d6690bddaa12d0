//! The table of functions: the name, arity, cost, lowering and derivative of each.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use quote::quote;

use super::graph::{Kind, Op};
use super::term::Term;

/// The picoseconds that one arithmetic operation adds to an `f64` sample.
pub(super) const ARITHMETIC: u32 = 20;

/// A term made from a call's operands.
pub(super) type Rewrite = for<'a, 'g> fn(&[Term<'a, 'g>]) -> Term<'a, 'g>;
/// The slope of a call, from its result, its operands and their slopes.
pub(super) type ChainRule =
    for<'a, 'g> fn(Term<'a, 'g>, &[Term<'a, 'g>], &[Term<'a, 'g>]) -> Term<'a, 'g>;

/// What a function is to the generator. Only `Integer` and `Test` go without a derivative.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// Another way to write this term.
    Short(Rewrite),
    /// Smooth and finite.
    Tame(ChainRule),
    /// Smooth, but it may overflow, have a pole or leave its domain.
    Wild(ChainRule),
    /// Made of the smooth pieces of this term, whose conditions are its kinks.
    Pieces(Rewrite),
    /// Flat between steps at whole or half numbers.
    Steps,
    /// A condition on a float.
    Test,
    /// It takes or gives an integer.
    Integer,
}

/// Who can call a function, and what serves for one number.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    /// A method of Rust's floats.
    Float,
    /// A method of Rust's integers, or of integers and floats alike.
    Number,
    /// A method of the runtime's `Lanes`, which formulas may call.
    Special,
    /// As `Special`, for the generator alone.
    Internal,
}

macro_rules! functions {
    ($($variant:ident $home:ident $name:literal $(as $method:literal)? / $arguments:literal, $cost:literal: $meaning:expr;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub(super) enum Function { $($variant),* }

        impl Function {
            const ALL: &[Self] = &[$(Self::$variant),*];

            pub(super) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The runtime's method for vectors.
            pub(super) fn method(self) -> &'static str {
                match self { $(Self::$variant => [$($method,)? $name][0]),* }
            }

            pub(super) fn home(self) -> Home {
                match self { $(Self::$variant => Home::$home),* }
            }

            /// How many arguments follow the receiver.
            pub(super) fn arguments(self) -> usize {
                match self { $(Self::$variant => $arguments),* }
            }

            /// Roughly how many picoseconds it adds to an `f64` sample.
            pub(super) fn cost(self) -> u32 {
                match self { $(Self::$variant => $cost * ARITHMETIC),* }
            }

            pub(super) fn meaning(self) -> Meaning {
                use {Function::*, Meaning::*};
                match self { $(Self::$variant => $meaning),* }
            }
        }
    };
}

// Variant, home, name, number of arguments, cost in arithmetic operations, and meaning.
// A slope is divided before it is multiplied, and nothing is squared that could overflow.
functions! {
    Abs Number "abs" / 0, 1: Pieces(|x| x[0].less(x[0].zero()).select(-x[0], x[0]));
    Signum Number "signum" / 0, 2: Pieces(|x| x[0].number(1.0).with(Copysign, x[0]));
    Copysign Float "copysign" / 1, 1: Pieces(|x| x[1].of(IsSignNegative).select(-x[0].of(Abs), x[0].of(Abs)));
    Min Number "min" as "min_number" / 1, 1: Pieces(|x| (x[1].less(x[0]) | x[0].of(IsNan)).select(x[1], x[0]));
    Max Number "max" as "max_number" / 1, 1: Pieces(|x| (x[0].less(x[1]) | x[0].of(IsNan)).select(x[1], x[0]));
    AtMost Internal "at_most" / 1, 1: Pieces(|x| x[1].less(x[0]).select(x[1], x[0]));
    AtLeast Internal "at_least" / 1, 1: Pieces(|x| x[0].less(x[1]).select(x[1], x[0]));
    Clamp Number "clamp" / 2, 0: Short(clamp);
    Floor Float "floor" / 0, 1: Steps;
    Ceil Float "ceil" / 0, 1: Steps;
    Round Float "round" / 0, 3: Steps;
    RoundTiesEven Float "round_ties_even" / 0, 1: Steps;
    Trunc Number "trunc" / 0, 1: Steps;
    Fract Float "fract" / 0, 0: Short(|x| x[0] - x[0].of(Trunc));
    RemEuclid Number "rem_euclid" / 1, 0: Short(rem_euclid);
    DivEuclid Number "div_euclid" / 1, 0: Short(div_euclid);
    ToRadians Float "to_radians" / 0, 0: Short(|x| PI / 180.0 * x[0]);
    ToDegrees Float "to_degrees" / 0, 0: Short(|x| 180.0 / PI * x[0]);
    MulAdd Float "mul_add" / 2, 1: Tame(|_, x, d| d[0] * x[1] + x[0] * d[1] + d[2]);
    Recip Float "recip" / 0, 0: Short(|x| x[0].number(1.0) / x[0]);
    Sqrt Float "sqrt" / 0, 25: Wild(|y, _, d| 0.5 * d[0] / y);
    Cbrt Float "cbrt" / 0, 45: Tame(|y, _, d| 1.0 / 3.0 * d[0] / y / y);
    Hypot Float "hypot" / 1, 30: Tame(|y, x, d| x[0] / y * d[0] + x[1] / y * d[1]);
    Powi Float "powi" / 1, 10: Wild(powi_slope);
    Powf Float "powf" / 1, 100: Wild(powf_slope);

    Exp Float "exp" / 0, 30: Wild(|y, _, d| y * d[0]);
    Exp2 Float "exp2" / 0, 30: Wild(|y, _, d| y * (LN_2 * d[0]));
    ExpM1 Float "exp_m1" / 0, 40: Wild(|_, x, d| x[0].of(Exp) * d[0]);
    Ln Float "ln" / 0, 40: Wild(|_, x, d| d[0] / x[0]);
    Ln1p Float "ln_1p" / 0, 45: Wild(|_, x, d| d[0] / (1.0 + x[0]));
    Log2 Float "log2" / 0, 40: Wild(|_, x, d| 1.0 / LN_2 * d[0] / x[0]);
    Log10 Float "log10" / 0, 40: Wild(|_, x, d| 1.0 / LN_10 * d[0] / x[0]);
    Log Float "log" / 1, 0: Short(|x| x[0].of(Ln) / x[1].of(Ln));

    Sin Float "sin" / 0, 35: Tame(|_, x, d| x[0].of(Cos) * d[0]);
    Cos Float "cos" / 0, 35: Tame(|_, x, d| -x[0].of(Sin) * d[0]);
    Tan Float "tan" / 0, 60: Wild(|y, _, d| (1.0 + y * y) * d[0]);
    Asin Float "asin" / 0, 50: Wild(|_, x, d| d[0] / cosine_of_arc(x[0]));
    Acos Float "acos" / 0, 50: Wild(|_, x, d| -d[0] / cosine_of_arc(x[0]));
    Atan Float "atan" / 0, 50: Tame(|_, x, d| over_norm(d[0], x[0], x[0].number(1.0)));
    Atan2 Float "atan2" / 1, 60: Tame(atan2_slope);
    Sinh Float "sinh" / 0, 40: Wild(|_, x, d| x[0].of(Cosh) * d[0]);
    Cosh Float "cosh" / 0, 40: Wild(|_, x, d| x[0].of(Sinh) * d[0]);
    // 1 - tanh² would cancel in the tails.
    Tanh Float "tanh" / 0, 55: Tame(|_, x, d| 4.0 * bell(2.0 * x[0]) * d[0]);
    Asinh Float "asinh" / 0, 90: Tame(|_, x, d| d[0] / x[0].with(Hypot, x[0].number(1.0)));
    Acosh Float "acosh" / 0, 90: Wild(|_, x, d| d[0] / (-1.0 + x[0]).of(Sqrt) / (1.0 + x[0]).of(Sqrt));
    Atanh Float "atanh" / 0, 70: Wild(|_, x, d| d[0] / ((1.0 + x[0]) * (1.0 + -x[0])));

    Softplus Special "softplus" / 0, 75: Tame(|_, x, d| x[0].of(Sigmoid) * d[0]);
    Sigmoid Special "sigmoid" / 0, 45: Tame(|_, x, d| bell(x[0]) * d[0]);
    Erf Special "erf" / 0, 60: Tame(|_, x, d| FRAC_2_SQRT_PI * x[0].of(Gaussian) * d[0]);
    Erfc Special "erfc" / 0, 80: Tame(|_, x, d| -FRAC_2_SQRT_PI * x[0].of(Gaussian) * d[0]);
    Gaussian Internal "gaussian" / 0, 30: Tame(|y, x, d| -2.0 * x[0] * y * d[0]);
    ErfInv Special "erf_inv" / 0, 70: Wild(|y, _, d| 1.0 / FRAC_2_SQRT_PI * (y * y).of(Exp) * d[0]);
    LnNormalCdf Special "ln_normal_cdf" / 0, 130: Tame(|_, x, d| x[0].of(InverseMillsRatio) * d[0]);
    InverseMillsRatio Internal "inverse_mills_ratio" / 0, 90: Tame(|y, x, d| -y * mills_excess(x[0], y) * d[0]);
    LnGamma Special "ln_gamma" / 0, 90: Wild(|_, x, d| x[0].of(Digamma) * d[0]);
    Digamma Special "digamma" / 0, 100: Wild(|_, x, d| x[0].of(Trigamma) * d[0]);
    Trigamma Special "trigamma" / 0, 150: Wild(|_, x, d| x[0].of(Tetragamma) * d[0]);
    Tetragamma Internal "tetragamma" / 0, 150: Wild(|_, x, d| x[0].of(Pentagamma) * d[0]);
    // It arises as a second derivative, and only a limit at a tie needs a third. NaN shows that it lacks one.
    Pentagamma Internal "pentagamma" / 0, 150: Wild(|y, _, _| y.number(f64::NAN));

    IsNan Float "is_nan" / 0, 1: Test;
    IsFinite Float "is_finite" / 0, 2: Test;
    IsInfinite Float "is_infinite" / 0, 0: Short(|x| !x[0].of(IsFinite) & !x[0].of(IsNan));
    IsSignNegative Float "is_sign_negative" / 0, 2: Test;
    IsSignPositive Float "is_sign_positive" / 0, 0: Short(|x| !x[0].of(IsSignNegative));

    WrappingAdd Number "wrapping_add" / 1, 0: Short(|x| x[0] + x[1]);
    WrappingSub Number "wrapping_sub" / 1, 0: Short(|x| x[0] - x[1]);
    WrappingMul Number "wrapping_mul" / 1, 0: Short(|x| x[0].op(Op::Mul, [x[1]]));
    WrappingNeg Number "wrapping_neg" / 0, 0: Short(|x| -x[0]);
    WrappingShl Number "wrapping_shl" / 1, 0: Short(|x| x[0].op(Op::Shl, [x[1]]));
    WrappingShr Number "wrapping_shr" / 1, 0: Short(|x| x[0].op(Op::Shr, [x[1]]));
    SaturatingAdd Number "saturating_add" / 1, 3: Integer;
    SaturatingSub Number "saturating_sub" / 1, 3: Integer;
    SaturatingMul Number "saturating_mul" / 1, 12: Integer;
    UnsignedAbs Number "unsigned_abs" / 0, 1: Integer;
    AbsDiff Number "abs_diff" / 1, 3: Integer;
    Pow Number "pow" / 1, 5: Integer;
    RotateLeft Number "rotate_left" / 1, 3: Integer;
    RotateRight Number "rotate_right" / 1, 3: Integer;
    CountOnes Number "count_ones" / 0, 3: Integer;
    CountZeros Number "count_zeros" / 0, 3: Integer;
    LeadingZeros Number "leading_zeros" / 0, 12: Integer;
    TrailingZeros Number "trailing_zeros" / 0, 5: Integer;
    ToBits Float "to_bits" / 0, 0: Integer;
    FromBits Internal "from_bits" as "into_float" / 0, 0: Integer;
}

impl Function {
    /// Functions that share most of their work, and the runtime's method for both.
    pub(super) const PAIRS: [(Self, Self, &str); 2] =
        [(Self::Sin, Self::Cos, "sin_cos"), (Self::Erfc, Self::Gaussian, "erfc_gaussian")];

    /// The functions that a formula may call.
    pub(super) fn public() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|function| function.home() != Home::Internal)
    }

    /// `Unknown` if it is that of the operands.
    pub(super) fn result_kind(self) -> Kind {
        match (self.meaning(), self.home()) {
            _ if self == Self::FromBits => Kind::Float,
            (Meaning::Test, _) => Kind::Bool,
            (Meaning::Integer, _) => Kind::Integer,
            (_, Home::Number) => Kind::Unknown,
            _ => Kind::Float,
        }
    }

    pub(super) fn is_wild(self) -> bool {
        matches!(self.meaning(), Meaning::Wild(_))
    }

    /// Whether its argument is one number for all lanes.
    pub(super) fn has_shared_argument(self) -> bool {
        matches!(self, Self::Powi | Self::Pow)
    }

    /// How many of its operands, from the first on, surely make it NaN if they are.
    pub(super) fn passes_nan_of(self) -> usize {
        match self {
            Self::Min | Self::Max | Self::Powf | Self::Powi | Self::Hypot => 0,
            Self::Copysign | Self::AtLeast | Self::AtMost => 1,
            _ => 1 + self.arguments(),
        }
    }
}

fn clamp<'a, 'g>(x: &[Term<'a, 'g>]) -> Term<'a, 'g> {
    if x.iter().any(|term| term.kind() == Kind::Float) {
        return x[0].with(Function::AtLeast, x[1]).with(Function::AtMost, x[2]);
    }
    x[0].less(x[1]).select(x[1], x[2].less(x[0]).select(x[2], x[0]))
}

fn rem_euclid<'a, 'g>(x: &[Term<'a, 'g>]) -> Term<'a, 'g> {
    let rest = x[0] % x[1];
    let size = x[1].less(rest.zero()).select(-x[1], x[1]);
    rest.less(rest.zero()).select(rest + size, rest)
}

fn div_euclid<'a, 'g>(x: &[Term<'a, 'g>]) -> Term<'a, 'g> {
    let (quotient, rest) = (x[0] / x[1], x[0] % x[1]);
    let quotient =
        if quotient.kind() == Kind::Integer { quotient } else { quotient.of(Function::Trunc) };
    let one = x[0].make(|graph, _| graph.node(Op::Whole(1), &[]));
    let one = match quotient.kind() {
        Kind::Float => one.number(1.0),
        Kind::Integer => one,
        _ => one.make(|graph, one| graph.cast(quote!(_), one)),
    };
    let stepped = rest.zero().less(x[1]).select(quotient - one, quotient + one);
    rest.less(rest.zero()).select(stepped, quotient)
}

/// σ(x) σ(-x), the slope of the sigmoid with no `1 - σ`.
fn bell<'a, 'g>(x: Term<'a, 'g>) -> Term<'a, 'g> {
    x.of(Function::Sigmoid) * (-x).of(Function::Sigmoid)
}

/// `√(1 - x²)`, which does not cancel near ±1.
fn cosine_of_arc<'a, 'g>(x: Term<'a, 'g>) -> Term<'a, 'g> {
    ((1.0 + x) * (1.0 + -x)).of(Function::Sqrt)
}

/// `slope / (a² + b²)`
fn over_norm<'a, 'g>(slope: Term<'a, 'g>, a: Term<'a, 'g>, b: Term<'a, 'g>) -> Term<'a, 'g> {
    let norm = a.with(Function::Hypot, b);
    slope / norm / norm
}

fn atan2_slope<'a, 'g>(_: Term<'a, 'g>, x: &[Term<'a, 'g>], d: &[Term<'a, 'g>]) -> Term<'a, 'g> {
    let norm = x[0].with(Function::Hypot, x[1]);
    (x[1] / norm * d[0] - x[0] / norm * d[1]) / norm
}

fn powi_slope<'a, 'g>(y: Term<'a, 'g>, x: &[Term<'a, 'g>], d: &[Term<'a, 'g>]) -> Term<'a, 'g> {
    let power = x[1].make(|graph, id| graph.cast(quote!(f64), id));
    powf_slope(y, &[x[0], power], &[d[0], y.number(0.0)])
}

fn powf_slope<'a, 'g>(y: Term<'a, 'g>, x: &[Term<'a, 'g>], d: &[Term<'a, 'g>]) -> Term<'a, 'g> {
    let ([base, power], zero) = ([x[0], x[1]], y.number(0.0));
    // The relative change of the base needs no second power, and stays in range in the tails.
    let mut in_base = power * y * (d[0] / base);
    if y.is_absorbing() && !d[0].is_zero() {
        let is_near_zero =
            (1e9 * base.of(Function::Abs)).op(Op::LessEqual, [d[0].of(Function::Abs)]);
        let direct = power * base.with(Function::Powf, -1.0 + power) * d[0];
        in_base = is_near_zero.select(direct, in_base);
    }
    in_base + if d[1].is_zero() { zero } else { y * base.of(Function::Ln) * d[1] }
}

/// `x + ratio`, for the inverse Mills ratio at `x`. Far left the two cancel, and a series serves.
fn mills_excess<'a, 'g>(x: Term<'a, 'g>, ratio: Term<'a, 'g>) -> Term<'a, 'g> {
    let start = x.number(-16.0);
    let inverse = x.number(-1.0).op(Op::Div, [x.with(Function::AtMost, start)]);
    let square = inverse.op(Op::Powi(2), []);
    let early = [1.0, -2.0, 10.0, -74.0, 706.0, -8162.0, 110_410.0, -1_708_394.0, 29_752_066.0];
    let terms = early.iter().chain(&[-5.760_374e8, 1.227_783e10, -2.857_646e11]);
    let series = terms.rev().fold(x.number(7.213_365e12), |sum, &term| {
        sum.op(Op::Function(Function::MulAdd), [square, x.number(term)])
    });
    x.less(start).select(series.op(Op::Mul, [inverse]), x + ratio)
}
