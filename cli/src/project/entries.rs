//! The places where code takes on an instruction set: each `#[kernel]` and each `dispatch!`.

use std::ops::RangeInclusive;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

use super::File;

pub(crate) struct Entry {
    pub(crate) file: usize,
    pub(crate) lines: RangeInclusive<usize>,
    /// The function that it is, or is in.
    pub(crate) name: String,
}

pub(super) fn find(number: usize, file: &File) -> Vec<Entry> {
    let mut found = Vec::new();
    let code = file.items.iter().flat_map(ToTokens::to_token_stream).collect();
    search(code, number, "", &mut found);
    found
}

/// Tokens serve better than syntax here, since these stand in the arguments of macros too.
fn search(code: TokenStream, file: usize, enclosing: &str, found: &mut Vec<Entry>) {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let (mut function, mut kernel_line) = (enclosing.to_owned(), None);
    for (at, token) in tokens.iter().enumerate() {
        let before = |back: usize| at.checked_sub(back).map(|at| tokens[at].to_string());
        match token {
            TokenTree::Ident(name) if before(1).as_deref() == Some("fn") => {
                function = name.to_string()
            }
            TokenTree::Group(group) if before(1).as_deref() == Some("#") => {
                let path = group
                    .stream()
                    .into_iter()
                    .take_while(|token| !matches!(token, TokenTree::Group(_)));
                if path.last().is_some_and(|name| name.to_string() == "kernel") {
                    kernel_line = Some(group.span().start().line);
                }
            }
            TokenTree::Group(group) => {
                let is_dispatch =
                    before(1).as_deref() == Some("!") && before(2).as_deref() == Some("dispatch");
                let start = match group.delimiter() {
                    _ if is_dispatch => Some(group.span().start().line),
                    Delimiter::Brace => kernel_line.take(),
                    _ => None,
                };
                let lines = start.map(|start| start..=group.span().end().line);
                found.extend(lines.map(|lines| Entry { file, lines, name: function.clone() }));
                search(group.stream(), file, &function, found);
            }
            _ => {}
        }
    }
}
