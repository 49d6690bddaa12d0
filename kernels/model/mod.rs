//! What all models share: their inputs and checks, errors, progress reports and saved form.

// A subject that is built alone uses only some of the helpers.
#![cfg_attr(
    not(all(feature = "cluster", feature = "linear", feature = "trees")),
    allow(dead_code, unused_imports)
)]

mod error;
mod finite;
#[cfg(any(feature = "linear", feature = "trees"))]
pub(crate) mod layout;
#[cfg(any(feature = "linear", feature = "trees"))]
pub(crate) mod link;
mod matrix;
pub(crate) mod memory;
mod progress;
pub(crate) mod ranges;
mod saved;
#[cfg(any(feature = "cluster", feature = "linear"))]
pub(crate) mod sums;
pub(crate) mod targets;
mod weights;

pub use error::Error;
pub use finite::{Missing, assert_all_finite};
#[doc(hidden)]
pub use matrix::AnyMatrix;
pub use matrix::{Matrix, Real, SparseIndex};
#[doc(hidden)]
pub use memory::check_room;
pub use progress::{Monitor, Progress};
pub use saved::Saved;
#[doc(hidden)]
pub use saved::{read_note, save_with_note};
pub use weights::ClassWeight;
pub(crate) use weights::check_weights;

/// The generator behind every seed. Its stream is the same in every release and on every platform.
pub type Rng = rand_pcg::Pcg64Mcg;

/// `Ok` if `holds`; otherwise an error that reads "`name` is `received`, but expected `expected`".
#[doc(hidden)]
pub fn ensure(
    holds: bool,
    name: &str,
    received: impl std::fmt::Display,
    expected: impl std::fmt::Display,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::argument(name, received, expected)) }
}

/// Checks that `name`, of `len` values, has one a row.
pub(crate) fn check_length(name: &str, len: usize, rows: usize) -> Result<(), Error> {
    let expected = format_args!("{rows} values, one a row");
    ensure(len == rows, name, format_args!("of length {len}"), expected)
}
