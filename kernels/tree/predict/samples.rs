//! The rows to predict, in the forms that the predictor reads.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, s};
use punchcut::simd::Float;
use serde::{Deserialize, Serialize};
use sprs::{CsMatViewI, SpIndex};

use crate::model::{Error, Matrix, check_room};

/// The non-zeros of a sparse matrix, row after row.
pub(crate) struct SparseRows<F> {
    pub(crate) columns: usize,
    starts: Vec<usize>,
    cells: Vec<(u32, F)>,
}

impl<F: Float> SparseRows<F> {
    fn new<I: SpIndex>(x: CsMatViewI<'_, F, I>) -> Self {
        if x.is_csr() {
            let (bounds, indices, values) = (x.proper_indptr(), x.indices(), x.data());
            if !values.iter().fold(false, |has_zero, &value| has_zero | (value.into() == 0.0)) {
                let cells =
                    indices.iter().zip(values).map(|(at, &value)| (at.index() as u32, value));
                let starts = bounds.iter().map(|start| start.index()).collect();
                return Self { columns: x.cols(), starts, cells: cells.collect() };
            }
        }
        let stored = || x.iter().filter(|&(&value, _)| value.into() != 0.0);
        let mut starts = vec![0; x.rows() + 2];
        stored().for_each(|(_, (row, _))| starts[row.index() + 2] += 1);
        for row in 2..starts.len() {
            starts[row] += starts[row - 1];
        }
        let mut cells = vec![(0, F::from_f64(0.0)); starts[x.rows() + 1]];
        for (&value, (row, column)) in stored() {
            cells[starts[row.index() + 1]] = (column.index() as u32, value);
            starts[row.index() + 1] += 1;
        }
        starts.pop();
        Self { columns: x.cols(), starts, cells }
    }

    pub(crate) fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn row(&self, row: usize) -> &[(u32, F)] {
        &self.cells[self.starts[row]..self.starts[row + 1]]
    }

    /// Calls `body` with `row` in dense form. `zeros` is that long, and holds zeros again afterwards.
    #[inline]
    pub(super) fn with_row(&self, row: usize, zeros: &mut [F], body: impl FnOnce(&[F])) {
        self.row(row).iter().for_each(|&(at, value)| zeros[at as usize] = value);
        body(zeros);
        self.row(row).iter().for_each(|&(at, _)| zeros[at as usize] = F::default());
    }

    pub(crate) fn value(&self, row: usize, feature: usize) -> f64 {
        let cells = self.row(row);
        let found = cells.binary_search_by_key(&(feature as u32), |cell| cell.0);
        found.map_or(0.0, |index| cells[index].1.into())
    }
}

/// The known values of one categorical feature, ascending. Trees see their indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Categories {
    pub(crate) feature: usize,
    pub(crate) values: Vec<f64>,
}

impl Categories {
    /// The index of `value`, or NaN if it is not known.
    #[inline]
    pub(crate) fn code(&self, value: f64) -> f64 {
        // Most categories are already numbered from 0.
        let guess = usize::from(super::small_integer(value));
        let index = match self.values.get(guess) {
            Some(&known) if known == value => guess,
            _ => self.values.partition_point(|&known| known < value),
        };
        if self.values.get(index) == Some(&value) { index as f64 } else { f64::NAN }
    }
}

pub(crate) enum Samples<'a, F> {
    Dense(ArrayView2<'a, F>),
    Sparse(SparseRows<F>),
}

impl<'a, F: Float> Samples<'a, F> {
    pub(crate) fn new(x: Matrix<'a, F>) -> Result<Self, Error> {
        if !matches!(x, Matrix::Dense(_)) {
            check_room::<(u32, F)>("a copy of x", &[x.stored() + x.rows()])?;
        }
        Ok(match x {
            Matrix::Dense(x) => Self::Dense(x),
            Matrix::Sparse32(x) => Self::Sparse(SparseRows::new(x)),
            Matrix::Sparse64(x) => Self::Sparse(SparseRows::new(x)),
        })
    }

    /// Calls `body` with `rows` as a dense block, row after row, and categories as their codes.
    /// `buffer` is for this method alone: for sparse rows it holds zeros between calls.
    pub(super) fn with_block<R>(
        &self,
        rows: Range<usize>,
        categories: &[Categories],
        buffer: &mut Vec<F>,
        body: impl FnOnce(&[F]) -> R,
    ) -> R {
        let zero = F::from_f64(0.0);
        let columns = match self {
            Self::Dense(x) => {
                let block = x.slice(s![rows.clone(), ..]);
                if let Some(block) = block.as_slice().filter(|_| categories.is_empty()) {
                    return body(block);
                }
                buffer.resize(block.len(), zero);
                ArrayViewMut2::from_shape(block.dim(), buffer)
                    .expect("the length fits")
                    .assign(&block);
                x.ncols()
            }
            Self::Sparse(x) => {
                buffer.resize(rows.len() * x.columns, zero);
                for (dense, row) in buffer.chunks_exact_mut(x.columns).zip(rows.clone()) {
                    x.row(row).iter().for_each(|&(at, value)| dense[at as usize] = value);
                }
                x.columns
            }
        };
        for known in categories {
            for value in buffer[known.feature..].iter_mut().step_by(columns) {
                *value = F::from_f64(known.code((*value).into()));
            }
        }
        let result = body(buffer);
        if let Self::Sparse(x) = self {
            for (dense, row) in buffer.chunks_exact_mut(columns).zip(rows) {
                x.row(row).iter().for_each(|&(at, _)| dense[at as usize] = zero);
                categories.iter().for_each(|known| dense[known.feature] = zero);
            }
        }
        result
    }
}
