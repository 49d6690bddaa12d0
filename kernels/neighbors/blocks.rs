//! Points in blocks, feature by feature, for the exact keys from one query to many points.

use punchcut::simd::{Lanes, Simd, SimdMask, Vector};

use super::metric::Measure;

/// How many points a block holds.
pub(crate) const BLOCK: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Blocks {
    /// Slots without a point are infinitely far from every query.
    pub(super) values: Vec<[f64; BLOCK]>,
    width: usize,
}

impl Blocks {
    pub(crate) fn new(slots: usize, width: usize) -> Self {
        Self { values: vec![[f64::INFINITY; BLOCK]; slots.div_ceil(BLOCK) * width], width }
    }

    pub(crate) fn set(&mut self, slot: usize, point: impl IntoIterator<Item = f64>) {
        self.values[slot / BLOCK * self.width..][..self.width]
            .iter_mut()
            .zip(point)
            .for_each(|(feature, value)| feature[slot % BLOCK] = value);
    }

    pub(crate) fn get(&self, slot: usize) -> impl Iterator<Item = f64> {
        self.block(slot / BLOCK).iter().map(move |feature| feature[slot % BLOCK])
    }

    #[inline(always)]
    fn block(&self, block: usize) -> &[[f64; BLOCK]] {
        // punchcut: allow(bounds-check) once a block
        &self.values[block * self.width..][..self.width]
    }

    /// The least key from each slot of `block` to a box, given by each feature's lowest and highest value.
    #[inline(always)]
    pub(super) fn gaps<M: Measure>(
        &self,
        block: usize,
        sides: &[[f64; 2]],
        scale: f64,
    ) -> [f64; BLOCK] {
        let mut gaps = [0.0; BLOCK];
        for (feature, &[low, high]) in self.block(block).iter().zip(sides) {
            for (gap, &value) in gaps.iter_mut().zip(feature) {
                *gap += M::term((value - value.at_least(low).at_most(high)) * scale);
            }
        }
        gaps
    }

    /// The key from `query` to each slot of `block`.
    #[inline(always)]
    pub(crate) fn keys<S: Simd, M: Measure>(
        &self,
        simd: S,
        block: usize,
        query: &[f64],
        scale: f64,
    ) -> [f64; BLOCK] {
        const VECTORS: usize = 4;
        let (lanes, scale) = (Vector::<S, f64>::LEN, Vector::splat(simd, scale));
        let mut keys = [0.0; BLOCK];
        for part in 0..BLOCK / (VECTORS * lanes) {
            let mut sums = [scale.constant(0.0); VECTORS];
            for (feature, &query) in self.block(block).iter().zip(query) {
                for (index, sum) in sums.iter_mut().enumerate() {
                    let points = Vector::load(simd, &feature[(part * VECTORS + index) * lanes..]);
                    *sum = *sum + M::term((Vector::splat(simd, query) - points) * scale);
                }
            }
            for (index, sum) in sums.iter().enumerate() {
                sum.store(&mut keys[(part * VECTORS + index) * lanes..]);
            }
        }
        keys
    }
}

/// A bit for each key that is at most `bound`.
#[inline(always)]
pub(crate) fn at_most<S: Simd>(simd: S, keys: &[f64; BLOCK], bound: f64) -> u64 {
    let (lanes, mut bits) = (Vector::<S, f64>::LEN, 0);
    for index in 0..BLOCK / lanes {
        bits |= Vector::load(simd, &keys[index * lanes..])
            .less_equal(Vector::splat(simd, bound))
            .to_bitmask()
            << (index * lanes);
    }
    bits
}

/// The positions of the set bits, from the lowest.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
