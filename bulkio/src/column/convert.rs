//! The decoders: big-endian bytes to each dtype.

use punchcut::prelude::*;
use punchcut::sets::Elements;
use punchcut::simd::dispatch;

use crate::Leaf;

/// Fills `out` from `bytes`, which are big-endian or native.
#[fused(T in Elements, dispatch)]
pub(crate) fn numbers(bytes: &[u8], is_big_endian: bool, out: &mut [T]) {
    if T == bool {
        let _ = is_big_endian;
        out.iter_mut().zip(bytes).for_each(|(out, &byte)| *out = byte != 0);
    } else if T::bits == 8 {
        let _ = is_big_endian;
        out.copy_from_slice(bytemuck::cast_slice(bytes));
    } else if is_big_endian {
        // Each instruction set turns this loop into one shuffle a vector.
        dispatch!(_simd => for (out, &stored) in out.iter_mut().zip(bytes.as_chunks().0) {
            *out = T::from_be_bytes(stored);
        });
    } else {
        bytemuck::cast_slice_mut(out).copy_from_slice(bytes);
    }
}

/// Converts the `count` numbers at `offset` in each record, in place.
#[fused(T in Elements, dispatch)]
fn field(records: &mut [u8], size: usize, offset: usize, count: usize) {
    for record in records.chunks_exact_mut(size) {
        let Some(field) = record.get_mut(offset..offset + count * size_of::<T>()) else { return };
        for stored in field.as_chunks_mut().0 {
            *stored = if T == bool {
                [u8::from(*stored != [0])]
            } else {
                T::from_be_bytes(*stored).to_ne_bytes()
            };
        }
    }
}

pub(super) fn records(leaves: &[Leaf], stored: &[u8], out: &mut [u8]) {
    /// Records are converted a leaf at a time, in blocks that stay in the first cache.
    const BLOCK: usize = 16 << 10;
    let size: usize = leaves.iter().map(Leaf::size).sum();
    let block = size * (BLOCK / size).max(1);
    let kind = |leaf: &Leaf| (leaf.dtype.size(), leaf.dtype == DType::Bool);
    for (stored, out) in stored.chunks(block).zip(out.chunks_mut(block)) {
        out.copy_from_slice(stored);
        for run in leaves.chunk_by(|a, b| kind(a) == kind(b)) {
            let count = run.iter().map(Leaf::size).sum::<usize>() / run[0].dtype.size();
            field(run[0].dtype, out, size, run[0].offset, count).expect("every dtype has a copy");
        }
    }
}
