//! The header in front of every record.

use super::codec;
use super::cursor::Cursor;
use super::source::Source;
use crate::Result;
use crate::error::check;

/// Versions above this have eight-byte places.
pub(crate) const WIDE_VERSIONS: u16 = 1000;

pub(crate) struct Key<'a> {
    /// Bytes in the file, with the key's own.
    pub(crate) stored_len: usize,
    /// Bytes after decompression, without the key's own.
    pub(crate) unpacked_len: usize,
    pub(crate) len: usize,
    pub(crate) cycle: u16,
    pub(crate) seek: u64,
    pub(crate) class: &'a [u8],
    pub(crate) name: &'a [u8],
}

impl<'a> Key<'a> {
    pub(crate) fn parse(cursor: &mut Cursor<'a>) -> Result<Self> {
        let (stored_len, is_wide) = (cursor.size()?, cursor.u16()? > WIDE_VERSIONS);
        let (unpacked_len, _date) = (cursor.size()?, cursor.u32()?);
        // `TKey::Keep` marks a key by making its cycle negative.
        let (len, cycle) = (cursor.u16()?.into(), cursor.u16()?.cast_signed().unsigned_abs());
        let (seek, _directory) = (cursor.seek(is_wide)?, cursor.seek(is_wide)?);
        let (class, name, _title) = (cursor.string()?, cursor.string()?, cursor.string()?);
        Ok(Self { stored_len, unpacked_len, len, cycle, seek, class, name })
    }

    /// Checks that this is the key of the record that was asked for.
    pub(crate) fn expect(&self, seek: u64, stored_len: usize) -> Result<()> {
        check!(
            (self.seek, self.stored_len) == (seek, stored_len) && self.len <= stored_len,
            "the record at byte {seek} has another's key"
        );
        Ok(())
    }
}

/// A decompressed record.
pub(crate) struct Record {
    bytes: Vec<u8>,
    key_len: usize,
}

impl Record {
    pub(crate) fn read(source: &Source, seek: u64, stored_len: usize) -> Result<Self> {
        let (mut stored, mut unpacked) = (Vec::new(), Vec::new());
        let stored = source.read(seek, stored_len, &mut stored)?;
        let key = Key::parse(&mut Cursor::new(stored))?;
        key.expect(seek, stored_len)?;
        let bytes = codec::unpack(&stored[key.len..], key.unpacked_len, &mut unpacked)?;
        Ok(Self { bytes: bytes.to_vec(), key_len: key.len })
    }

    pub(crate) fn cursor(&self) -> Cursor<'_> {
        Cursor::after_key(&self.bytes, self.key_len)
    }
}
