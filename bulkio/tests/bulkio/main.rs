//! The reader, on the files that the programs in `tests/data` write.

mod clusters;
mod damage;
mod expected;
mod files;
mod nested;
mod rows;
mod sources;
mod values;

use std::path::PathBuf;

use punchcut_bulkio::Tree;

fn path(file: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "data", file].iter().collect()
}

fn tree(file: &str, name: &str) -> Tree {
    Tree::open(path(file), name).unwrap()
}

/// The same entries under each codec, without tables of offsets, and in embedded baskets.
fn events() -> Vec<Tree> {
    let files = ["none", "zlib", "lz4", "zstd", "lzma", "no-offsets"];
    let plain = files.iter().map(|file| tree(&format!("{file}.root"), "events"));
    plain.chain([tree("special.root", "embedded")]).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T, punchcut_bulkio::Error>, words: &[&str]) {
    let Err(error) = result else { panic!("it succeeded, where {words:?} was expected") };
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message} lacks one of {words:?}");
}
