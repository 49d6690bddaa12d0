//! Runs tera, and moves its errors back to the text that the author wrote.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tera::{Context, Delimiters, ErrorKind, Tera};

use crate::loops::Steps;
use crate::map::SourceMap;
use crate::prepare::{Prepared, Source};
use crate::{Error, filters, loops, map, strict};

/// The output that one loop step is reckoned to make, in bytes.
const STEP_BYTES: usize = 4;

/// The templates of one folder, ready to render.
pub(crate) struct Engine<'a> {
    sources: &'a [Source],
    delimiters: &'a Delimiters,
    max_output: usize,
    prepared: Vec<Prepared>,
    tera: Tera,
    steps: Arc<Steps>,
}

/// Where the output is marked.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Marks {
    Nowhere,
    OutsideComponents,
    Everywhere,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(
        folder: &Path,
        sources: &'a [Source],
        delimiters: &'a Delimiters,
        max_output: usize,
        marks: Marks,
    ) -> Result<Self, Error> {
        let (mut tera, steps) = (Tera::new(), Steps::new(max_output / STEP_BYTES));
        tera.set_delimiters(delimiters.clone()).map_err(|error| Error::new(folder, error))?;
        filters::register(&mut tera);
        loops::register(&mut tera, &steps);
        map::register(&mut tera);
        strict::register(&mut tera);
        let mut prepared = Vec::new();
        for (file, source) in sources.iter().enumerate() {
            let (text, pieces) = (&source.text, source.pieces(delimiters)?);
            let marks = match marks {
                Marks::Nowhere => Vec::new(),
                _ => map::marks(file, text, &pieces, delimiters, marks == Marks::Everywhere),
            };
            prepared.push(Prepared::new(text, &pieces, delimiters, marks));
        }
        let texts =
            sources.iter().zip(&prepared).map(|(source, ready)| (&source.name, &ready.text));
        let added = tera.add_raw_templates(texts);
        let engine = Self { sources, delimiters, max_output, prepared, tera, steps };
        added.map_err(|error| engine.explain(&error, folder))?;
        Ok(engine)
    }

    /// `header`, and then what `source` renders to.
    pub(crate) fn render(
        &self,
        source: &Source,
        context: &Context,
        header: &str,
    ) -> Result<String, Error> {
        let mut output = Limited { bytes: header.into(), room: self.max_output };
        self.steps.reset();
        match self.tera.render_to(&source.name, context, &mut output) {
            Ok(()) => {
                String::from_utf8(output.bytes).map_err(|error| Error::new(&source.path, error))
            }
            Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => {
                let limit = self.max_output;
                let message =
                    format!("the output is over {limit} bytes; shorten it, or raise `max_output`");
                Err(Error::new(&source.path, message))
            }
            Err(error) => Err(self.explain(&error, &source.path)),
        }
    }

    /// The map of `code`, which [`Self::render`] gave. It is empty if marks change the output.
    pub(crate) fn trace(
        &self,
        source: &Source,
        context: &Context,
        header: &str,
        code: &str,
    ) -> SourceMap {
        let mut maps =
            [Marks::Everywhere, Marks::OutsideComponents].into_iter().filter_map(|marks| {
                let room = self.max_output.saturating_mul(64);
                let marked =
                    Engine::new(&source.path, self.sources, self.delimiters, room, marks).ok()?;
                SourceMap::of(&marked.render(source, context, header).ok()?, code, self.sources)
            });
        maps.next().unwrap_or_default()
    }

    fn explain(&self, error: &tera::Error, whole: &Path) -> Error {
        let report = error.to_string();
        let mention = |template: &str, name: &str| {
            let source = self.sources.iter().find(|source| source.name == template)?;
            let start = source.text.find(name)?;
            Some(source.error(start..start + name.len(), &report))
        };
        let located = match error.kind() {
            ErrorKind::SyntaxError(found) | ErrorKind::RenderingError(found) => {
                self.locate(found.filename(), found.message(), |_| Some(found.span().range.clone()))
            }
            ErrorKind::MissingParent { current, parent } => mention(current, parent),
            ErrorKind::CircularExtend { tpl, .. } => mention(tpl, "extends"),
            ErrorKind::CircularInclude { tpl, .. } => mention(tpl, "include"),
            _ => self.locate_report(&report),
        };
        located.unwrap_or_else(|| Error::new(whole, report))
    }

    /// Tera gives unknown filters, components and includes only as finished text.
    fn locate_report(&self, report: &str) -> Option<Error> {
        let (message, rest) = report.strip_prefix("error: ")?.split_once("--> ")?;
        let mut place = rest.lines().next()?.rsplitn(3, ':');
        let column = place.next()?.parse::<usize>().ok()?.checked_sub(1)?;
        let line = place.next()?.parse::<usize>().ok()?.checked_sub(1)?;
        let width = rest.lines().nth(3)?.matches('^').count();
        self.locate(place.next()?, message.trim_end(), |text| {
            let line = map::lines(text, 0..text.len()).nth(line)?;
            let start = line.start + text[line].char_indices().nth(column)?.0;
            Some(start..start + width)
        })
    }

    fn locate(
        &self,
        name: &str,
        message: &str,
        span: impl FnOnce(&str) -> Option<Range<usize>>,
    ) -> Option<Error> {
        let file = self.sources.iter().position(|source| source.name == name)?;
        let (source, prepared) = (&self.sources[file], &self.prepared[file]);
        if message == "Unexpected end of input"
            && let Some(open) = self.unclosed(source)
        {
            return Some(open);
        }
        let message = message.replace("__row, ", "").replace(", __row", "");
        Some(source.error(prepared.original(span(&prepared.text)?), &message))
    }

    /// The block that has no end tag. Tera would point at the end of the file.
    fn unclosed(&self, source: &Source) -> Option<Error> {
        let pieces = source.pieces(self.delimiters).ok()?;
        let mut open = Vec::new();
        for piece in &pieces {
            match piece.keyword() {
                "for" | "if" | "block" | "filter" | "component" => open.push(piece),
                word => drop(open.pop_if(|last| word.strip_prefix("end") == Some(last.keyword()))),
            }
        }
        let tag = open.pop()?;
        Some(source.error(tag.span.clone(), &format!("this `{0}` has no `end{0}`", tag.keyword())))
    }
}

struct Limited {
    bytes: Vec<u8>,
    room: usize,
}

impl Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(bytes.len()).ok_or(io::ErrorKind::FileTooLarge)?;
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
