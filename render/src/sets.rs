//! Type sets as template data.

use std::path::Path;

use punchcut_codegen::set::{Declaration, Declarations, Member};
use quote::ToTokens;
use syn::{Item, ItemEnum, ItemMod};
use tera::{Context, Map, Value};

use crate::{Error, files};

/// Adds each `types!` set and `#[derive(Fused)]` enum in the Rust file `path` to `context`.
pub(crate) fn load(path: &Path, context: &mut Context) -> Result<(), Error> {
    let text = files::read(path)?;
    let located =
        |error: syn::Error| Error::at(path, &text, error.span().byte_range(), &error.to_string());
    let sets = syn::parse_str::<syn::File>(&text).and_then(|file| declarations(&file.items));
    for Declaration { name, set, .. } in sets.map_err(located)? {
        if context.contains_key(&name.to_string()) {
            let message = format!("templates already have a `{name}`; rename one of the two");
            return Err(located(syn::Error::new(name.span(), message)));
        }
        context.insert_value(
            name.to_string(),
            set.members.iter().map(columns).collect::<Vec<Value>>().into(),
        );
    }
    Ok(())
}

/// The type sets among `items`, and in their inline modules.
///
/// # Errors
/// If one is malformed.
pub fn declarations(items: &[Item]) -> syn::Result<Vec<Declaration>> {
    let mut found = Vec::new();
    for item in items {
        match item {
            Item::Macro(call)
                if call.mac.path.segments.last().is_some_and(|name| name.ident == "types") =>
            {
                found.extend(call.mac.parse_body::<Declarations>()?.0);
            }
            Item::Enum(item) if derives_fused(item) => found.push(Declaration::of_enum(item)?),
            Item::Mod(ItemMod { content: Some((_, items)), .. }) => {
                found.extend(declarations(items)?)
            }
            _ => {}
        }
    }
    Ok(found)
}

fn derives_fused(item: &ItemEnum) -> bool {
    let derives = item
        .attrs
        .iter()
        .filter(|attr| attr.path().is_ident("derive"))
        .filter_map(|attr| attr.meta.require_list().ok());
    derives.flat_map(|list| list.tokens.clone()).any(|token| token.to_string() == "Fused")
}

/// A member's columns, and its `type`. Integers and booleans can be computed with; the rest is source text.
fn columns(member: &Member) -> Value {
    let mut row = Map::new();
    row.insert("type".into(), member.type_name().into());
    for name in member.column_names() {
        let Some(column) = member.column(&name) else { continue };
        let (text, is_string) =
            (column.text(), column.to_token_stream().to_string().ends_with('"'));
        let parsed =
            text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<bool>().map(Value::from));
        row.insert(name.into(), parsed.ok().filter(|_| !is_string).unwrap_or_else(|| text.into()));
    }
    row.into()
}
