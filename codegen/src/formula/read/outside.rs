//! What a lane loop takes from the function around it, and the check that no iteration can see
//! what another wrote.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Error, Expr, UnOp};

use super::{Read, Reader, Value, bare, refuse};
use crate::formula::graph::{Id, Kind, Op};
use crate::tokens::{group, is_punct, is_qualified, trees};

/// Methods that look at the size of an array, and not at its elements.
const SIZES: [&str; 5] = ["len", "is_empty", "nrows", "ncols", "dim"];

/// A variable from outside with the fields that follow it, such as `self.weights`.
#[derive(Clone)]
pub(super) struct Name {
    parts: Vec<String>,
    span: Span,
}

impl Name {
    fn overlaps(&self, other: &Self) -> bool {
        self.parts.iter().zip(&other.parts).all(|(a, b)| a == b)
    }

    fn conflict(&self, why: &str) -> syn::Result<()> {
        Err(Error::new(self.span, format!("`{}` {why}", self.parts.join("."))))
    }
}

/// One use of an array's elements.
pub(super) struct Touch {
    pub(super) name: Name,
    /// Two uses with equal keys reach an element from the same iteration alone. A gather has none.
    pub(super) key: Option<(String, usize, Id)>,
    pub(super) is_store: bool,
}

#[derive(Default)]
pub(super) struct Outside {
    pub(super) accesses: Vec<Touch>,
    /// The variables that reductions add to.
    pub(super) reduced: Vec<Name>,
    /// The names in code that is the same in all lanes.
    mentions: Vec<Name>,
    /// The variable whose reduction is being read, and the node for its total so far.
    pub(super) updating: Option<(String, Id)>,
}

impl Outside {
    pub(super) fn check_independence(&self) -> syn::Result<()> {
        for store in self.accesses.iter().filter(|touch| touch.is_store) {
            let others = self
                .accesses
                .iter()
                .filter(|other| other.key.is_none() || other.key != store.key)
                .map(|other| &other.name);
            if let Some(other) = others
                .chain(&self.mentions)
                .chain(&self.reduced)
                .find(|other| other.overlaps(&store.name))
            {
                return other.conflict("is written by this loop at another index, so one iteration could depend on another; use one index for it, with a copy or `split_at_mut` for the other, or use a plain loop");
            }
        }
        let uses = self.mentions.iter().chain(self.accesses.iter().map(|touch| &touch.name));
        match uses.into_iter().find(|name| self.reduced.iter().any(|reduced| reduced.overlaps(name))) {
            Some(name) => name.conflict("is a reduction, whose value is known only after the loop; use it there, or use a plain loop"),
            None => Ok(()),
        }
    }
}

/// Each name that stands on its own in `code`, with the fields after it.
fn names(code: TokenStream) -> Vec<Name> {
    let (tokens, mut found) = (trees(code), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(inner) => found.extend(names(inner.stream())),
            TokenTree::Ident(first) if !is_qualified(&tokens[..at]) => {
                let (mut parts, mut end) = (vec![first.to_string()], at + 1);
                while let (true, Some(field @ (TokenTree::Ident(_) | TokenTree::Literal(_)))) =
                    (is_punct(tokens.get(end), '.'), tokens.get(end + 1))
                {
                    let is_method = group(tokens.get(end + 2), Delimiter::Parenthesis).is_some()
                        || is_punct(tokens.get(end + 2), ':');
                    if is_method && SIZES.contains(&&*field.to_string()) {
                        // No element or field is called this, so it overlaps with none.
                        parts.insert(0, "size of".into());
                    }
                    if is_method {
                        break;
                    }
                    parts.push(field.to_string());
                    end += 2;
                }
                found.push(Name { parts, span: first.span() });
            }
            _ => {}
        }
    }
    found
}

impl Name {
    fn variable(&self) -> &str {
        self.parts.iter().find(|part| *part != "size of").map_or("", String::as_str)
    }
}

/// Whether evaluating `expr` can neither fail nor cost anything.
pub(super) fn is_plain(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_plain(&field.base),
        Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. }) => is_plain(expr),
        _ => false,
    }
}

/// Rust with the local names in it, each with its node.
pub(super) type Captures = Vec<(String, Id)>;

impl Reader<'_> {
    fn locals_in(&self, code: &impl ToTokens) -> Vec<(Name, Value)> {
        let found = names(code.to_token_stream()).into_iter().filter_map(|name| {
            let (_, slots) =
                self.frame.scope.iter().rev().find(|(known, _)| known == name.variable())?;
            Some((name, slots.map(&mut |slot| self.slots[slot])))
        });
        found.collect()
    }

    pub(super) fn mentions_local(&self, code: &impl ToTokens) -> bool {
        !self.locals_in(code).is_empty()
    }

    /// Whether `code` names a tuple or an array of the body's own, or spells out an array.
    pub(super) fn mentions_array(&self, looped: &syn::ExprForLoop) -> bool {
        let is_spelled_out = looped.expr.to_token_stream().to_string().starts_with('[');
        is_spelled_out
            || self.locals_in(looped).iter().any(|(_, value)| matches!(value, Value::Many(_)))
    }

    /// Whether `code` is the same in all lanes, and can be left to rustc as it stands.
    pub(super) fn is_shared(&self, code: &impl ToTokens) -> bool {
        let has_total = self.outside.updating.as_ref().is_some_and(|(place, _)| {
            let names = names(code.to_token_stream());
            code.to_token_stream().to_string().contains(place)
                && self
                    .outside
                    .reduced
                    .last()
                    .is_some_and(|total| names.iter().any(|name| name.overlaps(total)))
        });
        !has_total
            && self
                .locals_in(code)
                .iter()
                .all(|(_, value)| matches!(value, Value::One(id) if !self.graph[*id].varies))
    }

    pub(super) fn captures(&mut self, code: &impl ToTokens) -> Read<Captures> {
        let mut captures = Captures::new();
        for (name, value) in self.locals_in(code) {
            match value {
                Value::One(id) if !self.graph[id].varies => {
                    captures.push((name.variable().to_owned(), id))
                }
                _ => {
                    return Err(Error::new(
                        name.span,
                        format!(
                            "`{}` differs from lane to lane, which this use of it cannot",
                            name.variable()
                        ),
                    )
                    .into());
                }
            }
        }
        Ok(captures)
    }

    /// The variable that `place` is a part of. The other names in it count as mentioned.
    pub(super) fn root_of(&mut self, place: &Expr) -> Read<Name> {
        let mut names =
            names(place.to_token_stream()).into_iter().filter(|name| name.variable() != "mut");
        let Some(root) = names.next() else {
            return refuse(place, "this array needs a name; bind it with `let`");
        };
        self.mention(names);
        Ok(root)
    }

    fn mention(&mut self, names: impl Iterator<Item = Name>) {
        let is_outside =
            |name: &Name| self.frame.scope.iter().all(|(known, _)| known != name.variable());
        self.outside.mentions.extend(names.filter(is_outside));
    }

    /// `expr`, which is the same in all lanes, for rustc to compile.
    pub(super) fn shared(&mut self, expr: &Expr) -> Read<Id> {
        let captures = self.captures(expr)?;
        self.mention(names(expr.to_token_stream()).into_iter());
        self.graph.span = super::first_span(expr);
        Ok(match (bare(expr), &captures[..]) {
            (Expr::Path(_), &[(_, id)]) => id,
            (Expr::Path(_) | Expr::Field(_), []) if is_plain(expr) => {
                self.graph.symbol(bare(expr).to_token_stream(), Kind::Unknown)
            }
            (_, []) if is_plain(expr) => self.graph.symbol(quote!((#expr)), Kind::Unknown),
            (Expr::MethodCall(call), [])
                if is_plain(&call.receiver) && SIZES.contains(&&*call.method.to_string()) =>
            {
                self.code(expr.to_token_stream(), captures, None)
            }
            _ => self.guarded(expr.to_token_stream(), captures),
        })
    }

    /// Rust that may panic, and so runs only if a lane is here.
    pub(super) fn guarded(&mut self, code: TokenStream, captures: Captures) -> Id {
        let lanes = self.lanes();
        let guard = self.graph.node(Op::Any, &[lanes]);
        self.code(code, captures, self.graph.truth_at(guard).is_none().then_some(guard))
    }

    pub(super) fn code(
        &mut self,
        tokens: TokenStream,
        captures: Captures,
        guard: Option<Id>,
    ) -> Id {
        let (code, operands) = self.with_captures(tokens, captures);
        let Some(guard) = guard else { return self.graph.node(Op::Code(code), &operands) };
        let optional = self.graph.node(Op::Guarded(code), &[&[guard][..], &operands].concat());
        self.graph.node(Op::OrDefault, &[optional])
    }

    /// The graph's entry for `tokens`, and its operands.
    pub(super) fn with_captures(
        &mut self,
        tokens: TokenStream,
        captures: Captures,
    ) -> (usize, Vec<Id>) {
        // Code that uses guarded code runs only where that did, and needs no default.
        let unguarded =
            |(name, id): (String, Id)| (name, self.graph.inside(Op::OrDefault, id).unwrap_or(id));
        let (names, operands) = captures.into_iter().map(unguarded).unzip();
        (self.graph.code(tokens, names), operands)
    }
}
