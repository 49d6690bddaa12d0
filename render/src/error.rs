//! Why rendering failed.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Why rendering failed. Its `Debug` form is the message, since that is what `main` prints.
pub struct Error(String);

impl Error {
    /// A fault of the file as a whole.
    pub(crate) fn new(path: &Path, message: impl fmt::Display) -> Self {
        Self(format!("{}: {message}", path.display()))
    }

    /// A fault in the bytes `span` of `text`, which is the file at `path`.
    pub(crate) fn at(path: &Path, text: &str, span: Range<usize>, message: &str) -> Self {
        let start = text.floor_char_boundary(span.start);
        let span = start..text.ceil_char_boundary(span.end).max(start);
        let snippet = Snippet::source(text)
            .path(path.to_string_lossy())
            .annotation(AnnotationKind::Primary.span(span));
        let report = Level::ERROR.no_name().primary_title(message).element(snippet);
        Self(Renderer::plain().render(&[report]))
    }

    pub(crate) fn note(self, note: impl fmt::Display) -> Self {
        Self(format!("{}\n  = note: {note}", self.0))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
