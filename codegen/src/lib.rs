//! The generator behind punchcut's macros: syntax in, tokens out.
//!
//! Use it through the `punchcut` crate. It is a library of its own so that the macros, the
//! template renderer and `cargo punchcut` all read the same syntax.

#![forbid(unsafe_code)]

mod callback;
mod case;
#[cfg(feature = "formulas")]
pub mod formula;
pub mod fused;
mod options;
mod record;
pub mod set;
mod tokens;

pub use case::Case;
pub use record::derive_record;
