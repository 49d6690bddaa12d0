//! Reads the body of a formula into the graph.

use std::collections::HashMap;

use proc_macro2::Ident;
use quote::ToTokens;
use syn::{BinOp, Block, Error, Expr, ExprIf, Lit, Macro, Pat, Result, Stmt, UnOp};

use super::graph::{Graph, Id, Op};
use super::methods::{self, METHODS};

const ALLOWED: &str =
    "a formula has `let`, `+ - * /`, comparisons, `if`/`else`, constants and float methods";

/// A formula's result. A derivative is present where the formula spelled it out.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub(super) value: Id,
    pub(super) gradient: Option<Id>,
    pub(super) hessian: Option<Id>,
}

/// What an expression gives: a number or a condition, or a tuple of them.
type Value = Vec<Id>;

pub(super) struct Parser<'a> {
    pub(super) graph: &'a mut Graph,
    pub(super) scope: HashMap<String, Value>,
    /// The input that `gradient!` and `hessian!` refer to, in a loss.
    pub(super) variable: Option<Id>,
}

impl Parser<'_> {
    /// Reads a block whose value is the formula's. `given` holds the enclosing blocks' derivatives.
    pub(super) fn result(&mut self, block: &Block, mut given: [Option<Id>; 2]) -> Result<Terms> {
        let outer = self.scope.clone();
        let terms = match self.statements(block, Some(&mut given))? {
            Expr::If(branches) => self.branch_results(branches, given),
            Expr::Block(inner) => self.result(&inner.block, given),
            last => Ok(Terms { value: self.number(last)?, gradient: given[0], hessian: given[1] }),
        };
        self.scope = outer;
        terms
    }

    fn branch_results(&mut self, branches: &ExprIf, given: [Option<Id>; 2]) -> Result<Terms> {
        let condition = self.condition(&branches.cond)?;
        let mut yes = self.result(&branches.then_branch, given)?;
        let mut no = match otherwise(branches)? {
            Expr::If(more) => self.branch_results(more, given)?,
            Expr::Block(last) => self.result(&last.block, given)?,
            other => return Err(unsupported(other)),
        };
        if let Some(variable) = self
            .variable
            .filter(|_| [yes, no].iter().any(|terms| terms.gradient.or(terms.hessian).is_some()))
        {
            for terms in [&mut yes, &mut no] {
                let [_, gradient, hessian] = terms.complete(self.graph, variable);
                (terms.gradient, terms.hessian) = (Some(gradient), Some(hessian));
            }
        }
        let mut select = |yes, no| self.graph.node(Op::Select, &[condition, yes, no]);
        Ok(Terms {
            value: select(yes.value, no.value),
            gradient: yes.gradient.zip(no.gradient).map(|(yes, no)| select(yes, no)),
            hessian: yes.hessian.zip(no.hessian).map(|(yes, no)| select(yes, no)),
        })
    }

    /// Binds the `let`s of `block` and returns its last expression.
    fn statements<'b>(
        &mut self,
        block: &'b Block,
        mut given: Option<&mut [Option<Id>; 2]>,
    ) -> Result<&'b Expr> {
        let mut is_given_here = [false; 2];
        for (at, statement) in block.stmts.iter().enumerate() {
            match statement {
                Stmt::Expr(last, None) if at + 1 == block.stmts.len() => return Ok(last),
                Stmt::Local(syn::Local { pat, init: Some(init), .. }) if init.diverge.is_none() => {
                    let value = self.value(&init.expr)?;
                    self.bind(pat, &value)?;
                }
                Stmt::Macro(syn::StmtMacro { mac, .. }) if derivative_order(mac).is_some() => {
                    let order = usize::from(derivative_order(mac) == Some(2));
                    let refuse = |why: &str| Err(Error::new_spanned(&mac.path, why));
                    match &mut given {
                        _ if self.variable.is_none() => {
                            return refuse("only a `#[loss]` has derivatives; remove this line");
                        }
                        _ if is_given_here[order] => {
                            return refuse("this block already has this derivative; remove one");
                        }
                        None => {
                            return refuse(
                                "a derivative belongs in a block whose value is the loss; move it there",
                            );
                        }
                        Some(given) => given[order] = Some(self.number(&mac.parse_body()?)?),
                    }
                    is_given_here[order] = true;
                }
                Stmt::Expr(expr, Some(semicolon)) if at + 1 == block.stmts.len() => {
                    self.value(expr)?;
                    return Err(Error::new_spanned(
                        semicolon,
                        "a formula ends in its value; remove this `;`",
                    ));
                }
                Stmt::Expr(expr, _) => {
                    self.value(expr)?;
                    return Err(Error::new_spanned(
                        expr,
                        "this value is not used; bind it with `let`",
                    ));
                }
                other => return Err(unsupported(other)),
            }
        }
        Err(Error::new(block.brace_token.span.close(), "a formula's block ends in its value"))
    }

    fn bind(&mut self, pattern: &Pat, value: &[Id]) -> Result<()> {
        match pattern {
            Pat::Ident(syn::PatIdent { mutability: Some(keyword), .. }) => Err(Error::new_spanned(
                keyword,
                "nothing changes in a formula; remove `mut` and bind the new value with another `let`",
            )),
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                self.scope.insert(name.ident.to_string(), value.to_vec());
                Ok(())
            }
            Pat::Wild(_) => Ok(()),
            Pat::Type(typed) => self.bind(&typed.pat, value),
            Pat::Tuple(parts) if parts.elems.len() == value.len() => {
                parts.elems.iter().zip(value).try_for_each(|(part, &id)| self.bind(part, &[id]))
            }
            _ => Err(Error::new_spanned(
                pattern,
                "a formula's `let` binds a name, or a flat tuple of as many names as values",
            )),
        }
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Result<Id> {
        match self.value(expr)?[..] {
            [id] if !self.graph.is_condition(id) => Ok(id),
            _ => Err(Error::new_spanned(
                expr,
                "expected a number; a condition becomes one with `if c { 1.0 } else { 0.0 }`",
            )),
        }
    }

    fn condition(&mut self, expr: &Expr) -> Result<Id> {
        match self.value(expr)?[..] {
            [id] if self.graph.is_condition(id) => Ok(id),
            _ => Err(Error::new_spanned(expr, "expected a condition, such as `x > 0.0`")),
        }
    }

    fn value(&mut self, expr: &Expr) -> Result<Value> {
        let single = match expr {
            Expr::Paren(inner) => return self.value(&inner.expr),
            Expr::Group(inner) => return self.value(&inner.expr),
            Expr::Block(inner) if inner.label.is_none() => return self.block(&inner.block),
            Expr::If(branches) => return self.select(branches),
            Expr::Tuple(parts) if parts.elems.len() > 1 => {
                return parts.elems.iter().map(|part| self.number(part)).collect();
            }
            Expr::Path(path) => {
                let local =
                    path.path.get_ident().and_then(|name| self.scope.get(&name.to_string()));
                return Ok(local
                    .cloned()
                    .unwrap_or_else(|| vec![self.graph.symbol(path.to_token_stream())]));
            }
            Expr::Lit(literal) => self.literal(&literal.lit),
            Expr::Unary(unary) => match unary.op {
                UnOp::Neg(_) => {
                    self.number(&unary.expr).map(|operand| self.graph.node(Op::Neg, &[operand]))
                }
                UnOp::Not(_) => {
                    self.condition(&unary.expr).map(|operand| self.graph.node(Op::Not, &[operand]))
                }
                _ => Err(unsupported(&unary.op)),
            },
            Expr::Binary(binary) => self.binary(binary),
            Expr::MethodCall(call) => self
                .call(&call.method, std::iter::once(&*call.receiver).chain(&call.args).collect()),
            Expr::Call(call) => self.call(function_name(&call.func)?, call.args.iter().collect()),
            Expr::Cast(cast) => Err(Error::new_spanned(
                cast.as_token,
                "a formula has one float type, chosen by its arrays; remove the cast",
            )),
            Expr::Return(exit) => Err(Error::new_spanned(
                exit.return_token,
                "a formula has no `return`; use `if`/`else` as its value",
            )),
            other => Err(unsupported(other)),
        };
        Ok(vec![single?])
    }

    fn block(&mut self, block: &Block) -> Result<Value> {
        let outer = self.scope.clone();
        let value = self.statements(block, None).and_then(|last| self.value(last));
        self.scope = outer;
        value
    }

    fn select(&mut self, branches: &ExprIf) -> Result<Value> {
        let condition = self.condition(&branches.cond)?;
        let yes = self.block(&branches.then_branch)?;
        let no = self.value(otherwise(branches)?)?;
        if yes.len() != no.len() || yes.iter().chain(&no).any(|&id| self.graph.is_condition(id)) {
            return Err(Error::new_spanned(
                branches.if_token,
                "both branches give a number, or tuples of one length; join conditions with `&&` and `||`",
            ));
        }
        Ok(yes
            .into_iter()
            .zip(no)
            .map(|(yes, no)| self.graph.node(Op::Select, &[condition, yes, no]))
            .collect())
    }

    fn literal(&mut self, literal: &Lit) -> Result<Id> {
        match literal {
            Lit::Float(number) => Ok(self.graph.number(number.base10_parse()?)),
            Lit::Int(number) if number.suffix() == "f64" => {
                Ok(self.graph.number(number.base10_parse()?))
            }
            Lit::Int(number) => Err(Error::new_spanned(
                number,
                format!("a formula's numbers are floats; write `{}.0`", number.base10_digits()),
            )),
            Lit::Bool(truth) => Ok(self.graph.node(Op::Truth(truth.value), &[])),
            other => Err(unsupported(other)),
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Id> {
        let op = match binary.op {
            BinOp::Add(_) => Op::Add,
            BinOp::Sub(_) => Op::Sub,
            BinOp::Mul(_) => Op::Mul,
            BinOp::Div(_) => Op::Div,
            BinOp::Lt(_) | BinOp::Gt(_) => Op::Less,
            BinOp::Le(_) | BinOp::Ge(_) => Op::LessEqual,
            BinOp::Eq(_) | BinOp::Ne(_) => Op::Equal,
            BinOp::And(_) | BinOp::BitAnd(_) => Op::And,
            BinOp::Or(_) | BinOp::BitOr(_) => Op::Or,
            _ => return Err(unsupported(&binary.op)),
        };
        let operand = if matches!(op, Op::And | Op::Or) { Self::condition } else { Self::number };
        let mut operands = [operand(self, &binary.left)?, operand(self, &binary.right)?];
        if matches!(binary.op, BinOp::Gt(_) | BinOp::Ge(_)) {
            operands.reverse();
        }
        let result = self.graph.node(op, &operands);
        Ok(if matches!(binary.op, BinOp::Ne(_)) {
            self.graph.node(Op::Not, &[result])
        } else {
            result
        })
    }

    fn call(&mut self, name: &Ident, arguments: Vec<&Expr>) -> Result<Id> {
        let Some(method) = methods::find(&name.to_string()) else {
            let known: Vec<&str> = METHODS.iter().map(|method| method.name).collect();
            return Err(Error::new(
                name.span(),
                format!("a formula cannot call `{name}`; it can call {}", known.join(", ")),
            ));
        };
        if arguments.len() != method.arguments + 1 {
            let example = ["", "a", "a, b"][method.arguments];
            return Err(Error::new(
                name.span(),
                format!("wrong number of arguments; write `x.{name}({example})`"),
            ));
        }
        if method.name == "powi" {
            let exponent = arguments[1]
                .to_token_stream()
                .to_string()
                .replace([' ', '_'], "")
                .trim_end_matches("i32")
                .parse::<i16>();
            let message =
                "`powi` takes a small integer literal here; for any other exponent use `powf`";
            let exponent = exponent.map_err(|_| Error::new_spanned(arguments[1], message))?;
            return self
                .number(arguments[0])
                .map(|base| self.graph.node(Op::Powi(exponent.into()), &[base]));
        }
        let operands = arguments
            .into_iter()
            .map(|argument| self.number(argument))
            .collect::<Result<Vec<Id>>>()?;
        let graph = &mut *self.graph;
        Ok(match (method.name, &operands[..]) {
            ("recip", &[x]) => graph.node(Op::Powi(-1), &[x]),
            ("powf", &[x, power]) if graph.number_at(power) == Some(2.0) => {
                graph.node(Op::Powi(2), &[x])
            }
            ("signum", &[x]) => {
                let one = graph.number(1.0);
                graph.node(Op::Method("copysign"), &[one, x])
            }
            ("clamp", &[x, low, high]) => {
                let raised = graph.node(Op::Method("max"), &[x, low]);
                graph.node(Op::Method("min"), &[raised, high])
            }
            ("is_finite", &[x]) => {
                let operands = [graph.method("abs", x), graph.number(f64::INFINITY)];
                graph.node(Op::Less, &operands)
            }
            _ => graph.node(Op::Method(method.name), &operands),
        })
    }
}

/// 1 for `gradient!`, 2 for `hessian!`.
pub(super) fn derivative_order(call: &Macro) -> Option<u8> {
    [("gradient", 1), ("hessian", 2)]
        .into_iter()
        .find(|(name, _)| call.path.is_ident(name))
        .map(|(_, order)| order)
}

/// The name in `softplus(x)` or `f64::exp(x)`.
fn function_name(function: &Expr) -> Result<&Ident> {
    match function {
        Expr::Path(path) => path.path.segments.last().map(|segment| &segment.ident),
        _ => None,
    }
    .ok_or_else(|| unsupported(function))
}

fn otherwise(branches: &ExprIf) -> Result<&Expr> {
    let missing = || Error::new_spanned(branches.if_token, "an `if` in a formula needs an `else`");
    branches.else_branch.as_ref().map(|(_, branch)| &**branch).ok_or_else(missing)
}

fn unsupported(code: &impl ToTokens) -> Error {
    let first = code.to_token_stream().into_iter().next();
    let span =
        first.as_ref().map_or_else(proc_macro2::Span::call_site, proc_macro2::TokenTree::span);
    Error::new(span, format!("this is not supported here; {ALLOWED}"))
}
