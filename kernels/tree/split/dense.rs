//! The partitioner of dense data.

use ndarray::ArrayView2;
use punchcut::prelude::*;
use punchcut::simd::fearless_simd::SimdBase;
use punchcut::simd::{Float, Lanes, Simd, SimdMask, Vector, dispatch};

use super::partitioner::{Column, Division, Gather, NodeRows, Partitioner, Pick, Span};
use super::partitioner::{between, drawn_threshold, side};
use super::presorted::Presorted;
use super::sort::{Entry, SLACK, extremes, position};
use crate::tree::Split;

/// A node is small if `x` has this many times its rows.
const SMALL_SHARE: usize = 32;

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

    /// The values of `feature` for a node of `rows` rows, and the step from row to row. A small node
    /// reads `x` itself, where one cache line serves many features, rather than the columns.
    #[inline]
    fn values<'v>(&'v self, columns: &'v [F], feature: usize, rows: usize) -> (&'v [F], usize) {
        match self.x.as_slice() {
            Some(x) if rows * SMALL_SHARE < self.x.nrows() => (&x[feature..], self.x.ncols()),
            _ => (&columns[feature * self.x.nrows()..], 1),
        }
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
        entries.resize(values.len() + SLACK, 0);
        let (threshold, low, has_missing) = dispatch!(simd => {
            let (least, most) = extremes(simd, values);
            let threshold = drawn_threshold(least, most, draw);
            let (low, has_missing) = select_up_to(simd, values, threshold, entries);
            (threshold, if least < most { low } else { 0 }, has_missing)
        });
        entries.truncate(low);
        if has_missing {
            entries.extend((0..).zip(values).filter(|(_, value)| value.is_nan()).map(|(at, _)| at));
        }
        let (low, missing) = entries.split_at(low);
        Column { low, high: &[], missing, threshold: Some(threshold) }
    }
}

/// Writes the positions of the values up to `threshold`. Returns how many there are, and whether
/// any value is NaN.
#[inline(always)]
fn select_up_to<S: Simd>(
    simd: S,
    values: &[f64],
    threshold: f64,
    entries: &mut [Entry],
) -> (usize, bool) {
    let (lanes, half, threshold) = (S::u32s::LEN, S::u32s::LEN / 2, Vector::splat(simd, threshold));
    let mut positions = S::u32s::from_fn(
        simd,
        #[inline(always)]
        |lane| lane as u32,
    );
    let (mut kept, mut missing) = (0, 0);
    for chunk in values.chunks(lanes) {
        let mut is_kept = 0;
        for (index, part) in chunk.chunks(half).enumerate() {
            let part = Vector::load_partial(simd, part, f64::INFINITY);
            is_kept |= part.less_equal(threshold).to_bitmask() << (index * half);
            missing |= part.is_nan().to_bitmask();
        }
        is_kept &= (1 << chunk.len()) - 1;
        let selected = positions.compress(S::mask32s::from_bitmask(simd, is_kept));
        selected.store_slice(&mut entries[kept..kept + lanes]);
        (kept, positions) = (kept + is_kept.count_ones() as usize, positions + lanes as u32);
    }
    (kept, missing != 0)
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
        let (values, step) = self.values(all, pick.feature, node.rows.len());
        gather.values.clear();
        gather
            .values
            .extend(node.rows.iter().map(|&row| -> f64 { values[row as usize * step].into() }));
        gather.column(pick.draw)
    }

    fn threshold(&self, feature: usize, neighbours: [Option<u32>; 2]) -> f64 {
        let [lower, upper] = neighbours
            .map(|row| self.value(row.expect("a dense column lists every row") as usize, feature));
        between(lower, upper)
    }

    fn sides(&self, state: &Presorted, node: NodeRows<'_>, split: &Split, sides: &mut [u32]) {
        if let Storage::Columns(all) = &self.storage {
            let (values, step) = self.values(all, split.feature, node.rows.len());
            for (goes, &row) in sides.iter_mut().zip(node.rows) {
                *goes = side(values[row as usize * step].into(), split);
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
