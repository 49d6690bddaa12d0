//! How a loop's work is cut up and handed to threads.
//!
//! A loop starts on the calling thread, and moves to the pool only once it is known to be long.
//! Threads then take pieces off the front of one queue. A reduction is cut into leaves that depend
//! on its length and stated cost alone, and their results are combined from left to right, so
//! neither timing nor the number of threads can change its bits.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use crate::threads;

/// Below this many nanoseconds of work, waking threads costs more than it saves.
const PARALLEL_NANOS: f64 = 100_000.0;
/// A shorter time says more about the clock than about the work.
const MEASURABLE_NANOS: f64 = 2_000.0;
/// A leaf of this length hides the cost of queueing and combining it.
const LEAF_NANOS: f64 = 20_000.0;
const MAX_LEAVES: usize = 128;

/// How a loop's items are shared among threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schedule {
    /// One equal piece a thread: the least overhead, for items of equal cost.
    Static,
    /// Pieces of this many items, taken as threads come free.
    Dynamic(usize),
    /// Pieces that shrink as the loop nears its end.
    #[default]
    Guided,
}

/// Work that can be cut at any index.
pub(crate) trait Divisible: Send + Sized {
    fn split_at(self, index: usize) -> (Self, Self);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) len: usize,
    pub(crate) schedule: Schedule,
    /// Nanoseconds an item, if stated.
    pub(crate) cost: Option<f64>,
}

/// The items from `start` on, which nobody has taken yet.
struct Remainder<D> {
    start: usize,
    work: Option<D>,
}

impl<D: Divisible> Remainder<D> {
    /// Takes up to `count` of the `len` items, with the index of the first.
    #[inline]
    fn take(&mut self, count: usize, len: usize) -> Option<(usize, D)> {
        let (start, work) = (self.start, self.work.take()?);
        if count >= len - start {
            self.start = len;
            return Some((start, work));
        }
        let (piece, rest) = work.split_at(count);
        *self = Self { start: start + count, work: Some(rest) };
        Some((start, piece))
    }
}

impl Plan {
    /// Whether the stated cost rules threads out.
    #[inline]
    pub(crate) fn is_small(&self) -> bool {
        self.len < 2 || self.cost.is_some_and(|cost| cost * (self.len as f64) < PARALLEL_NANOS)
    }

    /// Calls `body` on pieces that cover the work, until it returns `false`.
    #[inline]
    pub(crate) fn for_each<D: Divisible, S>(
        self,
        work: D,
        init: impl Fn() -> S + Sync,
        body: impl Fn(&mut S, usize, D) -> bool + Sync,
    ) {
        let mut scratch = None;
        if self.is_small() {
            body(&mut init(), 0, work);
            return;
        }
        let rest = self.begin(work, 1, usize::MAX, |start, piece| {
            body(scratch.get_or_insert_with(&init), start, piece)
        });
        drop(scratch);
        self.share(rest, self.schedule, &init, &body);
    }

    /// Combines what `leaf` makes of each leaf, from left to right.
    #[inline]
    pub(crate) fn reduce<D: Divisible, S, R: Send>(
        self,
        work: D,
        init: impl Fn() -> S + Sync,
        leaf: impl Fn(&mut S, D) -> R + Sync,
        combine: impl Fn(R, R) -> R,
    ) -> R {
        if self.len < 2 || self.cost.is_some_and(|cost| cost * (self.len as f64) <= LEAF_NANOS) {
            return leaf(&mut init(), work);
        }
        let size = self.leaf_size();
        let (mut scratch, mut total) = (None, None);
        let mut add = |result: R| {
            total = Some(match total.take() {
                Some(before) => combine(before, result),
                None => result,
            })
        };
        let rest = self.begin(work, size, size, |_, piece| {
            add(leaf(scratch.get_or_insert_with(&init), piece));
            true
        });
        drop(scratch);
        if rest.work.is_some() {
            let results = Mutex::new([const { None }; MAX_LEAVES]);
            self.share(rest, Schedule::Dynamic(size), &init, &|scratch, start, piece| {
                let result = leaf(scratch, piece);
                results.lock().unwrap_or_else(PoisonError::into_inner)[start / size] = Some(result);
                true
            });
            results
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner)
                .into_iter()
                .flatten()
                .for_each(add);
        }
        total.expect("a loop of two items or more has a leaf")
    }

    fn leaf_size(&self) -> usize {
        let worthwhile = self.cost.map_or(self.len.isqrt(), |cost| (LEAF_NANOS / cost) as usize);
        let size = worthwhile.clamp(1, self.len).max(self.len.div_ceil(MAX_LEAVES));
        // Long leaves hold whole vectors and cache lines.
        if size > 256 { size.next_multiple_of(64) } else { size }
    }

    /// Runs on this thread, in pieces of `smallest` to `largest` items, for as long as the loop may
    /// be short. Returns what is left for the pool.
    #[inline]
    fn begin<D: Divisible>(
        self,
        work: D,
        smallest: usize,
        largest: usize,
        mut body: impl FnMut(usize, D) -> bool,
    ) -> Remainder<D> {
        let mut rest = Remainder { start: 0, work: Some(work) };
        let is_long = self.cost.is_some() && !self.is_small();
        if is_long && threads::count() > 1 {
            return rest;
        }
        let mut clock = self.cost.is_none().then(Instant::now);
        // The clock is read each time the number of finished items has grown sixteenfold.
        let mut next_reading = smallest;
        loop {
            let count =
                if clock.is_some() { (next_reading - rest.start).min(largest) } else { largest };
            let Some((start, piece)) = rest.take(count, self.len) else { return rest };
            if !body(start, piece) {
                rest.work = None;
            }
            let Some(started) = clock.filter(|_| rest.start == next_reading && rest.work.is_some())
            else {
                continue;
            };
            let spent = started.elapsed().as_secs_f64() * 1e9;
            if spent > MEASURABLE_NANOS
                && spent * (self.len - rest.start) as f64 > PARALLEL_NANOS * rest.start as f64
            {
                if threads::count() > 1 {
                    return rest;
                }
                clock = None;
            }
            next_reading = next_reading.saturating_mul(16);
        }
    }

    /// Has each thread take pieces until none is left or `body` returns `false`.
    fn share<D: Divisible, S>(
        self,
        rest: Remainder<D>,
        schedule: Schedule,
        init: &(dyn Fn() -> S + Sync),
        body: &(dyn Fn(&mut S, usize, D) -> bool + Sync),
    ) {
        if rest.work.is_none() {
            return;
        }
        let (len, shared) = (self.len, self.len - rest.start);
        let threads = threads::count().min(shared);
        let queue = Mutex::new(rest);
        let take = || {
            let mut rest = queue.lock().unwrap_or_else(PoisonError::into_inner);
            let count = match schedule {
                Schedule::Static => shared.div_ceil(threads),
                Schedule::Dynamic(count) => count,
                Schedule::Guided => {
                    ((len - rest.start) / (4 * threads)).max(shared / (128 * threads))
                }
            };
            rest.take(count.max(1), len)
        };
        on_threads(threads, &|| {
            let mut scratch = None;
            while take()
                .is_some_and(|(start, piece)| body(scratch.get_or_insert_with(init), start, piece))
            {
            }
        });
    }
}

fn on_threads(count: usize, worker: &(dyn Fn() + Sync)) {
    fn fork(count: usize, worker: &(dyn Fn() + Sync)) {
        if count > 1 {
            rayon::join(|| fork(count / 2, worker), || fork(count - count / 2, worker));
        } else {
            worker();
        }
    }
    threads::install(|| fork(count, worker));
}
