//! A user's loss where its derivatives are limits, as compiled code.

use punchcut::prelude::*;

#[loss]
fn limits(y: f64, raw: f64) -> f64 {
    let d = raw - y;
    let guarded = if d == 0.0 { 1.0 } else { d.exp_m1() / d };
    guarded + d.hypot(0.0) + (d * d).sqrt() + d.cos().acos()
}

#[test]
fn they_are_taken_just_above_the_point() {
    let (mut gradient, mut hessian) = ([0.0_f64; 20], [0.0_f64; 20]);
    Limits.gradient_hessian(Batch::new(&[1.0; 20], 1.0), &mut gradient, &mut hessian).unwrap();
    assert_eq!(gradient, [3.5; 20]);
    assert!(hessian.iter().all(|hessian| (hessian - 1.0 / 3.0).abs() < 1e-15), "{hessian:?}");
}
