//! Attribute options, read so that one bad option does not hide the others.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Path, Result, Token};

/// Errors that are reported beside the code that could still be generated.
#[derive(Default)]
pub(crate) struct Errors(Vec<Error>);

impl Errors {
    /// Keeps `error`, unless another copy of the item has already said the same.
    pub(crate) fn push(&mut self, error: Error) {
        if !self.0.iter().any(|known| known.to_string() == error.to_string()) {
            self.0.push(error);
        }
    }

    pub(crate) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn into_tokens(self) -> TokenStream {
        self.0.into_iter().map(Error::into_compile_error).collect()
    }
}

/// Calls `option` for each comma-separated option, going on after the ones it refuses.
pub(crate) fn each_option(
    tokens: TokenStream,
    errors: &mut Errors,
    mut option: impl FnMut(ParseStream<'_>) -> Result<()>,
) {
    let mut pieces = vec![TokenStream::new()];
    for token in tokens {
        match (&token, pieces.last_mut()) {
            (TokenTree::Punct(punct), _) if punct.as_char() == ',' => {
                pieces.push(TokenStream::new())
            }
            (_, Some(piece)) => piece.extend([token]),
            (_, None) => {}
        }
    }
    for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
        let whole = |input: ParseStream<'_>| {
            option(input)?;
            if input.is_empty() {
                Ok(())
            } else {
                Err(input.error("expected `,` before the next option"))
            }
        };
        errors.keep(whole.parse2(piece));
    }
}

/// The path by which generated code names the `punchcut` crate.
#[derive(Clone, Default)]
pub(crate) struct Runtime(Option<Path>);

impl Runtime {
    /// Reads `crate = path`.
    pub(crate) fn parse(input: ParseStream<'_>) -> Result<Self> {
        input.parse::<Token![crate]>()?;
        input.parse::<Token![=]>()?;
        Ok(Self(Some(input.call(Path::parse_mod_style)?)))
    }

    /// What a derive's `#[punchcut(crate = path)]` says.
    pub(crate) fn of_derive(attrs: &[syn::Attribute], errors: &mut Errors) -> Self {
        let attr = attrs.iter().find(|attr| attr.path().is_ident("punchcut"));
        attr.and_then(|attr| errors.keep(attr.parse_args_with(Self::parse))).unwrap_or_default()
    }

    /// The module that holds everything generated code may name.
    pub(crate) fn private(&self) -> TokenStream {
        match &self.0 {
            Some(path) => quote!(#path::__private),
            None => quote!(::punchcut::__private),
        }
    }
}
