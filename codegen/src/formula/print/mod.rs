//! Prints part of the graph as Rust: a `let` for each shared term, and the rest inline.

mod memory;
mod terms;

use std::collections::{BTreeMap, HashMap};

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::functions::Function;
use super::graph::{EACH_STEP, Graph, Id, Kind, ONCE, Op, Region};
use crate::tokens::{is_qualified, trees};

/// How deeply terms nest before one gets a `let` of its own.
const MAX_DEPTH: usize = 6;

/// What the terms that differ by lane are printed as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Plain `f64` and `bool`, for people to read.
    Plain,
    /// `PunchcutV`, which is any of the runtime's `Lanes`. It has floats alone.
    Floats,
    /// The runtime's `Varying`, within a step of a lane loop. A formula's floats are `PunchcutF`.
    Step,
}

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Branch,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

#[derive(Clone)]
struct Printed {
    code: TokenStream,
    binding: Binding,
    depth: usize,
}

impl Printed {
    fn atom(code: impl ToTokens) -> Self {
        Self { code: code.into_token_stream(), binding: Binding::Atom, depth: 0 }
    }

    fn within(&self, outer: Binding) -> TokenStream {
        let code = &self.code;
        if self.binding >= outer { code.clone() } else { quote!((#code)) }
    }

    /// As a right operand: float arithmetic is not associative.
    fn after(&self, outer: Binding) -> TokenStream {
        self.within(if self.binding == outer { Binding::Atom } else { outer })
    }
}

/// A name that no name of the user's can capture.
pub(super) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

pub(super) struct Printer<'a> {
    graph: &'a Graph,
    dialect: Dialect,
    private: &'a TokenStream,
    /// A token of the user's. Generated names share its context and take the line of their term,
    /// so that errors and debug information point into the body, and not at the attribute.
    origin: Span,
    printed: HashMap<Id, Printed>,
    /// How often each needed node is used. A use that must see a name counts twice.
    uses: HashMap<Id, usize>,
    /// The needed variables of each loop, and those among them that say whether it runs.
    loops: BTreeMap<Region, (Vec<Id>, Vec<Id>)>,
    statements: HashMap<Region, TokenStream>,
    names: usize,
    pub(super) memory: memory::Memory,
}

impl<'a> Printer<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        dialect: Dialect,
        private: &'a TokenStream,
        origin: Span,
    ) -> Self {
        Self {
            graph,
            dialect,
            private,
            origin,
            printed: HashMap::new(),
            uses: HashMap::new(),
            loops: BTreeMap::new(),
            statements: HashMap::new(),
            names: 0,
            memory: memory::Memory::default(),
        }
    }

    /// Has `id` printed as `code`.
    pub(super) fn define(&mut self, id: Id, code: impl ToTokens) {
        self.printed.insert(id, Printed::atom(code));
    }

    /// The generated name `stem`, on the line of `source`.
    pub(super) fn name(&self, stem: &str, source: Span) -> Ident {
        let prefix = if self.dialect == Dialect::Plain { "" } else { "__" };
        Ident::new(&format!("{prefix}{stem}"), self.origin.located_at(source))
    }

    fn fresh_name(&mut self, source: Span) -> Ident {
        self.names += 1;
        self.name(&format!("t{}", self.names), source)
    }

    /// The statements of `region` so far.
    pub(super) fn take(&mut self, region: Region) -> TokenStream {
        self.statements.remove(&region).unwrap_or_default()
    }

    /// All statements of a formula, which has no loop around it to put any in front of.
    pub(super) fn take_all(&mut self) -> TokenStream {
        [ONCE, EACH_STEP].map(|region| self.take(region)).into_iter().collect()
    }

    /// Prints the statements that `roots` need, in that order. `named` roots get a name each.
    pub(super) fn print(&mut self, roots: &[Id], named: &[Id]) {
        let graph = self.graph;
        let all = [named, roots].concat();
        let needed = graph.needed_until(&all, |id| self.printed.contains_key(&id));
        all.iter().chain(named).for_each(|&root| *self.uses.entry(root).or_default() += 1);
        for &id in needed.iter().filter(|id| !self.printed.contains_key(id)) {
            let node = &graph[id];
            let needs_names = matches!(
                node.op,
                Op::Code(_) | Op::Guarded(_) | Op::Load(_) | Op::Store(_) | Op::Below(_)
            ) || node.operands.len() == 3 && matches!(node.op, Op::Div | Op::Rem);
            for &operand in &node.operands {
                *self.uses.entry(operand).or_default() += 1 + usize::from(
                    needs_names
                        || graph[operand].region != node.region
                            && node.region != ONCE
                            && self.dialect == Dialect::Step
                        || graph[operand].region < node.region && node.region > EACH_STEP,
                );
            }
            match node.op {
                Op::Carried(index) => {
                    self.loops.entry(node.region).or_default().0.push(id);
                    for value in [graph.carried[index].first, graph.carried[index].next] {
                        *self.uses.entry(value).or_default() += 2;
                    }
                }
                Op::Final => self
                    .loops
                    .entry(graph[node.operands[0]].region)
                    .or_default()
                    .1
                    .push(node.operands[1]),
                _ => {}
            }
        }
        self.memory.note_stores(graph, &needed);
        let partners = sines_and_cosines(graph, &needed);
        // A stack of our own, since a chain of terms can be thousands long.
        let mut stack: Vec<(Id, bool)> = all.iter().rev().map(|&root| (root, false)).collect();
        while let Some((id, is_ready)) = stack.pop() {
            if self.printed.contains_key(&id) {
                continue;
            }
            if !is_ready {
                stack.push((id, true));
                stack.extend(self.prerequisites(id).into_iter().rev().map(|id| (id, false)));
            } else if let Some(&pair) = partners.get(&id).filter(|_| self.dialect != Dialect::Plain)
            {
                self.print_sin_cos(pair);
            } else {
                self.print_node(id);
            }
        }
    }

    fn prerequisites(&self, id: Id) -> Vec<Id> {
        let graph = self.graph;
        let operands = graph[id].operands.clone();
        let Some((variables, _)) = operands
            .first()
            .filter(|_| graph[id].op == Op::Final)
            .and_then(|&first| self.loops.get(&graph[first].region))
        else {
            return operands;
        };
        let values = variables.iter().flat_map(|&variable| self.values_of(variable));
        variables
            .iter()
            .chain(&graph.scopes[graph[operands[0]].region].effects)
            .copied()
            .chain(values)
            .collect()
    }

    /// The first and the next value of a loop's variable.
    fn values_of(&self, variable: Id) -> [Id; 2] {
        let Op::Carried(index) = self.graph[variable].op else { return [variable; 2] };
        [self.graph.carried[index].first, self.graph.carried[index].next]
    }

    fn push(&mut self, region: Region, statement: TokenStream) {
        self.statements.entry(region).or_default().extend(statement);
    }

    fn print_node(&mut self, id: Id) {
        let node = &self.graph[id];
        let term = match node.op {
            Op::Carried(_) => Printed::atom(self.fresh_name(node.span)),
            Op::Final => {
                self.print_loop(self.graph[node.operands[0]].region);
                self.printed[&node.operands[0]].clone()
            }
            Op::Load(_) | Op::Store(_) | Op::Total(_) | Op::Update(_) => {
                let code = self.effect(id);
                self.bind(id, code)
            }
            _ => {
                let term = self.term(id);
                let is_shared = self.uses.get(&id).is_some_and(|&uses| uses > 1);
                if term.depth > 0 && (is_shared || term.depth >= MAX_DEPTH) {
                    self.bind(id, term.code)
                } else {
                    term
                }
            }
        };
        self.printed.insert(id, term);
    }

    fn bind(&mut self, id: Id, code: TokenStream) -> Printed {
        let node = &self.graph[id];
        let name = self.fresh_name(node.span);
        let is_f64 = self.graph.is_formula && node.kind == Kind::Float && !self.is_vector(id);
        let ty = is_f64.then(|| quote!(: f64));
        self.push(node.region, quote!(let #name #ty = #code;));
        Printed::atom(name)
    }

    /// Prints the loop `region` into its parent, unless that has been done.
    fn print_loop(&mut self, region: Region) {
        let Some((variables, mut runnings)) = self.loops.remove(&region) else { return };
        let like = |variable: Id, value| {
            if self.is_vector(variable) { self.vector(value) } else { self.scalar(value) }
        };
        let (firsts, nexts): (Vec<_>, Vec<_>) = variables
            .iter()
            .map(|&variable| self.values_of(variable).map(|value| like(variable, value)).into())
            .unzip();
        let names: Vec<TokenStream> =
            variables.iter().map(|&variable| self.scalar(variable)).collect();
        let types = variables.iter().map(|&id| {
            (self.graph.is_formula && self.graph[id].kind == Kind::Float && !self.is_vector(id))
                .then(|| quote!(: f64))
        });
        let types: Vec<_> = types.collect();
        runnings.sort_unstable();
        runnings.dedup();
        let tests: Vec<TokenStream> =
            runnings.into_iter().map(|running| self.any(running)).collect();
        let body = self.take(region);
        self.push(
            self.graph.scopes[region].parent,
            quote! {
                #(let mut #names #types = #firsts;)*
                while #(#tests)||* {
                    #body
                    (#(#names,)*) = (#(#nexts,)*);
                }
            },
        );
    }

    fn print_sin_cos(&mut self, pair: [Id; 2]) {
        let node = &self.graph[pair[0]];
        let names = [(); 2].map(|()| self.fresh_name(node.span));
        let (angle, method) = (
            self.printed[&node.operands[0]].within(Binding::Atom),
            Ident::new("sin_cos", self.origin.located_at(node.span)),
        );
        self.push(node.region, quote!(let (#(#names),*) = #angle.#method();));
        for (id, name) in pair.into_iter().zip(names) {
            self.define(id, name);
        }
    }

    fn is_vector(&self, id: Id) -> bool {
        self.dialect != Dialect::Plain && self.graph[id].varies
    }

    /// A printed node as it is.
    pub(super) fn scalar(&self, id: Id) -> TokenStream {
        self.printed[&id].code.clone()
    }

    /// A printed node with a value for each lane.
    pub(super) fn vector(&self, id: Id) -> TokenStream {
        self.spread(id).code
    }

    /// The tokens of one of the graph's codes, with `operands` for its names.
    pub(super) fn substituted(&self, code: usize, operands: &[Id]) -> TokenStream {
        let code = &self.graph.codes[code];
        let values = operands.iter().map(|&id| {
            let value = self.printed[&id].within(Binding::Atom);
            if let Op::Guarded(_) = self.graph[id].op { quote!(#value.unwrap()) } else { value }
        });
        substitute(
            code.tokens.clone(),
            &code.names.iter().map(String::as_str).zip(values).collect(),
        )
    }
}

fn substitute(code: TokenStream, values: &HashMap<&str, TokenStream>) -> TokenStream {
    let tokens = trees(code);
    let replaced = tokens.iter().enumerate().map(|(at, token)| match token {
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), substitute(group.stream(), values));
            inner.set_span(group.span());
            inner.into_token_stream()
        }
        TokenTree::Ident(name)
            if let Some(value) =
                values.get(&*name.to_string()).filter(|_| !is_qualified(&tokens[..at])) =>
        {
            value.clone()
        }
        _ => token.to_token_stream(),
    });
    replaced.collect()
}

/// The sine and the cosine of each angle that needs both, under the number of either.
fn sines_and_cosines(graph: &Graph, needed: &[Id]) -> HashMap<Id, [Id; 2]> {
    let of = |function| {
        needed.iter().filter_map(move |&id| {
            Some((graph.inside(Op::Function(function), id).filter(|_| graph[id].varies)?, id))
        })
    };
    let sines: HashMap<Id, Id> = of(Function::Sin).collect();
    let pairs = of(Function::Cos).filter_map(|(angle, cosine)| Some([*sines.get(&angle)?, cosine]));
    pairs.flat_map(|pair| pair.map(|id| (id, pair))).collect()
}
