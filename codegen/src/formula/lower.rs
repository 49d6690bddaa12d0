//! Rewrites a formula into the runtime's primitives, so that its terms share the costly ones.

use std::collections::HashMap;

use super::graph::{Graph, Id, Op};
use super::methods::{self, ARITHMETIC};

/// `roots` in primitives, each made NaN wherever one of `inputs` is.
pub(super) fn lower(graph: &mut Graph, roots: &[Id], inputs: &[Id]) -> Vec<Id> {
    let guarded: Vec<Id> = roots.iter().map(|&root| pass_nan(graph, root, inputs)).collect();
    let expanded =
        graph.rewrite(&guarded, |graph, id, operands| expand(graph, graph[id].op, operands));
    split_exponentials(graph, &expanded)
}

/// Roughly how many picoseconds an `f64` sample of `roots` takes.
pub(super) fn cost(graph: &Graph, roots: &[Id]) -> u32 {
    let costs =
        graph.needed(roots).into_iter().filter(|&id| graph[id].varies).map(|id| {
            match graph[id].op {
                Op::Method(name) => methods::find(name).map_or(ARITHMETIC, |method| method.cost),
                Op::Div | Op::Powi(..0) => 15 * ARITHMETIC,
                _ => ARITHMETIC,
            }
        });
    costs.sum()
}

/// A comparison swallows a NaN, so an output that might miss one gets a check of its own.
fn pass_nan(graph: &mut Graph, root: Id, inputs: &[Id]) -> Id {
    // Bit `i` is set where a NaN in input `i` surely makes the node NaN.
    let mut passes: HashMap<Id, u64> = HashMap::new();
    let mut handled = 0;
    for id in graph.needed(&[root]) {
        let operands: Vec<u64> = graph[id].operands.iter().map(|operand| passes[operand]).collect();
        let passed = match graph[id].op {
            Op::Input(index) => 1 << index,
            Op::Select => operands[1] & operands[2],
            Op::Method("copysign") => operands[0],
            Op::Method("powf" | "hypot") => 0,
            Op::Method("is_nan") => {
                handled |= operands[0];
                0
            }
            _ => operands.iter().fold(0, |all, operand| all | operand),
        };
        passes.insert(id, passed);
    }
    let missed =
        inputs.iter().enumerate().filter(|(index, _)| (passes[&root] | handled) >> index & 1 == 0);
    let checks: Vec<Id> = missed.map(|(_, &input)| graph.method("is_nan", input)).collect();
    let Some(any_nan) = checks.into_iter().reduce(|a, b| graph.node(Op::Or, &[a, b])) else {
        return root;
    };
    let nan = graph.number(f64::NAN);
    graph.node(Op::Select, &[any_nan, nan, root])
}

fn expand(graph: &mut Graph, op: Op, operands: &[Id]) -> Id {
    let (zero, one) = (graph.number(0.0), graph.number(1.0));
    // e^-|x| lies in [0, 1], and serves softplus and sigmoid at both x and -x.
    let decay = |graph: &mut Graph, x: Id| {
        let magnitude = graph.method("abs", x);
        let negated = graph.node(Op::Neg, &[magnitude]);
        graph.method("exp", negated)
    };
    match (op, operands) {
        (Op::Powi(n), &[x]) => {
            let power = power(graph, x, n.unsigned_abs());
            if n < 0 { graph.node(Op::Div, &[one, power]) } else { power }
        }
        (Op::Method("softplus"), &[x]) => {
            let decay = decay(graph, x);
            let curve = graph.method(if graph[x].varies { "ln_1p_unit" } else { "ln_1p" }, decay);
            let line = expand(graph, Op::Method("max"), &[x, zero]);
            graph.node(Op::Add, &[line, curve])
        }
        (Op::Method("sigmoid"), &[x]) => {
            let decay = decay(graph, x);
            let total = graph.node(Op::Add, &[one, decay]);
            let large = graph.node(Op::Div, &[one, total]);
            let small = graph.node(Op::Method("plain_mul"), &[decay, large]);
            let (x, low, high) =
                graph.inside(Op::Neg, x).map_or((x, small, large), |x| (x, large, small));
            let is_negative = graph.node(Op::Less, &[x, zero]);
            graph.node(Op::Select, &[is_negative, low, high])
        }
        // Unlike `std`'s, these pass a NaN on.
        (Op::Method(name @ ("min" | "max")), &[a, b]) => {
            let (a, b) = if graph[a].varies { (a, b) } else { (b, a) };
            if !graph[a].varies {
                return graph.node(op, operands);
            }
            let bounded =
                graph.node(Op::Method(if name == "max" { "at_least" } else { "at_most" }), &[a, b]);
            if !graph[b].varies {
                return bounded;
            }
            let is_nan = graph.method("is_nan", b);
            graph.node(Op::Select, &[is_nan, b, bounded])
        }
        _ => graph.node(op, operands),
    }
}

fn power(graph: &mut Graph, x: Id, n: u32) -> Id {
    if n <= 1 {
        return x;
    }
    let root = power(graph, x, n / 2);
    let square = graph.node(Op::Mul, &[root, root]);
    if n.is_multiple_of(2) { square } else { graph.node(Op::Mul, &[square, x]) }
}

/// Keeps each eˣ as mantissa and exponent. `c * eˣ` is then right where eˣ alone overflows, and
/// e⁻ˣ costs one division.
fn split_exponentials(graph: &mut Graph, roots: &[Id]) -> Vec<Id> {
    let needed = graph.needed(roots);
    let arguments: Vec<Id> =
        needed.iter().filter_map(|&id| graph.inside(Op::Method("exp"), id)).collect();
    graph.rewrite(roots, |graph, id, operands| {
        let parts = |graph: &Graph, id| graph.inside(Op::Method("value"), id);
        match (graph[id].op, operands) {
            (Op::Method("exp"), &[x]) if graph[x].varies => {
                let has_mirror = graph
                    .inside(Op::Neg, graph[id].operands[0])
                    .is_some_and(|x| arguments.contains(&x));
                let parts = match graph.inside(Op::Neg, x).filter(|_| has_mirror) {
                    Some(mirror) => {
                        let parts = graph.method("exp_parts", mirror);
                        graph.method("recip", parts)
                    }
                    None => graph.method("exp_parts", x),
                };
                graph.method("value", parts)
            }
            (Op::Method("plain_mul"), _) => graph.node(Op::Mul, operands),
            (Op::Mul, &[a, b]) => match (parts(graph, a), parts(graph, b)) {
                (_, Some(parts)) => graph.node(Op::Method("times"), &[parts, a]),
                (Some(parts), _) => graph.node(Op::Method("times"), &[parts, b]),
                _ => graph.node(Op::Mul, operands),
            },
            (op, _) => graph.node(op, operands),
        }
    })
}
