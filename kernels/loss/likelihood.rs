//! Negative log-likelihoods, without the terms that no raw prediction changes.

use punchcut::prelude::*;

/// For counts with mean `m = exp(raw)` and variance `m + dispersion * m²`.
#[loss(link = Log, constant = Mean, requires(y >= 0.0, dispersion > 0.0))]
pub fn negative_binomial(y: f64, raw: f64, dispersion: f64) -> f64 {
    let (size, log_odds) = (dispersion.recip(), raw + dispersion.ln());
    hessian!((size + y) * log_odds.sigmoid() * (-log_odds).sigmoid());
    size * log_odds.softplus() + y * (-log_odds).softplus()
}

/// For residuals that are `scale` times a Student-t variable with `degrees` of freedom. An outlier
/// pulls less the further out it is, so the loss is not convex.
#[loss(requires(degrees > 0.0, scale > 0.0))]
pub fn student_t(y: f64, raw: f64, degrees: f64, scale: f64) -> f64 {
    let (power, rate) = (degrees + 1.0, (scale * degrees.sqrt()).recip());
    let z = (raw - y) * rate;
    // Out here z² could overflow, and a 1 is lost beside z as well as beside z².
    let is_far = z.abs() > 1e18;
    let bell = (1.0 + z * z).recip();
    let pull = if is_far { z.recip() } else { z * bell };
    gradient!(power * rate * pull);
    hessian!(power * rate * rate * (bell - pull) * (bell + pull));
    let (share, size) = if is_far { (1.0, z.abs()) } else { (0.5, z * z) };
    power * share * size.ln_1p()
}

/// For normal targets. `raw` has two columns: the mean, and the logarithm of the standard deviation.
#[loss(link = (Identity, Log))]
pub fn gaussian(y: f64, [mean, log_scale]: [f64; 2]) -> f64 {
    let z = (y - mean) * (-log_scale).exp();
    log_scale + 0.5 * z * z
}

/// For Weibull survival times of scale `exp(raw)`. `y` has two columns: the time, and 1 if the
/// event happened then or 0 if it had not happened yet.
#[loss(link = Log, requires(time > 0.0, event == 0.0 || event == 1.0, shape > 0.0))]
pub fn censored_weibull([time, event]: [f64; 2], raw: f64, shape: f64) -> f64 {
    let log_hazard = shape * (time.ln() - raw);
    log_hazard.exp() - event * log_hazard
}
