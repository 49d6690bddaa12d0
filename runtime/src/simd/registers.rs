//! What the math needs beyond [`Lanes`]: the bits of each lane, and the instruction set.

#![allow(missing_docs, reason = "it cannot be named outside this crate")]

use super::{Float, Lanes};

/// A function that is generic over its lanes, as a closure cannot be.
pub trait OnLanes<const I: usize, const O: usize>: Copy {
    fn call<V: Lanes>(self, inputs: [V; I]) -> [V; O];
}

/// One float, a vector of them, or a group of vectors. The `_bits` methods see unsigned integers.
pub trait Registers: Lanes<Raw = Self> {
    type Element: Float;

    /// Whether `mul_add` rounds once.
    fn has_fma() -> bool;
    /// The low bits of `bits` in each lane.
    fn pattern(self, bits: u64) -> Self;
    fn and_bits(self, other: Self) -> Self;
    fn or_bits(self, other: Self) -> Self;
    fn xor_bits(self, other: Self) -> Self;
    fn add_bits(self, other: Self) -> Self;
    fn sub_bits(self, other: Self) -> Self;
    fn shl_bits(self, count: u32) -> Self;
    fn shr_bits(self, count: u32) -> Self;
    /// Which lanes have all of these bits set.
    fn has_bits(self, bits: Self) -> Self::Condition;
    /// `self · 2ᵏ`, if that is one instruction.
    fn scale_natively(self, k: Self) -> Option<Self>;
    /// `(k, m)` with `self = 2ᵏ m` and `m` in `[¾, 1½)`, if the instruction set has that. At 0 and
    /// infinity `k` is infinite and `m` is 1, and below 0 both are NaN.
    fn split_natively(self) -> Option<(Self, Self)>;

    /// Compiles `body` as a function of its own with this instruction set. It is then optimised
    /// once before it is inlined, not once for each use, which shortens builds.
    fn outlined<R>(self, body: impl FnOnce() -> R) -> R;

    /// Calls a rarely needed `function` out of line. It gets one register at a time, so that one
    /// copy of it serves groups of every size.
    #[cold]
    #[inline(never)]
    fn call_rarely<const I: usize, const O: usize>(
        function: impl OnLanes<I, O>,
        inputs: [Self; I],
    ) -> [Self; O] {
        inputs[0].outlined(
            #[inline(always)]
            || function.call(inputs),
        )
    }
}
