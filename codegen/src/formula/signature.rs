//! The function that a formula is written as: its limits, its arguments and its scalar form.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, ItemFn, Pat, Result, ReturnType, Safety, Signature, Type};

use super::graph::Kind;
use super::read::Value;
use crate::options::Errors;
use crate::tokens::{is_punct, is_word, regroup, trees};

/// The most numbers that a formula takes, and the most that it returns.
const MAX_NUMBERS: usize = 16;
const MAX_TOKENS: usize = 20_000;
/// Parsing recurses once for each operator of a statement, and once for each bracket.
pub(super) const MAX_STATEMENT_TOKENS: usize = 1_000;
pub(super) const MAX_NESTING: usize = 64;

/// The type of an argument or a result.
#[derive(Clone)]
pub(super) enum Shape {
    Number(Ident),
    Tuple(Vec<Shape>),
    Array(Vec<Shape>),
}

impl Shape {
    fn of(ty: &Type) -> Result<Self> {
        let refuse = |why: &str| Err(Error::new_spanned(ty, why));
        match ty {
            Type::Group(inner) => Self::of(&inner.elem),
            Type::Paren(inner) => Self::of(&inner.elem),
            Type::Tuple(tuple) if !tuple.elems.is_empty() => {
                tuple.elems.iter().map(Self::of).collect::<Result<_>>().map(Self::Tuple)
            }
            Type::Array(array) => match (
                Self::of(&array.elem)?,
                array.len.to_token_stream().to_string().parse::<usize>(),
            ) {
                (element, Ok(len @ 1..=MAX_NUMBERS))
                    if len * element.leaves().len() <= MAX_NUMBERS =>
                {
                    Ok(Self::Array(vec![element; len]))
                }
                _ => refuse(&format!(
                    "this array's length must be a literal, for 1 to {MAX_NUMBERS} numbers"
                )),
            },
            Type::Path(path) if let Some(name) = path.path.get_ident() => {
                match &*name.to_string() {
                    "f32" => {
                        refuse("a formula is written in `f64`; its array forms take `f32` too")
                    }
                    text if Kind::of_type(text) != Kind::Unknown => Ok(Self::Number(name.clone())),
                    _ => refuse(TYPES),
                }
            }
            _ => refuse(TYPES),
        }
    }

    pub(super) fn of_result(signature: &Signature) -> Result<Self> {
        match &signature.output {
            ReturnType::Type(_, result) => Self::of(result),
            ReturnType::Default => {
                Err(Error::new(signature.ident.span(), "a formula returns its value; add `-> f64`"))
            }
        }
    }

    /// The type of each number in it.
    pub(super) fn leaves(&self) -> Vec<&Ident> {
        match self {
            Self::Number(ty) => vec![ty],
            Self::Tuple(parts) | Self::Array(parts) => {
                parts.iter().flat_map(Self::leaves).collect()
            }
        }
    }

    pub(super) fn value(&self, leaf: &mut impl FnMut(&Ident) -> usize) -> Value {
        match self {
            Self::Number(ty) => Value::One(leaf(ty)),
            Self::Tuple(parts) | Self::Array(parts) => {
                Value::Many(parts.iter().map(|part| part.value(leaf)).collect())
            }
        }
    }

    /// An expression or a pattern of this shape, with the next of `leaves` for each number.
    pub(super) fn arrange(&self, leaves: &mut dyn Iterator<Item = TokenStream>) -> TokenStream {
        let mut each =
            |parts: &[Self]| parts.iter().map(|part| part.arrange(leaves)).collect::<Vec<_>>();
        match self {
            Self::Tuple(parts) => {
                let parts = each(parts);
                quote!((#(#parts,)*))
            }
            Self::Array(parts) => {
                let parts = each(parts);
                quote!([#(#parts),*])
            }
            Self::Number(_) => leaves.next().unwrap_or_default(),
        }
    }

    /// The type of this shape with `leaf` for each number.
    pub(super) fn type_with(&self, leaf: &TokenStream) -> TokenStream {
        match self {
            Self::Number(_) => leaf.clone(),
            Self::Tuple(parts) => {
                let parts = parts.iter().map(|part| part.type_with(leaf));
                quote!((#(#parts,)*))
            }
            Self::Array(parts) => {
                let (element, len) = (parts[0].type_with(leaf), parts.len());
                quote!([#element; #len])
            }
        }
    }

    /// What to call each number: by its name in `pattern`, or by its place in `whole`.
    pub(super) fn labels(&self, pattern: Option<&Pat>, whole: &str) -> Vec<String> {
        let (whole, patterns) = match pattern {
            Some(Pat::Ident(name)) => (name.ident.unraw().to_string(), None),
            Some(Pat::Tuple(tuple)) => (whole.to_owned(), Some(&tuple.elems)),
            Some(Pat::Slice(array)) => (whole.to_owned(), Some(&array.elems)),
            _ => (whole.to_owned(), None),
        };
        let (Self::Tuple(parts) | Self::Array(parts)) = self else { return vec![whole] };
        let labels = parts.iter().enumerate().flat_map(|(at, part)| {
            let place = if let Self::Tuple(_) = self {
                format!("{whole}.{at}")
            } else {
                format!("{whole}[{at}]")
            };
            part.labels(patterns.and_then(|patterns| patterns.get(at)), &place)
        });
        labels.collect()
    }
}

const TYPES: &str =
    "a formula takes and returns `f64`, integers and `bool`, and tuples and arrays of them";

pub(super) struct Argument {
    pub(super) pattern: Pat,
    pub(super) shape: Shape,
}

impl Argument {
    /// Its name, if it has one.
    pub(super) fn name(&self) -> Option<&Ident> {
        if let Pat::Ident(name) = &self.pattern { Some(&name.ident) } else { None }
    }
}

/// A formula's function. After an error its types are stand-ins, and its body is not to be read.
pub(super) struct Declaration {
    pub(super) function: ItemFn,
    pub(super) arguments: Vec<Argument>,
    pub(super) result: Shape,
    pub(super) is_sound: bool,
}

impl Declaration {
    pub(super) fn parse(item: TokenStream, errors: &mut Errors) -> Option<Self> {
        let mut tokens = trees(item);
        let mut is_sound = true;
        if let Some(TokenTree::Group(body)) = tokens.last()
            && errors.keep(measure(body, 1)).is_none()
        {
            is_sound = false;
            *tokens.last_mut()? = regroup(body, TokenStream::new());
        }
        let function = syn::parse2::<ItemFn>(tokens.into_iter().collect());
        let function = errors.keep(function.map_err(|error| {
            Error::new(
                error.span(),
                "a formula is a function, as in `fn square(x: f64) -> f64 { x * x }`",
            )
        }))?;
        let sig = &function.sig;
        let mut shape = |shape: Result<Shape>| {
            is_sound &= shape.is_ok();
            errors.keep(shape).unwrap_or_else(|| Shape::Number(format_ident!("f64")))
        };
        let result = shape(check_plain(sig).and_then(|()| Shape::of_result(sig)));
        let typed = sig
            .inputs
            .iter()
            .filter_map(|input| if let FnArg::Typed(input) = input { Some(input) } else { None });
        let arguments: Vec<Argument> = typed
            .map(|input| Argument {
                pattern: (*input.pat).clone(),
                shape: shape(Shape::of(&input.ty)),
            })
            .collect();
        let numbers: usize = arguments.iter().map(|argument| argument.shape.leaves().len()).sum();
        let complaint = match numbers.max(result.leaves().len()) {
            _ if numbers == 0 => "a formula takes at least one argument, as in `x: f64`".to_owned(),
            ..=MAX_NUMBERS => return Some(Self { function, arguments, result, is_sound }),
            _ => format!(
                "a formula takes and returns at most {MAX_NUMBERS} numbers; split it in two"
            ),
        };
        errors.push(Error::new(sig.paren_token.span.join(), complaint));
        None
    }

    /// The function as written, for scalar callers, editors and the type checker. `first` runs
    /// before its body.
    pub(super) fn scalar_function(
        &self,
        private: &TokenStream,
        first: &TokenStream,
    ) -> TokenStream {
        let ItemFn { attrs, vis, sig, block, .. } = &self.function;
        let Some(TokenTree::Group(body)) =
            block.to_token_stream().into_iter().next().filter(|_| self.is_sound)
        else {
            return quote!(#(#attrs)* #[allow(dead_code, unused_variables, unused_mut)] #vis #sig { ::core::unreachable!() });
        };
        let statements = without_derivatives(body.stream());
        let uses = ["softplus", "sigmoid"]
            .into_iter()
            .filter(|name| sig.ident != name)
            .map(|name| format_ident!("{name}"));
        let body = regroup(
            &body,
            quote! {
                #[allow(unused_imports)]
                use #private::{StableMath as _, #(#uses),*};
                #first
                #statements
            },
        );
        // `std` has unstable methods called `erf`, `erfc` and `ln_gamma`.
        quote! {
            #(#attrs)*
            #[allow(dead_code, unreachable_pub, unstable_name_collisions, clippy::manual_range_contains, clippy::float_cmp, clippy::items_after_statements, clippy::needless_range_loop)]
            #vis #sig #body
        }
    }
}

fn check_plain(sig: &Signature) -> Result<()> {
    let is_plain =
        sig.generics.params.is_empty() && sig.asyncness.is_none() && sig.receiver().is_none();
    if is_plain && matches!(sig.safety, Safety::Default) {
        return Ok(());
    }
    Err(Error::new(
        sig.ident.span(),
        "a formula is a plain function: not generic, `async`, `unsafe` or a method",
    ))
}

/// Turns `hessian!(x)` into `let _ = x`, which is still checked.
fn without_derivatives(code: TokenStream) -> TokenStream {
    let tokens = trees(code);
    let is_derivative = |at: usize| {
        ["gradient", "hessian"].iter().any(|name| is_word(tokens.get(at), name))
            && is_punct(tokens.get(at + 1), '!')
    };
    let rewritten = tokens.iter().enumerate().map(|(at, token)| match token {
        _ if is_derivative(at) => quote!(let _ =),
        _ if at >= 1 && is_derivative(at - 1) => quote!(),
        TokenTree::Group(group) if at >= 2 && is_derivative(at - 2) => group.stream(),
        TokenTree::Group(group) => regroup(group, without_derivatives(group.stream())).into(),
        _ => token.clone().into(),
    });
    rewritten.collect()
}

/// How many tokens `group` has; an error if it is past a limit.
pub(super) fn measure(group: &proc_macro2::Group, depth: usize) -> Result<usize> {
    let refuse = |token: &TokenTree, what: String| Err(Error::new(token.span(), what));
    let (mut total, mut statement) = (0, 0);
    for token in group.stream() {
        let size = match &token {
            TokenTree::Group(_) if depth == MAX_NESTING => {
                return refuse(
                    &token,
                    format!(
                        "a formula nests at most {MAX_NESTING} brackets deep; name the inner terms with `let`"
                    ),
                );
            }
            TokenTree::Group(inner) => 1 + measure(inner, depth + 1)?,
            _ => 1,
        };
        let is_block = crate::tokens::is_block(&token);
        total += size;
        statement = if is_punct(Some(&token), ';') {
            0
        } else {
            statement + if is_block { 1 } else { size }
        };
        if statement > MAX_STATEMENT_TOKENS {
            return refuse(
                &token,
                format!(
                    "a statement of a formula has at most {MAX_STATEMENT_TOKENS} tokens; split it with `let`"
                ),
            );
        }
        if total > MAX_TOKENS {
            return refuse(
                &token,
                format!("a formula has at most {MAX_TOKENS} tokens; split it in two"),
            );
        }
    }
    Ok(total)
}
