//! Defines a loss, trains a linear model with it in `f32` and `f64`, and times the loss.
//!
//! `breast_cancer.csv` is the Breast Cancer Wisconsin (Diagnostic) data set of W. H. Wolberg,
//! O. L. Mangasarian and W. N. Street (UCI Machine Learning Repository, CC BY 4.0): 30 measurements
//! of each of 569 tumours, then 1 for benign or 0 for malignant.

use std::hint::black_box;
use std::time::Instant;

use ndarray::{Array2, Axis, s};
use punchcut::prelude::*;
use punchcut_kernels::weight_vector::{WeightVector32, WeightVector64};

types! {
    Real = [f32 { Weights = WeightVector32 }, f64 { Weights = WeightVector64 }];
}

/// A hinge loss with its corner rounded off. The gradient and the SIMD loops are generated.
#[loss(labels = Signs, requires(sharpness > 0.0))]
fn soft_hinge(y: f64, raw: f64, sharpness: f64) -> f64 {
    (sharpness * (1.0 - y * raw)).softplus() / sharpness
}

/// Trains on three rows in four by averaged SGD, and returns the accuracy on the others.
#[fused(F in Real)]
fn held_out_accuracy(loss: SoftHinge, x: &Array2<f64>, y: &[f64]) -> f64 {
    let x = x.mapv(|value| value as F);
    let rows = |is_held_out| {
        x.as_slice()
            .unwrap()
            .chunks(x.ncols())
            .zip(y)
            .enumerate()
            .filter(move |(row, _)| (row % 4 == 0) == is_held_out)
    };
    let mut weights = F::Weights::zeros(x.ncols());
    for _epoch in 0..20 {
        for (_, (features, &y)) in rows(false) {
            let gradient = loss.gradient_at(y, weights.dot(features));
            weights.scale(1.0 - 1e-4);
            weights.add(features, -0.01 * gradient);
            weights.record();
        }
    }
    let model = F::Weights::from(weights.average().unwrap());
    let right = rows(true).filter(|&(_, (features, &y))| model.dot(features) * y > 0.0).count();
    right as f64 / rows(true).count() as f64
}

/// How many times faster value and gradient are than a plain loop on `std` math.
#[fused(F in Real)]
fn speed_up(loss: SoftHinge) -> Result<f64, punchcut::Error> {
    let (y, raw): (Vec<F>, Vec<F>) =
        (0..10_000).map(|row| ((row % 2 * 2 - 1) as F, 3.0 * (row as F).sin())).unzip();
    let (mut value, mut gradient, sharpness) = (raw.clone(), raw.clone(), loss.sharpness() as F);
    let (mut ours, mut plain) = (f64::INFINITY, f64::INFINITY);
    for _round in 0..50 {
        let start = Instant::now();
        loss.value_gradient(Batch::new(&y, &raw), &mut value, &mut gradient)?;
        ours = ours.min(start.elapsed().as_secs_f64());

        let start = Instant::now();
        for (((y, raw), value), gradient) in y.iter().zip(&raw).zip(&mut value).zip(&mut gradient) {
            let margin = sharpness * (1.0 - y * raw);
            let decay = (-margin.abs()).exp();
            *value = (margin.max(0.0) + decay.ln_1p()) / sharpness;
            *gradient = -y * if margin < 0.0 { decay } else { 1.0 } / (1.0 + decay);
        }
        black_box((&value, &gradient));
        plain = plain.min(start.elapsed().as_secs_f64());
    }
    Ok(plain / ours)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cells =
        include_str!("breast_cancer.csv").lines().flat_map(|line| line.split(',')).map(str::parse);
    let mut x = Array2::from_shape_vec((569, 31), cells.collect::<Result<Vec<f64>, _>>()?)?;
    let y: Vec<f64> = x.column(30).iter().map(|class| 2.0 * class - 1.0).collect();
    let training = x.select(Axis(0), &(0..569).filter(|row| row % 4 != 0).collect::<Vec<_>>());
    x = (x - training.mean_axis(Axis(0)).unwrap()) / training.std_axis(Axis(0), 0.0);
    // The label's column becomes the intercept's.
    x.slice_mut(s![.., 30]).fill(1.0);

    let loss = SoftHinge::new(4.0)?;
    loss.check_targets(&y)?;
    println!("instruction set: {}", punchcut::simd::Isa::current());
    for (dtype, accuracy, speed_up) in [
        ("f32", held_out_accuracy_f32(loss, &x, &y), speed_up_f32(loss)?),
        ("f64", held_out_accuracy_f64(loss, &x, &y), speed_up_f64(loss)?),
    ] {
        println!(
            "{dtype}: held-out accuracy {accuracy:.3}; value and gradient {speed_up:.1} times as fast as a plain loop"
        );
    }
    Ok(())
}
