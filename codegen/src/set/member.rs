//! One type of a set, with its columns.

use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Result, Token, Type, braced, token};

use crate::Case;
use crate::tokens::{compact, find, stream, trees};

/// A member of a type set: `f32 { Acc = f64 }`, or with a label, `Bytes: Vec<u8>`.
#[derive(Clone)]
pub struct Member {
    /// What the member adds to the name of a copy, before the case is adjusted.
    pub label: String,
    /// The type.
    pub ty: Type,
    /// The columns that were written; [`Member::column`] knows the built-in ones too.
    pub columns: Vec<Column>,
}

/// `Acc = f64` or `RESET = 1e-6`.
#[derive(Clone)]
pub struct Column {
    /// The name after `F::`.
    pub name: Ident,
    /// What it stands for.
    pub value: Value,
}

/// The value of a column. A plain path counts as a type, and serves as a constant all the same.
#[derive(Clone)]
pub enum Value {
    /// A type or a path.
    Type(Box<Type>),
    /// Any other expression.
    Expr(Box<Expr>),
}

impl Member {
    pub(crate) fn of(ty: Type) -> Self {
        let label = label(ty.to_token_stream());
        let is_word = label.chars().all(|c| c.is_alphanumeric() || c == '_');
        Self {
            label: if is_word { label } else { Case::Camel.apply(&label) },
            ty,
            columns: Vec::new(),
        }
    }

    /// The type as a person would write it.
    pub fn type_name(&self) -> String {
        compact(self.ty.to_token_stream())
    }

    /// The column called `name`, written or built in (`name`, and `bits` for numbers).
    pub fn column(&self, name: &str) -> Option<Value> {
        if let Some(column) = self.columns.iter().find(|column| column.name == name) {
            return Some(column.value.clone());
        }
        let literal = match name {
            "name" => Literal::string(&self.label),
            "bits" => Literal::u32_unsuffixed(bits(&self.type_name())?),
            _ => return None,
        };
        Some(Value::Expr(Box::new(syn::parse_quote!(#literal))))
    }

    /// The names that [`Member::column`] answers to.
    pub fn column_names(&self) -> Vec<String> {
        let mut names: Vec<String> =
            self.columns.iter().map(|column| column.name.to_string()).collect();
        for built_in in ["name", "bits"] {
            if !names.iter().any(|name| name == built_in) && self.column(built_in).is_some() {
                names.push(built_in.to_owned());
            }
        }
        names
    }

    /// Whether `written` means this member: its type, with or without the path, or its label.
    pub(crate) fn is(&self, written: TokenStream) -> bool {
        let text = compact(written.clone());
        text == self.label
            || text == self.type_name()
            || Case::Camel.apply(&label(written)) == Case::Camel.apply(&self.label)
    }

    pub(crate) fn missing_column(&self, name: &str, span: Span) -> Error {
        let (ty, known) = (self.type_name(), self.column_names().join("`, `"));
        Error::new(span, format!("`{ty}` has no column `{name}`; it has `{known}`"))
    }
}

/// The width of a primitive number type of fixed size.
pub(crate) fn bits(type_name: &str) -> Option<u32> {
    let bits = type_name.strip_prefix(['f', 'i', 'u'])?.parse().ok()?;
    [8, 16, 32, 64, 128].contains(&bits).then_some(bits)
}

/// A type without its module paths and lifetimes.
fn label(ty: TokenStream) -> String {
    let mut tokens = trees(ty);
    while let Some(at) = find(&tokens, [':', ':']) {
        let has_prefix = at > 0 && matches!(tokens[at - 1], TokenTree::Ident(_));
        tokens.drain(at - usize::from(has_prefix)..at + 2);
    }
    while let Some(at) = tokens.iter().position(|token| crate::tokens::is_punct(Some(token), '\''))
    {
        tokens.drain(at..tokens.len().min(at + 2));
    }
    compact(stream(&tokens))
}

impl Parse for Member {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut label = None;
        if input.peek(syn::Ident) && input.peek2(Token![:]) && !input.peek2(Token![::]) {
            label = Some(input.parse::<Ident>()?.to_string());
            input.parse::<Token![:]>()?;
        }
        let start = input.span();
        let ty = input
            .parse()
            .map_err(|_| Error::new(start, "expected a type, as in `[f32, f64 { Acc = f64 }]`"))?;
        let mut member = Self::of(ty);
        member.label = label.unwrap_or(member.label);
        if !member.label.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            let message = format!(
                "this type gives its copies no name; label it as in `Unit: {}`",
                member.type_name()
            );
            return Err(Error::new_spanned(&member.ty, message));
        }
        if input.peek(token::Brace) {
            let columns;
            braced!(columns in input);
            member.columns = Column::parse_list(&columns)?;
        }
        Ok(member)
    }
}

impl Column {
    pub(crate) fn parse_list(input: ParseStream<'_>) -> Result<Vec<Self>> {
        let mut columns: Vec<Self> = Vec::new();
        for column in Punctuated::<Self, Token![,]>::parse_terminated(input)? {
            if columns.iter().any(|known| known.name == column.name) {
                let message = format!("the column `{}` is given twice; remove one", column.name);
                return Err(Error::new(column.name.span(), message));
            }
            columns.push(column);
        }
        Ok(columns)
    }
}

impl Parse for Column {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let name: Ident = input.parse()?;
        if input.parse::<Option<Token![=]>>()?.is_none() {
            return Err(Error::new(name.span(), format!("a column is written `{name} = value`")));
        }
        let ahead = input.fork();
        let value = match ahead.parse() {
            Ok(ty) if ahead.is_empty() || ahead.peek(Token![,]) => {
                input.advance_to(&ahead);
                Value::Type(ty)
            }
            _ => Value::Expr(input.parse()?),
        };
        Ok(Self { name, value })
    }
}

impl Value {
    /// The value as it is written into names and docs: a string without its quotes.
    pub fn text(&self) -> String {
        match syn::parse2::<syn::LitStr>(self.to_token_stream()) {
            Ok(string) => string.value(),
            Err(_) if matches!(self, Self::Type(_)) => compact(self.to_token_stream()),
            Err(_) => self.to_token_stream().to_string().replacen(
                "- ",
                "-",
                usize::from(self.is_negation()),
            ),
        }
    }

    fn is_negation(&self) -> bool {
        matches!(self, Self::Expr(expr) if matches!(**expr, Expr::Unary(_)))
    }
}

impl ToTokens for Value {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Type(ty) => ty.to_tokens(tokens),
            Self::Expr(expr) => expr.to_tokens(tokens),
        }
    }
}

impl ToTokens for Member {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { label, ty, columns } = self;
        if *label != Self::of(ty.clone()).label
            && let Ok(label) = syn::parse_str::<Ident>(label)
        {
            tokens.extend(quote!(#label:));
        }
        let columns = columns.iter().map(|Column { name, value }| quote!(#name = #value));
        tokens.extend(quote!(#ty { #(#columns),* }));
    }
}
