//! ROOT's file format, from bytes up to objects. Every number in it is big-endian.

pub(crate) mod basket;
pub(crate) mod codec;
pub(crate) mod cursor;
pub(crate) mod key;
pub(crate) mod object;
pub(crate) mod remote;
pub(crate) mod source;
pub(crate) mod streamers;

/// `len` bytes to overwrite, from a buffer that is used again so that it is seldom cleared.
pub(crate) fn room(buffer: &mut Vec<u8>, len: usize) -> crate::Result<&mut [u8]> {
    if buffer.len() < len {
        *buffer = crate::values::zeroed(len.saturating_add(len / 8))?;
    }
    Ok(&mut buffer[..len])
}
