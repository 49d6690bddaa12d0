//! Forests.

use punchcut::threads;
use punchcut_kernels::forest::*;
use punchcut_kernels::tree::{DecisionTreeRegressor, MaxFeatures};

use crate::data::{Data, assert_refused, column, mean_squared_error, sparse};

#[test]
fn forests_beat_one_tree() {
    let (train, test) = (Data::smooth(1500, 0), Data::smooth(1000, 1));
    let error = |predictions: Result<ndarray::Array1<f64>, _>| {
        mean_squared_error(
            &predictions.unwrap_or_else(|e: punchcut_kernels::Error| panic!("{e}")),
            &test.y,
        )
    };
    let alone = error(
        DecisionTreeRegressor::params().fit(&train.x, &train.y, None).unwrap().predict(&test.x),
    );
    let random = RandomForestRegressor::params().n_estimators(20);
    for params in [random.clone(), random.max_bins(64)] {
        assert!(
            error(params.fit(&train.x, &train.y, None).unwrap().predict(&test.x)) < 0.6 * alone
        );
    }
    let extra =
        ExtraTreesRegressor::params().n_estimators(20).fit(&train.x, &train.y, None).unwrap();
    assert!(error(extra.predict(&test.x)) < 0.6 * alone);
    assert!(extra.feature_importances()[0] > 0.8);
}

#[test]
fn threads_sparsity_and_warm_starts_change_nothing() {
    let data = Data::rough(900, 2);
    let (y, weights) = (data.classes(3), Some(&data.weights[..]));
    let params = RandomForestClassifier::params().n_estimators(7).max_samples(0.8).random_state(5);
    let one = threads::with_count(Some(1), || params.fit(&data.x, &y, weights).unwrap());
    let three =
        threads::with_count(Some(3), || params.fit(&sparse(data.x.view()), &y, weights).unwrap());
    let begun = params.clone().n_estimators(3).fit(&data.x, &y, weights).unwrap();
    assert!(one == three && one == params.resume(Some(&begun), &data.x, &y, weights).unwrap());
    assert!(one != params.clone().random_state(6).fit(&data.x, &y, weights).unwrap());
    assert_refused(params.resume(Some(&begun), &data.x, &data.classes(2), None), "earlier fit");
}

#[test]
fn sorting_once_and_sorting_in_each_node_give_the_same_forest() {
    let (data, params) = (Data::rough(3000, 6), RandomForestRegressor::params().n_estimators(3));
    let params = params.max_features(MaxFeatures::Count(1));
    let fit =
        |count| threads::with_count(Some(count), || params.fit(&data.x, &data.y, None).unwrap());
    assert!(fit(1) == fit(3));
}

#[test]
fn the_out_of_bag_score_is_near_the_held_out_one() {
    let (train, test) = (Data::smooth(2000, 3), Data::smooth(2000, 4));
    let params = RandomForestClassifier::params().n_estimators(30).oob_score(true);
    let forest = params.fit(&train.x, &train.classes(3), None).unwrap();
    let right = forest
        .predict(&test.x)
        .unwrap()
        .iter()
        .zip(test.classes(3))
        .filter(|(a, b)| *a == b)
        .count();
    assert!((forest.out_of_bag().unwrap().score - right as f64 / 2000.0).abs() < 0.03);
    let params = RandomForestRegressor::params().n_estimators(2).oob_score(true);
    let forest = params.fit(&train.x, &train.y, None).unwrap();
    let estimate = forest.out_of_bag().unwrap();
    assert!(
        (0.85..0.98).contains(&estimate.score) && estimate.predictions.iter().any(|y| y.is_nan())
    );
    assert_refused(params.bootstrap(false).fit(&train.x, &train.y, None), "`bootstrap`");
}

#[test]
fn a_bin_for_each_value_gives_the_exact_partition() {
    let data = Data::rough(600, 5);
    let rough = data.x.mapv(|x| (x * 20.0).round());
    let complete = rough.mapv(|x| if x.is_nan() { 3.0 } else { x });
    let params = RandomForestRegressor::params()
        .n_estimators(3)
        .bootstrap(false)
        .max_features(MaxFeatures::Sqrt);
    let limited = params.clone().min_samples_leaf(40).monotonic_cst([1, 0, -1, 0, 0]);
    for (x, params) in [(&rough, params.clone()), (&complete, params), (&complete, limited)] {
        let exact = params.fit(x, &data.y, Some(&data.weights)).unwrap();
        let binned = params.max_bins(255).fit(x, &data.y, Some(&data.weights)).unwrap();
        let present = (0..600).filter(|&row| data.weights[row] > 0.0).collect::<Vec<_>>();
        let x = x.select(ndarray::Axis(0), &present);
        assert_eq!(exact.apply(&x).unwrap(), binned.apply(&x).unwrap());
    }
}

#[test]
fn each_subsample_can_be_balanced() {
    let y: Vec<u32> = (0..100).map(|row| u32::from(row < 20)).collect();
    let params = RandomForestClassifier::params().n_estimators(3).balanced_subsample(true);
    let forest = params.fit(&column(&[0.0; 100]), &y, None).unwrap();
    assert!(forest.trees().iter().all(|tree| (tree.values()[(0, 1)] - 0.5).abs() < 1e-12));
}
