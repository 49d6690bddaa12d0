//! `#[loss]`: a struct of the parameters that implements `Loss` and `ScalarLoss`.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, Expr};

use super::emit::{Emitter, Part, allowed_lints};
use super::loss_options::Options;
use super::lower::cost;
use super::print::{Dialect, local, print};
use super::signature::{Formula, Kind};
use crate::Case;
use crate::options::Errors;
use crate::tokens::mentions;

/// Expands `#[loss(args)] item`.
pub fn loss(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let mut options = Options::parse(args, &mut errors);
    let code = Formula::read(item, Kind::Loss, &mut errors).map(|formula| {
        let raw = &formula.arguments[1];
        for refused in options.requirements.extract_if(.., |condition| names(condition, raw)) {
            let message = format!(
                "`requires` checks targets and parameters; keep `{raw}` in range with a `link`"
            );
            errors.push(Error::new_spanned(refused, message));
        }
        expand(formula, &options)
    });
    let errors = errors.into_tokens();
    quote!(#errors #code)
}

/// The value, gradient and hessian of a `#[loss]` function, as three plain Rust functions.
pub fn explain_loss(item: TokenStream) -> Option<TokenStream> {
    let mut errors = Errors::default();
    let Formula { arguments, graph, inputs, roots, .. } =
        Formula::read(item, Kind::Loss, &mut errors).filter(|_| errors.is_empty())?;
    let leaves: HashMap<_, _> =
        inputs.into_iter().zip(arguments.iter().map(ToTokens::to_token_stream)).collect();
    let functions = ["value", "gradient", "hessian"].into_iter().zip(roots).map(|(name, root)| {
        let (name, (statements, result)) =
            (format_ident!("{name}"), print(&graph, &[root], &leaves, Dialect::Scalar));
        quote!(fn #name(#(#arguments: f64),*) -> f64 { #statements #(#result)* })
    });
    Some(functions.collect())
}

fn doc_text(attrs: &[syn::Attribute]) -> String {
    let lines: Vec<String> = attrs
        .iter()
        .filter_map(crate::tokens::doc_line)
        .map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned())
        .collect();
    lines.join("\n")
}

fn names(condition: &Expr, argument: &Ident) -> bool {
    mentions(condition.to_token_stream(), &argument.to_string())
}

fn expand(mut formula: Formula, options: &Options) -> TokenStream {
    let private = &options.runtime.private();
    let function = &formula.function.sig.ident;
    let name = Ident::new(&Case::Camel.apply(&function.unraw().to_string()), function.span());
    let (scalar, declaration) =
        (formula.scalar_function(private), declaration(&formula, &name, options));
    let batch_form = batch_form(&formula, &name, options);

    let part = |marker: TokenStream, roots| Part { marker: quote!(#private::part::#marker), roots };
    let parts = [
        part(quote!(Value), &[0][..]),
        part(quote!(Gradient), &[1]),
        part(quote!(ValueGradient), &[0, 1]),
        part(quote!(GradientHessian), &[1, 2]),
    ];
    let (user, values) = (local("user"), local("values"));
    let mut emitter = Emitter {
        graph: &mut formula.graph,
        inputs: &formula.inputs,
        parts: &parts,
        private,
        cases: Vec::new(),
    };
    let choice =
        emitter.choose(&formula.cases, &|case| quote!(#private::UseCase::with(#user, #case)));
    let (cases, lints) = (emitter.cases, allowed_lints());

    let parameters = &formula.arguments[2..];
    let (label, labels) =
        (function.unraw().to_string(), parameters.iter().map(|name| name.unraw().to_string()));
    let (type_name, doc) = (name.to_string(), doc_text(&formula.function.attrs));
    let cost = cost(&formula.graph, &formula.roots[..2]);
    let construct = if parameters.is_empty() {
        quote!(::core::result::Result::Ok(Self))
    } else {
        quote!(Self::new(#(#parameters),*))
    };
    quote! {
        #scalar
        #declaration

        #lints
        const _: () = {
            #(#cases)*

            impl #private::ScalarLoss for #name {
                const NAME: &'static str = #label;
                const TYPE_NAME: &'static str = #type_name;
                const DOC: &'static str = #doc;
                const PARAMETERS: &'static [&'static str] = &[#(#labels),*];
                const PICOSECONDS: u32 = #cost;

                fn from_parameters(#values: &[f64]) -> ::core::result::Result<Self, #private::Error> {
                    let [#(#parameters),*] = #private::parameter_values::<Self, _>(#values)?;
                    #construct
                }

                #[inline(always)]
                fn choose<U: #private::UseCase>(&self, #user: U) -> U::Output {
                    let Self { #(#parameters),* } = *self;
                    #choice
                }
            }

            #batch_form
        };
    }
}

/// The struct, with `new` and a getter for each parameter.
fn declaration(formula: &Formula, name: &Ident, options: &Options) -> TokenStream {
    let (vis, private, parameters) =
        (&formula.function.vis, options.runtime.private(), &formula.arguments[2..]);
    let function = &formula.function.sig.ident;
    let mut docs: Vec<TokenStream> = formula
        .function
        .attrs
        .iter()
        .filter(|attr| attr.path().is_ident("doc"))
        .map(ToTokens::to_token_stream)
        .collect();
    if docs.is_empty() {
        let about = format!("The loss [`{function}()`].");
        docs.push(quote!(#[doc = #about]));
    }
    let lints = allowed_lints();
    let checks = options
        .requirements
        .iter()
        .filter(|condition| !names(condition, &formula.arguments[0]))
        .map(|condition| {
            let involved = parameters.iter().filter(|name| names(condition, name));
            let (labels, text) = (
                involved.clone().map(ToString::to_string),
                condition.to_token_stream().to_string(),
            );
            quote!(#private::require::<Self>(#condition, #text, &[#((#labels, #involved)),*])?;)
        });
    if parameters.is_empty() {
        return quote!(#(#docs)* #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)] #vis struct #name;);
    }
    let labels = parameters.iter().map(ToString::to_string);
    let getter_docs = parameters.iter().map(|name| format!("The parameter `{name}`."));
    quote! {
        #(#docs)*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #vis struct #name { #(#parameters: f64),* }

        #lints
        impl #name {
            /// Checks the parameters.
            ///
            /// # Errors
            /// If one is not finite, or is outside the range that the loss requires.
            #vis fn new(#(#parameters: f64),*) -> ::core::result::Result<Self, #private::Error> {
                #(#private::require::<Self>(#parameters.is_finite(), "a finite number", &[(#labels, #parameters)])?;)*
                #(#checks)*
                ::core::result::Result::Ok(Self { #(#parameters),* })
            }

            #(#[doc = #getter_docs] #vis fn #parameters(&self) -> f64 { self.#parameters })*
        }
    }
}

/// The impl of `Loss`. Its loops are instantiated here, so that they are compiled once.
fn batch_form(formula: &Formula, name: &Ident, options: &Options) -> TokenStream {
    let (private, target, parameters) =
        (options.runtime.private(), &formula.arguments[0], &formula.arguments[2..]);
    let link = options.link.clone().unwrap_or_else(|| format_ident!("Identity"));
    let labels = options.labels.clone().unwrap_or_else(|| format_ident!("Real"));
    let constant = options.constant.clone().unwrap_or_else(|| quote!(Search));
    let has_constant_hessian = !formula.graph[formula.roots[2]].varies;
    let conditions: Vec<&Expr> =
        options.requirements.iter().filter(|condition| names(condition, target)).collect();
    let texts = conditions.iter().map(|condition| condition.to_token_stream().to_string());
    let (block, targets) = (local("block"), local("targets"));
    let evaluations = ["f32", "f64"].map(|dtype| {
        let (method, ty) = (format_ident!("evaluate_{dtype}"), format_ident!("{dtype}"));
        quote! {
            #[inline]
            fn #method(&self, #block: #private::Block<'_, #ty>) {
                #[inline(never)]
                fn vectorized(loss: &#name, #block: #private::Block<'_, #ty>) {
                    #private::evaluate_vectorized(loss, #block);
                }
                #private::evaluate(self, #block, vectorized);
            }
        }
    });
    quote! {
        impl #private::Loss for #name {
            #[inline]
            fn info(&self) -> #private::Info {
                let Self { #(#parameters),* } = *self;
                #private::Info::of::<Self>(#private::Link::#link, #private::Labels::#labels, #private::Constant::#constant, #has_constant_hessian)
            }

            fn parameters(&self) -> #private::Vec<(&'static str, f64)> {
                #private::named_parameters::<Self>(&[#(self.#parameters),*])
            }

            fn find_bad_target(&self, #targets: &[f64]) -> ::core::option::Option<(usize, &'static str)> {
                let Self { #(#parameters),* } = *self;
                #private::find_bad_target(#targets, [#(#texts),*], |#target: f64| [#(#conditions),*])
            }

            #(#evaluations)*
        }
    }
}
