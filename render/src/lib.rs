//! Renders Rust source from tera templates, in `build.rs`.
//!
//! ```no_run
//! fn main() -> Result<(), punchcut_build::Error> {
//!     punchcut_build::Templates::new("templates").types("src/types.rs").render()
//! }
//! ```
//!
//! `punchcut::include_template!("name")` then includes what `templates/name.rs.tera` became.

#![forbid(unsafe_code)]

mod error;
mod files;
mod filters;
mod sets;
mod source;
mod templates;

pub use error::Error;
pub use templates::Templates;
