//! Entries as records: the columns of each cluster, spread into rows.

use std::ops::Range;

use punchcut::{AnyVec, Record};

use super::baskets;
use super::stream::Stream;
use crate::array::Values;
use crate::dtypeshape::type_name;
use crate::format::remote::Fetched;
use crate::performance::Counter;
use crate::selection::{Picked, Picks, fetch};
use crate::store::Store;
use crate::workers::Workers;
use crate::{Array, DTypeShape, Error, Item, Leaf, Result, Selection, Tree, ntuple, values};

/// Rows are filled a field at a time, in blocks that stay in the cache.
const BLOCK_BYTES: usize = 32 << 10;

/// A branch of fixed size, or one leaf of a leaf list; its offset is in the branch's own rows.
type Part = (Picked, Leaf);

impl Tree {
    /// Reads entries as structs. Each field is filled from the selected branch or leaf of its name,
    /// or else from the only one whose name ends in it, after a `/` or a `.`.
    ///
    /// # Errors
    /// As [`Tree::arrays`], or if a field has no branch of its type and dimensions.
    pub fn recarray<R: Record>(&self, selection: impl Into<Selection>) -> Result<Vec<R>> {
        let selection = selection.into().swap_bytes(true);
        let (picks, entries) = pick_rows(self, &selection)?;
        let parts: Vec<Part> = picks.columns.iter().flat_map(parts).collect();
        let fields =
            R::fields().into_iter().map(|field| Ok((find(&parts, &field)?.clone(), field.offset)));
        let fields = fields.collect::<Result<_>>().map_err(|error| error.within(&self.place))?;
        let plan = Plan::new(self, fields, entries, &selection)?;

        let (len, mut rows) = (plan.len(), Vec::<R>::new());
        rows.try_reserve_exact(len).map_err(|_| values::too_large::<R>(len))?;
        plan.fill(size_of::<R>(), |block| {
            // SAFETY: a `Record` is numbers that cover all its bytes. Each was copied from a value
            // of its own dtype, so a `bool` is 0 or 1.
            let read = |row: &[u8]| unsafe { row.as_ptr().cast::<R>().read_unaligned() };
            rows.extend(block.chunks_exact(size_of::<R>()).map(read));
        })?;
        Ok(rows)
    }

    /// As [`Tree::recarray`], where the fields are known only at run time: one record array with a
    /// field for each selected branch, and `branch.leaf` for each leaf of a leaf list.
    ///
    /// # Errors
    /// As [`Tree::arrays`], or if any selected branch cannot be read or varies in length.
    pub fn any_recarray(&self, selection: impl Into<Selection>) -> Result<Array<'static>> {
        let selection = selection.into().swap_bytes(true);
        let (picks, entries) = pick_rows(self, &selection)?;
        self.records(&picks, entries, &selection)
    }

    pub(super) fn records(
        &self,
        picks: &Picks,
        entries: Range<u64>,
        selection: &Selection,
    ) -> Result<Array<'static>> {
        if let Some((_, reason)) = picks.skipped.first() {
            return Err(reason.clone());
        }
        if let Some(Picked { layout, .. }) = picks
            .columns
            .iter()
            .find(|picked| picked.layout.is_variable || picked.layout.item.is_nested())
        {
            return Err(Error::argument(
                &layout.name,
                format_args!("of type {layout}"),
                "a fixed size, to be a field of a record",
            ));
        }
        let (mut fields, mut leaves, mut size) = (Vec::new(), Vec::new(), 0);
        for part in picks.columns.iter().flat_map(parts) {
            leaves.push(Leaf { offset: size, ..part.1.clone() });
            let offset = size;
            size += part.1.size();
            fields.push((part, offset));
        }
        if fields.is_empty() {
            return Err(Error::argument("branches", "empty", "at least one"));
        }
        let (plan, mut bytes) = (Plan::new(self, fields, entries, selection)?, Vec::new());
        let (rows, len) = (plan.len(), plan.len().saturating_mul(size));
        bytes
            .try_reserve_exact(len)
            .map_err(|_| values::too_large::<u8>(len).within(&self.place))?;
        plan.fill(size, |block| bytes.extend_from_slice(block))?;
        let layout =
            DTypeShape { entries: picks.entries(self), ..DTypeShape::of(Item::Record(leaves)) };
        Ok(Array::flat(layout.into(), rows, Values::Owned(AnyVec::U8(bytes)), Vec::new()))
    }
}

/// The selected branches that have all the selected entries, and those entries.
fn pick_rows(tree: &Tree, selection: &Selection) -> Result<(Picks, Range<u64>)> {
    let mut picks = Picks::new(tree, selection)?;
    let entries = selection.range(picks.entries(tree));
    picks.require(entries.end)?;
    Ok((picks, entries))
}

fn parts(picked: &Picked) -> impl Iterator<Item = Part> {
    let DTypeShape { name, item, dims, is_variable, .. } = &*picked.layout;
    let leaves = match item {
        &Item::Number(dtype) if !is_variable => {
            vec![Leaf { name: name.clone(), dtype, dims: dims.clone(), offset: 0 }]
        }
        Item::Record(leaves) => leaves
            .iter()
            .map(|leaf| Leaf { name: format!("{name}.{}", leaf.name), ..leaf.clone() })
            .collect(),
        _ => Vec::new(),
    };
    leaves.into_iter().map(|leaf| (picked.clone(), leaf))
}

fn find<'p>(parts: &'p [Part], field: &punchcut::Field) -> Result<&'p Part> {
    let ends_in_field = |part: &&Part| {
        let last = part.1.name.rsplit(['/', '.']).next().unwrap_or_default();
        last.split('[').next() == Some(field.name)
    };
    let mut similar = parts.iter().filter(ends_in_field);
    let part =
        match (parts.iter().find(|part| part.1.name == field.name), similar.next(), similar.next())
        {
            (Some(part), ..) | (None, Some(part), None) => part,
            (None, Some(first), Some(second)) => {
                let received =
                    format_args!("the name of `{}` and of `{}`", first.1.name, second.1.name);
                return Err(Error::argument(field.name, received, "a selection with one of them"));
            }
            (None, None, _) => {
                return Err(Error::not_found(
                    "branch of fixed size",
                    field.name,
                    parts.iter().map(|part| &part.1.name),
                ));
            }
        };
    if (part.1.dtype, &part.1.dims) != (field.dtype, &field.shape) {
        let received = format_args!("a field of type {}", type_name(field.dtype, &field.shape));
        return Err(Error::argument(field.name, received, type_name(part.1.dtype, &part.1.dims)));
    }
    Ok(part)
}

struct Plan {
    stream: Stream,
    _fetched: Fetched,
    /// Each field's column, its place in that column's rows, and its offset in a record.
    fields: Vec<(usize, Leaf, usize)>,
    entries: Range<u64>,
}

impl Plan {
    /// Checks that the baskets hold as many entries as will be allocated.
    fn new(
        tree: &Tree,
        parts: Vec<(Part, usize)>,
        entries: Range<u64>,
        selection: &Selection,
    ) -> Result<Self> {
        let (mut columns, mut fields) = (Vec::<Picked>::new(), Vec::new());
        for ((picked, leaf), offset) in parts {
            let known = columns.iter().position(|other| other.layout.name == picked.layout.name);
            fields.push((known.unwrap_or(columns.len()), leaf, offset));
            columns.extend(known.is_none().then_some(picked));
        }
        let fetched = fetch(&tree.source, &columns, &entries)?;
        let workers = Workers::new(&selection.stop_check);
        for picked in &columns {
            match &picked.store {
                Store::Baskets(column) => {
                    drop(baskets::measure(&[(column, &picked.layout)], &entries, &workers)?)
                }
                Store::Pages(column) => {
                    drop(ntuple::measure(&[(column, &picked.layout)], &entries, &workers)?)
                }
            }
        }
        let stream = Stream::new(tree, columns, entries.clone(), None, workers);
        Ok(Self { stream, _fetched: fetched, fields, entries })
    }

    fn len(&self) -> usize {
        usize::try_from(self.entries.end - self.entries.start).unwrap_or(usize::MAX)
    }

    /// Hands `append` the records of `size` bytes, a block at a time.
    fn fill(self, size: usize, mut append: impl FnMut(&[u8])) -> Result<()> {
        let block_rows = (BLOCK_BYTES / size).max(16).min(self.len().max(1));
        let mut block = values::zeroed(block_rows.saturating_mul(size))?;
        let mut stream = self.stream;
        while let Some(cluster) = stream.advance()? {
            let arrays: Vec<_> = stream.queues.iter().map(|queue| queue.view(&cluster)).collect();
            let len = (cluster.end - cluster.start) as usize;
            Counter::copy(len * size, || {
                for first in (0..len).step_by(block_rows) {
                    let block = &mut block[..block_rows.min(len - first) * size];
                    for (column, leaf, offset) in &self.fields {
                        let bytes = arrays[*column].bytes();
                        let stride = bytes.len() / len;
                        values::copy_strided(
                            &bytes[first * stride + leaf.offset..],
                            stride,
                            &mut block[*offset..],
                            size,
                            leaf.size(),
                        );
                    }
                    append(block);
                }
            });
        }
        Ok(())
    }
}
