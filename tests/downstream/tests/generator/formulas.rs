//! Formulas against their scalar functions, and derivatives against differences.

use punchcut::loss::Link;
use punchcut::prelude::*;

const SCALE: f64 = 0.75;

#[loss]
fn smooth(y: f64, raw: f64, p: f64) -> f64 {
    let x = raw * SCALE + y;
    let exponentials = x.exp() + (-x).exp_m1() * x.tanh() + softplus(x) * x.sigmoid() + x.exp2();
    let logarithms = x.ln() * x.ln_1p() + x.log2() - f64::log10(x);
    let powers = x.sqrt()
        + x.cbrt()
        + x.powi(-3)
        + x.powf(p)
        + p.powf(x)
        + x.powf(x)
        + x.recip() / (1.0 + x * x);
    exponentials + logarithms + powers + x.mul_add(x, raw) * std::f64::consts::PI
}

#[loss]
fn trigonometric(y: f64, raw: f64) -> f64 {
    let x = raw / 4.0;
    x.sin() * x.cos()
        + x.tan()
        + x.asin() * x.acos()
        + x.atan()
        + y.atan2(x)
        + x.atan2(y)
        + x.sinh() * x.cosh()
        + x.hypot(y)
}

#[loss]
fn piecewise(y: f64, raw: f64, p: f64) -> f64 {
    let (low, high) = if raw < y || p.is_nan() { (raw, y) } else { (y, raw * raw) };
    let pieces = low.min(1.0) * high.max(raw)
        + raw.clamp(0.5, p) * (y - raw).abs()
        + (raw * raw).copysign(y - 1.0);
    let steps = raw.floor() + raw.ceil() + raw.round() + raw.trunc() + (raw - y).signum();
    if p > 2.0 && raw.is_finite() {
        pieces * steps
    } else if p != 1.0 {
        pieces + steps
    } else {
        steps
    }
}

fn check(loss: impl ScalarLoss, scalar: impl Fn(f64, f64) -> f64) {
    let (y, raw): (Vec<f64>, Vec<f64>) =
        (0..70).map(|i| (0.213 + f64::from(i % 7) * 0.3, 0.117 + f64::from(i) * 0.0371)).unzip();
    let [mut value, mut gradient, mut hessian] = [(); 3].map(|()| vec![0.0; y.len()]);
    loss.value(Batch::new(&y, &raw), &mut value).unwrap();
    loss.gradient_hessian(Batch::new(&y, &raw), &mut gradient, &mut hessian).unwrap();
    for (row, (&y, &raw)) in y.iter().zip(&raw).enumerate() {
        let slope =
            |function: &dyn Fn(f64) -> f64| (function(raw + 1e-6) - function(raw - 1e-6)) / 2e-6;
        let expected =
            [scalar(y, raw), slope(&|raw| scalar(y, raw)), slope(&|raw| loss.gradient_at(y, raw))];
        for ((got, want), tolerance) in [value[row], gradient[row], hessian[row]]
            .into_iter()
            .zip(expected)
            .zip([1e-14, 1e-7, 1e-7])
        {
            assert!(
                (got - want).abs() <= tolerance * (1.0 + want.abs()),
                "{loss:?} at ({y}, {raw}): {got}, not {want}"
            );
        }
    }
}

#[test]
fn every_method_has_the_right_value_and_derivatives() {
    check(Smooth::new(1.7).unwrap(), |y, raw| smooth(y, raw, 1.7));
    check(Trigonometric, trigonometric);
    for p in [1.0, 1.5, 3.0] {
        check(Piecewise::new(p).unwrap(), |y, raw| piecewise(y, raw, p));
    }
}

#[test]
fn a_spelled_out_derivative_holds_in_its_block() {
    #[loss]
    fn marked(y: f64, raw: f64) -> f64 {
        hessian!(7.0);
        if raw > y {
            gradient!(5.0);
            raw
        } else {
            raw * raw
        }
    }
    assert_eq!(
        [1.0, -1.0].map(|raw| Marked.gradient_hessian_at(0.0, raw)),
        [(5.0, 7.0), (-2.0, 7.0)]
    );
    assert!(Marked.info().has_constant_hessian && Marked.info().link == Link::Identity);
}

#[test]
fn a_formula_treats_nan_as_its_rust_does() {
    #[vectorize]
    fn choose(c: f64, a: f64, b: f64) -> (f64, f64, f64, f64) {
        (if c > 0.0 { a } else { b }, a.max(b) + b.min(c), a.signum() * c.exp(), b.clamp(0.0, 1.0))
    }
    let values = [f64::NAN, 0.0, 2.0, f64::NEG_INFINITY];
    let [c, a, b] =
        [1, 4, 16].map(|step| (0..64).map(|at| values[at / step % 4]).collect::<Vec<_>>());
    let [mut first, mut second, mut third, mut fourth] = [[0.0_f64; 64]; 4];
    choose::map(&c, &a, &b, (&mut first, &mut second, &mut third, &mut fourth)).unwrap();
    for at in 0..64 {
        let (got, want) =
            ((first[at], second[at], third[at], fourth[at]), choose(c[at], a[at], b[at]));
        assert_eq!(format!("{got:.9?}"), format!("{want:.9?}"));
    }
}

#[test]
fn a_loss_passes_nan_on_unless_it_asks_for_it() {
    #[loss]
    fn step(y: f64, raw: f64) -> f64 {
        if raw > 0.0 { 1.0 } else { (raw * y).max(-1.0).sqrt().max(0.5) }
    }
    #[loss]
    fn skipping(y: f64, raw: f64) -> f64 {
        if y.is_nan() { 0.0 } else { raw - y }
    }
    let (y, raw, mut out) = ([f64::NAN, 2.0, 1.0], [1.0, f64::NAN, -3.0], [0.0_f64; 3]);
    Step.value(Batch::new(&y, &raw), &mut out).unwrap();
    let scalars = [0, 1, 2].map(|at| step(y[at], raw[at]));
    assert_eq!(format!("{out:?} {scalars:?}"), "[NaN, NaN, 0.5] [NaN, NaN, 0.5]");
    Step.gradient(Batch::new(&y, &raw), &mut out).unwrap();
    assert_eq!(format!("{out:?}"), "[NaN, NaN, 0.0]");
    Skipping.value(Batch::new(&y, &raw), &mut out).unwrap();
    assert_eq!(format!("{out:?} {}", skipping(y[0], raw[0])), "[0.0, NaN, -4.0] 0");
}

#[test]
fn arrays_of_any_dtype_layout_and_size() {
    let x =
        ndarray::Array2::from_shape_fn((700, 301), |(row, column)| (row * column % 1000) as i32);
    let mut out = ndarray::Array2::<f64>::zeros((301, 700));
    downstream::energy::map(x.t(), 0.0, x.t(), 1.0, &mut out).unwrap();
    assert_eq!(out, x.t().mapv(|x| downstream::energy(x.into(), 0.0, x.into(), 1.0)));
    let sum = downstream::energy::sum(&x, 0.0, &x, 1.0).unwrap();
    assert!((sum / out.sum() - 1.0).abs() < 1e-12);
    assert_eq!(downstream::energy::sum(0.1, 0.0, 0.0, 0.0), Ok(0.1));

    let mut short = [7.0; 2];
    let error =
        downstream::energy::map(&[1.0; 2], &[1.0; 2], &[1.0; 3], 0.0, &mut short).unwrap_err();
    assert_eq!(
        (error.to_string().as_str(), short),
        ("`pz` is of shape (3,), but expected shape (2,), to match `px`", [7.0; 2])
    );
}

#[test]
fn a_formulas_names_do_not_meet_generated_ones() {
    #[loss]
    fn named(x1: f64, x0: f64, t1: f64, user: f64, values: f64) -> f64 {
        let c0 = (x0 - x1) * (t1 + user);
        c0 * c0 * values
    }
    #[vectorize]
    fn add(out: f64, inputs: f64) -> f64 {
        out + inputs
    }
    assert_eq!(Named::new(1.0, 2.0, 0.5).unwrap().value_gradient_at(1.0, 2.0), (4.5, 9.0));
    assert_eq!(add::sum(&[1.0], &[2.0]), Ok(3.0));
}
