//! `stamp!`: the name of one copy of a fused item.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Error, GenericArgument, LitStr, Path, PathArguments, Result, Token, Type};

use super::copy::{custom_name, default_name};
use crate::set::Member;

mod keyword {
    syn::custom_keyword!(name);
}

/// Expands `stamp!(total::<f32>)` outside a fused item.
pub fn stamp(input: TokenStream) -> TokenStream {
    resolve(input, |ty| Ok(Member::of(ty.clone()))).unwrap_or_else(Error::into_compile_error)
}

/// The path of the copy. `member` says which member a type argument stands for.
pub(super) fn resolve(
    input: TokenStream,
    mut member: impl FnMut(&Type) -> Result<Member>,
) -> Result<TokenStream> {
    let (mut path, template) = parse.parse2(input)?;
    let usage = Error::new_spanned(
        &path,
        "`stamp!` takes an item with its types, as in `stamp!(total::<f32>)`",
    );
    // In `stamp!(Mean::<F>::new)` the fused item is not the last segment.
    let Some(segment) = path.segments.iter_mut().find(|segment| !segment.arguments.is_none())
    else {
        return Err(usage);
    };
    let PathArguments::AngleBracketed(list) = &mut segment.arguments else { return Err(usage) };
    let (mut written, mut members) = (Vec::new(), Vec::new());
    for argument in std::mem::take(&mut list.args) {
        match argument {
            GenericArgument::Type(ty) => {
                members.push(member(&ty)?);
                written.push(ty.to_token_stream().to_string());
            }
            other => list.args.push(other),
        }
    }
    if list.args.is_empty() {
        segment.arguments = PathArguments::None;
    }
    segment.ident = match &template {
        None => default_name(
            &segment.ident,
            &members.iter().map(|member| member.label.as_str()).collect::<Vec<_>>(),
        ),
        Some(template) => {
            // A placeholder means the argument of that name, or else the next one in order.
            let mut seen: Vec<String> = Vec::new();
            custom_name(&segment.ident, template, |axis| {
                if !seen.iter().any(|known| known == axis) {
                    seen.push(axis.to_owned());
                }
                let position = |names: &[String]| names.iter().position(|name| name == axis);
                members.get(position(&written).or_else(|| position(&seen))?)
            })?
        }
    };
    Ok(path.into_token_stream())
}

fn parse(input: ParseStream<'_>) -> Result<(Path, Option<LitStr>)> {
    let path = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    if input.is_empty() {
        return Ok((path, None));
    }
    input.parse::<keyword::name>()?;
    input.parse::<Token![=]>()?;
    let template = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((path, Some(template)))
}
