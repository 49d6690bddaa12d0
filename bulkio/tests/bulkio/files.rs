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
        ["big", "cycles", "embedded", "modern", "ntuple", "odd", "outer/inner/tree", "uneven"]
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
    assert_fails(file.tree("note"), &["special.root", "`note`", "TNamed"]);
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

fn places(bytes: &[u8], pattern: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|&at| bytes[at..].starts_with(pattern)).collect()
}

#[test]
fn a_key_that_is_kept_keeps_its_place_among_the_cycles() {
    for kept in [1_i16, 2] {
        let mut bytes = std::fs::read(path("special.root")).unwrap();
        for class in places(&bytes, b"\x05TTree\x06cycles") {
            // Two places of four bytes lie between a key's cycle and its class.
            let cycle = &mut bytes[class - 10..class - 8];
            if cycle == kept.to_be_bytes() {
                cycle.copy_from_slice(&(-kept).to_be_bytes());
            }
        }
        assert_ne!(bytes, std::fs::read(path("special.root")).unwrap());
        let file = File::from_bytes(bytes).unwrap();
        let entries = |name| file.tree(name).unwrap().entries();
        assert_eq!(["cycles", "cycles;1", "cycles;2"].map(entries), [5, 3, 5]);
    }
}

#[test]
fn a_tree_ends_where_set_entries_says_unless_it_never_counted() {
    for (stated, read) in [(4_u64, 4), (0, 200)] {
        let mut bytes = std::fs::read(path("none.root")).unwrap();
        let key = places(&bytes, b"\x05TTree\x06events")[0];
        let entries = key + places(&bytes[key..], &200_u64.to_be_bytes())[0];
        bytes[entries..][..8].copy_from_slice(&stated.to_be_bytes());
        let tree = File::from_bytes(bytes).unwrap().tree("events").unwrap();
        assert_eq!(tree.entries(), stated);
        let arrays = tree.arrays(["i32", "hits"]).unwrap();
        assert_eq!(arrays.values::<i32>("i32").unwrap().len() as u64, read);
        assert!(arrays.iter().all(|array| array.entries() as u64 == read));
        assert_eq!(tree.dtypeshape(["hits"]).unwrap()[0].entries, read);
        assert_eq!(tree.iterate(["i32", "hits"]).last().unwrap().unwrap().1, read);
    }
}
