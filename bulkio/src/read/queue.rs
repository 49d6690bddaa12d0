//! One branch's decoded runs during an iteration, and the second buffer that joins them. A run is
//! a basket, or some pages.

use std::collections::VecDeque;
use std::ops::Range;

use crate::selection::Picked;
use crate::store::Store;
use crate::{Array, Error, Result};

pub(super) struct Queue {
    pub(super) picked: Picked,
    loaded: VecDeque<Loaded>,
    /// The first entry that is not loaded yet.
    next: u64,
    spare: Vec<Array<'static>>,
    joined: Array<'static>,
}

pub(super) struct Loaded {
    pub(super) entries: Range<u64>,
    pub(super) array: Array<'static>,
    /// A run that was read ahead fails only the cluster that needs it.
    pub(super) failure: Option<Error>,
}

impl Loaded {
    /// Those of `entries` that it holds, counted from its start.
    fn local(&self, entries: &Range<u64>) -> Range<usize> {
        let Range { start, end } = self.entries;
        let local = |entry: u64| (entry.clamp(start, end) - start) as usize;
        local(entries.start)..local(entries.end)
    }
}

impl Queue {
    pub(super) fn new(picked: Picked, start: u64) -> Self {
        let joined = Array::empty(&picked.layout);
        Self { picked, loaded: VecDeque::new(), next: start, spare: Vec::new(), joined }
    }

    /// Whether some entry before `stop` is not loaded yet.
    pub(super) fn lacks(&self, stop: u64) -> bool {
        self.next < stop
    }

    /// Queues the runs up to entry `stop`, and returns them to be decoded.
    pub(super) fn extend_to(&mut self, stop: u64) -> impl Iterator<Item = (&Store, &mut Loaded)> {
        let known = self.loaded.len();
        while self.lacks(stop) {
            let array = self.spare.pop().unwrap_or_else(|| Array::empty(&self.picked.layout));
            let entries = self.picked.store.run_at(self.next);
            self.next = entries.end;
            self.loaded.push_back(Loaded { entries, array, failure: None });
        }
        self.loaded.range_mut(known..).map(|loaded| (&self.picked.store, loaded))
    }

    /// Frees the runs that end at or before `entry`.
    fn release(&mut self, entry: u64) {
        while let Some(done) = self.loaded.pop_front_if(|loaded| loaded.entries.end <= entry) {
            self.spare.push(done.array);
        }
    }

    /// Starts on a cluster.
    pub(super) fn begin(&mut self, start: u64) {
        self.release(start);
        self.joined.clear();
    }

    /// The run that holds all of `cluster`, if one does.
    fn holder(&self, cluster: &Range<u64>) -> Option<&Loaded> {
        self.loaded.front().filter(|first| {
            first.entries.start <= cluster.start && cluster.end <= first.entries.end
        })
    }

    /// Takes in `entries`, the next ones of `cluster`. They are copied unless one run has it all.
    pub(super) fn gather(&mut self, entries: &Range<u64>, cluster: &Range<u64>) -> Result<()> {
        let is_held = self.holder(cluster).is_some();
        for loaded in self.loaded.iter().take_while(|loaded| loaded.entries.start < entries.end) {
            if let Some(failure) = &loaded.failure {
                return Err(failure.clone());
            }
            if !is_held {
                self.joined.append(&loaded.array, loaded.local(entries));
            }
        }
        if !is_held {
            self.release(entries.end);
        }
        Ok(())
    }

    /// The gathered cluster, borrowed.
    pub(super) fn view(&self, cluster: &Range<u64>) -> Array<'_> {
        match self.holder(cluster) {
            Some(run) => run.array.part(run.local(cluster)),
            None => self.joined.part(0..self.joined.entries()),
        }
    }

    /// The gathered cluster, owned. A run that is exactly the cluster is handed over uncopied.
    pub(super) fn take(&mut self, cluster: &Range<u64>) -> Array<'static> {
        if let Some(whole) = self.loaded.pop_front_if(|first| first.entries == *cluster) {
            return whole.array;
        }
        let mut copy = Array::empty(&self.picked.layout);
        match self.holder(cluster) {
            Some(run) => copy.append(&run.array, run.local(cluster)),
            None => std::mem::swap(&mut copy, &mut self.joined),
        }
        copy
    }
}
