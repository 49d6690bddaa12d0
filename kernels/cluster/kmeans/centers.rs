//! Centres made ready to be measured against dense or sparse rows.

use ndarray::Array2;
use punchcut::prelude::*;
use punchcut::simd::fearless_simd::{SimdBase, SimdFloat, f64x8};
use punchcut::simd::{Float, Simd, dispatch};

use crate::neighbors::Euclidean;
use crate::neighbors::blocks::ones;
use crate::neighbors::frame::Frame;
use crate::neighbors::metric::Measure;
use crate::neighbors::panel::{Panel, Tiles, WIDTH, pack};
use crate::neighbors::points::{Entry, Points};
use crate::neighbors::rows::Rows;
use crate::neighbors::screen::Race;

/// How many centres a [`Table`] measures at once.
const GROUP: usize = 8;

pub(super) struct Centers<'a> {
    pub(super) rows: &'a Rows<'a, f64>,
    frame: &'a Frame,
    points: &'a Points<'a>,
    /// For sparse points, each centre's key to the origin.
    own_terms: Vec<f64>,
}

impl<'a> Centers<'a> {
    pub(super) fn new(rows: &'a Rows<'a, f64>, frame: &'a Frame, points: &'a Points<'a>) -> Self {
        let mut own_terms = Vec::new();
        if points.is_sparse() {
            let origin = vec![0.0; rows.width];
            own_terms.extend(rows.iter().map(|row| Euclidean::key(row, &origin, frame.scale)));
        }
        Self { rows, frame, points, own_terms }
    }

    /// The key from one of the points to one centre.
    #[inline(always)]
    pub(super) fn key<S: Simd>(&self, simd: S, row: usize, cluster: usize) -> f64 {
        let (center, scale) = (self.rows.row(cluster), self.frame.scale);
        match self.points {
            Points::F32(rows) => Euclidean::key_on(simd, rows.row(row), center, scale),
            Points::F64(rows) => Euclidean::key_on(simd, rows.row(row), center, scale),
            Points::Sparse(rows) => {
                let product = |&(at, value): &Entry| value * scale * (center[at as usize] * scale);
                let entries = rows.row(row);
                self.expand(row, cluster, self.own_term(entries), entries.iter().map(product).sum())
            }
        }
    }

    fn own_term(&self, entries: &[Entry]) -> f64 {
        entries.iter().map(|entry| Euclidean::term(entry.1 * self.frame.scale)).sum()
    }

    /// A sparse row's key, from its product with the centre unless that cancels too many digits.
    #[inline(always)]
    fn expand(&self, row: usize, cluster: usize, own_term: f64, product: f64) -> f64 {
        let sum = own_term + self.own_terms[cluster];
        let key = sum - 2.0 * product;
        if key >= 1e-4 * sum && key.is_finite() { key } else { self.measure(row, cluster) }
    }

    #[cold]
    fn measure(&self, row: usize, cluster: usize) -> f64 {
        Euclidean::key(&self.points.dense(row), self.rows.row(cluster), self.frame.scale)
    }

    /// Roughly the nanoseconds of [`WIDTH`] rows, at `pace` for each value and centre.
    fn nanos(&self, pace: f64) -> f64 {
        let values = self.points.stored() as f64 / self.points.len().max(1) as f64;
        WIDTH as f64 * (1.0 + pace * (values + 4.0) * (self.rows.len() + 4) as f64)
    }

    /// The nearest centre to each point. Without `panels`, dense points are packed on the way.
    pub(super) fn nearest(&self, panels: &Panel) -> Vec<u32> {
        let (mut labels, stride) = (vec![0; self.points.len()], self.rows.width + 1);
        let parts = prange(labels.par_chunks_mut(WIDTH)).enumerate();
        if self.points.is_sparse() {
            let table = Table::new(self);
            parts.cost(self.nanos(0.2)).scratch(Vec::new).for_each(|keys, (panel, labels)| {
                for (row, label) in (panel * WIDTH..).zip(labels) {
                    *label = first_least(table.keys(row, keys).iter().copied());
                }
            });
            return labels;
        }
        let race = Race::new(Tiles::new::<Euclidean, f64>(self.rows, self.frame), stride - 1);
        let nanos = self.nanos(if panels.is_empty() { 0.05 } else { 0.02 });
        parts.cost(nanos).scratch(Vec::new).for_each(|packed, (index, labels)| {
            let panel = panels.get(index * stride..(index + 1) * stride).unwrap_or_else(|| {
                packed.resize(stride, [0.0; WIDTH]);
                pack_panel(self.points, index, self.frame, packed);
                packed
            });
            let (winners, doubts) = race.winners(panel);
            labels.copy_from_slice(&winners[..labels.len()]);
            for lane in ones(doubts & ((1 << labels.len()) - 1)) {
                let row = self.points.dense(index * WIDTH + lane);
                let key = |center| Euclidean::key(&row, center, self.frame.scale);
                labels[lane] = first_least(self.rows.iter().map(key));
            }
        });
        labels
    }

    /// The distance from each point to each centre.
    pub(super) fn distances<F: Float>(&self) -> Array2<F> {
        let (table, count, unit) = (Table::new(self), self.rows.len(), self.frame.scale.recip());
        let mut distances = vec![F::default(); self.points.len() * count];
        let parts = prange(distances.par_chunks_mut(WIDTH * count)).enumerate();
        parts.cost(self.nanos(0.1)).scratch(Vec::new).for_each(|keys, (panel, distances)| {
            dispatch!(_simd => for (row, distances) in (panel * WIDTH..).zip(distances.chunks_exact_mut(count)) {
                table.keys(row, keys);
                for (distances, keys) in distances.chunks_mut(GROUP).zip(&*keys) {
                    let mut group = [F::default(); GROUP];
                    for (distance, key) in group.iter_mut().zip(keys) {
                        *distance = F::from_f64(key.sqrt() * unit);
                    }
                    match distances.first_chunk_mut() {
                        Some(whole) => *whole = group,
                        None => distances.copy_from_slice(&group[..distances.len()]),
                    }
                }
            });
        });
        Rows { values: distances.into(), width: count }.into_array()
    }
}

fn first_least(keys: impl Iterator<Item = f64>) -> u32 {
    let nearer = |best: (f64, u32), next: (f64, u32)| if next.0 < best.0 { next } else { best };
    keys.zip(0..).fold((f64::INFINITY, 0), nearer).1
}

/// Packs the `index`th [`WIDTH`] rows of dense points.
pub(super) fn pack_panel(points: &Points<'_>, index: usize, frame: &Frame, panel: &mut Panel) {
    match points {
        Points::F32(rows) => pack::<Euclidean, _>(rows.iter().skip(index * WIDTH), frame, panel),
        Points::F64(rows) => pack::<Euclidean, _>(rows.iter().skip(index * WIDTH), frame, panel),
        Points::Sparse(_) => {}
    }
}

/// The centres in groups, feature by feature, for the keys from one row to all of them.
pub(super) struct Table<'a> {
    centers: &'a Centers<'a>,
    values: Vec<[f64; GROUP]>,
}

impl<'a> Table<'a> {
    pub(super) fn new(centers: &'a Centers<'a>) -> Self {
        let rows = centers.rows;
        let mut values = vec![[0.0; GROUP]; rows.len().div_ceil(GROUP) * rows.width];
        for (cluster, center) in rows.iter().enumerate() {
            let features = values[cluster / GROUP * rows.width..].iter_mut();
            features.zip(center).for_each(|(feature, &value)| feature[cluster % GROUP] = value);
        }
        Self { centers, values }
    }

    /// The key from one of the points to each centre.
    pub(super) fn keys<'k>(&self, row: usize, keys: &'k mut Vec<[f64; GROUP]>) -> &'k [f64] {
        let (centers, scale) = (self.centers, self.centers.frame.scale);
        let (groups, count) = (self.values.chunks_exact(centers.rows.width), centers.rows.len());
        keys.resize(count.div_ceil(GROUP), [0.0; GROUP]);
        dispatch!(simd => for (keys, group) in keys.iter_mut().zip(groups) {
            let sums = match centers.points {
                Points::F32(rows) => group_keys(simd, rows.row(row), group, scale),
                Points::F64(rows) => group_keys(simd, rows.row(row), group, scale),
                Points::Sparse(rows) => {
                    let mut products = f64x8::splat(simd, 0.0);
                    for &(at, value) in rows.row(row) {
                        products += f64x8::load_array(simd, group[at as usize]) * scale * (value * scale);
                    }
                    products
                }
            };
            sums.store_slice(keys);
        });
        let keys = &mut keys.as_flattened_mut()[..count];
        if let Points::Sparse(rows) = centers.points {
            let own_term = centers.own_term(rows.row(row));
            for (cluster, key) in keys.iter_mut().enumerate() {
                *key = centers.expand(row, cluster, own_term, *key);
            }
        }
        keys
    }
}

#[inline(always)]
fn group_keys<S: Simd, F: Float>(
    simd: S,
    row: &[F],
    group: &[[f64; GROUP]],
    scale: f64,
) -> f64x8<S> {
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for (&value, &centers) in row.iter().zip(group) {
        let difference = (f64x8::load_array(simd, centers) - Into::<f64>::into(value)) * scale;
        sums = [sums[1], difference.mul_add(difference, sums[0])];
    }
    sums[0] + sums[1]
}
