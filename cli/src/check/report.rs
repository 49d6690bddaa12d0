//! Prints one group of diagnostics.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use punchcut_build::Origin;

use super::{Context, gist, primary};
use crate::project::Texts;

/// The first diagnostic in full, then its copies, then how the other copies differ.
pub(super) fn group(
    context: &Context<'_>,
    members: &[(&Diagnostic, Vec<String>)],
    texts: &mut Texts,
) -> String {
    let mut variants: Vec<(String, Vec<&str>)> = Vec::new();
    for (diagnostic, copies) in members {
        let said = gist(diagnostic);
        let at = variants.iter().position(|(known, _)| *known == said).unwrap_or(variants.len());
        if at == variants.len() {
            variants.push((said, Vec::new()));
        }
        for copy in copies {
            let known = &mut variants[at].1;
            known.extend((!known.contains(&&**copy)).then_some(&**copy));
        }
    }
    let notes = variants.iter().enumerate().filter_map(|(at, (said, copies))| {
        let noun = if copies.len() == 1 { "copy" } else { "copies" };
        let named = format!("in the {noun} `{}`", copies.join("`, `"));
        match (at, copies.is_empty()) {
            (0, true) => None,
            (0, false) => Some(named),
            (_, true) => Some(format!("also: {said}")),
            (_, false) => Some(format!("{named}: {said}")),
        }
    });
    let first = members[0].0;
    let shown = at_template(context, first, texts).or_else(|| first.rendered.clone());
    let shown = shown.unwrap_or_else(|| first.message.clone());
    let gutter = shown.lines().nth(1).and_then(|line| line.find("-->")).unwrap_or(1) + 1;
    notes.fold(shown.trim_end().to_owned(), |text, note| {
        format!("{text}\n{:gutter$}= note: {note}", "")
    })
}

/// The part of a template that `span` came from.
fn origin(context: &Context<'_>, span: &DiagnosticSpan) -> Option<Origin> {
    let (file, span) = context.locate(span)?;
    let file = &context.project.files[file];
    let mut start = file.origin(span.line_start, Some(span.column_start.saturating_sub(1)))?;
    let end = file.origin(span.line_end, Some(span.column_end.saturating_sub(2)))?;
    if end.path == start.path {
        start.span.end = start.span.end.max(end.span.end);
    }
    Some(start)
}

/// The diagnostic on its template, if it is about generated code.
fn at_template(
    context: &Context<'_>,
    diagnostic: &Diagnostic,
    texts: &mut Texts,
) -> Option<String> {
    let main = primary(diagnostic)?;
    let path = origin(context, main)?.path;
    let text = texts.get(&path);
    let (mut snippet, mut notes) =
        (Snippet::source(text).path(context.workspace.shown(&path)), Vec::new());
    let place = |span: &DiagnosticSpan| match origin(context, span) {
        Some(origin) => format!("{}:{}", context.workspace.shown(&origin.path), origin.line),
        None => format!("{}:{}", span.file_name, span.line_start),
    };
    for span in &diagnostic.spans {
        let kind = if span.is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        match origin(context, span).filter(|origin| origin.path == path) {
            Some(Origin { span: bytes, .. }) => {
                let bytes =
                    text.floor_char_boundary(bytes.start)..text.ceil_char_boundary(bytes.end);
                snippet = snippet.annotation(kind.span(bytes).label(span.label.as_deref()));
            }
            None => notes.extend(
                span.label
                    .iter()
                    .map(|label| Level::NOTE.message(format!("{label} ({})", place(span)))),
            ),
        }
    }
    notes.extend(main.text.first().map(|line| {
        let code = line.text.rsplit_once(" // ").map_or(&*line.text, |(code, _)| code);
        Level::NOTE.message(format!("the line became `{}`", code.trim()))
    }));
    for child in &diagnostic.children {
        let fixes: Vec<&str> =
            child.spans.iter().filter_map(|span| span.suggested_replacement.as_deref()).collect();
        let detail = match (fixes.join(" .. ").trim(), child.spans.first()) {
            ("", Some(span)) => format!(" ({})", place(span)),
            ("", None) => String::new(),
            (fix, _) => format!(": `{fix}`"),
        };
        notes.push(level(child).message(format!("{}{detail}", child.message)));
    }
    let mut title = level(diagnostic).primary_title(&diagnostic.message);
    if let Some(code) = diagnostic.code.as_ref().filter(|code| code.explanation.is_some()) {
        title = title.id(&code.code);
    }
    Some(Renderer::plain().render(&[Group::with_title(title).element(snippet).elements(notes)]))
}

fn level(diagnostic: &Diagnostic) -> Level<'static> {
    match diagnostic.level {
        DiagnosticLevel::Warning => Level::WARNING,
        DiagnosticLevel::Note | DiagnosticLevel::FailureNote => Level::NOTE,
        DiagnosticLevel::Help => Level::HELP,
        _ => Level::ERROR,
    }
}
