//! What boosting does with either kind of tree.

use punchcut::prelude::*;

/// Its hessian is negative for large residuals.
#[loss]
fn cauchy(y: f64, raw: f64) -> f64 {
    (raw - y).powi(2).ln_1p()
}

#[fused(K in [
    Exact { name = "exact", IS_BINNED = false },
    Binned { name = "binned", IS_BINNED = true },
])]
mod with {
    use punchcut::threads;
    use punchcut_kernels::boosting::{Boosted, BoostingOptions};
    use punchcut_kernels::loss::{AbsoluteError, Exponential, HalfPoisson, Hinge, Huber, Pinball};
    use punchcut_kernels::tree::{Classification, Params, Regression, Task};

    use crate::data::{Data, assert_refused, column, mean_squared_error, rises};

    fn params<T: Task>(rounds: usize) -> Params<T, BoostingOptions<{ K::IS_BINNED }>> {
        let params = Boosted::<T, { K::IS_BINNED }>::params();
        if K == Exact { params.n_estimators(rounds) } else { params.max_iter(rounds) }
    }

    #[test]
    fn a_row_of_weight_zero_is_missing() {
        let (x, y) = (column(&[0.0, 1.0, 2.0, 3.0, 4.0]), [0.0, 0.0, 0.0, 8.0, 100.0]);
        let params = params::<Regression>(1).learning_rate(1.0).min_samples_leaf(2);
        let model = params.fit(&x, &y, Some(&[1.0, 1.0, 1.0, 1.0, 0.0])).unwrap();
        assert_eq!(model.predict(&x).unwrap().to_vec()[..4], [0.0, 0.0, 4.0, 4.0]);
    }

    #[test]
    fn every_kind_of_loss_learns() {
        let (train, test, base) =
            (Data::smooth(1000, 0), Data::smooth(500, 1), params::<Regression>(80));
        let all = [
            base.clone(),
            base.clone().subsample(0.5),
            base.clone().adaptive_huber(0.9),
            base.clone().loss(HalfPoisson),
            base.clone().loss(AbsoluteError),
            base.clone().loss(Huber::new(0.1).unwrap()),
            base.loss(super::Cauchy),
        ];
        for params in all {
            let model = params.fit(&train.x, &train.y, Some(&train.weights)).unwrap();
            let error = mean_squared_error(&model.predict(&test.x).unwrap(), &test.y);
            assert!(error < 0.16, "{error} with {params:?}");
        }
    }

    #[test]
    fn leaves_are_refitted_to_a_quantile() {
        let data = Data::smooth(2000, 2);
        let params = params::<Regression>(60).loss(Pinball::new(0.9).unwrap());
        let predictions = params.fit(&data.x, &data.y, None).unwrap().predict(&data.x).unwrap();
        let below = predictions.iter().zip(&data.y).filter(|(top, y)| y <= top).count();
        assert!((1760..1840).contains(&below), "{below}");
    }

    #[test]
    fn classifiers_learn_and_give_probabilities() {
        let (train, test, base) =
            (Data::smooth(1000, 3), Data::smooth(500, 4), params::<Classification>(30));
        let hinge = base.clone().loss(Hinge::new(1.0).unwrap());
        let cases = [(base.clone(), 2), (base.clone(), 3), (base.loss(Exponential), 2), (hinge, 2)];
        for (case, (params, classes)) in cases.into_iter().enumerate() {
            let model = params.fit(&train.x, &train.classes(classes), None).unwrap();
            let predicted = model.predict(&test.x).unwrap();
            assert!(
                predicted.iter().zip(test.classes(classes)).filter(|(a, b)| *a == b).count() > 400
            );
            if case == 3 {
                assert_refused(model.predict_proba(&test.x), "gives probabilities");
                continue;
            }
            for (shares, class) in
                model.predict_proba(&test.x).unwrap().rows().into_iter().zip(predicted)
            {
                assert!((shares.sum() - 1.0).abs() < 1e-12);
                assert!(shares.iter().all(|&share| share <= shares[class as usize]));
            }
        }
    }

    #[test]
    fn threads_change_no_bit() {
        let data = Data::rough(40_000, 5);
        for params in
            [params::<Regression>(3), params(2).loss(Huber::new(0.1).unwrap()).subsample(0.8)]
        {
            let fit = |count| {
                threads::with_count(Some(count), || {
                    params.fit(&data.x, &data.y, Some(&data.weights)).unwrap()
                })
            };
            assert!(fit(1) == fit(3));
        }
    }

    #[test]
    fn stages_and_warm_starts_agree_with_whole_fits() {
        let data = Data::rough(500, 6);
        let (y, of) = (data.classes(3), |rounds| params::<Classification>(rounds).subsample(0.7));
        let (short, long) =
            (of(3).fit(&data.x, &y, None).unwrap(), of(6).fit(&data.x, &y, None).unwrap());
        assert!(long == of(6).resume(Some(&short), &data.x, &y, None).unwrap());
        let stages: Vec<_> = long.staged_decision_function(&data.x).unwrap().collect();
        assert_eq!((stages.len(), &stages[2]), (6, &short.decision_function(&data.x).unwrap()));
        assert_eq!(
            &stages[4] + &long.round(5, &data.x).unwrap(),
            long.decision_function(&data.x).unwrap()
        );
        assert_refused(of(2).resume(Some(&short), &data.x, &y, None), "at least 3");
    }

    #[test]
    fn early_stopping_ends_the_fit() {
        let data = Data::smooth(600, 7);
        let params =
            params::<Regression>(2000).learning_rate(0.5).early_stopping(true).n_iter_no_change(5);
        let model = params.fit(&data.x, &data.y, None).unwrap();
        assert!((6..200).contains(&model.n_iter()));
        assert_eq!(model.validation_loss().len(), model.n_iter() + 1);
        assert_eq!(model.trees()[0].nodes()[0].n_node_samples, 540);
        assert!(model.train_loss().iter().rev().is_sorted());
    }

    #[test]
    fn monotonic_constraints_survive_refits() {
        let (data, base) =
            (Data::rough(800, 8), params::<Regression>(30).monotonic_cst([1, 0, 0, 0, 0]));
        for params in [base.clone(), base.clone().loss(HalfPoisson), base.loss(AbsoluteError)] {
            let model = params.fit(&data.x, &data.y, None).unwrap();
            assert!(rises(&data.x, |x| model.predict(x).unwrap().to_vec()));
            assert!(model.feature_importances()[0] > 0.5);
        }
    }

    #[test]
    fn the_scale_of_the_targets_does_not_matter() {
        let (data, scale) = (Data::smooth(400, 9), 2.0_f64.powi(-80));
        let tiny: Vec<f64> = data.y.iter().map(|y| y * scale).collect();
        let predict =
            |y| params::<Regression>(5).fit(&data.x, y, None).unwrap().predict(&data.x).unwrap();
        assert_eq!(predict(&data.y) * scale, predict(&tiny));
    }

    #[test]
    fn bad_input_is_refused() {
        let (x, regressor) = (column(&[0.0, 1.0, 2.0]), || params::<Regression>(2));
        assert_refused(
            regressor().loss(HalfPoisson).fit(&x, &[1.0, -1.0, 1.0], None),
            "`y[1]` is -1",
        );
        assert_refused(
            regressor().learning_rate(f64::NAN).fit(&x, &[1.0; 3], None),
            "learning_rate",
        );
        assert_refused(regressor().fit(&x, &ndarray::Array2::zeros((3, 2)), None), "2 columns");
        let classifier = || params::<Classification>(2);
        assert_refused(classifier().fit(&x, &[0, 0, 0], None), "two classes");
        assert_refused(classifier().loss(Exponential).fit(&x, &[0, 1, 2], None), "for 3 classes");
        let wild = regressor().learning_rate(1e308).min_samples_leaf(1);
        assert_refused(wild.fit(&x, &[0.0, 10.0, 90.0], None), "diverged");
    }
}
