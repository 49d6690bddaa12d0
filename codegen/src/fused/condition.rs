//! Conditions on types, such as `F == f32 && F::bits < 64`, decided while stamping.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, Lit};

use super::substitute::{Place, Substitution};
use crate::set::bits;
use crate::tokens::{compact, find, group, is_punct, regroup, starts_with, stream, trees};

pub(super) enum Condition {
    Known(bool),
    /// What is left for run time.
    Open(TokenStream),
}

impl ToTokens for Condition {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Known(answer) => answer.to_tokens(tokens),
            Self::Open(code) => code.to_tokens(tokens),
        }
    }
}

impl Substitution<'_> {
    pub(super) fn condition(&mut self, tokens: &[TokenTree]) -> Condition {
        for (symbol, decisive) in [('|', true), ('&', false)] {
            let Some(at) = find(tokens, [symbol; 2]).filter(|&at| at > 0) else { continue };
            let operator = stream(&tokens[at..at + 2]);
            return match self.condition(&tokens[..at]) {
                Condition::Known(answer) if answer == decisive => Condition::Known(answer),
                Condition::Known(_) => self.condition(&tokens[at + 2..]),
                // The left side may have effects, so it runs whatever the right side says.
                Condition::Open(left) => match self.condition(&tokens[at + 2..]) {
                    Condition::Known(answer) if answer != decisive => Condition::Open(left),
                    right => Condition::Open(quote!(#left #operator #right)),
                },
            };
        }
        let (is_negated, operand) =
            if is_punct(tokens.first(), '!') { (true, &tokens[1..]) } else { (false, tokens) };
        if let (Some(inner), 1) = (group(operand.first(), Delimiter::Parenthesis), operand.len()) {
            return match self.condition(&trees(inner.stream())) {
                Condition::Known(answer) => Condition::Known(answer != is_negated),
                Condition::Open(code) => Condition::Open(
                    tokens[..tokens.len() - 1]
                        .iter()
                        .cloned()
                        .chain([regroup(inner, code)])
                        .collect(),
                ),
            };
        }
        match self
            .type_test(tokens)
            .or_else(|| self.column_test(operand).map(|answer| answer != is_negated))
        {
            Some(answer) => {
                self.has_pruned = true;
                Condition::Known(answer)
            }
            None => Condition::Open(self.list(tokens, Place::Code)),
        }
    }

    /// `F == f32` or `f32 != F`.
    fn type_test(&mut self, tokens: &[TokenTree]) -> Option<bool> {
        let equal = find(tokens, ['=', '=']);
        let at = equal.or_else(|| find(tokens, ['!', '=']))?;
        let (left, right) = (&tokens[..at], &tokens[at + 2..]);
        Some(self.is_type(left, right).or_else(|| self.is_type(right, left))? == equal.is_some())
    }

    /// Whether `axis` is bound to `ty`, if it is an axis at all.
    pub(super) fn is_type(&mut self, axis: &[TokenTree], ty: &[TokenTree]) -> Option<bool> {
        let binding = self.binding(&stream(axis).to_string())?;
        let (written, substituted) = (stream(ty), self.list(ty, Place::Code));
        // A misspelt member would silently never match.
        if written.to_string() == substituted.to_string() && !is_primitive(&written.to_string()) {
            self.errors.keep(binding.axis.member(&written));
        }
        Some(binding.member.is(substituted))
    }

    /// `F::SIGNED`, `F::bits < 64` or `F::Acc == f64`.
    fn column_test(&mut self, tokens: &[TokenTree]) -> Option<bool> {
        self.binding(&tokens.first()?.to_string())
            .filter(|_| starts_with(&tokens[1..], [':', ':']))?;
        let test = match syn::parse2(self.list(tokens, Place::Code)).ok()? {
            Expr::Lit(syn::ExprLit { lit: Lit::Bool(flag), .. }) => return Some(flag.value),
            Expr::Binary(test) => test,
            _ => return None,
        };
        let [left, right] = [&test.left, &test.right].map(|side| compact(side.to_token_stream()));
        let order = match (left.parse::<i128>(), right.parse::<i128>()) {
            (Ok(left), Ok(right)) => left.cmp(&right),
            _ if [&left, &right]
                .iter()
                .all(|side| is_primitive(side) || side.starts_with('"') && side.ends_with('"')) =>
            {
                left.cmp(&right)
            }
            _ => return None,
        };
        match test.op {
            BinOp::Eq(_) => Some(order.is_eq()),
            BinOp::Ne(_) => Some(order.is_ne()),
            BinOp::Lt(_) => Some(order.is_lt()),
            BinOp::Le(_) => Some(order.is_le()),
            BinOp::Gt(_) => Some(order.is_gt()),
            BinOp::Ge(_) => Some(order.is_ge()),
            _ => None,
        }
    }
}

fn is_primitive(name: &str) -> bool {
    bits(name).is_some() || ["usize", "isize", "bool", "char"].contains(&name)
}
