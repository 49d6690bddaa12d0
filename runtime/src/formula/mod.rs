//! The loops around a formula, written once for `#[vectorize]` and `#[loss]`.
//!
//! A call checks its arrays (`input`, `output`), cuts them into contiguous blocks of one dtype on
//! as many threads as pay (`stream`), and runs the formula over each block (`kernel`).

mod input;
mod kernel;
mod layout;
mod output;
mod shape;
mod stable;
mod stream;
mod vectorized;

pub use input::{AsInput, Input};
pub use kernel::{Formula, map_slices};
pub(crate) use kernel::{run_scalar, run_vectorized};
pub(crate) use layout::Layout;
pub use output::{AsOutput, Output};
pub use shape::Shape;
pub use stable::{StableMath, sigmoid, softplus};
pub(crate) use stream::{Arrays, TINY};
pub use vectorized::Vectorized;
