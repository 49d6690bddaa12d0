//! Neighbours, clustering, isotonic regression and target encoding, against plain and slow versions.

mod cluster;
#[path = "../common/saved.rs"]
mod common;
mod neighbors;
mod saved;
mod sequences;

use ndarray::{Array2, ArrayView1};
use punchcut_kernels::neighbors::{Cosine, Euclidean, Manhattan, Metric};
use rand::{RngExt, SeedableRng};

const METRICS: [Metric; 3] =
    [Metric::Euclidean(Euclidean), Metric::Manhattan(Manhattan), Metric::Cosine(Cosine)];

/// Small integers, so that distances are exact and many are tied.
fn lattice(seed: u64, shape: (usize, usize), side: i32) -> Array2<f64> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
    Array2::from_shape_simple_fn(shape, || rng.random_range(0..side).into())
}

fn sparse(x: &Array2<f64>) -> sprs::CsMat<f64> {
    sprs::CsMat::csr_from_dense(x.view(), 0.0)
}

fn distance(metric: Metric, a: ArrayView1<'_, f64>, b: ArrayView1<'_, f64>) -> f64 {
    match metric {
        Metric::Euclidean(_) => (&a - &b).pow2().sum().sqrt(),
        Metric::Manhattan(_) => (&a - &b).abs().sum(),
        Metric::Cosine(_) => {
            1.0 - a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt().max(f64::MIN_POSITIVE)
        }
    }
}

/// Maps of the lattice that are exact: far from the origin, tiny and huge.
fn moves() -> [(f64, f64); 4] {
    [(1.0, 0.0), (1.0, 1e9), (2.0_f64.powi(-700), 0.0), (2.0_f64.powi(700), 2.0_f64.powi(730))]
}
