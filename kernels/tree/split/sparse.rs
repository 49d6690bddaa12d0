//! The partitioner of sparse data, whose work follows the non-zeros.
//!
//! A node reads an ancestor's sorted columns and skips the rows that are not its own. It sorts
//! columns of its own once it has only a small share of that ancestor's rows.

use std::sync::Arc;

use punchcut::simd::Float;

use super::partitioner::{Column, Division, Gather, NodeRows, Partitioner, Pick, Span};
use super::partitioner::{between, drawn_threshold, side};
use super::sort::{NEW_VALUE, POSITION};
use crate::tree::Split;
use crate::tree::predict::SparseRows;

#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Cell {
    value: f64,
    row: u32,
}

/// The non-zeros of some rows, by feature and then by value with NaN last.
pub(crate) struct SparseColumns {
    /// The features that have any, ascending.
    pub(super) features: Vec<u32>,
    starts: Vec<usize>,
    cells: Vec<Cell>,
    rows: usize,
}

impl SparseColumns {
    /// `counts` has a 0 for each feature, before and after.
    fn new<F: Float>(x: &SparseRows<F>, rows: &[u32], counts: &mut [usize]) -> Self {
        let mut features = Vec::new();
        for &(feature, _) in rows.iter().flat_map(|&row| x.row(row as usize)) {
            if counts[feature as usize] == 0 {
                features.push(feature);
            }
            counts[feature as usize] += 1;
        }
        features.sort_unstable();
        let mut starts = vec![0];
        for (slot, &feature) in features.iter().enumerate() {
            starts.push(
                starts[slot] + std::mem::replace(&mut counts[feature as usize], starts[slot]),
            );
        }
        let mut cells = vec![Cell::default(); starts[features.len()]];
        for &row in rows {
            for &(feature, value) in x.row(row as usize) {
                let value: f64 = value.into();
                // A NaN with its sign bit set would sort first.
                let value = if value.is_nan() { value.abs() } else { value };
                cells[counts[feature as usize]] = Cell { value, row };
                counts[feature as usize] += 1;
            }
        }
        for (&feature, ends) in features.iter().zip(starts.windows(2)) {
            counts[feature as usize] = 0;
            cells[ends[0]..ends[1]].sort_unstable_by(|a, b| { a.value }.total_cmp(&{ b.value }));
        }
        Self { features, starts, cells, rows: rows.len() }
    }

    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }
}

impl Span {
    #[inline]
    fn cells(&self, feature: usize, hint: usize) -> &[Cell] {
        let columns = self.columns.as_ref().expect("a sparse node has columns");
        let slot = match columns.features.get(hint) {
            Some(&found) if found as usize == feature => Ok(hint),
            _ => columns.features.binary_search(&(feature as u32)),
        };
        slot.map_or(&[], |slot| &columns.cells[columns.starts[slot]..columns.starts[slot + 1]])
    }
}

pub(crate) struct Sparse<F> {
    x: SparseRows<F>,
    all: Arc<SparseColumns>,
    /// A node sorts its own columns once it has this many times fewer rows than those it reads.
    shrinkage: usize,
}

#[derive(Default)]
pub(crate) struct Places {
    /// Where each row of `x` stands among the tree's rows; `u32::MAX` if it is not one of them.
    of_row: Vec<u32>,
    counts: Vec<usize>,
}

impl<F: Float> Sparse<F> {
    pub(super) fn new(x: SparseRows<F>, reads_most_features: bool) -> Self {
        let rows: Vec<u32> = (0..x.rows() as u32).collect();
        let all = Arc::new(SparseColumns::new(&x, &rows, &mut vec![0; x.columns]));
        Self { x, all, shrinkage: if reads_most_features { 3 } else { 32 } }
    }

    pub(super) fn value(&self, row: usize, feature: usize) -> f64 {
        self.x.value(row, feature)
    }
}

impl<F: Float> Partitioner for Sparse<F> {
    type State = Places;

    fn start(&self, places: &mut Places, rows: &[u32], _: usize) -> Span {
        places.counts.resize(self.x.columns, 0);
        places.of_row.clear();
        places.of_row.resize(self.x.rows(), u32::MAX);
        (0..).zip(rows).for_each(|(place, &row)| places.of_row[row as usize] = place);
        Span { range: 0..rows.len(), columns: Some(Arc::clone(&self.all)) }
    }

    fn open(&self, places: &mut Places, span: &mut Span, rows: &[u32]) {
        if span.columns.as_ref().is_some_and(|read| rows.len() * self.shrinkage <= read.rows) {
            span.columns = Some(Arc::new(SparseColumns::new(&self.x, rows, &mut places.counts)));
        }
    }

    fn column<'a>(
        &self,
        places: &'a Places,
        node: NodeRows<'_>,
        pick: Pick,
        gather: &'a mut Gather,
    ) -> Column<'a> {
        let cells = node.span.cells(pick.feature, pick.hint);
        if gather.values.len() < cells.len() {
            gather.values.resize(cells.len(), 0.0);
            gather.entries.resize(cells.len(), 0);
        }
        let (values, entries) = (&mut gather.values[..], &mut gather.entries[..]);
        let (start, mut kept) = (node.span.range.start as u32, 0);
        for &Cell { value, row } in cells {
            let position = places.of_row[row as usize].wrapping_sub(start);
            (values[kept], entries[kept]) = (value, position);
            kept += usize::from((position as usize) < node.rows.len());
        }
        let values = &values[..kept];
        let count = |values: &[f64], limit: f64| values.partition_point(|&value| value <= limit);
        let present = match values.last() {
            Some(last) if last.is_nan() => count(values, f64::INFINITY),
            _ => kept,
        };
        let (values, (entries, missing)) =
            (&values[..present], entries[..kept].split_at_mut(present));
        let Some(draw) = pick.draw else {
            for (entry, pair) in entries.iter_mut().skip(1).zip(values.windows(2)) {
                *entry = *entry & POSITION | if pair[0] == pair[1] { 0 } else { NEW_VALUE };
            }
            let has_negatives = values.first().is_some_and(|&least| least < 0.0);
            let (low, high) = entries.split_at(if has_negatives { count(values, 0.0) } else { 0 });
            return Column { low, high, missing, threshold: None };
        };
        let zero = (kept < node.rows.len()).then_some(0.0);
        let ends = [values.first().copied(), values.last().copied(), zero].into_iter().flatten();
        let (least, most) = ends
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), value| {
                (least.min(value), most.max(value))
            });
        let threshold = drawn_threshold(least, most, draw);
        let (low, high) = entries.split_at(count(values, threshold));
        let (low, high) = if threshold < 0.0 { (low, &[][..]) } else { (&[][..], high) };
        Column { low, high, missing, threshold: Some(threshold) }
    }

    fn threshold(&self, feature: usize, neighbours: [Option<u32>; 2]) -> f64 {
        let [lower, upper] =
            neighbours.map(|row| row.map_or(0.0, |row| self.value(row as usize, feature)));
        between(lower, upper)
    }

    fn sides(&self, places: &Places, node: NodeRows<'_>, split: &Split, sides: &mut [u32]) {
        sides.fill(side(0.0, split));
        for &Cell { value, row } in node.span.cells(split.feature, 0) {
            let position = places.of_row[row as usize].wrapping_sub(node.span.range.start as u32);
            if let Some(goes) = sides.get_mut(position as usize) {
                *goes = side(value, split);
            }
        }
    }

    fn divide(&self, places: &mut Places, division: Division<'_>) {
        for (place, &row) in division.range.zip(division.rows) {
            places.of_row[row as usize] = place as u32;
        }
    }
}
