//! The items that carry `#[fused]`, `#[kernel]`, `#[loss]` or `#[vectorize]`, and their copies.

use std::ops::{Range, RangeInclusive};

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, TraitItem};

use super::File;
use super::files::{last_name, string_value};
use super::sets::Sets;

/// What the generator puts on each copy when it expands for a tool.
pub(crate) const COPY_ATTRIBUTE: &str = "punchcut_copy";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Fused,
    Kernel,
    Loss,
    Vectorize,
}

/// An item with one of punchcut's attributes.
pub(crate) struct Stamped {
    pub(crate) file: usize,
    pub(crate) bytes: Range<usize>,
    pub(crate) lines: RangeInclusive<usize>,
    /// Its modules, and then its name; for an impl, its type's.
    pub(crate) path: Vec<String>,
    pub(crate) kind: Kind,
    pub(crate) args: TokenStream,
    /// The item without that attribute.
    pub(crate) item: TokenStream,
    /// What a fused item becomes.
    pub(crate) copies: syn::Result<Vec<Item>>,
}

impl Stamped {
    pub(crate) fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

pub(super) fn find(number: usize, file: &File, sets: &Sets) -> Vec<Stamped> {
    let mut finder = Finder { number, file, sets, module: file.module.clone(), found: Vec::new() };
    file.items.iter().for_each(|item| finder.visit_item(item));
    finder.found
}

/// `F = f32`, if `item` is a copy.
pub(crate) fn copy_label(item: &Item) -> Option<String> {
    let (attributes, _) = split(item.to_token_stream());
    let labels = attributes.iter().rev().filter_map(|found| string_value(found, COPY_ATTRIBUTE));
    labels.reduce(|outer, inner| format!("{outer}, {inner}"))
}

/// The outer attributes of an item, and the rest of it.
fn split(item: TokenStream) -> (Vec<Attribute>, TokenStream) {
    let parts = |input: ParseStream<'_>| Ok((input.call(Attribute::parse_outer)?, input.parse()?));
    parts.parse2(item).unwrap_or_default()
}

/// The first of punchcut's attributes on `item`, its options, and the item without it.
fn take_attribute(item: TokenStream) -> Option<(Kind, TokenStream, TokenStream)> {
    let (mut attributes, rest) = split(item);
    let (at, kind) =
        attributes.iter().enumerate().find_map(|(at, attribute)| {
            match &*last_name(attribute.path()) {
                "fused" => Some((at, Kind::Fused)),
                "kernel" => Some((at, Kind::Kernel)),
                "loss" => Some((at, Kind::Loss)),
                "vectorize" => Some((at, Kind::Vectorize)),
                _ => None,
            }
        })?;
    let args = attributes.remove(at).meta.require_list().map(|list| list.tokens.clone());
    Some((kind, args.unwrap_or_default(), quote::quote!(#(#attributes)* #rest)))
}

pub(crate) fn item_name(item: &TokenStream) -> String {
    match syn::parse2(item.clone()) {
        Ok(Item::Impl(block)) => {
            let ty = block.self_ty.to_token_stream().to_string();
            let mut words = ty.split(|c: char| !c.is_alphanumeric() && c != '_');
            // In `impl Trait for F` the type is only an axis.
            let named = words.find(|word| word.len() > 1 && word.starts_with(char::is_uppercase));
            let implemented = block.trait_.map(|implemented| last_name(&implemented.0));
            named.map(str::to_owned).or(implemented).unwrap_or_else(|| "impl".to_owned())
        }
        Ok(Item::Fn(function)) => function.sig.ident.to_string(),
        _ => {
            let words: Vec<String> =
                split(item.clone()).1.into_iter().map(|word| word.to_string()).collect();
            let keywords =
                ["struct", "enum", "union", "trait", "type", "const", "static", "mod", "fn"];
            let named = words.windows(2).find(|pair| keywords.contains(&&*pair[0]));
            named.map(|pair| pair[1].clone()).unwrap_or_default()
        }
    }
}

struct Finder<'a> {
    number: usize,
    file: &'a File,
    sets: &'a Sets,
    module: Vec<String>,
    found: Vec<Stamped>,
}

impl Finder<'_> {
    /// Whether `node` is stamped.
    fn note(&mut self, node: &impl ToTokens) -> bool {
        let Some((kind, args, item)) = take_attribute(node.to_token_stream()) else { return false };
        let span: Span = node.span();
        let copies = if kind == Kind::Fused {
            self.copies(args.clone(), item.clone())
        } else {
            Ok(Vec::new())
        };
        self.found.push(Stamped {
            file: self.number,
            bytes: span.byte_range(),
            lines: span.start().line..=span.end().line,
            path: [&self.module[..], &[item_name(&item)]].concat(),
            kind,
            args,
            item,
            copies,
        });
        true
    }

    fn copies(&self, args: TokenStream, item: TokenStream) -> syn::Result<Vec<Item>> {
        let find = |path: &syn::Path| self.sets.find(path, self.file, &self.module);
        let code = punchcut_codegen::fused::explain(args, item, find)?;
        self.stamp_again(syn::parse2::<syn::File>(code)?.items)
    }

    /// A copy may carry a `#[fused]` with further axes.
    fn stamp_again(&self, items: Vec<Item>) -> syn::Result<Vec<Item>> {
        let mut done = Vec::new();
        for mut item in items {
            if let Some((Kind::Fused, args, rest)) = take_attribute(item.to_token_stream()) {
                done.extend(self.copies(args, rest)?);
                continue;
            }
            if let Item::Mod(syn::ItemMod { content: Some((_, inner)), .. }) = &mut item {
                *inner = self.stamp_again(std::mem::take(inner))?;
            }
            done.push(item);
        }
        Ok(done)
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, item: &Item) {
        if !self.note(item) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !self.note(item) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_trait_item(&mut self, item: &TraitItem) {
        if !self.note(item) {
            visit::visit_trait_item(self, item);
        }
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.module.push(module.ident.to_string());
        visit::visit_item_mod(self, module);
        self.module.pop();
    }
}
