//! Boosts the diabetes data with a loss of our own, for which too low a forecast costs far more
//! than too high a one. Its derivatives and its SIMD come from the formula.
//!
//! `cargo run --release --example boost_own_loss`

use ndarray::{Array2, s};
use punchcut::prelude::*;
use punchcut_kernels::boosting::HistGradientBoostingRegressor;

/// Varian's LINEX loss: exponential below the target, and linear above it.
#[loss(requires(scale > 0.0))]
fn linex(y: f64, raw: f64, scale: f64) -> f64 {
    ((y - raw) / scale).exp() - (y - raw) / scale - 1.0
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let lines = include_str!("data/diabetes.csv").lines().filter(|line| !line.starts_with('#'));
    let values = lines.flat_map(|line| line.split(',')).map(str::parse);
    let table = Array2::from_shape_vec((442, 11), values.collect::<Result<Vec<f64>, _>>()?)?;
    let (x, y) = (table.slice(s![..300, ..10]), table.slice(s![..300, 10]));
    let (x_test, y_test) = (table.slice(s![300.., ..10]), table.slice(s![300.., 10]));

    let loss = Linex::new(50.0)?;
    let plain = HistGradientBoostingRegressor::params().max_iter(40).max_depth(2);
    for (name, params) in [("squared error", plain.clone()), ("LINEX", plain.loss(loss))] {
        let forecasts = params.fit(x, y, None)?.predict(x_test)?;
        let cost = loss.sum(Batch::new(y_test, &forecasts))? / forecasts.len() as f64;
        let too_low = forecasts.iter().zip(y_test).filter(|(forecast, y)| forecast < y).count();
        println!("fitted to {name}: held-out LINEX {cost:.3}, {too_low} of 142 forecasts too low");
    }
    Ok(())
}
