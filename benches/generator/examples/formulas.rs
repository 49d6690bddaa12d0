//! Whole formulas.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use generator_benchmarks::Arrays;
use punchcut::prelude::*;

#[vectorize]
fn haversine(lat1: f64, lon1: f64, lat2: f64, lon2: f64) -> f64 {
    let (north, east) = ((0.5 * (lat2 - lat1)).sin(), (0.5 * (lon2 - lon1)).sin());
    12742.0 * (north * north + lat1.cos() * lat2.cos() * east * east).sqrt().asin()
}

#[vectorize]
fn normal_cdf(x: f64) -> f64 {
    0.5 * (-x * FRAC_1_SQRT_2).erfc()
}

#[vectorize(gradient(spot, vol))]
fn black_scholes(spot: f64, strike: f64, years: f64, vol: f64) -> f64 {
    let spread = vol * years.sqrt();
    let d = (spot / strike).ln() / spread + 0.5 * spread;
    spot * normal_cdf(d) - strike * normal_cdf(d - spread)
}

#[vectorize]
fn gelu(x: f64) -> f64 {
    0.5 * x * (1.0 + (x * FRAC_1_SQRT_2).erf())
}

#[vectorize]
fn student_t(x: f64, df: f64) -> f64 {
    let half = 0.5 * (df + 1.0);
    half.ln_gamma() - (0.5 * df).ln_gamma() - 0.5 * (df * PI).ln() - half * (x * x / df).ln_1p()
}

#[fused(F in [f32, f64])]
mod entry {
    use super::*;

    #[unsafe(no_mangle)]
    extern "C" fn run_haversine(len: usize, arrays: Arrays) {
        let [a, b, c, d, out] = std::array::from_fn(|at| arrays.get::<F>(at, len));
        haversine::map(&a, &b, &c, &d, out).unwrap();
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_black_scholes(len: usize, arrays: Arrays) {
        let [a, b, c, d, price, delta, vega] = std::array::from_fn(|at| arrays.get::<F>(at, len));
        black_scholes::value_gradient(&a, &b, &c, &d, price, (delta, vega)).unwrap();
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_gelu(len: usize, arrays: Arrays) {
        let [x, out] = std::array::from_fn(|at| arrays.get::<F>(at, len));
        gelu::map(&x, out).unwrap();
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_student_t(len: usize, arrays: Arrays) {
        let [x, df, out] = std::array::from_fn(|at| arrays.get::<F>(at, len));
        student_t::map(&x, &df, out).unwrap();
    }
}
