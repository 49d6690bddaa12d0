//! Derivatives, by one forward pass over the graph.

use std::f64::consts::{LN_2, LN_10};

use super::graph::{Graph, Id, Op};
use super::parse::Terms;

impl Terms {
    /// Value, gradient and hessian, with those that the formula left out derived.
    pub(super) fn complete(self, graph: &mut Graph, variable: Id) -> [Id; 3] {
        let gradient = self.gradient.unwrap_or_else(|| derivative(graph, self.value, variable));
        let hessian = self.hessian.unwrap_or_else(|| derivative(graph, gradient, variable));
        [self.value, gradient, hessian]
    }
}

fn derivative(graph: &mut Graph, root: Id, variable: Id) -> Id {
    graph.rewrite(&[root], |graph, id, slopes| {
        let mut algebra = Algebra(graph);
        if id == variable { algebra.number(1.0) } else { algebra.slope(id, slopes) }
    })[0]
}

/// Builds derivative terms. A zero here is exact, so it absorbs even an infinite factor.
struct Algebra<'a>(&'a mut Graph);

impl Algebra<'_> {
    /// The derivative of `id`, given those of its operands.
    fn slope(&mut self, id: Id, slopes: &[Id]) -> Id {
        let zero = self.number(0.0);
        if self.0.is_condition(id) || slopes.iter().all(|&slope| slope == zero) {
            return zero;
        }
        let node = self.0[id].clone();
        match (node.op, &node.operands[..], slopes) {
            (Op::Neg, _, &[da]) => self.neg(da),
            (Op::Add, _, &[da, db]) => self.add(da, db),
            (Op::Sub, _, &[da, db]) => self.sub(da, db),
            (Op::Mul, &[a, b], &[da, db]) => self.product_rule([a, b], [da, db]),
            (Op::Method("mul_add"), &[a, b, _], &[da, db, dc]) => {
                let product = self.product_rule([a, b], [da, db]);
                self.add(product, dc)
            }
            // (a' - (a/b) b') / b never squares b, which could overflow.
            (Op::Div, &[_, b], &[da, db]) => {
                let drift = self.mul(id, db);
                let numerator = self.sub(da, drift);
                self.div(numerator, b)
            }
            (Op::Select, &[condition, ..], &[_, da, db]) => {
                self.0.node(Op::Select, &[condition, da, db])
            }
            (Op::Method(name @ ("min" | "max")), &[a, b], &[da, db]) => {
                let takes_b = self.0.node(Op::Less, &if name == "max" { [a, b] } else { [b, a] });
                self.0.node(Op::Select, &[takes_b, db, da])
            }
            (Op::Method("ln"), &[x], &[dx]) => self.div(dx, x),
            (op, operands, _) => (0..operands.len()).fold(zero, |sum, which| {
                let partial = self.partial(op, id, operands, which);
                let term = self.mul(partial, slopes[which]);
                self.add(sum, term)
            }),
        }
    }

    /// The derivative of `result = op(operands)` in one operand.
    fn partial(&mut self, op: Op, result: Id, operands: &[Id], which: usize) -> Id {
        let (x, other) = (operands[0], operands[operands.len() - 1]);
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let name = match op {
            Op::Powi(n) => {
                let lower = self.0.node(Op::Powi(n - 1), &[x]);
                return self.scaled(n.into(), lower);
            }
            Op::Method(name) => name,
            _ => return zero,
        };
        match (name, which) {
            ("exp", _) => result,
            ("exp_m1", _) => self.0.method("exp", x),
            ("exp2", _) => self.scaled(LN_2, result),
            ("softplus", _) => self.0.method("sigmoid", x),
            ("sigmoid", _) => self.bell(x),
            // 1 - tanh² would cancel in the tails.
            ("tanh", _) => {
                let doubled = self.scaled(2.0, x);
                let bell = self.bell(doubled);
                self.scaled(4.0, bell)
            }
            ("ln_1p", _) => {
                let shifted = self.add(one, x);
                self.div(one, shifted)
            }
            ("log2" | "log10", _) => {
                let scaled = self.scaled(if name == "log2" { LN_2 } else { LN_10 }, x);
                self.div(one, scaled)
            }
            ("sqrt", _) => {
                let half = self.number(0.5);
                self.div(half, result)
            }
            ("cbrt", _) => {
                let inverse_square = self.0.node(Op::Powi(-2), &[result]);
                self.scaled(1.0 / 3.0, inverse_square)
            }
            ("powf", 0) => {
                let exponent = self.sub(other, one);
                let lower = self.0.node(op, &[x, exponent]);
                let slope = self.mul(other, lower);
                // x⁰ is flat even at 0, where the product is 0 · ∞.
                let is_flat = self.0.node(Op::Equal, &[other, zero]);
                self.0.node(Op::Select, &[is_flat, zero, slope])
            }
            ("powf", _) => {
                let log = self.0.method("ln", x);
                let slope = self.mul(result, log);
                let is_flat = self.0.node(Op::Equal, &[result, zero]);
                self.0.node(Op::Select, &[is_flat, zero, slope])
            }
            ("abs", _) => self.sign(x),
            ("copysign", 0) => {
                let (sign, target) = (self.sign(x), self.0.node(op, &[one, other]));
                self.mul(sign, target)
            }
            ("hypot", _) => self.div(operands[which], result),
            ("sin", _) => self.0.method("cos", x),
            ("cos", _) => {
                let sine = self.0.method("sin", x);
                self.neg(sine)
            }
            ("sinh", _) => self.0.method("cosh", x),
            ("cosh", _) => self.0.method("sinh", x),
            ("tan", _) => self.sum_of_squares(one, result),
            ("atan", _) => {
                let denominator = self.sum_of_squares(one, x);
                self.div(one, denominator)
            }
            ("atan2", _) => {
                let denominator = self.sum_of_squares(x, other);
                let numerator = if which == 0 { other } else { self.neg(x) };
                self.div(numerator, denominator)
            }
            ("asin" | "acos", _) => {
                let (below, above) = (self.sub(one, x), self.add(one, x));
                let product = self.mul(below, above);
                let (sign, root) = (
                    self.number(if name == "asin" { 1.0 } else { -1.0 }),
                    self.0.method("sqrt", product),
                );
                self.div(sign, root)
            }
            // Rounding, and the sign that `copysign` borrows, are flat.
            _ => zero,
        }
    }

    fn product_rule(&mut self, [a, b]: [Id; 2], [da, db]: [Id; 2]) -> Id {
        let (left, right) = (self.mul(da, b), self.mul(a, db));
        self.add(left, right)
    }

    /// σ(x) σ(-x), the slope of the sigmoid with no `1 - σ`.
    fn bell(&mut self, x: Id) -> Id {
        let negated = self.neg(x);
        let (rising, falling) = (self.0.method("sigmoid", x), self.0.method("sigmoid", negated));
        self.mul(rising, falling)
    }

    /// -1, 0 or 1.
    fn sign(&mut self, x: Id) -> Id {
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let (is_zero, unit) =
            (self.0.node(Op::Equal, &[x, zero]), self.0.node(Op::Method("copysign"), &[one, x]));
        self.0.node(Op::Select, &[is_zero, zero, unit])
    }

    fn sum_of_squares(&mut self, a: Id, b: Id) -> Id {
        let (a, b) = (self.mul(a, a), self.mul(b, b));
        self.add(a, b)
    }

    fn number(&mut self, value: f64) -> Id {
        self.0.number(value)
    }

    fn is_zero(&self, id: Id) -> bool {
        self.0.number_at(id) == Some(0.0)
    }

    fn neg(&mut self, a: Id) -> Id {
        self.0.node(Op::Neg, &[a])
    }

    fn add(&mut self, a: Id, b: Id) -> Id {
        match (self.is_zero(a), self.is_zero(b)) {
            (true, _) => b,
            (_, true) => a,
            _ => self.0.node(Op::Add, &[a, b]),
        }
    }

    fn sub(&mut self, a: Id, b: Id) -> Id {
        let negated = self.neg(b);
        self.add(a, negated)
    }

    fn mul(&mut self, a: Id, b: Id) -> Id {
        if self.is_zero(a) || self.is_zero(b) {
            self.number(0.0)
        } else {
            self.0.node(Op::Mul, &[a, b])
        }
    }

    fn scaled(&mut self, factor: f64, a: Id) -> Id {
        let factor = self.number(factor);
        self.mul(factor, a)
    }

    fn div(&mut self, a: Id, b: Id) -> Id {
        if self.is_zero(a) { a } else { self.0.node(Op::Div, &[a, b]) }
    }
}
