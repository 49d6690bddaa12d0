//! The trees of many files, read as one.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Clusters;
use crate::selection::{Picked, Picks};
use crate::{Array, Arrays, DTypeShape, Error, Result, Selection, Tree};

/// Trees whose entries are numbered on from one to the next. Each is opened when its turn comes.
///
/// The first tree with entries decides which branches a pattern finds. Later ones must have those,
/// with the same types, and may have more.
#[must_use = "nothing is read until arrays or clusters are asked for"]
pub struct Chain(Box<dyn Iterator<Item = Result<Tree>> + Send + Sync>);

impl Chain {
    /// The tree called `tree` in each file.
    pub fn open(paths: impl IntoIterator<Item: AsRef<Path>>, tree: &str) -> Self {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        let name = tree.to_owned();
        Self::new(paths.into_iter().map(move |path| Tree::open(path, &name)))
    }

    /// Any trees.
    pub fn new(
        trees: impl IntoIterator<Item = Result<Tree>, IntoIter: Send + Sync + 'static>,
    ) -> Self {
        Self(Box::new(trees.into_iter()))
    }

    /// As [`Tree::iterate`]. No cluster reaches across two files.
    pub fn iterate(self, selection: impl Into<Selection>) -> Clusters {
        Clusters::new(Walk::new(self, selection.into()))
    }

    /// As [`Tree::arrays`].
    ///
    /// # Errors
    /// Also if a later tree lacks a branch, or has another type for it.
    pub fn arrays(self, selection: impl Into<Selection>) -> Result<Arrays<'static>> {
        Walk::new(self, selection.into()).join(|Link { tree, picks, entries }, selection| {
            tree.read(picks, &entries, Vec::new(), selection)
        })
    }

    /// As [`Tree::any_recarray`].
    ///
    /// # Errors
    /// As [`Chain::arrays`] and [`Tree::any_recarray`], or if there is no tree.
    pub fn any_recarray(self, selection: impl Into<Selection>) -> Result<Array<'static>> {
        let walk = Walk::new(self, selection.into().swap_bytes(true));
        let joined = walk.join(|Link { tree, picks, entries }, selection| {
            let arrays = vec![tree.records(&picks, entries, selection)?];
            Ok(Arrays { arrays, skipped: Arc::default() })
        })?;
        joined.into_iter().next().ok_or_else(|| Error::argument("trees", "empty", "at least one"))
    }
}

/// What is to be read of one tree.
pub(super) struct Link {
    pub(super) tree: Tree,
    pub(super) picks: Picks,
    /// Counted from this tree's start.
    pub(super) entries: Range<u64>,
}

/// Applies one selection to each tree in turn.
pub(super) struct Walk {
    trees: Chain,
    pub(super) selection: Selection,
    /// The entries of the trees before the current one, and with it.
    pub(super) tree_entries: Range<u64>,
    is_started: bool,
    /// What the selection found in the first tree with entries.
    names: Option<HashSet<String>>,
    /// The types in the first tree that was read, which all others must have.
    layouts: Option<Vec<Arc<DTypeShape>>>,
}

impl Walk {
    fn new(trees: Chain, selection: Selection) -> Self {
        Self { trees, selection, tree_entries: 0..0, is_started: false, names: None, layouts: None }
    }

    /// Leaves the remaining trees unread.
    pub(super) fn end(&mut self) {
        self.trees = Chain::new([]);
    }

    pub(super) fn next(&mut self) -> Result<Option<Link>> {
        let is_past_stop = self.selection.stop.is_some_and(|stop| stop <= self.tree_entries.end);
        if std::mem::replace(&mut self.is_started, true) && is_past_stop {
            return Ok(None);
        }
        let Some(tree) = self.trees.0.next().transpose()? else { return Ok(None) };
        let mut picks = Picks::new(&tree, &self.selection)?;
        if let Some(names) = &self.names {
            picks.columns.retain(|picked| names.contains(&picked.layout.name));
            picks.skipped.retain(|(name, _)| names.contains(name));
        } else if picks.entries(&tree) > 0 {
            let names = picks.columns.iter().map(|picked| &picked.layout.name);
            self.names =
                Some(names.chain(picks.skipped.iter().map(|(name, _)| name)).cloned().collect());
        }
        let before = self.tree_entries.end;
        self.tree_entries = before..before.saturating_add(picks.entries(&tree));
        let Range { start, end } = self.selection.range(self.tree_entries.end);
        let entries = start.saturating_sub(before)..end.saturating_sub(before);
        if !entries.is_empty() {
            picks.require(entries.end)?;
            self.match_first_tree(&mut picks.columns, &tree)?;
        }
        Ok(Some(Link { tree, picks, entries }))
    }

    /// Keeps the first tree's columns, in its order, and checks that they are the same.
    fn match_first_tree(&mut self, columns: &mut Vec<Picked>, tree: &Tree) -> Result<()> {
        let first = self
            .layouts
            .get_or_insert_with(|| columns.iter().map(|picked| picked.layout.clone()).collect());
        for (index, layout) in first.iter().enumerate() {
            let refuse = |received: &dyn std::fmt::Display| {
                let expected = format_args!("{layout}, as in the first file");
                Error::argument(
                    &layout.name,
                    format_args!("{received} in {}", tree.place),
                    expected,
                )
            };
            let found =
                columns[index..].iter().position(|picked| picked.layout.name == layout.name);
            columns.swap(index, index + found.ok_or_else(|| refuse(&"missing"))?);
            if !columns[index].layout.is_like(layout) {
                return Err(refuse(&columns[index].layout));
            }
        }
        columns.truncate(first.len());
        Ok(())
    }

    /// Appends what `read` makes of each tree.
    fn join(
        mut self,
        read: impl Fn(Link, &Selection) -> Result<Arrays<'static>>,
    ) -> Result<Arrays<'static>> {
        let (mut whole, mut unread) = (None::<Arrays<'static>>, None);
        while let Some(link) = self.next()? {
            if link.entries.is_empty() {
                unread.get_or_insert(link);
                continue;
            }
            let part = read(link, &self.selection)?;
            let Some(whole) = &mut whole else {
                whole = Some(part);
                continue;
            };
            for (whole, part) in whole.arrays.iter_mut().zip(part) {
                whole.reserve(&[&part])?;
                whole.append(&part, 0..part.entries());
            }
        }
        // If no entry is selected, the first tree still gives the names and types.
        let mut whole = match (whole, unread) {
            (Some(whole), _) => whole,
            (None, Some(link)) => read(link, &self.selection)?,
            (None, None) => Arrays { arrays: Vec::new(), skipped: Arc::default() },
        };
        for array in &mut whole.arrays {
            Arc::make_mut(&mut array.layout).entries = self.tree_entries.end;
        }
        Ok(whole)
    }
}
