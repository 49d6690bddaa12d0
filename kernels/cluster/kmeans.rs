//! `KMeans`.

use ndarray::{Array2, ArrayView2};
use punchcut::prelude::*;
use punchcut::simd::{Float, dispatch};
use punchcut::threads;
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use super::lloyd::{Outcome, Samples};
use super::seeding::Init;
use crate::Error;
use crate::model::ranges::{at_least, check_non_negative};
use crate::model::{Monitor, Rng, Saved, check_weights, ensure};
use crate::neighbors::Euclidean;
use crate::neighbors::metric::Measure;
use crate::neighbors::rows::{Frame, Rows};

/// The parameters of [`KMeans`].
#[derive(Clone, Debug)]
#[must_use]
pub struct KMeansParams {
    pub(super) n_clusters: usize,
    pub(super) init: Init,
    n_init: Option<usize>,
    max_iter: usize,
    tol: f64,
    pub(super) seed: u64,
    pub(super) monitor: Monitor,
}

/// Each row's cluster, and how well the rows fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clustering {
    /// The cluster of each row.
    pub labels: Vec<u32>,
    /// The weighted sum of the squared distances from the rows to their centres.
    pub inertia: f64,
}

/// Centres that Lloyd's algorithm has fitted. They are `f64` for data of either dtype.
///
/// ```
/// use ndarray::array;
/// use punchcut_kernels::cluster::KMeans;
///
/// let model = KMeans::params(2).fit(array![[0.0_f32], [1.0], [10.0], [11.0]].view(), None)?;
/// assert_eq!(model.training().inertia, 1.0);
/// assert_eq!(model.predict(array![[9.0]].view(), None)?.labels[0], model.training().labels[3]);
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KMeans {
    centers: Array2<f64>,
    training: Clustering,
    n_iter: usize,
}

impl KMeansParams {
    /// The default is [`Init::KMeansPlusPlus`].
    pub fn init(self, init: Init) -> Self {
        Self { init, ..self }
    }

    /// The best of this many runs is kept: by default 10 from random rows, and otherwise 1.
    pub fn n_init(self, n_init: usize) -> Self {
        Self { n_init: Some(n_init), ..self }
    }

    /// The most steps of a run; 300 by default.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// A run ends when the centres' squared moves add up to this share of the features' mean
    /// variance; 1e-4 by default.
    pub fn tol(self, tol: f64) -> Self {
        Self { tol, ..self }
    }

    /// The seed of the first centres; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Is told of each step.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Clusters the rows of `x`.
    ///
    /// # Errors
    /// If a parameter or an input is refused, as more clusters than rows are.
    pub fn fit<F: Float>(
        &self,
        x: ArrayView2<'_, F>,
        sample_weight: Option<&[f64]>,
    ) -> Result<KMeans, Error> {
        threads::install(|| {
            let rows = self.check(x, sample_weight)?;
            let samples = Samples::new(&rows, sample_weight, Frame::of(&rows));
            let report = |done, total| self.monitor.report(done, total);
            let Outcome { centers, assignment, cost, steps } = self.best_run(
                &samples,
                self.n_clusters,
                &mut Rng::seed_from_u64(self.seed),
                report,
            )?;
            let centers =
                Array2::from_shape_fn((self.n_clusters, rows.width), |(cluster, feature)| {
                    centers.row(cluster)[feature]
                });
            Ok(KMeans {
                centers,
                training: Clustering::new(&assignment, cost, samples.frame.scale),
                n_iter: steps,
            })
        })
    }

    pub(super) fn check<'a, F: Float>(
        &self,
        x: ArrayView2<'a, F>,
        weights: Option<&[f64]>,
    ) -> Result<Rows<'a, F>, Error> {
        let rows = Rows::for_fit(x)?;
        check_weights(weights, rows.len())?;
        let present = weights
            .map_or(rows.len(), |weights| weights.iter().filter(|&&weight| weight > 0.0).count());
        ensure(
            (1..=present).contains(&self.n_clusters),
            "n_clusters",
            self.n_clusters,
            format_args!("1 to n_samples={present}, the rows that have weight"),
        )?;
        at_least("n_init", self.n_init.unwrap_or(1), 1)?;
        at_least("max_iter", self.max_iter, 1)?;
        check_non_negative("tol", self.tol)?;
        Ok(rows)
    }

    pub(super) fn best_run<F: Float>(
        &self,
        samples: &Samples<'_, F>,
        count: usize,
        rng: &mut Rng,
        report: impl Fn(usize, usize) -> Result<(), Error>,
    ) -> Result<Outcome, Error> {
        let runs = match self.init {
            Init::KMeansPlusPlus => self.n_init.unwrap_or(1),
            Init::Random => self.n_init.unwrap_or(10),
            Init::Centers(_) => 1,
        };
        let tolerance = if self.tol > 0.0 { self.tol * samples.variance() } else { 0.0 };
        let mut run = |index: usize| {
            let report = |steps| {
                report(
                    index.saturating_mul(self.max_iter).saturating_add(steps),
                    runs.saturating_mul(self.max_iter),
                )
            };
            samples.run(
                self.init.centers(samples, count, rng, || report(0))?,
                self.max_iter,
                tolerance,
                report,
            )
        };
        let first = run(0)?;
        (1..runs).try_fold(first, |best, index| {
            run(index).map(|next| if next.cost < best.cost { next } else { best })
        })
    }
}

impl Clustering {
    pub(super) fn new(assignment: &[(u32, f64)], cost: f64, scale: f64) -> Self {
        Self {
            labels: assignment.iter().map(|assigned| assigned.0).collect(),
            inertia: cost / scale / scale,
        }
    }
}

impl KMeans {
    /// The default parameters for `n_clusters` clusters.
    pub fn params(n_clusters: usize) -> KMeansParams {
        KMeansParams {
            n_clusters,
            init: Init::KMeansPlusPlus,
            n_init: None,
            max_iter: 300,
            tol: 1e-4,
            seed: 0,
            monitor: Monitor::default(),
        }
    }

    /// One centre a row.
    pub fn centers(&self) -> ArrayView2<'_, f64> {
        self.centers.view()
    }

    /// The clusters of the rows of the fit.
    pub fn training(&self) -> &Clustering {
        &self.training
    }

    /// The steps of the run that was kept.
    pub fn n_iter(&self) -> usize {
        self.n_iter
    }

    /// The nearest centre to each row.
    ///
    /// # Errors
    /// If `x` is not finite or of another width, or the weights are refused.
    pub fn predict<F: Float>(
        &self,
        x: ArrayView2<'_, F>,
        sample_weight: Option<&[f64]>,
    ) -> Result<Clustering, Error> {
        let (rows, centers) =
            (Rows::for_prediction(x, self.centers.ncols())?, Rows::of(self.centers.view()));
        check_weights(sample_weight, rows.len())?;
        let samples = Samples::new(&rows, sample_weight, Frame::of(&centers));
        let (assignment, cost) = samples.assign(&centers);
        Ok(Clustering::new(&assignment, cost, samples.frame.scale))
    }

    /// The distance from each row to each centre.
    ///
    /// # Errors
    /// If `x` is not finite or of another width.
    pub fn transform<F: Float>(&self, x: ArrayView2<'_, F>) -> Result<Array2<F>, Error> {
        distances(x, self.centers.view())
    }
}

pub(super) fn distances<F: Float>(
    x: ArrayView2<'_, F>,
    centers: ArrayView2<'_, f64>,
) -> Result<Array2<F>, Error> {
    let (rows, centers) = (Rows::for_prediction(x, centers.ncols())?, Rows::of(centers));
    let (mut distances, scale) =
        (Array2::default((rows.len(), centers.len())), Frame::of(&centers).scale);
    prange(distances.outer_iter_mut()).enumerate().cost(centers.values.len() as f64).for_each(|(row, mut distances)| {
        dispatch!(simd => for (distance, center) in distances.iter_mut().zip(centers.iter()) {
            *distance = F::from_f64(Euclidean::distance_of(Euclidean::key_on(simd, rows.row(row), center, scale), scale));
        });
    });
    Ok(distances)
}

impl Saved for KMeans {
    const KIND: &'static str = "KMeans";

    fn validate(&self) -> Result<(), String> {
        Rows::for_fit(self.centers.view())
            .map(drop)
            .map_err(|error| format!("its centres are invalid ({error})"))
    }
}
