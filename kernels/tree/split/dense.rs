//! The partitioner of dense data.

use ndarray::ArrayView2;
use punchcut::prelude::*;
use punchcut::simd::{Float, dispatch};

use super::partitioner::{Column, Division, Gather, NodeRows, Partitioner, Pick, Span};
use super::partitioner::{between, drawn_threshold, side};
use super::presorted::Presorted;
use super::sort::{Entry, extremes, position};
use crate::tree::Split;

enum Storage<F> {
    /// The entries of each feature, in order.
    Sorted(Vec<Entry>),
    /// The values of each feature, for nodes that look at few of them or need no order.
    Columns(Vec<F>),
}

pub(crate) struct Dense<'a, F> {
    x: ArrayView2<'a, F>,
    storage: Storage<F>,
}

impl<'a, F: Float> Dense<'a, F> {
    pub(super) fn new(x: ArrayView2<'a, F>, presorts: bool) -> Self {
        let rows = x.nrows();
        if !presorts {
            const BAND: usize = 16;
            let mut values = vec![F::from_f64(0.0); x.len()];
            let bands = prange(values.par_chunks_mut(BAND * rows)).enumerate();
            bands.cost(2.0 * (BAND * rows) as f64).for_each(|(band, columns)| {
                for (row, source) in x.rows().into_iter().enumerate() {
                    for (offset, column) in columns.chunks_exact_mut(rows).enumerate() {
                        column[row] = source[band * BAND + offset];
                    }
                }
            });
            return Self { x, storage: Storage::Columns(values) };
        }
        let mut entries = vec![0; x.len()];
        let columns = prange(entries.par_chunks_mut(rows)).enumerate().cost(10.0 * rows as f64);
        columns.scratch(Gather::default).for_each(|gather, (feature, entries)| {
            gather.values.resize(rows, 0.0);
            ndarray::aview_mut1(&mut gather.values)
                .zip_mut_with(&x.column(feature), |value, &source| *value = source.into());
            gather.sorter.sort(&gather.values, entries);
        });
        Self { x, storage: Storage::Sorted(entries) }
    }

    pub(super) fn value(&self, row: usize, feature: usize) -> f64 {
        self.x[(row, feature)].into()
    }

    fn values<'v>(&self, all: &'v [F], feature: usize) -> &'v [F] {
        &all[feature * self.x.nrows()..][..self.x.nrows()]
    }
}

impl Gather {
    /// The column of the gathered values: sorted, or cut at a drawn threshold.
    pub(super) fn column(&mut self, draw: Option<f64>) -> Column<'_> {
        let Self { values, entries, sorter, .. } = self;
        let Some(draw) = draw else {
            entries.resize(values.len(), 0);
            sorter.sort(values, entries);
            return Column::whole(entries);
        };
        let (least, most, has_missing) = dispatch!(simd => {
            let (least, most) = extremes(simd, values);
            let mut has_missing = false;
            for value in values.iter() {
                has_missing |= value.is_nan();
            }
            (least, most, has_missing)
        });
        let threshold = drawn_threshold(least, most, draw);
        entries.resize(values.len() + 1, 0);
        let low =
            if least < most { select(values, entries, |value| value <= threshold) } else { 0 };
        let (low, rest) = entries.split_at_mut(low);
        let missing = if has_missing { select(values, rest, f64::is_nan) } else { 0 };
        Column { low, high: &[], missing: &rest[..missing], threshold: Some(threshold) }
    }
}

/// Writes the positions of the values that are kept, and counts them.
#[inline]
fn select(values: &[f64], entries: &mut [Entry], keeps: impl Fn(f64) -> bool) -> usize {
    let mut kept = 0;
    for (position, &value) in values.iter().enumerate() {
        entries[kept] = position as Entry;
        kept += usize::from(keeps(value));
    }
    kept
}

impl<F: Float> Partitioner for Dense<'_, F> {
    type State = Presorted;

    fn start(&self, state: &mut Presorted, rows: &[u32], threads: usize) -> Span {
        if let Storage::Sorted(all) = &self.storage {
            state.start(all, self.x.nrows(), rows, threads);
        }
        Span { range: 0..rows.len(), columns: None }
    }

    #[inline]
    fn column<'a>(
        &self,
        state: &'a Presorted,
        node: NodeRows<'_>,
        pick: Pick,
        gather: &'a mut Gather,
    ) -> Column<'a> {
        let Storage::Columns(all) = &self.storage else {
            return Column::whole(&state.column(pick.feature)[node.span.range.clone()]);
        };
        let values = self.values(all, pick.feature);
        gather.values.clear();
        gather.values.extend(node.rows.iter().map(|&row| -> f64 { values[row as usize].into() }));
        gather.column(pick.draw)
    }

    fn threshold(&self, feature: usize, neighbours: [Option<u32>; 2]) -> f64 {
        let [lower, upper] = neighbours
            .map(|row| self.value(row.expect("a dense column lists every row") as usize, feature));
        between(lower, upper)
    }

    fn sides(&self, state: &Presorted, node: NodeRows<'_>, split: &Split, sides: &mut [u32]) {
        if let Storage::Columns(all) = &self.storage {
            let values = self.values(all, split.feature);
            for (goes, &row) in sides.iter_mut().zip(node.rows) {
                *goes = side(values[row as usize].into(), split);
            }
            return;
        }
        let column = Column::whole(&state.column(split.feature)[node.span.range.clone()]);
        let missing = if split.missing_go_to_left { column.missing } else { &[] };
        sides.fill(1);
        for &entry in column.low[..split.left_samples - missing.len()].iter().chain(missing) {
            sides[position(entry)] = 0;
        }
    }

    fn divide(&self, state: &mut Presorted, division: Division<'_>) {
        if let Storage::Sorted(_) = self.storage {
            state.divide(division);
        }
    }
}
