//! Portable SIMD for `f32` and `f64`, with the instruction set chosen at run time.
//!
//! ```
//! use punchcut::simd::{Lanes, Simd, Vector, dispatch};
//!
//! #[inline(always)]
//! fn exp_in_place<S: Simd>(simd: S, x: &mut [f64]) {
//!     for chunk in x.chunks_mut(Vector::<S, f64>::LEN) {
//!         Vector::load_partial(simd, chunk, 0.0).exp().store_partial(chunk);
//!     }
//! }
//!
//! let mut x = [0.0; 11];
//! dispatch!(simd => exp_in_place(simd, &mut x));
//! assert_eq!(x, [1.0; 11]);
//! ```
//!
//! Code takes on the instruction set only where it is inlined into `dispatch!`, so mark each
//! function and closure on the way `#[inline(always)]`. Most loops need none of this: write them
//! as a [`kernel`](macro@crate::kernel).

mod float;
mod group;
mod isa;
mod lanes;
mod math;
pub(crate) mod native;
mod reduce;
mod registers;
mod scalar;
mod vector;

#[doc(inline)]
pub use crate::__dispatch as dispatch;
/// The library underneath, for integer lanes, shuffles and intrinsics.
pub use fearless_simd;
pub use fearless_simd::{Simd, SimdMask};
pub use float::Float;
pub(crate) use group::{Group, each};
pub use isa::Isa;
#[doc(hidden)]
pub use isa::out_of_line;
pub(crate) use lanes::VectorExp;
pub use lanes::{ExpParts, Lanes};
pub use native::prefetch;
pub use reduce::{prefix_sums, sum};
#[doc(hidden)]
pub use registers::{OnLanes, Registers};
pub use vector::Vector;
