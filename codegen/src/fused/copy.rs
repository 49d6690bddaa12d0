//! The copies of an item, and their names.

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Error, LitStr, Path, Result, Type};

use super::args::Args;
use crate::Case;
use crate::options::Errors;
use crate::set::Member;

/// `F in Real`.
pub(super) struct Axis {
    pub(super) name: Ident,
    pub(super) members: Vec<Member>,
    /// The enum that chooses a member at run time, if the set is one.
    pub(super) choice: Option<Path>,
}

/// `F = f32`.
#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub(super) axis: &'a Axis,
    pub(super) member: &'a Member,
}

/// One member for each axis.
#[derive(Clone, Default)]
pub(super) struct Copy<'a>(pub(super) Vec<Binding<'a>>);

/// The cross product of `axes`, less the exceptions. Never empty.
pub(super) fn list<'a>(axes: &'a [Axis], args: &Args, errors: &mut Errors) -> Vec<Copy<'a>> {
    let count = axes.iter().fold(1_usize, |count, axis| count.saturating_mul(axis.members.len()));
    let mut members_used = usize::MAX;
    if count > args.max_copies {
        let message = format!(
            "these axes make {count} copies and the limit is {}; use fewer types, or add `max_copies = {count}`",
            args.max_copies
        );
        errors.push(Error::new(axes[0].name.span(), message));
        members_used = 1;
    }
    let mut copies = vec![Copy::default()];
    for axis in axes {
        let extend = |copy: Copy<'a>| {
            let members = axis.members.iter().take(members_used);
            members.map(move |member| Copy([&copy.0[..], &[Binding { axis, member }]].concat()))
        };
        copies = copies.into_iter().flat_map(extend).collect();
    }
    for exception in &args.except {
        let Some(pattern) = errors.keep(pattern(exception, axes)) else { continue };
        if copies.iter().all(|copy| copy.matches(&pattern)) {
            errors.push(Error::new_spanned(
                exception,
                "this exception leaves no copy; remove it, or the item",
            ));
        } else {
            copies.retain(|copy| !copy.matches(&pattern));
        }
    }
    copies
}

/// The member that an exception names on each axis; `None` for `_`.
fn pattern<'a>(exception: &Type, axes: &'a [Axis]) -> Result<Vec<Option<&'a Member>>> {
    let written: Vec<&Type> = match exception {
        Type::Tuple(tuple) if axes.len() > 1 => tuple.elems.iter().collect(),
        Type::Paren(inner) => vec![&inner.elem],
        single => vec![single],
    };
    if written.len() != axes.len() {
        let names: Vec<String> = axes.iter().map(|axis| axis.name.to_string()).collect();
        let message =
            format!("an exception has one type or `_` for each axis: `({})`", names.join(", "));
        return Err(Error::new_spanned(exception, message));
    }
    let members = written.into_iter().zip(axes).map(|(ty, axis)| match ty {
        Type::Infer(_) => Ok(None),
        _ => axis.member(ty).map(Some),
    });
    members.collect()
}

impl Axis {
    /// The member that `written` names.
    pub(super) fn member(&self, written: &impl ToTokens) -> Result<&Member> {
        self.members.iter().find(|member| member.is(written.to_token_stream())).ok_or_else(|| {
            let labels: Vec<&str> =
                self.members.iter().map(|member| member.label.as_str()).collect();
            Error::new_spanned(
                written,
                format!(
                    "`{}` is never this type; it is one of `{}`",
                    self.name,
                    labels.join("`, `")
                ),
            )
        })
    }
}

impl<'a> Copy<'a> {
    fn matches(&self, pattern: &[Option<&Member>]) -> bool {
        self.0.iter().zip(pattern).all(|(binding, member)| {
            member.is_none_or(|member| member.label == binding.member.label)
        })
    }

    pub(super) fn binding(&self, axis: &str) -> Option<Binding<'a>> {
        self.0.iter().copied().find(|binding| binding.axis.name == axis)
    }

    /// This copy on the axes that `used` marks.
    pub(super) fn project(&self, used: &[bool]) -> Self {
        Self(
            self.0
                .iter()
                .zip(used)
                .filter(|(_, used)| **used)
                .map(|(binding, _)| *binding)
                .collect(),
        )
    }

    pub(super) fn labels(&self) -> Vec<&'a str> {
        self.0.iter().map(|binding| binding.member.label.as_str()).collect()
    }

    /// What this copy of `plain` is called.
    pub(super) fn name(&self, plain: &Ident, custom: Option<&LitStr>) -> Result<Ident> {
        match custom {
            Some(template) => custom_name(plain, template, |axis| {
                self.binding(axis).map(|binding| binding.member)
            }),
            None => Ok(default_name(plain, &self.labels())),
        }
    }
}

/// `total_f32`, `PoolF32` or `LIMIT_F32`. It goes by how `plain` looks, which is all `stamp!` sees.
pub(super) fn default_name(plain: &Ident, labels: &[&str]) -> Ident {
    if labels.is_empty() {
        return plain.clone();
    }
    let mut name = plain.unraw().to_string();
    let case = Case::of(&name);
    for label in labels {
        name = format!("{name}{}{}", case.separator(), case.apply(label));
    }
    Ident::new(&name, plain.span())
}

pub(super) fn custom_name<'a>(
    plain: &Ident,
    template: &LitStr,
    member: impl FnMut(&str) -> Option<&'a Member>,
) -> Result<Ident> {
    let text = interpolate(&template.value(), template.span(), member)?;
    let mut name: Ident = syn::parse_str(&text).map_err(|_| {
        Error::new(template.span(), "this does not make an identifier; a name holds letters, digits, `_`, and axes as in `{F}` or `{F.bits}`")
    })?;
    name.set_span(plain.span());
    Ok(name)
}

/// Fills in `{F}` and `{F.column}`. All other braces, `{{F}}` among them, stay as they are.
pub(super) fn interpolate<'a>(
    text: &str,
    span: Span,
    mut member: impl FnMut(&str) -> Option<&'a Member>,
) -> Result<String> {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('{') {
        filled.push_str(before);
        if let Some(after_escape) = after.strip_prefix('{') {
            filled.push_str("{{");
            rest = after_escape;
            continue;
        }
        let (inside, after_close) = after.split_once('}').unwrap_or_default();
        let (axis, column) = inside.split_once('.').unwrap_or((inside, "name"));
        if let Some(member) = member(axis) {
            filled.push_str(
                &member.column(column).ok_or_else(|| member.missing_column(column, span))?.text(),
            );
            rest = after_close;
        } else {
            filled.push('{');
            rest = after;
        }
    }
    Ok(filled + rest)
}
