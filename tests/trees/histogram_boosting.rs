//! What only histogram boosting has.

use std::collections::BTreeSet;

use ndarray::{Array2, array};
use punchcut_kernels::boosting::{
    GradientBoostingRegressor, HistGradientBoostingRegressor, Interactions,
};
use punchcut_kernels::tree::{MaxFeatures, Tree};

use crate::data::{Data, assert_refused, column, mean_squared_error, path, sparse};

#[test]
fn with_a_bin_for_each_value_it_is_exact_boosting() {
    let data = Data::rough(1000, 0);
    let x = data.x.mapv(|x| (x * 30.0).round());
    let exact =
        GradientBoostingRegressor::params().n_estimators(10).max_depth(None).max_leaf_nodes(8);
    let exact = exact.min_samples_leaf(20).fit(&x, &data.y, None).unwrap();
    let binned = HistGradientBoostingRegressor::params().max_iter(10).max_leaf_nodes(8);
    let predictions = binned.fit(&x, &data.y, None).unwrap().predict(&x).unwrap();
    assert!(mean_squared_error(&predictions, &exact.predict(&x).unwrap().to_vec()) < 1e-20);
}

#[test]
fn categories_are_grouped_and_unseen_ones_are_missing() {
    let names = [-3.0, 0.5, 7.0, 1e6, 11.0, f64::NAN];
    let x = column(&names.repeat(50));
    let y = [1.0, 5.0, 1.0, 5.0, 1.0, 5.0].repeat(50);
    let params =
        HistGradientBoostingRegressor::params().max_iter(1).max_depth(1).learning_rate(1.0);
    let model = params.categorical_features([0]).fit(&x, &y, None).unwrap();
    assert_eq!(model.predict(&x).unwrap().to_vec(), y);
    assert_eq!(model.predict(&array![[8.0], [0.0], [f64::NAN]]).unwrap(), array![5.0, 5.0, 5.0]);
    assert_eq!(model.predict(&sparse(column(&[7.0, 0.0]).view())).unwrap(), array![1.0, 5.0]);
}

#[test]
fn held_out_rows_follow_categorical_splits() {
    let data = Data::rough(3000, 1);
    let params = HistGradientBoostingRegressor::params().categorical_features([1, 2]).max_iter(30);
    let model = params.early_stopping(true).fit(&data.x, &data.y, None).unwrap();
    assert!(model.trees().iter().any(|tree| !tree.category_sets().is_empty()));
    let recorded = 0.9 * model.train_loss()[30] + 0.1 * model.validation_loss()[30];
    let error = mean_squared_error(&model.predict(&data.x).unwrap(), &data.y);
    assert!((2.0 * recorded - error).abs() < 1e-12);
}

#[test]
fn interaction_constraints_hold() {
    let data = Data::smooth(1000, 2);
    let paths = |interactions| {
        let params = HistGradientBoostingRegressor::params()
            .max_iter(30)
            .learning_rate(0.5)
            .interaction_cst(interactions);
        let model = params.fit(&data.x, &data.y, None).unwrap();
        let features = |tree: &Tree, row: usize| -> BTreeSet<i32> {
            let nodes = path(tree, &data.x.row(row).to_vec()).into_iter();
            nodes.map(|node| tree.nodes()[node].feature).filter(|&feature| feature >= 0).collect()
        };
        let all =
            model.trees().iter().flat_map(|tree| (0..200).map(move |row| features(tree, row)));
        all.collect::<BTreeSet<_>>()
    };
    let longest = |interactions| paths(interactions).iter().map(BTreeSet::len).max().unwrap();
    assert_eq!([Interactions::None, Interactions::Pairwise].map(longest), [1, 2]);
    assert!(longest(Interactions::Any) > 2);
    let grouped = paths(Interactions::Groups(vec![vec![2, 1]]));
    assert!(grouped.contains(&[1, 2].into()));
    assert!(
        grouped.iter().all(|on| on.is_subset(&[1, 2].into()) || on.is_subset(&[0, 3, 4].into()))
    );
}

#[test]
fn l2_shrinks_leaves_and_features_can_be_drawn() {
    let params =
        HistGradientBoostingRegressor::params().max_iter(1).learning_rate(1.0).min_samples_leaf(1);
    let x = column(&[0.0, 0.0, 1.0, 1.0]);
    let model = params.l2_regularization(2.0).fit(&x, &[-4.0, -4.0, 4.0, 4.0], None).unwrap();
    assert_eq!(model.predict(&x).unwrap(), array![-2.0, -2.0, 2.0, 2.0]);
    let data = Data::smooth(300, 3);
    let params = HistGradientBoostingRegressor::params().max_iter(30).learning_rate(1e-3);
    let model =
        params.max_features(MaxFeatures::Fraction(0.2)).fit(&data.x, &data.y, None).unwrap();
    assert!(
        model.trees().iter().map(|tree| tree.nodes()[0].feature).collect::<BTreeSet<_>>().len() > 3
    );
}

#[test]
fn bad_input_is_refused() {
    let (x, y) = (Array2::from_shape_fn((300, 2), |(row, _)| row as f64), vec![0.0; 300]);
    let params = HistGradientBoostingRegressor::params;
    assert_refused(params().categorical_features([1]).fit(&x, &y, None), "300 categories");
    assert_refused(params().categorical_features([2]).fit(&x, &y, None), "features below 2");
    let groups = Interactions::Groups(vec![vec![0, 2]]);
    assert_refused(params().interaction_cst(groups).fit(&x, &y, None), "interaction_cst");
    assert_refused(params().max_bins(256).fit(&x, &y, None), "from 2 to 255");
    assert_refused(params().fit(&sparse(x.view()), &y, None), "a dense matrix");
    assert_refused(
        params().categorical_features([0]).monotonic_cst([1, 0]).fit(&x, &y, None),
        "categorical",
    );
}

#[test]
fn infinity_is_the_largest_value() {
    let values = [f64::NEG_INFINITY, 2.0, 5.0, f64::MAX, f64::INFINITY, f64::NAN];
    let x = Array2::from_shape_fn((120, 1), |(row, _)| values[row % 6]);
    let y: Vec<f64> = (0..120).map(|row| f64::from(row % 6)).collect();
    let params = HistGradientBoostingRegressor::params().learning_rate(1.0).min_samples_leaf(1);
    let model = params.fit(&x, &y, None).unwrap();
    // Few rows are walked down the trees, and many are swept.
    for rows in [6, 120] {
        let predictions = model.predict(x.slice(ndarray::s![..rows, ..])).unwrap();
        assert!(predictions.iter().zip(&y).all(|(found, y)| (found - y).abs() < 1e-9));
    }
    let finite = params.fit(x.slice(ndarray::s![1..3, ..]), &y[1..3], None).unwrap();
    assert_eq!(finite.predict(&array![[f64::INFINITY]]).unwrap(), array![2.0]);
    let narrow = model.predict(&array![[f32::NEG_INFINITY], [f32::INFINITY]]).unwrap();
    assert_eq!(narrow.mapv(f64::round), array![0.0, 4.0]);
}

#[test]
fn a_loss_with_tiny_hessians_takes_no_wild_step() {
    #[punchcut::loss]
    fn smooth_absolute(y: f64, raw: f64) -> f64 {
        (1.0 + (raw - y) * (raw - y)).sqrt()
    }
    let x = Array2::from_shape_fn((400, 1), |(row, _)| row as f64);
    let y: Vec<f64> = (0..400).map(|row| f64::from(row / 100) * 1000.0).collect();
    let binned = HistGradientBoostingRegressor::params().loss(SmoothAbsolute).fit(&x, &y, None);
    let exact = GradientBoostingRegressor::params().loss(SmoothAbsolute).fit(&x, &y, None);
    for predictions in [binned.unwrap().predict(&x), exact.unwrap().predict(&x)] {
        let error: f64 =
            predictions.unwrap().iter().zip(&y).map(|(found, y)| (found - y).abs()).sum();
        assert!(error / 400.0 < 20.0, "{error}");
    }
}
