//! Feeds checked arrays to a kernel as contiguous blocks of one dtype.

use super::{Input, Output};
use crate::prange::{Divisible, Plan, Schedule};
use crate::simd::Float;

/// Below this many samples, a few arithmetic operations are done sooner than dispatched.
pub(crate) const TINY: usize = 16;
/// How many elements of all staged arrays are on the stack at once; they stay in the L1 cache.
const STAGED: usize = 3072;
/// Loading and storing a sample costs about this many nanoseconds, whatever the formula.
pub(crate) const MEMORY_NANOS: f64 = 0.3;

/// Works on one block, and returns what it adds to the call's sum.
pub(crate) type Kernel<'k, T, const I: usize, const O: usize> =
    dyn Fn([&[T]; I], [&mut [T]; O]) -> f64 + Sync + 'k;

/// The inputs and outputs of one block.
type Slices<'a, T, const I: usize, const O: usize> = ([&'a [T]; I], [&'a mut [T]; O]);

/// The arrays of one call, with the same number of rows.
pub(crate) struct Arrays<'a, const I: usize, const O: usize> {
    pub(crate) rows: usize,
    pub(crate) inputs: [Input<'a>; I],
    pub(crate) outputs: [Output<'a>; O],
}

impl<const I: usize, const O: usize> Divisible for Arrays<'_, I, O> {
    fn split_at(mut self, row: usize) -> (Self, Self) {
        let mut front =
            Self { rows: row, inputs: [Input::ABSENT; I], outputs: [Output::ABSENT; O] };
        for (front, back) in front.inputs.iter_mut().zip(&mut self.inputs) {
            [*front, *back] = back.split_at(row);
        }
        for (front, back) in front.outputs.iter_mut().zip(&mut self.outputs) {
            [*front, *back] = std::mem::replace(back, Output::ABSENT).split_at(row);
        }
        self.rows -= row;
        (front, self)
    }
}

impl<const I: usize, const O: usize> Arrays<'_, I, O> {
    /// Whether the call is computed in `f32`: only if no array is more precise.
    #[inline(always)]
    pub(crate) fn fits_f32(&self) -> bool {
        self.inputs.iter().all(Input::fits_f32) && self.outputs.iter().all(Output::fits_f32)
    }

    /// The arrays as slices, if none needs converting.
    #[inline(always)]
    pub(crate) fn direct<T: Float>(&mut self) -> Option<Slices<'_, T, I, O>> {
        let (mut inputs, mut outputs) = ([&[][..]; I], std::array::from_fn(|_| &mut [][..]));
        for (slice, input) in inputs.iter_mut().zip(&self.inputs) {
            *slice = input.direct()?;
        }
        for (slice, output) in outputs.iter_mut().zip(&mut self.outputs) {
            *slice = output.direct()?;
        }
        Some((inputs, outputs))
    }

    /// How the rows are shared among threads, at `picoseconds` an element.
    #[inline(always)]
    pub(crate) fn plan(&self, picoseconds: u32) -> Plan {
        let widest = self.inputs.iter().map(|input| input.extent().columns).max().unwrap_or(1);
        let nanos = (f64::from(picoseconds) * 1e-3 + MEMORY_NANOS) * widest as f64;
        Plan {
            len: self.rows,
            schedule: Schedule::Guided,
            cost: Some(if self.fits_f32() { nanos * 0.4 } else { nanos }),
        }
    }

    /// Runs `kernel` over all rows and adds up its results, the same way on any number of threads.
    pub(crate) fn run<T: Float>(self, picoseconds: u32, kernel: &Kernel<'_, T, I, O>) -> f64 {
        let leaf = |(): &mut (), mut arrays: Self| match arrays.direct() {
            Some((inputs, outputs)) => kernel(inputs, outputs),
            None => arrays.stage(kernel),
        };
        self.plan(picoseconds).reduce(self, || (), leaf, |a, b| a + b)
    }

    fn stage<T: Float>(mut self, kernel: &Kernel<'_, T, I, O>) -> f64 {
        let inputs =
            self.inputs.iter().map(|input| (input.extent().columns, input.direct::<T>().is_some()));
        let outputs = self
            .outputs
            .iter_mut()
            .map(|output| (output.shape().columns, output.direct::<T>().is_some()));
        let (all, staged) =
            inputs.chain(outputs).fold((0, 0), |(all, staged), (columns, is_direct)| {
                (all + columns, staged + if is_direct { 0 } else { columns })
            });
        // Blocks do not depend on what is staged, so neither does the order of a sum.
        let block = match STAGED / all.max(1) {
            rows @ 64.. => rows / 64 * 64,
            rows => rows.max(1),
        };
        // Clearing the buffer must not cost more than the work.
        match block.min(self.rows) * staged {
            ..=32 => self.stage_through(&mut [T::default(); 32], block, kernel),
            33..=512 => self.stage_through(&mut [T::default(); 512], block, kernel),
            513..=STAGED => self.stage_through(&mut [T::default(); STAGED], block, kernel),
            huge_row => self.stage_through(&mut vec![T::default(); huge_row], block, kernel),
        }
    }

    #[inline(never)]
    fn stage_through<T: Float>(
        mut self,
        buffer: &mut [T],
        block: usize,
        kernel: &Kernel<'_, T, I, O>,
    ) -> f64 {
        let mut total = 0.0;
        while self.rows > block {
            let front;
            (front, self) = self.split_at(block);
            total += front.stage_block(buffer, kernel);
        }
        total + self.stage_block(buffer, kernel)
    }

    fn stage_block<T: Float>(mut self, buffer: &mut [T], kernel: &Kernel<'_, T, I, O>) -> f64 {
        let (mut free, rows) = (buffer, self.rows);
        let mut take = |columns: usize| {
            free.split_off_mut(..rows * columns).expect("the buffer holds a block")
        };
        let inputs = self.inputs.map(|input| {
            input.direct().unwrap_or_else(|| {
                let values = take(input.extent().columns);
                input.read(values);
                values
            })
        });
        let mut outputs = self.outputs.each_mut().map(|output| {
            (output.direct::<T>().is_none().then(|| take(output.shape().columns)), output)
        });
        let slices = outputs.each_mut().map(|(staged, output)| {
            staged.as_deref_mut().or_else(|| output.direct()).unwrap_or_default()
        });
        let result = kernel(inputs, slices);
        for (staged, output) in outputs {
            if let Some(values) = staged {
                output.write(values);
            }
        }
        result
    }
}
