//! Chains of files, slow readers, and reads that are stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use punchcut_bulkio::{Chain, Error, File, Selection};

use crate::{assert_fails, path, tree};

#[test]
fn a_chain_joins_trees_and_ntuples_and_drops_later_branches() {
    let chain = |files: [&str; 2]| Chain::open(files.map(path), "events");
    let selection = Selection::new(["d*"]).entries(49..54);
    let arrays = chain(["nested.root", "ntuple.root"]).arrays(selection).unwrap();
    let deep = arrays.get("deep").unwrap();
    assert_eq!(
        (deep.offsets().unwrap(), deep.dtypeshape().entries),
        (&[0, 1, 1, 2, 4, 7][..], 100)
    );
    // Both have `flag_lists`, and only the RNTuple has `f32` and more.
    let arrays = chain(["nested.root", "ntuple.root"]).arrays(["f*"]).unwrap();
    assert_eq!((arrays.iter().len(), arrays.get("flag_lists").unwrap().entries()), (1, 100));
    assert_fails(
        chain(["ntuple.root", "nested.root"]).arrays(["f*"]),
        &["`f32`", "missing", "nested"],
    );
}

#[test]
fn a_reader_is_asked_once_for_a_small_file() {
    for (file, name) in [("none.root", "hits"), ("ntuple.root", "floats")] {
        let (bytes, requests) = (std::fs::read(path(file)).unwrap(), Arc::new(AtomicUsize::new(0)));
        let (len, counted) = (bytes.len() as u64, Arc::clone(&requests));
        let read = move |at: u64, out: &mut [u8]| {
            counted.fetch_add(1, Relaxed);
            out.copy_from_slice(&bytes[at as usize..][..out.len()]);
            Ok(())
        };
        let remote = File::from_reader(file, len, read).unwrap().tree("events").unwrap();
        let [remote, local] =
            [remote, tree(file, "events")].map(|tree| tree.arrays([name]).unwrap());
        assert_eq!(remote.values::<f32>(name).unwrap(), local.values::<f32>(name).unwrap());
        assert_eq!(requests.load(Relaxed), 1);
    }
}

#[test]
fn a_read_can_be_stopped() {
    for file in ["zstd.root", "ntuple.root"] {
        let (tree, selection) = (tree(file, "events"), Selection::new(["f32"]).stop_if(|| true));
        assert!(matches!(tree.arrays(selection.clone()), Err(Error::Stopped)));
        assert!(matches!(tree.any_recarray(selection.clone()), Err(Error::Stopped)));
        assert!(matches!(tree.iterate(selection).next(), Some(Err(Error::Stopped))));
    }
}
