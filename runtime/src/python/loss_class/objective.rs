//! A loss's derivatives in the form that LightGBM and XGBoost need.
//!
//! They give each leaf the Newton step `-sum(gradient) / sum(hessian)` and nothing else. For their
//! own objectives they also start from the best constant, and refit or bound the leaves; here the
//! derivatives must do all that. Each form below has its fixed point where the loss is least.

use crate::Error;
use crate::loss::{Batch, Constant, Labels, Link, Loss, LossExt, weighted_quantile};

/// With a log link, predictions that are off by more than this are first moved all together.
const FAR: f64 = 0.5;
/// With a log link, a row far above its prediction asks for a step of about this at most.
const LONGEST_STEP: f64 = 4.0;
/// At LightGBM's defaults, a start this many spreads from the targets is still felt at the end.
const HOPELESS: f64 = 500.0;

/// Hessians that are made up or changed here are this many times as large. Full steps would chase
/// noise sooner than the libraries' own objectives do.
const DAMPING: f64 = 2.0;
/// A residual counts as at least this share of the spread, so that a kink's curvature is finite.
const NEAREST: f64 = 0.3;

type Pair = (Vec<f64>, Vec<f64>);

/// Rows of one raw prediction each.
pub(super) struct Rows<'a> {
    pub(super) loss: &'a dyn Loss,
    pub(super) y: &'a [f64],
    pub(super) raw: &'a [f64],
    pub(super) weights: Option<&'a [f64]>,
}

impl Rows<'_> {
    /// The weighted gradients and hessians.
    pub(super) fn derivatives(&self) -> Result<Pair, Error> {
        let info = self.loss.info();
        let (mut gradients, mut hessians) = match (info.link, info.labels) {
            (_, Labels::Signs) => self.of_margins()?,
            (Link::Identity, _) => self.of_residuals()?,
            (Link::Log, _) => self.of_logarithms()?,
            (Link::HalfLogit, _) => self.of_half_logits()?,
            _ => self.at(|raw| raw)?,
        };
        for values in [&mut gradients, &mut hessians] {
            for (value, &weight) in values.iter_mut().zip(self.weights.unwrap_or_default()) {
                *value = if weight == 0.0 { 0.0 } else { *value * weight };
            }
        }
        Ok((gradients, hessians))
    }

    /// The unweighted derivatives at what `change` makes of each raw prediction.
    fn at(&self, change: impl Fn(f64) -> f64) -> Result<Pair, Error> {
        self.at_each(self.raw.iter().map(|&raw| change(raw)).collect())
    }

    fn at_each(&self, raw: Vec<f64>) -> Result<Pair, Error> {
        let (mut gradients, mut hessians) = (vec![0.0; raw.len()], vec![0.0; raw.len()]);
        self.loss.gradient_hessian(Batch::new(self.y, &raw), &mut gradients, &mut hessians)?;
        Ok((gradients, hessians))
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The weighted mean of those `values` that are finite.
    fn mean(&self, values: impl IntoIterator<Item = f64>) -> f64 {
        let rows = values.into_iter().enumerate().filter(|(_, value)| value.is_finite());
        let (sum, total) = rows.fold((0.0, 0.0), |(sum, total), (row, value)| {
            (sum + self.weight(row) * value, total + self.weight(row))
        });
        sum / total
    }

    fn best_offset(&self) -> Result<f64, Error> {
        let batch = Batch::new(self.y, self.raw);
        self.loss.best_offset(self.weights.map_or(batch, |weights| batch.weighted(weights)))
    }

    /// A margin's hessian is 0 for most rows, so each gets the largest, or 1.
    fn of_margins(&self) -> Result<Pair, Error> {
        let (gradients, mut hessians) = self.at(|raw| raw)?;
        let largest = hessians.iter().copied().fold(1.0, f64::max);
        hessians.fill(DAMPING * largest);
        Ok((gradients, hessians))
    }

    /// XGBoost reads a classifier's score as the log-odds, which is twice the raw prediction.
    fn of_half_logits(&self) -> Result<Pair, Error> {
        let (mut gradients, mut hessians) = self.at(|score| 0.5 * score)?;
        gradients.iter_mut().for_each(|gradient| *gradient *= 0.5);
        hessians.iter_mut().for_each(|hessian| *hessian *= 0.25);
        Ok((gradients, hessians))
    }

    /// A leaf's step becomes the best offset of all rows, plus its Newton step from there.
    fn of_logarithms(&self) -> Result<Pair, Error> {
        let (mut gradients, mut hessians) = self.at(|raw| raw)?;
        let (slope, curvature) =
            (self.mean(gradients.iter().copied()), self.mean(hessians.iter().copied()));
        let offset = if slope.abs() <= FAR * curvature { 0.0 } else { self.best_offset()? };
        if offset != 0.0 {
            (gradients, hessians) = self.at(|raw| raw + offset)?;
        }
        for (gradient, hessian) in gradients.iter_mut().zip(&mut hessians) {
            // A count of 1 is no outlier, however low its prediction.
            *hessian = DAMPING * hessian.max((gradient.abs() - 1.0) / LONGEST_STEP).max(0.0);
            *gradient -= offset * *hessian;
        }
        Ok((gradients, hessians))
    }

    /// A leaf's step becomes the best offset of all rows, plus its Newton step from there. A row's
    /// hessian is that of the parabola around its target that has its gradient, as in iteratively
    /// reweighted least squares.
    fn of_residuals(&self) -> Result<Pair, Error> {
        let info = self.loss.info();
        let residuals = || self.y.iter().zip(self.raw).map(|(y, raw)| y - raw);
        let offset = match info.constant {
            Constant::Mean => self.mean(residuals()),
            _ => self.best_offset()?,
        };
        let spread =
            || self.spread(residuals().map(|residual| (residual - offset).abs()).collect());
        if self.raw.iter().all(|&raw| raw == 0.0)
            && (HOPELESS * spread()..f64::INFINITY).contains(&offset.abs())
            && spread() > 0.0
        {
            return Err(Error::argument(
                "y_pred",
                format_args!("0, far from the targets near {offset}"),
                "a start near them: pass `loss.best_constant(y)` as LightGBM's `init_score` (and add it to the predictions) or as XGBoost's `base_score`",
            ));
        }
        if info.has_constant_hessian && info.constant == Constant::Mean {
            return self.at(|raw| raw);
        }
        let nearest = NEAREST * spread();
        let misses: Vec<f64> = residuals().map(|residual| offset - residual).collect();
        let reach = |miss: f64| miss.abs().max(nearest).copysign(miss);
        let away = self.y.iter().zip(&misses).map(|(y, &miss)| y + reach(miss));
        let slopes = self.at_each(away.collect())?.0;
        let mut hessians: Vec<f64> =
            slopes.iter().zip(&misses).map(|(slope, &miss)| (slope / reach(miss)).abs()).collect();
        // The libraries' limits on leaves suit hessians near 1.
        let unit =
            Some(self.mean(hessians.iter().copied())).filter(|&mean| mean > 0.0).unwrap_or(1.0);
        let mut gradients = self.at(|raw| raw + offset)?.0;
        for ((gradient, hessian), miss) in gradients.iter_mut().zip(&mut hessians).zip(misses) {
            *hessian = if hessian.is_finite() { (*hessian / unit).max(0.01) } else { 1.0 };
            // Outside the loss's domain, a row pulls towards its target.
            let slope = if gradient.is_finite() { *gradient / unit } else { miss * *hessian };
            *gradient = slope / DAMPING - offset * *hessian;
        }
        Ok((gradients, hessians))
    }

    /// The mean of `distances`, with the largest twentieth cut down to the others.
    fn spread(&self, distances: Vec<f64>) -> f64 {
        let mut pairs: Vec<_> = distances
            .iter()
            .enumerate()
            .map(|(row, &distance)| (distance, self.weight(row)))
            .collect();
        let cut =
            weighted_quantile(&mut pairs, 0.95).filter(|&cut| cut > 0.0).unwrap_or(f64::INFINITY);
        self.mean(distances.into_iter().map(|distance| distance.min(cut)))
    }
}
