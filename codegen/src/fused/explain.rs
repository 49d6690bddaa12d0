//! An expansion for tools, which have no compiler to resolve type sets for them.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Path, Result};

use super::args::Args;
use super::copy::{self, Copy};
use super::items;
use crate::options::Errors;
use crate::set::Set;

/// Expands `#[fused(args)] item`, with `#[punchcut_copy = "F = f32"]` on each copy.
///
/// `find` gives the members of a named set. Mistakes are `compile_error!`s in the output.
pub fn explain(
    args: TokenStream,
    item: TokenStream,
    find: impl FnMut(&Path) -> Result<Set>,
) -> Result<TokenStream> {
    let mut errors = Errors::default();
    let mut parsed = Args::parse(args.clone(), &mut errors);
    parsed.labels_copies = true;
    let axes = parsed.axes(parsed.named_sets().map(find).collect::<Result<_>>()?, &mut errors);
    if axes.is_empty() {
        return Err(Error::new_spanned(args, "`#[fused]` names no types"));
    }
    let copies = copy::list(&axes, &parsed, &mut errors);
    let stamped = items::stamp_item(syn::parse2(item)?, &copies, &parsed, &mut errors);
    let errors = errors.into_tokens();
    Ok(quote!(#errors #stamped))
}

pub(super) fn label(copy: &Copy<'_>) -> TokenStream {
    let bindings =
        copy.0.iter().map(|bound| format!("{} = {}", bound.axis.name, bound.member.label));
    let label = bindings.collect::<Vec<_>>().join(", ");
    quote!(#[punchcut_copy = #label])
}
