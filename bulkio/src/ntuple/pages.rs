//! The page lists: where each column's elements are in each cluster.

use std::ops::Range;

use punchcut::AnySliceMut;

use super::element::Encoding;
use super::envelope::{Blobs, CHECKSUM, Frame, Locator, checked, length};
use crate::error::check;
use crate::format::basket::Loader;
use crate::format::codec;
use crate::performance::Counter;
use crate::{Error, Result};

/// A page as its list states it.
#[derive(Clone, Debug)]
pub(super) struct Listed {
    pub(super) cluster: usize,
    /// Counted from the column's first stored element in the cluster.
    pub(super) elements: Range<u64>,
    /// With the checksum, if it has one.
    pub(super) locator: Locator,
    has_checksum: bool,
}

pub(super) struct Clusters {
    /// The entry at which each cluster starts, and the one at which the last ends.
    pub(super) bounds: Vec<u64>,
    /// The pages of each column, in order.
    pub(super) pages: Vec<Vec<Listed>>,
}

impl Clusters {
    pub(super) fn new(columns: usize) -> Self {
        Self { bounds: vec![0], pages: vec![Vec::new(); columns] }
    }

    pub(super) fn entries(&self) -> u64 {
        self.bounds[self.bounds.len() - 1]
    }

    /// Adds the clusters of one page list.
    pub(super) fn extend(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        const IS_SHARDED: u64 = 1 << 56;
        let summaries = frame.records(|summary| Ok((summary.u64()?, summary.u64()?)))?;
        let (count, mut clusters) = frame.list()?;
        check!(
            count == summaries.len(),
            "it has pages for {count} of {} clusters",
            summaries.len()
        );
        for (first, entries_and_flags) in summaries {
            if entries_and_flags & IS_SHARDED != 0 {
                return Err(Error::unsupported("sharded clusters"));
            }
            let cluster = self.bounds.len() - 1;
            check!(
                first == self.entries() && first < 1 << 62,
                "cluster {cluster} starts at entry {first}"
            );
            self.bounds.push(first + entries_and_flags % IS_SHARDED);
            // A cluster does not list the columns that were added after it.
            let (count, mut columns) = clusters.list()?;
            check!(count <= self.pages.len(), "cluster {cluster} has {count} columns");
            for pages in &mut self.pages[..count] {
                let ((count, mut list), mut start) = (columns.list()?, 0);
                for _ in 0..count {
                    let (signed, mut locator) = (list.u32()?.cast_signed(), list.locator()?);
                    let (has_checksum, end) =
                        (signed < 0, start + u64::from(signed.unsigned_abs()));
                    locator.len =
                        locator.len.saturating_add(if has_checksum { CHECKSUM } else { 0 });
                    if start < end {
                        pages.push(Listed { cluster, elements: start..end, locator, has_checksum });
                    }
                    start = end;
                }
            }
        }
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct Page {
    pub(super) listed: Listed,
    pub(super) encoding: Encoding,
}

impl Page {
    pub(super) fn len(&self) -> usize {
        length(self.listed.elements.end - self.listed.elements.start)
    }

    pub(super) fn unpacked_len(&self) -> usize {
        length((self.len() as u64 * u64::from(self.encoding.bits)).div_ceil(8))
    }

    /// Fills `out` with its elements from `first` on.
    pub(super) fn decode(
        &self,
        blobs: &Blobs,
        first: usize,
        out: AnySliceMut<'_>,
        loader: &mut Loader,
    ) -> Result<()> {
        let mut stored =
            Counter::Reading.time(|| blobs.read(self.listed.locator, &mut loader.stored))?;
        Counter::Baskets.add(1);
        Counter::BytesRead.add(stored.len());
        if self.listed.has_checksum {
            stored = Counter::Decoding.time(|| checked(stored))?.0;
        }
        let bytes = codec::unpack(stored, self.unpacked_len(), &mut loader.unpacked)?;
        Counter::BytesUnpacked.add(bytes.len());
        Counter::Decoding.time(|| self.encoding.decode(bytes, first, out))
    }
}
