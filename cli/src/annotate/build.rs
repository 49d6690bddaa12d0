//! Has the compiler write the target's machine code.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::Artifact;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Generics, ImplItemFn, Item, ItemFn, ItemImpl, Signature};

use super::sites::Level;
use crate::cargo::{Build, Workspace};
use crate::project::{Project, copy_label};

const READABLE_TARGET: &str = "x86_64-unknown-linux-gnu";

#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Mode {
    Release,
    /// A release build leaves small functions for other crates to inline, so they have no machine
    /// code. An incremental one compiles them, but inlines differently and serves for those only.
    SmallFunctions,
}

pub(super) struct Compiled {
    pub(super) build: Build,
    pub(super) assembly: String,
    pub(super) object: Vec<u8>,
}

/// The files that are kept of one target's last build.
struct Kept {
    assembly: PathBuf,
    /// The number of forced builds so far, and the digest of what `assembly` was compiled into.
    stamp: PathBuf,
    object: PathBuf,
    cache: PathBuf,
}

/// Cargo skips a fresh build, and the compiler then writes no listing. The kept one serves only if
/// it came with these very artifacts: cargo also keeps those of other profiles and flags.
pub(super) fn compile(workspace: &Workspace, mode: Mode) -> Result<Compiled> {
    let mut hasher = DefaultHasher::new();
    (&workspace.selection, &workspace.package.id.repr, mode).hash(&mut hasher);
    fs::create_dir_all(workspace.scratch())?;
    let [assembly, stamp, object, cache] = ["s", "stamp", "o", "cache"]
        .map(|end| workspace.scratch().join(format!("{:016x}.{end}", hasher.finish())));
    let kept = Kept { assembly, stamp, object, cache };

    let stamp = fs::read_to_string(&kept.stamp).unwrap_or_default();
    let mut forced = stamp.split(' ').next().and_then(|count| count.parse().ok()).unwrap_or(0);
    let build = loop {
        let build = Build::run(&mut command(workspace, mode, &kept.cache, forced))?;
        ensure!(build.has_passed, "the build failed; `cargo punchcut check` shows why");
        let is_ours = |artifact: &&Artifact| {
            artifact.package_id == workspace.package.id
                && artifact.target.name == workspace.target.name
                && artifact.target.kind == workspace.target.kind
        };
        let artifact = build.artifacts.iter().find(is_ours).context("cargo built nothing")?;
        let current = format!("{forced} {:016x}", digest(artifact)?);
        if !artifact.fresh {
            ensure!(!build.printed.is_empty(), "the compiler wrote no assembly");
            // The old stamp must not outlast its listing.
            fs::write(&kept.stamp, forced.to_string())?;
            fs::write(&kept.assembly, &build.printed)?;
            fs::write(&kept.stamp, current)?;
            break build;
        }
        if current == stamp && kept.assembly.exists() {
            break build;
        }
        forced += 1;
    };
    let assembly = fs::read_to_string(&kept.assembly)?;
    Ok(Compiled { build, assembly, object: assemble(workspace, &kept)? })
}

/// Only the chosen target gets other flags, so its dependencies are those of `cargo build --release`.
fn command(workspace: &Workspace, mode: Mode, cache: &Path, forced: u64) -> Command {
    let mut command = workspace.cargo("rustc");
    // With link-time optimisation the object would hold no machine code.
    command.args(["--release", "--config=profile.release.lto=false", "--"]);
    command.args([
        "-Cdebuginfo=1",
        "-Csplit-debuginfo=off",
        "-Ccodegen-units=1",
        "-Csymbol-mangling-version=v0",
        // Code is found by its file, so `--remap-path-prefix` must leave the debug information alone.
        "--remap-path-scope=macro",
        // To standard output, since `--emit` would split a path at its commas.
        "--emit=asm=-",
    ]);
    // A flag that cargo has not seen makes it build again.
    command.arg(format!("--cfg=punchcut_annotate_{forced}"));
    command
        .args((mode == Mode::SmallFunctions).then(|| format!("-Cincremental={}", cache.display())));
    command
}

fn digest(artifact: &Artifact) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    for path in artifact.filenames.iter().filter(|path| path.is_file()) {
        fs::read(path)?.hash(&mut hasher);
    }
    Ok(hasher.finish())
}

/// The object code of a listing. The compiler's own comes from a second run of its back end, which
/// now and then chooses other instructions.
fn assemble(workspace: &Workspace, Kept { assembly, object, .. }: &Kept) -> Result<Vec<u8>> {
    let source = object.with_extension("rs");
    let wrapper = r#"#![no_std]
        core::arch::global_asm!(include_str!(env!("LISTING")), options(raw, att_syntax));"#;
    fs::write(&source, wrapper)?;
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=obj", "-o"]).args([object, &source]);
    // Cargo's configuration can name the target too, and then the host may be of any kind.
    let is_native = cfg!(all(target_arch = "x86_64", target_os = "linux"));
    let target = workspace.selection.target.as_deref().or((!is_native).then_some(READABLE_TARGET));
    rustc.args(target.map(|triple| format!("--target={triple}")));
    let output = rustc.env("LISTING", assembly).output().context("cannot run rustc")?;
    ensure!(
        output.status.success(),
        "cannot assemble the listing; annotate reads x86-64 ELF code, as of `--target {READABLE_TARGET}`\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(fs::read(object)?)
}

/// Whether a stamped function that is neither generic nor `#[inline]` is missing from `seen`.
pub(super) fn has_left_out(project: &Project, seen: &BTreeSet<Level>) -> bool {
    let is_missing = |file, items: &[Item]| {
        let mut search = Search { file, seen, label: None, is_missing: false };
        items.iter().for_each(|item| search.visit_item(item));
        search.is_missing
    };
    let mut generated =
        project.files.iter().enumerate().filter(|(_, file)| file.template.is_some());
    generated.any(|(number, file)| is_missing(number, &file.items))
        || project
            .stamped
            .iter()
            .any(|item| is_missing(item.file, item.copies.as_deref().unwrap_or_default()))
}

struct Search<'a> {
    file: usize,
    seen: &'a BTreeSet<Level>,
    label: Option<String>,
    is_missing: bool,
}

fn is_generic(generics: &Generics) -> bool {
    generics.params.len() > generics.lifetimes().count()
}

impl Search<'_> {
    fn function(&mut self, attributes: &[Attribute], signature: &Signature, body: &Block) {
        if is_generic(&signature.generics)
            || attributes.iter().any(|found| found.path().is_ident("inline"))
        {
            return;
        }
        let lines = signature.fn_token.span.start().line..=body.brace_token.span.close().end().line;
        self.is_missing |= !self.seen.iter().any(|level| {
            level.file == self.file
                && lines.contains(&level.line)
                && self.label.as_ref().is_none_or(|label| *label == level.copy.types)
        });
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_item(&mut self, item: &Item) {
        self.label = copy_label(item);
        visit::visit_item(self, item);
    }

    fn visit_item_impl(&mut self, block: &ItemImpl) {
        if !is_generic(&block.generics) {
            visit::visit_item_impl(self, block);
        }
    }

    fn visit_item_fn(&mut self, function: &ItemFn) {
        self.function(&function.attrs, &function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &ImplItemFn) {
        self.function(&function.attrs, &function.sig, &function.block);
    }
}
