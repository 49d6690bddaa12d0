//! The best constant prediction, and the best shift of given predictions.

use std::borrow::Cow;

use super::{
    Batch, Block, Constant, Labels, Link, Loss, LossExt, Outputs, first_invalid, weighted_quantile,
};
use crate::{Error, Input, Shape, simd};

/// More classes than this are taken for a mistake, rather than allocated.
const MAX_CLASSES: usize = 1 << 24;

/// How many rows are on the stack at once.
const ROWS: usize = 256;

/// The rows of positive weight.
struct Samples<'a> {
    y: Cow<'a, [f64]>,
    /// None stands for zeros.
    raw: Option<Cow<'a, [f64]>>,
    weights: Cow<'a, [f64]>,
}

impl<'a> Samples<'a> {
    fn new(
        y: Input<'a>,
        raw: Option<Input<'a>>,
        weights: Option<Input<'a>>,
    ) -> Result<Self, Error> {
        let shape = y.shape().or(raw.and_then(|raw| raw.shape()));
        let column = Shape::column(shape.map_or(1, |shape| shape.rows));
        let read = |input: Input<'a>, name| input.expect(name, column, "y").map(Input::as_f64);
        let (mut y, mut raw) = (read(y, "y")?, raw.map(|raw| read(raw, "raw")).transpose()?);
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
            let kept = |values: &[f64]| {
                let rows = values.iter().zip(&*weights).filter(|row| *row.1 > 0.0);
                rows.map(|row| *row.0).collect()
            };
            (y, raw, weights) = (kept(&y), raw.map(|raw| kept(&raw)), kept(&weights));
        }
        if y.is_empty() {
            return Err(Error::argument("y", "without a row of positive weight", "at least one"));
        }
        Ok(Self { y, raw, weights })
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
        let sums = self.y.chunks(ROWS).zip(self.weights.chunks(ROWS)).map(|(y, weights)| {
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
        let blocks = self.y.chunks(ROWS).zip(self.weights.chunks(ROWS)).enumerate();
        blocks.fold(0.0, |total, (block, (y, weights))| {
            let (shifted, gradient) = (&mut shifted[..y.len()], &mut gradient[..y.len()]);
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

    /// Where the slope changes sign, searching from a start and with steps on the data's own scale.
    fn search(&self, loss: &dyn Loss) -> f64 {
        let info = loss.info();
        let (start, step) = match (info.link, info.labels) {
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
                _ => (0.0, 0.25),
            },
            _ => (0.0, 0.25),
        };
        root_downhill(|offset| self.slope(loss, offset), start, step)
    }
}

/// The first point downhill of `start` where `slope` is 0 or changes sign.
fn root_downhill(slope: impl Fn(f64) -> f64, start: f64, first_step: f64) -> f64 {
    let mut near = (start, slope(start));
    if near.1 == 0.0 || near.1.is_nan() {
        return if near.1 == 0.0 { start } else { f64::NAN };
    }
    let sign = near.1.signum();
    // A NaN counts as past the root, so that the search stays inside the loss's domain.
    let is_downhill = |slope: f64| slope * sign > 0.0;
    let (mut step, mut far) = (first_step, near);
    for _ in 0..60 {
        far = (near.0 - sign * step, slope(near.0 - sign * step));
        if !is_downhill(far.1) {
            break;
        }
        (near, step) = (far, 2.0 * step);
    }
    // Regula falsi with the Illinois correction; every third step bisects, for kinks.
    let mut last_moved_near = None;
    for round in 0.. {
        let (width, middle) = (far.0 - near.0, near.0.midpoint(far.0));
        if !width.is_finite()
            || width.abs() <= f64::EPSILON * first_step
            || middle == near.0
            || middle == far.0
        {
            break;
        }
        let fraction = near.1 / (near.1 - far.1);
        let point = if round % 3 < 2 && fraction > 0.0 && fraction < 1.0 {
            near.0 + fraction * width
        } else {
            middle
        };
        let found = (point, slope(point));
        let moves_near = is_downhill(found.1);
        let (moved, kept) = if moves_near { (&mut near, &mut far) } else { (&mut far, &mut near) };
        *moved = found;
        if last_moved_near.replace(moves_near) == Some(moves_near) {
            kept.1 *= 0.5;
        }
    }
    if far.1.is_nan() { near.0 } else { far.0 }
}

pub(super) fn best_constant<'a>(
    loss: &dyn Loss,
    y: Input<'a>,
    weights: Option<Input<'a>>,
) -> Result<Vec<f64>, Error> {
    let (info, samples) = (loss.info(), Samples::new(y, None, weights)?);
    let all = y.as_f64();
    match weights.filter(|_| samples.y.len() < all.len()) {
        // A row of weight 0 is missing. Another's target stands in, so that an error names the right row.
        Some(weights) => {
            let weights = weights.as_f64();
            let rows = all
                .iter()
                .zip(&*weights)
                .map(|(&y, &weight)| if weight > 0.0 { y } else { samples.y[0] });
            loss.check_targets(&rows.collect::<Vec<f64>>())?;
        }
        None => loss.check_targets(&*all)?,
    }
    if info.labels == Labels::Classes {
        let classes = all.iter().copied().filter(|&y| y == f64::from(y as u32));
        return log_shares(&samples, classes.fold(1.0, f64::max));
    }
    let best = match info.constant {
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
    let info = loss.info();
    if info.labels == Labels::Classes {
        return Err(Error::argument("loss", info.name, "a loss with one raw prediction a row"));
    }
    let samples = Samples::new(batch.y, Some(batch.raw), batch.weights)?;
    let best = match (info.constant, info.link) {
        (Constant::Quantile(level), Link::Identity) => samples.quantile(samples.residuals(), level),
        _ => samples.search(loss),
    };
    checked(best, loss)
}
