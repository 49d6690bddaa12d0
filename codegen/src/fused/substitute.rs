//! Rewrites an item's tokens into one copy.
//!
//! It works on tokens rather than syntax, so that macro bodies are treated like any other code
//! and every token keeps its span.

use proc_macro2::{Delimiter, Group, Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Error, Expr, LitStr, Type};

use super::copy::{Binding, Copy, interpolate};
use super::{scope, stamp};
use crate::Case;
use crate::options::Errors;
use crate::set::{Member, Value};
use crate::tokens::{
    ends_with, group, is_punct, is_qualified, is_word, mentions, regroup, respan, starts_with,
    stream, trees,
};

/// A fused item that this copy refers to by its plain name.
pub(super) struct Rename {
    pub(super) plain: String,
    pub(super) stamped: Ident,
    pub(super) is_function: bool,
}

/// What a list of tokens is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Code,
    Attribute,
    /// The body of an enum.
    Variants,
    /// The fields of a struct expression.
    Fields,
    /// The arguments of a formatting macro, with the position of its format string.
    Format(usize),
}

pub(super) struct Substitution<'a> {
    copy: &'a Copy<'a>,
    renames: &'a [Rename],
    /// Names that an inner declaration has taken over.
    hidden: Vec<String>,
    in_function: bool,
    pub(super) has_pruned: bool,
    pub(super) errors: &'a mut Errors,
}

impl<'a> Substitution<'a> {
    pub(super) fn new(copy: &'a Copy<'a>, renames: &'a [Rename], errors: &'a mut Errors) -> Self {
        Self { copy, renames, hidden: Vec::new(), in_function: false, has_pruned: false, errors }
    }

    pub(super) fn code(&mut self, code: &impl ToTokens) -> TokenStream {
        self.list(&trees(code.to_token_stream()), Place::Code)
    }

    pub(super) fn list(&mut self, tokens: &[TokenTree], place: Place) -> TokenStream {
        self.list_from(tokens, 0, place)
    }

    /// Rewrites `tokens[start..]`, with the tokens before them as context.
    fn list_from(&mut self, tokens: &[TokenTree], start: usize, place: Place) -> TokenStream {
        let mut output = TokenStream::new();
        let mut at = start;
        while at < tokens.len() {
            let (before, rest) = tokens.split_at(at);
            let (rewritten, used) = match &rest[0] {
                TokenTree::Group(group) => (self.group(group, before, place).into(), 1),
                TokenTree::Literal(literal) => (self.literal(literal, before, place), 1),
                TokenTree::Ident(ident) => self
                    .construct(rest, place)
                    .unwrap_or_else(|| self.name(ident, before, &rest[1..], place)),
                TokenTree::Punct(_) => (rest[0].clone().into(), 1),
            };
            output.extend(rewritten);
            at += used;
        }
        output
    }

    /// The binding of the axis that `name` means here.
    pub(super) fn binding(&self, name: &str) -> Option<Binding<'a>> {
        self.copy.binding(name).filter(|_| !self.hidden.iter().any(|hidden| hidden == name))
    }

    fn hiding<T>(&mut self, names: Vec<String>, rewrite: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.hidden.len();
        self.hidden.extend(names);
        let rewritten = rewrite(self);
        self.hidden.truncate(outer);
        rewritten
    }

    pub(super) fn group(&mut self, group: &Group, before: &[TokenTree], outer: Place) -> TokenTree {
        let after_bang = is_punct(before.last(), '!');
        let leader = before.iter().nth_back(usize::from(after_bang));
        let place = if outer == Place::Attribute
            || group.delimiter() == Delimiter::Bracket && is_punct(leader, '#')
        {
            Place::Attribute
        } else if group.delimiter() == Delimiter::Brace
            && leader.is_some_and(|name| Case::of(&name.to_string()) == Case::Camel)
        {
            Place::Fields
        } else {
            leader
                .filter(|_| after_bang)
                .and_then(format_position)
                .map_or(Place::Code, Place::Format)
        };
        let tokens = trees(group.stream());
        let declared = if self.in_function && group.delimiter() == Delimiter::Brace {
            scope::block_items(&tokens)
        } else {
            Vec::new()
        };
        regroup(group, self.hiding(declared, |this| this.list(&tokens, place)))
    }

    fn literal(&mut self, literal: &Literal, before: &[TokenTree], place: Place) -> TokenStream {
        let unchanged = literal.to_token_stream();
        let is_template = match place {
            Place::Format(position) => {
                before.iter().filter(|token| is_punct(Some(token), ',')).count() == position
            }
            _ => place == Place::Attribute,
        };
        let Some(text) =
            is_template.then(|| syn::parse2::<LitStr>(unchanged.clone()).ok()).flatten()
        else {
            return unchanged;
        };
        let filled = interpolate(&text.value(), text.span(), |axis| {
            self.binding(axis).map(|binding| binding.member)
        });
        match self.errors.keep(filled) {
            Some(filled) if filled != text.value() => {
                LitStr::new(&filled, text.span()).into_token_stream()
            }
            _ => unchanged,
        }
    }

    /// Rewrites the construct that starts `tokens`, if it needs more than its names replaced.
    fn construct(&mut self, tokens: &[TokenTree], place: Place) -> Option<(TokenStream, usize)> {
        if place == Place::Attribute {
            return None;
        }
        self.stamp(tokens).or_else(|| self.prune(tokens)).or_else(|| self.item(tokens))
    }

    /// Resolves `stamp!` here, where a member's label and columns are known.
    fn stamp(&mut self, tokens: &[TokenTree]) -> Option<(TokenStream, usize)> {
        let mut at = 0;
        while starts_with(tokens.get(at + 1..)?, [':', ':'])
            && matches!(tokens.get(at + 3), Some(TokenTree::Ident(_)))
        {
            at += 3;
        }
        let [name, bang, TokenTree::Group(arguments), ..] = &tokens[at..] else { return None };
        if !is_word(Some(name), "stamp") || !is_punct(Some(bang), '!') {
            return None;
        }
        let mut is_ours = true;
        let path = stamp::resolve(arguments.stream(), |ty| {
            if let Some(binding) = self.binding(&ty.to_token_stream().to_string()) {
                return Ok(binding.member.clone());
            }
            is_ours &= self
                .copy
                .0
                .iter()
                .any(|binding| mentions(ty.to_token_stream(), &binding.axis.name.to_string()));
            syn::parse2(self.code(ty)).map(Member::of)
        });
        // Any other argument may be the axis of an inner `#[fused]`, so that call waits.
        is_ours.then(|| (path.unwrap_or_else(inline_error), at + 3))
    }

    /// Rewrites an item, whose generic parameters hide outer names.
    fn item(&mut self, tokens: &[TokenTree]) -> Option<(TokenStream, usize)> {
        let header = scope::header(tokens)?;
        let item = &tokens[..header.len];
        let (keyword, body) = (item.first(), group(item.last(), Delimiter::Brace));
        let rewritten = self.hiding(header.generics, |this| {
            let head = &item[..item.len() - usize::from(body.is_some())];
            let was_in_function = this.in_function;
            this.in_function |= is_word(keyword, "fn");
            let mut output = stream(&head[..1]);
            output.extend(this.list_from(head, 1, Place::Code));
            output.extend(body.map(|body| {
                if is_word(keyword, "enum") {
                    regroup(body, this.list(&trees(body.stream()), Place::Variants))
                } else if !is_word(keyword, "fn") {
                    regroup(body, this.code(&body.stream()))
                } else if was_in_function {
                    this.group(body, &[], Place::Code)
                } else {
                    this.function_body(
                        body,
                        group(item.get(header.after_generics), Delimiter::Parenthesis),
                    )
                }
            }));
            this.in_function = was_in_function;
            output
        });
        Some((rewritten, header.len))
    }

    /// Imports the copies of fused functions under their plain names. The compiler then tells
    /// them from locals and fields of the same name, which tokens alone cannot.
    fn function_body(&mut self, body: &Group, parameters: Option<&Group>) -> TokenTree {
        let declared = scope::block_items(&trees(body.stream()));
        let imports = self.renames.iter().filter(|rename| {
            let is_parameter =
                parameters.is_some_and(|parameters| mentions(parameters.stream(), &rename.plain));
            rename.is_function
                && !is_parameter
                && !declared.contains(&rename.plain)
                && mentions(body.stream(), &rename.plain)
        });
        let imports = imports.filter_map(|Rename { plain, stamped, .. }| {
            let plain: Ident = syn::parse_str(plain).ok()?;
            Some(quote!(#[allow(unused_imports)] use #stamped as #plain;))
        });
        let imports: TokenStream = imports.collect();
        let TokenTree::Group(rewritten) = self.group(body, &[], Place::Code) else {
            return body.clone().into();
        };
        let statements = trees(rewritten.stream());
        let inner_attributes = statements
            .chunks(3)
            .take_while(|tokens| is_punct(tokens.first(), '#') && is_punct(tokens.get(1), '!'));
        let (attributes, statements) = statements.split_at(inner_attributes.map(<[_]>::len).sum());
        regroup(body, quote!(#(#attributes)* #imports #(#statements)*))
    }

    /// Replaces an axis, a column or the plain name of a fused item.
    fn name(
        &mut self,
        ident: &Ident,
        before: &[TokenTree],
        after: &[TokenTree],
        place: Place,
    ) -> (TokenStream, usize) {
        let unchanged = (ident.to_token_stream(), 1);
        let name = ident.to_string();
        let starts_entry = before.last().is_none_or(|last| {
            is_punct(Some(last), ',') || group(Some(last), Delimiter::Bracket).is_some()
        });
        if is_qualified(before)
            || scope::is_declared(before)
            || self.hidden.contains(&name)
            || place == Place::Variants && starts_entry
        {
            return unchanged;
        }
        if let Some(binding) = self.binding(&name) {
            let (value, used) = self.axis(binding, after);
            return (value.map_or_else(inline_error, |value| respan(value, ident.span())), used);
        }
        let Some(rename) =
            self.renames.iter().find(|rename| rename.plain == name && place != Place::Attribute)
        else {
            return unchanged;
        };
        let is_field = is_punct(after.first(), ':') && !starts_with(after, [':', ':']);
        if rename.is_function && !ends_with(before, [':', ':']) && (self.in_function || is_field) {
            return unchanged;
        }
        let stamped = respan(rename.stamped.to_token_stream(), ident.span());
        let is_alone = starts_entry && after.first().is_none_or(|next| is_punct(Some(next), ','));
        let is_shorthand = rename.is_function && place == Place::Fields && is_alone;
        (if is_shorthand { quote!(#ident: #stamped) } else { stamped }, 1)
    }

    /// What `F` or `F::Column` stands for, and how many tokens it had.
    fn axis(
        &self,
        Binding { axis, member }: Binding<'_>,
        after: &[TokenTree],
    ) -> (syn::Result<TokenStream>, usize) {
        if let (true, Some(TokenTree::Ident(column))) =
            (starts_with(after, [':', ':']), after.get(2))
        {
            let name = column.to_string();
            let is_call = group(after.get(3), Delimiter::Parenthesis).is_some();
            let is_method = is_call
                && !axis
                    .members
                    .iter()
                    .any(|member| member.columns.iter().any(|known| known.name == name));
            if !is_method && axis.members.iter().any(|member| member.column(&name).is_some()) {
                let value =
                    member.column(&name).ok_or_else(|| member.missing_column(&name, column.span()));
                return (value.map(|value| spliced(&value, &after[3..])), 4);
            }
        }
        (Ok(spliced(&Value::Type(Box::new(member.ty.clone())), after)), 1)
    }
}

/// `value` in a form that keeps its meaning in front of `after`.
fn spliced(value: &Value, after: &[TokenTree]) -> TokenStream {
    match value {
        Value::Type(ty) => {
            let is_plain = matches!(&**ty, Type::Path(ty) if ty.path.segments.iter().all(|segment| segment.arguments.is_none()));
            if is_plain || !starts_with(after, [':', ':']) { quote!(#ty) } else { quote!(<#ty>) }
        }
        Value::Expr(expr) => match **expr {
            Expr::Lit(_)
            | Expr::Array(_)
            | Expr::Call(_)
            | Expr::MethodCall(_)
            | Expr::Paren(_)
            | Expr::Tuple(_) => quote!(#expr),
            _ => quote!((#expr)),
        },
    }
}

/// An error that stands where a type or an expression should, so that nothing else is reported.
pub(super) fn inline_error(error: Error) -> TokenStream {
    let message = error.to_string();
    quote_spanned!(error.span()=> ::core::compile_error!(#message))
}

/// Which argument of one of `std`'s formatting macros is the format string.
fn format_position(name: &TokenTree) -> Option<usize> {
    match name.to_string().trim_start_matches("debug_") {
        "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "panic"
        | "unreachable" | "todo" | "unimplemented" => Some(0),
        "write" | "writeln" | "assert" => Some(1),
        "assert_eq" | "assert_ne" => Some(2),
        _ => None,
    }
}
