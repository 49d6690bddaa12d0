#![allow(dead_code)]

use punchcut::prelude::*;

#[kernel]
fn dependence(x: &mut [f64]) {
    for i in lanes(1..x.len()) { x[i] += x[i - 1]; }
}

#[kernel]
fn no_reduction(x: &[f64]) -> f64 {
    let mut mean = 0.0;
    for i in lanes(0..x.len()) { mean = 0.9 * mean + x[i]; }
    mean
}

#[kernel]
fn running_total(x: &[f64], out: &mut [f64]) {
    let mut total = 0.0;
    for i in lanes(0..x.len()) { total += x[i]; out[i] = total; }
}

#[kernel]
fn scattered(bins: &[usize], counts: &mut [u32]) {
    for i in lanes(0..bins.len()) { counts[bins[i]] += 1; }
}

#[kernel]
fn two_offsets(x: &[f64], out: &mut [f64]) {
    for i in lanes(0..x.len()) { out[i] = x[i]; out[i + 1] = -x[i]; }
}

#[kernel]
fn breaks(x: &mut [f64]) {
    for i in lanes(0..x.len()) { if x[i] < 0.0 { break; } x[i] = 1.0; }
}

#[kernel]
fn returns(x: &[f64]) -> bool {
    for i in lanes(0..x.len()) { if x[i] < 0.0 { return true; } }
    false
}

#[kernel]
fn matches(x: &mut [u32]) {
    for i in lanes(0..x.len()) { x[i] = match x[i] { 0 => 1, _ => 0 }; }
}

#[kernel]
fn macro_statement(x: &[f64]) {
    for i in lanes(0..x.len()) { assert!(x[i] > 0.0); }
}

#[kernel]
fn macro_value(x: &mut [f64]) {
    for i in lanes(0..x.len()) { x[i] = dbg!(x[i]); }
}

#[kernel]
fn lanes_as_iterator(x: &[f64]) -> f64 {
    lanes(0..x.len()).map(|i| x[i]).sum()
}

#[kernel]
fn lanes_in_lanes(x: &mut [f64]) {
    for i in lanes(0..x.len()) { for k in lanes(0..4) { x[i] += k as f64; } }
}

#[kernel]
fn lanes_in_macro(x: &mut [f64]) {
    dbg!(for i in lanes(0..x.len()) { x[i] = 0.0; });
}

#[kernel(fast)]
fn option() {}

#[kernel]
struct NotAFunction;

fn main() {}
