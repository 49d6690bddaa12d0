//! Type sets: what `types!` and `#[derive(Fused)]` declare, and what macros and templates read.

mod declare;
mod derive;
mod member;

pub use declare::{Declaration, Declarations, types};
pub use derive::derive_fused;
pub(crate) use member::bits;
pub use member::{Column, Member, Value};

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Result, Token, bracketed};

/// A list of types: `[f32 { Acc = f64 }, f64 { Acc = f64 }]`.
#[derive(Clone)]
pub struct Set {
    /// The types, in the order written.
    pub members: Vec<Member>,
    /// Whether the members are the variants of an enum that has the set's name.
    pub is_enum: bool,
}

impl Parse for Set {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let is_enum = input.parse::<Option<Token![enum]>>()?.is_some();
        let list;
        let brackets = bracketed!(list in input);
        let members: Vec<Member> =
            Punctuated::<_, Token![,]>::parse_terminated(&list)?.into_iter().collect();
        if members.is_empty() {
            return Err(Error::new(
                brackets.span.join(),
                "a type set needs at least one type, as in `[f32, f64]`",
            ));
        }
        Ok(Self { members, is_enum })
    }
}

impl Set {
    /// Drops each member whose copies would be named like an earlier one's, and says so.
    pub(crate) fn remove_clashes(&mut self) -> Result<()> {
        let mut clash = Ok(());
        let mut labels = std::collections::HashSet::new();
        self.members.retain(|member| {
            let is_new = labels.insert(crate::Case::Snake.apply(&member.label));
            if !is_new {
                let message = format!(
                    "two members of this set are called `{}`; remove one, or label it as in `Other: {}`",
                    member.label,
                    member.type_name()
                );
                clash = Err(Error::new_spanned(&member.ty, message));
            }
            is_new
        });
        clash
    }
}

impl ToTokens for Set {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let members = &self.members;
        let marker = self.is_enum.then(|| quote!(enum));
        tokens.extend(quote!(#marker [#(#members),*]));
    }
}
