//! Whole branches of a tree: measure every basket, allocate once, and decode each straight into
//! its place. Nested branches are decoded a basket at a time, and joined.

use std::ops::Range;
use std::sync::Arc;

use punchcut::AnySliceMut;

use crate::array::Memory;
use crate::column::{Column, Rows};
use crate::error::check;
use crate::workers::{Scratch, Workers};
use crate::{Array, DTypeShape, Result, values};

/// Roughly what reading a basket's key takes.
const KEY_NANOS: f64 = 1000.0;

/// The wanted entries of one basket.
pub(super) struct Part<'a> {
    column: &'a Column,
    layout: &'a Arc<DTypeShape>,
    basket: usize,
    entries: Range<usize>,
    rows: usize,
    /// Kept if the basket had to be loaded to be measured.
    loaded: Option<Rows<'static>>,
    /// The same, for a nested branch.
    nested: Option<Array<'static>>,
}

/// Reads `entries` of each column, into its buffer if it has one.
pub(super) fn read<'a>(
    columns: &[(&Column, &Arc<DTypeShape>)],
    entries: &Range<u64>,
    buffers: Vec<Option<AnySliceMut<'a>>>,
    workers: &Workers,
) -> Result<Vec<Array<'a>>> {
    let mut parts = measure(columns, entries, workers)?;
    let mut targets = Vec::new();
    for ((&(column, layout), parts), buffer) in columns.iter().zip(&mut parts).zip(buffers) {
        let pieces =
            parts.extract_if(.., |part| part.nested.is_some()).flat_map(|part| part.nested);
        let pieces = column.encoding.is_nested().then_some(pieces.collect());
        let target = Target::new(layout, parts, pieces, buffer);
        targets.push(target.map_err(|error| error.within(&column.place))?);
    }
    let slots = targets.iter_mut().flat_map(Target::slots);
    workers.run(slots, |slot| slot.part.column.cost(slot.part.basket), Slot::fill)?;
    let to_join =
        targets.iter_mut().filter_map(|target| Some((target.layout, target.pieces.as_mut()?)));
    workers.run(
        to_join,
        |(_, pieces)| pieces.iter().map(|piece| 10.0 * piece.entries() as f64).sum(),
        |(layout, pieces), _| {
            Array::joined(layout, std::mem::take(pieces)).map(|whole| pieces.push(whole))
        },
    )?;
    Ok(targets.into_iter().map(Target::finish).collect())
}

/// Counts each part's rows from its basket's own key, so that no branch's claim sizes an array.
pub(super) fn measure<'a>(
    columns: &[(&'a Column, &'a Arc<DTypeShape>)],
    entries: &Range<u64>,
    workers: &Workers,
) -> Result<Vec<Vec<Part<'a>>>> {
    let parts_of = |&(column, layout): &(&'a Column, _)| {
        let part = |(basket, entries)| Part {
            column,
            layout,
            basket,
            entries,
            rows: 0,
            loaded: None,
            nested: None,
        };
        column.parts(entries.clone()).map(part).collect()
    };
    let mut parts: Vec<Vec<_>> = columns.iter().map(parts_of).collect();
    let nanos = |part: &&mut Part<'_>| {
        if part.column.encoding.is_measured_by_key() {
            KEY_NANOS
        } else {
            part.column.cost(part.basket)
        }
    };
    workers.run(parts.iter_mut().flatten(), nanos, Part::measure)?;
    Ok(parts)
}

impl Part<'_> {
    fn measure(&mut self, scratch: &mut Scratch) -> Result<()> {
        let (column, entries) = (self.column, self.entries.clone());
        if column.encoding.is_nested() {
            self.nested = Some(column.take_apart(self.basket, entries, self.layout, scratch)?);
        } else if let Some(rows) = column.count_rows(self.basket, &entries, scratch)? {
            self.rows = rows;
        } else {
            let Rows { bytes, offsets } = column.rows(self.basket, entries, scratch)?;
            let rows =
                Rows { bytes: bytes.into_owned().into(), offsets: offsets.into_owned().into() };
            self.rows = self.loaded.insert(rows).bytes.len() / column.encoding.stored_row();
        }
        Ok(())
    }
}

/// Where one branch goes.
struct Target<'a, 'p> {
    layout: &'p Arc<DTypeShape>,
    parts: &'p [Part<'p>],
    memory: Memory<'a>,
    entries: usize,
    offsets: Vec<usize>,
    /// A nested branch has these in place of parts.
    pieces: Option<Vec<Array<'static>>>,
}

/// Where one part goes.
struct Slot<'s> {
    part: &'s Part<'s>,
    values: AnySliceMut<'s>,
    first_row: usize,
    /// Where each of its entries ends, if they vary.
    ends: &'s mut [usize],
}

impl<'a, 'p> Target<'a, 'p> {
    fn new(
        layout: &'p Arc<DTypeShape>,
        parts: &'p [Part<'p>],
        pieces: Option<Vec<Array<'static>>>,
        given: Option<AnySliceMut<'a>>,
    ) -> Result<Self> {
        let total =
            |of: fn(&Part<'_>) -> usize| parts.iter().map(of).fold(0, usize::saturating_add);
        let (len, entries) = (
            total(|part| part.rows).saturating_mul(layout.row_len()),
            total(|part| part.entries.len()),
        );
        let memory = Memory::new(&layout.name, layout.storage(), len, given)?;
        let offsets =
            values::zeroed(if layout.is_variable { entries.saturating_add(1) } else { 0 })?;
        Ok(Self { layout, parts, memory, entries, offsets, pieces })
    }

    fn slots(&mut self) -> impl Iterator<Item = Slot<'_>> {
        let mut values = self.memory.slice();
        let (mut ends, mut rows) = (self.offsets.get_mut(1..).unwrap_or_default(), 0);
        let row_len = self.layout.row_len();
        self.parts.iter().map(move |part| {
            rows += part.rows;
            Slot {
                part,
                values: values::split_off(&mut values, part.rows * row_len),
                first_row: rows - part.rows,
                ends: ends.split_off_mut(..part.entries.len()).unwrap_or_default(),
            }
        })
    }

    fn finish(self) -> Array<'a> {
        self.pieces.and_then(|mut joined| joined.pop()).unwrap_or_else(|| {
            Array::flat(Arc::clone(self.layout), self.entries, self.memory.finish(), self.offsets)
        })
    }
}

impl Slot<'_> {
    fn fill(self, scratch: &mut Scratch) -> Result<()> {
        let Part { column, layout, basket, entries, rows, loaded, .. } = self.part;
        let fresh;
        let Rows { bytes, offsets } = if let Some(loaded) = loaded {
            loaded
        } else {
            fresh = column.rows(*basket, entries.clone(), scratch)?;
            &fresh
        };
        check!(
            bytes.len() == rows * column.encoding.stored_row(),
            "{} changed while it was read",
            column.place
        );
        column.encoding.convert(layout.order, bytes, self.values);
        if let [first, ends @ ..] = &**offsets {
            self.ends
                .iter_mut()
                .zip(ends)
                .for_each(|(out, end)| *out = end - first + self.first_row);
        }
        Ok(())
    }
}
