//! Compressed records: blocks of up to 16 MiB, each after a nine-byte header.

use std::cell::RefCell;

use liblzma::stream::{Action, Status, Stream};

use super::cursor::Cursor;
use super::room;
use crate::error::check;
use crate::performance::Counter;
use crate::{Error, Result};

/// No codec expands its input more. The most is zstd's: 128 KiB from four bytes.
pub(crate) const MOST_EXPANSION: usize = 1 << 15;
/// An xz stream states its own dictionary size; the highest level needs 65 MiB.
const LZMA_MEMORY: u64 = 80 << 20;

/// The state of each codec, made on first use. Making it takes longer than a small basket.
#[derive(Default)]
struct Codecs {
    zlib: Option<libdeflater::Decompressor>,
    zstd: Option<zstd::bulk::Decompressor<'static>>,
}

thread_local! {
    static CODECS: RefCell<Codecs> = RefCell::default();
}

/// The `len` bytes that `stored` stands for. ROOT stores them raw if compression gains nothing.
pub(crate) fn unpack<'a>(
    stored: &'a [u8],
    len: usize,
    buffer: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    if stored.len() == len {
        return Ok(stored);
    }
    let blocks = blocks(stored, len)?;
    let mut free = room(buffer, len)?;
    for (codec, input, output_len) in blocks {
        let output = free.split_off_mut(..output_len).expect("the blocks add up to `len`");
        let written = CODECS.with_borrow_mut(|codecs| codecs.block(codec, input, output))?;
        check!(written == output_len, "a compressed block has {written} of its {output_len} bytes");
    }
    Ok(&buffer[..len])
}

impl Codecs {
    fn block(&mut self, codec: [u8; 2], input: &[u8], output: &mut [u8]) -> Result<usize> {
        match &codec {
            b"ZL" => {
                timed("zlib", || self.zlib.get_or_insert_default().zlib_decompress(input, output))
            }
            b"ZS" => timed("zstd", || {
                self.zstd.get_or_insert_default().decompress_to_buffer(input, output)
            }),
            b"XZ" => timed("LZMA", || {
                let mut stream = Stream::new_stream_decoder(LZMA_MEMORY, 0)?;
                match stream.process(input, output, Action::Finish)? {
                    Status::StreamEnd => Ok(stream.total_out() as usize),
                    _ => Err(liblzma::stream::Error::Data),
                }
            }),
            b"L4" => {
                let (expected, block) = input.split_at_checked(8).unwrap_or_default();
                let checksum = Counter::Decoding.time(|| xxhash_rust::xxh64::xxh64(block, 0));
                check!(expected == checksum.to_be_bytes(), "the LZ4 checksum is wrong");
                timed("LZ4", || lz4_flex::block::decompress_into(block, output))
            }
            b"CS" => Err(Error::unsupported("the compression of ROOT 3 and earlier")),
            _ => Err(Error::damaged(format_args!("no codec is called `{}`", codec.escape_ascii()))),
        }
    }
}

/// A block's codec, its bytes, and how many they stand for.
type Block<'a> = ([u8; 2], &'a [u8], usize);

/// Checks that the blocks add up to `len`, and that each could hold what it claims.
fn blocks(stored: &[u8], len: usize) -> Result<Vec<Block<'_>>> {
    let (mut cursor, mut blocks, mut missing) = (Cursor::new(stored), Vec::new(), len);
    while missing > 0 {
        let header = cursor.take(9)?;
        let size = |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], 0]);
        let (input, output_len) = (cursor.take(size(3) as usize)?, size(6) as usize);
        check!(
            output_len <= missing.min(input.len().saturating_mul(MOST_EXPANSION)),
            "a compressed block claims {output_len} bytes"
        );
        blocks.push(([header[0], header[1]], input, output_len));
        missing -= output_len;
    }
    Ok(blocks)
}

fn timed<E: std::fmt::Display>(
    codec: &str,
    work: impl FnOnce() -> std::result::Result<usize, E>,
) -> Result<usize> {
    Counter::Decompressing
        .time(work)
        .map_err(|error| Error::damaged(format_args!("{codec}: {error}")))
}
