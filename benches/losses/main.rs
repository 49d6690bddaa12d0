//! Value and gradient of each loss on one thread, beside a plain loop and a bare pass over memory.
//!
//! `cargo bench --bench losses [-- FILTER]` runs criterion, then prints each case's ratio.

mod plain;
mod ratios;

use std::hint::black_box;
use std::time::Duration;

use criterion::Criterion;
use ndarray::{ArrayView2, ArrayViewMut2};
use punchcut::loss::{Labels, Link};
use punchcut::prelude::*;
use punchcut::sets::Floats;
use punchcut_kernels::loss::{
    AnyLoss, CensoredWeibull, Gaussian, HalfMultinomial, HalfTweedieIdentity,
};
use rand::{RngExt, SeedableRng};

use plain::loops;
use ratios::Ratios;

const SIZES: [usize; 3] = [10, 10_000, 4_000_000];

/// `half_binomial` again, as a user would define it in another crate.
#[loss(link = Logit)]
fn users_binomial(y: f64, raw: f64) -> f64 {
    (1.0 - y) * raw.softplus() + y * (-raw).softplus()
}

fn parameters(name: &str) -> &'static [f64] {
    match name {
        "pinball" => &[0.75],
        "huber" | "half_tweedie" | "half_tweedie_identity" => &[1.5],
        "hinge" | "squared_hinge" => &[1.0],
        "epsilon_insensitive" | "squared_epsilon_insensitive" => &[0.125],
        "negative_binomial" => &[0.5],
        "student_t" => &[4.0, 1.0],
        "focal" => &[2.0],
        _ => &[],
    }
}

/// Targets in the loss's domain, and raw predictions of the size that fits see.
fn samples(loss: &dyn Loss, rows: usize, classes: usize) -> (Vec<f64>, Vec<f64>) {
    let (info, mut rng) = (loss.info(), rand_pcg::Pcg64Mcg::seed_from_u64(0));
    let y = (0..rows).map(|_| match (info.labels, info.link) {
        (Labels::Classes, _) => rng.random_range(0..classes) as f64,
        (Labels::Signs, _) => f64::from(rng.random_range(0..2) * 2 - 1),
        (_, Link::Logit | Link::HalfLogit) => f64::from(rng.random_range(0..2)),
        _ => rng.random_range(0.1..5.0),
    });
    let y = y.collect();
    let lowest = if info.name == HalfTweedieIdentity::NAME { 0.1 } else { -4.0 };
    (y, (0..rows * classes).map(|_| rng.random_range(lowest..4.0)).collect())
}

#[fused(F in Floats)]
fn compare(
    ratios: &mut Ratios,
    loss: &dyn Loss,
    baseline: &str,
    (rows, classes): (usize, usize),
    ours: impl Fn(&[F], &[F], &mut [F], &mut [F]),
) {
    let case = format!(
        "{}/{F}/{rows}{}",
        loss.info().name,
        if classes > 1 { format!("x{classes}") } else { String::new() }
    );
    let arrays = || {
        let (y, raw) = samples(loss, rows, classes);
        let narrow =
            |values: Vec<f64>| values.into_iter().map(|value| value as F).collect::<Vec<F>>();
        (narrow(y), narrow(raw), vec![1.0; rows], vec![1.0; rows * classes])
    };
    let baseline = if rows == SIZES[2] { "bare_pass" } else { baseline };
    let plain = stamp!(loops::find::<F>)(baseline);
    let mut data = None;
    // Both sides are one call through a pointer, on the same arrays.
    for (side, run) in [
        ("punchcut", &ours as &dyn Fn(&[F], &[F], &mut [F], &mut [F])),
        (if rows == SIZES[2] { baseline } else { "plain" }, &plain),
    ] {
        ratios.measure(&case, side, rows, |iterations| {
            let (y, raw, value, gradient) = data.get_or_insert_with(arrays);
            let (run, start) = (black_box(run), std::time::Instant::now());
            (0..iterations).for_each(|_| run(y, raw, value, gradient));
            start.elapsed()
        });
    }
}

#[fused(F in Floats)]
fn scalar_loss(ratios: &mut Ratios, loss: impl ScalarLoss, baseline: &str) {
    for rows in SIZES {
        stamp!(compare::<F>)(ratios, &loss, baseline, (rows, 1), |y, raw, value, gradient| {
            loss.value_gradient(Batch::new(y, raw), value, gradient).unwrap();
        });
    }
}

#[fused(F in Floats)]
fn multinomial(ratios: &mut Ratios) {
    for shape in [(10, 3), (10_000, 3), (10_000, 10), (10_000, 100)] {
        stamp!(compare::<F>)(
            ratios,
            &HalfMultinomial,
            "half_multinomial",
            shape,
            |y, raw, value, gradient| {
                let (raw, gradient) = (
                    ArrayView2::from_shape(shape, raw).unwrap(),
                    ArrayViewMut2::from_shape(shape, gradient).unwrap(),
                );
                HalfMultinomial.value_gradient(Batch::new(y, raw), value, gradient).unwrap();
            },
        );
    }
}

#[fused(L in AnyLoss, except = [HalfMultinomial, Gaussian, CensoredWeibull], dispatch)]
fn built_in(loss: &L, ratios: &mut Ratios) {
    scalar_loss_f64(ratios, *loss, L::NAME);
    scalar_loss_f32(ratios, *loss, L::NAME);
}

fn main() {
    punchcut::threads::set_count(Some(1));
    let criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(20))
        .measurement_time(Duration::from_millis(100))
        .nresamples(1001);
    let mut ratios = Ratios::new(criterion.configure_from_args());
    let multi_column = ["half_multinomial", Gaussian::NAME, CensoredWeibull::NAME];
    for name in AnyLoss::NAMES.iter().filter(|name| !multi_column.contains(name)) {
        built_in(&AnyLoss::from_name(name, parameters(name)).unwrap(), &mut ratios).unwrap();
    }
    scalar_loss_f64(&mut ratios, UsersBinomial, "half_binomial");
    scalar_loss_f32(&mut ratios, UsersBinomial, "half_binomial");
    multinomial_f64(&mut ratios);
    multinomial_f32(&mut ratios);
    ratios.print();
}
