//! The `Formula` impls of each case, and the code that chooses a case.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::cases::Cases;
use super::graph::{Graph, Id};
use super::lower::{cost, lower};
use super::print::{Dialect, local, print};

/// A set of outputs that one loop computes.
pub(super) struct Part {
    /// The marker type that names it.
    pub(super) marker: TokenStream,
    /// Which of the formula's roots it has.
    pub(super) roots: &'static [usize],
}

pub(super) struct Emitter<'a> {
    pub(super) graph: &'a mut Graph,
    pub(super) inputs: &'a [Id],
    pub(super) parts: &'a [Part],
    pub(super) private: &'a TokenStream,
    /// The types of the cases emitted so far.
    pub(super) cases: Vec<TokenStream>,
}

/// Lints that judge code as if a person had written it.
pub(super) fn allowed_lints() -> TokenStream {
    quote!(#[allow(dead_code, unused_imports, unused_variables, unused_parens, clippy::all, clippy::pedantic, clippy::nursery)])
}

impl Emitter<'_> {
    /// An expression that picks the case and passes it to `consume`.
    pub(super) fn choose(
        &mut self,
        cases: &Cases,
        consume: &impl Fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        match cases {
            Cases::Leaf(roots) => self.case(roots, consume),
            Cases::Split { condition, yes, no } => {
                let (statements, condition) = self.scalars(&[*condition]);
                let (yes, no) = (self.choose(yes, consume), self.choose(no, consume));
                quote!({ #statements if #(#condition)* { #yes } else { #no } })
            }
        }
    }

    /// Code for terms that are the same for all samples, in `f64`.
    fn scalars(&self, roots: &[Id]) -> (TokenStream, Vec<TokenStream>) {
        print(self.graph, roots, &HashMap::new(), Dialect::Scalar)
    }

    /// A case is a struct of the terms that parameters alone decide, computed once a call.
    fn case(&mut self, roots: &[Id], consume: &impl Fn(TokenStream) -> TokenStream) -> TokenStream {
        let name = format_ident!("PunchcutCase{}", self.cases.len());
        let mut fields = Vec::new();
        let impls: Vec<TokenStream> =
            self.parts.iter().map(|part| self.part(&name, part, roots, &mut fields)).collect();
        let count = fields.len();
        self.cases.push(quote! {
            #[derive(Clone, Copy)]
            struct #name([f64; #count]);
            #(#impls)*
        });
        let (statements, values) = self.scalars(&fields);
        let consumed = consume(quote!(#name([#(#values),*])));
        quote!({ #statements #consumed })
    }

    fn part(
        &mut self,
        case: &syn::Ident,
        part: &Part,
        roots: &[Id],
        fields: &mut Vec<Id>,
    ) -> TokenStream {
        let outputs: Vec<Id> = part.roots.iter().map(|&index| roots[index]).collect();
        let cost = cost(self.graph, &outputs);
        let outputs = lower(self.graph, &outputs, self.inputs);
        let graph = &*self.graph;
        let inputs: Vec<_> =
            (0..self.inputs.len()).map(|index| local(&format!("x{index}"))).collect();
        let (mut leaves, mut splats) = (HashMap::new(), TokenStream::new());
        for id in graph
            .needed_until(&outputs, |id| !graph[id].varies)
            .into_iter()
            .filter(|&id| !graph[id].varies)
        {
            let value = if graph.number_at(id).is_some() {
                self.scalars(&[id]).1.remove(0)
            } else {
                if !fields.contains(&id) {
                    fields.push(id);
                }
                let field = fields.iter().position(|&field| field == id);
                quote!(self.0[#field])
            };
            let (name, first) = (local(&format!("c{}", leaves.len())), &inputs[0]);
            splats.extend(quote!(let #name = #first.constant(#value);));
            leaves.insert(id, quote!(#name));
        }
        let (statements, results) = print(graph, &outputs, &leaves, Dialect::Lanes);
        let (private, marker, arity, count) =
            (self.private, &part.marker, inputs.len(), results.len());
        quote! {
            impl #private::Formula<#arity, #count, #marker> for #case {
                const PICOSECONDS: u32 = #cost;

                #[inline(always)]
                fn lanes<V: #private::Lanes>(self, [#(#inputs),*]: [V; #arity]) -> [V; #count] {
                    use #private::ExpParts as _;
                    #splats
                    #statements
                    [#(#results),*]
                }
            }
        }
    }
}
