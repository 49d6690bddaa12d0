//! Fits each model through Rust on inputs of many shapes, and prints milliseconds as a table.
//! The peers are Python's, so `python/benchmarks/run.py --wide` has the ratios.
//!
//! `cargo bench --bench models [-- PART_OF_A_NAME]`

use std::time::{Duration, Instant};

use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder, s};
use punchcut::threads;
use punchcut_kernels::Error;
use punchcut_kernels::boosting::{GradientBoostingRegressor, HistGradientBoostingRegressor};
use punchcut_kernels::cluster::{Dbscan, KMeans};
use punchcut_kernels::forest::{ExtraTreesRegressor, RandomForestRegressor};
use punchcut_kernels::linear::{Lasso, LogisticRegression, PoissonRegressor, SgdRegressor};
use punchcut_kernels::neighbors::NearestNeighbors;
use punchcut_kernels::tree::DecisionTreeRegressor;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const ROWS: usize = 20_000;
const FEATURES: usize = 20;

struct Data<'a> {
    x: ArrayView2<'a, f64>,
    y: Vec<f64>,
    labels: Vec<u32>,
}

impl<'a> Data<'a> {
    fn new(x: ArrayView2<'a, f64>) -> Self {
        let signal = x.sum_axis(Axis(1)) / (x.ncols() as f64).sqrt();
        let noisy =
            signal.iter().enumerate().map(|(row, signal)| 0.5 * signal + 0.3 * (row as f64).sin());
        let y: Vec<f64> = noisy.map(f64::exp).collect();
        Self { x, labels: y.iter().map(|&y| u32::from(y > 1.0)).collect(), y }
    }
}

type Fit = fn(&Data<'_>) -> Result<(), Error>;

#[rustfmt::skip]
const MODELS: &[(&str, Fit)] = &[
    ("SGD, 5 epochs", |d| SgdRegressor::params().epochs(5).eta0(1e-3).fit(d.x, &d.y, None).map(drop)),
    ("logistic regression", |d| LogisticRegression::params().fit(d.x, &d.labels, None).map(drop)),
    ("Poisson regression", |d| PoissonRegressor::params().fit(d.x, &d.y, None).map(drop)),
    ("lasso", |d| Lasso::params().alpha(0.01).fit(d.x, &d.y, None).map(drop)),
    ("tree", |d| DecisionTreeRegressor::params().fit(d.x, &d.y, None).map(drop)),
    ("forest of 4", |d| RandomForestRegressor::params().n_estimators(4).fit(d.x, &d.y, None).map(drop)),
    ("4 extra trees", |d| ExtraTreesRegressor::params().n_estimators(4).fit(d.x, &d.y, None).map(drop)),
    ("exact boosting, 10 rounds", |d| GradientBoostingRegressor::params().n_estimators(10).fit(d.x, &d.y, None).map(drop)),
    ("histogram boosting, 20 rounds", |d| HistGradientBoostingRegressor::params().max_iter(20).fit(d.x, &d.y, None).map(drop)),
    ("k-means, 16 centres, 20 steps", |d| KMeans::params(16).max_iter(20).fit(d.x, None).map(drop)),
    ("5 neighbours of 1,000 rows", |d| {
        let queries = d.x.slice(s![..d.x.nrows().min(1000), ..]);
        NearestNeighbors::params().fit(d.x)?.query(queries)?.kneighbors(5).map(drop)
    }),
    ("DBSCAN on 2 features", |d| Dbscan::params(0.05).fit(d.x.slice(s![.., ..2]), None).map(drop)),
];

fn normal(rows: usize, features: usize) -> Array2<f64> {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    Array2::from_shape_simple_fn((rows, features), || rng.sample(StandardNormal))
}

/// The median, in milliseconds, of as many runs as start within a fifth of a second.
fn time(fit: Fit, data: &Data<'_>) -> Result<f64, Error> {
    let (begun, mut times) = (Instant::now(), Vec::new());
    while begun.elapsed() < Duration::from_millis(200) {
        let start = Instant::now();
        fit(data)?;
        times.push(start.elapsed());
    }
    times.sort_unstable();
    Ok(times[times.len() / 2].as_secs_f64() * 1e3)
}

fn main() -> Result<(), Error> {
    let filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let (usual, doubled) = (normal(ROWS, FEATURES), normal(ROWS, 2 * FEATURES));
    let mut fortran = Array2::zeros(usual.raw_dim().f());
    fortran.assign(&usual);
    let (tiny, large, ties) = (normal(50, 4), normal(10 * ROWS, FEATURES), usual.mapv(f64::round));
    let (wide, tall) = (normal(ROWS / 40, 40 * FEATURES), normal(10 * ROWS, 2));
    let inputs = [
        ("usual", 1, usual.view()),
        ("2 threads", 2, usual.view()),
        ("tiny", 1, tiny.view()),
        ("10 times", 1, large.view()),
        ("wide", 1, wide.view()),
        ("tall", 1, tall.view()),
        ("strided", 1, doubled.slice(s![.., ..;2])),
        ("Fortran", 1, fortran.view()),
        ("ties", 1, ties.view()),
    ]
    .map(|(name, threads, x)| (name, threads, Data::new(x)));

    println!("| model | {} |", inputs.each_ref().map(|input| input.0).join(" | "));
    println!("|{}", " --- |".repeat(1 + inputs.len()));
    for (name, fit) in MODELS.iter().filter(|model| model.0.contains(&filter)) {
        print!("| {name} |");
        for (_, count, data) in &inputs {
            let millis = threads::with_count(Some(*count), || time(*fit, data))?;
            print!(" {millis:.*} |", (2.0 - millis.log10().floor()).max(0.0) as usize);
        }
        println!();
    }
    Ok(())
}
