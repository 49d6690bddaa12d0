//! Loads, stores and reductions. What can be checked once is taken in front of the loop.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::Printer;
use crate::formula::graph::{Graph, Id, ONCE, Op};

#[derive(Default)]
pub(in crate::formula) struct Memory {
    /// The statements that borrow the arrays. They follow all else that comes before the loop.
    pub(in crate::formula) borrows: TokenStream,
    /// The stretches of arrays that the loop goes along in every step.
    pub(in crate::formula) windows: Vec<Ident>,
    /// The window of each load from an array that the loop does not change.
    read_only: HashMap<Id, Ident>,
    /// The places that are stored to.
    stored: HashSet<usize>,
    /// What `borrows` has bound, by its code.
    known: HashMap<String, Ident>,
}

impl Memory {
    pub(super) fn note_stores(&mut self, graph: &Graph, needed: &[Id]) {
        let stores = needed.iter().filter_map(|&id| {
            if let Op::Store(access) = graph[id].op { Some(access) } else { None }
        });
        self.stored.extend(stores.map(|access| graph.accesses[access].place));
    }
}

impl Printer<'_> {
    /// The variable in which each lane keeps the total of this number.
    pub(in crate::formula) fn total(&self, number: usize) -> Ident {
        self.name(&format!("total{number}"), self.origin)
    }

    pub(super) fn effect(&mut self, id: Id) -> TokenStream {
        let (node, private) = (&self.graph[id], self.private);
        match node.op {
            Op::Load(access) | Op::Store(access) => self.access(id, access),
            Op::Update(number) => {
                let (total, lanes, value) = (
                    self.total(number),
                    self.vector(node.operands[0]),
                    self.vector(node.operands[1]),
                );
                quote!(#total = #private::Varying::select(#lanes, #value, #total))
            }
            Op::Total(number) => quote::ToTokens::into_token_stream(self.total(number)),
            other => unreachable!("{other:?} is no effect"),
        }
    }

    /// A name for `code`, which is evaluated once.
    fn borrow(&mut self, code: TokenStream, span: Span) -> Ident {
        if let Some(name) = self.memory.known.get(&code.to_string()) {
            return name.clone();
        }
        let name = self.fresh_name(span);
        self.memory.borrows.extend(quote!(let #name = #code;));
        self.memory.known.insert(code.to_string(), name.clone());
        name
    }

    /// The window that `index` is loaded from, as it is or with `as usize`.
    fn window_of_indices(&self, index: Id) -> Option<&Ident> {
        let node = &self.graph[index];
        let is_cast =
            matches!(node.op, Op::Cast(ty) if self.graph.codes[ty].tokens.to_string() == "usize");
        self.memory
            .read_only
            .get(if is_cast { &node.operands[0] } else { &index })
            .filter(|_| !self.graph.is_formula)
    }

    fn access(&mut self, id: Id, access: usize) -> TokenStream {
        let graph = self.graph;
        let (node, access, span) =
            (&graph[id], &graph.accesses[access], self.origin.located_at(graph[id].span));
        let (captured, rest) = node.operands[1..].split_at(graph.codes[access.place].names.len());
        let (indices, value) =
            (&rest[..access.indices], rest.get(access.indices).map(|&value| self.vector(value)));
        let (step, walk, lanes) =
            (self.name("step", span), self.name("walk", span), node.operands[0]);
        let is_always = graph[lanes].op == Op::Live;
        let is_fixed = |ids: &[Id]| ids.iter().all(|&id| graph[id].region == ONCE);

        let place = self.substituted(access.place, captured);
        let is_borrowed = access.is_plain
            || is_always
                && is_fixed(captured)
                && self.memory.stored.iter().all(|&stored| {
                    let root = |code: usize| {
                        graph.codes[code]
                            .tokens
                            .clone()
                            .into_iter()
                            .next()
                            .map(|first| first.to_string())
                    };
                    root(stored) != root(access.place)
                });
        let is_mut =
            value.is_some() || access.is_plain && self.memory.stored.contains(&access.place);
        let mut grid = if is_mut {
            quote_spanned!(span=> (#place).lanes_grid_mut())
        } else {
            quote_spanned!(span=> (#place).lanes_grid())
        };
        if is_borrowed {
            if !access.is_plain {
                let kept = self.borrow(quote!(&(#place)), span);
                grid = quote_spanned!(span=> #kept.lanes_grid());
            }
            grid = quote::ToTokens::into_token_stream(self.borrow(grid, span));
        }

        let mask = self.vector(lanes);
        let code = if let Some(axis) = access.axis {
            let at = indices.iter().map(|&index| self.scalar(index));
            let line = quote_spanned!(span=> #grid.line::<#axis>([#(#at),*]));
            if is_borrowed && is_always && is_fixed(indices) {
                let mut window = self.borrow(quote_spanned!(span=> #line.window(&#walk)), span);
                if !self.memory.windows.contains(&window) {
                    self.memory.windows.push(window.clone());
                }
                window.set_span(span);
                if !is_mut {
                    self.memory.read_only.insert(id, window.clone());
                }
                return if let Some(value) = value {
                    quote_spanned!(span=> #window.store(#step, #value))
                } else {
                    quote_spanned!(span=> #window.load(#step))
                };
            }
            if let Some(value) = &value {
                quote_spanned!(span=> #line.store(#step, #value, #mask))
            } else {
                quote_spanned!(span=> #line.load(#step, #mask))
            }
        } else if let (&[index], true) = (indices, is_always)
            && let Some(window) = self.window_of_indices(index)
        {
            quote_spanned!(span=> #grid.gather_by(#window, #step))
        } else {
            let at = indices.iter().map(|&index| self.vector(index));
            let demote = graph.is_formula.then(|| quote!(.demoted::<PunchcutF>()));
            quote_spanned!(span=> #grid.gather([#(#at),*], #mask) #demote)
        };
        if is_borrowed || is_always {
            return code;
        }
        // Taking the place may panic too.
        let otherwise =
            value.is_none().then(|| quote!(#step.splat(::core::default::Default::default())));
        quote!(if #mask.any() { #code } else { #otherwise })
    }
}
