//! SGD against a plain loop, and against itself on other layouts.

use ndarray::{Array1, Array2, Axis, aview1, s};
use punchcut::prelude::*;
use punchcut::threads;
use punchcut_kernels::linear::{
    Convergence, LearningRate, Params, Penalty, Perceptron, SgdClassifier, SgdLoss, SgdOptions,
    SgdRegressor,
};
use punchcut_kernels::loss::{AnyLoss, Huber, Pinball};

use crate::data::{Data, assert_close, assert_refused, csr, data};

fn in_order(eta: f64, alpha: f64, ratio: f64) -> Params<SgdOptions<false>> {
    let params = SgdRegressor::params().learning_rate(LearningRate::Constant).eta0(eta);
    params.alpha(alpha).penalty(Penalty::ElasticNet(ratio)).shuffle(false).epochs(2)
}

/// The last and the mean coefficients of [`in_order`], with no laziness.
fn plain(data: &Data, eta: f64, alpha: f64, ratio: f64, first_averaged: usize) -> [Array2<f64>; 2] {
    let mut w = Array1::<f64>::zeros(data.x.ncols());
    let (mut paid, mut sum, mut intercept, mut due) = (w.clone(), w.clone(), 0.0, 0.0);
    let steps = 2 * data.y.len();
    for step in 1..=steps {
        let (x, y) = (data.x.row((step - 1) % data.y.len()), data.y[(step - 1) % data.y.len()]);
        let update = eta * (y - w.dot(&x) - intercept);
        w = w * (1.0 - eta * alpha * (1.0 - ratio)).max(0.0) + &x * update;
        intercept += update;
        due += eta * alpha * ratio;
        for (w, paid) in w.iter_mut().zip(&mut paid).filter(|(w, _)| **w != 0.0) {
            let change = -w.signum() * (due + w.signum() * *paid).min(w.abs());
            (*w, *paid) = (*w + change, *paid + change);
        }
        if step >= first_averaged {
            sum += &w;
        }
    }
    [w, sum / (steps + 1 - first_averaged) as f64].map(|coef| coef.insert_axis(Axis(0)))
}

#[test]
fn every_layout_follows_the_plain_loop() {
    let penalties = [(0.01, 0.0), (0.02, 1.0), (0.05, 0.5), (2.0, 0.02), (40.0, 0.001)];
    for (seed, (alpha, ratio)) in (0..).zip(penalties) {
        let data = data(400, 19, seed);
        let [last, mean] = plain(&data, 0.03, alpha, ratio, 50);
        let params = in_order(0.03, alpha, ratio);
        for (params, expected) in [(params.clone(), last), (params.average(50), mean)] {
            let fits = [
                params.fit(&data.x, &data.y, None),
                params.fit(data.x.t().as_standard_layout().t(), &data.y, None),
                params.fit(&csr::<i32>(&data.x), &data.y, None),
                params.fit(&csr::<i64>(&data.x).to_csc(), &data.y, None),
            ];
            for model in fits {
                assert_close(model.unwrap().coef(), expected.view(), 1e-9);
            }
        }
    }
}

#[test]
fn the_average_holds_in_f32() {
    let data = data(2000, 10, 0);
    let [_, expected] = plain(&data, 0.01, 1.0, 0.0, 1);
    let model = in_order(0.01, 1.0, 0.0).average(1).fit(&data.x.mapv(|x| x as f32), &data.y, None);
    assert_close(model.unwrap().coef(), expected.view(), 1e-4 * expected[[0, 0]].abs());
}

#[test]
fn dense_and_sparse_fits_stop_at_one_epoch_on_any_threads() {
    let Data { x, classes, .. } = data(3000, 40, 1);
    for params in [
        SgdClassifier::params().alpha(0.01),
        Perceptron::params().early_stopping(true).validation_fraction(0.2),
    ] {
        let fit =
            |count| threads::with_count(Some(count), || params.fit(&x, &classes, None).unwrap());
        let (dense, sparse) = (fit(1), params.fit(&csr::<u64>(&x), &classes, None).unwrap());
        assert_eq!(dense, fit(3));
        assert_eq!((dense.n_iter(), dense.convergence()), (sparse.n_iter(), Convergence::Reached));
        assert_close(dense.coef(), sparse.coef(), 1e-9);
    }
}

#[test]
fn a_row_of_weight_0_is_missing() {
    let Data { x, y, .. } = data(100, 5, 2);
    let weights: Vec<f64> = (0..100).map(|row| f64::from(row >= 30)).collect();
    let params = SgdRegressor::params();
    let without = params.fit(x.slice(s![30.., ..]), &y[30..], None).unwrap();
    assert_eq!(params.fit(&x, &y, Some(&weights)).unwrap(), without);
    assert_close(
        params.fit(csr::<u32>(&x).slice_outer(30..), &y[30..], None).unwrap().coef(),
        without.coef(),
        1e-12,
    );
}

#[loss]
fn own_huber(y: f64, raw: f64) -> f64 {
    let d = (raw - y).abs();
    if d < 0.5 { 0.5 * d * d } else { 0.5 * d - 0.125 }
}

#[test]
fn a_loss_fits_alike_in_each_of_its_forms() {
    let (Data { x, y, .. }, huber) = (data(200, 5, 3), Huber::new(0.5).unwrap());
    let fit = |loss: SgdLoss| SgdRegressor::params().loss(loss).fit(&x, &y, None).unwrap();
    for loss in [OwnHuber.into(), AnyLoss::from(huber).into(), SgdLoss::from_batch(huber)] {
        assert_close(fit(loss).coef(), fit(huber.into()).coef(), 1e-12);
    }
}

#[test]
fn divergence_says_what_to_change() {
    let Data { x, y, .. } = data(200, 5, 4);
    assert_refused(
        SgdRegressor::params().fit(&x.mapv(|x| 1e30 * x as f32), &y, None),
        "scale the features",
    );
    assert_refused(SgdRegressor::params().fit(&(&x * 1e3), &y, None), "lower `eta0`");
    // Near the limit a fit may recover, or end blown up without having clipped a gradient.
    for (scale, epochs) in [12.0, 20.0, 30.0, 60.0].into_iter().flat_map(|of| [(of, 2), (of, 50)]) {
        let x = &x * scale;
        match SgdRegressor::params().epochs(epochs).fit(&x, &y, None) {
            Ok(model) => {
                let missed = (model.predict(&x).unwrap() - aview1(&y)).abs().sum();
                assert!(missed <= 2.0 * aview1(&y).abs().sum(), "{scale}, {epochs}");
            }
            refused => assert_refused(refused, "diverged"),
        }
    }
    let batch = SgdRegressor::params().partial_fit(None, &(&x * 100.0), &y, None);
    assert_refused(batch, "far worse than zeros");
}

#[test]
fn a_poor_but_stable_fit_is_not_taken_for_divergence() {
    let Data { x, y, classes, .. } = data(200, 5, 5);
    let noise: Vec<f64> = (0..200).map(|row| f64::from(row % 7) - 3.0).collect();
    assert!(SgdRegressor::params().fit(&x, &noise, None).is_ok());
    let high = SgdRegressor::params().loss(Pinball::new(0.99).unwrap()).eta0(0.5);
    assert!(high.fit(&x, &noise, None).is_ok());
    assert!(SgdRegressor::params().eta0(1e-9).fit(&x, &y, None).is_ok());
    assert!(SgdClassifier::params().fit(&(&x * 1e6), &classes, None).is_ok());
    let squared =
        SgdClassifier::params().loss(punchcut_kernels::loss::SquaredHinge::new(1.0).unwrap());
    assert!(squared.fit(&x, &classes, None).is_ok());
}
