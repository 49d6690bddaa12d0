//! The vector math on every instruction set that this CPU has: against mpmath, against `std` at
//! special values, and over the range of `f32` against `f64`.

use punchcut::prelude::*;
use punchcut::simd::{ExpParts, Isa, Lanes, Simd, Vector, dispatch};
use rand::{RngExt, SeedableRng};

/// A function of one or two arguments.
struct Function<T> {
    name: &'static str,
    /// The most ulps that it may be off by.
    allowed: f64,
    vectors: fn(Isa, &[T], &[T]) -> Vec<T>,
    /// `std`'s function where there is one.
    scalar: fn(f64, f64) -> f64,
}

/// Near a zero the error is measured against the size of the terms that cancel there.
fn size_of_terms(name: &str, x: f64) -> f64 {
    let size = match name {
        "ln_gamma" if x < 0.0 => Lanes::ln_gamma(-x).abs().max(1.0),
        "ln_gamma" if x < 1.5 => x.ln().abs(),
        "digamma" if x < 0.0 => (1.0 - x).digamma().max(2.0),
        "digamma" => x.recip(),
        _ => 0.0,
    };
    if size.is_finite() { size } else { 0.0 }
}

macro_rules! functions {
    ($float:ty; $($allowed:literal: $($name:ident($($other:ident)?)),*;)*) => {
        vec![$($(Function::<$float> {
            name: stringify!($name),
            allowed: $allowed,
            vectors: |isa, x, other| {
                #[inline(always)]
                fn apply<S: Simd>(simd: S, x: &mut [$float], other: &[$float]) {
                    let lanes = Vector::<S, $float>::LEN;
                    for (x, _other) in x.chunks_mut(lanes).zip(other.chunks(lanes)) {
                        $(let $other = Vector::load_partial(simd, _other, 1.0);)?
                        Vector::load_partial(simd, x, 1.0).$name($($other)?).store_partial(x);
                    }
                }
                let mut results = x.to_vec();
                dispatch!(isa, simd => apply(simd, &mut results, other));
                results
            },
            scalar: |x, _other| {
                $(let $other = _other;)?
                Lanes::$name(x $(, $other)?)
            },
        }),*),*]
    };
}

#[fused(F in punchcut::sets::Floats)]
mod check {
    use super::*;

    fn functions() -> Vec<Function<F>> {
        functions! { F;
            0.5: remainder(divisor);
            1.5: exp(), ln(), ln_1p();
            2.0: exp2(), exp_m1(), log2(), log10(), powf(power), cbrt(), hypot(y), sin(), cos(),
                tan(), asin(), acos(), atan(), atan2(x), sinh(), cosh(), tanh(), asinh(), acosh(),
                atanh();
            4.0: softplus(), sigmoid(), erf(), erfc(), erf_inv(), ln_normal_cdf(), ln_gamma(),
                digamma(), trigamma();
        }
    }

    /// Every pair of special values, then random bits, and random values where the functions bend.
    fn arguments(count: usize) -> (Vec<F>, Vec<F>) {
        let (tiny, overflow) = (F::from_bits(1), F::MAX.ln());
        let ordinary = [0.0, F::EPSILON, 0.5, 1.0, 2.0, 3.0, 1e6, 1e20];
        let ends = [tiny, F::MIN_POSITIVE, F::MAX, F::INFINITY, F::NAN];
        let edges = [overflow.next_down(), overflow.next_up(), -tiny.ln()];
        let special: Vec<F> =
            [&ordinary[..], &ends, &edges].concat().into_iter().flat_map(|x| [x, -x]).collect();
        let mut pairs: Vec<(F, F)> =
            special.iter().flat_map(|&x| special.iter().map(move |&other| (x, other))).collect();
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        pairs.extend((0..count).map(|_| (F::from_bits(rng.random()), rng.random_range(-2.0..2.0))));
        for end in [1e-3, 1.0, 3.0, 40.0, 1.1 * overflow] {
            pairs.extend(
                (0..count).map(|_| (rng.random_range(-end..end), rng.random_range(-130.0..130.0))),
            );
        }
        pairs.into_iter().unzip()
    }

    /// The error against `want` and `rest` of the last place of an `f64`.
    fn ulps(name: &str, x: F, got: F, (want, rest): (f64, f64)) -> f64 {
        let rounded = want as F;
        if !rounded.is_finite() || !got.is_finite() || want == 0.0 && got == 0.0 {
            let is_zero_of_sums = want == 0.0 && ["ln_normal_cdf", "ln_gamma"].contains(&name);
            let is_same = got.to_bits() == rounded.to_bits() || got.is_nan() && want.is_nan();
            return if is_same || is_zero_of_sums && got == 0.0 { 0.0 } else { f64::INFINITY };
        }
        let size = rounded.abs().max(size_of_terms(name, x as f64) as F).min(F::MAX.next_down());
        let last_place = (want.abs().next_up() - want.abs()).min(f64::MAX * f64::EPSILON);
        (got as f64 - want - rest * last_place).abs() / (size.next_up() - size) as f64
    }

    /// Fails unless each function, on each instruction set, is within its ulps and `slack` of what
    /// `cases` gives for it: the arguments, and the results with their rests.
    #[allow(clippy::type_complexity)]
    fn compare(slack: f64, cases: impl Fn(&Function<F>) -> (Vec<F>, Vec<F>, Vec<(f64, f64)>)) {
        let mut misses = Vec::new();
        for function @ Function { name, allowed, vectors, .. } in &functions() {
            let (x, other, expected) = cases(function);
            for isa in Isa::available() {
                let results = vectors(isa, &x, &other);
                let errors = results.iter().enumerate().map(|(at, &got)| {
                    (ulps(name, x[at], got, expected[at]), x[at], other[at], got, expected[at].0)
                });
                let Some(worst) = errors.max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
                let line = format!("{name} on {isa}: (ulps, x, other, got, want) = {worst:?}");
                println!("{line}");
                misses.extend((worst.0 > allowed + slack).then_some(line));
            }
        }
        assert!(misses.is_empty(), "{}", misses.join("\n"));
    }

    fn with_scalars(
        function: &Function<F>,
        x: Vec<F>,
        other: Vec<F>,
    ) -> (Vec<F>, Vec<F>, Vec<(f64, f64)>) {
        let scalar = |(&x, &other): (&F, &F)| ((function.scalar)(x as f64, other as f64), 0.0);
        let expected = x.iter().zip(&other).map(scalar).collect();
        (x, other, expected)
    }

    #[test]
    fn functions_agree_with_mpmath() {
        let table = include_str!("../data/references.csv");
        compare(0.0, |function| {
            let rows = table
                .lines()
                .filter_map(|line| line.strip_prefix(function.name)?.strip_prefix(','));
            let rows = rows
                .map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>());
            let exact = rows.filter(|row| row[..2].iter().all(|&x| x as F as f64 == x));
            let cases: (Vec<F>, Vec<F>, _) =
                exact.map(|row| (row[0] as F, row[1] as F, (row[2], row[3]))).collect();
            assert!(cases.0.len() >= 10 || function.name == "remainder", "{}", function.name);
            cases
        });
    }

    #[test]
    fn functions_agree_with_their_scalar_forms() {
        // In `f64` the scalar form has an error of its own.
        compare(if F == f64 { 1.5 } else { 0.0 }, |function| {
            let (x, other) = arguments(20_000);
            with_scalars(function, x, other)
        });
    }

    #[test]
    fn a_lane_does_not_depend_on_its_neighbours() {
        let (x, other) = arguments(300);
        for (isa, Function { name, vectors, .. }) in Isa::available()
            .into_iter()
            .flat_map(|isa| functions().into_iter().map(move |function| (isa, function)))
        {
            for (at, together) in vectors(isa, &x, &other).into_iter().enumerate() {
                let alone = vectors(isa, &x[at..=at], &other[at..=at])[0];
                let is_same = alone == together || alone.is_nan() && together.is_nan();
                assert!(is_same, "{name} on {isa} at {:e}, {:e}", x[at], other[at]);
            }
        }
    }

    #[test]
    fn a_product_with_an_exponential_overflows_only_where_it_must() {
        let (x, factors) = arguments(2000);
        for (isa, (&x, &factor)) in Isa::available()
            .into_iter()
            .flat_map(|isa| x.iter().zip(&factors).map(move |pair| (isa, pair)))
        {
            let got = dispatch!(isa, simd => Vector::splat(simd, x).exp_parts().times(Vector::splat(simd, factor)).0[0]);
            let want = ExpParts::times((x as f64).exp_parts(), factor as f64);
            assert!(ulps("times", x, got, (want, 0.0)) <= 5.0, "{factor:e} exp({x:e}) on {isa}");
        }
    }

    /// Takes every `PUNCHCUT_SWEEP`th float. With 1, in a release build, it tries them all.
    pub(super) fn sweep() {
        let stride =
            std::env::var("PUNCHCUT_SWEEP").map_or(20_011, |stride| stride.parse().unwrap());
        let mut all =
            (0..=u32::MAX).step_by(stride).map(|bits| f32::from_bits(bits) as F).peekable();
        while all.peek().is_some() {
            let x: Vec<F> = all.by_ref().take(1 << 24).collect();
            compare(0.0, |function| with_scalars(function, x.clone(), vec![1.7; x.len()]));
        }
    }
}

#[test]
fn functions_hold_over_the_range_of_f32() {
    check::sweep_f32();
}

#[test]
fn special_functions_at_their_ends() {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    let x = [-infinity, -2.0, -1.0, -0.0, 0.0, 1.0, infinity, nan];
    let check = |function: fn(f64) -> f64, expected: [f64; 8]| {
        for (x, want) in x.into_iter().zip(expected) {
            let got = function(x);
            let is_close = got == want || (got - want).abs() < 1e-4;
            assert!(is_close || got.is_nan() && want.is_nan(), "at {x}: {got}, not {want}");
        }
    };
    check(Lanes::erf, [-1.0, -0.9953, -0.8427, 0.0, 0.0, 0.8427, 1.0, nan]);
    check(Lanes::erfc, [2.0, 1.9953, 1.8427, 1.0, 1.0, 0.1573, 0.0, nan]);
    check(Lanes::erf_inv, [nan, nan, -infinity, 0.0, 0.0, infinity, nan, nan]);
    let half = 0.5_f64.ln();
    check(Lanes::ln_normal_cdf, [-infinity, -3.7832, -1.841, half, half, -0.1728, 0.0, nan]);
    check(Lanes::ln_gamma, [infinity, infinity, infinity, infinity, infinity, 0.0, infinity, nan]);
    check(Lanes::digamma, [nan, nan, nan, infinity, -infinity, -0.5772, infinity, nan]);
    check(Lanes::trigamma, [nan, infinity, infinity, infinity, infinity, 1.6449, 0.0, nan]);
    check(Lanes::asinh, x.map(f64::asinh));
    check(Lanes::acosh, [nan, nan, nan, nan, nan, 0.0, infinity, nan]);
    check(Lanes::atanh, x.map(f64::atanh));
}
