//! What the `lanes` loops of a `#[kernel]` are compiled to.
//!
//! The macro has no types, so a loop has one lane count whatever it computes with. A *unit* is as
//! many lanes as a register holds 32-bit values: 64-bit types take two registers for it, and
//! narrower integers are widened as they are loaded. A [`Varying`] is one, two or four units.
//!
//! `walk` cuts a range into steps, `memory` loads and stores a step, and `reduce` ends a loop.

#![allow(missing_docs, reason = "only generated code names these")]

mod floats;
mod integers;
mod lane;
mod mask;
mod memory;
mod methods;
mod reduce;
mod varying;
mod walk;

pub use lane::{Bitwise, Demote, Integer, Lane, Number, Real};
pub use memory::{Indexed, below};
pub use reduce::{Reduction, reduction, winner};
pub use varying::Varying;
pub use walk::for_lanes;

/// Marks a loop for SIMD in a [`kernel`](macro@crate::kernel). Elsewhere it is just `range`.
#[inline(always)]
pub fn lanes<R>(range: R) -> R {
    range
}

/// Calls `expression`, which as an `Fn` cannot change anything that a later iteration would see.
#[inline(always)]
pub fn same_in_all_lanes<R>(expression: impl Fn() -> R) -> R {
    expression()
}

/// The code of a constant's type. With [`Coded`], a formula exports constants of unknown type.
pub const fn code_of<T: Lane>(_: &[T]) -> u8 {
    T::CODE
}

#[derive(Debug)]
pub struct Code<const CODE: u8>;

pub trait Coded {
    type Type;
}

#[crate::fused(T in [bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64])]
impl Coded for Code<{ T::CODE }> {
    type Type = T;
}
