//! The array forms of a `#[vectorize]` formula.

#![allow(missing_docs, reason = "only generated code names it")]

use super::{Arrays, Input, Output, Shape};
use crate::Error;
use crate::simd::{self, Float};

type Slices<T, const I: usize> = fn([&[T]; I], &mut [T]);

/// A formula of `I` arguments, compiled for both dtypes.
#[derive(Debug)]
pub struct Vectorized<const I: usize> {
    pub arguments: [&'static str; I],
    pub picoseconds: u32,
    pub slices_f32: Slices<f32, I>,
    pub slices_f64: Slices<f64, I>,
}

impl<const I: usize> Vectorized<I> {
    #[inline]
    pub fn map<'a>(&self, inputs: [Input<'a>; I], output: Output<'a>) -> Result<(), Error> {
        let (source, shape) = self.first_array(&inputs).unwrap_or(("out", output.shape()));
        output.shape().expect("out", shape, source)?;
        self.run(self.check(inputs, output, source)?, false);
        Ok(())
    }

    #[inline]
    pub fn sum(&self, inputs: [Input<'_>; I]) -> Result<f64, Error> {
        let (source, shape) = self.first_array(&inputs).unwrap_or(("", Shape::column(1)));
        Ok(self.run(self.check(inputs, Output::discarded(shape), source)?, true))
    }

    #[inline]
    fn first_array(&self, inputs: &[Input<'_>; I]) -> Option<(&'static str, Shape)> {
        self.arguments.iter().zip(inputs).find_map(|(&name, input)| Some((name, input.shape()?)))
    }

    #[inline]
    fn check<'a>(
        &self,
        mut inputs: [Input<'a>; I],
        output: Output<'a>,
        source: &str,
    ) -> Result<Arrays<'a, I, 1>, Error> {
        for (input, name) in inputs.iter_mut().zip(self.arguments) {
            *input = input.expect(name, output.shape(), source)?;
        }
        Ok(Arrays { rows: output.shape().rows, inputs, outputs: [output] })
    }

    #[inline]
    fn run(&self, arrays: Arrays<'_, I, 1>, is_summed: bool) -> f64 {
        // With no array to set the precision, plain numbers are `f64`.
        if arrays.fits_f32() && (!is_summed || self.first_array(&arrays.inputs).is_some()) {
            self.run_as(arrays, self.slices_f32, is_summed)
        } else {
            self.run_as(arrays, self.slices_f64, is_summed)
        }
    }

    #[inline]
    fn run_as<T: Float>(
        &self,
        mut arrays: Arrays<'_, I, 1>,
        slices: Slices<T, I>,
        is_summed: bool,
    ) -> f64 {
        if arrays.plan(self.picoseconds).is_small()
            && let Some((inputs, [output])) = arrays.direct()
        {
            slices(inputs, output);
            return 0.0;
        }
        arrays.run(self.picoseconds, &|inputs, [output]| {
            slices(inputs, output);
            if is_summed { simd::sum(output) } else { 0.0 }
        })
    }
}
