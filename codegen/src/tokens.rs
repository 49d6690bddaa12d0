//! Small questions about token trees.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};

/// The trees of `stream`, for looking ahead and behind.
pub(crate) fn trees(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

pub(crate) fn stream(trees: &[TokenTree]) -> TokenStream {
    trees.iter().cloned().collect()
}

/// How many tokens `stream` has, at any depth.
#[cfg(feature = "formulas")]
pub(crate) fn count(stream: TokenStream) -> usize {
    let size =
        |token| if let TokenTree::Group(group) = token { 1 + count(group.stream()) } else { 1 };
    stream.into_iter().map(size).sum()
}

pub(crate) fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == word)
}

pub(crate) fn is_punct(token: Option<&TokenTree>, symbol: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == symbol)
}

/// Whether `tokens` starts with a two-character operator such as `::`.
pub(crate) fn starts_with(tokens: &[TokenTree], [first, second]: [char; 2]) -> bool {
    matches!(tokens, [TokenTree::Punct(a), b, ..]
        if a.as_char() == first && a.spacing() == Spacing::Joint && is_punct(Some(b), second))
}

pub(crate) fn ends_with(tokens: &[TokenTree], operator: [char; 2]) -> bool {
    starts_with(&tokens[tokens.len().saturating_sub(2)..], operator)
}

/// Where `operator` first stands in `tokens`.
pub(crate) fn find(tokens: &[TokenTree], operator: [char; 2]) -> Option<usize> {
    (0..tokens.len()).find(|&at| starts_with(&tokens[at..], operator))
}

pub(crate) fn group(token: Option<&TokenTree>, delimiter: Delimiter) -> Option<&Group> {
    match token {
        Some(TokenTree::Group(group)) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

pub(crate) fn is_block(token: &TokenTree) -> bool {
    group(Some(token), Delimiter::Brace).is_some()
}

/// `original` with other contents, and its own span.
pub(crate) fn regroup(original: &Group, contents: TokenStream) -> TokenTree {
    let mut group = Group::new(original.delimiter(), contents);
    group.set_span(original.span());
    group.into()
}

/// Moves `tokens` to `span`, so that the compiler reports them at the user's token.
pub(crate) fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|mut token| {
        if let TokenTree::Group(group) = &token {
            token = regroup(group, respan(group.stream(), span));
        }
        // `$crate` finds its crate through its span's origin, so only its place may move.
        let keeps_origin = is_word(Some(&token), "$crate");
        token.set_span(if keeps_origin { token.span().located_at(span) } else { span });
        token
    });
    moved.collect()
}

/// `tokens` as a person would write a type: no spaces but between words.
pub(crate) fn compact(tokens: TokenStream) -> String {
    let is_wordy = |c: char| c.is_alphanumeric() || c == '_';
    let mut text = String::new();
    for piece in tokens.to_string().replace("$crate", "crate").split_whitespace() {
        if text.ends_with([',', ';']) || text.ends_with(is_wordy) && piece.starts_with(is_wordy) {
            text.push(' ');
        }
        text.push_str(piece);
    }
    text
}

/// Whether `name` stands in `tokens` on its own: not as a field, a method or the tail of a path.
pub(crate) fn mentions(tokens: TokenStream, name: &str) -> bool {
    let tokens = trees(tokens);
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        TokenTree::Ident(ident) => ident == name && !is_qualified(&tokens[..at]),
        _ => false,
    })
}

/// Whether a name that follows `before` belongs to something else: `x.name`, `x::name`, `'name`.
pub(crate) fn is_qualified(before: &[TokenTree]) -> bool {
    if ends_with(before, [':', ':']) {
        return !is_word(before.iter().nth_back(2), "self");
    }
    is_punct(before.last(), '\'') || is_punct(before.last(), '.') && !ends_with(before, ['.', '.'])
}

/// The text of a doc comment.
pub(crate) fn doc_line(attr: &syn::Attribute) -> Option<String> {
    let doc = attr.meta.require_name_value().ok().filter(|doc| doc.path.is_ident("doc"))?;
    syn::parse2::<syn::LitStr>(quote::ToTokens::to_token_stream(&doc.value))
        .ok()
        .map(|text| text.value())
}
