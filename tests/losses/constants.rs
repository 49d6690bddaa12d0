//! Best constant predictions and offsets.

use ndarray::Array2;
use punchcut::loss::{Labels, weighted_quantile};
use punchcut::prelude::*;
use punchcut_kernels::loss::{
    AbsoluteError, HalfBinomial, HalfPoisson, HalfSquaredError, HalfTweedieIdentity, Huber,
};
use rand::RngExt;

use crate::{all_losses, rng, samples};

#[test]
fn no_nearby_constant_or_offset_is_better() {
    for loss in all_losses() {
        let (y, raw, weights) = samples(&loss, 301, 4);
        let total = |raw: Array2<f64>| loss.sum(Batch::new(&y, &raw).weighted(&weights)).unwrap();
        let best = loss.best_constant(&y, Some((&weights).into())).unwrap();
        let constant = |step: f64| {
            total(Array2::from_shape_fn(raw.dim(), |(_, class)| {
                best[class] + if class == 0 { step } else { 0.0 }
            }))
        };
        for step in [-0.1, -1e-4, 1e-4, 0.1] {
            assert!(constant(0.0) <= constant(step) + 1e-10, "{loss:?}");
            if loss.info().labels != Labels::Classes {
                let offset = loss.best_offset(Batch::new(&y, &raw).weighted(&weights)).unwrap();
                let moved = total(&raw + offset + step);
                assert!(moved.is_nan() || total(&raw + offset) <= moved + 1e-10, "{loss:?}");
            }
        }
    }
}

#[test]
fn the_search_follows_the_scale_and_shift_of_the_data() {
    let best = |scale: f64, shift: f64| {
        let y = [0.0, 1.0, 2.0, 3.0, 50.0].map(|y| y * scale + shift);
        (Huber::new(2.5 * scale).unwrap().best_constant(&y, None).unwrap()[0] - shift) / scale
    };
    for (scale, shift) in [(1.0, 0.0), (1e-200, 0.0), (1e100, 0.0), (1.0, 1e9)] {
        assert!((best(scale, shift) - 2.125).abs() < 1e-6, "{scale} {shift}");
    }
}

#[test]
fn degenerate_targets_give_a_finite_constant_or_an_error() {
    assert!(HalfPoisson.best_constant(&[0.0, 0.0], None).unwrap()[0].is_finite());
    assert!(HalfBinomial.best_constant(&[1.0, 1.0], None).unwrap()[0].is_finite());
    assert_eq!(
        HalfTweedieIdentity::new(1.5).unwrap().best_constant(&[1.0, 3.0], None).unwrap(),
        [2.0]
    );
    assert!(AbsoluteError.best_constant(&[0.0; 0], None).is_err());
    assert!(AbsoluteError.best_constant(&[1.0], Some((&[-1.0]).into())).is_err());
}

#[test]
fn a_weight_in_a_quantile_repeats_its_row() {
    let mut rng = rng(1);
    for _ in 0..500 {
        let mut pairs: Vec<(f64, f64)> = (0..rng.random_range(0..12))
            .map(|_| (rng.random_range(0..9).into(), rng.random_range(0..4).into()))
            .collect();
        let mut repeated: Vec<f64> =
            pairs.iter().flat_map(|&(value, weight)| vec![value; weight as usize]).collect();
        repeated.sort_by(f64::total_cmp);
        let quarters = rng.random_range(1..4);
        let rank = quarters * repeated.len();
        let expected = (rank > 0).then(|| repeated[(rank - 1) / 4].midpoint(repeated[rank / 4]));
        assert_eq!(
            weighted_quantile(&mut pairs, quarters as f64 / 4.0),
            expected,
            "{repeated:?} at {quarters}/4"
        );
    }
}

#[test]
fn a_mean_stays_finite_at_the_end_of_the_floats() {
    let best = |y: &[f64], weights: &[f64]| {
        HalfSquaredError.best_constant(y, Some(weights.into())).unwrap()
    };
    assert_eq!(best(&[1e308, 1.5e308], &[1.0, 1.0]), [1.25e308]);
    assert_eq!(best(&[1.0, 3.0], &[1e308, 1e308]), [2.0]);
    assert_eq!(
        AbsoluteError.best_constant(&[1.0, 2.0, 9.0], Some((&[1e308; 3]).into())).unwrap(),
        [2.0]
    );
    let huber = Huber::new(1.0).unwrap().best_constant(&[-1e308, 1e308, 1e308], None).unwrap();
    assert!((huber[0] / 1e308 - 1.0).abs() < 1e-9);
}

#[test]
fn a_loss_without_a_derivative_has_no_best_constant() {
    #[loss]
    fn undefined(y: f64, raw: f64) -> f64 {
        raw * (-1.0 - y * y).sqrt()
    }
    assert!(Undefined.best_constant(&[1.0, 2.0], None).is_err());
    assert!(Undefined.best_offset(Batch::new(&[1.0], &[0.0])).is_err());
}

#[test]
fn a_target_of_weight_0_may_be_anything() {
    let weights = [0.0, 1.0, 1.0];
    let best = |y: [f64; 3]| HalfPoisson.best_constant(&y, Some((&weights).into()));
    assert_eq!(best([f64::NAN, 1.0, 1.0]).unwrap(), [0.0]);
    assert!(best([f64::NAN, 1.0, -1.0]).unwrap_err().to_string().contains("y[2]"));
}
