//! The best constant prediction, and the best shift of given predictions.

use std::borrow::Cow;

use super::{
    Batch, Block, Constant, Labels, Link, Loss, Outputs, first_invalid, weighted_quantile,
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
        let mut products = [0.0; ROWS];
        let sums = self.y.chunks(ROWS).zip(self.weights.chunks(ROWS)).map(|(y, weights)| {
            for (product, (y, weight)) in products.iter_mut().zip(y.iter().zip(weights)) {
                *product = y * weight;
            }
            simd::sum(&products[..y.len()])
        });
        sums.sum::<f64>() / simd::sum(&self.weights)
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
                let spread =
                    self.residuals().map(|residual| (residual - median).abs()).sum::<f64>()
                        / self.y.len() as f64;
                (median, if spread > 0.0 { spread / 8.0 } else { median.abs().max(1.0) / 8.0 })
            }
            (Link::Log, _) if self.mean() > 0.0 => {
                (self.mean().ln() - self.quantile(self.raw(), 0.5), 0.25)
            }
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
        if width.abs() <= f64::EPSILON * first_step || middle == near.0 || middle == far.0 {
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
    if info.labels == Labels::Classes {
        return log_shares(&samples, y.as_f64().iter().copied().fold(1.0, f64::max));
    }
    Ok(vec![match info.constant {
        Constant::Mean => info.link.finite_raw(samples.mean()),
        Constant::Quantile(level) => {
            info.link.finite_raw(samples.quantile(samples.y.iter().copied(), level))
        }
        Constant::Search => samples.search(loss),
    }])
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
    for (&class, weight) in samples.y.iter().zip(&*samples.weights) {
        shares[class as usize] += weight;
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
    Ok(match (info.constant, info.link) {
        (Constant::Quantile(level), Link::Identity) => samples.quantile(samples.residuals(), level),
        _ => samples.search(loss),
    })
}
