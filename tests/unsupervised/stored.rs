//! A stored model of each kind still opens, and damage to it is an error or harmless.

use ndarray::{Array2, array};
use punchcut_kernels::cluster::*;
use punchcut_kernels::encoding::TargetEncoder;
use punchcut_kernels::isotonic::{IsotonicRegression, OutOfBounds};
use punchcut_kernels::model::Saved;
use punchcut_kernels::neighbors::NearestNeighbors;

/// `PUNCHCUT_STORE=1` writes a file that is not there yet; one that is stays for good.
fn check<M: Saved, T: PartialEq + std::fmt::Debug>(fresh: M, observe: impl Fn(&M) -> T) {
    let path =
        std::path::Path::new("tests/data").join(M::KIND.to_lowercase()).with_extension("punchcut");
    if std::env::var_os("PUNCHCUT_STORE").is_some() && !path.exists() {
        fresh.save(&path).unwrap();
    }
    assert_eq!(observe(&M::load(&path).unwrap()), observe(&fresh));
    let bytes = fresh.to_bytes();
    for (at, change) in
        (16..bytes.len()).flat_map(|at| [1, 2, 0x40, 0xff].map(|change| (at, change)))
    {
        let mut damaged = bytes.clone();
        damaged[at] ^= change;
        assert!(M::from_bytes(&damaged).is_err());
        let checksum = crc32fast::hash(&damaged[16..]);
        damaged[12..16].copy_from_slice(&checksum.to_le_bytes());
        let _ = M::from_bytes(&damaged).map(|model| observe(&model));
    }
}

#[test]
fn stored_models_open() {
    let x: Array2<f64> = array![[0.0, 1.0], [1.0, 1.0], [8.0, 0.0], [9.0, 0.0], [30.0, 4.0]];
    let (codes, y) = (array![[0], [1], [1]], [1.0, 4.0, 2.0]);
    check(KMeans::params(3).fit(x.view(), None).unwrap(), |model| {
        model.predict(x.view(), None).ok()
    });
    check(BisectingKMeans::params(KMeans::params(3)).fit(x.view(), None).unwrap(), |model| {
        (model.predict(x.view(), None).ok(), model.centers())
    });
    check(Dbscan::params(2.0).min_samples(2).fit(x.view(), None).unwrap(), Dbscan::clone);
    check(AgglomerativeClustering::params().fit(x.view()).unwrap(), |model| model.labels(3).ok());
    check(NearestNeighbors::params().fit(x.view()).unwrap(), |model| {
        model.kneighbors::<f64>(None, 2).ok()
    });
    check(NearestNeighbors::params().fit(x.mapv(|value| value as f32).view()).unwrap(), |model| {
        model.kneighbors(Some(x.view()), 2).ok()
    });
    check(IsotonicRegression::params().fit(&[0.0, 1.0, 2.0], &y, None).unwrap(), |model| {
        model.predict(&[0.5, 7.0], OutOfBounds::Clip).ok()
    });
    check(TargetEncoder::params(vec![2]).fit(codes.view(), &y).unwrap(), |model| {
        model.transform(codes.view()).ok()
    });
}
