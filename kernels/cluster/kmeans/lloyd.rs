//! Lloyd's algorithm: assign each row to its nearest centre, then move each centre to its rows' mean.

use punchcut::prelude::*;
use punchcut::simd::dispatch;

use super::centers::{Centers, pack_panel};
use super::totals::Totals;
use crate::Error;
use crate::model::Monitor;
use crate::neighbors::Euclidean;
use crate::neighbors::frame::Frame;
use crate::neighbors::metric::Measure;
use crate::neighbors::panel::{Panel, WIDTH};
use crate::neighbors::points::Points;
use crate::neighbors::rows::Rows;

/// Weighted rows.
pub(super) struct Samples<'a> {
    pub(super) points: &'a Points<'a>,
    pub(super) weights: Option<&'a [f64]>,
    pub(super) frame: &'a Frame,
    /// One panel after another, once dense rows are packed.
    panels: Vec<f32>,
}

/// The end of one run.
pub(super) struct Outcome {
    pub(super) centers: Rows<'static, f64>,
    pub(super) labels: Vec<u32>,
    pub(super) totals: Totals,
    pub(super) n_iter: usize,
}

impl<'a> Samples<'a> {
    pub(super) fn new(
        points: &'a Points<'a>,
        weights: Option<&'a [f64]>,
        frame: &'a Frame,
    ) -> Self {
        Self { points, weights, frame, panels: Vec::new() }
    }

    /// Packs dense rows once for all steps.
    pub(super) fn packed(mut self) -> Self {
        if !self.points.is_sparse() {
            let stride = self.points.width() + 1;
            self.panels = vec![0.0; self.points.len().next_multiple_of(WIDTH) * stride];
            prange(self.panels.as_chunks_mut().0.par_chunks_mut(stride))
                .enumerate()
                .cost((WIDTH * stride) as f64)
                .for_each(|(index, panel)| pack_panel(self.points, index, self.frame, panel));
        }
        self
    }

    pub(super) fn panels(&self) -> &Panel {
        self.panels.as_chunks().0
    }

    #[inline(always)]
    pub(super) fn weight(&self, row: usize) -> f64 {
        // punchcut: allow(bounds-check) once a row
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(super) fn against(&self, centers: &'a Rows<'a, f64>) -> Centers<'a> {
        Centers::new(centers, self.frame, self.points)
    }

    /// A copy of some rows, as centres.
    pub(super) fn centers_at(&self, rows: &[usize]) -> Rows<'static, f64> {
        let values: Vec<_> = rows.iter().map(|&row| self.points.dense(row)).collect();
        Rows { values: values.concat().into(), width: self.points.width() }
    }

    /// The mean variance of the features, as a key. Outliers would make it so large that every step
    /// counted as the last, so it is checked against the typical key between two rows. With
    /// extreme ones it is 0, and a run goes on until no row moves.
    pub(super) fn variance(&self) -> f64 {
        if self.frame.has_outliers {
            return 0.0;
        }
        // Seen from the heaviest row, the mean is near enough that little cancels.
        let heaviest = self.weights.and_then(|weights| {
            (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]))
        });
        let mut mean = self.centers_at(&[heaviest.unwrap_or(0)]);
        let mut totals = Totals::new(self, &self.against(&mean), &vec![0; self.points.len()]);
        totals.center(&mut mean, self.frame.scale);
        let variance = totals.cost() / totals.clusters[0].weight;
        let (rows, pairs) = (self.points.len(), 15.min(self.points.len() / 2));
        let key = |pair: usize| {
            let row = pair * (rows / 2) / pairs;
            Euclidean::key(
                &self.points.dense(row),
                &self.points.dense(row + rows / 2),
                self.frame.scale,
            )
        };
        let mut keys: Vec<f64> = (0..pairs).map(key).collect();
        keys.sort_unstable_by(f64::total_cmp);
        let typical = keys.get(pairs / 2).map_or(0.0, |key| 0.5 * key);
        let usual = if variance <= 20.0 * typical { variance.max(0.0) } else { typical };
        if usual.is_finite() { usual / self.points.width() as f64 } else { 0.0 }
    }

    /// Steps until no row changes cluster, or the centres' keys to their last places add up to `tolerance`.
    pub(super) fn run(
        &self,
        mut centers: Rows<'static, f64>,
        max_iter: usize,
        tolerance: f64,
        monitor: &Monitor,
        report: &dyn Fn(usize) -> Result<(), Error>,
    ) -> Result<Outcome, Error> {
        let first = self.against(&centers);
        let mut labels = first.nearest(self.panels(), monitor)?;
        let (mut totals, mut n_iter) = (Totals::new(self, &first, &labels), 1);
        loop {
            report(n_iter)?;
            let shift = self.refill(&mut totals, &mut centers, &mut labels)
                + totals.center(&mut centers, self.frame.scale);
            let moved = self.against(&centers);
            let before = std::mem::replace(&mut labels, moved.nearest(self.panels(), monitor)?);
            let has_changed = totals.follow(self, &moved, &before, &labels)
                || totals.clusters.iter().any(|sums| sums.weight == 0.0);
            let is_cut_short = shift <= tolerance || n_iter == max_iter;
            n_iter += usize::from(!is_cut_short);
            if is_cut_short || !has_changed {
                report(n_iter)?;
                return Ok(Outcome { centers, labels, totals, n_iter });
            }
        }
    }

    /// Moves each empty cluster onto one of the rows that are farthest from their centres, and
    /// returns the sum of the moves' keys.
    fn refill(&self, totals: &mut Totals, centers: &mut Rows<'_, f64>, labels: &mut [u32]) -> f64 {
        let empty: Vec<usize> =
            (0..centers.len()).filter(|&cluster| totals.clusters[cluster].weight == 0.0).collect();
        if empty.is_empty() {
            return 0.0;
        }
        let (old, mut farthest) = (self.against(centers), Vec::new());
        for (row, &label) in labels.iter().enumerate().filter(|(row, _)| self.weight(*row) > 0.0) {
            let key = dispatch!(simd => old.key(simd, row, label as usize));
            farthest.extend((key > 0.0).then_some((key, row)));
        }
        farthest.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (width, mut shift) = (centers.width, 0.0);
        for (cluster, (_, row)) in empty.into_iter().zip(farthest) {
            let (center, values) =
                (&mut centers.values.to_mut()[cluster * width..][..width], self.points.dense(row));
            shift += Euclidean::key(center, &values, self.frame.scale);
            center.copy_from_slice(&values);
            labels[row] = cluster as u32;
        }
        *totals = Totals::new(self, &self.against(centers), labels);
        shift
    }
}
