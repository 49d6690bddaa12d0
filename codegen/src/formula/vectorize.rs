//! `#[vectorize]`: `name::map` and `name::sum` beside the scalar function.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Token;

use super::emit::{Emitter, Part, allowed_lints};
use super::lower::cost;
use super::print::local;
use super::signature::{Formula, Kind};
use crate::options::{Errors, Runtime, each_option};

/// Expands `#[vectorize(args)] item`.
pub fn vectorize(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let mut runtime = Runtime::default();
    each_option(args, &mut errors, |input| {
        if !input.peek(Token![crate]) {
            return Err(input.error("`#[vectorize]` has one option, `crate = path`"));
        }
        runtime = Runtime::parse(input)?;
        Ok(())
    });
    let code = Formula::read(item, Kind::Vectorize, &mut errors)
        .map(|formula| expand(formula, &runtime.private()));
    let errors = errors.into_tokens();
    quote!(#errors #code)
}

fn expand(mut formula: Formula, private: &TokenStream) -> TokenStream {
    let scalar = formula.scalar_function(private);
    let (vis, name, arguments) =
        (&formula.function.vis, &formula.function.sig.ident, &formula.arguments);
    let (arity, cost) = (arguments.len(), cost(&formula.graph, &formula.roots));
    let (inputs, output) = (local("inputs"), local("output"));
    let parts = [Part { marker: quote!(()), roots: &[0] }];
    let mut emitter = Emitter {
        graph: &mut formula.graph,
        inputs: &formula.inputs,
        parts: &parts,
        private,
        cases: Vec::new(),
    };
    let choice = emitter
        .choose(&formula.cases, &|case| quote!(#private::map_slices(#case, #inputs, #output)));
    let (cases, lints) = (emitter.cases, allowed_lints());

    let labels = arguments.iter().map(ToString::to_string);
    let out = format_ident!(
        "{}",
        if arguments.iter().any(|name| name == "out") { "out_" } else { "out" }
    );
    let declared = quote!(#(#arguments: impl ::core::convert::Into<#private::Input<'a>>),*);
    let converted = quote!([#(::core::convert::Into::into(#arguments)),*]);
    let about = format!("The array forms of [`{name}()`].");
    quote! {
        #scalar

        #[doc = #about]
        #[derive(Clone, Copy, Debug)]
        #[allow(non_camel_case_types, dead_code)]
        #vis enum #name {}

        #lints
        const _: () = {
            #(#cases)*

            #[inline(always)]
            fn punchcut_slices<T: #private::Float>(#inputs: [&[T]; #arity], #output: &mut [T]) #choice

            static PUNCHCUT_FORMULA: #private::Vectorized<#arity> = #private::Vectorized {
                arguments: [#(#labels),*],
                picoseconds: #cost,
                slices_f32: punchcut_slices::<f32>,
                slices_f64: punchcut_slices::<f64>,
            };

            impl #name {
                /// Writes the formula's value for each element. An argument is an array or one number.
                ///
                /// # Errors
                /// If the shapes differ; nothing is written then.
                #[inline]
                #vis fn map<'a>(#declared, #out: impl ::core::convert::Into<#private::Output<'a>>) -> ::core::result::Result<(), #private::Error> {
                    PUNCHCUT_FORMULA.map(#converted, ::core::convert::Into::into(#out))
                }

                /// Adds up the formula's values in `f64`, to the same bits on any number of threads.
                ///
                /// # Errors
                /// If the shapes differ.
                #[inline]
                #vis fn sum<'a>(#declared) -> ::core::result::Result<f64, #private::Error> {
                    PUNCHCUT_FORMULA.sum(#converted)
                }
            }
        };
    }
}
