//! Derivatives at ties, zeros and tails, and through calls and loops.

use std::f64::consts::E;

use downstream::series;
use punchcut::prelude::*;

/// Declares a loss for each formula of `y`, `raw` and `d = raw - y`, and checks it at one point.
macro_rules! check {
    (|$y:ident, $raw:ident, $d:ident| $($formula:expr, at $point:expr => $expected:expr;)*) => {$({
        #[loss]
        fn spelled($y: f64, $raw: f64) -> f64 {
            let $d = $raw - $y;
            let _ = $d;
            $formula
        }
        check(Spelled, stringify!($formula), $point, $expected);
    })*};
}

/// In both dtypes, alone and among samples that are at no tie.
fn check(loss: impl ScalarLoss, text: &str, (y, raw): (f64, f64), expected: (f64, f64)) {
    let (mut ys, mut raws) = ([0.3; 70], [0.7; 70]);
    (ys[37], raws[37]) = (y, raw);
    let (mut gradient, mut hessian) = ([0.0; 70], [0.0; 70]);
    loss.gradient_hessian(Batch::new(&ys, &raws), &mut gradient, &mut hessian).unwrap();
    let (ys, raws) = (ys.map(|y| y as f32), raws.map(|raw| raw as f32));
    let (mut single_gradient, mut single_hessian) = ([0.0_f32; 70], [0.0_f32; 70]);
    loss.gradient_hessian(Batch::new(&ys, &raws), &mut single_gradient, &mut single_hessian)
        .unwrap();
    let single = (single_gradient[37].into(), single_hessian[37].into());
    let scalar = (loss.gradient_at(y, raw), loss.gradient_hessian_at(y, raw).1);
    for got in [(gradient[37], hessian[37]), single, scalar] {
        let is_close = |got: f64, want: f64| (got - want).abs() <= 1e-5 * (1.0 + want.abs());
        assert!(
            is_close(got.0, expected.0) && is_close(got.1, expected.1),
            "{text}: {got:?}, not {expected:?}"
        );
    }
}

#[test]
fn ties_are_decided_as_just_above_the_point() {
    check! { |y, raw, d|
        raw.max(0.0) - raw * y + (-raw.abs()).exp().ln_1p(), at (1.0, 0.0) => (-0.5, 0.25);
        d.abs().powi(2), at (1.0, 1.0) => (0.0, 2.0);
        if d.abs() <= 1.0 { 0.5 * d.abs() * d.abs() } else { d.abs() - 0.5 }, at (1.0, 1.0) => (0.0, 1.0);
        d.abs() + (-2.0 * d.abs()).exp().ln_1p(), at (1.0, 1.0) => (0.0, 1.0);
        d.max(0.0) + d.min(0.0), at (1.0, 1.0) => (1.0, 0.0);
        raw.abs().ln_1p().copysign(raw), at (0.0, 0.0) => (1.0, -1.0);
        (-d).signum() * (-d).abs(), at (1.0, 1.0) => (-1.0, 0.0);
        (-d * d).max(0.0) + (d * d).min(0.0), at (1.0, 1.0) => (0.0, 0.0);
        (y - raw).fract().abs(), at (3.0, 1.0) => (-1.0, 0.0);
        if d == 0.0 { 0.0 } else { d * d }, at (1.0, 1.0) => (0.0, 2.0);
    }
}

#[test]
fn a_zero_absorbs_an_infinite_factor() {
    check! { |y, raw, d|
        (d.abs() - 1.0).max(0.0).powf(1.5), at (0.0, 0.5) => (0.0, 0.0);
        raw.clamp(-1.0, 1.0).acos(), at (0.0, 2.0) => (0.0, 0.0);
        raw.exp() + y - 2.0 * (y * raw.exp()).sqrt(), at (0.0, 1.0) => (E, E);
        (1.0 - raw.sigmoid()).powf(0.5) * (-raw).softplus(), at (0.0, 17.0) => (0.0, 0.0);
        (-raw.exp()).exp(), at (0.0, 800.0) => (0.0, 0.0);
        1.0 / (1.0 + (-raw).exp()), at (0.0, -800.0) => (0.0, 0.0);
        (d * d).sqrt().powi(2) + d.hypot(0.0).powi(2), at (1.0, 1.0) => (0.0, 4.0);
        d.abs().powf(2.0 + 0.0 * y), at (1.0, 1.0) => (0.0, 2.0);
        -raw.ln_normal_cdf(), at (0.0, -1000.0) => (-1000.001, 1.0);
    }
}

#[vectorize]
fn newton_root(square: f64) -> f64 {
    let mut root = square.max(1.0);
    while root * root > square * (1.0 + 1e-6) {
        root = 0.5 * (root + square / root);
    }
    0.5 * (root + square / root)
}

#[vectorize]
fn ramp(x: f64) -> f64 {
    if x < 0.0 {
        return 0.0;
    }
    x
}

#[test]
fn derivatives_pass_through_calls_and_loops() {
    // Two turns of t -> (1 - t/2 + t²/4 + 2t³) / 4 at t = x - 1/8, from x = 9/8.
    let (inner, bend) = ((-0.5 + 0.5 + 6.0) / 4.0, (0.5 + 12.0) / 4.0);
    let t: f64 = 2.75 / 4.0 - 0.125;
    let (outer, outer_bend) = ((-0.5 + 0.5 * t + 6.0 * t * t) / 4.0, (0.5 + 12.0 * t) / 4.0);
    check! { |y, raw, d|
        newton_root(d), at (1.0, 5.0) => (0.25, -1.0 / 32.0);
        ramp(d) - ramp(-d), at (1.0, 1.0) => (1.0, 0.0);
        series::iterated(raw), at (0.0, 1.125) => (outer * inner, outer_bend * inner * inner + outer * bend);
        downstream::normal_cdf(raw), at (0.0, 1.0) => (0.2419707245, -0.2419707245);
        {
            let mut sum = 0.0;
            for k in 0..200 {
                sum += (d - f64::from(k)).abs().powi(2) / 200.0;
            }
            sum
        }, at (0.0, 3.0) => (2.0 * (3.0 - 99.5), 2.0);
    }
}
