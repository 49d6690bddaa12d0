//! The checked targets of a boosting fit, coded for its loss, and which rows are held out.

use std::borrow::Cow;
use std::sync::Arc;

use ndarray::ArrayView2;
use punchcut::loss::{Labels, Link, weighted_quantile};
use punchcut::prelude::*;
use rand::SeedableRng;

use super::params::{Objective, Plan};
use crate::loss::{AbsoluteError, HalfBinomial, HalfMultinomial, HalfSquaredError, Huber};
use crate::model::targets::{check_single, held_out_count, negative_target, reads_probability};
use crate::model::{Error, Rng, ensure};
use crate::tree::params::Shared;
use crate::tree::split::draw;
use crate::tree::{Layout, Responses, present_rows};

/// Histogram boosting stops early by default with more rows than this.
const MANY_ROWS: usize = 10_000;

/// Some of the rows.
pub(super) struct Part<'a> {
    pub(super) rows: Vec<u32>,
    /// For every row of `x`; 0 for those outside this part.
    weights: Option<Cow<'a, [f64]>>,
    pub(super) total_weight: f64,
}

impl<'a> Part<'a> {
    fn new(len: usize, weights: Option<Cow<'a, [f64]>>) -> Self {
        let total_weight = weights.as_ref().map_or(len as f64, |weights| weights.iter().sum());
        Self { rows: present_rows(len, weights.as_deref()), weights, total_weight }
    }
}

pub(super) struct Problem<'a> {
    pub(super) y: Vec<f64>,
    /// With the held-out rows.
    pub(super) weights: Option<Cow<'a, [f64]>>,
    pub(super) layout: Layout,
    pub(super) train: Part<'a>,
    pub(super) held_out: Option<Part<'a>>,
    pub(super) stops_early: bool,
    /// For the adaptive Huber loss, the one whose best constant is the baseline.
    pub(super) loss: Arc<dyn Loss>,
    huber_quantile: Option<f64>,
}

impl<'a> Problem<'a> {
    pub(super) fn new(
        responses: Responses,
        sample_weight: Option<&'a [f64]>,
        plan: &Plan,
        shared: &Shared,
    ) -> Result<Self, Error> {
        let (layout, len) = (responses.layout.clone(), responses.rows());
        ensure(layout.outputs == 1, "y", format_args!("of {} columns", layout.outputs), "one")?;
        let weights = responses.weigh(sample_weight, &shared.class_weight)?;
        let (loss, huber_quantile): (Arc<dyn Loss>, _) =
            match (&plan.objective, &layout.classes[..]) {
                (Objective::Fixed(loss), _) => (Arc::clone(loss), None),
                (Objective::AdaptiveHuber(quantile), _) => {
                    (Arc::new(AbsoluteError), Some(*quantile))
                }
                (Objective::Default, []) => (Arc::new(HalfSquaredError), None),
                (Objective::Default, [1 | 2]) => (Arc::new(HalfBinomial), None),
                (Objective::Default, _) => (Arc::new(HalfMultinomial), None),
            };
        check_single(&*loss)?;
        let (mut train, mut held_out) = (Part::new(len, weights.clone()), None);
        let stops_early = plan.early_stopping.unwrap_or(train.rows.len() > MANY_ROWS);
        if let Some(share) = plan.validation_fraction.filter(|_| stops_early) {
            let parts = hold_out(&responses, &train, share, shared.random_state);
            let [kept, held] = parts.map(|weights| Part::new(len, Some(weights.into())));
            let expected = "a share that holds out at least one row";
            ensure(!held.rows.is_empty(), "validation_fraction", share, expected)?;
            (train, held_out) = (kept, Some(held));
        }
        let y = coded(responses, &*loss)?;
        loss.check_targets(&y)?;
        Ok(Self { y, weights, layout, train, held_out, stops_early, loss, huber_quantile })
    }

    /// The best constant raw prediction for the training rows.
    pub(super) fn baseline(&self) -> Result<Vec<f64>, Error> {
        Ok(self.loss.best_constant(&self.y, self.train.weights.as_deref().map(Into::into))?)
    }

    /// The hessian of a typical row, if `rows` rows have `total` in all. That of a probability has
    /// a scale of its own, and must not shrink as the fit grows confident.
    pub(super) fn typical_hessian(&self, total: impl FnOnce() -> f64, rows: usize) -> f64 {
        match self.loss.info().link {
            Link::Identity | Link::Log => total() / rows as f64,
            _ => self.train.total_weight / self.train.rows.len() as f64,
        }
    }

    #[inline]
    pub(super) fn weight(&self, row: u32) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row as usize])
    }

    /// The loss of a round that starts from `raw`.
    pub(super) fn loss_at(&self, raw: &[f64]) -> Result<Arc<dyn Loss>, Error> {
        let Some(level) = self.huber_quantile else { return Ok(Arc::clone(&self.loss)) };
        let distance =
            |&row: &u32| ((self.y[row as usize] - raw[row as usize]).abs(), self.weight(row));
        let mut distances: Vec<(f64, f64)> = self.train.rows.iter().map(distance).collect();
        let delta = weighted_quantile(&mut distances, level).unwrap_or(0.0);
        // Where most rows are fitted exactly, the others must still pull.
        let mean = || {
            distances.iter().map(|(d, weight)| d * weight).sum::<f64>() / self.train.total_weight
        };
        let delta = if delta > 0.0 { delta } else { mean().max(f64::MIN_POSITIVE) };
        Ok(Arc::new(Huber::new(delta)?))
    }

    pub(super) fn mean_loss(
        &self,
        loss: &dyn Loss,
        raw: &[f64],
        part: &Part<'_>,
    ) -> Result<f64, Error> {
        let by_class = ArrayView2::from_shape((self.y.len(), raw.len() / self.y.len()), raw)
            .expect("each row has as many raw predictions");
        let batch = match by_class.ncols() {
            1 => Batch::new(&self.y, raw),
            _ => Batch::new(&self.y, by_class),
        };
        let batch = part.weights.as_deref().map_or(batch, |weights| batch.weighted(weights));
        Ok(loss.sum(batch)? / part.total_weight)
    }
}

/// The targets in the coding that `loss` reads.
fn coded(responses: Responses, loss: &dyn Loss) -> Result<Vec<f64>, Error> {
    let info = loss.info();
    let [classes] = responses.layout.classes[..] else {
        ensure(info.labels != Labels::Classes, "loss", info.name, "a loss for numbers")?;
        return Ok(responses.values);
    };
    ensure(classes > 1, "y", "of one class", "at least two classes")?;
    if info.labels == Labels::Classes {
        return Ok(responses.labels.into_iter().map(f64::from).collect());
    }
    let suits = classes == 2 && (info.labels == Labels::Signs || reads_probability(info));
    ensure(suits, "loss", info.name, format_args!("a loss for {classes} classes"))?;
    let targets = [negative_target(info), 1.0];
    Ok(responses.labels.iter().map(|&class| targets[class as usize]).collect())
}

/// The weights of the rows that are kept and of those held out: `share` of each class, but never
/// all of it.
fn hold_out(responses: &Responses, all: &Part<'_>, share: f64, seed: u64) -> [Vec<f64>; 2] {
    let mut strata = vec![Vec::new(); responses.layout.width()];
    for &row in &all.rows {
        strata[responses.labels.get(row as usize).map_or(0, |&class| class as usize)].push(row);
    }
    let len = responses.rows();
    let mut kept = all.weights.as_deref().map_or_else(|| vec![1.0; len], <[f64]>::to_vec);
    let (mut held, mut rng) = (vec![0.0; len], Rng::seed_from_u64(seed));
    for rows in &mut strata {
        let count = held_out_count(rows.len(), share);
        for &row in &*draw(rows, count, &mut rng) {
            held[row as usize] = std::mem::take(&mut kept[row as usize]);
        }
    }
    [kept, held]
}
