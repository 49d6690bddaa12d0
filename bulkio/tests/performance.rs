//! The counters, which are the process's and so get a test program of their own.

use punchcut_bulkio::{Performance, Selection, Tree, performance};

fn counted(work: impl FnOnce()) -> Performance {
    let before = performance();
    work();
    performance().since(&before)
}

#[test]
fn baskets_that_line_up_are_not_copied() {
    let open = |file| {
        Tree::open(format!("{}/tests/data/{file}", env!("CARGO_MANIFEST_DIR")), "events").unwrap()
    };
    let (plain, compressed) = (open("none.root"), open("zstd.root"));
    let views = |names: &[&str]| {
        counted(|| {
            let mut clusters = plain.iterate(names);
            while clusters.next_view().unwrap().is_some() {}
        })
    };
    let lined_up = views(&["i32", "u32", "f32"]);
    assert_eq!((lined_up.baskets, lined_up.bytes_unpacked, lined_up.copies), (6, 2400, 0));
    assert!(lined_up.decompressing.is_zero() && !lined_up.reading.is_zero());
    assert!((1..=1600).contains(&views(&["i32", "u32", "f32", "f64"]).bytes_copied));
    assert_eq!(counted(|| plain.iterate(["i32", "u32"]).for_each(drop)).copies, 0);

    assert_eq!(counted(|| drop(compressed.dtypeshape(Selection::all()))), Performance::default());
    let whole = counted(|| drop(compressed.arrays(["i64"])));
    assert!(whole.bytes_read < whole.bytes_unpacked && !whole.decompressing.is_zero());
    assert_eq!((whole.bytes_unpacked, whole.copies), (1600, 0));
}
