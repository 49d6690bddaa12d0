//! Entries that are more than rows: containers of containers or strings, maps, and mixed leaves.
//!
//! ROOT writes a value in two ways. As an *element* of a container it is bare. As a *member* of a
//! class, the values of all objects at hand follow each other, mostly after one header.

use std::ops::Range;
use std::sync::Arc;

use punchcut::DType;

use super::{Packing, numbers};
use crate::array::Values;
use crate::error::check;
use crate::format::cursor::Cursor;
use crate::format::streamers::{code, dtype_of};
use crate::{Array, DTypeShape, Item, Result, values};

/// Set in a container's version if it holds all first halves of its pairs, and then all second ones.
const MEMBERWISE: u16 = 1 << 14;

#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub(super) dtype: DType,
    pub(super) packing: Option<Packing>,
}

impl Number {
    /// From its code, and the title that holds the range of a packed float.
    pub(super) fn of(code: i64, title: &str) -> Option<Self> {
        let packed = |dtype| Some(Self { dtype, packing: Some(Packing::parse(title, dtype)?) });
        match code {
            code::DOUBLE32 => packed(DType::F64),
            code::FLOAT16 => packed(DType::F32),
            _ => Some(Self { dtype: dtype_of(code)?, packing: None }),
        }
    }

    #[inline]
    fn size(self) -> usize {
        self.packing.map_or(self.dtype.size(), Packing::size)
    }
}

/// How a string's length is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Length {
    /// In one byte or five: a `TString`.
    Short,
    /// The same, with a header where it is a member: a `std::string`.
    AfterHeader,
    /// In four bytes: a `char*`.
    Long,
}

/// A C++ type.
#[derive(Clone, Debug)]
pub(super) enum Streamed {
    Number(Number),
    Text(Length),
    List(Box<Streamed>),
    /// Unlike the pairs in a list, a map's have no headers.
    Map(Box<[Streamed; 2]>),
    Pair(Box<[Streamed; 2]>),
}

/// One leaf of a leaf list.
#[derive(Clone, Debug)]
pub(super) struct ListedLeaf {
    pub(super) name: String,
    pub(super) kind: Streamed,
    pub(super) dims: Vec<usize>,
    /// The index of the earlier leaf that counts its rows.
    pub(super) counter: Option<usize>,
}

/// What each entry of a branch is.
#[derive(Clone, Debug)]
pub(super) enum Nested {
    /// A member of one object, or of each object in a collection.
    Member {
        kind: Streamed,
        dims: Vec<usize>,
        is_in_collection: bool,
    },
    Leaves(Vec<ListedLeaf>),
}

impl Streamed {
    pub(super) fn layout(&self) -> DTypeShape {
        let pair = |halves: &[Self; 2]| {
            DTypeShape::structure(["_0", "_1"].into_iter().zip(halves.iter().map(Self::layout)))
        };
        match self {
            Self::Number(number) => DTypeShape::of(Item::Number(number.dtype)),
            Self::Text(_) => DTypeShape::of(Item::Text),
            Self::List(element) => element.layout().listed(),
            Self::Map(halves) => pair(halves).listed(),
            Self::Pair(halves) => pair(halves),
        }
    }
}

impl Nested {
    pub(super) fn layout(&self) -> DTypeShape {
        let shaped = |kind: &Streamed, dims: &[usize], is_listed| {
            let layout = kind.layout().repeated(dims);
            if is_listed { layout.listed() } else { layout }
        };
        match self {
            Self::Member { kind, dims, is_in_collection } => shaped(kind, dims, *is_in_collection),
            Self::Leaves(leaves) => {
                DTypeShape::structure(leaves.iter().map(|leaf| {
                    (&*leaf.name, shaped(&leaf.kind, &leaf.dims, leaf.counter.is_some()))
                }))
            }
        }
    }

    /// Decodes the entries between neighbouring `bounds` of `data`.
    pub(super) fn decode(
        &self,
        data: &[u8],
        bounds: &[usize],
        layout: &Arc<DTypeShape>,
    ) -> Result<Array<'static>> {
        let mut sinks = self.sinks(bounds[bounds.len() - 1] - bounds[0]);
        for pair in bounds.windows(2) {
            let mut cursor = Cursor::new(&data[pair[0]..pair[1]]);
            self.entry(&mut sinks, &mut cursor)?;
            check!(cursor.rest().is_empty(), "an entry is longer than its value");
        }
        assemble(sinks, bounds.len() - 1, layout)
    }

    /// Decodes `part` of the `entries` in a basket that has no table of where each starts.
    pub(super) fn decode_unbounded(
        &self,
        data: &[u8],
        entries: usize,
        part: Range<usize>,
        layout: &Arc<DTypeShape>,
    ) -> Result<Array<'static>> {
        check!(
            !matches!(self, Self::Member { is_in_collection: true, .. }),
            "it does not say where its entries start"
        );
        let (mut sinks, mut cursor, mut bounds) = (self.sinks(0), Cursor::new(data), vec![0]);
        for _ in 0..entries {
            check!(!cursor.rest().is_empty(), "it is shorter than its entries");
            self.entry(&mut sinks, &mut cursor)?;
            bounds.push(cursor.position());
        }
        check!(cursor.rest().is_empty(), "it is longer than its entries");
        self.decode(data, &bounds[part.start..=part.end], layout)
    }

    /// A sink for each leaf or the one member, after the offsets of its entries if they vary.
    fn sinks(&self, bytes: usize) -> Vec<(Option<Vec<usize>>, Sink)> {
        let sink =
            |kind, is_listed: bool, bytes| (is_listed.then(|| vec![0]), Sink::new(kind, bytes));
        match self {
            Self::Member { kind, is_in_collection, .. } => {
                vec![sink(kind, *is_in_collection, bytes)]
            }
            Self::Leaves(leaves) => {
                leaves.iter().map(|leaf| sink(&leaf.kind, leaf.counter.is_some(), 0)).collect()
            }
        }
    }

    #[inline]
    fn entry(
        &self,
        sinks: &mut [(Option<Vec<usize>>, Sink)],
        cursor: &mut Cursor<'_>,
    ) -> Result<()> {
        match (self, sinks) {
            (Self::Member { dims, .. }, [(None, sink)]) => {
                sink.members(cursor, Some(dims.iter().product())).map(drop)
            }
            (Self::Member { dims, .. }, [(Some(offsets), sink)]) => {
                let count = if cursor.rest().is_empty() { 0 } else { sink.members(cursor, None)? };
                let each: usize = dims.iter().product();
                check!(count % each == 0, "an entry is not a whole number of values");
                push_count(offsets, count / each);
                Ok(())
            }
            (Self::Leaves(leaves), sinks) => {
                for (index, leaf) in leaves.iter().enumerate() {
                    let rows = leaf.counter.map_or(1, |counter| sinks[counter].1.last_count());
                    let (offsets, sink) = &mut sinks[index];
                    // ROOT writes no byte for an empty C string, which is plain only at the end.
                    if let (Sink::Text { offsets, .. }, []) = (&mut *sink, cursor.rest()) {
                        push_count(offsets, 0);
                        continue;
                    }
                    sink.elements(cursor, rows.saturating_mul(leaf.dims.iter().product()))?;
                    offsets.iter_mut().for_each(|offsets| push_count(offsets, rows));
                }
                Ok(())
            }
            _ => unreachable!("a member has one sink"),
        }
    }
}

#[inline]
fn push_count(offsets: &mut Vec<usize>, count: usize) {
    offsets.push(offsets.last().map_or(count, |last| last + count));
}

/// Collects the values of one [`Streamed`] type. Numbers stay as they are stored until the end.
enum Sink {
    Numbers { number: Number, size: usize, bytes: Vec<u8> },
    Text { length: Length, offsets: Vec<usize>, bytes: Vec<u8> },
    List { offsets: Vec<usize>, element: Box<Sink> },
    Pair { halves: Box<[Sink; 2]>, has_header: bool },
}

impl Sink {
    /// `bytes` is at least what it will hold, or 0 if that is unknown.
    fn new(kind: &Streamed, bytes: usize) -> Self {
        let pair = |halves: &[Streamed; 2], has_header| Self::Pair {
            halves: halves.each_ref().map(|half| Self::new(half, 0)).into(),
            has_header,
        };
        let list = |element: Self| Self::List { offsets: vec![0], element: element.into() };
        match kind {
            &Streamed::Number(number) => {
                Self::Numbers { number, size: number.size(), bytes: Vec::with_capacity(bytes) }
            }
            &Streamed::Text(length) => {
                Self::Text { length, offsets: vec![0], bytes: Vec::with_capacity(bytes) }
            }
            Streamed::List(element) => list(Self::new(element, bytes)),
            Streamed::Map(halves) => list(pair(halves, false)),
            Streamed::Pair(halves) => pair(halves, true),
        }
    }

    /// The last number, as the length of another leaf.
    fn last_count(&self) -> usize {
        let Self::Numbers { size, bytes, .. } = self else { unreachable!("a counter is a number") };
        bytes[bytes.len() - size..].iter().fold(0, |high, &low| high << 8 | usize::from(low))
    }

    /// Reads `count` bare values. Each takes a byte or more, so a false count soon runs out of them.
    fn elements(&mut self, cursor: &mut Cursor<'_>, count: usize) -> Result<()> {
        match self {
            Self::Numbers { size, bytes, .. } => {
                append(bytes, cursor, count.saturating_mul(*size))?
            }
            Self::Text { length, offsets, bytes } => {
                for _ in 0..count {
                    let len = if *length == Length::Long {
                        cursor.size()?
                    } else {
                        cursor.string_len()?
                    };
                    append(bytes, cursor, len)?;
                    offsets.push(bytes.len());
                }
            }
            Self::List { offsets, element } => {
                for _ in 0..count {
                    let len = cursor.size()?;
                    match &mut **element {
                        // The innermost lists are the most numerous, so they are spared a call.
                        Self::Numbers { size, bytes, .. } => {
                            append(bytes, cursor, len.saturating_mul(*size))?
                        }
                        element => element.elements(cursor, len)?,
                    }
                    push_count(offsets, len);
                }
            }
            Self::Pair { halves, has_header: false } => {
                for _ in 0..count {
                    halves.iter_mut().try_for_each(|half| half.elements(cursor, 1))?;
                }
            }
            Self::Pair { halves, has_header: true } => {
                for _ in 0..count {
                    let frame = cursor.frame()?;
                    skip_checksum(cursor, frame.version)?;
                    halves
                        .iter_mut()
                        .try_for_each(|half| half.members(cursor, Some(1)).map(drop))?;
                    check!(cursor.position() == frame.end, "a pair has a wrong length");
                }
            }
        }
        Ok(())
    }

    /// Reads a member of `count` objects, or of all that are left, and returns how many there were.
    fn members(&mut self, cursor: &mut Cursor<'_>, count: Option<usize>) -> Result<usize> {
        let has_header =
            matches!(self, Self::List { .. } | Self::Text { length: Length::AfterHeader, .. });
        let frame = has_header.then(|| cursor.frame()).transpose()?;
        let is_memberwise = frame.as_ref().is_some_and(|frame| frame.version & MEMBERWISE != 0);
        if is_memberwise {
            let version = cursor.u16()?;
            skip_checksum(cursor, version)?;
        }
        let mut read = |cursor: &mut Cursor<'_>, count| {
            if is_memberwise {
                self.memberwise(cursor, count)
            } else {
                self.elements(cursor, count)
            }
        };
        let mut done = count.unwrap_or(0);
        read(cursor, done)?;
        while count.is_none() && !cursor.rest().is_empty() {
            read(cursor, 1)?;
            done += 1;
        }
        check!(
            frame.is_none_or(|frame| frame.end == cursor.position()),
            "a container has a wrong length"
        );
        Ok(done)
    }

    /// Reads `count` containers of pairs, each with its halves apart.
    fn memberwise(&mut self, cursor: &mut Cursor<'_>, count: usize) -> Result<()> {
        if let Self::List { offsets, element } = self
            && let Self::Pair { halves, .. } = &mut **element
        {
            for _ in 0..count {
                let len = cursor.size()?;
                if len > 0 {
                    halves
                        .iter_mut()
                        .try_for_each(|half| half.members(cursor, Some(len)).map(drop))?;
                }
                push_count(offsets, len);
            }
            return Ok(());
        }
        Err(crate::Error::damaged("a container that holds no pairs is written as if it did"))
    }

    /// Hands over its buffers in the order that [`Array::assemble`] takes them.
    fn finish(
        self,
        all_offsets: &mut Vec<Vec<usize>>,
        all_values: &mut Vec<Values<'_>>,
    ) -> Result<()> {
        match self {
            Self::Numbers { number, size, bytes } => {
                let mut values = values::zeros(number.dtype, bytes.len() / size)?;
                match (number.packing, values::borrow_mut(&mut values)) {
                    (Some(packing), out) => packing.unpack(&bytes, out),
                    (None, out) => numbers(&bytes, true, out)?,
                }
                all_values.push(Values::Owned(values));
            }
            Self::Text { offsets, bytes, .. } => {
                all_offsets.push(offsets);
                all_values.push(Values::Owned(bytes.into()));
            }
            Self::List { offsets, element } => {
                all_offsets.push(offsets);
                element.finish(all_offsets, all_values)?;
            }
            Self::Pair { halves, .. } => {
                halves.into_iter().try_for_each(|half| half.finish(all_offsets, all_values))?;
            }
        }
        Ok(())
    }
}

/// Moves `len` bytes from `cursor` to `bytes`.
#[inline(always)]
fn append(bytes: &mut Vec<u8>, cursor: &mut Cursor<'_>, len: usize) -> Result<()> {
    /// A few bytes are copied as this many, which is two moves and no call.
    const OVERCOPY: usize = 32;
    let (ahead, wanted) = (cursor.rest().first_chunk::<OVERCOPY>(), cursor.take(len)?);
    match ahead {
        Some(ahead) if len <= OVERCOPY => {
            let end = bytes.len() + len;
            bytes.extend_from_slice(ahead);
            bytes.truncate(end);
        }
        _ => bytes.extend_from_slice(wanted),
    }
    Ok(())
}

/// A class with no version of its own is identified by a checksum.
fn skip_checksum(cursor: &mut Cursor<'_>, version: u16) -> Result<()> {
    cursor.take(if version == 0 { 4 } else { 0 }).map(drop)
}

fn assemble(
    sinks: Vec<(Option<Vec<usize>>, Sink)>,
    entries: usize,
    layout: &Arc<DTypeShape>,
) -> Result<Array<'static>> {
    let (mut offsets, mut values) = (Vec::new(), Vec::new());
    for (outer, sink) in sinks {
        offsets.extend(outer);
        sink.finish(&mut offsets, &mut values)?;
    }
    Ok(Array::assemble(layout, entries, &mut offsets.into_iter(), &mut values.into_iter()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_are_found_without_a_table_and_a_last_string_may_be_no_bytes() {
        let leaf = |name: &str, kind| ListedLeaf {
            name: name.into(),
            kind,
            dims: Vec::new(),
            counter: None,
        };
        let byte = Streamed::Number(Number { dtype: DType::U8, packing: None });
        let nested =
            Nested::Leaves(vec![leaf("n", byte), leaf("word", Streamed::Text(Length::Short))]);
        let (data, layout) = (b"\x07\x01a\x08\x02bc\x09", Arc::new(nested.layout()));
        let array = nested.decode_unbounded(data, 3, 1..3, &layout).unwrap();
        assert_eq!(array.member("n").unwrap().bytes(), [8, 9]);
        let words = array.member("word").unwrap();
        assert_eq!((words.bytes(), words.offsets().unwrap()), (&b"bc"[..], &[0, 2, 2][..]));
        for entries in [2, 4] {
            assert!(nested.decode_unbounded(data, entries, 0..1, &layout).is_err());
        }
    }
}
