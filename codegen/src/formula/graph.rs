//! The expression graph. A node comes after its operands, so every pass is a plain loop.

use std::collections::HashMap;

use proc_macro2::TokenStream;

pub(super) type Id = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Op {
    /// The bits of an `f64`.
    Number(u64),
    Truth(bool),
    /// An argument that differs by sample.
    Input(usize),
    /// A parameter or a constant, as an index into [`Graph::symbols`].
    Symbol(usize),
    Neg,
    Add,
    Sub,
    Mul,
    Div,
    Less,
    LessEqual,
    Equal,
    Not,
    And,
    Or,
    /// `if a { b } else { c }`
    Select,
    Powi(i32),
    /// A method of the first operand.
    Method(&'static str),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) op: Op,
    pub(super) operands: Vec<Id>,
    /// Whether it differs by sample.
    pub(super) varies: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    ids: HashMap<Node, Id>,
    pub(super) symbols: Vec<TokenStream>,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    /// The node for `op`: an existing or a simpler one where that has the same value.
    pub(super) fn node(&mut self, op: Op, operands: &[Id]) -> Id {
        if let Some(simpler) = self.simplify(op, operands) {
            return simpler;
        }
        let mut operands = operands.to_vec();
        if matches!(op, Op::Add | Op::Mul) {
            // One order for both spellings, with the coefficient in front.
            operands.sort_by_key(|&id| (self[id].varies, self.number_at(id).is_none(), id));
        }
        let varies = matches!(op, Op::Input(_)) || operands.iter().any(|&id| self[id].varies);
        let node = Node { op, operands, varies };
        *self.ids.entry(node.clone()).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    pub(super) fn number(&mut self, value: f64) -> Id {
        self.node(Op::Number(value.to_bits()), &[])
    }

    pub(super) fn symbol(&mut self, code: TokenStream) -> Id {
        let known = self.symbols.iter().position(|known| known.to_string() == code.to_string());
        let index = known.unwrap_or_else(|| {
            self.symbols.push(code);
            self.symbols.len() - 1
        });
        self.node(Op::Symbol(index), &[])
    }

    pub(super) fn method(&mut self, name: &'static str, operand: Id) -> Id {
        self.node(Op::Method(name), &[operand])
    }

    pub(super) fn number_at(&self, id: Id) -> Option<f64> {
        match self[id].op {
            Op::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The first operand of `id`, if it is an `op` node.
    pub(super) fn inside(&self, op: Op, id: Id) -> Option<Id> {
        (self[id].op == op).then(|| self[id].operands[0])
    }

    pub(super) fn is_condition(&self, id: Id) -> bool {
        use Op::{And, Equal, Less, LessEqual, Method, Not, Or, Truth};
        matches!(
            self[id].op,
            Truth(_) | Less | LessEqual | Equal | Not | And | Or | Method("is_nan")
        )
    }

    /// The nodes that `roots` need, operands first.
    pub(super) fn needed(&self, roots: &[Id]) -> Vec<Id> {
        self.needed_until(roots, |_| false)
    }

    /// As [`Self::needed`], without looking inside the nodes that `is_leaf` picks.
    pub(super) fn needed_until(&self, roots: &[Id], is_leaf: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut is_needed = vec![false; self.nodes.len()];
        roots.iter().for_each(|&root| is_needed[root] = true);
        for id in (0..self.nodes.len()).rev() {
            if is_needed[id] && !is_leaf(id) {
                self[id].operands.iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        (0..self.nodes.len()).filter(|&id| is_needed[id]).collect()
    }

    /// Maps each node under `roots` to another, given what its operands were mapped to.
    pub(super) fn rewrite(
        &mut self,
        roots: &[Id],
        mut rule: impl FnMut(&mut Self, Id, &[Id]) -> Id,
    ) -> Vec<Id> {
        let mut mapped = HashMap::new();
        for id in self.needed(roots) {
            let operands: Vec<Id> =
                self[id].operands.iter().map(|operand| mapped[operand]).collect();
            mapped.insert(id, rule(self, id, &operands));
        }
        roots.iter().map(|root| mapped[root]).collect()
    }

    /// Rules that change no result, the sign of a zero apart.
    fn simplify(&mut self, op: Op, operands: &[Id]) -> Option<Id> {
        let numbers: Vec<Option<f64>> = operands.iter().map(|&id| self.number_at(id)).collect();
        let folded = match (op, &numbers[..]) {
            (Op::Neg, &[Some(a)]) => Some(0.0 - a),
            (Op::Add, &[Some(a), Some(b)]) => Some(a + b),
            (Op::Sub, &[Some(a), Some(b)]) => Some(a - b),
            (Op::Mul, &[Some(a), Some(b)]) => Some(a * b),
            (Op::Div, &[Some(a), Some(b)]) => Some(a / b),
            _ => None,
        };
        if let Some(value) = folded {
            return Some(self.number(value));
        }
        let truth = |id: Id| if let Op::Truth(truth) = self[id].op { Some(truth) } else { None };
        match (op, operands) {
            (Op::Neg | Op::Not, &[a]) if self[a].op == op => self.inside(op, a),
            (Op::Not, &[a]) => truth(a).map(|truth| self.node(Op::Truth(!truth), &[])),
            (Op::And | Op::Or, &[a, b]) => {
                let (known, other) = if truth(a).is_some() { (a, b) } else { (b, a) };
                truth(known).map(|truth| if truth == (op == Op::Or) { known } else { other })
            }
            (Op::Select, &[_, a, b]) if a == b => Some(a),
            (Op::Select, &[condition, a, b]) => {
                truth(condition).map(|truth| if truth { a } else { b })
            }
            (Op::Add | Op::Sub, &[a, b]) if self[b].op == Op::Neg => {
                let opposite = if op == Op::Add { Op::Sub } else { Op::Add };
                Some(self.node(opposite, &[a, self[b].operands[0]]))
            }
            (Op::Add, &[a, b]) if self[a].op == Op::Neg => {
                Some(self.node(Op::Sub, &[b, self[a].operands[0]]))
            }
            (Op::Add, &[a, b]) if a == b => {
                let two = self.number(2.0);
                Some(self.node(Op::Mul, &[two, a]))
            }
            (Op::Mul, &[a, b]) => {
                self.simplify_product(a, b).or_else(|| self.simplify_product(b, a))
            }
            (Op::Div, &[a, _]) if numbers[1].is_some_and(is_power_of_two) => {
                let reciprocal = self.number(numbers[1]?.recip());
                Some(self.node(Op::Mul, &[reciprocal, a]))
            }
            (Op::Method("abs"), &[a]) => self.inside(Op::Neg, a).map(|a| self.method("abs", a)),
            (Op::Powi(0), _) => Some(self.number(1.0)),
            (Op::Powi(1), &[a]) => Some(a),
            _ => None,
        }
    }

    fn simplify_product(&mut self, a: Id, b: Id) -> Option<Id> {
        // Signs move outwards, so that a term and its derivative share the product.
        let positive = self
            .inside(Op::Neg, a)
            .or_else(|| (self.number_at(a)? == -1.0).then(|| self.number(1.0)));
        if let Some(positive) = positive {
            let product = self.node(Op::Mul, &[positive, b]);
            return Some(self.node(Op::Neg, &[product]));
        }
        let outer = self.number_at(a)?;
        if outer == 1.0 {
            return Some(b);
        }
        let inner = self.number_at(self.inside(Op::Mul, b)?)?;
        (is_power_of_two(outer) && is_power_of_two(inner)).then(|| {
            let coefficient = self.number(outer * inner);
            self.node(Op::Mul, &[coefficient, self[b].operands[1]])
        })
    }
}

/// A factor that scales exactly, and whose reciprocal fits an `f32` too.
fn is_power_of_two(value: f64) -> bool {
    value.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1
        && (1e-9..1e9).contains(&value.abs())
}
