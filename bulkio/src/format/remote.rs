//! Few and large requests to a file for which each one is slow.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::source::Source;
use crate::Result;
use crate::performance::Counter;

/// Writers put what describes a file at its start and its end, so these are fetched on opening.
const HEAD: u64 = 64 << 10;
const TAIL: u64 = 256 << 10;
/// Bytes that nobody wants take less time than a second request, up to about this many.
const MOST_GAP: u64 = 256 << 10;
const MOST_REQUEST: u64 = 32 << 20;

/// Keeps fetched bytes in memory.
pub(crate) type Fetched = Vec<Arc<Vec<u8>>>;

pub(super) struct Remote {
    /// The file's head and tail, each after its place.
    ends: Vec<(u64, Vec<u8>)>,
    /// The baskets and pages that some read still holds, by their places.
    held: Mutex<BTreeMap<u64, Weak<Vec<u8>>>>,
}

impl Remote {
    pub(super) fn new(source: &Source) -> Result<Self> {
        let tail = source.len.saturating_sub(TAIL);
        let head = if tail > HEAD { 0..HEAD } else { 0..source.len };
        let extents = [(tail > HEAD).then_some(tail..source.len), Some(head)];
        let ends = extents.into_iter().flatten().map(|Range { start, end }| {
            Ok((start, source.read(start, (end - start) as usize, &mut Vec::new())?.to_vec()))
        });
        Ok(Self { ends: ends.collect::<Result<_>>()?, held: Mutex::default() })
    }

    fn held(&self) -> MutexGuard<'_, BTreeMap<u64, Weak<Vec<u8>>>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fills `out` with the bytes from `at` on, if they are in memory.
    pub(super) fn copy(&self, at: u64, out: &mut [u8]) -> bool {
        let held =
            self.held().range(..=at).next_back().map(|(&start, bytes)| (start, bytes.upgrade()));
        let held = held.iter().filter_map(|(start, bytes)| Some((*start, &**bytes.as_ref()?)));
        let mut candidates = held.chain(self.ends.iter().map(|(start, bytes)| (*start, bytes)));
        let found = candidates.find_map(|(start, bytes)| {
            bytes.get(usize::try_from(at.checked_sub(start)?).ok()?..)?.get(..out.len())
        });
        found.map(|bytes| out.copy_from_slice(bytes)).is_some()
    }

    pub(super) fn fetch(&self, source: &Source, mut extents: Vec<Range<u64>>) -> Result<Fetched> {
        extents.sort_unstable_by_key(|extent| extent.start);
        // Those that overlap or lie past the end are damaged, and their own read will say so.
        extents.dedup_by(|next, kept| next.start < kept.end);
        let is_in_ends = |extent: &Range<u64>| {
            self.ends.iter().any(|(start, bytes)| {
                *start <= extent.start && extent.end <= start + bytes.len() as u64
            })
        };
        extents.retain(|extent| extent.end <= source.len && !is_in_ends(extent));
        let mut fetched = Fetched::new();
        {
            let mut held = self.held();
            held.retain(|_, bytes| bytes.strong_count() > 0);
            extents.retain(|extent| {
                let known = held.get(&extent.start).and_then(Weak::upgrade);
                known.map(|bytes| fetched.push(bytes)).is_none()
            });
        }
        let (mut rest, mut buffer) = (&extents[..], Vec::new());
        while let Some(&Range { start, .. }) = rest.first() {
            let is_joined = |pair: &&[Range<u64>]| {
                pair[1].start - pair[0].end <= MOST_GAP && pair[1].end - start <= MOST_REQUEST
            };
            let request;
            (request, rest) = rest.split_at(1 + rest.windows(2).take_while(is_joined).count());
            let local = |at: u64| (at - start) as usize;
            let len = local(request[request.len() - 1].end);
            let bytes = Counter::Reading.time(|| source.read(start, len, &mut buffer))?;
            for extent in request {
                let wanted = Arc::new(bytes[local(extent.start)..local(extent.end)].to_vec());
                self.held().insert(extent.start, Arc::downgrade(&wanted));
                fetched.push(wanted);
            }
        }
        Ok(fetched)
    }
}
