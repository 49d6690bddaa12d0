//! Weighted quantile binning.

use ndarray::{ArrayView1, ArrayView2};
use punchcut::prelude::*;
use punchcut::simd::Float;
use rand::SeedableRng;

use super::BinnedMatrix;
use crate::model::{Error, Matrix, Monitor, Rng, check_room, check_weights, ensure};
use crate::tree::predict::Categories;
use crate::tree::present_rows;
use crate::tree::split::{MAX_ROWS, MISSING, NEW_VALUE, Sorter, between, draw, position};

/// The bin of NaN, and of a category that the fit did not see.
pub const MISSING_BIN: u8 = u8::MAX;
/// The edges of numeric features come from a draw of this many rows.
const SAMPLE_ROWS: usize = 200_000;

/// How each feature's values are mapped to bins.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins {
    edges: Vec<Vec<f64>>,
    /// Ascending by feature.
    pub(crate) categories: Vec<Categories>,
}

/// The parameters of [`Bins`].
#[derive(Clone, Debug)]
#[must_use = "parameters do nothing until `fit` is called"]
pub struct BinsParams {
    max_bins: usize,
    categorical_features: Vec<usize>,
    random_state: u64,
}

impl Bins {
    /// The default parameters: 255 bins, and no categorical features.
    pub fn params() -> BinsParams {
        BinsParams { max_bins: 255, categorical_features: Vec::new(), random_state: 0 }
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.edges.len()
    }

    /// The largest value of each bin but the last; empty for a categorical feature.
    ///
    /// # Panics
    /// If there is no such feature.
    pub fn edges(&self, feature: usize) -> &[f64] {
        &self.edges[feature]
    }

    /// For a categorical feature, the value that each bin stands for.
    pub fn categories(&self, feature: usize) -> Option<&[f64]> {
        self.known(feature).map(|known| known.values.as_slice())
    }

    pub(super) fn known(&self, feature: usize) -> Option<&Categories> {
        let found = self.categories.binary_search_by_key(&feature, |known| known.feature);
        found.ok().map(|index| &self.categories[index])
    }

    /// The bin of each value of `x`.
    ///
    /// # Errors
    /// If `x` has another number of features than in the fit.
    pub fn transform<'a, F: Float>(
        &self,
        x: impl Into<ArrayView2<'a, F>>,
    ) -> Result<BinnedMatrix, Error> {
        let x = x.into();
        Matrix::from(x).check_features(self.n_features())?;
        BinnedMatrix::new(self.clone(), x, &Monitor::watching())
    }
}

impl BinsParams {
    /// The most bins of a feature, from 2 to 255, not counting that of missing values.
    pub fn max_bins(mut self, bins: usize) -> Self {
        self.max_bins = bins;
        self
    }

    /// The features whose values name categories. Any numbers will do.
    pub fn categorical_features(mut self, features: impl Into<Vec<usize>>) -> Self {
        self.categorical_features = features.into();
        self
    }

    /// The seed of the draw of 200,000 rows that edges come from when there are more.
    pub fn random_state(mut self, seed: u64) -> Self {
        self.random_state = seed;
        self
    }

    /// Finds bins of about equal weight. A feature with few enough values gets a bin for each.
    ///
    /// # Errors
    /// If a parameter is out of range, `x` is empty, a weight is not valid,
    /// or a categorical feature has more categories than `max_bins`.
    pub fn fit<'a, F: Float>(
        &self,
        x: impl Into<ArrayView2<'a, F>>,
        sample_weight: Option<&[f64]>,
    ) -> Result<Bins, Error> {
        let (x, expected) = (x.into(), format_args!("at most {MAX_ROWS} rows"));
        ensure(x.nrows() <= MAX_ROWS, "x", format_args!("of shape {:?}", x.dim()), expected)?;
        Matrix::from(x).check_not_empty()?;
        check_weights(sample_weight, x.nrows())?;
        self.fit_rows(
            x,
            &present_rows(x.nrows(), sample_weight),
            sample_weight,
            &Monitor::watching(),
        )
    }

    /// Fits to `rows` of a checked `x`, and bins all of it.
    pub(crate) fn fit_transform<F: Float>(
        &self,
        x: Matrix<'_, F>,
        rows: &[u32],
        weights: Option<&[f64]>,
        monitor: &Monitor,
    ) -> Result<BinnedMatrix, Error> {
        let Matrix::Dense(x) = x else {
            return Err(Error::argument("x", "sparse", "a dense matrix, since it is to be binned"));
        };
        BinnedMatrix::new(self.fit_rows(x, rows, weights, monitor)?, x, monitor)
    }

    fn fit_rows<F: Float>(
        &self,
        x: ArrayView2<'_, F>,
        rows: &[u32],
        weights: Option<&[f64]>,
        monitor: &Monitor,
    ) -> Result<Bins, Error> {
        let (max_bins, categorical) = (self.max_bins, &self.categorical_features);
        ensure((2..=255).contains(&max_bins), "max_bins", max_bins, "from 2 to 255")?;
        ensure(
            categorical.iter().all(|&feature| feature < x.ncols()),
            "categorical_features",
            format_args!("{categorical:?}"),
            format_args!("features below {}", x.ncols()),
        )?;
        check_room::<f64>("the edges of the bins", &[x.ncols(), max_bins.min(rows.len())])?;
        let mut drawn = rows.to_vec();
        if rows.len() > SAMPLE_ROWS {
            draw(&mut drawn, SAMPLE_ROWS, &mut Rng::seed_from_u64(self.random_state))
                .sort_unstable();
            drawn.truncate(SAMPLE_ROWS);
        }
        let features = prange(0..x.ncols()).cost(12.0 * drawn.len() as f64).scratch(Tally::default);
        let found = features.map(|tally, feature| {
            monitor.poll()?;
            if !categorical.contains(&feature) {
                let distinct = tally.count(x.column(feature), &drawn, weights);
                return Ok((quantile_edges(distinct, max_bins), None));
            }
            let distinct = tally.count(x.column(feature), rows, weights);
            ensure(
                distinct.len() <= max_bins,
                &format!("x[:, {feature}]"),
                format_args!("a feature of {} categories", distinct.len()),
                format_args!("at most `max_bins`, which is {max_bins}"),
            )?;
            let values = distinct.iter().map(|&(value, _)| value).collect();
            Ok((Vec::new(), Some(Categories { feature, values })))
        });
        let (edges, known): (_, Vec<_>) = found.into_iter().collect::<Result<_, Error>>()?;
        Ok(Bins { edges, categories: known.into_iter().flatten().collect() })
    }
}

#[derive(Default)]
struct Tally {
    values: Vec<f64>,
    entries: Vec<u32>,
    sorter: Sorter,
    distinct: Vec<(f64, f64)>,
}

impl Tally {
    /// The distinct values of `rows` other than NaN, ascending, each with its weight.
    fn count<F: Float>(
        &mut self,
        column: ArrayView1<'_, F>,
        rows: &[u32],
        weights: Option<&[f64]>,
    ) -> &[(f64, f64)] {
        self.values.clear();
        self.values.extend(rows.iter().map(|&row| -> f64 { column[row as usize].into() }));
        // The sorter takes no infinities, so they are weighed apart and hidden as missing values.
        let (mut lowest, mut highest) = (0.0, 0.0);
        if self.values.iter().fold(false, |found, value| found | value.is_infinite()) {
            for (value, &row) in self.values.iter_mut().zip(rows).filter(|at| at.0.is_infinite()) {
                let total = if *value < 0.0 { &mut lowest } else { &mut highest };
                *total += weights.map_or(1.0, |weights| weights[row as usize]);
                *value = f64::NAN;
            }
        }
        self.entries.resize(rows.len(), 0);
        self.sorter.sort(&self.values, &mut self.entries);
        self.distinct.clear();
        self.distinct.extend((lowest > 0.0).then_some((f64::NEG_INFINITY, lowest)));
        for &entry in self.entries.iter().take_while(|&entry| entry & MISSING == 0) {
            let weight = weights.map_or(1.0, |weights| weights[rows[position(entry)] as usize]);
            match self.distinct.last_mut() {
                Some(last) if entry & NEW_VALUE == 0 => last.1 += weight,
                _ => self.distinct.push((self.values[position(entry)], weight)),
            }
        }
        self.distinct.extend((highest > 0.0).then_some((f64::INFINITY, highest)));
        &self.distinct
    }
}

/// Each bin aims at an equal share of what is left, so that a frequent value costs one bin only.
fn quantile_edges(distinct: &[(f64, f64)], max_bins: usize) -> Vec<f64> {
    let mut remaining: f64 = distinct.iter().map(|&(_, weight)| weight).sum();
    let (mut edges, mut filled) = (Vec::new(), 0.0);
    for (index, pair) in distinct.windows(2).enumerate() {
        let (bins_left, values_left) = (max_bins - edges.len(), distinct.len() - index);
        filled += pair[0].1;
        let is_full = (filled + 0.5 * pair[1].1) * bins_left as f64 >= remaining;
        if bins_left > 1 && (is_full || values_left <= bins_left) {
            // Every finite value stays on this side of infinity.
            let is_last = pair[1].0 == f64::INFINITY;
            edges.push(if is_last { f64::MAX } else { between(pair[0].0, pair[1].0) });
            (remaining, filled) = (remaining - filled, 0.0);
        }
    }
    edges
}
