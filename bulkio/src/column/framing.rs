//! What surrounds the rows of an entry, and how to take it off. None of it depends on the dtype.

use crate::Result;
use crate::error::check;
use crate::format::basket::Header;
use crate::format::cursor::{Cursor, IS_REFERENCED};
use crate::format::room;

/// The length and version in front of a standard container.
pub(super) const OBJECT_HEADER: usize = 6;
/// Short entries are copied as this many bytes, which is one or two moves and no call.
const OVERCOPY: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Framing {
    /// One row.
    Fixed,
    /// Any number of rows after `skip` bytes.
    Counted { skip: usize },
    /// `skip` bytes, a four-byte count, then the rows.
    Listed { skip: usize },
    /// `skip` bytes, then a string after its length. An empty C string may be no bytes at all.
    Text { skip: usize },
    /// The `fBits` of one object or of several, each perhaps followed by a process number.
    Bits { is_variable: bool },
}

impl Framing {
    pub(super) fn is_variable(self) -> bool {
        !matches!(self, Self::Fixed | Self::Bits { is_variable: false })
    }

    /// How many rows of `size` bytes a basket holds, if its key is enough to tell.
    pub(super) fn count_rows(self, header: &Header, size: usize) -> Result<Option<usize>> {
        let framing = match self {
            Self::Fixed => 0,
            Self::Counted { skip } if header.has_table => skip,
            Self::Listed { skip } if header.has_table => skip + 4,
            _ => return Ok(None),
        };
        let Header { entries, data_len, .. } = *header;
        let bytes = data_len.checked_sub(entries.saturating_mul(framing));
        let rows = bytes.filter(|bytes| bytes % size == 0).map(|bytes| bytes / size);
        check!(
            rows.is_some_and(|rows| self != Self::Fixed || rows == entries),
            "{data_len} bytes are not {entries} entries of its type"
        );
        Ok(rows)
    }
}

#[derive(Default)]
pub(crate) struct Framer {
    /// Where each entry starts and the last one ends: first in bytes, and then in rows.
    pub(super) bounds: Vec<usize>,
    joined: Vec<u8>,
}

impl Framer {
    pub(super) fn bound_by_counts(
        &mut self,
        framing: Framing,
        size: usize,
        counts: &[usize],
        len: usize,
    ) -> Result<()> {
        let skip = if let Framing::Counted { skip } = framing { skip } else { 0 };
        let mut end = 0_usize;
        self.bounds.clear();
        self.bounds.push(0);
        self.bounds.extend(counts.iter().map(|count| {
            end = end.saturating_add(skip).saturating_add(count.saturating_mul(size));
            end
        }));
        check!(end == len, "it has {len} bytes, but its counter implies {end}");
        Ok(())
    }

    /// Finds strings by their own lengths, since groot writes no table for them.
    pub(super) fn bound_strings(&mut self, data: &[u8], entries: usize) -> Result<()> {
        let mut cursor = Cursor::new(data);
        self.bounds.clear();
        self.bounds.push(0);
        for _ in 0..entries {
            cursor.string()?;
            self.bounds.push(cursor.position());
        }
        check!(cursor.rest().is_empty(), "it has more strings than entries");
        Ok(())
    }

    /// The rows of all entries, one after another, and the offsets of the entries among them.
    pub(super) fn rows<'a>(
        &'a mut self,
        framing: Framing,
        size: usize,
        data: &'a [u8],
    ) -> Result<(&'a [u8], &'a [usize])> {
        let len = match framing {
            Framing::Fixed | Framing::Counted { skip: 0 } => None,
            Framing::Counted { skip } => {
                Some(self.join(data, |entry| Cursor::new(entry).take(skip).map(|_| skip))?)
            }
            Framing::Listed { skip } => Some(self.join(data, |entry| {
                let mut cursor = Cursor::new(entry);
                let count = cursor.take(skip).and_then(|_| cursor.u32())? as usize;
                check!(
                    count.checked_mul(size) == Some(cursor.rest().len()),
                    "an entry has a wrong length"
                );
                Ok(skip + 4)
            })?),
            Framing::Text { skip } => Some(self.join(data, |entry| {
                let mut cursor = Cursor::new(entry);
                let len = if entry.is_empty() {
                    0
                } else {
                    cursor.take(skip).and_then(|_| cursor.string())?.len()
                };
                check!(cursor.rest().is_empty(), "a string has a wrong length");
                Ok(cursor.position() - len)
            })?),
            Framing::Bits { is_variable } => Some(self.join_bits(data, is_variable)?),
        };
        let mut remainders = 0;
        if size.is_power_of_two() {
            for bound in &mut self.bounds {
                remainders |= *bound & (size - 1);
                *bound >>= size.trailing_zeros();
            }
        } else {
            for bound in &mut self.bounds {
                remainders |= *bound % size;
                *bound /= size;
            }
        }
        check!(remainders == 0, "an entry is not a whole number of values");
        Ok((len.map_or(data, |len| &self.joined[..len]), &self.bounds))
    }

    /// Drops from each entry as many first bytes as `prefix` says, and returns the length left.
    fn join(&mut self, data: &[u8], prefix: impl Fn(&[u8]) -> Result<usize>) -> Result<usize> {
        let joined = room(&mut self.joined, data.len() + OVERCOPY)?;
        let (mut start, mut filled) = (0, 0);
        for bound in &mut self.bounds[1..] {
            let first = start + prefix(&data[start..*bound])?;
            let len = *bound - first;
            match data.get(first..first + OVERCOPY) {
                Some(short) if len <= OVERCOPY => {
                    joined[filled..][..OVERCOPY].copy_from_slice(short)
                }
                _ => joined[filled..][..len].copy_from_slice(&data[first..*bound]),
            }
            filled += len;
            start = std::mem::replace(bound, filled);
        }
        Ok(filled)
    }

    fn join_bits(&mut self, data: &[u8], is_variable: bool) -> Result<usize> {
        self.joined.clear();
        let mut start = 0;
        for bound in &mut self.bounds[1..] {
            let (mut cursor, before) = (Cursor::new(&data[start..*bound]), self.joined.len());
            while !cursor.rest().is_empty() {
                let bits = cursor.u32()?;
                self.joined.extend(bits.to_be_bytes());
                cursor.take(if bits & IS_REFERENCED == 0 { 0 } else { 2 })?;
            }
            check!(is_variable || self.joined.len() == before + 4, "an entry has a wrong length");
            start = std::mem::replace(bound, self.joined.len());
        }
        Ok(self.joined.len())
    }
}
