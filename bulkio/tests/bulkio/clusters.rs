//! `iterate`, by copy and by view.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use punchcut::threads;
use punchcut_bulkio::{Selection, iterate};

use crate::expected::{ENTRIES, assert_holds};
use crate::{assert_fails, events, path, tree};

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

    #[test]
    fn clusters_cover_the_range_in_order(
        file in 0..7_usize,
        pattern in prop::sample::select(vec!["*", "f*", "hits", "event", "?"]),
        start in 0..150_u64,
        len in 0..250_u64,
        step in prop::option::of(1..90_u64),
        thread_count in 1..3_usize,
    ) {
        let selection = Selection::new([pattern]).entries(start..start + len);
        let selection = step.into_iter().fold(selection, Selection::step);
        let tree = &events()[file];
        let (mut views, mut next) = (tree.iterate(selection.clone()), start);
        threads::with_count(Some(thread_count), || for copy in tree.iterate(selection) {
            let (copy, view) = (copy.unwrap(), views.next_view().unwrap().unwrap());
            assert_eq!((copy.0, view.0, view.1), (next, next, copy.1));
            assert!(copy.1 > next && step.is_none_or(|step| copy.1 == (next + step).min(start + len).min(ENTRIES)));
            copy.2.iter().chain(view.2.iter()).for_each(|array| assert_holds(array, next..copy.1));
            next = copy.1;
        });
        assert_eq!(next, (start + len).min(ENTRIES));
        assert!(views.next_view().unwrap().is_none());
    }
}

#[test]
fn entries_are_numbered_on_through_many_files() {
    let paths = ["zlib.root", "lz4.root", "zstd.root", "absent.root"].map(path);
    let mut next = 250;
    for cluster in iterate(&paths, "events", Selection::new(["hits", "f64"]).entries(250..600)) {
        let (start, stop, arrays) = cluster.unwrap();
        assert_eq!(start, std::mem::replace(&mut next, stop));
        arrays.iter().for_each(|array| assert_holds(array, start % 200..(stop - 1) % 200 + 1));
    }
    assert_eq!(next, 600);
    let mut clusters = iterate(&paths, "events", ["f64"]).skip_while(Result::is_ok);
    assert_fails(clusters.next().unwrap(), &["absent.root"]);
    assert!(clusters.next().is_none());
}

#[test]
fn files_must_agree_on_types() {
    let folder = tempfile::tempdir().unwrap();
    let (other, mut bytes) =
        (folder.path().join("other.root"), std::fs::read(path("none.root")).unwrap());
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(b"grid[2][3]") {
            bytes[at..][..10].copy_from_slice(b"grid[3][2]");
        }
    }
    std::fs::write(&other, bytes).unwrap();
    let all: Result<Vec<_>, _> = iterate([path("none.root"), other], "events", ["grid"]).collect();
    assert_fails(all, &["`grid`", "other.root", "f32[3][2]", "f32[2][3]"]);
}

#[test]
fn a_branch_that_stops_early_is_never_passed_off_as_whole() {
    let tree = tree("special.root", "uneven");
    assert_eq!(tree.arrays(["late"]).unwrap().values::<i32>("late").unwrap(), [7]);
    assert_fails(tree.iterate(["x", "late"]).next().unwrap(), &["`late`", "only 1 entries"]);
    assert_fails(tree.arrays(Selection::new(["late"]).entries(0..5)), &["only 1 entries"]);
    let (_, stop, arrays) = tree.iterate(Selection::all()).next().unwrap().unwrap();
    assert_eq!((stop, arrays.iter().len(), &*arrays.skipped()[0].0), (10, 1, "late"));
    assert_fails(tree.iterate(Selection::all().step(0)).next().unwrap(), &["step"]);
}
