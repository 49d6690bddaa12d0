//! The `Formula` impls of a formula of floats, and the code that chooses among its cases.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::cases::Cases;
use super::functions::Function;
use super::graph::{Graph, Id, Kind, ONCE, Op};
use super::lower::{lower, pass_nan};
use super::print::{Dialect, Printer};
use super::slopes::{Output, differentiate};

/// A set of outputs that one loop computes.
pub(super) struct Part {
    /// The marker type that names it.
    pub(super) marker: TokenStream,
    /// Their numbers among the values, the first derivatives and the second.
    pub(super) outputs: Vec<usize>,
}

pub(super) struct Emitter<'a> {
    pub(super) graph: &'a mut Graph,
    pub(super) inputs: &'a [Id],
    /// The inputs that derivatives are taken in.
    pub(super) variables: &'a [Id],
    /// For a loss, the inputs whose NaN it passes on.
    pub(super) nan_inputs: Option<&'a [Id]>,
    pub(super) parts: &'a [Part],
    pub(super) private: &'a TokenStream,
    pub(super) origin: Span,
    pub(super) emitted: Emitted,
}

#[derive(Default)]
pub(super) struct Emitted {
    /// The type of each case, with its impls.
    pub(super) cases: Vec<TokenStream>,
    /// The most that each part costs in any case.
    pub(super) costs: Vec<u32>,
    /// Whether the last output differs by sample in any case.
    pub(super) last_varies: bool,
}

/// Lints that judge code as if a person had written it.
pub(super) fn allowed_lints() -> TokenStream {
    quote!(#[allow(dead_code, unused, unused_qualifications, arithmetic_overflow, unconditional_panic, noop_method_call, suspicious_double_ref_op, unreachable_patterns, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

/// The first node under `roots` that only a lane loop can compute.
pub(super) fn find_integer(graph: &Graph, roots: &[Id]) -> Option<Id> {
    let is_integer = |id: Id| {
        graph[id].kind == Kind::Integer || matches!(graph[id].op, Op::Cast(_) | Op::Load(_))
    };
    graph.needed(roots).into_iter().find(|&id| graph[id].varies && is_integer(id))
}

impl Emitter<'_> {
    /// An expression that picks the case and passes it to `consume`.
    pub(super) fn choose(
        &mut self,
        cases: &Cases,
        consume: &impl Fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        match cases {
            Cases::Leaf(values) => {
                let (statements, case) = self.case(values);
                let consumed = consume(case);
                quote!({ #statements #consumed })
            }
            Cases::Split { condition, yes, no } => {
                let (statements, condition) = self.scalars(&[*condition]);
                let (yes, no) = (self.choose(yes, consume), self.choose(no, consume));
                quote!({ #statements if #(#condition)* { #yes } else { #no } })
            }
        }
    }

    /// Code for terms that are the same for all samples, in `f64`.
    fn scalars(&self, roots: &[Id]) -> (TokenStream, Vec<TokenStream>) {
        let mut printer = Printer::new(self.graph, Dialect::Floats, self.private, self.origin);
        printer.print(roots, &[]);
        (printer.take_all(), roots.iter().map(|&root| printer.scalar(root)).collect())
    }

    /// A case is a struct of the terms that parameters alone decide, computed once a call.
    fn case(&mut self, values: &[Id]) -> (TokenStream, TokenStream) {
        let (name, private) =
            (format_ident!("PunchcutCase{}", self.emitted.cases.len()), self.private);
        let mut outputs: Vec<Output> = values.iter().copied().map(Output::plain).collect();
        outputs.extend(differentiate(
            self.graph,
            values[0],
            self.variables,
            self.nan_inputs.is_some(),
        ));
        let last = self.graph.plain_terms(&[outputs[outputs.len() - 1].quick])[0];
        self.emitted.last_varies |= self.graph[last].varies;
        self.emitted.costs.resize(self.parts.len(), 0);

        let (mut fields, mut impls) = (Vec::new(), TokenStream::new());
        for (number, part) in self.parts.iter().enumerate() {
            let (cost, body) = self.part(part, &outputs, &mut fields);
            self.emitted.costs[number] = self.emitted.costs[number].max(cost);
            let (marker, arity, count) = (&part.marker, self.inputs.len(), part.outputs.len());
            let (signature, is_loss) = (self.signature(count), self.nan_inputs.is_some());
            impls.extend(quote! {
                impl #private::Formula<#arity, #count, #marker> for #name {
                    const PICOSECONDS: u32 = #cost;
                    const IS_LOSS: bool = #is_loss;

                    #[inline(always)]
                    fn lanes #signature { #body }
                }
            });
        }
        impls.extend(self.careful_form(&name, &outputs, &mut fields));
        let count = fields.len();
        self.emitted.cases.push(quote! {
            #[derive(Clone, Copy)]
            struct #name([f64; #count]);
            #impls
        });
        let (statements, values) = self.scalars(&fields);
        (statements, quote!(#name([#(#values),*])))
    }

    fn name(&self, stem: &str) -> Ident {
        Ident::new(&format!("__{stem}"), self.origin)
    }

    fn signature(&self, outputs: usize) -> TokenStream {
        let (private, inputs, arity) = (self.private, self.name("inputs"), self.inputs.len());
        quote!(<PunchcutV: #private::Lanes>(self, #inputs: [PunchcutV; #arity]) -> [PunchcutV; #outputs])
    }

    /// The cost and the body of the function for `part`.
    fn part(
        &mut self,
        part: &Part,
        outputs: &[Output],
        fields: &mut Vec<Id>,
    ) -> (u32, TokenStream) {
        let chosen = || part.outputs.iter().map(|&number| &outputs[number]);
        let graph = &mut *self.graph;
        let mut doubts: Vec<Id> = chosen().flat_map(|output| output.ties.clone()).collect();
        let unbounded: Vec<Id> =
            chosen().filter(|output| output.may_absorb).map(|output| output.quick).collect();
        if let Some(sum) = unbounded.into_iter().reduce(|a, b| graph.node(Op::Add, &[a, b])) {
            let is_finite = graph.call(Function::IsFinite, &[sum]);
            doubts.push(graph.node(Op::Not, &[is_finite]));
        }
        doubts.sort_unstable();
        doubts.dedup();
        let doubt = doubts.into_iter().reduce(|a, b| graph.node(Op::Or, &[a, b]));
        let roots = graph
            .plain_terms(&chosen().map(|output| output.quick).chain(doubt).collect::<Vec<_>>());
        let cost = graph.cost(&roots);
        let roots = self.with_nan_rule(&roots, part.outputs.len());
        let (statements, mut results) = self.body(&roots, fields);
        let Some(doubt) = doubt.and_then(|_| results.pop()) else {
            return (cost, quote!(#statements [#(#results),*]));
        };
        let sources = part.outputs.iter().map(|&number| {
            let source = outputs[..number].iter().filter(|output| output.careful.is_some()).count();
            if outputs[number].careful.is_some() {
                quote!(::core::option::Option::Some(#source))
            } else {
                quote!(::core::option::Option::None)
            }
        });
        let (private, inputs) = (self.private, self.name("inputs"));
        (
            cost,
            quote!(#statements #private::mend(self, #inputs, [#(#results),*], #doubt, [#(#sources),*])),
        )
    }

    /// `roots`, of which the first `count` pass on a NaN if this is a loss.
    fn with_nan_rule(&mut self, roots: &[Id], count: usize) -> Vec<Id> {
        match self.nan_inputs {
            Some(nan_inputs) => pass_nan(self.graph, roots, count, nan_inputs, self.inputs),
            None => roots.to_vec(),
        }
    }

    /// The derivatives for samples in doubt. They are NaN, which leaves the quick ones, wherever the
    /// value is not finite: a zero must not absorb a NaN that came in.
    fn careful_form(
        &mut self,
        case: &Ident,
        outputs: &[Output],
        fields: &mut Vec<Id>,
    ) -> Option<TokenStream> {
        let careful = outputs.iter().filter_map(|output| output.careful);
        let roots = self
            .graph
            .plain_terms(&[outputs[0].quick].into_iter().chain(careful).collect::<Vec<_>>());
        let roots = self.with_nan_rule(&roots, 1);
        let (is_finite, nan) =
            (self.graph.call(Function::IsFinite, &roots[..1]), self.graph.number(f64::NAN));
        let roots: Vec<Id> = roots[1..]
            .iter()
            .map(|&root| self.graph.node(Op::Select, &[is_finite, root, nan]))
            .collect();
        let (statements, results) = self.body(&roots, fields);
        let (private, arity, count, signature) =
            (self.private, self.inputs.len(), roots.len(), self.signature(roots.len()));
        (count > 0).then(|| {
            quote! {
                impl #private::OnLanes<#arity, #count> for #case {
                    #[inline(always)]
                    fn call #signature { #statements [#(#results),*] }
                }
            }
        })
    }

    fn body(&mut self, roots: &[Id], fields: &mut Vec<Id>) -> (TokenStream, Vec<TokenStream>) {
        let roots = lower(self.graph, roots, self.nan_inputs.is_some());
        let (graph, private) = (&*self.graph, self.private);
        let mut printer = Printer::new(graph, Dialect::Floats, private, self.origin);
        let names: Vec<Ident> =
            (0..self.inputs.len()).map(|number| self.name(&format!("x{number}"))).collect();
        self.inputs.iter().zip(&names).for_each(|(&input, name)| printer.define(input, name));
        let is_field = |id: Id| {
            graph[id].region == ONCE
                && graph[id].kind == Kind::Float
                && graph.number_at(id).is_none()
        };
        for id in graph.needed_until(&roots, is_field).into_iter().filter(|&id| is_field(id)) {
            let field = fields.iter().position(|&field| field == id).unwrap_or_else(|| {
                fields.push(id);
                fields.len() - 1
            });
            printer.define(id, quote!(self.0[#field]));
        }
        printer.print(&roots, &[]);
        let (inputs, like, statements) =
            (self.name("inputs"), self.name("like"), printer.take_all());
        let statements = quote! {
            use #private::ExpParts as _;
            let ([#(#names),*], #like) = (#inputs, #inputs[0]);
            #statements
        };
        (statements, roots.iter().map(|&root| printer.vector(root)).collect())
    }
}
