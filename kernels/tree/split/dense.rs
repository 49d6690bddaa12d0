//! The partitioner of dense data.

use ndarray::{ArrayView2, CowArray, Ix2};
use punchcut::prelude::*;
use punchcut::simd::fearless_simd::SimdBase;
use punchcut::simd::{Float, Lanes, Simd, SimdMask, Vector, dispatch};

use super::across::{GROUP, Group, SMALL_NODE};
use super::partitioner::{Column, Division, Gather, NodeRows, Partitioner, Pick, Span};
use super::partitioner::{between, drawn_threshold, side};
use super::presorted::Presorted;
use super::sort::{Entry, SLACK, extremes, position};
use crate::model::layout::{by_rows, has_contiguous_rows};
use crate::model::{Error, Monitor, check_room};
use crate::tree::Split;

/// A node is small if `x` has this many times its rows.
const SMALL_SHARE: usize = 32;

enum Storage<'a, F> {
    /// The entries of each feature, in order. A [`SMALL_NODE`] does without them.
    Sorted(Vec<Entry>),
    /// The values of each feature, for nodes that look at few of them or need no order.
    Columns(CowArray<'a, F, Ix2>),
}

pub(crate) struct Dense<'a, F> {
    x: ArrayView2<'a, F>,
    is_by_rows: bool,
    storage: Storage<'a, F>,
}

impl<'a, F: Float> Dense<'a, F> {
    pub(super) fn new(
        x: ArrayView2<'a, F>,
        presorts: bool,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let (rows, is_by_rows) = (x.nrows(), has_contiguous_rows(x));
        if !presorts {
            return Ok(Self {
                x,
                is_by_rows,
                storage: Storage::Columns(by_rows(x.reversed_axes())?),
            });
        }
        check_room::<Entry>("the sorted features", x.shape())?;
        let mut entries = vec![0; x.len()];
        let columns = prange(entries.par_chunks_mut(rows)).enumerate().cost(10.0 * rows as f64);
        columns.scratch(Gather::default).try_for_each(|gather, (feature, entries)| {
            gather.values.resize(rows, 0.0);
            ndarray::aview_mut1(&mut gather.values)
                .zip_mut_with(&x.column(feature), |value, &source| *value = source.into());
            gather.sorter.sort(&gather.values, entries);
            monitor.poll()
        })?;
        Ok(Self { x, is_by_rows, storage: Storage::Sorted(entries) })
    }

    /// The bytes that each growing tree needs for its own order of the rows.
    pub(super) fn bytes_a_tree(&self) -> usize {
        if let Storage::Sorted(all) = &self.storage { size_of_val(&all[..]) } else { 0 }
    }

    pub(super) fn value(&self, row: usize, feature: usize) -> f64 {
        self.x[(row, feature)].into()
    }

    /// Where a node of `rows` rows reads its values; `None` if it has them in order. A small node
    /// reads `x` itself, where one cache line serves many features, rather than the columns.
    #[inline]
    fn source(&self, rows: usize) -> Option<ArrayView2<'_, F>> {
        match &self.storage {
            Storage::Sorted(_) => (rows <= SMALL_NODE).then(|| self.x.view()),
            Storage::Columns(_) if rows * SMALL_SHARE < self.x.nrows() && self.is_by_rows => {
                Some(self.x.view())
            }
            Storage::Columns(columns) => Some(columns.t()),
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
        // punchcut: allow(bounds-check) a compress cursor
        selected.store_slice(&mut entries[kept..kept + lanes]);
        (kept, positions) = (kept + is_kept.count_ones() as usize, positions + lanes as u32);
    }
    (kept, missing != 0)
}

impl<F: Float> Partitioner for Dense<'_, F> {
    type State = Presorted;

    const SPREADS: bool = true;

    fn spread(&self, rows: &[u32], features: &[u32], groups: &mut [Group]) {
        let x = self.source(rows.len()).unwrap_or(self.x.view());
        if rows.len() > SMALL_NODE {
            // In so short a loop many loads are under way at once.
            for (groups, rows) in groups.chunks_mut(128).zip(rows.chunks(128)) {
                for (lane, &feature) in (0..GROUP).zip(features) {
                    let column = x.column(feature as usize);
                    for (group, &row) in groups.iter_mut().zip(rows) {
                        group.0[lane] = column[row as usize].into();
                    }
                }
            }
            return;
        }
        for (group, &row) in groups.iter_mut().zip(rows) {
            let row = x.row(row as usize);
            for (lane, &feature) in (0..GROUP).zip(features) {
                group.0[lane] = row[feature as usize].into();
            }
        }
    }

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
        let Some(x) = self.source(node.rows.len()) else {
            return Column::whole(&state.column(pick.feature)[node.span.range.clone()]);
        };
        let values = x.column(pick.feature);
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
        if let Some(x) = self.source(node.rows.len()) {
            let values = x.column(split.feature);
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
        let larger = division.left_samples.max(division.rows.len() - division.left_samples);
        if matches!(self.storage, Storage::Sorted(_)) && larger > SMALL_NODE {
            state.divide(division);
        }
    }
}
