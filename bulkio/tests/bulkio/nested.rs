//! Nested containers in trees, and RNTuples: the files of `nested.C`.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use punchcut::{AnySlice, match_dtype, threads};
use punchcut_bulkio::{Array, Arrays, Item, Selection};
use serde_json::{Value, json};

use crate::{assert_fails, tree};

const FILES: [&str; 4] = ["nested.root", "nested-none.root", "ntuple.root", "ntuple-none.root"];

/// What `nested.C` puts in entry `e` of a branch. A struct is the list of its members.
fn expected(name: &str, e: u64) -> Value {
    let several = |name| (e..e + e % 4).map(|e| expected(name, e)).collect();
    let two = |name| json!([expected(name, e), expected(name, e + 1)]);
    let (number, shifted) = (e as f64, e as f64 - 30.0);
    match name.rsplit(['/', '.']).next().unwrap().trim_end_matches("[2]") {
        _ if name == "mixed/n" => several("n"),
        _ if name.contains("jets.") => several(name.rsplit('.').next().unwrap()),
        "n" | "_0" => json!(number),
        "x" => json!(number / 4.0),
        "b" => json!(f64::from(e.is_multiple_of(3))),
        "i8" | "i16" | "i32" | "i64" => json!(shifted),
        "u8" | "u16" | "u32" | "u64" => {
            json!(shifted.rem_euclid(2_f64.powi(name[1..].parse().unwrap())))
        }
        "f32" | "f64" | "half" | "single" | "truncated" | "quantized" | "changing" => {
            json!(shifted / 4.0)
        }
        "word" | "tag" | "label" | "_1" => {
            json!(char::from(97 + e as u8 % 26).to_string().repeat(if e == 7 {
                300
            } else {
                e as usize % 5
            }))
        }
        "key" => json!((100 + e).to_string()),
        "rank" => json!([expected("key", e), number]),
        "point" => json!([number / 4.0, number]),
        "keyed_float" => json!([number, expected("floats", e)]),
        "keyed_rank" => json!([number, expected("ranks", e)]),
        "leaves" => json!([number % 4.0, expected("floats", e)]),
        "floats" | "xs" => several("x"),
        "flags" => several("b"),
        "words" => several("word"),
        "lists" => several("floats"),
        "deep" => several("lists"),
        "ranks" | "pairs" => several("rank"),
        "first" => several("key"),
        "second" => several("n"),
        "points" => several("point"),
        "flag_lists" => several("flags"),
        "word_lists" => several("words"),
        "rank_lists" | "pair_lists" => several("ranks"),
        "keyed_floats" => several("keyed_float"),
        "keyed_ranks" => several("keyed_rank"),
        "twice" => two("floats"),
        "labels" | "both" => two("word"),
        "corners" => two("point"),
        "grid" => json!([number, number + 1.0, number + 2.0, number + 3.0]),
        "bits" => (0..3).map(|bit| (e >> bit & 1) as f64).collect(),
        "count" => json!(number % 4.0),
        "colour" => json!(number % 3.0),
        "maybe" => (0..e % 2).map(|_| number).collect(),
        "maybe_twice" => (0..e % 2).map(|_| two("floats")).collect(),
        "late" => json!(if e < 33 { 0.0 } else { number }),
        "late_words" => {
            if e < 33 {
                json!([])
            } else {
                several("word")
            }
        }
        _ => panic!("the fixtures have no `{name}`"),
    }
}

/// An entry of any array. Fixed dimensions are flattened into one.
fn found(array: &Array<'_>, entry: usize) -> Value {
    let layout = array.dtypeshape();
    let item = |index: usize| match layout.item {
        Item::Nested(_) => found(&array.inner()[0], index),
        Item::Struct(_) => array.inner().iter().map(|member| found(member, index)).collect(),
        _ => {
            let text =
                match_dtype!(array.storage(), AnySlice(typed) => format!("{:?}", typed[index]));
            json!(text.parse().unwrap_or(f64::from(text == "true")))
        }
    };
    let width: usize = layout.dims.iter().product();
    let row = |row: usize| {
        if layout.dims.is_empty() {
            item(row)
        } else {
            (row * width..(row + 1) * width).map(item).collect()
        }
    };
    match array.offsets().map(|offsets| offsets[entry]..offsets[entry + 1]) {
        Some(rows) if layout.item == Item::Text => {
            json!(str::from_utf8(&array.bytes()[rows]).unwrap())
        }
        Some(rows) => rows.map(row).collect(),
        None => row(entry),
    }
}

#[track_caller]
pub(crate) fn assert_all_hold(arrays: &Arrays<'_>, entries: Range<u64>) {
    assert!(arrays.iter().len() > 25);
    for array in arrays.iter() {
        let name = &array.dtypeshape().name;
        assert_eq!(array.entries() as u64, entries.end - entries.start, "{name}");
        for (index, entry) in entries.clone().enumerate() {
            assert_eq!(found(array, index), expected(name, entry), "{name} in entry {entry}");
        }
    }
}

#[test]
fn every_kind_is_read_whole() {
    for file in FILES {
        let arrays = tree(file, "events").arrays(Selection::all()).unwrap();
        let skipped: Vec<_> = arrays.skipped().iter().map(|skipped| &*skipped.0).collect();
        assert_eq!(skipped, [if file.starts_with("nested") { "points" } else { "mixed/either" }]);
        assert_all_hold(&arrays, 0..50);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn any_range_and_any_cluster_is_that_part_of_the_whole(
        file in prop::sample::select(&FILES[..]),
        start in 0..50_u64,
        len in 0..40_u64,
        step in prop::option::of(1..20_u64),
        thread_count in 1..3_usize,
    ) {
        let (tree, entries) = (tree(file, "events"), start..(start + len).min(50));
        let selection = step.into_iter().fold(Selection::all().entries(entries.clone()), Selection::step);
        threads::with_count(Some(thread_count), || {
            assert_all_hold(&tree.arrays(selection.clone()).unwrap(), entries.clone());
            let (mut views, mut next) = (tree.iterate(selection.clone()), start);
            for cluster in tree.iterate(selection) {
                let (first, stop, copy) = cluster.unwrap();
                assert_eq!(first, std::mem::replace(&mut next, stop));
                assert_all_hold(&copy, first..stop);
                assert_all_hold(&views.next_view().unwrap().unwrap().2, first..stop);
            }
            assert_eq!(next, entries.end);
        });
    }
}

#[test]
fn types_say_what_lies_inside() {
    let tree = tree("ntuple.root", "events");
    let names = ["single", "deep", "ranks", "twice", "corners", "maybe", "points.n"];
    let types: Vec<_> = tree.dtypeshape(names).unwrap().iter().map(ToString::to_string).collect();
    let expected = [
        "f64",
        "list of list of list of f32",
        "list of {_0: string, _1: i32}",
        "(list of f32)[2]",
        "{x: f32, n: i32}[2]",
        "optional i32",
        "list of i32",
    ];
    assert_eq!(types, expected);
    let arrays = tree.arrays(["points"]).unwrap();
    let points = arrays.get("points").unwrap();
    assert_eq!(points.member("n").unwrap().values::<i32>().unwrap()[..3], [1, 2, 3]);
    assert_fails(points.member("y"), &["no member `y`", "`x`"]);
    assert_fails(points.values::<u8>(), &["list of {x: f32, n: i32}"]);
    assert_fails(tree.arrays_into(["points"], [("points", (&mut [0_u8][..]).into())]), &["buffer"]);
    assert_fails(tree.any_recarray(["corners"]), &["`corners`"]);
}
