//! Hands a formula contiguous blocks. What does not lie so passes through a buffer on the stack.

use std::mem::MaybeUninit;
use std::ops::Range;

use ndarray::Dimension;

use super::broadcast::Arrays;
use super::operand::{Source, Strided};
use super::{LONG_AXIS, MAX_INPUTS, MAX_OUTPUTS};
use crate::formula::Run;
use crate::sets::Elements;
use crate::{AnySlice, AnySliceMut, DType, fused};

/// How many elements of all arrays are on the stack at once; they stay in the L1 cache.
const STAGED: usize = 3072;

/// Gets the index of a block's first element, the number of an output, and its values.
type Consumer<'a> = dyn FnMut(usize, usize, &[f64]) + 'a;

pub(super) struct Blocks<'a, 'c, 'i, 'o> {
    arrays: &'a Arrays<'c, 'i, 'o>,
    /// Whether the results go to a consumer, and not to the outputs.
    is_summed: bool,
    /// Whether a block ends where its row does, so that it can lie in place.
    keeps_to_rows: bool,
}

impl<'a, 'c, 'i, 'o> Blocks<'a, 'c, 'i, 'o> {
    pub(super) fn new(arrays: &'a Arrays<'c, 'i, 'o>, is_summed: bool) -> Self {
        let shape = arrays.shape.slice();
        Self {
            arrays,
            is_summed,
            keeps_to_rows: shape.len() == 1 || shape[shape.len() - 1] >= LONG_AXIS,
        }
    }

    /// Whether each block of `array` can be used where it lies, as `dtype`.
    fn is_direct(&self, array: &Strided, dtype: DType) -> bool {
        let axes = self.arrays.shape.slice().iter().zip(array.strides.slice()).rev();
        let mut axes = axes.take(if self.keeps_to_rows { 1 } else { usize::MAX });
        let follows_on = axes.try_fold(1, |expected, (&len, &stride)| {
            (stride == expected).then_some(expected * len)
        });
        matches!(array.source, Source::Memory(_)) && array.dtype == dtype && follows_on.is_some()
    }

    /// Runs the formula on the elements of `range`, `turns` times along the axis that was set aside.
    /// No other thread may have those elements.
    pub(super) fn run(&self, range: Range<usize>, turns: usize, consume: &mut Consumer<'_>) {
        let (arrays, formula) = (self.arrays, self.arrays.formula);
        let inputs = || {
            arrays
                .inputs
                .iter()
                .zip(formula.inputs)
                .map(|(input, slot)| (&input.0, slot.1.unwrap_or(arrays.float)))
        };
        let outputs = || {
            formula.outputs.iter().enumerate().map(|(at, slot)| {
                (
                    arrays.outputs.get(at).filter(|_| !self.is_summed).map(|output| &output.0),
                    slot.1.unwrap_or(arrays.float),
                )
            })
        };
        let streams = || inputs().map(|(input, dtype)| (Some(input), dtype)).chain(outputs());
        // Bit `i` is set if stream `i` passes through the buffer.
        let staged = streams().enumerate().fold(0_u64, |staged, (at, (array, dtype))| {
            staged | u64::from(!array.is_some_and(|array| self.is_direct(array, dtype))) << at
        });
        // A sum's blocks do not depend on what is staged, so neither does its order.
        let room = (STAGED / (formula.inputs.len() + formula.outputs.len() + 1) / 64 * 64)
            .min(range.len());
        let capacity = if staged == 0 { range.len() } else { room };
        let mut buffer = MaybeUninit::<[u64; STAGED]>::uninit();
        let buffer = buffer.as_mut_ptr().cast::<u64>();
        let space = |stream: usize| buffer.wrapping_add(stream * room).cast::<u8>();
        let is_staged = |stream: usize| staged >> stream & 1 == 1;
        for stream in (formula.inputs.len()..formula.inputs.len() + formula.outputs.len())
            .filter(|&stream| is_staged(stream))
        {
            // SAFETY: each stream has `room` words of the buffer, and zeros are values of every dtype.
            unsafe { space(stream).write_bytes(0, 8 * room) };
        }

        let (row, mut start, mut filled) =
            (arrays.shape[arrays.shape.ndim() - 1], range.start, 0_u64);
        let block = if arrays.float == DType::F32 { formula.single } else { formula.double };
        while start < range.end {
            let in_row = if self.keeps_to_rows && arrays.shape.ndim() > 1 {
                row - start % row
            } else {
                usize::MAX
            };
            let len = capacity.min(range.end - start).min(in_row);
            for turn in 0..turns {
                let place = |stream: usize, array: Option<&Strided>| {
                    let mut place = space(stream);
                    if let Some(array) = array.filter(|_| !is_staged(stream)) {
                        arrays.for_each_run(array, start..start + 1, turn, |_, run, _| {
                            place = run.start
                        });
                    }
                    place
                };
                let mut sources = [AnySlice::U8(&[]); MAX_INPUTS];
                for (stream, (input, dtype)) in inputs().enumerate() {
                    if is_staged(stream) && filled >> stream & 1 == 0 {
                        let is_number = matches!(input.source, Source::Number(_));
                        filled |= u64::from(is_number) << stream;
                        let (to, range) = (
                            Run::contiguous(space(stream), dtype),
                            if is_number { 0..room } else { start..start + len },
                        );
                        // SAFETY: the input has the call's shape, and the stream has `room` words.
                        arrays.for_each_run(input, range, turn, |done, run, len| unsafe {
                            run.copy_to(to.skip(done), len)
                        });
                    }
                    // SAFETY: `len` values of `dtype` lie there, which no output overlaps.
                    sources[stream] = unsafe { slice(dtype, place(stream, Some(input)), len) }
                        .expect(EVERY_DTYPE);
                }
                let mut targets: [_; MAX_OUTPUTS] =
                    std::array::from_fn(|_| AnySliceMut::U8(&mut []));
                let outputs = || {
                    outputs()
                        .enumerate()
                        .map(|(at, output)| (at, formula.inputs.len() + at, output))
                };
                for (at, stream, (output, dtype)) in outputs() {
                    // SAFETY: `len` values of `dtype` lie there, which this thread alone has.
                    targets[at] =
                        unsafe { slice_mut(dtype, place(stream, output), len) }.expect(EVERY_DTYPE);
                }
                block(&sources[..formula.inputs.len()], &mut targets[..formula.outputs.len()]);

                for (at, stream, (output, dtype)) in
                    outputs().filter(|&(_, stream, _)| is_staged(stream))
                {
                    let results = Run::contiguous(space(stream), dtype);
                    if let Some(output) = output {
                        // SAFETY: the output has the call's shape, and this thread alone has these elements.
                        arrays.for_each_run(
                            output,
                            start..start + len,
                            turn,
                            |done, run, len| unsafe { results.skip(done).copy_to(run, len) },
                        );
                        continue;
                    }
                    let spare = space(formula.inputs.len() + formula.outputs.len());
                    let values = if dtype == DType::F64 { results.start } else { spare };
                    if dtype != DType::F64 {
                        // SAFETY: the buffer has room for one stream more.
                        unsafe { results.copy_to(Run::contiguous(spare, DType::F64), len) };
                    }
                    // SAFETY: `len` of `f64` have been written there.
                    consume(start, at, unsafe { std::slice::from_raw_parts(values.cast(), len) });
                }
            }
            start += len;
        }
    }
}

const EVERY_DTYPE: &str = "every dtype has a copy";

/// # Safety
/// As [`std::slice::from_raw_parts`].
#[fused(E in Elements, dispatch)]
#[inline(always)]
unsafe fn slice<'a>(start: *mut u8, len: usize) -> AnySlice<'a> {
    // SAFETY: passed on from the caller.
    unsafe { std::slice::from_raw_parts(start.cast::<E>(), len) }.into()
}

/// # Safety
/// As [`std::slice::from_raw_parts_mut`].
#[fused(E in Elements, dispatch)]
#[inline(always)]
unsafe fn slice_mut<'a>(start: *mut u8, len: usize) -> AnySliceMut<'a> {
    // SAFETY: passed on from the caller.
    unsafe { std::slice::from_raw_parts_mut(start.cast::<E>(), len) }.into()
}
