//! `x` as the solvers read it. Its dtype and layout are chosen once, behind [`Design`].

mod blocks;
mod gram;
mod lines;
mod narrow;

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, s};
use punchcut::prelude::*;

pub(super) use blocks::Design;
pub(super) use gram::{PANEL_ROWS, Panel, gram_side};
pub(super) use lines::{Layout, Line, Lines, is_by_columns, transposed};

use crate::model::{AnyMatrix, Error, Matrix, Monitor, check_room};
use lines::Dense;
use narrow::{MAX_FEATURES, Narrow};

impl<'a> AnyMatrix<'a> {
    /// Copies `x` unless its rows are contiguous.
    fn by_rows(self) -> Result<Box<dyn Design + 'a>, Error> {
        Ok(match self {
            Self::F32(x) => Box::new(Lines::new(x)?),
            Self::F64(x) => Box::new(Lines::new(x)?),
        })
    }

    /// The rows, for many passes with one raw prediction a row if `is_scalar`. Short ones are then
    /// read by columns, which are copied unless they are contiguous.
    pub(super) fn for_passes(self, is_scalar: bool) -> Result<Box<dyn Design + 'a>, Error> {
        match self {
            Self::F32(Matrix::Dense(x)) if is_scalar && x.ncols() <= MAX_FEATURES => {
                Ok(Box::new(Narrow(Dense::new(x.reversed_axes())?)))
            }
            Self::F64(Matrix::Dense(x)) if is_scalar && x.ncols() <= MAX_FEATURES => {
                Ok(Box::new(Narrow(Dense::new(x.reversed_axes())?)))
            }
            _ => self.by_rows(),
        }
    }

    /// The transpose, if that is what can be read without a copy.
    fn by_own_columns(self) -> Option<Result<Box<dyn Design + 'a>, Error>> {
        match self {
            Self::F32(x) => is_by_columns(x).then(|| Self::F32(transposed(x)).by_rows()),
            Self::F64(x) => is_by_columns(x).then(|| Self::F64(transposed(x)).by_rows()),
        }
    }

    /// `x · coefᵀ + intercept`, for parameters with the intercept last.
    pub(super) fn raw_predictions(
        self,
        parameters: ArrayView2<'_, f64>,
    ) -> Result<Array2<f64>, Error> {
        let monitor = Monitor::watching();
        let (outputs, coef) = (parameters.nrows(), parameters.slice(s![.., ..-1]));
        let mut raw = if let Some(columns) = self.by_own_columns().transpose()? {
            check_room::<f64>("the predictions", &[outputs, 2 * columns.len() + columns.count()])?;
            let (rows, factors): (_, Vec<f64>) =
                (columns.len(), coef.t().iter().copied().collect());
            let work = columns.entries() * outputs;
            let sums = add_up(columns.count(), work, outputs * rows, &monitor, &|range, sums| {
                let factors = &factors[range.start * outputs..range.end * outputs];
                columns.add_multiples(range, factors, sums);
            })?;
            let by_output = Array2::from_shape_vec((outputs, rows), sums).expect("the length fits");
            by_output.t().as_standard_layout().into_owned()
        } else {
            const BLOCK: usize = 256;
            let (rows, parameters) = (self.by_rows()?, parameters.as_standard_layout());
            let vectors = parameters.as_slice().expect("the layout is standard");
            check_room::<f64>("the predictions", &[rows.count(), outputs])?;
            let mut raw = vec![0.0; rows.count() * outputs];
            let cost = (BLOCK * outputs) as f64
                * (3.0 + 0.3 * (rows.entries() / rows.count().max(1)) as f64);
            prange(raw.par_chunks_mut(BLOCK * outputs)).enumerate().cost(cost).try_for_each(
                |(at, raw)| {
                    rows.products(at * BLOCK..at * BLOCK + raw.len() / outputs, vectors, raw);
                    monitor.poll_at(at, cost)
                },
            )?;
            Array2::from_shape_vec((rows.count(), outputs), raw).expect("the length fits")
        };
        add_intercepts(
            raw.as_slice_mut().expect("the layout is standard"),
            parameters.slice(s![.., -1]),
        );
        Ok(raw)
    }
}

/// Adds each output's intercept to raw predictions that lie row after row.
pub(super) fn add_intercepts(raw: &mut [f64], intercepts: ArrayView1<'_, f64>) {
    if let (1, Some(&intercept)) = (intercepts.len(), intercepts.first()) {
        return raw.iter_mut().for_each(|raw| *raw += intercept);
    }
    for (output, intercept) in intercepts.iter().enumerate() {
        raw.iter_mut().skip(output).step_by(intercepts.len()).for_each(|raw| *raw += intercept);
    }
}

type AddPiece<'a> = dyn Fn(Range<usize>, &mut [f64]) + Sync + 'a;

/// Cuts `0..lines` into pieces, lets `add` add each to `size` zeros, and adds those up in order.
/// The pieces depend on the `work` (in multiplications) and not on the threads, so the bits do not.
pub(super) fn add_up(
    lines: usize,
    work: usize,
    size: usize,
    monitor: &Monitor,
    add: &AddPiece<'_>,
) -> Result<Vec<f64>, Error> {
    /// The work between two polls.
    const STRETCH: usize = 1 << 28;
    let affordable = ((1 << 21) / size.max(1)).clamp(4, 64);
    let pieces = 1 << (work / (8 * size + 100_000)).min(affordable).min(lines).max(1).ilog2();
    check_room::<f64>("the sums over the rows", &[pieces, size])?;
    let stretch = lines.div_ceil(work.div_ceil(STRETCH).max(1)).max(1);
    let sums = prange(0..pieces).cost(0.3 * (work / pieces) as f64).map(|piece: usize| {
        let mut sums = vec![0.0; size];
        for run in runs(lines * piece / pieces..lines * (piece + 1) / pieces, stretch) {
            monitor.poll()?;
            add(run, &mut sums);
        }
        Ok(sums)
    });
    let total = sums.into_iter().reduce(|total: Result<Vec<f64>, Error>, sums| {
        let mut total = total?;
        total.iter_mut().zip(sums?).for_each(|(total, sum)| *total += sum);
        monitor.poll().map(|()| total)
    });
    total.expect("there is a piece")
}

/// `range` in runs of at most `len`.
pub(super) fn runs(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}
