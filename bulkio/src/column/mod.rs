//! A branch of flat data, and the way from its baskets to values: load, frame, convert.

mod convert;
mod framing;
mod interpret;
mod packing;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use punchcut::{AnySliceMut, AnyVec, match_dtype};

pub(crate) use convert::numbers;
use framing::{Framer, Framing};
pub(crate) use interpret::interpret;
use packing::Packing;

use crate::error::check;
use crate::format::basket::{Basket, Loader};
use crate::format::source::Source;
use crate::performance::Counter;
use crate::{ByteOrder, DTypeShape, Error, Item, Result, values};

/// How a branch's entries are written. A row is one step along its array's first dimension: an
/// entry, or one element of a variable entry.
#[derive(Clone, Debug)]
pub(crate) struct Encoding {
    pub(crate) item: Item,
    pub(crate) dims: Vec<usize>,
    framing: Framing,
    packing: Option<Packing>,
}

impl Encoding {
    pub(crate) fn is_variable(&self) -> bool {
        self.framing.is_variable()
    }

    /// Bytes of a row in a basket; at least 1.
    pub(crate) fn stored_row(&self) -> usize {
        self.packing.map_or_else(|| self.item.size(), Packing::size)
            * self.dims.iter().product::<usize>()
    }

    /// Whether its values can be handed over in the file's byte order.
    pub(crate) fn has_byte_order(&self) -> bool {
        self.packing.is_none() && self.item.size() > 1
    }

    /// Turns whole rows, as they are stored, into `out`.
    pub(crate) fn convert(&self, order: ByteOrder, stored: &[u8], out: AnySliceMut<'_>) {
        Counter::Decoding.time(|| match (self.packing, &self.item, out) {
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

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct Scratch {
    loader: Loader,
    framer: Framer,
    for_counter: Option<Box<Scratch>>,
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
        Ok(if encoding.is_variable() {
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
        let (rows, offsets) = if self.encoding.is_variable() {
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
        let (Item::Number(dtype), mut counts) = (&self.encoding.item, Vec::new()) else {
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

    /// Decodes a whole basket into buffers that are used again.
    pub(crate) fn decode(
        &self,
        index: usize,
        layout: &DTypeShape,
        into: &mut Decoded,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let rows = self.rows(index, 0..self.baskets[index].len(), scratch)?;
        values::resize(
            &mut into.values,
            rows.bytes.len() / self.encoding.stored_row() * layout.row_len(),
        );
        self.encoding.convert(layout.order, &rows.bytes, values::borrow_mut(&mut into.values));
        into.offsets.clear();
        into.offsets.extend_from_slice(&rows.offsets);
        Ok(())
    }
}

/// Values, and for variable entries their offsets.
pub(crate) struct Decoded {
    pub(crate) values: AnyVec,
    pub(crate) offsets: Vec<usize>,
}

impl Decoded {
    pub(crate) fn empty(layout: &DTypeShape) -> Self {
        Self {
            values: values::zeros(layout.storage(), 0).expect("it takes no memory"),
            offsets: Vec::new(),
        }
    }
}

/// Keeps threads' buffers and codecs from one parallel loop to the next.
#[derive(Default)]
pub(crate) struct ScratchPool(Mutex<Vec<Scratch>>);

pub(crate) struct Lent<'a> {
    pub(crate) scratch: Scratch,
    pool: &'a ScratchPool,
}

impl ScratchPool {
    pub(crate) fn lend(&self) -> Lent<'_> {
        let scratch = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Lent { scratch: scratch.unwrap_or_default(), pool: self }
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.pool
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(std::mem::take(&mut self.scratch));
    }
}
