//! Loads, stores and gathers, on slices, arrays and ndarray views.

use std::cell::Cell;
use std::marker::PhantomData;

use fearless_simd::Simd;
use ndarray::{ArrayRef, Dimension};

use super::lane::unit_len;
use super::walk::{Brand, Step, Walk};
use super::{Lane, Varying};
use crate::simd::each;

/// The most lanes that a step can have.
const MAX_LANES: usize = 64;

/// What can be indexed with `N` numbers.
#[diagnostic::on_unimplemented(
    message = "a lane loop cannot index `{Self}` with {N} numbers",
    label = "it indexes slices, arrays and ndarray arrays of primitive numbers or `bool`"
)]
pub trait Indexed<const N: usize> {
    type Element: Lane;

    fn lanes_grid(&self) -> Grid<'_, Self::Element, N, false>;
    fn lanes_grid_mut(&mut self) -> Grid<'_, Self::Element, N, true>;
}

impl<T: Lane> Indexed<1> for [T] {
    type Element = T;

    #[inline(always)]
    fn lanes_grid(&self) -> Grid<'_, T, 1, false> {
        Grid::new(self.as_ptr(), [self.len()], [1], Source::Slice)
    }

    #[inline(always)]
    fn lanes_grid_mut(&mut self) -> Grid<'_, T, 1, true> {
        Grid::new(self.as_mut_ptr(), [self.len()], [1], Source::Slice)
    }
}

impl<T: Lane, const M: usize> Indexed<2> for [[T; M]] {
    type Element = T;

    #[inline(always)]
    fn lanes_grid(&self) -> Grid<'_, T, 2, false> {
        Grid::new(self.as_ptr().cast(), [self.len(), M], [M as isize, 1], Source::Slice)
    }

    #[inline(always)]
    fn lanes_grid_mut(&mut self) -> Grid<'_, T, 2, true> {
        Grid::new(self.as_mut_ptr().cast(), [self.len(), M], [M as isize, 1], Source::Slice)
    }
}

impl<T: Lane, D: Dimension, const N: usize> Indexed<N> for ArrayRef<T, D>
where
    [usize; N]: ndarray::NdIndex<D>,
{
    type Element = T;

    #[inline(always)]
    fn lanes_grid(&self) -> Grid<'_, T, N, false> {
        Grid::of_view(self.as_ptr(), self.shape(), self.strides())
    }

    #[inline(always)]
    fn lanes_grid_mut(&mut self) -> Grid<'_, T, N, true> {
        Grid::of_view(self.as_mut_ptr(), self.shape(), self.strides())
    }
}

/// Whose message an index out of range gets.
#[derive(Clone, Copy, Debug)]
enum Source {
    Slice,
    View,
}

// `cargo punchcut annotate` knows these two by name: the first ends a check that a loop repeats.

#[cold]
#[inline(never)]
#[track_caller]
fn lane_index_fail(source: Source, index: usize, len: usize) -> ! {
    match source {
        Source::Slice => panic!("index out of bounds: the len is {len} but the index is {index}"),
        Source::View => panic!("ndarray: index out of bounds"),
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn lane_range_fail(source: Source, first: usize, len: usize) -> ! {
    lane_index_fail(source, first.max(len), len)
}

/// A borrow of every element that `shape` and `strides` reach. If `IS_MUT` the borrow was
/// exclusive, and its copies share it as a `&[Cell<T>]` would.
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a, T, const N: usize, const IS_MUT: bool> {
    start: *mut T,
    shape: [usize; N],
    strides: [isize; N],
    source: Source,
    borrow: PhantomData<&'a Cell<T>>,
}

impl<'a, T: Lane, const N: usize, const IS_MUT: bool> Grid<'a, T, N, IS_MUT> {
    #[inline(always)]
    fn new(start: *const T, shape: [usize; N], strides: [isize; N], source: Source) -> Self {
        Self { start: start.cast_mut(), shape, strides, source, borrow: PhantomData }
    }

    #[inline(always)]
    fn of_view(start: *const T, shape: &[usize], strides: &[isize]) -> Self {
        match (shape.try_into(), strides.try_into()) {
            (Ok(shape), Ok(strides)) => Self::new(start, shape, strides, Source::View),
            _ => lane_range_fail(Source::View, N, shape.len()),
        }
    }

    /// The elements along `AXIS`, at `index` on the other axes. The loop's index is added to
    /// `index[AXIS]`. The line is empty if another axis is out of range.
    #[inline(always)]
    pub fn line<const AXIS: usize>(self, index: [usize; N]) -> Line<'a, T, IS_MUT> {
        let (mut start, mut len) = (self.start, self.shape[AXIS]);
        for (axis, at) in index.into_iter().enumerate() {
            if axis != AXIS {
                start = start.wrapping_offset((at as isize).wrapping_mul(self.strides[axis]));
                len = if at < self.shape[axis] { len } else { 0 };
            }
        }
        let grid = Grid::new(start, [len], [self.strides[AXIS]], self.source);
        Line { grid, offset: index[AXIS] }
    }

    /// The element at `index`, in the lanes of `mask`.
    #[inline(always)]
    #[track_caller]
    pub fn gather<S: Simd, const U: usize>(
        self,
        index: [Varying<S, usize, U>; N],
        mask: Varying<S, bool, U>,
    ) -> Varying<S, T, U> {
        let simd = mask.simd;
        let (zero, mut offsets) = (Varying::splat(simd, 0), Varying::splat(simd, 0));
        for (axis, at) in index.iter().enumerate() {
            at.check(self.shape[axis], mask, self.source);
            if self.shape[axis] == 0 {
                return Varying::splat(simd, T::default());
            }
            offsets = offsets + *at * Varying::splat(simd, self.strides[axis] as usize);
        }
        // Gather instructions are slower than single loads on AMD's processors, and on Intel's
        // with the microcode against Downfall.
        let offsets = Varying::select(mask, offsets, zero);
        Varying::from_fn(
            simd,
            // SAFETY: a lane of `mask` has been checked, and the others read the first element.
            #[inline(always)]
            |lane| unsafe { *self.start.offset(offsets.lane(lane).cast_signed()) },
        )
    }
}

impl<T: Lane, const IS_MUT: bool> Grid<'_, T, 1, IS_MUT> {
    /// `self[indices[i] as usize]`. Each index is read from its array once more, which is faster
    /// than taking it out of its register.
    #[inline(always)]
    #[track_caller]
    pub fn gather_by<'id, S: Simd, I: Lane, const U: usize, const W: bool>(
        self,
        indices: Window<'_, 'id, I, false>,
        step: Step<'id, S, U, W>,
    ) -> Varying<S, T, U> {
        let (index, [len], [stride]) = (indices.load(step), self.shape, self.strides);
        if !W {
            return self.gather([index.cast()], step.live());
        }
        // A negative index becomes larger than any length that passes here.
        let is_narrow = size_of::<I>() <= 4 && I::CODE != f32::CODE && len <= i32::MAX as usize;
        if !(is_narrow && index.cast::<u32>().less(step.splat(len as u32)).all()) {
            index.cast().check(len, step.live(), self.source);
        }
        Varying::from_fn(
            step.simd,
            // SAFETY: a whole step's indices follow one another, cannot change, and are in range.
            #[inline(always)]
            |lane| unsafe {
                let index = indices.start.add(step.at + lane).read_volatile();
                *self.start.offset(I::as_index(index) as isize * stride)
            },
        )
    }
}

/// Elements that a loop goes along, at its index plus `offset`.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a, T, const IS_MUT: bool> {
    grid: Grid<'a, T, 1, IS_MUT>,
    offset: usize,
}

impl<'a, T: Lane, const IS_MUT: bool> Line<'a, T, IS_MUT> {
    /// The position of the loop's index `first`, if `count` elements lie from there on.
    #[inline(always)]
    fn position(self, first: usize, count: usize) -> Option<usize> {
        let (position, [len]) = (first.wrapping_add(self.offset), self.grid.shape);
        (position <= len && count <= len - position).then_some(position)
    }

    /// Checks a whole loop's accesses at once.
    #[inline(always)]
    #[track_caller]
    pub fn window<'id, S>(self, walk: &Walk<'id, S>) -> Window<'a, 'id, T, IS_MUT> {
        let Grid { shape: [len], source, .. } = self.grid;
        match self.position(walk.start, walk.len) {
            Some(position) => {
                Window { line: self, start: self.address(position), _brand: walk.brand }
            }
            None => lane_range_fail(source, walk.start.wrapping_add(self.offset), len),
        }
    }

    #[inline(always)]
    fn address(self, position: usize) -> *mut T {
        self.grid.start.wrapping_offset((position as isize).wrapping_mul(self.grid.strides[0]))
    }

    /// Where all elements of `step` follow one another, if they do.
    #[inline(always)]
    fn run<S, const U: usize, const W: bool>(self, step: &Step<'_, S, U, W>) -> Option<*mut T> {
        let position =
            self.position(step.first, step.count).filter(|_| self.grid.strides == [1])?;
        Some(self.grid.start.wrapping_add(position))
    }

    /// Copies between `buffer` and the elements of the lanes that have a bit, checking each.
    #[inline(never)]
    #[track_caller]
    fn exchange(self, first: usize, mut lanes: u64, buffer: &mut [T; MAX_LANES], is_store: bool) {
        assert!(IS_MUT || !is_store);
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % MAX_LANES;
            let index = first.wrapping_add(lane);
            let Some(position) = self.position(index, 1) else {
                lane_index_fail(
                    self.grid.source,
                    index.wrapping_add(self.offset),
                    self.grid.shape[0],
                );
            };
            let (element, slot) = (self.address(position), &raw mut buffer[lane]);
            let (from, to) = if is_store { (slot, element) } else { (element, slot) };
            // SAFETY: the element is in range, and is written only through an exclusive borrow.
            unsafe { *to = *from };
            lanes &= lanes - 1;
        }
    }

    #[inline(always)]
    #[track_caller]
    fn load_staged<S: Simd, const U: usize>(
        self,
        first: usize,
        mask: Varying<S, bool, U>,
    ) -> Varying<S, T, U> {
        let mut buffer = [T::default(); MAX_LANES];
        self.exchange(first, mask.bitmask(), &mut buffer, false);
        // SAFETY: the buffer has a value for each lane.
        unsafe { read::<S, T, U, true>(mask.simd, buffer.as_ptr(), 0) }
    }

    #[inline(always)]
    #[track_caller]
    fn store_staged<S: Simd, const U: usize>(
        self,
        first: usize,
        values: Varying<S, T, U>,
        mask: Varying<S, bool, U>,
    ) {
        let mut buffer = [T::default(); MAX_LANES];
        // SAFETY: the buffer has room for each lane.
        unsafe { write::<S, T, U, true>(values, buffer.as_mut_ptr(), 0) };
        self.exchange(first, mask.bitmask(), &mut buffer, true);
    }

    /// The elements of `step`, of which only the lanes of `mask` must be in range.
    #[inline(always)]
    #[track_caller]
    pub fn load<S: Simd, const U: usize, const W: bool>(
        self,
        step: Step<'_, S, U, W>,
        mask: Varying<S, bool, U>,
    ) -> Varying<S, T, U> {
        match self.run(&step) {
            // SAFETY: `run` checked the step's elements.
            Some(start) => unsafe { read_step(step, start) },
            None => {
                std::hint::cold_path();
                self.load_staged(step.first, mask)
            }
        }
    }
}

impl<T: Lane> Line<'_, T, true> {
    /// Writes the lanes of `mask`, or all of them.
    #[inline(always)]
    #[track_caller]
    pub fn store<S: Simd, const U: usize, const W: bool>(
        self,
        step: Step<'_, S, U, W>,
        values: Varying<S, T, U>,
        mask: Varying<S, bool, U>,
    ) {
        match self.run(&step) {
            // SAFETY: `run` checked the step's elements, and the borrow was exclusive, so nobody
            // sees those outside the mask being written back.
            Some(start) => unsafe {
                write_step(step, Varying::select(mask, values, read_step(step, start)), start);
            },
            None => {
                std::hint::cold_path();
                self.store_staged(step.first, values, mask);
            }
        }
    }
}

/// A line that has an element for each index of the walk `'id`, the first at `start`.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a, 'id, T, const IS_MUT: bool> {
    line: Line<'a, T, IS_MUT>,
    start: *mut T,
    _brand: Brand<'id>,
}

impl<'id, T: Lane, const IS_MUT: bool> Window<'_, 'id, T, IS_MUT> {
    /// Whole steps are for windows without a stride.
    #[inline(always)]
    pub fn is_contiguous(self) -> bool {
        self.line.grid.strides == [1]
    }

    #[inline(always)]
    pub fn load<S: Simd, const U: usize, const W: bool>(
        self,
        step: Step<'id, S, U, W>,
    ) -> Varying<S, T, U> {
        if !self.is_contiguous() {
            assert!(!W);
            return self.line.load_staged(step.first, step.live());
        }
        // SAFETY: the step is part of the walk that the window was checked for.
        unsafe { read_step(step, self.start.add(step.at)) }
    }
}

impl<'id, T: Lane> Window<'_, 'id, T, true> {
    #[inline(always)]
    pub fn store<S: Simd, const U: usize, const W: bool>(
        self,
        step: Step<'id, S, U, W>,
        values: Varying<S, T, U>,
    ) {
        if !self.is_contiguous() {
            assert!(!W);
            return self.line.store_staged(step.first, values, step.live());
        }
        // SAFETY: the step is part of the walk that the window was checked for.
        unsafe { write_step(step, values, self.start.add(step.at)) };
    }
}

/// `index`, which must be below `len` if it `is_used`.
#[inline(always)]
#[track_caller]
pub fn below(index: usize, len: usize, is_used: bool) -> usize {
    if is_used && index >= len {
        lane_index_fail(Source::Slice, index, len);
    }
    index
}

impl<S: Simd, const U: usize> Varying<S, usize, U> {
    /// These indices, which must be below `len` in the lanes of `mask`.
    #[inline(always)]
    #[track_caller]
    pub fn below(self, len: usize, mask: Varying<S, bool, U>) -> Self {
        self.check(len, mask, Source::Slice);
        self
    }

    #[inline(always)]
    #[track_caller]
    fn check(self, len: usize, mask: Varying<S, bool, U>, source: Source) {
        let is_outside = mask & Varying::splat(self.simd, len).less_equal(self);
        if is_outside.any() {
            lane_index_fail(source, self.lane(is_outside.bitmask().trailing_zeros() as usize), len);
        }
    }
}

/// # Safety
/// The elements of `step` lie at `start`.
#[inline(always)]
unsafe fn read_step<S: Simd, T: Lane, const U: usize, const W: bool>(
    step: Step<'_, S, U, W>,
    start: *const T,
) -> Varying<S, T, U> {
    // SAFETY: passed on from the caller.
    unsafe {
        if W || step.count == Varying::<S, T, U>::LEN {
            read::<S, T, U, true>(step.simd, start, 0)
        } else {
            step.simd.vectorize(
                #[inline(always)]
                move || read::<S, T, U, false>(step.simd, start, step.count),
            )
        }
    }
}

/// # Safety
/// As [`read_step`], and they can be written.
#[inline(always)]
unsafe fn write_step<S: Simd, T: Lane, const U: usize, const W: bool>(
    step: Step<'_, S, U, W>,
    values: Varying<S, T, U>,
    start: *mut T,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        if W || step.count == Varying::<S, T, U>::LEN {
            write::<S, T, U, true>(values, start, 0);
        } else {
            step.simd.vectorize(
                #[inline(always)]
                move || write::<S, T, U, false>(values, start, step.count),
            );
        }
    }
}

/// Spare lanes of floats repeat the first, which keeps the math on the path that it takes anyway.
///
/// # Safety
/// A value for each lane lies at `start`, or `count` values, at least 1, unless it `IS_WHOLE`.
#[inline(always)]
unsafe fn read<S: Simd, T: Lane, const U: usize, const IS_WHOLE: bool>(
    simd: S,
    start: *const T,
    count: usize,
) -> Varying<S, T, U> {
    let units = each!(U, u => {
        let skipped = u * unit_len::<S>();
        // SAFETY: passed on from the caller.
        unsafe { T::load_unit::<S, IS_WHOLE>(simd, start.wrapping_add(skipped), count.saturating_sub(skipped), *start) }
    });
    Varying { simd, units }
}

/// # Safety
/// As [`read`], and they can be written.
#[inline(always)]
unsafe fn write<S: Simd, T: Lane, const U: usize, const IS_WHOLE: bool>(
    Varying { simd, units }: Varying<S, T, U>,
    start: *mut T,
    count: usize,
) {
    each!(U, u => {
        let skipped = u * unit_len::<S>();
        // SAFETY: passed on from the caller.
        unsafe { T::store_unit::<S, IS_WHOLE>(simd, units[u], start.wrapping_add(skipped), count.saturating_sub(skipped)) }
    });
}
