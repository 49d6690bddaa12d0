//! One branch's decoded baskets during an iteration, and the second buffer that joins them.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use punchcut::AnySlice;

use crate::array::Values;
use crate::column::{Decoded, Scratch};
use crate::performance::Counter;
use crate::selection::Picked;
use crate::{Array, Error, Result, values};

pub(super) struct Queue {
    pub(super) picked: Picked,
    loaded: VecDeque<Loaded>,
    /// The first basket that is not loaded yet.
    next: usize,
    spare: Vec<Decoded>,
    joined: Decoded,
}

pub(super) struct Loaded {
    pub(super) basket: usize,
    entries: Range<u64>,
    decoded: Decoded,
    /// A basket that was read ahead fails only the cluster that needs it.
    failure: Option<Error>,
}

impl Loaded {
    pub(super) fn decode(&mut self, picked: &Picked, scratch: &mut Scratch) {
        self.failure =
            picked.column.decode(self.basket, &picked.layout, &mut self.decoded, scratch).err();
    }

    /// The values of those of `entries` that it holds, and their offsets as the basket counts them.
    fn part(&self, entries: &Range<u64>, row_len: usize) -> (AnySlice<'_>, &[usize]) {
        let local = |entry: u64| {
            (entry.clamp(self.entries.start, self.entries.end) - self.entries.start) as usize
        };
        let (first, stop) = (local(entries.start), local(entries.end));
        let offsets = self.decoded.offsets.get(first..=stop).unwrap_or_default();
        let rows = if let [start, .., end] = *offsets { start..end } else { first..stop };
        (
            values::part(
                values::borrow(&self.decoded.values),
                rows.start * row_len..rows.end * row_len,
            ),
            offsets,
        )
    }
}

/// Appends the ends of `more`, so that they go on from the last of `offsets`.
fn extend_offsets(offsets: &mut Vec<usize>, more: &[usize]) {
    if let [first, ends @ ..] = more {
        if offsets.is_empty() {
            offsets.push(0);
        }
        let base = offsets[offsets.len() - 1];
        offsets.extend(ends.iter().map(|end| end - first + base));
    }
}

impl Queue {
    pub(super) fn new(picked: Picked, start: u64) -> Self {
        let (next, joined) = (picked.column.basket_of(start), Decoded::empty(&picked.layout));
        Self { picked, loaded: VecDeque::new(), next, spare: Vec::new(), joined }
    }

    /// Whether some entry before `stop` is not loaded yet.
    pub(super) fn lacks(&self, stop: u64) -> bool {
        self.picked.column.baskets.get(self.next).is_some_and(|basket| basket.entries.start < stop)
    }

    /// Queues the baskets up to entry `stop`, and returns them to be decoded.
    pub(super) fn extend_to(&mut self, stop: u64) -> impl Iterator<Item = (&Picked, &mut Loaded)> {
        let known = self.loaded.len();
        while self.lacks(stop) {
            let decoded = self.spare.pop().unwrap_or_else(|| Decoded::empty(&self.picked.layout));
            let entries = self.picked.column.baskets[self.next].entries.clone();
            self.loaded.push_back(Loaded { basket: self.next, entries, decoded, failure: None });
            self.next += 1;
        }
        self.loaded.range_mut(known..).map(|loaded| (&self.picked, loaded))
    }

    /// Frees the baskets that end at or before `entry`.
    pub(super) fn release(&mut self, entry: u64) {
        while let Some(done) = self.loaded.pop_front_if(|loaded| loaded.entries.end <= entry) {
            self.spare.push(done.decoded);
        }
    }

    /// Starts on a cluster.
    pub(super) fn begin(&mut self, start: u64) {
        self.release(start);
        values::resize(&mut self.joined.values, 0);
        self.joined.offsets.clear();
    }

    /// The basket that holds all of `cluster`, if one does.
    fn holder(&self, cluster: &Range<u64>) -> Option<&Loaded> {
        self.loaded.front().filter(|first| {
            first.entries.start <= cluster.start && cluster.end <= first.entries.end
        })
    }

    /// Takes in `entries`, the next ones of `cluster`. They are copied unless one basket has it all.
    pub(super) fn gather(&mut self, entries: &Range<u64>, cluster: &Range<u64>) -> Result<()> {
        let is_held = self.holder(cluster).is_some();
        for loaded in self.loaded.iter().take_while(|loaded| loaded.entries.start < entries.end) {
            if let Some(failure) = &loaded.failure {
                return Err(failure.clone());
            }
            if !is_held {
                append(&mut self.joined, loaded.part(entries, self.picked.layout.row_len()));
            }
        }
        if !is_held {
            self.release(entries.end);
        }
        Ok(())
    }

    /// The gathered cluster, borrowed.
    pub(super) fn view(&self, cluster: &Range<u64>) -> Array<'_> {
        let (values, offsets) = match self.holder(cluster) {
            Some(basket) => basket.part(cluster, self.picked.layout.row_len()),
            None => (values::borrow(&self.joined.values), &*self.joined.offsets),
        };
        let offsets = match offsets.first() {
            Some(&first @ 1..) => offsets.iter().map(|offset| offset - first).collect(),
            _ => Cow::Borrowed(offsets),
        };
        Array { layout: self.picked.layout.clone(), values: Values::Borrowed(values), offsets }
    }

    /// The gathered cluster, owned. A basket that is exactly the cluster is handed over uncopied.
    pub(super) fn take(&mut self, cluster: &Range<u64>) -> Array<'static> {
        let layout = self.picked.layout.clone();
        let Decoded { values, offsets } =
            match self.loaded.pop_front_if(|first| first.entries == *cluster) {
                Some(whole) => whole.decoded,
                None => {
                    let mut copy = Decoded::empty(&layout);
                    match self.holder(cluster) {
                        Some(basket) => append(&mut copy, basket.part(cluster, layout.row_len())),
                        None => std::mem::swap(&mut copy, &mut self.joined),
                    }
                    copy
                }
            };
        Array { layout, values: Values::Owned(values), offsets: offsets.into() }
    }
}

fn append(to: &mut Decoded, (more, offsets): (AnySlice<'_>, &[usize])) {
    Counter::copy(values::bytes(more).len(), || {
        values::extend(&mut to.values, more);
        extend_offsets(&mut to.offsets, offsets);
    });
}
