//! The source of the formulas that a body calls.
//!
//! A formula offers its source, with that of its own callees, through a [callback](crate::callback).
//! A body that meets an unknown call asks for it, and is then read again from the start.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, ExprCall, ItemFn, Path, Result, braced, parenthesized};

use crate::tokens::{compact, count};

/// The most tokens of all the formulas that one body calls, counted once for each caller.
const MAX_TOKENS: usize = 200_000;

#[derive(Clone)]
pub(super) struct Callee {
    pub(super) function: ItemFn,
    pub(super) callees: Callees,
}

/// Each callee under the path that its caller writes.
#[derive(Clone, Default)]
pub(super) struct Callees(pub(super) Vec<(Path, Callee)>);

impl Callees {
    pub(super) fn get(&self, path: &Path) -> Option<&Callee> {
        let text = |path: &Path| compact(path.to_token_stream());
        self.0.iter().find(|(known, _)| text(known) == text(path)).map(|(_, callee)| callee)
    }

    /// The callees of `function` for a tool, which has all formulas at hand and no compiler to ask.
    pub(super) fn found_by(
        function: &ItemFn,
        find: &dyn Fn(&str) -> Option<TokenStream>,
        open: &mut Vec<String>,
    ) -> Self {
        struct Calls(Vec<Path>);

        impl VisitMut for Calls {
            fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
                if let Expr::Path(function) = &*call.func {
                    self.0.push(function.path.clone());
                }
                visit_mut::visit_expr_call_mut(self, call);
            }
        }

        let (mut calls, mut all) = (Calls(Vec::new()), Self::default());
        calls.visit_block_mut(&mut function.block.clone());
        for path in calls.0 {
            let name = path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
            let source = find(&name).filter(|_| all.get(&path).is_none() && !open.contains(&name));
            if let Some(function) = source.and_then(|source| syn::parse2(source).ok()) {
                open.push(name);
                let callees = Self::found_by(&function, find, open);
                open.pop();
                all.0.push((path, Callee { function, callees }));
            }
        }
        all
    }

    /// An item that fetches `path`, and then goes on with `resume_formula! { { callees } rest }`.
    pub(super) fn fetch_as_item(
        &self,
        path: &Path,
        private: &TokenStream,
        rest: &TokenStream,
    ) -> Result<TokenStream> {
        self.check_size(path)?;
        Ok(quote!(#path! { [#private::resume_formula] { #self (#path) } {} #rest }))
    }

    /// The same as a block, which can say what is wrong with a plain function: any function can be
    /// imported, but only a formula brings a macro that hides the stand-in.
    pub(super) fn fetch_as_block(
        &self,
        path: &Path,
        private: &TokenStream,
        rest: &TokenStream,
    ) -> Result<TokenStream> {
        self.check_size(path)?;
        let message = format!(
            "`{}` is not a formula, so it cannot take values that differ by lane; mark it `#[vectorize]`",
            compact(path.to_token_stream())
        );
        let error = Error::new_spanned(path, message).into_compile_error();
        let alias = format_ident!("__punchcut_callee_{}", self.0.len());
        let import = quote_spanned!(path.span()=> use #path as #alias;);
        // A macro call beside the import might define what it names, so it has a block of its own.
        Ok(quote!({
            #[allow(unused_imports)]
            use #private::not_a_formula as #alias;
            {
                #[allow(unused_imports)]
                #import
                { #alias! { [#private::resume_formula] { #self (#path) } { #error } #rest }; }
            }
        }))
    }

    fn check_size(&self, path: &Path) -> Result<()> {
        if count(self.to_token_stream()) <= MAX_TOKENS {
            return Ok(());
        }
        Err(Error::new_spanned(
            path,
            format!("the formulas called here have over {MAX_TOKENS} tokens; call fewer"),
        ))
    }
}

impl ToTokens for Callee {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { function: ItemFn { sig, block, .. }, callees } = self;
        tokens.extend(quote!({ #sig #block #callees }));
    }
}

impl ToTokens for Callees {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(|(path, callee)| quote!((#path) #callee)));
    }
}

impl Parse for Callees {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut all = Vec::new();
        while !input.is_empty() {
            let (path, source);
            parenthesized!(path in input);
            braced!(source in input);
            all.push((
                path.parse()?,
                Callee { function: source.parse()?, callees: source.parse()? },
            ));
        }
        Ok(Self(all))
    }
}
