//! A stored model of each kind still opens, and damage to it is an error or harmless.

use ndarray::{Array2, array};
use punchcut_kernels::cluster::*;
use punchcut_kernels::encoding::TargetEncoder;
use punchcut_kernels::isotonic::{IsotonicRegression, OutOfBounds};
use punchcut_kernels::model::Saved;
use punchcut_kernels::neighbors::NearestNeighbors;

use crate::common::{damage, stored};
use crate::sparse;

fn check<M: Saved, T: PartialEq + std::fmt::Debug>(
    name: &str,
    fresh: M,
    observe: impl Fn(&M) -> T,
) {
    assert_eq!(observe(&stored(name, &fresh)), observe(&fresh));
    damage(&fresh, observe);
}

#[test]
fn stored_models_open() {
    let x: Array2<f64> = array![[0.0, 1.0], [1.0, 1.0], [8.0, 0.0], [9.0, 0.0], [30.0, 4.0]];
    let (codes, y) = (array![[0], [1], [1]], [1.0, 4.0, 2.0]);
    check("k_means", KMeans::params(3).fit(x.view(), None).unwrap(), |model| {
        (model.predict(&x).ok(), model.n_features())
    });
    check("bisecting_k_means", BisectingKMeans::params(3).fit(x.view(), None).unwrap(), |model| {
        (model.predict(&x).ok(), model.centers())
    });
    check("dbscan", Dbscan::params(2.0).min_samples(2).fit(x.view(), None).unwrap(), Dbscan::clone);
    check(
        "agglomerative_clustering",
        AgglomerativeClustering::params().fit(x.view()).unwrap(),
        |model| model.labels(3).ok(),
    );
    let (params, singles) = (NearestNeighbors::params(), x.mapv(|value| value as f32));
    let models = [
        ("", params.fit(&x)),
        ("_f32", params.fit(&singles)),
        ("_sparse", params.fit(&sparse(&x))),
    ];
    for (suffix, model) in models {
        check(&format!("nearest_neighbors{suffix}"), model.unwrap(), |model| {
            model.query_fitted().kneighbors(2).ok()
        });
    }
    check(
        "isotonic_regression",
        IsotonicRegression::params().fit(&[0.0, 1.0, 2.0], &y, None).unwrap(),
        |model| model.predict(&[0.5, 7.0], OutOfBounds::Clip).ok(),
    );
    check(
        "target_encoder",
        TargetEncoder::params(vec![2]).fit(codes.view(), &y).unwrap(),
        |model| model.transform(codes.view()).ok(),
    );
}
