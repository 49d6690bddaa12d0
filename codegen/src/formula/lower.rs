//! Rewrites a formula into the runtime's primitives, so that its terms share the costly ones.

use std::collections::HashMap;

use super::functions::Function;
use super::graph::{Graph, Id, Op};
use super::term::{Algebra, Zeros};

/// The inputs that `roots` do not test with `is_nan`. A loss is NaN wherever one of them is.
pub(super) fn untested(graph: &Graph, roots: &[Id], inputs: &[Id]) -> Vec<Id> {
    let tested = graph
        .needed(roots)
        .into_iter()
        .filter_map(|id| graph.inside(Op::Function(Function::IsNan), id));
    let tested = tested.fold(0, |all, term| all | nan_sources(graph, term));
    inputs
        .iter()
        .enumerate()
        .filter(|(index, _)| tested >> index & 1 == 0)
        .map(|(_, &input)| input)
        .collect()
}

/// Bit `i` is set if a NaN in input `i` surely makes `root` NaN.
fn nan_sources(graph: &Graph, root: Id) -> u64 {
    let mut sources: HashMap<Id, u64> = HashMap::new();
    for id in graph.needed_until(&[root], |id| graph[id].op == Op::Final) {
        let of = |operands: &[Id]| operands.iter().fold(0, |all, operand| all | sources[operand]);
        let operands = &graph[id].operands;
        let passed = match graph[id].op {
            Op::Input(index) => 1 << index,
            Op::Select => of(&operands[1..2]) & of(&operands[2..]),
            Op::Function(function) => of(&operands[..function.passes_nan_of()]),
            Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::Powi(_) => of(operands),
            _ => 0,
        };
        sources.insert(id, passed);
    }
    sources[&root]
}

/// The rule of a loss: `roots`, with the first `count` made NaN wherever one of `untested` is.
pub(super) fn pass_nan(
    graph: &mut Graph,
    roots: &[Id],
    count: usize,
    untested: &[Id],
    inputs: &[Id],
) -> Vec<Id> {
    // Where only an input can be NaN, the `min` and `max` that pass it on save a check.
    let roots = graph.rewrite(roots, |graph, id, operands| match (graph[id].op, operands) {
        (Op::Function(function @ (Function::Min | Function::Max)), &[a, b])
            if untested == inputs && graph[id].varies && !graph[id].is_wild =>
        {
            let bound =
                if function == Function::Max { Function::AtLeast } else { Function::AtMost };
            graph.call(bound, &if graph[a].varies { [a, b] } else { [b, a] })
        }
        _ => graph.with_operands(id, operands),
    });
    let guarded = roots[..count].iter().map(|&root| {
        let passed = nan_sources(graph, root);
        let missed = untested.iter().filter(|&&input| nan_sources(graph, input) & passed == 0);
        let missed: Vec<Id> = missed.copied().collect();
        let algebra = Algebra::new(graph, Zeros::Exact);
        let is_nan = algebra
            .terms(&missed)
            .into_iter()
            .map(|input| input.of(Function::IsNan))
            .reduce(|a, b| a | b);
        is_nan.map_or(root, |is_nan| is_nan.select(is_nan.number(f64::NAN), algebra.term(root)).id)
    });
    guarded.chain(roots[count..].iter().copied()).collect()
}

/// `roots` in primitives.
pub(super) fn lower(graph: &mut Graph, roots: &[Id], is_loss: bool) -> Vec<Id> {
    let expanded = graph.rewrite(roots, expand);
    split_exponentials(graph, &expanded, is_loss)
}

fn expand(graph: &mut Graph, id: Id, operands: &[Id]) -> Id {
    let (Op::Function(function @ (Function::Softplus | Function::Sigmoid)), true) =
        (graph[id].op, graph[id].varies)
    else {
        return graph.with_operands(id, operands);
    };
    let (lanes, positive) = (graph.truth(true), graph.inside(Op::Neg, operands[0]));
    let algebra = Algebra::new(graph, Zeros::Plain(lanes));
    let x = algebra.term(operands[0]);
    // e^-|x| lies in [0, 1], and serves softplus and sigmoid at both x and -x.
    let decay = (-x.of(Function::Abs)).of(Function::Exp);
    if function == Function::Softplus {
        return (x.with(Function::AtLeast, x.number(0.0))
            + decay.op(Op::Primitive("ln_1p_unit"), []))
        .id;
    }
    let large = x.number(1.0) / (1.0 + decay);
    let small = decay.op(Op::Primitive("plain_mul"), [large]);
    let (x, low, high) = positive.map_or((x, small, large), |x| (algebra.term(x), large, small));
    x.less(x.number(0.0)).select(low, high).id
}

/// In a loss, keeps each eˣ as mantissa and exponent. `c * eˣ` is then right where eˣ alone
/// overflows, and e⁻ˣ costs one division.
fn split_exponentials(graph: &mut Graph, roots: &[Id], is_loss: bool) -> Vec<Id> {
    const EXP: Op = Op::Function(Function::Exp);
    let arguments: Vec<Id> =
        graph.needed(roots).iter().filter_map(|&id| graph.inside(EXP, id)).collect();
    graph.rewrite(roots, |graph, id, operands| {
        let parts = |graph: &Graph, id| graph.inside(Op::Primitive("value"), id);
        match (graph[id].op, operands) {
            (EXP, &[x]) if is_loss && graph[x].varies => {
                let has_mirror = graph
                    .inside(Op::Neg, graph[id].operands[0])
                    .is_some_and(|x| arguments.contains(&x));
                let parts = match graph.inside(Op::Neg, x).filter(|_| has_mirror) {
                    Some(mirror) => {
                        let parts = graph.node(Op::Primitive("exp_parts"), &[mirror]);
                        graph.node(Op::Primitive("recip"), &[parts])
                    }
                    None => graph.node(Op::Primitive("exp_parts"), &[x]),
                };
                graph.node(Op::Primitive("value"), &[parts])
            }
            (Op::Primitive("plain_mul"), _) => graph.node(Op::Mul, operands),
            (Op::Mul, &[a, b]) => match (parts(graph, a), parts(graph, b)) {
                (_, Some(parts)) => graph.node(Op::Primitive("times"), &[parts, a]),
                (Some(parts), _) => graph.node(Op::Primitive("times"), &[parts, b]),
                _ => graph.with_operands(id, operands),
            },
            _ => graph.with_operands(id, operands),
        }
    })
}
