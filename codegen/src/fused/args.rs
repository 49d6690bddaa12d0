//! The options of `#[fused(..)]`.

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Error, LitInt, LitStr, Path, Result, Token, Type, bracketed, token};

use super::copy::Axis;
use crate::options::{Errors, Runtime, each_option};
use crate::set::Set;

const DEFAULT_MAX_COPIES: usize = 256;

enum Source {
    Named(Path),
    Inline(Set),
}

pub(super) struct Args {
    sources: Vec<(Ident, Source)>,
    pub(super) name: Option<LitStr>,
    /// `dispatch`, or `python`, which is a dispatcher with a binding.
    pub(super) dispatch: Option<Ident>,
    pub(super) except: Vec<Type>,
    pub(super) max_copies: usize,
    pub(super) runtime: Runtime,
    /// Whether each copy says which it is, for tools.
    pub(super) labels_copies: bool,
}

impl Args {
    pub(super) fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut args = Self {
            sources: Vec::new(),
            name: None,
            dispatch: None,
            except: Vec::new(),
            max_copies: DEFAULT_MAX_COPIES,
            runtime: Runtime::default(),
            labels_copies: false,
        };
        each_option(tokens, errors, |input| args.parse_option(input));
        args
    }

    fn parse_option(&mut self, input: ParseStream<'_>) -> Result<()> {
        if input.peek(Token![crate]) {
            self.runtime = Runtime::parse(input)?;
            return Ok(());
        }
        let key = input.call(Ident::parse_any)?;
        if input.parse::<Option<Token![in]>>()?.is_some() {
            return self.parse_axis(key, input);
        }
        let separator = input.parse::<Option<Token![=]>>()?.is_some()
            || input.parse::<Option<Token![:]>>()?.is_some();
        let usage = |example: &str| {
            Error::new(key.span(), format!("this option is written `{key} = {example}`"))
        };
        match key.to_string().as_str() {
            "python" if !separator => self.dispatch = Some(key),
            "dispatch" if !separator => self.dispatch = self.dispatch.take().or(Some(key)),
            "name" => self.name = Some(input.parse().map_err(|_| usage("\"Pool{F.bits}\""))?),
            "max_copies" => {
                self.max_copies = input
                    .parse::<LitInt>()
                    .and_then(|n| n.base10_parse())
                    .map_err(|_| usage("1000"))?
            }
            "except" if !input.peek(token::Bracket) => return Err(usage("[(i32, f64)]")),
            "except" => {
                let list;
                bracketed!(list in input);
                self.except.extend(Punctuated::<Type, Token![,]>::parse_terminated(&list)?);
            }
            word if separator && word.starts_with(char::is_uppercase) => {
                // Read as it was meant, so that the copies exist and nothing else is reported.
                self.parse_axis(key.clone(), input)?;
                return Err(Error::new(key.span(), format!("an axis is written `{key} in Set`")));
            }
            _ => {
                let message = format!(
                    "unknown option `{key}`; expected `F in Set`, `name`, `except`, `dispatch`, `python`, `max_copies` or `crate`"
                );
                return Err(Error::new(key.span(), message));
            }
        }
        Ok(())
    }

    fn parse_axis(&mut self, name: Ident, input: ParseStream<'_>) -> Result<()> {
        if self.sources.iter().any(|(known, _)| *known == name) {
            return Err(Error::new(
                name.span(),
                format!("the axis `{name}` is declared twice; rename or remove one"),
            ));
        }
        let source = if input.peek(token::Bracket) {
            Source::Inline(input.parse()?)
        } else {
            let message = format!(
                "expected a type set after `{name} in`: its name, or a list such as `[f32, f64]`"
            );
            Source::Named(
                input.call(Path::parse_mod_style).map_err(|_| Error::new(name.span(), message))?,
            )
        };
        self.sources.push((name, source));
        Ok(())
    }

    pub(super) fn has_axes(&self) -> bool {
        !self.sources.is_empty()
    }

    pub(super) fn named_sets(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|(_, source)| match source {
            Source::Named(path) => Some(path),
            Source::Inline(_) => None,
        })
    }

    /// The axes, given the members of each named set.
    pub(super) fn axes(&self, named: Vec<Set>, errors: &mut Errors) -> Vec<Axis> {
        let mut named = named.into_iter();
        let axes = self.sources.iter().filter_map(|(name, source)| {
            let (mut set, path) = match source {
                Source::Named(path) => (named.next()?, Some(path.clone())),
                Source::Inline(set) => (set.clone(), None),
            };
            errors.keep(set.remove_clashes());
            Some(Axis {
                name: name.clone(),
                choice: path.filter(|_| set.is_enum),
                members: set.members,
            })
        });
        axes.collect()
    }
}
