//! Parallel loops on rayon, with what numeric code needs: reductions with the same bits on any
//! number of threads, schedules, per-thread scratch, a defined early exit, and no threads at all
//! for small work.

mod exit;
mod plan;
mod scratch;

pub use exit::Exit;
pub use plan::Schedule;
pub(crate) use plan::{Divisible, Plan};
pub use scratch::WithScratch;

use std::iter::Sum;

use rayon::iter::{Enumerate, IndexedParallelIterator, IntoParallelIterator, StepBy};

/// A parallel loop over a range, a slice, `par_chunks_mut`, the rows of an array
/// (`outer_iter_mut`), a tuple of those, or any other indexed rayon iterator.
///
/// ```
/// use punchcut::prelude::*;
///
/// let x: Vec<f64> = (0..1000).map(f64::from).collect();
/// let mut squares = vec![0.0; x.len()];
/// prange((&mut squares, &x)).for_each(|(square, x)| *square = x * x);
/// let total: f64 = prange(0..x.len()).step(2).sum(|i| x[i]);
/// assert_eq!((squares[3], total), (9.0, 249_500.0));
/// ```
#[inline]
pub fn prange<I: IntoParallelIterator<Iter: IndexedParallelIterator>>(items: I) -> Prange<I::Iter> {
    Prange { items: items.into_par_iter(), schedule: Schedule::default(), cost: None }
}

/// A loop that has not run yet. A panic in its body reaches the caller.
#[must_use = "a loop runs only when it is given a body"]
#[derive(Clone, Debug)]
pub struct Prange<I> {
    items: I,
    schedule: Schedule,
    cost: Option<f64>,
}

impl<I: IndexedParallelIterator> Prange<I> {
    #[inline]
    fn adapt<J>(self, adapter: impl FnOnce(I) -> J) -> Prange<J> {
        Prange { items: adapter(self.items), schedule: self.schedule, cost: self.cost }
    }

    /// Takes every `step`th item.
    ///
    /// # Panics
    /// If `step` is 0.
    #[inline]
    pub fn step(self, step: usize) -> Prange<StepBy<I>> {
        assert!(step > 0, "the step of a loop is at least 1");
        self.adapt(|items| items.step_by(step))
    }

    /// Pairs each item with its index.
    #[inline]
    pub fn enumerate(self) -> Prange<Enumerate<I>> {
        self.adapt(I::enumerate)
    }

    /// Sets how items are shared among threads. Reductions keep their own fixed pieces.
    #[inline]
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// States roughly how many nanoseconds an item takes.
    ///
    /// Without it the loop times its first items on the calling thread. With it a tiny loop reads
    /// no clock, and a loop of a few long items starts all of them at once.
    #[inline]
    pub fn cost(self, nanos: f64) -> Self {
        Self { cost: Some(nanos.max(0.0)), ..self }
    }

    /// Gives the body a value of its thread's own, made by `init` when first needed.
    #[inline]
    pub fn scratch<S, F: Fn() -> S + Sync>(self, init: F) -> WithScratch<I, F> {
        WithScratch { prange: self, init }
    }

    /// Runs `body` on each item.
    #[inline]
    pub fn for_each(self, body: impl Fn(I::Item) + Sync) {
        self.scratch(|| ()).for_each(|(), item| body(item));
    }

    /// Runs `body` until it returns `Err` or `Break`, and returns the one of lowest index. Every
    /// item before that one has run; later ones may have.
    #[inline]
    pub fn try_for_each<E: Exit>(self, body: impl Fn(I::Item) -> E + Sync) -> E {
        self.scratch(|| ()).try_for_each(|(), item| body(item))
    }

    /// The `Some` of lowest index that `body` returns.
    #[inline]
    pub fn find_map<T: Send>(self, body: impl Fn(I::Item) -> Option<T> + Sync) -> Option<T> {
        self.scratch(|| ()).find_map(|(), item| body(item))
    }

    /// What `body` makes of each item, in order.
    #[inline]
    pub fn map<T: Send>(self, body: impl Fn(I::Item) -> T + Sync) -> Vec<T> {
        self.scratch(|| ()).map(|(), item| body(item))
    }

    /// Adds up what `body` returns, to the same bits on any number of threads.
    #[inline]
    pub fn sum<T: Sum + Send>(self, body: impl Fn(I::Item) -> T + Sync) -> T {
        self.scratch(|| ()).sum(|(), item| body(item))
    }

    /// Folds runs of items, each from a fresh `identity`, and combines the results in order. The
    /// runs are the same on any number of threads, and there are at most 128.
    #[inline]
    pub fn fold<T: Send>(
        self,
        identity: impl Fn() -> T + Sync,
        body: impl Fn(T, I::Item) -> T + Sync,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T {
        self.scratch(|| ()).fold(identity, |(), total, item| body(total, item), combine)
    }
}
