#![allow(dead_code)]

use punchcut::prelude::*;

#[vectorize]
fn closure(x: f64) -> f64 { let f = |y| y; f(x) }

#[vectorize]
fn recursive(x: f64) -> f64 { recursive(x) }

fn plain(x: f64) -> f64 { x }

#[vectorize]
fn no_formula(x: f64) -> f64 { plain(x) }

#[vectorize]
fn unknown_method(x: f64) -> f64 { x.gamma() }

#[vectorize]
fn arguments(x: f64) -> f64 { x.max() }

#[vectorize]
fn bits(x: f64) -> u64 { x.to_bits() }

#[vectorize]
fn integer(x: f64) -> f64 { 2 * x }

#[vectorize]
fn cast(x: f64) -> f64 { x as f32 }

#[vectorize]
fn label(x: f64) -> f64 { 'all: loop { loop { break 'all; } } x }

#[vectorize]
fn pattern(x: f64) -> f64 { let [y] = x; y }

#[vectorize]
fn early(x: f64) -> f64 { return; }

#[vectorize]
fn no_else(x: f64) -> f64 { if x > 0.0 { x } }

#[vectorize]
fn branches(x: f64) -> f64 { let y = if x > 0.0 { x } else { (x, x) }; y }

#[vectorize]
fn not_a_number(x: f64) -> f64 { x * (x > 0.0) }

#[vectorize]
fn not_a_condition(x: f64) -> f64 { if x { x } else { x } }

#[vectorize]
fn semicolon(x: f64) -> f64 { x; }

#[vectorize]
fn unused(x: f64) -> f64 { x.exp(); x }

#[vectorize]
fn no_value(x: f64) -> f64 { let _ = x; }

#[vectorize]
fn not_a_loss(x: f64) -> f64 { gradient!(x); x }

#[vectorize]
fn narrow(x: f32) -> f64 { x }

#[vectorize]
fn no_result(x: f64) { x }

#[vectorize]
fn generic<T>(x: f64) -> f64 { x }

#[vectorize]
fn nothing() -> f64 { 1.0 }

#[vectorize(fast)]
fn option(x: f64) -> f64 { x }

#[vectorize]
struct NotAFunction;

fn main() {
    let _ = (closure::sum(&[1.0]), recursive(1.0), narrow::sum(&[1.0]), option::sum(&[1.0]));
}
