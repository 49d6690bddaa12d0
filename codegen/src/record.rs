//! `#[derive(Record)]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Fields, ItemStruct};

use crate::options::{Errors, Runtime};

/// Expands `#[derive(Record)]`.
pub fn derive_record(input: TokenStream) -> TokenStream {
    let item = syn::parse2::<ItemStruct>(input).ok().filter(|item| {
        matches!(item.fields, Fields::Named(_))
            && !item.fields.is_empty()
            && item.generics.params.is_empty()
    });
    let Some(item) = item else {
        let message = "`Record` is derived for a struct with named fields and no generics; for several dtypes put `#[fused]` above it";
        return Error::new(Span::call_site(), message).into_compile_error();
    };
    let mut errors = Errors::default();
    let (private, name) = (Runtime::of_derive(&item.attrs, &mut errors).private(), &item.ident);
    let fields = item.fields.iter().filter_map(|field| {
        let (member, ty) = (field.ident.as_ref()?, &field.ty);
        let label = member.unraw().to_string();
        Some(quote_spanned!(ty.span()=> <#ty as #private::FieldType>::field(#label, ::core::mem::offset_of!(Self, #member))))
    });
    let types = item.fields.iter().map(|field| &field.ty);
    let has_no_padding = quote_spanned! {name.span()=>
        ::core::assert!(::core::mem::size_of::<#name>() == 0 #(+ ::core::mem::size_of::<#types>())*, "a `Record` has no padding; add `#[repr(C, packed)]`")
    };
    let errors = errors.into_tokens();
    quote! {
        #errors
        #[allow(clippy::identity_op)]
        const _: () = #has_no_padding;
        #[automatically_derived]
        unsafe impl #private::Record for #name {
            fn fields() -> #private::Vec<#private::Field> {
                ::core::convert::From::from([#(#fields),*])
            }
        }
    }
}
