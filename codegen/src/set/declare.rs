//! `types!`. A set is a `macro_rules!` that hands its members to a callback, so it is imported
//! with `use` and the proc macro keeps no state.

use proc_macro2::{Ident, Punct, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Result, Token, Visibility, token};

use super::Set;
use crate::options::Errors;
use crate::tokens::regroup;

/// `pub Real = [f32, f64];`
pub struct Declaration {
    /// Doc comments and other attributes.
    pub attrs: Vec<Attribute>,
    /// Who may import the set.
    pub vis: Visibility,
    /// The set's name.
    pub name: Ident,
    /// Its members.
    pub set: Set,
}

/// The contents of one `types!`.
pub struct Declarations(pub Vec<Declaration>);

impl Parse for Declarations {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut declarations = Vec::new();
        while !input.is_empty() {
            let attrs = input.call(Attribute::parse_outer)?;
            let vis = input.parse()?;
            if !(input.peek(syn::Ident) && input.peek2(Token![=]) && input.peek3(token::Bracket)) {
                return Err(input.error("a type set is written `Name = [f32, f64];`"));
            }
            let name = input.parse()?;
            input.parse::<Token![=]>()?;
            declarations.push(Declaration { attrs, vis, name, set: input.parse()? });
            if !input.is_empty() {
                input
                    .parse::<Token![;]>()
                    .map_err(|error| Error::new(error.span(), "expected `;` between type sets"))?;
            }
        }
        Ok(Self(declarations))
    }
}

/// Expands `types!`. `place` tells this call from every other in the crate.
pub fn types(input: TokenStream, place: &str) -> TokenStream {
    let mut errors = Errors::default();
    let mut output = TokenStream::new();
    for mut declaration in
        errors.keep(syn::parse2(input)).map_or(Vec::new(), |Declarations(all)| all)
    {
        errors.keep(declaration.set.remove_clashes());
        output.extend(declaration.to_macro(place));
    }
    output.extend(errors.into_tokens());
    output
}

impl Declaration {
    pub(super) fn to_macro(&self, place: &str) -> TokenStream {
        let Self { attrs, vis, name, set } = self;
        let members = anchor_crate(set.to_token_stream());
        crate::callback::declare(attrs, vis, name, place, &members)
    }
}

/// Turns `crate::` into `$crate::`, so that other crates find the members.
fn anchor_crate(tokens: TokenStream) -> TokenStream {
    let anchored = tokens.into_iter().flat_map(|token| match &token {
        TokenTree::Group(group) => vec![regroup(group, anchor_crate(group.stream()))],
        TokenTree::Ident(ident) if ident == "crate" => {
            vec![Punct::new('$', Spacing::Alone).into(), token]
        }
        _ => vec![token],
    });
    anchored.collect()
}
