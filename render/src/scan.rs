//! Cuts a template into text and tags, and a tag into words, where tera would.

use std::ops::Range;

use tera::Delimiters;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Text,
    /// The text between `{% raw %}` and `{% endraw %}`.
    Raw,
    Comment,
    Statement,
    Expression,
}

/// A stretch of text, or one tag with its delimiters.
pub(crate) struct Piece<'a> {
    pub(crate) kind: Kind,
    pub(crate) span: Range<usize>,
    pub(crate) words: Vec<Word<'a>>,
}

/// A name, a literal or an operator.
#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub(crate) text: &'a str,
    pub(crate) start: usize,
}

impl Word<'_> {
    pub(crate) fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub(crate) fn is_name(self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }
}

impl Piece<'_> {
    /// The first word of a statement.
    pub(crate) fn keyword(&self) -> &str {
        self.words.first().filter(|_| self.kind == Kind::Statement).map_or("", |word| word.text)
    }
}

/// The pieces of `text`; or the opening delimiter of a tag that never closes.
pub(crate) fn scan<'a>(text: &'a str, marks: &Delimiters) -> Result<Vec<Piece<'a>>, Range<usize>> {
    let tags = [
        (&*marks.variable_start, &*marks.variable_end, Kind::Expression),
        (&*marks.block_start, &*marks.block_end, Kind::Statement),
        (&*marks.comment_start, &*marks.comment_end, Kind::Comment),
    ];
    let mut pieces: Vec<Piece<'a>> = Vec::new();
    let (mut text_start, mut at) = (0, 0);
    while at < text.len() {
        let is_raw = pieces.last().is_some_and(|piece| piece.keyword() == "raw");
        let opens = |(open, _, kind): &&(&str, &str, Kind)| {
            text[at..].strip_prefix(open).is_some_and(|inside| {
                let inside = inside.trim_start_matches('-').trim_start();
                !is_raw || *kind == Kind::Statement && inside.starts_with("endraw")
            })
        };
        let Some(&(open, close, kind)) = tags.iter().find(opens) else {
            at = text.ceil_char_boundary(at + 1);
            continue;
        };
        let inside = at + open.len();
        let tag = match kind {
            Kind::Comment => {
                text[inside..].find(close).map(|len| (Vec::new(), inside + len + close.len()))
            }
            _ => words(text, inside + usize::from(text[inside..].starts_with('-')), close),
        };
        let (words, end) = tag.ok_or(at..inside)?;
        let between = if is_raw { Kind::Raw } else { Kind::Text };
        pieces.push(Piece { kind: between, span: text_start..at, words: Vec::new() });
        pieces.push(Piece { kind, span: at..end, words });
        (text_start, at) = (end, end);
    }
    pieces.push(Piece { kind: Kind::Text, span: text_start..text.len(), words: Vec::new() });
    Ok(pieces)
}

/// The words from `at` to the delimiter `close`, and where that ends.
fn words<'a>(text: &'a str, mut at: usize, close: &str) -> Option<(Vec<Word<'a>>, usize)> {
    let mut words = Vec::new();
    loop {
        let rest = text[at..].trim_start();
        at = text.len() - rest.len();
        if let Some(after) = rest.strip_prefix('-').unwrap_or(rest).strip_prefix(close) {
            return Some((words, text.len() - after.len()));
        }
        let len = word_len(rest)?;
        words.push(Word { text: &rest[..len], start: at });
        at += len;
    }
}

fn word_len(rest: &str) -> Option<usize> {
    let is_wordy = |c: char| c.is_ascii_alphanumeric() || c == '_';
    match rest.chars().next()? {
        quote @ ('"' | '\'' | '`') => {
            let mut is_escaped = false;
            let len = rest[1..].find(|c| {
                let closes = c == quote && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            });
            Some(len? + 2)
        }
        first if is_wordy(first) => rest.find(|c| !is_wordy(c)),
        first => {
            let long = ["...", "==", "!=", "<=", ">=", "</", "?.", "?["];
            Some(
                long.into_iter().find(|op| rest.starts_with(op)).map_or(first.len_utf8(), str::len),
            )
        }
    }
}
