//! `KMeans`, and the parts that `BisectingKMeans` shares.

mod bisecting;
mod centers;
mod lloyd;
mod seeding;
mod totals;

pub use bisecting::{BisectingKMeans, BisectingKMeansParams, BisectingStrategy};
pub use seeding::Init;

use ndarray::{Array1, Array2, ArrayView2};
use punchcut::threads;
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use self::centers::Centers;
use self::lloyd::{Outcome, Samples};
use self::totals::Totals;
use crate::Error;
use crate::model::ranges::{at_least, check_non_negative};
use crate::model::{Matrix, Monitor, Real, Rng, Saved, check_room, check_weights, ensure};
use crate::neighbors::Euclidean;
use crate::neighbors::frame::Frame;
use crate::neighbors::panel::WIDTH;
use crate::neighbors::points::Points;
use crate::neighbors::rows::Rows;

/// The parameters of [`KMeans`], and with a strategy those of [`BisectingKMeans`].
#[derive(Clone, Debug)]
#[must_use]
pub struct KMeansParams<Strategy = ()> {
    n_clusters: usize,
    init: Init,
    n_init: Option<usize>,
    max_iter: usize,
    tol: f64,
    random_state: u64,
    monitor: Monitor,
    strategy: Strategy,
}

/// Centres that Lloyd's algorithm has fitted. They are `f64` for data of either dtype.
///
/// ```
/// use ndarray::array;
/// use punchcut_kernels::cluster::KMeans;
///
/// let model = KMeans::params(2).fit(&array![[0.0_f32], [1.0], [10.0], [11.0]], None)?;
/// assert_eq!(model.inertia(), 1.0);
/// assert_eq!(model.predict(&array![[9.0]])?[0], model.labels()[3]);
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KMeans {
    centers: Array2<f64>,
    labels: Vec<u32>,
    inertia: f64,
    n_iter: usize,
}

impl<Strategy> KMeansParams<Strategy> {
    fn new(n_clusters: usize, strategy: Strategy) -> Self {
        Self {
            n_clusters,
            init: Init::KMeansPlusPlus,
            n_init: None,
            max_iter: 300,
            tol: 1e-4,
            random_state: 0,
            monitor: Monitor::default(),
            strategy,
        }
    }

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
    pub fn random_state(self, seed: u64) -> Self {
        Self { random_state: seed, ..self }
    }

    /// Is told of each step.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    fn check(&self, rows: usize, weights: Option<&[f64]>) -> Result<(), Error> {
        check_weights(weights, rows)?;
        let present =
            weights.map_or(rows, |weights| weights.iter().filter(|&&weight| weight > 0.0).count());
        ensure(
            (1..=present).contains(&self.n_clusters),
            "n_clusters",
            self.n_clusters,
            format_args!("1 to n_samples={present}, the rows that have weight"),
        )?;
        at_least("n_init", self.n_init.unwrap_or(1), 1)?;
        at_least("max_iter", self.max_iter, 1)?;
        check_non_negative("tol", self.tol)
    }

    /// Runs `fit` on the rows that have weight, and `label` on the others. They then sway nothing,
    /// not even the scale or a draw.
    fn on_present_rows<M: Send>(
        &self,
        points: &Points<'_>,
        weights: Option<&[f64]>,
        fit: impl FnOnce(&Points<'_>, Option<&[f64]>) -> Result<M, Error> + Send,
        label: impl FnOnce(&M, &Points<'_>) -> Result<Vec<u32>, Error>,
        labels: impl FnOnce(&mut M) -> &mut Vec<u32>,
    ) -> Result<M, Error> {
        self.check(points.len(), weights)?;
        // Seeding holds a key for each row and trial, and dense rows are packed as `f32`.
        let packed = if points.is_sparse() { 0 } else { points.width() };
        check_room::<f32>("the packed rows", &[points.len().next_multiple_of(WIDTH), packed + 20])?;
        let Some(weights) = weights.filter(|weights| weights.contains(&0.0)) else {
            return in_pool(points, || fit(points, weights));
        };
        check_room::<u8>("a copy of x", &[2, points.bytes()])?;
        let (present, absent): (Vec<u32>, Vec<u32>) =
            (0..points.len() as u32).partition(|&row| weights[row as usize] > 0.0);
        let kept: Vec<f64> = present.iter().map(|&row| weights[row as usize]).collect();
        let mut model = in_pool(points, || fit(&points.select(&present), Some(&kept)))?;
        let others = label(&model, &points.select(&absent))?;
        let labels = labels(&mut model);
        let fitted = std::mem::replace(labels, vec![0; points.len()]);
        for (&row, label) in present.iter().zip(fitted).chain(absent.iter().zip(others)) {
            labels[row as usize] = label;
        }
        Ok(model)
    }

    fn best_run(
        &self,
        samples: &Samples<'_>,
        count: usize,
        rng: &mut Rng,
        report: &dyn Fn(usize, usize) -> Result<(), Error>,
    ) -> Result<Outcome, Error> {
        // The centres, their table and their totals, for this run and the best; then the totals of
        // each part of the rows, which are together at most an eighth as many as the values.
        let centers = count.next_multiple_of(8).saturating_mul(samples.points.width());
        check_room::<f64>(
            "the centres",
            &[centers.saturating_mul(7).saturating_add(samples.points.stored() / 8)],
        )?;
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
                self.init.centers(samples, count, rng, &|| report(0))?,
                self.max_iter,
                tolerance,
                &self.monitor,
                &report,
            )
        };
        let first = run(0)?;
        (1..runs).try_fold(first, |best, index| {
            run(index).map(|next| if next.totals.cost() < best.totals.cost() { next } else { best })
        })
    }
}

impl KMeansParams {
    /// Clusters the rows of `x`.
    ///
    /// # Errors
    /// If a parameter or an input is refused, as more clusters than rows are.
    pub fn fit<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<KMeans, Error> {
        self.on_present_rows(
            &Points::for_fit(x.into())?,
            sample_weight,
            |points, weights| self.fit_points(points, weights),
            |model, points| {
                measure_points(points, None, model.centers.view(), |_, centers| {
                    centers.nearest(&[], &self.monitor)
                })
            },
            |model| &mut model.labels,
        )
    }

    fn fit_points(&self, points: &Points<'_>, weights: Option<&[f64]>) -> Result<KMeans, Error> {
        let (frame, rng) =
            (points.frame::<Euclidean>(), &mut Rng::seed_from_u64(self.random_state));
        let samples = Samples::new(points, weights, &frame).packed();
        let report = |done, total| self.monitor.report(done, total);
        let Outcome { centers, labels, totals, n_iter } =
            self.best_run(&samples, self.n_clusters, rng, &report)?;
        let inertia = totals.cost() / frame.scale / frame.scale;
        Ok(KMeans { centers: centers.into_array(), labels, inertia, n_iter })
    }
}

/// Enters the pool once for all steps, unless they are too short to use it.
fn in_pool<T: Send>(points: &Points<'_>, fit: impl FnOnce() -> T + Send) -> T {
    if points.stored() < 30_000 { fit() } else { threads::install(fit) }
}

impl KMeans {
    /// The default parameters for `n_clusters` clusters.
    pub fn params(n_clusters: usize) -> KMeansParams {
        KMeansParams::new(n_clusters, ())
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.centers.ncols()
    }

    /// The number of centres.
    pub fn n_clusters(&self) -> usize {
        self.centers.nrows()
    }

    /// One centre a row.
    pub fn centers(&self) -> Array2<f64> {
        self.centers.clone()
    }

    /// The cluster of each row of the fit.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The weighted sum of the squared distances from the rows of the fit to their centres.
    pub fn inertia(&self) -> f64 {
        self.inertia
    }

    /// The steps of the run that was kept.
    pub fn n_iter(&self) -> usize {
        self.n_iter
    }

    /// The nearest centre to each row.
    ///
    /// # Errors
    /// If `x` is not finite or of another width.
    pub fn predict<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array1<u32>, Error> {
        measure(x.into(), None, self.centers.view(), |_, centers| {
            centers.nearest(&[], &Monitor::watching()).map(Into::into)
        })
    }

    /// The negative of the inertia of `x`.
    ///
    /// # Errors
    /// As [`Self::predict`], or if the weights are refused.
    pub fn score<'a, F: Real>(
        &self,
        x: impl Into<Matrix<'a, F>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<f64, Error> {
        measure(x.into(), sample_weight, self.centers.view(), |samples, centers| {
            Ok(-inertia(samples, centers, &centers.nearest(&[], &Monitor::watching())?))
        })
    }

    /// The distance from each row to each centre.
    ///
    /// # Errors
    /// As [`Self::predict`].
    pub fn transform<'a, F: Real>(&self, x: impl Into<Matrix<'a, F>>) -> Result<Array2<F>, Error> {
        measure(x.into(), None, self.centers.view(), |_, centers| {
            centers.distances(&Monitor::watching())
        })
    }
}

/// Checks `x` for a fitted model, and gives it and the centres to `work`.
fn measure<F: Real, T>(
    x: Matrix<'_, F>,
    weights: Option<&[f64]>,
    centers: ArrayView2<'_, f64>,
    work: impl FnOnce(&Samples<'_>, &Centers<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    measure_points(&Points::for_prediction(x, centers.ncols())?, weights, centers, work)
}

fn measure_points<T>(
    points: &Points<'_>,
    weights: Option<&[f64]>,
    centers: ArrayView2<'_, f64>,
    work: impl FnOnce(&Samples<'_>, &Centers<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    check_weights(weights, points.len())?;
    check_room::<[f64; 2]>(
        "a table of the centres",
        &[centers.nrows().next_multiple_of(8), centers.ncols()],
    )?;
    let centers = Rows::of(centers);
    let frame = Frame::of(&centers);
    let samples = Samples::new(points, weights, &frame);
    work(&samples, &samples.against(&centers))
}

fn inertia(samples: &Samples<'_>, centers: &Centers<'_>, labels: &[u32]) -> f64 {
    Totals::new(samples, centers, labels).cost() / samples.frame.scale / samples.frame.scale
}

fn validate_centers(centers: ArrayView2<'_, f64>) -> Result<(), String> {
    Rows::of(centers).is_valid().then_some(()).ok_or_else(|| "its centres are invalid".to_owned())
}

impl Saved for KMeans {
    const KIND: &'static str = "KMeans";

    fn validate(&self) -> Result<(), String> {
        validate_centers(self.centers.view())
    }
}
