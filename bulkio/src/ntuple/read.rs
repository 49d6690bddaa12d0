//! Whole fields. Offsets are decoded first, one depth after another, since they say which elements
//! lie inside. Then each page of values is decoded straight into its place.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use punchcut::{AnySlice, AnySliceMut, DType, match_dtype};

use super::column::{Column, Elements, Node, Span};
use super::element::cast;
use super::envelope::length;
use super::pages::Page;
use crate::array::Memory;
use crate::error::check;
use crate::workers::{Scratch, Workers};
use crate::{Array, DTypeShape, Error, Result, values};

/// A run of elements in an array.
enum Piece<'a> {
    /// What a late column has before its first stored element.
    Zeros(usize),
    Page(&'a Page, Range<usize>),
    Counts(Vec<i64>),
}

impl Piece<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Zeros(len) => *len,
            Self::Page(_, part) => part.len(),
            Self::Counts(counts) => counts.len(),
        }
    }
}

/// One column of a field, or a field that is not taken apart yet.
enum Step<'a> {
    /// A collection whose offsets are still to be decoded. It has no inner node if they are all
    /// that is wanted.
    Pending {
        ends: &'a Elements,
        inner: Option<&'a Node>,
        spans: Vec<Span>,
    },
    Offsets(Vec<usize>),
    Values(DType, Vec<Piece<'a>>),
}

/// The columns of one field, in the order that [`Array::assemble`] takes them.
pub(crate) struct Measured<'a>(Vec<Step<'a>>);

/// Reads `entries` of each field, into its buffer if it has one.
pub(crate) fn read<'a>(
    fields: &[(&Column, &Arc<DTypeShape>)],
    entries: &Range<u64>,
    buffers: Vec<Option<AnySliceMut<'a>>>,
    workers: &Workers,
) -> Result<Vec<Array<'a>>> {
    let mut targets = Vec::new();
    for ((Measured(steps), &(field, layout)), mut buffer) in
        measure(fields, entries, workers)?.into_iter().zip(fields).zip(buffers)
    {
        let (mut offsets, mut leaves) = (Vec::new(), Vec::new());
        for step in steps {
            match step {
                Step::Offsets(ends) => offsets.push(ends),
                Step::Values(dtype, pieces) => {
                    let memory = Memory::new(&layout.name, dtype, total(&pieces), buffer.take());
                    leaves.push((memory.map_err(|error| error.within(&field.place))?, pieces));
                }
                Step::Pending { .. } => unreachable!("all offsets were decoded"),
            }
        }
        targets.push((field, layout, offsets, leaves));
    }
    let slots = targets.iter_mut().flat_map(|(field, _, _, leaves)| {
        leaves.iter_mut().flat_map(|(memory, pieces)| slots(field, pieces, memory.slice()))
    });
    workers.run(slots, Slot::cost, Slot::fill)?;
    let len = length(entries.end - entries.start);
    let arrays = targets.into_iter().map(|(_, layout, offsets, leaves)| {
        let mut values = leaves.into_iter().map(|(memory, _)| memory.finish());
        Array::assemble(layout, len, &mut offsets.into_iter(), &mut values)
    });
    Ok(arrays.collect())
}

/// Decodes all offsets, and checks that the pages hold the values that those call for.
pub(crate) fn measure<'a>(
    fields: &[(&'a Column, &Arc<DTypeShape>)],
    entries: &Range<u64>,
    workers: &Workers,
) -> Result<Vec<Measured<'a>>> {
    let mut all = Vec::new();
    for &(field, _) in fields {
        let (spans, mut steps) = (field.storage.spans(entries).collect::<Vec<_>>(), Vec::new());
        expand(field, &field.node, &spans, &mut steps)
            .map_err(|error| error.within(&field.place))?;
        all.push(Measured(steps));
    }
    loop {
        // Projected fields share their offsets, which are then decoded once.
        let (mut indices, mut known, mut order) =
            (Vec::<Index<'a>>::new(), HashMap::new(), Vec::new());
        for (Measured(steps), &(field, _)) in all.iter().zip(fields) {
            for step in steps {
                let &Step::Pending { ends, ref spans, .. } = step else { continue };
                let at = *known.entry((std::ptr::from_ref(ends), spans)).or_insert(indices.len());
                if at == indices.len() {
                    indices.push(
                        Index::new(field, ends, spans)
                            .map_err(|error| error.within(&field.place))?,
                    );
                }
                indices[at].users += 1;
                order.push(at);
            }
        }
        if indices.is_empty() {
            return Ok(all);
        }
        workers.run(indices.iter_mut().flat_map(Index::slots), Slot::cost, Slot::fill)?;
        workers.run(&mut indices, |index| index.ends.len() as f64, |index, _| index.renumber())?;
        let mut order = order.into_iter();
        for (Measured(steps), &(field, _)) in all.iter_mut().zip(fields) {
            for step in std::mem::take(steps) {
                let Step::Pending { inner, .. } = step else {
                    steps.push(step);
                    continue;
                };
                let index = &mut indices[order.next().expect("each pending step has an index")];
                index.resolve(field, inner, steps).map_err(|error| error.within(&field.place))?;
            }
        }
    }
}

/// Adds the steps for `spans` of `node`, as far as they are known without reading a page.
fn expand<'a>(
    field: &Column,
    node: &'a Node,
    spans: &[Span],
    steps: &mut Vec<Step<'a>>,
) -> Result<()> {
    match node {
        Node::Numbers(dtype, elements) => {
            steps.push(Step::Values(*dtype, pieces(field, elements, spans)?))
        }
        Node::Counts(ends) => {
            steps.push(Step::Pending { ends, inner: None, spans: spans.to_vec() })
        }
        Node::Text { ends, letters: inner } | Node::List { ends, element: inner, .. } => {
            steps.push(Step::Pending { ends, inner: Some(inner), spans: spans.to_vec() });
        }
        Node::Repeated(len, element) => {
            let len = *len as u64;
            let most = spans.iter().map(|span| span.items.end).fold(0, u64::saturating_add);
            check!(most.saturating_mul(len) <= isize::MAX as u64, "it has too many elements");
            let scaled = spans.iter().map(|Span { cluster, items }| Span {
                cluster: *cluster,
                items: items.start * len..items.end * len,
            });
            expand(field, element, &scaled.collect::<Vec<_>>(), steps)?;
        }
        Node::Struct(members) if members.is_empty() => {
            let most = spans.iter().map(|span| span.items.end).max().unwrap_or(0);
            check!(field.storage.blobs.could_hold(most), "it claims {most} empty structs");
        }
        Node::Struct(members) => {
            members.iter().try_for_each(|(_, member)| expand(field, member, spans, steps))?;
        }
    }
    Ok(())
}

/// The pages that hold `spans` of a column.
fn pieces<'a>(field: &Column, elements: &'a Elements, spans: &[Span]) -> Result<Vec<Piece<'a>>> {
    let mut pieces = Vec::new();
    for &Span { cluster, ref items } in spans {
        let (pages, entries) = (elements.in_cluster(cluster), field.storage.entries_of(cluster));
        let stored = pages.last().map_or(0, |page| page.listed.elements.end);
        let (expected, zeros) = match elements.per_entry {
            Some(rate) => {
                let expected = (entries.end - entries.start).saturating_mul(rate);
                (expected, elements.first_stored.saturating_sub(entries.start.saturating_mul(rate)))
            }
            None => (stored.max(items.end), 0),
        };
        let Some(zeros) = expected.checked_sub(stored).filter(|&missing| missing <= zeros) else {
            return Err(Error::damaged(format_args!(
                "cluster {cluster} has {stored} elements where {expected} are needed"
            )));
        };
        if items.start < zeros {
            pieces.push(Piece::Zeros(length(items.end.min(zeros) - items.start)));
        }
        let (first, stop) = (items.start.saturating_sub(zeros), items.end.saturating_sub(zeros));
        let pages = &pages[pages.partition_point(|page| page.listed.elements.end <= first)..];
        pieces.extend(pages.iter().map_while(|page| {
            let Range { start, end } = page.listed.elements;
            (start < stop).then(|| {
                Piece::Page(page, length(first.max(start) - start)..length(stop.min(end) - start))
            })
        }));
    }
    Ok(pieces)
}

fn total(pieces: &[Piece<'_>]) -> usize {
    pieces.iter().map(Piece::len).fold(0, usize::saturating_add)
}

/// The offsets of some collections.
struct Index<'a> {
    field: &'a Column,
    pieces: Vec<Piece<'a>>,
    /// At first the collections, and after [`Self::renumber`] their elements.
    spans: Vec<Span>,
    /// Where the collection before the first one ends, and then where each does.
    ends: Vec<u64>,
    /// How many steps are still to take `ends`.
    users: usize,
}

impl<'a> Index<'a> {
    fn new(field: &'a Column, column: &'a Elements, spans: &[Span]) -> Result<Self> {
        // Only the first span can start inside its cluster. It then needs the end before it.
        let mut stored = spans.to_vec();
        let mut pieces = Vec::new();
        match stored.first_mut() {
            Some(first) if first.items.start > 0 => first.items.start -= 1,
            _ => pieces.push(Piece::Zeros(1)),
        }
        pieces.extend(self::pieces(field, column, &stored)?);
        Ok(Self {
            field,
            ends: values::zeroed(total(&pieces))?,
            pieces,
            spans: spans.to_vec(),
            users: 0,
        })
    }

    fn slots(&mut self) -> impl Iterator<Item = Slot<'_>> {
        slots(self.field, &self.pieces, AnySliceMut::U64(&mut self.ends))
    }

    /// Counts the ends from the first element that is read, and not from each cluster's first.
    fn renumber(&mut self) -> Result<()> {
        let (mut start, mut before) = (std::mem::take(&mut self.ends[0]), 0_u64);
        let mut rest = &mut self.ends[1..];
        for Span { cluster, items } in &mut self.spans {
            let ends = rest
                .split_off_mut(..length(items.end - items.start))
                .expect("each collection has an end");
            let (end, mut last, mut is_sorted) = (ends[ends.len() - 1], start, true);
            for end in ends {
                is_sorted &= last <= *end;
                last = std::mem::replace(end, end.wrapping_sub(start).wrapping_add(before));
            }
            before = before.saturating_add(end.wrapping_sub(start));
            if !is_sorted || before > isize::MAX as u64 {
                let error = Error::damaged(format_args!(
                    "the offsets in cluster {cluster} are out of order"
                ));
                return Err(error.within(&self.field.place));
            }
            *items = std::mem::take(&mut start)..end;
        }
        self.spans.retain(|span| !span.items.is_empty());
        Ok(())
    }

    /// Adds the steps that take the place of a pending one.
    fn resolve(
        &mut self,
        field: &Column,
        inner: Option<&'a Node>,
        steps: &mut Vec<Step<'a>>,
    ) -> Result<()> {
        self.users -= 1;
        let Some(inner) = inner else {
            let counts = self.ends.windows(2).map(|pair| (pair[1] - pair[0]) as i64).collect();
            steps.push(Step::Values(DType::I64, vec![Piece::Counts(counts)]));
            return Ok(());
        };
        let ends = if self.users == 0 { std::mem::take(&mut self.ends) } else { self.ends.clone() };
        steps.push(Step::Offsets(ends.into_iter().map(|end| end as usize).collect()));
        expand(field, inner, &self.spans, steps)
    }
}

/// Where one piece goes.
struct Slot<'s> {
    field: &'s Column,
    piece: &'s Piece<'s>,
    out: AnySliceMut<'s>,
}

fn slots<'s>(
    field: &'s Column,
    pieces: &'s [Piece<'s>],
    mut out: AnySliceMut<'s>,
) -> impl Iterator<Item = Slot<'s>> {
    pieces.iter().map(move |piece| Slot {
        field,
        piece,
        out: values::split_off(&mut out, piece.len()),
    })
}

impl Slot<'_> {
    fn cost(&self) -> f64 {
        match self.piece {
            Piece::Page(page, _) => 1000.0 + page.unpacked_len() as f64,
            other => other.len() as f64,
        }
    }

    fn fill(self, scratch: &mut Scratch) -> Result<()> {
        match self.piece {
            Piece::Zeros(_) => {
                match_dtype!(self.out, AnySliceMut(typed) => typed.fill(Default::default()))
            }
            Piece::Counts(counts) => cast(AnySlice::I64(counts), self.out)?,
            Piece::Page(page, part) => {
                let (listed, field) = (&page.listed, self.field);
                page.decode(&field.storage.blobs, part.start, self.out, &mut scratch.loader)
                    .map_err(|error| {
                        error.within(format_args!(
                            "{}: cluster {}: page at byte {}",
                            field.place, listed.cluster, listed.locator.seek
                        ))
                    })?;
            }
        }
        Ok(())
    }
}
