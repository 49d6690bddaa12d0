//! `Double32_t` and `Float16_t`: floats stored in three or four bytes.

use std::f64::consts::PI;
use std::str::FromStr;

use punchcut::prelude::*;
use punchcut::sets::Floats;
use punchcut::simd::dispatch;

#[derive(Clone, Copy, Debug)]
pub(super) enum Packing {
    /// A `u32` that stands for `least + number / steps_per_unit`.
    Range { least: f64, steps_per_unit: f64 },
    /// An exponent byte, then a `u16` with this many bits of mantissa, a spare bit and the sign.
    Mantissa(u32),
    /// An `f32`.
    Single,
}

impl Packing {
    /// From the `[least,most]` or `[least,most,bits]` in a title, as `TStreamerElement` reads it.
    pub(super) fn parse(title: &str, dtype: DType) -> Option<Self> {
        let range = super::interpret::brackets(title).take(2).find(|inside| inside.contains(','));
        let mut fields = range.unwrap_or_default().split(',');
        let [least, most] = [(); 2].map(|()| limit(fields.next().unwrap_or_default()));
        let bits = fields.next().and_then(|bits| scanned(bits.trim_start()));
        let bits = bits.filter(|bits| (2..=32).contains(bits)).unwrap_or(32);
        if least < most {
            let steps = 1_u32.checked_shl(bits).unwrap_or(u32::MAX);
            return Some(Self::Range { least, steps_per_unit: f64::from(steps) / (most - least) });
        }
        // Without a range, ROOT keeps the number of bits in the lower limit, and reads it from there.
        match (if bits < 15 { bits } else { least as u32 }, dtype) {
            (0, DType::F32) if least > -1.0 => Some(Self::Mantissa(12)),
            (0, _) if least > -1.0 => Some(Self::Single),
            (bits @ 1..15, _) => Some(Self::Mantissa(bits)),
            // ROOT itself loses the sign or the value then.
            _ => None,
        }
    }

    pub(super) fn size(self) -> usize {
        if matches!(self, Self::Mantissa(_)) { 3 } else { 4 }
    }

    pub(super) fn unpack(self, stored: &[u8], out: AnySliceMut<'_>) {
        unpack(self, stored, out).expect("packed numbers are floats");
    }
}

/// A number, or one of the multiples of pi that ROOT knows.
fn limit(text: &str) -> f64 {
    let text = text.to_lowercase().replace(' ', "");
    let multiples =
        [("2pi", 2.0), ("2*pi", 2.0), ("twopi", 2.0), ("pi/2", 0.5), ("pi/4", 0.25), ("pi", 1.0)];
    match multiples.iter().find(|(name, _)| text.contains(name)) {
        Some((_, multiple)) if text.contains('-') => -multiple * PI,
        Some((_, multiple)) => multiple * PI,
        None => scanned(text.trim_start()).unwrap_or(0.0),
    }
}

/// Like `scanf`, it takes the longest start that is a number: `1.5f` is 1.5, and `12 bits` is 12.
fn scanned<T: FromStr>(text: &str) -> Option<T> {
    (0..=text.len().min(64)).rev().find_map(|len| text.get(..len)?.parse().ok())
}

#[fused(F in Floats, dispatch)]
fn unpack(packing: Packing, stored: &[u8], out: &mut [F]) {
    dispatch!(_simd => match packing {
        Packing::Range { least, steps_per_unit } => {
            for (out, &stored) in out.iter_mut().zip(stored.as_chunks().0) {
                *out = (f64::from(u32::from_be_bytes(stored)) / steps_per_unit + least) as F;
            }
        }
        Packing::Mantissa(bits) => {
            for (out, &[exponent, high, low]) in out.iter_mut().zip(stored.as_chunks().0) {
                let word = u32::from(u16::from_be_bytes([high, low]));
                let (mantissa, sign) = (word & ((2 << bits) - 1), word >> (bits + 1) & 1);
                *out = f32::from_bits(sign << 31 | u32::from(exponent) << 23 | mantissa << (23 - bits)) as F;
            }
        }
        Packing::Single => {
            for (out, &stored) in out.iter_mut().zip(stored.as_chunks().0) {
                *out = f32::from_be_bytes(stored) as F;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_after_a_number_are_ignored() {
        for title in ["[0,10,12]", "[0,10,12 bits]", "[n][0 cm,\t10cm, +12.5] why"] {
            let mut value = [0.0_f64];
            let packing = Packing::parse(title, DType::F64).unwrap();
            packing.unpack(&1741_u32.to_be_bytes(), (&mut value[..]).into());
            assert!((value[0] - 4.25).abs() < 1e-3, "{title}: {value:?}");
        }
    }
}
