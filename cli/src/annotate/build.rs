//! Has the compiler write the target's machine code.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Generics, ImplItemFn, Item, ItemFn, ItemImpl, Signature};

use super::sites::Level;
use crate::cargo::{Build, Workspace};
use crate::project::{Project, copy_label};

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

/// Only the chosen target gets other flags, so its dependencies are those of `cargo build --release`.
pub(super) fn compile(workspace: &Workspace, mode: Mode) -> Result<Compiled> {
    // Cargo skips a fresh build, so builds that it keeps apart need files of their own.
    let is_setting = |name: &str| {
        name.contains("RUSTFLAGS")
            || name.starts_with("CARGO_PROFILE")
            || name == "RUSTUP_TOOLCHAIN"
    };
    let settings: BTreeSet<_> =
        std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting)).collect();
    let mut hasher = DefaultHasher::new();
    (&workspace.selection, &workspace.package.id.repr, settings, mode).hash(&mut hasher);
    fs::create_dir_all(workspace.scratch())?;
    let [assembly, object, cache] = ["s", "o", "cache"]
        .map(|end| workspace.scratch().join(format!("{:016x}.{end}", hasher.finish())));

    let mut command = workspace.cargo("rustc");
    // With link-time optimisation the object would hold no machine code.
    command.args(["--release", "--config=profile.release.lto=false", "--"]);
    command.args([
        "-Cdebuginfo=1",
        "-Csplit-debuginfo=off",
        "-Ccodegen-units=1",
        "-Csymbol-mangling-version=v0",
    ]);
    command.arg(format!("--emit=asm={}", assembly.display()));
    command
        .args((mode == Mode::SmallFunctions).then(|| format!("-Cincremental={}", cache.display())));
    let build = Build::run(&mut command)?;
    ensure!(build.has_passed, "the build failed; `cargo punchcut check` shows why");
    let advice = || {
        format!(
            "the compiler's output is gone; run `cargo clean --release --package {}`",
            workspace.package.name
        )
    };
    let listing = String::from_utf8_lossy(&fs::read(&assembly).with_context(advice)?).into_owned();
    Ok(Compiled { build, assembly: listing, object: assemble(&assembly, &object)? })
}

/// The object code of a listing. The compiler's own comes from a second run of its back end, which
/// now and then chooses other instructions.
fn assemble(listing: &Path, object: &Path) -> Result<Vec<u8>> {
    let source = object.with_extension("rs");
    let wrapper =
        r#"core::arch::global_asm!(include_str!(env!("LISTING")), options(raw, att_syntax));"#;
    fs::write(&source, wrapper)?;
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=obj", "-o"]).args([object, &source]);
    let output = rustc.env("LISTING", listing).output().context("cannot run rustc")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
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
