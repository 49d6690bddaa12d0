//! Finds the type set that a path names, from the source alone.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use punchcut_codegen::set::Set;
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Error, Item, Path, UseName, UsePath, UseRename};

use super::File;

/// Each known set, with its full path.
#[derive(Default)]
pub(super) struct Sets(Vec<(Vec<String>, Set)>);

impl Sets {
    pub(super) fn add(&mut self, file: &File) {
        self.add_items(&file.items, &file.module);
    }

    fn add_items(&mut self, items: &[Item], module: &[String]) {
        let within = |name: &Ident| [module, &[name.to_string()]].concat();
        for item in items {
            if let Item::Mod(child) = item {
                let items = child.content.as_ref().map_or(&[][..], |(_, items)| items);
                self.add_items(items, &within(&child.ident));
                continue;
            }
            let declared = punchcut_build::declarations(std::slice::from_ref(item));
            self.0.extend(
                declared.into_iter().flatten().map(|found| (within(&found.name), found.set)),
            );
        }
    }

    /// Of the sets with that name: the one that fits the path and its `use` best, then the nearest.
    pub(super) fn find(&self, path: &Path, file: &File, module: &[String]) -> syn::Result<Set> {
        let mut written: Vec<String> =
            path.segments.iter().map(|part| part.ident.to_string()).collect();
        let mut import = Import { name: &written[0], prefix: Vec::new(), found: None };
        file.items.iter().for_each(|item| import.visit_item(item));
        if let Some(full) = import.found {
            written.splice(..1, full);
        }
        if written[0] == "crate" {
            written[0].clone_from(&module[0]);
        }
        let fit = |full: &[String]| {
            let shared = full.iter().zip(module).take_while(|(a, b)| a == b).count();
            let named = written.iter().filter(|part| full.contains(part)).count();
            (named, shared, std::cmp::Reverse(full.len()))
        };
        let named = self.0.iter().filter(|(full, _)| full.last() == written.last());
        let (full, set) = named.max_by_key(|(full, _)| fit(full)).ok_or_else(|| {
            Error::new_spanned(path, format!("cannot find the type set `{}`", written.join("::")))
        })?;
        if full[0] == module[0] {
            Ok(set.clone())
        } else {
            syn::parse2(seen_from_outside(set.to_token_stream(), &full[0]))
        }
    }
}

fn seen_from_outside(tokens: TokenStream, crate_name: &str) -> TokenStream {
    let renamed = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), seen_from_outside(group.stream(), crate_name)).into()
        }
        TokenTree::Ident(word) if word == "crate" => Ident::new(crate_name, word.span()).into(),
        other => other,
    });
    renamed.collect()
}

/// Looks for the `use` that brings in `name`.
struct Import<'a> {
    name: &'a str,
    prefix: Vec<String>,
    found: Option<Vec<String>>,
}

impl Import<'_> {
    fn offer(&mut self, original: &Ident, name: &Ident) {
        if name == self.name {
            self.found.get_or_insert([&self.prefix[..], &[original.to_string()]].concat());
        }
    }
}

impl Visit<'_> for Import<'_> {
    fn visit_use_path(&mut self, path: &UsePath) {
        self.prefix.push(path.ident.to_string());
        visit::visit_use_path(self, path);
        self.prefix.pop();
    }

    fn visit_use_name(&mut self, leaf: &UseName) {
        self.offer(&leaf.ident, &leaf.ident);
    }

    fn visit_use_rename(&mut self, leaf: &UseRename) {
        self.offer(&leaf.ident, &leaf.rename);
    }
}
