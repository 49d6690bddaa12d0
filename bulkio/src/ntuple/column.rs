//! A field as a branch: its type, and the pages of each column in it.

use std::ops::Range;
use std::sync::Arc;

use punchcut::DType;

use super::envelope::Blobs;
use super::pages::Page;
use crate::{DTypeShape, Item};

/// An iteration decodes about this much of a field at a time.
const RUN_BYTES: u64 = 8 << 20;
/// The pages at the ends of a run are decoded twice, so a run spans at least this many.
const RUN_PAGES: u64 = 4;

/// The elements of one column, whichever representation each cluster has.
#[derive(Debug)]
pub(super) struct Elements {
    /// Sorted by cluster.
    pub(super) pages: Vec<Page>,
    /// How many an entry has, unless it is inside a collection.
    pub(super) per_entry: Option<u64>,
    /// Elements before this one need not be stored.
    pub(super) first_stored: u64,
    /// The bytes of all pages after decompression.
    pub(super) bytes: u64,
}

impl Elements {
    pub(super) fn in_cluster(&self, cluster: usize) -> &[Page] {
        let start = |cluster| self.pages.partition_point(|page| page.listed.cluster < cluster);
        &self.pages[start(cluster)..start(cluster + 1)]
    }
}

/// A field's structure.
#[derive(Debug)]
pub(super) enum Node {
    Numbers(DType, Arc<Elements>),
    /// The lengths of a collection.
    Counts(Arc<Elements>),
    Text {
        ends: Arc<Elements>,
        letters: Arc<Node>,
    },
    List {
        ends: Arc<Elements>,
        element: Arc<Node>,
        is_optional: bool,
    },
    Repeated(usize, Arc<Node>),
    Struct(Vec<(String, Arc<Node>)>),
}

impl Node {
    pub(super) fn layout(&self) -> DTypeShape {
        match self {
            &Self::Numbers(dtype, _) => DTypeShape::of(Item::Number(dtype)),
            Self::Counts(_) => DTypeShape::of(Item::Number(DType::I64)),
            Self::Text { .. } => DTypeShape::of(Item::Text),
            &Self::List { ref element, is_optional, .. } => {
                DTypeShape { is_optional, ..element.layout().listed() }
            }
            Self::Repeated(len, element) => element.layout().repeated(&[*len]),
            Self::Struct(members) => DTypeShape::structure(
                members.iter().map(|(name, member)| (&**name, member.layout())),
            ),
        }
    }

    pub(super) fn columns(&self) -> Vec<Arc<Elements>> {
        match self {
            Self::Numbers(_, own) | Self::Counts(own) => vec![Arc::clone(own)],
            Self::Text { ends, letters: inner } | Self::List { ends, element: inner, .. } => {
                [vec![Arc::clone(ends)], inner.columns()].concat()
            }
            Self::Repeated(_, element) => element.columns(),
            Self::Struct(members) => {
                members.iter().flat_map(|(_, member)| member.columns()).collect()
            }
        }
    }
}

/// What all fields of one `RNTuple` share.
#[derive(Debug)]
pub(super) struct Storage {
    pub(super) blobs: Blobs,
    /// The entry at which each cluster starts, and the one at which the last ends.
    pub(super) bounds: Vec<u64>,
}

impl Storage {
    pub(super) fn entries_of(&self, cluster: usize) -> Range<u64> {
        self.bounds[cluster]..self.bounds[cluster + 1]
    }

    /// Each cluster that holds some of `entries`, and which of its own those are.
    pub(super) fn spans(&self, entries: &Range<u64>) -> impl Iterator<Item = Span> {
        let first = self.bounds[1..].partition_point(|&end| end <= entries.start);
        let clusters = (first..self.bounds.len() - 1)
            .take_while(|&cluster| self.bounds[cluster] < entries.end);
        let spans = clusters.map(|cluster| {
            let Range { start, end } = self.entries_of(cluster);
            Span { cluster, items: entries.start.max(start) - start..entries.end.min(end) - start }
        });
        spans.filter(|span| !span.items.is_empty())
    }
}

/// Some entries or elements, counted from the start of their cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub(super) cluster: usize,
    pub(super) items: Range<u64>,
}

#[derive(Debug)]
pub(crate) struct Column {
    /// The file, `RNTuple` and field, for messages.
    pub(crate) place: String,
    pub(crate) layout: DTypeShape,
    pub(super) node: Arc<Node>,
    pub(super) storage: Arc<Storage>,
    /// All the columns in `node`.
    pub(super) columns: Vec<Arc<Elements>>,
}

impl Column {
    pub(crate) fn entries(&self) -> u64 {
        self.storage.bounds[self.storage.bounds.len() - 1]
    }

    pub(crate) fn bytes_per_entry(&self) -> u64 {
        let bytes = self.columns.iter().map(|column| column.bytes).fold(0, u64::saturating_add);
        (bytes / self.entries().max(1))
            .max((self.layout.item.size() * self.layout.row_items()) as u64)
            .max(1)
    }

    /// The pages of a cluster, if the field is one column and they hold `rate` elements for each
    /// of its entries.
    fn flat_pages(&self, cluster: usize) -> Option<(&[Page], u64)> {
        let [column] = &*self.columns else { return None };
        let (pages, rate, entries) =
            (column.in_cluster(cluster), column.per_entry?, self.storage.entries_of(cluster));
        let is_whole = (entries.end - entries.start).checked_mul(rate)
            == Some(pages.last()?.listed.elements.end);
        is_whole.then_some((pages, rate))
    }

    /// Where in the file `entries` are. Of a collection, that is all of each cluster.
    pub(crate) fn extents(&self, entries: &Range<u64>) -> Vec<Range<u64>> {
        let mut pages: Vec<&Page> = Vec::new();
        for Span { cluster, items } in self.storage.spans(entries) {
            match self.flat_pages(cluster) {
                Some((all, rate)) => pages.extend(all.iter().filter(|page| {
                    let Range { start, end } = page.listed.elements;
                    start < items.end * rate && end >= items.start * rate
                })),
                None => {
                    pages.extend(self.columns.iter().flat_map(|column| column.in_cluster(cluster)))
                }
            }
        }
        let locators = pages.into_iter().map(|page| page.listed.locator);
        locators
            .map(|locator| locator.seek..locator.seek.saturating_add(locator.len as u64))
            .collect()
    }

    /// Where the run that holds `entry` ends: with a page, or else with an equal part of the cluster.
    pub(crate) fn run_end(&self, entry: u64) -> u64 {
        let Span { cluster, items } =
            self.storage.spans(&(entry..entry + 1)).next().expect("the entry exists");
        let Range { start, end } = self.storage.entries_of(cluster);
        if let Some((pages, rate)) = self.flat_pages(cluster) {
            let page =
                &pages[pages.partition_point(|page| page.listed.elements.end < items.end * rate)];
            return start + page.listed.elements.end / rate;
        }
        let pages = self.columns.iter().flat_map(|column| column.in_cluster(cluster));
        let largest = pages.map(Page::unpacked_len).max().unwrap_or(0) as u64;
        let bytes = RUN_BYTES.max(largest * RUN_PAGES * self.columns.len() as u64);
        let len = (bytes / self.bytes_per_entry()).max(1);
        (start + (items.start / len + 1) * len).min(end)
    }
}
