//! A file's header and directories.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::error::check;
use crate::format::cursor::Cursor;
use crate::format::key::{Key, Record, WIDE_VERSIONS};
use crate::format::source::Source;
use crate::format::streamers::Streamers;
use crate::{Error, Result, Tree, ntuple};

/// Added to the file's version when its places are eight bytes.
const WIDE_FILE: u32 = 1_000_000;
/// Before 5.08, branches were not written as their streamer information says.
const OLDEST_ROOT: u32 = 50_800;
/// Geant4 has a writer of its own, which states this version and does follow its information.
const GEANT4: u32 = 40_000;
const MOST_DIRECTORY_DEPTH: usize = 64;

/// An open ROOT file.
#[derive(Debug)]
pub struct File {
    source: Arc<Source>,
    top_directory: u64,
    streamers: Streamers,
}

/// An object, as its directory lists it.
struct Listed {
    name: String,
    class: String,
    cycle: u16,
    seek: u64,
    key_len: usize,
    stored_len: usize,
}

impl Listed {
    fn is_tree(&self) -> bool {
        matches!(&*self.class, "TTree" | "TNtuple" | "TNtupleD") || self.is_ntuple()
    }

    fn is_ntuple(&self) -> bool {
        matches!(&*self.class, "ROOT::RNTuple" | "ROOT::Experimental::RNTuple")
    }

    /// Where its own record is, if it is a directory.
    fn directory(&self) -> Option<u64> {
        self.class.starts_with("TDirectory").then(|| self.seek.saturating_add(self.key_len as u64))
    }
}

impl File {
    /// Reads the file's header and its description of its classes.
    ///
    /// # Errors
    /// If it cannot be read, is no ROOT file, or is truncated or damaged there.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Source::open(path.as_ref())?)
    }

    /// As [`File::open`], for a file that is in memory.
    ///
    /// # Errors
    /// As [`File::open`].
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::new(Source::in_memory(bytes))
    }

    /// As [`File::open`], for a file of `len` bytes whose every request is slow, such as a remote
    /// one. `read` fills a buffer with the bytes from a place on, and `name` is for messages.
    ///
    /// A read asks for all its baskets or pages first, and joins neighbours into large requests.
    ///
    /// # Errors
    /// As [`File::open`].
    pub fn from_reader(
        name: impl AsRef<Path>,
        len: u64,
        read: impl Fn(u64, &mut [u8]) -> std::io::Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::new(Source::remote(Box::new(read), len, name.as_ref())?)
    }

    fn new(source: Source) -> Result<Self> {
        let (top_directory, streamers) =
            header(&source).map_err(|error| error.within(source.path.display()))?;
        Ok(Self { source: source.into(), top_directory, streamers })
    }

    /// The paths of its trees and `RNTuple`s, such as `"runs/2027/events"`.
    ///
    /// # Errors
    /// If a directory is damaged.
    pub fn trees(&self) -> Result<Vec<String>> {
        self.walk().map_err(|error| error.within(self.source.path.display()))
    }

    /// The tree or `RNTuple` at `path`: its latest cycle, or the one after a `;`.
    ///
    /// # Errors
    /// If there is none, if it is another kind of object, or if its record is damaged.
    pub fn tree(&self, path: &str) -> Result<Tree> {
        let listed = self.find(path).map_err(|error| error.within(self.source.path.display()))?;
        let kind = if listed.is_ntuple() { "RNTuple" } else { "tree" };
        let place = format!("{}: {kind} `{path}`", self.source.path.display());
        Record::read(&self.source, listed.seek, listed.stored_len)
            .and_then(|record| {
                if listed.is_ntuple() {
                    return ntuple::open(&record, &self.source, &place);
                }
                Tree::parse(&record, &listed.class, &self.streamers, &self.source, &place)
            })
            .map_err(|error| error.within(place))
    }

    fn find(&self, path: &str) -> Result<Listed> {
        let (names, cycle) = path
            .rsplit_once(';')
            .and_then(|(names, cycle)| Some((names, Some(cycle.parse::<u16>().ok()?))))
            .unwrap_or((path, None));
        let mut names = names.split('/').filter(|name| !name.is_empty()).peekable();
        let (mut directory, mut found) = (Some(self.top_directory), None);
        while let Some(name) = names.next() {
            let cycle = cycle.filter(|_| names.peek().is_none());
            let listing = directory.map_or(Ok(Vec::new()), |seek| self.listing(seek))?;
            found = listing
                .into_iter()
                .filter(|listed| {
                    listed.name == name && cycle.is_none_or(|cycle| cycle == listed.cycle)
                })
                .max_by_key(|listed| listed.cycle);
            directory = found.as_ref().and_then(Listed::directory);
        }
        match found {
            Some(listed) if listed.is_tree() => Ok(listed),
            Some(Listed { class, .. }) => Err(Error::unsupported(format_args!(
                "`{path}`: it is a {class}, not a TTree or an RNTuple"
            ))),
            None => Err(Error::not_found("tree", path, self.walk()?.iter())),
        }
    }

    fn walk(&self) -> Result<Vec<String>> {
        let (mut trees, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = vec![(self.top_directory, String::new(), 0)];
        while let Some((seek, prefix, depth)) = pending.pop() {
            if depth > MOST_DIRECTORY_DEPTH {
                return Err(Error::unsupported(format_args!(
                    "directories over {MOST_DIRECTORY_DEPTH} deep"
                )));
            }
            for listed in self.listing(seek)? {
                check!(seen.insert(listed.seek), "`{prefix}{}` is listed twice", listed.name);
                if let Some(inner) = listed.directory() {
                    pending.push((inner, format!("{prefix}{}/", listed.name), depth + 1));
                } else if listed.is_tree() {
                    trees.push(format!("{prefix}{}", listed.name));
                }
            }
        }
        trees.sort_unstable();
        trees.dedup();
        Ok(trees)
    }

    /// The objects of the directory whose record is at `seek`.
    fn listing(&self, seek: u64) -> Result<Vec<Listed>> {
        let mut buffer = Vec::new();
        let mut cursor = Cursor::new(self.source.read(seek, 42, &mut buffer)?);
        let (is_wide, _dates) = (cursor.u16()? > WIDE_VERSIONS, cursor.take(8)?);
        let (keys_len, _name_len) = (cursor.size()?, cursor.u32()?);
        let (_own, _parent, keys) =
            (cursor.seek(is_wide)?, cursor.seek(is_wide)?, cursor.seek(is_wide)?);
        check!(keys != 0, "a directory has no list of keys; the file was not closed");

        let mut cursor = Cursor::new(self.source.read(keys, keys_len, &mut buffer)?);
        Key::parse(&mut cursor)?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        (0..cursor.size()?)
            .map(|_| {
                let Key { name, class, cycle, seek, len, stored_len, .. } =
                    Key::parse(&mut cursor)?;
                Ok(Listed {
                    name: text(name),
                    class: text(class),
                    cycle,
                    seek,
                    key_len: len,
                    stored_len,
                })
            })
            .collect()
    }
}

/// Where the top directory is, and the classes.
fn header(source: &Source) -> Result<(u64, Streamers)> {
    let mut buffer = Vec::new();
    if source.read(0, source.len.min(4) as usize, &mut buffer)? != b"root" {
        return Err(Error::Damaged("not a ROOT file: it does not start with `root`".into()));
    }
    let mut cursor = Cursor::new(source.read(4, 60, &mut buffer)?);
    let (version, begin) = (cursor.u32()?, cursor.seek(false)?);
    if version % WIDE_FILE < OLDEST_ROOT && version % WIDE_FILE != GEANT4 {
        return Err(Error::unsupported("files from before ROOT 5.08"));
    }
    let is_wide = version >= WIDE_FILE;
    let (_end, _free) = (cursor.seek(is_wide)?, cursor.seek(is_wide)?);
    let (_free_sizes, name_len, _settings) =
        (cursor.take(8)?, cursor.seek(false)?, cursor.take(5)?);
    let (seek, len) = (cursor.seek(is_wide)?, cursor.size()?);
    check!(seek != 0, "it has no streamer information; the file was not closed");
    let streamers =
        Record::read(source, seek, len).and_then(|record| Streamers::parse(record.cursor()));
    Ok((begin + name_len, streamers.map_err(|error| error.within("streamer information"))?))
}
