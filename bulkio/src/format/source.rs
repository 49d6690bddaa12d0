//! Reads at any place in a file, from any thread.

use std::path::{Path, PathBuf};

use positioned_io::ReadAt;

use super::room;
use crate::{Error, Result};

/// It is read and not mapped: a mapped file that shrinks kills the process.
pub(crate) struct Source {
    reader: Box<dyn ReadAt + Send + Sync>,
    pub(crate) len: u64,
    pub(crate) path: PathBuf,
}

fn io_error(path: &Path, source: std::io::Error) -> Error {
    Error::Io { path: path.into(), source: source.into() }
}

impl Source {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = std::fs::File::open(path).map_err(|error| io_error(path, error))?;
        let len = file.metadata().map_err(|error| io_error(path, error))?.len();
        Ok(Self { reader: Box::new(file), len, path: path.into() })
    }

    pub(crate) fn in_memory(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len() as u64, reader: Box::new(bytes), path: "<memory>".into() }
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
        let bytes = room(buffer, len);
        self.reader.read_exact_at(at, bytes).map_err(|error| io_error(&self.path, error))?;
        Ok(bytes)
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(f)
    }
}
