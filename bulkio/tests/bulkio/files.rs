//! Directories, cycles, and files and baskets that are very large.

use std::io::{Seek, SeekFrom, Write};

use punchcut_bulkio::{File, Selection, Tree};

use crate::{assert_fails, path, tree};

fn x(tree: &Tree) -> Vec<i32> {
    tree.arrays(["x"]).unwrap().values("x").unwrap().to_vec()
}

#[test]
fn trees_are_found_in_directories_and_cycles() {
    let file = File::open(path("special.root")).unwrap();
    assert_eq!(
        file.trees().unwrap(),
        ["big", "cycles", "embedded", "ntuple", "odd", "outer/inner/tree", "uneven"]
    );
    assert_eq!(x(&file.tree("outer/inner/tree").unwrap()), [0, 1, 2, 3]);
    assert_eq!(["cycles", "cycles;1"].map(|name| file.tree(name).unwrap().entries()), [5, 3]);
    assert_eq!(
        file.tree("ntuple").unwrap().arrays(["y"]).unwrap().values::<f32>("y").unwrap(),
        [2.0]
    );
}

#[test]
fn what_is_no_tree_is_named() {
    let file = File::open(path("special.root")).unwrap();
    assert_fails(file.tree("modern"), &["special.root", "`modern`", "RNTuple"]);
    assert_fails(file.tree("note"), &["`note`", "TNamed"]);
    assert_fails(file.tree("outer"), &["TDirectory"]);
    for absent in ["evnts", "", "outer/tree", "big/x", "cycles;3"] {
        assert_fails(file.tree(absent), &[&format!("no tree `{absent}`"), "`outer/inner/tree`"]);
    }
    assert_fails(File::open(path("fixtures.C")), &["fixtures.C", "not a ROOT file"]);
    assert_fails(File::from_bytes(Vec::new()), &["not a ROOT file"]);
}

#[test]
fn a_basket_may_be_over_16_mib() {
    let tree = tree("special.root", "big");
    assert!(x(&tree).into_iter().eq((0..5_000_000).map(|entry| entry / 100_000)));
    let sum = |cluster: punchcut_bulkio::Cluster<'_>| {
        cluster.2.values::<i32>("x").unwrap().iter().sum::<i32>()
    };
    let sums = tree.iterate(Selection::all().step(3_000_000)).map(|cluster| sum(cluster.unwrap()));
    assert_eq!(sums.collect::<Vec<_>>(), [43_500_000, 79_000_000]);
}

#[test]
fn a_file_may_be_over_4_gib() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&std::fs::read(path("far.head")).unwrap()).unwrap();
    file.seek(SeekFrom::Start(5_000_000_000)).unwrap();
    file.write_all(&std::fs::read(path("far.tail")).unwrap()).unwrap();
    assert!(x(&Tree::open(file.path(), "tree").unwrap()).into_iter().eq(0..200));
    assert_eq!(x(&Tree::open(file.path(), "beyond/tree").unwrap()), [0, 1, 2, 3]);
}
