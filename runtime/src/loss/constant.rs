//! The best constant prediction, and the best shift of given predictions.

use std::borrow::Cow;
use std::iter::repeat;

use super::ext::check_rows;
use super::search::{Coordinate, descend, root_downhill};
use super::{
    Batch, Block, Constant, Labels, Link, Loss, Outputs, first_invalid, weighted_quantile,
};
use crate::{Error, Input, Shape, simd};

/// More classes than this are taken for a mistake, rather than allocated.
const MAX_CLASSES: usize = 1 << 24;

/// How many rows are on the stack at once.
const ROWS: usize = 256;

/// The start and the first step of a search where the data suggest none.
const NO_SCALE: (f64, f64) = (0.0, 0.25);

/// The rows of positive weight.
struct Samples<'a> {
    /// Row after row, each of `targets` numbers.
    y: Cow<'a, [f64]>,
    targets: usize,
    /// None stands for zeros.
    raw: Option<Cow<'a, [f64]>>,
    weights: Cow<'a, [f64]>,
}

impl<'a> Samples<'a> {
    fn new(
        y: Input<'a>,
        targets: usize,
        raw: Option<Input<'a>>,
        weights: Option<Input<'a>>,
    ) -> Result<Self, Error> {
        let shape = y.shape().or(raw.and_then(|raw| raw.shape()));
        let column = Shape::column(shape.map_or(1, |shape| shape.rows));
        let read = |input: Input<'a>, name| input.expect(name, column, "y").map(Input::as_f64);
        let mut y = y.expect("y", Shape { columns: targets, ..column }, "loss")?.as_f64();
        let mut raw = raw.map(|raw| read(raw, "raw")).transpose()?;
        let mut weights = read(weights.unwrap_or(1.0.into()), "weights")?;
        if first_invalid(&weights, |weight| (weight > 0.0) & (weight < f64::INFINITY)).is_some() {
            if let Some(row) =
                first_invalid(&weights, |weight| (0.0..f64::INFINITY).contains(&weight))
            {
                let expected = "a finite number of at least 0";
                return Err(Error::argument(
                    format_args!("weights[{row}]"),
                    weights[row],
                    expected,
                ));
            }
            let kept = |values: &[f64], columns: usize| {
                let rows = values.chunks(columns).zip(&*weights).filter(|row| *row.1 > 0.0);
                rows.flat_map(|row| row.0).copied().collect()
            };
            (y, raw, weights) =
                (kept(&y, targets), raw.map(|raw| kept(&raw, 1)), kept(&weights, 1));
        }
        if y.is_empty() {
            return Err(Error::argument("y", "without a row of positive weight", "at least one"));
        }
        Ok(Self { y, targets, raw, weights })
    }

    /// These rows with their first target only, as means, quantiles and residuals need them.
    fn first_targets(&self) -> Samples<'_> {
        let y = match self.targets {
            1 => Cow::Borrowed(&*self.y),
            targets => self.y.iter().copied().step_by(targets).collect(),
        };
        let (raw, weights) =
            (self.raw.as_deref().map(Cow::Borrowed), Cow::Borrowed(&*self.weights));
        Samples { y, targets: 1, raw, weights }
    }

    /// The targets and weights of [`ROWS`] rows at a time.
    fn blocks(&self) -> impl Iterator<Item = (&[f64], &[f64])> {
        self.y.chunks(ROWS * self.targets).zip(self.weights.chunks(ROWS))
    }

    fn mean(&self) -> f64 {
        let total = simd::sum(&self.weights);
        let mean = self.sum_of(|y, weight| y * weight) / total;
        if mean.is_finite() && total.is_normal() {
            return mean;
        }
        // A sum has left the range of a float. Shares of 1 keep every partial sum inside it.
        let largest = self.weights.iter().copied().fold(0.0, f64::max);
        let total = self.sum_of(|_, weight| weight / largest);
        self.sum_of(|y, weight| y * (weight / largest / total)).clamp(f64::MIN, f64::MAX)
    }

    /// The sum of what `term` makes of each target and its weight.
    fn sum_of(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        let mut terms = [0.0; ROWS];
        let sums = self.blocks().map(|(y, weights)| {
            for (slot, (&y, &weight)) in terms.iter_mut().zip(y.iter().zip(weights)) {
                *slot = term(y, weight);
            }
            simd::sum(&terms[..y.len()])
        });
        sums.sum()
    }

    fn raw(&self) -> impl Iterator<Item = f64> {
        (0..self.y.len()).map(|row| self.raw.as_ref().map_or(0.0, |raw| raw[row]))
    }

    fn quantile(&self, values: impl Iterator<Item = f64>, level: f64) -> f64 {
        let mut pairs: Vec<(f64, f64)> = values.zip(self.weights.iter().copied()).collect();
        weighted_quantile(&mut pairs, level).unwrap_or(f64::NAN)
    }

    fn residuals(&self) -> impl Iterator<Item = f64> {
        self.y.iter().zip(self.raw()).map(|(y, raw)| y - raw)
    }

    /// The derivative of the total loss when `offset` is added to each raw prediction.
    fn slope(&self, loss: &dyn Loss, offset: f64) -> f64 {
        let (mut shifted, mut gradient) = ([offset; ROWS], [0.0; ROWS]);
        self.blocks().enumerate().fold(0.0, |total, (block, (y, weights))| {
            let (shifted, gradient) =
                (&mut shifted[..weights.len()], &mut gradient[..weights.len()]);
            let raw = self.raw.as_deref().map_or(&[][..], |raw| &raw[block * ROWS..]);
            shifted.iter_mut().zip(raw).for_each(|(shifted, raw)| *shifted = raw + offset);
            loss.evaluate_f64(Block {
                y,
                raw: shifted,
                weights: Some(weights),
                outputs: Outputs::Gradient(gradient),
            });
            total + simd::sum(gradient)
        })
    }

    /// The gradient of the total loss when each row has the raw predictions `point`.
    fn gradient(&self, loss: &dyn Loss, point: &[f64]) -> Vec<f64> {
        let raw = point.repeat(ROWS);
        let (mut gradient, mut total) = (raw.clone(), vec![0.0; point.len()]);
        for (y, weights) in self.blocks() {
            let len = weights.len() * point.len();
            let outputs = Outputs::Gradient(&mut gradient[..len]);
            loss.evaluate_f64(Block { y, raw: &raw[..len], weights: Some(weights), outputs });
            for (axis, total) in total.iter_mut().enumerate() {
                *total += gradient[axis..len].iter().step_by(point.len()).sum::<f64>();
            }
        }
        total
    }

    /// Where the slope changes sign.
    fn search(&self, loss: &dyn Loss) -> f64 {
        let (start, step) = self.first_targets().start_and_step(loss);
        root_downhill(|offset| self.slope(loss, offset), start, step)
    }

    /// The best of several raw predictions. Only the first is taken to be on the targets' scale.
    fn search_all(&self, loss: &dyn Loss) -> Vec<f64> {
        let starts =
            [self.first_targets().start_and_step(loss)].into_iter().chain(repeat(NO_SCALE));
        let coordinate = |((start, step), &link): (_, &Link)| {
            let range = match link {
                // A scale stays a positive float even if the targets are all the same.
                Link::Log => f64::MIN_POSITIVE.ln()..=f64::MAX.ln(),
                _ => f64::NEG_INFINITY..=f64::INFINITY,
            };
            Coordinate { start, step, range }
        };
        let coordinates: Vec<Coordinate> = starts.zip(loss.row().links).map(coordinate).collect();
        descend(|point| self.gradient(loss, point), &coordinates)
    }

    /// Where a search starts and how far it first steps, on the data's own scale.
    fn start_and_step(&self, loss: &dyn Loss) -> (f64, f64) {
        let info = loss.info();
        match (info.link, info.labels) {
            (Link::Identity, Labels::Real) => {
                let median = self.quantile(self.residuals(), 0.5);
                // Halves keep the widest differences finite.
                let half = 0.5 / self.y.len() as f64;
                let spread: f64 =
                    self.residuals().map(|residual| (half * residual - half * median).abs()).sum();
                (median, if spread > 0.0 { spread / 4.0 } else { median.abs().max(1.0) / 8.0 })
            }
            (Link::Log, _) => match self.mean() {
                mean if mean > 0.0 => (mean.ln() - self.quantile(self.raw(), 0.5), 0.25),
                _ => NO_SCALE,
            },
            _ => NO_SCALE,
        }
    }
}

pub(super) fn best_constant<'a>(
    loss: &dyn Loss,
    y: Input<'a>,
    weights: Option<Input<'a>>,
) -> Result<Vec<f64>, Error> {
    let (info, row) = (loss.info(), loss.row());
    let samples = Samples::new(y, row.targets, None, weights)?;
    let all = y.as_f64();
    match weights.filter(|_| samples.y.len() < all.len()) {
        // A row of weight 0 is missing. Another's target stands in, so that an error names the right row.
        Some(weights) => {
            let weights = weights.as_f64();
            let rows = all
                .chunks(row.targets)
                .zip(&*weights)
                .flat_map(|(y, &weight)| if weight > 0.0 { y } else { &samples.y[..y.len()] });
            check_rows(loss, &rows.copied().collect::<Vec<f64>>())?;
        }
        None => check_rows(loss, &samples.y)?,
    }
    if info.labels == Labels::Classes {
        let classes = all.iter().copied().filter(|&y| y == f64::from(y as u32));
        return log_shares(&samples, classes.fold(1.0, f64::max));
    }
    if row.links.len() > 1 {
        return samples.search_all(loss).into_iter().map(|best| checked(best, loss)).collect();
    }
    let best = match info.constant {
        _ if row.targets > 1 => samples.search(loss),
        Constant::Mean => info.link.finite_raw(samples.mean()),
        Constant::Quantile(level) => {
            info.link.finite_raw(samples.quantile(samples.y.iter().copied(), level))
        }
        Constant::Search => samples.search(loss),
    };
    Ok(vec![checked(best, loss)?])
}

fn checked(best: f64, loss: &dyn Loss) -> Result<f64, Error> {
    if best.is_finite() {
        return Ok(best);
    }
    let received =
        format_args!("{}, which has no finite minimum or derivative here", loss.info().name);
    Err(Error::argument("loss", received, "one that has both for these targets"))
}

/// The logarithm of each class's weight, centred on 0.
fn log_shares(samples: &Samples<'_>, last_class: f64) -> Result<Vec<f64>, Error> {
    if last_class >= MAX_CLASSES as f64 {
        return Err(Error::argument(
            "y",
            format_args!("up to {last_class}"),
            format_args!("classes below {MAX_CLASSES}"),
        ));
    }
    let mut shares = vec![0.0; last_class as usize + 1];
    // Dividing by the largest keeps the sums finite.
    let largest = samples.weights.iter().copied().fold(0.0, f64::max);
    for (&class, weight) in samples.y.iter().zip(&*samples.weights) {
        shares[class as usize] += weight / largest;
    }
    let total = simd::sum(&shares);
    shares.iter_mut().for_each(|share| *share = (*share / total).max(f64::EPSILON).ln());
    let centre = simd::sum(&shares) / shares.len() as f64;
    Ok(shares.into_iter().map(|share| share - centre).collect())
}

pub(super) fn best_offset(loss: &dyn Loss, batch: Batch<'_>) -> Result<f64, Error> {
    let (info, row) = (loss.info(), loss.row());
    if info.labels == Labels::Classes || row.links.len() > 1 {
        return Err(Error::argument("loss", info.name, "a loss with one raw prediction a row"));
    }
    let samples = Samples::new(batch.y, row.targets, Some(batch.raw), batch.weights)?;
    let best = match (info.constant, info.link) {
        (Constant::Quantile(level), Link::Identity) if row.targets == 1 => {
            samples.quantile(samples.residuals(), level)
        }
        _ => samples.search(loss),
    };
    checked(best, loss)
}
