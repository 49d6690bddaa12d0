//! The anchor, the checksummed envelopes that it leads to, and the frames inside those.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::error::check;
use crate::format::codec;
use crate::format::cursor::Cursor;
use crate::format::source::Source;
use crate::{Error, Result};

pub(super) const CHECKSUM: usize = 8;

/// Some bytes of the file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Locator {
    pub(super) seek: u64,
    pub(super) len: usize,
}

/// Where an envelope is, and its length after decompression.
#[derive(Clone, Copy)]
pub(super) struct Link {
    locator: Locator,
    unpacked_len: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Header = 1,
    Footer = 2,
    PageList = 3,
}

pub(super) struct Anchor {
    pub(super) header: Link,
    pub(super) footer: Link,
    pub(super) blobs: Blobs,
}

/// A length that no memory could hold stays one.
pub(super) fn length(len: u64) -> usize {
    usize::try_from(len).unwrap_or(usize::MAX)
}

impl Anchor {
    pub(super) fn parse(mut cursor: Cursor<'_>, source: &Arc<Source>) -> Result<Self> {
        let end = cursor.frame()?.end;
        let fields = cursor.take(end.saturating_sub(cursor.position()))?;
        let mut numbers = Cursor::new(fields);
        let (epoch, major, _minor_and_patch) = (numbers.u16()?, numbers.u16()?, numbers.u32()?);
        let is_sound = cursor.take(CHECKSUM).is_ok_and(|sum| sum == xxh3_64(fields).to_be_bytes());
        // The drafts before epoch 1 kept their checksums elsewhere.
        check!(is_sound || epoch == 0, "its checksum is wrong");
        if epoch != 1 {
            return Err(Error::unsupported(format_args!("format {epoch}.{major}, but only 1.x")));
        }
        let mut link = || -> Result<_> {
            let locator = Locator { seek: numbers.seek(true)?, len: length(numbers.seek(true)?) };
            Ok(Link { locator, unpacked_len: length(numbers.seek(true)?) })
        };
        let (header, footer) = (link()?, link()?);
        let most_key = Some(length(numbers.seek(true)?)).filter(|&most| most > 0);
        let blobs = Blobs { source: Arc::clone(source), most_key: most_key.unwrap_or(usize::MAX) };
        Ok(Self { header, footer, blobs })
    }
}

/// Reads pages and envelopes from the keys that hold them.
#[derive(Clone, Debug)]
pub(super) struct Blobs {
    source: Arc<Source>,
    most_key: usize,
}

impl Blobs {
    /// Bounds a count of things that take no bytes, by what compression could have hidden.
    pub(super) fn could_hold(&self, count: u64) -> bool {
        count / codec::MOST_EXPANSION as u64 <= self.source.len
    }

    pub(super) fn file_len(&self) -> u64 {
        self.source.len
    }

    pub(super) fn read<'b>(
        &self,
        Locator { seek, len }: Locator,
        buffer: &'b mut Vec<u8>,
    ) -> Result<&'b [u8]> {
        let most = self.most_key;
        if len <= most {
            return self.source.read(seek, len, buffer);
        }
        // A longer blob is cut into several keys. The first one ends with the places of the others.
        check!(len as u64 <= self.source.len, "a block is larger than the file");
        let mut others = len.div_ceil(most) - 1;
        others += usize::from(8 * others > (most - len % most) % most);
        check!(8 * others < most, "a block is cut into too many keys");
        let (mut first, mut other) = (Vec::new(), Vec::new());
        let (start, places) = self.source.read(seek, most, &mut first)?.split_at(most - 8 * others);
        start.clone_into(buffer);
        for &place in places.as_chunks().0 {
            let part = (len - buffer.len()).min(most);
            buffer.extend(self.source.read(u64::from_le_bytes(place), part, &mut other)?);
        }
        check!(buffer.len() == len, "a block is longer than its keys");
        Ok(buffer)
    }

    /// Checks an envelope, hands its contents to `parse`, and returns its checksum.
    pub(super) fn envelope(
        &self,
        kind: Kind,
        link: Link,
        parse: impl FnOnce(&mut Frame<'_>) -> Result<()>,
    ) -> Result<u64> {
        let (mut stored, mut unpacked) = (Vec::new(), Vec::new());
        let checksum = self.read(link.locator, &mut stored).and_then(|stored| {
            let (contents, checksum) =
                checked(codec::unpack(stored, link.unpacked_len, &mut unpacked)?)?;
            let mut frame = Frame(Cursor::new(contents));
            check!(
                frame.u64()? == (link.unpacked_len as u64) << 16 | kind as u64,
                "it has another type or length"
            );
            parse(&mut frame).map(|()| checksum)
        });
        checksum.map_err(|error| error.within(["header", "footer", "page list"][kind as usize - 1]))
    }
}

/// Parts some bytes from the checksum at their end, if it is theirs.
pub(super) fn checked(bytes: &[u8]) -> Result<(&[u8], u64)> {
    let split = bytes.split_last_chunk().map(|(bytes, sum)| (bytes, u64::from_le_bytes(*sum)));
    split
        .filter(|&(bytes, sum)| xxh3_64(bytes) == sum)
        .ok_or_else(|| Error::damaged("its checksum is wrong"))
}

/// Checked reads of what an envelope or a frame holds. What later formats append is passed over.
pub(super) struct Frame<'a>(Cursor<'a>);

impl Frame<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.rest().is_empty()
    }

    pub(super) fn u16(&mut self) -> Result<u16> {
        self.0.array().map(u16::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.0.array().map(u32::from_le_bytes)
    }

    pub(super) fn u64(&mut self) -> Result<u64> {
        self.0.array().map(u64::from_le_bytes)
    }

    pub(super) fn text(&mut self) -> Result<String> {
        let len = self.u32()? as usize;
        Ok(String::from_utf8_lossy(self.0.take(len)?).into())
    }

    /// Each flag marks a file that a reader of format 1.0 would misread.
    pub(super) fn feature_flags(&mut self) -> Result<()> {
        match self.u64()? {
            0 => Ok(()),
            flags => {
                Err(Error::unsupported(format_args!("an RNTuple with the features {flags:#b}")))
            }
        }
    }

    /// A frame starts with its size, which is negative for a list.
    fn frame(&mut self, is_list: bool) -> Result<Self> {
        let size = self.u64()?.cast_signed();
        check!((size < 0) == is_list && size.unsigned_abs() >= 8, "a frame has the size {size}");
        self.0.take(length(size.unsigned_abs() - 8)).map(|bytes| Self(Cursor::new(bytes)))
    }

    pub(super) fn record(&mut self) -> Result<Self> {
        self.frame(false)
    }

    /// A list's number of items, and its contents.
    pub(super) fn list(&mut self) -> Result<(usize, Self)> {
        let mut list = self.frame(true)?;
        Ok((list.u32()? as usize, list))
    }

    /// What `parse` makes of each record in a list.
    pub(super) fn records<T>(
        &mut self,
        mut parse: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (count, mut list) = self.list()?;
        (0..count).map(|_| parse(&mut list.record()?)).collect()
    }

    pub(super) fn locator(&mut self) -> Result<Locator> {
        const LARGE: u32 = 1;
        let len = match self.u32()?.cast_signed() {
            len @ 0.. => len as usize,
            // The whole word is negated. Its top byte is then the kind.
            other if other.unsigned_abs() >> 24 == LARGE => length(self.u64()?),
            _ => return Err(Error::unsupported("pages that are not in a file")),
        };
        Ok(Locator { seek: self.u64()?, len })
    }

    pub(super) fn link(&mut self) -> Result<Link> {
        Ok(Link { unpacked_len: length(self.u64()?), locator: self.locator()? })
    }
}
