//! The baseline: each loss as a plain loop on `std` math, with one `exp` where one is enough.

use punchcut::fused;
use punchcut::sets::Floats;

#[fused(F in Floats)]
pub(crate) mod loops {
    /// Fills `value` and `gradient` from `y` and `raw`.
    pub(crate) type Loop = fn(&[F], &[F], &mut [F], &mut [F]);

    #[inline(always)]
    fn each(
        y: &[F],
        raw: &[F],
        value: &mut [F],
        gradient: &mut [F],
        sample: impl Fn(F, F) -> (F, F),
    ) {
        for (((&y, &raw), value), gradient) in y.iter().zip(raw).zip(value).zip(gradient) {
            (*value, *gradient) = sample(y, raw);
        }
    }

    /// The loop for a loss, with the parameter that the benchmark gives it.
    pub(crate) fn find(name: &str) -> Loop {
        match name {
            "bare_pass" => |y, r, v, g| each(y, r, v, g, |y, r| (y + r, y - r)),
            "half_squared_error" => {
                |y, r, v, g| each(y, r, v, g, |y, r| (0.5 * (r - y) * (r - y), r - y))
            }
            "absolute_error" => |y, r, v, g| {
                each(y, r, v, g, |y, r| ((r - y).abs(), if r > y { 1.0 } else { -1.0 }))
            },
            "pinball" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    if r > y { (0.25 * (r - y), 0.25) } else { (0.75 * (y - r), -0.75) }
                })
            },
            "huber" => |y, r, v, g| {
                each(y, r, v, g, |y, r| match r - y {
                    d if d.abs() <= 1.5 => (0.5 * d * d, d),
                    d => (1.5 * (d.abs() - 0.75), F::copysign(1.5, d)),
                })
            },
            "epsilon_insensitive" => |y, r, v, g| {
                each(y, r, v, g, |y, r| match (r - y).abs() - 0.125 {
                    excess if excess > 0.0 => (excess, (r - y).signum()),
                    _ => (0.0, 0.0),
                })
            },
            "squared_epsilon_insensitive" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let excess = ((r - y).abs() - 0.125).max(0.0);
                    (excess * excess, (2.0 * excess).copysign(r - y))
                })
            },
            "hinge" => |y, r, v, g| {
                each(y, r, v, g, |y, r| if y * r <= 1.0 { (1.0 - y * r, -y) } else { (0.0, 0.0) })
            },
            "squared_hinge" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let margin = (1.0 - y * r).max(0.0);
                    (margin * margin, -2.0 * y * margin)
                })
            },
            "modified_huber" => |y, r, v, g| {
                each(y, r, v, g, |y, r| match y * r {
                    z if z < -1.0 => (-4.0 * z, -4.0 * y),
                    z => ((1.0 - z).max(0.0).powi(2), -2.0 * y * (1.0 - z).max(0.0)),
                })
            },
            "half_poisson" => |y, r, v, g| each(y, r, v, g, |y, r| (r.exp() - y * r, r.exp() - y)),
            "half_gamma" => {
                |y, r, v, g| each(y, r, v, g, |y, r| (r + y * (-r).exp(), 1.0 - y * (-r).exp()))
            }
            "half_tweedie" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let (rising, falling) = ((0.5 * r).exp(), y * (-0.5 * r).exp());
                    (2.0 * (rising + falling), rising - falling)
                })
            },
            // The power is hidden, as it is from any loop that takes it as a parameter.
            "half_tweedie_identity" => |y, r, v, g| {
                let power: F = std::hint::black_box(1.5);
                let (a, b) = (2.0 - power, 1.0 - power);
                each(y, r, v, g, |y, r| {
                    let to_b = r.powf(b);
                    (y.powf(a) / (a * b) + (r / a - y / b) * to_b, (1.0 - y / r) * to_b)
                });
            },
            "half_binomial" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let decay = (-r.abs()).exp();
                    (
                        r.max(0.0) + decay.ln_1p() - y * r,
                        if r < 0.0 { decay } else { 1.0 } / (1.0 + decay) - y,
                    )
                })
            },
            "negative_binomial" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let odds = 0.5 * r.exp();
                    let value = (2.0 + y) * odds.ln_1p() - y * (r + F::ln(0.5));
                    (value, (2.0 * odds - y) / (1.0 + odds))
                })
            },
            "student_t" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let d = r - y;
                    (2.5 * (0.25 * d * d).ln_1p(), 5.0 * d / (4.0 + d * d))
                })
            },
            // For targets of 0 or 1 only.
            "focal" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let sign = 2.0 * y - 1.0;
                    let odds = (-sign * r).exp();
                    let (miss, log_loss) = (odds / (1.0 + odds), odds.ln_1p());
                    let slope = -sign * (2.0 * (1.0 - miss) * log_loss + miss);
                    (miss * miss * log_loss, miss * miss * slope)
                })
            },
            // `std` has no error function, so this is punchcut's, a sample at a time.
            "probit" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let log = punchcut::simd::Lanes::ln_normal_cdf(y * r);
                    (-log, -y * (-0.5 * r * r - log).exp() / (std::f64::consts::TAU as F).sqrt())
                })
            },
            "exponential" => |y, r, v, g| {
                each(y, r, v, g, |y, r| {
                    let (rising, falling) = ((1.0 - y) * r.exp(), y / r.exp());
                    (rising + falling, rising - falling)
                })
            },
            "half_multinomial" => multinomial,
            other => panic!("no plain loop for {other}"),
        }
    }

    fn multinomial(y: &[F], raw: &[F], value: &mut [F], gradient: &mut [F]) {
        let classes = raw.len() / y.len();
        for (((&y, raw), value), gradient) in y
            .iter()
            .zip(raw.chunks_exact(classes))
            .zip(value)
            .zip(gradient.chunks_exact_mut(classes))
        {
            let top = raw.iter().fold(raw[0], |top, &raw| if raw > top { raw } else { top });
            let mut total = 0.0;
            for (slope, raw) in gradient.iter_mut().zip(raw) {
                *slope = (raw - top).exp();
                total += *slope;
            }
            let inverse = 1.0 / total;
            gradient.iter_mut().for_each(|slope| *slope *= inverse);
            gradient[y as usize] -= 1.0;
            *value = total.ln() + top - raw[y as usize];
        }
    }
}
