use punchcut::prelude::*;

#[loss]
fn scaled(y: f64, raw: f64) -> f64 { (raw - y).powi(2) * SCALE }

fn main() {}
