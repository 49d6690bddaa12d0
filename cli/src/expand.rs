//! `expand`: the generated code, formatted.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, anyhow, ensure};
use punchcut_codegen::formula;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Item};

use crate::cargo::{Build, Selection};
use crate::project::{COPY_ATTRIBUTE, Kind, Project, Stamped};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A fused item, a formula or a template, as in `total` or `stats::total` [default: all]
    item: Option<String>,
    /// Print a loss's SIMD code, after its formulas
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    selection: Selection,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let workspace = options.selection.resolve()?;
    let mut build = Build::default();
    if workspace.package.targets.iter().any(cargo_metadata::Target::is_custom_build) {
        build = Build::run(&mut workspace.cargo("check"))?;
        ensure!(
            build.out_dirs.contains_key(&workspace.package.id),
            "the build script did not finish"
        );
    }
    let project = Project::load(&workspace, &build)?.whole()?;
    let is_wanted = |path: &[String]| {
        options.item.as_ref().is_none_or(|item| {
            path.ends_with(
                &item
                    .trim_start_matches("crate::")
                    .split("::")
                    .map(str::to_owned)
                    .collect::<Vec<_>>(),
            )
        })
    };
    let (mut sections, mut names) = (Vec::new(), BTreeSet::new());
    for file in &project.files {
        let Some(template) = &file.template else { continue };
        names.insert(template.name.as_str());
        if is_wanted(std::slice::from_ref(&template.name)) {
            sections.push(format!(
                "// template {}\n{}",
                template.name,
                formatted(file.items.clone())
            ));
        }
    }
    for stamped in &project.stamped {
        names.insert(stamped.name());
        if is_wanted(&stamped.path) {
            let (file, line) = (&project.files[stamped.file], *stamped.lines.start());
            let place = match file.origin(line, None) {
                Some(origin) => format!("{}:{}", workspace.shown(&origin.path), origin.line),
                None => format!("{}:{line}", workspace.shown(&file.path)),
            };
            let items =
                expansion(stamped, options.full).map_err(|error| anyhow!("{place}: {error}"))?;
            sections.push(format!("// {} at {place}\n{}", stamped.name(), formatted(items)));
        }
    }
    if let (Some(item), []) = (&options.item, &sections[..]) {
        anyhow::bail!(
            "nothing stamped is called `{item}`; there are: {}",
            Vec::from_iter(names).join(", ")
        );
    }
    Ok(write!(std::io::stdout(), "{}", sections.join("\n"))?)
}

fn expansion(stamped: &Stamped, is_full: bool) -> syn::Result<Vec<Item>> {
    let (args, item) = (stamped.args.clone(), stamped.item.clone());
    let code = match stamped.kind {
        Kind::Fused => return stamped.copies.clone(),
        Kind::Vectorize => formula::vectorize(args, item, ""),
        Kind::Loss => {
            // A formula with a mistake has no derivatives, and its expansion says why.
            let formulas = formula::explain_loss(item.clone());
            let rest = (is_full || formulas.is_none()).then(|| formula::loss(args, item));
            quote::quote!(#formulas #rest)
        }
    };
    Ok(syn::parse2::<syn::File>(code)?.items)
}

/// `items` with a comment on each copy, and without the lint settings that the generator adds.
fn formatted(items: Vec<Item>) -> String {
    let mut file: syn::File = syn::parse_quote!();
    file.items = items;
    Tidy.visit_file_mut(&mut file);
    let label = format!("#[{COPY_ATTRIBUTE} = \"");
    let code = prettyplease::unparse(&file);
    let lines = code.lines().map(|line| match line.split_once(&label) {
        Some((indent, rest)) if indent.trim().is_empty() => {
            format!("{indent}// {}\n", rest.trim_end_matches("\"]"))
        }
        _ => format!("{line}\n"),
    });
    lines.collect()
}

struct Tidy;

impl VisitMut for Tidy {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| !attribute.path().is_ident("allow"));
    }
}
