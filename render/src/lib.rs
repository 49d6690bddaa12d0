//! Renders Rust source from tera templates, in `build.rs`.
//!
//! ```no_run
//! fn main() -> Result<(), punchcut_build::Error> {
//!     punchcut_build::Templates::new("templates").types("src/types.rs").render()
//! }
//! ```
//!
//! `punchcut::include_template!("name")` then includes what `templates/name.rs.tera` became.

// A template is cut into pieces (`scan`), rewritten (`prepare`, `strict`), run by tera (`engine`),
// traced back to its lines (`map`), checked as Rust (`rust`) and written (`output`).

#![forbid(unsafe_code)]

mod engine;
mod error;
mod files;
mod filters;
mod loops;
mod map;
mod output;
mod prepare;
mod rust;
mod scan;
mod sets;
mod strict;
mod templates;

pub use error::Error;
pub use templates::Templates;
// For `cargo punchcut`.
#[doc(hidden)]
pub use {
    files::read,
    map::{Origin, SourceMap, lines},
    sets::declarations,
};
