//! The distances of all pairs of clusters.

use memmap2::{MmapMut, MmapOptions};
use punchcut::prelude::*;
use punchcut::simd::{dispatch, prefetch};

use super::Linkage;
use super::linkages::{Clusters, blocks_of, least};
use crate::Error;
use crate::model::Monitor;
use crate::neighbors::blocks::BLOCK;
use crate::neighbors::metric::Measure;
use crate::neighbors::rows::Rows;

/// Average and complete linkage need the distance of every pair. For Ward's it holds their gaps.
pub(super) struct Pairs {
    linkage: Linkage,
    /// For each cluster, its distances to all later places; infinite where none is left.
    memory: MmapMut,
    sizes: Vec<f64>,
    alive: Vec<usize>,
}

impl Pairs {
    pub(super) fn new<M: Measure>(
        rows: &Rows<'_, f64>,
        linkage: Linkage,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let (count, blocks, len) = (rows.len(), blocks_of(rows), rows.len() * (rows.len() - 1) / 2);
        let mut options = MmapOptions::new();
        // Too small for huge pages, it is quicker to get all pages at once.
        if len < 1 << 19 {
            options.populate();
        }
        let bytes = len.saturating_mul(size_of::<f64>());
        let what = "the distances of all pairs; Ward's linkage, single linkage or a connectivity graph takes less";
        let mut memory =
            options.len(bytes).map_anon().map_err(|_| Error::OutOfMemory { what, bytes })?;
        // A merge touches a page for each cluster, so small pages would double its time. It is only advice.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        let mut rest: &mut [f64] = bytemuck::cast_slice_mut(&mut memory);
        let spans: Vec<&mut [f64]> =
            (0..count).filter_map(|row| rest.split_off_mut(..count - 1 - row)).collect();
        prange(spans)
            .enumerate()
            .schedule(Schedule::Dynamic(16))
            .cost(0.01 * rows.values.len() as f64 + 0.3 * count as f64)
            .try_for_each(|(row, mut span)| {
                let mut skipped = (row + 1) % BLOCK;
                dispatch!(simd => for block in (row + 1) / BLOCK..count.div_ceil(BLOCK) {
                    let mut keys = blocks.keys::<_, M>(simd, block, rows.row(row), 1.0);
                    if linkage != Linkage::Ward {
                        for key in &mut keys {
                            *key = M::distance_of(*key, 1.0);
                        }
                    }
                    // punchcut: allow(bounds-check) once a block
                    let keys = &keys[std::mem::take(&mut skipped)..];
                    let part = span.split_off_mut(..keys.len().min(span.len())).unwrap_or_default();
                    part.copy_from_slice(&keys[..part.len()]);
                });
                monitor.report(0, count - 1)
            })?;
        Ok(Self { linkage, memory, sizes: vec![1.0; count], alive: (0..count).collect() })
    }
}

/// Where the distance between `a` and the later `b` lies, among `count` places.
#[inline(always)]
fn at(count: usize, a: usize, b: usize) -> usize {
    a * (2 * count - a - 3) / 2 + b - 1
}

impl Clusters for Pairs {
    fn nearest_after(&self, cluster: usize) -> (f64, usize) {
        match self.sizes.len() - 1 - cluster {
            0 => (f64::INFINITY, cluster),
            later => {
                let (gap, offset) = least(
                    &bytemuck::cast_slice(&self.memory)
                        [at(self.sizes.len(), cluster, cluster + 1)..][..later],
                );
                (gap, cluster + 1 + offset)
            }
        }
    }

    fn merge(&mut self, first: usize, second: usize) {
        const AHEAD: usize = 24;
        self.alive.retain(|&cluster| cluster != second);
        let (sizes, count) = ([self.sizes[first], self.sizes[second]], self.sizes.len());
        let distances: &mut [f64] = bytemuck::cast_slice_mut(&mut self.memory);
        let gap = distances[at(count, first, second)];
        for (position, &other) in self.alive.iter().enumerate() {
            // For earlier clusters each distance lies on a page of its own.
            if let Some(&ahead) = self.alive.get(position + AHEAD).filter(|&&ahead| ahead < second)
            {
                prefetch(distances.as_ptr().wrapping_add(at(count, ahead, second)));
                prefetch(distances.as_ptr().wrapping_add(at(
                    count,
                    ahead,
                    if ahead < first { first } else { second },
                )));
            }
            let dropped = at(count, other.min(second), other.max(second));
            let to_second = std::mem::replace(&mut distances[dropped], f64::INFINITY);
            if other != first {
                let kept = at(count, other.min(first), other.max(first));
                distances[kept] = if self.linkage == Linkage::Ward {
                    // The formula of Lance and Williams.
                    let size = self.sizes[other];
                    let sum = (sizes[0] + size) * distances[kept] + (sizes[1] + size) * to_second;
                    (sum - size * gap) / (sizes[0] + sizes[1] + size)
                } else {
                    self.linkage.combine([distances[kept], to_second], sizes)
                };
            }
        }
        self.sizes[first] += sizes[1];
    }

    fn distance_of(&self, gap: f64) -> f64 {
        if self.linkage == Linkage::Ward { gap.sqrt() } else { gap }
    }
}
