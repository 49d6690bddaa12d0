//! `expand`: the generated code, formatted.

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::RangeInclusive;

use anyhow::{Result, anyhow, ensure};
use punchcut_codegen::formula;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Item, ItemMod};

use crate::cargo::{Build, Selection};
use crate::project::{COPY_ATTRIBUTE, Kind, Project, Stamped, item_name};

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
        names.insert(template.name.clone());
        if is_wanted(std::slice::from_ref(&template.name)) {
            sections.push(format!(
                "// template {}\n{}",
                template.name,
                formatted(file.items.clone())
            ));
        }
    }
    for stamped in &project.stamped {
        names.insert(stamped.name().to_owned());
        let members = members(stamped);
        names.extend(members.iter().map(|(name, _)| name.clone()));
        let member = members
            .iter()
            .find(|(name, _)| is_wanted(&[&stamped.path[..], std::slice::from_ref(name)].concat()));
        let member = member.filter(|_| !is_wanted(&stamped.path));
        if is_wanted(&stamped.path) || member.is_some() {
            let (file, line) = (&project.files[stamped.file], *stamped.lines.start());
            let place = match file.origin(line, None) {
                Some(origin) => format!("{}:{}", workspace.shown(&origin.path), origin.line),
                None => format!("{}:{line}", workspace.shown(&file.path)),
            };
            let mut items = expansion(&project, stamped, options.full)
                .map_err(|error| anyhow!("{place}: {error}"))?;
            if let (Some((_, lines)), [Item::Mod(ItemMod { content: Some((_, copies)), .. })]) =
                (member, &mut items[..])
            {
                // A copy ends in a token of the item that it was made from.
                let last_line = |copy: &Item| {
                    copy.to_token_stream()
                        .into_iter()
                        .last()
                        .map_or(0, |last| last.span().end().line)
                };
                copies.retain(|copy| lines.contains(&last_line(copy)));
            }
            let name = member.map_or(stamped.name(), |(name, _)| name);
            sections.push(format!("// {name} at {place}\n{}", formatted(items)));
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

/// The name and the lines of each item in a fused module.
fn members(stamped: &Stamped) -> Vec<(String, RangeInclusive<usize>)> {
    let items = syn::parse2::<ItemMod>(stamped.item.clone()).ok().and_then(|module| module.content);
    let member = |item: Item| {
        (item_name(&item.to_token_stream()), item.span().start().line..=item.span().end().line)
    };
    items
        .into_iter()
        .flat_map(|(_, items)| items)
        .map(member)
        .filter(|(name, _)| !name.is_empty())
        .collect()
}

fn expansion(project: &Project, stamped: &Stamped, is_full: bool) -> syn::Result<Vec<Item>> {
    let (args, item) = (stamped.args.clone(), stamped.item.clone());
    let code = match stamped.kind {
        Kind::Fused => return stamped.copies.clone(),
        Kind::Vectorize => formula::vectorize(args, item, ""),
        Kind::Kernel => formula::kernel(args, item),
        Kind::Loss => {
            let formula_named = |name: &str| {
                let found = project
                    .stamped
                    .iter()
                    .find(|item| item.kind == Kind::Vectorize && item.name() == name);
                found.map(|found| found.item.clone())
            };
            // A formula with a mistake has no derivatives, and its expansion says why.
            let formulas = formula::explain_loss(item.clone(), &formula_named);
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
