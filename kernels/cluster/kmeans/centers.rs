//! Centres made ready to be measured against dense or sparse rows.

use std::hint::select_unpredictable;

use ndarray::Array2;
use punchcut::prelude::*;
use punchcut::simd::fearless_simd::{SimdBase, SimdFloat, f64x8};
use punchcut::simd::{Float, Lanes, Simd, SimdMask, dispatch};

use crate::model::{Error, Monitor, check_room};
use crate::neighbors::Euclidean;
use crate::neighbors::blocks::ones;
use crate::neighbors::frame::Frame;
use crate::neighbors::metric::Measure;
use crate::neighbors::panel::{Panel, Tiles, WIDTH, pack};
use crate::neighbors::points::Points;
use crate::neighbors::rows::Rows;
use crate::neighbors::screen::Race;

/// How many centres a [`Table`] measures at once.
const GROUP: usize = 8;
/// A sparse key below this share of its terms has lost too many digits.
const CANCELLED: f64 = 1e-4;

pub(super) struct Centers<'a> {
    pub(super) rows: &'a Rows<'a, f64>,
    frame: &'a Frame,
    points: &'a Points<'a>,
    /// For sparse points, each centre's key to the origin, and zeros to fill the last group.
    own_terms: Vec<f64>,
}

impl<'a> Centers<'a> {
    pub(super) fn new(rows: &'a Rows<'a, f64>, frame: &'a Frame, points: &'a Points<'a>) -> Self {
        let mut own_terms = Vec::new();
        if points.is_sparse() {
            let origin = vec![0.0; rows.width];
            own_terms.extend(rows.iter().map(|row| Euclidean::key(row, &origin, frame.scale)));
            own_terms.resize(rows.len().next_multiple_of(GROUP), 0.0);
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
                // punchcut: allow(bounds-check) once a row and centre
                let (mut sum, mut product) = (self.own_terms[cluster], 0.0);
                for &(at, value) in rows.row(row) {
                    sum += Euclidean::term(value * scale);
                    // punchcut: allow(bounds-check) a gather, from the row's columns
                    product += value * scale * (center[at as usize] * scale);
                }
                let key = sum - 2.0 * product;
                if key >= CANCELLED * sum && key.is_finite() {
                    key
                } else {
                    self.measure(row, cluster)
                }
            }
        }
    }

    #[cold]
    fn measure(&self, row: usize, cluster: usize) -> f64 {
        Euclidean::key(&self.points.dense(row), self.rows.row(cluster), self.frame.scale)
    }

    /// Whether a sparse row at `key` is so near the centre that their difference must be taken
    /// value by value.
    #[inline(always)]
    pub(super) fn cancels(&self, cluster: usize, key: f64) -> bool {
        self.own_terms.get(cluster).is_some_and(|&own| own > 0.0 && key <= CANCELLED * own)
    }

    /// For a pair whose key is infinite.
    #[cold]
    pub(super) fn far_distance(&self, row: usize, cluster: usize) -> f64 {
        let point = self.points.dense(row);
        Euclidean::far_distance(point.iter().zip(self.rows.row(cluster)).map(|(a, b)| a - b))
    }

    /// The nearest centre, given the keys to all.
    #[inline(always)]
    fn choose(&self, row: usize, keys: impl Iterator<Item = f64>) -> u32 {
        match first_least(keys) {
            (f64::INFINITY, _) => {
                first_least((0..self.rows.len()).map(|cluster| self.far_distance(row, cluster))).1
            }
            (_, cluster) => cluster,
        }
    }

    /// Roughly the nanoseconds of [`WIDTH`] rows, at `pace` for each value and centre.
    fn nanos(&self, pace: f64) -> f64 {
        let values = self.points.stored() as f64 / self.points.len().max(1) as f64;
        WIDTH as f64 * (1.0 + pace * (values + 4.0) * (self.rows.len() + 4) as f64)
    }

    /// The nearest centre to each point. Without `panels`, dense points are packed on the way.
    pub(super) fn nearest(&self, panels: &Panel, monitor: &Monitor) -> Result<Vec<u32>, Error> {
        let (mut labels, stride) = (vec![0; self.points.len()], self.rows.width + 1);
        let parts = prange(labels.par_chunks_mut(WIDTH)).enumerate();
        if self.points.is_sparse() {
            let table = Table::new(self);
            let nanos = self.nanos(0.1);
            parts.cost(nanos).scratch(|| table.scratch()).try_for_each(
                |keys, (panel, labels)| {
                    dispatch!(simd => for (row, label) in (panel * WIDTH..).zip(labels) {
                        *label = self.choose(row, table.keys(simd, row, keys).iter().copied());
                    });
                    monitor.poll_at(panel, nanos)
                },
            )?;
            return Ok(labels);
        }
        let race = Race::new(Tiles::new::<Euclidean, f64>(self.rows, self.frame), stride - 1);
        let nanos = self.nanos(if panels.is_empty() { 0.05 } else { 0.02 });
        parts.cost(nanos).scratch(Vec::new).try_for_each(|packed, (index, labels)| {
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
                labels[lane] = self.choose(index * WIDTH + lane, self.rows.iter().map(key));
            }
            monitor.poll_at(index, nanos)
        })?;
        Ok(labels)
    }

    /// The distance from each point to each centre.
    pub(super) fn distances<F: Float>(&self, monitor: &Monitor) -> Result<Array2<F>, Error> {
        check_room::<F>("the distances", &[self.points.len(), self.rows.len()])?;
        let (table, count, unit) = (Table::new(self), self.rows.len(), self.frame.scale.recip());
        let mut distances = vec![F::default(); self.points.len() * count];
        let parts = prange(distances.par_chunks_mut(WIDTH * count)).enumerate();
        let nanos = self.nanos(0.1);
        parts.cost(nanos).scratch(|| table.scratch()).try_for_each(|keys, (panel, distances)| {
            dispatch!(simd => for (row, distances) in (panel * WIDTH..).zip(distances.chunks_exact_mut(count)) {
                table.keys(simd, row, keys);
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
            if self.frame.has_outliers {
                for (at, distance) in distances.iter_mut().enumerate() {
                    if (*distance).into() == f64::INFINITY {
                        *distance = F::from_f64(self.far_distance(panel * WIDTH + at / count, at % count));
                    }
                }
            }
            monitor.poll_at(panel, nanos)
        })?;
        Ok(Rows { values: distances.into(), width: count }.into_array())
    }
}

#[inline(always)]
fn first_least(keys: impl Iterator<Item = f64>) -> (f64, u32) {
    let nearer = |best: (f64, u32), next: (f64, u32)| {
        (best.0.at_most(next.0), select_unpredictable(next.0 < best.0, next.1, best.1))
    };
    keys.zip(0..).fold((f64::INFINITY, 0), nearer)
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
    count: usize,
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
        Self { centers, count: rows.len(), values }
    }

    /// The key from one of the points to each centre.
    #[inline(always)]
    pub(super) fn keys<'k, S: Simd>(
        &self,
        simd: S,
        row: usize,
        keys: &'k mut [[f64; GROUP]],
    ) -> &'k [f64] {
        let (centers, scale) = (self.centers, self.centers.frame.scale);
        let (width, count) = (centers.rows.width, self.count);
        for (index, keys) in keys.iter_mut().enumerate() {
            // punchcut: allow(bounds-check) once a group of centres
            let group = &self.values[index * width..][..width];
            match centers.points {
                Points::F32(rows) => {
                    group_keys(simd, rows.row(row), group, scale).store_slice(keys)
                }
                Points::F64(rows) => {
                    group_keys(simd, rows.row(row), group, scale).store_slice(keys)
                }
                Points::Sparse(rows) => {
                    // punchcut: allow(bounds-check) once a group of centres
                    let mut sums =
                        f64x8::from_slice(simd, &centers.own_terms[index * GROUP..][..GROUP]);
                    let mut products = f64x8::splat(simd, 0.0);
                    for &(at, value) in rows.row(row) {
                        sums += Euclidean::term(value * scale);
                        // punchcut: allow(bounds-check) a gather, from the row's columns
                        products +=
                            f64x8::load_array(simd, group[at as usize]) * scale * (value * scale);
                    }
                    let rough = sums - products * 2.0;
                    rough.store_slice(keys);
                    let is_sound = rough.simd_ge(sums * CANCELLED) & rough.simd_lt(f64::INFINITY);
                    for lane in
                        ones(!is_sound.to_bitmask() & ((1 << GROUP.min(count - index * GROUP)) - 1))
                    {
                        keys[lane] = centers.measure(row, index * GROUP + lane);
                    }
                }
            }
        }
        // punchcut: allow(bounds-check) once a row
        &keys.as_flattened()[..count]
    }

    /// Room for [`Self::keys`].
    pub(super) fn scratch(&self) -> Vec<[f64; GROUP]> {
        vec![[0.0; GROUP]; self.count.div_ceil(GROUP)]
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
