//! Reads all there is to read in some bytes. The fuzzer and the mutation test share it.

use punchcut_bulkio::{Array, File, Selection};

/// Returns how many branches could be read. Panics if two ways of reading one disagree.
pub(crate) fn exercise(bytes: &[u8]) -> usize {
    let Ok(file) = File::from_bytes(bytes.to_vec()) else { return 0 };
    let mut readable = 0;
    for tree in file.trees().iter().flatten().filter_map(|name| file.tree(name).ok()) {
        for branch in tree.branches().take(100) {
            let Ok(whole) = tree.arrays([branch]) else { continue };
            readable += 1;
            whole
                .iter()
                .for_each(|array| assert_eq!(array.entries() as u64, array.dtypeshape().entries));
            let Some(array) = whole.iter().next().filter(|_| whole.iter().len() == 1) else {
                continue;
            };
            let selection = Selection::new([branch]).entries(..array.dtypeshape().entries);
            let mut streamed = Vec::new();
            for cluster in tree.iterate(selection.clone()) {
                streamed.extend(cluster.unwrap().2.iter().flat_map(Array::bytes));
            }
            assert!(array.bytes().iter().eq(&streamed as &Vec<u8>));
            let _ = tree.any_recarray(selection);
        }
    }
    readable
}
