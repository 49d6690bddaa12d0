//! Checked samples of any dtype and storage, so that all code on them is compiled once.

use std::borrow::Cow;

use punchcut::simd::{Float, prefetch};
use serde::{Deserialize, Serialize};
use sprs::{CsMatViewI, SpIndex};

use super::frame::Frame;
use super::metric::Measure;
use super::rows::Rows;
use crate::Error;
use crate::model::{AnyMatrix, Matrix, Missing, Real, check_room, ensure};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Points<'a> {
    F32(Rows<'a, f32>),
    F64(Rows<'a, f64>),
    Sparse(SparseRows),
}

/// A column, and the value in it.
pub(crate) type Entry = (u32, f64);

/// Each row's entries, by ascending column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SparseRows {
    offsets: Vec<usize>,
    entries: Vec<Entry>,
    width: usize,
}

impl SparseRows {
    pub(super) fn new(
        rows: impl Iterator<Item = impl IntoIterator<Item = Entry>>,
        width: usize,
    ) -> Self {
        let mut all = Self { offsets: vec![0], entries: Vec::new(), width };
        for row in rows {
            all.entries.extend(row);
            all.offsets.push(all.entries.len());
        }
        all
    }

    fn of<F: Float, I: SpIndex>(x: CsMatViewI<'_, F, I>) -> Self {
        if x.is_csc() {
            return Self::of(x.to_other_storage().view());
        }
        let rows = x.outer_iterator().map(|row| {
            let (columns, values) = row.into_raw_storage();
            columns.iter().zip(values).map(|(column, &value)| (column.index() as u32, value.into()))
        });
        Self::new(rows, x.cols())
    }

    #[inline(always)]
    pub(crate) fn row(&self, index: usize) -> &[Entry] {
        // punchcut: allow(bounds-check) once a row
        &self.entries[self.offsets[index]..self.offsets[index + 1]]
    }

    fn is_valid(&self) -> bool {
        let is_row = |row: &[Entry]| {
            row.is_sorted_by(|a, b| a.0 < b.0)
                && row.iter().all(|entry| (entry.0 as usize) < self.width && entry.1.is_finite())
        };
        self.offsets.len() > 1
            && self
                .offsets
                .windows(2)
                .all(|ends| self.entries.get(ends[0]..ends[1]).is_some_and(is_row))
    }
}

impl<'a> Points<'a> {
    /// Checks `x` for a fit. A dense one is copied only if it is not in row-major order.
    pub(crate) fn for_fit<F: Real>(x: Matrix<'a, F>) -> Result<Self, Error> {
        x.check_for_fit(Missing::Refused)?;
        Self::of(F::erase(x), x.rows(), x.columns())
    }

    /// Checks `x` for a model of `width` features.
    pub(crate) fn for_prediction<F: Real>(x: Matrix<'a, F>, width: usize) -> Result<Self, Error> {
        x.check_for_prediction(width, Missing::Refused)?;
        Self::of(F::erase(x), x.rows(), width)
    }

    fn of(x: AnyMatrix<'a>, rows: usize, columns: usize) -> Result<Self, Error> {
        fn read<'a, F: Float>(
            x: Matrix<'a, F>,
            dense: fn(Rows<'a, F>) -> Points<'a>,
        ) -> Result<Points<'a>, Error> {
            match x {
                Matrix::Dense(x) if x.is_standard_layout() => {}
                Matrix::Dense(x) => check_room::<F>("a copy of x", x.shape())?,
                // The entries grow as they are read, and those of CSC are first put in order.
                _ => check_room::<[Entry; 3]>("a copy of x", &[x.stored() + x.rows()])?,
            }
            Ok(match x {
                Matrix::Dense(x) => dense(Rows::of(x)),
                Matrix::Sparse32(x) => Points::Sparse(SparseRows::of(x)),
                Matrix::Sparse64(x) => Points::Sparse(SparseRows::of(x)),
            })
        }
        let shape = format_args!("of shape {:?}", (rows, columns));
        ensure(rows.max(columns) < u32::MAX as usize, "x", shape, "each side below 2³²")?;
        match x {
            AnyMatrix::F32(x) => read(x, Self::F32),
            AnyMatrix::F64(x) => read(x, Self::F64),
        }
    }

    /// Whether it is as [`Self::for_fit`] makes it, which deserialising does not ensure.
    pub(super) fn is_valid(&self) -> bool {
        match self {
            Self::F32(rows) => rows.is_valid(),
            Self::F64(rows) => rows.is_valid(),
            Self::Sparse(rows) => rows.is_valid(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Sparse(rows) => rows.offsets.len() - 1,
            _ => self.stored() / self.width(),
        }
    }

    pub(crate) fn width(&self) -> usize {
        match self {
            Self::F32(rows) => rows.width,
            Self::F64(rows) => rows.width,
            Self::Sparse(rows) => rows.width,
        }
    }

    /// How many values it holds.
    pub(crate) fn stored(&self) -> usize {
        match self {
            Self::F32(rows) => rows.values.len(),
            Self::F64(rows) => rows.values.len(),
            Self::Sparse(rows) => rows.entries.len(),
        }
    }

    /// The memory that a copy takes.
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::F32(rows) => size_of_val(&*rows.values),
            Self::F64(rows) => size_of_val(&*rows.values),
            Self::Sparse(rows) => size_of_val(&*rows.entries) + size_of_val(&*rows.offsets),
        }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self, Self::Sparse(_))
    }

    pub(crate) fn frame<M: Measure>(&self) -> Frame {
        match self {
            _ if M::IS_ANGULAR => Frame::unit(self.width()),
            Self::F32(rows) => Frame::of(rows),
            Self::F64(rows) => Frame::of(rows),
            Self::Sparse(rows) => Frame::of_sparse(rows, self.len(), rows.width),
        }
    }

    /// Asks for the start of a row that will be read soon.
    #[inline(always)]
    pub(crate) fn prefetch(&self, row: usize) {
        #[inline(always)]
        fn start_of<T>(row: &[T]) {
            let lines = (size_of_val(row) / 64 + 1).min(8);
            (0..lines).for_each(|line| prefetch(row.as_ptr().wrapping_byte_add(64 * line)));
        }
        match self {
            Self::F32(rows) => start_of(rows.row(row)),
            Self::F64(rows) => start_of(rows.row(row)),
            Self::Sparse(rows) => start_of(rows.row(row)),
        }
    }

    /// Every value of one row.
    pub(crate) fn dense(&self, row: usize) -> Cow<'_, [f64]> {
        match self {
            Self::F32(rows) => rows.widened(row).collect(),
            Self::F64(rows) => rows.row(row).into(),
            Self::Sparse(rows) => {
                let mut values = vec![0.0; rows.width];
                rows.row(row).iter().for_each(|&(column, value)| values[column as usize] = value);
                values.into()
            }
        }
    }

    /// The values of one row, perhaps without its zeros.
    pub(super) fn entries(&self, row: usize) -> Cow<'_, [Entry]> {
        match self {
            Self::Sparse(rows) => rows.row(row).into(),
            _ => {
                (0..).zip(self.dense(row).iter().copied()).filter(|entry| entry.1 != 0.0).collect()
            }
        }
    }

    /// A copy of some rows.
    pub(crate) fn select(&self, chosen: &[u32]) -> Points<'static> {
        match self {
            Self::F32(rows) => Points::F32(rows.select(chosen)),
            Self::F64(rows) => Points::F64(rows.select(chosen)),
            Self::Sparse(rows) => Points::Sparse(SparseRows::new(
                chosen.iter().map(|&row| rows.row(row as usize).iter().copied()),
                rows.width,
            )),
        }
    }

    pub(super) fn into_owned(self) -> Points<'static> {
        match self {
            Self::F32(rows) => Points::F32(rows.into_owned()),
            Self::F64(rows) => Points::F64(rows.into_owned()),
            Self::Sparse(rows) => Points::Sparse(rows),
        }
    }
}
