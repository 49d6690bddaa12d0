//! The options of `#[loss(..)]`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Result, Token, parenthesized, token};

use crate::options::{Errors, Runtime, each_option};

#[derive(Default)]
pub(super) struct Options {
    /// One for each raw prediction, or none.
    pub(super) links: Vec<Ident>,
    pub(super) labels: Option<Ident>,
    /// A variant of the runtime's `Constant`, with its argument.
    pub(super) constant: Option<TokenStream>,
    pub(super) requirements: Vec<Expr>,
    pub(super) runtime: Runtime,
}

impl Options {
    pub(super) fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        each_option(tokens, errors, |input| options.parse_option(input));
        options
    }

    fn parse_option(&mut self, input: ParseStream<'_>) -> Result<()> {
        if input.peek(Token![crate]) {
            self.runtime = Runtime::parse(input)?;
            return Ok(());
        }
        let key: Ident = input.parse()?;
        match key.to_string().as_str() {
            "link" => self.links = links(&key, input)?,
            "labels" => self.labels = Some(one_of(&key, &["Real", "Signs"], input)?),
            "constant" => {
                let kind = one_of(&key, &["Mean", "Median", "Quantile"], input)?;
                self.constant = Some(match kind.to_string().as_str() {
                    "Mean" => quote!(Mean),
                    "Median" => quote!(Quantile(0.5)),
                    _ => {
                        let level = arguments(&kind, "Quantile(0.9)", input)?;
                        quote!(Quantile(#level))
                    }
                });
            }
            "requires" => self.requirements.extend(arguments(&key, "requires(y >= 0.0)", input)?),
            _ => {
                let message = format!(
                    "unknown option `{key}`; expected `link`, `requires`, `constant`, `labels` or `crate`"
                );
                return Err(Error::new(key.span(), message));
            }
        }
        Ok(())
    }
}

/// `= Log`, or `= (Identity, Log)`.
fn links(key: &Ident, input: ParseStream<'_>) -> Result<Vec<Ident>> {
    const LINKS: [&str; 4] = ["Identity", "Log", "Logit", "HalfLogit"];
    if !input.peek2(token::Paren) {
        return Ok(vec![one_of(key, &LINKS, input)?]);
    }
    input.parse::<Token![=]>()?;
    let list;
    parenthesized!(list in input);
    let links = Punctuated::<Ident, Token![,]>::parse_terminated(&list)?;
    links.into_iter().map(|link| among(key, &LINKS, Ok(link))).collect()
}

fn one_of(key: &Ident, choices: &[&str], input: ParseStream<'_>) -> Result<Ident> {
    among(key, choices, input.parse::<Token![=]>().and_then(|_| input.parse()))
}

fn among(key: &Ident, choices: &[&str], choice: Result<Ident>) -> Result<Ident> {
    let message = format!("expected `{key} =` and one of `{}`", choices.join("`, `"));
    let choice = choice.map_err(|_| Error::new(key.span(), &message))?;
    if choices.iter().any(|known| choice == known) {
        Ok(choice)
    } else {
        Err(Error::new(choice.span(), message))
    }
}

fn arguments(
    key: &Ident,
    example: &str,
    input: ParseStream<'_>,
) -> Result<Punctuated<Expr, Token![,]>> {
    if !input.peek(token::Paren) {
        return Err(Error::new(
            key.span(),
            format!("this is written with brackets, as in `{example}`"),
        ));
    }
    let list;
    parenthesized!(list in input);
    Punctuated::parse_terminated(&list)
}
