//! A tree's branches, and where their baskets are.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use crate::column::{Column, interpret};
use crate::dtypeshape::check_depth;
use crate::error::check;
use crate::format::basket::{Basket, Place};
use crate::format::key::Record;
use crate::format::object::{self, Id, Object, Objects};
use crate::format::source::Source;
use crate::format::streamers::Streamers;
use crate::store::Store;
use crate::{Error, File, Item, Result};

/// A `TTree`, a `TNtuple` or an `RNTuple`, whose fields are its branches. Opening it reads no basket
/// or page, and threads can share it.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The file and the tree, for messages.
    pub(crate) place: String,
    pub(crate) entries: u64,
    pub(crate) source: Arc<Source>,
    /// Each branch is followed by all that lie under it.
    pub(crate) branches: Arc<[Branch]>,
}

#[derive(Debug)]
pub(crate) struct Branch {
    pub(crate) path: String,
    pub(crate) name: String,
    /// How many branches lie under it.
    pub(crate) descendants: usize,
    /// None if only its sub-branches are read. A branch that cannot be read spoils no other.
    pub(crate) store: Option<Result<Store>>,
}

impl Branch {
    /// How many of the branches under it are read in its place.
    pub(crate) fn members(&self) -> usize {
        if self.store.is_none() { self.descendants } else { 0 }
    }
}

impl Tree {
    /// Opens the file at `path`, and the tree called `name` in it.
    ///
    /// # Errors
    /// As [`File::open`] and [`File::tree`].
    pub fn open(path: impl AsRef<Path>, name: &str) -> Result<Self> {
        File::open(path)?.tree(name)
    }

    /// How many entries it has.
    pub fn entries(&self) -> u64 {
        self.entries
    }

    /// The paths of all branches, such as `"event/tracks/tracks.pt"`, readable or not.
    pub fn branches(&self) -> impl ExactSizeIterator<Item = &str> {
        self.branches.iter().map(|branch| &*branch.path)
    }

    pub(crate) fn parse(
        record: &Record,
        class: &str,
        streamers: &Streamers,
        source: &Arc<Source>,
        place: &str,
    ) -> Result<Self> {
        let objects = object::parse(record.cursor(), class, streamers)?;
        check!(objects[0].has("fBranches"), "the file does not describe this version of {class}");
        let mut builder = Builder {
            objects: &objects,
            streamers,
            source,
            place,
            branches: Vec::new(),
            seen: HashSet::new(),
            counters: HashMap::new(),
        };
        builder.add_children(&objects[0], "", 0)?;
        Ok(Self {
            place: place.into(),
            entries: objects[0].integer("fEntries")?,
            source: Arc::clone(source),
            branches: builder.branches.into(),
        })
    }
}

struct Builder<'a> {
    objects: &'a Objects<'a>,
    streamers: &'a Streamers,
    source: &'a Arc<Source>,
    place: &'a str,
    branches: Vec<Branch>,
    seen: HashSet<Id>,
    /// The branches so far that could count another's rows, by their leaf.
    counters: HashMap<Id, Arc<Column>>,
}

impl Builder<'_> {
    fn add_children(&mut self, parent: &Object<'_>, prefix: &str, depth: usize) -> Result<()> {
        check_depth(depth, "branches")?;
        for &id in parent.objects("fBranches").iter().flatten() {
            let object = &self.objects[id];
            let (name, index) = (object.text("fName").to_owned(), self.branches.len());
            let path = format!("{prefix}{name}");
            check!(self.seen.insert(id), "branch `{path}` is listed twice");
            let is_group = object.objects("fBranches").iter().any(Option::is_some);
            // A group is not read itself, but may count the rows of its sub-branches.
            let place = format!("{}: branch `{path}`", self.place);
            let column = self.column(object, &place).map_err(|error| error.within(place));
            let store = (!is_group).then(|| column.map(Store::Baskets));
            self.branches.push(Branch { path, name, descendants: 0, store });
            if is_group {
                self.add_children(object, &format!("{}/", self.branches[index].path), depth + 1)?;
                self.branches[index].descendants = self.branches.len() - index - 1;
            }
        }
        Ok(())
    }

    fn column(&mut self, branch: &Object<'_>, place: &str) -> Result<Arc<Column>> {
        let ids: Vec<Id> = branch.objects("fLeaves").iter().flatten().copied().collect();
        let leaves: Vec<_> = ids.iter().map(|&id| &self.objects[id]).collect();
        let encoding = interpret(branch, &leaves, &ids, self.streamers)?;
        let counter = leaves
            .first()
            .and_then(|leaf| self.counters.get(&(*leaf.objects("fLeafCount").first()?)?));
        let (entries, bytes) =
            (branch.integer::<u64>("fEntries")?, branch.integer::<u64>("fTotBytes")?);
        let column = Arc::new(Column {
            source: Arc::clone(self.source),
            place: place.into(),
            baskets: self.baskets(branch, entries)?,
            counter: counter.filter(|_| encoding.layout.is_variable).cloned(),
            bytes_per_entry: if encoding.layout.is_variable || encoding.is_nested() {
                bytes / entries.max(1) + 8
            } else {
                encoding.stored_row() as u64
            },
            encoding,
        });
        let layout = &column.encoding.layout;
        if let ([leaf], Item::Number(_), [], false) =
            (&*ids, &layout.item, &*layout.dims, layout.is_variable)
        {
            self.counters.insert(*leaf, Arc::clone(&column));
        }
        Ok(column)
    }

    fn baskets(&self, branch: &Object<'_>, entries: u64) -> Result<Vec<Basket>> {
        if let file @ [_, ..] = branch.text("fFileName").as_bytes() {
            return Err(Error::unsupported(format_args!(
                "baskets in another file, `{}`",
                file.escape_ascii()
            )));
        }
        if let Some(first @ 1..) = branch.integers("fFirstEntry").next() {
            return Err(Error::unsupported(format_args!("a branch that starts at entry {first}")));
        }
        // The baskets up to `written` are complete. The one after them holds what entries remain.
        let written = branch.integer::<usize>("fWriteBasket")?;
        let ends = branch
            .integers("fBasketEntry")
            .skip(1)
            .take(written)
            .map(|end| end as u64)
            .chain([entries]);
        let mut places =
            branch.integers("fBasketSeek").zip(branch.integers("fBasketBytes")).take(written);
        let (mut baskets, mut start, mut total) = (Vec::new(), 0, 0_u64);
        for (index, end) in ends.enumerate() {
            check!(start <= end && end <= entries, "its list of baskets is out of order");
            let embedded = branch
                .objects("fBaskets")
                .get(index)
                .and_then(|&id| self.objects[id?].basket.clone());
            let place = match (places.next(), embedded) {
                _ if start == end => continue,
                (Some((seek @ 1.., len @ 1..)), _) => {
                    total = total.saturating_add(len as u64);
                    Place::File { seek: seek as u64, len: len as usize }
                }
                (_, Some(embedded)) => Place::Tree(embedded),
                _ => {
                    return Err(Error::damaged(format_args!(
                        "no basket holds entries {start} to {end}"
                    )));
                }
            };
            baskets.push(Basket { entries: start..end, place });
            start = end;
        }
        check!(
            total <= self.source.len,
            "its baskets are larger than the file, which may be truncated"
        );
        Ok(baskets)
    }
}
