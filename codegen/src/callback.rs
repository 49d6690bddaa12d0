//! How one macro call hands tokens to another, with no state in the proc macro.
//!
//! The giver declares a `macro_rules!` under its own name, so that `use` brings it along. The taker
//! calls that as `name! { [callback] { known } rest }`, and is called back as
//! `callback! { { known payload } rest }`.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Attribute, Visibility};

/// The macro that gives `payload`. `place` tells this declaration from every other in the crate.
pub(crate) fn declare(
    attrs: &[Attribute],
    vis: &Visibility,
    name: &Ident,
    place: &str,
    payload: &TokenStream,
) -> TokenStream {
    // Exported macros share the crate's root, whatever module declared them.
    let mut hasher = DefaultHasher::new();
    (place, payload.to_string()).hash(&mut hasher);
    let hidden = format_ident!("__punchcut_{}_{:016x}", name, hasher.finish());
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let conditions = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    let docs = attrs.iter().filter(|attr| attr.path().is_ident("doc"));
    let shown = if docs.count() > 0 { quote!(#[doc(inline)]) } else { quote!(#[doc(hidden)]) };
    quote! {
        #(#conditions)*
        #[doc(hidden)]
        #[allow(non_local_definitions, unused_macros, clippy::crate_in_macro_def)]
        #export
        macro_rules! #hidden {
            ([$($callback:tt)*] { $($known:tt)* } $($rest:tt)*) => {
                $($callback)*! { { $($known)* #payload } $($rest)* }
            };
        }
        #(#attrs)*
        #shown
        #[allow(unused_imports, unreachable_pub)]
        #vis use #hidden as #name;
    }
}
