//! Reads at any place in a file, from any thread.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;

use super::remote::{Fetched, Remote};
use super::room;
use crate::{Error, Result};

/// Fills a buffer with the bytes that start at a place.
pub(crate) type Reader = Box<dyn Fn(u64, &mut [u8]) -> io::Result<()> + Send + Sync>;

/// It is read and not mapped: a mapped file that shrinks kills the process.
pub(crate) struct Source {
    reader: Reader,
    /// What was fetched ahead, if each request is slow.
    remote: Option<Remote>,
    pub(crate) len: u64,
    pub(crate) path: PathBuf,
}

fn io_error(path: &Path, source: io::Error) -> Error {
    Error::Io { path: path.into(), source: source.into() }
}

impl Source {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = std::fs::File::open(path).map_err(|error| io_error(path, error))?;
        let len = file.metadata().map_err(|error| io_error(path, error))?.len();
        Ok(Self::local(file, len, path))
    }

    pub(crate) fn in_memory(bytes: Vec<u8>) -> Self {
        let len = bytes.len() as u64;
        Self::local(bytes, len, "<memory>".as_ref())
    }

    fn local(file: impl ReadAt + Send + Sync + 'static, len: u64, path: &Path) -> Self {
        let reader = Box::new(move |at, bytes: &mut [u8]| file.read_exact_at(at, bytes));
        Self { reader, remote: None, len, path: path.into() }
    }

    pub(crate) fn remote(reader: Reader, len: u64, path: &Path) -> Result<Self> {
        let source = Self { reader, remote: None, len, path: path.into() };
        Ok(Self { remote: Some(Remote::new(&source)?), ..source })
    }

    /// Asks a remote file for these bytes in a few requests. They are kept while the result lives.
    pub(crate) fn fetch(&self, extents: impl FnOnce() -> Vec<Range<u64>>) -> Result<Fetched> {
        self.remote.as_ref().map_or(Ok(Fetched::new()), |remote| remote.fetch(self, extents()))
    }

    pub(crate) fn read<'b>(
        &self,
        at: u64,
        len: usize,
        buffer: &'b mut Vec<u8>,
    ) -> Result<&'b [u8]> {
        let end = at.saturating_add(len as u64);
        if end > self.len {
            return Err(Error::Damaged(format!(
                "truncated or damaged: bytes {at} to {end} lie past the file's end at {}",
                self.len
            )));
        }
        let bytes = room(buffer, len)?;
        if !self.remote.as_ref().is_some_and(|remote| remote.copy(at, bytes)) {
            (self.reader)(at, bytes).map_err(|error| io_error(&self.path, error))?;
        }
        Ok(bytes)
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(f)
    }
}
