//! Saved models: those of earlier releases load, and damaged ones cannot panic.

use ndarray::{Array2, array};
use punchcut_kernels::linear::{
    ElasticNet, GlmRegressor, LogisticRegression, SgdClassifier, SgdRegressor,
};
use punchcut_kernels::model::Saved;

use crate::data::assert_refused;

const SGD_CLASSIFIER: &[u8] = include_bytes!("../data/sgd_classifier.punchcut");
const SGD_REGRESSOR: &[u8] = include_bytes!("../data/sgd_regressor.punchcut");
const LOGISTIC: &[u8] = include_bytes!("../data/logistic_regression.punchcut");
const GLM: &[u8] = include_bytes!("../data/glm_regressor.punchcut");
const ELASTIC_NET: &[u8] = include_bytes!("../data/elastic_net.punchcut");

/// Each model was fitted to copies of these rows, with the classes 0, 1, 2 or the targets 1, 2, 3.
fn rows() -> Array2<f64> {
    array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
}

fn load<M: Saved>(bytes: &[u8]) -> M {
    let model = M::from_bytes(bytes).unwrap();
    assert_eq!(model.to_bytes(), bytes);
    model
}

#[test]
fn stored_models_predict_and_save_as_they_did() {
    let (sgd, logistic) =
        (load::<SgdClassifier>(SGD_CLASSIFIER), load::<LogisticRegression>(LOGISTIC));
    for model in [&*sgd, &*logistic] {
        assert_eq!(model.predict(&rows()).unwrap(), array![0, 1, 2]);
        assert!(model.predict_proba(&rows()).unwrap().diag().iter().all(|&share| share > 0.8));
    }
    for model in [
        &*load::<SgdRegressor>(SGD_REGRESSOR),
        &*load::<GlmRegressor>(GLM),
        &*load::<ElasticNet>(ELASTIC_NET),
    ] {
        assert_eq!((model.predict(&rows()).unwrap() * 10.0).round(), array![10.0, 20.0, 30.0]);
    }
}

#[test]
fn damaged_bytes_are_refused() {
    for at in 0..GLM.len() {
        let mut bytes = GLM.to_vec();
        bytes[at] ^= 4;
        assert_refused(GlmRegressor::from_bytes(&bytes), "cannot load");
        assert_refused(GlmRegressor::from_bytes(&GLM[..at]), "cannot load");
    }
    assert_refused(ElasticNet::from_bytes(GLM), "it is a \"GlmRegressor\"");
}

#[test]
fn altered_models_with_a_right_checksum_are_refused_or_usable() {
    let (mut usable, flips) = (0, [1, 2, 3, 0x20, 0x40]);
    for (at, flip) in (16..SGD_CLASSIFIER.len()).flat_map(|at| flips.map(|flip| (at, flip))) {
        let mut bytes = SGD_CLASSIFIER.to_vec();
        bytes[at] ^= flip;
        let checksum = crc32fast::hash(&bytes[16..]).to_le_bytes();
        bytes[12..16].copy_from_slice(&checksum);
        if let Ok(model) = SgdClassifier::from_bytes(&bytes) {
            let more = SgdClassifier::params().average(1).partial_fit(
                Some(&model),
                &rows(),
                &[0, 1, 2],
                3,
                None,
            );
            usable += usize::from(model.predict_proba(&rows()).is_ok() && more.is_ok());
        }
    }
    assert!((1..4 * SGD_CLASSIFIER.len()).contains(&usable));
}

#[test]
fn a_file_holds_the_model_and_a_missing_one_is_named() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("elastic_net.punchcut");
    let model = load::<ElasticNet>(ELASTIC_NET);
    model.save(&path).unwrap();
    assert_eq!(ElasticNet::load(&path).unwrap(), model);
    std::fs::remove_file(&path).unwrap();
    assert_refused(ElasticNet::load(&path), "elastic_net.punchcut");
}
