//! What the rows of each cluster add up to. Only the rows that change cluster are read again.

use punchcut::prelude::*;
use punchcut::simd::{Float, Simd, dispatch};

use super::centers::Centers;
use super::lloyd::Samples;
use crate::neighbors::points::Points;
use crate::neighbors::rows::Rows;

/// Once a sum has fallen to this share of its peak, all rows are added up again.
const WORN: f64 = 1e-3;

pub(super) struct Totals {
    /// Weighted offsets from the centre, which stay small however far the data lies from the origin.
    offsets: Vec<f64>,
    pub(super) clusters: Vec<Sums>,
    peaks: Vec<Sums>,
    /// The weight of the sparse rows from which each centre has yet to be subtracted.
    unshifted: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub(super) weight: f64,
    /// The weighted sum of the keys.
    pub(super) cost: f64,
}

impl Totals {
    fn zeros(centers: &Rows<'_, f64>) -> Self {
        let clusters = vec![Sums::default(); centers.len()];
        Self {
            offsets: vec![0.0; centers.values.len()],
            peaks: clusters.clone(),
            unshifted: vec![0.0; centers.len()],
            clusters,
        }
    }

    pub(super) fn new(samples: &Samples<'_>, centers: &Centers<'_>, labels: &[u32]) -> Self {
        let mut totals = Self::zeros(centers.rows);
        totals.tally(samples, centers, labels, None);
        totals
    }

    pub(super) fn cost(&self) -> f64 {
        self.clusters.iter().map(|sums| sums.cost).sum()
    }

    /// Follows the rows from their clusters `before` to those `after`, and says if any with weight moved.
    pub(super) fn follow(
        &mut self,
        samples: &Samples<'_>,
        centers: &Centers<'_>,
        before: &[u32],
        after: &[u32],
    ) -> bool {
        let mut moved = Vec::new();
        for (run, (before, after)) in before.chunks(32).zip(after.chunks(32)).enumerate() {
            if before.iter().zip(after).fold(0, |changes, (a, b)| changes | (a ^ b)) != 0 {
                let (mut rows, mut count) = ([(0, 0); 32], 0);
                for (row, (&from, &to)) in (32 * run as u32..).zip(before.iter().zip(after)) {
                    rows[count % 32] = (row, from);
                    count += usize::from(from != to);
                }
                moved.extend(rows[..count].iter().filter(|at| samples.weight(at.0 as usize) > 0.0));
            }
        }
        self.tally(samples, centers, after, Some(&moved));
        let is_worn = |(sums, peak): (&Sums, &Sums)| {
            !(sums.weight >= WORN * peak.weight && sums.cost >= WORN * peak.cost)
        };
        if self.clusters.iter().zip(&self.peaks).any(is_worn) {
            *self = Self::new(samples, centers, after);
        }
        !moved.is_empty()
    }

    /// Adds every row to its cluster, or only the `moved` ones, which leave the cluster beside them.
    fn tally(
        &mut self,
        samples: &Samples<'_>,
        centers: &Centers<'_>,
        labels: &[u32],
        moved: Option<&[(u32, u32)]>,
    ) {
        let count = moved.map_or(labels.len(), <[_]>::len);
        let values = 8 + samples.points.stored() / labels.len().max(1);
        // Each part has totals of its own, and many rows for each of them.
        let part = count.div_ceil(64).max((8 * self.offsets.len() + 50_000) / values).max(1);
        let parts = prange(0..count.div_ceil(part)).cost(0.7 * (part * values) as f64).map(|index| {
            let mut totals = Self::zeros(centers.rows);
            dispatch!(simd => for at in index * part..count.min((index + 1) * part) {
                // punchcut: allow(bounds-check) once a row
                let (row, left) = moved.map_or((at, 0), |moved| (moved[at].0 as usize, moved[at].1));
                if let Some(&(ahead, _)) = moved.and_then(|moved| moved.get(at + 8)) {
                    samples.points.prefetch(ahead as usize);
                }
                // punchcut: allow(bounds-check) once a row
                let (mut cluster, mut weight) = (labels[row], samples.weight(row));
                for _ in 0..usize::from(weight > 0.0) << u32::from(moved.is_some()) {
                    totals.add(simd, samples.points, centers, row, cluster as usize, weight);
                    (cluster, weight) = (left, -weight);
                }
            });
            if samples.points.is_sparse() {
                totals.subtract(centers.rows);
            }
            totals
        });
        for part in parts {
            self.offsets.iter_mut().zip(part.offsets).for_each(|(sum, term)| *sum += term);
            for (sums, term) in self.clusters.iter_mut().zip(part.clusters) {
                (sums.weight, sums.cost) = (sums.weight + term.weight, sums.cost + term.cost);
            }
        }
        for (peak, sums) in self.peaks.iter_mut().zip(&self.clusters) {
            (peak.weight, peak.cost) = (peak.weight.max(sums.weight), peak.cost.max(sums.cost));
        }
    }

    /// A sparse row is added as it is, and [`Self::subtract`] makes offsets of all at once.
    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        points: &Points<'_>,
        centers: &Centers<'_>,
        row: usize,
        cluster: usize,
        weight: f64,
    ) {
        #[inline(always)]
        fn add_dense<F: Float>(offsets: &mut [f64], row: &[F], center: &[f64], weight: f64) {
            for ((offset, &value), center) in offsets.iter_mut().zip(row).zip(center) {
                *offset += weight * (value.into() - center);
            }
        }
        // punchcut: allow(bounds-check) once a row, by its label
        self.clusters[cluster].weight += weight;
        let key = centers.key(simd, row, cluster);
        self.clusters[cluster].cost += weight * key;
        let center = centers.rows.row(cluster);
        // punchcut: allow(bounds-check) once a row, by its label
        let offsets = &mut self.offsets[cluster * center.len()..];
        match points {
            Points::F32(rows) => add_dense(offsets, rows.row(row), center, weight),
            Points::F64(rows) => add_dense(offsets, rows.row(row), center, weight),
            Points::Sparse(_) if centers.cancels(cluster, key) => {
                add_dense(offsets, &points.dense(row), center, weight)
            }
            Points::Sparse(rows) => {
                // punchcut: allow(bounds-check) once a row, by its label
                self.unshifted[cluster] += weight;
                // punchcut: allow(bounds-check) a scatter, to the row's columns
                rows.row(row)
                    .iter()
                    .for_each(|&(at, value)| offsets[at as usize] += weight * value);
            }
        }
    }

    fn subtract(&mut self, centers: &Rows<'_, f64>) {
        let clusters = self.offsets.chunks_exact_mut(centers.width).zip(&self.unshifted);
        for ((offsets, weight), center) in clusters.zip(centers.iter()) {
            offsets.iter_mut().zip(center).for_each(|(offset, at)| *offset -= weight * at);
        }
    }

    /// Moves each centre that has rows to their mean, and returns the sum of the moves' keys.
    pub(super) fn center(&mut self, centers: &mut Rows<'_, f64>, scale: f64) -> f64 {
        let (width, mut shift) = (centers.width, 0.0);
        let clusters = self.offsets.chunks_exact_mut(width).zip(&mut self.clusters);
        for ((offsets, sums), center) in
            clusters.zip(centers.values.to_mut().chunks_exact_mut(width))
        {
            if sums.weight <= 0.0 {
                continue;
            }
            let (weight, mut key, mut gain) = (sums.weight, 0.0, 0.0);
            for (center, offset) in center.iter_mut().zip(offsets) {
                // The offsets of rows near the end of the floats may overflow.
                let mean = (*center + *offset / weight).clamp(f64::MIN, f64::MAX);
                let mean = if mean.is_nan() { *center } else { mean };
                let step = mean - std::mem::replace(center, mean);
                // What the centre's last digit cannot hold stays in the offset.
                let left = *offset - weight * step;
                key += (step * scale).powi(2);
                gain += step * scale * ((*offset + left) * scale);
                *offset = left;
            }
            sums.cost -= gain;
            shift += key;
        }
        shift
    }
}
