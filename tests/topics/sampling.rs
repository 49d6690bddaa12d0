use punchcut_kernels::model::Rng;
use punchcut_kernels::sampling::{Categorical, Side, draw, searchsorted};
use rand::{RngExt, SeedableRng};

use crate::fits;

#[test]
fn draws_follow_the_weights_and_avoid_zeros() {
    let mut rng = Rng::seed_from_u64(0);
    for (length, scale) in [(1, 1.0), (5, 1e-40), (8, 1.0), (9, 1e37), (100, 0.1)] {
        let single: Vec<f32> = (1..=length).map(|index| (index * 7 % 4) as f32 * scale).collect();
        let double: Vec<f64> = single.iter().map(|&weight| weight.into()).collect();
        let table = Categorical::new(&single).unwrap();
        let mut seen = [(); 3].map(|()| vec![0; length]);
        for _ in 0..20_000 {
            seen[0][draw(&single, &mut rng).unwrap()] += 1;
            seen[1][draw(&double, &mut rng).unwrap()] += 1;
            seen[2][rng.sample(&table)] += 1;
        }
        for seen in seen {
            assert!(fits(&seen, &double), "{seen:?}");
            assert!(seen.iter().zip(&double).all(|(&seen, &weight)| weight > 0.0 || seen == 0));
        }
    }
}

#[test]
fn a_seed_gives_the_same_draws_everywhere() {
    let (mut rng, weights) = (Rng::seed_from_u64(7), (0..30).map(f64::from).collect::<Vec<_>>());
    let table = Categorical::new(&weights).unwrap();
    let draws = [(); 3].map(|()| (draw(&weights, &mut rng).unwrap(), rng.sample(&table)));
    assert_eq!(draws, [(21, 20), (18, 28), (18, 14)]);
}

#[test]
fn bad_weights_are_named() {
    let cases: [(&[f64], &str); 6] = [
        (&[], "sum 0"),
        (&[0.0, 0.0], "sum 0"),
        (&[3.0, -1.0], "weights[1]"),
        (&[1.0, 1.0, f64::NAN], "weights[2]"),
        (&[f64::INFINITY], "weights[0]"),
        (&[f64::MAX, f64::MAX], "sum inf"),
    ];
    for (weights, part) in cases {
        let fresh = draw(weights, &mut Rng::seed_from_u64(0)).unwrap_err();
        for error in [fresh, Categorical::new(weights).unwrap_err()] {
            assert!(error.to_string().contains(part), "{error}");
        }
    }
}

#[test]
fn searchsorted_takes_sides_and_puts_nan_last() {
    let (sorted, values) = ([1.0, 2.0, 2.0, f32::NAN], [0.0, 2.0, f32::INFINITY, f32::NAN]);
    assert_eq!(searchsorted(&sorted, &values, Side::Left), [0, 1, 3, 3]);
    assert_eq!(searchsorted(&sorted, &values, Side::Right), [0, 3, 3, 4]);
    assert_eq!(searchsorted(&[], &[1.0], Side::Right), [0]);
}
