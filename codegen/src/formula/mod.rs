//! `#[vectorize]`, `#[loss]` and `#[kernel]`: from scalar Rust to explicit SIMD.
//!
//! One front end (`read`) turns a body, with the formulas that it calls (`callee`), into a `graph`
//! over one table of `functions`. Then the way forks.
//!
//! - A formula of floats is split on the conditions that parameters decide (`cases`),
//!   differentiated (`slopes`) and lowered (`lower`). It becomes a function that is generic over its
//!   lanes (`emit`), which the runtime's loops call.
//! - A `lanes` loop, or a formula with integers, becomes a loop of its own (`lane_loop`).
//!
//! Both are written out by `print`.

mod callee;
mod cases;
mod derive;
mod emit;
mod functions;
mod graph;
mod kernel;
mod lane_loop;
mod loss;
mod loss_options;
mod lower;
mod print;
mod read;
mod rewrite;
mod signature;
mod simplify;
mod slopes;
mod term;
mod ties;
mod vectorize;

use proc_macro2::{Group, Ident, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Error, LitStr};

use self::callee::Callees;
use self::read::{Read, Stop};
use crate::options::Errors;

/// Expands `#[vectorize(args)] item`. `place` tells this call from every other in the crate.
pub fn vectorize(args: TokenStream, item: TokenStream, place: &str) -> TokenStream {
    vectorize::expand(&Request { callees: Callees::default(), place: place.to_owned(), args, item })
}

/// Expands `#[loss(args)] item`.
pub fn loss(args: TokenStream, item: TokenStream) -> TokenStream {
    loss::expand(&Request { callees: Callees::default(), place: String::new(), args, item })
}

pub use kernel::kernel;
pub use loss::explain_loss;

/// Goes on with an expansion after a formula has added its source:
/// `{ callees } { error } macro "place" { args } { item }`.
pub fn resume(input: TokenStream) -> TokenStream {
    let parts = |input: ParseStream<'_>| {
        let callees = syn::parse2(input.parse::<Group>()?.stream())?;
        input.parse::<Group>()?;
        let (name, place) = (input.parse::<Ident>()?, input.parse::<LitStr>()?.value());
        let (args, item) = (input.parse::<Group>()?.stream(), input.parse::<Group>()?.stream());
        let request = Request { callees, place, args, item };
        Ok(match &*name.to_string() {
            "vectorize" => vectorize::expand(&request),
            "loss" => loss::expand(&request),
            _ => kernel::expand_loop(&request),
        })
    };
    parts.parse2(input).unwrap_or_else(Error::into_compile_error)
}

/// One call of a macro, with the callees that are known so far.
struct Request {
    callees: Callees,
    place: String,
    args: TokenStream,
    item: TokenStream,
}

impl Request {
    /// What [`resume`] needs besides the callees, to go on as the macro `name`.
    fn rest(&self, name: &TokenStream) -> TokenStream {
        let Self { place, args, item, .. } = self;
        quote!(#name #place { #args } { #item })
    }

    /// What was read, or `None` after an error. `Err` is an item that fetches a callee first.
    fn settle<T>(
        &self,
        read: Read<T>,
        name: &TokenStream,
        private: &TokenStream,
        errors: &mut Errors,
    ) -> Result<Option<T>, TokenStream> {
        // Parsed only once the body has been read, as one past the limits would overflow the stack.
        let own =
            || syn::parse2::<syn::ItemFn>(self.item.clone()).map(|function| function.sig.ident);
        match read {
            Ok(value) => Ok(Some(value)),
            Err(Stop::Needs(path)) if own().is_ok_and(|own| path.is_ident(&own)) => Ok(errors
                .keep(Err(Error::new_spanned(path, "a formula cannot call itself; write a loop")))),
            Err(Stop::Needs(path)) => errors
                .keep(self.callees.fetch_as_item(&path, private, &self.rest(name)))
                .map_or(Ok(None), Err),
            Err(Stop::Error(error)) => Ok(errors.keep(Err(error))),
        }
    }
}
