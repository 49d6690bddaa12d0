//! Blocks, branches, and the ways out of a body.

use quote::quote;
use syn::{Block, Expr, ExprIf, ExprReturn, Item, Macro, Stmt};

use super::{Exit, Read, Reader, Value, bare, refuse, unsupported, unsupported_macro};
use crate::formula::graph::{Id, Op};

const ENDS_ALL_LANES: &str = "iterations of a `lanes` loop run together, so one cannot end the loop; set a flag, as in `found |= x[i] < 0.0`, and test it afterwards, or use a plain loop";

impl Reader<'_> {
    /// If `is_result`, the block's value is that of the formula.
    pub(super) fn block(&mut self, block: &Block, is_result: bool) -> Read<Value> {
        let given = self.frame.given.clone();
        let value = self.scoped(|this| this.statements(&block.stmts, is_result));
        self.frame.given = given;
        value
    }

    fn statements(&mut self, statements: &[Stmt], is_result: bool) -> Read<Value> {
        let returns = matches!(statements.last(), Some(Stmt::Expr(Expr::Return(_), _)));
        let mut is_given_here = [false; 2];
        // An item is in scope in the whole of its block.
        for statement in statements {
            if let Stmt::Item(Item::Const(constant)) = statement {
                let (name, ty, value) =
                    (&constant.ident, &constant.ty, self.value(&constant.expr)?);
                let value = self.with_type(value, ty);
                self.bind(&syn::parse_quote!(#name), value)?;
            }
        }
        for (at, statement) in statements.iter().enumerate() {
            if self.is_unreachable() {
                break;
            }
            self.check_size(self.graph.span)?;
            match statement {
                Stmt::Expr(last, None) if at + 1 == statements.len() => {
                    return self.expression(last, is_result);
                }
                Stmt::Expr(expr, _) => {
                    if self.value(expr)? != Value::UNIT && !self.is_unreachable() {
                        let is_last = is_result && at + 1 == statements.len();
                        let advice = if is_last {
                            "remove the `;` after it"
                        } else {
                            "bind it with `let`, or take it out"
                        };
                        return refuse(expr, format_args!("this value is not used; {advice}"));
                    }
                }
                Stmt::Local(syn::Local { pat, init: Some(init), .. }) if init.diverge.is_none() => {
                    let value = self.value(&init.expr)?;
                    if !self.is_unreachable() {
                        self.bind(pat, value)?;
                    }
                }
                Stmt::Local(syn::Local { pat, init: None, .. }) => {
                    let zero = self.graph.node(Op::Zero, &[]);
                    self.bind(pat, Value::One(zero))?;
                }
                Stmt::Item(Item::Const(_)) => {}
                Stmt::Macro(syn::StmtMacro { mac, .. })
                    if let Some(order) = derivative_order(mac) =>
                {
                    if !is_result && !returns {
                        return refuse(
                            &mac.path,
                            "a derivative belongs in a block whose value is the loss; move it there",
                        );
                    }
                    if std::mem::replace(&mut is_given_here[order], true) {
                        return refuse(
                            &mac.path,
                            "this block already has this derivative; remove one",
                        );
                    }
                    self.give_derivative(mac, order)?;
                }
                Stmt::Macro(call) => return unsupported_macro(&call.mac),
                other => return unsupported(other),
            }
        }
        Ok(Value::UNIT)
    }

    fn give_derivative(&mut self, call: &Macro, order: usize) -> Read<()> {
        let terms = self.value(&call.parse_body()?)?.leaves();
        match &mut self.frame.given {
            None => {
                refuse(&call.path, "only a `#[loss]` spells out its derivatives; remove this line")
            }
            Some(_) if terms.len() != self.predictions => refuse(
                &call.path,
                "this takes one number for each raw prediction, in an array if there are several",
            ),
            Some(given) => {
                given[order] = Some(terms);
                Ok(())
            }
        }
    }

    /// The result of a formula, with the derivatives that hold for it.
    pub(super) fn with_given_derivatives(&mut self, value: Value) -> Value {
        let (Value::One(mut id), Some(given)) = (value.clone(), &self.frame.given) else {
            return value;
        };
        for (op, terms) in [Op::Sloped, Op::Curved].into_iter().zip(given) {
            if let Some(terms) = terms {
                id = self.graph.node(op, &[&[id][..], terms].concat());
            }
        }
        Value::One(id)
    }

    pub(super) fn if_else(&mut self, branches: &ExprIf, is_result: bool) -> Read<Value> {
        if self.try_record(branches)? {
            return Ok(Value::UNIT);
        }
        let mut matched = None;
        let condition = match bare(&branches.cond) {
            Expr::Let(test) if self.is_in_kernel() && self.is_shared(&test.expr) => {
                let (pattern, value) = (&test.pat, self.shared(&test.expr)?);
                matched = Some((pattern, value));
                let test = self.guarded(
                    quote!(::core::matches!(__matched, #pattern)),
                    vec![("__matched".into(), value)],
                );
                self.graph.typed(quote!(bool), test)
            }
            other => self.condition(other)?,
        };
        let yes = |this: &mut Self| {
            this.scoped(|this| {
                if let Some((pattern, value)) = matched {
                    this.bind_shared(pattern, value)?;
                }
                this.block(&branches.then_branch, is_result)
            })
        };
        let no = |this: &mut Self| match &branches.else_branch {
            Some((_, otherwise)) => this.expression(otherwise, is_result),
            None => Ok(Value::UNIT),
        };
        match self.branch(condition, yes, no)? {
            Some(value) => Ok(value),
            None if branches.else_branch.is_none() => {
                refuse(&branches.if_token, "an `if` that has a value needs an `else`")
            }
            None => refuse(&branches.if_token, "both branches must give the same number of values"),
        }
    }

    /// Runs both sides and joins them. `None` if their values differ in shape.
    pub(super) fn branch(
        &mut self,
        condition: Id,
        yes: impl FnOnce(&mut Self) -> Read<Value>,
        no: impl FnOnce(&mut Self) -> Read<Value>,
    ) -> Read<Option<Value>> {
        if let Some(truth) = self.graph.truth_at(condition) {
            return if truth { yes(self) } else { no(self) }.map(Some);
        }
        let (path, before, exits, span) =
            (self.path, self.slots.clone(), self.exits.len(), self.graph[condition].span);
        self.path = self.graph.node(Op::And, &[path, condition]);
        let yes = yes(self)?;
        let (has_left, yes_path, yes_slots) =
            (self.is_unreachable(), self.path, std::mem::replace(&mut self.slots, before));
        let opposite = self.graph.node(Op::Not, &[condition]);
        self.path = self.graph.node(Op::And, &[path, opposite]);
        let no = no(self)?;
        self.graph.span = span;
        let value = if has_left {
            Some(no)
        } else if self.is_unreachable() {
            self.slots = yes_slots;
            Some(yes)
        } else {
            self.merge_slots(condition, &yes_slots);
            yes.has_shape_of(&no).then(|| self.select(condition, &yes, &no))
        };
        self.path = if self.exits.len() == exits {
            path
        } else {
            self.graph.node(Op::Or, &[yes_path, self.path])
        };
        Ok(value)
    }

    /// Takes each slot from `others` where `condition` holds.
    pub(super) fn merge_slots(&mut self, condition: Id, others: &[Id]) {
        for (slot, &other) in others.iter().enumerate().take(self.slots.len()) {
            if other != self.slots[slot] {
                self.slots[slot] = self
                    .select(condition, &Value::One(other), &Value::One(self.slots[slot]))
                    .leaves()[0];
            }
        }
    }

    /// Brings back the lanes that left by the exits that `is_over` picks.
    pub(super) fn rejoin(&mut self, is_over: impl Fn(&Exit) -> bool) {
        let over: Vec<Exit> = self.exits.extract_if(.., |exit| is_over(exit)).collect();
        for exit in over.into_iter().rev() {
            let when = if self.is_unreachable() { self.graph.truth(true) } else { exit.when };
            self.merge_slots(when, &exit.slots);
            self.path = self.graph.node(Op::Or, &[self.path, exit.when]);
        }
    }

    /// Runs a call or a loop, within which conditions start afresh. Every lane comes out of it.
    pub(super) fn enclosed<T>(&mut self, body: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let outer = (self.entered, self.path, std::mem::take(&mut self.exits));
        (self.entered, self.path) = (self.lanes(), self.graph.truth(true));
        let result = body(self)?;
        (self.entered, self.path, self.exits) = outer;
        Ok(result)
    }

    pub(super) fn exit(&mut self, is_continue: bool, is_return: bool) -> Read<Value> {
        self.exits.push(Exit {
            is_continue,
            is_return,
            when: self.path,
            slots: self.slots.clone(),
        });
        self.path = self.graph.truth(false);
        Ok(Value::UNIT)
    }

    pub(super) fn leave_formula(&mut self, exit: &ExprReturn) -> Read<Value> {
        let (Some(value), Some((slots, has_returned))) = (&exit.expr, self.frame.result.clone())
        else {
            let no_value = "a formula returns a value; write it after `return`";
            return refuse(exit, if self.is_in_kernel() { ENDS_ALL_LANES } else { no_value });
        };
        let result = self.expression(value, true)?;
        self.set_result(&slots, &result, value)?;
        self.slots[has_returned] = self.graph.truth(true);
        self.exit(false, true)
    }

    pub(super) fn set_result(
        &mut self,
        slots: &Value,
        result: &Value,
        source: &impl quote::ToTokens,
    ) -> Read<()> {
        if self.is_unreachable() {
            return Ok(());
        }
        if !slots.has_shape_of(result) {
            return refuse(
                source,
                "this does not give what the formula returns; end it in a value of the type after `->`",
            );
        }
        for (slot, id) in slots.leaves().into_iter().zip(result.leaves()) {
            self.slots[slot] = id;
        }
        Ok(())
    }

    pub(super) fn leave_turn(&mut self, exit: &Expr) -> Read<Value> {
        match exit {
            Expr::Continue(syn::ExprContinue { label: None, .. }) => self.exit(true, false),
            Expr::Break(_) if self.frame.loops == 0 => refuse(exit, ENDS_ALL_LANES),
            Expr::Break(syn::ExprBreak { label: None, expr: None, .. }) => self.exit(false, false),
            _ => refuse(
                exit,
                "a `break` or `continue` with a label or a value cannot be vectorised; set a variable, and leave the innermost loop",
            ),
        }
    }
}

/// 0 for `gradient!`, 1 for `hessian!`.
fn derivative_order(call: &Macro) -> Option<usize> {
    ["gradient", "hessian"].iter().position(|name| call.path.is_ident(name))
}
