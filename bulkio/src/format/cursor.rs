//! Checked reads of the numbers, strings and object headers in a record.

use std::borrow::Cow;

use crate::error::check;
use crate::{Error, Result};

/// Marks a word as the length of what follows.
const BYTE_COUNT: u32 = 0x4000_0000;
const CLASS_TAG: u32 = 0x8000_0000;
const NEW_CLASS: u32 = u32::MAX;
/// Tags are positions plus this, since 0 and 1 mean null and self.
const TAG_OFFSET: usize = 2;
/// A `TObject` with this bit is followed by a two-byte process number.
pub(crate) const IS_REFERENCED: u32 = 1 << 4;

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
    /// Tags count from the start of the key, which is not among the bytes.
    key_len: usize,
}

/// The header of an object.
pub(crate) struct Frame {
    pub(crate) version: u16,
    pub(crate) end: usize,
}

pub(crate) enum Pointer<'a> {
    /// Null, or an object that was written earlier under this tag.
    Tag(usize),
    /// The object follows.
    New { class: Cow<'a, str>, tag: usize, end: usize },
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self::after_key(bytes, 0)
    }

    pub(crate) fn after_key(bytes: &'a [u8], key_len: usize) -> Self {
        Self { bytes, at: 0, key_len }
    }

    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.at
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken = self.rest().get(..len).ok_or_else(|| Error::damaged("a record ends early"))?;
        self.at += len;
        Ok(taken)
    }

    pub(crate) fn skip_to(&mut self, end: usize) -> Result<()> {
        check!(end >= self.at, "an object is longer than its header says");
        self.take(end - self.at).map(drop)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("it has that length"))
    }

    #[inline]
    pub(crate) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub(crate) fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub(crate) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub(crate) fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// A length or a count.
    #[inline]
    pub(crate) fn size(&mut self) -> Result<usize> {
        let size = self.i32()?;
        usize::try_from(size).map_err(|_| Error::damaged(format_args!("a length is {size}")))
    }

    /// A place in the file: eight bytes in records written beyond 2 GB, and otherwise four.
    pub(crate) fn seek(&mut self, is_wide: bool) -> Result<u64> {
        if is_wide { self.array().map(u64::from_be_bytes) } else { self.u32().map(u64::from) }
    }

    /// The length in front of a string: one byte, or 255 and four more.
    #[inline]
    pub(crate) fn string_len(&mut self) -> Result<usize> {
        match self.u8()? {
            255 => self.size(),
            short => Ok(short.into()),
        }
    }

    #[inline]
    pub(crate) fn string(&mut self) -> Result<&'a [u8]> {
        let len = self.string_len()?;
        self.take(len)
    }

    pub(crate) fn text(&mut self) -> Result<Cow<'a, str>> {
        self.string().map(String::from_utf8_lossy)
    }

    fn class_name(&mut self) -> Result<Cow<'a, str>> {
        const LONGEST: usize = 4096;
        let len = self.rest().iter().take(LONGEST).position(|&byte| byte == 0);
        let len = len.ok_or_else(|| Error::damaged("a class name has no end"))?;
        Ok(String::from_utf8_lossy(&self.take(len + 1)?[..len]))
    }

    /// Whether an object's header comes next. A few of ROOT's own classes write none.
    #[inline]
    pub(crate) fn is_at_frame(&self) -> bool {
        self.clone().u32().is_ok_and(|word| word & (BYTE_COUNT | CLASS_TAG) == BYTE_COUNT)
    }

    #[inline]
    fn byte_count(&mut self) -> Result<usize> {
        check!(self.is_at_frame(), "an object has no length");
        let len = (self.u32()? & !BYTE_COUNT) as usize;
        check!(len <= self.rest().len(), "an object is longer than its record");
        Ok(self.at + len)
    }

    #[inline]
    pub(crate) fn frame(&mut self) -> Result<Frame> {
        let end = self.byte_count()?;
        Ok(Frame { version: self.u16()?, end })
    }

    pub(crate) fn pointer(&mut self) -> Result<Pointer<'a>> {
        if !self.is_at_frame() {
            return Ok(Pointer::Tag(self.u32()? as usize));
        }
        let tag = self.key_len + self.at + TAG_OFFSET;
        let end = self.byte_count()?;
        let class = match self.u32()? {
            NEW_CLASS => self.class_name()?,
            // groot puts a length in front of a tag too.
            tag if tag & CLASS_TAG == 0 => return Ok(Pointer::Tag(tag as usize)),
            // The name is read where it was first written, which may be inside a skipped object.
            earlier => {
                let at = ((earlier & !CLASS_TAG) as usize).wrapping_sub(self.key_len + TAG_OFFSET);
                let mut first = Self::new(self.bytes.get(at..).unwrap_or_default());
                check!(first.u32()? == NEW_CLASS, "an object has an unknown class");
                first.class_name()?
            }
        };
        Ok(Pointer::New { class, tag, end })
    }

    pub(crate) fn skip_tobject(&mut self) -> Result<()> {
        self.take(6)?;
        if self.u32()? & IS_REFERENCED != 0 {
            self.take(2)?;
        }
        Ok(())
    }

    /// The name and title of a `TNamed`.
    pub(crate) fn named(&mut self) -> Result<[Cow<'a, str>; 2]> {
        let frame = self.frame()?;
        self.skip_tobject()?;
        let texts = [self.text()?, self.text()?];
        self.skip_to(frame.end).map(|()| texts)
    }

    /// The start of a `TList`: where it ends, and how many items it has.
    pub(crate) fn list(&mut self) -> Result<(usize, usize)> {
        let frame = self.frame()?;
        self.skip_tobject()?;
        self.string()?;
        Ok((frame.end, self.size()?))
    }

    /// The same for a `TObjArray`, which adds its lowest index.
    pub(crate) fn object_array(&mut self) -> Result<(usize, usize)> {
        let start = self.list()?;
        self.take(4).map(|_| start)
    }
}
