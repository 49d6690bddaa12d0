//! Derivatives, by one forward pass over the graph.

use super::functions::{Function, Meaning};
use super::graph::{Graph, Id, Kind, Op};
use super::rewrite::{Images, Rule};
use super::term::{Algebra, Term, Zeros};

/// The input that a derivative is taken in, and its place among those of `gradient!`.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub(super) input: Id,
    pub(super) place: usize,
}

/// Maps a term to its derivative. Mapping that again gives the second.
pub(super) struct Derivative {
    images: Images,
    variable: Variable,
    pub(super) zeros: Zeros,
}

impl Derivative {
    pub(super) fn new(variable: Variable, zeros: Zeros) -> Self {
        Self { images: Images::default(), variable, zeros }
    }
}

/// The smooth pieces of `id`, if it has kinks between such.
pub(super) fn pieces(graph: &mut Graph, id: Id) -> Option<Id> {
    let (op, operands, lanes) = (graph[id].op, graph[id].operands.clone(), graph.truth(true));
    if graph[id].kind != Kind::Float {
        return None;
    }
    let algebra = Algebra::new(graph, Zeros::Plain(lanes));
    let x = algebra.terms(&operands);
    match op {
        Op::Function(function) if let Meaning::Pieces(pieces) = function.meaning() => {
            Some(pieces(&x).id)
        }
        Op::Rem => Some((x[0] - (x[0] / x[1]).of(Function::Trunc) * x[1]).id),
        _ => None,
    }
}

impl Rule for Derivative {
    fn images(&mut self) -> &mut Images {
        &mut self.images
    }

    fn carry(&mut self, graph: &mut Graph, id: Id) -> Id {
        if graph[id].varies && graph[id].kind != Kind::Bool {
            graph.carry(graph[id].region, Kind::Float, true)
        } else {
            graph.number(0.0)
        }
    }

    fn apply(&mut self, graph: &mut Graph, id: Id, slopes: &[Id]) -> Id {
        let (zero, node) = (graph.number(0.0), graph[id].clone());
        let given = |operands: &[Id]| operands[1 + self.variable.place % (operands.len() - 1)];
        match node.op {
            _ if id == self.variable.input => return graph.number(1.0),
            Op::Sloped => return given(&node.operands),
            Op::Curved => return graph.node(Op::Sloped, &[slopes[0], given(&node.operands)]),
            _ if node.kind == Kind::Bool || slopes.iter().all(|&slope| slope == zero) => {
                return zero;
            }
            _ => {}
        }
        if let Some(pieces) = pieces(graph, id) {
            return self.map(graph, pieces);
        }
        let algebra = Algebra::new(graph, self.zeros);
        slope(node.op, algebra.term(id), &algebra.terms(&node.operands), &algebra.terms(slopes)).id
    }
}

/// The derivative of `y = op(x)`, given those of the operands.
fn slope<'a, 'g>(op: Op, y: Term<'a, 'g>, x: &[Term<'a, 'g>], d: &[Term<'a, 'g>]) -> Term<'a, 'g> {
    match op {
        Op::Typed(_) | Op::Cast(_) => d[0],
        Op::Neg => -d[0],
        Op::Add => d[0] + d[1],
        Op::Sub => d[0] - d[1],
        Op::Mul | Op::Primitive("absorbing_mul") => d[0] * x[1] + x[0] * d[1],
        // This form never squares the divisor, which could overflow.
        Op::Div | Op::Primitive("absorbing_div") => (d[0] - y * d[1]) / x[1],
        Op::Powi(n) => f64::from(n) * x[0].op(Op::Powi(n - 1), []) * d[0],
        Op::Select => x[0].select(d[1], d[2]),
        Op::Final => d[0].op(Op::Final, [x[1]]),
        Op::Function(function) => match function.meaning() {
            Meaning::Tame(rule) | Meaning::Wild(rule) => rule(y, x, d),
            Meaning::Steps | Meaning::Test | Meaning::Integer => y.number(0.0),
            Meaning::Short(_) | Meaning::Pieces(_) => unreachable!("it has been rewritten"),
        },
        other => unreachable!("{other:?} has no operand with a slope"),
    }
}
