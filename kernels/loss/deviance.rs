//! Half deviances of the Tweedie family: the losses of generalised linear models.

use punchcut::prelude::*;

/// Half the Poisson deviance with a log link.
#[loss(link = Log, constant = Mean, requires(y >= 0.0))]
pub fn half_poisson(y: f64, raw: f64) -> f64 {
    raw.exp() - y * raw
}

/// Half the Gamma deviance with a log link.
#[loss(link = Log, constant = Mean, requires(y > 0.0))]
pub fn half_gamma(y: f64, raw: f64) -> f64 {
    raw + y * (-raw).exp()
}

/// Half the Tweedie deviance with a log link: `eᵃʳ/a - y eᵇʳ/b` for `a = 2 - power`, `b = 1 - power`.
#[loss(link = Log, constant = Mean, requires(power <= 0.0 || y >= 0.0, power < 2.0 || y > 0.0))]
pub fn half_tweedie(y: f64, raw: f64, power: f64) -> f64 {
    if power == 0.0 {
        let (mean, d) = (raw.exp(), raw.exp() - y);
        gradient!(d * mean);
        hessian!((d + mean) * mean);
        0.5 * d * d
    } else if power == 1.0 {
        raw.exp() - y * raw
    } else if power == 2.0 {
        raw + y * (-raw).exp()
    } else {
        let (a, b) = (2.0 - power, 1.0 - power);
        // The larger exponential is factored out, or two overflows would give ∞ - ∞.
        let ratio = (-raw.abs()).exp();
        let (rate, u, v) = if raw > 0.0 || y == 0.0 { (a, 1.0, y * ratio) } else { (b, ratio, y) };
        let larger = (rate * raw).exp();
        gradient!((u - v) * larger);
        hessian!((a * u - b * v) * larger);
        (b * u - a * v) * (a * b).recip() * larger
    }
}

/// Half the Tweedie deviance with an identity link. `raw` is positive unless `power` is 0.
#[loss(constant = Mean, requires(power <= 0.0 || y >= 0.0, power < 2.0 || y > 0.0))]
pub fn half_tweedie_identity(y: f64, raw: f64, power: f64) -> f64 {
    let (d, inverse) = (raw - y, raw.recip());
    // Where y <= 0 its term is 0, and a 1 keeps the logarithm on its common path.
    let positive_y = if y > 0.0 { y } else { 1.0 };
    // The ratio of the roots stays in range where `y / raw` would not.
    let log_ratio = 2.0 * (positive_y.sqrt() / raw.sqrt()).ln();
    if power == 0.0 {
        0.5 * d * d
    } else if power == 1.0 {
        gradient!(d / raw);
        hessian!(y / raw / raw);
        y * log_ratio + d
    } else if power == 2.0 {
        gradient!(d * inverse * inverse);
        hessian!((y - d) * inverse * inverse * inverse);
        y * inverse - 1.0 - log_ratio
    } else {
        let (a, b) = (2.0 - power, 1.0 - power);
        let raw_to_b = (b * raw.ln()).exp();
        let y_to_a = if y > 0.0 { (a * positive_y.ln()).exp() } else { 0.0 };
        gradient!(d * inverse * raw_to_b);
        hessian!((b + power * y * inverse) * (-power * raw.ln()).exp());
        let value = y_to_a * (a * b).recip() + (raw * a.recip() - y * b.recip()) * raw_to_b;
        // Large terms would leave their rounding errors in a perfect prediction.
        if d == 0.0 { 0.0 } else { value }
    }
}
