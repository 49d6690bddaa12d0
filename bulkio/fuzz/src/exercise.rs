//! Reads all there is to read in some bytes. The fuzzer and the mutation test share it.

use punchcut_bulkio::{Array, File, Selection};
use xxhash_rust::xxh3::xxh3_64;

/// Returns how many branches could be read. Panics if two ways of reading one disagree.
pub(crate) fn exercise(bytes: &[u8]) -> usize {
    let Ok(file) = File::from_bytes(bytes.to_vec()) else { return 0 };
    let mut readable = 0;
    for tree in file.trees().iter().flatten().filter_map(|name| file.tree(name).ok()) {
        for branch in tree.branches().take(100) {
            let _ = tree.arrays(Selection::new([branch]).entries(3..30));
            let Ok(whole) = tree.arrays([branch]) else { continue };
            readable += 1;
            whole
                .iter()
                .for_each(|array| assert_eq!(array.entries() as u64, array.dtypeshape().entries));
            let Some(array) = whole.iter().next().filter(|_| whole.iter().len() == 1) else {
                continue;
            };
            let selection = Selection::new([branch]).entries(..array.dtypeshape().entries);
            let (mut expected, mut streamed) = (Levels::new(), Levels::new());
            append(array, &mut expected, &mut 0);
            for cluster in tree.iterate(selection.clone()) {
                cluster.unwrap().2.iter().for_each(|array| append(array, &mut streamed, &mut 0));
            }
            assert!(expected == streamed || array.entries() == 0);
            let _ = tree.any_recarray(selection);
        }
    }
    readable
}

/// The bytes and the lengths of an array, and of each one inside it.
type Levels = Vec<(Vec<u8>, Vec<usize>)>;

fn append(array: &Array<'_>, levels: &mut Levels, level: &mut usize) {
    levels.resize(levels.len().max(*level + 1), Default::default());
    let (bytes, lengths) = &mut levels[*level];
    bytes.extend(array.bytes());
    lengths.extend(array.offsets().unwrap_or_default().windows(2).map(|pair| pair[1] - pair[0]));
    *level += 1;
    for inner in array.inner() {
        assert_eq!(inner.entries(), array.shape().iter().product::<usize>());
        append(inner, levels, level);
    }
}

/// Gives the uncompressed envelopes of an RNTuple the checksums of their changed bytes, so that the
/// changes reach the parsers.
pub(crate) fn reseal(bytes: &mut [u8]) {
    const HEADER: u64 = 1;
    const FOOTER: u64 = 2;
    const PAGE_LIST: u64 = 3;
    let (mut header_checksum, mut at) = ([0; 8], 0);
    while let Some(&word) = bytes[at..].first_chunk() {
        let (kind, len) =
            (u64::from_le_bytes(word) & 0xFFFF, (u64::from_le_bytes(word) >> 16) as usize);
        // An envelope comes straight after its key, which ends with a class, no name and no title.
        if matches!(kind, HEADER..=PAGE_LIST)
            && (32..=bytes.len() - at).contains(&len)
            && bytes[..at].ends_with(b"\x05RBlob\0\0")
        {
            let (contents, checksum) = bytes[at..][..len].split_at_mut(len - 8);
            if kind != HEADER {
                contents[if kind == FOOTER { 16 } else { 8 }..][..8]
                    .copy_from_slice(&header_checksum);
            }
            checksum.copy_from_slice(&xxh3_64(contents).to_le_bytes());
            if kind == HEADER {
                header_checksum.copy_from_slice(checksum);
            }
        }
        at += 1;
    }
}
