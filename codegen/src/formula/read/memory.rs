//! Indexing: of the body's own arrays, of constants, and in a lane loop of memory.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprIndex};

use super::outside::{Touch, is_plain};
use super::{Read, Reader, Value, bare, first_span, refuse};
use crate::formula::graph::{Access, Id, ONCE, Op};

impl Reader<'_> {
    /// The elements of `array`, if it is one of the body's own.
    pub(super) fn own_array(&mut self, array: &Expr) -> Read<Option<Vec<Value>>> {
        let value = match (bare(array), self.local_place(array)?) {
            (_, Some(choices)) => {
                let values = choices
                    .into_iter()
                    .map(|(when, slots)| (when, slots.map(&mut |slot| self.slots[slot])));
                self.chosen(values.collect())
            }
            (Expr::Array(_) | Expr::Repeat(_), _) => self.value(array)?,
            (Expr::Call(_), _) if !self.is_in_kernel() || !self.is_shared(array) => {
                self.value(array)?
            }
            _ => return Ok(None),
        };
        Ok(if let Value::Many(parts) = value { Some(parts) } else { None })
    }

    /// The length of an array from outside.
    pub(super) fn len_of(&mut self, array: &Expr) -> Read<Id> {
        let len = if self.is_in_kernel() {
            self.shared(&syn::parse_quote!(#array.len()))?
        } else {
            let table = self.table(array)?;
            self.code(quote!(#table.len()), Vec::new(), None)
        };
        Ok(self.graph.typed(quote!(usize), len))
    }

    fn table(&mut self, array: &Expr) -> Read<TokenStream> {
        match bare(array) {
            path @ Expr::Path(_) if !self.mentions_local(path) => {
                Ok(self.constant_code(path, true))
            }
            _ => refuse(
                array,
                "a formula indexes its own arrays, and named constant arrays of numbers",
            ),
        }
    }

    pub(super) fn index(&mut self, indexed: &ExprIndex) -> Read<Value> {
        if let Some(parts) = self.own_array(&indexed.expr)? {
            let picks = self.picks(&indexed.index, parts.len())?;
            return Ok(self
                .chosen(picks.into_iter().map(|(when, at)| (when, parts[at].clone())).collect()));
        }
        let (array, indices) = self.indices(indexed)?;
        self.element(array, &indices).map(Value::One)
    }

    /// The array and its indices. Of `rows[i][k]` that is `rows` and both, if `i` differs by lane.
    fn indices<'e>(&mut self, indexed: &'e ExprIndex) -> Read<(&'e Expr, Vec<Id>)> {
        let (array, mut indices) = match bare(&indexed.expr) {
            Expr::Index(inner) if self.is_in_kernel() && !self.is_shared(&inner.index) => {
                self.indices(inner)?
            }
            array => (array, Vec::new()),
        };
        if let Expr::Range(range) = bare(&indexed.index) {
            return refuse(
                range,
                "a slice cannot differ from lane to lane; index its elements, as in `x[i + k]`",
            );
        }
        let more = self.value(&indexed.index)?.leaves();
        indices.extend(more.into_iter().map(|id| self.copied(id)));
        Ok((array, indices))
    }

    /// An element of an array from outside.
    pub(super) fn element(&mut self, array: &Expr, indices: &[Id]) -> Read<Id> {
        self.graph.span = first_span(array);
        let varies = indices.iter().any(|&id| self.graph[id].varies);
        if self.is_in_kernel() && varies {
            let (access, operands) = self.access(array, indices, false)?;
            return Ok(self.graph.effect(Op::Load(access), operands, self.region));
        }
        let (place, mut captures) = if self.is_in_kernel() {
            (
                quote!(__array),
                vec![("__array".to_owned(), self.shared(&syn::parse_quote!(&#array))?)],
            )
        } else {
            (self.table(array)?, Vec::new())
        };
        if varies {
            let (place, lanes) = (self.graph.code(place, Vec::new()), self.lanes());
            self.graph.accesses.push(Access {
                place,
                is_plain: true,
                indices: indices.len(),
                axis: None,
            });
            return Ok(self
                .graph
                .node(Op::Load(self.graph.accesses.len() - 1), &[&[lanes][..], indices].concat()));
        }
        let names: Vec<_> = (0..indices.len()).map(|axis| format_ident!("__index{axis}")).collect();
        captures.extend(names.iter().map(ToString::to_string).zip(indices.iter().copied()));
        let code = if let [name] = &names[..] {
            quote!(#place[#name])
        } else {
            quote!(#place[[#(#names),*]])
        };
        // rustc checks a constant's literal index when it compiles.
        let is_safe = !self.is_in_kernel()
            && self.graph.whole_at(indices[0]).is_some()
            && self.graph.truth_at(self.path) == Some(true);
        Ok(if is_safe { self.code(code, captures, None) } else { self.guarded(code, captures) })
    }

    pub(super) fn store(&mut self, indexed: &ExprIndex, value: Id) -> Read<()> {
        let (array, indices) = self.indices(indexed)?;
        let (access, mut operands) = self.access(array, &indices, true)?;
        let Some(axis) = self.graph.accesses[access].axis else {
            return refuse(
                &indexed.index,
                "two iterations could store to one element; store at the loop's index plus a fixed offset, as in `out[i + 1]`, or use a plain loop",
            );
        };
        if self.graph[operands[operands.len() - indices.len() + axis]].region != ONCE {
            return refuse(
                &indexed.index,
                "this offset changes in an inner loop, so one iteration could overwrite another's element; make that loop the outer one",
            );
        }
        operands.push(self.copied(value));
        self.graph.span = first_span(array);
        self.graph.effect(Op::Store(access), operands, self.region);
        Ok(())
    }

    fn access(&mut self, array: &Expr, indices: &[Id], is_store: bool) -> Read<(usize, Vec<Id>)> {
        let captures = self.captures(array)?;
        let is_plain = captures.is_empty() && is_plain(array);
        let (place, captured) = self.with_captures(array.to_token_stream(), captures);
        let varying: Vec<usize> =
            (0..indices.len()).filter(|&axis| self.graph[indices[axis]].varies).collect();
        let along = if let [axis] = varying[..] {
            self.offset(indices[axis]).map(|offset| (axis, offset))
        } else {
            None
        };
        let mut indices = indices.to_vec();
        if let Some((axis, offset)) = along {
            indices[axis] = offset;
        }
        let key =
            along.map(|(axis, offset)| (without_indices(array.to_token_stream()), axis, offset));
        let name = self.root_of(array)?;
        self.outside.accesses.push(Touch { name, key, is_store });
        self.graph.accesses.push(Access {
            place,
            is_plain,
            indices: indices.len(),
            axis: along.map(|(axis, _)| axis),
        });
        Ok((self.graph.accesses.len() - 1, [&[self.lanes()][..], &captured, &indices].concat()))
    }

    /// What `index` adds to the loop's index, if that is the same in all lanes.
    fn offset(&mut self, index: Id) -> Option<Id> {
        let node = self.graph[index].clone();
        match (node.op, &node.operands[..]) {
            (Op::Index, _) => {
                let zero = self.graph.node(Op::Whole(0), &[]);
                Some(self.graph.typed(quote!(usize), zero))
            }
            (Op::Typed(_), &[inner]) => self.offset(inner),
            (Op::Add, &[shift, inner]) | (Op::Add | Op::Sub, &[inner, shift])
                if !self.graph[shift].varies =>
            {
                let offset = self.offset(inner)?;
                Some(self.arithmetic(node.op, [offset, shift]))
            }
            _ => None,
        }
    }
}

/// `place` without its single indices: `rows[0]` and `rows[k]` are the same or apart, but `x[1..]`
/// lies askew on `x`.
fn without_indices(place: TokenStream) -> String {
    let kept = place.into_iter().filter(|token| {
        !matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket && !group.to_string().contains(".."))
    });
    kept.collect::<TokenStream>().to_string()
}
