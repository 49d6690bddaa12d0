//! Iteration over runs of entries, in bounded memory, over one file or many.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::chain::{Chain, Link, Walk};
use super::stream::Stream;
use crate::workers::Workers;
use crate::{Arrays, Error, Result, Selection, Tree};

/// The first entry, the entry after the last, and the arrays of those entries.
pub type Cluster<'a> = (u64, u64, Arrays<'a>);

/// Goes through the tree called `tree` in each file: short for [`Chain::open`] and [`Chain::iterate`].
pub fn iterate(
    paths: impl IntoIterator<Item: AsRef<Path>>,
    tree: &str,
    selection: impl Into<Selection>,
) -> Clusters {
    Chain::open(paths, tree).iterate(selection)
}

impl Tree {
    /// Goes through the selected entries a cluster at a time, in bounded memory.
    ///
    /// A cluster ends where most of the selected branches end a basket, unless
    /// [`Selection::step`] gives its length. Faults in the selection come with the first cluster.
    pub fn iterate(&self, selection: impl Into<Selection>) -> Clusters {
        Chain::new([Ok(self.clone())]).iterate(selection)
    }
}

/// An iterator over clusters that own their arrays. [`Clusters::next_view`] lends them instead.
/// It ends after an error.
#[must_use = "nothing is read until a cluster is asked for"]
pub struct Clusters {
    walk: Walk,
    stream: Option<Stream>,
    skipped: Arc<[(String, Error)]>,
}

impl Clusters {
    pub(super) fn new(walk: Walk) -> Self {
        Self { walk, stream: None, skipped: Arc::default() }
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
        let before = self.walk.tree_entries.start;
        (
            before + cluster.start,
            before + cluster.end,
            Arrays { arrays, skipped: Arc::clone(&self.skipped) },
        )
    }

    fn advance(&mut self) -> Result<Option<Range<u64>>> {
        let result = self.find_cluster();
        if !matches!(result, Ok(Some(_))) {
            self.walk.end();
            self.stream = None;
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
            let Some(Link { tree, picks, entries }) = self.walk.next()? else { return Ok(None) };
            let Selection { step, ref stop_check, .. } = self.walk.selection;
            if step == Some(0) {
                return Err(Error::argument("step", 0, "at least 1"));
            }
            self.skipped = picks.skipped.into();
            self.stream =
                Some(Stream::new(&tree, picks.columns, entries, step, Workers::new(stop_check)));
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
