//! `check`: cargo's diagnostics, at the lines that a person wrote and once for all copies.

pub(crate) mod probe;
mod report;

use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};

use crate::cargo::{Build, Selection, Workspace};
use crate::project::{Kind, Project, Texts};
use probe::Blame;

/// The diagnostics of all copies about one token.
struct Group<'a> {
    /// The file, the position in it, and the kind of mistake.
    key: Option<(std::path::PathBuf, (usize, usize), String)>,
    members: Vec<(&'a Diagnostic, Vec<String>)>,
}

pub(crate) fn run(selection: Selection) -> Result<bool> {
    let workspace = selection.resolve()?;
    let build = Build::run(&mut workspace.cargo("check"))?;
    let project = Project::load(&workspace, &build)?;
    let context = Context { workspace: &workspace, project: &project };
    let is_fused = |diagnostic| {
        context.primary(diagnostic).is_some_and(|(file, span)| context.is_fused(file, span))
    };
    let blame = if build.diagnostics.iter().any(is_fused) {
        probe::blame(&workspace, &project, &build)?
    } else {
        Blame::default()
    };

    let mut groups: Vec<Group<'_>> = Vec::new();
    for diagnostic in &build.diagnostics {
        let (mut key, mut copies) = (None, Vec::new());
        if let Some((number, span)) = context.primary(diagnostic) {
            let file = &project.files[number];
            let kind =
                diagnostic.code.as_ref().map_or(&diagnostic.message, |code| &code.code).clone();
            copies = blame.copies(number, span.line_start, diagnostic);
            if let Some(origin) =
                file.origin(span.line_start, Some(span.column_start.saturating_sub(1)))
            {
                key = Some((origin.path, (origin.line, origin.span.start), kind));
                if copies.is_empty() && !origin.copy.is_empty() {
                    copies.push(origin.copy);
                }
            } else if context.is_fused(number, span) {
                key = Some((file.path.clone(), (span.line_start, span.column_start), kind));
            }
        }
        match groups.iter_mut().find(|group| key.is_some() && group.key == key) {
            Some(group) => group.members.push((diagnostic, copies)),
            None => groups.push(Group { key, members: vec![(diagnostic, copies)] }),
        }
    }
    let mut texts = Texts::default();
    for group in &groups {
        eprintln!("{}\n", report::group(&context, &group.members, &mut texts));
    }
    Ok(build.has_passed)
}

struct Context<'a> {
    workspace: &'a Workspace,
    project: &'a Project,
}

impl Context<'_> {
    /// The file of the project that `span` is in; for a span in a macro, the file that calls it.
    fn locate<'a>(&self, span: &'a DiagnosticSpan) -> Option<(usize, &'a DiagnosticSpan)> {
        callers(span).find_map(|span| {
            let path = self.workspace.metadata.workspace_root.join(&span.file_name);
            Some((self.project.find(path.as_std_path())?, span))
        })
    }

    fn primary<'a>(&self, diagnostic: &'a Diagnostic) -> Option<(usize, &'a DiagnosticSpan)> {
        self.locate(primary(diagnostic)?)
    }

    fn is_fused(&self, file: usize, span: &DiagnosticSpan) -> bool {
        let mut all = self.project.stamped.iter();
        all.any(|item| {
            item.file == file && item.kind == Kind::Fused && item.lines.contains(&span.line_start)
        })
    }
}

fn primary(diagnostic: &Diagnostic) -> Option<&DiagnosticSpan> {
    diagnostic.spans.iter().find(|span| span.is_primary)
}

/// `span`, and then each macro call that it came from.
fn callers(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|call| &call.span))
}

/// What a diagnostic says, in one line.
fn gist(diagnostic: &Diagnostic) -> String {
    match primary(diagnostic).and_then(|span| span.label.as_ref()) {
        Some(label) => format!("{}: {label}", diagnostic.message),
        None => diagnostic.message.clone(),
    }
}
