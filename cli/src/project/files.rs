//! Follows `mod` and `include_template!` from a crate's root.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Package, Target};
use punchcut_build::{Origin, SourceMap};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, Item, Lit, LitStr};

/// One Rust file, written or generated.
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    pub(crate) items: Vec<Item>,
    /// Why there are no items.
    pub(crate) error: Option<syn::Error>,
    /// Its crate's name, and then its modules.
    pub(crate) module: Vec<String>,
    pub(crate) template: Option<Template>,
    lines: Vec<Range<usize>>,
}

/// What a generated file came from.
pub(crate) struct Template {
    pub(crate) name: String,
    map: SourceMap,
    package: PathBuf,
}

/// A line that a person wrote.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub(crate) path: PathBuf,
    pub(crate) line: usize,
}

/// The text of each file that was asked for.
#[derive(Default)]
pub(crate) struct Texts(HashMap<PathBuf, String>);

impl Texts {
    pub(crate) fn get(&mut self, path: &Path) -> &str {
        self.0.entry(path.to_owned()).or_insert_with(|| read(path).unwrap_or_default())
    }
}

fn read(path: &Path) -> Result<String> {
    Ok(punchcut_build::read(path)?)
}

impl File {
    fn read(path: &Path, module: &[String], template: Option<Template>) -> Result<Self> {
        let text = read(path)?;
        let (items, error) = match syn::parse_str::<syn::File>(&text) {
            Ok(file) => (file.items, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let lines = punchcut_build::lines(&text, 0..text.len()).collect();
        let path = fs::canonicalize(path).with_context(|| path.display().to_string())?;
        Ok(Self { path, text, items, error, module: module.to_vec(), template, lines })
    }

    fn line(&self, line: usize) -> Option<&str> {
        Some(&self.text[self.lines.get(line.checked_sub(1)?)?.clone()])
    }

    /// Where a character of a generated file came from; `None` for the line's first word.
    pub(crate) fn origin(&self, line: usize, character: Option<usize>) -> Option<Origin> {
        let (Template { map, package, .. }, text) = (self.template.as_ref()?, self.line(line)?);
        let origin = match character {
            Some(at) => map.origin(line, text.chars().take(at).map(char::len_utf8).sum()),
            None => map.line_origin(line, text),
        };
        origin.map(|origin| Origin { path: package.join(&origin.path), ..origin })
    }
}

/// The files of `target`, which its users call `name`. `out_dir` holds its rendered templates.
pub(crate) fn modules(
    package: &Package,
    target: &Target,
    name: &str,
    out_dir: Option<&Path>,
) -> Result<Vec<File>> {
    let mut walk = Walk { package: crate::cargo::folder(package), out_dir, files: Vec::new() };
    walk.file(target.src_path.as_std_path(), true, &[name.to_owned()], None)?;
    Ok(walk.files)
}

struct Walk<'a> {
    package: &'a Path,
    out_dir: Option<&'a Path>,
    files: Vec<File>,
}

impl Walk<'_> {
    fn file(
        &mut self,
        path: &Path,
        owns_folder: bool,
        module: &[String],
        template: Option<Template>,
    ) -> Result<()> {
        let file = File::read(path, module, template)?;
        if self.files.iter().any(|known| known.path == file.path) {
            return Ok(());
        }
        let (items, beside) = (file.items.clone(), path.with_file_name(""));
        self.files.push(file);
        let children = if owns_folder { beside.clone() } else { path.with_extension("") };
        self.items(&items, &beside, &children, module)
    }

    /// A `#[path]` is relative to `beside`, and other modules are in `children`.
    fn items(
        &mut self,
        items: &[Item],
        beside: &Path,
        children: &Path,
        module: &[String],
    ) -> Result<()> {
        for item in items {
            match item {
                Item::Mod(child) => {
                    let name = child.ident.unraw().to_string();
                    let module = [module, std::slice::from_ref(&name)].concat();
                    let custom =
                        child.attrs.iter().find_map(path_attribute).map(|path| beside.join(path));
                    if let Some((_, items)) = &child.content {
                        let folder = custom.unwrap_or_else(|| children.join(&name));
                        self.items(items, &folder, &folder, &module)?;
                        continue;
                    }
                    let usual = [
                        (children.join(format!("{name}.rs")), false),
                        (children.join(name).join("mod.rs"), true),
                    ];
                    let mut choices = custom.map(|path| (path, true)).into_iter().chain(usual);
                    // A module that `cfg` turns off need not exist.
                    if let Some((path, owns_folder)) = choices.find(|(path, _)| path.is_file()) {
                        self.file(&path, owns_folder, &module, None)?;
                    }
                }
                Item::Macro(call) if last_name(&call.mac.path) == "include_template" => {
                    let (Ok(name), Some(out_dir)) = (call.mac.parse_body::<LitStr>(), self.out_dir)
                    else {
                        continue;
                    };
                    let (name, package) = (name.value(), self.package.to_owned());
                    let path = out_dir.join("punchcut").join(format!("{name}.rs"));
                    if path.is_file() {
                        let template = Template { name, map: SourceMap::beside(&path)?, package };
                        self.file(&path, true, module, Some(template))?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

pub(super) fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

fn path_attribute(attribute: &Attribute) -> Option<String> {
    string_value(attribute, "path")
}

/// The `text` of `#[name = "text"]`.
pub(super) fn string_value(attribute: &Attribute, name: &str) -> Option<String> {
    match &attribute.meta.require_name_value().ok().filter(|pair| pair.path.is_ident(name))?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}
