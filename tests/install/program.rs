//! The program of the outside crate that `run` builds. Its library is the manual's template example.

use outside::types::Real;
use punchcut::ndarray::array;
use punchcut::prelude::*;
use punchcut_kernels::linear::GlmRegressor;

#[fused(F in Real, dispatch)]
#[inline(never)]
fn scale(values: &mut [F], factor: f64) {
    values.iter_mut().for_each(|value| *value *= factor as F);
}

#[loss]
fn log_cosh(y: f64, raw: f64) -> f64 {
    (2.0 * (raw - y)).softplus() - (raw - y)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut y = outside::WeightVector64 { w: vec![1.0, 3.0, 5.0, 7.0] };
    scale(AnySliceMut::from(&mut y.w), std::hint::black_box(0.5))?;
    let x = array![[0.0], [1.0], [2.0], [3.0]];
    let model = GlmRegressor::params().loss(LogCosh).alpha(0.0).fit(&x, &y.w, None)?;
    assert!((model.coef()[[0, 0]] - 1.0).abs() < 1e-2);

    let file = std::env::args().nth(1).ok_or("name a ROOT file")?;
    let arrays = punchcut_bulkio::Tree::open(file, "events")?.arrays(["i32"])?;
    assert_eq!(arrays.values::<i32>("i32")?.iter().sum::<i32>(), -100);
    Ok(())
}
