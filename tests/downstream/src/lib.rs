//! The examples of punchcut's contract, compiled under the strictest lints that it promises.

#![forbid(unsafe_code)]
#![warn(clippy::pedantic)]
#![allow(dead_code, clippy::must_use_candidate, clippy::missing_errors_doc)]

pub mod types;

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
