//! The loops themselves. One without scratch is one whose scratch is `()`.

use std::iter::Sum;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::iter::IndexedParallelIterator;
use rayon::iter::plumbing::{Producer, ProducerCallback};

use super::{Divisible, Exit, Plan, Prange};

/// A [`Prange`] whose body also gets its thread's scratch value.
#[must_use = "a loop runs only when it is given a body"]
#[derive(Clone, Debug)]
pub struct WithScratch<I, F> {
    pub(super) prange: Prange<I>,
    pub(super) init: F,
}

impl<I: IndexedParallelIterator, S, F: Fn() -> S + Sync> WithScratch<I, F> {
    #[inline]
    fn plan(&self) -> Plan {
        Plan {
            len: self.prange.items.len(),
            schedule: self.prange.schedule,
            cost: self.prange.cost,
        }
    }

    /// As [`Prange::for_each`].
    #[inline]
    pub fn for_each(self, body: impl Fn(&mut S, I::Item) + Sync) {
        let plan = self.plan();
        let visit = |scratch: &mut S, _, item| {
            body(scratch, item);
            true
        };
        self.prange.items.with_producer(Visit { plan, init: self.init, visit });
    }

    /// As [`Prange::try_for_each`].
    #[inline]
    pub fn try_for_each<E: Exit>(self, body: impl Fn(&mut S, I::Item) -> E + Sync) -> E {
        self.find_map(|scratch, item| Some(body(scratch, item)).filter(E::stops))
            .unwrap_or(E::FINISHED)
    }

    /// As [`Prange::find_map`].
    #[inline]
    pub fn find_map<T: Send>(
        self,
        body: impl Fn(&mut S, I::Item) -> Option<T> + Sync,
    ) -> Option<T> {
        let (plan, lowest, winner) = (self.plan(), AtomicUsize::new(usize::MAX), Mutex::new(None));
        let visit = |scratch: &mut S, index, item| {
            if index > lowest.load(Relaxed) {
                return false;
            }
            let Some(found) = body(scratch, item) else { return true };
            let mut winner = winner.lock().unwrap_or_else(PoisonError::into_inner);
            if index < lowest.fetch_min(index, Relaxed) {
                *winner = Some(found);
            }
            false
        };
        self.prange.items.with_producer(Visit { plan, init: self.init, visit });
        winner.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// As [`Prange::map`].
    #[inline]
    pub fn map<T: Send>(self, body: impl Fn(&mut S, I::Item) -> T + Sync) -> Vec<T> {
        let mut results: Vec<Option<T>> =
            std::iter::repeat_with(|| None).take(self.plan().len).collect();
        let paired = self.prange.adapt(|items| items.zip(&mut results));
        paired
            .scratch(self.init)
            .for_each(|scratch, (item, result)| *result = Some(body(scratch, item)));
        results.into_iter().map(|result| result.expect("the loop visits every item")).collect()
    }

    /// As [`Prange::sum`].
    #[inline]
    pub fn sum<T: Sum + Send>(self, body: impl Fn(&mut S, I::Item) -> T + Sync) -> T {
        let add = |a, b| [a, b].into_iter().sum();
        self.fold(
            || std::iter::empty().sum(),
            |scratch, total, item| add(total, body(scratch, item)),
            add,
        )
    }

    /// As [`Prange::fold`].
    #[inline]
    pub fn fold<T: Send>(
        self,
        identity: impl Fn() -> T + Sync,
        body: impl Fn(&mut S, T, I::Item) -> T + Sync,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let plan = self.plan();
        self.prange.items.with_producer(Fold { plan, init: self.init, identity, body, combine })
    }
}

struct Piece<P>(P);

impl<P: Producer> Divisible for Piece<P> {
    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (front, back) = self.0.split_at(index);
        (Self(front), Self(back))
    }
}

/// Rayon lends its splittable form only to a callback, which must be generic and so a struct.
struct Visit<F, V> {
    plan: Plan,
    init: F,
    visit: V,
}

impl<Item, S, F: Fn() -> S + Sync, V: Fn(&mut S, usize, Item) -> bool + Sync> ProducerCallback<Item>
    for Visit<F, V>
{
    type Output = ();

    #[inline]
    fn callback<P: Producer<Item = Item>>(self, producer: P) {
        let Self { plan, init, visit } = self;
        plan.for_each(Piece(producer), init, |scratch, start, piece| {
            piece
                .0
                .into_iter()
                .enumerate()
                .all(|(offset, item)| visit(scratch, start + offset, item))
        });
    }
}

struct Fold<F, Z, B, C> {
    plan: Plan,
    init: F,
    identity: Z,
    body: B,
    combine: C,
}

impl<Item, S, T: Send, F, Z, B, C> ProducerCallback<Item> for Fold<F, Z, B, C>
where
    F: Fn() -> S + Sync,
    Z: Fn() -> T + Sync,
    B: Fn(&mut S, T, Item) -> T + Sync,
    C: Fn(T, T) -> T,
{
    type Output = T;

    #[inline]
    fn callback<P: Producer<Item = Item>>(self, producer: P) -> T {
        let Self { plan, init, identity, body, combine } = self;
        let leaf = |scratch: &mut S, piece: Piece<P>| {
            piece.0.into_iter().fold(identity(), |total, item| body(scratch, total, item))
        };
        plan.reduce(Piece(producer), init, leaf, combine)
    }
}
