//! What `fixtures.C` puts in each entry.

use std::ops::Range;

use punchcut::{AnySlice, match_dtype};
use punchcut_bulkio::{Array, Item};

pub(crate) const ENTRIES: u64 = 200;

/// The type of a branch and its numbers in `entry`; none for bookkeeping that ROOT fills.
pub(crate) fn entry(name: &str, entry: u64) -> Option<(&'static str, Vec<f64>)> {
    let (v, n) = (entry as f64 - 100.0, entry % 4);
    let run = |len: u64| (0..len).map(|k| v + k as f64).collect();
    let wrapped = |bits: i32| vec![if v < 0.0 { v + 2_f64.powi(bits) } else { v }];
    let letters = vec![(97 + entry % 26) as f64; if entry == 7 { 300 } else { entry as usize % 5 }];
    Some(match name {
        "b" | "point.ok" => ("bool", vec![f64::from(entry.is_multiple_of(3))]),
        "i8" => ("i8", run(1)),
        "i16" | "point.q" => ("i16", run(1)),
        "i32" | "event/id" => ("i32", run(1)),
        "i64" | "long" => ("i64", run(1)),
        "u8" => ("u8", wrapped(8)),
        "u16" => ("u16", wrapped(16)),
        "u32" => ("u32", wrapped(32)),
        "u64" => ("u64", wrapped(64)),
        "f32" | "half" => ("f32", vec![v / 4.0]),
        "f64" | "ranged" | "single" | "point.x" => ("f64", vec![v / 4.0]),
        "event/weight" => ("f64", vec![entry as f64 / 4.0]),
        "n" => ("i32", vec![n as f64]),
        "event/count" => ("u32", vec![n as f64]),
        "grid" => ("f32[2][3]", run(6)),
        "event/box[2][2]" => ("f64[2][2]", run(4)),
        "coarse" => ("f64[2]", run(2)),
        "point.ids" => ("i32[2]", run(2)),
        "hits" | "floats" | "event/slice" | "event/tracks/tracks.pt" => ("list of f32", run(n)),
        "rvec" | "event/ids" => ("list of i32", run(n)),
        "pairs" | "event/tracks/tracks.cells[2]" => ("list of i16[2]", run(2 * n)),
        "flags" => ("list of bool", (0..n).map(|k| (k % 2) as f64).collect()),
        "angles" => ("list of f32", (0..n).map(|k| k as f64 - 1.0).collect()),
        "text" | "name" | "event/label" | "event/note" => ("string", letters),
        "event/code" => ("string", vec![99.0, (48 + entry % 10) as f64]),
        "event/TObject/fUniqueID" | "event/TObject/fBits" => return None,
        _ => panic!("the fixtures have no `{name}`"),
    })
}

/// Checks an array's type, and its values in each of `entries`.
#[track_caller]
pub(crate) fn assert_holds(array: &Array<'_>, entries: Range<u64>) {
    let layout = array.dtypeshape();
    assert_eq!(array.entries() as u64, entries.end - entries.start, "{}", layout.name);
    if layout.name.ends_with("words") {
        assert_eq!(layout.to_string(), "list of string");
        return assert!(array.offsets().unwrap().iter().all(|&offset| offset == 0));
    }
    if let Item::Record(leaves) = &layout.item {
        return leaves
            .iter()
            .for_each(|leaf| assert_holds(&array.field(&leaf.name).unwrap(), entries.clone()));
    }
    let found: Vec<Vec<f64>> =
        match_dtype!(array.storage(), AnySlice(typed) => numbers(array, typed));
    for (index, found) in entries.zip(found) {
        let Some((type_name, expected)) = entry(&layout.name, index) else { return };
        assert_eq!(layout.to_string(), type_name, "{}", layout.name);
        // Only the angles lose bits when they are packed.
        let tolerance = if layout.name == "angles" { 1e-5 } else { 0.0 };
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
        assert!(
            found.len() == expected.len() && found.iter().zip(&expected).all(is_near),
            "{} in entry {index}: {found:?} is not {expected:?}",
            layout.name
        );
    }
}

fn numbers<T: punchcut::Element>(array: &Array<'_>, _: &[T]) -> Vec<Vec<f64>> {
    let number = |value: &T| match format!("{value:?}").as_str() {
        "true" => 1.0,
        "false" => 0.0,
        text => text.parse().unwrap(),
    };
    array.by_entry::<T>().unwrap().map(|values| values.iter().map(number).collect()).collect()
}
