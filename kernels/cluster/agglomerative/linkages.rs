//! What each linkage keeps, to know how far apart clusters are.

use punchcut::simd::{Lanes, dispatch};

use super::Linkage;
use crate::neighbors::Euclidean;
use crate::neighbors::blocks::{BLOCK, Blocks, at_most, ones};
use crate::neighbors::rows::Rows;

/// Clusters, each at the place of its first row.
pub(super) trait Clusters: Sync {
    /// The gap to the nearest later cluster, and its place; infinite if there is none.
    fn nearest_after(&self, cluster: usize) -> (f64, usize);
    /// Merges `second` into the earlier `first`.
    fn merge(&mut self, first: usize, second: usize);
    fn distance_of(&self, gap: f64) -> f64;
}

impl Linkage {
    /// The distance to a merged cluster, from the distances to its parts and their sizes.
    #[inline(always)]
    pub(super) fn combine(self, [a, b]: [f64; 2], [size_a, size_b]: [f64; 2]) -> f64 {
        match self {
            Self::Single => a.at_most(b),
            Self::Complete => a.at_least(b),
            _ => (size_a * a + size_b * b) / (size_a + size_b),
        }
    }
}

/// Twice what merging adds to the sum of squares, given the key between the centroids.
#[inline(always)]
pub(super) fn ward_gap(key: f64, size_a: f64, size_b: f64) -> f64 {
    2.0 * size_a * size_b / (size_a + size_b) * key
}

/// The centroid of two clusters.
pub(super) fn centroid(
    a: impl Iterator<Item = f64>,
    b: impl Iterator<Item = f64>,
    [size_a, size_b]: [f64; 2],
) -> Vec<f64> {
    a.zip(b).map(|(a, b)| a + (b - a) * (size_b / (size_a + size_b))).collect()
}

pub(super) fn blocks_of(rows: &Rows<'_, f64>) -> Blocks {
    let mut blocks = Blocks::new(rows.len(), rows.width);
    (0..rows.len()).for_each(|row| blocks.set(row, rows.widened(row)));
    blocks
}

/// The least of `values` and its first place; infinity and 0 if there is none.
pub(super) fn least(values: &[f64]) -> (f64, usize) {
    let (mut best, (blocks, tail)) = ((f64::INFINITY, 0), values.as_chunks::<BLOCK>());
    let mut last = [f64::INFINITY; BLOCK];
    last[..tail.len()].copy_from_slice(tail);
    dispatch!(simd => for (block, values) in blocks.iter().chain([&last]).enumerate() {
        let candidates = at_most(simd, values, best.0.next_down());
        improve(&mut best, block, values, candidates);
    });
    best
}

#[inline(always)]
fn improve(best: &mut (f64, usize), block: usize, values: &[f64; BLOCK], candidates: u64) {
    for slot in ones(candidates) {
        if values[slot % BLOCK] < best.0 {
            *best = (values[slot % BLOCK], block * BLOCK + slot);
        }
    }
}

/// Ward's linkage needs only the centroids and sizes.
pub(super) struct Centroids {
    blocks: Blocks,
    sizes: Vec<[f64; BLOCK]>,
    /// A bit for each slot whose cluster is left.
    alive: Vec<u32>,
    /// The place of the cluster in each slot, ascending.
    places: Vec<usize>,
    left: usize,
}

impl Centroids {
    pub(super) fn new(rows: &Rows<'_, f64>) -> Self {
        let count = rows.len().div_ceil(BLOCK);
        Self {
            blocks: blocks_of(rows),
            sizes: vec![[1.0; BLOCK]; count],
            alive: (0..count).map(|block| first_bits(rows.len() - block * BLOCK)).collect(),
            places: (0..rows.len()).collect(),
            left: rows.len(),
        }
    }

    fn slot(&self, place: usize) -> usize {
        self.places.partition_point(|&other| other < place)
    }

    /// Closes the gaps that merged clusters have left, so that searches do not measure them.
    fn compact(&mut self) {
        let blocks = self.alive.iter().enumerate();
        let slots =
            blocks.flat_map(|(block, &bits)| ones(bits.into()).map(move |at| block * BLOCK + at));
        let sizes = self.sizes.as_flattened_mut();
        for (to, from) in slots.enumerate() {
            self.blocks.set(to, self.blocks.get(from).collect::<Vec<_>>());
            (sizes[to], self.places[to]) = (sizes[from], self.places[from]);
        }
        self.places.truncate(self.left);
        self.alive =
            (0..self.left).step_by(BLOCK).map(|slot| first_bits(self.left - slot)).collect();
    }
}

fn first_bits(count: usize) -> u32 {
    u32::MAX >> BLOCK.saturating_sub(count)
}

impl Clusters for Centroids {
    fn nearest_after(&self, cluster: usize) -> (f64, usize) {
        let cluster = self.slot(cluster);
        let (query, size) =
            (self.blocks.get(cluster).collect::<Vec<f64>>(), self.sizes.as_flattened()[cluster]);
        let (mut best, mut later) = ((f64::INFINITY, cluster), u32::MAX << (cluster % BLOCK) << 1);
        dispatch!(simd => for block in cluster / BLOCK..self.alive.len() {
            let wanted = u64::from(self.alive[block] & std::mem::replace(&mut later, u32::MAX));
            if wanted != 0 {
                // punchcut: allow(bounds-check) once a block
                let mut gaps = self.blocks.keys::<_, Euclidean>(simd, block, &query, 1.0);
                // punchcut: allow(bounds-check) once a block
                for (gap, &other) in gaps.iter_mut().zip(&self.sizes[block]) {
                    *gap = ward_gap(*gap, size, other);
                }
                let candidates = wanted & at_most(simd, &gaps, best.0.next_down());
                improve(&mut best, block, &gaps, candidates);
            }
        });
        (best.0, self.places[best.1])
    }

    fn merge(&mut self, first: usize, second: usize) {
        let (first, second) = (self.slot(first), self.slot(second));
        let sizes = self.sizes.as_flattened_mut();
        let merged = centroid(
            self.blocks.get(first),
            self.blocks.get(second),
            [sizes[first], sizes[second]],
        );
        self.blocks.set(first, merged);
        sizes[first] += sizes[second];
        self.alive[second / BLOCK] &= !(1 << (second % BLOCK));
        self.left -= 1;
        if 8 * self.left < 7 * self.places.len() {
            self.compact();
        }
    }

    fn distance_of(&self, gap: f64) -> f64 {
        gap.sqrt()
    }
}
