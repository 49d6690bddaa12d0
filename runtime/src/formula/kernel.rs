//! The hot loop: one formula over contiguous slices.

use crate::Unchecked;
use crate::simd::{Float, Lanes, Simd, Vector, dispatch};

/// What a macro generates: `O` outputs of `I` inputs, on one float or on a vector of them.
pub trait Formula<const I: usize, const O: usize, Part>: Copy {
    /// The outputs.
    fn lanes<V: Lanes>(self, inputs: [V; I]) -> [V; O];
}

/// The loop of a `#[vectorize]` formula.
#[inline(always)]
pub fn map_slices<T: Float, const I: usize>(
    formula: impl Formula<I, 1, ()>,
    inputs: [&[T]; I],
    output: &mut [T],
) {
    run_vectorized(formula, inputs, None, [output]);
}

/// A weight of 0 is a missing row, whatever the formula made of it.
#[inline(always)]
fn weigh<V: Lanes>(value: V, weight: V) -> V {
    let zero = weight.constant(0.0);
    V::select(weight.equal(zero), zero, value * weight)
}

/// The length that all slices share.
#[inline(always)]
fn common_len<T>(inputs: &[&[T]], weights: Option<&[T]>, outputs: &[&mut [T]]) -> usize {
    let len = inputs[0].len();
    let is_common = inputs.iter().chain(&weights).all(|input| input.len() == len)
        && outputs.iter().all(|output| output.len() == len);
    assert!(is_common, "the slices of a block have one length");
    len
}

/// For a few samples of plain arithmetic, which gives the same bits as the vector loop.
#[inline(always)]
pub(crate) fn run_scalar<T: Float, P, const I: usize, const O: usize>(
    formula: impl Formula<I, O, P>,
    inputs: [&[T]; I],
    mut outputs: [&mut [T]; O],
) {
    for row in 0..common_len(&inputs, None, &outputs) {
        let results = formula.lanes(inputs.map(
            #[inline(always)]
            |input| input[row],
        ));
        for (output, result) in outputs.iter_mut().zip(results) {
            output[row] = result;
        }
    }
}

#[inline(always)]
pub(crate) fn run_vectorized<T: Float, P, const I: usize, const O: usize>(
    formula: impl Formula<I, O, P>,
    inputs: [&[T]; I],
    weights: Option<&[T]>,
    outputs: [&mut [T]; O],
) {
    dispatch!(simd => vector_loop(simd, formula, inputs, weights, outputs));
}

// Plain index loops over the small arrays: closures and iterators here would not take on the
// instruction set unless inlined, and they lengthen the build of every loss.
#[allow(clippy::needless_range_loop)]
#[inline(always)]
fn vector_loop<S: Simd, T: Float, P, const I: usize, const O: usize>(
    simd: S,
    formula: impl Formula<I, O, P>,
    inputs: [&[T]; I],
    weights: Option<&[T]>,
    outputs: [&mut [T]; O],
) {
    let (len, lanes) = (common_len(&inputs, weights, &outputs), Vector::<S, T>::LEN);
    // Ones in the unused lanes keep logarithms and divisions on their common path.
    let one = T::from_f64(1.0);
    let mut vectors = [Vector::splat(simd, one); I];
    let whole = len - len % lanes;
    let mut row = 0;
    while row < whole {
        // SAFETY: every slice has `len` elements, and `row + lanes <= whole <= len`.
        unsafe {
            for i in 0..I {
                vectors[i] = Vector::load(simd, inputs[i].at(row..row + lanes));
            }
            let mut results = formula.lanes(vectors);
            if let Some(weights) = weights {
                for o in 0..O {
                    results[o] =
                        weigh(results[o], Vector::load(simd, weights.at(row..row + lanes)));
                }
            }
            for o in 0..O {
                results[o].store(outputs[o].at_mut(row..row + lanes));
            }
        }
        row += lanes;
    }
    if whole < len {
        for i in 0..I {
            vectors[i] = Vector::load_partial(simd, &inputs[i][whole..], one);
        }
        let mut results = formula.lanes(vectors);
        for o in 0..O {
            if let Some(weights) = weights {
                results[o] = weigh(results[o], Vector::load_partial(simd, &weights[whole..], one));
            }
            results[o].store_partial(&mut outputs[o][whole..]);
        }
    }
}
