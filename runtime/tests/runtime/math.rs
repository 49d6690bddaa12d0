//! The vector math against `std`'s in `f64`, on every instruction set that this CPU has.

use punchcut::prelude::*;
use punchcut::simd::{ExpParts, Isa, Lanes, Simd, Vector, dispatch};
use punchcut::{sigmoid, softplus};
use rand::{RngExt, SeedableRng};

/// Each function with its reference, and the most ulps that they may differ by.
type Case = (&'static str, fn(f64, f64) -> f64, f64);

const CASES: [Case; 9] = [
    ("exp", |x, _| x.exp(), 1.2),
    ("ln", |x, _| x.ln(), 1.2),
    ("ln_1p", |x, _| x.ln_1p(), 1.4),
    ("exp_m1", |x, _| x.exp_m1(), 3.0),
    ("tanh", |x, _| x.tanh(), 4.0),
    ("softplus", |x, _| softplus(x), 3.0),
    ("sigmoid", |x, _| sigmoid(x), 4.0),
    ("powf", f64::powf, 3.0),
    ("times", |x, factor| ExpParts::times(x.exp_parts(), factor), 5.0),
];

#[inline(always)]
fn apply<V: Lanes>(name: &str, x: V, other: V) -> V {
    match name {
        "exp" => x.exp(),
        "ln" => x.ln(),
        "ln_1p" => x.ln_1p(),
        "exp_m1" => x.exp_m1(),
        "tanh" => x.tanh(),
        "softplus" => x.softplus(),
        "sigmoid" => x.sigmoid(),
        "powf" => x.powf(other),
        _ => x.exp_parts().times(other),
    }
}

#[fused(F in punchcut::sets::Floats)]
mod check {
    use super::*;

    /// Every pair of special values, then random bits, and random values where the functions bend.
    fn arguments() -> (Vec<F>, Vec<F>) {
        let (tiny, overflow) = (F::from_bits(1), F::MAX.ln());
        let special = [
            0.0,
            tiny,
            F::MIN_POSITIVE,
            F::EPSILON,
            0.5,
            1.0,
            2.0,
            3.0,
            overflow.next_down(),
            overflow.next_up(),
            -tiny.ln(),
            F::MAX,
            F::INFINITY,
            F::NAN,
        ];
        let special: Vec<F> = special.into_iter().flat_map(|x| [x, -x]).collect();
        let mut pairs: Vec<(F, F)> =
            special.iter().flat_map(|&x| special.iter().map(move |&other| (x, other))).collect();
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        pairs
            .extend((0..40_000).map(|_| (F::from_bits(rng.random()), rng.random_range(-2.0..2.0))));
        for (low, high) in [
            (-1e-3, 1e-3),
            (-1.0, 1.0),
            (0.0, 3.0),
            (-40.0, 40.0),
            (-1.1 * overflow, 1.1 * overflow),
        ] {
            pairs.extend(
                (0..40_000).map(|_| (rng.random_range(low..high), rng.random_range(-30.0..30.0))),
            );
        }
        pairs.into_iter().unzip()
    }

    #[inline(always)]
    fn evaluate<S: Simd>(simd: S, name: &str, x: &[F], other: &[F]) -> Vec<F> {
        let (mut results, lanes) = (x.to_vec(), Vector::<S, F>::LEN);
        for (chunk, other) in results.chunks_mut(lanes).zip(other.chunks(lanes)) {
            apply(
                name,
                Vector::load_partial(simd, chunk, 1.0),
                Vector::load_partial(simd, other, 1.0),
            )
            .store_partial(chunk);
        }
        results
    }

    fn ulps(got: F, want: f64) -> f64 {
        let rounded = want as F;
        if !rounded.is_finite() || !got.is_finite() || want == 0.0 && got == 0.0 {
            let is_same = got.to_bits() == rounded.to_bits() || got.is_nan() && want.is_nan();
            return if is_same { 0.0 } else { f64::INFINITY };
        }
        (got as f64 - want).abs()
            / (rounded.abs().next_up() - rounded.abs()).min(F::MAX * F::EPSILON) as f64
    }

    #[test]
    fn functions_are_accurate_over_the_whole_range() {
        let ((x, other), mut misses) = (arguments(), Vec::new());
        for (isa, (name, reference, allowed)) in
            Isa::available().into_iter().flat_map(|isa| CASES.map(|case| (isa, case)))
        {
            let results = dispatch!(isa, simd => evaluate(simd, name, &x, &other));
            let errors = results.iter().zip(&x).zip(&other).map(|((&got, &x), &other)| {
                (ulps(got, reference(x as f64, other as f64)), x, other, got)
            });
            let worst = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            if worst.0 > allowed {
                misses.push(format!("{name} on {isa}: (ulps, x, other, result) = {worst:?}"));
            }
        }
        assert!(misses.is_empty(), "{}", misses.join("\n"));
    }

    #[test]
    fn a_lane_does_not_depend_on_its_neighbours() {
        let (x, other) = arguments();
        for (isa, (name, ..)) in
            Isa::available().into_iter().flat_map(|isa| CASES.map(|case| (isa, case)))
        {
            let together = dispatch!(isa, simd => evaluate(simd, name, &x[..3000], &other));
            for (at, together) in together.into_iter().enumerate() {
                let alone =
                    dispatch!(isa, simd => evaluate(simd, name, &x[at..=at], &other[at..]))[0];
                assert!(
                    alone == together || alone.is_nan() && together.is_nan(),
                    "{name} on {isa} at {:e}",
                    x[at]
                );
            }
        }
    }
}
