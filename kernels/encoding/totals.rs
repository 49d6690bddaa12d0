//! The loops over rows, stamped for each dtype of codes and of targets.

use std::hint::select_unpredictable;
use std::ops::Add;

use ndarray::{ArrayView1, ArrayView2, ArrayViewMut2};
use punchcut::prelude::*;

use crate::model::{Error, Monitor};

types! {
    Codes = [u8, u16, u32, i8, i16, i32, i64];
    Targets = [f32, f64, u32, i64];
}

/// The count of some targets, and the sums of their offsets from a pivot and of the offsets' squares.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub(super) count: f64,
    /// One of these targets, so that no other target, however large, costs them digits.
    pivot: f64,
    sum: f64,
    squares: f64,
}

impl Add for Totals {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let pivot = select_unpredictable(self.count > 0.0, self.pivot, other.pivot);
        let shift = other.pivot - pivot;
        let sum = other.sum + other.count * shift;
        Self {
            count: self.count + other.count,
            pivot,
            sum: self.sum + sum,
            squares: self.squares + other.squares + shift * (other.sum + sum),
        }
    }
}

impl Totals {
    pub(super) fn mean(self) -> f64 {
        self.pivot + self.sum / self.count
    }

    pub(super) fn variance(self) -> f64 {
        (self.squares / self.count - (self.sum / self.count).powi(2)).max(0.0)
    }
}

/// How a target becomes a number whose square is in the range of a float.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Value { scale: f64 },
    IsClass(f64),
}

/// The totals of each fold and category. Each fold has one more, for its unseen categories.
#[fused(C in Codes, Y in Targets, dispatch)]
pub(super) fn add_up(
    codes: ArrayView1<'_, C>,
    y: &[Y],
    reading: Reading,
    folds: &[u32],
    [fold_count, categories]: [usize; 2],
) -> Vec<Totals> {
    let mut totals = vec![Totals::default(); fold_count * (categories + 1)];
    for ((&code, &y), &fold) in codes.iter().zip(y).zip(folds) {
        let value = match reading {
            Reading::Value { scale } => y as f64 * scale,
            Reading::IsClass(class) => f64::from(y as f64 == class),
        };
        // punchcut: allow(bounds-check) a scatter
        let cell = &mut totals[fold as usize * (categories + 1) + (code as usize).min(categories)];
        if cell.count == 0.0 {
            cell.pivot = value;
        }
        let offset = value - cell.pivot;
        (cell.count, cell.sum, cell.squares) =
            (cell.count + 1.0, cell.sum + offset, cell.squares + offset * offset);
    }
    totals
}

/// One output column's encodings: for each fold, one a category and then one for the unseen.
pub(super) struct Table<'a> {
    pub(super) feature: usize,
    pub(super) categories: usize,
    pub(super) encodings: &'a [f64],
}

/// Looks up each code in the tables of its row's fold; without `folds` there is one.
#[fused(C in Codes, dispatch)]
pub(super) fn look_up(
    codes: ArrayView2<'_, C>,
    tables: &[Table<'_>],
    folds: &[u32],
    mut encoded: ArrayViewMut2<'_, f64>,
    monitor: &Monitor,
) -> Result<(), Error> {
    prange((encoded.outer_iter_mut(), codes.outer_iter()))
        .enumerate()
        .cost(3.0 * tables.len() as f64)
        .try_for_each(|(row, (mut encoded, codes))| {
            let fold = folds.get(row).map_or(0, |&fold| fold as usize);
            for (encoded, &Table { feature, categories, encodings }) in
                encoded.iter_mut().zip(tables)
            {
                // punchcut: allow(bounds-check) a gather
                *encoded =
                    encodings[fold * (categories + 1) + (codes[feature] as usize).min(categories)];
            }
            if row % 256 == 255 { monitor.poll() } else { Ok(()) }
        })
}
