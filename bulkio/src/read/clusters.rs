//! Iteration over runs of entries, in bounded memory, over one file or many.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use punchcut::prelude::*;
use punchcut::threads;

use super::queue::Queue;
use crate::column::ScratchPool;
use crate::selection::{Picked, Picks};
use crate::{Arrays, DTypeShape, Error, Result, Selection, Tree};

/// A cluster outgrows this only to reach the nearest end of a basket, or a `step`.
const CLUSTER_BYTES: u64 = 32 << 20;
/// How much of a large cluster is decoded before it is joined.
const STRIDE_BYTES: u64 = 4 << 20;
/// How much each of several threads decodes at a time: far more work than waking it.
const AHEAD_BYTES: u64 = 1 << 20;

/// The first entry, the entry after the last, and the arrays of those entries.
pub type Cluster<'a> = (u64, u64, Arrays<'a>);

/// Goes through the tree called `tree` in each file. Entries are numbered on from file to file,
/// and each file is opened only when its turn comes.
pub fn iterate(
    paths: impl IntoIterator<Item: AsRef<Path>>,
    tree: &str,
    selection: impl Into<Selection>,
) -> Clusters {
    let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
    let name = tree.to_owned();
    Clusters::new(
        Box::new(paths.into_iter().map(move |path| Tree::open(path, &name))),
        selection.into(),
    )
}

impl Tree {
    /// Goes through the selected entries a cluster at a time, in bounded memory.
    ///
    /// A cluster ends where most of the selected branches end a basket, unless
    /// [`Selection::step`] gives its length. Faults in the selection come with the first cluster.
    pub fn iterate(&self, selection: impl Into<Selection>) -> Clusters {
        Clusters::new(Box::new([Ok(self.clone())].into_iter()), selection.into())
    }
}

type Trees = Box<dyn Iterator<Item = Result<Tree>> + Send + Sync>;

/// An iterator over clusters that own their arrays. [`Clusters::next_view`] lends them instead.
/// It ends after an error.
#[must_use = "nothing is read until a cluster is asked for"]
pub struct Clusters {
    trees: Trees,
    selection: Selection,
    /// The entries of the trees before the current one, and with it.
    tree_entries: Range<u64>,
    stream: Option<Stream>,
    /// The first tree's types, which all others must have.
    layouts: Option<Vec<Arc<DTypeShape>>>,
    skipped: Arc<[(String, Error)]>,
}

impl Clusters {
    fn new(trees: Trees, selection: Selection) -> Self {
        Self {
            trees,
            selection,
            tree_entries: 0..0,
            stream: None,
            layouts: None,
            skipped: Arc::default(),
        }
    }

    /// The next cluster, as views into the iterator's buffers: no copy where one basket holds it.
    ///
    /// ```compile_fail
    /// # fn keep(mut clusters: punchcut_bulkio::Clusters) {
    /// let first = clusters.next_view();
    /// clusters.next_view(); // refused: `first` still borrows the buffers
    /// drop(first);
    /// # }
    /// ```
    ///
    /// # Errors
    /// As [`Tree::arrays`], or if files differ in their branches' types.
    pub fn next_view(&mut self) -> Result<Option<Cluster<'_>>> {
        let (Some(cluster), Some(stream)) = (self.advance()?, &self.stream) else {
            return Ok(None);
        };
        let arrays = stream.queues.iter().map(|queue| queue.view(&cluster)).collect();
        Ok(Some(self.numbered(&cluster, arrays)))
    }

    fn numbered<'a>(&self, cluster: &Range<u64>, arrays: Vec<crate::Array<'a>>) -> Cluster<'a> {
        let before = self.tree_entries.start;
        (
            before + cluster.start,
            before + cluster.end,
            Arrays { arrays, skipped: Arc::clone(&self.skipped) },
        )
    }

    fn advance(&mut self) -> Result<Option<Range<u64>>> {
        let result = self.find_cluster();
        if !matches!(result, Ok(Some(_))) {
            (self.trees, self.stream) = (Box::new(std::iter::empty()), None);
        }
        result
    }

    fn find_cluster(&mut self) -> Result<Option<Range<u64>>> {
        loop {
            if let Some(stream) = &mut self.stream
                && let Some(cluster) = stream.advance()?
            {
                return Ok(Some(cluster));
            }
            let is_past_stop = self.stream.is_some()
                && self.selection.stop.is_some_and(|stop| stop <= self.tree_entries.end);
            match if is_past_stop { None } else { self.trees.next() } {
                Some(tree) => self.open(&tree?)?,
                None => return Ok(None),
            }
        }
    }

    fn open(&mut self, tree: &Tree) -> Result<()> {
        if self.selection.step == Some(0) {
            return Err(Error::argument("step", 0, "at least 1"));
        }
        let mut picks = Picks::new(tree, &self.selection)?;
        let before = self.tree_entries.end;
        self.tree_entries = before..before.saturating_add(picks.entries(tree));
        let Range { start, end } = self.selection.range(self.tree_entries.end);
        let entries = start.saturating_sub(before)..end.saturating_sub(before);
        if !entries.is_empty() {
            picks.require(entries.end)?;
            self.match_first_tree(&mut picks.columns, tree)?;
        }
        self.skipped = picks.skipped.into();
        self.stream = Some(Stream::new(picks.columns, entries, self.selection.step));
        Ok(())
    }

    /// Puts `columns` in the first tree's order, and checks that they are the same.
    fn match_first_tree(&mut self, columns: &mut [Picked], tree: &Tree) -> Result<()> {
        let first = self
            .layouts
            .get_or_insert_with(|| columns.iter().map(|picked| picked.layout.clone()).collect());
        let refuse = |name: &str, received: String, expected: String| {
            Err(Error::argument(
                name,
                format_args!("{received} in {}", tree.place),
                format_args!("{expected}, as in the first file"),
            ))
        };
        for (index, layout) in first.iter().enumerate() {
            let Some(found) =
                columns[index..].iter().position(|picked| picked.layout.name == layout.name)
            else {
                return refuse(&layout.name, "missing".into(), layout.to_string());
            };
            columns.swap(index, index + found);
            let here = &columns[index].layout;
            if (&here.item, &here.dims, here.is_variable, here.order)
                != (&layout.item, &layout.dims, layout.is_variable, layout.order)
            {
                return refuse(&layout.name, here.to_string(), layout.to_string());
            }
        }
        match columns.get(first.len()) {
            Some(extra) => {
                refuse(&extra.layout.name, extra.layout.to_string(), "no such branch".into())
            }
            None => Ok(()),
        }
    }
}

impl Iterator for Clusters {
    type Item = Result<Cluster<'static>>;

    fn next(&mut self) -> Option<Self::Item> {
        let cluster = self.advance().transpose()?;
        Some(cluster.map(|cluster| {
            let queues = self.stream.iter_mut().flat_map(|stream| &mut stream.queues);
            let arrays = queues.map(|queue| queue.take(&cluster)).collect();
            self.numbered(&cluster, arrays)
        }))
    }
}

/// The clusters of one tree.
pub(super) struct Stream {
    pub(super) queues: Vec<Queue>,
    remaining: Range<u64>,
    step: Option<u64>,
    bytes_per_entry: u64,
    pool: ScratchPool,
}

impl Stream {
    pub(super) fn new(columns: Vec<Picked>, entries: Range<u64>, step: Option<u64>) -> Self {
        let bytes_per_entry =
            columns.iter().map(|picked| picked.column.bytes_per_entry).fold(0, u64::saturating_add);
        let queues = columns.into_iter().map(|picked| Queue::new(picked, entries.start)).collect();
        Self {
            queues,
            remaining: entries,
            step,
            bytes_per_entry: bytes_per_entry.max(1),
            pool: ScratchPool::default(),
        }
    }

    /// The entry that lies about `bytes` after `start`.
    fn after(&self, start: u64, bytes: u64) -> u64 {
        start.saturating_add((bytes / self.bytes_per_entry).max(1)).min(self.remaining.end)
    }

    fn cluster_end(&self, start: u64) -> u64 {
        if let Some(step) = self.step {
            return start.saturating_add(step).min(self.remaining.end);
        }
        let columns = self.queues.iter().map(|queue| &queue.picked.column);
        let mut ends: Vec<_> =
            columns.map(|column| column.baskets[column.basket_of(start)].entries.end).collect();
        ends.sort_unstable();
        // The median is the common end where most branches line up, and never makes tiny clusters.
        let bounded = |&median: &u64| median.min(self.after(start, CLUSTER_BYTES).max(ends[0]));
        ends.get(ends.len() / 2).map_or(u64::MAX, bounded).min(self.remaining.end)
    }

    /// Gathers the next cluster in every queue.
    pub(super) fn advance(&mut self) -> Result<Option<Range<u64>>> {
        if self.remaining.is_empty() {
            return Ok(None);
        }
        let cluster = self.remaining.start..self.cluster_end(self.remaining.start);
        self.queues.iter_mut().for_each(|queue| queue.begin(cluster.start));
        let mut start = cluster.start;
        while start < cluster.end && !self.queues.is_empty() {
            let stop = self.after(start, STRIDE_BYTES).min(cluster.end);
            if self.queues.iter().any(|queue| queue.lacks(stop)) {
                // One thread reads nothing ahead, so that the caller finds its arrays in the cache.
                let ahead = match threads::count() {
                    1 => stop,
                    threads => self.after(start, AHEAD_BYTES * threads as u64),
                };
                self.load(stop.max(ahead));
            }
            self.queues.iter_mut().try_for_each(|queue| queue.gather(&(start..stop), &cluster))?;
            start = stop;
        }
        self.remaining.start = cluster.end;
        Ok(Some(cluster))
    }

    fn load(&mut self, stop: u64) {
        let baskets: Vec<_> =
            self.queues.iter_mut().flat_map(|queue| queue.extend_to(stop)).collect();
        let cost =
            super::cost(baskets.iter().map(|(picked, loaded)| (&*picked.column, loaded.basket)));
        prange(baskets)
            .cost(cost)
            .scratch(|| self.pool.lend())
            .for_each(|lent, (picked, loaded)| loaded.decode(picked, &mut lent.scratch));
    }
}
