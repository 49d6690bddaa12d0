//! `TargetEncoder`.

use ndarray::{Array2, ArrayView1, Ix2};
use punchcut::prelude::*;
use punchcut::{Input, match_dtype};
use serde::{Deserialize, Serialize};

use super::totals::{Reading, Table, Totals, add_up, look_up};
use crate::Error;
use crate::model::{Missing, Monitor, Saved, assert_all_finite, check_length, check_room, ensure};

/// What the targets are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Numbers, or 0 and 1 for two classes. Each feature gives one column.
    Continuous,
    /// Indices of this many classes. Each feature gives a column for each.
    Classes(usize),
}

/// The parameters of [`TargetEncoder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct TargetEncoderParams {
    categories: Vec<usize>,
    target: Target,
    smooth: Option<f64>,
}

/// The mean target of each category, shrunk towards the mean of all.
///
/// Features come as integer codes. A code that is not below its feature's number of categories, or
/// is negative, is an unseen category and gets the mean of all.
///
/// ```
/// use ndarray::array;
/// use punchcut_kernels::encoding::TargetEncoder;
///
/// let (codes, y) = (array![[0_u8], [0], [1]], [1.0, 3.0, 8.0]);
/// let encoder = TargetEncoder::params([2]).smooth(0.0).fit(codes.view(), &y)?;
/// assert_eq!(encoder.transform(array![[0], [1], [-1]].view())?, array![[2.0], [8.0], [4.0]]);
/// # Ok::<(), punchcut_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetEncoder {
    features: usize,
    /// For each output column, one encoding a category and then the mean of all.
    encodings: Vec<Vec<f64>>,
}

impl TargetEncoderParams {
    /// The default is [`Target::Continuous`].
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// How many rows' worth of the overall mean each category gets. By default that is the ratio
    /// of the category's variance to the overall variance.
    pub fn smooth(self, smooth: f64) -> Self {
        Self { smooth: Some(smooth), ..self }
    }

    /// Learns the encodings from all rows. `y` is of `f32`, `f64`, `u32` or `i64`.
    ///
    /// # Errors
    /// If the shapes differ, there are no rows, a target is not finite or no class, or a dtype has no copy.
    pub fn fit<'a>(
        &self,
        codes: impl Into<AnyView<'a, Ix2>>,
        y: impl Into<AnySlice<'a>>,
    ) -> Result<TargetEncoder, Error> {
        let (codes, y) = (codes.into(), y.into());
        Ok(self.learn(codes, y, &vec![0; shape(codes).0], 1)?.0)
    }

    /// As [`Self::fit`], and encodes each row by the rows of the other [`folds`](super::folds), so
    /// that its own target does not leak into it.
    ///
    /// # Errors
    /// As [`Self::fit`], or if there is not one fold a row, or only one fold in all.
    pub fn fit_transform<'a>(
        &self,
        codes: impl Into<AnyView<'a, Ix2>>,
        y: impl Into<AnySlice<'a>>,
        folds: &[u32],
    ) -> Result<(TargetEncoder, Array2<f64>), Error> {
        let (codes, count) =
            (codes.into(), folds.iter().max().map_or(0, |&last| last as usize + 1));
        let is_split = folds.len() == shape(codes).0
            && count <= folds.len()
            && folds.iter().any(|&fold| fold != folds[0]);
        ensure(
            is_split,
            "folds",
            format_args!("{count} folds of {} rows", folds.len()),
            "one a row, and at least two in all",
        )?;
        check_room::<f64>(
            "the encoded rows",
            &[folds.len(), self.categories.len(), self.outputs()],
        )?;
        let (encoder, held_out) = self.learn(codes, y.into(), folds, count)?;
        let encoded = encoder.encode(codes, &held_out, folds)?;
        Ok((encoder, encoded))
    }

    /// The columns that each feature gives.
    fn outputs(&self) -> usize {
        if let Target::Classes(count) = self.target { count } else { 1 }
    }

    /// The encoder, and for each output column the encodings that leave out each fold.
    fn learn(
        &self,
        codes: AnyView<'_, Ix2>,
        y: AnySlice<'_>,
        folds: &[u32],
        fold_count: usize,
    ) -> Result<(TargetEncoder, Vec<Vec<f64>>), Error> {
        let readings = self.readings(shape(codes), &Input::from(y).to_vec())?;
        let cells = self
            .categories
            .iter()
            .fold(0, |cells: usize, &count| cells.saturating_add(count).saturating_add(1));
        check_room::<f64>("the encodings", &[cells, readings.len(), fold_count + 1])?;
        let most = self.categories.iter().max().map_or(0, |count| count + 1);
        check_room::<Totals>("the totals of each fold", &[most, 2 * fold_count + 1])?;
        let monitor = Monitor::watching();
        let columns = prange(0..self.categories.len() * readings.len()).cost(3.0 * folds.len() as f64).map(|column| {
            monitor.poll()?;
            let (feature, reading) = (column / readings.len(), readings[column % readings.len()]);
            let (codes, cells) = (match_dtype!(codes, AnyView(codes) => codes.index_axis_move(ndarray::Axis(1), feature).into()), self.categories[feature] + 1);
            let by_fold = add_up(codes, y, reading, folds, [fold_count, cells - 1])?;
            // The folds before and after are added, since taking one from the whole could cancel.
            let mut others = vec![Totals::default(); by_fold.len()];
            let mut whole = Vec::new();
            for is_forward in [true, false] {
                whole = vec![Totals::default(); cells];
                for fold in (0..fold_count).map(|step| if is_forward { step } else { fold_count - 1 - step }) {
                    for (cell, whole) in (fold * cells..).zip(&mut whole) {
                        (others[cell], *whole) = (others[cell] + *whole, *whole + by_fold[cell]);
                    }
                }
            }
            Ok((self.shrink(&whole, reading), others.chunks(cells).flat_map(|totals| self.shrink(totals, reading)).collect()))
        });
        let (encodings, held_out) = columns.into_iter().collect::<Result<_, Error>>()?;
        Ok((TargetEncoder { features: self.categories.len(), encodings }, held_out))
    }

    /// Checks the inputs, and says how to read the target of each of a feature's columns.
    fn readings(&self, (rows, features): (usize, usize), y: &[f64]) -> Result<Vec<Reading>, Error> {
        ensure(
            self.smooth.is_none_or(|smooth| (0.0..f64::INFINITY).contains(&smooth)),
            "smooth",
            self.smooth.unwrap_or_default(),
            "at least 0",
        )?;
        ensure(
            rows > 0 && features > 0 && features == self.categories.len(),
            "codes",
            format_args!("of shape {:?}", (rows, features)),
            format_args!("some rows of {} features", self.categories.len()),
        )?;
        check_length("y", y.len(), rows)?;
        assert_all_finite("y", ArrayView1::from(y), Missing::Refused)?;
        let Target::Classes(count) = self.target else {
            // The largest becomes 2⁴⁷⁰, which leaves the most room below it for the others' squares.
            let largest = y.iter().fold(f64::MIN_POSITIVE, |largest, y| largest.max(y.abs()));
            let scale = 2.0_f64.powi((470.0 - largest.log2()).min(1000.0) as i32);
            return Ok(vec![Reading::Value { scale }]);
        };
        check_room::<Reading>("the classes", &[count])?;
        match y.iter().position(|&y| y != f64::from(y as u32) || y >= count as f64) {
            Some(row) => Err(Error::argument(
                format_args!("y[{row}]"),
                y[row],
                format_args!("a class below {count}"),
            )),
            None => Ok((0..count).map(|class| Reading::IsClass(class as f64)).collect()),
        }
    }

    /// The encodings of the categories' `totals`, the last of which are the unseen ones'.
    fn shrink(&self, totals: &[Totals], reading: Reading) -> Vec<f64> {
        let all = totals.iter().fold(Totals::default(), |all, &totals| all + totals);
        let means = totals[..totals.len() - 1].iter().map(|own| {
            let prior = self.smooth.unwrap_or_else(|| own.variance() / all.variance());
            // Without any variance, the ratio is 0 / 0.
            let share = if prior > 0.0 { 1.0 / (1.0 + own.count / prior) } else { 0.0 };
            if own.count > 0.0 {
                own.mean() + share * (all.mean() - own.mean())
            } else {
                all.mean()
            }
        });
        let restore =
            |mean: f64| if let Reading::Value { scale } = reading { mean / scale } else { mean };
        means.chain([all.mean()]).map(restore).collect()
    }
}

fn shape(codes: AnyView<'_, Ix2>) -> (usize, usize) {
    match_dtype!(codes, AnyView(codes) => codes.dim())
}

impl TargetEncoder {
    /// The default parameters for features with these numbers of categories.
    pub fn params(categories: impl Into<Vec<usize>>) -> TargetEncoderParams {
        TargetEncoderParams {
            categories: categories.into(),
            target: Target::Continuous,
            smooth: None,
        }
    }

    /// The number of features in the fit.
    pub fn n_features(&self) -> usize {
        self.features
    }

    /// For each output column, the encoding of each category, and then the mean of all targets.
    pub fn encodings(&self) -> &[Vec<f64>] {
        &self.encodings
    }

    /// The encoding of each code.
    ///
    /// # Errors
    /// If `codes` has another number of features, or its dtype has no copy.
    pub fn transform<'a>(&self, codes: impl Into<AnyView<'a, Ix2>>) -> Result<Array2<f64>, Error> {
        let codes = codes.into();
        ensure(
            shape(codes).1 == self.features,
            "codes",
            format_args!("of shape {:?}", shape(codes)),
            format_args!("{} columns, as in the fit", self.features),
        )?;
        self.encode(codes, &self.encodings, &[])
    }

    fn encode(
        &self,
        codes: AnyView<'_, Ix2>,
        by_fold: &[Vec<f64>],
        folds: &[u32],
    ) -> Result<Array2<f64>, Error> {
        let columns = self.encodings.len();
        let table = |column: usize| Table {
            feature: column / (columns / self.features),
            categories: self.encodings[column].len() - 1,
            encodings: &by_fold[column],
        };
        check_room::<f64>("the encoded rows", &[shape(codes).0, columns])?;
        let mut encoded = Array2::zeros((shape(codes).0, columns));
        look_up(
            codes,
            &(0..columns).map(table).collect::<Vec<_>>(),
            folds,
            encoded.view_mut(),
            &Monitor::watching(),
        )?;
        Ok(encoded)
    }
}

impl Saved for TargetEncoder {
    const KIND: &'static str = "TargetEncoder";

    fn validate(&self) -> Result<(), String> {
        let is_whole = !self.encodings.is_empty()
            && self.encodings.len().is_multiple_of(self.features)
            && self.encodings.iter().all(|column| !column.is_empty());
        if is_whole { Ok(()) } else { Err("its encodings do not match its features".to_owned()) }
    }
}
