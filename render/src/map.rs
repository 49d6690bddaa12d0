//! Traces output to the template. Tera keeps no such map, so a second rendering carries a mark,
//! between two private-use characters, before each line of text and each expression.

use std::ops::Range;
use std::path::{Path, PathBuf};

use tera::{Delimiters, Kwargs, State, Tera, Value};

use crate::prepare::{Edit, Source};
use crate::scan::{Kind, Piece};
use crate::{Error, files, loops};

const OPEN: char = '\u{10fffc}';
const CLOSE: char = '\u{10fffd}';

/// Where a piece of generated code was written.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The template, relative to its package.
    pub path: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The bytes, in the text without a byte-order mark or carriage returns.
    pub span: Range<usize>,
    /// The variables of the loops around it, as in `F = f32`.
    pub copy: String,
}

#[derive(Debug)]
struct Mark {
    /// The line, from 1, and the byte in it, of the generated code.
    at: (usize, usize),
    /// Whether the code repeats the template byte for byte.
    is_literal: bool,
    origin: Origin,
}

/// The origins of one generated file, for `cargo punchcut`.
#[derive(Debug, Default)]
pub struct SourceMap(Vec<Mark>);

impl SourceMap {
    /// The map that was written beside the generated file `code`.
    ///
    /// # Errors
    /// If there is none.
    pub fn beside(code: &Path) -> Result<Self, Error> {
        let path = code.with_extension("map");
        let mark = |row: &str| {
            let [numbers, copy, path] = row.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            let numbers: Vec<usize> = numbers.split(' ').flat_map(str::parse).collect();
            let [row, column, literal, line, start, end] = numbers[..] else { return None };
            let origin = Origin { path: path.into(), line, span: start..end, copy: copy.into() };
            Some(Mark { at: (row, column), is_literal: literal == 1, origin })
        };
        let marks = files::read(&path)?.lines().map(mark).collect::<Option<_>>();
        marks.map(Self).ok_or_else(|| Error::new(&path, "not a source map of this version"))
    }

    pub(crate) fn to_text(&self) -> String {
        let rows = self.0.iter().map(|Mark { at: (row, column), is_literal, origin }| {
            let (Origin { path, line, span: Range { start, end }, copy }, literal) =
                (origin, u8::from(*is_literal));
            format!("{row} {column} {literal} {line} {start} {end}\t{copy}\t{}\n", path.display())
        });
        rows.collect()
    }

    /// The origin of the byte `column` in the generated `line`, which counts from 1.
    pub fn origin(&self, line: usize, column: usize) -> Option<Origin> {
        let mark = self.0[..self.0.partition_point(|mark| mark.at <= (line, column))].last()?;
        let mut origin = mark.origin.clone();
        if mark.is_literal {
            let past = if mark.at.0 == line { column - mark.at.1 } else { usize::MAX };
            origin.span.start += past.min(origin.span.len().saturating_sub(1));
            origin.span.end = origin.span.start + 1;
        }
        Some(origin)
    }

    /// The origin of the first word in `text`, which is the generated `line`.
    pub fn line_origin(&self, line: usize, text: &str) -> Option<Origin> {
        self.origin(line, text.len() - text.trim_start().len())
    }

    /// Reads the marks of `marked`, if without them it is `plain`.
    pub(crate) fn of(marked: &str, plain: &str, sources: &[Source]) -> Option<Self> {
        let (mut marks, mut rest, mut at) = (Vec::new(), plain, (1, 0));
        for (index, part) in marked.split(OPEN).enumerate() {
            let mut text = part;
            if index > 0 {
                let (mark, after) = part.split_once(CLOSE)?;
                let mut fields = mark.split('\t');
                let numbers: Vec<usize> = fields.next()?.split(' ').flat_map(str::parse).collect();
                let [file, literal, line, start, end] = numbers[..] else { return None };
                let named: Vec<&str> = fields.filter(|field| !field.ends_with(" = ")).collect();
                let path = sources.get(file)?.path.clone();
                let origin = Origin { path, line, span: start..end, copy: named.join(", ") };
                marks.push(Mark { at, is_literal: literal == 1, origin });
                text = after;
            }
            rest = rest.strip_prefix(text)?;
            at = match text.rsplit_once('\n') {
                Some((_, last)) => (at.0 + text.matches('\n').count(), last.len()),
                None => (at.0, at.1 + text.len()),
            };
        }
        rest.is_empty().then_some(Self(marks))
    }
}

pub(crate) fn register(tera: &mut Tera) {
    tera.register_filter("__label", |value: Value, _: Kwargs, _: &State<'_>| {
        let label = value.get_from_path("name").unwrap_or(&value);
        let text =
            if label.is_map() || label.is_array() { String::new() } else { label.to_string() };
        text.replace(|c: char| c.is_control() || c == OPEN || c == CLOSE, " ")
    });
}

/// The lines of `text[span]`, with their line ends.
pub fn lines(text: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[span.clone()].split_inclusive('\n').scan(span.start, |start, line| {
        *start += line.len();
        Some(*start - line.len()..*start)
    })
}

/// The marks for the template numbered `file`. Text that a filter may change gets none.
pub(crate) fn marks(
    file: usize,
    text: &str,
    pieces: &[Piece<'_>],
    delimiters: &Delimiters,
    in_components: bool,
) -> Vec<Edit> {
    let starts: Vec<usize> = lines(text, 0..text.len()).map(|line| line.start).collect();
    let Delimiters { variable_start: open, variable_end: close, .. } = delimiters;
    let (mut edits, mut labels, mut captures) = (Vec::new(), Vec::<String>::new(), 0_usize);
    for piece in pieces {
        let mut mark = |span: Range<usize>| {
            let line = starts.partition_point(|&start| start <= span.start);
            let literal = u8::from(matches!(piece.kind, Kind::Text | Kind::Raw));
            let labels = if piece.kind == Kind::Raw { String::new() } else { labels.concat() };
            let place = format!("{file} {literal} {line} {} {}", span.start, span.end);
            edits.push(Edit::before(span, format!("{OPEN}{place}{labels}{CLOSE}")));
        };
        // A mark is not blank, so it must not stand where a `-` trims.
        match piece.kind {
            _ if captures > 0 => {}
            Kind::Text | Kind::Raw => lines(text, piece.span.clone()).for_each(|line| {
                let rest = text[line.clone()].trim_start();
                if !rest.is_empty() {
                    let start = line.end - rest.len();
                    mark(start..start + rest.trim_end().len());
                }
            }),
            _ if text[piece.span.start + open.len()..].starts_with('-') => {}
            Kind::Expression => mark(piece.span.clone()),
            _ if piece.keyword() == "filter" => mark(piece.span.clone()),
            _ => {}
        }
        match piece.keyword() {
            "for" => {
                let names = loops::header(piece).into_iter().flat_map(|(names, _)| names);
                let label = |name| format!("\t{name} = {open} {name} | __label {close}");
                labels.push(names.map(|name| label(name.text)).collect());
            }
            "endfor" => drop(labels.pop()),
            "set" | "set_global" if piece.words.get(2).is_some_and(|word| word.text == "=") => {}
            "set" | "set_global" | "filter" => captures += 1,
            "endset" | "endfilter" => captures = captures.saturating_sub(1),
            "component" if !in_components => captures += 1,
            "endcomponent" if !in_components => captures = captures.saturating_sub(1),
            _ => {}
        }
    }
    edits
}
