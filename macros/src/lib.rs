//! The entry points of punchcut's macros. Use them through the `punchcut` crate.

#![forbid(unsafe_code)]

use proc_macro::{Span, TokenStream};

/// Tells one call of a macro from the others in its crate, the same way on every build.
fn place() -> String {
    let span = Span::call_site();
    format!("{}:{}:{}", span.file(), span.line(), span.column())
}

/// Declares type sets, for `#[fused]` and for templates.
#[proc_macro]
pub fn types(input: TokenStream) -> TokenStream {
    punchcut_codegen::set::types(input.into(), &place()).into()
}

/// Makes an enum a type set, and a run-time choice among its members.
#[proc_macro_derive(Fused, attributes(columns, punchcut))]
pub fn derive_fused(input: TokenStream) -> TokenStream {
    punchcut_codegen::set::derive_fused(input.into(), &place()).into()
}

/// Describes the fields of a packed struct, which gives it a structured NumPy dtype.
#[proc_macro_derive(Record, attributes(punchcut))]
pub fn derive_record(input: TokenStream) -> TokenStream {
    punchcut_codegen::derive_record(input.into()).into()
}

/// Stamps one concrete copy of an item for each type of a set.
#[proc_macro_attribute]
pub fn fused(args: TokenStream, item: TokenStream) -> TokenStream {
    punchcut_codegen::fused::fused(args.into(), item.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    punchcut_codegen::fused::resume(input.into()).into()
}

/// Names one copy of a fused item.
#[proc_macro]
pub fn stamp(input: TokenStream) -> TokenStream {
    punchcut_codegen::fused::stamp(input.into()).into()
}

/// Gives a scalar formula the SIMD, parallel array forms `map`, `sum` and `sum_axis`.
///
/// With `gradient(x, ..)` it has `value_gradient` too.
#[cfg(feature = "formulas")]
#[proc_macro_attribute]
pub fn vectorize(args: TokenStream, item: TokenStream) -> TokenStream {
    punchcut_codegen::formula::vectorize(args.into(), item.into(), &place()).into()
}

/// Makes a loss, with its gradient and hessian, from a scalar formula.
#[cfg(feature = "formulas")]
#[proc_macro_attribute]
pub fn loss(args: TokenStream, item: TokenStream) -> TokenStream {
    punchcut_codegen::formula::loss(args.into(), item.into()).into()
}

/// Compiles a function for each instruction set, with its `lanes` loops in SIMD.
///
/// `token = name` names the token of the chosen set, and `on = argument` takes it from the caller.
#[cfg(feature = "formulas")]
#[proc_macro_attribute]
pub fn kernel(args: TokenStream, item: TokenStream) -> TokenStream {
    punchcut_codegen::formula::kernel(args.into(), item.into()).into()
}

#[cfg(feature = "formulas")]
#[doc(hidden)]
#[proc_macro]
pub fn resume_formula(input: TokenStream) -> TokenStream {
    punchcut_codegen::formula::resume(input.into()).into()
}
