//! What all models share: their inputs and checks, errors, progress reports and saved form.

mod error;
mod finite;
#[cfg(any(feature = "linear", feature = "trees"))]
pub(crate) mod layout;
#[cfg(any(feature = "linear", feature = "trees"))]
pub(crate) mod link;
mod matrix;
mod progress;
#[cfg(any(feature = "cluster", feature = "linear", feature = "trees"))]
pub(crate) mod ranges;
mod saved;
#[cfg(any(feature = "cluster", feature = "linear"))]
pub(crate) mod sums;
mod weights;

pub use error::Error;
pub use finite::{Missing, assert_all_finite};
pub use matrix::{AnyMatrix, Matrix, Real, SparseIndex};
pub use progress::{Monitor, Progress};
pub use saved::{Saved, read_note, save_with_note};
pub use weights::{ClassWeight, check_weights};

/// The generator behind every seed. Its stream is the same in every release and on every platform.
pub type Rng = rand_pcg::Pcg64Mcg;

/// `Ok` if `holds`; otherwise an error that reads "`name` is `received`, but expected `expected`".
pub fn ensure(
    holds: bool,
    name: &str,
    received: impl std::fmt::Display,
    expected: impl std::fmt::Display,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::argument(name, received, expected)) }
}
