//! Rules that make a node simpler and change no result.

use super::functions::Function;
use super::graph::{Graph, Id, Kind, Op};

impl Graph {
    pub(super) fn simplify(&mut self, op: Op, operands: &[Id]) -> Option<Id> {
        self.simplify_logic(op, operands).or_else(|| {
            // Only where the type is known can a literal be made up.
            let is_float = operands.iter().any(|&id| self[id].kind == Kind::Float);
            (self.is_formula && is_float).then(|| self.simplify_arithmetic(op, operands))?
        })
    }

    fn simplify_logic(&mut self, op: Op, operands: &[Id]) -> Option<Id> {
        match (op, operands) {
            (Op::Not, &[a]) if self[a].op == op => self.inside(op, a),
            (Op::Not, &[a]) => self.truth_at(a).map(|truth| self.truth(!truth)),
            (Op::And | Op::Or, &[a, b]) if a == b => Some(a),
            (Op::And | Op::Or, &[a, b]) => {
                let (known, other) = if self.truth_at(a).is_some() { (a, b) } else { (b, a) };
                self.truth_at(known)
                    .map(|truth| if truth == (op == Op::Or) { known } else { other })
            }
            (Op::Less | Op::LessEqual | Op::Equal, &[a, b])
                if let (Some(a), Some(b)) = (self.whole_at(a), self.whole_at(b)) =>
            {
                Some(self.truth(a < b && op != Op::Equal || a == b && op != Op::Less))
            }
            (Op::Typed(_), &[a]) if self[a].kind == Kind::Bool => Some(a),
            // `c as u8 as f64` needs no integer lanes.
            (Op::Cast(ty), &[a])
                if self.is_formula && self.codes[ty].tokens.to_string() == "f64" =>
            {
                let condition = if let Op::Cast(_) = self[a].op { self[a].operands[0] } else { a };
                let [one, zero] = [1.0, 0.0].map(|value| self.number(value));
                (self[condition].kind == Kind::Bool)
                    .then(|| self.node(Op::Select, &[condition, one, zero]))
            }
            (Op::Any, &[a]) if !self[a].varies => Some(a),
            (Op::Any, &[a]) if self[a].op == Op::Live => Some(self.truth(true)),
            (Op::Any, &[a]) if let (Op::And, &[b, c]) = (self[a].op, &self[a].operands[..]) => {
                (!self[b].varies || !self[c].varies).then(|| {
                    let parts = [b, c].map(|part| self.node(Op::Any, &[part]));
                    self.node(Op::And, &parts)
                })
            }
            (Op::Select, &[_, a, b]) if a == b => Some(a),
            (Op::Select, &[condition, a, b]) if let Some(truth) = self.truth_at(condition) => {
                Some(if truth { a } else { b })
            }
            // The runtime's conditions have `&`, `|` and `!` alone.
            (Op::Select, &[condition, a, b]) if self[a].kind.or(self[b].kind) == Kind::Bool => {
                let opposite = self.node(Op::Not, &[condition]);
                let parts =
                    [self.node(Op::And, &[condition, a]), self.node(Op::And, &[opposite, b])];
                Some(self.node(Op::Or, &parts))
            }
            (Op::Equal | Op::Xor, &[a, b]) if self.is_formula && self[a].kind == Kind::Bool => {
                let opposite = self.node(Op::Not, &[b]);
                Some(self.node(
                    Op::Select,
                    &if op == Op::Equal { [a, b, opposite] } else { [a, opposite, b] },
                ))
            }
            _ => None,
        }
    }

    fn simplify_arithmetic(&mut self, op: Op, operands: &[Id]) -> Option<Id> {
        let numbers: Vec<Option<f64>> = operands.iter().map(|&id| self.number_at(id)).collect();
        let folded = match (op, &numbers[..]) {
            (Op::Neg, &[Some(a)]) => Some(-a),
            (Op::Add, &[Some(a), Some(b)]) => Some(a + b),
            (Op::Sub, &[Some(a), Some(b)]) => Some(a - b),
            (Op::Mul, &[Some(a), Some(b)]) => Some(a * b),
            (Op::Div, &[Some(a), Some(b)]) => Some(a / b),
            _ => None,
        };
        if let Some(value) = folded {
            return Some(self.number(value));
        }
        match (op, operands) {
            (Op::Typed(_), &[a]) => Some(a),
            (Op::Cast(ty), &[a]) if self.codes[ty].tokens.to_string() == "f64" => Some(a),
            (Op::Neg, &[a]) => self.inside(op, a),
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
            (Op::Function(Function::Abs), &[a]) => {
                self.inside(Op::Neg, a).map(|a| self.node(op, &[a]))
            }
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
        if outer == 1.0 && self[b].kind == Kind::Float {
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
