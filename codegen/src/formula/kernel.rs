//! `#[kernel]`: a function compiled for each instruction set, with its `lanes` loops in SIMD.

use proc_macro2::{Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, Expr, ExprClosure, ExprForLoop, Item, ItemFn, LitBool, Macro, ReturnType, Stmt, Token,
};

use super::Request;
use super::callee::Callees;
use super::lane_loop::LaneLoop;
use super::read::Stop;
use super::signature::{MAX_NESTING, MAX_STATEMENT_TOKENS, measure};
use crate::options::{Errors, Runtime, each_option};
use crate::tokens::{is_punct, mentions, starts_with, trees};

/// Expands `#[kernel(args)] item`.
pub fn kernel(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = Options::parse(args, &mut errors);
    if errors.keep(check_depth(item.clone(), 0)).is_none() {
        return errors.into_tokens();
    }
    let code = match syn::parse2::<ItemFn>(item.clone()) {
        Ok(function) if function.sig.asyncness.is_none() && function.sig.constness.is_none() => {
            expand(function, &options, &mut errors)
        }
        _ => {
            errors.push(Error::new(
                Span::call_site(),
                "a kernel is a function or a method, neither `async` nor `const`",
            ));
            item
        }
    };
    let errors = errors.into_tokens();
    // In an impl no other item can stand beside it, but a macro call can.
    quote!(#errors #code)
}

/// Refuses code that would overflow the stack when it is parsed. Outside its `lanes` loops a kernel
/// may be of any length, so a bracket counts as one token, and a list or a `match` by its parts.
fn check_depth(code: TokenStream, depth: usize) -> syn::Result<()> {
    let (tokens, mut run) = (trees(code), 0);
    for (at, token) in tokens.iter().enumerate() {
        let ends_part = [';', ','].iter().any(|&end| is_punct(Some(token), end))
            || starts_with(&tokens[at..], ['=', '>']);
        run = if ends_part { 0 } else { run + 1 };
        let limit = match token {
            _ if run > MAX_STATEMENT_TOKENS => format!(
                "a statement of a kernel has at most {MAX_STATEMENT_TOKENS} tokens; split it with `let`"
            ),
            TokenTree::Group(_) if depth == MAX_NESTING => format!(
                "a kernel nests at most {MAX_NESTING} brackets deep; name the inner terms with `let`"
            ),
            TokenTree::Group(inner) => {
                check_depth(inner.stream(), depth + 1)?;
                continue;
            }
            _ => continue,
        };
        return Err(Error::new(token.span(), limit));
    }
    Ok(())
}

struct Options {
    /// The token of the instruction set.
    simd: Ident,
    /// Whether `simd` is an argument, so that the caller has chosen.
    is_given: bool,
    runtime: Runtime,
}

impl Options {
    fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self {
            simd: Ident::new("__simd", Span::call_site()),
            is_given: false,
            runtime: Runtime::default(),
        };
        each_option(tokens, errors, |input| {
            if input.peek(Token![crate]) {
                options.runtime = Runtime::parse(input)?;
                return Ok(());
            }
            let key: Ident = input.parse()?;
            if !(key == "token" || key == "on") || input.parse::<Token![=]>().is_err() {
                return Err(Error::new(
                    key.span(),
                    "expected `token = name`, `on = argument` or `crate = path`",
                ));
            }
            (options.simd, options.is_given) = (input.parse()?, key == "on");
            Ok(())
        });
        options
    }
}

fn expand(mut function: ItemFn, options: &Options, errors: &mut Errors) -> TokenStream {
    let (simd, private) = (&options.simd, options.runtime.private());
    let is_wide = has_wide_type(function.sig.inputs.to_token_stream());
    Rewriter { simd, private: &private, is_wide, errors, has_loop: false }
        .visit_block_mut(&mut function.block);
    let ItemFn { attrs, vis, sig, mut block, .. } = function;
    if options.is_given {
        return quote!(#(#attrs)* #[inline(always)] #vis #sig #block);
    }
    // The body is repeated for each instruction set, but a `static` in it must stay one.
    let items: Vec<Stmt> =
        block.stmts.extract_if(.., |statement| matches!(statement, Stmt::Item(_))).collect();
    let output = match &sig.output {
        ReturnType::Type(_, ty) if !mentions(ty.to_token_stream(), "impl") => quote!(-> #ty),
        _ => TokenStream::new(),
    };
    quote! {
        #(#attrs)*
        #vis #sig {
            #(#items)*
            #private::switch!(#private::Isa::current(), #simd => #[inline(always)] move || #output #block)
        }
    }
}

fn has_wide_type(code: TokenStream) -> bool {
    ["f64", "i64", "u64"].iter().any(|ty| mentions(code.clone(), ty))
}

/// Whether `expr` is `lanes(range)`.
pub(super) fn is_lanes(expr: &Expr) -> bool {
    let Expr::Call(call) = expr else { return false };
    let is_named = |path: &syn::Path| {
        path.segments.last().is_some_and(|last| last.ident == "lanes")
            && !path
                .segments
                .iter()
                .any(|segment| segment.ident.to_string().starts_with(char::is_uppercase))
    };
    call.args.len() == 1 && matches!(&*call.func, Expr::Path(function) if is_named(&function.path))
}

struct Rewriter<'a> {
    simd: &'a Ident,
    private: &'a TokenStream,
    /// Whether the function's arguments have 64-bit types.
    is_wide: bool,
    errors: &'a mut Errors,
    /// Whether the code visited since this was cleared has a loop, or a closure that may be one's body.
    has_loop: bool,
}

impl VisitMut for Rewriter<'_> {
    // A function inside a kernel is no kernel.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.has_loop |= matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_));
        match expr {
            Expr::ForLoop(looped) if is_lanes(&looped.expr) => {
                let (simd, private) = (self.simd, self.private);
                let is_wide = self.is_wide || has_wide_type(looped.to_token_stream());
                let (args, item) = (quote!(#simd #is_wide #private), looped.to_token_stream());
                *expr = Expr::Verbatim(expand_loop(&Request {
                    callees: Callees::default(),
                    place: String::new(),
                    args,
                    item,
                }));
            }
            _ if is_lanes(expr) => self.errors.push(Error::new_spanned(
                expr,
                "`lanes` works only as the whole range of a `for`, and here would run one element at a time; write `for i in lanes(a..b) { .. }`",
            )),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    /// Has a closure with a loop take on the instruction set, wherever it is called from. One
    /// without is better off inlined into its caller's loop.
    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        self.has_loop = false;
        self.visit_expr_mut(&mut closure.body);
        let (simd, private) = (self.simd, self.private);
        let is_inlined = closure.attrs.iter().any(|attr| attr.path().is_ident("inline"));
        if (self.has_loop || mentions(closure.body.to_token_stream(), &simd.to_string()))
            && closure.asyncness.is_none()
            && !is_inlined
        {
            let (output, body) = (&closure.output, &closure.body);
            *closure.body = Expr::Verbatim(
                quote!({ #private::Simd::vectorize(#simd, #[inline(always)] || #output #body) }),
            );
        }
        self.has_loop = true;
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if call.tokens.to_string().replace(' ', "").contains("inlanes(") {
            self.errors.push(Error::new_spanned(
                &call.path,
                "a `lanes` loop inside a macro call cannot be seen; move it out",
            ));
        }
    }
}

/// Expands one `lanes` loop. The arguments are the token, whether it is wide, and the runtime.
pub(super) fn expand_loop(request: &Request) -> TokenStream {
    let expand = |input: ParseStream<'_>| {
        let (simd, is_wide, private): (Ident, LitBool, TokenStream) =
            (input.parse()?, input.parse()?, input.parse()?);
        measure(&Group::new(proc_macro2::Delimiter::Brace, request.item.clone()), 1)?;
        let looped: ExprForLoop = syn::parse2(request.item.clone())?;
        match LaneLoop::read(&looped, &request.callees, false) {
            Ok(read) => {
                let is_wide = is_wide.value || !request.callees.0.is_empty();
                let units = Literal::usize_unsuffixed(read.units(is_wide)).into_token_stream();
                Ok(read.print(&simd, &looped.expr.to_token_stream(), &units, &private))
            }
            Err(Stop::Needs(path)) => {
                request.callees.fetch_as_block(&path, &private, &request.rest(&quote!(lanes)))
            }
            Err(Stop::Error(error)) => Err(error),
        }
    };
    expand.parse2(request.args.clone()).unwrap_or_else(|error| {
        // The plain loop stays, so that its names count as used.
        let (error, plain) = (error.into_compile_error(), &request.item);
        quote!({ #error; #plain })
    })
}
