//! `#[vectorize]` and `#[loss]`: from a scalar formula to explicit SIMD.
//!
//! A formula is read (`signature`, `parse`) into a `graph`, in which equal terms are one node.
//! It is differentiated (`derive`), split on conditions that parameters alone decide (`cases`),
//! rewritten into the runtime's primitives (`lower`) and printed (`print`, `emit`).

mod cases;
mod derive;
mod emit;
mod graph;
mod loss;
mod loss_options;
mod lower;
mod methods;
mod parse;
mod print;
mod signature;
mod vectorize;

pub use loss::{explain_loss, loss};
pub use vectorize::vectorize;
