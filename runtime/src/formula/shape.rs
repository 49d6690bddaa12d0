//! The shape of an array argument.

use std::fmt;

use crate::Error;

/// Rows and columns. A one-dimensional array is one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The length of the first axis.
    pub rows: usize,
    /// The length of the second axis, or 1.
    pub columns: usize,
}

impl Shape {
    pub(super) const EMPTY: Self = Self { rows: 0, columns: 0 };

    /// The rows before `row`, and any others.
    pub(super) fn split_at(self, row: usize) -> [Self; 2] {
        [row.min(self.rows), self.rows.saturating_sub(row)].map(|rows| Self { rows, ..self })
    }

    #[inline(always)]
    pub(crate) fn column(rows: usize) -> Self {
        Self { rows, columns: 1 }
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.rows * self.columns
    }

    /// The shape of an array with these axes, if it has one or two.
    #[inline(always)]
    pub(super) fn of(axes: &[usize]) -> Option<Self> {
        match *axes {
            [rows] => Some(Self::column(rows)),
            [rows, columns] => Some(Self { rows, columns }),
            _ => None,
        }
    }

    /// Checks that the argument `name`, which has this shape, has the one that `source` calls for.
    #[inline(always)]
    pub(crate) fn expect(self, name: &str, expected: Self, source: &str) -> Result<(), Error> {
        if self == expected { Ok(()) } else { Err(self.mismatch(name, expected, source)) }
    }

    #[cold]
    fn mismatch(self, name: &str, expected: Self, source: &str) -> Error {
        Error::argument(
            name,
            format_args!("of shape {self}"),
            format_args!("shape {expected}, to match `{source}`"),
        )
    }

    #[cfg(feature = "python")]
    pub(crate) fn wrong_rank(name: &str, axes: &[usize]) -> Error {
        Error::argument(name, format_args!("{}-dimensional", axes.len()), "1 or 2 dimensions")
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.columns {
            1 => write!(f, "({},)", self.rows),
            columns => write!(f, "({}, {columns})", self.rows),
        }
    }
}

/// `Ix1` or `Ix2`.
pub trait Rank: ndarray::Dimension {}

impl Rank for ndarray::Ix1 {}
impl Rank for ndarray::Ix2 {}
