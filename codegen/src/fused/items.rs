//! Stamps one item, or each item of a module.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Error, GenericParam, Item, ItemMod, LitStr, Meta};

use super::args::Args;
use super::copy::{Copy, default_name};
use super::dispatch;
use super::substitute::{Rename, Substitution};
use crate::options::Errors;
use crate::tokens::{group, is_punct, is_qualified, is_word, mentions, starts_with, trees};

/// An item, with how it is to be stamped.
struct Plan {
    item: Item,
    plain: Option<Ident>,
    name: Option<LitStr>,
    dispatch: Option<Ident>,
    /// Whether it has a copy for each member of an axis.
    axes: Vec<bool>,
}

pub(super) fn stamp_item(
    mut item: Item,
    copies: &[Copy<'_>],
    args: &Args,
    errors: &mut Errors,
) -> TokenStream {
    remove_axes_from_generics(&mut item, &copies[0], errors);
    if let Item::Mod(module) = item {
        return stamp_module(module, copies, args, errors);
    }
    let mut plan =
        Plan::new(item, args.name.clone(), args.dispatch.clone(), vec![true; copies[0].0.len()]);
    plan.check(copies, errors);
    // A method's plain name is not in scope, and a free function of that name may be.
    let refers_to_itself = match &plan.item {
        Item::Fn(function) => {
            function.sig.receiver().is_none()
                && calls(function.block.to_token_stream(), &function.sig.ident)
        }
        _ => true,
    };
    let visible = if refers_to_itself { std::slice::from_ref(&plan) } else { &[] };
    plan.stamp(copies, visible, args, errors)
}

/// `#[fused(F in Real)] fn total<F>` would hide the axis in the whole item.
fn remove_axes_from_generics(item: &mut Item, copy: &Copy<'_>, errors: &mut Errors) {
    let generics = match item {
        Item::Fn(item) => &mut item.sig.generics,
        Item::Struct(item) => &mut item.generics,
        Item::Enum(item) => &mut item.generics,
        Item::Impl(item) => &mut item.generics,
        _ => return,
    };
    let kept =
        std::mem::take(&mut generics.params).into_iter().filter(|parameter| match parameter {
            GenericParam::Type(syn::TypeParam { ident, .. })
                if copy.binding(&ident.to_string()).is_some() =>
            {
                errors.push(Error::new(
                    ident.span(),
                    format!("`{ident}` is already an axis; remove it from the generic parameters"),
                ));
                false
            }
            _ => true,
        });
    generics.params = kept.collect();
}

fn calls(code: TokenStream, function: &Ident) -> bool {
    let tokens = trees(code);
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(inner) => calls(inner.stream(), function),
        _ => {
            let has_arguments = group(tokens.get(at + 1), Delimiter::Parenthesis).is_some()
                || starts_with(&tokens[at + 1..], [':', ':']) && is_punct(tokens.get(at + 3), '<');
            is_word(Some(token), &function.to_string())
                && has_arguments
                && !is_qualified(&tokens[..at])
        }
    })
}

fn stamp_module(
    mut module: ItemMod,
    copies: &[Copy<'_>],
    args: &Args,
    errors: &mut Errors,
) -> TokenStream {
    if let Some(span) =
        args.name.as_ref().map(LitStr::span).or(args.dispatch.as_ref().map(Ident::span))
    {
        errors.push(Error::new(span, "this option belongs to one item; put it on that item inside the module, as in `#[fused(dispatch)]`"));
    }
    let Some((_, items)) = &mut module.content else {
        errors.push(Error::new(
            module.ident.span(),
            "a fused module holds its items in braces; a macro cannot see another file",
        ));
        return module.into_token_stream();
    };
    let mut plans: Vec<Plan> =
        items.drain(..).map(|item| Plan::inside_module(item, &copies[0], errors)).collect();
    spread_axes(&mut plans);
    for plan in &mut plans {
        plan.check(copies, errors);
    }
    items.extend(plans.iter().map(|plan| Item::Verbatim(plan.stamp(copies, &plans, args, errors))));
    module.into_token_stream()
}

/// An item that names a fused item is fused over that item's axes too.
fn spread_axes(plans: &mut [Plan]) {
    let mut uses = Vec::new();
    for (user, plan) in plans.iter().enumerate() {
        let code = plan.item.to_token_stream();
        // The fields of a type may share a function's name.
        let is_data = matches!(plan.item, Item::Struct(_) | Item::Enum(_) | Item::Union(_));
        let is_used = |other: &Plan| {
            !(is_data && matches!(other.item, Item::Fn(_)))
                && other
                    .plain
                    .as_ref()
                    .is_some_and(|name| mentions(code.clone(), &name.to_string()))
        };
        uses.extend(
            (0..plans.len()).filter(|&used| is_used(&plans[used])).map(|used| (user, used)),
        );
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(user, used) in &uses {
            for axis in 0..plans[used].axes.len() {
                has_changed |=
                    plans[used].axes[axis] && !std::mem::replace(&mut plans[user].axes[axis], true);
            }
        }
    }
}

impl Plan {
    fn inside_module(mut item: Item, copy: &Copy<'_>, errors: &mut Errors) -> Self {
        let (mut name, mut dispatch) = (None, None);
        if let Some((attrs, _)) = parts(&mut item) {
            // With axes of its own the attribute stays, and stamps each copy again.
            attrs.retain(|attr| match &attr.meta {
                Meta::List(list)
                    if list.path.is_ident("fused")
                        && !Args::parse(list.tokens.clone(), &mut Errors::default()).has_axes() =>
                {
                    Args { name, dispatch, .. } = Args::parse(list.tokens.clone(), errors);
                    false
                }
                _ => true,
            });
        }
        let code = item.to_token_stream();
        let axes = copy
            .0
            .iter()
            .map(|binding| mentions(code.clone(), &binding.axis.name.to_string()))
            .collect();
        Self::new(item, name, dispatch, axes)
    }

    fn new(mut item: Item, name: Option<LitStr>, dispatch: Option<Ident>, axes: Vec<bool>) -> Self {
        let plain = parts(&mut item).and_then(|(_, plain)| plain.cloned());
        Self { item, plain, name, dispatch, axes }
    }

    /// The distinct copies on this item's own axes.
    fn copies<'a>(&self, copies: &[Copy<'a>]) -> Vec<Copy<'a>> {
        let mut seen = HashSet::new();
        copies
            .iter()
            .map(|copy| copy.project(&self.axes))
            .filter(|copy| seen.insert(copy.labels()))
            .collect()
    }

    /// Reports and drops the options that this item cannot have.
    fn check(&mut self, copies: &[Copy<'_>], errors: &mut Errors) {
        if let Some(keyword) = self
            .dispatch
            .take_if(|_| !matches!(self.item, Item::Fn(_)) || !self.axes.contains(&true))
        {
            errors.push(Error::new(
                keyword.span(),
                format!("only a fused function can dispatch; remove `{keyword}`"),
            ));
        }
        let Some(template) = self.name.take() else { return };
        let Some(plain) = self.plain.clone() else {
            return errors.push(Error::new(template.span(), "this item has no name; to name the type of an impl, write `impl stamp!(Pool<F>, name = \"..\")`"));
        };
        let copies = self.copies(copies);
        let names = copies.iter().map(|copy| copy.name(&plain, Some(&template)));
        match errors.keep(names.collect::<syn::Result<HashSet<Ident>>>()) {
            Some(names) if names.len() == copies.len() => self.name = Some(template),
            Some(_) => errors.push(Error::new(
                template.span(),
                "two copies get the same name; put each axis in it, as in `{F}`",
            )),
            None => {}
        }
    }

    fn rename(&self, plain: &Ident, copy: &Copy<'_>) -> Ident {
        copy.name(plain, self.name.as_ref()).unwrap_or_else(|_| default_name(plain, &copy.labels()))
    }

    /// All copies of the item, in which the `visible` items go by their plain names.
    fn stamp(
        &self,
        all: &[Copy<'_>],
        visible: &[Plan],
        args: &Args,
        errors: &mut Errors,
    ) -> TokenStream {
        if !self.axes.contains(&true) {
            return self.item.to_token_stream();
        }
        let is_reachable = |other: &&Plan| {
            other.axes.contains(&true)
                && other.axes.iter().zip(&self.axes).all(|(theirs, ours)| *ours || !theirs)
        };
        let visible: Vec<(&Plan, Ident)> = visible
            .iter()
            .filter(is_reachable)
            .filter_map(|plan| Some((plan, plan.plain.clone()?)))
            .collect();
        let mut output = TokenStream::new();
        let mut targets = Vec::new();
        let mut seen = HashSet::new();
        for full in all.iter().filter(|full| seen.insert(full.project(&self.axes).labels())) {
            let renames = visible.iter().map(|(plan, plain)| Rename {
                plain: plain.to_string(),
                stamped: plan.rename(plain, &full.project(&plan.axes)),
                is_function: matches!(plan.item, Item::Fn(_)),
            });
            let renames: Vec<Rename> = renames.collect();
            let (copy, mut item) = (full.project(&self.axes), self.item.clone());
            if let Some((_, Some(name))) = parts(&mut item) {
                *name = self.rename(name, &copy);
                targets.push((copy.clone(), name.clone()));
            }
            let mut substitution = Substitution::new(&copy, &renames, errors);
            let code = substitution.code(&item);
            output.extend(args.labels_copies.then(|| super::explain::label(&copy)));
            output.extend(allowed_lints(substitution.has_pruned).into_iter().chain(code));
        }
        if let (Item::Fn(function), Some(keyword)) = (&self.item, &self.dispatch) {
            output.extend(dispatch::dispatcher(function, &targets, keyword, args, errors));
        }
        output
    }
}

/// The attributes and the name of an item that can be fused.
fn parts(item: &mut Item) -> Option<(&mut Vec<Attribute>, Option<&mut Ident>)> {
    Some(match item {
        Item::Fn(item) => (&mut item.attrs, Some(&mut item.sig.ident)),
        Item::Struct(item) => (&mut item.attrs, Some(&mut item.ident)),
        Item::Enum(item) => (&mut item.attrs, Some(&mut item.ident)),
        Item::Union(item) => (&mut item.attrs, Some(&mut item.ident)),
        Item::Trait(item) => (&mut item.attrs, Some(&mut item.ident)),
        Item::Type(item) => (&mut item.attrs, Some(&mut item.ident)),
        Item::Static(item) => (&mut item.attrs, Some(&mut item.ident)),
        Item::Mod(item) => (&mut item.attrs, Some(&mut item.ident)),
        Item::Const(item) => (&mut item.attrs, Some(&mut item.ident).filter(|name| **name != "_")),
        Item::Impl(item) => (&mut item.attrs, None),
        _ => return None,
    })
}

/// Lints about code that is right for the set as a whole, though odd in one copy.
fn allowed_lints(has_pruned: bool) -> TokenStream {
    let pruned = has_pruned.then(|| quote! {
        unreachable_code, unused_braces, unused_variables, unused_mut, unused_assignments,
        clippy::needless_return, clippy::needless_else, clippy::let_and_return, clippy::semicolon_if_nothing_returned,
        clippy::nonminimal_bool, clippy::overly_complex_bool_expr, clippy::collapsible_else_if,
        clippy::suspicious_else_formatting,
    });
    quote! {
        #[allow(
            #pruned
            dead_code, unused_parens, trivial_numeric_casts, clippy::unnecessary_cast, clippy::useless_conversion,
            clippy::cast_lossless, clippy::cast_possible_truncation, clippy::cast_possible_wrap,
            clippy::cast_precision_loss, clippy::cast_sign_loss, clippy::excessive_precision,
            clippy::unnecessary_fallible_conversions, clippy::use_self, clippy::identity_op, clippy::erasing_op
        )]
    }
}
