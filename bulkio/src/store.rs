//! Where a branch's values are: in a tree's baskets, or in an `RNTuple`'s pages.

use std::ops::Range;
use std::sync::Arc;

use crate::workers::{Scratch, Workers};
use crate::{Array, DTypeShape, Result, column, ntuple};

#[derive(Clone, Debug)]
pub(crate) enum Store {
    Baskets(Arc<column::Column>),
    Pages(Arc<ntuple::Column>),
}

impl Store {
    pub(crate) fn is(&self, other: &Self) -> bool {
        // Each branch has a place of its own in memory.
        std::ptr::eq(self.layout(), other.layout())
    }

    /// The file, tree and branch, for messages.
    pub(crate) fn place(&self) -> &str {
        match self {
            Self::Baskets(column) => &column.place,
            Self::Pages(column) => &column.place,
        }
    }

    /// Its type, with no name.
    pub(crate) fn layout(&self) -> &DTypeShape {
        match self {
            Self::Baskets(column) => &column.encoding.layout,
            Self::Pages(column) => &column.layout,
        }
    }

    /// Whether its values can be handed over big-endian.
    pub(crate) fn has_byte_order(&self) -> bool {
        matches!(self, Self::Baskets(column) if column.encoding.has_byte_order())
    }

    pub(crate) fn entries(&self) -> u64 {
        match self {
            Self::Baskets(column) => column.entries(),
            Self::Pages(column) => column.entries(),
        }
    }

    /// Only ever a hint.
    pub(crate) fn bytes_per_entry(&self) -> u64 {
        match self {
            Self::Baskets(column) => column.bytes_per_entry,
            Self::Pages(column) => column.bytes_per_entry(),
        }
    }

    /// Where in the file `entries` are.
    pub(crate) fn extents(&self, entries: &Range<u64>) -> Vec<Range<u64>> {
        match self {
            Self::Baskets(column) => column.extents(entries),
            Self::Pages(column) => column.extents(entries),
        }
    }

    /// The entries that an iteration decodes together with `entry`: a basket, or some pages.
    pub(crate) fn run_at(&self, entry: u64) -> Range<u64> {
        match self {
            Self::Baskets(column) => column.baskets[column.basket_of(entry)].entries.clone(),
            Self::Pages(column) => entry..column.run_end(entry),
        }
    }

    /// Roughly how many nanoseconds a run takes.
    pub(crate) fn cost(&self, run: &Range<u64>) -> f64 {
        match self {
            Self::Baskets(column) => column.cost(column.basket_of(run.start)),
            Self::Pages(column) => column.bytes_per_entry() as f64 * (run.end - run.start) as f64,
        }
    }

    /// Replaces the entries of `into` by those of a run.
    pub(crate) fn decode(
        &self,
        run: &Range<u64>,
        into: &mut Array<'static>,
        scratch: &mut Scratch,
        workers: &Workers,
    ) -> Result<()> {
        match self {
            Self::Baskets(column) => column.decode(column.basket_of(run.start), into, scratch),
            Self::Pages(column) => {
                let layout = Arc::clone(&into.layout);
                let arrays = ntuple::read(&[(column, &layout)], run, vec![None], workers)?;
                *into = arrays.into_iter().next().expect("one field was read");
                Ok(())
            }
        }
    }
}
