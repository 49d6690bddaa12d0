//! A branch of a `TTree`, and the way from its baskets to values: load, frame, convert.

mod convert;
mod framing;
mod interpret;
mod nested;
mod packing;
mod type_name;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use punchcut::{AnySliceMut, AnyVec, match_dtype};

pub(crate) use convert::numbers;
pub(crate) use framing::Framer;
use framing::Framing;
pub(crate) use interpret::interpret;
use nested::Nested;
use packing::Packing;

use crate::error::check;
use crate::format::basket::{Basket, Place};
use crate::format::source::Source;
use crate::performance::Counter;
use crate::workers::Scratch;
use crate::{Array, ByteOrder, DTypeShape, Error, Item, Result, values};

/// How a branch's entries are written. A row is one step along its array's first dimension: an
/// entry, or one element of a variable entry.
#[derive(Clone, Debug)]
pub(crate) struct Encoding {
    pub(crate) layout: DTypeShape,
    framing: Framing,
    packing: Option<Packing>,
    /// How to take each entry apart, if it is more than rows.
    nested: Option<Nested>,
}

impl Encoding {
    fn rows(item: Item, dims: Vec<usize>, framing: Framing, packing: Option<Packing>) -> Self {
        let layout =
            DTypeShape { dims, is_variable: framing.is_variable(), ..DTypeShape::of(item) };
        Self { layout, framing, packing, nested: None }
    }

    fn nested(nested: Nested) -> Self {
        let framing = Framing::Counted { skip: 0 };
        Self { layout: nested.layout(), framing, packing: None, nested: Some(nested) }
    }

    pub(crate) fn is_nested(&self) -> bool {
        self.nested.is_some()
    }

    /// Whether a basket's key usually tells how many rows it has.
    pub(crate) fn is_measured_by_key(&self) -> bool {
        !self.is_nested() && !matches!(self.framing, Framing::Text { .. } | Framing::Bits { .. })
    }

    /// Bytes of a row in a basket; at least 1, unless it is nested.
    pub(crate) fn stored_row(&self) -> usize {
        self.packing.map_or_else(|| self.layout.item.size(), Packing::size)
            * self.layout.row_items()
    }

    /// Whether its values can be handed over in the file's byte order.
    pub(crate) fn has_byte_order(&self) -> bool {
        self.packing.is_none() && !self.is_nested() && self.layout.item.size() > 1
    }

    /// Turns whole rows, as they are stored, into `out`.
    pub(crate) fn convert(&self, order: ByteOrder, stored: &[u8], out: AnySliceMut<'_>) {
        Counter::Decoding.time(|| match (self.packing, &self.layout.item, out) {
            (Some(packing), _, out) => packing.unpack(stored, out),
            (_, Item::Record(leaves), AnySliceMut::U8(out)) if order == ByteOrder::Native => {
                convert::records(leaves, stored, out);
            }
            (.., out) => numbers(stored, true, out).expect("every dtype has a copy"),
        });
    }
}

#[derive(Debug)]
pub(crate) struct Column {
    pub(crate) source: Arc<Source>,
    /// The file, tree and branch, for messages.
    pub(crate) place: String,
    pub(crate) encoding: Encoding,
    /// None is empty, and each starts where the last ended.
    pub(crate) baskets: Vec<Basket>,
    /// The branch that counts its rows, for baskets that have no table.
    pub(crate) counter: Option<Arc<Column>>,
    /// As the branch states it; only ever a hint.
    pub(crate) bytes_per_entry: u64,
}

/// Entries as they are stored, without what frames them.
pub(crate) struct Rows<'a> {
    pub(crate) bytes: Cow<'a, [u8]>,
    /// The row at which each variable entry starts, counted from its basket's start, and one more.
    pub(crate) offsets: Cow<'a, [usize]>,
}

impl Column {
    pub(crate) fn entries(&self) -> u64 {
        self.baskets.last().map_or(0, |basket| basket.entries.end)
    }

    /// The index of the basket that holds `entry`.
    pub(crate) fn basket_of(&self, entry: u64) -> usize {
        self.baskets.partition_point(|basket| basket.entries.end <= entry)
    }

    /// Each basket that holds some of `entries`, and which of its own those are.
    pub(crate) fn parts(&self, entries: Range<u64>) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.baskets.iter().enumerate().skip(self.basket_of(entries.start)).map_while(
            move |(index, basket)| {
                let Range { start, end } = basket.entries;
                let (first, stop) = (entries.start.max(start), entries.end.min(end));
                (first < stop).then(|| (index, (first - start) as usize..(stop - start) as usize))
            },
        )
    }

    /// Where in the file `entries` are, with their counts.
    pub(crate) fn extents(&self, entries: &Range<u64>) -> Vec<Range<u64>> {
        let own =
            self.parts(entries.clone()).filter_map(|(index, _)| match self.baskets[index].place {
                Place::File { seek, len } => Some(seek..seek.saturating_add(len as u64)),
                Place::Tree(_) => None,
            });
        own.chain(self.counter.iter().flat_map(|counter| counter.extents(entries))).collect()
    }

    /// Roughly how many nanoseconds a basket takes, so that a few small ones start no threads.
    pub(crate) fn cost(&self, index: usize) -> f64 {
        let basket = &self.baskets[index];
        let unpacked = self.bytes_per_entry as f64 * basket.len() as f64;
        let is_compressed =
            matches!(basket.place, Place::File { len, .. } if (len as f64) < unpacked);
        1000.0 + unpacked * if is_compressed || self.encoding.is_nested() { 1.0 } else { 0.2 }
    }

    fn at_basket(&self, index: usize, error: Error) -> Error {
        error.within(format_args!("{}: basket {index}", self.place))
    }

    /// How many rows a part of a basket has, if its key is enough to tell and to check that.
    pub(crate) fn count_rows(
        &self,
        index: usize,
        part: &Range<usize>,
        scratch: &mut Scratch,
    ) -> Result<Option<usize>> {
        let (basket, encoding) = (&self.baskets[index], &self.encoding);
        let rows = scratch
            .loader
            .header(&self.source, basket)
            .and_then(|header| encoding.framing.count_rows(&header, encoding.stored_row()))
            .map_err(|error| self.at_basket(index, error))?;
        Ok(if encoding.layout.is_variable {
            rows.filter(|_| part.len() == basket.len())
        } else {
            rows.map(|_| part.len())
        })
    }

    /// Loads a basket, and finds the rows of a part of it.
    pub(crate) fn rows<'a>(
        &'a self,
        index: usize,
        part: Range<usize>,
        scratch: &'a mut Scratch,
    ) -> Result<Rows<'a>> {
        let (bytes, offsets) = self
            .frame(&self.baskets[index], scratch)
            .map_err(|error| self.at_basket(index, error))?;
        let (rows, offsets) = if self.encoding.layout.is_variable {
            (offsets[part.start]..offsets[part.end], &offsets[part.start..=part.end])
        } else {
            (part, &[][..])
        };
        let size = self.encoding.stored_row();
        Ok(Rows {
            bytes: bytes[rows.start * size..rows.end * size].into(),
            offsets: offsets.into(),
        })
    }

    fn frame<'a>(
        &'a self,
        basket: &'a Basket,
        scratch: &'a mut Scratch,
    ) -> Result<(&'a [u8], &'a [usize])> {
        let contents = scratch.loader.load(&self.source, basket)?;
        let (framing, size) = (self.encoding.framing, self.encoding.stored_row());
        match &self.counter {
            Some(counter) if !contents.header.has_table => {
                let counts = counter
                    .counts(basket.entries.clone(), scratch.for_counter.get_or_insert_default())?;
                scratch.framer.bound_by_counts(framing, size, &counts, contents.data.len())?;
            }
            _ if framing == (Framing::Text { skip: 0 }) && !contents.header.has_table => {
                scratch.framer.bound_strings(contents.data, basket.len())?;
            }
            _ if framing == Framing::Fixed => {
                return framing
                    .count_rows(&contents.header, size)
                    .map(|_| (contents.data, &[][..]));
            }
            _ => Counter::Decoding.time(|| contents.bounds(&mut scratch.framer.bounds))?,
        }
        Counter::Decoding.time(|| scratch.framer.rows(framing, size, contents.data))
    }

    /// Its values, as the lengths of another branch's entries.
    fn counts(&self, entries: Range<u64>, scratch: &mut Scratch) -> Result<Vec<usize>> {
        check!(entries.end <= self.entries(), "its counter has too few entries");
        let (Item::Number(dtype), mut counts) = (&self.encoding.layout.item, Vec::new()) else {
            unreachable!("a counter is a number");
        };
        for (index, part) in self.parts(entries) {
            let mut numbers = values::zeros(*dtype, part.len())?;
            let rows = self.rows(index, part, scratch)?;
            self.encoding.convert(ByteOrder::Native, &rows.bytes, values::borrow_mut(&mut numbers));
            match_dtype!(numbers, AnyVec(typed) => counts.extend(typed.into_iter().map(|count| count as usize)));
        }
        Ok(counts)
    }

    /// Decodes a part of a basket of a nested branch.
    pub(crate) fn take_apart(
        &self,
        index: usize,
        part: Range<usize>,
        layout: &Arc<DTypeShape>,
        scratch: &mut Scratch,
    ) -> Result<Array<'static>> {
        let nested = self.encoding.nested.as_ref().expect("the branch is nested");
        let Scratch { loader, framer, .. } = scratch;
        let array = loader.load(&self.source, &self.baskets[index]).and_then(|contents| {
            Counter::Decoding.time(|| {
                if !contents.header.has_table {
                    return nested.decode_unbounded(
                        contents.data,
                        contents.header.entries,
                        part,
                        layout,
                    );
                }
                contents.bounds(&mut framer.bounds)?;
                nested.decode(contents.data, &framer.bounds[part.start..=part.end], layout)
            })
        });
        array.map_err(|error| self.at_basket(index, error))
    }

    /// Decodes a whole basket into an array whose buffers are used again.
    pub(crate) fn decode(
        &self,
        index: usize,
        into: &mut Array<'static>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let (entries, layout) = (self.baskets[index].len(), Arc::clone(&into.layout));
        if self.encoding.is_nested() {
            *into = self.take_apart(index, 0..entries, &layout, scratch)?;
            return Ok(());
        }
        let rows = self.rows(index, 0..entries, scratch)?;
        let len = rows.bytes.len() / self.encoding.stored_row() * layout.row_len();
        self.encoding.convert(layout.order, &rows.bytes, into.refill(entries, &rows.offsets, len));
        Ok(())
    }
}
