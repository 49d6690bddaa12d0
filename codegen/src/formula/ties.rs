//! A formula as it is just above a point.
//!
//! At a tie, such as `x.abs()` at 0, both pieces have the same value but not the same slope, and
//! choosing each for itself can give a slope that the formula has on neither side. So every tie is
//! decided by where its operands are heading as the variable grows.

use super::derive::{Derivative, pieces};
use super::functions::{Function, Meaning};
use super::graph::{EACH_STEP, Graph, Id, Kind, Op};
use super::rewrite::{Images, Rule};
use super::term::{Algebra, Zeros};

/// A place where the formula may have a kink.
pub(super) struct Tie {
    /// The node that decides it.
    pub(super) decision: Id,
    /// Whether a sample is at it, in the terms of the original formula.
    pub(super) is_met: Id,
}

pub(super) struct JustAbove {
    images: Images,
    pub(super) derivative: Derivative,
    pub(super) ties: Vec<Tie>,
}

impl JustAbove {
    pub(super) fn new(derivative: Derivative) -> Self {
        Self { images: Images::default(), derivative, ties: Vec::new() }
    }

    /// The first and second derivatives of `id`.
    fn slopes(&mut self, graph: &mut Graph, id: Id) -> [Id; 2] {
        let first = self.derivative.map(graph, id);
        [first, self.derivative.map(graph, first)]
    }

    /// A number with the sign of the way that `a - b` is heading, unless that never changes.
    fn heading(&mut self, graph: &mut Graph, a: Id, b: Id) -> Option<Id> {
        let ([a1, a2], [b1, b2]) = (self.slopes(graph, a), self.slopes(graph, b));
        let algebra = Algebra::new(graph, Zeros::Exact);
        let [first, second] = [(a1, b1), (a2, b2)].map(|(a, b)| algebra.term(a) - algebra.term(b));
        (!first.is_zero()).then(|| first.equal(first.zero()).select(second, first).id)
    }

    fn note(&mut self, graph: &mut Graph, decision: Id, is_met: Id) -> Id {
        // A test inside a loop is not seen outside, so there every sample counts as tied.
        let is_met = if graph[is_met].region > EACH_STEP { graph.truth(true) } else { is_met };
        self.ties.push(Tie { decision, is_met });
        decision
    }

    fn compare(&mut self, graph: &mut Graph, id: Id, plain: Id, operands: &[Id]) -> Option<Id> {
        let zero = graph.number(0.0);
        let pair = |operands: &[Id]| [operands[0], *operands.get(1).unwrap_or(&zero)];
        let ([a, b], original, op) = (pair(operands), pair(&graph[id].operands), graph[id].op);
        let heading = self.heading(graph, a, b)?;
        let algebra = Algebra::new(graph, Zeros::Exact);
        let [a, b, heading, plain, zero] = [a, b, heading, plain, zero].map(|id| algebra.term(id));
        let is_tied = a.equal(b) & (heading.less(zero) | zero.less(heading));
        let decision = if op == Op::Equal {
            plain & !is_tied
        } else {
            is_tied.select(heading.less(zero), plain)
        }
        .id;
        let is_met = graph.node(Op::Equal, &original);
        Some(self.note(graph, decision, is_met))
    }

    /// Rounds a quarter further on, where `x` is at a whole or a half number.
    fn step(&mut self, graph: &mut Graph, id: Id, x: Id) -> Option<Id> {
        let (zero, op, original) = (graph.number(0.0), graph[id].op, graph[id].operands[0]);
        let heading = self.heading(graph, x, zero)?;
        let algebra = Algebra::new(graph, Zeros::Exact);
        let [x, original, heading, zero] = [x, original, heading, zero].map(|id| algebra.term(id));
        let [is_tied, is_met] = [x, original].map(|x| (2.0 * x).of(Function::Floor).equal(2.0 * x));
        let push = heading
            .less(zero)
            .select(x.number(-0.25), zero.less(heading).select(x.number(0.25), zero));
        let (decision, is_met) = ((x + is_tied.select(push, zero)).op(op, []).id, is_met.id);
        Some(self.note(graph, decision, is_met))
    }

    /// The root of a square that touches 0 rises as `|t|` does, which the chain rule cannot see.
    fn root(&mut self, graph: &mut Graph, plain: Id, operands: &[Id]) -> Option<Id> {
        let slopes: Vec<[Id; 2]> = operands.iter().map(|&id| self.slopes(graph, id)).collect();
        let algebra = Algebra::new(graph, Zeros::Exact);
        let (plain, firsts) =
            (algebra.term(plain), slopes.iter().map(|slopes| algebra.term(slopes[0])));
        let zero = plain.number(0.0);
        let (is_flat, rise) = match firsts.collect::<Vec<_>>()[..] {
            ref firsts if firsts.iter().all(|first| first.is_zero()) => return None,
            [a, b] => (plain.equal(zero), a.with(Function::Hypot, b)),
            ref firsts => {
                let half_bend = (0.5 * algebra.term(slopes[0][1])).with(Function::AtLeast, zero);
                (plain.equal(zero) & firsts[0].equal(zero), half_bend.of(Function::Sqrt))
            }
        };
        Some(is_flat.select(zero.op(Op::Sloped, [rise]).op(Op::Curved, [zero]), plain).id)
    }
}

impl Rule for JustAbove {
    fn images(&mut self) -> &mut Images {
        &mut self.images
    }

    fn apply(&mut self, graph: &mut Graph, id: Id, operands: &[Id]) -> Id {
        let node = graph[id].clone();
        // A derivative that the formula spells out stands as written. Only its own slope is ours.
        if let Op::Sloped | Op::Curved = node.op {
            let mut kept = [&operands[..1], &node.operands[1..]].concat();
            for (given, &above) in
                kept.iter_mut().zip(operands).skip(1).filter(|_| node.op == Op::Sloped)
            {
                let slope = self.derivative.map(graph, above);
                *given = graph.node(Op::Sloped, &[*given, slope]);
            }
            return graph.node(node.op, &kept);
        }
        let plain = graph.with_operands(id, operands);
        // Another decision could keep a loop that ends on a tie from ever ending.
        if !node.varies || graph.scopes[node.region].diverges {
            return plain;
        }
        if let Some(pieces) = pieces(graph, id) {
            return self.map(graph, pieces);
        }
        let decided = match node.op {
            Op::Less | Op::LessEqual | Op::Equal | Op::Function(Function::IsSignNegative)
                if graph[operands[0]].kind != Kind::Bool =>
            {
                self.compare(graph, id, plain, operands)
            }
            Op::Function(Function::Sqrt | Function::Hypot) => self.root(graph, plain, operands),
            Op::Function(function) if let Meaning::Steps = function.meaning() => {
                self.step(graph, id, operands[0])
            }
            _ => None,
        };
        decided.unwrap_or(plain)
    }
}
