//! A stored model of each kind still opens, and damage to it is an error or harmless.

use ndarray::{Array2, array};
use punchcut_kernels::linear::{
    ElasticNet, GlmRegressor, LogisticRegression, SgdClassifier, SgdRegressor,
};
use punchcut_kernels::model::Saved;

use crate::common::{damage, stored};
use crate::data::assert_refused;

const CLASSES: [u32; 3] = [0, 1, 2];
const NUMBERS: [f64; 3] = [1.0, 2.0, 3.0];

/// Each stored model was fitted to copies of these rows, with `CLASSES` or `NUMBERS`.
fn rows() -> Array2<f64> {
    array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
}

#[test]
fn stored_classifiers_open() {
    let x = rows();
    let sgd = stored("sgd_classifier", &SgdClassifier::params().fit(&x, &CLASSES, None).unwrap());
    let logistic = LogisticRegression::params().fit(&x, &array![0, 1, 2], None).unwrap();
    let logistic = stored("logistic_regression", &logistic);
    for model in [&*sgd, &*logistic] {
        assert_eq!((model.n_features(), model.predict(&x).unwrap()), (2, array![0, 1, 2]));
        assert!(model.predict_proba(&x).unwrap().diag().iter().all(|&share| share > 0.8));
    }
    damage(&logistic, |model| model.predict_proba(&x));
    damage(&sgd, |model| {
        let params = SgdClassifier::params().average(1);
        (model.predict_proba(&x), params.partial_fit(Some(model), &x, &CLASSES, 3, None))
    });
}

#[test]
fn stored_regressors_open() {
    let x = rows();
    let sgd = stored("sgd_regressor", &SgdRegressor::params().fit(&x, &NUMBERS, None).unwrap());
    let glm = stored("glm_regressor", &GlmRegressor::params().fit(&x, &NUMBERS, None).unwrap());
    let net = stored("elastic_net", &ElasticNet::params().fit(&x, &NUMBERS, None).unwrap());
    for model in [&*sgd, &*glm, &*net] {
        assert_eq!((model.predict(&x).unwrap() * 10.0).round(), array![10.0, 20.0, 30.0]);
    }
    damage(&glm, |model| model.predict(&x));
    damage(&net, |model| model.predict(&x));
}

#[test]
fn a_damaged_header_a_cut_and_another_kind_are_refused() {
    let whole = GlmRegressor::params().fit(&rows(), &NUMBERS, None).unwrap().to_bytes();
    for at in 0..whole.len() {
        let mut bytes = whole.clone();
        bytes[at] ^= 4;
        assert_refused(GlmRegressor::from_bytes(&bytes), "cannot load");
        assert_refused(GlmRegressor::from_bytes(&whole[..at]), "cannot load");
    }
    assert_refused(ElasticNet::from_bytes(&whole), "it is a \"GlmRegressor\"");
}

#[test]
fn a_file_holds_the_model_and_a_missing_one_is_named() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("elastic_net.punchcut");
    let model = ElasticNet::params().fit(&rows(), &NUMBERS, None).unwrap();
    model.save(&path).unwrap();
    assert_eq!(ElasticNet::load(&path).unwrap(), model);
    std::fs::remove_file(&path).unwrap();
    assert_refused(ElasticNet::load(&path), "elastic_net.punchcut");
}
