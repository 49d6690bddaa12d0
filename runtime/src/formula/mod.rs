//! The loop that runs a formula of floats over a block (`kernel`), and the way of a loss to it.
//!
//! A loss checks its arrays of rows (`input`, `output`), and cuts them into contiguous blocks of
//! one dtype on as many threads as pay (`stream`).

mod convert;
mod input;
mod kernel;
mod layout;
mod mend;
mod output;
mod shape;
mod stable;
mod stream;

pub(crate) use convert::Run;
pub use input::{AsInput, Input};
pub use kernel::Formula;
pub(crate) use kernel::{run_scalar, run_vectorized};
pub(crate) use layout::Layout;
pub use mend::mend;
pub use output::{AsOutput, Output};
pub use shape::Shape;
pub use stable::{StableMath, sigmoid, softplus};
pub(crate) use stream::{Arrays, MEMORY_NANOS, TINY};
