//! Prints part of the graph as Rust: a `let` for each shared term, and the rest inline.

mod memory;
mod terms;

use std::collections::{BTreeMap, BTreeSet, HashMap};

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

/// The needed parts of a loop.
#[derive(Default)]
struct Loop {
    variables: Vec<Id>,
    /// It goes on while any of these holds. Each form of a formula's derivatives has its own.
    tests: BTreeSet<Id>,
}

enum Visit {
    Enter(Id),
    /// All that the node needs has been printed.
    Print(Id),
    /// The tests of this loop have been printed.
    Test(Region),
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
    /// The loops that have yet to be printed.
    loops: BTreeMap<Region, Loop>,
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
        let unprinted = needed.iter().filter(|id| !self.printed.contains_key(id));
        unprinted.copied().collect::<Vec<Id>>().into_iter().for_each(|id| self.note_uses(id));
        self.memory.note_stores(graph, &needed);
        let partners = partners(graph, &needed);
        // A stack of our own, since a chain of terms can be thousands long.
        let mut stack: Vec<Visit> = all.iter().rev().map(|&root| Visit::Enter(root)).collect();
        while let Some(visit) = stack.pop() {
            match visit {
                Visit::Enter(id) | Visit::Print(id) if self.printed.contains_key(&id) => {}
                Visit::Enter(id) => {
                    stack.push(Visit::Print(id));
                    stack.extend(self.prerequisites(id).into_iter().rev());
                }
                Visit::Print(id) => {
                    match partners.get(&id).filter(|_| self.dialect != Dialect::Plain) {
                        Some(&(pair, method)) => self.print_pair(pair, method),
                        None => self.print_node(id),
                    }
                }
                Visit::Test(region) => {
                    let tests: Vec<TokenStream> =
                        self.loops[&region].tests.iter().map(|&test| self.scalar(test)).collect();
                    self.push(region, quote!(if !(#(#tests)||*) { break; }));
                }
            }
        }
    }

    /// Counts the uses of the operands of `id`, and notes its part in a loop.
    fn note_uses(&mut self, id: Id) {
        let (graph, node) = (self.graph, &self.graph[id]);
        let is_repeated = match node.op {
            Op::Code(_)
            | Op::Guarded(_)
            | Op::Load(_)
            | Op::Store(_)
            | Op::Below(_)
            | Op::Final => true,
            Op::Div | Op::Rem => node.operands.len() == 3,
            _ => false,
        };
        let first_loop = if self.dialect == Dialect::Step { EACH_STEP } else { EACH_STEP + 1 };
        for &operand in &node.operands {
            let is_hoisted = node.region >= first_loop && graph[operand].region < node.region;
            *self.uses.entry(operand).or_default() += 1 + usize::from(is_repeated || is_hoisted);
        }
        match node.op {
            Op::Carried(_) => {
                self.loops.entry(node.region).or_default().variables.push(id);
                self.values_of(id)
                    .into_iter()
                    .for_each(|value| *self.uses.entry(value).or_default() += 2);
            }
            Op::Final => {
                self.loops
                    .entry(graph[node.operands[0]].region)
                    .or_default()
                    .tests
                    .insert(node.operands[1]);
            }
            _ => {}
        }
    }

    fn prerequisites(&self, id: Id) -> Vec<Visit> {
        let node = &self.graph[id];
        let region = node
            .operands
            .first()
            .filter(|_| node.op == Op::Final)
            .map(|&variable| self.graph[variable].region);
        let Some((&region, Loop { variables, tests })) =
            region.and_then(|region| self.loops.get_key_value(&region))
        else {
            return node.operands.iter().copied().map(Visit::Enter).collect();
        };
        let values = variables.iter().flat_map(|&variable| self.values_of(variable));
        let body = self.graph.scopes[region].effects.iter().copied().chain(values);
        let head = variables.iter().chain(tests).copied().map(Visit::Enter);
        head.chain([Visit::Test(region)]).chain(body.map(Visit::Enter)).collect()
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
        let Some(Loop { variables, .. }) = self.loops.remove(&region) else { return };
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
        let body = self.take(region);
        self.push(
            self.graph.scopes[region].parent,
            quote! {
                #(let mut #names #types = #firsts;)*
                loop {
                    #body
                    (#(#names,)*) = (#(#nexts,)*);
                }
            },
        );
    }

    fn print_pair(&mut self, pair: [Id; 2], method: &str) {
        let node = &self.graph[pair[0]];
        let names = [(); 2].map(|()| self.fresh_name(node.span));
        let (argument, method) = (
            self.printed[&node.operands[0]].within(Binding::Atom),
            Ident::new(method, self.origin.located_at(node.span)),
        );
        self.push(node.region, quote!(let (#(#names),*) = #argument.#method();));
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

/// The pairs of calls that one method computes together, under the number of either.
fn partners(graph: &Graph, needed: &[Id]) -> HashMap<Id, ([Id; 2], &'static str)> {
    let of = |function| {
        let calls = needed.iter().filter(|&&id| graph[id].varies);
        calls.filter_map(move |&id| Some((graph.inside(Op::Function(function), id)?, id)))
    };
    let pairs = Function::PAIRS.into_iter().flat_map(|(first, second, method)| {
        let firsts: HashMap<Id, Id> = of(first).collect();
        of(second).filter_map(move |(argument, id)| Some(([*firsts.get(&argument)?, id], method)))
    });
    pairs.flat_map(|pair| pair.0.map(|id| (id, pair))).collect()
}
