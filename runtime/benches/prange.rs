//! `prange` beside a serial loop on tiny work, and beside hand-tuned rayon on large work.

#![allow(missing_docs, reason = "criterion declares a public function")]

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use punchcut::prange;
use rayon::prelude::*;

fn work(x: f64) -> f64 {
    (x * x + 1.0).sqrt()
}

/// Item `i` costs `i` steps.
fn triangle(item: usize) -> f64 {
    (0..item).fold(1.0, |x, _| work(x))
}

fn loops(criterion: &mut Criterion) {
    for len in [16, 1000, 4_000_000] {
        let (x, mut out) = (vec![1.5; len], vec![0.0; len]);
        let mut group = criterion.benchmark_group(format!("{len}"));
        group.bench_function("map/serial", |b| {
            b.iter(|| out.iter_mut().zip(black_box(&x)).for_each(|(out, &x)| *out = work(x)))
        });
        group.bench_function("map/prange", |b| {
            b.iter(|| {
                prange((&mut out, black_box(&x))).cost(1.0).for_each(|(out, &x)| *out = work(x))
            })
        });
        group.bench_function("map/prange, no cost", |b| {
            b.iter(|| prange((&mut out, black_box(&x))).for_each(|(out, &x)| *out = work(x)))
        });
        group.bench_function("sum/serial", |b| {
            b.iter(|| black_box(&x).iter().map(|&x| work(x)).sum::<f64>())
        });
        group.bench_function("sum/prange", |b| {
            b.iter(|| prange(black_box(&x)).cost(1.0).sum(|&x| work(x)))
        });
        group.bench_function("sum/prange, no cost", |b| {
            b.iter(|| prange(black_box(&x)).sum(|&x| work(x)))
        });
        if len > 1000 {
            group.bench_function("map/rayon", |b| {
                b.iter(|| {
                    out.par_iter_mut()
                        .zip(&x)
                        .with_min_len(1 << 14)
                        .for_each(|(out, &x)| *out = work(x))
                })
            });
            group.bench_function("sum/rayon", |b| {
                b.iter(|| x.par_iter().with_min_len(1 << 14).map(|&x| work(x)).sum::<f64>())
            });
        }
    }
    let mut group = criterion.benchmark_group("uneven");
    group.bench_function("prange", |b| b.iter(|| prange(0..1500_usize).map(triangle)));
    group.bench_function("rayon", |b| {
        b.iter(|| (0..1500_usize).into_par_iter().with_max_len(8).map(triangle).collect::<Vec<_>>())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(50)).measurement_time(Duration::from_millis(250)).nresamples(1001);
    targets = loops
}
criterion_main!(benches);
