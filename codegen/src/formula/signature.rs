//! The function that a formula is written as: its limits, its arguments and its scalar form.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Error, FnArg, ItemFn, Pat, Result, ReturnType, Safety};

use super::cases::{Cases, MAX_CASES};
use super::graph::{Graph, Id, Op};
use super::parse::{Parser, Terms};
use crate::options::Errors;
use crate::tokens::{is_punct, is_word, regroup, trees};

const MAX_ARGUMENTS: usize = 16;
const MAX_TOKENS: usize = 20_000;
/// Parsing recurses once for each operator of a statement, and once for each bracket.
const MAX_STATEMENT_TOKENS: usize = 1_000;
const MAX_NESTING: usize = 64;

/// A formula that has been read. After an error it is a stand-in with the same arguments.
pub(super) struct Formula {
    pub(super) function: ItemFn,
    pub(super) arguments: Vec<Ident>,
    pub(super) graph: Graph,
    pub(super) inputs: Vec<Id>,
    pub(super) cases: Cases,
    /// The value, and for a loss the gradient and the hessian.
    pub(super) roots: Vec<Id>,
    is_sound: bool,
}

/// Which attribute the function has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Vectorize,
    Loss,
}

impl Formula {
    pub(super) fn read(item: TokenStream, kind: Kind, errors: &mut Errors) -> Option<Self> {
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
        let arguments = errors.keep(arguments(&function, kind))?;
        is_sound &= errors.keep(check_signature(&function)).is_some();

        let mut graph = Graph::default();
        let varying = if kind == Kind::Loss { 2 } else { arguments.len() };
        let inputs: Vec<Id> = (0..varying).map(|index| graph.node(Op::Input(index), &[])).collect();
        let parameters: Vec<Id> =
            arguments[varying..].iter().map(|name| graph.symbol(quote!(#name))).collect();
        let scope = arguments
            .iter()
            .zip(inputs.iter().chain(&parameters))
            .map(|(name, &id)| (name.to_string(), vec![id]))
            .collect();
        let variable = (kind == Kind::Loss).then(|| inputs[1]);
        let terms = is_sound
            .then(|| {
                errors.keep(
                    Parser { graph: &mut graph, scope, variable }
                        .result(&function.block, [None; 2]),
                )
            })
            .flatten();
        is_sound &= terms.is_some();
        let terms = terms.unwrap_or(Terms { value: inputs[0], gradient: None, hessian: None });
        let roots = variable
            .map_or(vec![terms.value], |variable| terms.complete(&mut graph, variable).to_vec());
        let cases = Cases::of(&mut graph, roots.clone()).unwrap_or_else(|| {
            let message = format!("the conditions on parameters make more than {MAX_CASES} cases; split this formula in two");
            errors.push(Error::new(function.sig.ident.span(), message));
            Cases::Leaf(vec![inputs[0]; roots.len()])
        });
        Some(Self { function, arguments, graph, inputs, cases, roots, is_sound })
    }

    /// The function as written, for scalar callers, editors and the type checker.
    pub(super) fn scalar_function(&self, private: &TokenStream) -> TokenStream {
        let ItemFn { attrs, vis, sig, block, .. } = &self.function;
        let Some(TokenTree::Group(body)) =
            block.to_token_stream().into_iter().next().filter(|_| self.is_sound)
        else {
            return quote!(#(#attrs)* #[allow(dead_code, unused_variables)] #vis #sig { ::core::unreachable!() });
        };
        let statements = without_derivatives(body.stream());
        let body = regroup(
            &body,
            quote! {
                #[allow(unused_imports)]
                use #private::{StableMath as _, sigmoid, softplus};
                #statements
            },
        );
        quote!(#(#attrs)* #[allow(dead_code, unreachable_pub, clippy::manual_range_contains, clippy::float_cmp)] #vis #sig #body)
    }
}

/// Turns `hessian!(x)` into `let _: f64 = x`, which is still checked.
fn without_derivatives(code: TokenStream) -> TokenStream {
    let tokens = trees(code);
    let is_derivative = |at: usize| {
        ["gradient", "hessian"].iter().any(|name| is_word(tokens.get(at), name))
            && is_punct(tokens.get(at + 1), '!')
    };
    let rewritten = tokens.iter().enumerate().map(|(at, token)| match token {
        _ if is_derivative(at) => quote!(let _: f64 =),
        _ if at >= 1 && is_derivative(at - 1) => quote!(),
        TokenTree::Group(group) if at >= 2 && is_derivative(at - 2) => group.stream(),
        TokenTree::Group(group) => regroup(group, without_derivatives(group.stream())).into(),
        _ => token.clone().into(),
    });
    rewritten.collect()
}

/// How many tokens `group` has; an error if it is past a limit.
fn measure(group: &proc_macro2::Group, depth: usize) -> Result<usize> {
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

fn arguments(function: &ItemFn, kind: Kind) -> Result<Vec<Ident>> {
    let names = function.sig.inputs.iter().map(|input| match input {
        FnArg::Typed(syn::PatType { pat, .. }) if let Pat::Ident(name) = &**pat => {
            Ok(name.ident.clone())
        }
        _ => Err(Error::new_spanned(
            input,
            "each argument of a formula is a plain name, as in `x: f64`",
        )),
    });
    let names = names.collect::<Result<Vec<Ident>>>()?;
    let refuse = |why: &str| Err(Error::new(function.sig.paren_token.span.join(), why));
    match (kind, names.len()) {
        (Kind::Loss, ..2) => refuse("a loss takes `(y: f64, raw: f64)`, and then its parameters"),
        (_, 0) => refuse("a formula takes at least one argument, as in `x: f64`"),
        (_, count) if count > MAX_ARGUMENTS => {
            refuse(&format!("a formula takes at most {MAX_ARGUMENTS} arguments; split it in two"))
        }
        _ => Ok(names),
    }
}

fn check_signature(function: &ItemFn) -> Result<()> {
    let sig = &function.sig;
    if !sig.generics.params.is_empty()
        || sig.asyncness.is_some()
        || !matches!(sig.safety, Safety::Default)
    {
        return Err(Error::new(
            sig.ident.span(),
            "a formula is a plain function: not generic, `async` or `unsafe`",
        ));
    }
    let ReturnType::Type(_, result) = &sig.output else {
        return Err(Error::new(sig.ident.span(), "a formula returns its value; add `-> f64`"));
    };
    let types = sig
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(input) = input { Some(&input.ty) } else { None });
    match types.chain([result]).find(|ty| ty.to_token_stream().to_string() != "f64") {
        Some(other) => Err(Error::new_spanned(
            other,
            "a formula is written in `f64`; its array forms take `f32` too",
        )),
        None => Ok(()),
    }
}
