#![allow(dead_code)]

use punchcut::prelude::*;

#[loss]
fn one_argument(raw: f64) -> f64 { raw }

#[loss(link = Probit, labels, constant = Quantile, requires, speed = Fast)]
fn options(y: f64, raw: f64) -> f64 { raw - y }

#[loss(requires(raw > 0.0))]
fn on_raw(y: f64, raw: f64) -> f64 { raw - y }

#[loss]
fn twice(y: f64, raw: f64) -> f64 { hessian!(y); hessian!(raw); raw }

#[loss]
fn misplaced(y: f64, raw: f64) -> f64 { let d = { gradient!(y); raw }; d }

#[loss]
fn cases(y: f64, raw: f64, p: f64) -> f64 {
    let x = if p > 1.0 { raw + y } else { raw };
    let x = if p > 2.0 { x + y } else { x };
    let x = if p > 3.0 { x + y } else { x };
    let x = if p > 4.0 { x + y } else { x };
    if p > 5.0 { x + y } else { x }
}

fn main() {
    let _ = (Options.info(), OnRaw.info(), Twice.info(), Misplaced.info(), Cases::new(1.0));
}
