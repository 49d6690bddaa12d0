//! The loop of a `#[loss]` with several targets or raw predictions a row.

use super::generated::part;
use super::{Block, Outputs};
use crate::formula::{Formula, run_vectorized};
use crate::simd::{Float, dispatch};

/// How many rows are turned into columns at once.
const ROWS: usize = 256;

/// A row has `Y` targets and `R` raw predictions. `I` is `Y + R`, `V` is `1 + R`, and `H` is `2 R`.
#[inline(always)]
pub fn evaluate_rows<
    T: Float,
    C,
    const Y: usize,
    const R: usize,
    const I: usize,
    const V: usize,
    const H: usize,
>(
    case: C,
    Block { y, raw, weights, outputs }: Block<'_, T>,
) where
    C: Formula<I, 1, part::Value>
        + Formula<I, R, part::Gradient>
        + Formula<I, V, part::ValueGradient>
        + Formula<I, H, part::GradientHessian>,
{
    let rows = Rows::<T, Y, R> { y: whole(y), raw: whole(raw), weights };
    match outputs {
        Outputs::Value(value) => rows.run::<part::Value, I, 1>(case, value, [&mut [], &mut []]),
        Outputs::Gradient(gradient) => {
            rows.run::<part::Gradient, I, R>(case, &mut [], [gradient, &mut []])
        }
        Outputs::ValueGradient(value, gradient) => {
            rows.run::<part::ValueGradient, I, V>(case, value, [gradient, &mut []])
        }
        Outputs::GradientHessian(gradient, hessian) => {
            rows.run::<part::GradientHessian, I, H>(case, &mut [], [gradient, hessian])
        }
    }
}

const LENGTHS: &str = "the slices of a block have matching lengths";

fn whole<T, const N: usize>(values: &[T]) -> &[[T; N]] {
    let (rows, rest) = values.as_chunks();
    assert!(rest.is_empty(), "{LENGTHS}");
    rows
}

struct Rows<'a, T, const Y: usize, const R: usize> {
    y: &'a [[T; Y]],
    raw: &'a [[T; R]],
    weights: Option<&'a [T]>,
}

impl<T: Float, const Y: usize, const R: usize> Rows<'_, T, Y, R> {
    /// The formula's outputs are the value if `O` leaves room for it, and then whole sets of `R`.
    #[inline(always)]
    fn run<P, const I: usize, const O: usize>(
        self,
        formula: impl Formula<I, O, P>,
        value: &mut [T],
        mut derivatives: [&mut [T]; 2],
    ) {
        let len = self.y.len();
        let has_value = usize::from(!value.is_empty());
        let sets = derivatives.iter().filter(|set| !set.is_empty()).count();
        let fits =
            |values: &[T], columns: usize| values.is_empty() || values.len() == len * columns;
        assert!(
            self.raw.len() == len
                && self.weights.is_none_or(|weights| weights.len() == len)
                && fits(value, 1)
                && derivatives.iter().all(|set| fits(set, R))
                && (len == 0 || has_value + sets * R == O),
            "{LENGTHS}"
        );
        let (mut inputs, mut outputs) = ([[T::default(); ROWS]; I], [[T::default(); ROWS]; O]);
        let mut weights = self.weights.unwrap_or_default().chunks(ROWS);
        for start in (0..len).step_by(ROWS) {
            let count = ROWS.min(len - start);
            let (targets, predictions) = inputs.split_at_mut(Y);
            to_columns(self.y, start, targets);
            to_columns(self.raw, start, predictions);
            run_vectorized(
                formula,
                inputs.each_ref().map(|column| &column[..count]),
                weights.next(),
                outputs.each_mut().map(|column| &mut column[..count]),
            );
            if has_value == 1 {
                to_rows(&outputs, value.as_chunks_mut::<1>().0, start);
            }
            for (set, columns) in derivatives.iter_mut().zip(outputs[has_value..].chunks_exact(R)) {
                to_rows(columns, set.as_chunks_mut::<R>().0, start);
            }
        }
    }
}

// These two move the block of rows at `start`. With `N` known, LLVM turns them into shuffles.

#[inline(never)]
fn to_columns<T: Float, const N: usize>(rows: &[[T; N]], start: usize, columns: &mut [[T; ROWS]]) {
    let rows = &rows[start..];
    dispatch!(_simd => {
        let (rows, columns) = (&rows[..rows.len().min(ROWS)], &mut columns[..N]);
        for (at, row) in rows.iter().enumerate() {
            for (column, &value) in columns.iter_mut().zip(row) {
                column[at] = value;
            }
        }
    });
}

#[inline(never)]
fn to_rows<T: Float, const N: usize>(columns: &[[T; ROWS]], rows: &mut [[T; N]], start: usize) {
    let rows = &mut rows[start..];
    dispatch!(_simd => {
        let (len, columns) = (rows.len().min(ROWS), &columns[..N]);
        for (at, row) in rows[..len].iter_mut().enumerate() {
            for (value, column) in row.iter_mut().zip(columns) {
                *value = column[at];
            }
        }
    });
}
