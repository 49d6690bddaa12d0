//! Prints part of the graph as Rust: a `let` for each shared term, and the rest inline.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::graph::{Graph, Id, Op};
use super::methods;

/// How deeply terms nest before one gets a `let` of its own.
const MAX_DEPTH: usize = 6;

/// What the printed code computes with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Plain `f64` and `bool`.
    Scalar,
    /// The runtime's `Lanes`.
    Lanes,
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
    fn atom(code: TokenStream) -> Self {
        Self { code, binding: Binding::Atom, depth: 0 }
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

/// The `let`s that `roots` need, and an expression for each. `leaves` are printed as given.
pub(super) fn print(
    graph: &Graph,
    roots: &[Id],
    leaves: &HashMap<Id, TokenStream>,
    dialect: Dialect,
) -> (TokenStream, Vec<TokenStream>) {
    let needed = graph.needed_until(roots, |id| leaves.contains_key(&id));
    let mut uses: HashMap<Id, usize> = HashMap::new();
    let inner = needed.iter().filter(|id| !leaves.contains_key(id));
    for &id in inner.flat_map(|&id| &graph[id].operands).chain(roots) {
        *uses.entry(id).or_default() += 1;
    }
    let (mut statements, mut count) = (TokenStream::new(), 0);
    let mut printed: HashMap<Id, Printed> = HashMap::new();
    for id in needed {
        let mut term = leaves.get(&id).cloned().map_or_else(
            || {
                let operands: Vec<&Printed> =
                    graph[id].operands.iter().map(|operand| &printed[operand]).collect();
                term(graph, id, &operands, dialect)
            },
            Printed::atom,
        );
        if term.depth > 0 && (uses[&id] > 1 || term.depth >= MAX_DEPTH) {
            count += 1;
            let (name, code) = (local(&format!("t{count}")), &term.code);
            let ty = (dialect == Dialect::Scalar && !graph.is_condition(id)).then(|| quote!(: f64));
            statements.extend(quote!(let #name #ty = #code;));
            term = Printed::atom(quote!(#name));
        }
        printed.insert(id, term);
    }
    (statements, roots.iter().map(|root| printed[root].code.clone()).collect())
}

fn term(graph: &Graph, id: Id, operands: &[&Printed], dialect: Dialect) -> Printed {
    let infix = |symbol: TokenStream, binding: Binding| {
        let (left, right) = (operands[0].within(binding), operands[1].after(binding));
        (quote!(#left #symbol #right), binding)
    };
    let method = |name: &str, extra: TokenStream| {
        let (name, receiver) = (format_ident!("{name}"), operands[0].within(Binding::Atom));
        // A bare literal has no type to look the method up on.
        let is_untyped =
            dialect == Dialect::Scalar && graph.number_at(graph[id].operands[0]).is_some();
        let arguments = operands[1..]
            .iter()
            .map(|operand| operand.code.clone())
            .chain((!extra.is_empty()).then_some(extra));
        let receiver =
            if is_untyped { quote!(::core::convert::identity::<f64>(#receiver)) } else { receiver };
        (quote!(#receiver.#name(#(#arguments),*)), Binding::Atom)
    };
    let prefix = |symbol: TokenStream| {
        let operand = operands[0].within(Binding::Atom);
        (quote!(#symbol #operand), Binding::Prefix)
    };
    let (code, binding) = match (graph[id].op, dialect) {
        (Op::Number(bits), _) => return number(f64::from_bits(bits)),
        (Op::Truth(truth), _) => return Printed::atom(quote!(#truth)),
        (Op::Symbol(index), _) => return Printed::atom(graph.symbols[index].clone()),
        (Op::Input(index), _) => {
            return Printed::atom(local(&format!("x{index}")).into_token_stream());
        }
        (Op::Neg, _) => prefix(quote!(-)),
        (Op::Not, _) => prefix(quote!(!)),
        (Op::Add, _) => infix(quote!(+), Binding::Sum),
        (Op::Sub, _) => infix(quote!(-), Binding::Sum),
        (Op::Mul, _) => infix(quote!(*), Binding::Product),
        (Op::Div, _) => infix(quote!(/), Binding::Product),
        (Op::Less, Dialect::Scalar) => infix(quote!(<), Binding::Comparison),
        (Op::LessEqual, Dialect::Scalar) => infix(quote!(<=), Binding::Comparison),
        (Op::Equal, Dialect::Scalar) => infix(quote!(==), Binding::Comparison),
        (Op::And, Dialect::Scalar) => infix(quote!(&&), Binding::And),
        (Op::Or, Dialect::Scalar) => infix(quote!(||), Binding::Or),
        (Op::Less, Dialect::Lanes) => method("less", quote!()),
        (Op::LessEqual, Dialect::Lanes) => method("less_equal", quote!()),
        (Op::Equal, Dialect::Lanes) => method("equal", quote!()),
        (Op::And, Dialect::Lanes) => infix(quote!(&), Binding::And),
        (Op::Or, Dialect::Lanes) => infix(quote!(|), Binding::Or),
        (Op::Select, _) => {
            let [condition, yes, no] = [0, 1, 2].map(|at| &operands[at].code);
            match dialect {
                Dialect::Scalar => (quote!(if #condition { #yes } else { #no }), Binding::Branch),
                Dialect::Lanes => (quote!(V::select(#condition, #yes, #no)), Binding::Atom),
            }
        }
        (Op::Powi(n), _) => method("powi", Literal::i32_unsuffixed(n).into_token_stream()),
        (Op::Method(name), Dialect::Lanes)
            if methods::find(name).is_some_and(|method| method.is_lanewise) =>
        {
            let function = format_ident!("{name}");
            method(
                if operands.len() == 1 { "each_lane" } else { "each_pair" },
                quote!(f64::#function),
            )
        }
        (Op::Method(name), _) => method(name, quote!()),
    };
    Printed {
        code,
        binding,
        depth: 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0),
    }
}

fn number(value: f64) -> Printed {
    let magnitude = match value.abs() {
        f64::INFINITY => quote!(f64::INFINITY),
        nan if nan.is_nan() => return Printed::atom(quote!(f64::NAN)),
        // `Debug` is the shortest form that reads back exactly.
        finite => format!("{finite:?}").parse().unwrap_or_default(),
    };
    if value < 0.0 {
        Printed { code: quote!(-#magnitude), binding: Binding::Prefix, depth: 0 }
    } else {
        Printed::atom(magnitude)
    }
}
