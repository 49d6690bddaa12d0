//! Truncated and damaged files: an error, and no panic, short array or huge allocation.

#[path = "../../fuzz/src/exercise.rs"]
mod exercise;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use punchcut::threads;
use punchcut_bulkio::{File, Selection};
use rand::{RngExt, SeedableRng};

use crate::expected::assert_holds;
use crate::{assert_fails, path};
use exercise::{exercise, reseal};

thread_local! {
    static LARGEST_ALLOCATION: Cell<usize> = const { Cell::new(0) };
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: the system's allocator does all the allocating.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.set(LARGEST_ALLOCATION.get().max(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn bytes(file: &str) -> Vec<u8> {
    std::fs::read(path(file)).unwrap()
}

fn find(bytes: &[u8], wanted: &[u8]) -> usize {
    bytes.windows(wanted.len()).position(|window| window == wanted).unwrap()
}

#[test]
fn mutations_never_panic_or_allocate_by_a_header() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(3);
    // Only in an uncompressed file does a changed byte get past the codec to the parser.
    for (file, rounds) in [
        ("none.root", 1500),
        ("zstd.root", 150),
        ("lz4.root", 100),
        ("no-offsets.root", 150),
        ("nested-none.root", 200),
        ("geant4.root", 500),
        ("ntuple-none.root", 500),
        ("ntuple.root", 100),
    ] {
        let sound = bytes(file);
        let (all, mut noticed) = (exercise(&sound), 0);
        for _ in 0..rounds {
            let mut bytes = sound.clone();
            for _ in 0..rng.random_range(1..6) {
                let at = rng.random_range(0..bytes.len() - 4);
                match rng.random_range(0..3) {
                    0 => bytes[at] ^= 1 << rng.random_range(0..8),
                    1 => bytes[at] = rng.random(),
                    _ => {
                        let extreme =
                            [0, 1, i32::MAX, -1, i32::MIN, 1 << 30][rng.random_range(0..6)];
                        let is_ntuple = file.starts_with("ntuple");
                        let word =
                            if is_ntuple { extreme.to_le_bytes() } else { extreme.to_be_bytes() };
                        bytes[at..][..4].copy_from_slice(&word);
                    }
                }
            }
            reseal(&mut bytes);
            noticed += usize::from(threads::with_count(Some(1), || exercise(&bytes)) < all);
        }
        assert!(noticed > rounds / 5, "only {noticed} of {rounds} were noticed in {file}");
    }
    assert!(
        LARGEST_ALLOCATION.get() < 2 << 20,
        "{} bytes were allocated",
        LARGEST_ALLOCATION.get()
    );
}

#[test]
fn a_truncated_file_says_so() {
    let sound = bytes("zlib.root");
    for len in (4..sound.len()).step_by(97) {
        match File::from_bytes(sound[..len].to_vec())
            .and_then(|file| file.tree("events")?.arrays(Selection::all()))
        {
            // The list of free segments at the very end is not needed.
            Ok(arrays) => arrays.iter().for_each(|array| assert_holds(array, 0..200)),
            error => assert_fails(error, &["truncated"]),
        }
    }
}

#[test]
fn a_damaged_basket_is_named_and_spoils_no_other() {
    for (file, problem) in
        [("lz4.root", "LZ4 checksum"), ("zlib.root", "zlib"), ("lzma.root", "LZMA")]
    {
        let mut bytes = bytes(file);
        let key = find(&bytes, b"\x07TBasket\x03f64");
        bytes[key + 100] ^= 0x10;
        let tree = File::from_bytes(bytes).unwrap().tree("events").unwrap();
        assert_fails(tree.arrays(["f32", "f64"]), &["branch `f64`", "basket 0", problem]);
        assert_fails(tree.iterate(["f64"]).next().unwrap(), &["branch `f64`", "basket 0", problem]);
        assert_holds(tree.arrays(["f32"]).unwrap().get("f32").unwrap(), 0..200);
        assert_holds(
            tree.arrays(Selection::new(["f64"]).entries(190..)).unwrap().get("f64").unwrap(),
            190..200,
        );
    }
}

#[test]
fn each_checksum_of_an_ntuple_is_checked() {
    let read = |bytes| File::from_bytes(bytes)?.tree("events")?.arrays(Selection::all());
    let mut messages = Vec::new();
    for (file, stride) in [("ntuple-none.root", 47), ("ntuple.root", 23)] {
        let sound = bytes(file);
        for at in (0..sound.len()).step_by(stride) {
            let mut bytes = sound.clone();
            bytes[at] ^= 4;
            match read(bytes) {
                Err(error) => messages.push(error.to_string()),
                // With checksums on its pages, no change to a value can pass.
                Ok(arrays) if file == "ntuple.root" => {
                    crate::nested::assert_all_hold(&arrays, 0..50)
                }
                Ok(_) => {}
            }
        }
    }
    for place in ["anchor", "header", "footer", "page list", "field `deep`: cluster 1: page at"] {
        let names_it =
            |message: &String| message.contains(place) && message.contains("checksum is wrong");
        assert!(messages.iter().any(names_it), "{place}");
    }
}
