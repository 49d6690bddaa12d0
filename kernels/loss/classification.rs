//! Losses for two classes.

use punchcut::prelude::*;

/// The log loss, or binary cross-entropy, for targets in `[0, 1]`.
#[loss(link = Logit, constant = Mean, requires(0.0 <= y && y <= 1.0))]
pub fn half_binomial(y: f64, raw: f64) -> f64 {
    hessian!(raw.sigmoid() * (-raw).sigmoid());
    // `softplus(raw) - y * raw` would cancel for a confident right answer.
    (1.0 - y) * raw.softplus() + y * (-raw).softplus()
}

/// The log loss, with each class's term scaled by the probability of missing it to the power
/// `gamma`, so that easy rows count less. For targets in `[0, 1]`.
#[loss(link = Logit, requires(0.0 <= y && y <= 1.0, gamma >= 0.0))]
pub fn focal(y: f64, raw: f64, gamma: f64) -> f64 {
    // These are -ln p and -ln(1 - p). A power of `1 - p` itself would lose the tail.
    let (if_one, if_zero) = ((-raw).softplus(), raw.softplus());
    y * if_one * (-gamma * if_zero).exp() + (1.0 - y) * if_zero * (-gamma * if_one).exp()
}

/// The loss of probit regression, for targets ±1: the normal distribution function of `raw` is the
/// probability of 1.
#[loss(labels = Signs)]
pub fn probit(y: f64, raw: f64) -> f64 {
    -(y * raw).ln_normal_cdf()
}

/// AdaBoost's loss, for targets in `[0, 1]`.
#[loss(link = HalfLogit, constant = Mean, requires(0.0 <= y && y <= 1.0))]
pub fn exponential(y: f64, raw: f64) -> f64 {
    y * (-raw).exp() + (1.0 - y) * raw.exp()
}

/// The loss of a support vector machine (`threshold` 1) or a perceptron (0), for targets ±1.
#[loss(labels = Signs)]
pub fn hinge(y: f64, raw: f64, threshold: f64) -> f64 {
    let margin = threshold - y * raw;
    gradient!(if margin >= 0.0 { -y } else { 0.0 });
    margin.max(0.0)
}

/// The square of the hinge loss, for targets ±1.
#[loss(labels = Signs)]
pub fn squared_hinge(y: f64, raw: f64, threshold: f64) -> f64 {
    let margin = threshold - y * raw;
    gradient!(-2.0 * y * margin.max(0.0));
    hessian!(if margin > 0.0 { 2.0 } else { 0.0 });
    margin.max(0.0).powi(2)
}

/// The squared hinge loss, linear below a margin of -1, for targets ±1.
#[loss(labels = Signs)]
pub fn modified_huber(y: f64, raw: f64) -> f64 {
    let z = y * raw;
    let shortfall = (1.0 - z).clamp(0.0, 2.0);
    gradient!(-2.0 * y * shortfall);
    hessian!(if -1.0 <= z && z < 1.0 { 2.0 } else { 0.0 });
    if z < -1.0 { -4.0 * z } else { shortfall * shortfall }
}
