//! The run-time form of a type that mentions an axis: `&[F]` becomes `AnySlice`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, Path, PathArguments, Result, Type};

use super::copy::{Axis, Copy};
use crate::set::{Member, Value};
use crate::tokens::{compact, mentions};

pub(super) const DTYPES: [&str; 11] =
    ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"];

/// A type whose element is chosen at run time.
pub(super) struct Erased<'a> {
    /// The enum with a variant for each element type.
    pub(super) choice: TokenStream,
    /// That enum as the dispatcher's signature has it.
    pub(super) ty: TokenStream,
    pub(super) element: Element<'a>,
}

/// `F` or `F::Acc`.
pub(super) struct Element<'a> {
    pub(super) axis: &'a Axis,
    pub(super) column: Option<Ident>,
    pub(super) span: proc_macro2::Span,
}

impl<'a> Element<'a> {
    fn parse(ty: &Type, copy: &Copy<'a>) -> Option<Self> {
        let Type::Path(syn::TypePath { qself: None, path, .. }) = ty else { return None };
        let mut names = path.segments.iter().map(|segment| &segment.ident);
        let axis = copy.binding(&names.next()?.to_string())?.axis;
        (path.segments.len() <= 2).then(|| Self {
            axis,
            column: names.next().cloned(),
            span: ty.span(),
        })
    }

    /// The enum of a `#[derive(Fused)]` set, if the element is one of its members.
    pub(super) fn user_choice(&self) -> Option<&'a Path> {
        self.axis.choice.as_ref().filter(|_| self.column.is_none())
    }

    fn member(&self, copy: &Copy<'_>) -> Result<Member> {
        let bound = copy
            .binding(&self.axis.name.to_string())
            .map_or(&self.axis.members[0], |binding| binding.member);
        let Some(column) = &self.column else { return Ok(bound.clone()) };
        match bound.column(&column.to_string()) {
            Some(Value::Type(ty)) => Ok(Member::of(*ty)),
            _ => Err(bound.missing_column(&column.to_string(), column.span())),
        }
    }

    /// What the element is in `copy`, for messages.
    pub(super) fn label(&self, copy: &Copy<'_>) -> Result<String> {
        let member = self.member(copy)?;
        Ok(if self.user_choice().is_some() { member.label } else { member.type_name() })
    }

    /// The variant that holds this element in `copy`.
    pub(super) fn variant(&self, copy: &Copy<'_>) -> Result<Ident> {
        let label = self.label(copy)?;
        if self.user_choice().is_some() {
            return syn::parse_str(&label);
        }
        if !DTYPES.contains(&label.as_str()) {
            let message = "`dispatch` chooses among `bool`, `i8` to `u64`, `f32` and `f64`; for other types make the set an enum with `#[derive(Fused)]`";
            return Err(Error::new(self.span, message));
        }
        Ok(format_ident!("{}", crate::Case::Camel.apply(&label)))
    }
}

pub(super) fn is_fused(code: &impl ToTokens, copy: &Copy<'_>) -> bool {
    copy.0.iter().any(|binding| mentions(code.to_token_stream(), &binding.axis.name.to_string()))
}

/// The run-time form of `ty`, which mentions an axis of `copy`.
pub(super) fn erase<'a>(ty: &Type, copy: &Copy<'a>, private: &TokenStream) -> Result<Erased<'a>> {
    try_erase(ty, copy, private).ok_or_else(|| {
        let axis = &copy.0[0].axis.name;
        let message = format!(
            "`dispatch` has no run-time form for `{}`; it takes `{axis}`, slices, `Vec`s, ndarray arrays and views, and the members of a `Fused` enum",
            compact(ty.to_token_stream())
        );
        Error::new_spanned(ty, message)
    })
}

fn try_erase<'a>(ty: &Type, copy: &Copy<'a>, private: &TokenStream) -> Option<Erased<'a>> {
    let built_in = |name: &str, arguments: TokenStream, element: &Type| {
        let element =
            Element::parse(element, copy).filter(|element| element.user_choice().is_none())?;
        let name = format_ident!("{name}");
        Some(Erased {
            choice: quote!(#private::#name),
            ty: quote!(#private::#name #arguments),
            element,
        })
    };
    let member = |reference: TokenStream, element: &Type| {
        let element = Element::parse(element, copy)?;
        let choice = element.user_choice()?;
        Some(Erased { choice: quote!(#choice), ty: quote!(#reference #choice), element })
    };
    match ty {
        Type::Group(inner) => try_erase(&inner.elem, copy, private),
        Type::Reference(syn::TypeReference { lifetime, mutability, elem, .. }) => match &**elem {
            Type::Slice(slice) => {
                let lifetime = lifetime.as_ref().map_or(quote!('_), ToTokens::to_token_stream);
                built_in(
                    if mutability.is_some() { "AnySliceMut" } else { "AnySlice" },
                    quote!(<#lifetime>),
                    &slice.elem,
                )
            }
            element => member(quote!(&#lifetime #mutability), element),
        },
        _ if Element::parse(ty, copy).is_some() => {
            member(quote!(), ty).or_else(|| built_in("AnyScalar", quote!(), ty))
        }
        _ => {
            let (name, lifetime, types) = generic_parts(ty)?;
            if name == "Vec" {
                return built_in("AnyVec", quote!(), types.first()?);
            }
            let kinds =
                [("ArrayViewMut", "AnyViewMut"), ("ArrayView", "AnyView"), ("Array", "AnyArray")];
            let (rank, erased) = kinds
                .iter()
                .find_map(|(prefix, erased)| Some((name.strip_prefix(prefix)?, *erased)))?;
            let dimension = match rank {
                "" => types.get(1)?.to_token_stream(),
                "D" => quote!(#private::ndarray::IxDyn),
                _ => {
                    let fixed = format_ident!("Ix{}", rank.parse::<u8>().ok()?);
                    quote!(#private::ndarray::#fixed)
                }
            };
            let arguments = if erased == "AnyArray" {
                quote!(<#dimension>)
            } else {
                quote!(<#lifetime, #dimension>)
            };
            built_in(erased, arguments, types.first()?)
        }
    }
}

/// The last name of a path type, its lifetime (or `'_`) and its type arguments.
pub(super) fn generic_parts(ty: &Type) -> Option<(String, TokenStream, Vec<&Type>)> {
    let Type::Path(ty) = ty else { return None };
    let last = ty.path.segments.last()?;
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    let (mut lifetime, mut types) = (quote!('_), Vec::new());
    for argument in &list.args {
        match argument {
            GenericArgument::Lifetime(written) => lifetime = written.to_token_stream(),
            GenericArgument::Type(ty) => types.push(ty),
            _ => return None,
        }
    }
    Some((last.ident.to_string(), lifetime, types))
}
