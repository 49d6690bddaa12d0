//! Which branches and entries to read, and how.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use wildmatch::WildMatch;

use crate::format::remote::Fetched;
use crate::format::source::Source;
use crate::store::Store;
use crate::tree::Branch;
use crate::workers::StopCheck;
use crate::{ByteOrder, DTypeShape, Error, Result, Tree};

/// What to read. A list of names converts into one, so `tree.arrays(["px", "jet_*"])` works too.
#[derive(Clone, Debug)]
#[must_use]
pub struct Selection {
    names: Vec<String>,
    pub(crate) start: u64,
    pub(crate) stop: Option<u64>,
    pub(crate) swap_bytes: bool,
    pub(crate) step: Option<u64>,
    pub(crate) stop_check: StopCheck,
}

impl Selection {
    /// These branches. Each name is a path, a branch's own name, or a pattern with `*` and `?`.
    ///
    /// A branch that cannot be read is an error if it is named. Patterns and groups leave it out,
    /// and [`Arrays::skipped`](crate::Arrays::skipped) says why.
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().into()).collect();
        Self {
            names,
            start: 0,
            stop: None,
            swap_bytes: true,
            step: None,
            stop_check: StopCheck::default(),
        }
    }

    /// Every branch that can be read.
    pub fn all() -> Self {
        Self::new(["*"])
    }

    /// Only these entries. A range that reaches past the tree's end stops there.
    pub fn entries(self, range: impl RangeBounds<u64>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let stop = match range.end_bound() {
            Bound::Included(&last) => Some(last.saturating_add(1)),
            Bound::Excluded(&stop) => Some(stop),
            Bound::Unbounded => None,
        };
        Self { start, stop, ..self }
    }

    /// With `false`, numbers stay big-endian as in the file, and their [`DTypeShape`] says so.
    /// Those of nested arrays and of `RNTuple`s are always native.
    pub fn swap_bytes(self, swap_bytes: bool) -> Self {
        Self { swap_bytes, ..self }
    }

    /// Makes each cluster of an iteration this many entries, wherever the baskets end.
    pub fn step(self, entries: u64) -> Self {
        Self { step: Some(entries), ..self }
    }

    /// Ends a long read with [`Error::Stopped`] once `is_stopped` returns true. The calling thread
    /// asks it several times a second, between baskets.
    pub fn stop_if(self, is_stopped: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop_check: StopCheck(Some(Arc::new(is_stopped))), ..self }
    }

    /// The selected ones among `entries` entries.
    pub(crate) fn range(&self, entries: u64) -> Range<u64> {
        let stop = self.stop.map_or(entries, |stop| stop.min(entries));
        self.start.min(stop)..stop
    }
}

impl<I: IntoIterator<Item: AsRef<str>>> From<I> for Selection {
    fn from(names: I) -> Self {
        Self::new(names)
    }
}

/// A selected branch.
#[derive(Clone)]
pub(crate) struct Picked {
    pub(crate) store: Store,
    pub(crate) layout: Arc<DTypeShape>,
    is_named: bool,
}

#[derive(Default)]
pub(crate) struct Picks {
    pub(crate) columns: Vec<Picked>,
    pub(crate) skipped: Vec<(String, Error)>,
    /// Which branch each name stands for, on its own or in a group.
    names: HashMap<(String, Option<String>), Store>,
    /// No branch is read past this.
    most_entries: u64,
}

impl Picks {
    pub(crate) fn new(tree: &Tree, selection: &Selection) -> Result<Self> {
        if let Some(stop) = selection.stop.filter(|&stop| stop < selection.start) {
            let range = format_args!("{}..{stop}", selection.start);
            return Err(Error::argument("entries", range, "a start that is not past the stop"));
        }
        // `SetEntries` can end a tree before its branches. One of no entries never counted them:
        // its branches were filled one by one.
        let most_entries = Some(tree.entries()).filter(|&entries| entries > 0).unwrap_or(u64::MAX);
        let mut picks = Self { most_entries, ..Self::default() };
        for name in &selection.names {
            let found = find(&tree.branches, name).map_err(|error| error.within(&tree.place))?;
            let (skipped, mut is_readable) = (picks.skipped.len(), found.is_empty());
            for (index, is_named) in found {
                let (branch, after) = (&tree.branches[index], &tree.branches[index + 1..]);
                let name = if is_named { name } else { &branch.path };
                is_readable |= picks.add(branch, name.clone(), None, is_named, selection)?;
                let mut members = &after[..branch.members()];
                while let [inner, rest @ ..] = members {
                    members = &rest[inner.descendants - inner.members()..];
                    let path = format!("{name}{}", &inner.path[branch.path.len()..]);
                    is_readable |= picks.add(inner, path, Some(name), false, selection)?;
                }
            }
            if let (false, Some((_, error))) = (is_readable, picks.skipped.get(skipped)) {
                return Err(error.clone());
            }
        }
        Ok(picks)
    }

    /// Returns whether the branch can be read.
    fn add(
        &mut self,
        branch: &Branch,
        name: String,
        group: Option<&String>,
        is_named: bool,
        selection: &Selection,
    ) -> Result<bool> {
        let store = match &branch.store {
            None => return Ok(false),
            Some(Ok(store)) => store.clone(),
            Some(Err(error @ Error::Unsupported(_))) => {
                self.skipped.push((name, error.clone()));
                return Ok(false);
            }
            Some(Err(error)) => return Err(error.clone()),
        };
        let known = self.names.entry((name.clone(), group.cloned()));
        if let Entry::Occupied(known) = known {
            if !known.get().is(&store) {
                let error =
                    Error::unsupported("a second branch of that name").within(store.place());
                self.skipped.push((name, error));
            }
        } else {
            known.or_insert(store.clone());
            let is_big_endian = !selection.swap_bytes && store.has_byte_order();
            let layout = DTypeShape {
                name,
                group: group.cloned(),
                order: if is_big_endian { ByteOrder::Big } else { ByteOrder::Native },
                entries: store.entries().min(self.most_entries),
                ..store.layout().clone()
            };
            self.columns.push(Picked { store, layout: layout.into(), is_named });
        }
        Ok(true)
    }

    /// How many entries there are. Branches that were filled one by one can outrun their tree.
    pub(crate) fn entries(&self, tree: &Tree) -> u64 {
        self.columns.iter().map(|picked| picked.layout.entries).fold(tree.entries(), u64::max)
    }

    /// Refuses or leaves out the branches that were not filled up to `stop`.
    pub(crate) fn require(&mut self, stop: u64) -> Result<()> {
        for Picked { store, layout, is_named } in
            self.columns.extract_if(.., |picked| picked.layout.entries < stop)
        {
            let error = Error::unsupported(format_args!(
                "up to entry {stop}: it has only {} entries",
                layout.entries
            ))
            .within(store.place());
            if is_named {
                return Err(error);
            }
            self.skipped.push((layout.name.clone(), error));
        }
        match self.skipped.last() {
            Some((_, error)) if self.columns.is_empty() => Err(error.clone()),
            _ => Ok(()),
        }
    }
}

/// Asks a remote file for all that holds `entries` of `columns`.
pub(crate) fn fetch<'a>(
    source: &Source,
    columns: impl IntoIterator<Item = &'a Picked>,
    entries: &Range<u64>,
) -> Result<Fetched> {
    source.fetch(|| columns.into_iter().flat_map(|picked| picked.store.extents(entries)).collect())
}

/// The indices of the branches that `name` stands for, and whether it names them outright.
fn find(branches: &[Branch], name: &str) -> Result<Vec<(usize, bool)>> {
    // A name may leave off the dimensions, or the dot that ends an object's.
    let is_short_for = |full: &str| {
        full.strip_prefix(name)
            .is_some_and(|rest| rest == "." || rest.starts_with('[') && !rest.contains('/'))
    };
    // RNTuples' own tools join the names of a path with dots.
    let dotted = |letter| if letter == b'/' { b'.' } else { letter };
    let rules: [&dyn Fn(&Branch) -> bool; 4] = [
        &|branch| branch.path == name,
        &|branch| branch.name == name,
        &|branch| is_short_for(&branch.path) || is_short_for(&branch.name),
        &|branch| branch.path.bytes().map(dotted).eq(name.bytes()),
    ];
    for rule in rules {
        let mut found = branches.iter().enumerate().filter(|(_, branch)| rule(branch));
        match (found.next(), found.next()) {
            (None, _) => {}
            (Some((index, _)), None) => return Ok(vec![(index, true)]),
            (Some((_, first)), Some((_, second))) if first.path == second.path => {
                return Err(Error::unsupported(format_args!(
                    "`{name}`: two branches have that path"
                )));
            }
            (Some((_, first)), Some((_, second))) => {
                let received =
                    format_args!("the name of `{}` and of `{}`", first.path, second.path);
                return Err(Error::argument(name, received, "one of those paths"));
            }
        }
    }
    let (pattern, mut found, mut index) = (WildMatch::new(name), Vec::new(), 0);
    while let Some(branch) = branches.get(index) {
        if pattern.matches(&branch.path) || pattern.matches(&branch.name) {
            found.push((index, false));
            index += branch.descendants;
        }
        index += 1;
    }
    if found.is_empty() && name != "*" {
        let letters = |text: &str| text.replace(['/', '.', '_', '*', '?'], "").to_lowercase();
        let (wanted, paths) = (letters(name), branches.iter().map(|branch| &branch.path));
        let (likely, others): (Vec<_>, Vec<_>) =
            paths.partition(|path| letters(path).contains(&wanted));
        return Err(Error::not_found("branch", name, likely.into_iter().chain(others)));
    }
    Ok(found)
}

impl Tree {
    /// The type and shape of each selected branch. It reads no basket.
    ///
    /// # Errors
    /// If a name matches no branch, or a named branch cannot be read.
    pub fn dtypeshape(&self, selection: impl Into<Selection>) -> Result<Vec<DTypeShape>> {
        let picks = Picks::new(self, &selection.into())?;
        Ok(picks.columns.into_iter().map(|picked| Arc::unwrap_or_clone(picked.layout)).collect())
    }
}
