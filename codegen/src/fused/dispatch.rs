//! `dispatch`: a function with the plain name that switches, once, into the right copy.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, FnArg, GenericParam, ItemFn, Pat, Result, ReturnType, Safety, Type};

use super::args::Args;
use super::copy::Copy;
use super::erase::{Element, Erased, erase, generic_parts, is_fused};
use crate::options::Errors;
use crate::tokens::{doc_line, mentions};

/// A parameter of the dispatcher.
pub(super) struct Parameter<'a> {
    pub(super) name: Ident,
    pub(super) ty: TokenStream,
    /// How it takes part in the choice, if it does.
    pub(super) erased: Option<Erased<'a>>,
    /// Whether it only names a type, and is not passed on.
    pub(super) is_selector: bool,
}

/// The function that chooses among `targets`, the copies of `function` with their names.
pub(super) fn dispatcher(
    function: &ItemFn,
    targets: &[(Copy<'_>, Ident)],
    keyword: &Ident,
    args: &Args,
    errors: &mut Errors,
) -> Option<TokenStream> {
    errors.keep(build(function, targets, keyword == "python", &args.runtime.private()))
}

fn build(
    function: &ItemFn,
    targets: &[(Copy<'_>, Ident)],
    has_binding: bool,
    private: &TokenStream,
) -> Result<TokenStream> {
    let ItemFn { vis, sig, .. } = function;
    let (name, generics, bounds, any_copy) =
        (&sig.ident, &sig.generics, &sig.generics.where_clause, &targets[0].0);
    if is_fused(&quote!(#generics #bounds), any_copy) {
        return Err(Error::new_spanned(
            quote!(#generics #bounds),
            "a bound that names an axis differs by copy, so `dispatch` cannot keep it; remove one of the two",
        ));
    }
    if let Some(keyword) = &sig.asyncness {
        return Err(Error::new_spanned(
            keyword,
            "`dispatch` takes no `async` function; dispatch to a plain function inside it",
        ));
    }
    let parameters = parameters(function, any_copy, private)?;
    let choosers: Vec<(&Ident, &Erased<'_>)> =
        parameters.iter().filter_map(|p| Some((&p.name, p.erased.as_ref()?))).collect();
    let returned = match &sig.output {
        ReturnType::Default => syn::parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    };
    // A kernel's own `Result` also carries the miss.
    let is_fallible = generic_parts(&returned).is_some_and(|(name, ..)| name == "Result");
    let (mut arms, mut supported, mut output) = (Vec::new(), Vec::new(), TokenStream::new());
    for (copy, target) in targets {
        let variants = choosers
            .iter()
            .map(|(_, erased)| erased.element.variant(copy))
            .collect::<Result<Vec<_>>>()?;
        let patterns = parameters
            .iter()
            .filter(|p| p.erased.is_some())
            .zip(variants)
            .map(|(p, variant)| p.pattern(&variant));
        let (ty, value) =
            erase_result(&returned, call(function, target, &parameters), copy, private)?;
        let value = if is_fallible { value } else { quote!(::core::result::Result::Ok(#value)) };
        arms.push(quote!((#(#patterns,)*) => #value));
        let labels = choosers
            .iter()
            .map(|(_, erased)| erased.element.label(copy))
            .collect::<Result<Vec<_>>>()?;
        supported.push(quote!(&[#(#labels),*]));
        output =
            if is_fallible { ty } else { quote!(::core::result::Result<#ty, #private::Error>) };
    }
    let chosen: Vec<&Ident> = choosers.iter().map(|(name, _)| *name).collect();
    let (label, chosen_labels) = (name.to_string(), chosen.iter().map(ToString::to_string));
    let declared = parameters.iter().map(|Parameter { name, ty, .. }| quote!(#name: #ty));
    let receiver = sig.receiver().map(|receiver| quote!(#receiver,));
    let safety = matches!(sig.safety, Safety::Unsafe(_)).then(|| quote!(unsafe));
    let attributes = attributes(function, any_copy);
    let result: Type = syn::parse2(output.clone())?;
    let result = generic_parts(&result)
        .and_then(|(.., types)| types.first().copied())
        .filter(|_| has_binding);
    let binding = result.map(|result| {
        super::python::binding(function, &parameters, result, &attributes, private)
            .unwrap_or_else(Error::into_compile_error)
    });
    Ok(quote! {
        #binding

        #attributes
        #[allow(unreachable_patterns, unused_mut, clippy::missing_errors_doc, clippy::needless_pass_by_value, clippy::unit_arg, clippy::useless_conversion)]
        #vis #safety fn #name #generics(#receiver #(#declared),*) -> #output #bounds {
            match (#(#chosen,)*) {
                #(#arms,)*
                (#(#chosen,)*) => ::core::result::Result::Err(::core::convert::From::from(#private::no_copy(
                    #label,
                    &[#((#chosen_labels, #private::Fused::member(&#chosen))),*],
                    &[#(#supported),*],
                ))),
            }
        }
    })
}

/// The function's parameters, after a selector for each axis that none of them decides.
fn parameters<'a>(
    function: &ItemFn,
    copy: &Copy<'a>,
    private: &TokenStream,
) -> Result<Vec<Parameter<'a>>> {
    let mut parameters = Vec::new();
    for (position, input) in function.sig.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else { continue };
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument{position}"),
        };
        let erased =
            is_fused(&input.ty, copy).then(|| erase(&input.ty, copy, private)).transpose()?;
        let ty =
            erased.as_ref().map_or_else(|| input.ty.to_token_stream(), |erased| erased.ty.clone());
        parameters.push(Parameter { name, ty, erased, is_selector: false });
    }
    let is_decided = |axis: &Ident| {
        parameters
            .iter()
            .flat_map(|p| &p.erased)
            .any(|e| e.element.axis.name == *axis && e.element.column.is_none())
    };
    let open: Vec<_> =
        copy.0.iter().map(|binding| binding.axis).filter(|axis| !is_decided(&axis.name)).collect();
    let selectors = open.iter().map(|axis| {
        let (choice, ty) = match &axis.choice {
            Some(choice) => (quote!(#choice), quote!(&#choice)),
            None => (quote!(#private::DType), quote!(#private::DType)),
        };
        let is_plain_name_free = open.len() == 1 && !parameters.iter().any(|p| p.name == "dtype");
        let name = if is_plain_name_free {
            "dtype".to_owned()
        } else {
            format!("{}_dtype", axis.name).to_lowercase()
        };
        let element = Element { axis, column: None, span: axis.name.span() };
        Parameter {
            name: format_ident!("{name}"),
            ty: ty.clone(),
            erased: Some(Erased { choice, ty, element }),
            is_selector: true,
        }
    });
    let selectors: Vec<_> = selectors.collect();
    Ok(selectors.into_iter().chain(parameters).collect())
}

impl Parameter<'_> {
    fn pattern(&self, variant: &Ident) -> Option<TokenStream> {
        let (name, choice) = (&self.name, &self.erased.as_ref()?.choice);
        Some(if self.is_selector {
            quote!(#choice::#variant { .. })
        } else {
            quote!(#choice::#variant(#name))
        })
    }
}

fn call(function: &ItemFn, target: &Ident, parameters: &[Parameter<'_>]) -> TokenStream {
    let sig = &function.sig;
    let generics = sig.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    let owner = match sig.receiver() {
        Some(syn::Receiver { self_token, .. }) => quote!(#self_token.),
        None if mentions(function.to_token_stream(), "Self") => quote!(Self::),
        None => quote!(),
    };
    let arguments = parameters.iter().filter(|p| !p.is_selector).map(|p| &p.name);
    let call = quote!(#owner #target::<#(#generics),*>(#(#arguments),*));
    if matches!(sig.safety, Safety::Unsafe(_)) { quote!(unsafe { #call }) } else { call }
}

/// The run-time form of the return type `ty`, and `value` converted to it.
fn erase_result(
    ty: &Type,
    value: TokenStream,
    copy: &Copy<'_>,
    private: &TokenStream,
) -> Result<(TokenStream, TokenStream)> {
    if !is_fused(ty, copy) {
        return Ok((quote!(#ty), value));
    }
    if let Type::Tuple(tuple) = ty {
        let names: Vec<Ident> = (0..tuple.elems.len())
            .map(|at| format_ident!("part{at}", span = Span::mixed_site()))
            .collect();
        let parts = tuple
            .elems
            .iter()
            .zip(&names)
            .map(|(ty, name)| erase_result(ty, quote!(#name), copy, private));
        let (types, values): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        return Ok((quote!((#(#types,)*)), quote!({ let (#(#names,)*) = #value; (#(#values,)*) })));
    }
    if let (Type::Path(wrapper), Some((name, _, types))) = (ty, generic_parts(ty))
        && let ("Result" | "Option", [inner, others @ ..]) = (name.as_str(), &types[..])
    {
        let found = Ident::new("found", Span::mixed_site());
        let (inner, converted) = erase_result(inner, quote!(#found), copy, private)?;
        let mut path = wrapper.path.clone();
        path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
        return Ok((quote!(#path<#inner #(, #others)*>), quote!(#value.map(|#found| #converted))));
    }
    let Erased { choice, ty, element } = erase(ty, copy, private)?;
    let variant = element.variant(copy)?;
    Ok((ty, quote!(#choice::#variant(#value))))
}

/// The function's docs, with each axis under its own name, and the attributes that still apply.
pub(super) fn attributes(function: &ItemFn, copy: &Copy<'_>) -> TokenStream {
    let kept = ["cfg", "allow", "deprecated"];
    let others =
        function.attrs.iter().filter(|attr| kept.iter().any(|name| attr.path().is_ident(name)));
    let docs = function.attrs.iter().filter(|attr| attr.path().is_ident("doc")).map(|attr| {
        let Some(mut text) = doc_line(attr) else { return quote!(#attr) };
        for binding in &copy.0 {
            let axis = &binding.axis.name;
            for column in binding.member.column_names() {
                text = text.replace(&format!("{{{axis}.{column}}}"), &format!("{axis}::{column}"));
            }
            text = text.replace(&format!("{{{axis}}}"), &axis.to_string());
        }
        quote!(#[doc = #text])
    });
    quote!(#(#docs)* #(#others)*)
}
