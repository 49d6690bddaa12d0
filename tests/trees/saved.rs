//! A stored model of each kind still opens, and damage to it is an error or harmless.

use ndarray::array;
use punchcut_kernels::boosting::HistGradientBoostingClassifier;
use punchcut_kernels::forest::RandomForestRegressor;
use punchcut_kernels::model::Saved;
use punchcut_kernels::tree::DecisionTreeClassifier;

use crate::common::{damage, stored};
use crate::data::assert_refused;

#[test]
fn stored_models_open() {
    // Each stored model was fitted to thirty copies of these rows.
    let x = array![[0.0, 5.0], [1.0, f64::NAN], [1.0, 9.0]];
    let (classes, numbers) = (array![0, 1, 2], array![0.0, 1.0, 2.0]);

    let tree = DecisionTreeClassifier::params().fit(&x, &classes, None).unwrap();
    let tree = stored("decision_tree", &tree);
    assert_eq!(tree.predict(&x).unwrap(), classes);
    damage(&tree, |model| (model.predict(&x), model.feature_importances()));

    let forest = RandomForestRegressor::params().fit(&x, &numbers, None).unwrap();
    let forest = stored("random_forest", &forest);
    assert_eq!(forest.predict(&x).unwrap(), numbers);
    damage(&forest, |model| (model.predict(&x), model.n_features()));
    assert_refused(DecisionTreeClassifier::from_bytes(&forest.to_bytes()), "RandomForestRegressor");

    let boosted = HistGradientBoostingClassifier::params().fit(&x, &classes, None).unwrap();
    let boosted = stored("hist_gradient_boosting", &boosted);
    assert_eq!(boosted.predict(&x).unwrap(), classes);
    damage(&boosted, |model| model.predict_proba(&x));

    assert_eq!([tree.n_features(), forest.n_features(), boosted.n_features()], [2; 3]);
}
