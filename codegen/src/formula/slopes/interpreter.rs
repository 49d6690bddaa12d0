//! Evaluates a lowered graph on one sample, with the runtime's own scalar functions.

use std::collections::HashMap;

use punchcut::simd::{ExpParts, Lanes};

use crate::formula::functions::Function;
use crate::formula::graph::{Graph, Id, Op};

/// The values of `roots`. A condition is 1 or 0.
pub(super) fn evaluate<V: Lanes<Condition = bool>>(
    graph: &Graph,
    roots: &[Id],
    inputs: &[V],
) -> Vec<V> {
    let number = |value: f64| inputs[0].constant(value);
    let (truth, holds) = (|holds: bool| number(holds.into()), |x: V| x.equal(number(1.0)));
    let (mut values, mut parts) = (HashMap::<Id, V>::new(), HashMap::<Id, V::Exp>::new());
    for id in graph.needed(roots) {
        let operands = &graph[id].operands;
        let x = |at: usize| values[&operands[at]];
        let value = match graph[id].op {
            Op::Primitive("exp_parts") => {
                parts.insert(id, x(0).exp_parts());
                continue;
            }
            Op::Primitive("recip") => {
                parts.insert(id, parts[&operands[0]].recip());
                continue;
            }
            Op::Primitive("value") => parts[&operands[0]].value(),
            Op::Primitive("times") => parts[&operands[0]].times(x(1)),
            Op::Primitive("ln_1p_unit") => x(0).ln_1p_unit(),
            Op::Primitive("absorbing_mul") => x(0).absorbing_mul(x(1)),
            Op::Primitive("absorbing_div") => x(0).absorbing_div(x(1)),
            Op::Input(index) => inputs[index],
            Op::Number(bits) => number(f64::from_bits(bits)),
            Op::Truth(holds) => truth(holds),
            Op::Typed(_) => x(0),
            Op::Neg => -x(0),
            Op::Add => x(0) + x(1),
            Op::Sub => x(0) - x(1),
            Op::Mul => x(0) * x(1),
            Op::Div => x(0) / x(1),
            Op::Rem => x(0).remainder(x(1)),
            Op::Powi(power) => x(0).powi(power.into()),
            Op::Less => truth(x(0).less(x(1))),
            Op::LessEqual => truth(x(0).less_equal(x(1))),
            Op::Equal => truth(x(0).equal(x(1))),
            Op::Not => truth(!holds(x(0))),
            Op::And => truth(holds(x(0)) & holds(x(1))),
            Op::Or => truth(holds(x(0)) | holds(x(1))),
            Op::Select => V::select(holds(x(0)), x(1), x(2)),
            Op::Function(Function::IsNan) => truth(x(0).is_nan()),
            Op::Function(Function::IsFinite) => truth(x(0).is_finite()),
            Op::Function(Function::IsSignNegative) => truth(x(0).is_sign_negative()),
            Op::Function(function) => call(function, x),
            other => panic!("the interpreter lacks {other:?}"),
        };
        values.insert(id, value);
    }
    roots.iter().map(|root| values[root]).collect()
}

fn call<V: Lanes>(function: Function, x: impl Fn(usize) -> V) -> V {
    macro_rules! methods {
        ($($name:ident($($at:literal),*))*) => {
            match function.method() {
                $(stringify!($name) => x(0).$name($(x($at)),*),)*
                other => panic!("the interpreter lacks {other}"),
            }
        };
    }
    methods! {
        abs() signum() copysign(1) min_number(1) max_number(1) at_most(1) at_least(1)
        floor() ceil() round() round_ties_even() trunc() mul_add(1, 2) sqrt() cbrt() hypot(1) powf(1)
        exp() exp2() exp_m1() ln() ln_1p() log2() log10() sin() cos() tan() asin() acos() atan() atan2(1)
        sinh() cosh() tanh() asinh() acosh() atanh() softplus() sigmoid() erf() erfc() gaussian() erf_inv()
        ln_normal_cdf() inverse_mills_ratio() ln_gamma() digamma() trigamma() tetragamma() pentagamma()
    }
}
