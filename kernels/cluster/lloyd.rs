//! Lloyd's algorithm: assign each row to its nearest centre, then move each centre to its rows' mean.

use punchcut::prelude::*;
use punchcut::simd::{Float, dispatch};

use crate::Error;
use crate::neighbors::Euclidean;
use crate::neighbors::index::argmin;
use crate::neighbors::metric::Measure;
use crate::neighbors::panel::{Panel, Tiles, WIDTH};
use crate::neighbors::rows::{Frame, Rows};

/// Weighted rows, packed once for all steps.
pub(super) struct Samples<'a, F: Float> {
    pub(super) rows: &'a Rows<'a, F>,
    weights: Option<&'a [f64]>,
    pub(super) frame: Frame,
    panels: Vec<Panel>,
}

/// Each row's nearest centre, and its key.
pub(super) type Assignment = Vec<(u32, f64)>;

/// The end of one run.
pub(super) struct Outcome {
    pub(super) centers: Rows<'static, f64>,
    pub(super) assignment: Assignment,
    /// The weighted sum of the keys.
    pub(super) cost: f64,
    pub(super) steps: usize,
}

/// What the rows of each cluster add up to.
struct Totals {
    /// Weighted offsets from the centre, which stay small however far the data lies from the origin.
    offsets: Vec<f64>,
    weights: Vec<f64>,
    cost: f64,
    has_changed: bool,
}

impl<'a, F: Float> Samples<'a, F> {
    pub(super) fn new(rows: &'a Rows<'a, F>, weights: Option<&'a [f64]>, frame: Frame) -> Self {
        let pack = |panel: &[F]| Panel::new::<Euclidean, F>(panel.chunks_exact(rows.width), &frame);
        let panels = prange(rows.values.par_chunks(WIDTH * rows.width))
            .cost((WIDTH * rows.width) as f64)
            .map(pack);
        Self { rows, weights, frame, panels }
    }

    #[inline(always)]
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(super) fn assign(&self, centers: &Rows<'_, f64>) -> (Assignment, f64) {
        let mut assignment = vec![(0, 0.0); self.rows.len()];
        let cost = self.step(centers, &mut assignment).cost;
        (assignment, cost)
    }

    /// Assigns every row and adds it to its cluster's totals, in one pass.
    fn step(&self, centers: &Rows<'_, f64>, assignment: &mut [(u32, f64)]) -> Totals {
        let (width, tiles) = (self.rows.width, Tiles::new::<Euclidean, f64>(centers, &self.frame));
        // Each part has totals of its own, and many rows for each of them.
        let part = self.panels.len().div_ceil(64).max((8 * centers.len()).div_ceil(WIDTH)).max(8);
        let parts = prange((self.panels.par_chunks(part), assignment.par_chunks_mut(part * WIDTH)))
            .enumerate();
        let nanos = (part * WIDTH) as f64
            * (10.0 + 0.02 * centers.values.len() as f64 + 0.3 * width as f64);
        let totals = parts.cost(nanos).map(|(index, (panels, assignment))| {
            let mut totals = Totals { offsets: vec![0.0; centers.values.len()], weights: vec![0.0; centers.len()], cost: 0.0, has_changed: false };
            for (number, (panel, assignment)) in panels.iter().zip(assignment.chunks_mut(WIDTH)).enumerate() {
                let first = (index * part + number) * WIDTH;
                let queries = self.rows.values[first * width..].chunks_exact(width);
                dispatch!(simd => argmin::<_, Euclidean, F>(simd, (panel, queries), (&tiles, centers), self.frame.scale, #[inline(always)] |lane, row, cluster, key| {
                    let weight = self.weight(first + lane);
                    totals.has_changed |= assignment[lane].0 != cluster as u32 && weight > 0.0;
                    assignment[lane] = (cluster as u32, key);
                    totals.add(row, weight, cluster, centers);
                    totals.cost += weight * key;
                }));
            }
            totals
        });
        totals.into_iter().reduce(Totals::merge).unwrap_or_else(|| Totals {
            offsets: Vec::new(),
            weights: Vec::new(),
            cost: 0.0,
            has_changed: false,
        })
    }

    /// The mean variance of the features, as a key.
    pub(super) fn variance(&self) -> f64 {
        let mut mean = Rows { values: self.frame.center.clone().into(), width: self.rows.width };
        let mut assignment = vec![(0, 0.0); self.rows.len()];
        self.step(&mean, &mut assignment).apply(&mut mean);
        let totals = self.step(&mean, &mut assignment);
        totals.cost / totals.weights[0] / self.rows.width as f64
    }

    /// Steps until no row changes cluster, or the centres' keys to their last places add up to `tolerance`.
    pub(super) fn run(
        &self,
        mut centers: Rows<'static, f64>,
        max_steps: usize,
        tolerance: f64,
        report: impl Fn(usize) -> Result<(), Error>,
    ) -> Result<Outcome, Error> {
        let mut assignment = vec![(u32::MAX, 0.0); self.rows.len()];
        let mut steps = 0;
        while steps < max_steps {
            let (mut totals, before) = (self.step(&centers, &mut assignment), centers.clone());
            steps += 1;
            report(steps)?;
            if !totals.has_changed && !totals.weights.contains(&0.0) {
                return Ok(Outcome { centers, assignment, cost: totals.cost, steps });
            }
            self.refill(&mut totals, &mut centers, &assignment);
            totals.apply(&mut centers);
            if Euclidean::key(&before.values, &centers.values, self.frame.scale) <= tolerance {
                break;
            }
        }
        let cost = self.step(&centers, &mut assignment).cost;
        Ok(Outcome { centers, assignment, cost, steps })
    }

    /// Moves each empty cluster onto one of the rows that are farthest from their centres.
    fn refill(&self, totals: &mut Totals, centers: &mut Rows<'_, f64>, assignment: &[(u32, f64)]) {
        let empty: Vec<usize> =
            (0..centers.len()).filter(|&cluster| totals.weights[cluster] == 0.0).collect();
        if empty.is_empty() {
            return;
        }
        let mut farthest: Vec<usize> = (0..assignment.len())
            .filter(|&row| assignment[row].1 > 0.0 && self.weight(row) > 0.0)
            .collect();
        farthest.sort_by(|&a, &b| assignment[b].1.total_cmp(&assignment[a].1));
        for (cluster, row) in empty.into_iter().zip(farthest) {
            totals.add(self.rows.row(row), -self.weight(row), assignment[row].0 as usize, centers);
            centers.values.to_mut()[cluster * self.rows.width..]
                .iter_mut()
                .zip(self.rows.widened(row))
                .for_each(|(center, value)| *center = value);
        }
    }
}

impl Totals {
    #[inline(always)]
    fn add<F: Float>(&mut self, row: &[F], weight: f64, cluster: usize, centers: &Rows<'_, f64>) {
        self.weights[cluster] += weight;
        for ((offset, &value), center) in
            self.offsets[cluster * row.len()..].iter_mut().zip(row).zip(centers.row(cluster))
        {
            *offset += weight * (value.into() - center);
        }
    }

    fn merge(mut self, other: Self) -> Self {
        let sums = self
            .offsets
            .iter_mut()
            .zip(other.offsets)
            .chain(self.weights.iter_mut().zip(other.weights));
        sums.for_each(|(sum, term)| *sum += term);
        Self {
            cost: self.cost + other.cost,
            has_changed: self.has_changed || other.has_changed,
            ..self
        }
    }

    fn apply(&self, centers: &mut Rows<'_, f64>) {
        let width = centers.width;
        let clusters = centers
            .values
            .to_mut()
            .chunks_exact_mut(width)
            .zip(self.offsets.chunks_exact(width))
            .zip(&self.weights);
        for ((center, offsets), weight) in clusters.filter(|(_, weight)| **weight > 0.0) {
            center.iter_mut().zip(offsets).for_each(|(center, offset)| *center += offset / weight);
        }
    }
}
