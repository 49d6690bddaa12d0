//! ROOT's file format, from bytes up to objects. Every number in it is big-endian.

pub(crate) mod basket;
pub(crate) mod codec;
pub(crate) mod cursor;
pub(crate) mod key;
pub(crate) mod object;
pub(crate) mod source;
pub(crate) mod streamers;

/// The first `len` bytes of a buffer that only grows, so that it is cleared only once.
pub(crate) fn room(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    if buffer.len() < len {
        buffer.resize(len, 0);
    }
    &mut buffer[..len]
}
