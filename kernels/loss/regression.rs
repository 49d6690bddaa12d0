//! Losses of the residual `raw - y`.

use punchcut::prelude::*;

/// Half the squared error.
#[loss(constant = Mean)]
pub fn half_squared_error(y: f64, raw: f64) -> f64 {
    let d = raw - y;
    0.5 * d * d
}

/// The absolute error. Its hessian is 1, a stand-in for boosting; the true one is 0.
#[loss(constant = Median)]
pub fn absolute_error(y: f64, raw: f64) -> f64 {
    let d = raw - y;
    gradient!(if d > 0.0 { 1.0 } else { -1.0 });
    hessian!(1.0);
    d.abs()
}

/// The loss whose minimum is a quantile. Its hessian is 1, a stand-in for boosting.
#[loss(constant = Quantile(quantile), requires(0.0 < quantile && quantile < 1.0))]
pub fn pinball(y: f64, raw: f64, quantile: f64) -> f64 {
    let d = raw - y;
    let slope = if d > 0.0 { 1.0 - quantile } else { -quantile };
    gradient!(slope);
    hessian!(1.0);
    d * slope
}

/// Half the squared error up to `delta`, and linear beyond.
#[loss(requires(delta > 0.0))]
pub fn huber(y: f64, raw: f64, delta: f64) -> f64 {
    let d = raw - y;
    let clipped = d.clamp(-delta, delta);
    gradient!(clipped);
    hessian!(if d.abs() <= delta { 1.0 } else { 0.0 });
    clipped * (d - 0.5 * clipped)
}

/// The absolute error beyond `epsilon`.
#[loss(requires(epsilon >= 0.0))]
pub fn epsilon_insensitive(y: f64, raw: f64, epsilon: f64) -> f64 {
    let d = raw - y;
    gradient!(if d.abs() > epsilon { d.signum() } else { 0.0 });
    (d.abs() - epsilon).max(0.0)
}

/// The square of the absolute error beyond `epsilon`.
#[loss(requires(epsilon >= 0.0))]
pub fn squared_epsilon_insensitive(y: f64, raw: f64, epsilon: f64) -> f64 {
    let d = raw - y;
    let excess = d - d.clamp(-epsilon, epsilon);
    gradient!(2.0 * excess);
    hessian!(if d.abs() > epsilon { 2.0 } else { 0.0 });
    excess * excess
}
