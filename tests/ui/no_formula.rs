#![allow(dead_code)]

use punchcut::prelude::*;

fn plain(x: f64) -> f64 { x }

#[kernel]
fn no_formula(x: &mut [f64]) {
    for i in lanes(0..x.len()) { x[i] = plain(x[i]); }
}

fn main() {}
