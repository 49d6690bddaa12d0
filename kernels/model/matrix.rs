//! The samples that a model reads: dense in any layout, or sparse.

use ndarray::{ArrayBase, ArrayView2, Data, Ix2};
use punchcut::simd::{Float, dispatch};
use sprs::{CompressedStorage, CsMatI, CsMatViewI, SpIndex};

use super::{Error, Missing, assert_all_finite, ensure};
use crate::weight_vector::ColumnIndex;

/// A borrowed matrix with a row for each sample. It is made with `From`.
#[derive(Clone, Copy, Debug)]
pub enum Matrix<'a, F> {
    /// In any layout.
    Dense(ArrayView2<'a, F>),
    /// CSR or CSC, with 32-bit indices.
    Sparse32(CsMatViewI<'a, F, u32>),
    /// CSR or CSC, with 64-bit indices.
    Sparse64(CsMatViewI<'a, F, u64>),
}

/// A [`Matrix`] of either dtype. Stamp over it with `#[fused(M in AnyMatrix, dispatch)]`.
#[derive(Clone, Copy, Debug, punchcut::Fused)]
pub enum AnyMatrix<'a> {
    /// Of `f32`.
    F32(crate::model::Matrix<'a, f32>),
    /// Of `f64`.
    F64(crate::model::Matrix<'a, f64>),
}

/// The dtype of a model's samples: `f32` or `f64`. Neither is rounded to the other.
pub trait Real: Float {
    /// Hides the dtype, so that a model's loops are compiled once, in this crate.
    fn erase(x: Matrix<'_, Self>) -> AnyMatrix<'_>;
}

#[punchcut::fused(F in crate::types::Real)]
impl Real for F {
    fn erase(x: Matrix<'_, F>) -> AnyMatrix<'_> {
        x.into()
    }
}

/// The index type of a sparse matrix: a 32- or 64-bit integer, signed or not.
pub trait SparseIndex: SpIndex + ColumnIndex + bytemuck::Pod {}

#[punchcut::fused(I in [i32, u32, i64, u64, usize])]
impl SparseIndex for I {}

/// Whether each of `lines` has ascending indices below `len`. `sprs` checks line by line, which
/// takes as long as a product with the matrix; here indices are compared in one flat pass.
fn is_well_formed<I: SparseIndex>(
    (lines, len): (usize, usize),
    indptr: &[I],
    indices: &[I],
) -> bool {
    let ends =
        indptr.first().zip(indptr.last()).map(|(first, last)| (first.column(), last.column()));
    if lines.max(len) >= i32::MAX as usize
        || indptr.len() != lines + 1
        || ends != Some((0, indices.len()))
        || !indptr.is_sorted()
    {
        return false;
    }
    let (falls, largest) = dispatch!(_simd => {
        let (mut falls, mut largest) = (0, indices.first().copied().unwrap_or_default());
        for (&before, &index) in indices.iter().zip(indices.get(1..).unwrap_or_default()) {
            (falls, largest) = (falls + usize::from(before >= index), largest.max(index));
        }
        (falls, largest)
    });
    // An index may fall only where a line begins.
    let bounds = indptr.windows(2).map(|bounds| (bounds[0].column(), bounds[1].column()));
    let starts = bounds.filter(|&(start, end)| 0 < start && start < end);
    let allowed: usize = starts.map(|(at, _)| usize::from(indices[at - 1] >= indices[at])).sum();
    falls == allowed && largest.column() < len
}

impl<'a, F: Float> Matrix<'a, F> {
    /// A sparse matrix from its three arrays, without a copy.
    ///
    /// # Errors
    /// If they are malformed: of the wrong lengths, out of range, unsorted or with duplicates.
    pub fn sparse<I: SparseIndex>(
        storage: CompressedStorage,
        shape: (usize, usize),
        indptr: &'a [I],
        indices: &'a [I],
        values: &'a [F],
    ) -> Result<Self, Error> {
        fn view<'a, F, I: SparseIndex, J: SparseIndex>(
            storage: CompressedStorage,
            shape: (usize, usize),
            indptr: &'a [I],
            indices: &'a [I],
            values: &'a [F],
        ) -> Result<CsMatViewI<'a, F, J>, Error> {
            // As unsigned, a negative index is out of range.
            let (indptr, indices) = (bytemuck::cast_slice(indptr), bytemuck::cast_slice(indices));
            let sides = if storage == CompressedStorage::CSR { shape } else { (shape.1, shape.0) };
            if values.len() == indices.len() && is_well_formed::<J>(sides, indptr, indices) {
                // SAFETY: that is all that `try_new` checks.
                return Ok(unsafe {
                    CsMatViewI::new_unchecked(storage, shape, indptr, indices, values)
                });
            }
            let view = match storage {
                CompressedStorage::CSR => CsMatViewI::try_new(shape, indptr, indices, values),
                CompressedStorage::CSC => CsMatViewI::try_new_csc(shape, indptr, indices, values),
            };
            view.map_err(|(.., error)| {
                Error::argument(
                    "x",
                    format_args!("malformed ({error})"),
                    "a sparse matrix with sorted, distinct indices in range",
                )
            })
        }
        if size_of::<I>() == 4 {
            view(storage, shape, indptr, indices, values).map(Self::Sparse32)
        } else {
            view(storage, shape, indptr, indices, values).map(Self::Sparse64)
        }
    }

    /// The number of samples.
    pub fn rows(&self) -> usize {
        self.shape().0
    }

    /// The number of features.
    pub fn columns(&self) -> usize {
        self.shape().1
    }

    fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(x) => x.dim(),
            Self::Sparse32(x) => x.shape(),
            Self::Sparse64(x) => x.shape(),
        }
    }

    /// The checks of every `fit`: at least one row and one column, and finite values.
    ///
    /// # Errors
    /// If one fails.
    pub fn check_for_fit(&self, missing: Missing) -> Result<(), Error> {
        self.check_not_empty()?;
        self.check_finite(missing)
    }

    pub(crate) fn check_not_empty(&self) -> Result<(), Error> {
        ensure(
            self.rows() > 0 && self.columns() > 0,
            "x",
            format_args!("of shape {:?}", self.shape()),
            "at least one row and one column",
        )
    }

    /// The number of values that it stores.
    pub fn stored(&self) -> usize {
        match self {
            Self::Dense(x) => x.len(),
            Self::Sparse32(x) => x.nnz(),
            Self::Sparse64(x) => x.nnz(),
        }
    }

    /// The checks of every prediction: as many features as the model has, and finite values.
    ///
    /// # Errors
    /// If one fails.
    pub fn check_for_prediction(&self, features: usize, missing: Missing) -> Result<(), Error> {
        self.check_features(features)?;
        self.check_finite(missing)
    }

    pub(crate) fn check_features(&self, features: usize) -> Result<(), Error> {
        ensure(
            self.columns() == features,
            "x",
            format_args!("of shape {:?}", self.shape()),
            format_args!("{features} columns, as in the fit"),
        )
    }

    pub(crate) fn check_finite(&self, missing: Missing) -> Result<(), Error> {
        fn sparse<F: Float, I: SpIndex>(
            x: &CsMatViewI<'_, F, I>,
            missing: Missing,
        ) -> Result<(), Error> {
            if !missing.refuses_any(x.data()) {
                return Ok(());
            }
            x.iter().try_for_each(|(&value, (row, column))| {
                missing.check("x", &[row.index(), column.index()], value)
            })
        }
        match self {
            Self::Dense(x) => assert_all_finite("x", x.view(), missing),
            Self::Sparse32(x) => sparse(x, missing),
            Self::Sparse64(x) => sparse(x, missing),
        }
    }
}

impl<'a, F> From<ArrayView2<'a, F>> for Matrix<'a, F> {
    fn from(x: ArrayView2<'a, F>) -> Self {
        Self::Dense(x)
    }
}

impl<'a, F, S: Data<Elem = F>> From<&'a ArrayBase<S, Ix2>> for Matrix<'a, F> {
    fn from(x: &'a ArrayBase<S, Ix2>) -> Self {
        Self::Dense(x.view())
    }
}

impl<'a, F: Float, I: SparseIndex> From<CsMatViewI<'a, F, I>> for Matrix<'a, F> {
    fn from(x: CsMatViewI<'a, F, I>) -> Self {
        let (storage, shape) = (x.storage(), x.shape());
        let (indptr, indices, values) = x.into_raw_storage();
        Self::sparse(storage, shape, indptr, indices, values)
            .expect("sprs has checked the structure")
    }
}

impl<'a, F: Float, I: SparseIndex> From<&'a CsMatI<F, I>> for Matrix<'a, F> {
    fn from(x: &'a CsMatI<F, I>) -> Self {
        x.view().into()
    }
}
