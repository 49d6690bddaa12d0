//! Saved models: those of earlier releases load, and damaged ones cannot panic.

use ndarray::array;
use punchcut_kernels::boosting::HistGradientBoostingClassifier;
use punchcut_kernels::forest::RandomForestRegressor;
use punchcut_kernels::model::Saved;
use punchcut_kernels::tree::DecisionTreeClassifier;

use crate::data::assert_refused;

const TREE: &[u8] = include_bytes!("../data/decision_tree.punchcut");
const FOREST: &[u8] = include_bytes!("../data/random_forest.punchcut");
const BOOSTED: &[u8] = include_bytes!("../data/hist_gradient_boosting.punchcut");

/// Each model was fitted to thirty copies of these rows, with the targets 0, 1 and 2.
fn rows() -> ndarray::Array2<f64> {
    array![[0.0, 5.0], [1.0, f64::NAN], [1.0, 9.0]]
}

#[test]
fn stored_models_predict_and_save_as_they_did() {
    let tree = DecisionTreeClassifier::from_bytes(TREE).unwrap();
    let forest = RandomForestRegressor::from_bytes(FOREST).unwrap();
    let boosted = HistGradientBoostingClassifier::from_bytes(BOOSTED).unwrap();
    assert_eq!(tree.predict(&rows()).unwrap(), array![0, 1, 2]);
    assert_eq!(forest.predict(&rows()).unwrap(), array![0.0, 1.0, 2.0]);
    assert_eq!(boosted.predict(&rows()).unwrap(), array![0, 1, 2]);
    assert_eq!([tree.to_bytes(), forest.to_bytes(), boosted.to_bytes()], [TREE, FOREST, BOOSTED]);
    assert_refused(DecisionTreeClassifier::from_bytes(FOREST), "RandomForestRegressor");
}

/// Each way to change one byte a little, with the checksum made right again.
fn altered(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (16..bytes.len()).flat_map(move |at| {
        [1, 2, 0x20].map(|flip| {
            let mut bytes = bytes.to_vec();
            bytes[at] ^= flip;
            let checksum = crc32fast::hash(&bytes[16..]);
            bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
            bytes
        })
    })
}

#[test]
fn altered_models_are_refused_or_usable() {
    let mut usable = 0;
    for model in altered(TREE).filter_map(|bytes| DecisionTreeClassifier::from_bytes(&bytes).ok()) {
        usable +=
            usize::from(model.predict(&rows()).is_ok() && !model.feature_importances().is_empty());
    }
    for model in
        altered(BOOSTED).filter_map(|bytes| HistGradientBoostingClassifier::from_bytes(&bytes).ok())
    {
        usable += usize::from(model.predict_proba(&rows()).is_ok());
    }
    assert!((1..TREE.len() + BOOSTED.len()).contains(&(usable / 2)));
}
