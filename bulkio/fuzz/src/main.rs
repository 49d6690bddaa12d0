//! `cargo fuzz run --fuzz-dir bulkio/fuzz --sanitizer none read CORPUS bulkio/tests/data`

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    exercise::reseal(&mut bytes);
    exercise::exercise(&bytes);
});
