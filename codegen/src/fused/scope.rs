//! Where a name means something else: the declarations that hide an axis or a fused item.

use proc_macro2::TokenTree;

use crate::tokens::{is_block, is_punct, is_word};

const DECLARING: [&str; 9] =
    ["fn", "struct", "enum", "union", "trait", "type", "const", "static", "mod"];

/// Whether the name that follows `before` is being declared.
pub(super) fn is_declared(before: &[TokenTree]) -> bool {
    let is_part_of_type =
        ['*', '\''].iter().any(|&symbol| is_punct(before.iter().nth_back(1), symbol));
    !is_part_of_type && DECLARING.iter().any(|keyword| is_word(before.last(), keyword))
}

/// The names that the items of a block declare, and so hide in all of it.
pub(super) fn block_items(block: &[TokenTree]) -> Vec<String> {
    let mut in_use = false;
    let mut names = Vec::new();
    for (at, token) in block.iter().enumerate() {
        in_use = is_word(Some(token), "use") || in_use && !is_punct(Some(token), ';');
        let before = &block[..at];
        let is_const_generic =
            ['<', ','].iter().any(|&symbol| is_punct(before.iter().nth_back(1), symbol));
        if matches!(token, TokenTree::Ident(_))
            && (is_declared(before) && !is_const_generic
                || in_use && is_punct(block.get(at + 1), ';'))
        {
            names.push(token.to_string());
        }
    }
    names
}

/// An item whose first keyword starts `tokens`.
pub(super) struct Header {
    /// Its generic parameters.
    pub(super) generics: Vec<String>,
    /// Where its generic parameters end.
    pub(super) after_generics: usize,
    /// How many tokens it has, to its closing brace or semicolon.
    pub(super) len: usize,
}

pub(super) fn header(tokens: &[TokenTree]) -> Option<Header> {
    let keyword = tokens.first();
    let mut at = if is_word(keyword, "impl") {
        1
    } else if DECLARING[..6].iter().any(|word| is_word(keyword, word))
        && matches!(tokens.get(1), Some(TokenTree::Ident(_)))
    {
        2
    } else {
        return None;
    };
    let mut generics = Vec::new();
    let mut depth = 0_usize;
    while at < tokens.len() && (depth > 0 || is_punct(tokens.get(at), '<')) {
        let (previous, token) = (tokens.get(at - 1), tokens.get(at));
        let starts_parameter =
            is_punct(previous, '<') || is_punct(previous, ',') || is_word(previous, "const");
        if depth == 1 && starts_parameter && matches!(token, Some(TokenTree::Ident(_))) {
            generics.push(tokens[at].to_string());
        }
        depth += usize::from(is_punct(token, '<'));
        depth -= usize::from(is_punct(token, '>') && !is_punct(previous, '-'));
        at += 1;
    }
    // A block before `>` or `,` is a const argument, not the body.
    let ends_item = |at: &usize| {
        let is_argument = is_punct(tokens.get(at + 1), '>') || is_punct(tokens.get(at + 1), ',');
        is_block(&tokens[*at]) && !is_argument || is_punct(tokens.get(*at), ';')
    };
    let len = (at..tokens.len()).find(ends_item).map_or(tokens.len(), |last| last + 1);
    Some(Header { generics, after_generics: at, len })
}
