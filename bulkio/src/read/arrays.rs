//! Whole branches: measure every basket, allocate once, and decode each straight into its place.

use std::borrow::Cow;
use std::ops::Range;

use punchcut::match_dtype;
use punchcut::prelude::*;

use crate::array::Values;
use crate::column::{Rows, Scratch, ScratchPool};
use crate::error::check;
use crate::selection::{Picked, Picks};
use crate::{Array, Arrays, Error, Result, Selection, Tree, values};

/// The wanted entries of one basket.
pub(super) struct Part<'a> {
    picked: &'a Picked,
    basket: usize,
    entries: Range<usize>,
    rows: usize,
    /// Kept if the basket had to be loaded to be measured.
    loaded: Option<Rows<'static>>,
}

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
    pub fn arrays_into<'a, 'n>(
        &self,
        selection: impl Into<Selection>,
        buffers: impl IntoIterator<Item = (&'n str, AnySliceMut<'a>)>,
    ) -> Result<Arrays<'a>> {
        read(self, &selection.into(), buffers.into_iter().collect())
    }
}

fn read<'a>(
    tree: &Tree,
    selection: &Selection,
    mut buffers: Vec<(&str, AnySliceMut<'a>)>,
) -> Result<Arrays<'a>> {
    let mut picks = Picks::new(tree, selection)?;
    let entries = selection.range(picks.entries(tree));
    if selection.start > 0 || selection.stop.is_some() {
        picks.require(entries.end)?;
    }
    let pool = ScratchPool::default();
    let parts = measure(&picks.columns, &entries, &pool)?;
    let mut rest = &parts[..];
    let mut targets = Vec::new();
    for picked in &picks.columns {
        let count = rest.iter().take_while(|part| std::ptr::eq(part.picked, picked)).count();
        let given = buffers.iter().position(|(name, _)| *name == picked.layout.name);
        let parts = rest.split_off(..count).expect("they were just counted");
        let target = Target::new(picked, parts, given.map(|index| buffers.swap_remove(index).1));
        targets.push(target.map_err(|error| error.within(&picked.column.place))?);
    }
    if let Some((name, _)) = buffers.first() {
        let names = picks.columns.iter().map(|picked| &picked.layout.name);
        return Err(Error::not_found("selected branch for the buffer", name, names));
    }
    let slots: Vec<_> = targets.iter_mut().flat_map(Target::slots).collect();
    prange(slots)
        .cost(super::cost(parts.iter().map(|part| (&*part.picked.column, part.basket))))
        .scratch(|| pool.lend())
        .try_for_each(|lent, slot| slot.fill(&mut lent.scratch))?;
    let arrays = targets.into_iter().map(Target::finish).collect();
    Ok(Arrays { arrays, skipped: picks.skipped.into() })
}

/// Counts each part's rows from its basket's own key, so that no branch's claim sizes an array.
pub(super) fn measure<'a>(
    columns: &'a [Picked],
    entries: &Range<u64>,
    pool: &ScratchPool,
) -> Result<Vec<Part<'a>>> {
    let mut parts: Vec<_> = (columns.iter())
        .flat_map(|picked| {
            let part =
                move |(basket, entries)| Part { picked, basket, entries, rows: 0, loaded: None };
            picked.column.parts(entries.clone()).map(part)
        })
        .collect();
    prange(&mut parts)
        .scratch(|| pool.lend())
        .try_for_each(|lent, part| part.measure(&mut lent.scratch))?;
    Ok(parts)
}

impl Part<'_> {
    fn measure(&mut self, scratch: &mut Scratch) -> Result<()> {
        let column = &self.picked.column;
        self.rows = if let Some(rows) = column.count_rows(self.basket, &self.entries, scratch)? {
            rows
        } else {
            let Rows { bytes, offsets } =
                column.rows(self.basket, self.entries.clone(), scratch)?;
            let rows =
                Rows { bytes: bytes.into_owned().into(), offsets: offsets.into_owned().into() };
            self.loaded.insert(rows).bytes.len() / column.encoding.stored_row()
        };
        Ok(())
    }
}

enum Memory<'a> {
    Fresh(AnyVec),
    Given(AnySliceMut<'a>),
}

/// Where one branch goes.
struct Target<'a, 'p> {
    picked: &'p Picked,
    parts: &'p [Part<'p>],
    memory: Memory<'a>,
    offsets: Vec<usize>,
}

/// Where one part goes.
struct Slot<'s> {
    part: &'s Part<'s>,
    values: AnySliceMut<'s>,
    first_row: usize,
    /// Where each of its entries ends, if they vary.
    ends: &'s mut [usize],
}

impl<'a, 'p> Target<'a, 'p> {
    fn new(
        picked: &'p Picked,
        parts: &'p [Part<'p>],
        given: Option<AnySliceMut<'a>>,
    ) -> Result<Self> {
        let layout = &picked.layout;
        let total =
            |of: fn(&Part<'_>) -> usize| parts.iter().map(of).fold(0, usize::saturating_add);
        let (len, dtype) =
            (total(|part| part.rows).saturating_mul(layout.row_len()), layout.storage());
        let memory = match given {
            None => Memory::Fresh(values::zeros(dtype, len)?),
            Some(mut buffer) => {
                let room = match_dtype!(&buffer, AnySliceMut(typed) => typed.len());
                if buffer.dtype() != dtype || room < len {
                    let received = format_args!("given a buffer of {room} {}", buffer.dtype());
                    return Err(Error::argument(
                        &layout.name,
                        received,
                        format_args!("at least {len} {dtype}"),
                    ));
                }
                Memory::Given(values::split_off(&mut buffer, len))
            }
        };
        let offsets =
            if layout.is_variable { total(|part| part.entries.len()).saturating_add(1) } else { 0 };
        Ok(Self { picked, parts, memory, offsets: values::zeroed(offsets)? })
    }

    fn slots(&mut self) -> impl Iterator<Item = Slot<'_>> {
        let mut values = match &mut self.memory {
            Memory::Fresh(values) => values::borrow_mut(values),
            Memory::Given(values) => {
                match_dtype!(values, AnySliceMut(typed) => (&mut **typed).into())
            }
        };
        let (mut ends, mut rows) = (self.offsets.get_mut(1..).unwrap_or_default(), 0);
        let row_len = self.picked.layout.row_len();
        self.parts.iter().map(move |part| {
            rows += part.rows;
            Slot {
                part,
                values: values::split_off(&mut values, part.rows * row_len),
                first_row: rows - part.rows,
                ends: ends.split_off_mut(..part.entries.len()).unwrap_or_default(),
            }
        })
    }

    fn finish(self) -> Array<'a> {
        let values = match self.memory {
            Memory::Fresh(values) => Values::Owned(values),
            Memory::Given(values) => {
                Values::Borrowed(match_dtype!(values, AnySliceMut(typed) => (&*typed).into()))
            }
        };
        Array { layout: self.picked.layout.clone(), values, offsets: Cow::Owned(self.offsets) }
    }
}

impl Slot<'_> {
    fn fill(self, scratch: &mut Scratch) -> Result<()> {
        let Part { picked: Picked { column, layout, .. }, basket, entries, rows, loaded } =
            self.part;
        let fresh;
        let Rows { bytes, offsets } = if let Some(loaded) = loaded {
            loaded
        } else {
            fresh = column.rows(*basket, entries.clone(), scratch)?;
            &fresh
        };
        check!(
            bytes.len() == rows * column.encoding.stored_row(),
            "{} changed while it was read",
            column.place
        );
        column.encoding.convert(layout.order, bytes, self.values);
        if let [first, ends @ ..] = &**offsets {
            self.ends
                .iter_mut()
                .zip(ends)
                .for_each(|(out, end)| *out = end - first + self.first_row);
        }
        Ok(())
    }
}
