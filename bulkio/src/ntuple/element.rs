//! The column encodings: from a page's bytes to numbers.

use punchcut::match_dtype;
use punchcut::prelude::*;
use punchcut::sets::{Elements, Floats};
use punchcut::simd::dispatch;

use crate::error::check;
use crate::{Error, values};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Coding {
    Bit,
    /// Whole bytes. A split page has all its elements' first bytes, then all second ones, and so on.
    Bytes {
        is_split: bool,
    },
    /// Split, with the sign in the lowest bit.
    Zigzag,
    /// Split, and each element but a page's first is the difference from the one before.
    Delta,
    Half {
        is_split: bool,
    },
    /// The highest bits of an `f32`.
    Truncated,
    /// Equal steps from the first number to the second.
    Quantized([f64; 2]),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Encoding {
    coding: Coding,
    /// What its elements are, unless their field says otherwise.
    pub(super) dtype: DType,
    pub(super) bits: u16,
    /// Whether its elements are the ends of collections.
    pub(super) is_index: bool,
}

impl Encoding {
    pub(super) fn new(code: u16, bits: u16, range: Option<[f64; 2]>) -> crate::Result<Self> {
        use DType::{Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        let [plain, split] = [false, true].map(|is_split| Coding::Bytes { is_split });
        let (coding, dtype) = match code {
            0x00 => (Coding::Bit, Bool),
            0x01..=0x0A => {
                (plain, [U8, U8, I8, U8, I16, U16, I32, U32, I64, U64][code as usize - 1])
            }
            0x0B | 0x17 => (Coding::Half { is_split: code == 0x17 }, F32),
            0x0C..=0x0F => (plain, [F32, F64, U32, U64][code as usize - 0x0C]),
            0x11 | 0x13 | 0x15 => (Coding::Zigzag, [I16, I32, I64][(code as usize - 0x11) / 2]),
            0x12 | 0x14 | 0x16 => (split, [U16, U32, U64][(code as usize - 0x12) / 2]),
            0x18 | 0x19 => (split, [F32, F64][code as usize - 0x18]),
            0x1A | 0x1B => (Coding::Delta, [U32, U64][code as usize - 0x1A]),
            0x1C => (Coding::Truncated, F32),
            0x1D => (
                Coding::Quantized(range.ok_or_else(|| Error::damaged("a column has no range"))?),
                F32,
            ),
            _ => return Err(Error::unsupported(format_args!("a column of type {code:#04x}"))),
        };
        let is_sound = match coding {
            Coding::Bit => bits == 1,
            Coding::Half { .. } => bits == 16,
            Coding::Truncated => (10..32).contains(&bits),
            Coding::Quantized(_) => (1..=32).contains(&bits),
            _ => usize::from(bits) == 8 * dtype.size(),
        };
        check!(is_sound, "a column of type {code:#04x} has {bits} bits");
        Ok(Self { coding, dtype, bits, is_index: matches!(code, 0x0E | 0x0F | 0x1A | 0x1B) })
    }

    /// Fills `out` with the elements of `page` from `first` on.
    pub(super) fn decode(
        self,
        page: &[u8],
        first: usize,
        out: AnySliceMut<'_>,
    ) -> crate::Result<()> {
        let len = match_dtype!(&out, AnySliceMut(typed) => typed.len());
        match (self.coding, out) {
            (Coding::Quantized(range), out @ (AnySliceMut::F32(_) | AnySliceMut::F64(_))) => {
                quantized(page, self.bits.into(), first, range, out)?;
            }
            (Coding::Bit, AnySliceMut::Bool(out)) => bits(page, first, out),
            (Coding::Truncated, AnySliceMut::F32(out)) => {
                let numbers = packed(page, self.bits.into(), first);
                out.iter_mut()
                    .zip(numbers)
                    .for_each(|(out, high)| *out = f32::from_bits(high << (32 - self.bits)));
            }
            (Coding::Half { is_split }, AnySliceMut::F32(out)) => {
                let mut halves = values::zeroed::<u16>(len)?;
                words(Coding::Bytes { is_split }, page, first, AnySliceMut::U16(&mut halves))?;
                out.iter_mut()
                    .zip(halves)
                    .for_each(|(out, half)| *out = half::f16::from_bits(half).to_f32());
            }
            (coding, out) if out.dtype() == self.dtype => {
                words(coding, page, first, unsigned(out))?
            }
            (_, out) => {
                let mut stored = values::zeros(self.dtype, len)?;
                self.decode(page, first, values::borrow_mut(&mut stored))?;
                cast(values::borrow(&stored), out)?;
            }
        }
        Ok(())
    }
}

/// The same memory, as unsigned integers of the same size.
fn unsigned(values: AnySliceMut<'_>) -> AnySliceMut<'_> {
    use bytemuck::cast_slice_mut;
    match values {
        AnySliceMut::I8(values) => AnySliceMut::U8(cast_slice_mut(values)),
        AnySliceMut::I16(values) => AnySliceMut::U16(cast_slice_mut(values)),
        AnySliceMut::I32(values) => AnySliceMut::U32(cast_slice_mut(values)),
        AnySliceMut::F32(values) => AnySliceMut::U32(cast_slice_mut(values)),
        AnySliceMut::I64(values) => AnySliceMut::U64(cast_slice_mut(values)),
        AnySliceMut::F64(values) => AnySliceMut::U64(cast_slice_mut(values)),
        other => other,
    }
}

#[fused(U in [u8, u16, u32, u64], dispatch)]
fn words(coding: Coding, page: &[u8], first: usize, out: &mut [U]) {
    const SIZE: usize = size_of::<U>();
    if coding == (Coding::Bytes { is_split: false }) {
        let stored = &page.as_chunks().0[first..];
        return out
            .iter_mut()
            .zip(stored)
            .for_each(|(out, &stored)| *out = U::from_le_bytes(stored));
    }
    let (count, len) = (page.len() / SIZE, out.len());
    let plane = |byte: usize| &page[byte * count..][..count];
    dispatch!(_simd => {
        let planes: [&[u8]; SIZE] = std::array::from_fn(|byte| &plane(byte)[first..][..len]);
        for (index, out) in out[..len].iter_mut().enumerate() {
            let mut word: U = 0;
            for (byte, plane) in planes.iter().enumerate() {
                word |= U::from(plane[index]) << (8 * byte);
            }
            *out = word;
        }
        if coding == Coding::Zigzag {
            out.iter_mut().for_each(|word| *word = (*word >> 1) ^ (*word & 1).wrapping_neg());
        }
    });
    if coding == Coding::Delta {
        // The skipped differences are summed a plane at a time, with no need to join their bytes.
        let skipped = |byte| {
            plane(byte)[..first].iter().fold(0, |sum: U, &part| sum.wrapping_add(U::from(part)))
        };
        let mut sum =
            (0..SIZE).fold(0, |sum: U, byte| sum.wrapping_add(skipped(byte) << (8 * byte)));
        for word in out {
            sum = sum.wrapping_add(*word);
            *word = sum;
        }
    }
}

fn bits(page: &[u8], first: usize, out: &mut [bool]) {
    let bit = |index: usize| page[index / 8] >> (index % 8) & 1 != 0;
    let (head, rest) = out.split_at_mut((first.next_multiple_of(8) - first).min(out.len()));
    let (bytes, tail) = rest.as_chunks_mut::<8>();
    let after = first + head.len() + 8 * bytes.len();
    for (out, &byte) in bytes.iter_mut().zip(&page[first.div_ceil(8)..]) {
        *out = std::array::from_fn(|index| byte >> index & 1 != 0);
    }
    for (out, index) in head.iter_mut().zip(first..).chain(tail.iter_mut().zip(after..)) {
        *out = bit(index);
    }
}

/// The numbers of `bits` bits each, from the one at `first` on.
fn packed(page: &[u8], bits: usize, first: usize) -> impl Iterator<Item = u32> {
    (first..).map(move |index| {
        let rest = page.get(index * bits / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low)),
        };
        (word >> (index * bits % 8) & ((1 << bits) - 1)) as u32
    })
}

#[fused(F in Floats, dispatch)]
fn quantized(page: &[u8], bits: usize, first: usize, range: [f64; 2], out: &mut [F]) {
    let step = (range[1] - range[0]) / ((1_u64 << bits) - 1) as f64;
    for (out, steps) in out.iter_mut().zip(packed(page, bits, first)) {
        *out = (range[0] + f64::from(steps) * step) as F;
    }
}

/// A field's type may be wider than its column's.
#[fused(S in Elements, T in Elements, dispatch)]
pub(super) fn cast(from: &[S], to: &mut [T]) {
    for (to, &from) in to.iter_mut().zip(from) {
        *to = if T == bool {
            from != S::default()
        } else if S == bool {
            u8::from(from) as T
        } else {
            from as T
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// ROOT's writer does not offer this column.
    #[test]
    fn halves_may_be_split() {
        let (encoding, mut out) = (Encoding::new(0x17, 16, None).unwrap(), [0.0_f64; 2]);
        encoding.decode(&[0, 0, 1, 0x3C, 0xC1, 0], 1, (&mut out[..]).into()).unwrap();
        assert_eq!(out, [-2.5, 2_f64.powi(-24)]);
    }
}
