//! Counts of the work done, for the whole process.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What all reads of this process have done so far. Times are summed over threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Performance {
    /// Baskets and pages loaded.
    pub baskets: u64,
    /// Their bytes in the file.
    pub bytes_read: u64,
    /// Their bytes after decompression.
    pub bytes_unpacked: u64,
    /// Copies of decoded values, to join or part baskets.
    pub copies: u64,
    /// The bytes of those copies.
    pub bytes_copied: u64,
    /// Time spent reading baskets from files.
    pub reading: Duration,
    /// Time spent inside the codecs.
    pub decompressing: Duration,
    /// Time spent on checksums, on finding entries and on swapping bytes.
    pub decoding: Duration,
    /// Time spent on the copies.
    pub copying: Duration,
}

impl Performance {
    /// What was done after `earlier` was taken.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            baskets: self.baskets.saturating_sub(earlier.baskets),
            bytes_read: self.bytes_read.saturating_sub(earlier.bytes_read),
            bytes_unpacked: self.bytes_unpacked.saturating_sub(earlier.bytes_unpacked),
            copies: self.copies.saturating_sub(earlier.copies),
            bytes_copied: self.bytes_copied.saturating_sub(earlier.bytes_copied),
            reading: self.reading.saturating_sub(earlier.reading),
            decompressing: self.decompressing.saturating_sub(earlier.decompressing),
            decoding: self.decoding.saturating_sub(earlier.decoding),
            copying: self.copying.saturating_sub(earlier.copying),
        }
    }
}

/// The counters as they stand.
pub fn performance() -> Performance {
    let count = |counter: Counter| TOTALS[counter as usize].load(Relaxed);
    let time = |counter| Duration::from_nanos(count(counter));
    Performance {
        baskets: count(Counter::Baskets),
        bytes_read: count(Counter::BytesRead),
        bytes_unpacked: count(Counter::BytesUnpacked),
        copies: count(Counter::Copies),
        bytes_copied: count(Counter::BytesCopied),
        reading: time(Counter::Reading),
        decompressing: time(Counter::Decompressing),
        decoding: time(Counter::Decoding),
        copying: time(Counter::Copying),
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Counter {
    Baskets,
    BytesRead,
    BytesUnpacked,
    Copies,
    BytesCopied,
    Reading,
    Decompressing,
    Decoding,
    Copying,
}

static TOTALS: [AtomicU64; Counter::Copying as usize + 1] = [const { AtomicU64::new(0) }; _];

impl Counter {
    pub(crate) fn add(self, amount: usize) {
        TOTALS[self as usize].fetch_add(amount as u64, Relaxed);
    }

    /// Adds the time that `work` takes.
    pub(crate) fn time<T>(self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        TOTALS[self as usize].fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    /// Counts `work` as one copy of `bytes`.
    pub(crate) fn copy(bytes: usize, work: impl FnOnce()) {
        Self::Copies.add(1);
        Self::BytesCopied.add(bytes);
        Self::Copying.time(work);
    }
}
