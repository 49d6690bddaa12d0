//! The examples of punchcut's contract, compiled under the strictest lints that it promises.

#![forbid(unsafe_code)]
#![warn(clippy::pedantic)]
#![allow(dead_code, clippy::must_use_candidate, clippy::missing_errors_doc)]

pub mod types;

use std::f64::consts::FRAC_1_SQRT_2;

use ndarray::{ArrayView2, ArrayViewMut2};
use punchcut::prelude::*;

use crate::types::Real;

pub struct Gini;
pub struct Entropy;

/// Sums `{F}` values.
#[fused(F in Real)]
pub fn total(x: &[F]) -> F::Acc {
    x.iter().map(|&v| v as F::Acc).sum()
}

#[fused(F in Real, name = "Pool{F.bits}")]
pub struct Pool {
    values: Vec<F>,
}

#[fused(F in Real)]
pub mod stats {
    pub struct Mean {
        pub sum: F,
        pub n: usize,
    }
    impl Mean {
        pub fn new(x: &[F]) -> Mean {
            Mean { sum: x.iter().sum(), n: x.len() }
        }
    }
}

#[fused(I in [i32, i64], F in Real, except = [(i32, f64)], dispatch)]
pub fn gather_sum(index: &[I], x: &[F]) -> f64 {
    let picked: Vec<F> = index.iter().map(|&i| x[i as usize]).collect();
    if F == f32 { /* the branch not taken is removed before type checking */ }
    stamp!(total::<F>)(&picked)
}

pub fn at_run_time(index: AnySlice<'_>, x: AnySlice<'_>) -> Result<f64, punchcut::Error> {
    gather_sum(index, x)
}

punchcut::include_template!("weight_vector");

#[vectorize]
pub fn energy(px: f64, py: f64, pz: f64, m: f64) -> f64 {
    (px * px + py * py + pz * pz + m * m).sqrt()
}

#[loss(link = Log, requires(y >= 0.0))]
pub fn half_poisson(y: f64, raw: f64) -> f64 {
    raw.exp() - y * raw
}

#[loss(requires(delta > 0.0))]
pub fn pseudo_huber(y: f64, raw: f64, delta: f64) -> f64 {
    let d = raw - y;
    let root = (1.0 + (d / delta).powi(2)).sqrt();
    hessian!(root.powi(-3));
    d * d / (root + 1.0)
}

#[vectorize]
pub fn normal_cdf(x: f64) -> f64 {
    0.5 * (-x * FRAC_1_SQRT_2).erfc()
}

#[vectorize(gradient(spot, vol))]
pub fn call_price(spot: f64, strike: f64, years: f64, vol: f64) -> f64 {
    let spread = vol * years.sqrt();
    let d = (spot / strike).ln() / spread + 0.5 * spread;
    spot * normal_cdf(d) - strike * normal_cdf(d - spread)
}

#[vectorize]
pub fn polar(x: f64, y: f64) -> (f64, f64) {
    (x.hypot(y), y.atan2(x))
}

#[loss(link = (Identity, Log))]
pub fn gaussian(y: f64, [mean, log_scale]: [f64; 2]) -> f64 {
    log_scale + 0.5 * ((y - mean) * (-log_scale).exp()).powi(2)
}

#[loss(link = Log, requires(time > 0.0))]
pub fn censored([time, seen]: [f64; 2], raw: f64) -> f64 {
    seen * raw + time * (-raw).exp()
}

#[vectorize]
pub fn escape_time(re: f64, im: f64) -> u32 {
    let (mut x, mut y, mut steps) = (0.0, 0.0, 0_u32);
    while steps < 256 && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        steps += 1;
    }
    steps
}

#[fused(F in [f32, f64])]
#[kernel]
pub fn softmax(x: &[F], out: &mut [F]) {
    let mut top = F::NEG_INFINITY;
    for i in lanes(0..x.len()) {
        top = top.max(x[i]);
    }
    let mut total = 0.0_f64;
    for i in lanes(0..x.len()) {
        out[i] = (x[i] - top).exp();
        total += out[i] as f64;
    }
    let scale = total.recip() as F;
    for i in lanes(0..x.len()) {
        out[i] *= scale;
    }
}

#[fused(P in [u8, u16, f32])]
#[kernel]
pub fn blur(image: ArrayView2<'_, P>, taps: &[f32; 3], mut out: ArrayViewMut2<'_, P>) {
    prange(out.outer_iter_mut()).enumerate().for_each(|(row, mut out)| {
        for j in lanes(0..out.len()) {
            let mut sum = 0.0_f32;
            for k in 0..3 {
                sum += taps[k] * image[[row, j + k]] as f32;
            }
            out[j] = sum as P;
        }
    });
}

/// Formulas for another crate to call, with what that crate cannot name.
pub mod series {
    use punchcut::prelude::*;

    const TERMS: [f64; 4] = [1.0, -0.5, 0.25, 2.0];
    const REPEATS: usize = 2;
    const SHIFT: f64 = 0.125;

    #[vectorize]
    fn horner(x: f64) -> f64 {
        let mut sum = 0.0;
        for term in TERMS.iter().rev() {
            sum = sum * x + term;
        }
        sum
    }

    #[vectorize]
    pub fn iterated(mut x: f64) -> f64 {
        for _ in 0..REPEATS {
            x = horner(x - SHIFT) * TERMS[2];
        }
        x
    }
}
