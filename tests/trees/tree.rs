//! The limits, constraints, pruning, export and errors of one tree.

use std::ops::ControlFlow;

use ndarray::{Array2, array};
use punchcut_kernels::Error;
use punchcut_kernels::model::{ClassWeight, Monitor, Saved};
use punchcut_kernels::tree::*;

use crate::data::{Data, assert_refused, column, path, rises};

#[test]
fn limits_hold() {
    let data = Data::rough(1000, 0);
    let fit = |params: Params<Regression, TreeOptions>| {
        params.fit(&data.x, &data.y, Some(&data.weights)).unwrap().tree().clone()
    };
    let params = DecisionTreeRegressor::params;
    assert_eq!(fit(params().max_depth(4)).depth(), 4);
    assert_eq!(fit(params().max_leaf_nodes(13)).n_leaves(), 13);
    assert!(
        fit(params().min_samples_leaf(0.02)).nodes().iter().all(|node| node.n_node_samples >= 18)
    );
    let is_leaf = |node: &Node| node.children().is_none();
    let tree = fit(params().min_samples_split(50));
    assert!(tree.nodes().iter().all(|node| is_leaf(node) || node.n_node_samples >= 50));
    let total = tree.nodes()[0].weighted_n_node_samples;
    for criterion in [AnyCriterion::SquaredError, AnyCriterion::AbsoluteError] {
        let tree = fit(params().criterion(criterion).min_weight_fraction_leaf(0.05));
        assert!(tree.n_leaves() > 9);
        assert!(tree.nodes().iter().all(|node| node.weighted_n_node_samples >= 0.05 * total));
    }
    let tree = fit(params().min_impurity_decrease(0.01));
    assert!(
        tree.n_leaves() > 2 && tree.nodes().iter().all(|n| is_leaf(n) || n.gain >= 0.01 * total)
    );
}

#[test]
fn small_and_large_trees_route_rows_as_their_nodes_say() {
    let (data, fresh) = (Data::rough(700, 1), Data::rough(333, 2).x);
    for leaves in [2, 31, 64, 65, 500] {
        let params = DecisionTreeRegressor::params().max_leaf_nodes(leaves);
        let model = params.fit(&data.x, &data.y, None).unwrap();
        // Rows on a threshold, as `f32`, fall on either side of it.
        let mut x = fresh.clone();
        let splits = model.tree().nodes().iter().filter(|node| node.feature >= 0);
        for (mut row, node) in x.rows_mut().into_iter().zip(splits) {
            row[node.feature as usize] = node.threshold.min(9.0);
        }
        let leaf =
            |x: &Array2<f64>, row| *path(model.tree(), &x.row(row).to_vec()).last().unwrap() as u32;
        let plain = |x: &Array2<f64>| (0..x.nrows()).map(|row| leaf(x, row)).collect::<Vec<_>>();
        let narrow = x.mapv(|x| x as f32);
        assert_eq!(model.apply(&x).unwrap().to_vec(), plain(&x));
        assert_eq!(model.apply(&narrow).unwrap().to_vec(), plain(&narrow.mapv(f64::from)));
        assert_eq!(model.predict(&Array2::<f64>::zeros((0, 5))).unwrap().len(), 0);
    }
}

#[test]
fn monotonic_constraints_hold() {
    let (data, up) = (Data::rough(800, 3), [1, 0, 0, 0, 0]);
    for criterion in [AnyCriterion::SquaredError, AbsoluteError.into(), Poisson.into()] {
        let params = DecisionTreeRegressor::params().criterion(criterion);
        let free = params.fit(&data.x, &data.y, None).unwrap();
        assert!(!rises(&data.x, |x| free.predict(x).unwrap().to_vec()));
        let model = params.monotonic_cst(up).fit(&data.x, &data.y, None).unwrap();
        assert!(rises(&data.x, |x| model.predict(x).unwrap().to_vec()));
        assert!(model.feature_importances()[0] > 0.5);
    }
    let flipped: Vec<u32> = data.classes(2).iter().map(|class| 1 - class).collect();
    for criterion in [AnyCriterion::Gini, AnyCriterion::Entropy] {
        let params = DecisionTreeClassifier::params().criterion(criterion);
        let model =
            params.monotonic_cst(up.map(|sign| -sign)).fit(&data.x, &flipped, None).unwrap();
        assert!(rises(&data.x, |x| model.predict_proba(x).unwrap().column(0).to_vec()));
        assert!(model.feature_importances()[0] > 0.5);
    }
}

#[test]
fn pruning_follows_its_path() {
    let data = Data::smooth(150, 4);
    let fit = |alpha| DecisionTreeRegressor::params().ccp_alpha(alpha).fit(&data.x, &data.y, None);
    let path = fit(0.0).unwrap().tree().pruning_path();
    assert!(path.ccp_alphas.is_sorted());
    for (alpha, impurity) in path.ccp_alphas.iter().zip(&path.impurities) {
        let predictions = fit(*alpha).unwrap().predict(&data.x).unwrap();
        assert!((crate::data::mean_squared_error(&predictions, &data.y) - impurity).abs() < 1e-12);
    }
    assert_eq!(fit(*path.ccp_alphas.last().unwrap()).unwrap().tree().n_leaves(), 1);
}

#[test]
fn class_weights_multiply_sample_weights() {
    let (x, y) = (column(&[0.0; 4]), [0, 0, 0, 1]);
    let share = |weights| {
        let params = DecisionTreeClassifier::params().class_weight(weights);
        params.fit(&x, &y, Some(&[1.0, 1.0, 2.0, 1.0])).unwrap().tree().values()[(0, 1)]
    };
    assert_eq!(share(ClassWeight::Uniform), 0.2);
    assert_eq!(share(ClassWeight::Balanced), 0.5);
    assert_eq!(share(ClassWeight::Given(vec![1.0, 12.0])), 0.75);
}

/// Alternating classes make each split peel one row off.
fn fit_predict_save_and_drop_a_chain(levels: usize) {
    let x = Array2::from_shape_fn((levels + 1, 1), |(row, _)| row as f32);
    let y: Vec<u32> = (0..=levels as u32).map(|row| row % 2).collect();
    let work = move || {
        let model = DecisionTreeClassifier::params().ccp_alpha(1e-12).fit(&x, &y, None).unwrap();
        let model = DecisionTreeClassifier::from_bytes(&model.to_bytes()).unwrap();
        assert_eq!(model.tree().depth(), levels);
        assert_eq!(
            model.predict(x.slice(ndarray::s![levels - 1.., ..])).unwrap().to_vec(),
            y[levels - 1..]
        );
        assert_eq!(model.tree().pruning_path().impurities[0], 0.0);
    };
    // A frame for each level would not fit in this stack.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(256 << 10);
    pool.build().unwrap().install(work);
}

#[test]
fn a_deep_tree_needs_no_recursion() {
    // The fit is quadratic in the depth.
    fit_predict_save_and_drop_a_chain(if cfg!(debug_assertions) { 10_000 } else { 100_000 });
}

#[test]
fn exports_keep_names_as_text() {
    let model =
        DecisionTreeClassifier::params().fit(&column(&[1.0, 2.0, 8.0]), &[0, 0, 1], None).unwrap();
    let (features, classes) = (["a\"\\&b".to_owned()], ["no".to_owned(), "yes".to_owned()]);
    let export =
        Export { feature_names: Some(&features), class_names: Some(&classes), ..Export::default() };
    assert_eq!(
        export.text(model.tree()).unwrap(),
        "|--- a\"\\&b <= 5.0\n|   |--- class: no\n|--- a\"\\&b >  5.0\n|   |--- class: yes\n"
    );
    let dot = export.graphviz(model.tree()).unwrap();
    assert!(dot.contains(r#"0 [label="a\"\\&amp;b <= 5.0\nimpurity: 0.4444\nsamples: 3"#), "{dot}");
    assert!(dot.contains("0 -> 2"));
    assert_refused(
        Export { feature_names: Some(&classes), ..export }.text(model.tree()),
        "1 names",
    );
}

#[test]
fn bad_input_is_refused() {
    let (x, y, params) = (column(&[0.0, 1.0]), [0.0, 1.0], DecisionTreeRegressor::params);
    assert_refused(params().fit(&column(&[0.0, f64::INFINITY]), &y, None), "`x[1, 0]` is inf");
    assert_refused(params().fit(&x, &[0.0, f64::NAN], None), "`y[1]` is NaN");
    assert_refused(params().fit(&x, &[0.0], None), "2 rows");
    assert_refused(params().fit(&x, &y, Some(&[1.0, -1.0])), "sample_weight[1]");
    assert_refused(params().max_depth(0).fit(&x, &y, None), "max_depth");
    assert_refused(params().min_samples_leaf(1.5).fit(&x, &y, None), "min_samples_leaf");
    assert_refused(params().monotonic_cst([2]).fit(&x, &y, None), "monotonic_cst");
    assert_refused(params().criterion(Gini).fit(&x, &y, None), "one for numbers");
    assert_refused(params().criterion(Poisson).fit(&x, &[1.0, -1.0], None), "`y[1]` is -1");
    assert_refused(params().criterion(Poisson).fit(&x, &[0.0, 0.0], None), "positive sum");
    assert_refused(DecisionTreeClassifier::params().fit(&x, &[0, u32::MAX], None), "class indices");
    assert_refused(params().fit(&x, &y, None).unwrap().predict(&array![[0.0, 1.0]]), "1 columns");
    let two = params().fit(&x, &array![[0.0, 1.0], [2.0, 3.0]], None).unwrap();
    assert_refused(two.predict(&x), "predict_outputs");
    let stopping = params().monitor(Monitor::new(|_| ControlFlow::Break(())));
    assert!(matches!(stopping.fit(&x, &y, None), Err(Error::Stopped)));
}
