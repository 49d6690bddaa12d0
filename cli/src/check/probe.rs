//! Finds out which copy a diagnostic is about.
//!
//! All copies of a fused item share its spans, so the compiler cannot say. The crate is therefore
//! checked again from a mirror in which each copy is written out, one token a line. Cargo runs this
//! program as its `RUSTC_WRAPPER`, which swaps in the mirror and keeps every other setting.

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::ffi::OsString;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Item};

use super::{callers, gist, primary};
use crate::cargo::{self, Build, Workspace};
use crate::project::{COPY_ATTRIBUTE, Kind, Project, copy_label};

/// Holds the mirror's folder while this program is the wrapper.
const MIRROR: &str = "PUNCHCUT_MIRROR";
/// Marks the one compiler call to redirect.
const MARKER: &str = "--cfg=punchcut_mirror";
/// Larger files beside the sources are taken to be data that no `include_str!` needs.
const MAX_NEIGHBOUR_BYTES: u64 = 1 << 20;

/// The copies in which each message arose, by file and line.
#[derive(Default)]
pub(super) struct Blame(HashMap<(usize, usize, String), Vec<String>>);

impl Blame {
    pub(super) fn copies(&self, file: usize, line: usize, diagnostic: &Diagnostic) -> Vec<String> {
        self.0.get(&(file, line, gist(diagnostic))).cloned().unwrap_or_default()
    }
}

pub(super) fn blame(workspace: &Workspace, project: &Project, build: &Build) -> Result<Blame> {
    let root = workspace.scratch().join("mirror");
    if root.exists() {
        fs::remove_dir_all(&root)?;
    }
    // Files that the sources include lie beside them, or further up in the package.
    let package = cargo::folder(&workspace.package).canonicalize()?;
    let out_dir =
        build.out_dirs.get(&workspace.package.id).map(|path| path.canonicalize()).transpose()?;
    let mut folders: BTreeSet<&Path> = out_dir.as_deref().into_iter().collect();
    for file in &project.files {
        let above = file.path.ancestors().skip(1).enumerate();
        let is_near = |folder: &Path| file.template.is_none() && folder.starts_with(&package);
        folders.extend(
            above.take_while(|&(up, folder)| up == 0 || is_near(folder)).map(|(_, folder)| folder),
        );
    }
    folders.into_iter().try_for_each(|folder| copy_files(folder, &mirrored(&root, folder)))?;

    let mut mirrors = HashMap::new();
    for (number, file) in project.files.iter().enumerate() {
        let (mut mirror, mut copied) = (Mirror::default(), 0);
        for stamped in
            project.stamped.iter().filter(|item| item.file == number && item.kind == Kind::Fused)
        {
            let Ok(copies) = &stamped.copies else { continue };
            mirror.push(&file.text[copied..stamped.bytes.start]);
            copies.iter().for_each(|item| mirror.item(item, &stamped.lines));
            copied = stamped.bytes.end;
        }
        mirror.push(&file.text[copied..]);
        let path = mirrored(&root, &file.path);
        fs::write(&path, &mirror.text).with_context(|| path.display().to_string())?;
        mirrors.insert(path.canonicalize()?, (number, mirror.origins));
    }

    let mut command = workspace.cargo("rustc");
    command.args(["--profile=check", "--", MARKER]).stderr(Stdio::null());
    command.env("RUSTC_WRAPPER", env::current_exe()?).env(MIRROR, &root);
    let mut blame = Blame::default();
    for diagnostic in Build::run(&mut command)?.diagnostics {
        let found = primary(&diagnostic).into_iter().flat_map(callers).find_map(|span| {
            let (file, origins) = mirrors.get(&Path::new(&span.file_name).canonicalize().ok()?)?;
            Some((*file, origins.get(&span.line_start)?))
        });
        if let Some((file, (line, copy))) = found {
            let copies = blame.0.entry((file, *line, gist(&diagnostic))).or_default();
            copies.extend((!copies.contains(copy)).then(|| copy.clone()));
        }
    }
    Ok(blame)
}

/// Runs the compiler, if cargo started this program as its wrapper.
pub(crate) fn run_as_wrapper() -> Option<Result<bool>> {
    let root = PathBuf::from(env::var_os(MIRROR)?);
    let mut arguments = env::args_os().skip(1);
    let mut compiler = Command::new(arguments.next()?);
    let arguments: Vec<OsString> = arguments.collect();
    let is_marked = arguments.iter().any(|argument| argument == MARKER);
    let redirect = |path: OsString| match Path::new(&path).canonicalize() {
        Ok(real) if is_marked => mirrored(&root, &real).into(),
        _ => path,
    };
    let is_source =
        |argument: &OsString| Path::new(argument).extension().is_some_and(|end| end == "rs");
    compiler.args(
        arguments
            .into_iter()
            .map(|argument| if is_source(&argument) { redirect(argument) } else { argument }),
    );
    compiler.envs(env::var_os("OUT_DIR").map(|folder| ("OUT_DIR", redirect(folder))));
    // Cargo must never take the mirror's result for a fresh build, so that call always fails.
    Some(compiler.status().map(|status| status.success() && !is_marked).map_err(Into::into))
}

fn mirrored(root: &Path, path: &Path) -> PathBuf {
    root.join(
        path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>(),
    )
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry
            .path()
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() <= MAX_NEIGHBOUR_BYTES)
        {
            fs::write(to.join(entry.file_name()), fs::read(entry.path())?)?;
        }
    }
    Ok(())
}

/// One file of the mirror.
#[derive(Default)]
struct Mirror {
    text: String,
    line_ends: usize,
    /// For a line of a copy: the line that its token was written on, and the copy.
    origins: HashMap<usize, (usize, String)>,
    last_line: usize,
}

impl Mirror {
    fn push(&mut self, text: &str) {
        self.text += text;
        self.line_ends += text.matches('\n').count();
    }

    fn item(&mut self, item: &Item, lines: &RangeInclusive<usize>) {
        if let Item::Mod(module @ syn::ItemMod { content: Some((_, items)), .. }) = item {
            let mut empty = module.clone();
            empty.content = Some((Default::default(), Vec::new()));
            self.push(empty.to_token_stream().to_string().trim_end().trim_end_matches('}'));
            items.iter().for_each(|item| self.item(item, lines));
            return self.push("}");
        }
        let (copy, mut item) = (copy_label(item), item.clone());
        Unlabel.visit_item_mut(&mut item);
        self.tokens(item.into_token_stream(), lines, copy.as_deref());
    }

    fn tokens(&mut self, tokens: TokenStream, lines: &RangeInclusive<usize>, copy: Option<&str>) {
        for token in tokens {
            let TokenTree::Group(group) = &token else {
                let is_joint =
                    matches!(&token, TokenTree::Punct(mark) if mark.spacing() == Spacing::Joint);
                self.word(
                    &format!("{token}{}", if is_joint { "" } else { "\n" }),
                    token.span(),
                    lines,
                    copy,
                );
                continue;
            };
            let (open, close) = match group.delimiter() {
                Delimiter::Parenthesis => ("(\n", ")\n"),
                Delimiter::Brace => ("{\n", "}\n"),
                Delimiter::Bracket => ("[\n", "]\n"),
                Delimiter::None => ("", ""),
            };
            self.word(open, group.span_open(), lines, copy);
            self.tokens(group.stream(), lines, copy);
            self.word(close, group.span_close(), lines, copy);
        }
    }

    fn word(&mut self, text: &str, span: Span, lines: &RangeInclusive<usize>, copy: Option<&str>) {
        // A token of the generator's counts as part of the one before it.
        if lines.contains(&span.start().line) && !span.byte_range().is_empty() {
            self.last_line = span.start().line;
        }
        self.origins
            .extend(copy.map(|copy| (self.line_ends + 1, (self.last_line, copy.to_owned()))));
        self.push(text);
    }
}

struct Unlabel;

impl VisitMut for Unlabel {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| !attribute.path().is_ident(COPY_ATTRIBUTE));
    }
}
