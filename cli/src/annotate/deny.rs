//! `--deny`, and the comments that allow an offence.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::flow::Offence;
use super::tally::Report;
use crate::cargo::Workspace;
use crate::project::{Place, Texts};

const COMMENT: &str = "// punchcut: allow(";

/// The lines, counted from 1, that a comment covers, and what it allows there.
type Allowance = (Range<usize>, String);

pub(super) struct Allowances<'a> {
    texts: &'a mut Texts,
    files: HashMap<PathBuf, Vec<Allowance>>,
}

impl<'a> Allowances<'a> {
    pub(super) fn new(texts: &'a mut Texts) -> Self {
        Self { texts, files: HashMap::new() }
    }

    /// Whether a comment allows `offence` at its own line, or at a call that it was inlined into.
    pub(super) fn cover(&mut self, places: &[Place], offence: Offence) -> bool {
        places.iter().any(|Place { path, line }| {
            let found =
                self.files.entry(path.clone()).or_insert_with(|| allowances(self.texts.get(path)));
            found.iter().any(|(lines, name)| lines.contains(line) && name == offence.name())
        })
    }
}

/// A comment after code covers that line. One on a line of its own covers the statement below it.
fn allowances(text: &str) -> Vec<Allowance> {
    let lines: Vec<&str> = text.lines().collect();
    let mut found = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let Some((code, rest)) = line.split_once(COMMENT) else { continue };
        let covered = if code.trim().is_empty() { statement(&lines, at + 1) } else { at..at + 1 };
        let names = rest.split(')').next().unwrap_or_default().split(',');
        found
            .extend(names.map(|name| (covered.start + 1..covered.end + 1, name.trim().to_owned())));
    }
    found
}

/// The first line of code from `start` on, and those that its indentation says belong to it.
fn statement(lines: &[&str], start: usize) -> Range<usize> {
    let indent = |at: usize| lines[at].len() - lines[at].trim_start().len();
    let starts = |at: usize, marks: &[&str]| {
        marks.iter().any(|mark| lines[at].trim_start().starts_with(mark))
    };
    let is_blank = |at: usize| lines[at].trim().is_empty() || starts(at, &["//", "{%", "{#"]);
    let Some(first) = (start..lines.len()).find(|&at| !is_blank(at) && !starts(at, &["#["])) else {
        return start..start;
    };
    let continues = |at: usize| {
        is_blank(at)
            || indent(at) > indent(first)
            || indent(at) == indent(first) && starts(at, &[")", "]", "}", "{", ".", "where"])
    };
    start..(first + 1..lines.len()).find(|&at| !continues(at)).unwrap_or(lines.len())
}

/// One message for each line and each denied offence that stamped code has there, in a loop.
pub(super) fn errors(
    workspace: &Workspace,
    report: &Report,
    denied: &[Offence],
    texts: &mut Texts,
) -> Vec<String> {
    let mut errors = Vec::new();
    for (place, copies) in &report.lines {
        for offence in BTreeSet::from_iter(denied) {
            let guilty = copies.iter().filter(|((copy, _), code)| {
                copy.is_stamped && code.tally.in_loops.contains_key(offence)
            });
            let names: BTreeSet<String> =
                guilty.map(|((copy, _), _)| format!("`{}`", copy.name)).collect();
            if names.is_empty() {
                continue;
            }
            let (text, name) = (texts.get(&place.path), offence.name());
            let line =
                punchcut_build::lines(text, 0..text.len()).nth(place.line - 1).unwrap_or_default();
            let code = &text[line.clone()];
            let span = line.end - code.trim_start().len()..line.start + code.trim_end().len();
            let snippet = Snippet::source(text).path(workspace.shown(&place.path));
            let message = Level::ERROR
                .primary_title(format!("{name} in a loop of a stamped kernel"))
                .element(
                    snippet.annotation(
                        AnnotationKind::Primary.span(span.start.min(span.end)..span.end),
                    ),
                )
                .element(Level::NOTE.message(format!("in {}", Vec::from_iter(names).join(", "))))
                .element(Level::HELP.message(format!(
                    "if it is meant, write `{COMMENT}{name})` and the reason above this line"
                )));
            errors.push(Renderer::plain().render(&[message]));
        }
    }
    errors
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comment_covers_its_line_or_the_next_statement() {
        let text =
            "a(); // punchcut: allow(x, y) why\n// punchcut: allow(z)\nb(\n    c,\n);\nd();\n";
        let expected = [(1..2, "x"), (1..2, "y"), (3..6, "z")];
        assert_eq!(super::allowances(text), expected.map(|(lines, name)| (lines, name.to_owned())));
    }
}
