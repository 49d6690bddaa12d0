//! What holds for every loss: weights, dtypes, layouts, threads, NaN and refusals.

use ndarray::{Array1, Array2, ShapeBuilder, s};
use punchcut::prelude::*;
use punchcut::threads;
use punchcut_kernels::loss::{
    AnyLoss, HalfGamma, HalfMultinomial, HalfPoisson, HalfTweedie, Hinge, Huber, Pinball,
};

use crate::{all_losses, samples};

fn value_gradient(
    loss: &AnyLoss,
    batch: Batch<'_>,
    shape: (usize, usize),
) -> (Array1<f64>, Array2<f64>) {
    let (mut value, mut gradient) = (Array1::zeros(shape.0), Array2::zeros(shape));
    loss.value_gradient(batch, &mut value, &mut gradient).unwrap();
    (value, gradient)
}

#[test]
fn weights_multiply_and_sums_add_up() {
    for (loss, rows, classes) in all_losses()
        .iter()
        .flat_map(|loss| [(loss, 0, 2), (loss, 7, 2), (loss, 37, 5), (loss, 3001, 19)])
    {
        let (y, raw, weights) = samples(loss, rows, classes);
        let (value, gradient) = value_gradient(loss, Batch::new(&y, &raw), raw.dim());
        let weighted = value_gradient(loss, Batch::new(&y, &raw).weighted(&weights), raw.dim());
        let column = Array1::from(weights.clone());
        assert_eq!(weighted.0, value * &column, "{loss:?}");
        let expected = gradient * column.insert_axis(ndarray::Axis(1));
        assert!(
            weighted
                .1
                .iter()
                .zip(&expected)
                .all(|(got, want)| (got - want).abs() <= 1e-15 * want.abs()),
            "{loss:?}"
        );
        let sum = loss.sum(Batch::new(&y, &raw).weighted(&weights)).unwrap();
        assert!((sum - weighted.0.sum()).abs() <= 1e-13 * weighted.0.abs().sum(), "{loss:?}");
    }
}

#[test]
fn layout_and_dtype_change_nothing() {
    for (loss, rows) in all_losses().iter().flat_map(|loss| [(loss, 5), (loss, 1300)]) {
        let (y, raw, weights) = samples(loss, rows, 6);
        let plain = Batch::new(&y, &raw).weighted(&weights);
        let expected = value_gradient(loss, plain, raw.dim());

        let reversed: Array1<f32> = y.iter().rev().map(|&y| y as f32).collect();
        let fortran = Array2::from_shape_fn(raw.dim().f(), |index| raw[index]);
        let counts: Vec<i64> = weights.iter().map(|&weight| weight as i64).collect();
        let batch = Batch::new(reversed.slice(s![..;-1]), &fortran).weighted(&counts);
        let (mut spaced, mut narrow) =
            (Array1::<f64>::zeros(2 * rows), Array2::<f32>::zeros(raw.dim().f()));
        loss.value_gradient(batch, spaced.slice_mut(s![..;2]), &mut narrow).unwrap();
        assert_eq!(spaced.slice(s![..;2]), expected.0, "{loss:?}");
        assert!(spaced.slice(s![1..;2]).iter().all(|&gap| gap == 0.0));
        assert_eq!(narrow, expected.1.mapv(|slope| slope as f32), "{loss:?}");
        assert_eq!(loss.sum(batch), loss.sum(plain), "{loss:?}");
    }
}

#[test]
fn threads_change_no_bits() {
    for loss in [HalfPoisson.into(), AnyLoss::from(HalfMultinomial)] {
        let (y, raw, weights) = samples(&loss, 200_003, 3);
        let batch = Batch::new(&y, &raw).weighted(&weights);
        let results = [1, 2, 5].map(|count| {
            threads::with_count(Some(count), || {
                (loss.sum(batch).unwrap().to_bits(), value_gradient(&loss, batch, raw.dim()))
            })
        });
        assert!(results[0] == results[1] && results[0] == results[2], "{loss:?}");
    }
}

#[test]
fn nan_comes_out_unless_its_row_has_no_weight() {
    for (loss, rows, classes) in
        all_losses().iter().flat_map(|loss| [(loss, 3, 2), (loss, 40, 3), (loss, 40, 11)])
    {
        let (mut y, mut raw, _) = samples(loss, rows, classes);
        let last = raw.ncols() - 1;
        (y[0], raw[(1, 0)], raw[(2, last)]) = (f64::NAN, f64::NAN, f64::NAN);
        let (value, gradient) = value_gradient(loss, Batch::new(&y, &raw), raw.dim());
        let (mut again, mut hessian) =
            (Array2::<f64>::zeros(raw.dim()), Array2::<f64>::zeros(raw.dim()));
        loss.gradient_hessian(Batch::new(&y, &raw), &mut again, &mut hessian).unwrap();
        for row in 0..rows {
            let mut results =
                gradient.row(row).into_iter().chain(hessian.row(row)).chain([&value[row]]);
            assert!(results.all(|result| result.is_nan() == (row < 3)), "{loss:?}, row {row}");
        }
        let (value, gradient) = value_gradient(loss, Batch::new(&y, &raw).weighted(0.0), raw.dim());
        assert!(value.iter().chain(&gradient).all(|&result| result == 0.0), "{loss:?}");
    }
}

#[test]
fn an_overflowing_row_of_weight_zero_is_missing() {
    let mut gradient = [1.0];
    HalfPoisson.gradient(Batch::new(&[1.0], &[800.0]).weighted(&[0.0]), &mut gradient).unwrap();
    assert_eq!(gradient, [0.0]);
}

#[test]
fn a_label_that_is_no_class_gives_nan() {
    for classes in [3, 9] {
        let (value, gradient) = value_gradient(
            &HalfMultinomial.into(),
            Batch::new(&[-1.0, 0.5, 9.0], &Array2::<f64>::zeros((3, classes))),
            (3, classes),
        );
        assert!(value.iter().chain(&gradient).all(|result| result.is_nan()));
    }
}

#[test]
fn shapes_are_checked_before_anything_is_written() {
    let (y, mut first, mut short) = ([1.0; 3], [7.0; 3], [7.0; 2]);
    let message = |result: Result<(), punchcut::Error>| result.unwrap_err().to_string();
    assert_eq!(
        message(HalfPoisson.value(Batch::new(&y, &y[1..]), &mut first)),
        "`raw` is of shape (2,), but expected shape (3,), to match `y`"
    );
    assert!(
        message(HalfPoisson.value(Batch::new(&y, &y).weighted(&y[1..]), &mut first))
            .starts_with("`weights`")
    );
    assert!(
        message(HalfPoisson.value_gradient(Batch::new(&y, &y), &mut first, &mut short))
            .starts_with("`gradient`")
    );
    assert!(
        message(HalfPoisson.gradient_hessian(Batch::new(&y, &y), &mut first, &mut short))
            .starts_with("`hessian`")
    );
    assert!(
        message(HalfMultinomial.value(Batch::new(&y, &y), &mut first))
            .contains("at least 2 classes")
    );
    assert!(
        message(HalfMultinomial.probabilities(&Array2::<f64>::zeros((3, 2)), &mut first))
            .starts_with("`probabilities`")
    );
    assert_eq!((first, short), ([7.0; 3], [7.0; 2]));
}

#[test]
fn parameters_and_targets_are_checked() {
    assert_eq!(
        Huber::new(-1.0).unwrap_err().to_string(),
        "`delta` is -1, but expected delta > 0.0 for huber"
    );
    assert!(Pinball::new(1.0).is_err() && HalfTweedie::new(f64::NAN).is_err());
    assert!(AnyLoss::from_name("hubber", &[]).unwrap_err().to_string().contains("pinball, huber"));
    assert!(
        AnyLoss::from_name("huber", &[]).unwrap_err().to_string().contains("(delta) for huber")
    );
    assert_eq!(
        HalfGamma.check_targets(&[1.0, 0.0]).unwrap_err().to_string(),
        "`y[1]` is 0, but expected y > 0.0 for half_gamma"
    );
    assert!(
        HalfTweedie::new(0.0).unwrap().check_targets(&[-1.0]).is_ok()
            && HalfTweedie::new(1.5).unwrap().check_targets(&[-1.0]).is_err()
    );
    assert!(
        Hinge::new(1.0).unwrap().check_targets(&[0, 1]).is_err()
            && HalfMultinomial.check_targets(&[0.5]).is_err()
    );
    assert!(all_losses().iter().all(|loss| loss.check_targets(&[f64::NAN]).is_err()));
}

#[test]
fn each_kink_keeps_its_derivatives() {
    let kinks = [
        ("hinge", 1.0, (1.0, 1.0), (-1.0, 0.0)),
        ("hinge", 1.0, (-1.0, -1.0), (1.0, 0.0)),
        ("squared_hinge", 1.0, (-1.0, -1.0), (0.0, 0.0)),
        ("pinball", 0.25, (1.0, 1.0), (-0.25, 1.0)),
        ("huber", 1.0, (0.0, 1.0), (1.0, 1.0)),
        ("huber", 1.0, (0.0, -1.0), (-1.0, 1.0)),
        ("epsilon_insensitive", 1.0, (0.0, 1.0), (0.0, 0.0)),
        ("squared_epsilon_insensitive", 1.0, (0.0, 1.0), (0.0, 0.0)),
    ];
    for (name, parameter, (y, raw), expected) in kinks {
        let loss = AnyLoss::from_name(name, &[parameter]).unwrap();
        let (mut gradient, mut hessian) = ([7.0], [7.0]);
        loss.gradient_hessian(Batch::new(&[y], &[raw]), &mut gradient, &mut hessian).unwrap();
        assert_eq!((gradient[0], hessian[0]), expected, "{name}");
    }
}
