//! Whole branches, in new arrays or in the caller's.

use std::ops::Range;

use punchcut::AnySliceMut;

use super::baskets;
use crate::selection::{Picks, fetch};
use crate::store::Store;
use crate::workers::Workers;
use crate::{Arrays, Error, Result, Selection, Tree, ntuple};

impl Tree {
    /// Reads the selected branches into new arrays, on all cores.
    ///
    /// Without a range of entries each branch is read whole, even one that was filled less often
    /// than its tree.
    ///
    /// # Errors
    /// If a name matches no branch, a named branch cannot be read, or a basket is damaged.
    pub fn arrays(&self, selection: impl Into<Selection>) -> Result<Arrays<'static>> {
        self.arrays_into(selection, [])
    }

    /// As [`Tree::arrays`], but a branch that `buffers` names is read into the start of its buffer.
    ///
    /// # Errors
    /// Also if a buffer is too short, or not of the branch's [storage](crate::DTypeShape::storage)
    /// type. That is found before anything is written; a damaged basket may be found later.
    /// A branch with [inner arrays](crate::Array::inner) takes no buffer.
    pub fn arrays_into<'a, 'n>(
        &self,
        selection: impl Into<Selection>,
        buffers: impl IntoIterator<Item = (&'n str, AnySliceMut<'a>)>,
    ) -> Result<Arrays<'a>> {
        let selection = selection.into();
        let mut picks = Picks::new(self, &selection)?;
        let entries = selection.range(picks.entries(self));
        if selection.start > 0 || selection.stop.is_some() {
            picks.require(entries.end)?;
        }
        self.read(picks, &entries, buffers.into_iter().collect(), &selection)
    }

    pub(super) fn read<'a>(
        &self,
        picks: Picks,
        entries: &Range<u64>,
        mut buffers: Vec<(&str, AnySliceMut<'a>)>,
        selection: &Selection,
    ) -> Result<Arrays<'a>> {
        let (mut branches, mut fields, mut given) = (Vec::new(), Vec::new(), Vec::new());
        for picked in &picks.columns {
            let layout = &picked.layout;
            let buffer = buffers.iter().position(|(name, _)| *name == layout.name);
            if buffer.is_some() && layout.item.is_nested() {
                let received = format_args!("of type {layout}");
                return Err(Error::argument(
                    &layout.name,
                    received,
                    "one run of values, to fill a buffer",
                ));
            }
            given.push(buffer.map(|index| buffers.swap_remove(index).1));
            match &picked.store {
                Store::Baskets(column) => branches.push((&**column, layout)),
                Store::Pages(column) => fields.push((&**column, layout)),
            }
        }
        if let Some((name, _)) = buffers.first() {
            let names = picks.columns.iter().map(|picked| &picked.layout.name);
            return Err(Error::not_found("selected branch for the buffer", name, names));
        }
        let _fetched = fetch(&self.source, &picks.columns, entries)?;
        let workers = Workers::new(&selection.stop_check);
        // A tree has only one of the two kinds.
        let arrays = if fields.is_empty() {
            baskets::read(&branches, entries, given, &workers)?
        } else {
            ntuple::read(&fields, entries, given, &workers)?
        };
        Ok(Arrays { arrays, skipped: picks.skipped.into() })
    }
}
