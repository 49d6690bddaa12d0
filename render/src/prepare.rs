//! Rewrites a template for tera, and remembers where each part came from.

use std::ops::Range;
use std::path::PathBuf;

use tera::Delimiters;

use crate::scan::{Kind, Piece, scan};
use crate::{Error, loops, map, strict};

/// A template as its author wrote it.
pub(crate) struct Source {
    /// What `include` and `extends` call it.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl Source {
    pub(crate) fn error(&self, span: Range<usize>, message: &str) -> Error {
        Error::at(&self.path, &self.text, span, message)
    }

    pub(crate) fn pieces(&self, delimiters: &Delimiters) -> Result<Vec<Piece<'_>>, Error> {
        scan(&self.text, delimiters).map_err(|open| {
            self.error(open, "this tag is never closed; close it, or put text in a `raw` block")
        })
    }
}

/// One change to a template.
pub(crate) struct Edit {
    removed: Range<usize>,
    inserted: String,
    /// What an error in the inserted text is about.
    subject: Range<usize>,
}

impl Edit {
    pub(crate) fn replace(span: Range<usize>, text: impl Into<String>) -> Self {
        Self { removed: span.clone(), inserted: text.into(), subject: span }
    }

    pub(crate) fn before(subject: Range<usize>, text: impl Into<String>) -> Self {
        Self { removed: subject.start..subject.start, inserted: text.into(), subject }
    }

    pub(crate) fn after(subject: Range<usize>, text: impl Into<String>) -> Self {
        Self { removed: subject.end..subject.end, inserted: text.into(), subject }
    }
}

/// A template as tera reads it.
pub(crate) struct Prepared {
    pub(crate) text: String,
    /// Each edit, with where its text starts.
    edits: Vec<(usize, Edit)>,
}

impl Prepared {
    /// `marks` are further edits, which trace the output.
    pub(crate) fn new(
        text: &str,
        pieces: &[Piece<'_>],
        delimiters: &Delimiters,
        marks: Vec<Edit>,
    ) -> Self {
        let mut edits = marks;
        edits.extend(trim_tag_lines(text, pieces));
        for piece in pieces {
            edits.extend(strict::guard(text, piece));
            if piece.keyword() == "for" {
                edits.extend(loops::unpack(piece, delimiters).into_iter().flatten());
            }
        }
        edits.sort_by_key(|edit| (edit.removed.start, edit.removed.end));
        let mut prepared = Self { text: String::new(), edits: Vec::new() };
        let mut copied = 0;
        for edit in edits {
            prepared.text += &text[copied..edit.removed.start.max(copied)];
            copied = edit.removed.end.max(copied);
            let start = prepared.text.len();
            prepared.text += &edit.inserted;
            prepared.edits.push((start, edit));
        }
        prepared.text += &text[copied..];
        prepared
    }

    /// The part of the source that became `span`.
    pub(crate) fn original(&self, span: Range<usize>) -> Range<usize> {
        let byte = |at: usize| match self.edits.iter().rfind(|(start, _)| *start <= at) {
            None => at..at + 1,
            Some((start, edit)) => match (at - start).checked_sub(edit.inserted.len()) {
                Some(past) => edit.removed.end + past..edit.removed.end + past + 1,
                None => edit.subject.clone(),
            },
        };
        byte(span.start).start..byte(span.end.saturating_sub(1).max(span.start)).end
    }
}

/// Drops the blanks and the line end of each line that holds only statements and comments.
fn trim_tag_lines(text: &str, pieces: &[Piece<'_>]) -> Vec<Edit> {
    let (mut edits, mut blanks) = (Vec::new(), Vec::new());
    let (mut has_tag, mut has_output) = (false, false);
    for piece in pieces {
        match piece.kind {
            Kind::Statement | Kind::Comment => has_tag = true,
            Kind::Expression => has_output = true,
            Kind::Text | Kind::Raw => {
                for line in map::lines(text, piece.span.clone()) {
                    has_output |= !text[line.clone()].trim().is_empty();
                    blanks.push(Edit::replace(line.clone(), ""));
                    if text[line.clone()].ends_with('\n') || line.end == text.len() {
                        edits.extend(blanks.drain(..).filter(|_| has_tag && !has_output));
                        (has_tag, has_output) = (false, false);
                    }
                }
            }
        }
    }
    edits.extend(blanks.into_iter().filter(|_| has_tag && !has_output));
    edits
}
