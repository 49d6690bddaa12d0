//! Loops that diverge, and lane loops.

use generator_benchmarks::Arrays;
use punchcut::ndarray::{ArrayView2, ArrayViewMut2};
use punchcut::prelude::*;

/// The length of a row, and the side of the stencil's result.
const ROW: usize = 256;
const SIDE: usize = 128;

#[vectorize]
fn mandelbrot(re: f64, im: f64) -> u32 {
    let (mut x, mut y, mut steps) = (0.0, 0.0, 0_u32);
    while steps < 256 && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        steps += 1;
    }
    steps
}

/// The normal's distribution function and density. ISPC has no `erfc`, so every side uses
/// formula 26.2.17 of Abramowitz and Stegun.
#[vectorize]
fn normal(x: f64) -> (f64, f64) {
    let (t, density) = (1.0 / (1.0 + 0.2316419 * x.abs()), 0.39894228 * (-0.5 * x * x).exp());
    let sum =
        0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)));
    let tail = density * t * sum;
    (if x < 0.0 { tail } else { 1.0 - tail }, density)
}

#[vectorize]
fn implied_vol(price: f64, spot: f64, strike: f64, years: f64) -> f64 {
    let (root, moneyness) = (years.sqrt(), (spot / strike).ln());
    // Manaster and Koehler's start, from which Newton's method converges.
    let mut vol = (2.0 * moneyness.abs() + 0.01).sqrt() / root;
    for _ in 0..30 {
        let spread = vol * root;
        let d = moneyness / spread + 0.5 * spread;
        let (high, density) = normal(d);
        let excess = spot * high - strike * normal(d - spread).0 - price;
        if excess.abs() < 1e-3 {
            break;
        }
        vol -= excess / (spot * density * root);
    }
    vol
}

#[fused(F in [f32, f64])]
mod floats {
    use super::*;

    #[kernel]
    fn softmax(x: &[F], out: &mut [F]) {
        for (x, out) in x.chunks_exact(ROW).zip(out.chunks_exact_mut(ROW)) {
            let mut top = F::NEG_INFINITY;
            for i in lanes(0..x.len()) {
                top = top.max(x[i]);
            }
            let mut total: F = 0.0;
            for i in lanes(0..x.len()) {
                out[i] = (x[i] - top).exp();
                total += out[i];
            }
            let scale = total.recip();
            for i in lanes(0..x.len()) {
                out[i] *= scale;
            }
        }
    }

    #[kernel]
    fn layer_norm(x: &[F], gain: &[F], bias: &[F], out: &mut [F]) {
        for (x, out) in x.chunks_exact(ROW).zip(out.chunks_exact_mut(ROW)) {
            let (mut sum, mut squares): (F, F) = (0.0, 0.0);
            for i in lanes(0..x.len()) {
                sum += x[i];
            }
            let mean = sum / ROW as F;
            for i in lanes(0..x.len()) {
                squares += (x[i] - mean) * (x[i] - mean);
            }
            let scale = (squares / ROW as F + 1e-5).sqrt().recip();
            for i in lanes(0..x.len()) {
                out[i] = (x[i] - mean) * scale * gain[i] + bias[i];
            }
        }
    }

    #[kernel]
    fn nan_moments(x: &[F]) -> [F; 2] {
        let (mut sum, mut count, mut squares): (F, F, F) = (0.0, 0.0, 0.0);
        for i in lanes(0..x.len()) {
            if !x[i].is_nan() {
                sum += x[i];
                count += 1.0;
            }
        }
        let mean = sum / count;
        for i in lanes(0..x.len()) {
            if !x[i].is_nan() {
                squares += (x[i] - mean) * (x[i] - mean);
            }
        }
        [mean, squares / count]
    }

    #[kernel]
    fn sparse_dot(x: &[F], columns: &[u32], w: &[F]) -> F {
        let mut sum: F = 0.0;
        for i in lanes(0..x.len()) {
            sum += x[i] * w[columns[i] as usize];
        }
        sum
    }

    #[kernel]
    #[inline(never)]
    fn dot(x: &[F], y: &[F]) -> F {
        let mut sum: F = 0.0;
        for i in lanes(0..x.len()) {
            sum += x[i] * y[i];
        }
        sum
    }

    #[inline(never)]
    fn plain_dot(x: &[F], y: &[F]) -> F {
        x.iter().zip(y).map(|(x, y)| x * y).sum()
    }

    #[kernel]
    #[inline(never)]
    fn axpy(x: &[F], y: &[F], out: &mut [F]) {
        for i in lanes(0..x.len()) {
            out[i] = 2.0 * x[i] + y[i];
        }
    }

    #[inline(never)]
    fn plain_axpy(x: &[F], y: &[F], out: &mut [F]) {
        for ((x, y), out) in x.iter().zip(y).zip(out) {
            *out = 2.0 * x + y;
        }
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_mandelbrot(len: usize, arrays: Arrays) {
        let [re, im] = [0, 1].map(|at| arrays.get::<F>(at, len));
        mandelbrot::map(&re, &im, arrays.get::<u32>(2, len)).unwrap();
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_implied_vol(len: usize, arrays: Arrays) {
        let [price, spot, strike, years, out] = std::array::from_fn(|at| arrays.get::<F>(at, len));
        implied_vol::map(&price, &spot, &strike, &years, out).unwrap();
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_softmax(len: usize, arrays: Arrays) {
        softmax(arrays.get(0, len), arrays.get(1, len));
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_layer_norm(len: usize, arrays: Arrays) {
        layer_norm(arrays.get(0, len), arrays.get(1, ROW), arrays.get(2, ROW), arrays.get(3, len));
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_nan_moments(len: usize, arrays: Arrays) {
        arrays.get(1, 2).copy_from_slice(&nan_moments(arrays.get(0, len)));
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_sparse_dot(len: usize, arrays: Arrays) {
        arrays.get(3, 1)[0] =
            sparse_dot(arrays.get(0, len), arrays.get(1, len), arrays.get(2, len));
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_dot(len: usize, arrays: Arrays) {
        arrays.get(2, 1)[0] = dot(arrays.get(0, len), arrays.get(1, len));
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_plain_dot(len: usize, arrays: Arrays) {
        arrays.get(2, 1)[0] = plain_dot(arrays.get(0, len), arrays.get(1, len));
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_axpy(len: usize, arrays: Arrays) {
        axpy(arrays.get(0, len), arrays.get(1, len), arrays.get(2, len));
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_plain_axpy(len: usize, arrays: Arrays) {
        plain_axpy(arrays.get(0, len), arrays.get(1, len), arrays.get(2, len));
    }
}

#[fused(P in [u8, u16, f32])]
mod images {
    use super::*;

    #[kernel]
    fn stencil(x: ArrayView2<'_, P>, taps: &[[f32; 3]], mut out: ArrayViewMut2<'_, P>) {
        for i in 0..out.nrows() {
            for j in lanes(0..out.ncols()) {
                let mut sum = 0.0;
                for a in 0..3 {
                    for b in 0..3 {
                        sum += taps[a][b] * x[[i + a, j + b]] as f32;
                    }
                }
                out[[i, j]] = sum as P;
            }
        }
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_stencil(len: usize, arrays: Arrays) {
        let x = ArrayView2::from_shape((SIDE + 2, SIDE + 2), arrays.get(0, (SIDE + 2).pow(2)));
        let out = ArrayViewMut2::from_shape((SIDE, SIDE), arrays.get(2, len));
        stencil(x.unwrap(), arrays.get(1, 3), out.unwrap());
    }
}
