//! A matrix as contiguous lines: its rows, or the rows of its transpose.

use std::borrow::Cow;

use ndarray::{ArrayView2, CowArray, Ix2};
use punchcut::simd::{Float, prefetch};
use sprs::CsMatViewI;

use crate::model::layout::{by_rows, has_contiguous_rows};
use crate::model::{Error, Matrix, SparseIndex, check_room};

#[derive(Clone, Copy)]
pub(in crate::linear) enum Line<'a, F, I> {
    Dense(&'a [F]),
    Sparse(&'a [I], &'a [F]),
}

impl<'a, F, I> Line<'a, F, I> {
    #[inline(always)]
    pub(in crate::linear) fn values(self) -> &'a [F] {
        let (Self::Dense(values) | Self::Sparse(_, values)) = self;
        values
    }
}

/// One way to store lines. A loop that is generic over it has no branch on [`Line`].
pub(in crate::linear) trait Layout<F>: Sync {
    type Index: SparseIndex;

    fn line(&self, at: usize) -> Line<'_, F, Self::Index>;

    /// Asks the cache for what says where a line is.
    #[inline(always)]
    fn prefetch_bounds(&self, _at: usize) {}

    /// Asks for a line's first bytes, which looks up its pages.
    #[inline(always)]
    fn prefetch_pages(&self, at: usize) {
        let line = self.line(at);
        if let Line::Sparse(indices, _) = line {
            prefetch(indices.as_ptr());
        }
        prefetch(line.values().as_ptr());
    }

    /// Asks the cache for the start of a line; the hardware follows a long one by itself.
    #[inline(always)]
    fn prefetch(&self, at: usize) {
        #[inline(always)]
        fn start<T>(values: &[T]) {
            let (start, bytes) = (values.as_ptr().cast::<u8>(), size_of_val(values).min(2048));
            // The number of requests does not depend on the address, which could not be guessed.
            for offset in [0, bytes.min(64), bytes.saturating_sub(1)] {
                prefetch(start.wrapping_add(offset));
            }
            let mut offset = 128;
            while offset < bytes {
                prefetch(start.wrapping_add(offset));
                offset += 64;
            }
        }
        let line = self.line(at);
        if let Line::Sparse(indices, _) = line {
            start(indices);
        }
        start(line.values());
    }
}

/// Each row is contiguous.
pub(in crate::linear) struct Dense<'a, F>(pub(super) CowArray<'a, F, Ix2>);

impl<'a, F: Float> Dense<'a, F> {
    pub(super) fn new(x: ArrayView2<'a, F>) -> Result<Self, Error> {
        by_rows(x).map(Self)
    }

    #[inline(always)]
    pub(super) fn values(&self, at: usize) -> &[F] {
        assert!(at < self.0.nrows());
        let start = self.0.as_ptr().wrapping_offset(at as isize * self.0.strides()[0]);
        // SAFETY: row `at` exists, and `new` has made each row contiguous. `ndarray` would
        // find that out again for each row, which takes as long as a short row's product.
        unsafe { std::slice::from_raw_parts(start, self.0.ncols()) }
    }
}

impl<F: Float> Layout<F> for Dense<'_, F> {
    type Index = u32;

    #[inline(always)]
    fn line(&self, at: usize) -> Line<'_, F, u32> {
        Line::Dense(self.values(at))
    }
}

pub(in crate::linear) struct Sparse<'a, F: Clone, I: Clone> {
    starts: Cow<'a, [I]>,
    indices: Cow<'a, [I]>,
    values: Cow<'a, [F]>,
    len: usize,
}

impl<'a, F: Float, I: SparseIndex> Sparse<'a, F, I> {
    fn new(x: CsMatViewI<'a, F, I>) -> Result<Self, Error> {
        let len = x.cols();
        Ok(if x.is_csr() {
            let (starts, indices, values) = x.into_raw_storage();
            Self { starts: starts.into(), indices: indices.into(), values: values.into(), len }
        } else {
            check_room::<(I, F)>("a copy of x", &[x.nnz() + x.rows()])?;
            let (starts, indices, values) = x.to_other_storage().into_raw_storage();
            Self { starts: starts.into(), indices: indices.into(), values: values.into(), len }
        })
    }

    #[inline(always)]
    pub(super) fn entries(&self, at: usize) -> (&[I], &[F]) {
        // The starts of a slice of a larger matrix do not begin at 0.
        let first = self.starts[0].column();
        // punchcut: allow(bounds-check) once a line
        let range = self.starts[at].column() - first..self.starts[at + 1].column() - first;
        // punchcut: allow(bounds-check) once a line
        (&self.indices[range.clone()], &self.values[range])
    }

    fn shape(&self) -> [usize; 3] {
        [self.starts.len() - 1, self.len, self.values.len()]
    }
}

impl<F: Float, I: SparseIndex> Layout<F> for Sparse<'_, F, I> {
    type Index = I;

    #[inline(always)]
    fn line(&self, at: usize) -> Line<'_, F, I> {
        let (indices, values) = self.entries(at);
        Line::Sparse(indices, values)
    }

    #[inline(always)]
    fn prefetch_bounds(&self, at: usize) {
        prefetch(self.starts.as_ptr().wrapping_add(at));
    }
}

pub(in crate::linear) enum Lines<'a, F: Clone> {
    Dense(Dense<'a, F>),
    Sparse32(Sparse<'a, F, u32>),
    Sparse64(Sparse<'a, F, u64>),
}

impl<'a, F: Float> Lines<'a, F> {
    /// The rows of `x`, copied only if they are not contiguous.
    pub(in crate::linear) fn new(x: Matrix<'a, F>) -> Result<Self, Error> {
        match x {
            Matrix::Dense(x) => Dense::new(x).map(Self::Dense),
            Matrix::Sparse32(x) => Sparse::new(x).map(Self::Sparse32),
            Matrix::Sparse64(x) => Sparse::new(x).map(Self::Sparse64),
        }
    }

    /// The number of lines, their length, and the values stored.
    pub(in crate::linear) fn shape(&self) -> [usize; 3] {
        match self {
            Self::Dense(x) => [x.0.nrows(), x.0.ncols(), x.0.len()],
            Self::Sparse32(x) => x.shape(),
            Self::Sparse64(x) => x.shape(),
        }
    }
}

/// Whether only the columns of `x` can be read without a copy.
pub(in crate::linear) fn is_by_columns<F>(x: Matrix<'_, F>) -> bool {
    match x {
        Matrix::Dense(x) => !has_contiguous_rows(x.view()) && has_contiguous_rows(x.t()),
        Matrix::Sparse32(x) => x.is_csc(),
        Matrix::Sparse64(x) => x.is_csc(),
    }
}

pub(in crate::linear) fn transposed<F>(x: Matrix<'_, F>) -> Matrix<'_, F> {
    match x {
        Matrix::Dense(x) => Matrix::Dense(x.reversed_axes()),
        Matrix::Sparse32(x) => Matrix::Sparse32(x.transpose_into()),
        Matrix::Sparse64(x) => Matrix::Sparse64(x.transpose_into()),
    }
}
