//! Removes the branches of `if F == f32` and `match F` that a copy does not take.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Error, ExprMatch};

use super::condition::Condition;
use super::substitute::{Place, Substitution, inline_error};
use crate::tokens::{is_block, is_punct, is_word, regroup, starts_with, stream, trees};

impl Substitution<'_> {
    /// Rewrites the `if` or `match` that starts `tokens`, and says how many tokens it had.
    pub(super) fn prune(&mut self, tokens: &[TokenTree]) -> Option<(TokenStream, usize)> {
        if is_word(tokens.first(), "match") {
            return self.prune_match(tokens);
        }
        if !is_word(tokens.first(), "if") {
            return None;
        }
        let end = condition_end(tokens)?;
        let (keyword, condition) = (&tokens[0], self.condition(&tokens[1..end]));
        // A match guard has no branches of its own.
        let (&Condition::Known(is_taken), true) = (&condition, is_block(&tokens[end])) else {
            return Some((quote!(#keyword #condition), end));
        };
        if is_taken {
            Some((self.list(&tokens[end..=end], Place::Code), chain_end(tokens)))
        } else if is_word(tokens.get(end + 1), "else") {
            Some((TokenStream::new(), end + 2))
        } else {
            Some((quote!({}), end + 1))
        }
    }

    fn prune_match(&mut self, tokens: &[TokenTree]) -> Option<(TokenStream, usize)> {
        let [_, axis, TokenTree::Group(arms), ..] = tokens else { return None };
        let binding =
            self.binding(&axis.to_string()).filter(|_| arms.delimiter() == Delimiter::Brace)?;
        let matched: ExprMatch = syn::parse2(stream(&tokens[..3])).ok()?;
        self.has_pruned = true;
        let mut taken = None;
        for arm in &matched.arms {
            let pattern = trees(arm.pat.to_token_stream());
            if let Some(guard) = pattern.iter().find(|token| is_word(Some(token), "if")) {
                let message = "a `match` on a type takes no guards; put the `if` inside the arm";
                return Some((inline_error(Error::new(guard.span(), message)), 3));
            }
            for ty in pattern.split(|token| is_punct(Some(token), '|')).filter(|ty| !ty.is_empty())
            {
                if is_word(ty.first(), "_") || self.is_type(&tokens[1..2], ty) == Some(true) {
                    taken = taken.or(Some(&arm.body));
                }
            }
        }
        let body = match taken {
            Some(body) => self.code(body),
            None => {
                let message =
                    format!("no arm takes `{axis} = {}`; add one, or `_ =>`", binding.member.label);
                inline_error(Error::new(axis.span(), message))
            }
        };
        Some((regroup(arms, body).into(), 3))
    }
}

/// Where the condition of the `if` that starts `tokens` ends: at its block, or at a guard's `=>`.
fn condition_end(tokens: &[TokenTree]) -> Option<usize> {
    // Blocks that belong to a `match`, `if` or `unsafe` inside the condition.
    let mut inner_blocks = 0;
    let mut in_pattern = false;
    (1..tokens.len()).find(|&at| {
        let token = tokens.get(at);
        in_pattern = is_word(token, "let") || in_pattern && !is_punct(token, '=');
        let is_else_block = is_word(token, "else") && !is_word(tokens.get(at + 1), "if");
        inner_blocks += i32::from(
            is_else_block
                || ["match", "if", "unsafe", "const"].iter().any(|word| is_word(token, word)),
        );
        let is_operand = at == 1
            || ['&', '|', '=', '!'].iter().any(|&symbol| is_punct(tokens.get(at - 1), symbol));
        inner_blocks -= i32::from(is_block(&tokens[at]) && !in_pattern && !is_operand);
        inner_blocks < 0 || starts_with(&tokens[at..], ['=', '>'])
    })
}

/// How many tokens the `if` that starts `tokens` has, with all its `else` branches.
fn chain_end(tokens: &[TokenTree]) -> usize {
    let mut start = 0;
    loop {
        let Some(end) = condition_end(&tokens[start..]).map(|block| start + block + 1) else {
            return tokens.len();
        };
        if !is_word(tokens.get(end), "else") {
            return end;
        }
        if !is_word(tokens.get(end + 1), "if") {
            return tokens.len().min(end + 2);
        }
        start = end + 1;
    }
}
