//! Each construct of a lane loop against the same body as plain Rust, at every length to 130.

// The plain twins are written as kernels are.
#![allow(
    clippy::needless_range_loop,
    clippy::assign_op_pattern,
    clippy::manual_checked_ops,
    clippy::manual_memcpy,
    clippy::unnecessary_cast,
    clippy::neg_cmp_op_on_partial_ord
)]

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use downstream::{escape_time, series};
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, s};
use punchcut::prelude::*;
use rand::{RngExt, SeedableRng};

/// Declares each function twice: as it stands in `plain`, and as a kernel in `vector`.
macro_rules! twins {
    ($($(#[$attr:meta])* fn $name:ident($($argument:tt)*) $(-> $result:ty)? { $($body:tt)* })*) => {
        mod plain {
            use super::*;
            $($(#[$attr])* pub(super) fn $name($($argument)*) $(-> $result)? { $($body)* })*
        }
        mod vector {
            use super::*;
            $($(#[$attr])* #[kernel] pub(super) fn $name($($argument)*) $(-> $result)? { $($body)* })*
        }
    };
}

/// Evaluates an expression with each twin as `twin`, and compares how the results print.
macro_rules! compare {
    ($twin:ident => $call:expr) => {{
        let plain = {
            use plain as $twin;
            outcome(|| $call)
        };
        let vector = {
            use vector as $twin;
            outcome(|| $call)
        };
        assert_eq!(vector, plain, "{}", stringify!($call));
        plain
    }};
}

/// The result, or the message of the panic.
fn outcome<T: Debug>(call: impl FnOnce() -> T) -> String {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => format!("{result:?}"),
        Err(panic) => {
            let text = panic.downcast_ref::<&str>().map(ToString::to_string);
            format!("panic: {}", text.or(panic.downcast_ref::<String>().cloned()).unwrap())
        }
    }
}

/// Seeded bits, with the ends of every integer type among them.
fn bits(len: usize, seed: u64) -> Vec<u64> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(seed << 8 | len as u64);
    let mut draw = || match rng.random_range(0..4) {
        0 => (1_u64 << ((8 << rng.random_range(0..4)) - 1)).wrapping_sub(rng.random_range(0..2)),
        1 => rng.random_range(-3_i64..4) as u64,
        _ => rng.random::<u64>() >> rng.random_range(0..64),
    };
    (0..len).map(|_| draw()).collect()
}

/// Small quarters, whose sums are exact in any order.
fn quarters(len: usize, seed: u64) -> Vec<f64> {
    bits(len, seed).iter().map(|bits| (bits % 41) as f64 / 4.0 - 5.0).collect()
}

fn floats(len: usize, seed: u64) -> Vec<f64> {
    let special = [f64::NAN, f64::INFINITY, -f64::INFINITY, -0.0, 255.5, -128.5, 3e9, -1e19, 2e19];
    let pick = |bits: &u64| {
        special.get((bits % 23) as usize).copied().unwrap_or(*bits as i32 as f64 / 8.0)
    };
    bits(len, seed).iter().map(pick).collect()
}

#[fused(T in [i8, u8, i16, u16, i32, u32, i64, u64, usize])]
fn narrowed(bits: &[u64]) -> Vec<T> {
    bits.iter().map(|&bits| bits as T).collect()
}

fn singles(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

#[derive(Debug, Default)]
struct Statistics {
    weights: Vec<f64>,
    scale: f64,
    total: f64,
}

#[vectorize]
fn collatz(mut n: u32, limit: u32) -> (u32, bool) {
    for step in 0..limit {
        if n <= 1 {
            return (step, true);
        }
        n = if n & 1 == 0 { n / 2 } else { n.wrapping_mul(3).wrapping_add(1) };
    }
    (limit, false)
}

twins! {
    #[fused(T in [i8, u8, i16, u16, i32, u32, i64, u64, usize])]
    fn integers(a: &[T], b: &[T]) -> [Vec<T>; 6] {
        let [mut sums, mut ends, mut parts, mut shifts, mut counts, mut orders] = [(); 6].map(|()| vec![0; a.len()]);
        for i in lanes(0..a.len()) {
            let (a, b) = (a[i], b[i]);
            sums[i] = a.wrapping_add(b).wrapping_mul(a.wrapping_sub(3)) ^ !b.wrapping_neg();
            ends[i] = a.saturating_add(b) ^ a.saturating_sub(b).rotate_left(3) ^ a.saturating_mul(b);
            if b > 0 {
                parts[i] = (a / b) ^ (a % b) ^ a.rem_euclid(7) ^ a.div_euclid(b).wrapping_shl(1);
            }
            shifts[i] = (a >> (b & 7)) | (a << 2) & b.wrapping_shr(a as u32);
            counts[i] = (a.count_ones() + 2 * a.leading_zeros() + b.trailing_zeros()) as T;
            orders[i] = if a <= b && a != 1 { a.min(b).clamp(2, 9) } else { a.max(b) ^ a.abs_diff(b) as T };
        }
        [sums, ends, parts, shifts, counts, orders]
    }

    #[fused(T in [i8, u8, i16, u16, i32, u32, i64, u64, usize])]
    fn casts(x: &[T], doubles: &[f64], singles: &[f32]) -> ([Vec<T>; 3], Vec<f64>, Vec<i64>, Vec<bool>) {
        let [mut a, mut b, mut c] = [(); 3].map(|()| vec![0; x.len()]);
        let (mut floats, mut wide, mut flags) = (vec![0.0; x.len()], vec![0; x.len()], vec![false; x.len()]);
        for i in lanes(0..x.len()) {
            (a[i], b[i]) = (doubles[i] as T, singles[i] as T);
            flags[i] = (doubles[i] > 0.0) ^ (x[i] < 5);
            c[i] = (flags[i] as T) ^ (x[i] as u8 as T) ^ (i as T);
            floats[i] = x[i] as f64 + f64::from(x[i] as i32 as f32) + (x[i] as u32 as f32) as f64;
            wide[i] = x[i] as i64 ^ x[i] as i16 as i64;
        }
        ([a, b, c], floats, wide, flags)
    }

    #[fused(F in [f32, f64])]
    fn float_methods(x: &[F], y: &[F]) -> [Vec<F>; 3] {
        let [mut a, mut b, mut c] = [(); 3].map(|()| vec![0.0; x.len()]);
        for i in lanes(0..x.len()) {
            let (x, y) = (x[i], y[i]);
            a[i] = x.max(1.0) - y.min(x - 0.3) + x.clamp(-2.0, 3.0) * y.signum();
            b[i] = if x.is_finite() && !y.is_sign_negative() { y.copysign(x) + x.fract() } else { x };
            c[i] = x % 3.0 + x.rem_euclid(0.75) + y.abs().sqrt().round() + F::from_bits(y.to_bits() >> 1).floor();
        }
        [a, b, c]
    }

    fn reductions(x: &[f32], n: &[u32]) -> (f64, f32, f32, u64, [u32; 4], [bool; 2]) {
        let (mut sum, mut low, mut high, mut count) = (1.0_f64, f32::INFINITY, -1.0_f32, 0_u64);
        let (mut product, mut any, mut all, mut parity) = (1_u32, 0, !0, 0);
        let (mut has_large, mut is_bounded) = (false, true);
        for i in lanes(0..x.len()) {
            sum += x[i] as f64;
            low = low.min(x[i]);
            high = f32::max(x[i], high);
            if x[i] < 0.0 {
                continue;
            }
            sum = sum - 0.5 + f64::from(x[i]);
            count += 1;
            product = product.wrapping_mul(n[i] | 1);
            any |= n[i] & 0x0f0f;
            all &= n[i] | 0x00ff;
            parity ^= n[i];
            if x[i] > 4.8 {
                has_large = true;
            }
            is_bounded = is_bounded && x[i] < 5.0;
        }
        (sum, low, high, count, [product, any, all, parity], [has_large, is_bounded])
    }

    fn records(x: &[f64], labels: &[u8]) -> [(f64, usize, u8); 2] {
        let (mut low, mut first, mut high, mut last, mut label) = (f64::INFINITY, usize::MAX, 2.0, 0, 0);
        for i in lanes(0..x.len()) {
            if x[i] < low {
                low = x[i];
                first = i;
            }
            let shifted = x[i] + 1.0;
            if labels[i] != 1 && shifted >= high {
                (high, last, label) = (shifted, i, labels[i]);
            }
        }
        [(low, first, 0), (high, last, label)]
    }

    fn offsets_and_gathers(x: &[f64], index: &[u32], shift: usize) -> Vec<f64> {
        let mut out = vec![0.0; x.len() + shift];
        for i in lanes(0..x.len()) {
            let before = if i > 0 { x[i - 1] } else { 9.0 };
            let after = if i + 2 < x.len() && x[i + 2] > 0.0 { x[2 + i] } else { 7.0 };
            let at = index[i] as usize % 200;
            let picked = if at < x.len() { x[at] } else { x[x.len() - 1 - i] };
            out[shift + i] = before + after * picked;
            if picked > 1.0 {
                out[shift + i] += 0.5;
            }
        }
        out
    }

    fn inner_loops(x: &[f32], taps: &[f32], n: &[u8]) -> (Vec<f32>, Vec<u32>, f64) {
        let len = (x.len() + 1).saturating_sub(taps.len().max(1));
        let (mut out, mut turns, mut total) = (vec![0.0; len], vec![0; len], 0.0);
        for i in lanes(0..len) {
            let mut sums = [0.0; 2];
            for (k, tap) in taps.iter().enumerate() {
                sums[k % 2] += tap * x[i + k];
                total += f64::from(x[i + k]);
            }
            for (sum, factor) in sums.iter().zip([2.0, 3.0]) {
                out[i] += sum * factor;
            }
            let mut count = 0;
            for k in (0..=n[i] % 9).rev() {
                if k == 3 {
                    continue;
                }
                let mut left = x[i];
                loop {
                    left -= 1.0;
                    count += u32::from(k);
                    if left < 0.0 {
                        break;
                    }
                }
                if count > 40 {
                    break;
                }
            }
            for k in (1..40).step_by(3) {
                count ^= k;
            }
            turns[i] = count;
        }
        (out, turns, total)
    }

    fn calls(x: &[f64], n: &[u32]) -> (Vec<u32>, Vec<f64>) {
        let (mut steps, mut out) = (vec![0; x.len()], vec![0.0; x.len()]);
        for i in lanes(0..x.len()) {
            let (count, has_ended) = collatz(n[i] % 1000, 60);
            steps[i] = if has_ended { count } else { escape_time(x[i] / 4.0, 0.25) };
            out[i] = series::iterated(x[i]);
        }
        (steps, out)
    }

    fn views(x: ArrayView2<'_, f32>, column: ArrayView1<'_, f32>, mut out: ArrayViewMut2<'_, f32>) {
        for row in 0..out.nrows() {
            for j in lanes(0..out.ncols()) {
                out[[row, j]] = x[[row, j]] + x[(j % 3, j)] * column[j] + x.row(0)[j];
                if column[j] > 0.0 {
                    out[[0, j]] -= 1.0;
                }
            }
        }
    }

    fn outside(statistics: &mut Statistics, points: &[[f64; 3]], offset: &f64, extra: Option<&[f64]>, divisor: usize) {
        for i in lanes(0..points.len()) {
            statistics.weights[i] = points[i][0] * statistics.scale - points[i][2] + offset;
            if let Some(extra) = extra {
                statistics.weights[i] += extra[i];
            }
            if divisor > 0 {
                statistics.total += (i / divisor + 12 / divisor) as f64 * [1.0, 2.0][i % 2];
            }
        }
    }

    fn unguarded(x: &[i32], index: &[usize], out: &mut [i32]) {
        for i in lanes(1..=index.len()) {
            out[i - 1] = x[i] / x[index[i - 1]];
        }
    }
}

#[fused(T in [i8, u8, i16, u16, i32, u32, i64, u64, usize])]
#[test]
fn integers_and_casts() {
    for len in 0..=130 {
        let [a, b] = [0, 1].map(|seed| stamp!(narrowed::<T>)(&bits(len, seed)));
        let doubles = floats(len, 2);
        assert!(!compare!(twin => stamp!(twin::integers::<T>)(&a, &b)).starts_with("panic"));
        compare!(twin => stamp!(twin::casts::<T>)(&a, &doubles, &singles(&doubles)));
    }
}

#[test]
fn floats_and_reductions() {
    for len in 0..=130 {
        let (x, y, small) = (floats(len, 0), floats(len, 1), quarters(len, 2));
        compare!(twin => twin::float_methods_f64(&x, &y));
        compare!(twin => twin::float_methods_f32(&singles(&x), &singles(&y)));
        compare!(twin => twin::reductions(&singles(&small), &narrowed_u32(&bits(len, 3))));
        for x in [&x, &small] {
            compare!(twin => twin::records(x, &narrowed_u8(&bits(len, 4))));
        }
    }
}

#[test]
fn memory_loops_and_calls() {
    for len in 0..=130 {
        let (x, n) = (quarters(len, 0), narrowed_u32(&bits(len, 1)));
        compare!(twin => twin::offsets_and_gathers(&x, &n, len % 3));
        compare!(twin => twin::inner_loops(&singles(&x), &singles(&quarters(len % 6, 2)), &narrowed_u8(&bits(len, 3))));
        compare!(twin => twin::calls(&x, &n));
        let points: Vec<[f64; 3]> = x.iter().map(|&x| [x, 1.0, 2.0 * x]).collect();
        compare!(twin => {
            let mut statistics = Statistics { weights: vec![0.0; len], scale: 3.0, total: 0.0 };
            twin::outside(&mut statistics, &points, &0.5, (len % 2 == 0).then_some(&x), len % 3);
            statistics
        });
    }
}

#[test]
fn views_of_any_layout() {
    for len in 0..=130 {
        let wide = Array2::from_shape_vec((3, 2 * len), singles(&quarters(6 * len, 0))).unwrap();
        let tall = wide.t().as_standard_layout().into_owned();
        for x in [
            wide.slice(s![.., ..len]),
            wide.slice(s![..;-1, ..;-2]),
            tall.slice(s![..len, ..]).reversed_axes(),
        ] {
            compare!(twin => {
                let (mut rows, mut columns) = (Array2::zeros((3, len)), Array2::zeros((len, 3)));
                twin::views(x, x.row(1), rows.view_mut());
                twin::views(x, wide.slice(s![2, ..len]), columns.view_mut().reversed_axes());
                (rows.into_raw_vec_and_offset(), columns.into_raw_vec_and_offset())
            });
        }
    }
}

#[test]
fn a_bad_index_or_divisor_panics_as_plain_rust_does() {
    for len in [1, 7, 64, 100] {
        let (x, index) = (vec![2; len + 1], vec![0; len]);
        let last = |value| [&index[1..], &[value]].concat();
        let zero_last = [&x[1..], &[0]].concat();
        for (x, index, room) in [
            (&x[1..], &index, len),
            (&x, &index, len - 1),
            (&x, &last(len + 1), len),
            (&zero_last, &last(len), len),
        ] {
            assert!(
                compare!(twin => twin::unguarded(x, index, &mut vec![0; room]))
                    .starts_with("panic")
            );
        }
        let (x, mut out) = (Array2::zeros((3, len)), Array2::zeros((4, len)));
        // ndarray says more in a debug build.
        let message = outcome(|| vector::views(x.view(), x.row(0), out.view_mut()));
        assert_eq!(message, "panic: ndarray: index out of bounds");
    }
}

struct Scaler<T>(T);

trait Apply<T> {
    fn apply(&self, x: &mut [T]) -> Result<usize, std::num::TryFromIntError>;
}

impl<T: punchcut::simd::Float> Apply<T> for Scaler<T> {
    #[kernel]
    fn apply(&self, x: &mut [T]) -> Result<usize, std::num::TryFromIntError> {
        if x.is_empty() {
            return Ok(0);
        }
        for i in lanes(0..x.len()) {
            x[i] = x[i] * self.0;
        }
        Ok(u8::try_from(x.len())?.into())
    }
}

#[kernel(on = simd)]
fn loss_in_loop<S: punchcut::simd::Simd>(
    simd: S,
    loss: &impl ScalarLoss,
    y: &[f64],
    raw: &[f64],
) -> f64 {
    let mut total = 0.0;
    for i in lanes(0..y.len()) {
        let (value, gradient) = loss.value_gradient_at(y[i], raw[i]);
        total += value + 2.0 * gradient;
    }
    total
}

#[kernel(token = simd)]
fn on_threads(y: &[f64]) -> f64 {
    prange(y.par_chunks(50)).sum(|y| loss_in_loop(simd, &downstream::HalfPoisson, y, &[0.0; 50]))
}

#[test]
fn generics_methods_losses_and_threads() {
    let mut x = [1.5_f32; 300];
    assert_eq!((Scaler(2.0).apply(&mut x[..70]), x[69], x[70]), (Ok(70), 3.0, 1.5));
    assert!(Scaler(2.0).apply(&mut x).is_err() && Scaler(2.0_f64).apply(&mut []) == Ok(0));
    assert_eq!(on_threads(&[3.0; 130]), 130.0 * (1.0 - 4.0));
}
