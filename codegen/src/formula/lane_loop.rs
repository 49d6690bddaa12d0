//! The loop around a body that has been read: a stretch of whole steps, and then the rest.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ExprForLoop;

use super::callee::Callees;
use super::emit::allowed_lints;
use super::graph::{EACH_STEP, Graph, ONCE};
use super::print::{Dialect, Printer};
use super::read::{Read, Reader, Role, Total};

/// A body that costs more gains nothing from a second copy for whole steps.
const LONG_PICOSECONDS: u32 = 1500;

pub(super) struct LaneLoop {
    graph: Graph,
    totals: Vec<Total>,
    origin: Span,
}

impl LaneLoop {
    pub(super) fn read(looped: &ExprForLoop, callees: &Callees, is_formula: bool) -> Read<Self> {
        let origin = looped.for_token.span;
        let mut graph = Graph::new(is_formula, origin);
        let mut reader = Reader::new(&mut graph, callees);
        reader.lane_loop(looped)?;
        let totals = reader.totals;
        Ok(Self { graph, totals, origin })
    }

    fn effects(&self) -> &[usize] {
        &self.graph.scopes[EACH_STEP].effects
    }

    pub(super) fn cost(&self) -> u32 {
        self.graph.cost(self.effects())
    }

    /// How many units a step has, if the loop computes in 64-bit types or if not.
    pub(super) fn units(&self, is_wide: bool) -> usize {
        // What a turn or a step hands to the next is a chain, and four of those keep a core busy.
        let has_chain = !self.totals.is_empty() || self.graph.scopes.len() > EACH_STEP + 1;
        let registers = if has_chain { 4 } else { 2 };
        if is_wide { registers / 2 } else { registers }
    }

    /// The statement that runs the loop over `range`, on the instruction set `simd`.
    pub(super) fn print(
        &self,
        simd: &Ident,
        range: &TokenStream,
        units: &TokenStream,
        private: &TokenStream,
    ) -> TokenStream {
        let mut printer = Printer::new(&self.graph, Dialect::Step, private, self.origin);
        let captured: Vec<usize> =
            self.totals.iter().flat_map(|total| total.place.1.clone()).collect();
        printer.print(self.effects(), &captured);
        let (once, body) = (printer.take(ONCE), printer.take(EACH_STEP));
        let (walk, step) = (printer.name("walk", self.origin), printer.name("step", self.origin));
        let (borrows, windows) = (&printer.memory.borrows, &printer.memory.windows);
        let stretch = |units: &TokenStream, is_whole: bool| {
            let (start, finish) = self.reductions(&printer, &walk, units, private);
            let is_contiguous = is_whole.then(|| quote!(#(&& #windows.is_contiguous())*));
            quote! {
                if #walk.has::<#units, #is_whole>() #is_contiguous {
                    #start
                    while let ::core::option::Option::Some(#step) = #walk.step::<#units, #is_whole>() { #body }
                    #finish
                }
            }
        };
        let stretches = if self.cost() > LONG_PICOSECONDS {
            stretch(units, false)
        } else {
            [stretch(units, true), stretch(&quote!(1), false)].into_iter().collect()
        };
        let lints = allowed_lints();
        quote!({
            #lints
            #private::for_lanes(#simd, #range, #[inline(always)] |mut #walk| {
                use #private::{Indexed as _, Lanes as _};
                #once
                #borrows
                #stretches
            });
        })
    }

    /// The statements that start each lane's totals, and those that bring them to the variables.
    fn reductions(
        &self,
        printer: &Printer<'_>,
        walk: &Ident,
        units: &TokenStream,
        private: &TokenStream,
    ) -> (TokenStream, TokenStream) {
        let place = |total: &Total| printer.substituted(total.place.0, &total.place.1);
        let with_role = |role| {
            self.totals.iter().enumerate().filter(move |(_, total)| total.role == Some(role))
        };
        let kind = |name: &str| {
            let name = format_ident!("{name}");
            quote!(#private::reduction::#name)
        };
        let parts = self.totals.iter().enumerate().map(|(number, total)| {
            let (lanes, variable) = (printer.total(number), place(total));
            let (first, finish) = match total.role {
                Some(Role::Fold(fold)) => {
                    let kind = kind(fold);
                    let fold = quote!(<#kind as #private::Reduction<_>>);
                    (quote!(#fold::start(#variable)), quote!(#variable = #fold::finish(#lanes, #variable);))
                }
                Some(Role::Record { extreme, is_strict }) => {
                    let (kind, lane) = (kind(extreme), printer.name("lane", self.origin));
                    let positions = with_role(Role::Position(number)).map(|(number, _)| printer.total(number));
                    let (noted, notes): (Vec<_>, Vec<_>) = with_role(Role::Noted(number)).map(|(number, total)| (place(total), printer.total(number))).unzip();
                    let finish = quote! {
                        if let ::core::option::Option::Some(#lane) = #private::winner::<#kind, _, _, _>(#lanes, #(#positions)*, #is_strict) {
                            #variable = #lanes.lane(#lane);
                            #(#noted = #notes.lane(#lane);)*
                        }
                    };
                    (variable, finish)
                }
                _ => (variable, TokenStream::new()),
            };
            (quote!(let mut #lanes = #walk.splat::<_, #units>(#first);), finish)
        });
        parts.unzip()
    }
}
