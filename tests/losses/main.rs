//! The built-in losses and the weight vectors.

mod allocation;
mod calls;
mod constants;
mod limits;
mod multi_column;
mod oracle;
mod weight_vector;

use punchcut::loss::{Labels, Link, Loss};
use punchcut::simd::Isa;
use punchcut_kernels::loss::AnyLoss;
use rand::{RngExt, SeedableRng};

/// Each built-in loss that models fit, with each parameter that has a formula of its own.
fn all_losses() -> Vec<AnyLoss> {
    let candidates: [&[f64]; 7] = [&[], &[0.0], &[0.25], &[1.0], &[1.5], &[2.0], &[4.0, 1.5]];
    AnyLoss::NAMES
        .iter()
        .flat_map(|name| candidates.map(|parameters| AnyLoss::from_name(name, parameters)))
        .flatten()
        .filter(|loss| loss.row().is_single())
        .collect()
}

fn rng(seed: u64) -> rand_pcg::Pcg64Mcg {
    SeedableRng::seed_from_u64(seed)
}

/// Targets, raw predictions and weights that `loss` takes, all exact in `f32`.
fn samples(
    loss: &AnyLoss,
    rows: usize,
    classes: usize,
) -> (Vec<f64>, ndarray::Array2<f64>, Vec<f64>) {
    let (info, mut rng) = (loss.info(), rng(rows as u64));
    let mut draw = |low: f32, high: f32| f64::from(rng.random_range(low..high));
    let y = (0..rows).map(|_| match (info.labels, info.link) {
        (Labels::Classes, _) => draw(0.0, classes as f32).floor(),
        (Labels::Signs, _) => draw(-1.0, 2.0).signum(),
        (_, Link::Logit | Link::HalfLogit) => draw(0.0, 1.0),
        _ => draw(0.1, 5.0),
    });
    let (y, columns) = (y.collect(), if info.labels == Labels::Classes { classes } else { 1 });
    let raw = ndarray::Array2::from_shape_simple_fn((rows, columns), || draw(0.1, 3.0));
    (y, raw, (0..rows).map(|_| draw(0.0, 4.0).floor()).collect())
}

/// The instruction set is chosen once a process, so this binary runs again for each of the others.
#[test]
fn every_instruction_set_passes() {
    if std::env::var_os("PUNCHCUT_SIMD").is_some() {
        return assert!(Isa::available().iter().any(|isa| isa.name() == Isa::current().name()));
    }
    for isa in &Isa::available()[1..] {
        let run = std::process::Command::new(std::env::current_exe().unwrap())
            .env("PUNCHCUT_SIMD", isa.name())
            .output()
            .unwrap();
        assert!(run.status.success(), "with {isa}:\n{}", String::from_utf8_lossy(&run.stdout));
    }
}
