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
    /// The terms that an `==` has tested so far. A condition is mapped before its branches.
    equated: Vec<Id>,
}

impl JustAbove {
    pub(super) fn new(derivative: Derivative) -> Self {
        Self { images: Images::default(), derivative, ties: Vec::new(), equated: Vec::new() }
    }

    /// The first `N` derivatives of `id`.
    fn slopes<const N: usize>(&mut self, graph: &mut Graph, mut id: Id) -> [Id; N] {
        std::array::from_fn(|_| {
            id = self.derivative.map(graph, id);
            id
        })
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
        if op == Op::Equal {
            self.equated.extend(original.iter().filter(|&&term| graph[term].varies));
        }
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
        let slopes: Vec<[Id; 3]> = operands.iter().map(|&id| self.slopes(graph, id)).collect();
        let algebra = Algebra::new(graph, self.derivative.zeros);
        let slopes: Vec<_> = slopes.iter().map(|of| of.map(|id| algebra.term(id))).collect();
        if slopes.iter().all(|[first, ..]| first.is_zero()) {
            return None;
        }
        let plain = algebra.term(plain);
        let zero = plain.number(0.0);
        let (is_flat, rise, bend) = if let [[a1, a2, _], [b1, b2, _]] = slopes[..] {
            let rise = a1.with(Function::Hypot, b1);
            let bend = (a1 * a2 + b1 * b2) / rise;
            (plain.equal(zero), rise, rise.equal(zero).select(a2.with(Function::Hypot, b2), bend))
        } else {
            let [first, second, third] = slopes[0];
            let rise = (0.5 * second).with(Function::AtLeast, zero).of(Function::Sqrt);
            (plain.equal(zero) & first.equal(zero), rise, third / (6.0 * rise))
        };
        Some(is_flat.select(zero.op(Op::Sloped, [rise]).op(Op::Curved, [bend]), plain).id)
    }

    /// Where its operand touches ±1, an arc such as `acos(x)` moves as the root of `2 |1 - |x||` does.
    fn arc(&mut self, graph: &mut Graph, function: Function, plain: Id, x: Id) -> Option<Id> {
        let slopes: [Id; 3] = self.slopes(graph, x);
        let algebra = Algebra::new(graph, self.derivative.zeros);
        let ([first, second, third], x) = (slopes.map(|id| algebra.term(id)), algebra.term(x));
        let (plain, zero) = (algebra.term(plain), x.number(0.0));
        let (is_flat, rise) = (
            x.of(Function::Abs).equal(x.number(1.0)) & first.equal(zero),
            second.of(Function::Abs).of(Function::Sqrt),
        );
        let bend = third / (3.0 * rise);
        let (rise, bend) = match function {
            Function::Asin => (-x * rise, bend),
            Function::Acos => (x * rise, -bend),
            _ => (rise, bend),
        };
        let flat = plain.op(Op::Sloped, [rise]).op(Op::Curved, [bend]);
        (!second.is_zero()).then(|| is_flat.select(flat, plain).id)
    }

    /// A 0 / 0 that an `==` guards, as in `sin(x) / x`, has a limit by l'Hôpital's rule.
    fn quotient(&mut self, graph: &mut Graph, id: Id, plain: Id, operands: &[Id]) -> Option<Id> {
        let is_guarded =
            |&side: &Id| graph.needed(&[side]).iter().any(|term| self.equated.contains(term));
        if self.equated.is_empty() || !graph[id].operands.iter().all(is_guarded) {
            return None;
        }
        let slopes = [operands[0], operands[1]].map(|id| self.slopes(graph, id));
        let algebra = Algebra::new(graph, Zeros::Exact);
        let [[a1, a2, a3], [b1, b2, b3]] = slopes.map(|of| of.map(|id| algebra.term(id)));
        let [a, b, plain] = [operands[0], operands[1], plain].map(|id| algebra.term(id));
        let (zero, limit) = (a.number(0.0), a1 / b1);
        let first = (a2 - limit * b2) / (2.0 * b1);
        let second = (a3 - limit * b3 - 3.0 * first * b2) / (3.0 * b1);
        let is_removable = a.equal(zero) & b.equal(zero) & !b1.equal(zero);
        Some(is_removable.select(limit.op(Op::Sloped, [first]).op(Op::Curved, [second]), plain).id)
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
            Op::Function(function @ (Function::Asin | Function::Acos | Function::Acosh)) => {
                self.arc(graph, function, plain, operands[0])
            }
            Op::Div if node.kind == Kind::Float => self.quotient(graph, id, plain, operands),
            Op::Function(function) if let Meaning::Steps = function.meaning() => {
                self.step(graph, id, operands[0])
            }
            _ => None,
        };
        decided.unwrap_or(plain)
    }
}
