//! `#[derive(Fused)]`: an enum as a type set, and as a run-time choice among its members.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Error, Fields, GenericParam, ItemEnum, Result, Type, Variant};

use super::{Column, Declaration, Member, Set};
use crate::options::{Errors, Runtime};
use crate::tokens::{is_punct, regroup, trees};

impl Declaration {
    /// The set that `#[derive(Fused)]` makes of `item`.
    pub fn of_enum(item: &ItemEnum) -> Result<Self> {
        if let Some(parameter) =
            item.generics.params.iter().find(|p| !matches!(p, GenericParam::Lifetime(_)))
        {
            return Err(Error::new_spanned(
                parameter,
                "a `Fused` enum may have lifetimes only; give each concrete type a variant",
            ));
        }
        if item.variants.is_empty() {
            return Err(Error::new(
                item.ident.span(),
                "a `Fused` enum needs at least one variant, as in `Gini(Gini)`",
            ));
        }
        let members = item.variants.iter().map(member).collect::<Result<_>>()?;
        Ok(Self {
            attrs: Vec::new(),
            vis: item.vis.clone(),
            name: item.ident.clone(),
            set: Set { members, is_enum: true },
        })
    }
}

fn payload(variant: &Variant) -> Result<&Type> {
    match &variant.fields {
        Fields::Unnamed(fields) if fields.unnamed.len() == 1 => Ok(&fields.unnamed[0].ty),
        _ => {
            let name = &variant.ident;
            Err(Error::new(
                name.span(),
                format!("each variant of a `Fused` enum holds one type, as in `{name}({name})`"),
            ))
        }
    }
}

fn member(variant: &Variant) -> Result<Member> {
    let mut columns = Vec::new();
    for attr in variant.attrs.iter().filter(|attr| attr.path().is_ident("columns")) {
        columns.extend(attr.parse_args_with(Column::parse_list)?);
    }
    let ty = syn::parse2(elide_lifetimes(payload(variant)?.to_token_stream()))?;
    Ok(Member { label: variant.ident.to_string(), ty, columns })
}

/// The enum's lifetimes are not in scope where the set is used.
fn elide_lifetimes(ty: TokenStream) -> TokenStream {
    let tokens = trees(ty);
    let elided = tokens.iter().enumerate().map(|(at, token)| match token {
        TokenTree::Group(group) => regroup(group, elide_lifetimes(group.stream())),
        TokenTree::Ident(name) if name != "static" && is_punct(tokens[..at].last(), '\'') => {
            Ident::new("_", name.span()).into()
        }
        _ => token.clone(),
    });
    elided.collect()
}

/// Expands `#[derive(Fused)]`. `place` tells this call from every other in the crate.
pub fn derive_fused(input: TokenStream, place: &str) -> TokenStream {
    let Ok(mut item) = syn::parse2::<ItemEnum>(input) else {
        let message = "`Fused` is derived for an enum; for a plain list of types use `types!`";
        return Error::new(proc_macro2::Span::call_site(), message).into_compile_error();
    };
    let mut errors = Errors::default();
    let runtime = Runtime::of_derive(&item.attrs, &mut errors);
    // The sound variants still make a set, so that its users report nothing more.
    item.variants = item
        .variants
        .into_iter()
        .filter(|variant| errors.keep(member(variant)).is_some())
        .collect();
    let declaration = Declaration::of_enum(&item);
    if !errors.is_empty() {
        let set = declaration.ok().map(|declaration| declaration.to_macro(place));
        return errors.into_tokens().into_iter().chain(set.into_iter().flatten()).collect();
    }
    match declaration {
        Ok(declaration) => {
            [declaration.to_macro(place), implementations(&item, &runtime)].into_iter().collect()
        }
        Err(error) => error.into_compile_error(),
    }
}

fn implementations(item: &ItemEnum, runtime: &Runtime) -> TokenStream {
    let (private, name) = (runtime.private(), &item.ident);
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    let variants: Vec<&Ident> = item.variants.iter().map(|variant| &variant.ident).collect();
    let labels: Vec<String> = variants.iter().map(ToString::to_string).collect();
    let types: Vec<&Type> = item.variants.iter().flat_map(payload).collect();
    let written = |ty: &Type| ty.to_token_stream().to_string();
    let conversions = variants.iter().zip(&types).filter_map(|(variant, ty)| {
        let is_unique = types.iter().filter(|other| written(other) == written(ty)).count() == 1;
        is_unique.then(|| {
            quote! {
                #[automatically_derived]
                impl #generics ::core::convert::From<#ty> for #name #arguments #bounds {
                    fn from(member: #ty) -> Self { Self::#variant(member) }
                }
            }
        })
    });
    quote! {
        #[automatically_derived]
        impl #generics #private::Fused for #name #arguments #bounds {
            const MEMBERS: &'static [&'static str] = &[#(#labels),*];
            fn member(&self) -> &'static str {
                match self { #(Self::#variants(_) => #labels,)* }
            }
        }
        #(#conversions)*
    }
}
