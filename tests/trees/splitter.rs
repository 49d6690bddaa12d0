//! The splitter gives one answer, whatever the layout, dtype, scale or thread count.

use ndarray::{Array2, array};
use punchcut::simd::Lanes;
use punchcut::threads;
use punchcut_kernels::tree::*;

use crate::data::{Data, assert_refused, column, sparse};

#[test]
fn dense_and_sparse_give_the_same_tree() {
    for (seed, strategy) in (0..24).zip([Strategy::Best, Strategy::Random].into_iter().cycle()) {
        let mut data = Data::rough(400, seed);
        if seed >= 12 {
            // With no value missing, dense nodes search their features in groups.
            data.x.mapv_inplace(|x| if x.is_nan() { 0.25 } else { x });
        }
        // Nodes sort their own columns when they draw under a tenth of the features.
        let x =
            Array2::from_shape_fn((400, 15), |(row, at)| data.x[((row + at / 5) % 400, at % 5)]);
        let (csc, weights) = (sparse(x.view()), Some(&data.weights[..]));
        let features =
            [MaxFeatures::All, MaxFeatures::Sqrt, MaxFeatures::Count(1)][seed as usize % 3];
        for criterion in [AnyCriterion::Gini, AnyCriterion::Entropy] {
            let params = DecisionTreeClassifier::params().criterion(criterion).splitter(strategy);
            let (params, y) =
                (params.max_features(features), data.classes(2 + seed as u32 % 12 / 4));
            let model = params.fit(&x, &y, weights).unwrap();
            assert!(model == params.fit(&csc, &y, weights).unwrap(), "seed {seed}");
            assert_eq!(model.apply(&x).unwrap(), model.apply(&csc.to_csr()).unwrap());
        }
        for criterion in [AnyCriterion::SquaredError, AbsoluteError.into(), Poisson.into()] {
            let params = DecisionTreeRegressor::params().criterion(criterion).splitter(strategy);
            let params = params.max_features(features).random_state(seed);
            let dense = params.fit(&x, &data.y, weights).unwrap();
            assert!(dense == params.fit(&csc.to_csr(), &data.y, weights).unwrap(), "{params:?}");
        }
    }
}

#[test]
fn dtype_layout_and_threads_change_nothing() {
    let data = Data::rough(40_000, 1);
    let narrow = data.x.mapv(|x| x as f32);
    let transposed = narrow.t().mapv(f64::from).as_standard_layout().into_owned();
    let params = DecisionTreeRegressor::params().max_depth(6);
    let one = threads::with_count(Some(1), || params.fit(&narrow, &data.y, None).unwrap());
    let three = threads::with_count(Some(3), || params.fit(transposed.t(), &data.y, None).unwrap());
    assert!(one == three);
    assert_eq!(one.predict(&narrow).unwrap(), one.predict(transposed.t()).unwrap());
}

#[test]
fn tiny_huge_and_shifted_values_split() {
    let labels = [0.0, 0.0, 1.0, 1.0];
    let cases = [
        ([1e-8, 2e-8, 8e-8, 9e-8], labels),
        ([0.0, 1.0, 2.0, 3.0], labels.map(|y| y + 1e9)),
        ([0.0, 1.0, 2.0, 3.0], labels.map(|y| y * 1e-200)),
        ([0.0, 1.0, 2.0, 3.0], [-1.7e308, -1.7e308, 1.7e308, 1.7e308]),
        ([0.0, 1.0, 2.0, 3.0].map(|x| 1.0 + x * f64::EPSILON), labels),
        ([0.0, 1.0, 2.0, 3.0].map(|x| x * 5e-324), labels),
        ([-1.7e308, 1e-300, 2e-300, 1.7e308], labels),
        ([7.0, 7.0, f64::NAN, f64::NAN], labels),
    ];
    for (x, y) in cases {
        for criterion in [AnyCriterion::SquaredError, AnyCriterion::AbsoluteError] {
            let params = DecisionTreeRegressor::params().criterion(criterion);
            let model = params.fit(&column(&x), &y, None).unwrap();
            assert_eq!(model.tree().n_leaves(), 2, "{x:?} {y:?}");
            assert_eq!(model.predict(&column(&x)).unwrap().to_vec(), y);
        }
    }
    let model = DecisionTreeClassifier::params().fit(&array![[2e38_f32], [3e38]], &[0, 1], None);
    assert!((2e38..3e38).contains(&model.unwrap().tree().nodes()[0].threshold));
}

#[test]
fn a_weight_counts_as_that_many_rows() {
    let data = Data::rough(200, 2);
    let counts: Vec<f64> = data.weights.iter().map(|weight| weight.round()).collect();
    let rows: Vec<usize> = (0..200).flat_map(|row| vec![row; counts[row] as usize]).collect();
    let (x, y) = (data.x.mapv(|x| if x.is_nan() { 9.0 } else { x }), data.classes(3));
    let repeated: Vec<u32> = rows.iter().map(|&row| y[row]).collect();
    let params = DecisionTreeClassifier::params().max_depth(3);
    let weighted = params.fit(&x, &y, Some(&counts)).unwrap();
    let plain = params.fit(&x.select(ndarray::Axis(0), &rows), &repeated, None).unwrap();
    assert_eq!(weighted.predict_proba(&x).unwrap(), plain.predict_proba(&x).unwrap());
}

#[test]
fn one_node_can_be_split() {
    let x = array![[0.0, 5.0], [1.0, 0.0], [2.0, 5.0], [3.0, 0.0], [4.0, 0.0]];
    let splitter =
        DecisionTreeRegressor::params().prepare(&x, &[0.0, 0.0, 4.0, 4.0, 0.0], None).unwrap();
    let found =
        |rows: &[u32]| splitter.split(rows).unwrap().map(|s| (s.feature, s.threshold, s.gain));
    assert_eq!(found(&[3, 0, 1, 2, 2]), Some((0, 1.5, 16.0)));
    assert_eq!(found(&[1, 2, 4]).map(|split| (split.0, split.1)), Some((1, 2.5)));
    assert_eq!((found(&[1]), found(&[])), (None, None));
    assert_refused(splitter.split(&[5]), "rows below 5");
}

#[derive(Clone, Copy, Debug)]
struct Variance;

impl Criterion for Variance {
    fn loss(&self, y: f64, mean: f64) -> f64 {
        (y - mean).powi(2)
    }

    #[inline(always)]
    fn gain<V: Lanes>(&self, left: Side<V>, right: Side<V>) -> V {
        let (sum, weight) = (left.sum + right.sum, left.weight + right.weight);
        left.sum * left.sum / left.weight + right.sum * right.sum / right.weight
            - sum * sum / weight
    }
}

#[test]
fn a_users_criterion_finds_what_the_built_in_one_does() {
    let (data, params) =
        (Data::smooth(500, 3), DecisionTreeRegressor::params().min_samples_leaf(20));
    let built_in = params.fit(&data.x, &data.y, Some(&data.weights)).unwrap();
    let params = params.criterion(AnyCriterion::custom(Variance));
    let own = params.fit(&data.x, &data.y, Some(&data.weights)).unwrap();
    assert_eq!(own.predict(&data.x).unwrap(), built_in.predict(&data.x).unwrap());
    assert!((own.tree().nodes()[0].gain / built_in.tree().nodes()[0].gain - 1.0).abs() < 1e-9);
}

#[test]
fn a_long_skewed_feature_is_sorted_exactly() {
    let data = Data::smooth(140_000, 4);
    let x = data.x.slice(ndarray::s![.., ..1]).mapv(|x| x * (40.0 * x.abs()).exp());
    let params = DecisionTreeRegressor::params().max_depth(5);
    assert!(
        params.fit(&x, &data.y, None).unwrap()
            == params.fit(&sparse(x.view()), &data.y, None).unwrap()
    );
}
