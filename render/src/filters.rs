//! The filters that Rust source needs.

use punchcut_codegen::Case;
use tera::{Kwargs, State, Tera};

pub(crate) fn register(tera: &mut Tera) {
    for (name, case) in
        [("snake", Case::Snake), ("camel", Case::Camel), ("screaming", Case::Screaming)]
    {
        tera.register_filter(name, move |text: &str, _: Kwargs, _: &State<'_>| case.apply(text));
    }
}
