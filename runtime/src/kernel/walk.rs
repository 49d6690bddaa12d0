//! A range, cut into steps of as many indices as there are lanes.

use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

use fearless_simd::Simd;

use super::{Lane, Varying};

/// A lifetime that only one loop has. What was checked for that loop's range carries it, so it
/// cannot be used with the steps of another.
pub(super) type Brand<'id> = PhantomData<fn(&'id ()) -> &'id ()>;

#[diagnostic::on_unimplemented(
    message = "`lanes` takes a range of `usize`, such as `0..x.len()`",
    label = "this is a `{Self}`"
)]
pub trait LaneRange {
    fn half_open(self) -> Range<usize>;
}

impl LaneRange for Range<usize> {
    #[inline(always)]
    fn half_open(self) -> Range<usize> {
        self
    }
}

impl LaneRange for RangeInclusive<usize> {
    #[inline(always)]
    fn half_open(self) -> Range<usize> {
        if self.is_empty() {
            return 0..0;
        }
        *self.start()..self.end().checked_add(1).expect("a range of lanes ends below usize::MAX")
    }
}

/// Runs `body` unless `range` is empty.
#[inline(always)]
pub fn for_lanes<S: Simd>(
    simd: S,
    range: impl LaneRange,
    body: impl for<'id> FnOnce(Walk<'id, S>),
) {
    let Range { start, end } = range.half_open();
    if start < end {
        body(Walk { simd, start, len: end - start, done: 0, brand: PhantomData });
    }
}

#[derive(Debug)]
pub struct Walk<'id, S> {
    simd: S,
    pub(super) start: usize,
    pub(super) len: usize,
    done: usize,
    pub(super) brand: Brand<'id>,
}

impl<'id, S: Simd> Walk<'id, S> {
    /// Whether a step of `U` units is left: any part of one, or if `IS_WHOLE` all of it.
    #[inline(always)]
    pub fn has<const U: usize, const IS_WHOLE: bool>(&self) -> bool {
        self.len - self.done >= if IS_WHOLE { Varying::<S, bool, U>::LEN } else { 1 }
    }

    #[inline(always)]
    pub fn step<const U: usize, const IS_WHOLE: bool>(
        &mut self,
    ) -> Option<Step<'id, S, U, IS_WHOLE>> {
        const { assert!(matches!(U, 1 | 2 | 4), "a step has 1, 2 or 4 units") };
        if !self.has::<U, IS_WHOLE>() {
            return None;
        }
        let (lanes, at) = (Varying::<S, bool, U>::LEN, self.done);
        let count = if IS_WHOLE { lanes } else { lanes.min(self.len - at) };
        self.done += count;
        Some(Step { simd: self.simd, first: self.start + at, at, count, _brand: self.brand })
    }

    #[inline(always)]
    pub fn splat<T: Lane, const U: usize>(&self, value: T) -> Varying<S, T, U> {
        Varying::splat(self.simd, value)
    }
}

/// At least one index of a walk, and at most one for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Step<'id, S, const U: usize, const IS_WHOLE: bool> {
    pub(super) simd: S,
    /// The index in the first lane.
    pub(super) first: usize,
    /// How many indices of the walk came before.
    pub(super) at: usize,
    pub(super) count: usize,
    _brand: Brand<'id>,
}

impl<S: Simd, const U: usize, const IS_WHOLE: bool> Step<'_, S, U, IS_WHOLE> {
    #[inline(always)]
    pub fn splat<T: Lane>(self, value: T) -> Varying<S, T, U> {
        Varying::splat(self.simd, value)
    }

    /// The loop's index.
    #[inline(always)]
    pub fn index(self) -> Varying<S, usize, U> {
        self.splat(self.first)
            + Varying::from_fn(
                self.simd,
                #[inline(always)]
                |lane| lane,
            )
    }

    /// The lanes that have an index.
    #[inline(always)]
    pub fn live(self) -> Varying<S, bool, U> {
        if IS_WHOLE {
            return self.splat(true);
        }
        Varying::from_fn(
            self.simd,
            #[inline(always)]
            |lane| lane as i32,
        )
        .less(self.splat(self.count as i32))
    }
}
