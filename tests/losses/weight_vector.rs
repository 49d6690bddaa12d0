//! The weight vectors against a plain `f64` loop.

use punchcut::prelude::*;
use punchcut_kernels::weight_vector::{WeightVector32, WeightVector64};
use rand::RngExt;

#[fused(F in [f32 { Weights = WeightVector32, TOLERANCE = 1e-5 }, f64 { Weights = WeightVector64, TOLERANCE = 1e-11 }])]
mod check {
    use super::*;

    #[test]
    fn the_norm_follows_sparse_adds() {
        let mut w = F::Weights::zeros(2);
        w.add_sparse(&[0_i32], &[3.0], 1.0);
        w.add_sparse(&[1_i64], &[4.0], 1.0);
        assert_eq!((w.l2_norm(), w.l1_norm(), w.average()), (5.0, 7.0, None));
    }

    /// 2,000 steps that each shrink by 1% pass the reset threshold; a factor of 0 wipes the vector.
    #[test]
    fn a_long_run_matches_a_plain_loop() {
        let mut rng = crate::rng(3);
        for (len, is_averaged) in [(1, true), (13, true), (45, false), (1100, false)] {
            let (mut dense, mut sparse) = (F::Weights::zeros(len), F::Weights::zeros(len));
            let (mut plain, mut sums) = (vec![0.0; len], vec![0.0; len]);
            let is_close =
                |got: f64, want: f64| (got - want).abs() <= F::TOLERANCE * (1.0 + want.abs());
            for step in 0..2000 {
                let x: Vec<F> = (0..len)
                    .map(|_| if rng.random_bool(0.5) { rng.random_range(-1.0..1.0) } else { 0.0 })
                    .collect();
                let (columns, values): (Vec<usize>, Vec<F>) =
                    x.iter().enumerate().filter(|(_, x)| **x != 0.0).unzip();
                let product: f64 = plain.iter().zip(&x).map(|(w, &x)| w * x as f64).sum();
                assert!(
                    is_close(dense.dot(&x), product)
                        && is_close(sparse.dot_sparse(&columns, &values), product)
                );
                let (shrink, factor) =
                    (if step == 100 { 0.0 } else { 0.99 }, rng.random_range(-0.1..0.1));
                dense.scale(shrink);
                sparse.scale(shrink);
                dense.add(&x, factor);
                sparse.add_sparse(&columns, &values, factor);
                for ((w, sum), &x) in plain.iter_mut().zip(&mut sums).zip(&x) {
                    *w = *w * shrink + factor * x as f64;
                    *sum += *w;
                }
                if is_averaged {
                    dense.record();
                    sparse.record();
                }
            }
            assert_eq!(dense, sparse);
            assert!(
                dense.to_vec().iter().zip(&plain).all(|(&got, &want)| is_close(got as f64, want))
            );
            assert!(is_close(dense.l1_norm(), plain.iter().map(|w| w.abs()).sum()));
            assert_eq!(dense.average().is_some(), is_averaged);
            assert!(
                dense
                    .average()
                    .iter()
                    .flatten()
                    .zip(&sums)
                    .all(|(&got, sum)| is_close(got as f64, sum / 2000.0))
            );
        }
    }

    #[test]
    #[should_panic = "index out of bounds"]
    fn a_negative_column_is_refused() {
        F::Weights::zeros(2).add_sparse(&[-1_i32], &[1.0], 1.0);
    }
}
