//! Expressions.

use quote::{ToTokens, format_ident};
use syn::{BinOp, Expr, ExprBinary, Lit, Member, UnOp};

use super::variables::MAX_ARRAY;
use super::{Read, Reader, Value, first_span, refuse, unsupported, unsupported_macro};
use crate::formula::graph::{Id, Kind, Op};

impl Reader<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Read<Value> {
        self.expression(expr, false)
    }

    /// A number or a condition.
    pub(super) fn single(&mut self, expr: &Expr) -> Read<Id> {
        match self.value(expr)? {
            Value::One(id) => Ok(self.copied(id)),
            _ if self.is_unreachable() => Ok(self.graph.node(Op::Zero, &[])),
            _ => refuse(expr, "expected one value, not a tuple or an array"),
        }
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Read<Id> {
        let id = self.single(expr)?;
        if self.graph[id].kind == Kind::Bool {
            return refuse(
                expr,
                "expected a number; a condition becomes one with `if c { 1.0 } else { 0.0 }`",
            );
        }
        Ok(id)
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Read<Id> {
        let id = self.single(expr)?;
        match self.graph[id].kind {
            Kind::Bool => Ok(id),
            Kind::Unknown => Ok(self.graph.typed(quote::quote!(bool), id)),
            _ => refuse(expr, "expected a condition, such as `x > 0.0`"),
        }
    }

    /// If `is_result`, the value of `expr` is that of the formula.
    pub(super) fn expression(&mut self, expr: &Expr, is_result: bool) -> Read<Value> {
        if let Some(total) = self.total_being_updated(expr) {
            return Ok(Value::One(total));
        }
        let value = match expr {
            Expr::Paren(inner) => return self.expression(&inner.expr, is_result),
            Expr::Group(inner) => return self.expression(&inner.expr, is_result),
            Expr::Block(inner) if inner.label.is_none() => {
                return self.block(&inner.block, is_result);
            }
            Expr::If(branches) => return self.if_else(branches, is_result),
            Expr::Return(exit) => return self.leave_formula(exit),
            Expr::Break(_) | Expr::Continue(_) => return self.leave_turn(expr),
            Expr::While(looped) => self.while_loop(Some(&looped.cond), &looped.body)?,
            Expr::Loop(looped) => self.while_loop(None, &looped.body)?,
            Expr::ForLoop(looped) => self.for_loop(looped)?,
            Expr::Assign(assignment) => self.assignment(&assignment.left, &assignment.right)?,
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Unary(unary) => self.unary(unary)?,
            Expr::Lit(literal) if let Some(id) = self.literal(&literal.lit)? => Value::One(id),
            Expr::Path(path) => match path.path.get_ident().and_then(|name| self.local(name)) {
                Some(value) => value,
                None if self.is_in_kernel() => Value::One(self.shared(expr)?),
                None => Value::One(self.constant(expr, false)),
            },
            Expr::Tuple(tuple) => self.values(&tuple.elems)?,
            Expr::Array(array) => self.values(&array.elems)?,
            Expr::Repeat(repeat) => {
                let (value, len) = (self.value(&repeat.expr)?, self.number(&repeat.len)?);
                match self.graph.whole_at(len).and_then(|len| usize::try_from(len).ok()) {
                    Some(len @ ..=MAX_ARRAY) => Value::Many(vec![value; len]),
                    _ => {
                        return refuse(
                            &repeat.len,
                            format_args!(
                                "an array's length here is a literal of at most {MAX_ARRAY}"
                            ),
                        );
                    }
                }
            }
            Expr::Cast(cast) => {
                let id = self.single(&cast.expr)?;
                self.graph.span = cast.as_token.span;
                Value::One(self.cast(id, cast.ty.to_token_stream())?)
            }
            Expr::MethodCall(call) => self.method_call(call)?,
            Expr::Call(call) => self.function_call(call)?,
            _ if self.is_in_kernel() && self.is_shared(expr) => Value::One(self.shared(expr)?),
            Expr::Index(indexed) => self.index(indexed)?,
            Expr::Field(syn::ExprField { base, member: Member::Unnamed(field), .. }) => {
                match self.value(base)? {
                    Value::Many(mut parts) if (field.index as usize) < parts.len() => {
                        parts.swap_remove(field.index as usize)
                    }
                    _ => return refuse(field, "only a tuple of the body's own has such a field"),
                }
            }
            Expr::Field(field) => {
                return refuse(
                    &field.member,
                    "a struct cannot differ from lane to lane; keep each field in an array of its own",
                );
            }
            Expr::Match(choice) => {
                return refuse(
                    &choice.match_token,
                    "`match` cannot be vectorised; write `if` and `else if`",
                );
            }
            Expr::Reference(reference) if reference.mutability.is_none() => {
                self.value(&reference.expr)?
            }
            Expr::Macro(call) => return unsupported_macro(&call.mac),
            other => return unsupported(other),
        };
        Ok(if is_result { self.with_given_derivatives(value) } else { value })
    }

    pub(super) fn values<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>) -> Read<Value> {
        parts.into_iter().map(|part| self.value(part)).collect::<Read<_>>().map(Value::Many)
    }

    pub(super) fn cast(&mut self, id: Id, ty: proc_macro2::TokenStream) -> Read<Id> {
        if self.graph.is_formula && ty.to_string() == "f32" {
            return refuse(&ty, "a formula has one float type, chosen by its arrays; write `f64`");
        }
        Ok(self.graph.cast(ty, id))
    }

    fn literal(&mut self, literal: &Lit) -> Read<Option<Id>> {
        let (op, suffix) = match literal {
            Lit::Float(number) => {
                (Op::Number(number.base10_parse::<f64>()?.to_bits()), number.suffix())
            }
            Lit::Int(number) if number.suffix().starts_with('f') => {
                (Op::Number(number.base10_parse::<f64>()?.to_bits()), number.suffix())
            }
            Lit::Int(number) => (Op::Whole(number.base10_parse()?), number.suffix()),
            Lit::Byte(byte) => (Op::Whole(byte.value().into()), "u8"),
            Lit::Bool(truth) => (Op::Truth(truth.value), ""),
            _ => return Ok(None),
        };
        let id = self.graph.node(op, &[]);
        Ok(Some(if suffix.is_empty() {
            id
        } else {
            self.graph.typed(format_ident!("{suffix}").into_token_stream(), id)
        }))
    }

    fn unary(&mut self, unary: &syn::ExprUnary) -> Read<Value> {
        let (op, operand) = match unary.op {
            UnOp::Neg(_) => (Op::Neg, self.number(&unary.expr)?),
            UnOp::Not(_) => (Op::Not, self.single(&unary.expr)?),
            // An element of an array of the body's own is its value, never a reference.
            UnOp::Deref(_) if !self.is_in_kernel() || self.mentions_local(&unary.expr) => {
                return self.value(&unary.expr);
            }
            UnOp::Deref(_) => return self.shared(&Expr::Unary(unary.clone())).map(Value::One),
            _ => return unsupported(&unary.op),
        };
        self.graph.span = first_span(&unary.op);
        Ok(Value::One(match (op, self.graph[operand].op) {
            (Op::Neg, Op::Whole(value)) => self.graph.node(Op::Whole(-value), &[]),
            // As one literal, so that `-128_i8` is in range.
            (Op::Neg, ty @ Op::Typed(_)) if let Some(value) = self.graph.whole_at(operand) => {
                let negated = self.graph.node(Op::Whole(-value), &[]);
                self.graph.node(ty, &[negated])
            }
            _ => self.graph.node(op, &[operand]),
        }))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Read<Value> {
        use BinOp::*;
        let (op, assigns) = match binary.op {
            And(_) | Or(_) => return self.short_circuit(binary).map(Value::One),
            Add(_) => (Op::Add, false),
            Sub(_) => (Op::Sub, false),
            Mul(_) => (Op::Mul, false),
            Div(_) => (Op::Div, false),
            Rem(_) => (Op::Rem, false),
            BitAnd(_) => (Op::And, false),
            BitOr(_) => (Op::Or, false),
            BitXor(_) => (Op::Xor, false),
            Shl(_) => (Op::Shl, false),
            Shr(_) => (Op::Shr, false),
            Lt(_) | Gt(_) => (Op::Less, false),
            Le(_) | Ge(_) => (Op::LessEqual, false),
            Eq(_) | Ne(_) => (Op::Equal, false),
            AddAssign(_) => (Op::Add, true),
            SubAssign(_) => (Op::Sub, true),
            MulAssign(_) => (Op::Mul, true),
            DivAssign(_) => (Op::Div, true),
            RemAssign(_) => (Op::Rem, true),
            BitAndAssign(_) => (Op::And, true),
            BitOrAssign(_) => (Op::Or, true),
            BitXorAssign(_) => (Op::Xor, true),
            ShlAssign(_) => (Op::Shl, true),
            ShrAssign(_) => (Op::Shr, true),
            _ => return unsupported(&binary.op),
        };
        let evaluate = |this: &mut Self| this.operation(op, binary);
        if !assigns {
            return evaluate(self).map(Value::One);
        }
        if self.is_outside_variable(&binary.left) {
            self.reduce(&binary.left, evaluate)?;
        } else {
            let result = evaluate(self)?;
            self.assign(&binary.left, Value::One(result))?;
        }
        Ok(Value::UNIT)
    }

    fn operation(&mut self, op: Op, binary: &ExprBinary) -> Read<Id> {
        let takes_conditions = matches!(op, Op::And | Op::Or | Op::Xor | Op::Equal);
        let read = if takes_conditions { Self::single } else { Self::number };
        let mut operands = [read(self, &binary.left)?, read(self, &binary.right)?];
        let kinds = operands.map(|id| self.graph[id].kind);
        if kinds.contains(&Kind::Float) && kinds.contains(&Kind::Integer) {
            let integer = if kinds[0] == Kind::Integer { &binary.left } else { &binary.right };
            return refuse(
                integer,
                "this is an integer beside a float; write it as `2.0`, or cast it with `as`",
            );
        }
        if matches!(binary.op, BinOp::Gt(_) | BinOp::Ge(_)) {
            operands.reverse();
        }
        self.graph.span = first_span(&binary.op);
        let result = self.arithmetic(op, operands);
        Ok(if matches!(binary.op, BinOp::Ne(_)) {
            self.graph.node(Op::Not, &[result])
        } else {
            result
        })
    }

    /// Integer literals are folded, so that an unrolled loop's indices are literals too.
    pub(super) fn arithmetic(&mut self, op: Op, operands: [Id; 2]) -> Id {
        if let [Some(a), Some(b)] = operands.map(|id| self.graph.whole_at(id)) {
            let folded = match op {
                Op::Add => a.checked_add(b),
                Op::Sub => a.checked_sub(b),
                Op::Mul => a.checked_mul(b),
                Op::Div => a.checked_div(b),
                Op::Rem => a.checked_rem(b),
                _ => None,
            };
            // Any other result may be out of range for the type, in a branch that is never taken.
            if let Some(folded) =
                folded.filter(|folded| (a.min(b).min(0)..=a.max(b).max(127)).contains(folded))
            {
                let literal = self.graph.node(Op::Whole(folded), &[]);
                return operands.iter().fold(literal, |id, &operand| self.typed_as(id, operand));
            }
        }
        if matches!(op, Op::Div | Op::Rem) {
            let lanes = self.lanes();
            return self.graph.divide(op, operands, lanes);
        }
        self.graph.node(op, &operands)
    }

    /// `&&` and `||`: the right side loads and panics only for the lanes that reach it.
    fn short_circuit(&mut self, binary: &ExprBinary) -> Read<Id> {
        let (left, is_and) = (self.condition(&binary.left)?, matches!(binary.op, BinOp::And(_)));
        let mut right = left;
        let mut read = |this: &mut Self| {
            right = this.condition(&binary.right)?;
            Ok(Value::UNIT)
        };
        if self.total_being_updated(&binary.left).is_some() {
            read(self)?;
        } else {
            let goes_on = if is_and { left } else { self.graph.node(Op::Not, &[left]) };
            self.branch(goes_on, read, |_| Ok(Value::UNIT))?;
        }
        Ok(self.graph.node(if is_and { Op::And } else { Op::Or }, &[left, right]))
    }

    fn assignment(&mut self, place: &Expr, value: &Expr) -> Read<Value> {
        if self.is_outside_variable(place) {
            self.reduce(place, |this| this.single(value))?;
        } else {
            let value = self.value(value)?;
            if !self.is_unreachable() {
                self.assign(place, value)?;
            }
        }
        Ok(Value::UNIT)
    }
}
