//! The array forms of a `#[vectorize]` formula.
//!
//! A call checks its arrays (`operand`) and gives them one shape (`broadcast`). It then hands the
//! formula contiguous blocks of the dtypes that it takes (`blocks`), on as many threads as pay.

#![allow(missing_docs, reason = "only generated code names what has none")]

mod blocks;
mod broadcast;
mod operand;

pub use operand::{AsOperand, AsTarget, InPlace, InPlaceOf, Operand, Target};

use std::ops::Range;

use ndarray::Axis;

use self::blocks::Blocks;
use self::broadcast::Arrays;
use crate::formula::{Formula, MEMORY_NANOS, Run, run_vectorized};
use crate::prange::{Divisible, Plan, Schedule};
use crate::simd::{self, Float};
use crate::{AnySlice, AnySliceMut, DType, Element, Error};

/// The most numbers that a formula takes. It returns as many, or a value and as many slopes.
const MAX_INPUTS: usize = 16;
const MAX_OUTPUTS: usize = MAX_INPUTS + 1;
/// A shorter axis is not worth a loop of its own.
const LONG_AXIS: usize = 48;

/// The formula on one block.
type Block = fn(&[AnySlice<'_>], &mut [AnySliceMut<'_>]);

/// The name of a number that a formula takes or returns, and its dtype unless it is a float.
type Slot = (&'static str, Option<DType>);

#[derive(Debug)]
pub struct Vectorized {
    pub inputs: &'static [Slot],
    pub outputs: &'static [Slot],
    pub picoseconds: u32,
    pub single: Block,
    pub double: Block,
}

impl Divisible for Range<usize> {
    fn split_at(self, index: usize) -> (Self, Self) {
        (self.start..self.start + index, self.start + index..self.end)
    }
}

impl Vectorized {
    pub fn map(&self, inputs: &mut [Operand<'_>], outputs: &mut [Target<'_>]) -> Result<(), Error> {
        let mut arrays = Arrays::new(self, inputs, outputs, None)?;
        arrays.simplify();
        let plan = self.plan(&arrays, arrays.len(), 1);
        plan.for_each(
            0..plan.len,
            || (),
            |(), _, range| {
                Blocks::new(&arrays, false).run(range, 1, &mut |_, _, _| ());
                true
            },
        );
        Ok(())
    }

    pub fn sum(&self, inputs: &mut [Operand<'_>]) -> Result<[f64; MAX_OUTPUTS], Error> {
        let mut arrays = Arrays::new(self, inputs, &mut [], None)?;
        arrays.simplify();
        let leaf = |(): &mut (), range| {
            let mut totals = [0.0; MAX_OUTPUTS];
            Blocks::new(&arrays, true)
                .run(range, 1, &mut |_, output, values| totals[output] += simd::sum(values));
            totals
        };
        let plan = self.plan(&arrays, arrays.len(), 1);
        Ok(plan.reduce(0..plan.len, || (), leaf, |a, b| std::array::from_fn(|at| a[at] + b[at])))
    }

    pub fn sum_axis(
        &self,
        inputs: &mut [Operand<'_>],
        Axis(axis): Axis,
        outputs: &mut [Target<'_>],
    ) -> Result<(), Error> {
        let mut arrays = Arrays::new(self, inputs, outputs, Some(axis))?;
        let terms = arrays.set_aside(axis);
        arrays.simplify();
        let plan = self.plan(&arrays, arrays.len(), terms);
        let is_along = terms >= LONG_AXIS && (plan.len < LONG_AXIS || arrays.is_closest_across());
        if is_along {
            arrays.take_back(terms);
        }
        plan.for_each(
            0..plan.len,
            || (),
            |(), _, range| {
                if is_along {
                    sum_along(&arrays, range, terms)
                } else {
                    sum_across(&arrays, range, terms)
                }
                true
            },
        );
        Ok(())
    }

    /// How `len` items of `each` elements are shared among threads.
    fn plan(&self, arrays: &Arrays<'_, '_, '_>, len: usize, each: usize) -> Plan {
        let nanos = (f64::from(self.picoseconds) * 1e-3 + MEMORY_NANOS) * each as f64;
        let cost = if arrays.float == DType::F32 { nanos * 0.4 } else { nanos };
        Plan { len, schedule: Schedule::Guided, cost: Some(cost) }
    }
}

/// Sums each of `rows`, which are the last axis, for itself.
fn sum_along(arrays: &Arrays<'_, '_, '_>, rows: Range<usize>, terms: usize) {
    let mut totals = [0.0; MAX_OUTPUTS];
    Blocks::new(arrays, true).run(
        rows.start * terms..rows.end * terms,
        1,
        &mut |start, output, values| {
            totals[output] += simd::sum(values);
            if (start + values.len()) % terms == 0 {
                // SAFETY: this thread alone has this row.
                unsafe { arrays.write(output, start, &[std::mem::take(&mut totals[output])]) };
            }
        },
    );
}

/// Sums for a block of results at once, a term of each at a time.
fn sum_across(arrays: &Arrays<'_, '_, '_>, results: Range<usize>, terms: usize) {
    const ROOM: usize = 2048;
    let (count, mut totals) = (arrays.formula.outputs.len(), [0.0; ROOM]);
    let width = ROOM / count;
    for first in results.clone().step_by(width) {
        let range = first..results.end.min(first + width);
        totals.fill(0.0);
        Blocks::new(arrays, true).run(range.clone(), terms, &mut |start, output, values| {
            let totals = &mut totals[output * width + (start - first)..];
            totals.iter_mut().zip(values).for_each(|(total, value)| *total += value);
        });
        for (output, totals) in totals.chunks_exact(width).take(count).enumerate() {
            // SAFETY: this thread alone has these results.
            unsafe { arrays.write(output, first, &totals[..range.len()]) };
        }
    }
}

impl Arrays<'_, '_, '_> {
    /// Sets the elements of an output from `start` on, in the order of the call's shape.
    ///
    /// # Safety
    /// No other thread uses those elements.
    unsafe fn write(&self, output: usize, start: usize, values: &[f64]) {
        let from = Run::contiguous(values.as_ptr().cast_mut().cast(), DType::F64);
        self.for_each_run(
            &self.outputs[output].0,
            start..start + values.len(),
            0,
            |done, to, len| {
                // SAFETY: the output is borrowed exclusively, and has the call's shape.
                unsafe { from.skip(done).copy_to(to, len) };
            },
        );
    }
}

/// The block of the input `at`, which has the dtype that the formula asked for.
#[inline(always)]
pub fn input<'a, T: Element>(inputs: &[AnySlice<'a>], at: usize) -> &'a [T] {
    T::slice(inputs[at]).expect("a block has the formula's dtypes")
}

/// Takes the block of the output `at`, likewise.
#[inline(always)]
pub fn output<'a, T: Element>(outputs: &mut [AnySliceMut<'a>], at: usize) -> &'a mut [T] {
    let taken = std::mem::replace(&mut outputs[at], AnySliceMut::U8(&mut []));
    T::slice_mut(taken).expect("a block has the formula's dtypes")
}

/// A block of a formula of floats.
#[inline(always)]
pub fn map_block<T: Float, Part, const I: usize, const O: usize>(
    formula: impl Formula<I, O, Part>,
    inputs: &[AnySlice<'_>],
    outputs: &mut [AnySliceMut<'_>],
) {
    let inputs = std::array::from_fn(|at| input::<T>(inputs, at));
    run_vectorized(formula, inputs, None, std::array::from_fn(|at| output(outputs, at)));
}
