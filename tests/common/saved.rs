//! A model saved by an earlier release still opens, and damage to it is an error or harmless.

use punchcut_kernels::model::Saved;

/// The model that `tests/data/{name}.punchcut` holds. With `PUNCHCUT_STORE=1`, `fresh` is written
/// there if the file is missing; one that is there stays for good.
pub(crate) fn stored<M: Saved>(name: &str, fresh: &M) -> M {
    let path = std::path::Path::new("tests/data").join(name).with_extension("punchcut");
    if std::env::var_os("PUNCHCUT_STORE").is_some() && !path.exists() {
        fresh.save(&path).unwrap();
    }
    let model = M::load(&path).unwrap();
    assert!(model.to_bytes() == std::fs::read(&path).unwrap(), "{name} is saved otherwise now");
    model
}

/// Changes each byte in turn. The checksum refuses that; with it mended, `exercise` must not panic
/// on a model that loads.
pub(crate) fn damage<M: Saved, T>(model: &M, exercise: impl Fn(&M) -> T) {
    let (bytes, mut loaded) = (model.to_bytes(), 0);
    for (at, change) in
        (16..bytes.len()).flat_map(|at| [1, 2, 0x40, 0xff].map(|change| (at, change)))
    {
        let mut damaged = bytes.clone();
        damaged[at] ^= change;
        assert!(M::from_bytes(&damaged).is_err());
        let checksum = crc32fast::hash(&damaged[16..]);
        damaged[12..16].copy_from_slice(&checksum.to_le_bytes());
        loaded += usize::from(M::from_bytes(&damaged).map(|model| exercise(&model)).is_ok());
    }
    assert!(loaded > 0, "no damaged model was exercised");
}
