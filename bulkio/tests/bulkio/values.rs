//! `dtypeshape`, `arrays` and `arrays_into`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use punchcut::{AnySliceMut, DType};
use punchcut_bulkio::{ByteOrder, Selection};

use crate::expected::{ENTRIES, assert_holds};
use crate::{assert_fails, events, tree};

#[test]
fn every_shape_is_read_under_every_codec() {
    for tree in events() {
        let arrays = tree.arrays(Selection::all()).unwrap();
        assert_eq!((arrays.iter().len(), arrays.skipped().len()), (42, 0));
        arrays.iter().for_each(|array| assert_holds(array, 0..ENTRIES));
        let layouts = tree.dtypeshape(Selection::all()).unwrap();
        assert!(layouts.iter().eq(arrays.iter().map(|array| array.dtypeshape())));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_range_is_that_part_of_the_whole(file in 0..7_usize, start in 0..210_u64, len in 0..120_u64) {
        let arrays = events()[file].arrays(Selection::all().entries(start..start + len)).unwrap();
        for array in arrays.iter() {
            assert_holds(array, start.min(ENTRIES)..(start + len).min(ENTRIES));
        }
    }
}

#[test]
fn status_bits_are_read_past_their_process_numbers() {
    let arrays = tree("zstd.root", "events").arrays(["fBits"]).unwrap();
    let is_referenced = arrays.values::<u32>("fBits").unwrap().iter().map(|bits| bits >> 4 & 1);
    assert!(is_referenced.eq((0..200).map(|entry| entry % 2)));
}

#[test]
fn branches_are_found_by_path_name_and_pattern() {
    let tree = tree("zstd.root", "events");
    let names = |asked: &[&str]| -> Vec<String> {
        tree.dtypeshape(asked).unwrap().into_iter().map(|layout| layout.name).collect()
    };
    assert_eq!(names(&["f64", "u?", "i*2", "f64"]), ["f64", "u8", "i32"]);
    assert_eq!(
        names(&["tracks.pt", "event/id", "box", "box[2][2]"]),
        ["tracks.pt", "event/id", "box", "box[2][2]"]
    );
    assert_eq!(names(&["tracks"]), ["tracks/tracks.pt", "tracks/tracks.cells[2]"]);
    assert_fails(tree.arrays(["f33"]), &["zstd.root", "`events`", "no branch `f33`", "`i16`"]);
    assert_fails(tree.arrays(["jet_*"]), &["no branch `jet_*`"]);
    #[allow(clippy::reversed_empty_ranges)]
    assert_fails(tree.arrays(Selection::all().entries(5..2)), &["5..2"]);
}

#[test]
fn a_branch_with_sub_branches_is_a_map() {
    let arrays = tree("zstd.root", "events").arrays(["event"]).unwrap();
    let event = arrays.group("event");
    assert_eq!(event["box[2][2]"].view::<f64>().unwrap()[[3, 1, 0]], -95.0);
    assert_eq!(event["tracks/tracks.cells[2]"].shape(), [300, 2]);
    assert_eq!(event["id"].dtypeshape().group.as_deref(), Some("event"));
}

#[test]
fn an_unsupported_branch_is_named_and_spoils_no_other() {
    let (tree, ntuple) = (tree("nested.root", "events"), tree("ntuple.root", "events"));
    assert_fails(tree.arrays(["words", "points"]), &["branch `points`", "vector<Point>"]);
    assert_fails(tree.arrays(["poi*"]), &["`points`"]);
    let group = ntuple.arrays(["mixed"]).unwrap();
    assert_fails(group.get("mixed/either"), &["field `mixed/either`", "variant"]);
    assert_eq!(group.values::<i32>("mixed/n").unwrap()[..3], [1, 2, 3]);
}

#[test]
fn unswapped_numbers_say_so() {
    let selection = Selection::new(["i32", "hits", "point", "b", "ranged"]).swap_bytes(false);
    let arrays = tree("lz4.root", "events").arrays(selection).unwrap();
    let orders: Vec<_> =
        arrays.iter().map(|array| array.dtypeshape().order == ByteOrder::Big).collect();
    assert_eq!(orders, [true, true, true, false, false]);
    let numbers = arrays.get("i32").unwrap();
    assert_eq!(numbers.bytes(), (-100..100_i32).flat_map(i32::to_be_bytes).collect::<Vec<_>>());
    assert_eq!((numbers.shape(), numbers.dtypeshape().storage()), (vec![200], DType::U8));
    assert_fails(numbers.values::<i32>(), &["big-endian i32"]);
    assert_eq!(arrays.get("hits").unwrap().offsets().unwrap()[..5], [0, 0, 1, 3, 6]);
    assert_eq!(
        arrays.get("point").unwrap().field("q").unwrap().bytes()[..2],
        (-100_i16).to_be_bytes()
    );
}

#[test]
fn the_callers_memory_is_filled_from_its_start() {
    let tree = tree("zlib.root", "events");
    let (mut numbers, mut hits) = (vec![7_i32; 12], vec![0_f32; 300]);
    let selection = Selection::new(["i32", "hits", "f64"]).entries(100..110);
    let buffers = [("i32", AnySliceMut::from(&mut numbers)), ("hits", (&mut hits).into())];
    let arrays = tree.arrays_into(selection.clone(), buffers).unwrap();
    arrays.iter().for_each(|array| assert_holds(array, 100..110));
    assert_eq!(numbers, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 7, 7]);

    let mut short = [7_f32; 2];
    let buffers = [("i32", AnySliceMut::from(&mut numbers[2..])), ("hits", (&mut short).into())];
    assert_fails(
        tree.arrays_into(selection.clone(), buffers),
        &["`hits`", "2 f32", "at least 13 f32"],
    );
    assert_eq!((numbers[2], short), (2, [7.0; 2]));
    assert_fails(
        tree.arrays_into(selection.clone(), [("i32", (&mut hits).into())]),
        &["300 f32", "10 i32"],
    );
    assert_fails(tree.arrays_into(selection, [("u8", (&mut hits).into())]), &["`u8`"]);
}

#[test]
fn odd_declarations_are_read_as_root_reads_them() {
    let tree = tree("special.root", "odd");
    let arrays = tree.arrays(["reversed", "set", "deque", "list", "track", "tw*"]).unwrap();
    assert_eq!(arrays.values::<f32>("reversed").unwrap(), [1.625]);
    for container in ["set", "deque", "list"] {
        assert_eq!(arrays.values::<i32>(container).unwrap(), [3, 5]);
    }
    assert_eq!(arrays.values::<f32>("track/track.pt").unwrap(), [2.0]);
    assert_eq!(arrays.skipped()[0].0, "twice");
    assert_fails(tree.arrays(["twice"]), &["two branches"]);
    assert_fails(tree.arrays(["lost"]), &["`lost`", "range"]);
    assert_fails(tree.arrays(["TWICE"]), &["there are `twice`"]);
}
