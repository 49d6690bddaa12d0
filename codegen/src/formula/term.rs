//! Nodes with operators, so that a rule reads as its formula.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Rem, Sub};

use super::functions::Function;
use super::graph::{Graph, Id, Kind, Op};

/// How products and quotients treat a zero.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Zeros {
    /// As Rust does, for rewriting a formula. Integer division may panic in these lanes.
    Plain(Id),
    /// A literal zero is a derivative that is exactly 0, and absorbs even an infinite factor.
    Exact,
    /// So does a zero at run time. A loss's `c · eˣ` does that without being asked.
    Absorbing { is_loss: bool },
}

pub(super) struct Algebra<'g> {
    graph: RefCell<&'g mut Graph>,
    zeros: Zeros,
}

impl<'g> Algebra<'g> {
    pub(super) fn new(graph: &'g mut Graph, zeros: Zeros) -> Self {
        Self { graph: RefCell::new(graph), zeros }
    }

    pub(super) fn term(&self, id: Id) -> Term<'_, 'g> {
        Term { id, algebra: self }
    }

    pub(super) fn terms(&self, ids: &[Id]) -> Vec<Term<'_, 'g>> {
        ids.iter().map(|&id| self.term(id)).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Term<'a, 'g> {
    pub(super) id: Id,
    algebra: &'a Algebra<'g>,
}

impl Term<'_, '_> {
    pub(super) fn look<R>(self, question: impl FnOnce(&Graph, Id) -> R) -> R {
        question(&self.algebra.graph.borrow(), self.id)
    }

    pub(super) fn make(self, node: impl FnOnce(&mut Graph, Id) -> Id) -> Self {
        Self { id: node(&mut self.algebra.graph.borrow_mut(), self.id), ..self }
    }

    /// `op` of `self` and `others`.
    pub(super) fn op<const N: usize>(self, op: Op, others: [Self; N]) -> Self {
        let operands: Vec<Id> = [self].iter().chain(&others).map(|term| term.id).collect();
        self.make(|graph, _| graph.node(op, &operands))
    }

    pub(super) fn of(self, function: Function) -> Self {
        self.op(Op::Function(function), [])
    }

    pub(super) fn with(self, function: Function, other: Self) -> Self {
        self.op(Op::Function(function), [other])
    }

    /// Another term, which is this literal.
    pub(super) fn number(self, value: f64) -> Self {
        self.make(|graph, _| graph.number(value))
    }

    /// The zero of its type, float or integer.
    pub(super) fn zero(self) -> Self {
        if self.kind() == Kind::Float {
            self.number(0.0)
        } else {
            self.make(|graph, _| graph.node(Op::Zero, &[]))
        }
    }

    pub(super) fn kind(self) -> Kind {
        self.look(|graph, id| graph[id].kind)
    }

    /// Whether it is the literal 0.
    pub(super) fn is_zero(self) -> bool {
        self.look(|graph, id| graph.number_at(id) == Some(0.0))
    }

    pub(super) fn is_absorbing(self) -> bool {
        matches!(self.algebra.zeros, Zeros::Absorbing { .. })
    }

    pub(super) fn less(self, other: Self) -> Self {
        self.op(Op::Less, [other])
    }

    pub(super) fn equal(self, other: Self) -> Self {
        self.op(Op::Equal, [other])
    }

    /// `if self { yes } else { no }`
    pub(super) fn select(self, yes: Self, no: Self) -> Self {
        self.op(Op::Select, [yes, no])
    }

    fn is_derivative(self) -> bool {
        !matches!(self.algebra.zeros, Zeros::Plain(_))
    }

    /// Whether `self · other` could be a zero times an infinity.
    fn may_clash(self, other: Self) -> bool {
        let Zeros::Absorbing { is_loss } = self.algebra.zeros else { return false };
        self.look(|graph, a| {
            let is_safe = |a: Id, b: Id| {
                let exponent = graph.inside(Op::Function(Function::Exp), b);
                graph.number_at(a).is_some_and(f64::is_finite)
                    || !graph[a].is_wild
                        && !graph[exponent.filter(|_| is_loss).unwrap_or(b)].is_wild
            };
            !is_safe(a, other.id) && !is_safe(other.id, a)
        })
    }

    fn negated(self) -> Option<Self> {
        self.look(|graph, id| graph.inside(Op::Neg, id)).map(|id| Self { id, ..self })
    }

    fn divide(self, op: Op, other: Self) -> Self {
        match self.algebra.zeros {
            Zeros::Plain(lanes) => self.make(|graph, id| graph.divide(op, [id, other.id], lanes)),
            _ => self.op(op, [other]),
        }
    }
}

impl Graph {
    /// A quotient or a remainder. Of integers it can panic, but only for `lanes`.
    pub(super) fn divide(&mut self, op: Op, [a, b]: [Id; 2], lanes: Id) -> Id {
        let is_safe = self[a].kind.or(self[b].kind) == Kind::Float
            || self.is_formula
                && [a, b].iter().all(|&id| self[id].kind == Kind::Unknown && !self[id].varies);
        if is_safe {
            return self.node(op, &[a, b]);
        }
        let lanes = if self.whole_at(b).is_some_and(|b| b > 0) { self.truth(true) } else { lanes };
        let lanes =
            if self[a].varies || self[b].varies { lanes } else { self.node(Op::Any, &[lanes]) };
        self.node(op, &[a, b, lanes])
    }
}

impl Add for Term<'_, '_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self.is_derivative(), self.is_zero(), other.is_zero()) {
            (true, true, _) => other,
            (true, _, true) => self,
            _ => self.op(Op::Add, [other]),
        }
    }
}

impl Sub for Term<'_, '_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        if self.is_derivative() { self.add(other.neg()) } else { self.op(Op::Sub, [other]) }
    }
}

impl Neg for Term<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.is_derivative() && self.is_zero() { self } else { self.op(Op::Neg, []) }
    }
}

impl Mul for Term<'_, '_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self.is_derivative() && (self.is_zero() || other.is_zero()) {
            return self.number(0.0);
        }
        match (self.negated(), other.negated()) {
            (Some(positive), _) => -(positive * other),
            (_, Some(positive)) => -(self * positive),
            _ if self.may_clash(other) => self.op(Op::Primitive("absorbing_mul"), [other]),
            _ => self.op(Op::Mul, [other]),
        }
    }
}

impl Div for Term<'_, '_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        if self.is_derivative() && self.is_zero() {
            self
        } else if self.is_absorbing() && other.look(|graph, id| graph[id].varies) {
            self.op(Op::Primitive("absorbing_div"), [other])
        } else {
            self.divide(Op::Div, other)
        }
    }
}

impl Rem for Term<'_, '_> {
    type Output = Self;

    fn rem(self, other: Self) -> Self {
        self.divide(Op::Rem, other)
    }
}

impl BitAnd for Term<'_, '_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.op(Op::And, [other])
    }
}

impl BitOr for Term<'_, '_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.op(Op::Or, [other])
    }
}

impl Not for Term<'_, '_> {
    type Output = Self;

    fn not(self) -> Self {
        self.op(Op::Not, [])
    }
}

impl<'a, 'g> Mul<Term<'a, 'g>> for f64 {
    type Output = Term<'a, 'g>;

    fn mul(self, term: Term<'a, 'g>) -> Term<'a, 'g> {
        term.number(self) * term
    }
}

impl<'a, 'g> Add<Term<'a, 'g>> for f64 {
    type Output = Term<'a, 'g>;

    fn add(self, term: Term<'a, 'g>) -> Term<'a, 'g> {
        term.number(self) + term
    }
}
