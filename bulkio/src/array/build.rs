//! Putting arrays together, and cutting and joining them at any depth.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use punchcut::{AnySliceMut, AnyVec, match_dtype};

use super::{Array, Values};
use crate::performance::Counter;
use crate::{DTypeShape, Result, values};

impl<'a> Array<'a> {
    /// An array with no inner ones.
    pub(crate) fn flat(
        layout: Arc<DTypeShape>,
        entries: usize,
        values: Values<'a>,
        offsets: Vec<usize>,
    ) -> Self {
        Self { layout, entries, values, offsets: offsets.into(), inner: Vec::new() }
    }

    /// An array from the offsets of each list in its type and the values of each number or string,
    /// both in the order in which the type is written down.
    pub(crate) fn assemble(
        layout: &Arc<DTypeShape>,
        entries: usize,
        offsets: &mut dyn Iterator<Item = Vec<usize>>,
        values: &mut dyn Iterator<Item = Values<'a>>,
    ) -> Self {
        let own_offsets = if layout.is_variable {
            offsets.next().expect("each list has offsets")
        } else {
            Vec::new()
        };
        let own_values = if layout.item.is_nested() {
            Values::Owned(AnyVec::U8(Vec::new()))
        } else {
            values.next().expect("each leaf has values")
        };
        let mut array = Self::flat(Arc::clone(layout), entries, own_values, own_offsets);
        let items = array.rows() * layout.row_items();
        let inner = layout.item.inner().iter();
        array.inner = inner.map(|inner| Self::assemble(inner, items, offsets, values)).collect();
        array
    }

    /// The rows of some entries.
    fn rows_of(&self, entries: &Range<usize>) -> Range<usize> {
        match self.offsets() {
            Some(offsets) => offsets[entries.start]..offsets[entries.end],
            None => entries.clone(),
        }
    }

    /// Some of its entries. Only offsets are copied, and only if they must be counted anew.
    pub(crate) fn part(&self, entries: Range<usize>) -> Array<'_> {
        let (layout, rows) = (&self.layout, self.rows_of(&entries));
        let offsets = self.offsets.get(entries.start..=entries.end).unwrap_or_default();
        let items = scaled(&rows, layout.row_items());
        Array {
            layout: Arc::clone(layout),
            values: Values::Borrowed(values::part(self.storage(), scaled(&rows, layout.row_len()))),
            offsets: match rows.start {
                0 => Cow::Borrowed(offsets),
                first => offsets.iter().map(|offset| offset - first).collect(),
            },
            entries: entries.len(),
            inner: self.inner.iter().map(|inner| inner.part(items.clone())).collect(),
        }
    }
}

fn scaled(range: &Range<usize>, factor: usize) -> Range<usize> {
    range.start * factor..range.end * factor
}

impl Array<'static> {
    pub(crate) fn empty(layout: &Arc<DTypeShape>) -> Self {
        let offsets = if layout.is_variable { vec![0] } else { Vec::new() };
        let values = Values::Owned(values::none(layout.storage()));
        let inner = layout.item.inner().iter().map(Self::empty).collect();
        Self { inner, ..Self::flat(Arc::clone(layout), 0, values, offsets) }
    }

    /// `parts`, one after another. A single one is not copied.
    pub(crate) fn joined(layout: &Arc<DTypeShape>, mut parts: Vec<Self>) -> Result<Self> {
        if parts.len() == 1 {
            return Ok(Self { layout: Arc::clone(layout), ..parts.remove(0) });
        }
        let mut whole = Self::empty(layout);
        whole.reserve(&parts.iter().collect::<Vec<_>>())?;
        for part in parts {
            whole.append(&part, 0..part.entries);
        }
        Ok(whole)
    }

    fn owned(&mut self) -> &mut AnyVec {
        match &mut self.values {
            Values::Owned(values) => values,
            Values::Borrowed(_) => unreachable!("only arrays that own their values are built on"),
        }
    }

    /// Makes room for all of `parts`.
    pub(crate) fn reserve(&mut self, parts: &[&Self]) -> Result<()> {
        let total = |of: fn(&Self) -> usize| parts.iter().map(|part| of(part)).sum();
        let len = total(|part| values::len(part.storage()));
        match_dtype!(self.owned(), AnyVec(typed) => values::reserve(typed, len))?;
        values::reserve(self.offsets.to_mut(), total(|part| part.offsets.len()))?;
        self.inner.iter_mut().enumerate().try_for_each(|(index, inner)| {
            inner.reserve(&parts.iter().map(|part| &part.inner[index]).collect::<Vec<_>>())
        })
    }

    /// Removes all entries, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.entries = 0;
        values::resize(self.owned(), 0);
        self.offsets.to_mut().truncate(1);
        self.inner.iter_mut().for_each(Self::clear);
    }

    /// Gives a flat array other entries, and returns its `len` values to be overwritten.
    pub(crate) fn refill(
        &mut self,
        entries: usize,
        offsets: &[usize],
        len: usize,
    ) -> AnySliceMut<'_> {
        self.entries = entries;
        offsets.clone_into(self.offsets.to_mut());
        values::resize(self.owned(), len);
        values::borrow_mut(self.owned())
    }

    /// Adds some entries of another array of its type.
    pub(crate) fn append(&mut self, from: &Array<'_>, entries: Range<usize>) {
        let (rows, base) = (from.rows_of(&entries), self.rows());
        let more = values::part(from.storage(), scaled(&rows, from.layout.row_len()));
        Counter::copy(values::bytes(more).len(), || {
            values::extend(self.owned(), more);
            if let Some(offsets) = from.offsets() {
                let ends = &offsets[entries.start + 1..entries.end + 1];
                self.offsets.to_mut().extend(ends.iter().map(|end| end - rows.start + base));
            }
        });
        self.entries += entries.len();
        let items = scaled(&rows, from.layout.row_items());
        for (inner, from) in self.inner.iter_mut().zip(&from.inner) {
            inner.append(from, items.clone());
        }
    }
}
