//! Baskets: the entries of one branch, and perhaps a table of where each starts.

use std::ops::Range;
use std::sync::Arc;

use super::codec::{self, MOST_EXPANSION};
use super::cursor::Cursor;
use super::key::Key;
use super::source::Source;
use crate::error::check;
use crate::performance::Counter;
use crate::{Error, Result};

/// The one `TBasket::EIOBits`: a table is left out if a counter implies it, or else holds sizes.
const GENERATE_OFFSETS: u8 = 1;

#[derive(Debug)]
pub(crate) struct Basket {
    pub(crate) entries: Range<u64>,
    pub(crate) place: Place,
}

#[derive(Debug)]
pub(crate) enum Place {
    File { seek: u64, len: usize },
    Tree(Arc<Embedded>),
}

/// What a basket's key says.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(crate) entries: usize,
    pub(crate) data_len: usize,
    pub(crate) has_table: bool,
    key_len: usize,
    unpacked_len: usize,
    table_holds_sizes: bool,
}

/// A basket that was still being filled, and so was written inside its tree.
#[derive(Debug)]
pub(crate) struct Embedded {
    header: Header,
    data: Vec<u8>,
    table: Vec<u8>,
}

pub(crate) struct Contents<'a> {
    pub(crate) header: Header,
    pub(crate) data: &'a [u8],
    table: &'a [u8],
}

/// One thread's buffers for loading baskets and pages.
#[derive(Default)]
pub(crate) struct Loader {
    pub(crate) stored: Vec<u8>,
    pub(crate) unpacked: Vec<u8>,
}

impl Header {
    /// Also returns the key, and the flag that says what follows an embedded basket's header.
    fn parse<'a>(cursor: &mut Cursor<'a>) -> Result<(Self, Key<'a>, u8)> {
        let key = Key::parse(cursor)?;
        let (_version, _capacity) = (cursor.u16()?, cursor.u32()?);
        let features = if cursor.i32()? < 0 { cursor.u8()? } else { 0 };
        if features & !GENERATE_OFFSETS != 0 {
            return Err(Error::unsupported(format_args!(
                "baskets with I/O features {features:#b}"
            )));
        }
        let (entries, last, flag) = (cursor.size()?, cursor.size()?, cursor.u8()?);
        check!(last >= key.len || entries == 0, "a basket ends inside its key");
        let data_len = last.saturating_sub(key.len);
        let header = Self {
            entries,
            data_len,
            has_table: key.unpacked_len > data_len,
            key_len: key.len,
            unpacked_len: key.unpacked_len,
            table_holds_sizes: features != 0,
        };
        Ok((header, key, flag))
    }

    /// Sizes that pass agree with each other, and are ones that `len` bytes can hold.
    fn in_file(bytes: &[u8], seek: u64, len: usize) -> Result<Self> {
        let (header, key, _) = Self::parse(&mut Cursor::new(bytes))?;
        key.expect(seek, len)?;
        // A table is its length and one number more than there are entries. A second may follow.
        let table_len = (header.entries as u64 + 2) * 4;
        let after_data = (header.unpacked_len as u64).checked_sub(header.data_len as u64);
        check!(
            after_data.is_some_and(|after| [0, table_len, 2 * table_len].contains(&after))
                && header.unpacked_len / MOST_EXPANSION <= len,
            "the sizes in its key disagree"
        );
        Ok(header)
    }
}

impl Embedded {
    /// None if only the key is here, as groot writes it for a basket that is in the file.
    pub(crate) fn parse(cursor: &mut Cursor<'_>) -> Result<Option<Self>> {
        let (header, _, flag) = Header::parse(cursor)?;
        if flag == 0 {
            return Ok(None);
        }
        // The flag is 1 with a table or 2 without, plus 10 with data, 40 with a second table,
        // and 80 if a counter implies the table.
        let mut table = &[][..];
        if (1..80).contains(&flag) && flag % 10 != 2 && header.entries > 0 {
            let mut numbers = || cursor.size().and_then(|len| cursor.take(len.saturating_mul(4)));
            table = numbers()?;
            check!(table.len() / 4 == header.entries, "an embedded basket has a wrong table");
            if flag > 40 {
                numbers()?;
            }
        }
        let data = if header.entries == 0 {
            &[][..]
        } else {
            cursor.take(header.key_len).and_then(|_| cursor.take(header.data_len))?
        };
        let header = Header { has_table: !table.is_empty(), table_holds_sizes: false, ..header };
        Ok(Some(Self { header, data: data.into(), table: table.into() }))
    }
}

impl Basket {
    pub(crate) fn len(&self) -> usize {
        (self.entries.end - self.entries.start) as usize
    }

    fn expect(&self, header: Header) -> Result<Header> {
        let (found, listed) = (header.entries as u64, self.entries.end - self.entries.start);
        check!(found == listed, "it has {found} entries, but its branch lists {listed}");
        Ok(header)
    }
}

impl Loader {
    /// Reads only the key.
    pub(crate) fn header(&mut self, source: &Source, basket: &Basket) -> Result<Header> {
        const USUAL_KEY: usize = 256;
        basket.expect(match basket.place {
            Place::Tree(ref embedded) => embedded.header,
            Place::File { seek, len } => {
                let mut read = |most: usize| {
                    let bytes = Counter::Reading
                        .time(|| source.read(seek, len.min(most), &mut self.stored))?;
                    Header::in_file(bytes, seek, len)
                };
                read(USUAL_KEY).or_else(|_| read(u16::MAX.into()))?
            }
        })
    }

    pub(crate) fn load<'a>(
        &'a mut self,
        source: &Source,
        basket: &'a Basket,
    ) -> Result<Contents<'a>> {
        Counter::Baskets.add(1);
        match basket.place {
            Place::Tree(ref embedded) => {
                let Embedded { header, data, table } = &**embedded;
                Ok(Contents { header: basket.expect(*header)?, data, table })
            }
            Place::File { seek, len } => {
                let stored = Counter::Reading.time(|| source.read(seek, len, &mut self.stored))?;
                let header = basket.expect(Header::in_file(stored, seek, len)?)?;
                let bytes = codec::unpack(
                    &stored[header.key_len..],
                    header.unpacked_len,
                    &mut self.unpacked,
                )?;
                Counter::BytesRead.add(len);
                Counter::BytesUnpacked.add(bytes.len());
                let (data, after) = bytes.split_at(header.data_len);
                let table =
                    if header.has_table { &after[4..][..4 * header.entries] } else { after };
                Ok(Contents { header, data, table })
            }
        }
    }
}

impl Contents<'_> {
    /// Where each entry starts in the data, and then where the last one ends.
    pub(crate) fn bounds(&self, bounds: &mut Vec<usize>) -> Result<()> {
        check!(self.header.has_table, "it does not say where its entries start");
        let numbers =
            self.table.as_chunks().0.iter().map(|&bytes| u32::from_be_bytes(bytes) as usize);
        bounds.clear();
        if self.header.table_holds_sizes {
            let mut start = 0_usize;
            bounds.extend(numbers.map(|size| {
                start = start.saturating_add(size);
                start
            }));
        } else {
            bounds.extend(numbers.map(|start| start.wrapping_sub(self.header.key_len)));
        }
        bounds.push(self.data.len());
        check!(bounds[0] == 0 && bounds.is_sorted(), "its entries are out of order");
        Ok(())
    }
}
