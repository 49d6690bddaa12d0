//! Names, patterns and assignments.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Expr, Member, Pat, Type, UnOp};

use super::{Read, Reader, Value, bare, refuse};
use crate::formula::graph::{Id, Kind, Op};
use crate::tokens::{is_punct, trees};

/// A larger array would not stay in registers.
pub(super) const MAX_ARRAY: usize = 256;

/// A local variable or a part of one: the slots that it may be, each with the condition that it is.
type Choices = Vec<(Id, Value)>;

impl Reader<'_> {
    pub(super) fn slots_of(&self, name: &Ident) -> Option<&Value> {
        self.frame.scope.iter().rev().find(|(known, _)| name == known).map(|(_, slots)| slots)
    }

    pub(super) fn local(&self, name: &Ident) -> Option<Value> {
        Some(self.slots_of(name)?.map(&mut |slot| self.slots[slot]))
    }

    pub(super) fn new_slot(&mut self, id: Id) -> usize {
        self.slots.push(id);
        self.slots.len() - 1
    }

    /// Runs `body`, and then forgets the names that it bound.
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let (names, slots) = (self.frame.scope.len(), self.slots.len());
        let result = body(self)?;
        self.frame.scope.truncate(names);
        self.slots.truncate(slots);
        Ok(result)
    }

    pub(super) fn bind(&mut self, pattern: &Pat, value: Value) -> Read<()> {
        let parts = match pattern {
            Pat::Ident(name) if name.subpat.is_none() => {
                let slots = value.map(&mut |id| {
                    // All uses of a name have one type, which those of a bare literal need not.
                    let id = if self.graph.is_bare_literal(id) {
                        self.graph.typed(quote!(_), id)
                    } else {
                        id
                    };
                    self.new_slot(id)
                });
                self.frame.scope.push((name.ident.to_string(), slots));
                return Ok(());
            }
            Pat::Wild(_) => return Ok(()),
            Pat::Type(typed) => {
                let value = self.with_type(value, &typed.ty);
                return self.bind(&typed.pat, value);
            }
            Pat::Paren(inner) => return self.bind(&inner.pat, value),
            Pat::Reference(inner) => return self.bind(&inner.pat, value),
            Pat::Tuple(tuple) => Some(&tuple.elems),
            Pat::Slice(array) => Some(&array.elems),
            _ => None,
        };
        match (parts, value) {
            (Some(parts), Value::Many(values)) if parts.len() == values.len() => {
                parts.iter().zip(values).try_for_each(|(part, value)| self.bind(part, value))
            }
            (_, Value::One(id)) if self.is_in_kernel() && !self.graph[id].varies => {
                self.bind_shared(pattern, id)
            }
            _ => refuse(
                pattern,
                "this pattern does not fit; bind a name, or a tuple or an array of as many patterns as there are values",
            ),
        }
    }

    /// Leaves any pattern to rustc, for a value that is the same in all lanes.
    pub(super) fn bind_shared(&mut self, pattern: &Pat, id: Id) -> Read<()> {
        for name in bound_names(pattern.to_token_stream()) {
            let code = quote!(match __matched { #pattern => #name, _ => ::core::unreachable!() });
            let part = self.guarded(code, vec![("__matched".into(), id)]);
            let slot = self.new_slot(part);
            self.frame.scope.push((name.to_string(), Value::One(slot)));
        }
        Ok(())
    }

    pub(super) fn with_type(&mut self, value: Value, ty: &Type) -> Value {
        match (value, ty) {
            (value, Type::Group(inner)) => self.with_type(value, &inner.elem),
            (value, Type::Paren(inner)) => self.with_type(value, &inner.elem),
            (Value::Many(parts), Type::Tuple(types)) if parts.len() == types.elems.len() => {
                Value::Many(
                    parts
                        .into_iter()
                        .zip(&types.elems)
                        .map(|(part, ty)| self.with_type(part, ty))
                        .collect(),
                )
            }
            (Value::Many(parts), Type::Array(array)) => Value::Many(
                parts.into_iter().map(|part| self.with_type(part, &array.elem)).collect(),
            ),
            (Value::One(id), Type::Path(_)) => {
                Value::One(self.graph.typed(ty.to_token_stream(), id))
            }
            (value, _) => value,
        }
    }

    /// The parts that `index` may pick among `len`, each with its condition.
    pub(super) fn picks(&mut self, index: &Expr, len: usize) -> Read<Vec<(Id, usize)>> {
        let id = self.number(index)?;
        self.picks_of(id, len).map_or_else(
            || refuse(index, format_args!("this is out of range for {len} values")),
            Ok,
        )
    }

    pub(super) fn picks_of(&mut self, index: Id, len: usize) -> Option<Vec<(Id, usize)>> {
        if let Some(at) = self
            .graph
            .whole_at(index)
            .and_then(|at| usize::try_from(at).ok())
            .filter(|&at| at < len)
        {
            return Some(vec![(self.graph.truth(true), at)]);
        }
        let lanes = self.lanes();
        let lanes =
            if self.graph[index].varies { lanes } else { self.graph.node(Op::Any, &[lanes]) };
        let index = self.graph.node(Op::Below(len), &[index, lanes]);
        let picks = (0..len).map(|at| {
            let at_node = self.graph.node(Op::Whole(at as i128), &[]);
            (self.graph.node(Op::Equal, &[index, at_node]), at)
        });
        (len > 0).then(|| picks.collect())
    }

    /// The one of `choices` whose condition holds.
    pub(super) fn chosen(&mut self, choices: Choices) -> Value {
        let merged = choices
            .into_iter()
            .reduce(|(_, rest), (when, value)| (when, self.select(when, &value, &rest)));
        merged.map_or(Value::UNIT, |(_, value)| value)
    }

    pub(super) fn select(&mut self, condition: Id, yes: &Value, no: &Value) -> Value {
        let mut others = no.leaves().into_iter();
        yes.map(&mut |yes| {
            let mut arms = [yes, others.next().unwrap_or(yes)];
            if arms[0] != arms[1] && self.graph[condition].varies {
                arms = arms.map(|arm| self.copied(arm));
            }
            self.graph.node(Op::Select, &[condition, arms[0], arms[1]])
        })
    }

    /// The slots that `place` stands for, or `None` if it is no part of a local variable.
    pub(super) fn local_place(&mut self, place: &Expr) -> Read<Option<Choices>> {
        let (base, index) = match bare(place) {
            Expr::Path(path) => {
                let slots = path.path.get_ident().and_then(|name| self.slots_of(name)).cloned();
                return Ok(slots.map(|slots| vec![(self.graph.truth(true), slots)]));
            }
            Expr::Index(indexed) => (&indexed.expr, Ok(&indexed.index)),
            Expr::Field(syn::ExprField { base, member: Member::Unnamed(field), .. }) => {
                (base, Err(field.index as usize))
            }
            _ => return Ok(None),
        };
        let mut choices = Vec::new();
        for (outer, slots) in self.local_place(base)?.unwrap_or_default() {
            let Value::Many(parts) = slots else { return Ok(None) };
            let picks = match index {
                Ok(index) => self.picks(index, parts.len())?,
                Err(field) if field < parts.len() => vec![(self.graph.truth(true), field)],
                Err(_) => return refuse(place, "this tuple has no such field"),
            };
            choices.extend(
                picks.into_iter().map(|(when, at)| {
                    (self.graph.node(Op::And, &[outer, when]), parts[at].clone())
                }),
            );
        }
        Ok((!choices.is_empty()).then_some(choices))
    }

    /// `place = value`
    pub(super) fn assign(&mut self, place: &Expr, value: Value) -> Read<()> {
        let parts = match bare(place) {
            Expr::Infer(_) => return Ok(()),
            Expr::Tuple(tuple) => Some(&tuple.elems),
            Expr::Array(array) => Some(&array.elems),
            _ => None,
        };
        if let (Some(parts), Value::Many(values)) = (parts, &value)
            && parts.len() == values.len()
        {
            return parts
                .iter()
                .zip(values)
                .try_for_each(|(part, value)| self.assign(part, value.clone()));
        }
        let Some(choices) = self.local_place(place)? else {
            return match (bare(place), value) {
                (Expr::Index(indexed), Value::One(id))
                    if self.is_in_kernel() && !self.is_shared(place) =>
                {
                    self.store(indexed, id)
                }
                (Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }), _)
                    if !self.is_shared(place) =>
                {
                    refuse(
                        place,
                        "a reference cannot differ from lane to lane; assign to `x[i]` itself",
                    )
                }
                _ if self.is_in_kernel() => Err(super::reductions::not_a_reduction(place).into()),
                _ => refuse(place, "a formula can assign only to its own variables"),
            };
        };
        for (when, slots) in choices {
            if !slots.has_shape_of(&value) {
                return refuse(place, "this holds another number of values than it is given");
            }
            let old = slots.map(&mut |slot| self.slots[slot]);
            let new = self.select(when, &value, &old);
            for (slot, id) in slots.leaves().into_iter().zip(new.leaves()) {
                self.slots[slot] = self.typed_as(id, self.slots[slot]);
            }
        }
        Ok(())
    }

    /// `id`, with the type that `like` was declared with if it has none of its own.
    pub(super) fn typed_as(&mut self, id: Id, like: Id) -> Id {
        match self.graph[like].op {
            ty @ Op::Typed(_) if self.graph.is_bare_literal(id) => self.graph.node(ty, &[id]),
            _ => id,
        }
    }

    /// The number that `id` is, if it comes from Rust that may have given a reference to one.
    pub(super) fn copied(&mut self, id: Id) -> Id {
        let is_foreign = matches!(self.graph[id].op, Op::Symbol(_) | Op::Code(_) | Op::OrDefault);
        if is_foreign && !self.graph.is_formula && self.graph[id].kind == Kind::Unknown {
            self.graph.node(Op::Copied, &[id])
        } else {
            id
        }
    }
}

/// The names that a pattern binds. Variants and constants start with a capital.
fn bound_names(pattern: TokenStream) -> Vec<Ident> {
    let tokens = trees(pattern);
    let names = tokens.iter().enumerate().flat_map(|(at, token)| match token {
        TokenTree::Group(group) => bound_names(group.stream()),
        TokenTree::Ident(name) => {
            let text = name.to_string();
            let is_word = ["_", "ref", "mut", "true", "false"].contains(&&*text)
                || text.starts_with(char::is_uppercase);
            if is_word || is_punct(tokens.get(at + 1), ':') {
                Vec::new()
            } else {
                vec![name.clone()]
            }
        }
        _ => Vec::new(),
    });
    names.collect()
}
