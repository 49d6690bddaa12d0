//! Checks that output is Rust, and writes each line's origin beside it for the compiler to show.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::spanned::Spanned;

use crate::Error;
use crate::map::SourceMap;
use crate::prepare::Source;

/// What a template rendered to.
pub(crate) struct Generated {
    pub(crate) code: String,
    pub(crate) map: SourceMap,
}

impl Generated {
    /// Refuses what `include!` would. `source` is the one of `sources` that was rendered.
    pub(crate) fn check(&self, source: &Source, sources: &[Source]) -> Result<(), Error> {
        let (span, message) = match self.code.parse::<TokenStream>().map(syn::parse2::<syn::File>) {
            Err(error) => {
                let hint = "a bracket, quote or comment has no partner, or a character is stray";
                (error.span(), format!("the output is not valid Rust: {hint}"))
            }
            Ok(Err(error)) => (error.span(), format!("the output is not valid Rust: {error}")),
            Ok(Ok(file)) => {
                let Some(attribute) = file.attrs.first() else { return Ok(()) };
                let message = "an included file cannot have `#![..]` or `//!`; move this to the top \
                               of the module that calls `include_template!`";
                (attribute.span(), message.to_owned())
            }
        };
        // The end of the input has no span; the header makes 0 no place of the template's.
        let at = Some(span.byte_range().start).filter(|&at| at > 0);
        let at = at.unwrap_or(self.code.trim_end().len() - 1);
        let before = &self.code[..self.code.floor_char_boundary(at)];
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let origin = self.map.origin(before.matches('\n').count() + 1, at - start);
        let located = origin.and_then(|origin| {
            let source = sources.iter().find(|source| source.path == origin.path)?;
            let error = source.error(origin.span, &message);
            Some(if origin.copy.is_empty() {
                error
            } else {
                error.note(format!("with {}", origin.copy))
            })
        });
        let line = self.code[start..].lines().next().unwrap_or_default().trim();
        let error = located.unwrap_or_else(|| Error::new(&source.path, message));
        Err(error.note(format_args!("the line became `{line}`")))
    }

    /// The code with `// file:line` after each line, except inside literals and comments.
    pub(crate) fn with_origins(&self) -> String {
        let mut ends = BTreeMap::new();
        self.find_ends(self.code.parse().unwrap_or_default(), &mut ends);
        let mut output = String::new();
        for (line, text) in (1..).zip(self.code.lines()) {
            output += text;
            let rest = ends.get(&line).and_then(|&end| self.code[end..].split('\n').next());
            let is_open = rest.map(str::trim).is_some_and(|rest| {
                rest.is_empty() || rest.starts_with("//") && !rest[2..].starts_with(['/', '!'])
            });
            if is_open && let Some(origin) = self.map.line_origin(line, text) {
                output += &format!(" // {}:{}", origin.path.display(), origin.line);
            }
            output.push('\n');
        }
        output
    }

    /// Notes for each line the byte at which its last token ends.
    fn find_ends(&self, tokens: TokenStream, ends: &mut BTreeMap<usize, usize>) {
        let note = |span: Span, ends: &mut BTreeMap<_, _>| {
            ends.insert(span.end().line, span.byte_range().end);
        };
        for token in tokens {
            let text = &self.code[token.span().byte_range()];
            if text.starts_with("//") || text.starts_with("/*") {
                continue;
            }
            if let TokenTree::Group(group) = &token {
                note(group.span_open(), ends);
                self.find_ends(group.stream(), ends);
            }
            note(token.span(), ends);
        }
    }
}
