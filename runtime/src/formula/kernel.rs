//! The hot loop: one formula over contiguous slices.

use crate::Unchecked;
use crate::simd::{Float, Group, Lanes, Simd, Vector, dispatch, each};

/// How many vectors a formula of this cost is evaluated on at once. More are faster until they
/// spill, but take longer to build, and a loss has four loops for each case.
const fn vectors_in_flight<S: Simd>(picoseconds: u32, is_loss: bool) -> usize {
    match (size_of::<S::u8s>(), picoseconds, is_loss) {
        (_, ..=550, _) => 1,
        (64, ..=3000, false) => 4,
        (64, _, _) | (32, _, false) => 2,
        _ => 1,
    }
}

/// What a macro generates: `O` outputs of `I` inputs, on one float or on a vector of them.
pub trait Formula<const I: usize, const O: usize, Part>: Copy {
    /// Roughly how long an `f64` sample takes.
    const PICOSECONDS: u32;

    /// Whether it is a part of a loss.
    const IS_LOSS: bool;

    /// The outputs.
    fn lanes<V: Lanes>(self, inputs: [V; I]) -> [V; O];
}

/// The slices of one loop, all of `len` elements.
struct Slices<'a, T, const I: usize, const O: usize> {
    len: usize,
    inputs: [&'a [T]; I],
    weights: Option<&'a [T]>,
    outputs: [&'a mut [T]; O],
}

impl<'a, T: Float, const I: usize, const O: usize> Slices<'a, T, I, O> {
    #[inline]
    fn new(inputs: [&'a [T]; I], weights: Option<&'a [T]>, outputs: [&'a mut [T]; O]) -> Self {
        let len = inputs[0].len();
        let is_common = inputs.iter().all(|input| input.len() == len)
            && outputs.iter().all(|output| output.len() == len);
        assert!(
            is_common && weights.is_none_or(|weights| weights.len() == len),
            "the slices of a block have one length"
        );
        Self { len, inputs, weights, outputs }
    }

    // `load` and `store` know nothing of the formula, and `vectorize` makes them functions of their
    // own. They are optimised once and then inlined, which halves the build of a loss.

    /// The vectors that start at `row`.
    ///
    /// # Safety
    /// `row < len`, and if `IS_WHOLE` a whole vector fits there.
    #[inline(always)]
    unsafe fn load<S: Simd, const IS_WHOLE: bool>(&self, simd: S, row: usize) -> [Vector<S, T>; I] {
        simd.vectorize(
            #[inline(always)]
            || {
                let mut vectors = [Vector::splat(simd, T::default()); I];
                for (vector, input) in vectors.iter_mut().zip(self.inputs) {
                    // SAFETY: passed on from the caller.
                    *vector = unsafe { load::<S, T, IS_WHOLE>(simd, input, row) };
                }
                vectors
            },
        )
    }

    /// # Safety
    /// As [`Self::load`].
    #[inline(always)]
    unsafe fn store<S: Simd, const IS_WHOLE: bool>(
        &mut self,
        simd: S,
        row: usize,
        mut results: [Vector<S, T>; O],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                if let Some(weights) = self.weights {
                    // SAFETY: passed on from the caller.
                    let weights = unsafe { load::<S, T, IS_WHOLE>(simd, weights, row) };
                    for result in &mut results {
                        *result = result.weighted(weights);
                    }
                }
                for (result, output) in results.iter().zip(&mut self.outputs) {
                    if IS_WHOLE {
                        // SAFETY: passed on from the caller.
                        result.store(unsafe { output.at_mut(row..row + Vector::<S, T>::LEN) });
                    } else {
                        // SAFETY: passed on from the caller.
                        result.store_partial(unsafe { output.at_mut(row..) });
                    }
                }
            },
        );
    }
}

/// # Safety
/// As [`Slices::load`].
#[inline(always)]
unsafe fn load<S: Simd, T: Float, const IS_WHOLE: bool>(
    simd: S,
    values: &[T],
    row: usize,
) -> Vector<S, T> {
    if IS_WHOLE {
        // SAFETY: passed on from the caller.
        Vector::load(simd, unsafe { values.at(row..row + Vector::<S, T>::LEN) })
    } else {
        // Spare lanes repeat a sample, so they take no rare path and no endless loop of their own.
        // SAFETY: passed on from the caller.
        unsafe { Vector::load_partial(simd, values.at(row..), *values.at(row)) }
    }
}

/// For a few samples of plain arithmetic, which gives the same bits as the vector loop.
#[inline(always)]
pub(crate) fn run_scalar<T: Float, P, const I: usize, const O: usize>(
    formula: impl Formula<I, O, P>,
    inputs: [&[T]; I],
    outputs: [&mut [T]; O],
) {
    let Slices { len, inputs, mut outputs, .. } = Slices::new(inputs, None, outputs);
    for row in 0..len {
        // SAFETY: every slice has `len` elements.
        let results = formula.lanes(inputs.map(|input| unsafe { *input.at(row) }));
        for (output, result) in outputs.iter_mut().zip(results) {
            // SAFETY: as above.
            unsafe { *output.at_mut(row) = result };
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
    let slices = Slices::new(inputs, weights, outputs);
    dispatch!(simd => vector_loop(simd, formula, slices));
}

#[inline(always)]
fn vector_loop<S: Simd, T: Float, P, F: Formula<I, O, P>, const I: usize, const O: usize>(
    simd: S,
    formula: F,
    mut slices: Slices<'_, T, I, O>,
) {
    let (len, lanes) = (slices.len, Vector::<S, T>::LEN);
    let mut row = if const { vectors_in_flight::<S>(F::PICOSECONDS, F::IS_LOSS) == 4 } {
        whole_groups::<S, T, P, I, O, 4>(simd, formula, &mut slices)
    } else if const { vectors_in_flight::<S>(F::PICOSECONDS, F::IS_LOSS) == 2 } {
        whole_groups::<S, T, P, I, O, 2>(simd, formula, &mut slices)
    } else {
        whole_groups::<S, T, P, I, O, 1>(simd, formula, &mut slices)
    };
    while row < len {
        // SAFETY: `row < len`.
        unsafe {
            slices.store::<S, false>(simd, row, formula.lanes(slices.load::<S, false>(simd, row)))
        };
        row += lanes;
    }
}

/// Runs the formula on as many groups of `N` vectors as there are, and returns the first row left.
#[inline(always)]
fn whole_groups<S: Simd, T: Float, P, const I: usize, const O: usize, const N: usize>(
    simd: S,
    formula: impl Formula<I, O, P>,
    slices: &mut Slices<'_, T, I, O>,
) -> usize {
    let (lanes, mut row) = (Vector::<S, T>::LEN, 0);
    while slices.len - row >= N * lanes {
        if const { N == 1 } {
            // SAFETY: a whole vector fits at `row`.
            unsafe {
                slices.store::<S, true>(simd, row, formula.lanes(slices.load::<S, true>(simd, row)))
            };
        } else {
            // SAFETY: `N` whole vectors fit at `row`.
            let inputs = each!(N, at => unsafe { slices.load::<S, true>(simd, row + at * lanes) });
            let results = formula.lanes(transposed(inputs).map(Group));
            let results = transposed(results.map(
                #[inline(always)]
                |group| group.0,
            ));
            // SAFETY: as above.
            each!(N, at => unsafe { slices.store::<S, true>(simd, row + at * lanes, results[at]) });
        }
        row += N * lanes;
    }
    row
}

#[inline(always)]
fn transposed<V: Copy, const A: usize, const B: usize>(rows: [[V; A]; B]) -> [[V; B]; A] {
    let mut columns = [[rows[0][0]; B]; A];
    for a in 0..A {
        for b in 0..B {
            columns[a][b] = rows[b][a];
        }
    }
    columns
}
