//! `#[fused]` and `stamp!`: one concrete copy of an item for each combination of types.
//!
//! An expansion reads the options (`args`), asks each named set for its members, lists the
//! copies (`copy`), and for each item (`items`) rewrites its tokens (`substitute`) and adds the
//! run-time switch (`dispatch`).

mod args;
mod condition;
mod copy;
mod dispatch;
mod erase;
mod explain;
mod items;
mod prune;
mod python;
mod scope;
mod stamp;
mod substitute;

pub use explain::explain;
pub use stamp::stamp;

use proc_macro2::{Group, Span, TokenStream};
use quote::quote;
use syn::Error;
use syn::parse::{ParseStream, Parser};

use crate::options::Errors;
use crate::set::Set;
use args::Args;

/// Expands `#[fused(args)] item`.
pub fn fused(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(Vec::new(), args, item)
}

/// Goes on with an expansion after a type set has added its members: `{ sets } { args } { item }`.
pub fn resume(input: TokenStream) -> TokenStream {
    let parts = |input: ParseStream<'_>| {
        let sets;
        syn::braced!(sets in input);
        let mut known = Vec::new();
        while !sets.is_empty() {
            known.push(sets.parse()?);
        }
        Ok(expand(known, input.parse::<Group>()?.stream(), input.parse::<Group>()?.stream()))
    };
    parts.parse2(input).unwrap_or_else(Error::into_compile_error)
}

/// `known` holds the members of the named sets that have answered so far, in order.
fn expand(known: Vec<Set>, written: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let args = Args::parse(written.clone(), &mut errors);
    if let Some(set) = args.named_sets().nth(known.len()) {
        let private = args.runtime.private();
        return quote!(#set! { [#private::resume] { #(#known)* } { #written } { #item } });
    }
    let axes = args.axes(known, &mut errors);
    if axes.is_empty() {
        if errors.is_empty() {
            errors.push(Error::new(
                Span::call_site(),
                "say which types to stamp, as in `#[fused(F in [f32, f64])]`",
            ));
        }
        return errors.into_tokens();
    }
    let copies = copy::list(&axes, &args, &mut errors);
    let stamped = errors
        .keep(syn::parse2(item))
        .map(|item| items::stamp_item(item, &copies, &args, &mut errors));
    let errors = errors.into_tokens();
    quote!(#errors #stamped)
}
