//! Losses for two classes.

use punchcut::prelude::*;

/// The log loss, or binary cross-entropy, for targets in `[0, 1]`.
#[loss(link = Logit, constant = Mean, requires(0.0 <= y && y <= 1.0))]
pub fn half_binomial(y: f64, raw: f64) -> f64 {
    hessian!(raw.sigmoid() * (-raw).sigmoid());
    // `softplus(raw) - y * raw` would cancel for a confident right answer.
    (1.0 - y) * raw.softplus() + y * (-raw).softplus()
}

/// AdaBoost's loss, for targets in `[0, 1]`.
#[loss(link = HalfLogit, constant = Mean, requires(0.0 <= y && y <= 1.0))]
pub fn exponential(y: f64, raw: f64) -> f64 {
    y * (-raw).exp() + (1.0 - y) * raw.exp()
}

/// The loss of a support vector machine (`threshold` 1) or a perceptron (0), for targets ±1.
#[loss(labels = Signs)]
pub fn hinge(y: f64, raw: f64, threshold: f64) -> f64 {
    (threshold - y * raw).max(0.0)
}

/// The square of the hinge loss, for targets ±1.
#[loss(labels = Signs)]
pub fn squared_hinge(y: f64, raw: f64, threshold: f64) -> f64 {
    let margin = threshold - y * raw;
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
