//! The clusters of one tree: where each ends, and what is decoded ahead.

use std::ops::Range;
use std::sync::Arc;

use punchcut::threads;

use super::queue::Queue;
use crate::format::remote::Fetched;
use crate::format::source::Source;
use crate::selection::{Picked, fetch};
use crate::workers::Workers;
use crate::{Result, Tree};

/// A cluster outgrows this only to reach the nearest end of a basket, or a `step`.
const CLUSTER_BYTES: u64 = 32 << 20;
/// How much of a large cluster is decoded before it is joined.
const STRIDE_BYTES: u64 = 4 << 20;
/// How much each of several threads decodes at a time: far more work than waking it.
const AHEAD_BYTES: u64 = 1 << 20;

pub(super) struct Stream {
    pub(super) queues: Vec<Queue>,
    remaining: Range<u64>,
    step: Option<u64>,
    bytes_per_entry: u64,
    workers: Workers,
    source: Arc<Source>,
    /// What a remote file has sent, and the entry at which that ends.
    fetched: (Fetched, u64),
}

impl Stream {
    pub(super) fn new(
        tree: &Tree,
        columns: Vec<Picked>,
        entries: Range<u64>,
        step: Option<u64>,
        workers: Workers,
    ) -> Self {
        let bytes_per_entry = columns
            .iter()
            .map(|picked| picked.store.bytes_per_entry())
            .fold(0, u64::saturating_add);
        let queues = columns.into_iter().map(|picked| Queue::new(picked, entries.start)).collect();
        Self {
            queues,
            remaining: entries,
            step,
            bytes_per_entry: bytes_per_entry.max(1),
            workers,
            source: Arc::clone(&tree.source),
            fetched: Default::default(),
        }
    }

    /// The entry that lies about `bytes` after `start`.
    fn after(&self, start: u64, bytes: u64) -> u64 {
        start.saturating_add((bytes / self.bytes_per_entry).max(1)).min(self.remaining.end)
    }

    fn cluster_end(&self, start: u64) -> u64 {
        if let Some(step) = self.step {
            return start.saturating_add(step).min(self.remaining.end);
        }
        let mut ends: Vec<_> =
            self.queues.iter().map(|queue| queue.picked.store.run_at(start).end).collect();
        ends.sort_unstable();
        // The median is the common end where most branches line up, and never makes tiny clusters.
        let bounded = |&median: &u64| median.min(self.after(start, CLUSTER_BYTES).max(ends[0]));
        ends.get(ends.len() / 2).map_or(u64::MAX, bounded).min(self.remaining.end)
    }

    /// Gathers the next cluster in every queue.
    pub(super) fn advance(&mut self) -> Result<Option<Range<u64>>> {
        if self.remaining.is_empty() {
            return Ok(None);
        }
        let cluster = self.remaining.start..self.cluster_end(self.remaining.start);
        self.queues.iter_mut().for_each(|queue| queue.begin(cluster.start));
        let mut start = cluster.start;
        while start < cluster.end && !self.queues.is_empty() {
            let stop = self.after(start, STRIDE_BYTES).min(cluster.end);
            if self.queues.iter().any(|queue| queue.lacks(stop)) {
                // One thread reads nothing ahead, so that the caller finds its arrays in the cache.
                let ahead = match threads::count() {
                    1 => stop,
                    threads => self.after(start, AHEAD_BYTES * threads as u64),
                };
                self.load(start..stop.max(ahead))?;
            }
            self.queues.iter_mut().try_for_each(|queue| queue.gather(&(start..stop), &cluster))?;
            start = stop;
        }
        self.remaining.start = cluster.end;
        Ok(Some(cluster))
    }

    fn load(&mut self, entries: Range<u64>) -> Result<()> {
        if entries.end > self.fetched.1 {
            let ahead = entries.start..self.after(entries.start, CLUSTER_BYTES).max(entries.end);
            let columns = self.queues.iter().map(|queue| &queue.picked);
            self.fetched = (fetch(&self.source, columns, &ahead)?, ahead.end);
        }
        let inner = self.workers.inner();
        self.workers.run(
            self.queues.iter_mut().flat_map(|queue| queue.extend_to(entries.end)),
            |(store, loaded)| store.cost(&loaded.entries),
            |(store, loaded), scratch| {
                loaded.failure =
                    store.decode(&loaded.entries, &mut loaded.array, scratch, &inner).err();
                Ok(())
            },
        )
    }
}
